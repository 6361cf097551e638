"""Read labelled sequences as a stream."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from seqdiscrim.analysis.inputs import Inputs, Numbered
from seqdiscrim.analysis.labels import Labelling
from seqdiscrim.analysis.recipe import Recipe
from seqdiscrim.arrays import Integers
from seqdiscrim.composition.words import known_bases
from seqdiscrim.errors import DataError
from seqdiscrim.formats.records import RecordBatch, Selection
from seqdiscrim.parallel import Workers

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class LabelledBatch:
    batch: RecordBatch
    codes: Integers
    units: Integers

    @property
    def nbytes(self) -> int:
        return self.batch.nbytes

    def __getitem__(self, chosen: Selection) -> "LabelledBatch":
        return LabelledBatch(self.batch[chosen], self.codes[chosen], self.units[chosen])


class LabelledStream:
    """Batches of the records that can be trained on, with codes in order of first appearance."""

    def __init__(self, inputs: Inputs, labelling: Labelling, recipes: Sequence[Recipe]) -> None:
        self._inputs = inputs
        self._coding = any(recipe.needs_cds for recipe in recipes)
        self._min_length = max(recipes[0].min_length, 1)
        self._labeller = labelling.labeller(inputs)
        self._counts = np.zeros(0, np.int64)
        self._too_short = 0

    @property
    def has_groups(self) -> bool:
        return self._labeller.has_groups

    def batches(self, workers: Workers, most_records: int) -> Iterator[LabelledBatch]:
        labeller = self._labeller
        parts = self._inputs.batches(
            workers, most_records, coding=self._coding, keep_text=labeller.needs_headers
        )
        return filter(lambda kept: len(kept.codes) > 0, map(self._usable, parts))

    def finish(self) -> tuple[tuple[str, ...], Integers, Integers]:
        """The sorted classes, their records, and the place among them of each code."""
        classes, places = self._labeller.finish()
        short = f"under {self._min_length} unambiguous bases{' of CDS' if self._coding else ''}"
        counts = self._counts[np.argsort(places)]
        if not counts.all():
            raise DataError(
                f"every record of class {classes[counts.argmin()]!r} has {short}; "
                "add records, or lower --min-length"
            )
        if self._too_short:
            total = self._too_short + counts.sum()
            logger.warning(
                "Left out %d of %d records, which have %s", self._too_short, total, short
            )
        return classes, counts, places

    def _usable(self, part: Numbered) -> LabelledBatch:
        batch = part.batch
        codes, units = self._labeller.of_batch(self._inputs.sources[part.source], batch)
        known = batch.known if batch.coding is None else known_bases(batch.coding)
        kept = (codes >= 0) & (known >= self._min_length)
        self._too_short += int((codes >= 0).sum() - kept.sum())
        counts = np.bincount(codes[kept], minlength=self._labeller.n_classes)
        counts[: len(self._counts)] += self._counts
        self._counts = counts
        return LabelledBatch(batch, codes, units)[kept]
