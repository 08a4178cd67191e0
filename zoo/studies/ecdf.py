"""The simultaneous band for a uniform sample's ECDF (Säilynoja, Bürkner and Vehtari 2022)."""

import numpy as np

from zoo.core.arrays import Floats

SIMULATION_COUNT = 10_000


def compute_ecdf_band(points: Floats, error_rate: float) -> tuple[Floats, Floats]:
    """Return limits that the ECDF of a uniform sample crosses with probability `error_rate`.

    Parameters
    ----------
    points : (sample_size,) array
        Increasing evaluation points in (0, 1], the last of which is 1.
    error_rate : float
        The probability of leaving the band at any point.

    Returns
    -------
    lower, upper : (sample_size,) arrays
    """
    from scipy.stats import binom

    size = len(points)
    # size * ECDF(x) is Binomial(size, x). The pointwise level is the `error_rate` quantile of a
    # simulated sample's smallest two-sided p-value.
    rng = np.random.default_rng(0)
    counts = rng.multinomial(size, np.diff(points, prepend=0), SIMULATION_COUNT).cumsum(axis=1)
    extremes = [counts.min(axis=0), counts.max(axis=0)]
    offsets = counts - extremes[0]  # (simulation, point) rows of the table below
    values = extremes[0] + np.arange(np.max(extremes[1] - extremes[0]) + 1)[:, None]
    tails = np.minimum(binom.cdf(values, size, points), binom.sf(values - 1, size, points))
    level = np.quantile(np.take_along_axis(tails, offsets, axis=0).min(axis=1), error_rate)
    return binom.ppf(level, size, points) / size, binom.isf(level, size, points) / size
