"""Look up rows by id, in memory that does not grow with their number.

Ids are told apart by 96 bits of fingerprint: among a billion, two share them with chance 1e-11.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqdiscrim.arrays import Flags, Integers
from seqdiscrim.formats.keys import fingerprints
from seqdiscrim.formats.records import Spans
from seqdiscrim.formats.shelf import Shelf, SpanShelf

ABSENT = -1

Entries = NDArray[np.void]
"""Each has its `row`, and the fields that the index was made with."""

_ENTRIES_AT_ONCE = 1 << 17
_MOST_BUCKET_BITS = 20


class IdIndex:
    """`add` all rows, then `finish`, and then `find` ids."""

    def __init__(self, **fields: type[np.integer[Any]]) -> None:
        dtype = [("key", np.uint64), ("check", np.uint32), ("row", np.int64), *fields.items()]
        self._in_order, self._by_key, self._ids = Shelf(dtype), Shelf(dtype), SpanShelf()
        self._bucket_bits, self._borders = 0, np.zeros(2, np.int64)

    def __len__(self) -> int:
        return len(self._in_order)

    def add(self, ids: Spans, **fields: Integers) -> None:
        self._in_order.append(self._entries(ids, row=len(self) + np.arange(len(ids)), **fields))
        self._ids.append(ids)

    def finish(self) -> tuple[int, int] | None:
        """Returns the rows of an id that comes twice, if any. The index is then of no use."""
        self._bucket_bits = min((len(self) // 2).bit_length(), _MOST_BUCKET_BITS)
        self._borders = np.zeros((1 << self._bucket_bits) + 1, np.int64)
        part_bits = (len(self) // _ENTRIES_AT_ONCE).bit_length()
        runs, cuts = Shelf(self._in_order.dtype), []
        for chunk in map(_sorted, self.chunks()):
            if repeat := _first_repeat(chunk):  # Now, or one id could make a part of any size.
                return repeat
            parts = _leading_bits(chunk, part_bits)
            cuts.append(len(runs) + np.searchsorted(parts, np.arange((1 << part_bits) + 1)))
            runs.append(chunk)
        for starts, stops in pairwise(np.transpose(cuts)):
            part = _sorted(runs.runs(starts, stops))
            if repeat := _first_repeat(part):
                return repeat
            np.add.at(self._borders[1:], _leading_bits(part, self._bucket_bits), 1)
            self._by_key.append(part)
        np.cumsum(self._borders, out=self._borders)
        return None

    def find(self, ids: Spans) -> Entries:
        """An id that has none gets the row ABSENT, and fields of zero."""
        found = self._entries(ids, row=ABSENT)
        # Records mostly come in the rows' order, and then two reads serve them all.
        self._search(found, np.arange(len(found))[:1])
        for first in found["row"][:1].clip(0):
            ahead = self._in_order.run(first, first + len(found))
            same = np.flatnonzero(_is_same(ahead, found[: len(ahead)]))
            found.put(same, ahead.take(same))
        rest = np.flatnonzero(found["row"] == ABSENT)
        rest = rest[np.argsort(found["key"][rest])]
        step = 1 + _ENTRIES_AT_ONCE // (1 + (len(self) >> self._bucket_bits))
        for first in range(0, len(rest), step):
            self._search(found, rest[first : first + step])
        return found

    def chunks(self) -> Iterator[Entries]:
        """All entries, in order."""
        return self._in_order.chunks(_ENTRIES_AT_ONCE)

    def id_of(self, row: int) -> str:
        return self._ids.take(np.array([row]))[0].decode()

    def _entries(self, ids: Spans, **fields: Integers | int) -> Entries:
        entries = np.zeros(len(ids), self._in_order.dtype)
        key, check = fingerprints(ids)
        for name, values in {"key": key, "check": check >> np.uint64(32), **fields}.items():
            entries[name] = values
        return entries

    def _search(self, found: Entries, chosen: Integers) -> None:
        buckets = _leading_bits(found.take(chosen), self._bucket_bits)
        starts, stops = self._borders[buckets], self._borders[buckets + 1]
        candidates, askers = self._by_key.runs(starts, stops), np.repeat(chosen, stops - starts)
        same = np.flatnonzero(_is_same(candidates, found.take(askers)))
        found.put(askers[same], candidates.take(same))


def _leading_bits(entries: Entries, count: int) -> Integers:
    return np.asarray(entries["key"] >> np.uint64(64 - count), np.int64)


def _sorted(entries: Entries) -> Entries:
    return entries.take(np.argsort(entries["key"]))


def _is_same(these: Entries, those: Entries) -> Flags:
    return np.asarray((these["key"] == those["key"]) & (these["check"] == those["check"]))


def _first_repeat(by_key: Entries) -> tuple[int, int] | None:
    if not _is_same(by_key[:-1], by_key[1:]).any():
        return None
    by_key = by_key.take(np.lexsort((by_key["row"], by_key["key"])))
    places = np.flatnonzero(_is_same(by_key[:-1], by_key[1:]))
    at = places[by_key["row"][places + 1].argmin()]
    return int(by_key["row"][at]), int(by_key["row"][at + 1])
