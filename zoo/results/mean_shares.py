"""Mean topic shares that remain valid when the proportions do not follow the model's prior.

A Dirichlet or logistic-normal prior is fitted to mean log proportions, so the mean that it
implies is biased when its family is wrong. In each posterior draw, the residuals
`theta - implied mean` are regressed on the design, and the fit is added to the implied mean.

That sum estimates the mean over the fitted documents. Intervals are for the population's mean,
so they come from a second regression, on residuals perturbed by a multiplier bootstrap. If the
documents are in clusters, a cluster-robust t interval takes the multipliers' place.

Survey weights make both regressions weighted least squares, and each document's error enters the
interval in proportion to its weight.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.numerics.least_squares import (
    build_indicator_basis,
    compute_row_basis,
    compute_variance_losses,
    find_null_space,
)
from zoo.numerics.sandwich import ClusterSandwich
from zoo.results.fit import Fit
from zoo.results.share_draws import ShareDraws, count_repeats
from zoo.results.survey_weights import get_survey_weights

MAX_DRAWS = 1000
MIN_RELIABILITY = 0.1  # bounds the width for a topic about which the words say almost nothing
MIN_UNPOOLED_DOCUMENTS = 50  # a period of n documents has a weight of at least n / this
# The weight, in documents, of the pooled variance in that of a level of a bootstrap fit's design.
# Proportions are skewed, so a few documents that all lack a topic understate its variance.
POOLED_VARIANCE_WEIGHT = 6
OUTLIER_ERROR_RATE = 0.05  # for each period, over all topics, of the t test against its neighbours
POOLING_BANDWIDTH = 100  # in documents, of the exponential kernel over neighbouring periods


@dataclass(frozen=True)
class Sampling:
    """How the sampling error of documents is estimated.

    Attributes
    ----------
    seed : int
        Of the multipliers.
    repeat_count : int
        The sets of multipliers for each draw.
    clusters : (document,) array, optional
        Cluster indices.
    pooled_weight : float
        If positive and there are no clusters, a design's coefficients get normal errors with the
        pooled variance, which has this weight in documents.
    survey_weights : (document,) array, optional
    """

    seed: int
    repeat_count: int = 1
    clusters: Ints | None = None
    pooled_weight: float = 0
    survey_weights: Floats | None = None

    @classmethod
    def from_fit(cls, fit: Fit) -> Sampling:
        """Return the settings for `fit`."""
        clusters = fit.record["cluster_index"].values if "cluster_index" in fit.record else None
        pooled_weight = POOLED_VARIANCE_WEIGHT if fit.method == "bootstrap" else 0
        return cls(
            fit.run["seed"], count_repeats(fit), clusters, pooled_weight, get_survey_weights(fit)
        )

    def select_rows(self, has_words: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], Floats]:
        """Return the mask of documents with words and a positive weight, and their weights."""
        weights = np.ones(len(has_words)) if self.survey_weights is None else self.survey_weights
        is_included = has_words & (weights > 0)
        return is_included, weights[is_included] / weights[is_included].mean()


@dataclass(frozen=True)
class _Pooling:
    """How periods share their mean residuals, and the error that this introduces."""

    weights: Floats  # (period, period), with rows that sum to one
    covariance: Floats  # (topic, topic), of documents within a period
    error_scales: Floats  # (period,) standard deviation of that error, relative to a document's

    def draw_errors(self, draw_count: int, seed: int) -> Floats:
        """Draw the part of each period's effect that pooling omits, as (draw, period, topic)."""
        errors = np.random.default_rng([seed, 1]).multivariate_normal(
            np.zeros(len(self.covariance)),
            self.covariance,
            (draw_count, len(self.weights)),
            method="eigh",
        )
        return self.error_scales[:, None] * errors


def regress_on_design(
    residuals: Iterable[Floats], design: Floats, has_words: NDArray[np.bool_], sampling: Sampling
) -> ShareDraws:
    """Regress each draw's residuals on a design matrix by least squares.

    Parameters
    ----------
    residuals : iterable of (document, topic) arrays
        For each draw, the proportions minus their implied means.
    design : (document, term) array
        Of full column rank, with an intercept.
    has_words : (document,) mask
        Empty documents are excluded, and a direction of the design that only they span gets no
        correction.
    sampling : Sampling

    Returns
    -------
    ShareDraws
        Coefficients, as (draw * repeat, term, topic).
    """
    is_included, row_weights = sampling.select_rows(has_words)
    scaled_design = design.copy()
    scaled_design[is_included] *= np.sqrt(row_weights)[:, None]
    basis = compute_row_basis(scaled_design, is_included)
    draws = _regress_residuals(residuals, basis.vectors, basis.to_terms, has_words, sampling)
    if sampling.survey_weights is None or sampling.survey_weights.all():
        return draws
    return replace(draws, unidentified=find_null_space(design, sampling.survey_weights > 0))


def regress_on_periods(
    theta: Floats, implied: Floats, period: Ints, has_words: NDArray[np.bool_], sampling: Sampling
) -> ShareDraws:
    """Average each draw's residuals by period, pooling small periods with their neighbours.

    Parameters
    ----------
    theta : (draw, document, topic) array
        Proportions.
    implied : (draw, period, topic) array
        Mean proportions under the prior.
    period : (document,) array
        Period indices.
    has_words : (document,) mask
        Empty documents are excluded.
    sampling : Sampling

    Returns
    -------
    ShareDraws
        Corrections to `implied`, as (draw * repeat, period, topic).
    """
    is_included, row_weights = sampling.select_rows(has_words)
    included, period_count = period[is_included], implied.shape[1]
    basis, to_means = build_indicator_basis(included, period_count, row_weights)
    residuals = (draw - means[period] for draw, means in zip(theta, implied, strict=True))
    sampling = replace(sampling, pooled_weight=0)  # small periods are pooled below
    means = _regress_residuals(residuals, basis, to_means, has_words, sampling)
    pooling = _estimate_pooling(
        theta.mean(axis=0, dtype=float)[is_included], included, period_count, row_weights
    )
    weights = pooling.weights
    # With pooling weights W, the error variance is Var(m) - Var(W m) + Var(W mean(theta)) for
    # implied means m. The sum m + W residuals has Var(m - W m) in place of the first two terms,
    # which is too small for a partly pooled period, so that component is replaced.
    deviation = implied - implied.mean(axis=0)
    pooled = weights @ deviation
    total, cancelled = (np.square(values).sum(axis=(0, 2)) for values in (deviation, pooled))
    retained = np.sqrt(np.maximum(total - cancelled, 0) / np.maximum(total, 1e-300))
    adjustment = (pooled + (retained[:, None] - 1) * deviation).repeat(sampling.repeat_count, 0)
    adjustment += pooling.draw_errors(len(adjustment), sampling.seed)
    return replace(
        means,
        estimate=weights @ means.estimate,
        population=weights @ means.population + adjustment,
        contrasts=sparse.csr_array(weights),
    )


def _regress_residuals(
    residuals: Iterable[Floats],
    basis: Any,
    to_terms: Any,
    has_words: NDArray[np.bool_],
    sampling: Sampling,
) -> ShareDraws:
    """Return coefficients, given the dense or sparse `vectors` and `to_terms` of a `RowBasis`."""
    rng, transposed = np.random.default_rng(sampling.seed), basis.T
    is_included, row_weights = sampling.select_rows(has_words)
    root_weights = np.sqrt(row_weights)[:, None]
    root_leverage = np.sqrt(compute_variance_losses(basis, row_weights))[:, None]
    if weight := sampling.pooled_weight:
        # The pooled variance's share is weight / (n - 1 + weight) in a level of n = 1 / leverage.
        scales = root_leverage * np.sqrt(weight / (1 + (weight - 1) * root_leverage**2))
        score_factor = np.linalg.qr(root_weights * scales * basis, mode="r").T  # a covariance root
    estimate, population = [], []
    error_sums: Any = 0
    square_sums: Any = 0
    for draw in residuals:
        values = draw[is_included]
        scaled_values = root_weights * values
        scores = transposed @ scaled_values
        errors = scaled_values - basis @ scores
        estimate += [to_terms @ scores] * sampling.repeat_count
        if sampling.clusters is not None:
            error_sums += errors
            square_sums += np.square(errors).sum(axis=0)
            continue
        # A regression residual keeps 1 - leverage of its document's variance, and none in a group
        # of one. The pooled variance, or else a random document's residual, supplies the rest.
        if weight:
            topic_factor = np.linalg.qr(values, mode="r") / np.sqrt(len(values))
        else:
            errors += root_weights * root_leverage * values[rng.permutation(len(values))]
        for _ in range(sampling.repeat_count):
            multipliers = rng.standard_exponential((len(values), 1)) - 1  # the Bayesian bootstrap's
            noise = transposed @ (multipliers * errors)
            if weight:
                z_scores = rng.standard_normal((score_factor.shape[1], len(topic_factor)))
                noise += score_factor @ z_scores @ topic_factor
            population.append(to_terms @ (scores + noise))
    draws = ShareDraws(np.array(estimate), np.array(population or estimate))
    if sampling.clusters is None:
        return draws
    draw_count = len(estimate) // sampling.repeat_count
    errors = error_sums / draw_count
    sandwich = ClusterSandwich(basis, to_terms, sampling.clusters[is_included], errors, row_weights)
    reliability = np.square(errors).sum(axis=0) / np.maximum(square_sums / draw_count, 1e-300)
    return replace(draws, sandwich=sandwich, reliability=np.maximum(reliability, MIN_RELIABILITY))


def _estimate_pooling(
    theta: Floats, period: Ints, period_count: int, row_weights: Floats
) -> _Pooling:
    """Weigh each period's mean residual against its neighbours' as a random effect.

    A period's weight is tau^2 / (tau^2 + SE^2), where tau^2 is the variance between periods. That
    is the larger of a moment estimate over all periods (as in DerSimonian and Laird, 1986) and the
    period's own estimate, d^2 - (t SE)^2, for its deviation d and a critical value t. The latter
    preserves an isolated change, which a common tau^2 would shrink.

    Deviations are those of mean proportions, not of residuals: the prior's means were fitted to
    the same documents and absorb part of a change, so residuals understate its significance.

    Parameters
    ----------
    theta : (document, topic) array
        Posterior mean proportions.
    period : (document,) array
    period_count : int
    row_weights : (document,) array
        Survey weights. A period's size is Kish's effective count, sum(w)^2 / sum(w^2).
    """
    totals = np.bincount(period, row_weights, period_count)
    counts = totals**2 / np.maximum(np.bincount(period, row_weights**2, period_count), 1e-300)
    sizes, topic_count = np.maximum(counts, 1), theta.shape[1]
    averaging = sparse.csr_array(
        (row_weights / totals[period], (period, np.arange(len(period)))), (len(counts), len(period))
    )
    means = averaging @ theta  # (period, topic)
    centred = theta - means[period]
    degrees_of_freedom = len(period) - np.count_nonzero(counts)
    covariance = centred.T @ centred / max(degrees_of_freedom, 1)
    variances = np.maximum(np.diag(covariance), 1e-12)

    neighbours = _compute_neighbour_weights(counts)
    contrasts = np.eye(len(counts)) - neighbours
    squared_deviations = np.square(contrasts @ means)
    # E[d^2] = (sigma^2 contrasts^2 @ (1 / n)) + (tau^2 contrasts^2 @ 1), for each topic.
    sampling_factors = np.square(contrasts) @ (1 / sizes)
    effect_factors = np.square(contrasts).sum(axis=1)
    excess = counts @ (squared_deviations.sum(axis=1) / variances.sum() - sampling_factors)
    common_ratio = max(excess, 0) / max(counts @ effect_factors, 1e-12) * bool(degrees_of_freedom)

    # Proportions are skewed, so neither the period's variance nor the pooled one suffices alone.
    period_variances = (averaging @ centred**2) * (sizes / np.maximum(counts - 1, 1))[:, None]
    squared_errors = np.maximum(period_variances, variances) * sampling_factors[:, None]
    squared_t = (squared_deviations / np.maximum(squared_errors, 1e-24)).max(axis=1)
    critical_t = special.stdtrit(np.maximum(counts - 1, 1), OUTLIER_ERROR_RATE / (2 * topic_count))
    outlier_ratios = np.where(counts >= 2, squared_t - critical_t**2, 0)

    ratios = np.maximum(common_ratio * counts, outlier_ratios)  # tau^2 / SE^2
    period_weights = np.maximum(ratios / (1 + ratios), counts / MIN_UNPOOLED_DOCUMENTS).clip(max=1)
    weights = np.diag(period_weights) + (1 - period_weights[:, None]) * neighbours
    effect_scales = np.sqrt(np.maximum(common_ratio, ratios / sizes))  # tau / sigma
    return _Pooling(weights, covariance, (1 - period_weights) * effect_scales)


def _compute_neighbour_weights(counts: Floats) -> Floats:
    """Return (period, period) weights of a kernel average over documents. Rows sum to one."""
    ends = np.cumsum(counts)
    documents_between = np.maximum((ends - counts)[:, None] - ends, 0)
    kernel = np.exp(-(documents_between + documents_between.T) / POOLING_BANDWIDTH)
    return normalise_rows(kernel * counts)
