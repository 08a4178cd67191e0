"""The variational algorithms, compared with NumPy implementations of their updates."""

import numpy as np
import pytest
from scipy.special import digamma

import zoo
from simulate import lda
from tests.corpora import DENSE
from tests.inference.posteriors import compute_log_marginal
from zoo.core.arrays import normalise_rows
from zoo.evaluation.recovery import check_recovery
from zoo.inference.search import Search
from zoo.inference.variational import cvb0, shards
from zoo.inference.variational.state import Algorithm
from zoo.models.lda import VARIATIONAL_METHODS
from zoo.numerics import kernels

ALPHA, BETA = 0.4, 0.3
SMALL_CORPUS = zoo.Corpus.from_counts(lda.simulate(1, k=3, docs=20, words=15, length=30).counts)


def fit_to_fixed_point(monkeypatch, method):
    monkeypatch.setattr(cvb0, "TOLERANCE", -1)
    monkeypatch.setattr(shards, "TOLERANCE", -1)
    monkeypatch.setitem(shards.DOCUMENT_TOLERANCES, Algorithm.VB, 1e-6)
    search = Search(starts=1, algorithm=Algorithm(method), max_iterations=300)
    return search.fit_lda(SMALL_CORPUS, 3, ALPHA, BETA)[0]


@pytest.mark.parametrize(("method", "order"), [("cvb0", 0), ("cvb", 1)])
def test_collapsed_algorithms_converge_to_a_fixed_point(monkeypatch, method, order):
    mode, counts = fit_to_fixed_point(monkeypatch, method), SMALL_CORPUS.counts.toarray()[..., None]
    responsibilities = normalise_rows(mode.theta[:, None] * mode.phi.T)  # (document, word, topic)
    for _ in range(300):  # the responsibilities that these counts imply must sum to them
        weights = 1 / (
            mode.topic_word_counts.sum(1) - order * responsibilities + BETA * counts.shape[1]
        )
        for axis, means, prior in (
            (1, mode.document_topic_counts[:, None], ALPHA),
            (0, mode.topic_word_counts.T, BETA),
        ):
            token_variance = responsibilities * (1 - responsibilities)
            variance = np.maximum(
                (counts * token_variance).sum(axis, keepdims=True) - token_variance, 0
            )
            leave_one_out = np.maximum(means - responsibilities, 0) + prior
            weights = weights * leave_one_out * np.exp(-order * variance / (2 * leave_one_out**2))
        responsibilities = 0.8 * responsibilities + 0.2 * normalise_rows(weights)
    np.testing.assert_allclose(
        mode.document_topic_counts, (counts * responsibilities).sum(1), atol=0.01
    )
    np.testing.assert_allclose(
        mode.topic_word_counts, (counts * responsibilities).sum(0).T, atol=0.01
    )


def test_vb_converges_to_a_fixed_point_of_the_mean_field_updates(monkeypatch):
    mode, counts = fit_to_fixed_point(monkeypatch, "vb"), SMALL_CORPUS.counts.toarray()[..., None]
    shapes = mode.topic_word_counts + BETA
    log_weights = (
        digamma(mode.document_topic_counts + ALPHA)[:, None]
        + digamma(shapes.T)
        - digamma(shapes.sum(1))
    )
    expected = counts * normalise_rows(np.exp(log_weights))
    np.testing.assert_allclose(mode.document_topic_counts, expected.sum(1), atol=0.02)
    np.testing.assert_allclose(mode.topic_word_counts, expected.sum(0).T, atol=0.02)


def test_the_elbo_equals_the_log_marginal_for_one_topic():
    mode, _ = Search(starts=1, algorithm=Algorithm.VB).fit_lda(
        zoo.Corpus.from_counts(DENSE), 1, ALPHA, BETA
    )
    assert mode.score == pytest.approx(compute_log_marginal(DENSE.sum(0)[None], BETA), abs=0.01)


@pytest.mark.parametrize(
    "method", [*VARIATIONAL_METHODS, pytest.param("gibbs", marks=pytest.mark.slow)]
)
def test_an_asymmetric_alpha_and_beta_are_learned(method):
    rng, alpha = np.random.default_rng(1), np.array([0.6, 0.2, 0.05])
    phi, theta = rng.dirichlet(np.full(400, 0.03), 3), rng.dirichlet(alpha, 400)
    corpus = zoo.Corpus.from_counts(rng.multinomial(80, theta @ phi))
    fit = zoo.LDA(k=3).fit(corpus, method, starts=8, iterations=400, verbose=False)
    np.testing.assert_allclose(fit.mean("alpha"), alpha, rtol=0.35)
    assert fit.mean("beta") == pytest.approx(0.03, rel=0.4)


@pytest.mark.parametrize("method", ["cvb0", "cvb", "online"])
def test_multithreaded_fits_are_reproducible_and_recover_the_topics(monkeypatch, method):
    monkeypatch.setattr(cvb0, "MIN_CELLS_PER_THREAD", 1)
    sample = lda.simulate(1, k=5, docs=300, words=300, length=100, alpha=0.2, beta=0.1)
    corpus, model = zoo.Corpus.from_counts(sample.counts), zoo.LDA(k=5)
    serial, parallel, repeated = (
        model.fit(corpus, method, threads=n, verbose=False) for n in (1, 3, 3)
    )
    assert parallel.stored.identical(repeated.stored)
    assert parallel.stored.equals(serial.stored) == (method == "online")
    assert check_recovery(parallel, corpus, sample.truth).passed
    np.testing.assert_allclose(parallel.stored["phi"].sum("topic"), corpus.word_counts, 1e-3, 0.01)
    np.testing.assert_allclose(parallel.stored["theta"].sum("topic"), corpus.lengths, 1e-3, 0.01)


def test_draws_are_generated_lazily(two_themes, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.delattr(kernels.dirichlet, "draw_rows")
        fit = zoo.LDA(k=2).fit(two_themes, "cvb0", verbose=False)
        fit.save(tmp_path / "fit.nc")
        top = fit.top_words(3)
        assert fit.predict(two_themes).topic.tolist() == fit.proportions.idxmax(axis=1).tolist()
    assert top.probability.notna().all() and top[["lower", "upper"]].isna().all(axis=None)
    assert fit.withholds("phi") and "No intervals for phi" in fit.diagnostics.verdict
    assert fit.posterior["phi"].dims == ("chain", "draw", "topic", "word")
    np.testing.assert_allclose(fit.posterior["phi"].mean(("chain", "draw")), fit.topics, atol=0.02)


@pytest.mark.parametrize("method", VARIATIONAL_METHODS)
def test_an_unconverged_fit_is_returned_with_a_warning(method):
    with pytest.warns(zoo.ZooWarning, match="needs more iterations than 2"):
        assert zoo.LDA(k=3).fit(SMALL_CORPUS, method, iterations=2, verbose=False).topics.shape == (
            3,
            15,
        )


def test_a_warm_start_above_its_memory_budget_is_stochastic(monkeypatch):
    monkeypatch.setattr("zoo.inference.planning.CVB0_MEMORY_BUDGET", 0)
    monkeypatch.delattr(cvb0, "run_cvb")
    mode, _ = Search().fit_lda(SMALL_CORPUS, 3, ALPHA, BETA)
    assert mode.topic_word_counts.sum() == pytest.approx(SMALL_CORPUS.counts.sum())
