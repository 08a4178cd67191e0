from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, softmax

import zoo
from simulate import lda
from tests import oracle
from tests.corpora import DENSE, SPARSE
from tests.models.marks import mark_method
from zoo.evaluation.recovery import check_recovery
from zoo.kit import Start


@pytest.mark.stan
@pytest.mark.parametrize("counts", [DENSE, SPARSE], ids=["dense", "sparse"])
@pytest.mark.parametrize("priors", [{}, {"alpha": 0.8, "beta": 0.2}, {"alpha": 0.02, "beta": 0.05}])
def test_density_matches_enumeration(counts, priors):
    model = zoo.LDA(k=3, **priors)
    data = model.stan_data(zoo.Corpus.from_counts(counts))

    def compute_log_density(**raw):
        theta, phi, prior = oracle.transform_lda_parameters(data, **raw)
        return prior + oracle.compute_word_log_likelihood(counts, theta, phi)

    oracle.assert_same_density(model, data, oracle.get_lda_shapes(data), compute_log_density)


def compute_exact_word_probabilities(counts, k, alpha, beta):
    """Return the posterior mean of theta @ phi, summed over every assignment of every token."""
    docs, words = (np.repeat(axis, counts[counts > 0]) for axis in np.nonzero(counts))
    log_weights, means = [], []
    for topics in product(range(k), repeat=len(docs)):
        document_topic_counts, topic_word_counts = (
            np.full((len(counts), k), alpha),
            np.full((k, counts.shape[1]), beta),
        )
        np.add.at(document_topic_counts, (docs, topics), 1)
        np.add.at(topic_word_counts, (topics, words), 1)
        log_weights.append(
            gammaln(document_topic_counts).sum()
            + gammaln(topic_word_counts).sum()
            - gammaln(topic_word_counts.sum(1)).sum()
        )
        means.append(
            (document_topic_counts / document_topic_counts.sum(1)[:, None])
            @ (topic_word_counts / topic_word_counts.sum(1)[:, None])
        )
    return np.tensordot(softmax(log_weights), means, 1)


@pytest.mark.stan
@pytest.mark.parametrize("has_mismatched_start", [False, True])
def test_posterior_is_exact_for_any_warm_start(monkeypatch, has_mismatched_start):
    model, corpus = zoo.LDA(k=2, alpha=0.5, beta=0.4), zoo.Corpus.from_counts(DENSE)
    if has_mismatched_start:
        mismatched_data = model.stan_data(zoo.Corpus.from_counts(2 * DENSE[::-1, ::-1] + 1))
        start = Start(mismatched_data | corpus.counted(), np.full((2, 4), 0.25), np.ones(2))
        monkeypatch.setattr(zoo.LDA, "warm_start", lambda *_: start)
    draws = model.fit(corpus, "nuts", draws=4000, adapt_delta=0.95, verbose=False).posterior
    sampled = (draws["theta"].values @ draws["phi"].values).mean(axis=(0, 1))
    np.testing.assert_allclose(
        sampled, compute_exact_word_probabilities(DENSE, 2, 0.5, 0.4), atol=0.01
    )


@pytest.mark.stan
def test_one_topic_matches_conjugate_dirichlet():
    fit = zoo.LDA(k=1, beta=0.5).fit(zoo.Corpus.from_counts(DENSE), "nuts", verbose=False)
    shape = DENSE.sum(axis=0) + 0.5
    mean = shape / shape.sum()
    np.testing.assert_allclose(fit.topics.loc[0], mean, atol=0.01)
    standard_deviation = np.sqrt(mean * (1 - mean) / (shape.sum() + 1))
    np.testing.assert_allclose(
        fit.posterior["phi"].std(("chain", "draw"))[0], standard_deviation, rtol=0.15
    )


@pytest.mark.parametrize(
    "method",
    [
        pytest.param("gibbs", marks=pytest.mark.slow),
        *(mark_method(method) for method in zoo.LDA.methods if method != "gibbs"),
    ],
)
def test_topics_are_recovered_with_minimum_concentrations(method):
    sample = lda.simulate(1, k=3, docs=40, words=40, length=60, alpha=0.05, beta=0.05)
    corpus = zoo.Corpus.from_counts(sample.counts)
    model = zoo.LDA(k=3, alpha=0.001, beta=0.001)
    fit = model.fit(corpus, method, chains=2, draws=200, verbose=False)
    assert check_recovery(fit, corpus, sample.truth).scores["phi"].error < 0.15
    assert np.isfinite(fit.transform(corpus)).all(axis=None)


@pytest.mark.stan
def test_learned_concentrations_are_recovered():
    sample = lda.simulate(1, k=4, docs=200, words=200, length=80, alpha=0.1, beta=0.5)
    fit = zoo.LDA(k=4).fit(
        zoo.Corpus.from_counts(sample.counts), "nuts", chains=2, draws=400, verbose=False
    )
    assert fit.mean("alpha") == pytest.approx(0.1, rel=0.5)
    assert np.ptp(fit.mean("alpha")) > 0
    assert fit.mean("beta") == pytest.approx(0.5, rel=0.3)
