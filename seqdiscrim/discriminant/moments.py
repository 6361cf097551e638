"""Counts, means and scatter by class: all that a Gaussian rule or test needs of the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from seqdiscrim.arrays import Floats, Integers
from seqdiscrim.errors import DataError, UsageError
from seqdiscrim.parallel import spread

CHUNK_VALUES = 2**17  # a megabyte of doubles, which stays in cache
_LEAST_ROWS_FOR_PRODUCT = 1024
_WIDEST_ON_THREADS = 2500  # each chunk under way holds a p × p product
# A feature is constant where its spread is below this share of its size.
ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class ClassMoments:
    """The moments of g classes on p features. Scatter is the sum of w (x - m)(x - m)'.

    Row weights are precisions: they weigh means and scatter, while degrees of freedom come from
    `counts`. A column that is constant in a class has exactly that mean and no scatter.
    """

    counts: Integers  # (g,) rows
    weights: Floats  # (g,) summed row weights
    means: Floats  # (g, p); zero for an empty class
    squares: Floats  # (g, p), the diagonal of each class's scatter
    scatter: Floats | None  # (p, p) pooled or (g, p, p) separate

    @classmethod
    def of(
        cls,
        rows: Floats,
        codes: Integers,
        n_classes: int,
        kind: str,
        weights: Floats | None = None,
    ) -> "ClassMoments":
        """Accumulate `rows` (n, p) in one pass. `kind` is "diagonal", "pooled" or "separate"."""
        rows, codes = np.asarray(rows), np.asarray(codes, dtype=np.intp)
        _check_shapes(rows, codes, n_classes)
        with np.errstate(invalid="ignore", over="ignore"):
            moments = _accumulate(rows, codes, n_classes, kind, weights)
        if not np.isfinite(moments.squares).all():
            column = np.argwhere(~np.isfinite(moments.squares))[0, 1]
            row = np.abs(rows[:, column]).argmax()  # a NaN counts as the largest
            raise DataError(
                f"row {row + 1}, feature {column + 1} is {rows[row, column]}; "
                "remove or replace values that are missing, infinite or too large to square"
            )
        return moments

    @property
    def n_rows(self) -> int:
        return int(self.counts.sum())

    @property
    def n_classes(self) -> int:
        return len(self.counts)

    @property
    def n_features(self) -> int:
        return int(self.means.shape[1])

    @property
    def within_df(self) -> int:
        """n - g, the degrees of freedom of the pooled covariance."""
        return self.n_rows - int(np.count_nonzero(self.counts))

    @property
    def centre(self) -> Floats:
        """The grand mean (p,), exact where the class means agree."""
        anchor = self.means[self.weights.argmax()]
        return np.asarray(anchor + self.weights @ (self.means - anchor) / self.weights.sum())

    @property
    def within(self) -> Floats:
        """E, the within-class scatter (p, p)."""
        if self.scatter is None:
            raise DataError("the model keeps variances but no covariances; use fewer features")
        return self.scatter if self.scatter.ndim == 2 else self.scatter.sum(axis=0)

    @property
    def separate(self) -> Floats:
        """Each class's scatter (g, p, p)."""
        if self.scatter is None or self.scatter.ndim != 3:
            raise UsageError('this rule needs moments of the kind "separate"')
        return self.scatter

    @property
    def between(self) -> Floats:
        """H, the between-class scatter (p, p)."""
        offsets = (self.means - self.centre) * np.sqrt(self.weights)[:, None]
        return np.asarray(offsets.T @ offsets)

    @property
    def between_squares(self) -> Floats:
        """The diagonal of H (p,)."""
        return np.asarray(self.weights @ (self.means - self.centre) ** 2)

    def merge(self, other: "ClassMoments") -> "ClassMoments":
        """The moments of both sets of rows, by Chan's update. Missing classes count as empty."""
        n_classes = max(self.n_classes, other.n_classes)
        left, right = self._padded(n_classes), other._padded(n_classes)
        weights = left.weights + right.weights
        share = _divide(right.weights, weights)
        step = right.means - left.means
        cross = step * np.sqrt(left.weights * share)[:, None]
        scatter = None
        if left.scatter is not None and right.scatter is not None:
            scatter = left.scatter + right.scatter
            _add_products(scatter, cross)
        return ClassMoments(
            left.counts + right.counts,
            weights,
            left.means + step * share[:, None],
            left.squares + right.squares + cross**2,
            scatter,
        )

    def take(self, class_indexes: Sequence[int] | Integers) -> "ClassMoments":
        """The named classes, in that order. A pooled scatter is kept whole."""
        chosen = np.asarray(class_indexes, dtype=np.intp)
        scatter = self.scatter
        if scatter is not None and scatter.ndim == 3:
            scatter = scatter[chosen]
        return ClassMoments(
            self.counts[chosen],
            self.weights[chosen],
            self.means[chosen],
            self.squares[chosen],
            scatter,
        )

    def take_features(self, columns: Integers) -> "ClassMoments":
        scatter = None if self.scatter is None else self.scatter[..., columns[:, None], columns]
        return ClassMoments(
            self.counts, self.weights, self.means[:, columns], self.squares[:, columns], scatter
        )

    def _padded(self, n_classes: int) -> "ClassMoments":
        if n_classes == self.n_classes:
            return self

        def widths(ndim: int) -> list[tuple[int, int]]:
            return [(0, n_classes - self.n_classes)] + [(0, 0)] * (ndim - 1)

        scatter = self.scatter
        if scatter is not None and scatter.ndim == 3:
            scatter = np.pad(scatter, widths(3))
        return ClassMoments(
            np.pad(self.counts, widths(1)),
            np.pad(self.weights, widths(1)),
            np.pad(self.means, widths(2)),
            np.pad(self.squares, widths(2)),
            scatter,
        )


def class_squares(moments: ClassMoments) -> Floats:
    """`moments.squares`, with zero for what is mere rounding."""
    noise = moments.weights[:, None] * (ROUNDING * moments.means) ** 2
    return np.where(moments.squares > noise, moments.squares, 0.0)


def total_squares(moments: ClassMoments) -> Floats:
    """The diagonal of T, with zero for a constant feature."""
    differs = np.ptp(moments.means, axis=0) > ROUNDING * np.abs(moments.means).max(axis=0)
    return np.asarray(class_squares(moments).sum(axis=0) + moments.between_squares * differs)


def feature_variances(moments: ClassMoments) -> tuple[Floats, Floats]:
    """Each feature's pooled variance (p,); and the same, with the total variance for any zero."""
    pooled = class_squares(moments).sum(axis=0) / max(moments.within_df, 1)
    return pooled, np.where(pooled > 0, pooled, total_squares(moments) / (moments.n_rows - 1))


def order_by_class(codes: Integers, n_classes: int) -> Integers:
    """The stable order of `codes`. In a narrow type, NumPy sorts by radix."""
    return np.argsort(codes.astype(np.min_scalar_type(n_classes)), kind="stable")


def class_members(codes: Integers, n_classes: int) -> list[Integers]:
    """The row indexes of each class."""
    ends = np.bincount(codes, minlength=n_classes).cumsum()
    return np.split(order_by_class(codes, n_classes), ends[:-1])


def _check_shapes(rows: Floats, codes: Integers, n_classes: int) -> None:
    if rows.ndim != 2 or codes.shape != rows.shape[:1]:
        raise UsageError(
            f"expected a table of rows and one class for each, not shapes {rows.shape} "
            f"and {codes.shape}"
        )
    if rows.shape[1] == 0:
        raise DataError("the rows have no features; give at least one numeric column")
    if codes.size and not 0 <= codes.min() <= codes.max() < n_classes:
        raise UsageError(f"class codes must lie between 0 and {n_classes - 1}")


def _accumulate(
    rows: Floats, codes: Integers, n_classes: int, kind: str, weights: Floats | None
) -> ClassMoments:
    """Sum about a provisional mean of each class, a chunk at a time, and correct at the end."""
    p = rows.shape[1]
    shape = {"diagonal": None, "pooled": (p, p), "separate": (n_classes, p, p)}[kind]
    scatter = None if shape is None else np.zeros(shape)
    sums, squares = np.zeros((2, n_classes, p))
    totals, counts = np.zeros(n_classes), np.bincount(codes, minlength=n_classes)
    order = order_by_class(codes, n_classes)
    origins = _provisional_means(rows, order, counts)

    @np.errstate(invalid="ignore", over="ignore")
    def terms_of(chosen: Integers) -> list[tuple[Floats, int | slice, Floats]]:
        """What a chunk adds, to which array, and where."""
        terms: list[tuple[Floats, int | slice, Floats]] = []
        chunk = rows[chosen].astype(np.float64, copy=False)
        chunk_weights = np.ones(len(chosen)) if weights is None else weights[chosen].astype(float)
        for code, span in _runs(codes[chosen]):
            run, run_weights = chunk[span], chunk_weights[span]
            run -= origins[code]
            terms += (totals, code, run_weights.sum()), (sums, code, run_weights @ run)
            if weights is not None:
                run *= np.sqrt(run_weights)[:, None]
            terms.append((squares, code, np.einsum("ij,ij->j", run, run)))
            if scatter is not None and scatter.ndim == 3:
                terms.append((scatter, code, run.T @ run))
        if scatter is not None and scatter.ndim == 2:
            terms.append((scatter, slice(None), chunk.T @ chunk))
        return terms

    size = max(CHUNK_VALUES // p, 1 if scatter is None else _LEAST_ROWS_FOR_PRODUCT)
    chunks = (order[start : start + size] for start in range(0, len(order), size))
    each = spread if scatter is None or p <= _WIDEST_ON_THREADS else map
    for array, place, term in chain.from_iterable(each(terms_of, chunks)):
        array[place] += term
    drift = _divide(sums, totals[:, None])
    excess = drift * np.sqrt(totals)[:, None]
    if scatter is not None:
        _add_products(scatter, excess, subtract=True)
    return ClassMoments(
        counts, totals, origins + drift, np.maximum(squares - excess**2, 0), scatter
    )


def _provisional_means(rows: Floats, order: Integers, counts: Integers) -> Floats:
    """Of each class's first rows. Averaging differences from one leaves a constant column exact."""
    means, starts = np.zeros((len(counts), rows.shape[1])), counts.cumsum() - counts
    most = min(max(CHUNK_VALUES // rows.shape[1], 1), 64)
    for code in np.flatnonzero(counts):
        first = rows[order[starts[code] :][: min(counts[code], most)]].astype(float, copy=False)
        means[code] = first[0] + (first - first[0]).mean(axis=0)
    return means


def _runs(sorted_codes: Integers) -> Iterator[tuple[int, slice]]:
    borders = np.flatnonzero(sorted_codes[1:] != sorted_codes[:-1]) + 1
    for start, stop in pairwise([0, *borders.tolist(), len(sorted_codes)]):
        yield int(sorted_codes[start]), slice(start, stop)


def _add_products(scatter: Floats, vectors: Floats, subtract: bool = False) -> None:
    """Add each class's v v' to a pooled or separate scatter, in place."""
    update = np.subtract if subtract else np.add
    if scatter.ndim == 2:
        update(scatter, vectors.T @ vectors, out=scatter)
        return
    for code in np.flatnonzero(vectors.any(axis=1)):
        update(scatter[code], np.outer(vectors[code], vectors[code]), out=scatter[code])


def _divide(amounts: Floats, totals: Floats) -> Floats:
    return np.asarray(amounts / np.where(totals > 0, totals, 1))
