"""Rules that measure Mahalanobis distance, under one covariance or one for each class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqdiscrim.arrays import Floats, Integers
from seqdiscrim.discriminant.canonical import CanonicalSpace
from seqdiscrim.discriminant.chunks import by_chunks, chunk_slices, squared_distances, squared_norms
from seqdiscrim.discriminant.covariance import Names, Whitening, whiten_classes, whiten_pooled
from seqdiscrim.discriminant.moments import ClassMoments, class_members
from seqdiscrim.discriminant.options import RuleOptions

_BAND = 24  # white coordinates computed by one product


@dataclass(frozen=True, eq=False)
class LinearRule:
    """The nearest class mean under the pooled covariance, or along Fisher's `axes`."""

    centre: Floats  # (p,)
    means: Floats  # (g, p)
    whitening: Whitening
    axes: Floats | None  # (p, d) canonical vectors

    @classmethod
    def fit(cls, moments: ClassMoments, options: RuleOptions, names: Names) -> "LinearRule":
        whitening = whiten_pooled(moments, options, names)
        axes = None
        if options.method == "fisher":
            axes = CanonicalSpace.under(whitening, moments).vectors[:, : options.dimensions]
        return cls(moments.centre, moments.means, whitening, axes)

    @property
    def rank(self) -> int:
        return self.whitening.rank

    @cached_property
    def white_means(self) -> Floats:
        return self.whitening.apply(self.means - self.centre)

    @cached_property
    def centroids(self) -> Floats:
        """The class means in the space where the rule measures distance."""
        return self.white_means if self.axes is None else (self.means - self.centre) @ self.axes

    @cached_property
    def weights(self) -> Floats:
        if self.axes is None:
            return self.whitening.coefficients(self.centroids.T, len(self.centre))
        return self.axes @ self.centroids.T

    @cached_property
    def offsets(self) -> Floats:
        return -0.5 * squared_norms(self.centroids)

    def scores(self, rows: Floats) -> Floats:
        return by_chunks(
            lambda chunk: (chunk - self.centre) @ self.weights + self.offsets, rows, len(self.means)
        )

    def distances(self, rows: Floats) -> Floats:
        axes = self.axes
        if axes is None:
            return self.full_distances(rows)
        return by_chunks(
            lambda chunk: squared_distances((chunk - self.centre) @ axes, self.centroids),
            rows,
            len(self.means),
        )

    def full_distances(self, rows: Floats) -> Floats:
        """D² in every direction, which typicality needs: an outlier can lie off the axes."""

        def measure(chunk: Floats) -> Floats:
            return squared_distances(self.whitening.apply(chunk - self.centre), self.white_means)

        return by_chunks(measure, rows, len(self.means))


@dataclass(frozen=True, eq=False)
class QuadraticRule:
    """The least D² + penalty, where each class has its own covariance."""

    centre: Floats  # (p,)
    means: Floats  # (g, p)
    columns: Integers  # (r,) the features that span the data
    matrices: Floats  # (g, r, r) or (g, r), as in `Whitening`
    shrinkage: Floats  # (g,)
    penalties: Floats  # (g,) log determinants for a Bayes rule, else zero

    @classmethod
    def fit(cls, moments: ClassMoments, options: RuleOptions, names: Names) -> "QuadraticRule":
        whitenings = whiten_classes(moments, options, names)
        penalties = np.array([each.log_determinant for each in whitenings])
        return cls(
            moments.centre,
            moments.means,
            whitenings[0].columns,
            np.stack([each.matrix for each in whitenings]),
            np.array([each.shrinkage for each in whitenings]),
            penalties - penalties.mean() if options.has_posterior else np.zeros_like(penalties),
        )

    @property
    def rank(self) -> int:
        return len(self.columns)

    def scores(self, rows: Floats) -> Floats:
        scores = self.distances(rows)
        scores += self.penalties
        scores *= -0.5
        return scores

    def distances(self, rows: Floats) -> Floats:
        g = len(self.means)
        if self.matrices.ndim == 2:
            return by_chunks(self._diagonal_distances, rows, g)
        return by_chunks(self._triangular_distances, rows, g, g * min(_BAND, self.rank) // 2)

    def full_distances(self, rows: Floats) -> Floats:
        return self.distances(rows)

    def distances_to(self, rows: Floats, codes: Integers) -> Floats:
        """Each row's D² (n,) from one class, at a g-th of the cost of `distances`."""
        distances = np.empty(len(rows))
        for code, members in enumerate(class_members(codes, len(self.means))):
            whitening = Whitening(self.columns, self.matrices[code], self.shrinkage[code])
            for span in chunk_slices(len(members), rows.shape[1]):
                chosen = members[span]
                distances[chosen] = squared_norms(whitening.apply(rows[chosen] - self.means[code]))
        return distances

    @cached_property
    def _mean_offsets(self) -> Floats:
        return (self.means - self.centre)[:, self.columns]

    @cached_property
    def _diagonal_terms(self) -> tuple[Floats, Floats, Floats]:
        """The coefficients of x², of x and of 1 in each class's D²."""
        precisions = self.matrices**2
        pulls = precisions * self._mean_offsets
        return precisions.T, -2 * pulls.T, (pulls * self._mean_offsets).sum(axis=1)

    def _diagonal_distances(self, chunk: Floats) -> Floats:
        of_square, of_value, constant = self._diagonal_terms
        offsets = (chunk - self.centre).take(self.columns, axis=1)
        return np.asarray(np.maximum(offsets**2 @ of_square + offsets @ of_value + constant, 0))

    @cached_property
    def _bands(self) -> list[Floats]:
        """Bands of all the classes' triangles, transposed and stacked, without their zeros.

        That nearly halves the arithmetic. A first column, which meets ones, subtracts the means.
        """
        shifts = -(self._mean_offsets[:, None, :] @ self.matrices)
        bands = []
        for start in range(0, self.rank, _BAND):
            stop = start + _BAND
            parts = [shifts[:, :, start:stop], self.matrices[:, :stop, start:stop]]
            bands.append(np.hstack(list(np.concatenate(parts, axis=1))).T.copy())
        return bands

    def _triangular_distances(self, chunk: Floats) -> Floats:
        n, g = len(chunk), len(self.means)
        design = np.empty((n, 1 + self.rank))
        design[:, 0] = 1
        np.subtract(chunk.take(self.columns, axis=1), self.centre[self.columns], out=design[:, 1:])
        distances = np.zeros((g, n))
        for band in self._bands:
            white = (band @ design[:, : band.shape[1]].T).reshape(g, -1, n)
            distances += np.einsum("gbn,gbn->gn", white, white)
        return distances.T
