"""Every kind of data and label that the library takes gives the same answer."""

import io

import numpy as np
import pandas as pd
import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import seqdiscrim as sd
from tests.analysis.examples import LABELS, QUERIES, TRAIN, iris, labels, model, sequences_of

NAMED = sequences_of(QUERIES)
RECORDS = [SeqRecord(Seq(letters), name) for name, letters in NAMED.items()]


@pytest.mark.parametrize(
    "data",
    [
        lambda: str(QUERIES),
        lambda: [QUERIES],
        lambda: QUERIES.parent.glob("queries.*"),
        lambda: RECORDS,
        lambda: (record for record in RECORDS),
        lambda: SeqIO.parse(QUERIES, "fasta"),
        lambda: SeqIO.to_dict(RECORDS),
        lambda: NAMED,
        lambda: {name: letters.lower().encode() for name, letters in NAMED.items()},
        lambda: pd.Series(NAMED),
    ],
)
def test_named_sequences(data):
    pd.testing.assert_frame_equal(model().classify(data()), model().classify(QUERIES))


@pytest.mark.parametrize(
    "arguments",
    [
        {"sequences": list(NAMED.values())},
        {"sequences": np.array(list(NAMED.values()))},
        {"data": [Seq(letters) for letters in NAMED.values()]},
        {"data": [SeqRecord(Seq(letters)) for letters in NAMED.values()]},
    ],
)
def test_sequences_without_ids_are_numbered(arguments):
    calls = model().classify(**arguments)
    assert list(calls.index) == [str(number + 1) for number in range(len(NAMED))]
    pd.testing.assert_frame_equal(
        calls.set_axis(list(NAMED)), model().classify(NAMED), check_names=False
    )


@pytest.mark.parametrize(
    "arguments", [{"data": RECORDS[0]}, {"data": RECORDS[0].seq}, {"sequences": NAMED["query_01"]}]
)
def test_a_single_sequence_is_not_taken_letter_by_letter(arguments):
    assert list(model().classify(**arguments)["length"]) == [len(RECORDS[0])]


def test_several_files_follow_one_another():
    calls = model().classify([QUERIES, TRAIN], with_file=True)
    assert list(calls.index) == [*NAMED, *labels().index]
    assert list(calls["file"]) == [str(QUERIES)] * len(NAMED) + [str(TRAIN)] * 120


@pytest.mark.parametrize("nothing", [[], {}])
def test_no_sequences_give_an_empty_table(nothing):
    calls = model().classify(nothing)
    assert calls.empty and list(calls.columns) == list(model().classify(NAMED).columns)


def test_batches_add_up_to_the_whole():
    batches = list(model().classify_batches([QUERIES, TRAIN]))
    assert len(batches) > 1
    pd.testing.assert_frame_equal(pd.concat(batches), model().classify([QUERIES, TRAIN]))


@pytest.mark.parametrize(
    "given",
    [
        str(LABELS),
        labels()[::-1],
        labels().to_dict(),
        labels().to_frame(),
        labels().reset_index()[::-1],
        labels().reset_index(drop=True),
        labels().tolist(),
        labels().to_numpy(),
        labels().astype("category"),
    ],
    ids=lambda given: type(given).__name__,
)
def test_labels(given):
    trained = sd.train(TRAIN, given, method="linear")
    pd.testing.assert_frame_equal(trained.classify(NAMED), model().classify(NAMED))


def test_whole_numbers_are_labels_and_a_gap_is_none(caplog):
    numbers = pd.Series([None] + [1] * 49 + [2] * 50 + [10] * 50)
    trained = sd.train(iris().drop(columns="label"), numbers, priors={1: 0.2, 2: 0.3, 10: 0.5})
    assert [(row["class"], row["rows"], row["prior"]) for row in trained.inspect()["classes"]] == [
        ("1", 49, 0.2),
        ("10", 50, 0.5),
        ("2", 50, 0.3),
    ]
    assert "Left out 1 of 150" in caplog.text


def test_an_array_serves_as_a_frame_does():
    table = iris()
    rows = table.drop(columns="label").to_numpy()
    expected = sd.train(table).classify(table[table.columns[::-1]])
    calls = sd.train(rows, table["label"]).classify(rows)
    np.testing.assert_allclose(calls["posterior"], expected["posterior"])


def test_a_shuffled_frame_is_joined_to_its_labels_by_index():
    table = iris()
    trained = sd.train(table.drop(columns="label"), table["label"].sample(frac=1, random_state=0))
    assert (trained.classify(table)["best"].to_numpy() != table["label"]).sum() == 3


def test_features_count_words_without_ambiguous_letters():
    table = sd.extract_features(sequences=["GGNNNNAT", "acgu"], features=["gc", "bases:AT"])
    assert table.to_dict("list") == {"GC": [0.5, 0.5], "A": [0.25, 0.25], "T": [0.25, 0.25]}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: model().classify(), "either data"),
        (lambda: model().classify(QUERIES, sequences=["ACGT"]), "either data"),
        (lambda: model().classify("ACGT" * 500), "sequences="),
        (lambda: model().classify(["ACGT" * 5, "TTGA" * 5]), "sequences="),
        (lambda: model().classify(42), "from int"),
        (lambda: model().classify([42]), "not a sequence"),
        (lambda: model().classify(io.StringIO(">a\nACGT\n")), "open file"),
        (lambda: model().classify([QUERIES, RECORDS[0]]), "paths or records"),
        (lambda: model().classify(NAMED, paired=True), "for files"),
        (lambda: model().classify(NAMED, threads=0), "at least 1"),
        (lambda: model().classify(NAMED, score=True), "unknown option 'score'"),
        (lambda: model().scan(NAMED, scores=True), "unknown option 'scores'"),
        (lambda: model("auto").classify(iris()), "classify the sequences"),
        (lambda: sd.train(iris()).classify(NAMED), "trained on a table"),
        (lambda: sd.train(TRAIN), "need labels"),
        (lambda: sd.train(TRAIN, 7), "dict or a list"),
        (lambda: sd.train(TRAIN, LABELS, shrink=None), "unknown option 'shrink'"),
        (lambda: sd.evaluate(TRAIN, LABELS, folds=3), "unknown option 'folds'"),
        (lambda: sd.extract_features(iris()), "from sequences"),
    ],
)
def test_misuse(call, words):
    with pytest.raises(sd.UsageError, match=words):
        call()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (labels().tolist()[1:], "fewer labels"),
        ([*labels(), "alpha"], "more labels"),
        (pd.concat([labels(), labels()[:1]]), "repeated"),
        (["a\tb", *labels()[1:]], "control character"),
    ],
)
def test_labels_that_do_not_fit(given, words):
    with pytest.raises(sd.DataError, match=words):
        sd.train(TRAIN, given, method="linear")


def test_every_public_name_exists():
    assert all(callable(getattr(sd, name)) for name in dir(sd))
    assert not hasattr(sd, "classify")


@pytest.mark.parametrize("twin", ["E. Coli", "E.  coli", "E. coli.", "\uff25. coli"])
def test_labels_that_are_nearly_the_same_are_pointed_out(twin, caplog):
    sd.train(np.arange(12.0)[:, None] % 5, ["E. coli", twin, "other"] * 4)
    assert f"{twin!r}" in caplog.text and "'other'" not in caplog.text
