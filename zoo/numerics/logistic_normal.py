"""The mean of a logistic-normal distribution, which has no closed form."""

from functools import cache

import numpy as np
import scipy

from zoo.core.arrays import Floats, normalise_rows

POINT_COUNT = 128  # a power of 2, as Sobol's sequence needs; their negatives are used too
MIN_LOGIT = -35  # relative to a row's largest, so that a product is normal in single precision


def compute_mean_proportions(means: Floats, covariance: Floats) -> Floats:
    """Return E[softmax(MultivariateNormal(means[row], covariance))], by quasi-Monte Carlo.

    softmax(m + e) = exp(m) exp(e) / (exp(m) . exp(e)), so all rows take two matrix products.

    Parameters
    ----------
    means : (row, topic) array
    covariance : (topic, topic) array
        Positive semi-definite.
    """
    eigenvalues, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(eigenvalues.clip(0)) @ axes.T  # unique, unlike the eigenvectors
    weights, factors = (
        np.exp((logits - logits.max(axis=1, keepdims=True)).clip(MIN_LOGIT), dtype=np.float32)
        for logits in (means, _build_normal_points(len(root)) @ root)
    )
    return normalise_rows((weights * (1 / (weights @ factors.T) @ factors)).astype(float))


@cache
def _build_normal_points(dimension: int) -> Floats:
    uniform = scipy.stats.qmc.Sobol(dimension, rng=0).random(POINT_COUNT)
    points = scipy.special.ndtri(uniform)
    return np.vstack([points, -points])
