"""Label tables, which may have a row for each of millions of reads."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from seqdiscrim.arrays import Flags
from seqdiscrim.formats.id_index import IdIndex
from seqdiscrim.formats.records import Spans
from seqdiscrim.formats.shelf import Shelf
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
    """The rows that have an id. In the index, `label` is a place in `labels`, whose first is "",
    and `group` is one of `Coded.keys`."""

    source: str
    index: IdIndex
    labels: list[str]
    has_groups: bool


def read_labels(table: PathLike | pd.DataFrame, most_labels: int) -> LabelTable:
    """Read `id`, `label` and optionally `group`."""
    import pyarrow as pa

    if isinstance(table, str | os.PathLike):
        grids = stream_grids(table, expected=ID_NAMES + _LABEL + _GROUP)
    else:
        grids = iter([frame_grid(table)])
    index, places = IdIndex(label=np.int32, group=np.int64), Shelf(np.int64)
    numbers, has_groups = {"": 0}, False
    for grid in _headed(grids):
        id_at, label_at, group_at = _label_columns(grid)
        words, codes = grid.coded(label_at)
        labels = np.array([numbers.setdefault(word, len(numbers)) for word in words], int)[codes]
        if len(numbers) - 1 > most_labels:
            raise grid.error(f"there are over {most_labels:,} labels, the limit; are they ids?")
        groups = np.zeros_like(labels) if group_at is None else grid.coded(group_at).keys()
        has_groups |= bool(groups[labels > 0].any())
        ids = _ids(grid, id_at, labels > 0)
        kept = np.flatnonzero(ids.lengths)
        index.add(ids[kept], label=labels[kept], group=groups[kept])
        places.append(grid.first_row + kept if grid.lines is None else grid.lines[kept])
    if len(grid.names) > 2 and fold(name := grid.names[label_at]) != "label":
        logging.getLogger(__name__).info("%s: the labels are in column %r", grid.source, name)
    pa.default_memory_pool().release_unused()  # Training needs the room, and not Arrow.
    if repeat := index.finish():
        key, at = index.id_of(repeat[0]), places.runs(np.array(repeat), np.array(repeat) + 1)
        if grid.lines is None:
            raise replace(grid, first_row=0).repeated_key("id", key, *at)
        raise replace(grid, lines=at).repeated_key("id", key, 0, 1)
    if len(numbers) == 1:
        raise grid.error("no row has a label; add a row for each record")
    return LabelTable(grid.source, index, list(numbers), has_groups)


def _ids(grid: Grid, position: int, is_labelled: Flags) -> Spans:
    import pyarrow.compute as pc

    ids = Spans.of_arrow(pc.replace_substring_regex(grid.checked(position), r"^>[\s\pZ]*", ""))
    for row in np.flatnonzero(is_labelled & (ids.lengths == 0))[:1]:
        raise grid.empty_key("id", row)
    return ids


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
