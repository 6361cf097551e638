"""Stream inputs through a model, to tables, per-class files and a summary."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from seqdiscrim.analysis.calls import Caller
from seqdiscrim.analysis.inputs import Inputs, Numbered, records_per_batch
from seqdiscrim.analysis.labels import UNCLASSIFIED
from seqdiscrim.arrays import Floats, Integers
from seqdiscrim.composition.features import FeatureSet
from seqdiscrim.errors import UsageError
from seqdiscrim.formats.records import RecordBatch, Spans
from seqdiscrim.formats.rows import Column, Rows, Schema
from seqdiscrim.formats.split import Piece, SplitWriter
from seqdiscrim.formats.streams import Compression, PathLike, refuse_overwriting
from seqdiscrim.formats.writers import open_table
from seqdiscrim.parallel import Workers

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Called:
    source: int
    rows: Rows
    verdicts: Integers
    batch: RecordBatch | None  # None for a table.
    bases_used: Integers | None


def call_all(
    caller: Caller,
    inputs: Inputs,
    workers: Workers,
    then: Callable[[Called], Result],
    keep_text: bool = False,
) -> Iterator[Result]:
    """Classify batch by batch, in order. `then` runs on the threads too."""
    model, g = caller.model, len(caller.model.classes)
    # Having freed a block this large, glibc keeps each batch's memory for the next. Otherwise it
    # hands it back, and a third of the time can go to page faults.
    np.empty(8 << 20, np.uint8)

    def of_sequences(part: Numbered) -> Result:
        batch = part.batch
        calls = caller.of_sequences(batch)
        rows = caller.rows(batch.ids, batch.lengths, calls, part.source)
        return then(Called(part.source, rows, calls.verdicts(g), batch, calls.bases_used))

    def of_rows(part: tuple[int, Spans, Floats]) -> Result:
        source, ids, table = part
        calls = caller.of_rows(table)
        return then(
            Called(source, caller.rows(ids, None, calls, source), calls.verdicts(g), None, None)
        )

    if inputs.is_table:
        return workers.map(of_rows, _table_parts(caller, inputs))
    batches = inputs.batches(
        workers, batch_size(caller), coding=model.needs_cds, keep_text=keep_text
    )
    return workers.map(of_sequences, batches)


def batch_size(caller: Caller) -> int:
    model = caller.model
    width = len(caller.schema.columns) + 4 * len(model.classes)
    if isinstance(model.features, FeatureSet) and (caller.with_scores or not model.is_linear):
        width += model.features.width
    tallied = model.require_sequences().features.width // 2  # A count takes half a number's room.
    return records_per_batch(max(width, tallied))


def _table_parts(caller: Caller, inputs: Inputs) -> Iterator[tuple[int, Spans, Floats]]:
    columns = caller.model.table_columns()
    for number, source in enumerate(inputs.sources):
        for ids, rows in columns.batches(source, len(caller.model.classes)):
            yield number, ids, rows


class Outputs(NamedTuple):
    calls: PathLike
    summary: PathLike | None
    split_dir: PathLike | None
    split_compression: Compression | None


class _Encoded(NamedTuple):
    """A batch's share of the calls, the split files and the summary."""

    rows: Any
    records: list[Piece]
    counts: tuple[int, Floats] | None

    @property
    def nbytes(self) -> int:
        return sum(len(piece.data) for piece in self.records)


def classify_to_files(
    caller: Caller,
    inputs: Inputs,
    workers: Workers,
    outputs: Outputs,
    protected: Iterable[PathLike | None],
) -> None:
    """No file appears unless all records were classified. None replaces an input or `protected`."""
    verdicts = (*caller.model.classes, UNCLASSIFIED)
    split = _split_writer(outputs, verdicts, inputs)
    if outputs.calls == outputs.summary == "-":
        raise UsageError("the calls and the summary cannot share standard output; give -o FILE")
    refuse_overwriting(
        [*inputs.paths, *protected],
        [outputs.calls, outputs.summary, *(split.possible_paths() if split else [])],
    )
    tally = _Tally(len(inputs.sources), len(verdicts))
    is_tallied = outputs.summary is not None or caller.sequential is not None
    # A reader such as `head` may leave early, which must not cost the other outputs.
    tolerated = [BrokenPipeError] if outputs.summary or split else []
    with ExitStack() as files:
        table = files.enter_context(open_table(outputs.calls, caller.schema, workers.threads))
        summary = None
        if outputs.summary is not None:
            summary = files.enter_context(open_table(outputs.summary, tally.schema(verdicts)))
        if split is not None:
            files.enter_context(split)

        def encode(called: Called) -> _Encoded:
            records = split.encode(called.batch, called.verdicts) if split and called.batch else []
            counts = tally.of(called) if is_tallied else None
            return _Encoded(table.encode(called.rows), records, counts)

        def write(encoded: _Encoded) -> None:
            rows, records, counts = encoded
            with suppress(*tolerated):
                table.write(rows)
            if counts is not None:
                tally.add(*counts)
            if split is not None:
                split.write(records)

        batches = call_all(caller, inputs, workers, encode, split is not None)
        workers.hand_over(write, batches, is_quick=table.is_quick)
        if summary is not None:
            summary.write(summary.encode(tally.rows(inputs)))
    if caller.sequential is not None:
        tally.report_saving()


def _split_writer(
    outputs: Outputs, verdicts: tuple[str, ...], inputs: Inputs
) -> SplitWriter | None:
    if outputs.split_dir is None:
        if outputs.split_compression is not None:
            raise UsageError("--split-compression needs --split-dir")
        return None
    if inputs.is_table:
        raise UsageError("--split-dir is for sequences, not for a table")
    return SplitWriter(outputs.split_dir, verdicts, outputs.split_compression)


class _Tally:
    """Records, bases and bases read, by source and verdict."""

    def __init__(self, n_sources: int, n_verdicts: int) -> None:
        self._totals = np.zeros((n_sources, n_verdicts, 3))

    def of(self, called: Called) -> tuple[int, Floats]:
        lengths = np.zeros(len(called.verdicts)) if called.batch is None else called.batch.lengths
        weights = None, lengths, lengths if called.bases_used is None else called.bases_used
        size = self._totals.shape[1]
        return called.source, np.column_stack(
            [np.bincount(called.verdicts, w, size) for w in weights]
        )

    def add(self, source: int, counts: Floats) -> None:
        self._totals[source] += counts

    @staticmethod
    def schema(verdicts: tuple[str, ...]) -> Schema:
        return Schema(
            [Column("class", verdicts), Column("records", int), Column("bases", int)], "sample"
        )

    def rows(self, inputs: Inputs) -> Rows:
        sources, verdicts = np.indices(self._totals.shape[:2]).reshape(2, -1)
        cells = np.column_stack([verdicts, self._totals[sources, verdicts, :2]])
        if inputs.is_table:
            cells[:, 2] = np.nan
        return Rows(Spans.of_text(source.name for source in inputs.sources)[sources], cells)

    def report_saving(self) -> None:
        _, bases, used = self._totals.sum(axis=(0, 1))
        logging.getLogger(__name__).info(
            f"Scored {used:,.0f} of {bases:,.0f} bases; "
            f"stopping early saved {(bases - used) / max(bases, 1):.1%}"
        )
