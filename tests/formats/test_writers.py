"""Result tables in each format, read back by other libraries."""

import csv
import io
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

import seqdiscrim as sd
from seqdiscrim.formats.records import Spans
from seqdiscrim.formats.rows import Column, Rows, Schema, TextEncoder
from tests.formats.reading import block_sizes

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)

SEQUENCES = {"001": "ACGTTT", "NA": "GGGGGGC", 'µ,"x"': "", "long" * 9: "ANT"}
COUNTS = np.array([[letters.count(base) for base in "ACGT"] for letters in SEQUENCES.values()])


def written(values, kind=float):
    rows = Rows(Spans.of_text(["x"] * len(values)), np.array(values, float).reshape(-1, 1))
    text = TextEncoder(Schema([Column("value", kind)]), "\t")(rows).tobytes().decode()
    return [line.removeprefix("x\t") for line in text.splitlines()]


def test_numbers_are_written_as_printf_does():
    rng = np.random.default_rng(0)
    powers = 10.0 ** np.arange(-299, 309)
    values = np.concatenate(
        [
            rng.uniform(-9, 9, 20_000) * 10.0 ** rng.integers(-290, 308, 20_000),
            *(powers, np.nextafter(powers, 0), powers * 0.9999994, powers * 0.9999996),
            # These lie on a tie between two roundings, or a hair beside it.
            *(np.arange(1, words) / words for words in (128, 640, 1024, 3200, 16000)),
            (rng.integers(10**5, 10**6, 5000) * 10 + 5) * 10.0 ** rng.integers(-20, 18, 5000),
            [0, 999999.5, 99999.95, np.inf, -np.inf, np.finfo(float).max],
        ]
    )
    assert written(values) == [f"{value:.6g}" for value in values]


def test_missing_and_vanishing_numbers():
    assert written([np.nan, 9e-301, -0.0, 5e-324]) == ["", "0", "0", "0"]


def test_whole_numbers_keep_every_digit():
    values = [0, *(10**power + step for power in range(1, 15) for step in (-1, 0))]
    assert written(values, int) == list(map(str, values))


@quick
@given(st.lists(st.text("a1 \t\r\n,\"'=+-@µ", min_size=1), min_size=1), st.sampled_from(",\t"))
def test_text_stays_text_in_ids_cells_and_headers(texts, delimiter):
    encoder = TextEncoder(Schema([Column(texts[0], tuple(texts))]), delimiter)
    rows = Rows(Spans.of_text(texts), np.arange(len(texts), dtype=float)[:, None])
    table = (encoder.header + encoder(rows).tobytes()).decode()
    safe = ["'" * (delimiter == "," and text[0] in "=+-@\t\r\n") + text for text in texts]
    found = list(csv.reader(io.StringIO(table, newline=""), delimiter=delimiter))
    assert found == [["id", safe[0]], *([text, text] for text in safe)]


def read_back(path):
    if path.suffix == ".npz":
        with np.load(path, allow_pickle=False) as arrays:
            return pd.DataFrame(arrays["values"], arrays["ids"], arrays["names"])
    if path.suffix == ".parquet":
        return pd.read_parquet(path).set_index("id")
    with xopen(path, threads=0, encoding="utf-8") as text:
        delimiter = "," if ".csv" in path.name.lower() else "\t"
        return pd.read_csv(text, sep=delimiter, dtype={"id": str}, na_filter=False).set_index("id")


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize(
    "suffix", ["tsv", "txt", "CSV", "tsv.gz", "csv.bz2", "tsv.xz", "tsv.zst", "parquet", "npz"]
)
def test_each_format_reads_back_and_is_the_same_on_any_threads(suffix, counts, tmp_path):
    path, contents = tmp_path / f"table.{suffix}", set()
    for threads in (1, 2):
        with block_sizes(8, 8):
            sd.write_features(SEQUENCES, path, counts=counts, threads=threads)
        contents.add(path.read_bytes())
    assert len(contents) == 1
    table = read_back(path)
    assert (list(table.index), list(table.columns)) == (list(SEQUENCES), list("ACGT"))
    expected = COUNTS if counts else COUNTS / np.maximum(COUNTS.sum(axis=1, keepdims=True), 1)
    np.testing.assert_allclose(table, expected, rtol=0 if suffix in ("parquet", "npz") else 5e-6)
    assert table.to_numpy().dtype == expected.dtype


@pytest.mark.parametrize("suffix", ["tsv", "csv.gz", "parquet", "npz"])
def test_a_table_of_no_records_has_its_columns(suffix, tmp_path):
    sd.write_features({}, tmp_path / f"table.{suffix}")
    assert read_back(tmp_path / f"table.{suffix}").shape == (0, 4)


@pytest.mark.parametrize("suffix", ["npz", "parquet"])
def test_a_binary_table_is_the_same_through_a_pipe(suffix, tmp_path):
    pipe, file = tmp_path / f"pipe.{suffix}", tmp_path / f"file.{suffix}"
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(pipe.read_bytes)
        sd.write_features(SEQUENCES, pipe)
    sd.write_features(SEQUENCES, file)
    assert received.result() == file.read_bytes()


def test_calls_in_parquet_are_those_of_the_library(tmp_path):
    model = sd.load()
    model.write_calls(SEQUENCES, tmp_path / "calls.parquet", scores=True, min_length=3)
    calls = model.classify(SEQUENCES, scores=True, min_length=3)
    assert calls["best"].isna().tolist() == [False, False, True, True]
    pd.testing.assert_frame_equal(read_back(tmp_path / "calls.parquet"), calls)


def test_ids_that_are_not_utf8_stay_bytes_in_text_and_are_escaped_elsewhere(tmp_path):
    (tmp_path / "in.fa").write_bytes(b">\xb5x\nGC\n")
    for name in ("out.tsv", "out.parquet", "out.npz"):
        sd.write_features(tmp_path / "in.fa", tmp_path / name, "gc")
    assert (tmp_path / "out.tsv").read_bytes() == b"id\tGC\n\xb5x\t1\n"
    for name in ("out.parquet", "out.npz"):
        assert list(read_back(tmp_path / name).index) == ["\\xb5x"]


@pytest.mark.parametrize("name", ["out.xlsx", "out.parquet.gz", "out.npz"])
def test_a_format_that_cannot_hold_calls_is_refused(name, tmp_path):
    with pytest.raises(sd.UsageError):
        sd.load().write_calls(SEQUENCES, tmp_path / name)
    assert not list(tmp_path.iterdir())
