"""Tables of features, to a DataFrame or a file."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from seqdiscrim.analysis.inputs import Data, Inputs, Numbered, records_per_batch
from seqdiscrim.arrays import Floats
from seqdiscrim.composition.features import FeatureSet
from seqdiscrim.errors import UsageError
from seqdiscrim.formats.records import RecordBatch, Spans
from seqdiscrim.formats.rows import Column, Rows, Schema
from seqdiscrim.formats.streams import PathLike, refuse_overwriting
from seqdiscrim.formats.writers import open_table
from seqdiscrim.parallel import Workers

if TYPE_CHECKING:
    import pandas as pd


def extract_features(
    data: Data = None,
    features: str | Sequence[str] = "bases",
    *,
    sequences: Iterable[Any] | None = None,
    counts: bool = False,
    genetic_code: int = 1,
    threads: int | None = None,
) -> "pd.DataFrame":
    """A DataFrame indexed by id, with a column for each feature.

    `data` is a path, a list of paths, `SeqRecord`s or {id: sequence}; bare strings go in
    `sequences`, and are numbered from 1. `counts` gives counts in place of frequencies.
    """
    chosen = FeatureSet.parse(features, genetic_code)
    with Workers(threads) as workers:
        rows = _whole_table(Inputs.of(data, sequences), chosen, counts, workers)
    return _schema(chosen, counts).to_frame([rows])


def write_features(
    data: Data,
    output: PathLike,
    features: str | Sequence[str] = "bases",
    *,
    counts: bool = False,
    genetic_code: int = 1,
    threads: int | None = None,
) -> None:
    """As `extract_features`, but streamed to TSV, CSV, Parquet or `.npz`, by extension."""
    chosen, inputs = FeatureSet.parse(features, genetic_code), Inputs.of(data)
    refuse_overwriting(inputs.paths, [output])
    with (
        Workers(threads) as workers,
        open_table(output, _schema(chosen, counts), workers.threads) as table,
    ):

        def encode(part: Numbered) -> Any:
            batch = part.batch
            cells = chosen.table(batch.sequences, batch.coding, counts=counts)
            return table.encode(Rows(batch.ids, cells))

        encoded = workers.map(encode, _batches(inputs, chosen, workers))
        workers.hand_over(table.write, encoded, is_quick=table.is_quick)


def _batches(inputs: Inputs, features: FeatureSet, workers: Workers) -> Iterator[Numbered]:
    if inputs.is_table:
        raise UsageError("features come from sequences, not from a table")
    return inputs.batches(workers, records_per_batch(features.width), coding=features.needs_cds)


def _whole_table(inputs: Inputs, features: FeatureSet, counts: bool, workers: Workers) -> Rows:
    """Count straight into one table, since copying a wide one costs as much as counting.

    Where its length is known only at the end, each batch waits in the smaller of its two forms.
    """
    ids = [Spans.of([])]
    unfilled: Floats

    def in_smaller_form(part: Numbered) -> tuple[Spans, RecordBatch | Floats]:
        batch = part.batch
        if batch.nbytes < 4 * features.width * len(batch):
            return batch.ids, batch
        return batch.ids.compact(), features.table(batch.sequences, batch.coding, counts=counts)

    def fill(job: tuple[RecordBatch | Floats, Floats]) -> None:
        waiting, rows = job
        if isinstance(waiting, RecordBatch):
            features.table(waiting.sequences, waiting.coding, counts=counts, out=rows)
        else:
            rows[:] = waiting

    def with_place(part: tuple[Spans, RecordBatch | Floats]) -> tuple[Any, Floats]:
        nonlocal unfilled
        names, waiting = part
        ids.append(names)
        place, unfilled = unfilled[: len(names)], unfilled[len(names) :]
        return waiting, place

    batches, length = _batches(inputs, features, workers), inputs.sources[0].n_items
    parts: Iterable[tuple[Spans, RecordBatch | Floats]]
    if length is None:
        parts = list(workers.map(in_smaller_form, batches))
        length = sum(len(names) for names, _ in parts)
    else:
        parts = ((part.batch.ids, part.batch) for part in batches)
    table = unfilled = np.empty((length, features.width))
    list(workers.map(fill, map(with_place, parts)))
    return Rows(Spans.concatenate(ids), table[: length - len(unfilled)])


@functools.lru_cache(maxsize=16)
def _schema(features: FeatureSet, counts: bool) -> Schema:
    return Schema([Column(name, int if counts else float) for name in features.columns])
