"""The covariates of the regression models' simulators."""

import numpy as np

from simulate._dependence import Dependence
from simulate._draw import Floats, Ints


def assign_units(docs: int, group_indices: Ints | None, dependence: Dependence) -> Ints:
    """Return each document's unit of treatment: its group, or its author, or itself."""
    if group_indices is not None:
        return group_indices
    return dependence.assign_authors(docs) if dependence.authors else np.arange(docs)


def build_covariates(units: Ints) -> dict[str, np.ndarray]:
    """Return `treated`, which alternates between `units`, and `age`, equal within pairs."""
    docs = len(units)
    return {
        "treated": units % 2,
        "age": np.round(20 + 50 * (np.arange(docs) // 2) / (docs // 2), 2),
    }


def unscale_weights(x: Floats, intercept: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
    """Convert weights of the (document, term) `x`, centred and divided by twice its sd, to x's."""
    unscaled = coefficients / (2 * x.std(axis=0)[:, None])
    return intercept - x.mean(axis=0) @ unscaled, unscaled
