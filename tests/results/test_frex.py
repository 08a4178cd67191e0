"""FREX and exclusivity, against scalar calculations of the definitions in R's stm."""

import numpy as np
import pytest
from scipy.stats import rankdata

import zoo
from zoo.results.frex import compute_topic_exclusivities, rank_by_frex


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet([0.3] * 3, 60) @ rng.dirichlet([0.2] * 80, 3)
    return zoo.Corpus.from_counts(rng.multinomial(30, probabilities))


@pytest.fixture(scope="module")
def fit(corpus):
    return zoo.LDA(k=3).fit(corpus, "cvb0", threads=1, verbose=False)


def shrink_word(probabilities, count):
    uniform = np.full(len(probabilities), 1 / len(probabilities))
    if count <= 1:
        return uniform
    variance = sum(p * (1 - p) / (count - 1) for p in probabilities)
    intensity = min(variance / sum((probabilities - uniform) ** 2), 1)
    return intensity * uniform + (1 - intensity) * probabilities


def compute_expected_frex(phi, weight, word_counts=None):
    exclusivity = phi / phi.sum(axis=0)
    if word_counts is not None:
        exclusivity = np.transpose([*map(shrink_word, exclusivity.T, word_counts, strict=True)])
    ranks = rankdata(exclusivity, axis=1), rankdata(phi, axis=1)
    return 1 / (weight / ranks[0] + (1 - weight) / ranks[1]) / phi.shape[1]


@pytest.mark.parametrize("weight", [0.5, 0.9])
def test_frex_ranking_matches_the_definition(fit, corpus, weight):
    frex = compute_expected_frex(fit.topics.to_numpy(), weight, corpus.word_counts)
    expected = np.array(fit.vocab)[np.argsort(-frex, kind="stable")[:, :10]]
    table = fit.top_words(10, rank_by="frex", exclusivity_weight=weight)
    assert table["word"].tolist() == expected.ravel().tolist() != fit.top_words(10)["word"].tolist()
    np.testing.assert_allclose(
        table["probability"], fit.topics.stack()[zip(table.topic, table.word, strict=True)]
    )


def test_exclusivity_matches_the_definition(fit, corpus):
    phi = fit.topics.to_numpy()
    top_frex = np.take_along_axis(compute_expected_frex(phi, 0.7), np.argsort(-phi)[:, :10], axis=1)
    np.testing.assert_allclose(zoo.exclusivity(fit)["exclusivity"], top_frex.sum(axis=1))
    assert zoo.scores(fit, corpus)["exclusivity"] == pytest.approx(top_frex.sum(axis=1).mean())


def test_tied_words_share_their_mean_rank():
    phi = np.array([[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5]])
    np.testing.assert_allclose(compute_topic_exclusivities(phi, 2, 0.7), 2 * 3.5 / 4)


def test_a_word_that_occurs_once_is_not_exclusive():
    phi = np.array([[0.2, 0.3, 0.5], [0, 0.1, 0.9]])
    assert rank_by_frex(phi, np.array([100, 100, 100]), 1, 1)[0].tolist() == [0]
    assert rank_by_frex(phi, np.array([1, 100, 100]), 1, 1)[0].tolist() == [1]


@pytest.mark.parametrize(
    "options",
    [{"rank_by": "lift"}, {"rank_by": "frex", "relevance": 0.6}, {"exclusivity_weight": 2}],
)
def test_invalid_ranking_options_are_refused(fit, options):
    with pytest.raises(zoo.InputError, match=list(options)[-1]):
        fit.top_words(**options)


def test_plots_draw_each_topic_and_candidate_at_its_scores(fit, corpus):
    points = zoo.plots.coherence_exclusivity(fit, corpus).axes[0].collections[0].get_offsets()
    expected = zoo.coherence(fit, corpus)["umass"], zoo.exclusivity(fit)["exclusivity"]
    np.testing.assert_allclose(points.T, expected)
    result = zoo.choose_k(zoo.LDA(), corpus, [2, 3], threads=1, verbose=False)
    for figure in zoo.plots.coherence_exclusivity(result), zoo.plots.comparison(result):
        points = figure.axes[-1].collections[0].get_offsets()
        np.testing.assert_allclose(points, result.table[["umass", "exclusivity"]])
    assert len(zoo.plots.comparison(result.table.drop(columns="exclusivity")).axes) == 3
    with pytest.raises(zoo.InputError, match="needs reference"):
        zoo.plots.coherence_exclusivity(fit)
