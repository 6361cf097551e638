"""Compare methods on labelled data: their errors, and tests of their assumptions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from seqdiscrim.analysis.calls import Caller
from seqdiscrim.analysis.estimates import Estimate, Examples
from seqdiscrim.analysis.inputs import Data, Inputs
from seqdiscrim.analysis.model import Model, take_labelling
from seqdiscrim.analysis.recipe import Recipe, recipes
from seqdiscrim.analysis.text import as_text
from seqdiscrim.arrays import Floats
from seqdiscrim.composition.features import FeatureSet
from seqdiscrim.defaults import MIN_TYPICALITY
from seqdiscrim.discriminant import (
    CanonicalSpace,
    ClassMoments,
    Discriminant,
    RuleOptions,
    Scheme,
    diagnose,
)
from seqdiscrim.errors import UsageError
from seqdiscrim.formats.records import Spans
from seqdiscrim.formats.rows import Column, Rows, Schema
from seqdiscrim.formats.streams import PathLike
from seqdiscrim.formats.writers import write_table
from seqdiscrim.parallel import statistics_workers

if TYPE_CHECKING:
    import pandas as pd

_VIEW_FEATURES = "canonical:4"
_MOST_SCORES_IN_JSON = 100_000
_MOST_CLASSES_IN_TEXT = 12
_MOST_IDS_IN_TEXT = 20
_STRICTEST_FIRST = ("groups", "loo", "kfold", "holdout", "resubstitution")


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Print it for a summary. `errors` is a table, and `to_dict()` has everything."""

    examples: Examples
    recipes: Sequence[Recipe]
    callers: dict[str, Caller]
    """By method: the model trained on all the data, with its priors, losses and thresholds."""
    estimates: Sequence[Estimate]

    @property
    def classes(self) -> tuple[str, ...]:
        return self.examples.classes

    @property
    def models(self) -> dict[str, Model]:
        return {method: Model(caller.model) for method, caller in self.callers.items()}

    @property
    def errors(self) -> "pd.DataFrame":
        """A row for each method and estimate."""
        import pandas as pd

        rows = [
            self._summary(each) | {"misclassified": self._wrong(each)} for each in self.estimates
        ]
        return pd.DataFrame(rows)

    @cached_property
    def length_range(self) -> tuple[int, int] | None:
        """The shortest and longest training record; None for a table."""
        if self.examples.records is None:
            return None
        lengths = self.examples.records.batch.lengths
        return int(lengths.min()), int(lengths.max())

    @cached_property
    def best_method(self) -> str:
        """By `estimate`'s error, or its expected loss where losses were given; ties go first."""

        def cost(method: str) -> float:
            error = self.estimate(method).error
            return error.rate if self.callers[method].policy.loss is None else error.expected_loss

        return min(self.callers, key=cost)

    def estimate(self, method: str | None = None, cv: str | None = None) -> Estimate:
        """One of `estimates`: by default the best method's, and the strictest that was made."""
        method, scheme = method or self.best_method, cv and Scheme.parse(cv).name
        found = [e for e in self.estimates if e.method == method and scheme in (None, e.scheme)]
        if not found:
            made = ", ".join(f"{each.method} by {each.scheme}" for each in self.estimates)
            raise UsageError(f"this evaluation has no such estimate; it has {made}")
        return min(found, key=lambda e: _STRICTEST_FIRST.index(Scheme.parse(e.scheme).kind))

    @cached_property
    def view_recipe(self) -> Recipe:
        """Whose features the tests and plots use: the first named rule's, else a stand-in's."""
        features = self.recipes[0].features or FeatureSet.parse(_VIEW_FEATURES)
        stand_in = Recipe("linear", features, RuleOptions(common_unit=features.shares_a_unit))
        return next((recipe for recipe in self.recipes if recipe.rule), stand_in)

    @cached_property
    def space(self) -> CanonicalSpace:
        """Fisher's canonical functions of `view_recipe`'s features, or of those it selected."""
        if self._view_rule is not None:
            return canonical_space(self._view_rule)
        rows, _ = self.examples.rows(self.view_recipe.features)
        rule, g = self.view_recipe.rule, len(self.classes)
        assert rule is not None
        kind = rule.scatter_kind(rows.shape[1], g)
        moments = ClassMoments.of(rows, self.examples.codes, g, kind)
        return CanonicalSpace.of(moments, rule.shrinkage, rule.common_unit)

    @property
    def canonical_scores(self) -> "pd.DataFrame":
        """Each record's label, and its score on each canonical function."""
        schema, rows = self._canonical_scores()
        return schema.to_frame([rows])

    @cached_property
    def diagnostics(self) -> dict[str, Any]:
        """Box's M and Mardia's tests, which concern the Gaussian and Fisher rules alone."""
        if self._view_rule is None:
            return {}
        rows, names = self.examples.rows(self.view_recipe.features)
        if (selection := self._view_rule.selection) is not None:
            rows, names = rows[:, selection.columns], tuple(names[i] for i in selection.columns)
        return diagnose(rows, self.examples.codes, self.classes, names, self.view_recipe.seed)

    def to_dict(self) -> dict[str, Any]:
        """Plain Python, ready for JSON."""
        estimates = [
            self._summary(each)
            | {
                "confusion": each.error.confusion.tolist(),
                "class_error_rates": dict(zip(self.classes, each.error.class_rates, strict=True)),
                "misclassified": self._wrong(each),
            }
            for each in self.estimates
        ]
        result = {"classes": list(self.classes), "estimates": estimates, **self.diagnostics}
        if self.diagnostics:
            result["canonical_scores"] = {"unavailable": "too many; use --canonical-scores FILE"}
            if len(self.examples.codes) * len(self.space.eigenvalues) <= _MOST_SCORES_IN_JSON:
                result["canonical_scores"] = self._canonical_records()
        return result

    def write_errors(self, path: PathLike) -> None:
        """The columns method, estimate, errors, n and misclassified (ids joined by commas)."""
        estimates = self.estimates
        columns = [
            Column("estimate", tuple(each.scheme for each in estimates)),
            Column("errors", int),
            Column("n", int),
            Column("misclassified", tuple(",".join(self._wrong(each)) for each in estimates)),
        ]
        cells = [(i, each.error.errors, each.error.n, i) for i, each in enumerate(estimates)]
        methods = Spans.of_text(each.method for each in estimates)
        write_table(path, Schema(columns, "method"), Rows(methods, np.array(cells, float)))

    def write_canonical_scores(self, path: PathLike) -> None:
        write_table(path, *self._canonical_scores())

    def __repr__(self) -> str:
        sections: dict[str, Any] = {"errors": [self._summary(each) for each in self.estimates]}
        for each in self.estimates:
            title = f"{each.method}, {each.scheme}"
            if len(self.classes) <= _MOST_CLASSES_IN_TEXT:
                sections[f"{title}: true class by call"] = self._confusion(each)
            if wrong := self._wrong(each):
                more = len(wrong) - _MOST_IDS_IN_TEXT
                listed = " ".join(wrong[:_MOST_IDS_IN_TEXT])
                sections[f"{title}: misclassified"] = [
                    listed + (f" and {more:,} more" if more > 0 else "")
                ]
        return as_text(sections | self.diagnostics)

    @property
    def _view_rule(self) -> Discriminant | None:
        rules = (caller.model.rule for caller in self.callers.values())
        return next((rule for rule in rules if isinstance(rule, Discriminant)), None)

    def _summary(self, estimate: Estimate) -> dict[str, Any]:
        error = estimate.error
        return {
            "method": estimate.method,
            "estimate": estimate.scheme,
            "errors": error.errors,
            "n": error.n,
            "error_rate": error.rate,
            "lower_95": error.interval[0],
            "upper_95": error.interval[1],
            "expected_loss": error.expected_loss,
            "atypical": error.rejections["atypical"],
            "ambiguous": error.rejections["ambiguous"],
        }

    def _confusion(self, estimate: Estimate) -> list[dict[str, Any]]:
        rows = zip(
            self.classes, estimate.error.confusion.tolist(), estimate.error.class_rates, strict=True
        )
        return [
            {"": name} | dict(zip(self.classes, counts, strict=True)) | {"(error rate)": rate}
            for name, counts, rate in rows
        ]

    def _wrong(self, estimate: Estimate) -> list[str]:
        return [self.examples.ids[place] for place in estimate.misclassified.tolist()]

    def _canonical_scores(self) -> tuple[Schema, Rows]:
        scores: Floats = self.space.project(self.examples.rows(self.view_recipe.features)[0])
        functions = [Column(f"function_{i + 1}") for i in range(scores.shape[1])]
        rows = Rows(
            Spans.of_text(self.examples.ids), np.column_stack([self.examples.codes, scores])
        )
        return Schema([Column("label", self.classes), *functions]), rows

    def _canonical_records(self) -> list[dict[str, Any]]:
        schema, rows = self._canonical_scores()
        return [
            dict(zip(["id", *schema.names], [name, self.classes[int(code)], *scores], strict=True))
            for name, (code, *scores) in zip(rows.ids.decode(), rows.cells.tolist(), strict=True)
        ]


def canonical_space(fitted: Discriminant) -> CanonicalSpace:
    """It takes rows with all the features, and gives no weight to those that selection dropped."""
    moments, options = fitted.moments, fitted.options
    if fitted.selection is None:
        return CanonicalSpace.of(moments, options.shrinkage, options.common_unit)
    chosen = fitted.selection.columns
    space = CanonicalSpace.of(moments.take_features(chosen), options.shrinkage, options.common_unit)
    vectors = np.zeros((moments.n_features, len(space.eigenvalues)))
    vectors[chosen] = space.vectors
    return replace(space, vectors=vectors, centre=moments.centre)


def evaluate(
    data: Data = None,
    labels: Any = None,
    *,
    sequences: Iterable[Any] | None = None,
    features: str | Sequence[str] | None = None,
    method: str | Sequence[str] | None = None,
    cv: str | Sequence[str] | None = None,
    table: bool = False,
    min_posterior: float | None = None,
    min_typicality: float = MIN_TYPICALITY,
    threads: int | None = None,
    **options: Any,
) -> Evaluation:
    """Estimate the error of one or more methods. Data, labels and options are as for `train`.

    `cv` lists estimates from `resubstitution`, `loo`, `kfold:K`, `holdout:SHARE` and `groups`. The
    default is the first two, but `kfold:5` for `auto` and `markov`.
    """
    inputs = Inputs.of(data, sequences, table=table, labelled=True)
    labelling = take_labelling(labels, options)
    chosen = recipes(method, inputs.is_table, features, **options)
    asked = cv if cv is None or isinstance(cv, str) else ",".join(cv)
    plans = [
        Scheme.parse_all(asked or ("resubstitution,loo" if r.rule else "kfold:5")) for r in chosen
    ]
    callers, estimates = {}, []
    with statistics_workers(threads) as workers:
        examples = Examples.read(inputs, labelling, chosen, workers)
        if examples.groups is None and Scheme("groups") in plans[0]:
            raise UsageError("--cv groups needs a group for each record; add a column named group")
        for recipe, schemes in zip(chosen, plans, strict=True):
            model = examples.train(recipe, workers)
            policy = model.policy(min_posterior=min_posterior, min_typicality=min_typicality)
            caller = callers[recipe.method] = Caller(model, policy, recipe.min_length)
            estimates += [examples.estimate(caller, recipe, scheme, workers) for scheme in schemes]
    return Evaluation(examples, chosen, callers, estimates)
