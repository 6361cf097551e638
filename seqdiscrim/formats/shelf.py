"""Arrays that move to a temporary file as they grow."""

import io
import weakref
from collections.abc import Iterator
from itertools import pairwise
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from seqdiscrim.arrays import Bytes, Integers
from seqdiscrim.formats.records import Spans

_BYTES_IN_MEMORY = 8 << 20
_WINDOW_BYTES = 16 << 20
_RUNS_WORTH_A_WINDOW = 100


def shelved_copy(text: Bytes) -> Bytes:
    """A large one is mapped from a file, and so takes no memory until it is read."""
    if len(text) <= _BYTES_IN_MEMORY:
        return text.copy()
    with TemporaryFile() as file:
        file.write(text.data)
        return np.asarray(np.memmap(file, np.uint8))


class Shelf:
    """What is read from it is a copy."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self._count = 0
        # A larger buffer would be filled anew for each short run.
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY, buffering=2)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._count

    def append(self, items: NDArray[Any]) -> None:
        self._file.seek(0, io.SEEK_END)
        self._file.write(np.ascontiguousarray(items, self.dtype).view(np.uint8).data)
        self._file.flush()
        self._count += len(items)

    def runs(self, starts: Integers, stops: Integers) -> NDArray[Any]:
        """The items of each run, end to end. It is fastest where they ascend."""
        windows, counts = 1 + len(self) * self.dtype.itemsize // _WINDOW_BYTES, stops - starts
        is_on_disk = not isinstance(self._file._file, io.BytesIO)
        if len(starts) >= _RUNS_WORTH_A_WINDOW * windows and is_on_disk:
            return self._mapped(
                np.repeat(stops - counts.cumsum(), counts) + np.arange(counts.sum())
            )
        return np.frombuffer(self.bytes_of_runs(starts, stops), self.dtype)

    def bytes_of_runs(self, starts: Integers, stops: Integers) -> bytes:
        """End to end. Runs that adjoin take one read."""
        is_first = np.ones(len(starts), bool)
        is_first[1:] = starts[1:] != stops[:-1]
        starts, stops = starts[is_first], stops[np.roll(is_first, -1)]
        file, size = self._file._file, self.dtype.itemsize
        seeks, counts = map(file.seek, (starts * size).tolist()), ((stops - starts) * size).tolist()
        return b"".join([file.read(count) for _, count in zip(seeks, counts, strict=True)])

    def run(self, start: int, stop: int) -> NDArray[Any]:
        """As a slice, it may reach past the end."""
        return self.runs(np.array([start]), np.array([min(stop, len(self))]))

    def chunks(self, count: int) -> Iterator[NDArray[Any]]:
        return (self.run(first, first + count) for first in range(0, len(self), count))

    def _mapped(self, places: Integers) -> NDArray[Any]:
        """One window of the file at a time, since what is mapped counts as memory."""
        items, span = np.empty(len(places), self.dtype), _WINDOW_BYTES // self.dtype.itemsize
        windows = places // span
        for start, stop in pairwise(np.flatnonzero(np.diff(windows, prepend=-1, append=-1))):
            first = int(windows[start]) * span
            count = min(span, len(self) - first)
            window = np.memmap(self._file, self.dtype, "r", first * self.dtype.itemsize, count)
            window.take(places[start:stop] - first, out=items[start:stop], mode="clip")
        return items


class SpanShelf:
    """Byte strings, by number."""

    def __init__(self) -> None:
        self._text, self._borders = Shelf(np.uint8), Shelf(np.int64)
        self._borders.append(np.zeros(1, np.int64))

    def append(self, items: Spans) -> None:
        packed = items.compact()
        self._borders.append(packed.stops + len(self._text))
        self._text.append(packed.data)

    def take(self, numbers: Integers) -> list[bytes]:
        distinct, places = np.unique(numbers, return_inverse=True)
        if len(distinct) and distinct[-1] >= len(self._borders) - 1:
            raise IndexError(f"no string {distinct[-1]}")
        starts, stops = self._borders.runs(distinct, distinct + 2).reshape(-1, 2).T
        text, borders = self._text.bytes_of_runs(starts, stops), np.cumsum(stops - starts).tolist()
        items = [text[start:stop] for start, stop in pairwise([0, *borders])]
        return list(map(items.__getitem__, places.tolist()))
