"""Features and discriminant rules under scikit-learn's protocol, for pipelines and searches."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from seqdiscrim.analysis.evaluation import canonical_space
from seqdiscrim.analysis.extraction import extract_features
from seqdiscrim.analysis.recipe import loss_table
from seqdiscrim.arrays import Floats, Integers
from seqdiscrim.composition.features import FeatureSet
from seqdiscrim.discriminant import (
    CanonicalSpace,
    ClassMoments,
    Discriminant,
    Policy,
    RuleOptions,
    fit,
    fit_moments,
)
from seqdiscrim.errors import DataError, UsageError
from seqdiscrim.parallel import statistics_workers

try:
    from sklearn.base import (
        BaseEstimator,
        ClassifierMixin,
        ClassNamePrefixFeaturesOutMixin,
        TransformerMixin,
    )
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "seqdiscrim.estimators needs scikit-learn 1.9 or later; "
        "install seqdiscrim with its sklearn extra"
    ) from error

__all__ = ["DiscriminantClassifier", "SequenceFeatures"]


class SequenceFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn n sequences into an (n, p) array. It learns nothing, so it needs no fitting.

    The sequences are strings, `Seq`s or `SeqRecord`s, in a list, an array, a Series or a table of
    one column. The parameters are those of `seqdiscrim.extract_features`.
    """

    def __init__(
        self,
        features: str | Sequence[str] = "bases",
        *,
        counts: bool = False,
        genetic_code: int = 1,
        threads: int | None = None,
    ) -> None:
        self.features = features
        self.counts = counts
        self.genetic_code = genetic_code
        self.threads = threads

    def fit(self, X: Any, y: Any = None) -> Self:
        """Only checks the parameters."""
        self.get_feature_names_out()
        return self

    def transform(self, X: Any) -> Any:
        if isinstance(X, str | bytes) or hasattr(X, "reverse_complement"):
            raise UsageError("SequenceFeatures takes a list of sequences, not one, nor a path")
        if getattr(X, "ndim", 1) > 1:
            if X.shape[1:] != (1,):
                raise UsageError(f"SequenceFeatures takes one column, not the shape {X.shape}")
            X = np.asarray(X)[:, 0]
        return extract_features(sequences=X, **self.get_params()).to_numpy(copy=True)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array(FeatureSet.parse(self.features, self.genetic_code).columns, object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags


@dataclass(frozen=True, eq=False)
class _Learnt:
    """The rule is solved on first use: an early batch of `partial_fit` may lack whole classes."""

    moments: ClassMoments
    classes: tuple[str, ...]
    options: RuleOptions
    names: Sequence[str]
    solved: Discriminant | None = None

    @cached_property
    def rule(self) -> Discriminant:
        return self.solved or fit_moments(self.moments, self.classes, self.options, self.names)

    @cached_property
    def space(self) -> CanonicalSpace:
        return canonical_space(self.rule)


class DiscriminantClassifier(
    ClassifierMixin,  # type: ignore[misc]
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """Any of the rules for tables. Each parameter means what the command's option does.

    `priors` and `loss` may also be arrays in the order of `classes_`; a loss's rows are the true
    classes. `common_unit` says that the columns share a unit, as word frequencies do, so that
    shrinkage aims at a multiple of the identity. After fitting, `discriminant_` is the rule.
    """

    def __init__(
        self,
        method: str = "linear",
        *,
        priors: Any = None,
        loss: Any = None,
        shrinkage: float | str | None = None,
        common_unit: bool = False,
        pooling: float | None = None,
        dimensions: int | None = None,
        select: str | None = None,
        f_enter: float | None = None,
        f_remove: float | None = None,
        p_enter: float | None = None,
        p_remove: float | None = None,
        prototypes: int | None = None,
        variance_share: float | None = None,
        mean_scaling: bool | None = None,
    ) -> None:
        self.method = method
        self.priors = priors
        self.loss = loss
        self.shrinkage = shrinkage
        self.common_unit = common_unit
        self.pooling = pooling
        self.dimensions = dimensions
        self.select = select
        self.f_enter = f_enter
        self.f_remove = f_remove
        self.p_enter = p_enter
        self.p_remove = p_remove
        self.prototypes = prototypes
        self.variance_share = variance_share
        self.mean_scaling = mean_scaling

    def fit(self, X: Any, y: Any) -> Self:
        rows, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        classes, options, names = self._setting()
        with statistics_workers():
            rule = fit(rows, codes, classes, options, names, calibrate=False)
        return self._keep(_Learnt(rule.moments, classes, options, names, rule))

    @available_if(lambda self: not RuleOptions(self.method).needs_rows)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add rows, to the same effect as one `fit` on all. The first call lists all `classes`."""
        is_first = not self.__sklearn_is_fitted__()
        rows, labels = validate_data(self, X, y, reset=is_first)
        check_classification_targets(labels)
        if is_first:
            if classes is None:
                raise UsageError("the first call of partial_fit needs classes=, to list them all")
            self.classes_ = np.unique(classes)
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise UsageError("classes= differs from that of the first call of partial_fit")
        if len(unknown := np.setdiff1d(labels, self.classes_)):
            raise DataError(f"the label {str(unknown[0])!r} is not among classes=; add it there")
        named, options, names = self._setting()
        kind = options.scatter_kind(len(names), len(named))
        codes = np.searchsorted(self.classes_, labels)
        with statistics_workers():
            moments = ClassMoments.of(rows, codes, len(named), kind)
        if not is_first:
            if options != self._learnt.options:
                raise UsageError("the rule's options changed since the last batch; start a clone")
            moments = self._learnt.moments.merge(moments)
        return self._keep(_Learnt(moments, named, options, names))

    def predict(self, X: Any) -> Any:
        """The class of least expected loss. No row is left unclassified."""
        best, _ = self._choose(X)
        return self.classes_[best]

    @available_if(lambda self: RuleOptions(self.method).has_posterior)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """Posteriors (n, g), which follow the priors but not the losses."""
        return self._choose(X)[1]

    def decision_function(self, X: Any) -> Floats:
        """(n, g), greatest for the predicted class; with two classes, (n,), the second's lead.

        It is the rule's score plus the log prior, or with `loss`, minus the expected loss.
        """
        rows, policy = self._rows(X), self._policy
        merit = self._scores(rows)
        if policy.loss is not None:
            merit = -np.asarray(policy.choose(merit)[1]) @ policy.loss
        elif policy.has_posterior:
            with np.errstate(divide="ignore"):
                merit += np.log(policy.priors)
        return merit[:, 1] - merit[:, 0] if len(self.classes_) == 2 else merit

    def transform(self, X: Any) -> Floats:
        """The scores on Fisher's canonical functions: all, or the first `dimensions`."""
        rows = self._rows(X)
        return self._learnt.space.project(rows)[:, : self._n_features_out]

    @property
    def discriminant_(self) -> Discriminant:
        check_is_fitted(self)
        return self._learnt.rule

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_learnt")

    @property
    def _n_features_out(self) -> int:
        return len(self._learnt.space.eigenvalues[: self._learnt.options.dimensions])

    def _setting(self) -> tuple[tuple[str, ...], RuleOptions, Sequence[str]]:
        options = RuleOptions(**{f.name: getattr(self, f.name) for f in fields(RuleOptions)})
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        return tuple(map(str, self.classes_)), options, getattr(self, "feature_names_in_", numbered)

    def _keep(self, learnt: _Learnt) -> Self:
        classes, counts = learnt.classes, learnt.moments.counts
        priors, loss = _by_class(self.priors, classes), loss_table(_by_class(self.loss, classes))
        self._policy = Policy.resolve(classes, counts, learnt.options.has_posterior, priors, loss)
        self._learnt = learnt
        return self

    def _rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, reset=False, dtype=np.float64))

    def _scores(self, rows: Floats) -> Floats:
        with statistics_workers():
            return self.discriminant_.scores(rows)

    def _choose(self, X: Any) -> tuple[Integers, Floats | None]:
        scores = self._scores(self._rows(X))
        return self._policy.choose(scores)


def _by_class(values: Any, classes: tuple[str, ...]) -> Any:
    """An array, of one dimension or two, as a mapping by class. Anything else is left alone."""
    if not isinstance(values, list | tuple | np.ndarray):
        return values
    if len(values) != len(classes):
        raise UsageError(f"priors and loss need an entry for each of the {len(classes)} classes")
    return {name: _by_class(each, classes) for name, each in zip(classes, values, strict=True)}
