"""FREX (Bischof and Airoldi, 2012) and the exclusivity score, with the definitions of R's stm.

A word's exclusivity to topic k is phi[k, w] / sum_j phi[j, w]. FREX is the weighted harmonic mean
of its quantiles, among the topic's words, in exclusivity and in probability. A quantile is the
rank divided by the vocabulary size, and tied words share their mean rank.
"""

import numpy as np

from zoo.core.arrays import Floats, Ints, find_largest_indices

# The defaults of stm's labelTopics and exclusivity.
LABEL_EXCLUSIVITY_WEIGHT, SCORE_EXCLUSIVITY_WEIGHT = 0.5, 0.7


def rank_by_frex(phi: Floats, word_counts: Ints, n: int, exclusivity_weight: float) -> list[Ints]:
    """Return the indices of each topic's `n` words of highest FREX, in descending order.

    Parameters
    ----------
    phi : (topic, word) array
    word_counts : (word,) array
        In the fitted corpus. A rare word's exclusivity is shrunk towards 1 / topics.
    n : int
    exclusivity_weight : float
    """
    exclusivities = _shrink_to_uniform(_compute_word_exclusivities(phi), word_counts)
    return [
        find_largest_indices(_compute_frex(*rows, slice(None), exclusivity_weight), n)
        for rows in zip(phi, exclusivities, strict=True)
    ]


def compute_topic_exclusivities(phi: Floats, n: int, exclusivity_weight: float) -> Floats:
    """Return, for each row of (topic, word) `phi`, the total FREX of its `n` most probable words.

    As in stm, this score applies no shrinkage.
    """
    scores = [
        _compute_frex(row, exclusivities, find_largest_indices(row, n), exclusivity_weight).sum()
        for row, exclusivities in zip(phi, _compute_word_exclusivities(phi), strict=True)
    ]
    return np.array(scores)


def _compute_word_exclusivities(phi: Floats) -> Floats:
    positive = np.maximum(phi, 1e-300)
    return positive / positive.sum(axis=0)


def _shrink_to_uniform(exclusivities: Floats, word_counts: Ints) -> Floats:
    """Apply the James-Stein estimator of Hausser and Strimmer (2009) to each word's column."""
    deviations = exclusivities - 1 / len(exclusivities)
    variances = (exclusivities * (1 - exclusivities)).sum(axis=0) / np.maximum(word_counts - 1, 1)
    intensities = (variances / np.maximum(np.square(deviations).sum(axis=0), 1e-300)).clip(0, 1)
    return 1 / len(exclusivities) + np.where(word_counts > 1, 1 - intensities, 0) * deviations


def _compute_frex(
    probabilities: Floats, exclusivities: Floats, words: Ints | slice, exclusivity_weight: float
) -> Floats:
    """Return the FREX of `words`, given one topic's (word,) arrays."""
    return 1 / (
        exclusivity_weight / _compute_quantiles(exclusivities, words)
        + (1 - exclusivity_weight) / _compute_quantiles(probabilities, words)
    )


def _compute_quantiles(values: Floats, indices: Ints | slice) -> Floats:
    ordered, selected = np.sort(values), values[indices]
    min_ranks, max_ranks = (
        ordered.searchsorted(selected) + 1,
        ordered.searchsorted(selected, "right"),
    )
    return (min_ranks + max_ranks) / (2 * len(values))
