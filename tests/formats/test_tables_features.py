"""Feature tables from files, DataFrames and arrays."""

import numpy as np
import pandas as pd
import pytest

from seqdiscrim.errors import FormatError
from seqdiscrim.formats.tables import feature_table_from
from tests.formats.reading import read_feature_table

VALUES = [[1.5, 1200.0], [-0.25, 3.0]]
FRAME = pd.DataFrame(VALUES, index=["01", "NA"], columns=["u", "v"])
LONG = "id,u,v\n" + "".join(f"s{i},{i},0.5\n" for i in range(300))


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "table").write_bytes(text.encode())
        return read_feature_table(tmp_path / "table", **options)

    return read_text


def assert_is_frame(table):
    assert (table.ids, table.names, table.values.tolist()) == (["01", "NA"], ("u", "v"), VALUES)
    assert table.values.dtype == np.float64
    assert table.values.flags.c_contiguous


@pytest.mark.parametrize(
    "text",
    [
        "id,u,v\n01,1.5,1200\nNA,-0.25,3\n",
        "Sizes, in mm;;\r\n;;\r\nID;u;v;\r\n01;1,5;1200;\r\nNA;-0,25;3;\r\n;;;\r\n",
        'id,u,v\n01,"1,5",1200\nNA,"-0,25",3\n',
        "id\tu\t\tv\n01\t +1.5 \t\t1.2E3\nNA\t\N{MINUS SIGN}.25\t\t3.\n",
        '"u" "v"\n"01" 1.5 1200\n"NA" -0.25 3\n',
        '"","u","v"\n"01",1.5,1200\n"NA",-0.25,3\n',
        ",u,v,id\n0,1.5,1200,01\n1,-0.25,3,NA\n",
        "#SampleID,u,v\n01,1.5,1200\n#SampleID,u,v\nNA,-0.25,3\n",
    ],
)
def test_forms_of_one_table(read, text):
    assert_is_frame(read(text))


@pytest.mark.parametrize(
    "write",
    [
        lambda file: FRAME.to_excel(file, engine="openpyxl"),
        lambda file: FRAME.to_parquet(file),
        lambda file: FRAME.rename_axis("gene").to_parquet(file),
        lambda file: FRAME.reset_index(names="id").to_parquet(file),
        lambda file: np.savez(file, ids=["01", "NA"], names=["u", "v"], values=np.float32(VALUES)),
    ],
)
def test_binary_formats_are_told_by_content(tmp_path, write):
    path = tmp_path / "table.csv"
    with path.open("wb") as file:
        write(file)
    assert_is_frame(read_feature_table(path))
    assert read_feature_table(path, columns=["V"]).values.tolist() == [[1200], [3]]
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(FormatError, match=r"damaged|not a readable"):
        read_feature_table(path)


def test_pickled_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "t.npz", ids=np.array(["a"], object), names=["u"], values=[[1.0]])
    with pytest.raises(FormatError, match="not the arrays ids, names and values"):
        read_feature_table(tmp_path / "t.npz")


def test_columns_are_matched_by_name(read):
    text = "u,U,note,note, Kind ,w\n1,2,?,,x ,5\n3,4,NA,inf,,6\n"
    table = read(text, columns=["W", "U"], text_columns=["kind"])
    assert (table.ids, table.names) == (["1", "2"], ("W", "U"))
    assert table.values.tolist() == [[5, 2], [6, 4]]
    assert table.text == {"kind": ["x", ""]}


def test_a_missing_column_is_not_served_by_its_twin(read):
    with pytest.raises(FormatError, match="one column stands for both 'u' and 'U'"):
        read("u,v\n1,2\n", columns=["u", "U"])
    with pytest.raises(FormatError, match="no column 'w' among 'u', 'v'"):
        read("u,v\n1,2\n", columns=["w"])


def test_names_may_be_numbers_beside_an_id(read):
    assert read("id,400,402\na,1,2\n").names == ("400", "402")


def test_header_only(read):
    table = read("id,u,v,kind\n", text_columns=["kind"])
    assert (table.ids, table.values.shape, table.text) == ([], (0, 2), {"kind": []})


def test_floats_are_exact(read):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(20_000, 3)) * 10.0 ** rng.integers(-300, 300, (20_000, 3))
    text = "u,v,w\n" + "\n".join(",".join(map(repr, row)) for row in values.tolist())
    assert np.array_equal(read(text).values, values)


@pytest.mark.parametrize(
    "ending",
    [
        "\n,,\nid,u,v\n# a, b, c\n z , 7 ,8\n\n",
        '"z","7","8"\n',
        'z, "7", "8"\n',
        "# note\nz,7,8,\n",
    ],
)
def test_the_end_of_a_long_file_is_read_like_its_start(read, ending):
    table = read(LONG + ending)
    assert table.ids == [*(f"s{i}" for i in range(300)), "z"]
    assert table.values.tolist() == [*([i, 0.5] for i in range(300)), [7, 8]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u,v\n1,2\n\n3,\n", "line 4: the empty cell in column 'v' is a missing value"),
        ("u,v\n1,2\n#N/A,4\n", "line 3: '#N/A' in column 'u' is a missing value"),
        ("u,v\n1,NaN\n", "line 2: 'NaN' in column 'v' is a missing value"),
        ("u,v\n1,-Inf\n", "line 2: '-Inf' in column 'v' is infinite"),
        ("u,v\n1,1e999\n", "line 2: '1e999' in column 'v' is infinite"),
        ("u,v\n1,x\n2,y\n", "'x' in column 'v' .*--categorical or --label-column.*--columns"),
        ("u,v\n1,2\n3,4 mm\n", "line 3: '4 mm' in column 'v' is not a number; write a plain"),
        ('u,v\n1,2\n3,"1,234"\n', "line 3: '1,234' in column 'v' may have a decimal or a thous"),
        ("u;v\n1;2\n3;1.234\n", "line 3: '1.234' in column 'v' may have a decimal or a thous"),
        ("u;v\n1,5;1.234\n", "line 2: '1,5' in column 'u' has a comma where others have points"),
        ("u,v\n1,2\n3,1,234\n", "line 3: more cells than the header"),
        ("id,u\na,1\nb,2\nTotal,3\n", "line 4: 'Total' looks like a row of totals"),
        ("id,u,u\na,1,2\n", "2 columns are named 'u'"),
        ("id,u,,v\na,1,2,3\n", "the column after 'u' has no name"),
        ("5.1,3.5,setosa\n4.9,3,setosa\n", "line 1: numbers stand where the header should"),
        ("id\na\n", "no column of features"),
        pytest.param(LONG + "\nz,1,?\n", "line 303: '\\?' in column 'v'", id="late value"),
        pytest.param(LONG + 'y,1,"2\nz,3,4\n', "line 302: a quote is not closed", id="late quote"),
    ],
)
def test_errors(read, text, message):
    with pytest.raises(FormatError, match=message):
        read(text)


def test_frame_ids_come_from_a_column_or_the_index():
    assert_is_frame(feature_table_from(FRAME))
    assert_is_frame(feature_table_from(FRAME.reset_index(names="id")))


def test_frame_columns_of_any_type():
    frame = pd.DataFrame(
        {0: [1, 2], 1: [True, False], "kind": pd.Categorical(["x", None]), "junk": [[1], "a"]}
    )
    table = feature_table_from(frame, columns=["1", "0"], text_columns=["kind"])
    assert (table.values.tolist(), table.text) == ([[1, 1], [0, 2]], {"kind": ["x", ""]})


def test_an_array_is_not_copied():
    values = np.array(VALUES)
    table = feature_table_from(values, columns=["x1", "x2"])
    assert table.values is values
    assert (table.ids, feature_table_from(VALUES).names) == (["1", "2"], ("x1", "x2"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([[1, 2], [3, np.nan]], "row 2: the empty cell in column 'x2' is a missing value"),
        (np.ma.masked_equal([[1, 2]], 2), "row 1: the empty cell in column 'x2'"),
        (FRAME.replace(3, np.inf), "row 2: 'inf' in column 'v' is infinite"),
        (pd.DataFrame({"u": pd.array([1, None])}), "row 2: the empty cell in column 'u'"),
        (pd.DataFrame({"u": pd.to_datetime(["2024-01-02"])}), "column 'u' is not a number"),
        ([1, 2], "not 2-D"),
    ],
)
def test_errors_in_memory(data, message):
    with pytest.raises(FormatError, match=message):
        feature_table_from(data)
