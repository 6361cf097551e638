"""The labels or groups that users hand over: keyed by id, or in the records' order."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from seqdiscrim.arrays import Flags, Integers
from seqdiscrim.errors import DataError, UsageError
from seqdiscrim.formats.id_index import IdIndex
from seqdiscrim.formats.keys import Coded
from seqdiscrim.formats.records import Spans

Ids = Spans | list[str]


class Taken(NamedTuple):
    cells: Coded
    groups: Integers | None = None
    """The `Coded.keys` of a label table's groups."""


class ById:
    """The index's `label` is a place in `words`, whose first is "".

    Where `origin` names them, these are labels: each must meet one record, and no more.
    """

    def __init__(
        self, index: IdIndex, words: list[str], origin: str | None, has_groups: bool = False
    ) -> None:
        self._index, self._words, self._origin = index, words, origin
        self.has_groups = has_groups
        self._met = np.zeros(len(index) // 8 + 1, np.uint8)  # A bit for each row.

    def take(self, ids: Ids, source: str) -> Taken:
        """An id that is absent gets ""."""
        wanted = _as_keys(ids)
        found = self._index.find(wanted)
        if self._origin is not None:
            labelled = np.flatnonzero(found["label"])
            rows, firsts = np.unique(found["row"][labelled], return_index=True)
            if len(again := np.delete(labelled, firsts[~self._is_met(rows)])):
                raise DataError(
                    f"{source}: the id {wanted[again[:1]].decode()[0]!r} is repeated, so "
                    f"{self._origin} cannot say which record it means; make the ids unique"
                )
            np.add.at(self._met, rows >> 3, (1 << (rows & 7)).astype(np.uint8))
        cells = Coded(self._words, found["label"])
        return Taken(cells, found["group"] if self.has_groups else None)

    def finish(self, n_records: int) -> None:
        count, example = 0, ""
        for chunk in self._index.chunks() if self._origin is not None else ():
            unmet = chunk["row"][(chunk["label"] > 0) & ~self._is_met(chunk["row"])]
            if len(unmet) and not count:
                example = self._index.id_of(unmet[0])
            count += len(unmet)
        if count:
            raise DataError(
                f"{self._origin} names ids that are not in the input, {count:,} in all, "
                f"such as {example!r}; a record's id is its header's first word"
            )

    def _is_met(self, rows: Integers) -> Flags:
        return np.asarray(self._met[rows >> 3] >> (rows & 7) & 1, bool)


class InOrder:
    def __init__(self, values: Iterable[Any]) -> None:
        self._cells = map(_text, values)

    def take(self, ids: Ids, source: str) -> Taken:
        cells = list(islice(self._cells, len(ids)))
        if len(cells) < len(ids):
            raise DataError("there are fewer labels or groups than records")
        return Taken(Coded.of(cells))

    def finish(self, n_records: int) -> None:
        if next(self._cells, None) is not None:
            raise DataError(f"there are more labels or groups than the {n_records} records")


Lookup = ById | InOrder


def table_lookup(table: Any, most_labels: int) -> ById:
    """Of a label table: a path, or a DataFrame."""
    from seqdiscrim.formats.tables import read_labels

    read = read_labels(table, most_labels)
    return ById(read.index, read.labels, read.source, read.has_groups)


def lookup(values: Any, origin: str | None = None) -> Lookup | None:
    """Of a dict, a Series or a list. `origin` is as for `ById`."""
    if values is None:
        return None
    has_default_index = type(getattr(values, "index", None)).__name__ == "RangeIndex"
    if hasattr(values, "items") and not has_default_index:
        words, codes = Coded.of(["", *(_text(value) for _, value in values.items())])
        index = IdIndex(label=np.int32)
        index.add(_as_keys([str(name) for name, _ in values.items()]), label=codes[1:])
        if index.finish():
            raise DataError("an id is repeated among the labels; give each id once")
        return ById(index, list(words), origin)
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
