"""Effects, trajectories, forecasts and predictions from the few draws of a bootstrap fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import zoo
from simulate import dmr, dtm, slda
from zoo.core.arrays import normalise_rows
from zoo.numerics.attenuation import estimate_held_out_ratio
from zoo.results.fit import Fit
from zoo.results.share_draws import ShareDraws, count_repeats


def fit_sample(model_class, sample, **settings):
    corpus = zoo.Corpus.from_counts(sample.counts, meta=sample.meta)
    model = model_class(**sample.settings | settings)
    return model.fit(corpus, "bootstrap", replicates=8, threads=1, verbose=False), corpus


@pytest.fixture(scope="module")
def regression_fit():
    return fit_sample(zoo.DMR, dmr.simulate(1, k=3, docs=200, words=40))[0]


@pytest.fixture(scope="module")
def dynamic_fit():
    return fit_sample(zoo.DTM, dtm.simulate(1, docs=160, words=30, periods=4))[0]


def withhold_quantities(fit, *names):
    copy = replace(fit)
    vars(copy)["withheld"] = list(names)
    return copy


@pytest.mark.parametrize("noise_scale", [0, 1, 3])
def test_repeats_of_eight_draws_have_nominal_coverage(regression_fit, noise_scale):
    rng, cell_count = np.random.default_rng(0), 3000
    halves = 0.01 * rng.standard_normal((4, cell_count, 1))
    estimate = 0.5 + np.concatenate([halves, -halves]).repeat(count_repeats(regression_fit), axis=0)
    population = estimate + 0.01 * noise_scale * rng.standard_normal(estimate.shape)
    table = ShareDraws(estimate, population).build_table(
        regression_fit, [], [pd.RangeIndex(cell_count, name="cell")], 0.9
    )
    cdf = stats.norm(0.5, 0.01 * np.hypot(1, noise_scale)).cdf
    assert np.mean(cdf(table["upper"]) - cdf(table["lower"])) == pytest.approx(0.9, abs=0.025)


def test_intervals_extend_to_the_values_of_held_out_documents(regression_fit):
    fit, baseline = (
        replace(regression_fit, record=regression_fit.record.assign(held_out_ratio=ratio))
        for ratio in (0.5, 1.0)
    )
    for method, arguments, centres in (
        ("contrast", ({"treated": 1}, {"treated": 0}), 0),
        ("expected_shares", ({"treated": [0, 1]},), np.tile(fit.proportions.mean(), 2)),
    ):
        table, expected = (getattr(variant, method)(*arguments) for variant in (fit, baseline))
        lower, upper = expected["lower"], expected["upper"]
        assert (lower > centres).any() and (upper < centres).any()
        expected["lower"] = np.minimum(lower, (lower + centres) / 2)
        expected["upper"] = np.maximum(upper, (upper + centres) / 2)
        pd.testing.assert_frame_equal(table, expected, atol=1e-6)


def test_overfitted_topics_have_a_low_held_out_ratio():
    rng, is_fitted, alpha = np.random.default_rng(0), np.arange(16) < 8, np.full(8, 0.5)
    counts = sparse.csr_matrix(rng.multinomial(40, np.full(200, 1 / 200), 16))
    phi = normalise_rows(counts[is_fitted].toarray() + 0.2)  # a topic for each fitted document
    assert estimate_held_out_ratio(counts, is_fitted, phi, alpha) < 0.6
    assert estimate_held_out_ratio(counts, np.ones(16, bool), phi, alpha) == 1


def test_sign_agreement_counts_the_restarts_that_identify_an_effect(regression_fit):
    contrast = {"treated": 1}, {"treated": 0}
    table = regression_fit.contrast(*contrast)
    assert table["sign_agreement"][table["mean"].abs().idxmax()] == 1
    coefficients = np.full_like(regression_fit.record["restart_coefficients"].values, np.nan)
    coefficients[:3, 1] = np.sign(table["mean"].to_numpy()) * [[1, 1, -1], [1, -1, -1], [1, 1, -1]]
    stored = regression_fit.record["restart_coefficients"].copy(data=coefficients)
    fit = replace(regression_fit, record=regression_fit.record.assign(restart_coefficients=stored))
    np.testing.assert_allclose(fit.contrast(*contrast)["sign_agreement"], [1, 2 / 3, 0])
    assert fit.effects().query("covariate == 'age'")["sign_agreement"].isna().all()


def test_shares_are_withheld_only_with_theta(regression_fit, dynamic_fit):
    prior_names = "intercept", "coefficients", "shares", "spread", "drift", "share_drift"
    for fit, method in ((regression_fit, "effects"), (dynamic_fit, "trajectories")):
        assert getattr(withhold_quantities(fit, *prior_names), method)()["lower"].notna().all()
        assert getattr(withhold_quantities(fit, "theta"), method)()["lower"].isna().all()
    for words, name in ((None, "theta"), (dynamic_fit.vocab[:2], "phi")):
        for names, is_withheld in ((prior_names, False), ([name], True)):
            table = withhold_quantities(dynamic_fit, *names).forecast(1, words)
            assert (table["lower"].isna() == is_withheld).all()


def test_a_forecast_of_words_selects_only_the_last_period(dynamic_fit, monkeypatch):
    shapes, select_draws = {}, Fit.select_draws

    def record_shape(fit, name, max_draws, **indexers):
        draws = select_draws(fit, name, max_draws, **indexers)
        shapes[name] = draws.shape
        return draws

    monkeypatch.setattr(Fit, "select_draws", record_shape)
    table = dynamic_fit.forecast(4, dynamic_fit.vocab[:3])
    assert shapes["phi"] == (8, 1, 3, 30)
    log_widths = np.log(table["upper"] / table["lower"]).groupby(table["time"]).mean()
    assert log_widths.is_monotonic_increasing


def test_predictions_cover_the_responses():
    sample = slda.simulate(1, k=3, docs=300, words=40)
    fit, corpus = fit_sample(zoo.SLDA, sample)
    table, responses = fit.predict(corpus), sample.meta[sample.settings["response"]]
    assert 0.85 < np.mean((table["lower"] < responses) & (responses < table["upper"])) < 0.97
