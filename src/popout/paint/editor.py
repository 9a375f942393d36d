"""What every edit is given."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from popout.files.hints.painting import Painting
from popout.paint.answer import Answer
from popout.paint.document import Document, Tab
from popout.paint.paintings import Paintings
from popout.paint.palettes import labels_in
from popout.paint.seen_ids import SeenIds


@dataclass
class Editor:
    """Each edit returns the next painting. `reply` is for the tab that asked."""

    paintings: Paintings
    document: Document
    tab_id: str
    seen_ids: SeenIds
    reply: dict[str, Any] = field(default_factory=dict)
    authors: list[str] | None = None  # Replaces the document's, if the edit undoes a step.

    @property
    def painting(self) -> Painting:
        return self.document.painting

    @property
    def tab(self) -> Tab:
        return self.document.tabs[self.tab_id]

    @property
    def answer(self) -> Answer:
        assert self.document.answer is not None
        return self.document.answer

    def is_used(self, label: int) -> bool:
        """In any file of the folder. This one's redo does not count, since an edit clears it."""
        return label in self._used

    @cached_property
    def _used(self) -> set[int]:
        own = labels_in(replace(self.painting, undone=()))
        return own | self.paintings.used(but=self.document.path)

    def ignored(self, why: str) -> Painting:
        self.reply["notice"] = why
        return self.painting
