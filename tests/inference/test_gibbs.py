"""The Gibbs samplers, compared with posteriors that enumerate every assignment."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import softmax

import zoo
from tests.corpora import DENSE
from tests.inference.posteriors import compute_log_marginal, enumerate_assignments
from zoo.components.mode import Mode
from zoo.inference.mcmc import chains

GRID = np.linspace(-5, 5, 41)  # standard normal deviates of a log concentration


@pytest.mark.parametrize("min_sparse_topics", [0, np.inf], ids=["sparse", "dense"])
@pytest.mark.parametrize(
    ("k", "counts"),
    [
        (3, [[2, 1], [0, 0], [1, 2]]),
        pytest.param(35, [[2, 0], [1, 0]], marks=pytest.mark.slow),
        pytest.param(130, [[2, 0]], marks=pytest.mark.slow),
    ],
)
def test_assignment_frequencies_match_the_enumerated_posterior(
    monkeypatch, k, counts, min_sparse_topics
):
    monkeypatch.setattr(chains, "MIN_SPARSE_TOPICS", min_sparse_topics)
    counts, alpha, beta = np.array(counts), np.geomspace(0.1, 3, k) / k, 0.3
    topics, document_topic_counts, topic_word_counts = enumerate_assignments(counts, k)
    probabilities = softmax(
        compute_log_marginal(document_topic_counts, alpha)
        + compute_log_marginal(topic_word_counts, beta)
    )
    mode = Mode(np.ones((len(counts), k)), np.ones((k, 2)), alpha, beta)
    tokens = chains.expand_tokens(sparse.csr_matrix(counts))
    chain = chains.AdmixtureChain(tokens, mode, (False, False), None, np.random.default_rng(1))
    assert bool(chain.sparse_counts) == (min_sparse_topics == 0)
    samples = np.array([chain.run_sweep() or chain.assignments.copy() for _ in range(40_000)])
    for token in range(counts.sum()):
        frequencies = np.bincount(samples[:, token], minlength=k) / len(samples)
        expected = np.bincount(topics[:, token], probabilities)
        np.testing.assert_allclose(frequencies.cumsum(), expected.cumsum(), atol=0.025)
        agreement = (samples[:, token] == samples[:, 0]).mean()
        assert agreement == pytest.approx(
            probabilities @ (topics[:, token] == topics[:, 0]), abs=0.015
        )
    state = (topics == chain.assignments).all(axis=1)
    np.testing.assert_array_equal(chain.get_word_topic_counts().T, topic_word_counts[state][0])


@pytest.mark.parametrize("min_sparse_topics", [0, np.inf], ids=["sparse", "dense"])
def test_topic_counts_of_a_single_word_are_dirichlet_multinomial(monkeypatch, min_sparse_topics):
    """With one word and one document, the counts are Dirichlet-multinomial."""
    monkeypatch.setattr(chains, "MIN_SPARSE_TOPICS", min_sparse_topics)
    alpha, length = np.linspace(0.1, 2, 300), 60
    mode = Mode(np.ones((1, 300)), np.ones((300, 1)), alpha, 0.05)
    tokens = chains.expand_tokens(sparse.csr_matrix([[length]]))
    chain = chains.AdmixtureChain(tokens, mode, (False, False), None, np.random.default_rng(1))
    counts = np.array(
        [chain.run_sweep() or chain.get_word_topic_counts()[0].copy() for _ in range(5000)]
    )
    expected = stats.dirichlet_multinomial(alpha, length)
    np.testing.assert_allclose(counts.mean(axis=0).cumsum(), expected.mean().cumsum(), atol=0.5)
    assert counts.var(axis=0).sum() == pytest.approx(expected.var().sum(), rel=0.02)


@pytest.mark.slow
def test_draws_and_learned_concentrations_match_the_exact_posterior():
    _, document_topic_counts, topic_word_counts = enumerate_assignments(DENSE, 2)
    betas, deviates = 0.1 * np.exp(GRID), np.array(list(product(GRID, GRID)))
    alphas = 0.3 * np.exp(deviates)
    alpha_weights = np.exp(
        [compute_log_marginal(document_topic_counts, a) for a in alphas]
        - (deviates**2).sum(1)[:, None] / 2
    )
    beta_weights = np.exp(
        [compute_log_marginal(topic_word_counts, b) for b in betas] - GRID[:, None] ** 2 / 2
    )
    evidence = alpha_weights.sum(0) @ beta_weights.sum(0)
    thetas, phis = (
        document_topic_counts + alphas[:, None, None],
        topic_word_counts + betas[:, None, None, None],
    )
    theta = np.einsum("az,azdk->zdk", alpha_weights, thetas / thetas.sum(-1, keepdims=True))
    phi = np.einsum("bz,bzkw->zkw", beta_weights, phis / phis.sum(-1, keepdims=True))

    fit = zoo.LDA(k=2).fit(zoo.Corpus.from_counts(DENSE), "gibbs", draws=4000, verbose=False)
    draws = fit.posterior
    sampled = (draws["theta"].values @ draws["phi"].values).mean(axis=(0, 1))
    np.testing.assert_allclose(sampled, (theta @ phi).sum(0) / evidence, atol=0.01)
    for name, expected in (
        ("alpha", np.log(alphas).mean(1) @ alpha_weights @ beta_weights.sum(0)),
        ("beta", np.log(betas) @ beta_weights @ alpha_weights.sum(0)),
    ):
        assert np.log(draws[name].values).mean() == pytest.approx(expected / evidence, abs=0.04)


def test_one_topic_has_the_conjugate_standard_deviation():
    fit = zoo.LDA(k=1, beta=0.5).fit(zoo.Corpus.from_counts(DENSE), "gibbs", verbose=False)
    shape = DENSE.sum(axis=0) + 0.5
    mean = shape / shape.sum()
    expected_sd = np.sqrt(mean * (1 - mean) / (shape.sum() + 1))
    np.testing.assert_allclose(
        fit.posterior["phi"].std(("chain", "draw"))[0], expected_sd, rtol=0.06
    )


def test_mixture_draws_match_the_exact_posterior():
    counts = np.vstack([DENSE, [9, 8, 7, 0]])
    indicators = np.eye(2)[list(product(range(2), repeat=len(counts)))]
    topic_word_counts = indicators.transpose(0, 2, 1) @ counts
    probabilities = softmax(
        compute_log_marginal(indicators.sum(1)[:, None], 0.7)
        + compute_log_marginal(topic_word_counts, 0.5)
    )
    expected = np.tensordot(
        probabilities,
        indicators @ ((topic_word_counts + 0.5) / (topic_word_counts + 0.5).sum(-1)[..., None]),
        1,
    )
    model = zoo.UM(k=2, alpha=0.7, beta=0.5)
    draws = model.fit(zoo.Corpus.from_counts(counts), "gibbs", draws=2000, verbose=False).posterior
    sampled = (draws["theta"].values @ draws["phi"].values).mean(axis=(0, 1))
    np.testing.assert_allclose(sampled, expected, atol=0.012)


def test_naive_bayes_draws_beta_from_its_marginal_posterior():
    corpus = zoo.Corpus.from_counts(DENSE, meta={"kind": list("baab")})
    draws = zoo.NB(label="kind").fit(corpus, "gibbs", verbose=False).posterior
    topic_word_counts, betas = (
        np.array([DENSE[1] + DENSE[2], DENSE[0] + DENSE[3]]),
        0.1 * np.exp(GRID),
    )
    probabilities = softmax(
        [compute_log_marginal(topic_word_counts, beta) for beta in betas] - GRID**2 / 2
    )
    assert np.log(draws["beta"].values).mean() == pytest.approx(
        probabilities @ np.log(betas), abs=0.05
    )
    shapes = topic_word_counts + betas[:, None, None]
    expected = np.tensordot(probabilities, shapes / shapes.sum(-1, keepdims=True), 1)
    np.testing.assert_allclose(draws["phi"].mean(("chain", "draw")), expected, atol=0.012)


def test_chains_stop_after_mixing_or_at_the_iteration_limit(two_themes):
    assert zoo.LDA(k=2).fit(two_themes, verbose=False).run["passes"] < 64_000
    with pytest.warns(zoo.ZooWarning, match="Increase iterations or draws"):
        assert (
            zoo.LDA(k=2).fit(two_themes, "gibbs", iterations=20, verbose=False).run["passes"] == 20
        )
    with pytest.raises(zoo.InputError, match="needs 200 iterations for 100 draws"):
        zoo.LDA(k=2).fit(two_themes, "gibbs", iterations=20, draws=100)
