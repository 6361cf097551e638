"""A table read in parts gives what it gives whole, wherever it is cut."""

import functools
import gzip
import io
import sys

import numpy as np
import pandas as pd
import pytest

from seqdiscrim.errors import FormatError
from seqdiscrim.formats.tables import features, parquet, stream_feature_table
from tests.formats.reading import read_feature_table


def rows(pattern="s{0},{0},7,x\n", count=130):
    return "".join(map(pattern.format, range(count)))


LONG = "id,u,v,note\n" + rows()
SEMI = "Sizes;;\nid;u;v\n" + rows("s{0};{0};7\n")
GOOD = {
    "plain": LONG + "z,1,2,x",
    "row numbers": "u,v\n" + rows("{0},1.5\n\n", 300),
    "row names": '"u" "v"\n' + rows('"r{0}" {0} 1.5\n') + "z  1  2\n y 1 2\n",
    "quoted line ends": LONG + rows('q{0},1,2,"a\nb,1,2,c\n\n""d"""\n', 40),
    "stray quotes": LONG + rows('q{0},1,2,5" disk\n# say "so\n "r{0}",3,4,x\n', 20),
    "joined": LONG + "\n,,\n\ufeff" + LONG + "# a, b, c, d\n\ufeffz, 7 ,8,\n\n\n",
    "late accent": LONG + rows() + "é,1,2,é\n" + rows(),
    "late proof of a decimal comma": SEMI + "a;1,234;1\n" + rows("s{0};1;7\n") + "b;1,5;1\n",
    "empty columns": ",id,u,,v,\n" + rows(",s{0},{0},,7,\n") + ",z,1,late,2,\n",
    "totals as a name": LONG + "Sum,1,2,x\n" + rows() + "Total,1,2,x\n" + rows() + "Sum,1,2,x\n",
}
BAD = {
    "line 132: 'Total' looks": LONG + "Total,1,2,x\n" + "# end\n" * 50,
    "line 132: a quote is not closed": LONG + 'y,1,2,"x\n' + rows(),
    "line 132: more cells": LONG + "y,1,2,x,x\n" + rows() + "y,1,2,x,x,x\n",
    "line 263: '\\?' in column 'u'": LONG + "y,1,,x\n" + rows() + "y,?,1,x\n",
    "line 2: 'a' .* write a plain": "u,v\n" + rows("{0},a\n") + "1,2\n",
    "line 132: '1e999' .* infinite": LONG + "y,1e999,2,x\n" + rows(),
    "line 263: '1,5' .* has a comma": LONG + "y,1.5,2,x\n" + rows() + 'y,"1,5",2,x\n',
    "line 132: '1,5' .* has a comma": LONG + 'y,"1,5",2,x\n' + rows() + "y,1.5,2,x\n",
    "line 133: '1.234' .* thousands": SEMI + "a;1.234;1\n" + rows("s{0};1;7\n"),
}


@pytest.fixture(params=[16, 61, 500])
def parts(request, monkeypatch):
    monkeypatch.setattr(features, "PART_BYTES", request.param)
    return lambda path: list(stream_feature_table(path, columns=["u", "v"]))


def assert_same(parts, path):
    whole = read_feature_table(path, columns=["u", "v"])
    assert [name for part in parts for name in part.ids] == whole.ids
    assert np.array_equal(np.vstack([part.values for part in parts]), whole.values)


@pytest.mark.parametrize("form", GOOD)
@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-16-be", "\r"), ("cp1252", "\r\n")],
)
def test_messy_text(tmp_path, parts, form, encoding, newline):
    path = tmp_path / "table"
    path.write_text(GOOD[form], encoding, "ignore", newline)
    assert_same(parts(path), path)


@pytest.mark.parametrize("message", BAD)
def test_errors(tmp_path, parts, message):
    path = tmp_path / "table"
    path.write_text(BAD[message])
    with pytest.raises(FormatError, match=message) as whole:
        read_feature_table(path, columns=["u", "v"])
    with pytest.raises(FormatError) as cut:
        parts(path)
    assert str(cut.value) == str(whole.value)


def test_what_earlier_parts_cannot_take_back_is_refused(tmp_path, parts):
    path = tmp_path / "table"
    path.write_text(",u,v\n" + rows(",{0},1\n", 400) + "z,1,2\n")
    with pytest.raises(FormatError, match="line 402: the first column has no name"):
        parts(path)
    path.write_bytes(("id,u,v\né,1,2\n" + rows("s,{0},1\n", 400)).encode() + b"\xe9,1,2\n")
    with pytest.raises(FormatError, match="save the table as CSV in UTF-8"):
        parts(path)


def to_npz(frame, path, save=np.savez, order="C"):
    with path.open("wb") as file:
        save(file, ids=list(frame.index), names=list(frame), values=np.array(frame, order=order))


WRITERS = {
    "text": pd.DataFrame.to_csv,
    "Parquet": pd.DataFrame.to_parquet,
    "workbook": lambda frame, path: frame.to_excel(path, engine="openpyxl"),
    "npz": to_npz,
    "compressed npz": functools.partial(to_npz, save=np.savez_compressed),
    "npz by column": functools.partial(to_npz, order="F"),
}


@pytest.mark.parametrize("form", WRITERS)
def test_plain_compressed_and_piped(tmp_path, monkeypatch, parts, form):
    frame = pd.DataFrame({"u": np.arange(600) / 8, "v": 1}, [f"r{i}" for i in range(600)])
    path, packed = tmp_path / "table", tmp_path / "packed"
    WRITERS[form](frame, path)
    packed.write_bytes(gzip.compress(path.read_bytes()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    for source in (path, packed, "-"):
        found = parts(source)
        assert len(found) > 2
        assert [name for part in found for name in part.ids] == list(frame.index)
        assert np.array_equal(np.vstack([part.values for part in found]), frame)


@pytest.mark.parametrize("form", ["Parquet", "npz"])
def test_rows_are_counted_from_the_start(tmp_path, parts, form):
    WRITERS[form](pd.DataFrame({"u": [1.0] * 599 + [None], "v": 1}), tmp_path / "table")
    with pytest.raises(FormatError, match="row 600: the empty cell in column 'u'"):
        parts(tmp_path / "table")


@pytest.mark.parametrize("fault", ["a changed digit", "an id too many", "an id too few"])
def test_a_fault_at_the_end_of_an_npz_is_found(tmp_path, parts, fault):
    path, count = tmp_path / "table.npz", 4000 + ("many" in fault) - ("few" in fault)
    np.savez(path, ids=range(count), names=["u", "v"], values=np.arange(8000.0).reshape(-1, 2))
    if "digit" in fault:
        path.write_bytes(path.read_bytes().replace(np.float64(7999).tobytes(), bytes(8)))
    with pytest.raises(FormatError, match="damaged"):
        parts(path)


@pytest.mark.parametrize(
    ("form", "old", "new"),
    [("npz", b"\x93NUMPY", b"NUMPY"), ("Parquet", b"index_level_0__", b"index_level_\xff__")],
)
def test_damage_to_the_frame_of_a_file_is_named(tmp_path, parts, form, old, new):
    path = tmp_path / "table"
    WRITERS[form](pd.DataFrame({"u": [1.0, 2], "v": 1}, ["a", "b"]), path)
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(FormatError, match="damaged"):
        parts(path)


def test_a_wide_row_group_is_read_in_strips(tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal(size=(250, 61))
    frame = pd.DataFrame(values).add_prefix("x.").rename(index="r{}".format, columns={"x.30": "x"})
    frame.to_parquet(tmp_path / "table", row_group_size=100)
    monkeypatch.setattr(features, "PART_BYTES", 2000)
    monkeypatch.setattr(parquet, "_SMALL_GROUP_BYTES", 0)
    found = list(stream_feature_table(tmp_path / "table"))
    assert {part.names for part in found} == {tuple(frame)}
    assert [name for part in found for name in part.ids] == list(frame.index)
    assert np.array_equal(np.vstack([part.values for part in found]), values)
