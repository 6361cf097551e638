"""Find the table in an Excel workbook, and split it into rows of text cells."""

import logging
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from errno import EINVAL
from itertools import chain, islice
from typing import BinaryIO
from zipfile import BadZipFile

import python_calamine as calamine

from seqdiscrim.errors import FormatError
from seqdiscrim.formats.streams import PathLike, source_name
from seqdiscrim.formats.tables.blocks import seekable
from seqdiscrim.formats.tables.rows import HEAD_ROWS, Row, Sheet
from seqdiscrim.formats.tables.xlsx_pieces import cut_sheets

logger = logging.getLogger(__name__)

_DAMAGE = (
    *(calamine.CalamineError, BadZipFile, zlib.error),
    *(EOFError, LookupError, OSError, RuntimeError, UnicodeError),
)
_SHOWN = calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet

_Pieces = Iterator[calamine.CalamineSheet]
"""Runs of one sheet's rows. The first lists all its merged cells."""


def split_workbook(path: PathLike, blocks: Iterator[bytes], size: int) -> Iterator[Sheet]:
    """Parts that would be about `size` bytes as text, or the whole for -1."""
    source, widest = source_name(path), 0
    part: list[Row] = []
    with seekable(path, blocks) as file:
        try:
            for row in _rows(_only_table(source, _visible_sheets(file))):
                widest = max(widest, len(row.cells))
                if len(part) >= HEAD_ROWS and 0 <= size < 8 * widest * len(part):
                    yield Sheet(part)
                    part, widest = [], len(row.cells)
                part.append(row)
        except calamine.MergedCellsNotSupported:
            raise FormatError(source, "an OpenDocument sheet; save it as xlsx or CSV") from None
        except _DAMAGE as error:
            if getattr(error, "errno", None) not in (None, EINVAL):  # That is a wrong offset.
                raise
            raise FormatError(source, f"not a readable workbook ({error}); save it again") from None
    yield Sheet(part)


def _visible_sheets(file: BinaryIO) -> dict[str, _Pieces]:
    cut, found = cut_sheets(file), {}
    file.seek(0)
    for files in cut or [iter([file])]:
        books = map(calamine.CalamineWorkbook.from_filelike, files)
        book = next(books)
        names = [each.name for each in book.sheets_metadata if (each.visible, each.typ) == _SHOWN]
        for name in names:
            with suppress(calamine.WorksheetNotFound):  # A piece names all sheets, and holds one.
                first = book.get_sheet_by_name(name, load_merged_cells=True)
                found[name] = chain([first], _later_pieces(books, name))
    return {name: found[name] for name in names}


def _later_pieces(books: Iterator[calamine.CalamineWorkbook], name: str) -> _Pieces:
    return (book.get_sheet_by_name(name, load_merged_cells=False) for book in books)


def _only_table(source: str, sheets: dict[str, _Pieces]) -> _Pieces:
    """The one sheet that holds anything, or starts with more than a column of notes."""
    widths = {}
    for name, pieces in sheets.items():
        head = [next(pieces)]
        if not head[0].height:
            head += islice((piece for piece in pieces if piece.height), 1)
        sheets[name], widths[name] = chain(head, pieces), head[-1].width
    used = [name for name, width in widths.items() if width]
    tables = [name for name in used if widths[name] > 1] or used
    if len(tables) > 1:
        names = ", ".join(map(repr, tables))
        raise FormatError(source, f"has several sheets ({names}); save the one you mean by itself")
    if len(used) > 1:
        logger.warning("%s: reading only the sheet %r", source, tables[0])
    return sheets[tables[0]] if tables else iter(())


def _rows(pieces: _Pieces) -> Iterator[Row]:
    """A label merged down several rows is stored in the top one alone, and counts in each."""
    if (first := next(pieces, None)) is None:
        return
    merged = defaultdict(list)
    for (top, left), (bottom, _) in first.merged_cell_ranges:
        merged[top].append((left, bottom))
    running: list[tuple[int, int, str]] = []
    for number, cells in chain.from_iterable(map(_filled_rows, chain([first], pieces))):
        running = [each for each in running if each[1] >= number]
        for left, _, cell in running:
            cells += [""] * (left + 1 - len(cells))
            cells[left] = cell
        running += [(at, end, cells[at]) for at, end in merged.pop(number, ()) if at < len(cells)]
        yield Row(number + 1, cells)


def _filled_rows(piece: calamine.CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    top, left = piece.start or (0, 0)
    margin = [""] * left
    for number, values in enumerate(piece.to_python(), top):
        if values.count("") < len(values) and any(cells := [_as_typed(each) for each in values]):
            yield number, margin + cells


def _as_typed(value: object) -> str:
    # A workbook stores every number as a float, the id 1 too.
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()
