"""Proposals that change a mode's number of topics: splits and merges."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from zoo.components.mode import Mode
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.numerics import kernels

POWER_ITERATIONS = 8
SPLIT_SMOOTHING = 0.05  # the fraction of a document's tokens that goes to its other child


class SplitProposals:
    """The best division of each topic's documents in two, along its first principal component.

    Topic k's expected (document, word) counts are theta[d, k] phi[k, w] ratios[d, w], where
    ratios = counts / (theta phi). So one sparse product gives a power iteration for all topics.

    Parameters
    ----------
    mode : Mode
    counts : (document, word) CSR matrix
    rng : Generator

    Attributes
    ----------
    ranking : (topic,) array
        The topics, from the one whose division explains the most variance relative to noise.
    """

    def __init__(self, mode: Mode, counts: sparse.csr_matrix, rng: np.random.Generator) -> None:
        theta, phi = mode.theta, np.ascontiguousarray(mode.phi.T)
        probabilities = kernels.documents.compute_pair_probabilities(
            counts.indptr, counts.indices, theta, phi
        )
        ratios = sparse.csr_matrix(
            (counts.data / probabilities, counts.indices, counts.indptr), counts.shape, np.float32
        )
        theta, phi = theta.astype(np.float32), phi.astype(np.float32)
        word_ratios = ratios.T @ theta + np.float32(1e-30)
        document_counts, word_counts = theta * (ratios @ phi), phi * word_ratios
        sizes = document_counts.sum(axis=0) + 1e-6
        # Reciprocal averaging (correspondence analysis), with one pseudo-count in each margin.
        word_scores = rng.standard_normal(phi.shape, np.float32)
        for _ in range(POWER_ITERATIONS):
            word_scores -= (word_counts * word_scores).sum(axis=0) / sizes
            word_scores /= np.sqrt((word_counts * word_scores**2).sum(axis=0) / sizes) + 1e-12
            scores = theta * (ratios @ (phi * word_scores)) / (document_counts + 1)
            word_scores = phi * (ratios.T @ (theta * scores)) / (word_counts + 1)
        is_above, variances = _split_scores(scores, document_counts + 1e-9)
        self.mode = mode
        self.document_fractions = np.where(is_above, 1 - SPLIT_SMOOTHING, SPLIT_SMOOTHING)
        child_theta = (theta * self.document_fractions).astype(np.float32)
        self.word_fractions = (ratios.T @ child_theta / word_ratios).T
        # The largest singular value of a matrix of noise is about sqrt(rows) + sqrt(columns).
        noise = sum(
            np.sqrt(item.clip(max=1).sum(axis=0)) for item in (document_counts, word_counts)
        )
        self.ranking = np.argsort(-variances / (noise + 1) ** 2, kind="stable")

    def split_topics(self, indices: Ints) -> Mode:
        """Return the mode with each of the topics `indices` divided. The new topics come last."""

        def split_rows(values: Floats, fractions: Floats) -> Floats:
            children = values[indices] * fractions[indices]
            result = np.concatenate([values, children])
            result[indices] -= children
            return result

        mode = self.mode
        weights = normalise_rows(mode.document_topic_counts.T + 1e-9)
        return replace(
            mode,
            document_topic_counts=np.ascontiguousarray(
                split_rows(mode.document_topic_counts.T, self.document_fractions.T).T
            ),
            topic_word_counts=split_rows(mode.topic_word_counts, self.word_fractions),
            alpha=split_rows(mode.alpha, np.vecdot(weights, self.document_fractions.T)),
        )


def merge_nearest_topics(mode: Mode, merge_count: int, is_weighted: bool = True) -> Mode:
    """Return `mode` after `merge_count` steps of Ward's clustering, by Hellinger distance.

    Parameters
    ----------
    mode : Mode
    merge_count : int
    is_weighted : bool
        Whether a topic's weight is its token count, so that small topics merge first.
    """
    sizes = mode.topic_word_counts.sum(axis=1) + 1e-6 if is_weighted else np.ones(len(mode.alpha))
    costs = _compute_squared_distances(mode) / (1 / sizes + 1 / sizes[:, None])
    groups = np.arange(len(sizes))
    for _ in range(merge_count):
        kept, absorbed = pair = list(np.unravel_index(costs.argmin(), costs.shape))
        # The update of Lance and Williams. Infinite costs stay infinite.
        merged = ((sizes[pair, None] + sizes) * costs[pair]).sum(axis=0)
        merged = (merged - sizes * costs[kept, absorbed]) / (sizes[pair].sum() + sizes)
        costs[kept] = costs[:, kept] = merged
        costs[absorbed] = costs[:, absorbed] = np.inf
        sizes[kept] += sizes[absorbed]
        groups[groups == absorbed] = kept
    return _merge_groups(mode, groups)


def merge_small_topics(mode: Mode, min_share: float) -> Mode:
    """Merge each topic below `min_share` of the tokens into the nearest one that is not.

    If there is none below it, the result is `mode` itself.
    """
    shares = normalise_rows(mode.topic_word_counts.sum(axis=1))
    if (is_kept := shares >= np.minimum(min_share, shares.max())).all():
        return mode
    nearest = np.where(is_kept, _compute_squared_distances(mode), np.inf).argmin(axis=1)
    return _merge_groups(mode, np.where(is_kept, np.arange(len(shares)), nearest))


def _merge_groups(mode: Mode, groups: Ints) -> Mode:
    """Return `mode` with one topic for each distinct value in the (topic,) `groups`."""
    membership = (np.unique(groups)[:, None] == groups).astype(float)  # (group, topic)
    return replace(
        mode,
        document_topic_counts=mode.document_topic_counts @ membership.T,
        topic_word_counts=(mode.topic_word_counts.T @ membership.T).T,
        alpha=membership @ mode.alpha,
    )


def _compute_squared_distances(mode: Mode) -> Floats:
    """Return the (topic, topic) squared Hellinger distances, with an infinite diagonal."""
    roots = np.sqrt(mode.phi, dtype=np.float32)
    distances = np.maximum(1 - roots @ roots.T, 0, dtype=float)
    np.fill_diagonal(distances, np.inf)
    return distances


def _split_scores(scores: Floats, weights: Floats) -> tuple[np.ndarray, Floats]:
    """Solve weighted 2-means exactly for each column of the (document, topic) `scores`.

    Returns
    -------
    is_above : (document, topic) mask
    variances : (topic,) array
        The weighted sums of squares between the two groups.
    """
    order, columns = scores.argsort(axis=0), np.arange(scores.shape[1])
    ranked, weights = scores[order, columns], weights[order, columns].astype(float)
    masses = weights.cumsum(axis=0)
    sums = (weights * (ranked - np.average(ranked, 0, weights))).cumsum(axis=0)
    variances = sums**2 * masses[-1] / ((masses + 1) * (masses[-1] - masses + 1))
    return scores > ranked[variances.argmax(axis=0), columns], variances.max(axis=0)
