"""The FASTA and FASTQ scanner, against Biopython, with records cut across blocks."""

import io
import string

import pytest
from Bio import SeqIO
from hypothesis import given, settings
from hypothesis import strategies as st

from seqdiscrim import FormatError
from seqdiscrim.formats.sequences import read_sequences
from seqdiscrim.parallel import Workers
from tests.formats.reading import block_sizes, items, normal, read

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)

VISIBLE = string.ascii_letters + string.digits + string.punctuation
line_ends = st.sampled_from(["\n", "\r\n", "\r"])
sizes = st.tuples(st.sampled_from([1, 3, 31, 64, 500]), st.integers(1, 100))
stretches = st.one_of(
    st.text("ACGTacgt", max_size=9).map(lambda text: text * 9), st.text("ACGUNRYnu-", max_size=5)
)


@st.composite
def records(draw, is_fastq):
    """One record's lines."""
    header = draw(st.text(VISIBLE + "µ菌", min_size=1, max_size=8))
    header += draw(st.sampled_from(["", " a >b @c", "\tx", " " + "long " * 20]))
    letters = "".join(draw(st.lists(stretches, max_size=4)))
    width = draw(st.sampled_from([1, 7, 32, 60, 1000]))

    def wrapped(text):
        return [text[at : at + width] for at in range(0, len(text), width)] or [""]

    if not is_fastq:
        return [">" + header, *wrapped(letters)]
    scores = (draw(st.text("I@+>#;", min_size=1, max_size=5)) * len(letters))[: len(letters)]
    plus = draw(st.sampled_from(["+", "+" + header]))
    return ["@" + header, *wrapped(letters), plus, *wrapped(scores)]


files = st.booleans().flatmap(lambda is_fastq: st.lists(records(is_fastq), min_size=1, max_size=6))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("scanner") / "records"


@quick
@given(files, line_ends, st.booleans(), sizes, st.sampled_from([1, 2]))
def test_records_are_those_of_biopython(path, file, line_end, ends_line, sizes, threads):
    lines = [line for record in file for line in record]
    kind = "fasta" if lines[0][0] == ">" else "fastq"
    reference = SeqIO.parse(io.StringIO("\n".join([*lines, ""])), kind)
    path.write_bytes((line_end.join(lines) + line_end * ends_line).encode())
    with block_sizes(*sizes):
        assert read(path, threads) == [(each.id, normal(each.seq)) for each in reference]


@quick
@given(files, line_ends, sizes)
def test_kept_text_is_each_record_as_it_was(path, file, line_end, sizes):
    texts = [line_end.join([*record, ""]).encode() for record in file]
    path.write_bytes(b"".join(texts))
    with block_sizes(*sizes), Workers(1) as workers:
        batches = list(read_sequences(path, workers, keep_text=True))
    assert [text for batch in batches for text in items(batch.texts)] == texts
    assert [text for batch in batches for text in batch.headers()] == [
        record[0][1:].strip() for record in file
    ]


@quick
@given(files, line_ends, sizes, st.sampled_from([1, 2]), st.booleans())
def test_a_late_fault_names_its_line(path, file, line_end, sizes, threads, lacks_id):
    before = [line for record in file for line in record] * 3
    mark = before[0][0]
    fault = [mark + " "] if lacks_id else [mark + "bad", "ACGT", "AC%GT"]
    path.write_bytes(line_end.join([*before, *fault, *before]).encode())
    cause = "no id" if lacks_id else "'%' is inside the sequence of 'bad'"
    with block_sizes(*sizes), pytest.raises(FormatError, match=cause) as caught:
        read(path, threads)
    assert caught.value.line == len(before) + len(fault)


@pytest.mark.parametrize("block", [5, 1000])
def test_fastq_cut_anywhere_is_refused_or_ends_with_a_whole_record(path, block):
    first, second = b"@a x\nACGT\n+\n@III\n", b"@b\nGGCC\nA\n+b\n+III\nI\n"
    whole = {}
    for count, end in enumerate([len(first), len(first + second)], 1):
        whole[end - 1] = whole[end] = [("a", "ACGT"), ("b", "GGCCA")][:count]
    for end in range(1, len(first + second) + 1):
        path.write_bytes((first + second)[:end])
        with block_sizes(block, 4):
            if end in whole:
                assert read(path) == whole[end]
            else:
                with pytest.raises(FormatError):
                    read(path)


@pytest.mark.parametrize(
    "scores",
    ["@III\nGGGG\n+III\nIIII\n", "@III\nGGGG\n+\n", "@III\nGGGG\n+\n#two\n", "@III\nGGGG\n+\n\n"],
)
def test_wrapped_scores_that_look_like_a_record_are_no_border(path, scores):
    letters = "C" * len(scores.partition("#")[0].replace("\n", ""))
    plain = "@one\nACGT\n+\nIIII\n"
    path.write_bytes(f"{plain * 100}@odd{' ' * 60}\n{letters}\n+\n{scores}{plain * 3}".encode())
    expected = [*[("one", "ACGT")] * 100, ("odd", letters), *[("one", "ACGT")] * 3]
    for block in range(len(plain) * 103, len(plain) * 109):
        with block_sizes(block, 4):
            assert read(path) == expected


@pytest.mark.parametrize("block", range(1, 40, 3))
def test_indented_fastq_lines_do_not_move_block_borders(path, block):
    path.write_bytes(b"@a\nACGT\n +\n@III\n" + b"@b\nAC\n+\nII\n" * 3)
    with block_sizes(block, 4):
        assert read(path) == [("a", "ACGT"), *[("b", "AC")] * 3]
