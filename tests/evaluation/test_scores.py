"""Held-out scores, coherence, predictive checks, and choosing among models."""

import json
from itertools import combinations
from unittest.mock import Mock

import numpy as np
import pytest
from scipy import stats

import zoo
from simulate import dmr, lda
from tests.corpora import FISH, TREES, run_command
from zoo.evaluation import checks
from zoo.evaluation.heldout import split_tokens
from zoo.evaluation.quality import compute_mean_divergence

QUIET = {"verbose": False}
SAMPLE = lda.simulate(1, k=4, docs=400, words=200, length=40, alpha=0.2, beta=0.1)
CORPUS = zoo.Corpus.from_counts(SAMPLE.counts, SAMPLE.vocab)
DATED = zoo.Corpus.from_texts([TREES, FISH] * 6, {"year": np.repeat([2001, 2002, 2004], 4)})


@pytest.fixture(scope="module")
def fit():
    return zoo.LDA(k=4).fit(CORPUS, "cvb0", **QUIET)


@pytest.mark.filterwarnings("ignore:The fit has seen")
def test_a_score_does_not_depend_on_the_batch(two_themes):
    one_topic, two_topics = (zoo.LDA(k=k).fit(two_themes, "cvb0", **QUIET) for k in (1, 2))
    batch_score = zoo.perplexity(two_topics, two_themes)
    parts = [zoo.perplexity(two_topics, [text] * 6).documents for text in (TREES, FISH)]
    np.testing.assert_array_equal(batch_score.documents, np.vstack(parts))
    assert zoo.perplexity(one_topic, two_themes).value == pytest.approx(6)
    assert batch_score.value < 4


def test_the_token_split_is_binomial_and_independent_of_vocabulary_order():
    observed, held_out = split_tokens(CORPUS, 1)
    assert (observed + held_out != CORPUS.counts).nnz == 0
    split_frequencies = np.bincount(observed.toarray()[CORPUS.counts.toarray() == 3])
    assert (
        stats.chisquare(
            split_frequencies, split_frequencies.sum() * np.array([1, 3, 3, 1]) / 8
        ).pvalue
        > 0.001
    )
    assert (
        split_tokens(CORPUS.in_vocabulary(CORPUS.vocab[::-1]), 1)[0][:, ::-1] != observed
    ).nnz == 0
    assert (split_tokens(CORPUS, 2)[0] != observed).nnz


def test_the_standard_error_matches_the_sampling_standard_deviation(fit):
    rng, results = np.random.default_rng(1), []
    for _ in range(100):
        counts = rng.multinomial(40, rng.dirichlet([0.2] * 4, 50) @ SAMPLE.truth["phi"])
        results.append(zoo.perplexity(fit, zoo.Corpus.from_counts(counts)))
    standard_deviation = np.std([result.value for result in results])
    assert np.mean([result.error for result in results]) == pytest.approx(
        standard_deviation, rel=0.25
    )


def test_coherence_matches_its_definition_over_sets_of_documents(fit):
    rows = zip(CORPUS.vocab, CORPUS.counts.T.toarray(), strict=True)
    documents = {word: set(np.flatnonzero(counts)) for word, counts in rows}

    def compute_share(*words):
        return len(set.intersection(*(documents[word] for word in words))) / len(CORPUS)

    def score_pair(first, second):
        joint = compute_share(first, second) + 1e-12
        pmi = np.log(joint / (compute_share(first) * compute_share(second)))
        return pmi / -np.log(joint), np.log(joint / compute_share(first))

    expected = [
        np.mean([score_pair(*pair) for pair in combinations(words, 2)], axis=0)
        for _, words in fit.top_words(10).groupby("topic").word
    ]
    np.testing.assert_allclose(zoo.coherence(fit, CORPUS)[["npmi", "umass"]], expected, atol=1e-8)


def test_scores_match_closed_form_values(two_themes):
    fit = zoo.LDA(k=2).fit(two_themes, "cvb0", **QUIET)
    np.testing.assert_allclose(
        zoo.coherence(fit, two_themes, 3)[["npmi", "umass"]], [[1, 0]] * 2, atol=1e-9
    )
    scores = zoo.scores(fit, two_themes)
    assert scores["diversity"] == 0.5  # both lists hold all six words
    assert scores["quality"] == scores["npmi"] / 2
    assert compute_mean_divergence(np.array([[0.5, 0.5], [0.25, 0.75]])) == pytest.approx(
        np.log(3) / 8
    )
    with pytest.warns(zoo.ZooWarning, match="lack 1 top words.*fir"):
        table = zoo.coherence(fit, ["oak elm", FISH], 3)
    assert sorted(table.npmi) == pytest.approx([-1 / 3, 1]) and np.isfinite(table.umass).all()


@pytest.mark.stan
def test_a_dynamic_model_is_scored_period_by_period():
    texts = ["oak elm", "cod eel"] * 3 + ["oak fir", "cod ray"] * 3
    corpus = zoo.Corpus.from_texts([f"{text} " * 20 for text in texts], {"year": [1] * 6 + [3] * 6})
    fit = zoo.DTM(k=2, time="year").fit(corpus, "advi", **QUIET)
    table = zoo.coherence(fit, corpus, 2)
    assert table.time.tolist() == [1, 1, 3, 3]
    np.testing.assert_allclose(table.npmi, 1)
    swapped = zoo.Corpus.from_counts(corpus.counts, corpus.vocab, {"year": [3] * 6 + [1] * 6})
    assert zoo.perplexity(fit, corpus).value < 3 < zoo.perplexity(fit, swapped).value


@pytest.mark.filterwarnings("ignore:Unreliable")
@pytest.mark.slow
def test_predictive_checks_accept_the_true_model_and_reject_misspecified_ones():
    def run_checks(model, corpus):
        return zoo.predictive_checks(
            model.fit(corpus, "gibbs", chains=1, draws=50, iterations=1000, **QUIET), corpus
        )

    def is_near_intervals(table):
        return (
            abs(table.observed - (table.lower + table.upper) / 2) < table.upper - table.lower
        ).all()

    assert is_near_intervals(run_checks(zoo.LDA(k=4), CORPUS))
    bursty = run_checks(zoo.LDA(k=4), CORPUS.with_counts(3 * CORPUS.counts))
    assert bursty.p.tolist()[:2] == [1, 0]
    assert not is_near_intervals(run_checks(zoo.UM(k=4), CORPUS))


def test_predictive_checks_of_a_point_estimate_use_many_replicates(monkeypatch):
    draw_words = Mock(wraps=checks.draw_words)
    monkeypatch.setattr(checks, "draw_words", draw_words)
    sample = dmr.simulate(1, **dmr.PRESETS["small"])
    corpus = zoo.corpus_of(sample)
    table = zoo.predictive_checks(zoo.DMR(**sample.settings).fit(corpus, "em", **QUIET), corpus)
    assert table.eval("lower < upper").all() and draw_words.call_count == 50


def test_the_true_k_is_selected_for_any_thread_count():
    serial, parallel = (
        zoo.choose_k(zoo.LDA(), CORPUS, range(2, 8), threads=n, **QUIET) for n in (1, 2)
    )
    assert serial.table.equals(parallel.table)
    assert serial.best == zoo.LDA(k=4)
    by_coherence = zoo.choose_k(zoo.LDA(), CORPUS, [2, 4, 12], by="coherence", **QUIET).table
    assert by_coherence.npmi[by_coherence.chosen].item() == by_coherence.npmi.max()


def test_held_out_documents_are_excluded_from_training():
    corpus = zoo.Corpus.from_counts(20 * np.eye(30))  # no document shares a word
    table = zoo.compare_models([zoo.LDA(k=30, beta=0.1)], corpus, **QUIET).table
    assert table.perplexity[0] > 30


def test_each_k_of_a_dynamic_model_has_one_score_with_its_error():
    result = zoo.choose_k(zoo.DTM(time="year"), DATED, [1, 2, 3], **QUIET)
    assert np.isfinite(result.table[["perplexity", "error", "npmi_summed"]]).all(axis=None)
    assert result.table.perplexity[1] < result.table.perplexity[0]


@pytest.mark.slow
def test_models_are_compared_from_the_command_line(tmp_path):
    SAMPLE.write(tmp_path)
    flags = "--data", tmp_path / "corpus.ldac", "-k", "2,4", "--plot", tmp_path / "a.png", "--json"
    result = run_command("um", "lda", *flags, module="zoo.compare")
    rows = json.loads(result.stdout)["table"]
    assert [(row["model"], row["k"]) for row in rows if row["chosen"]] == [("LDA", 4)]
    assert len(rows) == 4 and (tmp_path / "a.png").exists()
