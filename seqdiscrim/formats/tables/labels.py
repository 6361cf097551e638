"""Label tables, which may have a row for each of millions of reads."""

from __future__ import annotations

import logging
import os
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from seqdiscrim.arrays import Flags
from seqdiscrim.formats.keys import Coded, IdIndex
from seqdiscrim.formats.records import Spans
from seqdiscrim.formats.streams import PathLike
from seqdiscrim.formats.tables.features import frame_grid
from seqdiscrim.formats.tables.grid import ID_NAMES, Grid, fold
from seqdiscrim.formats.tables.layout import stream_grids

if TYPE_CHECKING:
    import pandas as pd

_LABEL = (
    *("label", "labels", "class", "classes", "classlabel", "classname", "category"),
    *("species", "genus", "taxon", "organism"),
)
_GROUP = ("group", "groups", "groupid", "groupname")


@dataclass(frozen=True)
class LabelTable:
    """The rows, in the file's order. Ids are unique; an empty label or group is ""."""

    source: str
    index: IdIndex
    labels: Coded
    groups: Coded | None


def read_labels(table: PathLike | pd.DataFrame) -> LabelTable:
    """Read `id`, `label` and optionally `group`."""
    import pyarrow as pa

    if isinstance(table, str | os.PathLike):
        grids = stream_grids(table, expected=ID_NAMES + _LABEL + _GROUP)
    else:
        grids = iter([frame_grid(table)])
    ids, labels, groups = _Ids(), _Categories(), _Categories()
    has_groups = False
    for grid in _headed(grids):
        id_at, label_at, group_at = _label_columns(grid)
        is_labelled = labels.add(grid.coded(label_at))
        ids.add(grid, id_at, is_labelled)
        if group_at is not None:
            has_groups |= bool((groups.add(grid.coded(group_at)) & is_labelled).any())
    if len(grid.names) > 2 and fold(name := grid.names[label_at]) != "label":
        logging.getLogger(__name__).info("%s: the labels are in column %r", grid.source, name)
    pa.default_memory_pool().release_unused()  # Training needs the room, and not Arrow.
    index = ids.index(grid)
    if not any(labels.whole().words):
        raise grid.error("no row has a label; add a row for each record")
    return LabelTable(grid.source, index, labels.whole(), groups.whole() if has_groups else None)


class _Ids:
    """Python's arrays grow in place, where joining NumPy's would need room for two copies."""

    def __init__(self) -> None:
        self._text, self._borders, self._lines = bytearray(), array("q", [0]), array("I")

    def add(self, grid: Grid, position: int, is_labelled: Flags) -> None:
        import pyarrow.compute as pc

        cells = pc.replace_substring_regex(grid.checked(position), r"^>[\s\pZ]*", "")
        ids = Spans.of_arrow(cells)
        for row in np.flatnonzero(is_labelled & (ids.lengths == 0))[:1]:
            raise grid.empty_key("id", row)
        self._borders.frombytes((ids.stops + len(self._text)).tobytes())
        self._text += ids.data.data
        if grid.lines is not None:
            self._lines.frombytes(grid.lines.astype(self._lines.typecode).tobytes())

    def index(self, last: Grid) -> IdIndex:
        borders = np.asarray(self._borders)
        index = IdIndex(Spans(np.frombuffer(self._text, np.uint8), borders[:-1], borders[1:]))
        if index.repeat:
            earlier, later = index.repeat
            lines = np.asarray(self._lines) if self._lines else None
            whole = replace(last, lines=lines, first_row=0)
            raise whole.repeated_key("id", index.ids[later : later + 1].decode()[0], earlier, later)
        return index


class _Categories:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._codes = array("i")

    def add(self, part: Coded) -> Flags:
        """Returns which of the cells are filled."""
        numbers = [self._numbers.setdefault(word, len(self._numbers)) for word in part.words]
        codes = np.array(numbers, self._codes.typecode)[part.codes]
        self._codes.frombytes(codes.tobytes())
        return np.asarray(codes != self._numbers.get("", -1))

    def whole(self) -> Coded:
        return Coded(list(self._numbers), np.asarray(self._codes))


def _headed(grids: Iterator[Grid]) -> Iterator[Grid]:
    """A first row of two cells is data, where its second comes again as a label."""
    first = next(grids)
    is_headerless = (
        len(first.names) == 2
        and first.lines is not None
        and all(first.names)
        and fold(first.names[1]) not in _LABEL
        and first.names[1] in first.text(1)
    )
    if not is_headerless:
        yield from chain([first], grids)
        return
    yield first.with_header(["id", "label"])
    for grid in grids:
        names = iter(["id", "label"])
        yield replace(grid, names=[name and next(names) for name in grid.names])


def _label_columns(grid: Grid) -> tuple[int, int, int | None]:
    id_at, label_at, group_at = grid.find_ids(), grid.find(_LABEL), grid.find(_GROUP)
    if label_at is None:
        label_at, group_at = group_at, None
    others = [
        i for i, name in enumerate(grid.names) if name and i not in (id_at, label_at, group_at)
    ]
    if len(others) == 1 and id_at is not None and label_at is None:
        label_at = others[0]
    elif len(others) == 1 and id_at is None and label_at is not None:
        id_at = others[0]
    if id_at is None or label_at is None:
        raise grid.no_column("id" if id_at is None else "label", "id, label and optionally group")
    return id_at, label_at, group_at
