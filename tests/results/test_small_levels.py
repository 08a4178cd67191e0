"""A bootstrap fit's intervals for the effect of a level with few documents."""

import numpy as np
import pytest

from zoo.results.mean_shares import POOLED_VARIANCE_WEIGHT, Sampling, regress_on_design


@pytest.mark.parametrize("level_size", [2, 5, 40])
def test_null_effects_of_skewed_proportions_have_nominal_error_rates(level_size):
    rng, excludes_zero = np.random.default_rng(0), []
    design = np.column_stack([np.ones(80), np.arange(80) < level_size])
    for seed in range(150):
        residuals = rng.dirichlet(np.full(3, 0.3), 80) - 1 / 3
        sampling = Sampling(seed, 100, pooled_weight=POOLED_VARIANCE_WEIGHT)
        draws = regress_on_design([residuals], design, np.ones(80, bool), sampling)
        lower, upper = np.quantile(draws.population[:, 1], [0.05, 0.95], axis=0)
        excludes_zero.append((lower > 0) | (upper < 0))
    assert 0.03 < np.mean(excludes_zero) < 0.13
