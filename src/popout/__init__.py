"""popout finds what stands out from clutter, and divides scenes into groups.

Names are imported on first use, so that `import popout` and `popout --help` are quick.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "errors": ["Cancelled", "ConvergenceError", "InputError"],
    "scenes.image": ["Image"],
    "scenes.points": ["Points"],
    "scenes.edgels": ["Edgels"],
    "scenes.graph": ["Graph"],
    "bias.marks": ["Marks"],
    "bias.box": ["Box"],
    "bias.links": ["CannotLink", "MustLink"],
    "bias.preference": ["Preference"],
    "bias.colour_model": ["ColourModel"],
    "bias.background": ["Background"],
    "bias.shape": ["Shape"],
    "bias.constraint": ["Constraint", "Subspace"],
    "bias.attention": ["Attention"],
    "methods.factorization": ["factorize"],
    "methods.foreground_cut": ["foreground_cut"],
    "methods.directed": ["factorize_directed"],
    "methods.hyperedges": ["factorize_hyperedges"],
    "methods.l1_fit": ["factorize_l1"],
    "methods.top_down": ["factorize_around"],
    "methods.ncut": ["normalized_cut"],
    "bias.strokes": ["Stroke"],
    "files.painting": ["Painting"],
    "files.read": ["read"],
    "files.marks": ["read_marks"],
    "verbs.figure": ["figure"],
    "verbs.groups": ["groups"],
    "verbs.objects": ["objects"],
    "verbs.learn": ["learn"],
    "verbs.model": ["Model"],
    "verbs.embed": ["embed"],
    "batch.chunks": ["StoredGrouping", "in_chunks"],
    "skimage": ["random_walker"],
    "verbs.report": ["Report"],
    "verbs.results": ["Embedding", "Grouping"],
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name in ("examples", "sklearn", "skimage"):
        return importlib.import_module(f"popout.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'popout' has no attribute {name!r}")
    return getattr(importlib.import_module(f"popout.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
