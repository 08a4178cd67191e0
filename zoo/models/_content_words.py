"""The words that each level of a content covariate favours within a topic."""

import numpy as np
import pandas as pd

from zoo.core.arrays import (
    Floats,
    Ints,
    compute_reported_interval,
    find_largest_indices,
    normalise_rows,
)
from zoo.core.errors import require_integer
from zoo.results import compact
from zoo.results.fit import Fit

STANDARD_ERROR_COUNT = 2  # deducted from a log ratio before ranking
CANDIDATE_COUNT = 100  # without it, a level's general vocabulary would fill every topic's list
MIN_PROBABILITY = 1e-30  # of a draw, which can underflow


def build_content_table(fit: Fit, n: int, level: float) -> pd.DataFrame:
    """Return `STM.content_words`, which documents the parameters."""
    require_integer("n", n)
    phi, words, tables = fit.mean("phi"), fit.labels("word"), []
    sizes = count_level_documents(fit)
    for topic_index, topic in enumerate(fit.labels("topic")):
        draws = compact.select_draws(fit.stored, "phi", fit.run["seed"], topic=[topic_index])
        log_ratios = compute_log_ratios(draws.values[:, :, :, 0], sizes)
        for level_index in np.flatnonzero(sizes):
            label = fit.labels("level")[level_index]
            probabilities, values = phi[level_index, topic_index], log_ratios[:, :, level_index]
            candidates = find_largest_indices(probabilities, max(n, CANDIDATE_COUNT))
            order = _rank_words(probabilities[candidates], values[..., candidates])
            indices = candidates[order[:n]]
            selected = fit.mask_withheld_draws(values[..., indices], "phi", "level_difference")
            lower, upper = compute_reported_interval(selected, level)
            labels = {"topic": topic, "level": label, "rank": np.arange(1, len(indices) + 1)}
            estimates = {"word": words[indices], "probability": probabilities[indices]}
            estimates |= {"mean": selected.mean((0, 1), float), "lower": lower, "upper": upper}
            tables.append(pd.DataFrame(labels | estimates))
    return pd.concat(tables, ignore_index=True)


def count_level_documents(fit: Fit) -> Ints:
    """Return the (level,) numbers of fitted documents that have words."""
    indices = fit.record["level_index"].values[fit.record["has_words"].values]
    return np.bincount(indices, minlength=len(fit.labels("level")))


def compute_log_ratios(phi: Floats, sizes: Ints) -> Floats:
    """Return log(phi) minus its mean over the other levels, which are weighted by their `sizes`.

    `phi` is a (..., level, word) array.
    """
    weights = normalise_rows((1 - np.eye(len(sizes))) * sizes)
    contrasts = (np.eye(len(sizes)) - weights).astype(phi.dtype)
    return contrasts @ np.log(np.maximum(phi, MIN_PROBABILITY))


def _rank_words(probabilities: Floats, log_ratios: Floats) -> Ints:
    """Return the ranked indices of the (chain, draw, word) `log_ratios` with a positive mean."""
    means, weights = log_ratios.mean(axis=(0, 1)), np.sqrt(probabilities)
    bounds = means - STANDARD_ERROR_COUNT * log_ratios.std(axis=(0, 1))
    order = np.lexsort((-weights * means, -weights * bounds.clip(0)))
    return order[means[order] > 0]
