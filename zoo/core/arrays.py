"""Array types, and the few operations on rows that several packages need."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zoo.core.errors import require_in_range

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Support = tuple[float, float]

MAX_FLOAT64_SIZE = 1000  # a quantity with more elements is stored in single precision
MAX_SMALL_SAMPLE_SIZE = 100  # in draws
REAL_LINE = -np.inf, np.inf
SUPPORTS = (0, 1), (0, np.inf), (-1, 1), REAL_LINE


def normalise_rows(weights: NDArray[Any]) -> Floats:
    """Scale the last axis to sum to one."""
    return weights / weights.sum(axis=-1, keepdims=True)


def find_largest_indices(values: Floats, n: int) -> Ints:
    """Return the indices of the `n` largest values, in descending order. The sort is stable."""
    threshold = np.partition(values, -n)[-n] if n < len(values) else -np.inf
    indices = np.flatnonzero(values >= threshold)
    return indices[np.argsort(-values[indices], kind="stable")[:n]]


def compute_hellinger_distance(p: Floats, q: Floats) -> Floats:
    """Return sqrt(sum((sqrt(p) - sqrt(q))^2) / 2) over the last axis, which is in [0, 1]."""
    return np.sqrt(np.square(np.sqrt(p) - np.sqrt(q)).sum(axis=-1) / 2)


def compute_interval(draws: Floats, level: float, support: Support | None = None) -> Floats:
    """Compute the central interval of each cell's draws.

    One chain of at most `MAX_SMALL_SAMPLE_SIZE` draws is a small sample, such as the bootstrap's.
    The default quantiles of n draws cover only level * (n - 1) / (n + 1), so those of a small
    sample are at the ranks p * (n + 1), and are extrapolated beyond its extremes.

    Parameters
    ----------
    draws : (chain, draw, ...) array
    level : float
        The probability of the interval.
    support : (float, float), optional
        The quantity's range, which limits an extrapolated bound. By default it is the first of
        `SUPPORTS` that contains the draws of all cells.

    Returns
    -------
    (2, ...) array
        The bounds. They are NaN for a single draw, which is a point estimate.
    """
    require_in_range("level", level, 0, 1)
    chain_count, draw_count = draws.shape[:2]
    if chain_count == draw_count == 1:
        return np.full((2, *draws.shape[2:]), np.nan)
    probabilities = [(1 - level) / 2, (1 + level) / 2]
    if chain_count > 1 or draw_count > MAX_SMALL_SAMPLE_SIZE:
        return np.quantile(draws, probabilities, axis=(0, 1))
    if probabilities[0] * (draw_count + 1) >= 1:
        return np.quantile(draws[0], probabilities, axis=0, method="weibull")
    return _extrapolate_bounds(draws[0], probabilities[0], support)


def compute_reported_interval(
    draws: Floats, level: float, support: Support | None = None
) -> Floats:
    """Return `compute_interval`, with NaN for each cell whose interval has zero width."""
    bounds = compute_interval(draws, level, support)
    return np.where(bounds[0] < bounds[1], bounds, np.nan)


def allocate_draws(chains: int, draws: int, shape: tuple[int, ...]) -> Floats:
    """Return an uninitialised (chain, draw, *shape) array."""
    return np.empty(
        (chains, draws, *shape), np.float32 if prod(shape) > MAX_FLOAT64_SIZE else float
    )


def _extrapolate_bounds(draws: Floats, tail_probability: float, support: Support | None) -> Floats:
    """Extend the range of (draw, ...) values about their median, by a ratio of t quantiles."""
    from scipy.special import stdtrit

    degrees_of_freedom = len(draws) / 2  # the draws may be complementary pairs
    quantile, extreme_quantile = stdtrit(
        degrees_of_freedom, [max(tail_probability, 1e-16), 1 / (len(draws) + 1)]
    )
    extremes = np.array([draws.min(axis=0), draws.max(axis=0)], float)
    steps = (quantile / extreme_quantile - 1) * (extremes - np.median(draws, axis=0))
    limits = support or next(
        (low, high) for low, high in SUPPORTS if not ((extremes < low) | (extremes > high)).any()
    )
    # A step covers at most 99% of the distance to the limit, so a positive bound stays positive.
    min_steps, max_steps = 0.99 * (limits[0] - extremes[0]), 0.99 * (limits[1] - extremes[1])
    return extremes + np.clip(steps, min_steps, max_steps)
