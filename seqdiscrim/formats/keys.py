"""Text for millions of rows, with no object for each: ids to look up, and cells that repeat."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy import uint64

from seqdiscrim.arrays import Bytes, Integers
from seqdiscrim.compiled import inlined, kernel
from seqdiscrim.formats.records import Spans

ABSENT = -1


class Coded(NamedTuple):
    """A column whose cell i is words[codes[i]]."""

    words: Sequence[str]
    codes: Integers

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Coded":
        numbers = {word: number for number, word in enumerate(dict.fromkeys(cells))}
        return cls(list(numbers), np.fromiter(map(numbers.__getitem__, cells), np.int32))

    def numbered(self, number_of: Callable[[str], int]) -> Integers:
        """Each cell's number. Each word that occurs is asked about once, in order of appearance."""
        present, firsts, places = np.unique(self.codes, return_index=True, return_inverse=True)
        numbers, order = np.empty(len(present), np.int64), np.argsort(firsts)
        numbers[order] = [number_of(self.words[code]) for code in present[order].tolist()]
        return numbers[places]


class IdIndex:
    """A hash table from id to row. Empty ids are left out."""

    def __init__(self, ids: Spans) -> None:
        self.ids = ids
        self._slots = np.full(len(ids) * 3 // 2 + 1, ABSENT, np.int32)
        earlier, later = _insert(ids.data, ids.starts, ids.stops, self._slots)
        self.repeat = None if later == ABSENT else (earlier, later)
        """The rows of the first id that comes twice. Rows past it are not indexed."""

    def find(self, wanted: Spans) -> Integers:
        """Each id's row, or ABSENT."""
        rows, ids = np.empty(len(wanted), np.int64), self.ids
        table = ids.data, ids.starts, ids.stops, self._slots
        _find(*table, wanted.data, wanted.starts, wanted.stops, rows)
        return rows


@kernel
def _insert(text: Bytes, starts: Integers, stops: Integers, slots: Integers) -> tuple[int, int]:
    for row in range(len(starts)):
        if starts[row] < stops[row]:
            slot = _slot_of(text, starts, stops, slots, text[starts[row] : stops[row]])
            if slots[slot] != ABSENT:
                return slots[slot], row
            slots[slot] = row
    return ABSENT, ABSENT


@kernel
def _find(
    text: Bytes,
    starts: Integers,
    stops: Integers,
    slots: Integers,
    wanted: Bytes,
    wanted_starts: Integers,
    wanted_stops: Integers,
    rows: Integers,
) -> None:
    for i in range(len(rows)):
        key = wanted[wanted_starts[i] : wanted_stops[i]]
        rows[i] = slots[_slot_of(text, starts, stops, slots, key)]


@inlined
def _slot_of(text: Bytes, starts: Integers, stops: Integers, slots: Integers, key: Bytes) -> int:
    """The key's slot, or the free one that it would take."""
    mixed = uint64(len(key))
    for byte in key:
        mixed = (mixed ^ mixed >> uint64(29) ^ uint64(byte)) * uint64(0x9E3779B97F4A7C15)
    slot = int(np.int64((mixed >> uint64(32)) * uint64(len(slots)) >> uint64(32)))
    while slots[slot] != ABSENT and not _same(text[starts[slots[slot]] : stops[slots[slot]]], key):
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return int(slot)


@inlined
def _same(text: Bytes, key: Bytes) -> bool:
    same = 0
    while same < min(len(text), len(key)) and text[same] == key[same]:
        same += 1
    return same == len(text) == len(key)
