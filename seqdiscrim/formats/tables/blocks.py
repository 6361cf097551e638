"""A file as blocks, and text as whole lines in UTF-8, so that neither need be held whole."""

import codecs
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from seqdiscrim.formats.streams import PathLike
from seqdiscrim.formats.text import text_encoding

PART_BYTES = 1 << 20
"""The size of a part: bytes of text, several times more for a wide table, or else cells."""

_MOST_TO_LINE_END = 4096
_LEAST_WIDTH = 64  # A row's id and label cost as much as many numbers.


def rows_per_part(cells: int, width: int) -> int:
    return 1 + cells // max(width, _LEAST_WIDTH)


def raw_blocks(stream: BinaryIO, size: int) -> Iterator[bytes]:
    """About `size` bytes at a time."""
    while block := stream.read(size):
        # A last byte that is an accent in Windows-1252 would pass for the start of one in UTF-8.
        yield block + stream.readline(_MOST_TO_LINE_END)


@contextmanager
def seekable(path: PathLike, blocks: Iterator[bytes]) -> Iterator[BinaryIO]:
    """The file whose content is `blocks`; or, if that is piped or compressed, a spare copy."""
    head = next(blocks)
    if path != "-" and Path(path).is_file():
        with Path(path).open("rb") as file:
            if file.read(len(head)) == head:
                file.seek(0)
                yield file
                return
    with TemporaryFile() as copy:
        copy.writelines(chain([head], blocks))
        copy.seek(0)
        yield copy


def _decoded(blocks: Iterable[bytes]) -> Iterator[str]:
    decoder = None
    for block in blocks:
        # ASCII reads alike in UTF-8 and Windows-1252, so the first block beyond it tells which.
        if decoder is None and (not block.isascii() or b"\0" in block):
            decoder = codecs.getincrementaldecoder(text_encoding(block))()
        yield block.decode() if decoder is None else decoder.decode(block)
    if decoder is not None:
        yield decoder.decode(b"", final=True)


def _whole_lines(texts: Iterable[str]) -> Iterator[bytes]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    held: list[str] = []
    # Each text waits for the next, so that a last line with no end stays in its block.
    for text in filter(None, map(newlines.decode, texts)):
        if held and (end := held[-1].rfind("\n") + 1):
            block, held = "".join([*held[:-1], held[-1][:end]]).encode(), [held[-1][end:]]
            yield block
        held.append(text)
    yield "".join([*held, newlines.decode("", final=True)]).encode()


class Lines:
    """Lines that end in "\\n", to be taken one by one, or the rest of a block at once."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = _whole_lines(_decoded(blocks))
        self._block = io.BytesIO()
        self._size = 0
        self.blocks_at_once = 1
        self.turns = 0  # Blocks begun.
        self.taken = 0  # Lines handed out.

    def __iter__(self) -> Iterator[bytes]:
        while self.has_more():
            self.taken += 1
            yield self._block.readline()

    def preview(self) -> Iterator[bytes]:
        """The first lines, which stay to be taken."""
        seen: list[bytes] = []
        unseen, self._blocks = self._blocks, chain(seen, self._blocks)
        for block in unseen:
            seen.append(block)
            yield from io.BytesIO(block)

    @property
    def is_at_border(self) -> bool:
        return self._block.tell() == self._size

    def has_more(self) -> bool:
        """At a border, this begins the next block."""
        if self.is_at_border:
            data = b"".join(islice(self._blocks, self.blocks_at_once))
            self._block, self._size = io.BytesIO(data), len(data)
            self.turns += 1
        return not self.is_at_border

    def rest(self) -> bytes:
        """What is left of the block, which stays to be taken."""
        return self._block.getvalue()[self._block.tell() :]

    def skip_rest(self, count: int) -> None:
        """Pass over the `count` lines of `rest`."""
        self._block.seek(self._size)
        self.taken += count
