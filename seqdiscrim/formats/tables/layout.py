"""Find the header and the rows of data in a file."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from statistics import median_high

import numpy as np

from seqdiscrim.errors import FormatError
from seqdiscrim.formats.streams import PathLike, open_input, source_name
from seqdiscrim.formats.tables.blocks import PART_BYTES, raw_blocks
from seqdiscrim.formats.tables.grid import ID_NAMES, Grid, first_match, fold
from seqdiscrim.formats.tables.parquet import is_parquet, parquet_grids
from seqdiscrim.formats.tables.rows import HEAD_ROWS, Row, Sheet, split_text

logger = logging.getLogger(__name__)

WHOLE = -1
"""The size of part that stands for the whole file."""

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TOTALS = ("total", "totals", "grandtotal", "sum")
_LIKE_TOTALS = r"(?i)^[\W_]*[tgs][\W_]*[oru]\D*$"  # A quick sieve for `fold`.


def read_grid(path: PathLike, expected: Iterable[str] = ()) -> Grid:
    """The whole table. `expected` are column names that help to find the header."""
    with open_input(path) as stream:
        (grid,) = find_grids(path, stream.read(), (), expected, WHOLE)
    return grid


def stream_grids(path: PathLike, expected: Iterable[str]) -> Iterator[Grid]:
    """As `read_grid`, in one part or more."""
    with open_input(path) as stream:
        blocks = raw_blocks(stream, PART_BYTES)
        yield from find_grids(path, next(blocks, b""), blocks, expected, PART_BYTES)


def find_grids(
    path: PathLike, head: bytes, rest: Iterable[bytes], expected: Iterable[str], size: int
) -> Iterator[Grid]:
    """The table in one part or more, from the file's first block and the others, of `size`."""
    source, blocks = source_name(path), chain([head], rest)
    known = {fold(name) for name in expected} - {""}
    if is_parquet(head):
        return parquet_grids(path, blocks, known, size)
    if head.startswith(_WORKBOOK_MARKS):
        from seqdiscrim.formats.tables.workbooks import split_workbook

        sheets = split_workbook(path, blocks, size)
    else:
        sheets = split_text(source, blocks)
    return _without_totals(map(_data_rows, _below_header(source, sheets, known)))


def _is_comment(cells: Sequence[str]) -> bool:
    """`#SampleID,label` is a header and `#12,x` is data."""
    alone = len(cells) > 1 and not any(cells[1:])
    return cells[0].startswith(("# ", "##", "#q2:")) or (cells[0].startswith("#") and alone)


def _header(source: str, head: list[Row], known: set[str]) -> int:
    """The row with most `known` names if it has two, or else the first as wide as the data."""
    filled = {i: sum(map(bool, r.cells)) for i, r in enumerate(head) if not _is_comment(r.cells)}
    if not filled:
        raise FormatError(source, "holds no table; it needs a header and rows")
    width = median_high(filled.values())
    # Above row names, a header is one name short. A title is a single cell.
    wide = (
        i
        for i, n in filled.items()
        if n >= width - 1 and n + (not head[i].cells[0]) >= min(width, 2)
    )
    first_wide = next(wide)
    hits = {i: len(known.intersection(map(fold, head[i].cells))) for i in list(filled)[:20]}
    best = max(hits, key=hits.__getitem__)
    header = best if hits[best] >= 2 else first_wide
    if any(n > 1 for i, n in filled.items() if i < header):
        logger.warning(
            "%s: the header is line %d; what is above it is left out", source, head[header].line
        )
    return header


def _below_header(source: str, sheets: Iterator[Sheet], known: set[str]) -> Iterator[Grid]:
    """Each sheet under the header of the first, less unnamed columns that are empty so far."""
    sheet = next(sheets)
    at = _header(source, sheet.rows[:HEAD_ROWS], known)
    header_line, names = sheet.rows[at]
    if _lacks_corner(names, _uncommented(sheet.rows[at + 1 : HEAD_ROWS])):
        names = ["", *names]
    sheets = chain([sheet._replace(rows=sheet.rows[at + 1 :])], sheets)
    kept: list[int] = []
    for sheet in sheets:
        whole = _columns(source, sheet, names, header_line)
        unnamed = (i for i, name in enumerate(whole.names) if not name)
        filled = {
            i: row for i in unnamed if (row := first_match(whole.strings(i), ".")) is not None
        }
        if beyond := [row for i, row in filled.items() if i >= len(names)]:
            cause = (
                "more cells than the header has names; name every column, or quote the split cell"
            )
            raise whole.error(cause, min(beyond))
        # It would hold the row names, and the rows before have been given others.
        if kept and (late := [row for i, row in filled.items() if i < kept[0]]):
            cause = "the first column has no name, and is empty until here; name it or delete it"
            raise whole.error(cause, min(late))
        kept = sorted({*kept, *filled, *(i for i, name in enumerate(names) if name)})
        yield replace(
            whole, names=[names[i] for i in kept], columns=[whole.columns[i] for i in kept]
        )


def _uncommented(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not _is_comment(row.cells)]


def _columns(source: str, sheet: Sheet, names: list[str], header_line: int) -> Grid:
    import pyarrow as pa

    body = _uncommented(sheet.rows)
    width = max(
        len(names), sheet.bulk.num_columns if sheet.bulk else 0, *(len(r.cells) for r in body)
    )
    padded = [row.cells + [""] * (width - len(row.cells)) for row in body]
    chunks = [[pa.array([cells[i] for cells in padded], pa.string())] for i in range(width)]
    lines = np.array([row.line for row in body], np.int64)
    if sheet.bulk:
        blank = pa.chunked_array([pa.repeat("", len(sheet.bulk))])
        rest = sheet.bulk.columns + [blank] * (width - sheet.bulk.num_columns)
        chunks = [first + column.chunks for first, column in zip(chunks, rest, strict=True)]
        lines = np.concatenate([lines, sheet.bulk_line + np.arange(len(sheet.bulk))])
    columns = [pa.chunked_array(column) for column in chunks]
    return Grid(
        source, names + [""] * (width - len(names)), columns, lines, header_line, sheet.delimiter
    )


def _lacks_corner(names: list[str], body: list[Row]) -> bool:
    """R writes no name above its row names. Beside a column of ids, they can only be numbers."""
    rows = [row.cells for row in body if row.cells != names]
    return (
        all(len(cells) == len(names) + 1 for cells in rows)
        and any(cells[-1] for cells in rows)
        and len({cells[0] for cells in rows}) == len(rows)
        and (fold(names[0]) not in ID_NAMES or all(cells[0].isdigit() for cells in rows))
    )


def _data_rows(grid: Grid) -> Grid:
    """Drop blank rows, comments and repeats of the header."""
    import pyarrow.compute as pc

    assert grid.lines is not None
    first = grid.strings(0)
    # The first cell rules out nearly every row, so few are looked at one by one.
    odd = pc.or_(pc.match_substring_regex(first, "^(#|\ufeff|$)"), pc.equal(first, grid.names[0]))
    keep = np.ones(len(first), bool)
    if len(suspects := np.flatnonzero(odd)):
        found = zip(*(column.take(suspects).to_pylist() for column in grid.columns), strict=True)
        for row, raw_cells in zip(suspects, found, strict=True):
            cells = [cell.lstrip("\ufeff").strip() for cell in raw_cells]
            keep[row] = any(cells) and cells != grid.names and not _is_comment(cells)
    if not keep.all():
        columns = [column.filter(keep) for column in grid.columns]
        grid = replace(grid, columns=columns, lines=grid.lines[keep])
    return grid


def _without_totals(grids: Iterable[Grid]) -> Iterator[Grid]:
    """The same parts, and then an error if the last row is the only one named like a total."""
    import pyarrow.compute as pc

    counts: Counter[str] = Counter()
    name, error = "", None
    for grid in grids:
        if len(first := grid.strings(0)):
            alike = first.filter(pc.match_substring_regex(first, _LIKE_TOTALS)).to_pylist()
            counts.update(cell for cell in alike if fold(cell) in _TOTALS)
            name = first[-1].as_py()
            cause = f"{name!r} looks like a row of totals; delete or rename it"
            error = grid.error(cause, len(first) - 1)
        yield grid
    if error and counts[name] == 1:
        raise error
