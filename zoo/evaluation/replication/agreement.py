"""Comparing two independent estimates with intervals, and two fits' top words."""

import numpy as np
import pandas as pd

from zoo.core.arrays import (
    Floats,
    Ints,
    compute_hellinger_distance,
    compute_interval,
    find_largest_indices,
)
from zoo.data.cells import fold_label
from zoo.inference.alignment import match_topics
from zoo.results import compact
from zoo.results.fit import Fit

ESTIMATE_COLUMNS = ["mean", "lower", "upper"]
OTHER_COLUMNS = [f"other_{name}" for name in ESTIMATE_COLUMNS]


def compute_difference_interval(table: pd.DataFrame) -> tuple[Floats, Floats]:
    """Return the bounds for `mean - other_mean`. The two intervals agree if these contain zero.

    Each bound is the root sum of squares of two half-widths away from the difference, so it is
    the half-widths that face each other that decide.
    """
    mean, lower, upper = table[ESTIMATE_COLUMNS].to_numpy(float).T
    other_mean, other_lower, other_upper = table[OTHER_COLUMNS].to_numpy(float).T
    below = np.hypot((mean - lower).clip(0), (other_upper - other_mean).clip(0))
    above = np.hypot((upper - mean).clip(0), (other_mean - other_lower).clip(0))
    return mean - other_mean - below, mean - other_mean + above


def add_agreement(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `table` that have both intervals, with the column `agrees`."""
    table = table.dropna(subset=[*ESTIMATE_COLUMNS, *OTHER_COLUMNS])
    lower, upper = compute_difference_interval(table)
    return table.assign(agrees=(lower <= 0) & (upper >= 0))


def match_fits(first: Fit, second: Fit) -> tuple[Ints, Ints]:
    """Return the indices of the matching topics in each fit: by label if labels name them."""
    phi = next(quantity for quantity in first.model.quantities if quantity.name == "phi")
    topics, other_topics = first.topics.to_numpy(), second.topics.to_numpy()
    if phi.identifies is not None:
        return np.arange(len(topics)), match_topics(topics, other_topics, True, phi.named_count)
    labels, other_labels = (
        pd.Index([fold_label(str(label)) for label in fit.labels("topic")])
        for fit in (first, second)
    )
    if not (labels.is_unique and other_labels.is_unique):  # distinct classes differ only in case
        labels, other_labels = first.labels("topic"), second.labels("topic")
    matches = other_labels.get_indexer(labels)
    indices = np.flatnonzero(matches >= 0)
    # WS-LDA's extra topics come last. They have no class, so their order is arbitrary.
    if extra_count := getattr(first.model, "extra", 0):
        order = match_topics(topics[-extra_count:], other_topics[-extra_count:], simplex=True)
        matches[-extra_count:] = len(other_topics) - extra_count + order
    return indices, matches[indices]


def compare_topics(
    first: Fit, second: Fit, n: int, level: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Match two fits' topics, and compare the intervals of each fit's `n` top words in turn.

    Returns
    -------
    topics, words : DataFrame
        As in `Replication`, without the column `split`.
    """
    fits, topic_rows, word_tables = (first, second), [], []
    topics, vocab = [fit.topics.to_numpy() for fit in fits], first.labels("word")
    for topic_indices in zip(*match_fits(first, second), strict=True):
        means = [values[index] for values, index in zip(topics, topic_indices, strict=True)]
        top_indices = np.array([find_largest_indices(values, n) for values in means])
        word_indices, tables = top_indices.ravel(), []
        estimates = np.array(
            [
                [values[word_indices], *_compute_word_intervals(fit, index, word_indices, level)]
                for fit, index, values in zip(fits, topic_indices, means, strict=True)
            ]
        ).reshape(2, 3, 2, -1)  # (fit, statistic, half whose top words they are, rank)
        topic = first.labels("topic")[topic_indices[0]]
        for half, indices in enumerate(top_indices):
            table = {"topic": topic, "half": half + 1, "rank": np.arange(len(indices)) + 1}
            table["word"] = vocab[indices]
            table |= zip(ESTIMATE_COLUMNS, estimates[half, :, half], strict=True)
            table |= zip(OTHER_COLUMNS, estimates[1 - half, :, half], strict=True)
            tables.append(pd.DataFrame(table))
        words = _add_word_scores(add_agreement(pd.concat(tables)), level)
        word_tables.append(words)
        topic_rows.append(
            {
                "topic": topic,
                "other_topic": second.labels("topic")[topic_indices[1]],
                "distance": compute_hellinger_distance(*means),
                **summarise_words(words),
                "top_words": " ".join(vocab[top_indices[0, :5]]),
            }
        )
    return pd.DataFrame(topic_rows), pd.concat(word_tables, ignore_index=True)


def summarise_words(words: pd.DataFrame) -> dict[str, float]:
    """Return the agreement, median relative width and mean interval score of rows of `words`."""
    return {
        "agreement": float(words["agrees"].mean()),
        "relative_width": float(words["relative_width"].median()),
        "interval_score": float(words["interval_score"].mean()),
    }


def _compute_word_intervals(fit: Fit, topic_index: int, word_indices: Ints, level: float) -> Floats:
    distinct, inverse = np.unique(word_indices, return_inverse=True)
    draws = compact.get_word_draws(fit.stored, topic_index, distinct, fit.run["seed"])
    return compute_interval(draws, level)[:, inverse]


def _add_word_scores(words: pd.DataFrame, level: float) -> pd.DataFrame:
    """Add the width, and Gneiting and Raftery's (2007) score of the interval for the difference.

    The true difference is zero. The score is relative to the mean of the two estimates.
    """
    lower, upper = compute_difference_interval(words)
    score = upper - lower + 2 / (1 - level) * (lower.clip(0) - upper.clip(max=0))
    return words.assign(
        relative_width=(words["upper"] - words["lower"]) / words["mean"],
        interval_score=2 * score / (words["mean"] + words["other_mean"]),
    )
