"""Cut a FASTA or FASTQ stream into blocks of whole records, and scan them on the pool."""

import functools
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from seqdiscrim.arrays import Bytes, Integers
from seqdiscrim.errors import FormatError
from seqdiscrim.formats import scanner
from seqdiscrim.formats.records import RecordBatch, Spans
from seqdiscrim.formats.scanner import PADDING, Fault
from seqdiscrim.formats.shelf import shelved_copy
from seqdiscrim.parallel import Workers

BLOCK_BYTES = 2 << 20
MAX_RECORD_BYTES = 4_000_000_000
"""Word counts are 32-bit."""
RECORD_TOO_LONG = f"a record is longer than the limit of {MAX_RECORD_BYTES:,} bytes"

_BLOCKS_AHEAD = 4  # So many threads scan as fast as one can read.
_CAUSES = {
    Fault.NO_HEADER: "a header should start here, but the line starts with {character}",
    Fault.NO_ID: "the header has no id",
    Fault.LONG_HEADER: f"the header is longer than the limit of {scanner.MAX_HEADER_BYTES:,} bytes",
    Fault.BAD_CHARACTER: "{character} is inside the sequence of {id}",
    Fault.PROTEIN: "{id} looks like protein: over 5% of its letters are in no nucleotide code",
    Fault.NO_QUALITY: "{id} has no quality scores; the file may be cut short",
    Fault.QUALITY_LENGTH: "the quality scores and the sequence of {id} differ in length",
}
_HINTS = {
    scanner.FASTA_MARK: "; was a file without a final line end joined to another?",
    scanner.FASTQ_MARK: "; is a '+' line missing, or are FASTA and FASTQ mixed?",
    **dict.fromkeys(b',"', "; if a spreadsheet saved the file, remove its commas and quotes"),
}
_ENDLESS_HEADER = re.compile(rb"(?:\xef\xbb\xbf| )*+[>@][^\r\n]{%d}" % scanner.MAX_HEADER_BYTES)


def describe_fault(fault: Fault, byte: int, record_id: str) -> str:
    character = repr(chr(byte)) if scanner.SPACE <= byte < 127 else f"the byte 0x{byte:02x}"
    cause = _CAUSES[fault].format(character=character, id=repr(record_id[:80]))
    return cause + (_HINTS.get(byte, "") if fault == Fault.BAD_CHARACTER else "")


def report_foreign_letters(source: str, count: int) -> None:
    if count:
        logging.getLogger(__name__).warning(
            "%s: %d letters are in no nucleotide code, and count as ambiguous", source, count
        )


def batch_from_fields(
    source: str, ids: Spans, codes: Bytes, fields: Integers, **extras: Spans | None
) -> RecordBatch:
    sequences = Spans(codes, fields[scanner.SEQUENCE_START], fields[scanner.SEQUENCE_STOP])
    return RecordBatch(source, ids, sequences, sequences.lengths, fields[scanner.KNOWN], **extras)


def read_fastx(
    stream: BinaryIO, head: bytes, source: str, mark: int, workers: Workers, keep_text: bool
) -> Iterator[RecordBatch]:
    """The records of `head` and then `stream`, which start with `mark`."""
    lines, foreign, has_letters = 1, 0, False

    def number_lines(scanned: _Scanned) -> RecordBatch:
        nonlocal lines, foreign, has_letters
        lines += scanned.lines
        foreign += scanned.foreign
        if isinstance(scanned.result, str):
            raise FormatError(source, scanned.result, lines)
        has_letters = has_letters or bool(scanned.result.lengths.any())
        return scanned.result

    scan = functools.partial(_scan, source=source, mark=mark, keep_text=keep_text)
    blocks = iter(_BlockCutter(stream, head, source, mark).next_block, None)
    yield from filter(len, map(number_lines, workers.map(scan, blocks, _BLOCKS_AHEAD)))
    if not has_letters:
        logging.getLogger(__name__).warning(
            "%s holds no sequence; each must start on the line below its header", source
        )
    report_foreign_letters(source, foreign)


@dataclass(frozen=True)
class _Block:
    text: Bytes
    nbytes: int
    """Where the text ends."""


@dataclass(frozen=True)
class _Scanned:
    result: RecordBatch | str
    """The records, or what is wrong with them."""
    lines: int
    foreign: int


class _BlockCutter:
    def __init__(self, stream: Any, head: bytes, source: str, mark: int) -> None:
        self._stream, self._source, self._mark = stream, source, mark
        self._carried: bytes | None = head

    def next_block(self) -> _Block | None:
        if self._carried is None:
            return None
        end = PADDING + len(self._carried)
        text = np.empty(end + BLOCK_BYTES + PADDING, np.uint8)
        text[PADDING:end] = np.frombuffer(self._carried, np.uint8)
        searched = PADDING
        while True:
            count = self._stream.readinto(text[end:-PADDING].data)
            end += count
            text[end : end + 2] = scanner.LF, 0
            if count == 0:
                self._carried = None
                return _Block(text, end + 1)
            border = self._last_border(text, searched, end)
            if border > PADDING:
                self._carried = text[border:end].tobytes()
                return _Block(text, border)
            if end > MAX_RECORD_BYTES:
                raise FormatError(self._source, RECORD_TOO_LONG)
            if _ENDLESS_HEADER.match(text[PADDING:end].data):  # The scanner will refuse it.
                self._carried = None
                return _Block(text, end + 1)
            searched = end
            # FASTQ is searched from its start each time, so it must grow geometrically.
            growth = BLOCK_BYTES if self._mark == scanner.FASTA_MARK else max(BLOCK_BYTES, end // 4)
            text.resize(end + growth + PADDING, refcheck=False)

    def _last_border(self, text: Bytes, searched: int, end: int) -> int:
        if self._mark == scanner.FASTQ_MARK:
            return scanner.last_fastq_border(text, end + 1)
        return scanner.last_fasta_border(text, searched, end)


def _scan(block: _Block, source: str, mark: int, keep_text: bool) -> _Scanned:
    text, end = block.text, block.nbytes
    kept = shelved_copy(text) if keep_text else None  # The scan writes over `text`.
    fields = np.empty((scanner.N_FIELDS, scanner.count_marks(text, end, mark)), np.int64)
    fault, byte, records, lines, foreign = scanner.scan_records(text, end, mark, fields)
    ids = Spans(text, fields[scanner.ID_START], fields[scanner.SEQUENCE_START])
    if fault != Fault.NONE:
        record_id = ids[records : records + 1].decode()[0] if "{id}" in _CAUSES[fault] else ""
        return _Scanned(describe_fault(fault, byte, record_id), lines, foreign)
    texts = None
    if kept is not None:
        if kept[end - 2] in (scanner.LF, scanner.CR) and kept[end] == 0:
            end -= 1  # The file had its own last line end.
        borders = np.append(fields[scanner.TEXT_START, :records], end)
        texts = Spans(kept, borders[:-1], borders[1:])
    batch = batch_from_fields(source, ids[:records], text, fields[:, :records], texts=texts)
    return _Scanned(batch, lines, foreign)
