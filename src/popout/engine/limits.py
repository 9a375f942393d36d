"""The sizes past which popout refuses before it allocates."""

from popout.errors import InputError

MOST_ELEMENTS = 500_000_000
MOST_EDGES = 600_000_000  # Stored entries: each edge counts in both directions.
MOST_DENSE = 12_000  # Rows of a matrix that holds every pair.
MOST_BLOCK_ENTRIES = 400_000_000  # Elements times eigenvectors or classes.


def check_elements(count: int) -> None:
    if count > MOST_ELEMENTS:
        raise InputError(f"{count:,} elements are past the limit of {MOST_ELEMENTS:,}")


def check_edges(count: int, remedy: str) -> None:
    if count > MOST_EDGES:
        raise InputError(
            f"the graph would hold {count:,} entries ({count * 12 / 1e9:,.1f} GB), "
            f"past the limit of {MOST_EDGES:,}; {remedy}"
        )


def check_dense(size: int, remedy: str) -> None:
    if size > MOST_DENSE:
        raise InputError(
            f"a dense affinity of {size:,} x {size:,} elements would take "
            f"{size**2 * 8 / 1e9:,.1f} GB, and the limit is {MOST_DENSE:,} elements; {remedy}"
        )


def check_block(size: int, columns: int) -> None:
    if size * columns > MOST_BLOCK_ENTRIES:
        raise InputError(
            f"{columns:,} vectors of {size:,} elements are past the limit of "
            f"{MOST_BLOCK_ENTRIES:,} entries; ask for fewer"
        )
