"""The bootstrap's half-samples, consensus and centring, each on its own."""

import numpy as np
import pytest
from scipy import sparse, stats

import simulate.lda
from zoo.core.arrays import normalise_rows
from zoo.core.quantity import ALPHA, PHI, Quantity
from zoo.inference.alignment import match_topics
from zoo.inference.bootstrap import consensus, halves, topics
from zoo.inference.bootstrap.centring import centre_draws
from zoo.inference.bootstrap.spectral import compute_spectral_counts
from zoo.numerics.stratified import draw_stratified_gammas


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_half_samples_are_complementary_stratified_and_keep_clusters_whole(rng):
    clusters, strata = np.arange(120) // 3, np.arange(120) // 30
    masks = halves.draw_half_samples(clusters, strata, 20, rng)
    assert (masks[::2] != masks[1::2]).all()
    assert (masks.reshape(40, -1, 3).std(axis=2) == 0).all()
    assert (masks.reshape(40, 4, 30).sum(axis=2) == 15).all()
    assert len(np.unique(masks, axis=0)) == 40


def test_variance_of_half_sample_means_is_the_sampling_variance(rng):
    values = rng.exponential(size=101)
    masks = halves.draw_half_samples(np.arange(101), np.zeros(101, int), 2000, rng)
    means = masks @ values / masks.sum(axis=1)
    assert means.std() == pytest.approx(stats.sem(values), rel=0.05)


def test_widening_follows_the_t_distribution_and_unequal_cluster_sizes():
    clusters, lengths = np.arange(60) // 10, np.ones(60, int)
    expected = stats.t.ppf(0.95, 5) / stats.norm.ppf(0.95)
    assert halves.compute_widening_factor(clusters, lengths) == pytest.approx(expected)
    assert halves.compute_widening_factor(clusters, 1 + 5 * (clusters == 0)) > 1.2 * expected


def test_consensus_undoes_permutations_and_ignores_an_outlying_restart(rng):
    truth = 1000 * rng.dirichlet(np.full(50, 0.1), 4)
    restarts = np.array([rng.permutation(truth / 2) for _ in range(7)], np.float32)
    restarts[0] = 500 * rng.dirichlet(np.ones(50), 4)
    counts = consensus.find_consensus(restarts, truth, np.arange(50))
    np.testing.assert_allclose(counts, truth, atol=0.01)


def test_merged_topics_do_not_count_as_replicated():
    fitted = np.kron(np.eye(4), np.full(5, 100.0))
    restart = fitted.copy()
    restart[3] = fitted[0]
    is_replicated = consensus.find_replicated_topics(restart, fitted, np.arange(20))
    assert is_replicated.tolist() == [True, True, True, False]


def test_spectral_topics_approximate_the_truth_in_any_document_order():
    sample = simulate.lda.simulate(1, k=5, docs=400, words=200, alpha=0.1, beta=0.05)
    counts = compute_spectral_counts(sample.counts, 5)
    phi, truth = normalise_rows(counts), sample.truth["phi"]
    assert (np.sqrt(phi[match_topics(truth, phi, True)] * truth).sum(axis=1) > 0.85).all()
    reversed_counts = compute_spectral_counts(sample.counts[::-1], 5)
    order = match_topics(counts, reversed_counts, False)
    np.testing.assert_allclose(reversed_counts[order], counts, rtol=0.01, atol=0.1)


def test_spectral_topics_are_distinct_beyond_the_rank_of_the_counts():
    counts = compute_spectral_counts(sparse.csr_matrix(np.ones((4, 3), int)), 6)
    assert np.isfinite(counts).all() and len(np.unique(normalise_rows(counts), axis=0)) == 6


@pytest.mark.parametrize("widening", [1, 1.5])
def test_centred_distributions_sum_to_one_and_average_to_the_estimate(rng, widening):
    estimate = rng.dirichlet(np.ones(30), 3)
    draws = centre_draws(PHI, rng.dirichlet(np.ones(30), (32, 3)), estimate, widening)
    np.testing.assert_allclose(draws.sum(axis=-1), 1)
    np.testing.assert_allclose(draws.mean(axis=0), estimate, rtol=1e-3)


@pytest.mark.parametrize(("mean", "estimate"), [(-3, -1), (5, 2), (0.5, 0.97)])
def test_centring_moves_the_mean_and_widening_adds_spread(rng, mean, estimate):
    draws, estimates = rng.normal(mean, 0.1, (32, 2)), np.full(2, estimate)
    narrow, wide = (centre_draws(ALPHA, draws.copy(), estimates, factor) for factor in (1, 2))
    np.testing.assert_allclose([narrow.mean(axis=0), wide.mean(axis=0)], estimate, rtol=1e-3)
    assert (wide.std(axis=0) > 1.7 * narrow.std(axis=0)).all()
    assert (wide < 1).all() == (estimate < 1)


def test_centred_covariances_stay_positive_semidefinite_with_zero_row_sums(rng):
    roots = rng.normal(size=(33, 4, 12))
    roots -= roots.mean(axis=1, keepdims=True)
    estimate, *draws = roots @ roots.mT
    quantity = Quantity("covariance", ("topic", "other_topic"), "")
    centred = centre_draws(quantity, np.array(draws), estimate, 1.5)
    np.testing.assert_allclose(centred.mean(axis=0), estimate, atol=1e-8)
    np.testing.assert_allclose(centred.sum(axis=2), 0, atol=1e-8)
    assert np.linalg.eigvalsh(centred).min() > -1e-8


@pytest.mark.parametrize(("half_sample_sd", "expected_sd"), [(0.02, 0.1), (0.1, 0.1), (0.3, 0.3)])
def test_topic_draws_take_the_larger_of_the_two_variances(rng, half_sample_sd, expected_sd):
    ratios = rng.normal(1, 0.1, (32, 1, 600)).astype(np.float32)
    topics.add_excess_variation(
        ratios, np.ones((1, 600)), rng.normal(1, half_sample_sd, (32, 600)).clip(0), 1
    )
    assert ratios.std() == pytest.approx(expected_sd, rel=0.06)


def test_stratified_gammas_have_exact_quantiles_in_independent_orders(rng):
    shapes = np.repeat([[0.5], [20]], 500, axis=1)
    draws = draw_stratified_gammas(rng, shapes, 19)
    for row, shape in enumerate(shapes[:, 0]):
        expected = stats.gamma.ppf(np.arange(1, 20) / 20, shape) / shape
        np.testing.assert_allclose(np.sort(draws[:, row, 0]), expected, rtol=0.06)
    assert draws[:, 1].mean(axis=1).std() < 2 * draws[:, 1].std() / 500**0.5


def test_noise_that_averages_out_over_periods_does_not_hide_the_half_samples_variance(rng):
    ratios = rng.normal(1, 0.2, (32, 16, 600)).astype(np.float32)
    topics.add_excess_variation(ratios, np.ones((16, 600)), rng.normal(1, 0.2, (32, 600)), 1)
    assert ratios.mean(axis=1).std() == pytest.approx(0.2, rel=0.06)


@pytest.mark.parametrize(("failure_count", "expected_count"), [(2, 0), (3, 6)])
def test_only_a_few_failed_restarts_are_left_out_of_the_draws(failure_count, expected_count):
    is_replicated = np.ones((16, 3), bool)
    is_replicated[:failure_count, 1] = False
    draws = np.tile(is_replicated[:, :, None], (2, 1, 1)).astype(float)
    topics.replace_outlying_draws(draws, is_replicated)
    assert (draws == 0).sum() == expected_count
