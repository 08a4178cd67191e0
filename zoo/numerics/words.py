"""The likelihood of documents' words given theta and phi, and draws of those words."""

import numpy as np
from scipy import sparse

from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.numerics import kernels


def compute_log_likelihoods(counts: sparse.csr_matrix, theta: Floats, phi: Floats) -> Floats:
    """Return sum_w counts[d, w] log(theta[d] @ phi[:, w]) for each document d.

    Parameters
    ----------
    counts : (document, word) CSR matrix
    theta : (document, topic) array
    phi : (topic, word) array
    """
    theta, word_topic_probabilities = (
        np.ascontiguousarray(theta, float),
        np.ascontiguousarray(phi.T, float),
    )
    probabilities = kernels.documents.compute_pair_probabilities(
        counts.indptr, counts.indices, theta, word_topic_probabilities
    )
    rows = np.repeat(np.arange(len(theta)), np.diff(counts.indptr))
    log_likelihoods = counts.data * np.log(np.maximum(probabilities, 1e-300))
    return np.bincount(rows, log_likelihoods, len(theta)).astype(float)


def accumulate_topics(phi: Floats) -> Floats:
    """Return the `cumulative_phi` of `draw_words`."""
    return np.cumsum(normalise_rows(phi.astype(float))).reshape(phi.shape)


def draw_words(
    rng: np.random.Generator, document_topic_counts: Ints, cumulative_phi: Floats, period: Ints
) -> sparse.csr_matrix:
    """Draw (document, word) counts by inverse transform sampling.

    `cumulative_phi` is the cumulative sum over all of ([period,] topic, word) phi, so that its
    row r rises from r to r + 1.
    """
    topic_count, vocabulary_size = cumulative_phi.shape[-2:]
    cells = np.repeat(np.arange(document_topic_counts.size), document_topic_counts.ravel())
    documents, topics = np.divmod(cells, topic_count)  # of each token
    rows = period[documents] * topic_count + topics
    offsets = np.searchsorted(cumulative_phi.ravel(), rows + rng.random(len(rows)))
    words = (offsets - rows * vocabulary_size).clip(0, vocabulary_size - 1)
    entries = np.ones(len(documents), np.int64), (documents, words)
    return sparse.csr_matrix(entries, shape=(len(document_topic_counts), vocabulary_size))
