"""The library's steps, notes and errors, in the words of the page."""

import re

from popout.bias.stroke import LINKS
from popout.bias.strokes import elements_of, nodes_at
from popout.errors import Cancelled, ConvergenceError, InputError
from popout.files.hints.painting import Painting
from popout.paint.answer import Answer
from popout.paint.paintings import NotNow
from popout.scenes.scene import Scene
from popout.verbs.model import Model

# Each pattern is tried on the start of the text, in this order.
_STEPS = {
    r"((Downl|L)oading .*)": r"\1",
    r"things: (.*)": r"Finding thing \1",
    r"files: (.*)": r"\1 files",
    r"gathering": "Putting the results together",
    r"encoding the picture": "The object model is reading the photo",
    r"prompting": "Asking the object model",
    r"computing features": "The network is reading the photo",
    r"cells|colour and texture|surveying": "Looking over the picture",
    r"neighbours": "Finding each point's neighbours",
    r"describing the marks|fitting the model": "Learning from the paint",
    r"finding objects": "Finding the objects",
    r".*: tile (\d+) of (\d+)": r"Refining the edges, part \1 of \2",
}
_NOTES = {
    r"the objects are what the model was taught, with (.*)": r"they have \1",
    r"the objects are (.*)": r"they are \1",
    r".* cut off from every hint.*": "what no paint reaches is left out",
    r"(.* a gap), and the label 0": r"\1 and is not shown",
    r".*, and labelled 0|.*, and the label 0": "what is tied to nothing else is left out, in grey",
    r"there is no structure.*": "it all looks the same",
    r"the affinity is not symmetric.*": "the edges' directions are ignored",
    r"there are more components than groups.*": "there are more separate parts than groups",
    r"edges far heavier.*": "a few very heavy edges counted for less",
}
_CLASH = r"contradictory hints|no assignment found"
_ERRORS = {
    _CLASH: (
        "the hints cannot all hold for the ringed places: they are both joined and kept apart. "
        "Undo, or erase a link"
    ),
    r"k=(\d+), but duplicates.*|.* elements cannot make (\d+) groups.*": (
        r"there is not enough to make \1\2 groups; ask for fewer"
    ),
    r"a model needs marks of two.*": "to teach, paint with two classes or more, such as the ground",
    r"this model has no ground.*": (
        "what was taught has no ground. Paint some with a class named ground, and teach again"
    ),
    r"(the model was taught .*)": r"\1. Untick “Use what was taught here”",
    r"class \d+ has only soft": "a class has only soft strokes. Paint it with the brush too",
    r"no input is done yet": (
        "no file is done yet. Paint one, or untick “Only the files that are done”"
    ),
    r"cancelled at": "that was stopped",
    r"every mark with id.*": "a class is painted only where the mask leaves pixels out",
}


def sentence(text: str) -> str:
    """A file's name keeps its case."""
    return text if re.match(r"\S*[./]", text) else text[:1].upper() + text[1:]


def _translated(text: str, table: dict[str, str]) -> str | None:
    matches = ((re.match(pattern, text), plain) for pattern, plain in table.items())
    return next((match.expand(plain) for match, plain in matches if match), None)


def step(text: str) -> str:
    return f"{_translated(text, _STEPS) or 'Working'}…"


def task(doing: str, text: str) -> str | None:
    return (plain := _translated(text, _STEPS)) and f"{doing}: {plain[0].lower()}{plain[1:]}…"


def error(failure: BaseException, painting: Painting | None = None) -> str:
    text = str(failure) or type(failure).__name__
    if isinstance(failure, MemoryError):
        return "There is not enough memory for this."
    if isinstance(failure, ConvergenceError):
        return "No clear answer was found. Try another stroke, or undo."
    if painting and (soft := re.match(r"class (\d+) has only soft", text)):
        name = painting.classes[int(soft[1]) - 1]
        return f"“{name}” has only soft strokes. Paint it with the brush too."
    if not isinstance(failure, InputError | NotNow | OSError | Cancelled):
        return f"Something went wrong in popout, and your paint is safe. The cause: {text}"
    return sentence(_translated(text, _ERRORS) or text)


def clashing(failure: BaseException, painting: Painting, scene: Scene) -> list[int]:
    """The links' ends that an error names, or all of them if it names none."""
    if not re.match(_CLASH, text := str(failure)):
        return []
    links = [stroke for stroke in painting.shown if stroke.tool in LINKS]
    ends = sorted({each for own in elements_of(links, scene) for each in own})
    names = (re.escape(scene.name(node)) for node in nodes_at(ends, scene))
    named = [
        end for end, name in zip(ends, names, strict=True) if re.search(rf"{name}(?!\d)", text)
    ]
    return named or ends


def summary(answer: Answer, painting: Painting) -> str:
    count, result = len(answer.sizes), answer.result
    noun = {"figure": "thing", "objects": "object", "groups": "group"}[answer.verb]
    found = f"{count:,} {noun}{'s' * (count > 1)}" if count else f"No {noun}"
    if answer.verb == "figure" and count:
        found += f", covering {sum(answer.sizes.values()) / result.labels.size:.1%}"
    notes = [_translated(line, _NOTES) or line for line in result.report.notes]
    if others := result.report.counts:
        notes.append(f"{' or '.join(map(str, others))} would fit too")
    return " · ".join(filter(None, [found, _advice(answer, painting), *notes]))


def _advice(answer: Answer, painting: Painting) -> str:
    has_classes = answer.verb == "groups" and len(answer.classes) > 1
    if painting.object_model and answer.verb == "groups":
        return "" if has_classes else "the object model needs a click on each, and on the ground"
    if painting.object_model and answer.verb == "figure" and not answer.things:
        return "click on the thing that you mean, or draw a box around it"
    if has_classes and not (painting.k or painting.model):
        return "one for each painted class; “How many” allows more"
    is_taught = any(isinstance(hint, Model) for hint in answer.result._hints)
    guess = "proposed from what was taught" if is_taught else "a first guess"
    return "" if painting.is_done else f"{guess}: paint to correct it"
