"""The splits, merges and score by which HDP selects its number of topics."""

from dataclasses import replace

import numpy as np
import pytest

import zoo
from simulate.hdp import simulate
from zoo.components.mode import Mode
from zoo.core.arrays import compute_hellinger_distance, normalise_rows
from zoo.inference.alignment import match_topics
from zoo.inference.em.topic_moves import SplitProposals, merge_nearest_topics, merge_small_topics
from zoo.inference.em.topic_search import estimate_dispersion


def build_true_mode(sample):
    """Return a mode with the expected counts of the sample's true values."""
    counts = sample.truth["theta"] * np.asarray(sample.counts.sum(axis=1))
    word_counts = counts.sum(axis=0)[:, None] * sample.truth["phi"]
    return Mode(counts, word_counts, 2 * sample.truth["weights"], 0.1)


def fit_sample(sample, **settings):
    return zoo.HDP(**settings).fit(zoo.corpus_of(sample), "em", verbose=False)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [11, 12])
@pytest.mark.parametrize(
    "sizes",
    [
        {"k": 5},
        {"k": 10},
        {"k": 20, "docs": 500, "words": 500},
        {"k": 5, "docs": 500, "share_ratio": 30},
    ],
)
def test_search_finds_about_the_true_number_of_topics(sizes, seed):
    sample = simulate(seed, **sizes)
    fit = fit_sample(sample)
    assert sizes["k"] <= len(fit.topics) <= sizes["k"] + 1
    assert zoo.check_recovery(fit, zoo.corpus_of(sample), sample.truth).passed


def test_result_does_not_depend_on_an_ample_truncation():
    sample = simulate(11, k=5)
    np.testing.assert_allclose(
        fit_sample(sample, max_topics=2000).topics, fit_sample(sample).topics, atol=0.01
    )


def test_no_topic_is_below_min_share():
    shares = fit_sample(simulate(11), min_share=0.1).shares
    assert len(shares) > 3
    assert shares.min() > 0.095  # `shares` are of the smoothed proportions


def test_split_of_two_merged_topics_ranks_first_and_separates_them():
    sample = simulate(11, k=4, concentration=0.5)
    mode = merge_nearest_topics(build_true_mode(sample), 1)
    proposals = SplitProposals(mode, sample.counts, np.random.default_rng(0))
    split = proposals.split_topics(proposals.ranking[:1])
    phi = split.phi[match_topics(sample.truth["phi"], split.phi, simplex=True)]
    assert compute_hellinger_distance(phi, sample.truth["phi"]).max() < 0.35
    np.testing.assert_allclose(split.topic_word_counts.sum(0), mode.topic_word_counts.sum(0))
    np.testing.assert_allclose(
        split.document_topic_counts.sum(1), mode.document_topic_counts.sum(1)
    )


def test_merges_join_duplicates_and_absorb_small_topics():
    word_counts = np.array([[90.0, 10, 0], [0, 10, 90], [85, 15, 0], [0, 0, 1]])
    mode = Mode(word_counts.sum(axis=1)[None], word_counts, np.ones(4), 0.01)
    assert merge_nearest_topics(mode, 2).topic_word_counts.tolist() == [[175, 25, 0], [0, 10, 91]]
    assert merge_nearest_topics(mode, 1).alpha.tolist() == [1, 2, 1]
    assert merge_nearest_topics(mode, 1, is_weighted=False).alpha.tolist() == [2, 1, 1]
    assert merge_small_topics(mode, 0.01).document_topic_counts.tolist() == [[100, 101, 100]]
    assert merge_small_topics(mode, 0.001) is mode


@pytest.mark.parametrize("burstiness", [0, 0.02])
def test_dispersion_matches_the_design_effect_of_a_polya_urn(burstiness):
    sample = simulate(11, k=1, docs=400, words=1000, beta=1, burstiness=burstiness)
    corpus, mode = zoo.corpus_of(sample), replace(build_true_mode(sample), beta=1e-6)
    expected = 1 + burstiness * (normalise_rows(corpus.lengths) @ corpus.lengths - 1)
    assert estimate_dispersion(mode, corpus) == pytest.approx(expected, rel=0.08)


@pytest.mark.parametrize("counts", [[[1, 0]], [[3], [1], [0]]])
def test_corpus_without_structure_has_one_topic(counts):
    corpus = zoo.Corpus.from_counts(np.array(counts))
    assert len(zoo.HDP().fit(corpus, "em", verbose=False).topics) == 1
