"""A trained model, as the library's users meet it."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from seqdiscrim.analysis.calls import Caller
from seqdiscrim.analysis.classification import Outputs, call_all, classify_to_files
from seqdiscrim.analysis.fitted import Fitted
from seqdiscrim.analysis.inputs import Data, Inputs
from seqdiscrim.analysis.labels import Labelling
from seqdiscrim.analysis.recipe import Loss, Priors, recipes, refuse_unknown
from seqdiscrim.analysis.scanning import REGION_COLUMNS, Region, scan_regions
from seqdiscrim.analysis.training import train_on_stream, train_on_tables
from seqdiscrim.analysis.training_records import LabelledStream
from seqdiscrim.defaults import MIN_LENGTH, MIN_TYPICALITY, SCAN_WINDOW
from seqdiscrim.discriminant import Discriminant
from seqdiscrim.errors import DataError, UsageError
from seqdiscrim.formats.archive import load_archive, save_archive
from seqdiscrim.formats.records import RecordBatch, Spans
from seqdiscrim.formats.rows import Rows
from seqdiscrim.formats.streams import Compression, PathLike
from seqdiscrim.parallel import Workers, statistics_workers

if TYPE_CHECKING:
    import pandas as pd

BUILT_IN = Path(__file__).parents[1] / "contest_model.npz"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Made by `train` or `load`. It never changes, so threads may share it."""

    fitted: Fitted
    path: Path | None = None
    """The file that it was loaded from, which `write_calls` will not overwrite."""

    @property
    def classes(self) -> tuple[str, ...]:
        return self.fitted.classes

    @property
    def method(self) -> str:
        return self.fitted.method

    def __repr__(self) -> str:
        return f"<seqdiscrim.Model: {self.method}, {len(self.classes)} classes>"

    def save(self, path: PathLike) -> None:
        """Write a `.npz` file, which replaces any old one once it is whole."""
        save_archive(self.fitted, path)

    def inspect(self) -> dict[str, Any]:
        """What the model learnt, and its tests: sections by name, ready for JSON."""
        return self.fitted.describe()

    def classify(self, data: Data = None, **options: Any) -> "pd.DataFrame":
        """A DataFrame indexed by id, with a row for each record, in input order.

        `data` is a path, a list of paths, `SeqRecord`s, {id: sequence}, or a DataFrame of features.
        Options: `sequences` (bare strings, in place of `data`), `table`, `paired`, `scores`,
        `with_file`, `priors`, `loss`, `min_posterior`, `min_typicality`, `min_length`,
        `sequential` and `threads`. Each means what the command's option does.
        """
        caller, inputs, workers = self._job(data, **options)
        with workers:
            return caller.schema.to_frame(_rows(caller, inputs, workers))

    def classify_batches(self, data: Data = None, **options: Any) -> Iterator["pd.DataFrame"]:
        """As `classify`, a few thousand records at a time, in constant memory."""
        caller, inputs, workers = self._job(data, **options)
        with workers:
            for rows in _rows(caller, inputs, workers):
                yield caller.schema.to_frame([rows])

    def write_calls(
        self,
        data: Data,
        output: PathLike,
        *,
        summary: PathLike | None = None,
        split_dir: PathLike | None = None,
        split_compression: Compression | None = None,
        **options: Any,
    ) -> None:
        """As `classify`, but streamed to files, as the command does it."""
        caller, inputs, workers = self._job(data, **options)
        outputs = Outputs(output, summary, split_dir, split_compression)
        loss = options.get("loss")
        protected = [self.path, loss if isinstance(loss, str | os.PathLike) else None]
        with workers:
            classify_to_files(caller, inputs, workers, outputs, protected)

    def scan(
        self, data: Data = None, window: int = SCAN_WINDOW, step: int | None = None, **options: Any
    ) -> "pd.DataFrame":
        """Regions of one class along each record, with BED's coordinates. Options as `classify`."""
        import pandas as pd

        return pd.DataFrame(
            self.scan_regions(data, window, step, **options), columns=REGION_COLUMNS
        )

    def scan_regions(
        self, data: Data = None, window: int = SCAN_WINDOW, step: int | None = None, **options: Any
    ) -> Iterator[Region]:
        """As `scan`, one named tuple at a time."""
        refuse_unknown(options.keys() & {"paired", "scores", "with_file", "sequential"})
        caller, inputs, workers = self._job(data, **options)
        with workers:
            yield from scan_regions(caller, inputs, workers, window, step)

    def _job(
        self,
        data: Data,
        *,
        sequences: Iterable[Any] | None = None,
        table: bool = False,
        paired: bool = False,
        scores: bool = False,
        with_file: bool = False,
        priors: Priors = None,
        loss: Loss = None,
        min_posterior: float | None = None,
        min_typicality: float = MIN_TYPICALITY,
        min_length: int = MIN_LENGTH,
        sequential: float | None = None,
        threads: int | None = None,
        **unknown: Any,
    ) -> tuple[Caller, Inputs, Workers]:
        refuse_unknown(unknown)
        inputs = Inputs.of(data, sequences, table=table, paired=paired)
        if sequential is not None and (paired or inputs.is_table):
            raise UsageError("--sequential is for long single records, not for pairs or a table")
        if paired and self.fitted.needs_cds:
            raise UsageError("paired reads have no CDS features, which this model needs")
        policy = self.fitted.policy(priors, loss, min_posterior, min_typicality)
        files = [source.name for source in inputs.sources] if with_file else None
        caller = Caller(self.fitted, policy, min_length, scores, sequential, files)
        return caller, inputs, Workers(threads)


def train(
    data: Data = None,
    labels: Any = None,
    *,
    sequences: Iterable[Any] | None = None,
    features: str | Sequence[str] | None = None,
    method: str | None = None,
    table: bool = False,
    threads: int | None = None,
    **options: Any,
) -> Model:
    """Train on labelled sequences, by default with `auto`, or on a table, by default `linear`.

    `data` is as for `Model.classify`, and a path may name its class: `"ecoli=ecoli.fa"`. `labels`
    is a label table (a path or a DataFrame), {id: label}, or a list in record order; `groups` is
    likewise. Other options are the command's, such as `label_pattern`, `label_column`, `priors`,
    `loss`, `shrinkage`, `select`, `order` and `seed`.
    """
    inputs = Inputs.of(data, sequences, table=table, labelled=True)
    labelling = take_labelling(labels, options)
    recipe, *others = recipes(method, inputs.is_table, features, **options)
    if others:
        raise UsageError("train takes one method; evaluate compares several")
    with statistics_workers(threads) as workers:
        if inputs.is_table:
            return Model(train_on_tables(inputs, labelling, recipe))
        return Model(train_on_stream(LabelledStream(inputs, labelling, [recipe]), recipe, workers))


def take_labelling(labels: Any, options: dict[str, Any]) -> Labelling:
    """Remove from `options` those that say how data are labelled."""
    names = [field.name for field in fields(Labelling) if field.name in options]
    return Labelling(labels, **{name: options.pop(name) for name in names})


def load(path: PathLike | None = None) -> Model:
    """Open a model file. With no path, the built-in demonstration model."""
    if path is None:
        logging.getLogger(__name__).warning(
            "Using the built-in demonstration model: its classes A and B are artificial, from a "
            "contest problem, and depend on strand. To train your own: "
            "seqdiscrim train refs.fasta --labels labels.tsv -o model.npz"
        )
        path = BUILT_IN
    return Model(load_archive(Fitted, path, _try_out), Path(path).absolute())


def _rows(caller: Caller, inputs: Inputs, workers: Workers) -> Iterator[Rows]:
    return call_all(caller, inputs, workers, lambda c: Rows(c.rows.ids.compact(), c.rows.cells))


def _try_out(fitted: Fitted) -> None:
    """Classify one made-up record, so that parts that do not fit together fail on loading."""
    caller = Caller(fitted, fitted.policy())
    with np.errstate(all="ignore"):
        if fitted.typicality is None:
            calls = caller.of_rows(np.zeros((1, len(fitted.table_columns().columns))))
            scores = calls.posteriors
        else:
            probe = Spans.of([bytes([0, 1, 2, 3, 1, 1, 2, 0] * 8)])
            batch = RecordBatch("", probe, probe, probe.lengths, probe.lengths)
            calls, scores = caller.of_sequences(batch), fitted.scores(batch)
            # A linear rule's scores use only some of its parts.
            if isinstance(fitted.rule, Discriminant) and fitted.features is not None:
                fitted.rule.distances(np.zeros((1, len(fitted.features.columns))))
    g = len(fitted.classes)
    fits = scores is None or (scores.shape == (1, g) and np.isfinite(scores).all())
    if not (
        fits
        and fitted.priors.shape == fitted.counts.shape == (g,)
        and (fitted.loss is None or fitted.loss.shape == (g, g))
        and 0 <= calls.typicality[0] <= 1
    ):
        raise DataError("its parts do not fit together")
