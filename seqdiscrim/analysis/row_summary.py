"""What a Gaussian rule needs of a table of any length: class moments and a sample of rows."""

import numpy as np

from seqdiscrim.arrays import Floats, Integers
from seqdiscrim.discriminant import ClassMoments, RuleOptions
from seqdiscrim.errors import DataError

SAMPLE_VALUES = 1 << 22
_LARGEST_TO_SQUARE = 1e150


class RowSummary:
    """Keeps all rows while they fit in the sample, and from then on their moments too."""

    def __init__(self, options: RuleOptions, seed: int) -> None:
        self._options, self._random = options, np.random.default_rng(seed)
        self._moments: ClassMoments | None = None
        self._rows, self._codes = np.empty((0, 0)), np.empty(0, np.int64)
        self._count = self._summed = 0
        self._waiting: list[tuple[Floats, Integers]] = []

    def add(self, rows: Floats, codes: Integers) -> None:
        """`rows` is (n, p). Codes may bring new classes at any time."""
        if not self._count:
            size = max(SAMPLE_VALUES // (rows.shape[1] + 1), 1)
            self._rows, self._codes = np.empty((size, rows.shape[1])), np.empty(size, np.int64)
        size = len(self._codes)
        if self._count + len(rows) > size:
            if 0 < self._count <= size:
                self._accumulate(self._rows[: self._count], self._codes[: self._count])
            self._waiting.append((rows, codes))
            # With fewer rows than columns, adding matrices would take longer than making them.
            if self._count + len(rows) - self._summed >= min(rows.shape[1], size // 4):
                self._flush()
        # A reservoir: once it is full, row i takes a random place with chance size / (i + 1).
        slots = self._count + np.arange(len(rows))
        slots[slots >= size] = self._random.integers(slots[slots >= size] + 1)
        entering = np.flatnonzero(slots < size)[::-1]
        slots, latest = np.unique(slots[entering], return_index=True)
        self._rows[slots], self._codes[slots] = rows[entering[latest]], codes[entering[latest]]
        self._count += len(rows)

    def finish(self, places: Integers) -> tuple[ClassMoments | None, tuple[Floats, Integers]]:
        """The moments and the sample, with code i turned into `places[i]`.

        There are no moments where the sample is every row, in order.
        """
        self._flush()
        moments, self._moments = self._moments, None
        sample = self._rows[: self._count], places[self._codes[: self._count]]
        return None if moments is None else moments.take(np.argsort(places)), sample

    def _flush(self) -> None:
        if self._waiting:
            rows, codes = map(np.concatenate, zip(*self._waiting, strict=True))
            self._waiting.clear()
            self._accumulate(rows, codes)

    def _accumulate(self, rows: Floats, codes: Integers) -> None:
        # A part's own moments need not overflow for the merged ones to do so.
        huge = (rows > _LARGEST_TO_SQUARE) | (rows < -_LARGEST_TO_SQUARE)
        for row, column in np.argwhere(huge)[:1]:
            raise DataError(
                f"row {self._summed + row + 1}, feature {column + 1} is {rows[row, column]}; "
                "remove or replace values that are missing, infinite or too large to square"
            )
        n_classes = int(codes.max()) + 1
        kind = self._options.scatter_kind(rows.shape[1], n_classes)
        moments = ClassMoments.of(rows, codes, n_classes, kind)
        self._moments = moments if self._moments is None else self._moments.merge(moments)
        self._summed += len(rows)
