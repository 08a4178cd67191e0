"""Inference for documents' Dirichlet priors, from the expected counts of uncertain tokens."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from zoo.core.arrays import Floats
from zoo.core.hyperpriors import ALPHA_PRIOR, BETA_PRIOR
from zoo.numerics import kernels
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights

MAX_LOG_STEP = 1.0
# Of the curvature along a common factor of the concentrations, relative to its diagonal part.
MIN_SCALE_CURVATURE = 0.1
# The relative error of the variances and concentrations that linear response gives, in simulations
# with uncertain assignments. It does not shrink with more documents, so draws must include it.
APPROXIMATION_ERROR = 0.15


@dataclass(frozen=True)
class LogConcentrationScore:
    """The derivatives of the weighted log likelihood with respect to log(concentrations).

    A row's curvature is diag(diagonal) minus a term of rank one, which lowers it along a common
    factor of the row's concentrations.

    Attributes
    ----------
    gradient, diagonal : (row, topic) arrays
    scale_curvature : (row,) array
        The curvature along that common factor.
    """

    gradient: Floats
    diagonal: Floats
    scale_curvature: Floats


def compute_score(expected: ExpectedCounts, concentrations: Floats) -> LogConcentrationScore:
    """Differentiate the Dirichlet-multinomial log likelihood, weighted by `expected.row_weights`.

    For N tokens, concentrations a with the sum A, and the table counts of the Chinese restaurant
    process (Teh et al. 2006), a document's gradient is tables - a (digamma(N + A) - digamma(A)).

    Parameters
    ----------
    expected : ExpectedCounts
    concentrations : (document, topic) or (1, topic) array
        With one row, the derivatives are summed over the documents.
    """
    weights, totals = expected.row_weights, concentrations.sum(axis=1)
    tables, diagonal = kernels.dirichlet.compute_table_moments(
        expected.counts, expected.squares, concentrations, weights
    )
    exposure, coupling = weights * _differentiate_normaliser(totals, expected.counts.sum(axis=1))
    if len(concentrations) == 1:
        exposure, coupling = exposure.sum(keepdims=True), coupling.sum(keepdims=True)
    return LogConcentrationScore(
        tables - concentrations * exposure[:, None],
        diagonal,
        diagonal.sum(axis=1) - totals**2 * coupling,
    )


def update_concentrations(alpha: Floats, expected: ExpectedCounts) -> tuple[Floats, Floats]:
    """Take a Newton step towards the posterior mode of log(alpha), under `ALPHA_PRIOR`.

    Returns
    -------
    alpha : (topic,) array
    precision : (topic,) array
        The diagonal part of the curvature.
    """
    score, prior_precision = compute_score(expected, alpha[None]), ALPHA_PRIOR.log_sd**-2
    gradient = score.gradient[0] - prior_precision * np.log(alpha / ALPHA_PRIOR.median)
    precision = score.diagonal[0] + prior_precision
    # The curvature is diag(precision) - coupling * outer(alpha, alpha).
    coupling = (score.diagonal.sum() - score.scale_curvature[0]) / alpha.sum() ** 2
    direction = alpha / precision
    denominator = max(1 - coupling * alpha @ direction, MIN_SCALE_CURVATURE)
    step = gradient / precision + coupling * direction * (direction @ gradient) / denominator
    return alpha * _exponentiate_step(step), precision


def update_topic_concentration(beta: float, expected: ExpectedCounts) -> tuple[float, float]:
    """Take a Newton step towards the posterior mode of log(beta), under `BETA_PRIOR`.

    Parameters
    ----------
    beta : float
    expected : ExpectedCounts
        With a row for each word.

    Returns
    -------
    beta : float
    curvature : float
        Of the log likelihood.
    """
    (word_count, topic_count), prior_precision = expected.counts.shape, BETA_PRIOR.log_sd**-2
    tables, diagonal = kernels.dirichlet.compute_table_moments(
        expected.counts, expected.squares, np.full((1, topic_count), beta), expected.row_weights
    ).sum(axis=(1, 2))
    total = np.array(word_count * beta)
    exposure, coupling = _differentiate_normaliser(total, expected.counts.sum(axis=0))
    gradient = tables - total * exposure.sum() - prior_precision * np.log(beta / BETA_PRIOR.median)
    curvature = max(diagonal - total**2 * coupling.sum(), MIN_SCALE_CURVATURE * diagonal)
    return float(beta * _exponentiate_step(gradient / (curvature + prior_precision))), curvature


def compute_log_beta_sd(expected: ExpectedCounts, curvature: float) -> float:
    """Return the posterior standard deviation of log(beta), given (word, topic) counts.

    `curvature` is the information with known assignments. It is in the cells' first tokens, and
    the squared certainty of those is about the fraction that remains.
    """
    weights = np.minimum(expected.counts, 1) + 1e-12
    fraction = np.average(expected.compute_certainties(), weights=weights) ** 2
    return float((fraction * curvature + BETA_PRIOR.log_sd**-2) ** -0.5)


def update_gamma_shapes(
    alpha: Floats, expected: ExpectedCounts, rate: Floats, is_rate_learned: bool
) -> tuple[Floats, Floats]:
    """As `update_concentrations`, for negative binomial counts with (topic,) gamma `rate`s.

    A learned rate is profiled out: it stays proportional to alpha.
    """
    weights, prior_precision = expected.row_weights, ALPHA_PRIOR.log_sd**-2
    tables, diagonal = kernels.dirichlet.compute_table_moments(
        expected.counts, expected.squares, alpha[None], weights
    )[:, 0]
    gradient = tables - weights.sum() * alpha * np.log1p(1 / rate)
    gradient -= prior_precision * np.log(alpha / ALPHA_PRIOR.median)
    coupling = is_rate_learned * weights.sum() * alpha / (1 + rate)
    precision = np.maximum(diagonal - coupling, MIN_SCALE_CURVATURE * diagonal) + prior_precision
    return alpha * _exponentiate_step(gradient / precision), precision


def draw_prior_factors(rng: np.random.Generator, precision: Floats) -> Floats:
    """Return factors for concentrations, with the part of their variance that is `ALPHA_PRIOR`'s.

    With the prior precision P and the curvature H, a posterior's variance 1 / H is the sum of the
    mode's sampling variance, which half-samples measure, and P / H**2.
    """
    return np.exp(rng.standard_normal(precision.shape) / (ALPHA_PRIOR.log_sd * precision))


def draw_approximation_error(rng: np.random.Generator, certainty: float) -> float:
    """Draw the error that the E-step leaves in log(concentration), at most as wide as its prior.

    It is proportional to the ratio of the missing information to the observed.
    """
    return rng.normal(0, min(APPROXIMATION_ERROR * (1 / certainty - 1), ALPHA_PRIOR.log_sd))


def compute_effective_counts(expected: ExpectedCounts) -> Floats:
    """Return the (document, topic) counts of certain tokens that would be equally informative.

    For a topic with the count n, the share p and c = squares / n, the information about its
    proportion against the other topics' is that of n (c - p) / (1 - p) tokens.
    """
    counts = expected.counts
    shares = counts / (counts.sum(axis=1, keepdims=True) + 1e-9)
    return ((expected.squares - counts * shares) / np.maximum(1 - shares, 1e-4)).clip(0, counts)


def build_document_weights(theta: Floats, expected: ExpectedCounts, alpha: Floats) -> TopicWeights:
    """Return the E-step's weights for proportions under a Dirichlet prior with `alpha`.

    Removing a token also moves the document's other uncertain tokens, so its leverage is one over
    the effective count, and not the count, plus alpha. This is the Onsager correction to CVB0.
    """
    leverage = 1 / (compute_effective_counts(expected) + alpha)
    return TopicWeights(theta, leverage, np.broadcast_to(alpha, theta.shape))


def draw_proportions(
    rng: np.random.Generator, expected: ExpectedCounts, alpha: Floats, means: Floats | None = None
) -> Floats:
    """Draw each document's theta from an approximate posterior, given the topics.

    With counts n and effective counts s, theta[k] is proportional to a gamma variable with the
    shape s[k] + alpha[k] and the mean n[k] + alpha[k]. With certain tokens that is exact. With
    uncertain ones, s is discounted by about the probability that the count is 0, and by the square
    root of the certainty, which is calibrated in simulations for the topics' own error.

    Parameters
    ----------
    rng : Generator
    expected : ExpectedCounts
    alpha : (topic,) or (document, topic) array
    means : (document, topic) array, optional
        Replaces n + alpha.
    """
    counts, certainties = compute_effective_counts(expected), expected.compute_certainties()
    counts *= -np.expm1(-counts / np.maximum(1 - certainties, 1e-6)) * np.sqrt(certainties)
    means = expected.counts + alpha if means is None else means
    return kernels.dirichlet.draw_scaled_gammas(rng, counts + alpha, means)


def compute_count_variances(expected: ExpectedCounts, alpha: Floats) -> Floats:
    """Return w, for which a document's counts have the covariance diag(w) - outer(w, w) / sum(w).

    Independent assignments would give n - s, for the counts n and the effective counts s. Linear
    response adds the covariances of distinct tokens, which share their proportions.
    """
    counts, effective_counts = expected.counts + 1e-12, compute_effective_counts(expected)
    variances = np.maximum(counts - effective_counts, 1e-12)
    other_counts = np.maximum(counts - expected.squares / counts, 0)
    return variances * (1 + variances / counts * other_counts / (effective_counts + alpha))


def draw_token_shares(rng: np.random.Generator, expected: ExpectedCounts, alpha: Floats) -> Floats:
    """Draw each document's zbar. That of an empty document is from the prior of its theta."""
    counts, has_tokens = expected.counts + 1e-12, expected.counts.any(axis=1, keepdims=True)
    shapes = np.where(has_tokens, counts**2 / compute_count_variances(expected, alpha), alpha)
    return kernels.dirichlet.draw_scaled_gammas(rng, shapes, np.where(has_tokens, counts, alpha))


def _exponentiate_step(step: Floats) -> Floats:
    return np.exp(np.clip(step, -MAX_LOG_STEP, MAX_LOG_STEP))


def _differentiate_normaliser(totals: Floats, lengths: Floats) -> Floats:
    """Return the first and minus the second derivative of log(Gamma(A + N) / Gamma(A)) in A."""
    return np.array(
        [
            digamma(totals + lengths) - digamma(totals),
            _approximate_trigamma(totals) - _approximate_trigamma(totals + lengths),
        ]
    )


def _approximate_trigamma(values: Floats) -> Floats:
    """The relative error is under 1%, and it is many times faster than SciPy's polygamma."""
    return values**-2.0 + 1 / (values + 0.5 + 1 / (12 * values + 9))
