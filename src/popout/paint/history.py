"""Undo where several tabs paint: each takes back its own steps first."""

from dataclasses import replace

from popout.files.hints.painting import Change, Painting
from popout.paint.editor import Editor


def undo(editor: Editor) -> Painting:
    """What other tabs have only added since stays. Any other step goes in its turn."""
    painting, authors = editor.painting, editor.document.authors
    del authors[: max(len(authors) - len(painting.history), 0)]
    back = next((k for k, tab in enumerate(reversed(authors)) if tab == editor.tab_id), 0)
    if back and _can_come_last(*painting.history[-back - 1 :]):
        painting = _brought_last(painting, len(painting.history) - back - 1)
    else:
        back = 0
        if authors and authors[-1] != editor.tab_id:
            editor.reply["notice"] = "That took back another tab's step. Redo brings it back."
    editor.authors = authors[: len(authors) - back - 1] + authors[len(authors) - back :]
    undone = painting.undo()
    for label in set(undone.removed) - set(painting.removed):
        # A class that others have painted with since is no longer this tab's to undo.
        others = editor.paintings.painted() | {editor.document.path: painting if back else undone}
        if any(stroke.label == label for own in others.values() for stroke in own.shown):
            undone = undone.with_palette(undone.palette | {label: painting.palette[label]})
            editor.reply["notice"] = f"“{painting.names[label]}” stays, since it is in use."
    return _with_distinct_names(painting, undone)


def redo(editor: Editor) -> Painting:
    return _with_distinct_names(editor.painting, editor.painting.redo())


def _with_distinct_names(before: Painting, after: Painting) -> Painting:
    """A name that comes back may have been given to another class meanwhile."""
    names = list(after.names.values())
    numbered = {
        label: after.palette[label]._replace(name=f"{name} ({label})")
        for label, name in after.names.items()
        if name != before.names.get(label) and names.count(name) > 1
    }
    return after.with_palette(after.palette | numbered) if numbered else after


def _can_come_last(step: Change, *later: Change) -> bool:
    return not step.strokes and not any(
        each.strokes or each.classes.keys() & step.classes.keys() for each in later
    )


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
