"""Random half-samples of documents, or of whole clusters.

The variance of a half-sample's mean around the whole sample's is an unbiased estimate of the
latter's sampling variance. So the spread needs no rescaling, and no document is duplicated.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from zoo.core.arrays import Floats, Ints

WIDENING_LEVEL = 0.9  # at which the widened intervals equal a t distribution's
MIN_DEGREES_OF_FREEDOM = 2


def draw_half_samples(
    clusters: Ints, strata: Ints, pair_count: int, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Split the clusters in half at random, within each stratum.

    Parameters
    ----------
    clusters : (document,) array
        Each document's cluster. Use distinct values for independent documents.
    strata : (document,) array
        A cluster belongs to the lowest stratum of its documents. Strata of odd size are balanced
        against their neighbours.
    pair_count : int
    rng : Generator

    Returns
    -------
    (2 * pair_count, document) mask
        Row 2 i + 1 is the complement of row 2 i.
    """
    labels, cluster_indices = np.unique(clusters, return_inverse=True)
    cluster_count = len(labels)
    cluster_strata = np.full(cluster_count, strata.max())
    np.minimum.at(cluster_strata, cluster_indices, strata)
    _, stratum_indices, sizes = np.unique(cluster_strata, return_inverse=True, return_counts=True)
    is_odd = sizes[stratum_indices] % 2  # sorted last, so that the even strata split exactly
    masks = np.empty((pair_count, 2, cluster_count), bool)
    for first, second in masks:
        order = np.lexsort((rng.random(cluster_count), cluster_strata, is_odd))
        signs = rng.random(-(-cluster_count // 2)) < 0.5
        first[order] = np.column_stack([signs, ~signs]).ravel()[:cluster_count]
        second[:] = ~first
    return masks.reshape(-1, cluster_count)[:, cluster_indices]


def compute_resampling_weights(is_included: NDArray[np.bool_], lengths: Ints) -> Floats:
    """Return (document,) weights that give a half-sample the token count of the whole corpus."""
    return is_included * (lengths.sum() / lengths[is_included].sum())


def compute_widening_factor(clusters: Ints, lengths: Ints) -> float:
    """Return the ratio of a t quantile to the normal's, for the effective number of clusters.

    That number is Kish's, sum(n)^2 / sum(n^2), for the clusters' token counts n.
    """
    sizes = np.bincount(clusters, lengths)
    degrees_of_freedom = max(sizes.sum() ** 2 / np.square(sizes).sum() - 1, MIN_DEGREES_OF_FREEDOM)
    probability = (1 + WIDENING_LEVEL) / 2
    return float(special.stdtrit(degrees_of_freedom, probability) / special.ndtri(probability))
