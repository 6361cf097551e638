"""Everything that training learns, which is what a model file holds, and its scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from seqdiscrim.analysis.columns import TableColumns
from seqdiscrim.analysis.recipe import Loss, Priors, loss_table
from seqdiscrim.arrays import Floats, Integers
from seqdiscrim.composition.features import FeatureSet
from seqdiscrim.composition.tallies import Tallies
from seqdiscrim.defaults import MIN_TYPICALITY
from seqdiscrim.discriminant import Discriminant, Policy
from seqdiscrim.errors import UsageError
from seqdiscrim.formats.records import RecordBatch, Spans
from seqdiscrim.scorers.blend import Blend
from seqdiscrim.scorers.linear import LinearForm
from seqdiscrim.scorers.markov import MarkovChain
from seqdiscrim.scorers.typicality import Typicality


@dataclass(frozen=True, eq=False)
class Fitted:
    method: str
    classes: tuple[str, ...]
    counts: Integers  # Training records in each class.
    features: FeatureSet | TableColumns | None  # None where the rule chose its own.
    rule: Discriminant | MarkovChain | Blend
    typicality: Typicality | None  # None for a table's model, whose rule has its own.
    priors: Floats
    loss: Floats | None

    @property
    def has_posterior(self) -> bool:
        return not isinstance(self.rule, Discriminant) or self.rule.has_posterior

    @property
    def has_distances(self) -> bool:
        return isinstance(self.rule, Discriminant) and self.method != "fisher-pairwise"

    @property
    def is_linear(self) -> bool:
        """Whether sequences are scored without a table of their features."""
        return not isinstance(self.rule, Discriminant) or self.rule.linear_form is not None

    @property
    def needs_cds(self) -> bool:
        return isinstance(self.features, FeatureSet) and self.features.needs_cds

    def policy(
        self,
        priors: Priors = None,
        loss: Loss = None,
        min_posterior: float | None = None,
        min_typicality: float = MIN_TYPICALITY,
    ) -> Policy:
        """With the priors and losses of training, where none are given."""
        limits = min_posterior, min_typicality
        given = Policy.resolve(
            self.classes, self.counts, self.has_posterior, priors, loss_table(loss), *limits
        )
        return Policy(
            self.priors if priors is None else given.priors,
            self.loss if loss is None else given.loss,
            self.has_posterior,
            *limits,
        )

    def judged(self, batch: RecordBatch) -> Spans:
        """What `auto` and typicality read: a record's codons where the features ask for them."""
        return batch.coding if self.needs_cds and batch.coding is not None else batch.sequences

    def shared_tallies(self, batch: RecordBatch) -> list[Tallies] | None:
        """The counts that typicality reads, if `scores` can use them too."""
        if not self._shares_tallies:
            return None
        return self.require_sequences().features.tallies(self.judged(batch))

    def scores(self, batch: RecordBatch, shared: list[Tallies] | None = None) -> Floats:
        if not isinstance(self.rule, Discriminant):
            return self.rule.scores(self.judged(batch))
        if self._linear_form is not None:
            return self._linear_form.scores(batch.sequences, batch.coding, shared)
        return self.rule.scores(self.table(batch))

    def table(self, batch: RecordBatch) -> Floats:
        assert isinstance(self.features, FeatureSet)
        return self.features.table(batch.sequences, batch.coding)

    def table_columns(self) -> TableColumns:
        """How to read this model's features from a table."""
        if isinstance(self.features, TableColumns):
            return self.features
        if self.features and isinstance(self.rule, Discriminant) and self.rule.options.is_plain:
            return TableColumns(self.features.columns)
        raise UsageError(
            f"this {self.method} model judges sequences by their length too, which a table lacks; "
            "classify the sequences, or train on the table with --table"
        )

    def require_sequences(self) -> Typicality:
        if self.typicality is None:
            raise UsageError("this model was trained on a table; give it one, with --table")
        return self.typicality

    def describe(self) -> dict[str, Any]:
        """What `inspect` shows: sections by name, ready for JSON."""
        from seqdiscrim.discriminant import explain

        sections: dict[str, Any] = {"summary": {}}
        if isinstance(self.rule, Discriminant):
            assert self.features is not None
            sections = explain(self.rule, self.features.columns)
        elif isinstance(self.rule, Blend):
            sections |= self.rule.describe()
        else:
            sections["summary"] = {"order": self.rule.order, "smoothing": self.rule.smoothing}
        summary = {
            "method": self.method,
            "rows": int(self.counts.sum()),
            "classes": len(self.classes),
        }
        if isinstance(self.features, FeatureSet):
            summary["feature_set"] = self.features.names
        sections["summary"] = summary | sections["summary"]
        sections["classes"] = [
            {
                "class": name,
                "rows": int(count),
                "prior": float(prior) if self.has_posterior else None,
            }
            for name, count, prior in zip(self.classes, self.counts, self.priors, strict=True)
        ]
        if self.loss is not None:
            sections["loss"] = [
                {"true": self.classes[true], "call": self.classes[call], "cost": float(cost)}
                for (true, call), cost in np.ndenumerate(self.loss)
            ]
        return sections

    @cached_property
    def _shares_tallies(self) -> bool:
        """Whether a linear rule and typicality count the same words of the same sequences."""
        if not isinstance(self.rule, Discriminant) or self._linear_form is None:
            return False
        assert isinstance(self.features, FeatureSet)
        own, judged = self.features.parts, self.require_sequences().features.parts
        are_alike = [part.name for part in own] == [part.name for part in judged]
        return are_alike and all(part.from_cds == self.needs_cds for part in own)

    @cached_property
    def _linear_form(self) -> LinearForm | None:
        assert isinstance(self.rule, Discriminant) and isinstance(self.features, FeatureSet)
        form = self.rule.linear_form
        return None if form is None else LinearForm(self.features, *form)
