"""The simultaneous confidence band of an ECDF."""

import numpy as np
import pytest

from zoo.studies.ecdf import compute_ecdf_band


@pytest.mark.parametrize("size", [20, 200])
def test_uniform_samples_leave_the_band_at_the_stated_rate(size):
    points = np.arange(1, size + 1) / size
    lower, upper = compute_ecdf_band(points, 0.05)

    def compute_exit_rate(samples):
        curves = (
            np.array([np.searchsorted(row, points, "right") for row in np.sort(samples)]) / size
        )
        return np.any((curves < lower) | (curves > upper), axis=1).mean()

    uniform = np.random.default_rng(1).random((4000, size))
    assert 0.03 < compute_exit_rate(uniform) < 0.065
    assert compute_exit_rate(uniform**3) > 0.9
