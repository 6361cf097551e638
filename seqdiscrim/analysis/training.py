"""Fit a recipe to labelled data."""

import logging
from collections.abc import Iterable

import numpy as np

from seqdiscrim import progress
from seqdiscrim.analysis.fitted import Fitted
from seqdiscrim.analysis.inputs import Inputs, records_per_batch
from seqdiscrim.analysis.labels import Labelling
from seqdiscrim.analysis.recipe import Recipe
from seqdiscrim.analysis.row_summary import RowSummary
from seqdiscrim.analysis.training_records import LabelledBatch, LabelledStream
from seqdiscrim.analysis.training_tables import LabelledTable, TableStream
from seqdiscrim.arrays import Floats, Integers
from seqdiscrim.composition.features import FeatureSet
from seqdiscrim.discriminant import ClassMoments, Discriminant, Policy, fit, fit_moments
from seqdiscrim.formats.spool import Spool
from seqdiscrim.parallel import Workers
from seqdiscrim.scorers import auto, markov, typicality
from seqdiscrim.scorers.blend import Blend
from seqdiscrim.scorers.corpus import CorpusBuilder

_STRANDLESS_WORDS = "canonical:4"
_ROWS_PER_SCATTER = 1024  # Fewer would spend their time on adding matrices.
_LARGEST_SCATTER_ON_THREADS = 8 << 20
_USUAL_CLASSES = 32  # A guess, since a stream does not tell their number beforehand.


def train_on_tables(inputs: Inputs, labelling: Labelling, recipe: Recipe) -> Fitted:
    """In bounded memory, unless the rule needs the rows."""
    assert recipe.rule is not None
    in_memory = any(source.path is None for source in inputs.sources)
    if in_memory or recipe.rule.needs_rows:
        return train_on_table(LabelledTable.read(inputs, labelling), recipe)
    stream, summary = TableStream(inputs, labelling), RowSummary(recipe.rule, recipe.seed)
    with Spool() as waiting:
        for part in stream.parts(waiting):
            summary.add(part.rows, part.codes)
    classes, places = stream.finish()
    moments, (rows, codes) = summary.finish(places)
    if moments is None:
        return train_on_table(LabelledTable(stream.columns, [], rows, classes, codes, None), recipe)
    counts = moments.counts
    policy = _policy(recipe, classes, counts)
    rule = fit_moments(moments, classes, recipe.rule, stream.columns.columns, (rows, codes))
    return Fitted(
        recipe.method, classes, counts, stream.columns, rule, None, policy.priors, policy.loss
    )


def train_on_table(table: LabelledTable, recipe: Recipe) -> Fitted:
    assert recipe.rule is not None
    counts = np.bincount(table.codes)
    policy = _policy(recipe, table.classes, counts)
    rule = fit(table.rows, table.codes, table.classes, recipe.rule, table.columns.columns)
    return Fitted(
        recipe.method, table.classes, counts, table.columns, rule, None, policy.priors, policy.loss
    )


def train_on_stream(stream: LabelledStream, recipe: Recipe, workers: Workers) -> Fitted:
    learner = Learner(recipe, workers)
    learner.read(stream.batches(workers, learner.batch_size))
    return learner.finish(*stream.finish())


class Learner:
    """Gathers, in one pass, what a recipe needs of the sequences: moments, counts and a sample."""

    def __init__(self, recipe: Recipe, workers: Workers) -> None:
        self._recipe, self._workers = recipe, workers
        budget = typicality.BUDGET if recipe.rule else auto.BUDGET
        self._corpus = CorpusBuilder(budget, recipe.seed)
        self._moments: ClassMoments | None = None
        self._rows: list[tuple[Floats, Integers]] = []

    @property
    def batch_size(self) -> int:
        width = self._recipe.features.width if self._recipe.rule and self._recipe.features else 1
        return max(records_per_batch(width), _ROWS_PER_SCATTER if width < 10_000 else 1)

    def read(self, batches: Iterable[LabelledBatch]) -> None:
        features, rule = self._recipe.features, self._recipe.rule
        sampled = map(self._sample, batches)
        if features is None or rule is None:
            for _ in sampled:
                pass
            return

        def rows_of(part: LabelledBatch) -> tuple[Floats, Integers]:
            return features.table(part.batch.sequences, part.batch.coding), part.codes

        def moments_of(part: LabelledBatch) -> ClassMoments:
            n_classes = int(part.codes.max()) + 1
            kind = rule.scatter_kind(features.width, n_classes)
            return ClassMoments.of(*rows_of(part), n_classes, kind)

        if rule.needs_rows:
            self._rows += self._workers.map(rows_of, sampled)
            return
        matrices = _USUAL_CLASSES if rule.is_separate else 1
        is_small = 8 * features.width**2 * matrices <= _LARGEST_SCATTER_ON_THREADS
        each = self._workers.map if is_small or rule.is_diagonal else map
        for moments in each(moments_of, sampled):
            self._moments = moments if self._moments is None else self._moments.merge(moments)

    def finish(self, classes: tuple[str, ...], counts: Integers, places: Integers) -> Fitted:
        """`places` gives the place in `classes` of each code that `read` saw."""
        recipe = self._recipe
        policy = _policy(recipe, classes, counts)
        corpus = self._corpus.finish(places)
        if self._corpus.is_thinned and recipe.rule is None:
            logging.getLogger(__name__).info(
                "%s learns from a sample of %d Mb, taken evenly from the classes",
                *(recipe.method, auto.BUDGET // 10**6),
            )
        progress.announce("Fitting")
        rule: Discriminant | markov.MarkovChain | Blend
        if recipe.method == "auto":
            rule = auto.fit_auto(corpus, recipe.features, recipe.seed, self._workers)
        elif recipe.method == "markov":
            rule = markov.fit_markov(corpus, recipe.order, recipe.smoothing)
        else:
            rule = self._discriminant(classes, places)
        progress.announce("Measuring how classes vary")
        judged_by = recipe.features or FeatureSet.parse(_STRANDLESS_WORDS)
        law = typicality.Typicality.fit(corpus, judged_by, recipe.seed)
        return Fitted(
            recipe.method, classes, counts, recipe.features, rule, law, policy.priors, policy.loss
        )

    def _sample(self, part: LabelledBatch) -> LabelledBatch:
        batch = part.batch
        sequences = batch.coding if self._recipe.needs_cds and batch.coding else batch.sequences
        self._corpus.add(sequences, part.codes, part.units)
        return part

    def _discriminant(self, classes: tuple[str, ...], places: Integers) -> Discriminant:
        features, options = self._recipe.features, self._recipe.rule
        assert features is not None and options is not None
        if self._moments is not None:
            moments, self._moments = self._moments.take(np.argsort(places)), None
            return fit_moments(moments, classes, options, features.columns)
        rows, codes = map(np.concatenate, zip(*self._rows, strict=True))
        return fit(rows, places[codes], classes, options, features.columns, calibrate=False)


def _policy(recipe: Recipe, classes: tuple[str, ...], counts: Integers) -> Policy:
    has_posterior = recipe.rule is None or recipe.rule.has_posterior
    return Policy.resolve(classes, counts, has_posterior, recipe.priors, recipe.loss)
