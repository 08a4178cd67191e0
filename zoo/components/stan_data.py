"""The Stan data that start simplex rows and positive parameters.

A start centres and scales the unconstrained parameters, and does not change the posterior. See
stan/functions/simplex.stanfunctions and stan/functions/positive.stanfunctions.
"""

import numpy as np
from scipy.special import gammaincinv, gammaln

from zoo.components.mode import Mode
from zoo.core.arrays import Floats
from zoo.core.hyperpriors import ALPHA_PRIOR, BETA_PRIOR
from zoo.core.protocols import StanData

GRID_SIZE = 40  # of gamma shapes, and of quantiles for each shape
# Chosen by measurement. tau is the tokens in a unit of weight. With a larger one NUTS mixes better
# between small and large counts, and a smaller one suits ADVI. Tail compression costs time, and is
# omitted for a fixed concentration of at least MIN_UNCOMPRESSED_CONCENTRATION.
TAIL_COMPRESSION, COMPRESSED_TAU, MIN_UNCOMPRESSED_CONCENTRATION = 0.6, 0.2, 0.15
MAX_COLUMN_SHRINKAGE = 0.6
START_DECIMALS = 6  # a start need not be exact, and rounding makes the data file smaller


def build_topic_data(mode: Mode, beta: float | None) -> StanData:
    """Return the variables of stan/data/topics.stan. If `beta` is None, it is learned."""
    counts = mode.topic_word_counts
    data = simplex_data("phi", counts, mode.beta, beta is None, mode.certainty, shrink_columns=True)
    data |= positive_data("beta", beta, mode.beta, counts.size)
    return data | {"K": len(counts)} | BETA_PRIOR.build_stan_data()


def build_proportion_data(mode: Mode, alpha: Floats | float | None) -> StanData:
    """Return the variables of stan/data/proportions.stan. If `alpha` is None, it is learned."""
    counts = mode.document_topic_counts
    data = simplex_data("theta", counts, mode.alpha, alpha is None, mode.certainty)
    data |= positive_data("alpha", alpha, mode.alpha, len(counts))
    return data | ALPHA_PRIOR.build_stan_data()


def build_class_data(mode: Mode) -> StanData:
    """Return the variables of stan/data/classes.stan."""
    alpha, class_sizes = float(mode.alpha[0]), mode.document_topic_counts.sum(axis=0, keepdims=True)
    return {"alpha": alpha} | simplex_data("pi", class_sizes, alpha, False, mode.certainty)


def simplex_data(
    name: str,
    counts: Floats,
    concentration: Floats | float,
    learned: bool,
    certainty: float = 1,
    shrink_columns: bool = False,
) -> StanData:
    """Return the warm start of rows whose posterior is near Dirichlet(concentration + counts).

    Parameters
    ----------
    name : str
        The prefix of the variables.
    counts : (row, column) array
        Expected counts.
    concentration : float, (column,) array or (row, column) array
    learned : bool
        Whether the concentration is a parameter.
    certainty : float
        The fraction of a count's information that remains when its tokens' topics are unobserved.
        A smaller value gives larger scales.
    shrink_columns : bool
        Whether the data fix the column totals, as they do for words.

    Returns
    -------
    dict
        The data arguments of the Stan function log_simplex_rows_jacobian, as NAME_tail_compression,
        NAME_start and so on. With `shrink_columns`, those of log_topic_rows_jacobian.
    """
    prior = np.broadcast_to(concentration, counts.shape)
    shapes, effective_shapes = prior + counts, prior + certainty * counts
    compression, tau = TAIL_COMPRESSION, COMPRESSED_TAU
    if not learned and prior.min() >= MIN_UNCOMPRESSED_CONCENTRATION:
        compression, tau = 0.0, min(1.25 * prior.min(), 1.0)
    location, scale = np.empty((2, *counts.shape))
    # Each distinct concentration costs one table of moments, so per-cell values are quantised.
    is_per_cell = np.ndim(concentration) == 2
    values = np.exp(np.round(4 * np.log(prior)) / 4) if is_per_cell else prior
    for value in np.unique(values if is_per_cell else concentration):
        mask = values == value
        location[mask], scale[mask] = _compute_moments(shapes[mask], compression / value, tau)
    data = {
        "tail_compression": compression,
        "total_shape": effective_shapes.sum(axis=1),
        "total_rate": tau * effective_shapes.sum(axis=1) / shapes.sum(axis=1),
    }
    if shrink_columns:
        data |= {
            "column_totals": (1 + shapes.sum(axis=0)) / tau,
            "column_offset": 1 / tau,
            "column_shrinkage": min(1 - np.sqrt(certainty), MAX_COLUMN_SHRINKAGE),
        }
    start_sd = scale * np.sqrt(shapes / effective_shapes)
    start = build_start_data(name, start=location, start_sd=start_sd)
    return start | {f"{name}_{argument}": value for argument, value in data.items()}


def positive_data(
    name: str, given: Floats | float | None, start: Floats | float, cells: int
) -> StanData:
    """Return learn_NAME, NAME_start and NAME_start_sd, for functions/positive.stanfunctions.

    Parameters
    ----------
    name : str
    given : float, array or None
        The fixed values. None means learned.
    start : float or array
        The current estimates. NAME_start has their shape.
    cells : int
        The approximate number of variables that each value governs. The scale of its logarithm is
        3 / sqrt(25 + cells).
    """
    return {
        f"learn_{name}": int(given is None),
        f"{name}_start": np.full(np.shape(start), start if given is None else given, float)[()],
        f"{name}_start_sd": 3 / np.sqrt(25 + cells),
    }


def build_start_data(name: str, **arrays: Floats) -> StanData:
    """Return each of `arrays`, rounded, as the Stan variable NAME_KEYWORD."""
    return {
        f"{name}_{suffix}": np.round(values.astype(float), START_DECIMALS)
        for suffix, values in arrays.items()
    }


def _compute_moments(shapes: Floats, power: float, tau: float) -> tuple[Floats, Floats]:
    """Return the mean and standard deviation of u for each element of `shapes`.

    u is defined by tau * softplus(u)^2 * inv_logit(u)^power ~ Gamma(shape, 1). The moments are
    computed from quantiles on a grid of shapes, and interpolated in log(shape).
    """
    grid = np.geomspace(shapes.min(), shapes.max() * 1.01, GRID_SIZE)[:, None]
    levels = (np.arange(GRID_SIZE) + 0.5) / GRID_SIZE
    quantiles = gammaincinv(grid, levels)
    asymptote = (np.log(levels) + gammaln(grid + 1)) / grid  # log(quantile), where it underflows
    log_weights = np.where(quantiles > 1e-200, np.log(np.maximum(quantiles, 1e-200)), asymptote)
    u_grid = np.sinh(np.linspace(-6, 13, 4000))  # from -200 to beyond the largest count's u
    softplus = np.logaddexp(0, u_grid)
    u = np.interp(log_weights, np.log(tau * softplus**2) + power * (u_grid - softplus), u_grid)
    log_shapes, knots = np.log(shapes), np.log(grid[:, 0])
    return np.interp(log_shapes, knots, u.mean(axis=1)), np.interp(log_shapes, knots, u.std(axis=1))
