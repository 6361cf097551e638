"""From a batch of records or rows to calls, and from calls to the output's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from seqdiscrim.analysis.fitted import Fitted
from seqdiscrim.analysis.labels import UNCLASSIFIED
from seqdiscrim.arrays import Bytes, Floats, Integers
from seqdiscrim.composition.words import known_bases
from seqdiscrim.defaults import MIN_LENGTH
from seqdiscrim.discriminant import Discriminant, Policy
from seqdiscrim.discriminant.decision import OK, STATUSES, TOO_SHORT
from seqdiscrim.errors import UsageError
from seqdiscrim.formats.records import RecordBatch, Spans
from seqdiscrim.formats.rows import Column, Rows, Schema
from seqdiscrim.scorers.blend import Blend
from seqdiscrim.scorers.sequential import read_until_sure

_BEST_TO_TYPICALITY = slice(2, 5)  # Columns of `Caller.schema`.


@dataclass(frozen=True, eq=False)
class Calls:
    """One entry for each record. Only `status` means anything where that is `too_short`."""

    best: Integers
    status: Bytes
    typicality: Floats
    posterior: Floats | None  # Of `best`.
    posteriors: Floats | None  # (n, g)
    distances: Floats | None = None  # (n, g)
    bases_used: Integers | None = None

    def verdicts(self, n_classes: int) -> Integers:
        """`best`, or `n_classes` for unclassified."""
        return np.where(self.status == OK, self.best, n_classes)


@dataclass(frozen=True, eq=False)
class Caller:
    """A model with its user's settings. Safe on threads."""

    model: Fitted
    policy: Policy
    min_length: int = MIN_LENGTH
    with_scores: bool = False
    sequential: float | None = None
    files: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.sequential is not None and not 0 < self.sequential < 1:
            raise UsageError(f"--sequential must lie between 0 and 1, not {self.sequential}")
        rule = self.model.rule
        is_calibrated = isinstance(rule, Blend) and rule.tested and not self.model.needs_cds
        if self.sequential is not None and not is_calibrated:
            raise UsageError(
                "--sequential needs posteriors that are calibrated for length; "
                "train with --method auto, on whole records"
            )

    def of_sequences(self, batch: RecordBatch) -> Calls:
        model, used = self.model, None
        sequences, law = model.judged(batch), model.require_sequences()
        shared = model.shared_tallies(batch)
        if self.sequential is None:
            scores = model.scores(batch, shared)
        else:
            assert isinstance(model.rule, Blend)
            scores, sequences = read_until_sure(
                model.rule, sequences, self.policy, self.sequential, self.min_length
            )
            used = sequences.lengths
        best, posteriors = self.policy.choose(scores)
        known = batch.known if sequences is batch.sequences else known_bases(sequences)
        typicality = law(shared or law.features.tallies(sequences), known, best)
        calls = self.judge(best, posteriors, typicality)
        calls.status[(known < self.min_length) | np.isnan(typicality)] = TOO_SHORT
        distances = None
        if self.with_scores and isinstance(model.rule, Discriminant):
            distances = model.rule.distances(model.table(batch))
        return replace(calls, distances=distances, bases_used=used)

    def of_rows(self, rows: Floats) -> Calls:
        rule = self.model.rule
        assert isinstance(rule, Discriminant)
        best, posteriors = self.policy.choose(rule.scores(rows))
        calls = self.judge(best, posteriors, rule.typicality(rows, best))
        return replace(calls, distances=rule.distances(rows)) if self.with_scores else calls

    def judge(self, best: Integers, posteriors: Floats | None, typicality: Floats) -> Calls:
        posterior = None if posteriors is None else posteriors[np.arange(len(best)), best]
        return Calls(
            best, self.policy.status(posterior, typicality), typicality, posterior, posteriors
        )

    @cached_property
    def schema(self) -> Schema:
        model = self.model
        columns = [
            Column("length", int),
            Column("class", (*model.classes, UNCLASSIFIED)),
            Column("best", model.classes),
            Column("posterior"),
            Column("typicality"),
            Column("status", STATUSES),
        ]
        if self.sequential is not None:
            columns.append(Column("bases_used", int))
        if self.files is not None:
            columns.append(Column("file", tuple(self.files)))
        for prefix, exists in (("p", model.has_posterior), ("d2", model.has_distances)):
            if self.with_scores and exists:
                columns += [Column(f"{prefix}_{name}") for name in model.classes]
        return Schema(columns)

    def rows(self, ids: Spans, lengths: Integers | None, calls: Calls, source: int) -> Rows:
        """The cells of `schema`. A table's rows have no length."""
        cells = np.empty((len(ids), len(self.schema.columns)))
        fixed: list[ArrayLike] = [
            np.nan if lengths is None else lengths,
            calls.verdicts(len(self.model.classes)),
            calls.best,
            np.nan if calls.posterior is None else calls.posterior,
            calls.typicality,
            calls.status,
        ]
        if calls.bases_used is not None:
            fixed.append(calls.bases_used)
        if self.files is not None:
            fixed.append(source)
        for column, values in enumerate(fixed):
            cells[:, column] = values
        if self.with_scores:
            blocks = [block for block in (calls.posteriors, calls.distances) if block is not None]
            np.concatenate([cells[:, :0], *blocks], axis=1, out=cells[:, len(fixed) :])
        too_short = np.flatnonzero(calls.status == TOO_SHORT)
        cells[too_short, _BEST_TO_TYPICALITY] = cells[too_short, len(fixed) :] = np.nan
        return Rows(ids, cells)
