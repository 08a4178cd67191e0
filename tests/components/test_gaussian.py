"""The Gaussian priors against dense linear algebra, and their components under the bootstrap."""

import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

import simulate.ctm
import simulate.dctm
import simulate.detm
import simulate.dtm
import simulate.etm
import zoo
from zoo.components.gaussian.covariance import KnownCovariance
from zoo.components.gaussian.process import GaussianProcess, TimeKernel
from zoo.components.gaussian.random_walk import RandomWalk
from zoo.components.gaussian.scales import ScaleParameters
from zoo.components.topic_priors.columns import WordColumns
from zoo.inference.em.fitting import fit_components
from zoo.inference.search import Search
from zoo.numerics.expected_counts import ExpectedCounts
from zoo.numerics.kernels.cholesky import invert_cholesky_factors

TIMES = np.array([0.0, 1, 3, 4, 7, 8])
SCALES = ScaleParameters({"lengthscale": (1, 1)}, {"lengthscale": 1})
WIENER_PRIORS = (
    RandomWalk(SCALES, 1.5, 0.4, np.diff(TIMES)),
    GaussianProcess(SCALES, TimeKernel("wiener", TIMES, np.arange(6), 1), 1.5, 0.4),
)


def fit_spec(name, **sizes):
    sample = getattr(simulate, name).simulate(1, **sizes)
    meta = pd.DataFrame(sample.meta, index=range(sample.counts.shape[0]))
    corpus = zoo.Corpus(sample.counts, sample.vocab, meta)
    spec = getattr(zoo, name.upper())(**sample.settings).build_spec(corpus)
    fit_components(spec, corpus, Search(starts=1), 60)
    return spec, corpus, sample


@pytest.mark.parametrize("matrix_count, size", [(1, 1), (33, 7)])
def test_inverse_cholesky_factors_match_lapack(matrix_count, size):
    factors = np.random.default_rng(0).normal(size=(matrix_count, size, size + 2))
    matrices = factors @ factors.mT
    expected = np.linalg.inv(np.linalg.cholesky(matrices))
    invert_cholesky_factors(matrices)
    np.testing.assert_allclose(matrices, expected, atol=1e-9)


@pytest.mark.parametrize("prior", WIENER_PRIORS, ids=["walk", "process"])
def test_draws_of_selected_periods_have_the_posterior_covariance(prior):
    rng, periods, precision = np.random.default_rng(0), np.array([1, 2, 5]), [0.2, 0, 3, 1, 0, 0.5]
    origin_deviations = rng.normal(0, 2, (40_000, 1, 1))
    draws = prior.draw_deviations(np.reshape(precision, (6, 1, 1)), origin_deviations, periods, rng)
    prior_precision = np.linalg.inv(1.5**2 + 0.4**2 * np.minimum.outer(TIMES, TIMES))
    covariance = np.linalg.inv(prior_precision + np.diag(precision))
    slopes = covariance @ prior_precision.sum(axis=1)
    expected = (covariance + 4 * np.outer(slopes, slopes))[np.ix_(periods, periods)]
    np.testing.assert_allclose(np.cov(draws[..., 0, 0].T), expected, rtol=0.05)


def test_correlated_draws_have_the_posterior_covariance_of_contrasts():
    centring, precision = np.eye(3) - 1 / 3, np.array([4, 0.5, 1])
    covariance = centring @ np.diag([1.0, 2, 4]) @ centring
    prior = KnownCovariance(covariance[None], np.zeros(40_000, int))
    draws = prior.draw_single_deviation(
        np.tile(precision, (1, 40_000, 1)), np.random.default_rng(0)
    )
    information = np.diag(precision) - np.outer(precision, precision) / precision.sum()
    expected = np.linalg.pinv(np.linalg.pinv(covariance, 1e-9) + information, 1e-9)
    np.testing.assert_allclose(np.cov((draws[0] @ centring).T), expected, atol=0.02)


def test_scales_have_the_mode_and_covariance_of_a_gaussian_evidence():
    scales = ScaleParameters({"a": (1, 1), "b": (1, 1)}, {"a": None, "b": None})
    precision, centre = np.array([[30.0, 20], [20, 25]]), np.array([2.0, -1])

    def compute_log_evidence():
        residuals = np.log([scales["a"], scales["b"]]) - centre
        return -residuals @ precision @ residuals / 2

    scales.optimise_scales(("a", 0.5, "b"), compute_log_evidence)
    covariance, rng = np.linalg.inv(precision + np.eye(2)), np.random.default_rng(0)
    mode = np.log([scales["a"], scales["b"]])
    np.testing.assert_allclose(mode, covariance @ precision @ centre, atol=1e-6)
    draws = [list(scales.draw_scales(("a", 0.5, "b"), rng).values()) for _ in range(4000)]
    np.testing.assert_allclose(np.cov(np.log(draws).T), covariance, rtol=0.1)


def test_word_columns_are_the_pairs_of_period_and_word_that_occur():
    spec, corpus, _ = fit_spec("dtm", docs=24, length=10)
    columns = WordColumns(corpus.counts, spec.periods)
    cells = columns.counts.tocoo()
    assert (columns.counts.sum(axis=0) > 0).all()
    np.testing.assert_array_equal(
        columns.period_indices[cells.col], spec.periods.indices[cells.row]
    )
    np.testing.assert_array_equal(columns.word_indices[cells.col], corpus.counts.indices)


@pytest.mark.parametrize("name", ["ctm", "dtm", "dctm"])
def test_documents_of_weight_zero_do_not_affect_shared_parameters(name):
    spec, corpus, _ = fit_spec(name, docs=60)
    expected, weights = spec.document_prior.expected, 2.0 * (np.arange(len(corpus)) % 2)
    results = []
    for scale in (1, 5):  # of the first topic's counts in the excluded documents
        factors = np.ones(expected.counts.shape)
        factors[weights == 0, 0] = scale
        counts = ExpectedCounts(factors * expected.counts, factors * expected.squares, weights)
        prior = deepcopy(spec.document_prior)
        for _ in range(3):
            prior.m_step(counts)
            prior.update_hyperparameters()
        results.append(prior.get_estimates())
    for quantity in results[0].keys() - {"theta"}:
        np.testing.assert_allclose(results[0][quantity], results[1][quantity], atol=1e-6)
    assert (results[1]["theta"][::2, 0] > results[0]["theta"][::2, 0]).all()


@pytest.mark.parametrize("name", ["dtm", "dctm", "detm"])
def test_topic_draws_are_correlated_in_time_and_leave_the_prior_unchanged(name):
    prior, rng = fit_spec(name, docs=120)[0].topic_prior, np.random.default_rng(0)
    state = pickle.dumps(prior)
    ratios = prior.draw_topic_ratios(rng, 400, np.array([0, 1, 5]))
    drifts = [prior.draw_estimates(rng)["drift"] for _ in range(50)]
    assert ratios.dtype == np.float32 and ratios.shape[:3] == (400, 3, 3)
    deviations = np.log(ratios) - np.log(ratios).mean(axis=0)
    near, far = (np.mean(deviations[:, 0] * deviations[:, index]) for index in (1, 2))
    assert np.mean(deviations[:, 0] ** 2) > near > far > 0
    assert 0.03 < np.std(np.log(drifts)) < 0.5
    assert pickle.dumps(prior) == state


@pytest.mark.parametrize("name", ["dtm", "etm"])
def test_pooled_weights_follow_the_counts(name):
    spec, corpus, _ = fit_spec(name, docs=120)
    phi = np.mean(spec.get_estimates()["phi"], axis=0)
    counts = phi * corpus.lengths.sum() / len(phi)
    changed = counts.copy()
    changed[0] = 0.9 * counts[0] + 0.1 * counts[1]
    before, after = (
        spec.topic_prior.compute_pooled_weights(values).probabilities.T
        for values in (counts, changed)
    )
    np.testing.assert_allclose(after[1:], before[1:], rtol=1e-5)
    assert np.corrcoef(after[0] - before[0], phi[1] - phi[0])[0, 1] > 0.7


@pytest.mark.slow
def test_em_estimates_the_spread_and_the_drift_within_ten_percent():
    spec, _, sample = fit_spec("dtm", docs=900)
    for name in ("spread", "drift"):
        assert spec.scales[name] == pytest.approx(sample.truth[name], rel=0.1)
