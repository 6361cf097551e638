"""A linear function of features, scored from counts or, for short reads, word by word."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqdiscrim import simd
from seqdiscrim.arrays import Floats
from seqdiscrim.composition.features import FeatureSet
from seqdiscrim.composition.tallies import Tallies
from seqdiscrim.composition.words import WordTable, whole_lanes
from seqdiscrim.discriminant.chunks import chunk_slices
from seqdiscrim.errors import DataError
from seqdiscrim.formats.records import Spans


@dataclass(frozen=True, eq=False)
class LinearForm:
    """The scores (x - centre) @ weights + offsets of the features x."""

    features: FeatureSet
    centre: Floats  # (p,)
    weights: Floats  # (p, c)
    offsets: Floats  # (c,)

    def __post_init__(self) -> None:
        if self.weights.shape != (self.features.width, len(self.offsets)):
            raise DataError("the weights do not fit the features")

    def scores(
        self, sequences: Spans, coding: Spans | None = None, tallies: list[Tallies] | None = None
    ) -> Floats:
        """By the cheapest way. `tallies` are those of `features`, if they are at hand."""
        if all(part.synonyms is None for part in self.features.parts):  # RSCU is no sum of words.
            c, cells = len(self.offsets), len(sequences) * len(self.centre)
            passes = -(-c // simd.LANES)
            lookups = sequences.lengths.sum() * passes
            if tallies is not None and cells * c < lookups * simd.LANES:
                return self._by_tallies(tallies)
            if lookups < 2 * (passes + 1) * cells:
                return self._by_words(sequences, coding)
        scores = np.empty((len(sequences), len(self.offsets)))
        for rows in chunk_slices(len(sequences), self.features.width):
            table = self.features.table(sequences[rows], coding and coding[rows])
            scores[rows] = self.of_table(table)
        return scores

    def of_table(self, table: Floats) -> Floats:
        return (table - self.centre) @ self.weights + self.offsets

    def _by_tallies(self, tallies: list[Tallies]) -> Floats:
        scores = np.repeat(self._constant[:, None], len(tallies[0].words), axis=1)
        for part, weights in zip(tallies, self._weights_by_part, strict=True):
            part.add_products(weights, scores)
        return scores.T

    def _by_words(self, sequences: Spans, coding: Spans | None) -> Floats:
        """With a class to a row, each step is a few long vector operations."""
        scores, c = self._constant[:, None], len(self.offsets)
        for part, table in zip(self.features.parts, self._tables, strict=True):
            sums, words = table.sums(part.source(sequences, coding), part.words.frame)
            if part.words.skips_some:
                words = words - sums[:, c].astype(int)
            means = np.divide(sums.T[:c], np.maximum(words, 1.0), order="C")
            scores = np.add(means, scores, out=means)
        return scores.T

    @cached_property
    def _constant(self) -> Floats:
        return self.offsets - self.centre @ self.weights

    @cached_property
    def _weights_by_part(self) -> list[Floats]:
        """A class to a row."""
        parts = []
        for _, columns in self.features.layout():
            weights = self.weights[columns].T
            parts.append(simd.aligned_zeros(weights.size, float).reshape(weights.shape))
            parts[-1][:] = weights
        return parts

    @cached_property
    def _tables(self) -> list[WordTable]:
        """Where some words do not count, such as stop codons, a further column counts them."""
        tables = []
        for part, columns in self.features.layout():
            width, c = part.words.width, len(self.offsets)
            # Rows of whole vectors never straddle two cache lines.
            by_column = np.zeros((width + 2, whole_lanes(c + part.words.skips_some)))
            by_column[:width, :c] = self.weights[columns]
            by_column[width + 1, c:] = 1
            table = WordTable.zeros(part.words.k, by_column.shape[1], self.weights.dtype)
            table.rows[:] = by_column[part.words.column_of]
            tables.append(table)
        return tables
