"""Write a result table in the format that the file's name asks for."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from seqdiscrim.errors import UsageError
from seqdiscrim.formats.npz import NpzWriter
from seqdiscrim.formats.records import Spans
from seqdiscrim.formats.rows import Rows, Schema, TextEncoder
from seqdiscrim.formats.spool import Spool
from seqdiscrim.formats.streams import PathLike, open_output, split_compression

_ROW_GROUP_BYTES, _ROW_GROUP_ROWS = 32 << 20, 1 << 17
_FOOTER_BYTES = 800  # What Arrow holds, to the end, for each column of each row group.


class TableWriter(NamedTuple):
    """`encode` is safe on threads; `write` takes its results, in order."""

    encode: Callable[[Rows], Any]
    write: Callable[[Any], object]


def table_suffix(path: PathLike, is_numeric: bool = False) -> str:
    """The extension that picks the format. Refuses one that cannot hold the table."""
    bare, compression = split_compression(path)
    suffix = bare.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".json"):
        choices = ".tsv, .csv, .parquet or .npz" if is_numeric else ".tsv, .csv or .parquet"
        raise UsageError(f"cannot write {suffix}; name a {choices} file")
    if compression and suffix in (".parquet", ".npz"):
        raise UsageError(f"only text tables take .{compression}; drop it from {path}")
    if suffix == ".npz" and not is_numeric:
        raise UsageError(f"{path}: .npz holds numbers only; name a .tsv, .csv or .parquet file")
    return suffix


@contextmanager
def open_table(path: PathLike, schema: Schema) -> Iterator[TableWriter]:
    """TSV, or CSV, Parquet or `.npz` by extension. The file appears when the block ends well."""
    suffix = table_suffix(path, schema.is_numeric)
    with open_output(path) as stream:
        writer: AbstractContextManager[TableWriter]
        if suffix == ".parquet":
            writer = _parquet(stream, schema)
        elif suffix == ".npz":
            writer = _npz(stream, schema, Path(path).resolve().parent)
        else:
            writer = _text(stream, TextEncoder(schema, "," if suffix == ".csv" else "\t"))
        with writer as opened:
            yield opened


def write_table(path: PathLike, schema: Schema, rows: Rows) -> None:
    with open_table(path, schema) as table:
        table.write(table.encode(rows))


@contextmanager
def _text(stream: BinaryIO, encoder: TextEncoder) -> Iterator[TableWriter]:
    # The header waits, so that input that is bad from the start leaves standard output empty.
    waiting = [encoder.header]

    def write(text: Any) -> None:
        if waiting:
            stream.write(waiting.pop())
        stream.write(memoryview(text))

    yield TableWriter(encoder, write)
    write(b"")


@contextmanager
def _parquet(stream: BinaryIO, schema: Schema) -> Iterator[TableWriter]:
    from pyarrow import parquet

    with parquet.ParquetWriter(stream, schema.to_arrow(schema.gather([])).schema) as file:
        groups = _RowGroups(len(schema.columns), lambda r: file.write_table(schema.to_arrow(r)))
        yield TableWriter(lambda r: Rows(r.ids.compact(), np.asfortranarray(r.cells)), groups.add)
        groups.flush()


class _RowGroups:
    """Gathers cells by column, since Arrow has a cost for each column of each piece."""

    def __init__(self, width: int, write: Callable[[Rows], object]) -> None:
        self._write = write
        self._ids: list[Spans] = []
        self._cells = np.empty((0, width))
        self._filled = self._groups = 0

    def add(self, rows: Rows) -> None:
        ids, cells = rows.ids, rows.cells
        while len(ids):
            if self._filled == len(self._cells):
                self._start_group()
            room = self._cells[self._filled : self._filled + len(ids)]
            room[:] = cells[: len(room)]
            self._ids.append(ids[: len(room)])
            self._filled += len(room)
            ids, cells = ids[len(room) :], cells[len(room) :]

    def flush(self) -> None:
        if self._filled:
            self._write(Rows(Spans.concatenate(self._ids), self._cells[: self._filled]))
            self._ids, self._filled, self._groups = [], 0, self._groups + 1

    def _start_group(self) -> None:
        """Groups keep pace with the footer, so memory grows only as the root of the file's size."""
        self.flush()
        width = self._cells.shape[1]
        column_bytes = max(_ROW_GROUP_BYTES // width, _FOOTER_BYTES * self._groups, 8)
        if (rows := min(column_bytes // 8, _ROW_GROUP_ROWS)) > len(self._cells):
            del self._cells
            self._cells = np.empty((rows, width), order="F")


@contextmanager
def _npz(stream: BinaryIO, schema: Schema, folder: Path) -> Iterator[TableWriter]:
    def encode(rows: Rows) -> tuple[Any, Any]:
        return np.array(rows.ids.decode(), np.str_), schema.numbers(rows.cells)

    with Spool(folder) as ids, ExitStack() as spare:
        file = stream if stream.seekable() else spare.enter_context(tempfile.TemporaryFile())
        writer = NpzWriter(file, schema.names, schema.numbers(np.empty(0)).dtype, ids)
        yield TableWriter(encode, writer.write)
        writer.finish()
        if file is not stream:
            file.seek(0)
            shutil.copyfileobj(file, stream)
