"""The share of the bootstrap's restarts that agree with the sign of an effect."""

import numpy as np

from zoo.numerics.least_squares import regress_proportions


def test_only_unidentified_coefficients_are_nan():
    rng, level = np.random.default_rng(0), np.arange(60) % 3
    design = np.column_stack([np.ones(60), level == 1, level == 2, 1e6 + 1e3 * rng.random(60)])
    proportions, rows = rng.random((40, 2)), np.flatnonzero(level != 2)
    coefficients = regress_proportions(design, rows, proportions)
    expected = np.linalg.lstsq(design[rows][:, [0, 1, 3]], proportions)[0]
    np.testing.assert_allclose(coefficients[[0, 1, 3]], expected, rtol=1e-5)
    assert np.isnan(coefficients[2]).all()
    without_reference = regress_proportions(design, np.flatnonzero(level), proportions)
    assert np.isnan(without_reference[1:]).all(axis=1).tolist() == [True, True, False]
