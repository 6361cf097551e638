"""Sequence models against their tables, model files, and the built-in model."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import seqdiscrim as sd
from seqdiscrim.defaults import ALL_METHODS, METHODS
from tests.analysis.examples import (
    CONTEST,
    QUERIES,
    ROOT,
    TRAIN,
    contest_expected,
    dna,
    iris,
    labels,
    model,
    sequences_of,
)

# Reads that are short for their features are scored word by word, and the rest from their counts.
READS = {f"read{i}": dna(20, seed=i) + "N" * (i % 3) + dna(15, seed=[i, 1]) for i in range(30)}
LONG = {f"long{i}": dna(20_000, seed=i) for i in range(3)}


def assert_scores_match_the_table(method, features, lengths=(READS, LONG), **options):
    from_table = sd.train(sd.extract_features(TRAIN, features), labels(), method=method, **options)
    for queries in lengths:
        calls = model(method, features, **options).classify(queries, scores=True)
        expected = from_table.classify(sd.extract_features(queries, features), scores=True)
        compared = expected.filter(regex="^(best|posterior|p_|d2_)")
        pd.testing.assert_frame_equal(calls[compared.columns], compared, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    "features",
    [
        *("bases", "bases:ATC", "gc", "kmer:2", "kmer:3", "canonical:3", "codon", "codon:2"),
        *("amino", "gc,canonical:2,amino"),
    ],
)
def test_each_feature_scores_as_its_table_does(features):
    assert_scores_match_the_table("linear", features)


@pytest.mark.parametrize("features", ["codon:frames", "rscu", "canonical:5", "bases,kmer:5"])
def test_a_diagonal_rule_scores_as_its_table_does(features):
    assert_scores_match_the_table("diaglinear", features)


def test_rscu_scores_as_its_table_does():
    # A read that lacks an amino acid is outside the span of the training rows, where the score
    # depends on which of the dependent columns was left out.
    assert_scores_match_the_table("linear", "rscu", [LONG])


@pytest.mark.parametrize("method", METHODS)
def test_each_rule_scores_as_on_a_table(method):
    assert_scores_match_the_table(method, "kmer:2")


def test_a_selected_rule_scores_as_on_a_table():
    assert_scores_match_the_table("linear", "kmer:3", select="stepwise")


def test_calls_are_scikit_learns():
    peer = LinearDiscriminantAnalysis().fit(
        sd.extract_features(TRAIN, "kmer:2").iloc[:, 1:], labels()
    )
    expected = peer.predict(sd.extract_features(READS, "kmer:2").iloc[:, 1:])
    assert list(model("linear", "kmer:2").classify(READS)["best"]) == list(expected)


@pytest.mark.parametrize("method", ALL_METHODS)
def test_a_saved_model_gives_the_same_calls_and_explanation(method, tmp_path):
    trained = model(method)
    trained.save(tmp_path / "model.npz")
    loaded = sd.load(tmp_path / "model.npz")
    assert repr(loaded) == f"<seqdiscrim.Model: {method}, 3 classes>"
    pd.testing.assert_frame_equal(
        *(each.classify(QUERIES, scores=True) for each in (loaded, trained)), check_exact=True
    )
    assert json.loads(json.dumps(loaded.inspect(), allow_nan=False)) == trained.inspect()


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_table_model_gives_the_same_calls(method, tmp_path):
    trained = sd.train(iris(), method=method)
    trained.save(tmp_path / "model.npz")
    calls = sd.load(tmp_path / "model.npz").classify(iris(), scores=True)
    pd.testing.assert_frame_equal(calls, trained.classify(iris(), scores=True), check_exact=True)


@pytest.mark.parametrize(
    "options", [{"method": "diaglinear"}, {"method": "diagquadratic"}, {"shrinkage": 0.5}]
)
def test_tests_of_the_means_do_not_depend_on_the_rule(options):
    sections, plain = sd.train(iris(), **options).inspect(), sd.train(iris()).inspect()
    assert sections.keys() == plain.keys()
    for name in ("equal_means", "canonical_tests", "variables", "hotelling"):
        pd.testing.assert_frame_equal(
            *(pd.json_normalize(each[name]) for each in (sections, plain))
        )


def test_a_selected_model_is_explained_by_its_own_features():
    sections = sd.train(iris(), select="forward", f_enter=40).inspect()
    chosen = sd.train(iris(), columns=["sw", "pl"]).inspect()
    assert sections.keys() == chosen.keys() | {"selection"}
    assert sections["equal_means"] == pytest.approx(chosen["equal_means"])


def test_the_built_in_model_is_what_its_script_builds():
    rebuilt = runpy.run_path(str(ROOT / "data" / "build_model.py"))["build"]()
    queries = sequences_of(QUERIES) | READS
    pd.testing.assert_frame_equal(
        *(each.classify(queries, scores=True) for each in (sd.load(), rebuilt)), rtol=1e-8
    )


@pytest.mark.parametrize("name", ["artificial", "natural"])
def test_the_built_in_model_gives_the_contests_answers(name):
    expected = contest_expected(name)
    same_bases = ["".join(base * row[base] for base in "ACGT") for _, row in expected.iterrows()]
    calls = sd.load().classify(sequences=same_bases, scores=True)
    np.testing.assert_allclose(
        calls[["p_A", "d2_A", "d2_B"]],
        expected[["linear_p_A", "pooled_d2_A", "pooled_d2_B"]],
        rtol=1e-8,
        atol=1e-12,
    )


def test_the_built_in_model_takes_a_table_of_fractions():
    calls = sd.load().classify(CONTEST / "natural.tsv", table=True)
    expected = contest_expected("natural")["linear_typicality"]
    np.testing.assert_allclose(calls["typicality"], expected, rtol=1e-8, atol=1e-12)


def test_a_model_of_cds_codons_reads_only_the_genes():
    genes = {name: letters[:450] for name, letters in sequences_of(TRAIN).items()}
    gene = SeqFeature(SimpleLocation(100, 550), "CDS")
    records = [
        SeqRecord(Seq("A" * 100 + each), name, features=[gene]) for name, each in genes.items()
    ]
    annotated = sd.train(records, labels(), features="codon:cds", method="linear").classify(records)
    bare = sd.train(genes, labels(), features="codon", method="linear").classify(genes)
    pd.testing.assert_frame_equal(annotated.drop(columns="length"), bare.drop(columns="length"))


@pytest.mark.parametrize("features", ["codon:cds", "gc,codon:cds"])
def test_whole_records_and_their_genes_score_as_their_table_does(features):
    gene = SeqFeature(SimpleLocation(0, 99), type="CDS")
    records = [
        SeqRecord(Seq(each + "GC" * 50), name, features=[gene])
        for name, each in sequences_of(TRAIN).items()
    ]
    table = sd.extract_features(records, features)
    expected = sd.train(table, labels(), method="diaglinear").classify(table, scores=True)
    trained = sd.train(records, labels(), features=features, method="diaglinear")
    calls, posteriors = trained.classify(records, scores=True), expected.filter(regex="^p_")
    np.testing.assert_allclose(calls[posteriors.columns], posteriors, rtol=1e-6)
