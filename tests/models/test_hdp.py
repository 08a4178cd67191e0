"""HDP's Stan program, and what a user does with its fits."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import zoo
from simulate.hdp import PRESETS, simulate
from tests import oracle
from tests.corpora import DENSE
from zoo.inference.result import Start

CORPUS = zoo.Corpus.from_counts(DENSE)
SAMPLE = simulate(1, k=4, docs=120, words=60, length=60)
SIMULATED_CORPUS = zoo.corpus_of(SAMPLE)


@pytest.fixture(scope="module")
def em_fit():
    return zoo.HDP().fit(SIMULATED_CORPUS, "em", verbose=False)


def transform_exponential(data, name, raw, rate):
    """Return a fixed or learned value, and its exponential prior as a density of `raw`."""
    value = data[f"{name}_start"] * np.exp(data[f"{name}_start_sd"] * raw.sum())
    return value, stats.expon.logpdf(value, scale=1 / rate) + np.log(value)


@pytest.mark.stan
@pytest.mark.parametrize(
    "settings", [{"max_topics": 3}, {"max_topics": 12, "concentration": 20, "gamma": 30}]
)
def test_density_matches_enumerated_assignments(settings):
    model = zoo.HDP(**settings)
    data = model.stan_data(CORPUS)
    topic_count = data["K"]

    def compute_log_density(
        concentration_raw, gamma_raw, beta_raw, weights_raw, theta_raw, phi_raw
    ):
        phi, total = oracle.transform_topics(data, beta_raw, phi_raw)
        concentration, density = transform_exponential(data, "concentration", concentration_raw, 1)
        gamma, gamma_density = transform_exponential(data, "gamma", gamma_raw, 0.1)
        (weights,), weights_density = oracle.transform_dirichlet_rows(
            data, "weights", weights_raw, gamma * data["base_measure"]
        )
        theta, theta_density = oracle.transform_dirichlet_rows(
            data, "theta", theta_raw, concentration * weights + 1e-8
        )
        total += density + gamma_density + weights_density + theta_density
        return total + oracle.compute_word_log_likelihood(DENSE, theta, phi)

    shapes = {f"{name}_raw": data[f"learn_{name}"] for name in ("concentration", "gamma", "beta")}
    shapes |= {"weights_raw": (1, topic_count), "theta_raw": (4, topic_count)}
    shapes["phi_raw"] = topic_count, 4
    oracle.assert_same_density(model, data, shapes, compute_log_density)


@pytest.mark.parametrize(
    ("max_topics", "expected_pool_sizes"),
    [(4, [1] * 4), (6, [1] * 6), (100, [1] * 4 + [32] * 3)],
)
def test_stan_pools_the_empty_topics(max_topics, expected_pool_sizes):
    data = zoo.HDP(max_topics).stan_data(SIMULATED_CORPUS)
    np.testing.assert_allclose(data["base_measure"] * max_topics, expected_pool_sizes)


@pytest.mark.stan
def test_advi_reports_only_the_occupied_topics():
    fit = zoo.HDP().fit(SIMULATED_CORPUS, "advi", verbose=False)
    assert fit.labels("topic").tolist() == [0, 1, 2, 3]
    assert fit.shares.is_monotonic_decreasing
    np.testing.assert_allclose(fit.posterior["weights"].sum("topic"), 1, rtol=1e-5)
    assert zoo.check_recovery(fit, SIMULATED_CORPUS, SAMPLE.truth).passed


@pytest.mark.stan
def test_min_share_of_zero_keeps_every_topic_of_a_small_truncation():
    sample = simulate(1, **PRESETS["prior"])
    fit = zoo.HDP(**sample.priors).fit(zoo.corpus_of(sample), "advi", verbose=False)
    assert fit.mean("phi").shape == sample.truth["phi"].shape


@pytest.mark.parametrize(
    ("occupied_fractions", "expected_indices"),
    [([0.6, 0.9], [1, 0]), ([0.4, 0], [1]), ([1, 0.96], [1, 0, 2])],
)
def test_selection_needs_more_evidence_for_a_spare_topic(occupied_fractions, expected_indices):
    is_occupied = np.arange(100)[:, None] < 100 * np.array(occupied_fractions)
    first, last = (is_occupied * [0.2, 0.01]).T
    theta = np.column_stack([first, 1 - first - last, last])[None, :, None].repeat(4, axis=2)
    indices = zoo.HDP().select_topics(CORPUS, Start({}, spare_count=1), {"theta": theta})
    assert indices.tolist() == expected_indices


def test_em_reports_the_occupied_topics_by_share(em_fit):
    assert em_fit.labels("topic").tolist() == [0, 1, 2, 3]
    assert em_fit.shares.is_monotonic_decreasing
    assert em_fit.mean("concentration") == pytest.approx(2, rel=0.2)
    np.testing.assert_allclose(
        em_fit.mean("alpha"), em_fit.mean("concentration") * em_fit.mean("weights")
    )
    assert em_fit.occupancy()[["lower", "upper"]].isna().all(axis=None)
    assert em_fit.diagnostics.verdict.startswith("Occupied topics: 4 of max_topics=100. EM")


def test_verdict_says_when_max_topics_limits_the_fit():
    fit = zoo.HDP(max_topics=3).fit(SIMULATED_CORPUS, "em", verbose=False)
    assert len(fit.topics) == 3
    assert "Nearly all are occupied" in fit.diagnostics.verdict
    recovery = zoo.check_recovery(fit, SIMULATED_CORPUS, SAMPLE.truth)
    assert not recovery.passed
    assert "1 of the 4 true topics" in recovery.verdict


def test_recovery_fails_if_a_true_topic_has_no_close_match(em_fit):
    assert zoo.check_recovery(em_fit, SIMULATED_CORPUS, SAMPLE.truth).passed
    phi = SAMPLE.truth["phi"].copy()
    phi[-1] = phi[-1, ::-1]
    recovery = zoo.check_recovery(em_fit, SIMULATED_CORPUS, SAMPLE.truth | {"phi": phi})
    assert all(score.passed for score in recovery.scores.values())
    assert not recovery.passed


def test_fixed_settings_keep_their_values():
    settings = {"concentration": 5, "gamma": 2, "beta": 0.3}
    fit = zoo.HDP(**settings).fit(SIMULATED_CORPUS, "em", verbose=False)
    assert {name: fit.mean(name) for name in settings} == settings
    assert fit.mean("alpha").sum() == pytest.approx(5)


@pytest.mark.slow
def test_bootstrap_gives_an_interval_for_the_number_of_topics():
    fit = zoo.HDP().fit(SIMULATED_CORPUS, replicates=8, starts=4, verbose=False)
    (row,) = fit.occupancy().itertuples()
    assert 3 <= row.lower <= row.topics == 4 <= row.upper <= 5
    assert min(fit.diagnostics.stability) >= 0.75
    (panel,) = zoo.plots.occupancy(fit).axes
    np.testing.assert_allclose(panel.lines[0].get_ydata(), fit.shares)
    # Restarts that disagree widen the interval.
    counts = fit.stored["topic_count"].copy(data=[[3.0, 3, 4, 4, 4, 4, 6, 6]])
    table = replace(fit, stored=fit.stored.assign(topic_count=counts)).occupancy(level=0.7)
    assert table.loc[0, ["lower", "upper"]].tolist() == [3, 6]


def test_merged_fit_sums_the_weights_and_rejects_occupancy(em_fit):
    merged = em_fit.merge_topics({"pair": [0, 1]})
    index = merged.labels("topic").get_loc("pair")
    assert merged.mean("weights")[index] == pytest.approx(em_fit.mean("weights")[:2].sum())
    with pytest.raises(zoo.InputError, match="not defined for merged topics"):
        merged.occupancy()
