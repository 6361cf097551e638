"""Parquet files, whole or a batch of rows at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from seqdiscrim.errors import FormatError
from seqdiscrim.formats.spool import Spool
from seqdiscrim.formats.streams import PathLike, source_name
from seqdiscrim.formats.tables.blocks import rows_per_part, seekable
from seqdiscrim.formats.tables.grid import Grid, fold

if TYPE_CHECKING:
    import pyarrow as pa

_BUFFER_BYTES = 1 << 14  # For each column. With no buffer, Arrow reads a row group whole.
_COLUMNS_AT_ONCE = 12
_SMALL_GROUP_BYTES = 8 << 20


def is_parquet(head: bytes) -> bool:
    return head.startswith(b"PAR1") and b"\0" in head[:64]  # PAR1 is also the name of a gene.


def parquet_grids(
    path: PathLike, blocks: Iterator[bytes], known: set[str], cells: int
) -> Iterator[Grid]:
    """Parts of about so many `cells`, or the whole for -1. `blocks` are the content of `path`."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    source, done = source_name(path), 0
    with seekable(path, blocks) as stream:
        try:
            file = pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            schema = file.schema_arrow
            index = (schema.pandas_metadata or {}).get("index_columns", [])
            if cells < 0 or not file.metadata.num_rows:
                yield _grid(source, [file.read()], index, known, 0)
                return
            rows = rows_per_part(cells, file.metadata.num_columns)
            names = list(dict.fromkeys(schema.names))
            for group in range(file.num_row_groups):
                for strips in _batches(file, group, names, rows):
                    yield _grid(source, strips, index, known, done)
                    done += len(strips[0])
        except (pa.ArrowException, OSError, ValueError) as error:
            if getattr(error, "errno", None):  # The system's, such as a full disk.
                raise
            raise FormatError(source, "a cut or damaged Parquet file; write it again") from None


def _batches(file: Any, group: int, names: list[str], rows: int) -> Iterator[list[pa.Table]]:
    """Runs of a row group's rows, each as tables that lie side by side.

    Arrow holds megabytes for each column that it is reading, so a wide group goes strip by strip.
    """
    import pyarrow as pa

    def read(columns: list[str] | None) -> Iterator[pa.Table]:
        batches = file.iter_batches(rows, [group], columns, use_threads=False)
        return (pa.Table.from_batches([batch]) for batch in batches)

    is_small = file.metadata.row_group(group).total_byte_size <= _SMALL_GROUP_BYTES
    if is_small or len(names) <= 2 * _COLUMNS_AT_ONCE:
        yield from ([table] for table in read(None))
        return
    firsts = range(0, len(names), _COLUMNS_AT_ONCE)
    with Spool() as spool:
        for first in firsts:
            for strip in read(names[first : first + _COLUMNS_AT_ONCE]):
                spool.append(strip.replace_schema_metadata())
        runs = len(spool) // len(firsts)
        for run in range(runs):
            yield [spool[place] for place in range(run, len(spool), runs)]


def _grid(
    source: str, strips: list[pa.Table], index: list[Any], known: set[str], first_row: int
) -> Grid:
    names = [name for strip in strips for name in strip.column_names]
    columns = [column for strip in strips for column in strip.columns]
    if len(index) == 1 and index[0] in names and fold(index[0]) not in known:
        columns.insert(0, columns.pop(names.index(index[0])))
        names = ["", *(name for name in names if name != index[0])]
    return Grid(source, names, columns, first_row=first_row)
