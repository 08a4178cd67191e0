"""The estimators and draws of the Dirichlet-family components, as the bootstrap uses them."""

from copy import deepcopy

import numpy as np
import pytest
from scipy import optimize, stats

import zoo
from simulate import annotation, dmr, gap, lda, pam, rtm, slda, tot
from zoo.components.observations.cavity import Cavity
from zoo.evaluation.recovery import compare_with_truth, corpus_of
from zoo.inference.em.fitting import fit_components
from zoo.inference.search import Search
from zoo.numerics import dirichlet_multinomial, kernels
from zoo.numerics.expected_counts import ExpectedCounts
from zoo.numerics.glm import fit_glm


@pytest.mark.parametrize("shape", [0.2, 1.0, 30.0])
def test_scaled_gammas_with_equal_scales_are_dirichlet(shape):
    shapes = np.tile([shape, 2.0], (4000, 1))
    draws = kernels.dirichlet.draw_scaled_gammas(np.random.default_rng(0), shapes, shapes)
    assert stats.kstest(draws[:, 0], stats.beta(shape, 2).cdf).pvalue > 0.001


def test_table_counts_of_one_token_and_of_many_improbable_tokens():
    means, squares, alpha = np.array([[0.4, 1.0]]), np.array([[0.16, 1e-9]]), np.full((1, 2), 0.3)
    tables = kernels.dirichlet.compute_table_moments(means, squares, alpha, np.ones(1))[0, 0]
    assert tables[0] == pytest.approx(0.4)
    assert tables[1] == pytest.approx(0.3 * np.log1p(1 / 0.3), rel=0.05)  # negative binomial


def test_newton_steps_find_the_mode_of_the_weighted_documents():
    rng = np.random.default_rng(0)
    counts = rng.multinomial(40, rng.dirichlet([0.2, 0.5, 1.5], 300))
    weights, alpha = 2.0 * (np.arange(300) % 2), np.ones(3)

    def compute_loss(log_alpha):
        log_likelihoods = stats.dirichlet_multinomial.logpmf(counts, np.exp(log_alpha), 40)
        return np.square(log_alpha - np.log(0.3)).sum() / 2 - weights @ log_likelihoods

    expected = ExpectedCounts(counts.astype(float), counts.astype(float), weights)
    for _ in range(8):
        alpha = dirichlet_multinomial.update_concentrations(alpha, expected)[0]
    mode = np.exp(optimize.minimize(compute_loss, np.zeros(3)).x)
    np.testing.assert_allclose(alpha, mode, rtol=0.03)


@pytest.mark.parametrize("family", ["gaussian", "bernoulli", "poisson"])
def test_glm_weights_equal_repeated_rows(family):
    rng = np.random.default_rng(0)
    design, y, weights = rng.random((30, 2)), rng.integers(2, size=30), rng.integers(3, size=30)
    prior, rows = (np.zeros(2), np.ones(2)), np.repeat(np.arange(30), weights)
    weighted = fit_glm(design, y, family, *prior, weights=weights)
    repeated = fit_glm(design[rows], y[rows], family, *prior)
    np.testing.assert_allclose(np.vstack(weighted), np.vstack(repeated), atol=1e-4)


def test_the_cavity_of_one_token_is_its_untilted_responsibility():
    untilted, tilt = np.array([[0.5, 0.3, 0.2]]), np.array([[1.0, 3.0, 0.5]])
    tilted = untilted * tilt / (untilted * tilt).sum()
    cavity = Cavity(ExpectedCounts(tilted, tilted**2), np.full(3, 0.3), tilt)
    np.testing.assert_allclose(cavity.shares, untilted, atol=1e-6)


@pytest.mark.parametrize(
    ("model_class", "simulator", "name"),
    [
        (zoo.LDA, lda, "alpha"),
        (zoo.GaP, gap, "rate"),
        (zoo.DMR, dmr, "coefficients"),
        (zoo.PAM, pam, "hierarchy"),
        (zoo.SLDA, slda, "eta"),
        (zoo.RTM, rtm, "eta"),
        (zoo.TOT, tot, "shape"),
        (zoo.Annotation, annotation, "psi"),
    ],
)
def test_shared_parameters_ignore_documents_of_weight_zero(model_class, simulator, name):
    sample = simulator.simulate(1, **simulator.PRESETS["small"])
    corpus = corpus_of(sample)
    spec = model_class(**sample.settings).build_spec(corpus)
    fit_components(spec, corpus, Search(1, starts=1), 8)
    fitted, is_included = spec.document_prior.expected, np.arange(len(corpus)) % 4 < 2

    def refit_with_reversed_topics(is_reversed):
        replicate, counts, squares = deepcopy(spec), fitted.counts.copy(), fitted.squares.copy()
        for moment in counts, squares:
            moment[is_reversed] = moment[is_reversed, ::-1]
        for component in replicate.document_components:
            component.m_step(ExpectedCounts(counts, squares, 2.0 * is_included))
            component.update_hyperparameters()
        return replicate.get_estimates()[name]

    expected = refit_with_reversed_topics(np.zeros(len(corpus), bool))
    np.testing.assert_allclose(refit_with_reversed_topics(~is_included), expected, rtol=1e-6)
    assert not np.allclose(refit_with_reversed_topics(is_included), expected, rtol=0.01)


@pytest.mark.slow
def test_regression_coefficients_are_not_attenuated():
    sample = dmr.simulate(1, docs=1500)
    fit = zoo.DMR(**sample.settings).fit(corpus_of(sample), "bootstrap", seed=1, verbose=False)
    comparison = compare_with_truth(fit, sample.truth)["coefficients"]
    assert np.polyfit(comparison.truth[0], comparison.mean[0], 1)[0] == pytest.approx(1, abs=0.08)


@pytest.mark.slow
def test_sigma_excludes_the_token_noise_of_short_documents():
    sample = slda.simulate(1, docs=800, length=15)
    fit = zoo.SLDA(**sample.settings).fit(corpus_of(sample), "bootstrap", seed=1, verbose=False)
    assert fit.mean("sigma") == pytest.approx(0.3, abs=0.1)
