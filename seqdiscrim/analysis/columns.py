"""The features of a model that was trained on a table, and reading them from any table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from seqdiscrim.analysis.inputs import Source
from seqdiscrim.arrays import Floats
from seqdiscrim.discriminant.chunks import chunk_slices
from seqdiscrim.errors import DataError
from seqdiscrim.formats.records import Spans

if TYPE_CHECKING:
    from seqdiscrim.formats.tables import FeatureTable

MAX_LEVELS = 1000


@dataclass(frozen=True)
class TableColumns:
    """Numeric columns, then a 0/1 column for each level but the first of each categorical one."""

    numeric: tuple[str, ...]
    categorical: tuple[str, ...] = ()
    levels: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def learn(cls, numeric: Sequence[str], categorical: dict[str, set[str]]) -> "TableColumns":
        levels = [tuple(sorted(cells - {""})) for cells in categorical.values()]
        for name, found in zip(categorical, levels, strict=True):
            if len(found) > MAX_LEVELS:
                raise DataError(
                    f"the categorical column {name!r} has {len(found):,} levels, over the limit "
                    f"of {MAX_LEVELS:,}; merge levels, or leave it out"
                )
        return cls(tuple(numeric), tuple(categorical), tuple(levels))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        named = zip(self.categorical, self.levels, strict=True)
        return (
            *self.numeric,
            *(f"{name}={level}" for name, levels in named for level in levels[1:]),
        )

    def batches(self, source: Source, n_classes: int) -> Iterator[tuple[Spans, Floats]]:
        """The ids and the rows, in batches small enough to score. Other columns are ignored."""
        for table in table_parts(source, self.numeric, self.categorical):
            ids = Spans.of_text(table.ids)
            for span in chunk_slices(len(ids), len(self.columns) + n_classes):
                yield ids[span], self.rows_of(table[span])

    def rows_of(self, table: "FeatureTable") -> Floats:
        blocks = [table.values]
        for name, levels in zip(self.categorical, self.levels, strict=True):
            places = {level: place for place, level in enumerate(levels)}
            codes = np.array([places.get(cell, -1) for cell in table.text[name]], np.intp)
            if (codes < 0).any():
                row = int(codes.argmin())
                raise DataError(
                    f"{table.source}: row {table.ids[row]!r} has {table.text[name][row]!r} in the "
                    f"column {name!r}, whose levels in training are {', '.join(levels[:20])}"
                )
            blocks.append(1.0 * (codes[:, None] == np.arange(1, len(levels))))
        return np.hstack(blocks) if self.categorical else table.values


def table_parts(
    source: Source,
    columns: Sequence[str] | None,
    text_columns: Sequence[str],
    optional: Sequence[str] = (),
) -> Iterator["FeatureTable"]:
    """One part at least."""
    from seqdiscrim.formats.tables import feature_table_from, stream_feature_table

    wanted: dict[str, Any] = {
        "columns": columns,
        "text_columns": text_columns,
        "optional_text_columns": optional,
    }
    if source.path is None:
        return iter([feature_table_from(source.frame, **wanted)])
    return stream_feature_table(source.path, **wanted)
