"""What more than one verb tells its user."""

from popout.engine.control import note
from popout.errors import InputError
from popout.scenes.graph import Graph
from popout.scenes.scene import Scene


def note_undirected(scene: Scene) -> None:
    if isinstance(scene, Graph) and scene.graph.directed is not None:
        note("the affinity is not symmetric, so it was averaged with its transpose")


def has_structure(scene: Scene) -> bool:
    if scene.size > 1 and not scene.is_featureless:
        return True
    note("there is no structure: nothing in the data tells any element from another")
    return False


def check_method(method: str | None, known: tuple[str, ...], verb: str) -> None:
    if method is not None and method not in known:
        raise InputError(f"{verb} has no method {method!r}; it has {', '.join(known)}")
