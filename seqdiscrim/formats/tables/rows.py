"""Split delimited text into rows of text cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from seqdiscrim.errors import FormatError
from seqdiscrim.formats.tables.blocks import Lines

if TYPE_CHECKING:
    import pyarrow as pa

HEAD_ROWS = 100
"""How many rows are looked at to find the delimiter and the header."""

_BYTES_WORTH_THREADS = 1 << 24  # Each thread keeps memory of its own.
_COLUMNS_PER_BLOCK = 64
_MOST_BLOCKS_AT_ONCE = 3


class Row(NamedTuple):
    line: int
    cells: list[str]


class Sheet(NamedTuple):
    """`rows` have stripped cells and are never blank. `bulk` is the regular remainder of a long
    file, a row for each line from `bulk_line` on, neither stripped nor filtered."""

    rows: list[Row]
    delimiter: str = ""
    bulk: pa.Table | None = None
    bulk_line: int = 0


def split_text(source: str, blocks: Iterable[bytes]) -> Iterator[Sheet]:
    """A sheet for each block or so, cut between records. The first has at least the head.

    Python's reader takes the first rows, and the rest of a block too unless it is regular.
    """
    try:
        lines = Lines(blocks)
        delimiter = _delimiter(lines.preview())
        rows = _rows(source, lines, delimiter)
        head = list(islice(rows, HEAD_ROWS))
        width = len(head[-1].cells) if head else 0
        # Each column of each sheet has a cost of its own, so wide tables get longer sheets.
        lines.blocks_at_once = min(1 + width // _COLUMNS_PER_BLOCK, _MOST_BLOCKS_AT_ONCE)
        yield _to_border(head, lines, rows, delimiter, width)
        while lines.has_more():
            yield _to_border([], lines, rows, delimiter, width)
    except (LookupError, UnicodeError):
        cause = "neither text, xlsx nor Parquet; save the table as CSV in UTF-8"
        raise FormatError(source, cause) from None


def _to_border(
    taken: list[Row], lines: Lines, rows: Iterator[Row], delimiter: str, width: int
) -> Sheet:
    """`taken` and the rest of the block. A record that crosses the border is read to its end."""
    if not lines.is_at_border and (bulk := _bulk(lines.rest(), delimiter, width)) is not None:
        sheet = Sheet(taken, delimiter, bulk, lines.taken + 1)
        lines.skip_rest(len(bulk))
        return sheet
    turn = lines.turns
    while lines.turns == turn and not lines.is_at_border:
        taken += islice(rows, 1)
    return Sheet(taken, delimiter)


def _delimiter(text: Iterable[bytes]) -> str:
    """The mark that most lines hold outside quotes. Commas lose a tie, as they may be decimal."""
    lines = (line.strip(b" \n") for line in text if not line.startswith(b"#"))
    bare = [re.sub(rb'"[^"]*"', b"", line) for line in islice(filter(None, lines), HEAD_ROWS)]
    share = {mark: sum(ord(mark) in line for line in bare) for mark in "\t;,| "}
    best = max("\t;,|", key=share.__getitem__)
    return " " if 2 * share[best] < len(bare) < 2 * share[" "] else best


def _rows(source: str, stream: Lines, delimiter: str) -> Iterator[Row]:
    record: list[str] = []  # The lines of the row being read: a quoted cell may span several.

    def lines() -> Iterator[str]:
        for line in stream:
            record.append(line.decode().lstrip("\ufeff"))  # Joined files have a mark each.
            if len(record) == 1 and re.match(r'#[ #]|"?sep=."?\s*$', record[0]):
                yield '"{}"'.format(record[0].replace('"', '""').replace("sep=", "# "))
            else:
                yield record[-1].rstrip(" \n") + "\n"

    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if len(record) > 1:  # A stray quote would swallow the lines below it.
                next(csv.reader(record, delimiter=delimiter, skipinitialspace=True, strict=True))
            if any(stripped := [cell.strip() for cell in cells]):
                yield Row(stream.taken - len(record) + 1, stripped)
            record.clear()
    except csv.Error:
        cause = "a quote is not closed, or a cell is too long for a table; mend the line"
        raise FormatError(source, cause, stream.taken - len(record) + 1) from None


def _bulk(data: bytes, delimiter: str, width: int) -> pa.Table | None:
    """`data` as text columns, or None unless every line is one plain row of `width` cells."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    # Arrow would keep these starts of a line, and runs of spaces, which Python's reader drops.
    for start in (b" ", b"# ", b"##", "\ufeff".encode()):
        if start[:1] in data and (data.startswith(start) or b"\n" + start in data):
            return None
    if delimiter == " " and (b"  " in data or b" \n" in data):
        return None
    names = [str(position) for position in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            # Wide tables need big blocks, or each column is cut into many tiny pieces.
            arrow_csv.ReadOptions(
                column_names=names,
                block_size=max(2**20, min(2**14 * width, 2**28)),
                use_threads=len(data) > _BYTES_WORTH_THREADS,
            ),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if b'"' in data:
        is_left_open = "\n" in table.columns[-1][-1].as_py()
        line_count = data.count(b"\n", 0, -1) + 1
        if is_left_open or table.num_rows != line_count or f'{delimiter} "'.encode() in data:
            return None
    return table
