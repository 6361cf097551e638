"""GenBank and EMBL, through Biopython, with errors where it would only warn."""

import io
import string
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from seqdiscrim.errors import FormatError
from seqdiscrim.formats.in_memory import Entry, entry_from

GENBANK_START, EMBL_START = "LOCUS ", "ID   "
_SEQUENCE_STARTS = "ORIGIN", "SQ   "
_LAYOUT = string.digits + string.whitespace
_LAYOUT_BYTES, _UPPER_CASE = _LAYOUT.encode(), bytes(range(256)).upper()
_FATAL_WARNINGS = "Premature end|Expected sequence length"


def read_annotated(lines: Iterable[str], source: str, coding: bool) -> Iterator[Entry]:
    """Records are split here, so that an error can name a line and a cut file cannot pass.

    Their letters are gathered here too: Biopython would hold a chromosome over ten times.
    """
    record: list[str] = []
    letters, is_in_sequence, first_line = io.BytesIO(), False, 0
    for number, line in enumerate(lines, 1):
        if is_in_sequence and line[0] in _LAYOUT:
            letters.write(line.encode().translate(_UPPER_CASE, _LAYOUT_BYTES))
        elif record:
            if line.startswith("//"):
                yield _entry(record, letters.getvalue(), source, first_line, coding)
                record, letters, is_in_sequence = [], io.BytesIO(), False
            elif line.startswith((GENBANK_START, EMBL_START)):
                break
            elif not line.isspace():
                record.append(line)
                is_in_sequence |= line.startswith(_SEQUENCE_STARTS)
        elif (line := line.lstrip("\ufeff")).startswith((GENBANK_START, EMBL_START)):
            record, first_line = [line], number
        elif line.lstrip().startswith((">", *_SEQUENCE_STARTS, "//")) or _is_cut_start(line):
            raise FormatError(source, "this line belongs to no GenBank or EMBL record", number)
    if record:
        raise FormatError(source, "the record has no closing '//'; it is cut short", first_line)


def _is_cut_start(line: str) -> bool:
    return bool(line) and (GENBANK_START.startswith(line) or EMBL_START.startswith(line))


def _entry(record: list[str], letters: bytes, source: str, line: int, coding: bool) -> Entry:
    from Bio.Seq import Seq

    parsed = _parse("".join([*record, "//\n"]), source, line, coding)
    if letters:
        if len(parsed) not in (0, len(letters)):  # Without letters, it has the length it states.
            cause = (
                f"the record states the length {len(parsed):,}, but has {len(letters):,} letters"
            )
            raise FormatError(source, cause, line)
        parsed.seq = Seq(letters)
    return entry_from(parsed.id, parsed, source, coding, line)


def _parse(text: str, source: str, line: int, coding: bool) -> Any:
    from Bio.GenBank.Scanner import EmblScanner, GenBankScanner

    scanner: Any = GenBankScanner() if text.startswith(GENBANK_START) else EmblScanner()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", _FATAL_WARNINGS)
        try:
            return scanner.parse(io.StringIO(text), do_features=coding)
        except MemoryError:
            raise
        except Exception as error:  # Biopython also fails by assertion and by index.
            detail = " ".join(str(error).split())[:200]
            raise FormatError(source, f"the record cannot be read: {detail}", line) from error
