"""Label tables, loss tables and sample sheets, as people save them."""

import gzip
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from seqdiscrim.errors import FormatError
from seqdiscrim.formats.keys import Coded
from seqdiscrim.formats.tables import Sample, layout, read_labels, read_loss, read_samples

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
PAIR = (["a", "b"], ["x", "y"])


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def labelled_rows(path):
    """The ids, labels and keys of groups."""
    table = read_labels(path, 200)
    rows = [row for chunk in table.index.chunks() for row in chunk if row["label"]]
    return (
        [table.index.id_of(row["row"]) for row in rows],
        [table.labels[row["label"]] for row in rows],
        [row["group"] for row in rows] if table.has_groups else None,
    )


def pairs(path):
    return labelled_rows(path)[:2]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("labels_excel.csv", PAIR),
        ("labels_qiime.tsv", PAIR),
        ("labels_trailing_tab.tsv", PAIR),
        ("labels_utf16.tsv", (["a"], ["x"])),
        ("labels_rownames.tsv", PAIR),
        ("labels_na.tsv", (["NA", "b"], ["NA", "None"])),
        ("labels_zeros.tsv", (["001", "01", "1e3"], ["1", "2", "1"])),
    ],
)
def test_sample_label_files(name, expected):
    assert pairs(INPUTS / name) == expected


@pytest.mark.parametrize(
    "content",
    [
        "id,label\ra,x\rb,y",
        "sep=;\r\nid;label\r\na;x\r\nb;y\r\n",
        '# made by hand, "quickly\nid,label\na,x\n# more, below\n#aside\nb,y\n',
        "Strains of 2024,,\n,,\n,id,label\n,a,x\n,,\n,b,y\n",
        "Exported,today\nid,label\na,x\nb,y\n",
        '"id", "label"\n "a" , "x" \n   \nb,y\n',
        "\ufeffid,label\na,x\n\ufeffid,label\nb,y\n",
        '"id" "label"\n"1" "a" "x"\n"2" "b" "y"\n',
        "id    label\na     x\nb     y\n",
        ",label\na,x\nb,y\n",
        "Class,Sequence ID\nx,>a\ny,>b\n",
        "accession,host\na,x\nb,y\n",
        "strain,label\na,x\nb,y\n",
        "seq_id,length,Group\na,5,x\nb,6,y\n",
        "name,id,class,label\nm,a,p,x\nn,b,q,y\n",
        "id,label\na,x\nc,\nd\nb,y\n",
        'id,label,note\na,x,"two,\nlines"\nb,y\n',
        gzip.compress(b"id,label\na,x\nb,y\n", mtime=0),
    ],
)
def test_forms_of_one_label_table(saved, content):
    assert labelled_rows(saved(content)) == (*PAIR, None)


@pytest.mark.parametrize("label", ["é", "°C", "Größe", "“K–12”"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_encodings(saved, encoding, label):
    assert pairs(saved(f"id\tlabel\r\na\t{label}\r\n".encode(encoding))) == (["a"], [label])


def test_one_accent_at_the_end_of_a_long_file(saved):
    text = "id,label\n" + "".join(f"s{i},x\n" for i in range(40_000)) + "z,é\n"
    assert pairs(saved(text.encode("cp1252")))[1][-2:] == ["x", "é"]


def test_labels_that_look_the_same_are_one(saved):
    assert pairs(saved("id,label\na,\xe9 1\nb,e\u0301\xa01\n"))[1] == ["\xe9 1"] * 2


def test_groups_follow_their_rows(saved):
    table = labelled_rows(saved("group,id,species\ng,a,x\nh,c,\n,b,y\n"))
    assert table == (*PAIR, [Coded.of(["g"]).keys()[0], 0])


def test_a_headerless_table_keeps_its_first_row(saved):
    assert pairs(saved("a,x\nb,y\nc,x\n")) == (["a", "b", "c"], ["x", "y", "x"])


@pytest.mark.parametrize("header", ["", "id,label\n", "Strains,\nname,class\n"])
def test_a_label_table_in_many_parts(saved, monkeypatch, header):
    monkeypatch.setattr(layout, "PART_BYTES", 64)
    ids, labels = [f"s{i}" for i in range(900)], [f"c{i // 7}" for i in range(900)]
    text = header + "".join(map("{},{}\n".format, ids, labels))
    assert pairs(saved(text)) == (ids, labels)
    above = header.count("\n")
    with pytest.raises(FormatError, match=f"line {902 + above}: id 's500' .* line {501 + above};"):
        pairs(saved(text + "\ns500,\n"))


def test_rows_above_the_header_are_pointed_out(saved, caplog):
    pairs(saved("c,z\nid,label\na,x\n"))
    assert "the header is line 2" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no table"),
        ("id,label\n", "no row has a label"),
        ("a,x\nb,y\n", "line 1: no 'id' column among 'a', 'x'"),
        ("id,host,site\na,x,y\n", "no 'label' column"),
        ("id,class,species\na,x,y\n", "'class', 'species' could each be 'label'"),
        ("id,label,label\na,x,y\n", "'label', 'label' could each be 'label'"),
        ("id,label\na,x\n\nb,y\n>a,x\n", "line 5: id 'a' is also in line 2"),
        ("id,label\n,\n>,\na,x\na,x\n", "line 5: id 'a' is also in line 4"),
        ("id,label\n" + "".join(f"s{i},s{i}\n" for i in range(201)), "over 200 labels, the limit"),
        ("id,label\na,x\n,y\n", "line 3: the id is empty"),
        ("id,label\na,x\nb,E. coli, K12\n", "line 3: more cells than the header"),
        ("id,label\na,x,note\nb,y,note\n", "line 2: more cells than the header"),
        ('id,label\na,"x\nb,y\n', "line 2: a quote is not closed"),
        ('id,label\na,"x\nb,y"\n', "line 2: column 'label' holds a tab, newline"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "neither text, xlsx nor Parquet"),
        (b"PK\x03\x04 cut", "not a readable workbook"),
    ],
)
def test_label_errors(saved, content, message):
    with pytest.raises(FormatError, match=message):
        pairs(saved(content))


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Strains"], [], ["ID", "Label"], [1.0, "x"], ["001", 2]):
        book.active.append(row)
    other = book.create_sheet("More")
    other.append(["Read me"])
    book.save(tmp_path / "book")
    assert pairs(tmp_path / "book") == (["1", "001"], ["x", "2"])
    other.append(["id", "label"])
    book.save(tmp_path / "book")
    with pytest.raises(FormatError, match=r"several sheets \('Sheet', 'More'\)"):
        pairs(tmp_path / "book")


def test_a_merged_label_serves_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in ([], [None, "id", "label"], [None, "a", "x"], [None, "b"], [None, "c", "y"]):
        book.active.append(row)
    book.active.merge_cells("C3:C4")
    book.save(tmp_path / "book")
    assert pairs(tmp_path / "book") == (["a", "b", "c"], ["x", "x", "y"])


def test_a_repeated_id_in_parquet_is_named_by_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "PART_BYTES", 64)
    table = pd.DataFrame({"id": ["", "a", "b", "c", "d", "b"], "label": ["", *"xyxyx"]})
    table.to_parquet(tmp_path / "table")
    with pytest.raises(FormatError, match="row 6: id 'b' is also in row 3"):
        pairs(tmp_path / "table")


def test_labels_in_parquet(tmp_path):
    pd.DataFrame({"label": [1, 2]}, index=["a", "b"]).to_parquet(tmp_path / "table")
    assert pairs(tmp_path / "table") == (["a", "b"], ["1", "2"])


@pytest.mark.parametrize(
    "content",
    [
        "true,A,B\nA,0,1.5\nB,5,0\n",
        "TRUE,a,b\nA,0,1.5\nB,5,0\n",
        ",B,A\nB,0,5\nA,1.5,0\n",
        "A\tB\nA\t0\t1.5\nB\t5\t0\n",
        "Costs;;\n;A;B\nA;0;1,5\nB;5;0\n",
    ],
)
def test_forms_of_one_loss_table(saved, content):
    assert read_loss(saved(content)) == {"A": {"A": 0, "B": 1.5}, "B": {"A": 5, "B": 0}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",A,C\nA,0,1\nB,5,0\n", "no column 'B' among 'A', 'C'"),
        ("A,0,1\nB,5,0\n", "name each class once in both"),
        (",A,B\nA,0,1\nA,5,0\n", "line 3: class 'A' is also in line 2"),
        (",A,B\nA,,1\nB,5,0\n", "line 2: the empty cell in column 'A' is a missing value"),
    ],
)
def test_loss_errors(saved, content, message):
    with pytest.raises(FormatError, match=message):
        read_loss(saved(content))


@pytest.mark.parametrize(
    "header", ["sample,path,mate", "Sample ID,fastq_1,fastq_2", "name,fq1,fq2", "id,File,R2"]
)
def test_sample_sheet(saved, tmp_path, header):
    sheet = saved(f"{header}\n01,a b.fq,/reads/a2.fq\nNA,~/c.fq,\n")
    assert read_samples(sheet) == [
        Sample("01", tmp_path / "a b.fq", Path("/reads/a2.fq")),
        Sample("NA", Path.home() / "c.fq", None),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sample,path\na,1.fq\na,2.fq\n", "line 3: sample 'a' is also in line 2"),
        ("sample,path\na,1.fq\nb,\n", "line 3: sample 'b' has no path"),
        ("a,1.fq\nb,2.fq\n", "no 'sample' column"),
        ("sample,path\n", "lists no samples"),
    ],
)
def test_sample_sheet_errors(saved, content, message):
    with pytest.raises(FormatError, match=message):
        read_samples(saved(content))
