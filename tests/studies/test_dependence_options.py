"""The simulators' options for bursty words and nested documents."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simulate
import zoo
from simulate import dba, dmr, lda
from simulate._dependence import Dependence
from simulate._draw import word_counts
from simulate._flags import resolve_arguments

NAMES = simulate.list_simulator_names()


def run_simulator(name, **overrides):
    simulator = simulate.find_simulator(name)
    return simulator.simulate(1, **resolve_arguments(simulator, "small", overrides))


@pytest.mark.parametrize("name", NAMES)
def test_burstiness_repeats_words_and_keeps_the_true_topics(name):
    plain, bursty = run_simulator(name), run_simulator(name, burstiness=0.5)
    np.testing.assert_array_equal(bursty.truth["phi"], plain.truth["phi"])
    assert bursty.counts.sum() == plain.counts.sum()
    assert bursty.counts.nnz < 0.8 * plain.counts.nnz


@pytest.mark.parametrize("name", NAMES)
def test_authors_differ_in_their_proportions(name):
    def compute_between_fraction(strength):
        sample = run_simulator(name, docs=600, authors=20, author_strength=strength)
        meta = zoo.corpus_of(sample).meta
        theta = pd.get_dummies(meta["label"]) if name == "nb" else sample.truth["theta"]
        theta = pd.DataFrame(np.asarray(theta, float))
        if name == "dmr":
            theta -= theta.groupby(meta["treated"].to_numpy()).transform("mean")
        assert meta["author"].nunique() == 20
        return theta.groupby(meta["author"].to_numpy()).mean().var().sum() / theta.var().sum()

    assert compute_between_fraction(0) < 0.1 < 0.15 < compute_between_fraction(0.8)


def test_bursty_counts_are_dirichlet_multinomial():
    phi, length = np.array([[0.2, 0.8]]), 12
    counts = word_counts(np.random.default_rng(1), np.full((20_000, 1), length), phi, 0.2)
    observed = np.bincount(counts.toarray()[:, 0], minlength=length + 1)
    expected = 20_000 * stats.betabinom(length, *(4 * phi[0])).pmf(np.arange(length + 1))
    assert stats.chisquare(observed, expected).pvalue > 0.001


def test_the_instances_of_a_document_share_its_version_of_a_topic():
    sample = dba.simulate(k=2, docs=50, burstiness=1 - 1e-9)
    assert zoo.corpus_of(sample).counts.getnnz(axis=1).max() == 2


def test_nested_documents_keep_their_marginal_distributions():
    dependence, rng = Dependence(authors=5000, author_strength=0.6), np.random.default_rng(1)
    theta = dependence.sample_dirichlet(rng, np.array([0.3, 1, 2]), 10_000)[:5000]
    assert stats.kstest(theta[:, 0], stats.beta(0.3, 3).cdf).pvalue > 0.001
    gamma = dependence.sample_gamma(rng, 0.8, 10_000, 2)[:5000, 0]
    assert stats.kstest(gamma, stats.gamma(0.8).cdf).pvalue > 0.001
    probabilities = np.array([0.1, 0.3, 0.6])
    categories = dependence.sample_categories(rng, probabilities, 10_000)[:5000]
    assert stats.chisquare(np.bincount(categories), 5000 * probabilities).pvalue > 0.001
    sparse_theta = dependence.sample_dirichlet(rng, np.array([1e-5, 3e-5]), 5000)
    assert sparse_theta[:, 0].mean() == pytest.approx(0.25, abs=0.03)


def test_dmr_treats_whole_authors_and_can_have_no_effect():
    sample = dmr.simulate(**resolve_arguments(dmr, None, {"authors": 7, "effect": 0}))
    levels = pd.DataFrame(sample.meta).groupby("author")["treated"]
    assert (levels.nunique() == 1).all() and set(levels.first()) == {0, 1}
    assert not sample.truth["coefficients"].any()


def test_the_shuffled_control_of_nested_documents_permutes_the_tokens():
    sample = lda.simulate(authors=5)
    control = sample.build_shuffled_control(1)
    assert (control.counts != sample.counts).nnz
    np.testing.assert_array_equal(control.meta["author"], sample.meta["author"])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("burstiness", 1),
        ("burstiness", -0.1),
        ("burstiness", np.nan),
        ("authors", 1),
        ("authors", 2.5),
        ("authors", 10**12),
        ("author_strength", 1.5),
    ],
)
def test_an_invalid_value_is_rejected_by_name(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        lda.simulate(**{name: value})
    with pytest.raises(zoo.InputError, match=f"{name} must be"):
        zoo.study("lda", "cvb0", **{name: value})
