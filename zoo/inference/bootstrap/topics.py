"""Draws of phi: the approximate posterior's noise, and the half-samples' variation beyond it.

Half-samples alone miss the uncertainty of a rare word, which is the prior's. The posterior alone
misses bursts of words, clusters of documents and other modes.
"""

import numpy as np
from numpy.typing import NDArray

from zoo.components.base import TopicPrior
from zoo.core.arrays import Floats, Ints, normalise_rows

MAX_TOPIC_DRAW_BYTES = 250e6  # above it, neighbouring periods share their relative deviations
# The variances are estimates from a few draws, so a smaller ratio between them may be chance.
# A rare word's draws are skewed, so the ratio rises with the noise's relative variance.
MIN_VARIANCE_RATIO, VARIANCE_RATIO_SLOPE = 1.8, 6
MAX_OUTLYING_FRACTION = 1 / 8  # of the restarts
MIN_SAMPLED_PERIODS = 4


def compute_restart_shift(replicate_counts: Floats, restart_counts: Floats) -> Floats:
    """Return the change in sqrt(phi) from a half-sample's replicate to its restart.

    Both arguments are (topic, word) arrays, with matched topics.
    """
    return _compute_roots(restart_counts) - _compute_roots(replicate_counts)


def shift_topics(prior: TopicPrior, replicate_counts: Floats, shift: Floats | float) -> Floats:
    """Return a replicate's (topic, word) probabilities, moved to a restart's mode.

    Parameters
    ----------
    prior : TopicPrior
        Of the full fit.
    replicate_counts : (topic, word) array
    shift : (topic, word) array
        From `compute_restart_shift`, for this half-sample or another.
    """
    roots = np.maximum(_compute_roots(replicate_counts) + shift, 1e-9)
    counts = normalise_rows(np.square(roots)) * replicate_counts.sum(axis=1, keepdims=True)
    return prior.compute_pooled_weights(counts).probabilities.T


def replace_outlying_draws(half_sample_topics: Floats, is_replicated: NDArray[np.bool_]) -> None:
    """Overwrite the draws of the restarts that missed a topic, if nearly all restarts missed none.

    The corpus then has one mode, and those few stopped in a poor optimum that the consensus avoids.

    Parameters
    ----------
    half_sample_topics : (draw, topic, word) array
        Draw i has the shift of restart i modulo their number.
    is_replicated : (restart, topic) mask
    """
    is_outlying = np.resize(~is_replicated.all(axis=1), len(half_sample_topics))
    if is_outlying.mean() <= MAX_OUTLYING_FRACTION:
        sources = np.flatnonzero(~is_outlying)[: is_outlying.sum()]
        half_sample_topics[is_outlying] = half_sample_topics[sources]


def select_periods(period_count: int, cell_count: int) -> Ints:
    """Return evenly spaced periods whose draws fit in memory, at `cell_count` values each."""
    capacity = max(int(MAX_TOPIC_DRAW_BYTES / (4 * cell_count)), MIN_SAMPLED_PERIODS)
    return np.linspace(0, period_count - 1, min(period_count, capacity)).round().astype(int)


def add_excess_variation(
    ratios: Floats, phi: Floats, probabilities: Floats, widening: float
) -> None:
    """Raise each cell's relative variance to the half-samples', if that is larger.

    Parameters
    ----------
    ratios : (draw, period, word) array
        One topic's, from `TopicPrior.draw_topic_ratios`. It is modified in place.
    phi : (period, word) array
        That topic's estimate. The half-samples pool the periods, so the noise is pooled too.
    probabilities : (draw, word) array
        That topic's, from `shift_topics`.
    widening : float
        Multiplies the half-samples' deviations on the logarithmic scale.
    """
    log_ratios = np.log(probabilities + np.float32(1e-30))
    log_ratios -= log_ratios.max(axis=0)
    log_ratios *= np.float32(widening)
    variance = _normalise_draws(np.exp(log_ratios)).var(axis=0) + 1e-12
    period_weights = normalise_rows(phi.T + 1e-30).astype(np.float32)
    noise_variance = np.einsum("dtw,wt->dw", ratios, period_weights).var(axis=0)
    explained = np.minimum(noise_variance / variance, 1)
    min_ratio = MIN_VARIANCE_RATIO + VARIANCE_RATIO_SLOPE * noise_variance
    significance = np.maximum(1 - np.square(min_ratio * explained), 0)
    # A power, unlike a fraction of the deviation, stays near 0 where a restart lacks the word.
    ratios *= _normalise_draws(np.exp(np.sqrt((1 - explained) * significance) * log_ratios))[
        :, None
    ]


def _normalise_draws(draws: Floats) -> Floats:
    return draws / draws.mean(axis=0)


def _compute_roots(counts: Floats) -> Floats:
    return np.sqrt(normalise_rows(counts + np.float32(1e-9)))
