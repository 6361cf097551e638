"""Parquet that we join from strips, against the file that Arrow writes whole."""

import io
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from seqdiscrim.formats.parquet import thrift, writer
from seqdiscrim.formats.records import Spans
from seqdiscrim.formats.rows import Column, Rows, Schema
from seqdiscrim.formats.writers import open_table

WORDS = ("coli", "µ", "")
ROWS, BATCH_ROWS, GROUP_ROWS = 500, 15, 30


def example(width):
    """Numbers, counts and words in turn, some of them missing: for us, and as Arrow's table."""
    rng = np.random.default_rng(width)
    ids = [f"read{number}" for number in range(ROWS)]
    kinds = [(float, int, WORDS)[place % 3] for place in range(width)]
    cells = np.column_stack(
        [rng.normal(size=ROWS) if kind is float else rng.integers(3, size=ROWS) for kind in kinds]
    )
    cells[rng.random(cells.shape) < 0.1] = np.nan
    columns = {"id": pa.array(ids)}
    for place, (kind, values) in enumerate(zip(kinds, cells.T, strict=True)):
        typed = (lambda value: WORDS[int(value)]) if kind is WORDS else kind
        columns[f"c{place}"] = pa.array([None if np.isnan(v) else typed(v) for v in values])
    schema = Schema([Column(f"c{place}", kind) for place, kind in enumerate(kinds)])
    return schema, ids, cells, pa.table(columns)


def write(path, schema, ids, cells, threads):
    with open_table(path, schema, threads) as table:
        for start, stop in pairwise([0, *range(0, ROWS, BATCH_ROWS), ROWS]):
            table.write(table.encode(Rows(Spans.of_text(ids[start:stop]), cells[start:stop])))


@pytest.mark.parametrize("width", [1, 32, 33, 520], ids="{} columns".format)
def test_the_joined_file_is_the_one_that_arrow_writes_whole(width, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_GROUP_ROWS", GROUP_ROWS)
    schema, ids, cells, expected = example(width)
    for threads in (1, 2):
        write(tmp_path / f"{threads}.parquet", schema, ids, cells, threads)
    assert (tmp_path / "1.parquet").read_bytes() == (tmp_path / "2.parquet").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["1.parquet", "2.parquet"]

    whole = io.BytesIO()
    # Ids have no dictionary, and fractions have one only in a table of nothing but numbers.
    repeating = [f"c{place}" for place in range(width) if place % 3 or width == 1]
    options = {"use_dictionary": repeating, "store_schema": False, "write_page_index": False}
    parquet.write_table(expected, whole, GROUP_ROWS, **options)
    ours, arrows = parquet.ParquetFile(tmp_path / "1.parquet"), parquet.ParquetFile(whole)
    assert ours.read().equals(expected)
    assert ours.schema.equals(arrows.schema)
    assert (ours.metadata.num_rows, ours.num_row_groups) == (ROWS, 17)
    for number in (0, 1, 16):
        mine, theirs = (file.metadata.row_group(number) for file in (ours, arrows))
        assert (mine.num_rows, mine.total_byte_size) == (theirs.num_rows, theirs.total_byte_size)
        for column in range(width + 1):
            assert mine.column(column).statistics == theirs.column(column).statistics


def test_a_footer_is_encoded_as_it_was_read():
    columns = {f"c{n}" * 70: pa.array([-n, n], pa.int8()) for n in range(20)}
    file = io.BytesIO()
    parquet.write_table(pa.table(columns | {"text": ["a", None]}), file)
    data = file.getvalue()
    footer = data[-8 - parquet.ParquetFile(file).metadata.serialized_size : -8]
    decoded = thrift.decode(footer)
    assert decoded[3] == (thrift.INT64, 2)  # The number of rows.
    assert thrift.encode(decoded) == footer


def test_negative_numbers_and_far_fields_follow_the_protocol():
    struct = {1: (thrift.INT32, -65), 40: (thrift.INT64, 64), 2: (thrift.TRUE, b"")}
    data = bytes([0x15, 0x81, 0x01, 0x06, 80, 0x80, 0x01, 0x01, 4, 0])
    assert (thrift.encode(struct), thrift.decode(data)) == (data, struct)
