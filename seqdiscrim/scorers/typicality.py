"""How far out a sequence lies in its class, allowing for its length.

The deviation is the sum over features of (x - m)² / (a + b / words), where b = m (1 - m) is the
sampling variance and a is the rest of the class's variance. Its distribution is measured on
held-out pieces of training sequence, at each of a ladder of lengths.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqdiscrim.arrays import Floats, Integers
from seqdiscrim.composition.features import FeatureSet
from seqdiscrim.composition.tallies import Tallies
from seqdiscrim.discriminant import ClassMoments
from seqdiscrim.discriminant.chunks import chunk_slices
from seqdiscrim.errors import DataError
from seqdiscrim.scorers.corpus import Corpus

BUDGET = 16_000_000
"""Bases that are enough to fit it."""

_LONGEST_WORD = 4
_WINDOW = 2000
_RUNGS = [2**power for power in range(5, 15)]
_PIECES_PER_RUNG = 1000  # In each fold.
_LEAST_PER_RUNG = 10
_PRIOR_ROWS = 4  # The weight of all classes' experience against that of one.
_PRIOR_ROWS_PER_FEATURE = 50
_FLOOR = 0.1  # Keeps a copy of a training record from being an outlier on the near side.
_CAUTION = 3
_GRID_ENDS, _GRID_STEP = (-4, 8), 1 / 256
_TAIL_SHARE, _LEAST_IN_TAIL = 0.01, 40


@dataclass(frozen=True, eq=False)
class Typicality:
    """z = (log deviation - centre) / spread, with both interpolated by length, has a known tail."""

    features: FeatureSet
    profiles: tuple[Floats, ...]  # (g, 3, width) for each part: m, a and b
    log_lengths: Floats  # (rungs,)
    centres: Floats  # (g, rungs)
    spreads: Floats  # (rungs,)
    quantiles: Floats  # ascending values of z
    log_tails: Floats  # the share of members beyond each

    def __post_init__(self) -> None:
        g, rungs = self.centres.shape
        fits = self.log_lengths.shape == self.spreads.shape == (rungs,)
        fits = fits and bool(np.isfinite(self.log_lengths).all())
        if not (fits and all(len(profile) == g for profile in self.profiles)):
            raise DataError("the parts of the typicality do not fit together")

    @classmethod
    def fit(cls, corpus: Corpus, features: FeatureSet, seed: int) -> "Typicality":
        rng = np.random.default_rng(seed)
        features = features.with_words_up_to(_LONGEST_WORD)
        corpus = corpus.within(BUDGET, rng)
        rungs = _held_out_deviations(corpus, features, seed, rng)
        profiles = _profiles(corpus, features)
        if not rungs:
            return cls(features, profiles, *_assumed_law(corpus.n_classes, features.width))
        log_lengths = np.array([np.log(lengths).mean() for lengths, _, _ in rungs])
        centres, spreads, scores = _standardise(rungs, corpus.n_classes, features.width)
        return cls(features, profiles, log_lengths, centres, spreads, *_tail(scores))

    def __call__(self, tallies: list[Tallies], known: Integers, best: Integers) -> Floats:
        """The share of class `best` expected to lie farther out; NaN where there is no word.

        The tallies are those of `features`.
        """
        deviations = _log_deviations(tallies, self.profiles, best)
        rung = np.interp(np.log(np.maximum(known, 1)), self.log_lengths, self._places)
        lower = rung.astype(np.intp)
        rung -= lower
        centres, spreads = self._steps
        lower_of_best = lower + best * len(self.log_lengths)
        deviations -= centres[0].take(lower_of_best) + rung * centres[1].take(lower_of_best)
        deviations /= spreads[0].take(lower) + rung * spreads[1].take(lower)
        return np.exp(self._log_tail(deviations))

    def _log_tail(self, scores: Floats) -> Floats:
        """Looked up on an even grid of asinh z, which spares a search for each."""
        places = (np.arcsinh(scores).clip(*_GRID_ENDS) - _GRID_ENDS[0]) / _GRID_STEP
        lower = np.fmax(places, 0).astype(np.intp)  # NaN goes on in `places`.
        values, rises = self._tail_steps
        return np.asarray(values.take(lower) + (places - lower) * rises.take(lower))

    @cached_property
    def _tail_steps(self) -> tuple[Floats, Floats]:
        grid = np.sinh(np.arange(_GRID_ENDS[0], _GRID_ENDS[1] + _GRID_STEP, _GRID_STEP))
        return _with_rises(np.interp(grid, self.quantiles, self.log_tails))

    @cached_property
    def _places(self) -> Floats:
        return np.arange(len(self.log_lengths), dtype=float)

    @cached_property
    def _steps(self) -> list[tuple[Floats, Floats]]:
        return [_with_rises(self.centres), _with_rises(self.spreads)]


def _with_rises(values: Floats) -> tuple[Floats, Floats]:
    """Flat, and the rise from each to the next in its row."""
    return values.ravel(), np.diff(values, append=values[..., -1:]).ravel()


Rung = tuple[Integers, Integers, Floats]
"""The lengths, classes and log deviations of held-out pieces."""


def _log_deviations(
    tallies: list[Tallies], profiles: tuple[Floats, ...], codes: Integers
) -> Floats:
    deviations = np.full(len(codes), _FLOOR * sum(part.width for part in tallies))
    for part, profile in zip(tallies, profiles, strict=True):
        part.add_deviations(profile, codes, deviations)
    np.log(deviations, out=deviations)
    return deviations


def _profiles(corpus: Corpus, features: FeatureSet) -> tuple[Floats, ...]:
    windows = corpus.windows(_WINDOW)
    profiles = []
    for part in features.parts:
        words = np.maximum(windows.known - part.words.k + 1, 1) / part.words.step
        moments = None
        for rows in chunk_slices(len(windows), part.words.width // 8):
            table = np.empty((len(words[rows]), part.words.width))
            part.words.count(windows.sequences[rows], table, 0, True)
            more = ClassMoments.of(
                table, windows.codes[rows], corpus.n_classes, "diagonal", words[rows]
            )
            moments = more if moments is None else moments.merge(more)
        if moments is None:
            raise DataError("the training records have no unambiguous bases")
        profiles.append(_profile(moments))
    return tuple(profiles)


def _profile(moments: ClassMoments) -> Floats:
    """From moments weighted by words, whose scatter is about a × words + b × rows."""
    rows, words = moments.counts[:, None], moments.weights[:, None]
    smoothed = (moments.means * words + 0.5) / (words + 1)
    sampling = smoothed * (1 - smoothed)
    spare = rows - 1
    own = (moments.squares - spare * sampling) * rows / (np.maximum(spare, 1) * words)
    # Few rows measure each a badly, so it is drawn towards a multiple of b, and that towards the
    # other classes' multiple.
    ratios = own.sum(axis=1, keepdims=True) / sampling.sum(axis=1, keepdims=True)
    usual = (ratios * spare).sum() / max(spare.sum(), 1)
    ratios = np.maximum((ratios * spare + usual * _PRIOR_ROWS) / (spare + _PRIOR_ROWS), 0)
    trust = spare / (spare + _PRIOR_ROWS_PER_FEATURE)
    rest = np.maximum(trust * own + (1 - trust) * ratios * sampling, ratios * sampling / 4)
    error_of_mean = rest / rows + sampling / words
    return np.stack([moments.means, rest + error_of_mean, sampling], axis=1)


def _held_out_deviations(
    corpus: Corpus, features: FeatureSet, seed: int, rng: np.random.Generator
) -> list[Rung]:
    found: dict[int, list[Rung]] = {length: [] for length in _RUNGS}
    for training, tested in corpus.folds(seed):
        profiles = _profiles(training, features)
        for length, parts in found.items():
            long_enough = tested[tested.sequences.lengths > length // 2]
            places = long_enough.at_most(_PIECES_PER_RUNG, rng).windows(4 * length)
            places = places.at_most(_PIECES_PER_RUNG, rng)
            pieces = places.pieces(np.full(len(places), length), rng)
            values = _log_deviations(features.tallies(pieces.sequences), profiles, pieces.codes)
            usable = ~np.isnan(values) & (pieces.known > length // 2)
            parts.append((pieces.known[usable], pieces.codes[usable], values[usable]))
    rungs = [
        tuple(map(np.concatenate, zip(*parts, strict=True))) for parts in found.values() if parts
    ]
    return [
        (lengths, codes, values)
        for lengths, codes, values in rungs
        if len(codes) >= _LEAST_PER_RUNG
    ]


def _standardise(rungs: list[Rung], n_classes: int, width: int) -> tuple[Floats, Floats, Floats]:
    """The centres and spreads, and every piece's z."""
    centres, spreads, scores = [], [], []
    for _, codes, values in rungs:
        overall = np.median(values)
        sizes = np.bincount(codes, minlength=n_classes)
        sums = np.bincount(codes, values - overall, n_classes)
        centres.append(overall + sums / (sizes + _PRIOR_ROWS))
        # Each piece is left out of its class's centre, as a query will be.
        residuals = values - overall
        residuals -= (sums[codes] - residuals) / (sizes[codes] - 1 + _PRIOR_ROWS)
        # Only the upper tail matters, and sampling alone sets the least that it can spread.
        farthest = np.sort(residuals)[-max(len(residuals) // 50, _LEAST_PER_RUNG // 2) :]
        spread = max(farthest.mean() / 2, 0.5 * np.sqrt(2 / width))
        scores.append(residuals / spread)
        # Few pieces are likely to have missed the farthest members.
        spreads.append(spread * (1 + _CAUTION / np.sqrt(len(residuals))))
    return np.column_stack(centres), np.array(spreads), np.concatenate(scores)


def _tail(scores: Floats) -> tuple[Floats, Floats]:
    """Observed shares while there are enough to count, and beyond them an exponential tail.

    Allowing for the error in its rate makes that a Lomax tail.
    """
    scores = np.sort(scores)
    in_tail = min(max(_LEAST_IN_TAIL, int(_TAIL_SHARE * len(scores))), len(scores) // 2)
    beyond = np.unique(np.geomspace(in_tail, len(scores) - 1, 60).astype(int))[::-1]
    body = scores[-1 - beyond]
    total_excess = max((scores[-in_tail:] - body[-1]).sum(), 0.25 * in_tail)
    excesses = np.geomspace(0.05, 1000, 40)
    log_shares = np.log((beyond + 1) / len(scores))
    far = log_shares[-1] - in_tail * np.log1p(excesses / total_excess)
    return np.append(body, body[-1] + excesses), np.append(log_shares, np.maximum(far, -600))


def _assumed_law(n_classes: int, width: int) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Where nothing can be held out: centred on twice the sampling noise, with a wide tail."""
    centres = np.full((n_classes, 1), np.log(2.0 * width))
    quantiles, tails = np.array([-3.0, 0, 3, 300]), np.array([0, np.log(0.5), np.log(0.001), -600])
    return np.zeros(1), centres, np.array([0.3 + np.sqrt(1 / width)]), quantiles, tails
