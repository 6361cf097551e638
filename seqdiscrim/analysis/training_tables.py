"""Read labelled tables, whole or in parts."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seqdiscrim.analysis.columns import TableColumns, table_parts
from seqdiscrim.analysis.inputs import Inputs, Source
from seqdiscrim.analysis.labels import Labelling
from seqdiscrim.arrays import Floats, Integers
from seqdiscrim.discriminant.chunks import chunk_slices
from seqdiscrim.errors import UsageError
from seqdiscrim.formats.spool import Spool

if TYPE_CHECKING:
    from seqdiscrim.formats.tables import FeatureTable

logger = logging.getLogger(__name__)

_OTHER_LABEL_COLUMNS = ("class", "species")


@dataclass(frozen=True, eq=False)
class LabelledTable:
    columns: TableColumns
    ids: list[str]
    rows: Floats
    classes: tuple[str, ...]
    codes: Integers
    groups: Integers | None

    @classmethod
    def read(cls, inputs: Inputs, labelling: Labelling) -> "LabelledTable":
        stream = TableStream(inputs, labelling)
        ids, codes, units = [], [], []

        def rows_of(part: TablePart) -> Floats:
            ids.extend(part.ids)
            codes.append(part.codes)
            units.append(part.units)
            return part.rows

        rows = _stacked(map(rows_of, stream.parts([])))
        classes, places = stream.finish()
        groups = np.concatenate(units) if stream.has_groups else None
        return cls(stream.columns, ids, rows, classes, places[np.concatenate(codes)], groups)


class TablePart(NamedTuple):
    ids: list[str]
    rows: Floats
    codes: Integers
    units: Integers


class TableStream:
    """The labelled rows of tables, in parts, with codes in order of first appearance."""

    def __init__(self, inputs: Inputs, labelling: Labelling) -> None:
        self._inputs, self._labelling = inputs, labelling
        self._labeller = labelling.labeller(inputs)
        self.columns = TableColumns(())  # Known from the first part on.

    @property
    def has_groups(self) -> bool:
        return self._labeller.has_groups

    def parts(self, waiting: Spool | list[Any]) -> Iterator[TablePart]:
        """Categorical columns need all their levels first, so their rows stay in `waiting`."""
        levels: dict[str, set[str]] = {
            name: set() for name in _names(self._labelling.categorical) or ()
        }
        for table, codes, units in self._labelled():
            self.columns = TableColumns(table.names)
            for name, found in levels.items():
                found.update(table.text[name])
            if levels:
                waiting.append((table, codes, units))
            else:
                yield TablePart(table.ids, table.values, codes, units)
        self.columns = TableColumns.learn(self.columns.numeric, levels)
        for table, codes, units in waiting:
            for span in chunk_slices(len(codes), len(self.columns.columns) // 8):
                rows = self.columns.rows_of(table[span])
                yield TablePart(table.ids[span], rows, codes[span], units[span])

    def finish(self) -> tuple[tuple[str, ...], Integers]:
        """The sorted classes, and the place among them of each code."""
        return self._labeller.finish()

    def _labelled(self) -> Iterator[tuple["FeatureTable", Integers, Integers]]:
        labeller = self._labeller
        parts = _read_tables(self._inputs, self._labelling, labeller.has_labels)
        for source, table, labels, groups in parts:
            codes, units = labeller.of_rows(source, table.ids, table.ids, labels, groups)
            if (kept := codes >= 0).any():
                yield table.take(kept), codes[kept], units[kept]


def _stacked(parts: Iterator[Floats]) -> Floats:
    """A single part is not copied. More go to a buffer that grows in place, not beside them."""
    head = list(islice(parts, 2))
    if len(head) < 2:
        return head[0] if head else np.empty((0, 0))
    cells = bytearray()
    for part in chain(head, parts):
        cells += part.tobytes()
    return np.frombuffer(cells).reshape(-1, head[0].shape[1])


def _read_tables(
    inputs: Inputs, labelling: Labelling, has_labels: bool
) -> Iterator[tuple[Source, "FeatureTable", list[str] | None, list[str] | None]]:
    """Each part of each table, with its labels and groups. The first settles the features."""
    categorical, numeric = _names(labelling.categorical) or [], _names(labelling.columns)
    if numeric is not None:
        numeric = [name for name in numeric if name not in categorical]
    label, group = labelling.label_column, labelling.group_column
    required = [*categorical, *filter(None, [label, group])]
    needs_labels = not (label or has_labels)
    claimed = {name.casefold() for name in [*required, *(numeric or [])]}
    usual = ("label", *(_OTHER_LABEL_COLUMNS if needs_labels else ()), "group")
    optional = [name for name in usual if name not in claimed]
    for source in inputs.sources:
        parts = table_parts(source, numeric, required, optional)
        table = next(parts)
        numeric = list(table.names)
        found = [name for name in optional if name in table.text]
        if labelling.columns is not None and "label" in found:  # No other could be a feature.
            found = [name for name in found if name not in _OTHER_LABEL_COLUMNS]
        label_name = _label_column(source, found) if needs_labels else label
        group_name = group or ("group" if "group" in found and label_name != "group" else None)
        for part in chain([table], parts):
            yield source, part, part.text.get(label_name or ""), part.text.get(group_name or "")


def _label_column(source: Source, found: list[str]) -> str | None:
    """`label`, else `class` or `species`, else `group`, as in a label table."""
    rivals = [name for name in found if name != "group"] or found
    if len(rivals) > 1:
        raise UsageError(
            f"{source.name}: the columns {' and '.join(map(repr, rivals))} could each hold the "
            "labels; choose one with --label-column"
        )
    if rivals and rivals != ["label"]:
        logger.info("Taking the labels from the column %r", rivals[0])
    return rivals[0] if rivals else None


def _names(names: str | Sequence[str] | None) -> list[str] | None:
    if isinstance(names, str):
        return [name.strip() for name in names.split(",")]
    return None if names is None else [str(name) for name in names]
