"""Paired reads, and the files of each class."""

import random
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

import seqdiscrim as sd
from seqdiscrim.composition.features import FeatureSet
from seqdiscrim.formats import shelf, split
from seqdiscrim.formats.pairs import join_mates
from seqdiscrim.formats.sequences import read_sequences
from seqdiscrim.formats.split import file_stems
from seqdiscrim.parallel import Workers
from tests.formats.reading import block_sizes


def fastq(name, letters):
    return f"@{name}\n{letters}\n+\n{'I' * len(letters)}\n"


@pytest.fixture
def mates(tmp_path):
    """Two files, and their records as text."""
    rng, records = random.Random(0), {}
    for mate in (1, 2):
        reads = [rng.choices(rng.choice(["AGGCT", "ATTC"]), k=rng.randrange(90)) for _ in range(40)]
        texts = [fastq(f"r{number}/{mate} x", "".join(read)) for number, read in enumerate(reads)]
        records[tmp_path / f"{mate}.fq"] = texts
        (tmp_path / f"{mate}.fq").write_text("".join(texts))
    return records


@pytest.mark.parametrize("block", [50, 700, 10_000])
def test_a_pair_counts_the_words_of_both_mates_and_none_between(mates, block):
    features = FeatureSet.parse("bases,kmer:4,codon:frames")
    with block_sizes(block, 10), Workers(2) as workers:
        pairs = list(join_mates(*(read_sequences(path, workers) for path in mates)))
    found = np.vstack([features.table(batch.sequences, counts=True) for batch in pairs])
    first, second = (sd.extract_features(path, features.names, counts=True) for path in mates)
    np.testing.assert_array_equal(found, first.to_numpy() + second.to_numpy())
    assert [name for batch in pairs for name in batch.ids.decode()] == [f"r{n}" for n in range(40)]
    assert np.concatenate([batch.lengths for batch in pairs]).tolist() == list(found[:, :4].sum(1))


@pytest.mark.parametrize("changed", [0, 1])
@pytest.mark.parametrize(
    ("kept", "cause"), [(slice(-1), "more reads .* 'r39"), (slice(1, None), "same ids")]
)
def test_mates_out_of_step_are_refused(mates, changed, kept, cause):
    path = list(mates)[changed]
    path.write_text("".join(mates[path][kept]))
    with pytest.raises(sd.DataError, match=cause):
        sd.load().classify(list(mates), paired=True)


@pytest.fixture(params=["short", "some long", "all long"])
def record_sizes(request, monkeypatch):
    """Treat reads as chromosomes are treated."""
    if request.param != "short":
        monkeypatch.setattr(shelf, "_BYTES_IN_MEMORY", 100)
        monkeypatch.setattr(split, "_MOST_BYTES_COPIED", 120 if "some" in request.param else 10)


@pytest.mark.usefixtures("record_sizes")
@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("compression", [None, "gz", "bz2", "xz", "zst"])
def test_each_record_goes_unchanged_to_its_class(mates, paired, compression, tmp_path):
    model, folder, paths = sd.load(), tmp_path / "split", list(mates)[: 1 + paired]
    options = {"paired": paired, "min_typicality": 0, "min_length": 60}
    with block_sizes(1000, 10):
        model.write_calls(
            paths, tmp_path / "calls", split_dir=folder, split_compression=compression, **options
        )
    classes = model.classify(paths, **options)["class"]
    assert set(classes) == {"A", "B", "unclassified"}
    expected = {
        f"{name}{mate}.fastq{f'.{compression}' if compression else ''}": "".join(
            np.array(mates[path])[classes == name]
        )
        for name in set(classes)
        for path, mate in zip(paths, [".R1", ".R2"] if paired else [""], strict=True)
    }
    for path in folder.iterdir():
        with xopen(path, threads=0) as file:
            assert file.read() == expected.pop(path.name)
    assert not expected


def test_file_names_keep_what_they_can():
    labels = ["E. coli", "E._coli", "../up", "-rf", "nul", "Bär", "bär", "a.R1"]
    stems = ["E._coli_2", "E._coli", "_._up", "_rf", "_nul", "Bär", "bär_2", "a_R1"]
    assert file_stems(labels) == stems


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("aA_2./\\ -$*\n𝒜", min_size=1, max_size=80), unique=True))  # noqa: RUF001
def test_file_names_are_safe_and_distinct(labels):
    stems = file_stems(labels)
    assert len({stem.casefold() for stem in stems}) == len(labels)
    for stem in stems:
        assert re.fullmatch(r"\w[\w.+-]*", stem) and len(f"{stem}.R1.fastq.bz2".encode()) <= 255
