"""A table as named columns, whatever it came from."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from seqdiscrim.arrays import Integers
from seqdiscrim.errors import FormatError
from seqdiscrim.formats.keys import Coded

if TYPE_CHECKING:
    import pyarrow as pa


ID_NAMES = (
    *("id", "ids", "identifier", "accession", "name", "sample", "sampleid", "samplename"),
    *("seqid", "seqname", "sequenceid", "sequencename", "recordid", "readid", "contigid"),
)


def fold(name: str) -> str:
    """`#Sample ID` and `sample_id` are both `sampleid`."""
    return re.sub(r"[\W_]", "", name).casefold()


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\N{NO-BREAK SPACE}", " ").strip()


def listing(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:8])) + (", ..." if len(names) > 8 else "")


@dataclass(frozen=True)
class Grid:
    """Columns of equal length. A first column named "" holds row names.

    `lines` gives each row's line in the file, and is None where the source has no lines.
    `first_row` counts the rows in earlier parts of such a source.
    """

    source: str
    names: list[str]
    columns: list[pa.ChunkedArray]
    lines: Integers | None = None
    header_line: int | None = None
    delimiter: str = ""
    first_row: int = 0

    def place(self, row: int) -> str:
        return (
            f"row {self.first_row + row + 1}" if self.lines is None else f"line {self.lines[row]}"
        )

    def error(self, cause: str, row: int | None = None) -> FormatError:
        """An error in a row of data, or else in the header."""
        if row is None:
            return FormatError(self.source, cause, self.header_line)
        if self.lines is None:
            return FormatError(self.source, f"{self.place(row)}: {cause}")
        return FormatError(self.source, cause, int(self.lines[row]))

    def no_column(self, name: str, wanted: str) -> FormatError:
        return self.error(
            f"no {name!r} column among {listing(self.names)}; the header must name {wanted}"
        )

    def empty_key(self, noun: str, row: int) -> FormatError:
        return self.error(f"the {noun} is empty; fill it in or remove the row", row)

    def repeated_key(self, noun: str, key: str, earlier: int, row: int) -> FormatError:
        cause = f"{noun} {key!r} is also in {self.place(earlier)}; keep one row for each {noun}"
        return self.error(cause, row)

    def with_header(self, names: list[str]) -> Grid:
        """The same table under `names`, with what was taken for its header as the first row."""
        import pyarrow as pa

        assert self.lines is not None and self.header_line is not None
        columns = [
            pa.chunked_array([pa.array([cell]), *column.chunks])
            for cell, column in zip(self.names, self.columns, strict=True)
        ]
        return replace(
            self, names=names, columns=columns, lines=np.insert(self.lines, 0, self.header_line)
        )

    def find(self, spellings: Sequence[str], taken: Collection[int | None] = ()) -> int | None:
        """The position of the column with one of the folded `spellings`; the first outranks."""
        folded = {i: fold(name) for i, name in enumerate(self.names) if i not in taken}
        found = [i for i, name in folded.items() if name == spellings[0]]
        found = found or [i for i, name in folded.items() if name in spellings]
        if len(found) > 1:
            rivals = listing([self.names[i] for i in found])
            raise self.error(
                f"columns {rivals} could each be {spellings[0]!r}; give just one that name"
            )
        return found[0] if found else None

    def find_ids(self, taken: Collection[int | None] = ()) -> int | None:
        found = self.find(ID_NAMES, taken)
        return 0 if found is None and self.names[:1] == [""] else found

    def positions(self, wanted: Sequence[str]) -> list[int]:
        """Match each name exactly, or else without regard to case and outer spaces."""
        exact, loose = _places(tuple(self.names))
        matches: dict[int, str] = {}
        for name in wanted:
            found = exact.get(name) or loose.get(_plain(name).casefold())
            if not found:
                present = listing([name for name in self.names if name])
                raise self.error(f"no column {name!r} among {present}; add it or correct the name")
            if len(found) > 1:
                raise self.error(f"{len(found)} columns are named {name!r}; rename all but one")
            if matches.setdefault(found[0], name) != name:
                raise self.error(
                    f"one column stands for both {matches[found[0]]!r} and {name!r}; add the other"
                )
        position_of = {name: position for position, name in matches.items()}
        return [position_of[name] for name in wanted]

    def strings(self, position: int) -> pa.ChunkedArray:
        """A column as stripped text, with "" for an empty cell."""
        import pyarrow as pa
        import pyarrow.compute as pc

        try:
            column = self.columns[position].cast(pa.large_string())
        except pa.ArrowException:
            name = self.names[position]
            raise self.error(
                f"column {name!r} holds neither text nor numbers; leave it out"
            ) from None
        return pc.utf8_trim_whitespace(column).fill_null("")

    def checked(self, position: int) -> pa.ChunkedArray:
        """A column of ids, names or paths, which must each fit in a cell of our own output."""
        column = self.strings(position)
        if (row := first_match(column, r"[\x00-\x1f]")) is not None:
            name = self.names[position]
            cause = f"column {name!r} holds a tab, newline or control code; remove it"
            raise self.error(cause, row)
        return column

    def text(self, position: int) -> list[str]:
        cells: list[str] = self.checked(position).to_pylist()
        return cells

    def coded(self, position: int) -> Coded:
        """As `checked`, with one spelling for cells that look the same."""
        column = self.checked(position).combine_chunks().dictionary_encode()
        return Coded(list(map(_plain, column.dictionary.to_pylist())), column.indices.to_numpy())

    def categories(self, position: int) -> list[str]:
        words, codes = self.coded(position)
        return list(map(words.__getitem__, codes.tolist()))


@functools.lru_cache(maxsize=1)  # Every part of a table has the same names.
def _places(names: tuple[str, ...]) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    exact, loose = defaultdict(list), defaultdict(list)
    for position, name in enumerate(names):
        exact[name].append(position)
        loose[_plain(name).casefold()].append(position)
    return exact, loose


def first_match(column: pa.ChunkedArray, pattern: str, wanted: bool = True) -> int | None:
    """The first row that matches `pattern`, or with `wanted=False` the first that does not."""
    import pyarrow.compute as pc

    row: int = pc.index(pc.match_substring_regex(column, pattern), wanted).as_py()
    return None if row < 0 else row
