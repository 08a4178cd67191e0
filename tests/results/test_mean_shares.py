"""Effects and trajectories estimate mean shares, whether or not the prior family is right."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import zoo
from tests.corpora import FISH, TREES
from zoo.core.arrays import normalise_rows
from zoo.inference.alignment import match_topics
from zoo.results.mean_shares import Sampling, regress_on_design, regress_on_periods

TOPIC_COUNT = 5
DYNAMIC_MODELS = zoo.DTM, zoo.GDTM, zoo.DCTM


def draw_proportions(rng, rates):
    """Dirichlet proportions, of which a share `rates` is replaced by nearly pure topic 0."""
    theta = rng.dirichlet(np.full(TOPIC_COUNT, 0.3), len(rates))
    is_pure = rng.random(len(rates)) < rates
    theta[is_pure] = 0.1 * theta[is_pure] + 0.9 * np.eye(TOPIC_COUNT)[0]
    return theta


def fit_proportions(model, rng, theta, meta, lengths=150, method="em", **options):
    """Return a fit to documents with these proportions, and its topics in the true order."""
    phi = rng.dirichlet(np.full(200, 0.05), TOPIC_COUNT)
    corpus = zoo.Corpus.from_counts(rng.multinomial(lengths, theta @ phi), meta=meta)
    fit = model.fit(corpus, method, verbose=False, **options)
    return fit, match_topics(phi, fit.topics.to_numpy(), simplex=True)


def get_means(table):
    return table["mean"].to_numpy().reshape(-1, TOPIC_COUNT)


@pytest.mark.parametrize("seed", range(4))
def test_an_effect_on_a_minority_of_documents_is_not_understated(seed):
    rng, treated = np.random.default_rng(seed), np.arange(3000) % 2
    theta = draw_proportions(rng, 0.15 * treated)
    model = zoo.DMR(k=TOPIC_COUNT, covariates="treated")
    fit, order = fit_proportions(model, rng, theta, {"treated": treated})
    expected = pd.DataFrame(theta).groupby(treated).mean().to_numpy()
    shares = get_means(fit.expected_shares({"treated": [0, 1]}))[:, order]
    np.testing.assert_allclose(shares, expected, atol=0.015)
    for table in (fit.effects(), fit.contrast({"treated": 1}, {"treated": 0})):
        np.testing.assert_allclose(
            get_means(table)[:, order], np.diff(expected, axis=0), atol=0.015
        )
        assert table[["lower", "upper"]].isna().all(axis=None)


@pytest.mark.parametrize("seed", range(2))
def test_a_numeric_effect_is_adjusted_for_a_confounder(seed):
    rng = np.random.default_rng(seed)
    group = rng.integers(2, size=6000)
    dose = 0.6 * rng.random(6000) + 0.4 * group
    theta = draw_proportions(rng, 0.2 * dose + 0.25 * group)
    model = zoo.DMR(k=TOPIC_COUNT, covariates="dose + group")
    fit, order = fit_proportions(model, rng, theta, {"dose": dose, "group": group})
    slope = np.linalg.lstsq(np.column_stack([np.ones(6000), dose, group]), theta[:, 0])[0][1]
    estimate = get_means(fit.contrast({"dose": 0.8}, {"dose": 0.2}))[0, order[0]]
    assert estimate == pytest.approx(0.6 * slope, abs=0.015)
    assert np.polyfit(dose, theta[:, 0], 1)[0] > slope + 0.1


@pytest.mark.parametrize(
    ("seed", "model"),
    [*enumerate(DYNAMIC_MODELS), pytest.param(3, zoo.DETM, marks=pytest.mark.slow)],
)
def test_trajectories_are_mean_shares(seed, model):
    rng, year = np.random.default_rng(seed), np.arange(3000) % 4
    theta = draw_proportions(rng, 0.15 * (year >= 2))
    fit, order = fit_proportions(model(k=TOPIC_COUNT, time="year"), rng, theta, {"year": year})
    expected = pd.DataFrame(theta).groupby(year).mean()
    np.testing.assert_allclose(get_means(fit.trajectories())[:, order], expected, atol=0.015)
    np.testing.assert_allclose(get_means(fit.summary("shares")), fit.mean("shares"))


@pytest.mark.parametrize(
    "model", [zoo.DMR(k=TOPIC_COUNT, covariates="x"), zoo.DTM(k=TOPIC_COUNT, time="x")]
)
def test_empty_documents_do_not_dilute_the_correction(model, tmp_path):
    rng, x = np.random.default_rng(0), np.arange(2000) % 2
    theta, lengths = draw_proportions(rng, 0.3 * x), np.repeat([150, 0], 1000)
    fit, order = fit_proportions(model, rng, theta, {"x": x}, lengths)
    fit.save(tmp_path / "fit.nc")
    fit = zoo.load(tmp_path / "fit.nc")
    if fit.is_dynamic:
        tables = [fit.trajectories()]
    else:
        format_1 = replace(
            fit, record=fit.record.drop_vars(["has_words", "column_formats_covariates"])
        )
        tables = [variant.expected_shares({"x": [0, 1]}) for variant in (fit, format_1)]
    expected = pd.DataFrame(theta[:1000]).groupby(x[:1000]).mean()
    for table in tables:
        np.testing.assert_allclose(get_means(table)[:, order], expected, atol=0.015)


def test_small_and_empty_periods_are_pooled_with_their_neighbours():
    rng, year = np.random.default_rng(0), np.repeat(np.arange(6), [400, 1, 400, 0, 2, 400])
    theta = draw_proportions(rng, np.isin(year, (1, 4)))
    fit, order = fit_proportions(zoo.DTM(k=TOPIC_COUNT, time="year"), rng, theta, {"year": year})
    shares = get_means(fit.trajectories())[:, order]
    np.testing.assert_allclose(shares, 1 / TOPIC_COUNT, atol=0.1)
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_extrapolated_shares_stay_in_the_simplex():
    rng = np.random.default_rng(0)
    dose = rng.random(600)
    model = zoo.DMR(k=TOPIC_COUNT, covariates="dose")
    fit, _ = fit_proportions(model, rng, draw_proportions(rng, 0.5 * dose), {"dose": dose})
    shares = get_means(fit.expected_shares({"dose": [-1e6, -20, 20, 1e6]}))
    assert shares.min() >= 0
    np.testing.assert_allclose(shares.sum(axis=1), 1)


@pytest.mark.parametrize("by_period", [False, True])
def test_intervals_cover_the_population_mean_when_proportions_are_known(by_period):
    """With no posterior uncertainty, the whole width must be the sampling error of documents."""
    rng, group, covered = np.random.default_rng(0), np.arange(200) % 2, []
    truth = np.full((2, TOPIC_COUNT), 0.2)
    truth[1] += 0.15 * 0.9 * (np.eye(TOPIC_COUNT)[0] - 0.2)
    implied, has_words = np.full((200, 2, TOPIC_COUNT), 0.2), np.ones(200, bool)
    for seed in range(60):
        theta = np.broadcast_to(draw_proportions(rng, 0.15 * group), (200, 200, TOPIC_COUNT))
        if by_period:
            corrections = regress_on_periods(theta, implied, group, has_words, Sampling(seed))
        else:
            corrections = regress_on_design(
                theta - 0.2, np.eye(2)[group], has_words, Sampling(seed)
            )
        draws = corrections.correct_shares(implied).population
        lower, upper = np.quantile(draws, [0.05, 0.95], axis=0)
        covered.append((lower < truth) & (truth < upper))
    assert 0.85 < np.mean(covered) < 0.94


def test_a_level_with_one_document_has_the_sampling_error_of_a_document():
    theta = draw_proportions(np.random.default_rng(0), np.zeros(100))
    design = np.eye(2)[[0] * 99 + [1]]
    corrections = regress_on_design([theta - 0.2] * 2000, design, np.ones(100, bool), Sampling(0))
    assert corrections.population[:, 1].std(axis=0).mean() == pytest.approx(theta.std(), rel=0.15)


@pytest.mark.parametrize("size", [10, 20])
def test_disjoint_topics_in_small_periods_are_not_pooled(size):
    texts = [f"{TREES} " * 3] * size + [f"{FISH} " * 3] * size
    corpus = zoo.Corpus.from_texts(texts, {"year": np.repeat([2001, 2002], size)})
    fit = zoo.DTM(k=2, time="year").fit(corpus, "em", verbose=False)
    expected = zoo.trends(fit, corpus, "year")["mean"]
    assert expected.max() > 0.9
    np.testing.assert_allclose(fit.trajectories()["mean"], expected, atol=0.01)


@pytest.mark.parametrize("is_lasting", [False, True])
def test_a_change_that_the_prior_partly_absorbs_is_not_shrunk(is_lasting):
    rng, year = np.random.default_rng(0), np.arange(360) % 12
    theta = draw_proportions(rng, 0.6 * (year >= 6 if is_lasting else year == 6))
    fit, order = fit_proportions(zoo.DTM(k=TOPIC_COUNT, time="year"), rng, theta, {"year": year})
    shares = get_means(fit.trajectories())[:, order[0]]
    expected = theta[year == 6, 0].mean() - theta[year == 5, 0].mean()
    assert shares[6] - shares[5] == pytest.approx(expected, rel=0.15)


def estimate_known_shares(rng, rates, size, draw_count=1):
    """Return the proportions of `size` documents per period, and their pooled mean shares."""
    period = np.repeat(np.arange(len(rates)), size)
    theta = draw_proportions(rng, rates[period])
    implied = np.full((draw_count, len(rates), TOPIC_COUNT), 1 / TOPIC_COUNT)
    draws = np.broadcast_to(theta, (draw_count, *theta.shape))
    corrections = regress_on_periods(
        draws, implied, period, np.ones(len(period), bool), Sampling(0)
    )
    return theta.reshape(len(rates), size, -1), corrections.correct_shares(implied)


@pytest.mark.parametrize("period_count", [12, 100])
def test_an_isolated_change_of_many_standard_errors_is_not_shrunk(period_count):
    rng, ratios = np.random.default_rng(0), []
    for _ in range(20):
        theta, shares = estimate_known_shares(rng, 0.7 * (np.arange(period_count) == 6), 20)
        ratios.append((shares.estimate[0, 6, 0] - 0.2) / (theta[6, :, 0].mean() - 0.2))
    assert np.mean(ratios) > 0.93


def test_pooling_reduces_the_error_of_small_periods_that_do_not_differ():
    theta, shares = estimate_known_shares(np.random.default_rng(0), np.zeros(100), 5)
    assert np.std(shares.estimate[0]) < 0.5 * np.std(theta.mean(axis=1))


@pytest.mark.parametrize("size", [3, 10, 25])
@pytest.mark.parametrize("max_rate", [0, 0.3, 0.8])
def test_intervals_of_small_periods_cover_the_population_mean(size, max_rate):
    rng, covered = np.random.default_rng(0), []
    for _ in range(10):
        rates = rng.uniform(0, max_rate, 20)
        expected = 0.2 + 0.9 * rates[:, None] * (np.eye(TOPIC_COUNT)[0] - 0.2)
        draws = estimate_known_shares(rng, rates, size, 200)[1].population
        lower, upper = np.quantile(draws, [0.05, 0.95], axis=0)
        covered.append((lower < expected) & (expected < upper))
    assert np.mean(covered) > 0.8


@pytest.fixture(scope="module")
def dynamic_fit():
    rng, year = np.random.default_rng(0), np.arange(180) % 3
    model = zoo.DTM(k=TOPIC_COUNT, time="year", share_drift=0.02)
    theta = draw_proportions(rng, 0.5 * (year == 2))
    return fit_proportions(model, rng, theta, {"year": year}, 30, "advi", draws=100)[0]


@pytest.mark.stan
def test_a_forecast_continues_from_the_corrected_trajectory(dynamic_fit):
    last, forecast = dynamic_fit.trajectories().query("time == 2"), dynamic_fit.forecast()
    assert np.abs(get_means(last) - dynamic_fit.mean("shares")[-1]).max() > 0.1
    columns = ["mean", "lower", "upper"]
    np.testing.assert_allclose(forecast[columns], last[columns], atol=0.01)
    assert (forecast["lower"] < forecast["upper"]).all()


@pytest.mark.stan
def test_the_plot_shows_the_trajectories(dynamic_fit):
    table = dynamic_fit.trajectories()
    plotted = [
        panel.lines[0].get_ydata() for panel in zoo.plots.shares(dynamic_fit).axes if panel.lines
    ]
    np.testing.assert_allclose(np.sort(plotted, axis=0), np.sort(get_means(table).T, axis=0))


@pytest.mark.parametrize("model", [zoo.DTM, zoo.DCTM])
def test_without_periods_a_fit_gives_its_priors_means_and_warns(model):
    rng, year = np.random.default_rng(0), np.arange(300) % 2
    theta = draw_proportions(rng, 0.5 * year)
    fit, _ = fit_proportions(model(k=TOPIC_COUNT, time="year"), rng, theta, {"year": year})
    with pytest.warns(zoo.ZooWarning, match="format 1"):
        table = replace(fit, record=fit.record.drop_vars("period_index")).trajectories()
    for period, shares in enumerate(fit.mean("shares")):
        covariance = fit.mean("spread") ** 2 * np.eye(TOPIC_COUNT)
        if model is zoo.DCTM:
            covariance = fit.mean("covariance")[period]
        logits = rng.multivariate_normal(np.log(shares), covariance, 100_000)
        expected = normalise_rows(softmax(logits, axis=1).sum(axis=0))
        np.testing.assert_allclose(get_means(table)[period], expected, atol=0.01)


@pytest.mark.parametrize("model", [zoo.GDTM, zoo.DCTM])
def test_a_periodic_forecast_repeats_the_last_cycles_corrections(model):
    rng, year = np.random.default_rng(0), np.arange(360) % 6
    theta = draw_proportions(rng, 0.4 * (year % 3 == 1))
    periodic = model(k=TOPIC_COUNT, time="year", kernel="periodic", cycle=3)
    fit, _ = fit_proportions(periodic, rng, theta, {"year": year})
    repeated = replace(fit, stored=fit.stored.isel(draw=[0] * 50))  # a forecast needs draws
    last_cycle = get_means(fit.trajectories())[3:]
    np.testing.assert_allclose(get_means(repeated.forecast(6)), [*last_cycle] * 2, atol=0.01)
