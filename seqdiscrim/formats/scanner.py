"""Kernels that validate FASTA and FASTQ text and turn it into ids and base codes.

The text lies in text[PADDING:end], ends with a line end, and has PADDING bytes of slack behind it.
Output always trails the input by PADDING bytes or more, so `out` may be `text` itself: a
chromosome then takes its own size in memory, not twice that.
"""

from enum import IntEnum

import numpy as np

from seqdiscrim import simd
from seqdiscrim.arrays import Bytes, Integers
from seqdiscrim.compiled import inlined, kernel
from seqdiscrim.formats.records import AMBIGUOUS

PADDING = 2 * simd.WIDTH
MAX_HEADER_BYTES = 1 << 20

# The rows of `fields`, which has a column for each record.
TEXT_START, ID_START, SEQUENCE_START, SEQUENCE_STOP, KNOWN = range(5)
N_FIELDS = 5

LF, CR, SPACE = 10, 13, 32
FASTA_MARK, FASTQ_MARK, QUALITY_MARK = b">@+"
_NO_MARK = -1


class Fault(IntEnum):
    NONE = 0
    NO_HEADER = 1
    NO_ID = 2
    LONG_HEADER = 3
    BAD_CHARACTER = 4
    PROTEIN = 5
    NO_QUALITY = 6
    QUALITY_LENGTH = 7


Outcome = tuple[Fault, int, int, int, int]
"""The fault; the byte at fault; whole records; line ends before the fault; foreign letters."""

_FOREIGN, _IGNORED, _BLANK, _COMMENT, _LINE_END, _ILLEGAL = range(5, 11)
_KINDS = np.full(256, _ILLEGAL, np.uint8)
for _kind, _letters in {
    0: b"A",
    1: b"C",
    2: b"G",
    3: b"TU",
    AMBIGUOUS: b"NRYKMSWBDHVX?",
    _FOREIGN: b"EFIJLOPQZ",
    _IGNORED: b"-.~*0123456789",  # Alignment gaps and position numbers.
    _BLANK: b" \t\v\f\x1a",
    _COMMENT: b"#;",
    _LINE_END: b"\r\n",
}.items():
    _KINDS[list(_letters + _letters.lower())] = _kind


@kernel
def count_marks(text: Bytes, end: int, mark: int) -> int:
    return simd.count_equal(text, PADDING, end, mark)


@kernel
def scan_records(text: Bytes, end: int, mark: int, fields: Integers) -> Outcome:
    """Scan, in place, whole records that start with `mark`. `fields` has a column a mark."""
    at, written, records, line, foreign = PADDING, 0, 0, 0, 0
    while True:
        at, line = _skip_filler(text, at, end, line)
        if at >= end:
            return Fault.NONE, 0, records, line, foreign
        if text[at] != mark:
            return Fault.NO_HEADER, text[at], records, line, foreign
        fields[TEXT_START, records] = at
        fields[ID_START, records] = written
        header_line, header_end = line, _line_end(text, at)
        if header_end - at > MAX_HEADER_BYTES:
            return Fault.LONG_HEADER, 0, records, line, foreign
        written = _copy_id(text, at + 1, written)
        fields[SEQUENCE_START, records] = written
        if written == fields[ID_START, records]:
            return Fault.NO_ID, 0, records, line, foreign

        stop_mark = FASTA_MARK if mark == FASTA_MARK else QUALITY_MARK
        fault, at, written, line, characters, strange = _decode(
            text, header_end, end, stop_mark, text, written, line, fields, records
        )
        if fault != Fault.NONE:
            return (
                fault,
                text[at],
                records,
                header_line if fault == Fault.PROTEIN else line,
                foreign,
            )
        if mark == FASTQ_MARK:
            if at >= end:
                return Fault.NO_QUALITY, 0, records, header_line, foreign
            at, lines, scores = _read_quality(text, at, end, characters)
            if scores != characters:
                return Fault.QUALITY_LENGTH, 0, records, line + 1, foreign
            line += lines
        foreign += strange
        records += 1


@kernel
def scan_bare(text: Bytes, stops: Integers, out: Bytes, fields: Integers) -> Outcome:
    """Decode sequences that have no headers. Each ends with a line end at its stop."""
    at, written, foreign = PADDING, 0, 0
    for record in range(len(stops)):
        fields[SEQUENCE_START, record] = written
        fault, at, written, _, _, strange = _decode(
            text, at, stops[record], _NO_MARK, out, written, 0, fields, record
        )
        if fault != Fault.NONE:
            return fault, text[at], record, 0, foreign
        foreign += strange
    return Fault.NONE, 0, len(stops), 0, foreign


@kernel
def last_fasta_border(text: Bytes, start: int, end: int) -> int:
    """Where the last header in text[start:end] starts, or PADDING if none does."""
    for stop in range(end, start, -1024):
        first = max(stop - 1024, start, PADDING + 1)
        if simd.count_equal(text, first, stop, FASTA_MARK) > 0:
            for at in range(stop - 1, first - 1, -1):
                if text[at] == FASTA_MARK and _KINDS[text[at - 1]] == _LINE_END:
                    return at
    return PADDING


@kernel
def last_fastq_border(text: Bytes, end: int) -> int:
    """Where the last record starts; or `end`, if the first is malformed and should be scanned now.

    Scores may start with `@` or `+`, and lines may wrap, so it takes a walk from a known record.
    """
    at = border = _late_record(text, end)
    while True:
        at, _ = _skip_filler(text, at, end, 0)
        if at >= end:
            return border
        if text[at] != FASTQ_MARK:
            break
        border, characters = at, 0
        at = _next_line(text, _line_end(text, at))
        while at < end and text[at] != QUALITY_MARK:
            if text[at] == FASTQ_MARK:
                return border if border > PADDING else end
            if _KINDS[text[at]] == _BLANK:
                at += 1
                continue
            at, visible = _read_line(text, at)
            characters += visible
        if at < end:
            at, _, _ = _read_quality(text, at, end, characters)
    # What looks malformed at the very end may be a byte-order mark that is cut in two.
    return border if border > PADDING or at + 3 >= end else end


@inlined
def _late_record(text: Bytes, end: int) -> int:
    """The start of a record near the end, where lines do not wrap; or else PADDING."""
    at = end - (end - PADDING) // 32 if _is_four_lines(text, PADDING, end) else end
    while at < end:
        at = _next_line(text, _line_end(text, at))
        if _is_four_lines(text, at, end):
            return at
    return PADDING


@inlined
def _is_four_lines(text: Bytes, at: int, end: int) -> bool:
    """Whether such a record starts here. Wrapped scores cannot pass for one, since a line of them
    that is narrower than the one above is their last, and a header follows it."""
    if at >= end or text[at] != FASTQ_MARK:
        return False
    letters = _next_line(text, _line_end(text, at))
    if letters >= end or _KINDS[text[letters]] > AMBIGUOUS:
        return False
    plus, width = _read_line(text, letters)
    if plus >= end or text[plus] != QUALITY_MARK:
        return False
    scores, plus_width = _read_line(text, plus)
    if plus_width >= width or scores >= end or text[scores] == FASTQ_MARK:
        return False
    return _skip_filler(text, scores, end, 0)[0] == scores and _read_line(text, scores)[1] == width


@inlined
def _decode(
    text: Bytes,
    at: int,
    end: int,
    stop_mark: int,
    out: Bytes,
    written: int,
    line: int,
    fields: Integers,
    record: int,
) -> tuple[Fault, int, int, int, int, int]:
    """Decode a sequence, up to a line that starts with `stop_mark`."""
    fault, start = Fault.NONE, written
    ambiguous, foreign, ignored = 0, 0, 0
    seen_before_line = 0
    while at < end:
        plain = simd.translate_bases(text, at, out, written)
        if plain == simd.WIDTH:  # Apart, so that the next load need not wait for this count.
            at += simd.WIDTH
            written += simd.WIDTH
            continue
        at += plain
        written += plain
        kind = _KINDS[text[at]]
        starts_line = written - start + ignored == seen_before_line
        if kind == _LINE_END:
            at = _next_line(text, at)
            line += 1
            seen_before_line = written - start + ignored
        elif kind <= _FOREIGN:
            out[written] = min(kind, AMBIGUOUS)
            ambiguous += kind >= AMBIGUOUS
            foreign += kind == _FOREIGN
            at += 1
            written += 1
        elif kind == _IGNORED:
            ignored += 1
            at += 1
        elif starts_line and text[at] == stop_mark:
            break
        elif starts_line and kind == _COMMENT and stop_mark == FASTA_MARK:
            at = _line_end(text, at)
        elif kind == _BLANK or (stop_mark != QUALITY_MARK and _blank_width(text, at) > 0):
            at += _blank_width(text, at)  # `last_fastq_border` counts bytes, so no wide blanks.
        else:
            fault = Fault.BAD_CHARACTER
            break
    if fault == Fault.NONE and 20 * foreign > written - start:
        fault = Fault.PROTEIN
    fields[SEQUENCE_STOP, record] = written
    fields[KNOWN, record] = written - start - ambiguous
    return fault, at, written, line, written - start + ignored, foreign


@inlined
def _copy_id(text: Bytes, at: int, written: int) -> int:
    while _blank_width(text, at) > 0:
        at += _blank_width(text, at)
    # Read as signed, bytes beyond ASCII fail the first test, so only they pay for the second.
    while np.int8(text[np.uint64(at)]) > SPACE or (text[at] > 127 and _blank_width(text, at) == 0):
        text[np.uint64(written)] = text[np.uint64(at)]
        at += 1
        written += 1
    return written


@inlined
def _read_quality(text: Bytes, at: int, end: int, wanted: int) -> tuple[int, int, int]:
    """Pass the `+` line and enough scores. Returns the position, the lines and the scores."""
    at, lines, scores = _next_line(text, _line_end(text, at)), 1, 0
    while at < end and scores < wanted:
        at, visible = _read_line(text, at)
        lines += 1
        scores += visible
    return at, lines, scores


@inlined
def _read_line(text: Bytes, at: int) -> tuple[int, int]:
    """The start of the next line, and the visible characters on this one."""
    start, blanks = at, 0
    while True:
        at = _next_at_most(text, at, SPACE)
        if _KINDS[text[at]] == _LINE_END:
            return _next_line(text, at), at - start - blanks
        at += 1
        blanks += 1


@inlined
def _skip_filler(text: Bytes, at: int, end: int, line: int) -> tuple[int, int]:
    """Pass blank lines and comments between records."""
    while at < end:
        kind = _KINDS[text[at]]
        if kind == _LINE_END:
            at = _next_line(text, at)
            line += 1
        elif kind == _COMMENT:
            at = _line_end(text, at)
        elif _blank_width(text, at) > 0:
            at += _blank_width(text, at)
        else:
            break
    return at, line


@inlined
def _blank_width(text: Bytes, at: int) -> int:
    """The bytes of white space here. Pasting leaves no-break spaces, and `cat` byte-order marks."""
    if text[at] == 0xC2 and text[at + 1] == 0xA0:
        return 2
    if text[at] == 0xEF and text[at + 1] == 0xBB and text[at + 2] == 0xBF:
        return 3
    return 1 if _KINDS[text[at]] == _BLANK else 0


@inlined
def _line_end(text: Bytes, at: int) -> int:
    while True:
        at = _next_at_most(text, at, CR)
        if _KINDS[text[at]] == _LINE_END:
            return at
        at += 1


@inlined
def _next_line(text: Bytes, line_end: int) -> int:
    return line_end + (2 if text[line_end] == CR and text[line_end + 1] == LF else 1)


@inlined
def _next_at_most(text: Bytes, at: int, limit: int) -> int:
    while True:
        passed = simd.leading_above(text, at, limit)
        if passed < simd.WIDTH:
            return at + passed
        at += simd.WIDTH
