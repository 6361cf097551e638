"""Result tables in bulk, and their forms: text, Arrow and pandas."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seqdiscrim.arrays import Bytes, Floats, Integers
from seqdiscrim.formats import delimited
from seqdiscrim.formats.records import Spans

if TYPE_CHECKING:
    import pandas as pd


class Column(NamedTuple):
    name: str
    kind: type[float] | type[int] | tuple[str, ...] = float
    """A tuple lists the words that the column's cells index."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a table: an id each, and cells (n, columns) in which NaN is an empty cell."""

    ids: Spans
    cells: Floats


@dataclass(frozen=True, eq=False)
class Schema:
    """The columns that follow the ids."""

    columns: Sequence[Column]
    id_name: str = "id"

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def is_numeric(self) -> bool:
        return not any(isinstance(column.kind, tuple) for column in self.columns)

    def numbers(self, cells: Floats) -> Floats | Integers:
        """The cells of a numeric table, in its columns' type."""
        return cells.astype(np.int64) if self.columns[0].kind is int else cells

    def arrow_columns(self, cells: Floats) -> list[Any]:
        import pyarrow as pa

        arrays = []
        for column, values in zip(self.columns, np.ascontiguousarray(cells.T), strict=True):
            array = pa.array(values, from_pandas=True)
            if isinstance(column.kind, tuple):
                array = pa.array(column.kind, pa.large_string()).take(array.cast(pa.int32()))
            arrays.append(array.cast(pa.int64()) if column.kind is int else array)
        return arrays

    def to_frame(self, parts: Iterable[Rows]) -> "pd.DataFrame":
        """One DataFrame, indexed by id."""
        import pandas as pd

        rows = self.gather(parts)
        index = pd.Index(_as_text(rows.ids.to_arrow()), name=self.id_name)
        if self.is_numeric:
            return pd.DataFrame(self.numbers(rows.cells), index, self._labels, copy=False)
        arrays = self.arrow_columns(rows.cells)
        values = [
            _as_text(array)
            if isinstance(column.kind, tuple)
            else array.to_numpy(zero_copy_only=False, writable=True)
            for column, array in zip(self.columns, arrays, strict=True)
        ]
        return pd.DataFrame(dict(zip(self.names, values, strict=True)), index, copy=False)

    def gather(self, parts: Iterable[Rows]) -> Rows:
        ids, cells = [], []
        for part in parts:
            ids.append(part.ids.compact())  # Or they would keep their sequences alive.
            cells.append(part.cells)
        if len(ids) == 1:
            return Rows(ids[0], cells[0])
        nothing = np.empty((0, len(self.columns)))
        return Rows(Spans.concatenate([Spans.of([]), *ids]), np.concatenate([nothing, *cells]))

    @cached_property
    def _labels(self) -> Any:
        import pandas as pd

        return pd.Index(self.names)


def _as_text(array: Any) -> Any:
    """An Arrow array of text, in the type that this version of pandas gives text."""
    return array.to_pandas().array


class TextEncoder:
    """Rows as TSV or CSV, with six significant digits. Safe on threads."""

    def __init__(self, schema: Schema, delimiter: str) -> None:
        self._delimiter = ord(delimiter)
        vocabulary: list[str] = []
        kinds = []
        for column in schema.columns:
            if isinstance(column.kind, tuple):
                kinds.append(len(vocabulary))
                vocabulary += column.kind
            else:
                kinds.append(delimited.WHOLE if column.kind is int else delimited.REAL)
        self._kinds = np.array(kinds, np.int64)
        self._words, self._word_bounds = self._as_cells(vocabulary)
        longest_word = int(np.diff(self._word_bounds).max(initial=0))
        word_columns = int((self._kinds >= 0).sum())
        self._row_bytes = delimited.NUMBER_BYTES * (len(kinds) + 1) + longest_word * word_columns
        names, bounds = self._as_cells([schema.id_name, *schema.names])
        self.header = (
            np.insert(names[: bounds[-1]], bounds[1:-1], self._delimiter).tobytes() + b"\n"
        )

    def __call__(self, rows: Rows) -> Bytes:
        ids = rows.ids
        assert rows.cells.shape == (len(ids), len(self._kinds))
        size = 2 * int(ids.lengths.sum()) + len(ids) * self._row_bytes
        out = np.empty(size + delimited.SLACK, np.uint8)
        layout = self._kinds, self._words, self._word_bounds, self._delimiter
        return out[
            : delimited.write_rows(ids.data, ids.starts, ids.stops, rows.cells, *layout, out)
        ]

    def _as_cells(self, texts: list[str]) -> tuple[Bytes, Integers]:
        spans = Spans.of_text(texts)
        out = np.empty(2 * len(spans.data) + 3 * len(spans) + delimited.SLACK, np.uint8)
        bounds = np.empty(len(spans) + 1, np.int64)
        delimited.write_texts(spans.data, spans.starts, spans.stops, self._delimiter, out, bounds)
        return out, bounds
