"""The index of ids, against a dict, in memory and on disk."""

import random
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from seqdiscrim.formats import id_index, shelf
from seqdiscrim.formats.id_index import ABSENT, IdIndex
from seqdiscrim.formats.keys import fingerprints
from seqdiscrim.formats.records import Spans

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
ids = st.text("ab\0é", max_size=4)
limits = st.tuples(
    st.sampled_from([1, 100, 1 << 20]), st.sampled_from([0, 100]), st.sampled_from([3, 1000])
)


@contextmanager
def limited(in_memory, worth_a_window, at_once):
    sizes = {"_BYTES_IN_MEMORY": in_memory, "_RUNS_WORTH_A_WINDOW": worth_a_window}
    with (
        patch.multiple(shelf, _WINDOW_BYTES=100, **sizes),
        patch.multiple(id_index, _ENTRIES_AT_ONCE=at_once, _MOST_BUCKET_BITS=at_once // 2),
    ):
        yield


def index_of(keys):
    index = IdIndex(size=np.int8)
    for first in range(0, len(keys), 5):
        part = keys[first : first + 5]
        index.add(Spans.of_text(part), size=np.array([1 + len(key) for key in part]))
    return index


@quick
@given(st.lists(ids, unique=True), st.lists(ids), st.integers(0, 9), limits)
def test_it_finds_what_a_dict_finds(keys, others, skipped, limits):
    expected = {key: (row, 1 + len(key)) for row, key in enumerate(keys)}
    with limited(*limits):
        index = index_of(keys)
        assert index.finish() is None
        for wanted in ([*keys[skipped:], *others], [*others, *keys[::-1]]):
            found = index.find(Spans.of_text(wanted))[["row", "size"]].tolist()
            assert found == [expected.get(key, (ABSENT, 0)) for key in wanted]
        assert list(map(index.id_of, range(len(keys)))) == keys


@quick
@given(st.lists(ids), limits)
def test_it_names_a_repeat_and_in_a_short_table_the_first(keys, limits):
    repeats = [(keys.index(key), row) for row, key in enumerate(keys) if key in keys[:row]]
    with limited(*limits):
        found = index_of(keys).finish()
    if not repeats or len(keys) < limits[2]:
        assert found == next(iter(repeats), None)
    else:
        assert found[0] < found[1] and keys[found[0]] == keys[found[1]]


def test_ids_that_are_alike_share_leading_bits_as_rarely_as_random_ones():
    """Among n, 32 random bits give about n² / 2³³ pairs: 29 here."""
    spots = random.Random(0).sample(range(10**7), 250_000)
    names = [f"SRR1.{n}" for n in range(250_000)] + [f"M0:1:{n % 3000}:{n // 3000}" for n in spots]
    for hashes in fingerprints(Spans.of_text(names)):
        assert len(names) - len(np.unique(hashes >> np.uint64(32))) < 60
