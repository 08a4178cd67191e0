"""A dynamic model's mean topic shares by period, corrected as in `zoo.results.mean_shares`."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np
import pandas as pd
from scipy.special import softmax

from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.core.errors import InputError, ZooWarning
from zoo.results.fit import Fit
from zoo.results.mean_shares import MAX_DRAWS, Sampling, regress_on_periods
from zoo.results.share_draws import ShareDraws

INTEGRATION_POINT_COUNT = 256  # of antithetic pairs
MIN_PROBABILITY = 1e-37  # replaces a single-precision draw that underflowed to zero
SHARE_QUANTITIES = "shares", "theta", "spread"  # on which the mean shares depend


class TrajectoryModel(Protocol):
    """What trajectories read from a model. `DynamicModel` documents each member."""

    @property
    def k(self) -> int: ...
    @property
    def time(self) -> str: ...
    def compute_covariance_roots(
        self, fit: Fit, period_indices: Ints, max_draws: int
    ) -> Iterator[Floats]: ...


def summarise_trajectories(
    model: TrajectoryModel, fit: Fit, words: Sequence[str] | None, level: float
) -> pd.DataFrame:
    """Return the table of `DynamicModel.trajectories`, which documents the parameters."""
    if words is not None:
        return fit.summary("phi", level, word=find_word_indices(fit, words))
    implied_means, corrections = estimate_corrections(model, fit, MAX_DRAWS)
    axes = [fit.labels("time"), fit.labels("topic")]
    return corrections.correct_shares(implied_means).build_table(fit, SHARE_QUANTITIES, axes, level)


def estimate_corrections(
    model: TrajectoryModel, fit: Fit, max_draws: int
) -> tuple[Floats, ShareDraws]:
    """Estimate how far each fitted period's mean shares are from those that the prior implies.

    Parameters
    ----------
    model : DynamicModel
    fit : Fit
    max_draws : int

    Returns
    -------
    implied_means : (draw, period, topic) array
    corrections : ShareDraws
        With each draw's repeats. They are zero, with a warning, for a fit saved in format 1.
    """
    shares = fit.unmerged.select_draws("shares", max_draws)
    roots = model.compute_covariance_roots(fit.unmerged, np.arange(shares.shape[1]), max_draws)
    implied_means = fit.sum_merged_topics(compute_implied_means(shares, roots, model.k))
    if "period_index" not in fit.record:
        warnings.warn(
            "This fit was saved in format 1, without its documents' periods, so its shares "
            "are the means of its prior and can understate changes. Refit it, or call "
            f"zoo.trends(fit, corpus, {model.time!r}).",
            ZooWarning,
            stacklevel=4,
        )
        return implied_means, ShareDraws(0 * implied_means, 0 * implied_means)
    period_indices, has_words = (fit.record[name].values for name in ("period_index", "has_words"))
    theta = fit.select_draws("theta", max_draws)
    corrections = regress_on_periods(
        theta, implied_means, period_indices, has_words, Sampling.from_fit(fit)
    )
    return implied_means, corrections


def compute_implied_means(
    share_draws: Iterable[Floats], covariance_roots: Iterable[Floats], topic_count: int
) -> Floats:
    """Compute E[softmax(log(shares) + z @ root)] for z ~ Normal(0, I), by quasi-Monte Carlo.

    Parameters
    ----------
    share_draws : iterable of (period, topic) arrays
    covariance_roots : iterable of (topic, topic) or (period, topic, topic) arrays
        For each draw, the square root of the covariance of the documents' logits.
    topic_count : int

    Returns
    -------
    (draw, period, topic) array
    """
    from scipy.stats import qmc

    points = qmc.MultivariateNormalQMC(np.zeros(topic_count), rng=0).random(INTEGRATION_POINT_COUNT)
    points, means = np.vstack([points, -points]), []
    for shares, root in zip(share_draws, covariance_roots, strict=True):
        # softmax(log(s) + e) = s * f / (s . f), where f = softmax(e).
        factors = softmax(points @ root, axis=-1)  # ([period,] point, topic)
        rows = np.maximum(shares, MIN_PROBABILITY, dtype=float)
        rows = rows.reshape(*factors.shape[:-2], -1, topic_count)
        sums = rows * (1 / (rows @ factors.mT) @ factors)
        means.append(normalise_rows(sums.reshape(shares.shape)))
    return np.array(means)


def find_word_indices(fit: Fit, words: Sequence[str]) -> Ints:
    """Return the indices of `words` in the fit's vocabulary, or raise InputError."""
    requested = pd.Index([words] if isinstance(words, str) else words)
    if ((indices := fit.labels("word").get_indexer(requested)) < 0).any():
        raise InputError(f"The word '{requested[indices < 0][0]}' is not in the fit's vocabulary.")
    return indices
