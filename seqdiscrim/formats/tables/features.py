"""Numeric tables that take the place of sequences: from files, DataFrames and arrays."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seqdiscrim.arrays import Flags, Floats
from seqdiscrim.errors import FormatError
from seqdiscrim.formats.streams import PathLike, open_input, source_name
from seqdiscrim.formats.tables.blocks import PART_BYTES, raw_blocks, seekable
from seqdiscrim.formats.tables.grid import ID_NAMES, Grid, fold
from seqdiscrim.formats.tables.layout import find_grids
from seqdiscrim.formats.tables.npz import read_npz
from seqdiscrim.formats.tables.numeric import NumberReader

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_TEXT_REMEDY = "name the column in --categorical or --label-column, or leave it out with --columns"


@dataclass(frozen=True)
class FeatureTable:
    """`values` is finite float64, C-contiguous, (len(ids), len(names)), and may be the caller's
    own array. `text` holds the text columns that were asked for, with "" for an empty cell."""

    source: str
    ids: list[str]
    names: tuple[str, ...]
    values: Floats
    text: dict[str, list[str]]

    def __getitem__(self, span: slice) -> FeatureTable:
        text = {name: cells[span] for name, cells in self.text.items()}
        return FeatureTable(self.source, self.ids[span], self.names, self.values[span], text)

    def take(self, kept: Flags) -> FeatureTable:
        if kept.all():
            return self
        text = {name: list(compress(cells, kept)) for name, cells in self.text.items()}
        ids = list(compress(self.ids, kept))
        return FeatureTable(self.source, ids, self.names, self.values[kept], text)


def stream_feature_table(
    path: PathLike,
    *,
    columns: Sequence[str] | None = None,
    text_columns: Sequence[str] = (),
    optional_text_columns: Sequence[str] = (),
) -> Iterator[FeatureTable]:
    """Read delimited text, a workbook, Parquet or our own `.npz`, in one part or more.

    `columns` are the features, in order; None means all but the ids and the text columns.
    `optional_text_columns`, named in lower case, are text columns where the table has them.
    Some faults show only at the file's end, so the parts stand only if no error follows them.
    """
    with open_input(path) as stream:
        source, blocks = source_name(path), raw_blocks(stream, PART_BYTES)
        head = next(blocks, b"")
        if re.match(rb"(?s)PK\x03\x04.{26}\w+\.npy", head):  # A zip that starts with an array.
            with seekable(path, chain([head], blocks)) as file:
                done = 0
                for ids, names, values in read_npz(file, source, PART_BYTES):
                    yield _from_matrix(source, ids, names, values, columns, text_columns, done)
                    done += len(ids)
            return
        expected = [*ID_NAMES, *(columns or ()), *text_columns, *optional_text_columns]
        grids = (_headed(g, expected) for g in find_grids(path, head, blocks, expected, PART_BYTES))
        yield from _select(grids, columns, text_columns, optional_text_columns)


def _headed(grid: Grid, expected: Sequence[str]) -> Grid:
    named = {"", *map(fold, expected)}.intersection(map(fold, grid.names))
    numeric = sum(bool(re.fullmatch(r"[-+]?[.,]?\d[-+\d.,eE]*", name)) for name in grid.names)
    if grid.lines is not None and not named and 2 * numeric >= len(grid.names):
        raise grid.error("numbers stand where the header should; add a row that names the columns")
    return grid


def feature_table_from(
    data: pd.DataFrame | ArrayLike,
    *,
    columns: Sequence[str] | None = None,
    text_columns: Sequence[str] = (),
    optional_text_columns: Sequence[str] = (),
) -> FeatureTable:
    """As `stream_feature_table`, for a DataFrame, or a 2-D array with columns x1, x2, ..."""
    import pandas as pd

    if isinstance(data, pd.DataFrame):
        return next(_select([frame_grid(data)], columns, text_columns, optional_text_columns))
    try:
        matrix = np.asanyarray(data) if np.ma.is_masked(data) else np.asarray(data)
        count, width = matrix.shape
    except ValueError:
        raise FormatError("the array", "is not 2-D; give one row for each case") from None
    names = [f"x{number}" for number in range(1, width + 1)]
    return _from_matrix("the array", _row_numbers(count), names, matrix, columns, text_columns)


def frame_grid(frame: pd.DataFrame) -> Grid:
    """The index becomes a first column with no name, as row names are in a file."""
    columns = [frame.index.to_flat_index(), *(cells for _, cells in frame.items())]
    return Grid("the DataFrame", ["", *map(str, frame.columns)], list(map(_arrow, columns)))


def _from_matrix(
    source: str,
    ids: list[str],
    names: list[str],
    matrix: NDArray[Any],
    columns: Sequence[str] | None,
    text_columns: Sequence[str],
    first_row: int = 0,
) -> FeatureTable:
    whole = names and not text_columns and (columns is None or list(columns) == names)
    if whole and matrix.dtype.kind in "biuf" and np.ma.filled(np.isfinite(matrix), False).all():
        return FeatureTable(source, ids, tuple(names), np.ascontiguousarray(matrix, np.float64), {})
    grid = Grid(source, ["", *names], [_arrow(ids), *map(_arrow, matrix.T)], first_row=first_row)
    return next(_select([grid], columns, text_columns))


def _arrow(cells: Any) -> pa.ChunkedArray:
    import pyarrow as pa

    try:
        column = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        column = None
    if column is None or pa.types.is_nested(column.type):  # Mixed types, or tuples.
        column = pa.array([None if _is_missing(cell) else str(cell) for cell in cells])
    return pa.chunked_array([column])


def _is_missing(cell: object) -> bool:
    if isinstance(cell, np.generic):  # As from a file, where the command has no pandas.
        return bool(cell != cell)
    import pandas as pd

    return pd.isna(cell) is True


def _row_numbers(count: int, before: int = 0) -> list[str]:
    return list(map(str, range(before + 1, before + count + 1)))


def _select(
    grids: Iterable[Grid],
    columns: Sequence[str] | None,
    text_columns: Sequence[str],
    optional: Sequence[str] = (),
) -> Iterator[FeatureTable]:
    """Each part waits for the next, so that a table of one part is checked before any use."""
    reader, done, held = NumberReader(_TEXT_REMEDY), 0, None
    for grid in grids:
        table = _select_part(grid, columns, text_columns, optional, reader, done)
        if held and table:
            yield held
        held, done = table, done + len(grid.columns[0])
    reader.finish()
    assert held is not None
    yield held


def _select_part(
    grid: Grid,
    columns: Sequence[str] | None,
    text_columns: Sequence[str],
    optional: Sequence[str],
    reader: NumberReader,
    rows_before: int,
) -> FeatureTable | None:
    present = {name.strip().casefold() for name in grid.names}
    text_columns = [*text_columns, *(name for name in optional if name in present)]
    text_at = grid.positions(text_columns)
    feature_at = grid.positions(columns or ())
    id_at = grid.find_ids(taken={*text_at, *feature_at})
    if columns is None:
        if "" in grid.names[1:]:
            before = grid.names[grid.names.index("", 1) - 1]
            raise grid.error(f"the column after {before!r} has no name; name it or delete it")
        taken = {id_at, *text_at}
        columns = [name for i, name in enumerate(grid.names) if name and i not in taken]
        feature_at = grid.positions(columns)
    if not feature_at and not text_at:
        raise grid.error("has no column of features; add some")
    count = len(grid.columns[0])
    ids = _row_numbers(count, rows_before) if id_at is None else grid.text(id_at)
    values = reader.read(grid, feature_at) if feature_at else np.empty((count, 0))
    if values is None:
        return None
    text = {name: grid.categories(i) for name, i in zip(text_columns, text_at, strict=True)}
    return FeatureTable(grid.source, ids, tuple(columns), values, text)
