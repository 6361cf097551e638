"""Cut a large `.xlsx` into small ones, a run of rows each, since its reader loads a sheet whole."""

import io
import re
from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import BinaryIO
from zipfile import ZipFile, is_zipfile

import numpy as np

from seqdiscrim.formats.records import Spans
from seqdiscrim.formats.shelf import SpanShelf

_PIECE_BYTES, _PIECE_CELLS = 1 << 20, 1 << 20  # The empty cells between others count too.
_BYTES_WORTH_CUTTING = 8 << 20
_HEAD_BYTES, _STRINGS_AT_ONCE = 4096, 1000

_SHEET = re.compile(r"(?i)worksheets[/\\][^/\\]+\.xml$")
_STRINGS = re.compile(r"(?i)sharedStrings\.xml$")
_FRAME = re.compile(r"(?i)(workbook|styles)\.xml(\.rels)?$|[/\\]\.rels$")
_ROW_NUMBER = re.compile(rb"""[^>]*?\sr\s*=\s*["'](\d+)""")
_LAST_CELL = re.compile(rb"""dimension ref=["']\w+:([A-Z]+)(\d+)""")
_STRING_NUMBER = re.compile(
    rb"""t=["']s["']([^>]*>)\s*"""
    rb"(?:<(?:\w+:)?f\b[^>]*>(?:[^<]*</(?:\w+:)?f>)?\s*)?"  # A formula.
    rb"<(?:\w+:)?v>\s*(\d{1,18})\s*</(?:\w+:)?v>"
)


def cut_sheets(file: BinaryIO) -> list[Iterator[BinaryIO]]:
    """For each sheet, workbooks that hold only a piece of it; or nothing, if there is no need.

    A sheet's first piece lists all its merged cells.
    """
    if not is_zipfile(file):
        return []
    archive = ZipFile(file)
    # Opening each finds a damaged name, which could hide the styles that mark dates.
    members = [_Member(archive, name) for name in archive.namelist()]
    sheets = [member for member in members if _SHEET.search(member.name)]
    strings = [member for member in members if _STRINGS.search(member.name)]
    frame = {name: archive.read(name) for name in archive.namelist() if _FRAME.search(name)}
    is_long = sum(member.size for member in sheets + strings) > _BYTES_WORTH_CUTTING
    if not is_long and all(sheet.width * sheet.height <= _PIECE_CELLS for sheet in sheets):
        for member in sheets + strings:
            archive.read(member.name)  # Its reader would ignore a wrong checksum.
        return []
    shelf = SpanShelf()
    for member in strings:
        inline = _as_inline(member)
        while some := list(islice(inline, _STRINGS_AT_ONCE)):
            shelf.append(Spans.of(some))
    return [_workbooks(sheet, shelf, frame) for sheet in sheets]


class _Member:
    """A file in the archive. A sheet's width and height are what it claims, if anything."""

    def __init__(self, archive: ZipFile, name: str) -> None:
        self.archive, self.name, self.size = archive, name, archive.getinfo(name).file_size
        with archive.open(name) as stream:
            head = stream.read(_HEAD_BYTES)
        root, last = re.search(rb"<(\w+:|)(worksheet|sst)\b", head), _LAST_CELL.search(head)
        self.prefix = root[1] if root else b""
        letters, self.height = (last[1], int(last[2])) if last else (b"A", 1)
        self.width: int = sum((letter - 64) * 26**n for n, letter in enumerate(letters[::-1]))

    def split(self, mark: bytes) -> Iterator[bytes]:
        """As `bytes.split`."""
        held = b""
        with self.archive.open(self.name) as stream:
            while block := stream.read(_PIECE_BYTES):
                *whole, held = (held + block).split(mark)
                yield from whole
        yield held


def _as_inline(strings: _Member) -> Iterator[bytes]:
    """Each shared string, as a cell would hold it in place."""
    for item in islice(strings.split(b"<%bsi" % strings.prefix), 1, None):
        content, _, _ = item.partition(b">")[2].rpartition(b"</%bsi" % strings.prefix)
        yield b"<is>%b</is>" % content


def _workbooks(sheet: _Member, strings: SpanShelf, frame: dict[str, bytes]) -> Iterator[BinaryIO]:
    for piece in _pieces(sheet, _PIECE_BYTES + sum(map(len, frame.values()))):
        parts = _STRING_NUMBER.split(piece)
        parts[1::3] = [b't="inlineStr"' + rest_of_tag for rest_of_tag in parts[1::3]]
        parts[2::3] = strings.take(np.array(list(map(int, parts[2::3])), np.int64))
        with ZipFile(book := io.BytesIO(), "w") as archive:
            for name, content in (*frame.items(), (sheet.name, b"".join(parts))):
                archive.writestr(name, content)
        book.seek(0)
        yield book


def _pieces(sheet: _Member, most_bytes: int) -> Iterator[bytes]:
    mark, end = b"<%brow" % sheet.prefix, b"</%bsheetData>" % sheet.prefix
    last_rows = dropwhile(lambda row: end not in row, islice(sheet.split(mark), 1, None))
    ending = mark.join(last_rows)
    if not ending:  # It has no rows, or its reader will say what is wrong.
        yield sheet.archive.read(sheet.name)
        return
    rows, tail = sheet.split(mark), ending[ending.index(end) :]
    head, run = next(rows), bytearray()
    first = 0
    for number, row in _numbered(rows, end):
        if run and (len(run) > most_bytes or (number - first) * sheet.width >= _PIECE_CELLS):
            yield head + run + tail
            run, tail = bytearray(), end + b"</%bworksheet>" % sheet.prefix
        first = first if run else number
        run += mark + row
    yield head + run + tail


def _numbered(rows: Iterator[bytes], end: bytes) -> Iterator[tuple[int, bytes]]:
    """A row may leave its number to be counted, which it cannot in a piece."""
    number, is_last = 0, b""
    while not is_last:
        row, is_last, _ = next(rows).partition(end)
        stated = _ROW_NUMBER.match(row)
        number = int(stated[1]) if stated else number + 1
        yield number, row if stated else b' r="%d"' % number + row
