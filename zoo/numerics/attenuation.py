"""How much less sharply topics separate new documents than those that they were fitted to."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from zoo.core.arrays import Floats, normalise_rows
from zoo.numerics.fold_in import infer_document_counts

MAX_SAMPLED_DOCUMENTS = 300


def estimate_held_out_ratio(
    counts: sparse.csr_matrix, is_fitted: NDArray[np.bool_], phi: Floats, alpha: Floats
) -> float:
    """Return the standard deviation of held-out documents' proportions, over that of fitted ones.

    The sample of documents depends only on `counts`, so its error cancels between complementary
    half-samples. The result is 1 if the sample has no variation on either side.

    Parameters
    ----------
    counts : (document, word) CSR matrix
    is_fitted : (document,) mask
        The documents from which `phi` and `alpha` were estimated.
    phi : (topic, word) array
    alpha : (topic,) array
    """
    rows = np.flatnonzero(np.diff(counts.indptr))
    rows = rows[:: -(-len(rows) // MAX_SAMPLED_DOCUMENTS)]
    theta = normalise_rows(infer_document_counts(counts[rows], phi, alpha) + alpha)
    fitted, held_out = (
        theta[mask].var(axis=0).sum() if mask.any() else 0
        for mask in (is_fitted[rows], ~is_fitted[rows])
    )
    return float(np.sqrt(held_out / fitted)) if min(fitted, held_out) > 1e-12 else 1
