"""Open inputs whatever their compression, and write outputs whole or not at all."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Literal, cast

from xopen import xopen

from seqdiscrim import progress
from seqdiscrim.errors import FormatError, UsageError

PathLike = str | os.PathLike[str]
Compression = Literal["gz", "bz2", "xz", "zst"]
COMPRESSIONS: tuple[Compression, ...] = ("gz", "bz2", "xz", "zst")

_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def source_name(path: PathLike) -> str:
    return "standard input" if path == "-" else os.fspath(path)


@contextmanager
def open_input(path: PathLike) -> Iterator[BinaryIO]:
    """The decompressed bytes of a file, or of standard input for `-`. Content tells the format."""
    name = source_name(path)
    with ExitStack() as stack:
        file = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        # xopen trusts a name over the content, so it gets a stream that has none. With threads it
        # would notice a cut xz or zstd file only on closing.
        stored = io.BufferedReader(_StoredBytes(file, name))
        content = stack.enter_context(xopen(stored, "rb", threads=0))
        if isinstance(content, bz2.BZ2File | lzma.LZMAFile):
            # Or they would take a damaged stream after the first for the file's end.
            cast(Any, content)._buffer.raw._trailing_error = ()
        elif isinstance(content, gzip.GzipFile):
            content = cast(Any, content)._buffer  # It fills our buffer with no copy between.
        is_plain = content is stored
        yield stored if is_plain else io.BufferedReader(_Decompressed(content, name))


class _StoredBytes(io.RawIOBase):
    """Reports progress, and notices a BGZF file cut between blocks, which is still valid gzip."""

    def __init__(self, file: Any, source: str) -> None:
        self._file, self._source = file, source
        self._size = (
            Path(source).stat().st_size if file is not getattr(sys.stdin, "buffer", None) else 0
        )
        self._done = 0
        self._head = self._tail = b""
        self._has_ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = 0
        # The file's own loop, in C, would miss a signal that comes between two reads of a pipe.
        while count < len(buffer) and not self._has_ended:
            more = self._file.readinto1(memoryview(buffer)[count:])
            count += more
            self._has_ended = more == 0  # Or a terminal would wait for another Ctrl-D.
        filled = memoryview(buffer)[:count]
        self._head = self._head or bytes(filled[: len(_BGZF_END)])
        self._tail = (self._tail + filled[-len(_BGZF_END) :])[-len(_BGZF_END) :]
        is_bgzf = self._head[:4] == _BGZF_END[:4] and self._head[12:14] == b"BC"
        if count == 0 and is_bgzf and self._tail != _BGZF_END:
            raise FormatError(self._source, "the file is cut short: its BGZF end block is missing")
        self._done += count
        progress.announce(
            f"Reading {self._source}", self._done / self._size if self._size else None
        )
        return count


class _Decompressed(io.RawIOBase):
    """Gives the decompressors' many error types the file's name."""

    def __init__(self, content: Any, source: str) -> None:
        self._content, self._source = content, source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._content.readinto(buffer))
        except (FormatError, MemoryError):
            raise
        except Exception as error:
            cause = f"the compressed data are cut short or damaged ({error})"
            raise FormatError(self._source, cause) from error


def split_compression(path: PathLike) -> tuple[Path, Compression | None]:
    """`calls.tsv.gz` gives (`calls.tsv`, "gz")."""
    path = Path(path)
    for compression in COMPRESSIONS:
        if path.suffix.lower() == f".{compression}":
            return path.with_suffix(""), compression
    return path, None


@contextmanager
def open_output(path: PathLike, *, compress: bool = True) -> Iterator[BinaryIO]:
    """A stream to standard output for `-`, or to a file that appears once it is whole."""
    if path in ("-", "/dev/stdout"):  # The second may lead to a file that the shell appends to.
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    compression = split_compression(path)[1] if compress else None
    with whole_or_absent(path) as draft, draft.open("wb") as file:
        if compression is None:
            yield file
        else:
            with compressing(file, compression) as compressed:
                yield compressed


def compressing(file: BinaryIO, compression: Compression) -> BinaryIO:
    level = 0 if compression == "xz" else None  # Its usual level takes over 20 times as long.
    return xopen(file, "wb", level, threads=0, format=compression)


@contextmanager
def whole_or_absent(path: PathLike) -> Iterator[Path]:
    """A hidden draft file that takes the place of `path` if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A pipe or a device must not be replaced, and a folder fails at once.
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.partial")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError) and str(error.filename or draft).startswith(str(draft)):
            raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
        raise


def refuse_overwriting(
    inputs: Iterable[PathLike | None], outputs: Iterable[PathLike | None]
) -> None:
    """Raise if an output is one of the inputs or another output, under any name."""
    taken = {_identity(path): "an input" for path in inputs if path is not None}
    for path in outputs:
        if path is None or path == "-" or Path(path).is_char_device():
            continue
        if (identity := _identity(path)) in taken:
            raise UsageError(
                f"{path} is also {taken[identity]}; choose another name for the output"
            )
        taken[identity] = "another output"


def _identity(path: PathLike) -> object:
    try:
        status = os.fstat(0) if path == "-" else Path(path).stat()
    except OSError:
        return Path(path).resolve()
    return status.st_dev, status.st_ino
