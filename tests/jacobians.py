"""Jacobians by finite differences, for the reference densities of Stan programs."""

import numpy as np

STEP = 1e-5


def compute_log_jacobian(transform, point):
    """Return log |det J| at `point`, of a `transform` that keeps the number of elements."""
    steps = STEP * np.eye(point.size).reshape(-1, *point.shape)
    differences = [np.ravel(transform(point + step) - transform(point - step)) for step in steps]
    return np.linalg.slogdet(np.array(differences) / (2 * STEP))[1]
