"""Edits to a painting's settings: what to find, how many, and what to go by."""

from popout.errors import InputError
from popout.files.hints.painting import Painting
from popout.paint.editor import Editor
from popout.verbs.painted.first_painting import verbs_for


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
