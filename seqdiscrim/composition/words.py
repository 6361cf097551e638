"""Words of k bases: how they are numbered, counted and weighed."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from seqdiscrim import simd
from seqdiscrim.arrays import Bytes, Floats, Integers
from seqdiscrim.composition import kernels
from seqdiscrim.composition.tallies import Tallies
from seqdiscrim.errors import DataError
from seqdiscrim.formats.records import Spans

BASES = "ACGT"
_LONGEST_WORD = 15  # Words are 32-bit.
_GRID = 2.0**-18


@functools.cache
def word_names(k: int) -> tuple[str, ...]:
    return tuple(map("".join, itertools.product(BASES, repeat=k)))


def reverse_complements(k: int) -> Integers:
    """The number of each word's reverse complement."""
    numbers = np.zeros(1, np.uint32)
    for place in range(k):
        numbers = (numbers[:, None] + np.arange(3, -1, -1, dtype=np.uint32) * 4**place).ravel()
    return numbers


def known_bases(sequences: Spans) -> Integers:
    known = np.empty(len(sequences), np.int64)
    kernels.count_known(sequences.data, sequences.starts, sequences.stops, known)
    return known


def count_by_class(sequences: Spans, k: int, codes: Integers, counts: Floats) -> None:
    """Add the overlapping words of each sequence to `counts[word, codes[sequence]]`."""
    assert len(counts) == 4**k and len(codes) == len(sequences)
    assert codes.max(initial=0) < counts.shape[1]
    spans = sequences.data, sequences.starts, sequences.stops
    kernels.count_by_class(*spans, k, codes.astype(np.int64), _listing(), counts)


@dataclass(frozen=True, eq=False)
class Words:
    """One way to read words off a sequence and sort them into `width` columns."""

    k: int
    width: int
    column_of: Integers
    """By word. Column `width` is counted but not shown; `width + 1` is not counted at all."""
    frame: int | None = None
    """Where codons start, from 0; None for overlapping words."""

    @property
    def step(self) -> int:
        return _step(self.frame)

    @functools.cached_property
    def skips_some(self) -> bool:
        return bool((self.column_of > self.width).any())

    def count(self, sequences: Spans, out: Floats, first_column: int, as_frequencies: bool) -> None:
        assert len(out) == len(sequences) and first_column + self.width <= out.shape[1]
        kernels.count_words(
            *_walk(sequences, self.k, self.frame),
            self.column_of,
            np.empty(self.width + 2, np.uint32),
            _listing(),
            as_frequencies,
            out,
            first_column,
        )

    def tally(self, sequences: Spans) -> Tallies:
        counts = np.empty((len(sequences), self.width + 2), np.uint32)
        words = np.empty(len(sequences), np.int64)
        kernels.tally_words(
            *_walk(sequences, self.k, self.frame), self.column_of, counts, _listing(), words
        )
        return Tallies(counts, words)


@dataclass(frozen=True, eq=False)
class WordTable:
    """A row of `width` weights for every word, flat, with the zeros that the kernel needs."""

    cells: Floats
    k: int
    width: int

    def __post_init__(self) -> None:
        fits = 1 <= self.k <= _LONGEST_WORD and self.width > 0
        fits = fits and self.cells.shape == (4**self.k * self.width + whole_lanes(self.width),)
        if not (fits and self.cells.dtype in (np.float32, np.float64)):
            raise DataError("a table of weights has the wrong shape")

    @classmethod
    def zeros(cls, k: int, width: int, dtype: DTypeLike = np.float64) -> "WordTable":
        return cls(simd.aligned_zeros(4**k * width + whole_lanes(width), dtype), k, width)

    @property
    def rows(self) -> Floats:
        """A view (words, width), through which the table is filled."""
        return self.cells[: 4**self.k * self.width].reshape(-1, self.width)

    def sums(self, sequences: Spans, frame: int | None = None) -> tuple[Floats, Integers]:
        """The summed rows (n, width) of each sequence's words, and how many words it has (n,)."""
        sums = np.empty((len(sequences), self.width))
        words = np.empty(len(sequences), np.int64)
        totals = np.empty(whole_lanes(self.width))
        kernels.sum_rows(
            *_walk(sequences, self.k, frame), self.cells, _listing(), totals, sums, words
        )
        return sums, words


def in_single_precision(weights: Floats) -> Floats:
    """Rounded so that a few of them add up exactly, and so in any order, as on either strand."""
    return np.asarray(np.rint(weights / _GRID) * _GRID, np.float32)


def _walk(
    sequences: Spans, k: int, frame: int | None
) -> tuple[Bytes, Integers, Integers, int, int]:
    starts = np.minimum(sequences.starts + frame, sequences.stops) if frame else sequences.starts
    return sequences.data, starts, sequences.stops, k, _step(frame)


def _step(frame: int | None) -> int:
    return 1 if frame is None else 3


def _listing() -> Integers:
    return np.empty(kernels.CHUNK + simd.LANES, np.uint32)


def whole_lanes(width: int) -> int:
    return -(-width // simd.LANES) * simd.LANES
