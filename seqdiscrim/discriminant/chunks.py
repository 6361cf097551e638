"""Row-wise arithmetic in pieces that stay in cache, so that no table is copied whole."""

from collections.abc import Callable

import numpy as np

from seqdiscrim.arrays import Floats
from seqdiscrim.discriminant.moments import CHUNK_VALUES
from seqdiscrim.parallel import spread

_LEAST_ROWS = 64  # fewer would leave a matrix product waiting for its other operand
_CHUNKS_PER_TASK = 16


def chunk_slices(n_rows: int, width: int) -> list[slice]:
    """Slices of rows that each hold about a megabyte, at `width` values a row."""
    size = max(CHUNK_VALUES // max(width, 1), _LEAST_ROWS)
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def by_chunks(
    function: Callable[[Floats], Floats], rows: Floats, n_columns: int, width: int = 0
) -> Floats:
    """`function(rows)` (n, n_columns). `width` is that of its widest intermediate array."""
    result = np.empty((len(rows), n_columns))
    spans = chunk_slices(len(rows), max(rows.shape[1], n_columns, width))

    # A value that is not finite is found in the result. A new thread would warn of it.
    @np.errstate(invalid="ignore", over="ignore")
    def fill(first: int) -> None:
        for span in spans[first : first + _CHUNKS_PER_TASK]:
            result[span] = function(rows[span])

    list(spread(fill, range(0, len(spans), _CHUNKS_PER_TASK)))
    return result


def squared_distances(points: Floats, centres: Floats) -> Floats:
    """Euclidean, from `points` (n, d) to `centres` (k, d). Both should be near the origin."""
    distances = points @ (-2 * centres.T)
    distances += squared_norms(points)[:, None]
    distances += squared_norms(centres)
    return np.asarray(np.maximum(distances, 0, out=distances))


def squared_norms(points: Floats) -> Floats:
    return np.asarray(np.einsum("...j,...j->...", points, points))
