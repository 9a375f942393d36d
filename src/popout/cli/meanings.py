"""The classes of a data set, by what the hints and --names say of the labels."""

from collections.abc import Sequence

from popout.bias.bias import Bias
from popout.bias.marks import class_names
from popout.errors import InputError
from popout.files.datasets.instances import Meaning
from popout.files.hints.annotated import AnnotatedMarks, with_classes
from popout.files.hints.painting import Painting


def names_for(ids: Sequence[int], given: str) -> dict[int, str]:
    listed = [name.strip() for name in given.split(",")]
    if len(listed) != len(ids) or not all(listed):
        raise InputError(f"--names has {len(listed)} names, but the marks have the ids {list(ids)}")
    return dict(zip(ids, listed, strict=True))


def one_name(given: str) -> str:
    if "," in given or not given.strip():
        raise InputError("without marked classes, all things are of one class: give one name")
    return given.strip()


def meaning_for(
    verb: str, biases: list[Bias], painting: Painting | None, given: str | None
) -> Meaning:
    ids = sorted({id for bias in biases for id in bias.marked_ids()})
    are_classes = verb == "groups" and bool(ids)
    if given is not None:
        if not are_classes:
            return Meaning(one_name(given))
        rest = {
            each.rest: "ground" for each in biases if isinstance(each, AnnotatedMarks) and each.rest
        }
        ids, count = [id for id in ids if id not in rest], given.count(",") + 1
        # By id and not by place, since a picture of a folder may lack a class.
        names = names_for(range(1, count + 1) if ids[-1] <= count else ids, given)
        return Meaning("group", rest | names, are_classes)
    names = {id: f"class {id}" for id in ids if are_classes}
    meaning = with_classes(Meaning(verb.removesuffix("s"), names, are_classes), biases)
    painted = painting.names if painting else {}
    return meaning.called(painted | class_names(biases))
