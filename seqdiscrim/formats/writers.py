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
from seqdiscrim.formats.rows import Rows, Schema, TextEncoder
from seqdiscrim.formats.spool import Spool
from seqdiscrim.formats.streams import PathLike, open_output, split_compression


class TableWriter(NamedTuple):
    """`encode` is safe on threads; `write` takes its results, in order."""

    encode: Callable[[Rows], Any]
    write: Callable[[Any], object]
    is_quick: bool = False
    """Whether `write` is sure to end soon. A pipe can block, and a row group takes seconds."""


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
def open_table(path: PathLike, schema: Schema, threads: int = 1) -> Iterator[TableWriter]:
    """TSV, or CSV, Parquet or `.npz` by extension. The file appears when the block ends well."""
    suffix, folder = table_suffix(path, schema.is_numeric), Path(path).resolve().parent
    with open_output(path) as stream:
        writer: AbstractContextManager[TableWriter]
        if suffix == ".parquet":
            writer = _parquet(stream, schema, threads, folder)
        elif suffix == ".npz":
            writer = _npz(stream, schema, folder)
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

    yield TableWriter(encoder, write, stream.seekable())
    write(b"")


@contextmanager
def _parquet(stream: BinaryIO, schema: Schema, threads: int, folder: Path) -> Iterator[TableWriter]:
    from seqdiscrim.formats.parquet.writer import ParquetWriter

    with ParquetWriter(stream, schema, threads, folder) as writer:
        yield TableWriter(writer.encode, writer.write)
        writer.finish()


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
