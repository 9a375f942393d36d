"""Undo where several tabs paint: each takes back its own steps first."""

from dataclasses import replace

from popout.files.painting import Painting
from popout.paint.editor import Editor


def undo(editor: Editor) -> Painting:
    """What other tabs have only added since stays. Any other step goes in its turn."""
    painting, authors = editor.painting, editor.document.authors
    del authors[: max(len(authors) - len(painting.history), 0)]
    back = next((k for k, tab in enumerate(reversed(authors)) if tab == editor.tab_id), 0)
    if back and not any(step.strokes for step in painting.history[-back - 1 :]):
        painting = _brought_last(painting, len(painting.history) - back - 1)
    else:
        back = 0
    editor.authors = authors[: len(authors) - back - 1] + authors[len(authors) - back :]
    undone = painting.undo()
    for label in set(undone.removed) - set(painting.removed):
        # A class that other files have been painted with since is no longer this file's to undo.
        others = (
            own for path, own in editor.paintings.painted().items() if path != editor.document.path
        )
        if any(stroke.label == label for own in others for stroke in own.shown):
            undone = undone.with_palette(undone.palette | {label: painting.palette[label]})
            editor.reply["notice"] = f"“{painting.names[label]}” stays, since other files use it."
    return undone


def redo(editor: Editor) -> Painting:
    return editor.painting.redo()


def _brought_last(painting: Painting, place: int) -> Painting:
    """The same painting, as if a step that only added strokes had come after the later ones."""
    history, strokes = painting.history, painting.strokes
    step, later = history[place], history[place + 1 :]
    if (start := step.at) is not None:
        end = next((each.at for each in later if each.at is not None), len(strokes))
        strokes = strokes[:start] + strokes[end:] + strokes[start:end]
        later = tuple(
            each if each.at is None else replace(each, at=each.at - (end - start)) for each in later
        )
        step = replace(step, at=len(strokes) - (end - start))
    return replace(painting, strokes=strokes, history=(*history[:place], *later, step))
