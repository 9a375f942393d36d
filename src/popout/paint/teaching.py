"""Learning from all that was painted, to propose the result for the files that are left."""

import hashlib
import tempfile
from pathlib import Path

import popout as po
from popout.engine.control import checkpoint
from popout.errors import InputError
from popout.files.outputs import write_all
from popout.paint import networks
from popout.paint.document import Document
from popout.paint.library import Library
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs.painted.names import marked_in
from popout.verbs.painted.replay import channels_of, painted_marks


def learnt(library: Library, document: Document) -> tuple[bytes, int]:
    """A model's file, and how many inputs taught it: those like this one, by its features."""
    painting, pairs = document.painting, []
    networks.wait_for(painting)
    painted = {path: own for path, own in library.paintings.painted().items() if own.shown}
    for place, (path, own) in enumerate(painted.items()):
        checkpoint(f"files: {place} of {len(painted)}")
        try:
            scene = document.scene if path == document.path else library.read(path)
            marks = painted_marks(own, scene)
        except InputError:  # The folder shows it as broken.
            continue
        if marks and isinstance(scene, Image) and _kind(scene) == _kind(document.scene):
            pairs.append((scene.with_features(painting.features), marks))
    ids = marked_in(marks for _, marks in pairs)
    if len(ids) < 2 or not (painting.verb == "groups" or ids & painting.grounds):
        raise InputError(
            "to teach, paint some of what you want with the brush, and some of the ground too"
        )
    model = po.learn(pairs, names={id: painting.classes[id - 1] for id in ids})
    with tempfile.TemporaryDirectory() as folder:
        model.save(file := Path(folder, "model.json"))
        return file.read_bytes(), len(pairs)


def _kind(scene: Scene) -> object:
    return isinstance(scene, Image) and (len(scene.shape), channels_of(scene))


def teach(library: Library, document: Document) -> str:
    """A model is never replaced, so that a file that is done keeps the result it was seen with."""
    content, count = learnt(library, document)
    paintings = library.paintings
    name = f"popout-model-{hashlib.sha256(content).hexdigest()[:8]}.json"
    write_all({paintings.shared_file.with_name(name): lambda draft: draft.write_bytes(content)}, [])
    with paintings.lock:
        before = paintings.of(document.path, document.scene)
        if paintings.is_folder:
            paintings.propose(name, verb=before.verb, features=before.features)
        if not paintings.is_folder or (before.model and before.is_done):
            paintings.save(document.path, before, before.changed(model=name))
    document.announce()
    return f"Learnt from {count} painted file{'s' * (count > 1)}."
