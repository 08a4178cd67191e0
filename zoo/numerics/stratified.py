"""Draws at evenly spaced quantiles, from which a few values give intervals without noise."""

import numpy as np
from scipy import special

from zoo.core.arrays import Floats

LOG_SHAPE_STEP = 0.02  # of the grid to which shapes are rounded
PERMUTATION_COUNT = 4096


def draw_stratified_gammas(rng: np.random.Generator, shapes: Floats, draw_count: int) -> Floats:
    """Return Gamma(shape) / shape at the quantiles i / (draw_count + 1), in a random order.

    Parameters
    ----------
    rng : Generator
    shapes : array
    draw_count : int

    Returns
    -------
    (draw, *shapes.shape) float32 array
    """
    steps = np.rint(np.log(shapes) / LOG_SHAPE_STEP).astype(int)
    grid = np.exp(LOG_SHAPE_STEP * np.arange(steps.min(), steps.max() + 1))[:, None]
    levels = np.arange(1, draw_count + 1) / (draw_count + 1)
    quantiles = (special.gammaincinv(grid, levels) / grid).astype(np.float32)
    ranks = rng.permuted(np.tile(np.arange(draw_count)[:, None], PERMUTATION_COUNT), axis=0)
    permutation_indices = rng.integers(PERMUTATION_COUNT, size=shapes.shape)
    offsets = np.ascontiguousarray((steps - steps.min()) * draw_count)
    draws = np.empty((draw_count, *shapes.shape), np.float32)
    for draw, draw_ranks in zip(draws, ranks, strict=True):
        quantiles.take(offsets + draw_ranks.take(permutation_indices), out=draw)
    return draws
