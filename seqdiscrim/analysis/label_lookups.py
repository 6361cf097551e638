"""The labels or groups that users hand over: keyed by id, or in the records' order."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from seqdiscrim.errors import DataError, UsageError
from seqdiscrim.formats.keys import ABSENT, Coded, IdIndex
from seqdiscrim.formats.records import Spans

Ids = Spans | list[str]


class ById:
    """Where `origin` names them, these are labels: each must meet one record, and no more."""

    def __init__(self, index: IdIndex, cells: Coded, origin: str | None = None) -> None:
        self._index, self._codes, self._origin = index, cells.codes, origin
        self._words = [*cells.words, ""]
        self._is_filled = np.array(list(map(bool, self._words)))
        self._unmet = self._is_filled[cells.codes] if origin else None

    def take(self, ids: Ids, source: str) -> Coded:
        """An id that is absent gets ""."""
        wanted = _as_keys(ids)
        rows = self._index.find(wanted)
        codes = np.full(len(rows), len(self._words) - 1)
        codes[rows != ABSENT] = self._codes[rows[rows != ABSENT]]
        if self._unmet is not None:
            labelled = np.flatnonzero(self._is_filled[codes])
            met, firsts = np.unique(rows[labelled], return_index=True)
            if len(again := np.delete(labelled, firsts[self._unmet[met]])):
                raise DataError(
                    f"{source}: the id {wanted[again[:1]].decode()[0]!r} is repeated, so "
                    f"{self._origin} cannot say which record it means; make the ids unique"
                )
            self._unmet[met] = False
        return Coded(self._words, codes)

    def finish(self, n_records: int) -> None:
        if self._unmet is not None and self._unmet.any():
            row = int(self._unmet.argmax())
            raise DataError(
                f"{self._origin} names ids that are not in the input, {self._unmet.sum():,} in "
                f"all, such as {self._index.ids[row : row + 1].decode()[0]!r}; "
                "a record's id is its header's first word"
            )


class InOrder:
    def __init__(self, values: Iterable[Any]) -> None:
        self._cells = map(_text, values)

    def take(self, ids: Ids, source: str) -> Coded:
        cells = list(islice(self._cells, len(ids)))
        if len(cells) < len(ids):
            raise DataError("there are fewer labels or groups than records")
        return Coded.of(cells)

    def finish(self, n_records: int) -> None:
        if next(self._cells, None) is not None:
            raise DataError(f"there are more labels or groups than the {n_records} records")


Lookup = ById | InOrder


def table_lookups(table: Any) -> tuple[Lookup, Lookup | None]:
    """The labels and groups of a label table: a path, or a DataFrame."""
    from seqdiscrim.formats.tables import read_labels

    read = read_labels(table)
    return ById(read.index, read.labels, read.source), read.groups and ById(read.index, read.groups)


def lookup(values: Any, origin: str | None = None) -> Lookup | None:
    """Of a dict, a Series or a list. `origin` is as for `ById`."""
    if values is None:
        return None
    has_default_index = type(getattr(values, "index", None)).__name__ == "RangeIndex"
    if hasattr(values, "items") and not has_default_index:
        index = IdIndex(_as_keys([str(name) for name, _ in values.items()]))
        if index.repeat:
            raise DataError("an id is repeated among the labels; give each id once")
        return ById(index, Coded.of([_text(value) for _, value in values.items()]), origin)
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise UsageError(f"labels and groups go in a dict or a list, not a {type(values).__name__}")
    return InOrder(values)


def _as_keys(ids: Ids) -> Spans:
    """A byte that is not UTF-8 becomes the escape that DataFrames show for it."""
    spans = ids.compact() if isinstance(ids, Spans) else Spans.of_text(ids)
    return spans if spans.data.max(initial=0) < 128 else Spans.of_text(spans.decode())


def _text(value: Any) -> str:
    """A missing value (None, NaN or pandas' NA) is no label."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():  # One gap turns a column of ints to floats.
        return str(int(value))
    text = str(value)
    return "" if value is None or text in ("nan", "<NA>") else text
