"""Text for millions of rows, with no object for each: cells that repeat, and fingerprints."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy import uint64

from seqdiscrim.arrays import Bytes, Integers
from seqdiscrim.compiled import kernel
from seqdiscrim.formats.records import Spans


class Coded(NamedTuple):
    """A column whose cell i is words[codes[i]]."""

    words: Sequence[str]
    codes: Integers

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Coded":
        numbers = {word: number for number, word in enumerate(dict.fromkeys(cells))}
        return cls(list(numbers), np.fromiter(map(numbers.__getitem__, cells), np.int32))

    def numbered(self, number_of: Callable[[str], int]) -> Integers:
        return numbered(self.codes, lambda code: number_of(self.words[code]))

    def keys(self) -> Integers:
        """For each cell, a negative number that stands for its word; zero for an empty one."""
        present, places = np.unique(self.codes, return_inverse=True)
        words = Spans.of_text(map(self.words.__getitem__, present.tolist()))
        keys = (fingerprints(words)[0] | uint64(1 << 63)).view(np.int64)
        return np.where(words.lengths > 0, keys, 0)[places]


def numbered(keys: Integers, number_of: Callable[[int], int]) -> Integers:
    """Each key's number. Each key that occurs is asked about once, in order of appearance."""
    present, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    numbers, order = np.empty(len(present), np.int64), np.argsort(firsts)
    numbers[order] = list(map(number_of, present[order].tolist()))
    return numbers[places]


def fingerprints(texts: Spans) -> Integers:
    """Two independent hashes of 64 bits for each text, (2, n). Their high bits are the best."""
    hashes = np.empty((2, len(texts)), uint64)
    _hash(texts.data, texts.starts, texts.stops, hashes)
    return hashes


@kernel
def _hash(text: Bytes, starts: Integers, stops: Integers, hashes: Integers) -> None:
    for i in range(len(starts)):
        first = second = uint64(stops[i] - starts[i] + 1) << uint64(8)
        for byte in text[starts[i] : stops[i]]:
            first = (first ^ first >> uint64(29) ^ uint64(byte)) * uint64(0x9E3779B97F4A7C15)
            second = (second ^ second >> uint64(32) ^ uint64(byte)) * uint64(0xD6E8FEB86659FD93)
        hashes[0, i], hashes[1, i] = first, second
