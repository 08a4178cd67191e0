"""Moving the replicates' draws so that their mean is the full fit's estimate.

A half-sample's estimate has more bias than the full fit's, so only the replicates' spread is used.
"""

import numpy as np
from scipy import special

from zoo.core.arrays import Floats
from zoo.core.quantity import Quantity

MAX_SCALING_ITERATIONS, SCALING_TOLERANCE = 50, 1e-4
MIN_PROBABILITY = 1e-30  # of a draw, so that its scale factor is finite in single precision


def centre_draws(
    quantity: Quantity, draws: Floats, estimate: Floats, widening: float = 1
) -> Floats:
    """Return `draws` around `estimate`, within the range of values that the quantity can take.

    Parameters
    ----------
    quantity : Quantity
    draws : (draw, ...) array
        It may be overwritten.
    estimate : array
    widening : float
        Multiplies the deviations, on the logarithmic scale if the quantity is positive.
    """
    if (draws[0] == draws[1:]).all():  # a fixed setting
        return np.broadcast_to(estimate, draws.shape).astype(draws.dtype)
    if quantity.simplex:
        return scale_distributions(draws if widening == 1 else draws**widening, estimate)
    if quantity.axes[-2:] == ("topic", "other_topic"):
        return _centre_covariances(draws, estimate, widening)
    if min(draws.min(), estimate.min()) < 0:
        return estimate + widening * (draws - draws.mean(axis=0))
    if max(draws.max(), estimate.max()) < 1:  # it may be a probability
        logits = special.logit(draws.clip(1e-9, 1 - 1e-9))
        draws = special.expit(special.logit(estimate) + widening * (logits - logits.mean(axis=0)))
        pairs = np.stack([draws, 1 - draws], axis=-1)
        return scale_distributions(pairs, np.stack([estimate, 1 - estimate], axis=-1))[..., 0]
    draws = np.maximum(draws, MIN_PROBABILITY) ** widening
    return draws * (estimate / draws.mean(axis=0)).astype(draws.dtype)


def scale_distributions(draws: Floats, estimate: Floats) -> Floats:
    """Rescale (draw, ..., outcome) weights, in place, to distributions whose mean is `estimate`.

    The rows' sums and the cells' means are scaled in turn (Sinkhorn and Knopp 1967).
    """
    np.maximum(draws, MIN_PROBABILITY, out=draws)
    rows = draws.reshape(len(draws), -1, draws.shape[-1]).transpose(1, 0, 2)  # (row, draw, outcome)
    target = (len(draws) * estimate).reshape(-1, 1, draws.shape[-1]).astype(draws.dtype)
    draw_scales = np.ones((len(rows), 1, len(draws)), draws.dtype)
    for _ in range(MAX_SCALING_ITERATIONS):
        cell_scales = target / (draw_scales @ rows)
        previous, draw_scales = draw_scales, 1 / (cell_scales @ rows.mT)
        if np.abs(draw_scales / previous - 1).max() < SCALING_TOLERANCE:
            break
    rows *= cell_scales
    rows *= draw_scales.mT
    return rows.transpose(1, 0, 2).reshape(draws.shape)


def _centre_covariances(draws: Floats, estimate: Floats, widening: float) -> Floats:
    """Map each draw S to A S A', which keeps it positive semi-definite with rows that sum to 0."""
    whitening = _compute_matrix_power(draws.mean(axis=0, dtype=float), -0.5)
    relative = _compute_matrix_power(whitening @ draws @ whitening, widening)
    transform = _compute_matrix_power(estimate, 0.5) @ _compute_matrix_power(
        relative.mean(axis=0), -0.5
    )
    return transform @ relative @ transform.mT


def _compute_matrix_power(matrices: Floats, exponent: float) -> Floats:
    """Raise centred covariances to `exponent`. The direction of the common shift stays null."""
    shift = 1 / matrices.shape[-1]
    eigenvalues, eigenvectors = np.linalg.eigh(matrices + shift)
    scaled = eigenvectors * np.maximum(eigenvalues, 1e-12)[..., None, :] ** exponent
    return scaled @ eigenvectors.mT - shift
