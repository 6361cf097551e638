"""Estimate a recipe's error by a validation scheme."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from seqdiscrim import progress
from seqdiscrim.analysis.calls import Caller, Calls
from seqdiscrim.analysis.fitted import Fitted
from seqdiscrim.analysis.inputs import Inputs, records_per_batch
from seqdiscrim.analysis.labels import Labelling
from seqdiscrim.analysis.recipe import Recipe
from seqdiscrim.analysis.training import Learner, train_on_table
from seqdiscrim.analysis.training_records import LabelledBatch, LabelledStream
from seqdiscrim.analysis.training_tables import LabelledTable
from seqdiscrim.arrays import Floats, Integers
from seqdiscrim.composition.features import FeatureSet
from seqdiscrim.composition.words import known_bases
from seqdiscrim.discriminant import ErrorEstimate, Scheme, held_out
from seqdiscrim.discriminant.chunks import chunk_slices
from seqdiscrim.errors import DataError
from seqdiscrim.formats.records import RecordBatch, Spans
from seqdiscrim.parallel import Workers

logger = logging.getLogger(__name__)

MAX_TABLE_BYTES = 4_000_000_000
_MANY_REFITS = 50


@dataclass(frozen=True, eq=False)
class Estimate:
    method: str
    scheme: str
    error: ErrorEstimate
    tested: Integers
    """The places of the tested records among all."""
    best: Integers
    """Their calls."""

    @property
    def misclassified(self) -> Integers:
        """Places among all records."""
        return self.tested[self.error.misclassified]


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled data, all in memory. Either `table` or `records` is given."""

    classes: tuple[str, ...]
    codes: Integers
    groups: Integers | None
    table: LabelledTable | None = None
    records: LabelledBatch | None = None

    @classmethod
    def read(
        cls, inputs: Inputs, labelling: Labelling, recipes: list[Recipe], workers: Workers
    ) -> "Examples":
        if inputs.is_table:
            table = LabelledTable.read(inputs, labelling)
            return cls(table.classes, table.codes, table.groups, table=table)
        stream = LabelledStream(inputs, labelling, recipes)
        parts = [
            replace(part, batch=replace(part.batch, texts=None))
            for part in stream.batches(workers, 1 << 20)
        ]
        classes, _, places = stream.finish()
        codes = places[np.concatenate([part.codes for part in parts])]
        units = np.concatenate([part.units for part in parts])
        records = LabelledBatch(
            RecordBatch.concatenate([part.batch for part in parts]), codes, units
        )
        return cls(classes, codes, units if stream.has_groups else None, records=records)

    @cached_property
    def ids(self) -> list[str]:
        return self.table.ids if self.table else self._records.batch.ids.decode()

    def rows(self, features: FeatureSet | None) -> tuple[Floats, tuple[str, ...]]:
        """The table of features, and its columns' names."""
        if self.table is not None:
            return self.table.rows, self.table.columns.columns
        assert features is not None
        if features not in self._tables:
            if (size := 8 * len(self.codes) * features.width) > MAX_TABLE_BYTES:
                raise DataError(
                    f"evaluate holds all features in memory, here {size / 1e9:.1f} GB, over the "
                    f"limit of {MAX_TABLE_BYTES / 1e9:g} GB; use fewer records or features"
                )
            batch = self._records.batch
            self._tables[features] = features.table(batch.sequences, batch.coding)
        return self._tables[features], features.columns

    def train(self, recipe: Recipe, workers: Workers, without: Integers | None = None) -> Fitted:
        """On all records, or all but some. The model knows only the classes that are left."""
        if self.table is not None:
            return train_on_table(self.table, recipe)
        kept = self._records
        if without is not None:
            kept = kept[np.delete(np.arange(len(self.codes)), without)]
            recipe = replace(recipe, priors=None, loss=None)
        present, codes, counts = np.unique(kept.codes, return_inverse=True, return_counts=True)
        if len(present) < 2:
            raise DataError("a fold leaves one class to train on; add records, or change --cv")
        kept, learner = replace(kept, codes=codes), Learner(recipe, workers)
        size = learner.batch_size
        learner.read(kept[first : first + size] for first in range(0, len(codes), size))
        return learner.finish(
            tuple(self.classes[i] for i in present), counts, np.arange(len(present))
        )

    def estimate(
        self, caller: Caller, recipe: Recipe, scheme: Scheme, workers: Workers
    ) -> Estimate:
        """`caller` holds the model of all the records, whose priors every fold keeps."""
        self._check_holding_out(scheme)
        progress.announce(f"Evaluating {recipe.method} by {scheme.name}")
        if recipe.rule is None:
            tested, calls = self._by_refitting(caller, recipe, scheme, workers)
            best = np.concatenate([each.best for each in calls])
            status = np.concatenate([each.status for each in calls])
            order = np.argsort(tested)
            tested, best, status = tested[order], best[order], status[order]
        else:
            tested, whole = self._by_moments(caller, recipe, scheme)
            best, status = whole.best, whole.status
        error = ErrorEstimate.of(self.codes[tested], best, status, caller.policy)
        return Estimate(recipe.method, scheme.name, error, tested, best)

    def _check_holding_out(self, scheme: Scheme) -> None:
        """Say where the estimate would measure how the data are arranged, and not the method."""
        if scheme.kind == "resubstitution":
            return
        unit, codes = "record", self.codes
        if self.groups is not None and scheme.kind == "groups":
            unit, codes = "group", np.unique([self.codes, self.groups], axis=1)[0]
        elif self.groups is not None and len(np.unique(self.groups)) < len(self.groups):
            logger.warning(
                "--cv %s splits groups between training and testing, so it may flatter; "
                "--cv groups keeps them whole",
                scheme.name,
            )
        alone = np.flatnonzero(np.bincount(codes) == 1)
        if len(alone) == len(self.classes):
            raise DataError(
                f"every class has one {unit}, so --cv {scheme.name} has nothing to hold out; add "
                f"{unit}s, or cut long ones into pieces"
            )
        if len(alone) and scheme.kind != "holdout":
            logger.warning(
                "%d of %d classes, such as %r, have one %s, which is called wrongly when held out",
                *(len(alone), len(self.classes), self.classes[alone[0]], unit),
            )

    def _by_moments(self, caller: Caller, recipe: Recipe, scheme: Scheme) -> tuple[Integers, Calls]:
        assert recipe.rule is not None
        rows, names = self.rows(recipe.features)
        tested, scores, table_typicality = held_out(
            *(rows, self.codes, self.classes, recipe.rule, names, scheme, self.groups, recipe.seed),
            calibrate=self.table is not None,
        )
        best, posteriors = caller.policy.choose(scores)
        if self.table is not None:
            return tested, caller.judge(best, posteriors, table_typicality(best))
        sequences = caller.model.judged(self._records.batch[tested])
        return tested, caller.judge(best, posteriors, _typicality(caller.model, sequences, best))

    def _by_refitting(
        self, caller: Caller, recipe: Recipe, scheme: Scheme, workers: Workers
    ) -> tuple[Integers, list[Calls]]:
        test_sets = scheme.test_sets(self.codes, self.groups, recipe.seed)
        if len(test_sets) > _MANY_REFITS:
            logger.warning(
                "--cv %s trains %s %d times; --cv kfold:5 would be quicker",
                *(scheme.name, recipe.method, len(test_sets)),
            )
        calls = []
        for tested in test_sets:
            is_whole = scheme.kind == "resubstitution"
            model = caller.model if is_whole else self.train(recipe, workers, tested)
            present = np.flatnonzero(np.isin(self.classes, model.classes))
            for batch in self._records.batch[tested].split(records_per_batch(len(self.classes))):
                scores = np.full((len(batch), len(self.classes)), -np.inf)
                scores[:, present] = model.scores(batch)
                best, posteriors = caller.policy.choose(scores)
                own = np.searchsorted(present, best) % len(present)
                calls.append(
                    caller.judge(best, posteriors, _typicality(model, model.judged(batch), own))
                )
        return np.concatenate(test_sets), calls

    @property
    def _records(self) -> LabelledBatch:
        assert self.records is not None
        return self.records

    @cached_property
    def _tables(self) -> dict[FeatureSet, Floats]:
        return {}


def _typicality(model: Fitted, sequences: Spans, best: Integers) -> Floats:
    law, shares = model.require_sequences(), np.empty(len(best))
    for rows in chunk_slices(len(best), law.features.width):
        part = sequences[rows]
        shares[rows] = law(law.features.tallies(part), known_bases(part), best[rows])
    return shares
