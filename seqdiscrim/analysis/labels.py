"""Give each training record its class and its group, whichever way the user states them."""

import logging
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqdiscrim.analysis.inputs import Inputs, Source
from seqdiscrim.analysis.label_lookups import Ids, Lookup, Taken, lookup, table_lookup
from seqdiscrim.arrays import Integers
from seqdiscrim.errors import DataError, UsageError
from seqdiscrim.formats.keys import Coded, numbered
from seqdiscrim.formats.records import RecordBatch

logger = logging.getLogger(__name__)

UNCLASSIFIED = "unclassified"
MAX_CLASSES = 10_000
_MOST_NUMBERED_GROUPS = 100_000
_HOW_TO_LABEL = "--labels TABLE, one file per class as NAME=FILE, or --label-pattern"


@dataclass(frozen=True)
class Labelling:
    """Where labels and groups come from, and which columns of a table are features."""

    labels: Any = None
    groups: Any = None
    label_pattern: str | None = None
    label_column: str | None = None
    group_column: str | None = None
    columns: str | Sequence[str] | None = None
    categorical: str | Sequence[str] | None = None

    def labeller(self, inputs: Inputs) -> "Labeller":
        for name in ("label_column", "group_column", "columns", "categorical"):
            if getattr(self, name) and not inputs.is_table:
                raise UsageError(f"--{name.replace('_', '-')} is for tables; add --table")
        labeller = Labeller(inputs, self.labels, self.groups, self.label_pattern)
        if labeller.has_labels and self.label_column:
            raise UsageError("give labels in one way only; drop --label-column or the other")
        return labeller


class Labeller:
    """Numbers classes and groups as it meets them. `finish` checks the whole and sorts the classes.

    `labels` and `groups` are each keyed by id (a dict or Series) or in record order (a list).
    `labels` may also be a label table: a path, or a DataFrame.
    """

    def __init__(
        self, inputs: Inputs, labels: Any = None, groups: Any = None, pattern: str | None = None
    ) -> None:
        by_file = [source.label is not None for source in inputs.sources]
        if any(by_file) and not all(by_file):
            bare = inputs.sources[by_file.index(False)].name
            raise UsageError(f"{bare} names no class; write every input as NAME=FILE, or none")
        if any(source.label == "" for source in inputs.sources):
            raise UsageError("an input has no name before its =; write it as NAME=FILE")
        if (labels is not None) + (pattern is not None) + any(by_file) > 1:
            raise UsageError(f"give labels in one way only: {_HOW_TO_LABEL}")
        self.has_labels = labels is not None or pattern is not None or any(by_file)
        if not self.has_labels and not inputs.is_table:
            raise UsageError(f"the records need labels: give {_HOW_TO_LABEL}")
        self._labels: Lookup | None
        self._groups = lookup(groups)
        self.has_groups = self._groups is not None
        if isinstance(labels, str | os.PathLike) or getattr(labels, "ndim", None) == 2:
            self._labels = table_lookup(labels, MAX_CLASSES)
            self.has_groups |= self._labels.has_groups
        else:
            self._labels = lookup(labels, "the labels")
        self._pattern = None if pattern is None else _compile(pattern)
        self._file_labels = [source.label for source in inputs.sources if source.label is not None]
        self._files_are_groups = len(set(self._file_labels)) < len(self._file_labels)
        self.has_groups |= self._files_are_groups
        self._codes: dict[str, int] = {}
        self._units = {0: 0}
        self._records = self._unlabelled = 0

    @property
    def needs_headers(self) -> bool:
        return self._pattern is not None

    @property
    def n_classes(self) -> int:
        """Those met so far."""
        return len(self._codes)

    def of_batch(self, source: Source, batch: RecordBatch) -> tuple[Integers, Integers]:
        return self.of_rows(source, batch.ids, batch.headers() if self.needs_headers else ())

    def of_rows(
        self,
        source: Source,
        ids: Ids,
        headers: Sequence[str],
        labels: Sequence[str] | None = None,
        groups: Sequence[str] | None = None,
    ) -> tuple[Integers, Integers]:
        """Class codes, with -1 for no label, and units: a row's group, or else one of its own.

        `labels` and `groups` are a table's own columns, which serve where nothing else was given.
        """
        taken = self._labels_of(source, ids, headers, labels)
        codes = taken.cells.numbered(self._code)
        self._unlabelled += int((codes < 0).sum())
        units = np.arange(self._records, self._records + len(ids))
        self._records += len(ids)
        if (keys := self._groups_of(source, ids, taken.groups, groups)) is not None:
            self.has_groups = True
            shared = numbered(keys, self._unit)
            units = np.where(shared < 0, shared, units)
        return codes, units

    def finish(self) -> tuple[tuple[str, ...], Integers]:
        """The sorted classes, and the place among them of each code that was handed out."""
        for given in filter(None, (self._labels, self._groups)):
            given.finish(self._records)
        for label in self._file_labels:
            if label not in self._codes:
                raise DataError(f"the files of class {label!r} hold no records; fill or drop them")
        if self._unlabelled:
            logger.warning(
                "Left out %d of %d records, which have no label", self._unlabelled, self._records
            )
        classes = tuple(sorted(self._codes))
        if len(classes) < 2:
            found = f"only one class, {classes[0]!r}" if classes else "no label"
            raise DataError(f"the training records have {found}; at least two classes are needed")
        _point_out_near_twins(classes)
        places = {label: place for place, label in enumerate(classes)}
        return classes, np.array([places[label] for label in self._codes])

    def _labels_of(
        self, source: Source, ids: Ids, headers: Sequence[str], own: Sequence[str] | None
    ) -> Taken:
        if source.label is not None:
            return Taken(Coded([source.label], np.zeros(len(ids), np.int8)))
        if self._pattern is not None:
            return Taken(Coded.of([_matched(self._pattern.search(header)) for header in headers]))
        if self._labels is not None:
            return self._labels.take(ids, source.name)
        if own is None:
            raise UsageError(
                f"{source.name} has no column 'label'; name the one with --label-column, "
                "or give --labels"
            )
        return Taken(Coded.of(own))

    def _groups_of(
        self, source: Source, ids: Ids, beside_labels: Integers | None, own: Sequence[str] | None
    ) -> Integers | None:
        if self._groups is not None:
            return self._groups.take(ids, source.name).cells.keys()
        if beside_labels is not None:
            return beside_labels
        if own is not None:
            return Coded.of(own).keys()
        if self._files_are_groups:
            return np.repeat(Coded.of([source.name]).keys(), len(ids))
        return None

    def _code(self, label: str) -> int:
        if not label:
            return -1
        if label not in self._codes:
            if label.casefold() == UNCLASSIFIED:
                raise DataError(
                    f"{label!r} cannot be a label, since calls use it; rename the class"
                )
            if not label.strip() or re.search(r"[\x00-\x1f]", label):
                raise DataError(
                    f"the label {label!r} is blank, or has a tab or a control character"
                )
            if len(self._codes) == MAX_CLASSES:
                raise DataError(
                    f"there are over {MAX_CLASSES:,} classes, the limit; are the labels ids?"
                )
            self._codes[label] = len(self._codes)
        return self._codes[label]

    def _unit(self, key: int) -> int:
        """Below zero, to keep clear of the records' own; zero for no group.

        Numbers in order of appearance make folds independent of the groups' names. Past a limit
        a group keeps its key, or memory would grow with the input.
        """
        if len(self._units) <= _MOST_NUMBERED_GROUPS:
            return self._units.setdefault(key, -len(self._units))
        return self._units.get(key, key)


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise UsageError(f"--label-pattern is not a regular expression: {error}") from error


def _matched(match: re.Match[str] | None) -> str:
    """The first group, or the whole match where the pattern has none."""
    return "" if match is None else (match.group(min(match.re.groups, 1)) or "").strip()


def _point_out_near_twins(classes: Sequence[str]) -> None:
    spellings = defaultdict(list)
    for label in classes:
        words = unicodedata.normalize("NFKC", label).casefold().rstrip(".").split()
        spellings[" ".join(words)].append(label)
    for twins in spellings.values():
        if len(twins) > 1:
            logger.warning(
                "The labels %s differ only in case, spacing or a final stop, and are trained as "
                "separate classes; spell them alike if they are one",
                " and ".join(map(repr, twins)),
            )
