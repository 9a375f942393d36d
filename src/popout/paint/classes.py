"""Edits to the classes. A removed class keeps its id and its strokes, so that it can come back."""

import unicodedata

from popout.bias.stroke import MOST_CLASSES
from popout.errors import InputError
from popout.files.hints.painting import Class, Painting
from popout.paint.answer import PALETTE, class_colour
from popout.paint.editor import Editor
from popout.problem import GROUND
from popout.verbs.painted.groups import foreseen_ids

_LONGEST = 60


def add_class(editor: Editor, name: str) -> Painting:
    """A name that is known chooses its class."""
    painting, name = editor.painting, _cleaned(name)
    known = [label for label, own in painting.palette.items() if own.name == name]
    if known:
        label = min(known, key=lambda each: each in painting.removed)
        own = painting.palette[label]._replace(is_removed=False)
    else:
        label = _free_label(editor)
        own = Class(name, unused_colour(editor, label))
    editor.reply["label"] = label
    return painting.changed(classes={label: own})


def rename_class(editor: Editor, label: int, name: str) -> Painting:
    painting, name = editor.painting, _cleaned(name)
    if any(own == name and other != label for other, own in painting.names.items()):
        raise InputError(f"there is a class “{name}” already")
    if label == GROUND and painting.verb != "groups":
        editor.reply["notice"] = (
            f"“{name}” is still the ground, which exports leave out. For another kind of thing, "
            "add a class."
        )
    return painting.changed(classes={label: painting.palette[label]._replace(name=name)})


def recolour_class(editor: Editor, label: int, colour: str) -> Painting:
    painting = editor.painting
    return painting.changed(classes={label: painting.palette[label]._replace(colour=colour)})


def remove_class(editor: Editor, label: int) -> Painting:
    painting = editor.painting
    if label == GROUND or set(painting.kinds) <= {label}:
        raise InputError("the ground and one other class have to stay, but they can be renamed")
    own = painting.palette[label]
    editor.reply["notice"] = (
        f"“{own.name}” and its paint are gone{' from every file' * editor.paintings.is_folder}. "
        "Undo, or adding that name again, brings them back."
    )
    return painting.changed(classes={label: own._replace(is_removed=True)})


def _free_label(editor: Editor) -> int:
    """If possible, one that no group has in any file: that group and all after it would shift."""
    painting, saved = editor.painting, editor.paintings.as_saved().values()
    foreseen = (foreseen_ids(each) for each in saved if each.verb == "groups")
    answer = editor.document.answer
    own = answer.sizes if answer and answer.verb == "groups" else ()
    seen = editor.seen_ids.all().union(own, *foreseen)
    unused = [label for label in painting.removed if not editor.is_used(label)]
    if not (free := [*unused, *range(len(painting.classes) + 1, MOST_CLASSES + 1)]):
        raise InputError(f"there can be {MOST_CLASSES} classes at most")
    return min(free, key=lambda label: label in seen)


def unused_colour(editor: Editor, label: int) -> str:
    """Empty for the id's usual one, if no class or group has that."""
    painting, answer = editor.painting, editor.document.answer
    taken = {class_colour(painting, each) for each in painting.names}
    taken |= set(answer.colours(painting).values() if answer and answer.verb == "groups" else ())
    usual = class_colour(Painting(()), label)
    return next((colour for colour in PALETTE if colour not in taken), "") if usual in taken else ""


def _cleaned(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not (
        0 < len(name) <= _LONGEST and all(unicodedata.category(c) not in ("Cc", "Cs") for c in name)
    ):
        raise InputError(f"a class's name has 1 to {_LONGEST} letters")
    return name
