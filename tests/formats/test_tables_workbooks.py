"""Workbooks that are read in pieces, in the dialects of XML that their writers use."""

import datetime
import io
import re
import zipfile

import openpyxl
import pytest

from seqdiscrim.errors import FormatError
from seqdiscrim.formats.tables import xlsx_pieces
from seqdiscrim.formats.tables.layout import read_grid

SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
COUNT, FIRST_LINE = 300, 3
COLUMNS = {
    "id": [f"<row {number}> & µ" for number in range(COUNT)],
    "day": ["2020-02-29"] * COUNT,
    "x": [str(number + 0.5) for number in range(COUNT)],
    "label": ["abc"[number // 100] for number in range(COUNT)],
}


@pytest.fixture(params=["whole", "in pieces"])
def either_way(request, monkeypatch):
    if request.param == "in pieces":
        monkeypatch.setattr(xlsx_pieces, "_BYTES_WORTH_CUTTING", 0)
        monkeypatch.setattr(xlsx_pieces, "_PIECE_BYTES", 101)
        monkeypatch.setattr(xlsx_pieces, "_PIECE_CELLS", 35)


def example():
    """A table away from the corner, whose labels are merged down a hundred rows each."""
    book = openpyxl.Workbook()
    book.active.append([])
    book.active.append([None, *COLUMNS])
    for name, _, x, label in zip(*COLUMNS.values(), strict=True):
        book.active.append([None, name, datetime.date(2020, 2, 29), float(x), label])
    for top in range(FIRST_LINE, COUNT, 100):
        book.active.merge_cells(f"E{top}:E{top + 99}")
    return book


def members(book):
    book.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def saved(files, path):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def with_shared_strings(files):
    """As Excel saves text. Each string is in two styles, with a phonetic hint."""
    items = ["<si/>"]

    def share(cell):
        text = cell[1]
        runs = f"<r><t></t></r><r><t>{text}</t></r><rPh sb='0' eb='1'><t>hint</t></rPh>"
        items.append(f"<si>{runs}</si>")
        return f't="s" s="0"><v>{len(items) - 1}</v>'

    sheet = re.sub(r't="inlineStr"><is><t>(.*?)</t></is>', share, files[SHEET])
    assert len(items) > COUNT
    return files | {SHEET: sheet, STRINGS: f'<sst xmlns="{MAIN}">{"".join(items)}</sst>'}


DIALECTS = {
    "plain": lambda xml: xml,
    "prefixed": lambda xml: re.sub("<(/?)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    "single quotes": lambda xml: xml.replace('"', "'"),
    "indented": lambda xml: re.sub("<(row|c|v|si|/row)\\b", r"\n  <\1", xml),
    "empty strings": lambda xml: xml.replace("</row>", '<c t="s"/><c t="s"><v/></c></row>'),
    "formulas": lambda xml: xml.replace("<v>", "<f>A1</f><v>"),
    "counted rows": lambda xml: re.sub(
        r' r="[A-Z]*\d\d+"', "", xml.replace('<c r="B', '<c/><c r="B')
    ),
}


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("strings", [dict, with_shared_strings])
def test_every_cell_and_line_number_is_read(either_way, strings, dialect, tmp_path):
    files = strings(members(example()))
    for name in files.keys() & {SHEET, STRINGS}:
        files[name] = DIALECTS[dialect](files[name])
    grid = read_grid(saved(files, tmp_path / "book"))
    assert {name: grid.text(place) for place, name in enumerate(grid.names)} == COLUMNS
    assert grid.lines.tolist() == list(range(FIRST_LINE, FIRST_LINE + COUNT))


def test_the_table_is_told_from_other_sheets(either_way, tmp_path):
    book = example()
    book.create_sheet("Empty", 0)
    book.create_sheet("Notes")["A1"] = "Read me"
    book.create_sheet("Hidden").append(["id", "label"])
    book["Hidden"].sheet_state = "hidden"
    book.save(tmp_path / "book")
    assert read_grid(tmp_path / "book").text(0) == COLUMNS["id"]
    late = book.create_sheet("Late")
    late["A1"].number_format = "0.0"  # A piece with no value comes first.
    late["A500"], late["B500"] = "id", "label"
    book.save(tmp_path / "book")
    with pytest.raises(FormatError, match=r"several sheets \('Sheet', 'Late'\)"):
        read_grid(tmp_path / "book")


def test_a_space_typed_in_the_farthest_cell_changes_nothing(tmp_path):
    book = example()
    book.active["XFD1048576"] = " "
    book.save(tmp_path / "book")
    assert read_grid(tmp_path / "book").text(3) == COLUMNS["label"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda files: files | {SHEET: files[SHEET][:-2000]},
        lambda files: files | {STRINGS: files[STRINGS].replace("<si/>", "")},
        lambda files: {name.replace("sheet1", "other"): text for name, text in files.items()},
    ],
    ids=["a cut sheet", "a string too few", "a missing sheet"],
)
def test_damage_is_named(either_way, damage, tmp_path):
    with pytest.raises(FormatError, match="not a readable workbook"):
        read_grid(saved(damage(with_shared_strings(members(example()))), tmp_path / "book"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data.replace(b"<v>7.5<", b"<v>8.5<"),
        lambda data: b"stules.xml".join(data.rsplit(b"styles.xml", 1)),
        lambda data: data[:-3] + b"\x7f" + data[-2:],
    ],
    ids=["a digit", "the name of the file that marks dates", "the offset of the directory"],
)
def test_a_changed_byte_is_found(either_way, damage, tmp_path):
    path = saved(members(example()), tmp_path / "book")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(FormatError, match="not a readable workbook"):
        read_grid(path)


def test_an_opendocument_sheet_is_named_as_such(tmp_path):
    table = '<table:table table:name="Sheet"></table:table>'
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:document-content>{table}</office:document-content>",
    }
    with pytest.raises(FormatError, match="an OpenDocument sheet; save it as xlsx"):
        read_grid(saved(files, tmp_path / "book"))
