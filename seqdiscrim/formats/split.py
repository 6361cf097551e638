"""Write each record to the FASTA or FASTQ file of its class."""

import io
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from seqdiscrim.arrays import Integers
from seqdiscrim.errors import UsageError
from seqdiscrim.formats.records import RecordBatch, Spans
from seqdiscrim.formats.streams import (
    COMPRESSIONS,
    Compression,
    PathLike,
    compressing,
    whole_or_absent,
)

_FORMATS = {ord(">"): ".fasta", ord("@"): ".fastq"}
_MATES = (".R1", ".R2")
_RESERVED_ON_WINDOWS = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
_LONGEST_STEM = 50  # In characters, each of which may take four bytes of the 255.
_MOST_BYTES_COPIED = 32 << 20


class Piece(NamedTuple):
    """Bytes to append to the file of class `code` whose name has that `ending`."""

    code: int
    ending: str
    data: Any
    is_ready: bool  # Or it is still to be compressed.


class SplitWriter(ExitStack):
    """Files appear when the `with` block ends well, empty ones too.

    Files are opened for each write, so that thousands of classes need no more descriptors.
    """

    def __init__(
        self, folder: PathLike, labels: Sequence[str], compression: Compression | None
    ) -> None:
        super().__init__()
        if compression not in (None, *COMPRESSIONS):
            raise UsageError(f"the compression must be one of {', '.join(COMPRESSIONS)}")
        self._folder, self._compression = Path(folder), compression
        # The last label is ours, and keeps its plain name whatever the others are.
        last, *others = file_stems([labels[-1], *labels[:-1]])
        self._stems = [*others, last]
        self._drafts: dict[str, list[Path]] = {}

    def possible_paths(self) -> Iterator[Path]:
        for mate, suffix in itertools.product(("", *_MATES), _FORMATS.values()):
            yield from self._paths(mate + suffix)

    def encode(self, batch: RecordBatch, classes: Integers) -> list[Piece]:
        """Safe on threads."""
        mates = _MATES if batch.mate_texts is not None else ("",)
        pieces: list[Piece] = []
        for mate, texts in zip(mates, (batch.texts, batch.mate_texts), strict=False):
            assert texts is not None
            pieces += self._pieces(texts, classes, mate + _FORMATS[texts.data[texts.starts[0]]])
        return pieces

    def write(self, pieces: list[Piece]) -> None:
        for code, ending, data, is_ready in pieces:
            with self._drafts_for(ending)[code].open("ab") as file:
                if is_ready:
                    file.write(data)
                else:
                    for first in range(0, len(data), _MOST_BYTES_COPIED):
                        file.write(self._compress(data[first : first + _MOST_BYTES_COPIED]))

    def __exit__(self, *details: Any) -> Any:
        if details[0] is None and not self._drafts:
            self._drafts_for(".fasta")
        return super().__exit__(*details)

    def _pieces(self, texts: Spans, classes: Integers, ending: str) -> Iterator[Piece]:
        """A piece for each class. A chromosome's text is left unread until its codes are freed."""
        is_long = texts.lengths > _MOST_BYTES_COPIED
        borders = np.flatnonzero(is_long | np.roll(is_long, 1))  # Each of them stands alone.
        for first, stop in itertools.pairwise(np.union1d(borders, [0, len(texts)]).tolist()):
            if is_long[first]:
                text = texts.data[texts.starts[first] : texts.stops[first]]
                yield Piece(int(classes[first]), ending, text.data, False)
                continue
            packed = texts[first + np.argsort(classes[first:stop], kind="stable")].compact()
            present, counts = np.unique(classes[first:stop], return_counts=True)
            runs = np.split(packed.data, packed.stops[np.cumsum(counts)[:-1] - 1])
            for code, run in zip(present.tolist(), runs, strict=True):
                yield Piece(code, ending, self._compress(run.data), True)

    def _drafts_for(self, ending: str) -> list[Path]:
        if ending not in self._drafts:
            drafts = [self.enter_context(whole_or_absent(path)) for path in self._paths(ending)]
            for draft in drafts:
                draft.write_bytes(self._compress(b""))
            self._drafts[ending] = drafts
        return self._drafts[ending]

    def _paths(self, ending: str) -> list[Path]:
        ending += f".{self._compression}" if self._compression else ""
        return [self._folder / (stem + ending) for stem in self._stems]

    def _compress(self, data: Any) -> Any:
        """As a stream of its own: all four formats read streams that are joined end to end."""
        if self._compression is None:
            return data
        packed = _KeptOpen()
        with compressing(packed, self._compression) as stream:
            stream.write(data)
        return packed.getvalue()


class _KeptOpen(io.BytesIO):
    def close(self) -> None:
        pass


def file_stems(labels: Sequence[str]) -> list[str]:
    """Names that are safe in a shell and distinct on any file system; as given, where possible."""
    plain = [_safe(label) for label in labels]
    stems, taken = list(plain), set()
    for i in sorted(range(len(labels)), key=lambda i: plain[i] != labels[i]):
        for number in itertools.count(2):
            if (key := unicodedata.normalize("NFKC", stems[i]).casefold()) not in taken:
                taken.add(key)
                break
            stems[i] = f"{plain[i]}_{number}"
    return stems


def _safe(label: str) -> str:
    stem = re.sub(r"[^\w.+-]|^[.+-]|\.(?=R[12]$)", "_", label[:_LONGEST_STEM])
    return f"_{stem}" if _RESERVED_ON_WINDOWS.fullmatch(stem) else stem
