"""EM's scales and covariance are stable on ambiguous, sparse and degenerate corpora."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import simulate.dtm
import zoo

pytestmark = pytest.mark.filterwarnings("ignore::zoo.ZooWarning")
QUIET = {"threads": 1, "verbose": False}


def simulate_counts(word_count=60, length=40, concentration=0.1):
    rng = np.random.default_rng(0)
    phi = rng.dirichlet(np.full(word_count, concentration), 3)
    return rng.multinomial(length, rng.dirichlet(np.full(3, 0.3), 160) @ phi)


def build_corpus(counts):
    metadata = pd.DataFrame({"year": 2000 + np.arange(len(counts)) // 32})
    vocabulary = [f"w{index}" for index in range(counts.shape[1])]
    return zoo.Corpus.from_counts(sparse.csr_matrix(counts), vocabulary, metadata)


@pytest.mark.parametrize("model", [zoo.CTM(k=3), zoo.DCTM(k=3, time="year")], ids=["ctm", "dctm"])
@pytest.mark.parametrize("case", ["long_document", "duplicates"])
def test_the_covariance_is_bounded_on_degenerate_corpora(model, case):
    counts = simulate_counts()
    if case == "duplicates":
        counts[:] = counts[0]
    else:
        counts[0] *= 20_000
    fit = model.fit(build_corpus(counts), "em", **QUIET)
    assert np.abs(fit.mean("covariance")).max() < 10


def test_the_spread_does_not_oscillate_with_ambiguous_tokens():
    sample = simulate.dtm.simulate(3, k=2, docs=80, words=20, length=50, periods=4)
    model, corpus = zoo.DTM(**sample.settings), zoo.corpus_of(sample)
    spreads = [
        model.fit(corpus, "em", iterations=iteration_count, **QUIET).mean("spread")
        for iteration_count in (28, 32, 36)
    ]
    np.testing.assert_allclose(spreads, sample.truth["spread"], rtol=0.2)
    assert np.ptp(spreads) < 0.1


def test_dynamic_topics_stay_distinct_with_fewer_tokens_than_logits():
    corpus = build_corpus(simulate_counts(word_count=1000, length=20, concentration=0.3))
    fit = zoo.DTM(k=3, time="year").fit(corpus, "em", **QUIET)
    assert fit.mean("contrast") > 1 and fit.mean("spread") > 1
