"""Word rankings: relevance (Sievert and Shirley, 2014) and saliency (Chuang et al., 2012)."""

from collections.abc import Sequence

import numpy as np

from zoo.core.arrays import Floats, Ints, find_largest_indices


def compute_marginal_probabilities(phi: Floats, shares: Floats) -> Floats:
    """Return p(word), from (topic, word) `phi` and (topic,) `shares`. It is never zero."""
    return np.maximum(shares @ phi, 1e-300)


def rank_by_relevance(probabilities: Floats, marginal: Floats, n: int, weight: float) -> Ints:
    """Return the indices of a topic's `n` most relevant words, in descending order.

    Parameters
    ----------
    probabilities : (word,) array
        p(word | topic).
    marginal : (word,) array
        p(word).
    n : int
        The maximum number of words.
    weight : float
        1 ranks by `probabilities`, and 0 by the lift, `probabilities / marginal`.
    """
    return find_largest_indices(probabilities / marginal ** (1 - weight), n)


def rank_at_each_weight(
    probabilities: Floats, marginal: Floats, n: int, weights: Sequence[float]
) -> Ints:
    """Return `rank_by_relevance` at each of `weights`, as a (weight, rank) array."""
    # Relevance increases with both probability and lift, so a word that is below `n` other words
    # in both is in no ranking. The tolerance keeps words that rounding could reorder.
    tolerance = 1 - 1e-9
    candidates = np.arange(len(marginal))
    for weight in (0.5, 0, 1):
        top_indices = rank_by_relevance(probabilities, marginal, n, weight)
        lift = probabilities / marginal
        is_candidate = probabilities >= tolerance * probabilities[top_indices].min()
        is_candidate |= lift >= tolerance * lift[top_indices].min()
        candidates, probabilities, marginal = (
            candidates[is_candidate],
            probabilities[is_candidate],
            marginal[is_candidate],
        )
    return candidates[[rank_by_relevance(probabilities, marginal, n, weight) for weight in weights]]


def rank_by_saliency(phi: Floats, shares: Floats, n: int) -> Ints:
    """Return the indices of the `n` most salient words, in descending order.

    Saliency is p(word) KL(p(topic | word) || p(topic)). Ties are ordered by p(word): with one
    topic, every saliency is zero.
    """
    marginal = compute_marginal_probabilities(phi, shares)
    saliency = np.zeros(len(marginal))
    for share, probabilities in zip(shares, phi, strict=True):
        saliency += share * probabilities * np.log(np.maximum(probabilities, 1e-300) / marginal)
    return np.lexsort((-marginal, -saliency))[:n]
