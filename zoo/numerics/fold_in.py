"""Inference for new documents under fixed topics and a Dirichlet prior."""

import numpy as np
from scipy import sparse

from zoo.core.arrays import Floats
from zoo.numerics import kernels
from zoo.numerics.kernels.padding import MIN_PROBABILITY, allocate_padded, pad_topics

TOLERANCE = 5e-5  # of the fraction of a document's tokens that changes topic in one pass


def infer_document_counts(counts: sparse.csr_matrix, phi: Floats, alpha: Floats) -> Floats:
    """Return expected (document, topic) counts, by CVB0 (Asuncion et al. 2009) with fixed topics.

    Parameters
    ----------
    counts : (document, word) CSR matrix
    phi : (topic, word) array
    alpha : (topic,) or (document, topic) array
    """
    topic_count, moments = len(phi), allocate_padded(2, counts.shape[0], len(phi))
    if counts.nnz:
        pairs = counts.indptr, counts.indices, counts.data.astype(np.float32)
        weights = pad_topics(np.maximum(phi.T, MIN_PROBABILITY)), pad_topics(np.atleast_2d(alpha))
        outputs = moments, allocate_padded(2, 0, topic_count), np.empty(counts.nnz, np.float32)
        kernels.documents.infer_documents(*pairs, *weights, True, TOLERANCE, *outputs)
    return moments[0, :, :topic_count].astype(float)
