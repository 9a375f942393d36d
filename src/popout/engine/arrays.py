"""Names for the array types that pass between layers."""

from typing import Any, TypeAlias

import scipy.sparse
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Sparse: TypeAlias = scipy.sparse.csr_array
