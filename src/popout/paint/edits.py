"""Every change that a tab can ask for. Each is made once, and is on disk before it shows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from popout.errors import InputError
from popout.files.hints.painting import Painting
from popout.paint import classes, drawing, gestures, history, settings
from popout.paint.editor import Editor
from popout.paint.library import Library
from popout.paint.state import version_of

_ON_ANSWER = (gestures.pick, gestures.merge, gestures.split, gestures.classify, gestures.remove)
_PLAIN = (
    *(drawing.draw, drawing.link, drawing.remove_shape),
    *(settings.find, settings.count, settings.go_by, settings.accept, settings.use_lesson),
    *(history.undo, history.redo, gestures.start_thing),
    *(classes.add_class, classes.rename_class, classes.recolour_class, classes.remove_class),
)
_EDITS: dict[str, Callable[..., Painting]] = {e.__name__: e for e in (*_ON_ANSWER, *_PLAIN)}
_REMEMBERED = 32  # Edits, by their ids: a tab sends one again if the reply is lost.
_PATIENCE = 20.0  # Seconds that an edit waits for the answer that it acts on.


def apply(
    library: Library, key: str, tab: str, id: str, version: str, action: str, given: dict[str, Any]
) -> dict[str, Any]:
    """Returns what the tab should know, such as the class that it now paints with."""
    document, paintings, edit = library[key], library.paintings, _EDITS.get(action)
    if len(document.scene.shape) == 1 and version != version_of(document):
        raise InputError(f"{document.path.name} has changed since, so that was left out")
    if edit in _ON_ANSWER and id not in document.painting.edits:
        document.settled(_PATIENCE)
    elif edit is classes.add_class and document.painting.verb == "groups" and not document.answer:
        # A tab that outlived its server may ask before its own groups are known again. If they
        # never are, the class is added all the same.
        document.wait(_PATIENCE)
    with paintings.lock:
        document.follow(before := paintings.of(document.path, document.scene))
        if id in before.edits:
            return {}
        editor = Editor(paintings, document, tab, library.seen_ids)
        try:
            after = _EDITS[action](editor, **given)
        except (TypeError, KeyError, IndexError):
            raise InputError("that is not a change that popout knows") from None
        if after != before:
            after = replace(after, edits=(*before.edits, id)[-_REMEMBERED:])
            paintings.save(document.path, before, after)
            steps = [tab] * (len(after.history) > len(before.history))
            authors = [*document.authors, *steps]
            document.authors = authors if editor.authors is None else editor.authors
            library.changes += after.is_done != before.is_done
            document.follow(after)
        document.announce()
        return editor.reply
