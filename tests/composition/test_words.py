"""The kernels that weigh words, against counts times weights."""

import numpy as np
import pytest

from seqdiscrim import DataError, simd
from seqdiscrim.composition.features import FeatureSet
from seqdiscrim.composition.kernels import CHUNK
from seqdiscrim.composition.words import WordTable, count_by_class, in_single_precision, known_bases
from seqdiscrim.formats.records import Spans

NAMES = ["bases", "bases:ATC", "gc", "kmer:3", "canonical:5", "codon", "codon:3", "amino:2"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=[0, 0.02])
def sequences(rng, request):
    """Lengths around those of a vector and of a chunk, with and without ambiguous letters."""
    lengths = np.array([*range(2 * simd.WORDS + 14), *range(CHUNK - 2, CHUNK + 7), 3 * CHUNK + 1])
    codes = rng.choice(5, lengths.sum(), p=[(1 - request.param) / 4] * 4 + [request.param])
    return Spans.end_to_end(codes.astype(np.uint8), lengths)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [1, 7, 8, 9, 17, 70])
@pytest.mark.parametrize("name", NAMES)
def test_summed_rows_are_counts_times_weights(sequences, rng, name, width, dtype):
    features = FeatureSet.parse(name)
    words, weights = features.parts[0].words, np.zeros((features.width + 2, width))
    weights[:-2] = rng.normal(size=(features.width, width))
    if dtype is np.float32:
        weights = in_single_precision(weights)
    table = WordTable.zeros(words.k, width, dtype)
    table.rows[:] = weights[words.column_of]
    sums, _ = table.sums(sequences, words.frame)
    expected = features.table(sequences, counts=True) @ weights[:-2].astype(float)
    np.testing.assert_allclose(sums, expected, atol=1e-10)


@pytest.mark.parametrize("k", [1, 2, 4, 5, 7, 8])
def test_a_table_with_a_row_for_every_word(sequences, rng, k):
    counts = FeatureSet.parse(f"kmer:{k}").table(sequences, counts=True)
    table = WordTable.zeros(k, 3)
    table.rows[:] = rng.normal(size=(4**k, 3))
    sums, words = table.sums(sequences)
    np.testing.assert_allclose(sums, counts @ table.rows, atol=1e-10)
    np.testing.assert_array_equal(words, counts.sum(axis=1))

    classes, by_class = rng.integers(3, size=len(sequences)), np.zeros((4**k, 3), np.uint32)
    count_by_class(sequences, k, classes, by_class)
    np.testing.assert_array_equal(by_class, counts.T @ np.eye(3)[classes])


@pytest.mark.parametrize("name", [*NAMES, "amino"])
def test_deviations_follow_their_formula(sequences, rng, name):
    features = FeatureSet.parse(name)
    profiles, chosen = rng.random((2, 3, features.width)), rng.integers(2, size=len(sequences))
    found = np.zeros(len(sequences))
    features.parts[0].words.tally(sequences).add_deviations(profiles, chosen, found)
    counts = features.table(sequences, counts=True)
    # Bases that have no column still count as words.
    totals = known_bases(sequences) if features.parts[0].words.k == 1 else counts.sum(axis=1)
    words = np.where(totals > 0, totals, np.nan)[:, None]
    mean, spread, sampling = profiles[chosen].transpose(1, 0, 2)
    expected = ((counts / words - mean) ** 2 / (spread + sampling / words)).sum(axis=1)
    np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize("rows", [1, 2, 3, 4, 8])
@pytest.mark.parametrize("name", NAMES)
def test_products_are_weights_times_frequencies(sequences, rng, name, rows):
    features = FeatureSet.parse(name)
    weights, found = rng.normal(size=(rows, features.width)), np.ones((rows, len(sequences)))
    features.tallies(sequences)[0].add_products(weights, found)
    np.testing.assert_allclose(found, 1 + weights @ features.table(sequences).T, atol=1e-12)


def test_known_bases_are_the_unambiguous_ones(sequences):
    bounds = zip(sequences.starts, sequences.stops, strict=True)
    assert known_bases(sequences).tolist() == [(sequences.data[a:b] < 4).sum() for a, b in bounds]


def test_tables_that_do_not_fit_never_reach_a_kernel(sequences):
    words, n = FeatureSet.parse("kmer:2").parts[0].words, len(sequences)
    with pytest.raises(DataError):
        WordTable(WordTable.zeros(2, 2).cells, 3, 2)
    with pytest.raises(DataError):
        WordTable(np.zeros(15), 1, 2)
    for shape in [(1, 3, 16), (2, 3, 15)]:
        with pytest.raises(DataError):
            words.tally(sequences).add_deviations(np.ones(shape), np.ones(n, int), np.zeros(n))
