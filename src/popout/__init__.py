"""popout finds what stands out from clutter, and divides scenes into groups.

The names in `__init__.pyi` are imported on first use, so that `import popout` and `popout --help`
are quick.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# A star import must not replace the caller's own `sklearn` and `skimage`.
__all__ = sorted(set(_names) - {"examples", "sklearn", "skimage"})
