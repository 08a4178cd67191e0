"""The topics on which the restarts agree, and how often each of them replicates."""

import numpy as np

from zoo.core.arrays import Floats, Ints, find_largest_indices, normalise_rows
from zoo.inference.alignment import solve_assignment

MAX_MATCHED_WORDS = 4000  # the most frequent, on which topics are compared
REFERENCE_WEIGHT = 0.5
# A restart replicates a topic if its match is within this fraction of the Hellinger distance from
# the topic to the average topic: it then accounts for at least half of the squared distance.
MAX_RELATIVE_DISTANCE = 0.5**0.5


def select_matched_words(word_counts: Ints) -> Ints:
    """Return the indices of the words on which topics are compared."""
    return np.sort(find_largest_indices(word_counts.astype(float), MAX_MATCHED_WORDS))


def compute_roots(counts: Floats, word_indices: Ints) -> Floats:
    """Return the square roots of (..., word) rows, normalised over `word_indices`.

    The dot product of two such rows is 1 minus their squared Hellinger distance.
    """
    return np.sqrt(normalise_rows(counts[..., word_indices].astype(np.float32) + 1e-6))


def match_restarts(reference: Floats, roots: Floats, named_count: int = 0) -> Ints:
    """Return the (restart, topic) orders that best match `roots` to `reference`.

    Parameters
    ----------
    reference : (topic, word) array
    roots : (restart, topic, word) array
        Both from `compute_roots`.
    named_count : int
        The number of leading topics that keep their indices.
    """
    affinities = (roots.reshape(-1, roots.shape[2]) @ reference.T).reshape(
        len(roots), -1, len(reference)
    )
    distances = np.sqrt(np.maximum(1 - affinities, 0))
    return np.array([solve_assignment(costs.T, named_count) for costs in distances])


def find_consensus(
    counts: Floats, reference: Floats, word_indices: Ints, named_count: int = 0
) -> Floats:
    """Return (topic, word) counts between `reference` and the median of its matches in `counts`.

    Real corpora have many modes of nearly equal likelihood, among which the restarts alone would
    choose by chance. The reference does not depend on the seed, and decides such ties.

    Parameters
    ----------
    counts : (restart, topic, word) array
        Of half-samples.
    reference : (topic, word) array
        Of the whole corpus.
    word_indices : array
        From `select_matched_words`.
    named_count : int
        As for `match_restarts`.
    """
    reference_roots, roots = (compute_roots(item, word_indices) for item in (reference, counts))
    orders = match_restarts(reference_roots, roots, named_count)
    medians, middle = np.empty(reference.shape), [(len(counts) - 1) // 2, len(counts) // 2]
    for topic, matched_indices in enumerate(orders.T):
        matches = counts[np.arange(len(counts)), matched_indices] + np.float32(1e-6)
        size = 2 * np.median(matches.sum(axis=1))
        # Sorting contiguous rows is vectorised, and several times as fast as np.median.
        ranked = np.sort(np.ascontiguousarray(normalise_rows(matches).T))
        medians[topic] = size * normalise_rows(ranked[:, middle].sum(axis=1))
    return REFERENCE_WEIGHT * reference + (1 - REFERENCE_WEIGHT) * medians


def find_replicated_topics(
    restart_counts: Floats, replicate_counts: Floats, word_indices: Ints, offset: Floats | float = 0
) -> np.ndarray:
    """Return a (topic,) mask of the fitted topics that a restart found.

    The restart is compared with the replicate of the same half-sample, so that the sampling noise
    that they share is not mistaken for a different topic.

    Parameters
    ----------
    restart_counts, replicate_counts : (topic, word) arrays
        With matched topics.
    word_indices : array
        From `select_matched_words`.
    offset : (topic, matched word) array
        The change in `compute_roots` that undoes the full fit's EM, since a restart has none.
    """
    roots = np.maximum(compute_roots(replicate_counts, word_indices) + offset, 0)
    roots /= np.linalg.norm(roots, axis=1, keepdims=True)
    distances, radii = (
        np.linalg.norm(compute_roots(counts, word_indices) - roots, axis=1)
        for counts in (restart_counts, replicate_counts.sum(axis=0))
    )
    return distances <= MAX_RELATIVE_DISTANCE * radii + 1e-3
