"""A set of features, such as `gc,canonical:4`, and the table that it makes of a batch."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqdiscrim.arrays import Floats
from seqdiscrim.composition.catalogue import Feature, features_named
from seqdiscrim.composition.tallies import Tallies
from seqdiscrim.errors import UsageError
from seqdiscrim.formats.records import Spans


@dataclass(frozen=True)
class FeatureSet:
    """The definition of a table's columns. `names` joins feature names with commas."""

    names: str
    genetic_code: int = 1

    def __post_init__(self) -> None:
        repeated = [name for name, count in Counter(self.columns).items() if count > 1]
        if repeated:
            raise UsageError(f"the features {self.names!r} give the column {repeated[0]} twice")

    @staticmethod
    def parse(names: str | Sequence[str], genetic_code: int = 1) -> "FeatureSet":
        return _shared(names if isinstance(names, str) else ",".join(names), genetic_code)

    @cached_property
    def parts(self) -> tuple[Feature, ...]:
        names = self.names.split(",")
        return tuple(part for name in names for part in features_named(name, self.genetic_code))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(column for part in self.parts for column in self._columns_of(part))

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def needs_cds(self) -> bool:
        return any(part.from_cds for part in self.parts)

    @property
    def shares_a_unit(self) -> bool:
        """Whether all columns are frequencies of one kind of word."""
        return len({(part.prefix, part.words.width) for part in self.parts}) == 1

    def with_words_up_to(self, k: int) -> "FeatureSet":
        """The same features, but with overlapping words cut to k bases."""
        names = [
            f"{part.name.partition(':')[0]}:{k}" if part.words.k > k else part.name
            for part in self.parts
        ]
        return FeatureSet.parse(list(dict.fromkeys(names)), self.genetic_code)

    def layout(self) -> Iterator[tuple[Feature, slice]]:
        """Each part, with its columns."""
        first = 0
        for part in self.parts:
            yield part, slice(first, first + part.words.width)
            first += part.words.width

    def table(
        self,
        sequences: Spans,
        coding: Spans | None = None,
        *,
        counts: bool = False,
        out: Floats | None = None,
    ) -> Floats:
        """(n, width) frequencies or counts. A record with no word to count has zeros."""
        table = np.empty((len(sequences), self.width)) if out is None else out
        for part, columns in self.layout():
            part.words.count(part.source(sequences, coding), table, columns.start, not counts)
            if part.synonyms is not None and not counts:
                use = table[:, columns]
                family_means = use @ part.synonyms
                np.divide(use, family_means, out=use, where=family_means > 0)
        return table

    def tallies(self, sequences: Spans) -> list[Tallies]:
        """One for each part."""
        return [part.words.tally(sequences) for part in self.parts]

    def _columns_of(self, part: Feature) -> list[str]:
        if part.name == "gc" and any(other.name == "kmer:2" for other in self.parts):
            return ["GC_content"]
        prefix = part.prefix
        if part.words.frame is not None and sum(each.prefix == prefix for each in self.parts) > 1:
            return [f"{prefix}{part.reading}_{label}" for label in part.labels]
        return [f"{prefix}_{label}" if prefix else label for label in part.labels]


@functools.lru_cache(maxsize=16)
def _shared(names: str, genetic_code: int) -> FeatureSet:
    """Scripts ask for the same features once a sequence, and 8-mers take a while to name."""
    return FeatureSet(names, genetic_code)
