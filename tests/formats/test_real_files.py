"""Sequence files as people save them, and other files given by mistake."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

from seqdiscrim import FormatError
from tests.formats.reading import read
from tests.formats.test_sample_files import INPUTS

FASTA = ">a one\nACGT\nAC\n>b\nGGCC\n"
FASTQ = "@a one\nACGTAC\n+\nIIIIII\n@b\nGGCC\n+\nIIII\n"
RECORDS = [("a", "ACGTAC"), ("b", "GGCC")]
GENBANK = (INPUTS / "plain.gb").read_bytes()
MEGABYTE = 1 << 20


def tar_of(content):
    packed, member = io.BytesIO(), tarfile.TarInfo("records")
    member.size = len(content)
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zip_of(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("records", content)
    return packed.getvalue()


def with_damaged_second_stream(compress):
    return compress(FASTA.encode()) + b"?" + compress(FASTA.encode() * 9)[1:]


READABLE = {
    "trailing tabs": FASTA.replace("\n", "\t\t\r\n").encode(),
    "no-break spaces": FASTA.replace(" ", "\xa0").replace("GGCC", "GG\xa0CC").encode(),
    "joined with marks": FASTA.replace(">", "\ufeff>").encode(),
    "DOS end of file": FASTA.encode() + b"\x1a",
    "long first comment": b"#" + b"x" * 5 * MEGABYTE + b"\n" + FASTA.encode(),
    "long inner comment": FASTA.replace("AC\n", f";{'x' * 5 * MEGABYTE}\nAC\n").encode(),
    "Latin-1 description": FASTA.replace("one", "Müller µ").encode("latin-1"),
    "a tar's magic in a header": FASTA.replace("one", "x" * 253 + "mustard").encode(),
    **{
        f"{name} in {encoding}": text.encode(encoding)
        for name, text in {"FASTA": FASTA, "FASTQ": FASTQ}.items()
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
    },
}
REFUSED = {
    "quoted": (b'">a one, two"\nACGT\n', "spreadsheet"),
    "quoted later": (b'>a\nACGT\n">b one, two"\nACGT\n', "line 3: .*spreadsheet"),
    "trailing commas": (FASTA.replace("\n", ",,\n").encode(), "line 2: .*spreadsheet"),
    "title": (b"\nMy genes\n" + FASTA.encode(), "line 2: .*should start here"),
    "RTF": (b"{\\rtf1\\ansi\n" + GENBANK, "rich text"),
    "Word 97": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "Word"),
    "zip": (zip_of(GENBANK * 2), "zip archive"),
    "tar": (gzip.compress(tar_of(GENBANK * 2)), "tar archive"),
    "SAM": (b"@HD\tVN:1.6\n@SQ\tSN:c\tLN:9\n", "samtools"),
    "BAM": (gzip.compress(b"BAM\x01" + bytes(8)), "samtools"),
    "GFF": (b"##gff-version 3\nc\t.\tCDS\t1\t3\t.\t+\t0\t.\n##FASTA\n>c\nATG\n", "##FASTA"),
    "web page": (b"\n<!DOCTYPE html>\n<html>", "web page"),
    "gzip twice": (gzip.compress(gzip.compress(FASTA.encode())), "compressed twice"),
    "damaged bz2 stream": (with_damaged_second_stream(bz2.compress), "damaged"),
    "damaged xz stream": (with_damaged_second_stream(lzma.compress), "damaged"),
    "zeros after a crash": (FASTA.encode() + bytes(4096), "line 6: the byte 0x00"),
    "numbered protein": (b">p\n1 MKVLEFIPQL 11 AAGGCCTTAA\n", "protein"),
    "modified protein": (b">p\nMKV[+80]LEF\n", r"line 2: '\['"),
    "protein GenBank": (GENBANK.replace(b"atggcattga", b"mkvlefipql"), "protein"),
    "first LOCUS damaged": (b" " + GENBANK * 2, "line 8: .*belongs to no"),
    "GenBank cut in LOCUS": (GENBANK + b"LOC", "line 11: .*belongs to no"),
    "GenBank lacking a line": (GENBANK.replace(b" ccggttaa", b""), "length 18, but has 10"),
    "FASTQ after FASTA": ((FASTA + FASTQ).encode(), "line 6: .*mixed"),
    "FASTA after FASTQ": ((FASTQ + FASTA).encode(), "line 9: a header should start"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "file").write_bytes(content)
        return tmp_path / "file"

    return save


@pytest.mark.parametrize("name", READABLE)
def test_it_reads_as_the_clean_file(name, saved):
    assert read(saved(READABLE[name])) == RECORDS


@pytest.mark.parametrize("name", REFUSED)
def test_the_refusal_names_the_cause(name, saved):
    content, cause = REFUSED[name]
    with pytest.raises(FormatError, match=cause):
        read(saved(content))


def test_an_empty_read_is_kept(saved):
    assert read(saved(b"@e\n\n+\n\n" + FASTQ.encode())) == [("e", ""), *RECORDS]


@pytest.mark.parametrize("position", [b"        1 ", b"100000021 ", b"1000000021 ", b"1 ", b"\t"])
def test_genbank_letters_are_found_behind_any_position(saved, position):
    assert read(saved(GENBANK.replace(b"        1 ", position))) == [("a", "ATGGCATTGACCGGTTAA")]


def test_a_genbank_release_has_a_preamble(saved):
    preamble = b"GBBCT1.SEQ   Genetic Sequence Data Bank\n\n   1 loci\n\n"
    assert read(saved((preamble + GENBANK) * 2)) == [("a", "ATGGCATTGACCGGTTAA")] * 2


def test_sequences_on_their_header_lines_are_pointed_out(saved, caplog):
    assert read(saved(b">a\tACGT\n>b\tGGCC\n")) == [("a", ""), ("b", "")]
    assert "holds no sequence" in caplog.text


def test_five_percent_of_foreign_letters_are_ambiguous_and_more_are_protein(saved, caplog):
    assert read(saved(b">a\nE" + b"A" * 19)) == [("a", "N" + "A" * 19)]
    assert "1 letters are in no nucleotide code" in caplog.text
    with pytest.raises(FormatError, match="protein"):
        read(saved(b">a\nE" + b"A" * 18))
