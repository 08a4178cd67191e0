"""E-BFMI and tree depth in the diagnostics of a NUTS fit."""

from dataclasses import asdict, replace

import numpy as np
import pytest
from arviz_stats.base import array_stats

from zoo.inference.fitting import plan_job
from zoo.inference.planning import Options


def test_ebfmi_equals_that_of_arviz(two_theme_fit):
    fit = two_theme_fit
    expected = array_stats.bfmi(fit.sample_stats["energy"].values).min()
    assert fit.run["thin"] == 1 and fit.diagnostics.ebfmi == pytest.approx(expected)


def test_thinning_does_not_inflate_ebfmi(two_theme_fit):
    fit = two_theme_fit
    statistics = fit.sample_stats.isel(draw=slice(None, None, 4))
    thinned = replace(fit, sample_stats=statistics, run=fit.run | {"thin": 4})
    assert thinned.diagnostics.ebfmi == pytest.approx(fit.diagnostics.ebfmi, rel=0.25)
    assert array_stats.bfmi(statistics["energy"].values).min() > 1.5 * fit.diagnostics.ebfmi


def test_a_low_ebfmi_is_unreliable(two_theme_fit):
    statistics = two_theme_fit.sample_stats.copy(deep=True)
    statistics["energy"].values[2] += np.linspace(0, 100, statistics.sizes["draw"])
    diagnostics = replace(two_theme_fit, sample_stats=statistics).diagnostics
    assert not diagnostics.reliable and f"E-BFMI is {diagnostics.ebfmi:.2f}" in diagnostics.verdict


@pytest.mark.parametrize("thin", [1, 4])
def test_a_saved_fit_without_a_summary_of_rounds_is_diagnosed(two_themes, two_theme_fit, thin):
    run = asdict(plan_job(two_theme_fit.model, two_themes, "nuts", Options()).plan) | {"thin": thin}
    del run["time_budget"]
    statistics = two_theme_fit.sample_stats.drop_vars("reached_max_treedepth").copy(deep=True)
    statistics["tree_depth"].values[0, :7] = 10
    diagnostics = replace(two_theme_fit, sample_stats=statistics, run=run).diagnostics
    assert diagnostics.reliable and diagnostics.tree_depth_hits == 7
    assert "7 transitions reached the maximum tree depth" in diagnostics.verdict
    assert (diagnostics.ebfmi is None) == (thin > 1)
