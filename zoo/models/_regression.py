"""The base of the models that regress topic proportions on covariates."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from zoo.core.errors import InputError
from zoo.core.quantity import Quantity
from zoo.data.corpus import Corpus
from zoo.data.covariates import Covariates, list_values
from zoo.data.formulas import parse_formula
from zoo.data.groups import Membership
from zoo.models._composed import ComposedModel
from zoo.models._declarations import SettingDependent
from zoo.models._regression_groups import list_group_quantities, select_cluster_column
from zoo.models._regression_shares import (
    PriorMeanFunction,
    ShareEstimator,
    build_effect_table,
    build_share_table,
)
from zoo.results.fit import Fit
from zoo.results.survey_weights import get_survey_weights

RESULT_COLUMNS = "topic", "mean", "lower", "upper"
INTERCEPT = Quantity("intercept", ("topic",), "intercepts")
# Pure noise has a smaller error than the baseline 0 about half the time, so require 0.7.
COEFFICIENTS = Quantity("coefficients", ("term", "topic"), "coefficients", max_error_ratio=0.7)

type GroupScope = Literal["observed", "new"]


@dataclass(frozen=True, kw_only=True)
class RegressionModel(ComposedModel):
    """A model whose prior of theta[d] depends on intercept + x[d] @ coefficients.

    A subclass has the settings `covariates` and `date_order`, and its quantities include
    `regression_quantities`. Its record has `Covariates.build_record`'s entries, and `has_words`
    (row).
    """

    if TYPE_CHECKING:  # read-only, so that each subclass orders its own fields

        @property
        def covariates(self) -> str | None: ...

        @property
        def date_order(self) -> str | None: ...

    @property
    def regression_quantities(self) -> tuple[Quantity, ...]:
        """`intercept`, and as the formula requires `coefficients`, `group_effects`, `group_sd`."""
        has_columns, groupings = _describe_formula(self.covariates)
        return INTERCEPT, *[COEFFICIENTS] * has_columns, *list_group_quantities(len(groupings))

    def _list_tables(self) -> tuple[str, ...]:
        has_columns, groupings = _describe_formula(self.covariates)
        return ("effects",) * has_columns + ("group_effects",) * bool(groupings)

    def _list_extras(self) -> tuple[str, ...]:
        return ("expected_shares", "contrast") * (self.covariates is not None) + self.tables

    tables = SettingDependent(("effects",), _list_tables)
    extras = SettingDependent(("expected_shares", "contrast", "effects"), _list_extras)

    def is_fixed(self, name: str) -> bool:
        return name != "group_effects" and super().is_fixed(name)  # that attribute is a method

    def find_cluster_column(self, corpus: Corpus) -> str | None:
        """Return the `cluster_by` that the formula's groups imply for the bootstrap, if any."""
        groupings = _describe_formula(self.covariates)[1]
        return select_cluster_column(Membership.from_corpus(corpus, groupings), corpus)

    @abstractmethod
    def build_prior_mean_function(self, fit: Fit) -> PriorMeanFunction:
        """Return the map from a linear predictor and a draw's index to the prior mean of theta.

        The predictor and the mean are (row, topic) arrays. The index is into
        `fit.select_draws(name, MAX_DRAWS)`. `fit` has no merged topics.
        """

    def expected_shares(
        self, fit: Fit, at: Mapping[str, Any], level: float = 0.9, groups: GroupScope = "observed"
    ) -> pd.DataFrame:
        """Estimate each topic's mean share if every fitted document had the covariates `at`.

        Parameters
        ----------
        fit : Fit
        at : mapping
            A value or a list of values for some covariates. The others keep their fitted values.
        level : float, default 0.9
            The probability of the central intervals.
        groups : {"observed", "new"}, default "observed"
            For a formula with `(1 | column)`: whether each document keeps its groups, or all are
            in one new group. The table then has the column `groups`.

        Returns
        -------
        DataFrame
            A row for each combination of values and each topic: a column for each key of `at`,
            then `topic`, `mean`, `lower` and `upper`. A key with one of those names gets the
            prefix `at_`.
        """
        covariates = self._load_covariates(fit)
        cases = covariates.parse_cases(at, self.date_order)
        shares = self._build_estimator(fit, covariates, groups).estimate_shares(cases)
        result_columns = *RESULT_COLUMNS, *["groups"] * bool(covariates.membership.levels)
        axes = [
            pd.Index(list_values(values), name=f"at_{name}" if name in result_columns else name)
            for name, values in at.items()
        ]
        table = build_share_table(fit, shares, [*axes, fit.labels("topic")], level)
        return _append_scope(table, covariates, groups)

    def contrast(
        self,
        fit: Fit,
        at: Mapping[str, Any],
        against: Mapping[str, Any],
        level: float = 0.9,
        groups: GroupScope = "observed",
    ) -> pd.DataFrame:
        """Estimate each topic's mean share with the covariates `at`, minus that with `against`.

        Parameters
        ----------
        fit : Fit
        at, against : mapping
            One value for each of some covariates. The others keep their fitted values.
        level : float, default 0.9
            The probability of the central intervals.
        groups : {"observed", "new"}, default "observed"
            For a formula with `(1 | column)`: whether each document keeps its groups, or all are
            in one new group. The table then has the column `groups`.

        Returns
        -------
        DataFrame
            Columns `topic`, `mean`, `lower` and `upper`. A bootstrap fit adds `sign_agreement`, the
            share of its restarts whose matching topic has a difference with the sign of `mean`.
        """
        covariates = self._load_covariates(fit)
        cases = [covariates.parse_cases(values, self.date_order) for values in (at, against)]
        if any(len(case) > 1 for case in cases):
            raise InputError(
                "at and against take one value for each covariate. expected_shares takes lists."
            )
        at_shares, against_shares = map(
            self._build_estimator(fit, covariates, groups).estimate_shares, cases
        )
        table = build_effect_table(fit, at_shares - against_shares, [fit.labels("topic")], level)
        return _append_scope(table, covariates, groups)

    def effects(
        self, fit: Fit, level: float = 0.9, groups: GroupScope = "observed"
    ) -> pd.DataFrame:
        """Estimate a `contrast` for each covariate.

        Each level is compared with the reference level, and a number's or a date's upper quartile
        with its lower quartile, or its maximum with its minimum if the quartiles are equal.

        Parameters
        ----------
        fit : Fit
        level : float, default 0.9
            The probability of the central intervals.
        groups : {"observed", "new"}, default "observed"
            For a formula with `(1 | column)`: whether each document keeps its groups, or all are
            in one new group. The table then has the column `groups`.

        Returns
        -------
        DataFrame
            Columns `covariate`, `at`, `against`, and those of `contrast`.
        """
        covariates, tables = self._load_covariates(fit), []
        estimator = self._build_estimator(fit, covariates, groups)
        is_included = get_survey_weights(fit) > 0
        for name in covariates.design.table:
            cases, (reference, *values) = covariates.get_default_cases(name, is_included)
            shares = estimator.estimate_shares(cases)
            labels = {"covariate": [name], "at": values, "against": [reference]}
            axes = [
                *(pd.Index(axis_labels, name=key) for key, axis_labels in labels.items()),
                fit.labels("topic"),
            ]
            tables.append(build_effect_table(fit, shares[1:] - shares[:1], axes, level))
        return _append_scope(pd.concat(tables, ignore_index=True), covariates, groups)

    def group_effects(self, fit: Fit, level: float = 0.9) -> pd.DataFrame:
        """Estimate each group's effect on each topic's linear predictor, beyond the covariates.

        An effect of 0.1 raises the topic's weight by about 10%. A group's effects sum to zero.

        Parameters
        ----------
        fit : Fit
        level : float, default 0.9
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            Columns `group`, `topic`, `mean`, `lower` and `upper`, then the number of the group's
            `documents` with words, and the topic's mean `share` in them.
        """
        table, topic_count = fit.summary("group_effects", level), len(fit.labels("topic"))
        has_words = fit.record["has_words"].values
        members = (self._load_covariates(fit).membership.matrix[has_words] > 0).T
        weights = get_survey_weights(fit)[has_words]
        totals = pd.Series(members @ weights).where(lambda total: total > 0).to_numpy()
        shares = members @ (weights[:, None] * fit.mean("theta")[has_words]) / totals[:, None]
        return table.assign(
            documents=np.repeat(members.sum(axis=1), topic_count), share=shares.ravel()
        )

    def _load_covariates(self, fit: Fit) -> Covariates:
        return Covariates.from_record(fit.record, self.covariates or "")

    def _build_estimator(
        self, fit: Fit, covariates: Covariates, groups: GroupScope
    ) -> ShareEstimator:
        if groups not in ("observed", "new"):
            raise InputError(f"groups must be 'observed' or 'new', not {groups!r}.")
        if groups == "new" and not covariates.membership.levels:
            raise InputError("groups='new' needs a formula with a term (1 | column).")
        prior_mean = self.build_prior_mean_function(fit.unmerged)
        return ShareEstimator(fit, covariates, prior_mean, groups == "new")


@lru_cache
def _describe_formula(text: str | None) -> tuple[bool, tuple[tuple[str, ...], ...]]:
    """Return whether a formula has covariates other than groups, and its groupings."""
    if text is None:
        return False, ()
    formula = parse_formula(text)
    return bool(formula.columns), tuple(formula.groupings)


def _append_scope(table: pd.DataFrame, covariates: Covariates, groups: GroupScope) -> pd.DataFrame:
    return table.assign(groups=groups) if covariates.membership.levels else table
