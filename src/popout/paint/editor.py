"""What every edit is given, and the edits to the settings."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from popout.errors import InputError
from popout.files.hints.painting import Painting
from popout.paint.answer import Answer
from popout.paint.document import Document, Tab
from popout.paint.paintings import Paintings
from popout.paint.palettes import labels_in
from popout.verbs.painted.first_painting import verbs_for


@dataclass
class Editor:
    """Each edit returns the next painting. `reply` is for the tab that asked."""

    paintings: Paintings
    document: Document
    tab_id: str
    reply: dict[str, Any] = field(default_factory=dict)
    authors: list[str] | None = None  # The document's next, if the edit takes a step out.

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
        """In any file of the folder. What this one could redo goes with the edit anyway."""
        return label in self._used

    @cached_property
    def _used(self) -> set[int]:
        own = labels_in(replace(self.painting, undone=()))
        return own | self.paintings.used(but=self.document.path)

    def ignored(self, why: str) -> Painting:
        self.reply["notice"] = why
        return self.painting


def find(editor: Editor, verb: str) -> Painting:
    if verb not in verbs_for(editor.document.scene):
        raise InputError("that cannot be found in this scene")
    editor.tab.element = None
    return editor.painting.changed(verb=verb)


def count(editor: Editor, k: int | None) -> Painting:
    if k is not None and not (isinstance(k, int) and k > 0):
        raise InputError("the number of groups is a whole number, or empty to let popout choose")
    return editor.painting.changed(k=k)


def go_by(editor: Editor, guide: str) -> Painting:
    """Choosing a network again retries its download."""
    if len(editor.painting.shape) != 2:
        raise InputError("DINOv2 and the object model are for pictures")
    is_model = guide == "sam2"
    if editor.document.error is not None:
        editor.document.solve_again()
    features, model = ("colour", guide) if is_model else (guide, None)
    return editor.painting.changed(features=features, object_model=model)


def accept(editor: Editor) -> Painting:
    return editor.painting if editor.painting.is_done else editor.painting.changed(accepted=True)


def use_lesson(editor: Editor, is_used: bool) -> Painting:
    return editor.painting.changed(model=editor.paintings.shared().model if is_used else None)
