"""Batches of records, held as a few arrays and never as an object per record."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from seqdiscrim.arrays import Bytes, Flags, Integers
from seqdiscrim.compiled import kernel

AMBIGUOUS = 4
"""The code of every letter but A, C, G and T, which are 0 to 3."""

Selection = slice | Integers | Flags


@dataclass(frozen=True, eq=False)
class Spans:
    """Byte strings: item i is data[starts[i]:stops[i]]. Items may overlap, so windows are free."""

    data: Bytes
    starts: Integers
    stops: Integers

    @classmethod
    def of(cls, items: Sequence[bytes]) -> Self:
        lengths = np.fromiter(map(len, items), np.int64, len(items))
        return cls.end_to_end(np.frombuffer(bytearray().join(items), np.uint8), lengths)

    @classmethod
    def of_text(cls, items: Iterable[str]) -> Self:
        return cls.of([item.encode("utf-8", "surrogateescape") for item in items])

    @classmethod
    def of_arrow(cls, column: Any) -> Self:
        """A column of large strings with no nulls, copied end to end."""
        array = column.combine_chunks()
        _, offsets, data = array.buffers()
        borders = np.frombuffer(offsets, np.int64)[array.offset :][: len(array) + 1]
        text = np.frombuffer(data, np.uint8)[borders[0] : borders[-1]]
        return cls.end_to_end(text.copy(), np.diff(borders))

    @classmethod
    def end_to_end(cls, data: Bytes, lengths: Integers) -> Self:
        stops = np.cumsum(lengths)
        return cls(data, stops - lengths, stops)

    @classmethod
    def concatenate(cls, parts: Sequence["Spans"]) -> Self:
        """The items of all parts, copied end to end."""
        lengths = np.concatenate([part.lengths for part in parts])
        joined = cls.end_to_end(np.empty(lengths.sum(), np.uint8), lengths)
        first = 0
        for part in parts:
            part.copy_to(joined.data, joined.starts[first : first + len(part)])
            first += len(part)
        return joined

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, selection: Selection) -> "Spans":
        starts, stops = self.starts[selection], self.stops[selection]
        return Spans(self.data, np.ascontiguousarray(starts), np.ascontiguousarray(stops))

    @property
    def lengths(self) -> Integers:
        return self.stops - self.starts

    def compact(self) -> "Spans":
        """A copy that keeps no other bytes alive."""
        return Spans.concatenate([self])

    def copy_to(self, target: Bytes, positions: Integers) -> None:
        _copy_spans(self.data, self.starts, self.stops, target, positions)

    def decode(self) -> list[str]:
        """The items as text. A byte that is not UTF-8 shows as an escape such as `\\xb5`."""
        packed = self.compact()
        data = packed.data.tobytes()
        bounds = zip(packed.starts.tolist(), packed.stops.tolist(), strict=True)
        return [data[start:stop].decode("utf-8", "backslashreplace") for start, stop in bounds]

    def to_arrow(self) -> Any:
        import pyarrow as pa

        packed = self.compact()
        buffers = [None, pa.py_buffer(np.append(0, packed.stops)), pa.py_buffer(packed.data)]
        try:
            return pa.Array.from_buffers(pa.large_binary(), len(self), buffers).cast("large_string")
        except pa.ArrowInvalid:
            return pa.array(self.decode(), pa.large_string())


@kernel
def _copy_spans(
    data: Bytes, starts: Integers, stops: Integers, target: Bytes, positions: Integers
) -> None:
    for item in range(len(starts)):
        source, copy = data[starts[item] : stops[item]], target[positions[item] :]
        for i in range(len(source)):
            copy[i] = source[i]


@dataclass(frozen=True, eq=False)
class RecordBatch:
    """Consecutive records of one source."""

    source: str
    ids: Spans
    sequences: Spans
    """Base codes, with gaps removed."""
    lengths: Integers
    """Letters, ambiguous ones too."""
    known: Integers
    """Unambiguous bases."""
    coding: Spans | None = None
    """The whole codons of each record's CDS features, where they were asked for."""
    texts: Spans | None = None
    """Each record as FASTA or FASTQ text, where that was asked for."""
    mate_texts: Spans | None = None

    @classmethod
    def concatenate(cls, parts: Sequence["RecordBatch"]) -> Self:
        """All the parts' records, without their texts."""
        coding = [part.coding for part in parts if part.coding is not None]
        return cls(
            parts[0].source,
            Spans.concatenate([part.ids for part in parts]),
            Spans.concatenate([part.sequences for part in parts]),
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.known for part in parts]),
            Spans.concatenate(coding) if coding else None,
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, selection: Selection) -> "RecordBatch":
        columns = {
            name: column[selection]
            for name, column in vars(self).items()
            if isinstance(column, Spans | np.ndarray)
        }
        return replace(self, **columns)  # type: ignore[arg-type]

    @property
    def nbytes(self) -> int:
        """What working on it takes. A text is held as read, as scanned and as sorted for output."""
        kept = (texts for texts in (self.texts, self.mate_texts) if texts is not None)
        return int(self.lengths.sum() + 3 * sum(texts.lengths.sum() for texts in kept))

    def split(self, most_records: int) -> Iterator["RecordBatch"]:
        """The iterator does not keep alive a batch that it has passed on whole."""
        if len(self) <= most_records:
            return map(list.pop, [[self]])
        size = -(-len(self) // -(-len(self) // most_records))
        return (self[first : first + size] for first in range(0, len(self), size))

    def headers(self) -> list[str]:
        """Each record's header line, without its mark. Needs `texts`."""
        assert self.texts is not None
        heads = np.minimum(self.texts.stops, self.texts.starts + self.texts.lengths - self.lengths)
        texts = Spans(self.texts.data, self.texts.starts + 1, heads).decode()
        return [text.partition("\n")[0].partition("\r")[0].strip() for text in texts]
