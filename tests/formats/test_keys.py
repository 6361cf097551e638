"""The index of ids, against a dict."""

from hypothesis import given, settings
from hypothesis import strategies as st

from seqdiscrim.formats.keys import ABSENT, IdIndex
from seqdiscrim.formats.records import Spans

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
ids = st.text("ab\0é", min_size=1, max_size=4)


@quick
@given(st.lists(ids, unique=True), st.lists(ids))
def test_it_finds_what_a_dict_finds(keys, others):
    index, rows = IdIndex(Spans.of_text(keys)), {key: row for row, key in enumerate(keys)}
    wanted = [*others, "", *keys[::-1]]
    assert index.repeat is None
    assert index.find(Spans.of_text(wanted)).tolist() == [rows.get(key, ABSENT) for key in wanted]


@quick
@given(st.lists(ids | st.just("")))
def test_it_names_the_first_repeat(keys):
    repeats = ((keys.index(key), row) for row, key in enumerate(keys) if key and key in keys[:row])
    assert IdIndex(Spans.of_text(keys)).repeat == next(repeats, None)
