"""Turn rows into row groups, a strip of columns at a time."""

from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from seqdiscrim.arrays import Floats
from seqdiscrim.formats.parquet.joiner import Joiner
from seqdiscrim.formats.records import Spans
from seqdiscrim.formats.rows import Rows, Schema
from seqdiscrim.formats.spool import Spool
from seqdiscrim.parallel import Workers

_STRIP_CELLS, _GROUP_ROWS = 1 << 20, 1 << 16
_USUAL_STRIP_WIDTH, _MOST_STRIPS = 32, 256
_STRIPS_WORTH_COMPRESSING = 16
_MOST_THREADS = 2  # Arrow keeps memory for each that has used it.


class _Compressed:
    """Cells that take little room on disk. NumPy sees the array that they were."""

    def __init__(self, cells: Floats) -> None:
        self._shape, self._size = cells.shape, cells.nbytes
        self._data = pa.compress(cells, "lz4_raw", asbytes=True)

    def __array__(self, dtype: object = None, copy: object = None) -> Floats:
        return np.frombuffer(pa.decompress(self._data, self._size, "lz4_raw")).reshape(self._shape)


_Piece = Floats | _Compressed
"""A batch's part of a strip: (columns, rows)."""


class _Strip(NamedTuple):
    columns: slice
    pieces: list[_Piece]
    nbytes: int


class ParquetWriter(ExitStack):
    """The pieces of a row group wait in a temporary file in `folder`."""

    def __init__(self, stream: BinaryIO, schema: Schema, threads: int, folder: Path) -> None:
        super().__init__()
        self._schema = schema
        self._workers = self.enter_context(Workers(min(threads, _MOST_THREADS)))
        self._joiner = Joiner(stream, self.enter_context(Spool(folder)))
        self._pieces = self.enter_context(Spool(folder))
        width = len(schema.columns)
        step = min(max(_USUAL_STRIP_WIDTH, -(-width // _MOST_STRIPS)), width)
        self._strips = [slice(first, first + step) for first in range(0, width, step)]
        self._group_rows = min(_STRIP_CELLS // step, _GROUP_ROWS)
        self._ids: list[Spans] = []
        self._rows = 0

    def encode(self, rows: Rows) -> tuple[Spans, list[_Piece]]:
        pieces = (np.ascontiguousarray(rows.cells.T[columns], float) for columns in self._strips)
        is_wide = len(self._strips) >= _STRIPS_WORTH_COMPRESSING
        return rows.ids.compact(), [_Compressed(piece) if is_wide else piece for piece in pieces]

    def write(self, encoded: tuple[Spans, list[_Piece]]) -> None:
        if self._rows >= self._group_rows:
            self._write_group()
        ids, pieces = encoded
        self._ids.append(ids)
        self._rows += len(ids)
        for piece in pieces:
            self._pieces.append(piece)

    def finish(self) -> None:
        if not self._ids:
            self.write(self.encode(self._schema.gather([])))
        self._write_group()
        self._joiner.finish()

    def _write_group(self) -> None:
        strips = map(self._strip, range(len(self._strips)))
        self._joiner.add_group(self._workers.map(self._as_file, strips))
        self._pieces.clear()
        self._ids, self._rows = [], 0

    def _strip(self, number: int) -> _Strip:
        columns, places = self._strips[number], range(number, len(self._pieces), len(self._strips))
        size = 2 * 8 * self._rows * (columns.stop - columns.start)  # The pieces, and their stack.
        return _Strip(columns, [self._pieces[place] for place in places], size)

    def _as_file(self, strip: _Strip) -> bytes:
        schema = Schema(self._schema.columns[strip.columns])
        table = pa.table(schema.arrow_columns(np.hstack(strip.pieces).T), schema.names)
        if strip.columns.start == 0:
            ids = Spans.concatenate(self._ids).to_arrow()
            table = table.add_column(0, self._schema.id_name, ids)
        # Frequencies repeat, but ids and posteriors would fill a dictionary slowly, for no gain.
        repeating = [
            column.name
            for column in schema.columns
            if column.kind is not float or self._schema.is_numeric
        ]
        file = pa.BufferOutputStream()
        parquet.write_table(
            table, file, use_dictionary=repeating, store_schema=False, write_page_index=False
        )
        return bytes(file.getvalue())
