"""Word counts that are made once, and then serve both the scores and the typicality."""

from dataclasses import dataclass

from numpy import nan, uint64

from seqdiscrim.arrays import Floats, Integers
from seqdiscrim.compiled import inlined_sum, kernel
from seqdiscrim.errors import DataError


@dataclass(frozen=True, eq=False)
class Tallies:
    """Below, x is the frequencies of a sequence: its counts over its words."""

    counts: Integers  # (n, width + 2), with the spare columns of `Words.column_of`
    words: Integers  # (n,)

    @property
    def width(self) -> int:
        return int(self.counts.shape[1]) - 2

    def add_products(self, weights: Floats, out: Floats) -> None:
        """Add weights (c, width) @ x to the sequence's column of `out` (c, n)."""
        assert weights.shape[1] == self.width and out.shape == (len(weights), len(self.words))
        _add_products(self.counts, self.words, weights, out)

    def add_deviations(self, profiles: Floats, chosen: Integers, out: Floats) -> None:
        """Add the sum of (x - m)² / (a + b / words), where m, a, b = profiles[chosen[i]].

        A sequence with no word gets NaN.
        """
        if profiles.shape[1:] != (3, self.width) or chosen.max(initial=0) >= len(profiles):
            raise DataError("the profiles do not fit the features")
        assert len(chosen) == len(out) == len(self.words) and chosen.min(initial=0) >= 0
        _add_deviations(self.counts, self.words, profiles, chosen, out)


@kernel
def _add_products(counts: Integers, words: Integers, weights: Floats, out: Floats) -> None:
    last = len(weights) - 1
    for record in range(len(words)):
        per_word = 1.0 / max(words[record], 1)
        for row in range(0, len(weights), 3):  # Three rows share the cost of loading each count.
            second, third = weights[min(row + 1, last)], weights[min(row + 2, last)]
            sums = _three_products(counts[record], weights[row], second, third)
            for i in range(min(3, len(weights) - row)):
                out[row + i, record] += sums[i] * per_word


@kernel
def _add_deviations(
    counts: Integers, words: Integers, profiles: Floats, chosen: Integers, out: Floats
) -> None:
    for record in range(len(words)):
        total, profile = float(words[record]), profiles[chosen[record]]
        out[record] += _deviation(counts[record], total, profile) if total else nan


@inlined_sum
def _three_products(counts: Integers, a: Floats, b: Floats, c: Floats) -> tuple[float, ...]:
    by_a = by_b = by_c = 0.0
    for column in range(len(a)):
        by_a += counts[column] * a[column]
        by_b += counts[column] * b[column]
        by_c += counts[column] * c[column]
    return by_a, by_b, by_c


@inlined_sum
def _deviation(counts: Integers, words: float, profile: Floats) -> float:
    """Division sets the pace, so the terms are put over a common denominator in pairs."""
    width = profile.shape[1]
    half, total = width // 2, 0.0
    for column in range(half):
        square, variance = _term(counts, words, profile, column)
        other_square, other_variance = _term(counts, words, profile, column + half)
        total += (square * other_variance + other_square * variance) / (variance * other_variance)
    if width % 2:
        square, variance = _term(counts, words, profile, width - 1)
        total += square / variance
    return total / words


@inlined_sum
def _term(counts: Integers, words: float, profile: Floats, column: int) -> tuple[float, float]:
    """The numerator times words², and the denominator times words."""
    at = uint64(column)
    offset = counts[at] - words * profile[0, at]
    return offset * offset, words * profile[1, at] + profile[2, at]
