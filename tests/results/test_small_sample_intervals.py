"""Intervals from as few draws as the bootstrap has."""

import numpy as np
import pytest

from zoo.core.arrays import REAL_LINE, compute_interval

CELL_COUNT = 10_000


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
@pytest.mark.parametrize("draw_count", [8, 32])
@pytest.mark.parametrize("distribution", ["paired", "normal", "lognormal"])
def test_coverage_is_nominal(distribution, draw_count, level):
    values = np.random.default_rng(0).standard_normal((draw_count + 1, CELL_COUNT))
    if distribution == "paired":
        values[2::2] = -values[1::2]
    elif distribution == "lognormal":
        values = np.exp(values / 2)
    lower, upper = compute_interval(values[None, 1:], level)
    miss_rate = np.mean((values[0] < lower) | (upper < values[0]))
    assert miss_rate == pytest.approx(1 - level, rel=0.15, abs=0.008)


def test_extrapolated_bounds_stay_in_the_range_of_the_draws():
    rng = np.random.default_rng(0)
    probabilities = rng.beta(0.5, 0.5, (1, 8, 100))
    lower, upper = compute_interval(probabilities, 0.99)
    assert (lower > 0).all() and (lower < probabilities.min(axis=1)).all()
    assert (upper < 1).all() and (upper > probabilities.max(axis=1)).all()
    lower, upper = compute_interval(5 * probabilities, 0.99)
    assert (lower > 0).all() and (upper > 5).any()
    assert np.abs(compute_interval(2 * probabilities - 1, 0.99)).max() < 1


def test_a_signed_quantity_with_positive_draws_can_include_zero():
    draws = np.linspace(0.01, 0.5, 8)[None]
    assert compute_interval(draws, 0.9, REAL_LINE)[0] < 0 < compute_interval(draws, 0.9)[0]


@pytest.mark.parametrize("shape", [(1, 200, 3), (2, 20, 3)])
def test_many_draws_or_several_chains_have_the_default_quantiles(shape):
    draws = np.random.default_rng(0).standard_normal(shape)
    expected = np.quantile(draws, [0.05, 0.95], axis=(0, 1))
    np.testing.assert_allclose(compute_interval(draws, 0.9), expected)
