"""The concentrations of Dirichlet priors, estimated from counts."""

import numpy as np
from scipy.special import digamma, gammaln, softmax

from zoo.core.arrays import Floats
from zoo.core.hyperpriors import BETA_PRIOR
from zoo.numerics import kernels

MIN_CONCENTRATION = 0.005
GRID_SIZE = 200


def update_alpha(alpha: Floats, document_topic_counts: Floats, squares: Floats) -> Floats:
    """Return alpha after one step of the fixed-point iteration of Minka (2000).

    With counts n[d, k], document lengths N[d] and A = sum(alpha):

        alpha[k] <- sum_d tables[d, k] / sum_d (digamma(N[d] + A) - digamma(A))
        tables[d, k] = E[alpha[k] (digamma(n[d, k] + alpha[k]) - digamma(alpha[k]))]

    Parameters
    ----------
    alpha : (topic,) array
    document_topic_counts : (document, topic) array
        Expected counts.
    squares : (document, topic) array
        Sums of the tokens' squared responsibilities, which give the counts' variances.
    """
    tables = kernels.dirichlet.sum_expected_tables(
        _to_float32(document_topic_counts), _to_float32(squares), np.asarray(alpha, float)
    )
    return np.maximum(
        tables / _compute_exposure(document_topic_counts.sum(axis=1), float(alpha.sum())),
        MIN_CONCENTRATION,
    )


def update_beta(beta: float, word_topic_counts: Floats, squares: Floats) -> float:
    """Return the symmetric concentration beta after one step of `update_alpha`'s iteration.

    Parameters
    ----------
    beta : float
    word_topic_counts, squares : (word, topic) arrays
        Expected counts, and sums of the tokens' squared responsibilities.
    """
    word_count, topic_count = word_topic_counts.shape
    tables = kernels.dirichlet.sum_expected_tables(
        word_topic_counts, squares, np.full(topic_count, beta)
    ).sum()
    return max(
        float(
            tables
            / word_count
            / _compute_exposure(word_topic_counts.sum(axis=0), word_count * beta)
        ),
        MIN_CONCENTRATION,
    )


def compute_beta_quantiles(counts: Floats, levels: Floats | float) -> Floats:
    """Return quantiles of beta's marginal posterior, by quadrature on a twice-refined grid.

    The likelihood is Dirichlet-multinomial for each topic, and the prior is `BETA_PRIOR`.

    Parameters
    ----------
    counts : (topic, word) array
        Treated as observed.
    levels : float or array
        Cumulative probabilities. The result has the same shape.
    """
    values, multiplicities = np.unique(counts[counts > 1e-3].round(2), return_counts=True)
    totals, word_count = counts.sum(axis=1), counts.shape[1]
    log_betas = np.log(BETA_PRIOR.median) + np.linspace(-12, 12, GRID_SIZE)
    for is_refining in (True, True, False):
        beta = np.exp(log_betas)[:, None]
        log_density = (gammaln(values + beta) - gammaln(beta)) @ multiplicities
        log_density -= (gammaln(totals + word_count * beta) - gammaln(word_count * beta)).sum(
            axis=1
        )
        log_density -= ((log_betas - np.log(BETA_PRIOR.median)) / BETA_PRIOR.log_sd) ** 2 / 2
        if is_refining:
            support, step = (
                log_betas[log_density > log_density.max() - 20],
                log_betas[1] - log_betas[0],
            )
            log_betas = np.linspace(support[0] - step, support[-1] + step, GRID_SIZE)
    mass = softmax(log_density)
    return np.exp(np.interp(levels, np.cumsum(mass) - mass / 2, log_betas))


def _compute_exposure(totals: Floats, concentration: float) -> float:
    return float(
        (digamma(np.maximum(totals, 0, dtype=float) + concentration) - digamma(concentration)).sum()
    )


def _to_float32(values: Floats) -> Floats:
    return np.ascontiguousarray(values, np.float32)
