"""Draws of mean shares with their sampling error, and the tables that summarise them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from zoo.core.arrays import Floats, normalise_rows
from zoo.numerics.least_squares import RANK_TOLERANCE
from zoo.numerics.sandwich import ClusterSandwich
from zoo.results.fit import Fit, build_summary_table

MIN_INTERVAL_VALUES = 400  # of a bootstrap fit's draws, after they are repeated with new noise
MIN_SHARE_RATIO = 1e-3  # lower bound of a corrected share, relative to the implied one
# A bootstrap fit's shares follow theta, and its forecast words follow phi, even if the intervals
# of its prior's parameters are withheld.
BOOTSTRAP_QUANTITIES = {"theta", "phi"}


def count_repeats(fit: Fit) -> int:
    """Return how often each draw is repeated with new noise: 1, except for a bootstrap fit."""
    return -(-MIN_INTERVAL_VALUES // fit.stored.sizes["draw"]) if fit.method == "bootstrap" else 1


@dataclass(frozen=True)
class ShareDraws:
    """Draws of mean shares, or of their differences, each as (draw * repeat, cell, topic).

    Attributes
    ----------
    estimate : array
        Draws without the sampling error of documents. Their mean is the estimate.
    population : array
        Draws with that error, unless `sandwich` has it. Their quantiles are the interval.
    contrasts : (cell, term) array, optional
        Each cell's weights on the coefficients of the regression that corrects the shares.
    sandwich : ClusterSandwich, optional
        The sampling error of those coefficients, if the documents are in clusters.
    reliability : (topic,) array
        With `sandwich`: the variance of documents' mean residuals, over that of drawn ones.
    minimum : float
        The lower limit of a cell.
    unidentified : (term, direction) array, optional
        Coefficients that no included document determines. A cell that depends on one is NaN.
    """

    estimate: Floats
    population: Floats
    contrasts: Any = None
    sandwich: ClusterSandwich | None = None
    reliability: Floats | float = 1
    minimum: float = 0
    unidentified: Floats | None = None

    def __getitem__(self, index: Any) -> ShareDraws:
        """Select cells."""
        return replace(
            self,
            estimate=self.estimate[:, index],
            population=self.population[:, index],
            contrasts=None if self.contrasts is None else self.contrasts[index],
        )

    def __sub__(self, other: ShareDraws) -> ShareDraws:
        return replace(
            self,
            estimate=self.estimate - other.estimate,
            population=self.population - other.population,
            contrasts=self.contrasts - other.contrasts,
            minimum=-1,
        )

    def predict_rows(self, design: sparse.csr_array) -> ShareDraws:
        """Multiply a (cell, term) design matrix by these draws of its coefficients."""
        estimate, population = (
            (design @ np.hstack(list(draws)))
            .reshape(design.shape[0], len(draws), -1)
            .swapaxes(0, 1)
            for draws in (self.estimate, self.population)
        )
        return replace(self, estimate=estimate, population=population, contrasts=design.toarray())

    def correct_shares(self, implied: Floats) -> ShareDraws:
        """Add these corrections to the `implied` shares, keeping the sums in the simplex."""
        draw_count = max(len(implied), len(self.estimate))  # either may have repeated each draw
        implied, estimate, population = (
            draws.repeat(draw_count // len(draws), axis=0)
            for draws in (implied, self.estimate, self.population)
        )
        floor = MIN_SHARE_RATIO * implied
        return replace(
            self,
            estimate=normalise_rows(np.maximum(implied + estimate, floor)),
            population=normalise_rows(np.maximum(implied + population, floor)),
        )

    def build_table(
        self, fit: Fit, quantities: Iterable[str], axes: list[pd.Index], level: float
    ) -> pd.DataFrame:
        """Return a row for each cell, with its labels, `mean`, `lower` and `upper`.

        The interval is NaN if the fit withholds one of `quantities`, or if the draws are constant.
        """
        is_bootstrap = fit.method == "bootstrap"
        if is_bootstrap:
            quantities = BOOTSTRAP_QUANTITIES.intersection(quantities)
        table = build_summary_table(
            fit.mask_withheld_draws(self.population[None], *quantities), axes, level
        )
        table["mean"] = self.estimate.mean(axis=0).ravel()
        if is_bootstrap:
            bounds = table[["lower", "upper"]].to_numpy().T
            table["lower"], table["upper"] = self._widen_bounds(bounds, count_repeats(fit), level)
        if self.unidentified is not None:
            is_missing = (np.abs(self.contrasts @ self.unidentified) > RANK_TOLERANCE).any(axis=1)
            table.loc[is_missing.repeat(len(axes[-1])), ["mean", "lower", "upper"]] = np.nan
        return table

    def _widen_bounds(self, bounds: Floats, repeat_count: int, level: float) -> Floats:
        """Widen (2, cell * topic) quantiles for the few distinct draws, and for any clusters."""
        values = self.population.reshape(-1, repeat_count, bounds.shape[1])
        draw_dof: Floats | float = len(values) / 2  # they are complementary pairs
        if self.sandwich is not None:  # and halves of a few clusters
            cluster_dof = self.sandwich.estimate_degrees_of_freedom(self.contrasts)
            draw_dof = np.minimum(draw_dof, cluster_dof).repeat(self.population.shape[-1])
        # Satterthwaite's degrees of freedom, given that the variance of the repeats is known.
        draw_variances = np.maximum(values.mean(axis=1).var(axis=0), 1e-100)
        variance_ratios = np.maximum(values.var(axis=(0, 1)) / draw_variances, 1).clip(max=100)
        degrees_of_freedom, probability = draw_dof * variance_ratios**2, (1 + level) / 2
        factors = special.stdtrit(degrees_of_freedom, probability) / special.ndtri(probability)
        medians = np.median(values, axis=(0, 1))
        half_widths = factors * np.abs(bounds - medians)
        if self.sandwich is not None:
            errors = self.sandwich.compute_half_widths(self.contrasts, level)
            # The prior shrinks a cluster's effect on the residuals by the factor `reliability`.
            half_widths = np.hypot(half_widths, (errors / self.reliability).ravel())
        return np.clip(medians + np.array([[-1], [1]]) * half_widths, self.minimum, 1)
