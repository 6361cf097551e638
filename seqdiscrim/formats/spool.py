"""A temporary file in which things wait, so that memory need not hold them."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import IO, Any


class Spool(ExitStack):
    """A list that lives for a `with` block. Pickle is safe here: the file is ours alone."""

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self._folder = folder
        self._starts: list[int] = []
        self._end = 0

    @cached_property
    def _file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile(dir=self._folder))

    def append(self, item: object) -> None:
        self._starts.append(self._file.seek(self._end))
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        self._end = self._file.tell()

    def clear(self) -> None:
        """The file's pages are written over, which is faster than taking new ones."""
        self._starts, self._end = [], 0

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, place: int) -> Any:
        self._file.seek(self._starts[place])
        return pickle.load(self._file)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))
