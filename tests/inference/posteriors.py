"""Exact quantities of tiny topic models, as references for the inference methods."""

from itertools import product

import numpy as np
from scipy.special import gammaln


def compute_log_marginal(counts, prior):
    """Return the log probability of token sequences with (..., row, column) `counts`.

    Each row's distribution is Dirichlet(prior), and is marginalised.
    """
    prior = prior + 0 * counts
    row_terms = gammaln(prior.sum(-1)) - gammaln((counts + prior).sum(-1))
    return (row_terms + (gammaln(counts + prior) - gammaln(prior)).sum(-1)).sum(-1)


def enumerate_assignments(counts, topic_count):
    """Return every assignment of the tokens in the dense (document, word) `counts`.

    Returns
    -------
    topics : (assignment, token) array
    document_topic_counts : (assignment, document, topic) array
    topic_word_counts : (assignment, topic, word) array
    """
    documents, words = (np.repeat(axis, counts[counts > 0]) for axis in np.nonzero(counts))
    topics = np.array(list(product(range(topic_count), repeat=len(documents))))
    indicators = np.eye(topic_count)[topics]
    return (
        topics,
        np.einsum("nd,znk->zdk", np.eye(counts.shape[0])[documents], indicators),
        np.einsum("nw,znk->zkw", np.eye(counts.shape[1])[words], indicators),
    )
