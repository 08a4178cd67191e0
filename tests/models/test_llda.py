"""Labeled LDA by its native methods: labels, structural zeros, prediction and outputs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import gammaln

import zoo
from simulate import llda
from tests.corpora import BIRDS, DENSE, FISH, TREES, run_command
from zoo import plots
from zoo.components.document_priors.restricted import RestrictedDirichletPrior
from zoo.evaluation.recovery import check_recovery

BACKGROUND = "(background)"
COMMON = "river valley north river valley north"


def fit_model(corpus, method="em", **settings):
    model = zoo.LLDA(labels="labels", **settings)
    return model.fit(corpus, method, threads=1, verbose=False)


def build_corpus(texts_and_labels):
    texts, labels = zip(*texts_and_labels, strict=True)
    return zoo.Corpus.from_texts([f"{text} {COMMON}" for text in texts], {"labels": list(labels)})


def replace_labels(corpus, labels):
    return replace(corpus, meta=corpus.meta.assign(labels=labels))


@pytest.fixture(scope="module")
def sample():
    return llda.simulate(2, k=5, docs=150, words=60)


@pytest.fixture(scope="module")
def corpus(sample):
    return zoo.corpus_of(sample)


@pytest.fixture(scope="module")
def bootstrap_fit(corpus):
    return fit_model(corpus, None)


@pytest.fixture(scope="module")
def nature_corpus():
    rows = [(TREES, "trees"), (FISH, "fish"), (BIRDS, "birds"), (f"{TREES} {FISH}", "trees|fish")]
    return build_corpus(rows * 8)


def test_background_takes_the_common_words(nature_corpus):
    common_words = COMMON.split()[:3]
    common_mass = fit_model(nature_corpus).topics[common_words].sum(axis=1)
    assert common_mass.index.tolist() == ["birds", "fish", "trees", BACKGROUND]
    assert common_mass[BACKGROUND] > 0.95 and common_mass.drop(BACKGROUND).max() < 0.1
    topics = fit_model(nature_corpus, background=False).topics
    assert topics[common_words].sum(axis=1).min() > 0.3


def test_single_labels_without_background_equal_naive_bayes(corpus):
    corpus = replace_labels(corpus, [cell[:6] or "class0" for cell in corpus.meta["labels"]])
    for beta, tolerance in ((0.3, 1e-6), (None, 0.02)):  # a learned beta is a mode, or has draws
        fit = fit_model(corpus, background=False, beta=beta)
        expected = zoo.NB(label="labels", beta=beta).fit(corpus, "gibbs", verbose=False)
        pd.testing.assert_frame_equal(fit.topics, expected.topics, rtol=tolerance, atol=0)
        np.testing.assert_array_equal(fit.mean("theta"), expected.mean("theta"))


def test_learned_alpha_is_the_posterior_mode_for_certain_assignments():
    rng = np.random.default_rng(0)
    counts = np.vstack([rng.multinomial(60, rng.dirichlet([0.8, 2], 200)), 2000 * np.eye(2)])
    corpus = zoo.Corpus.from_counts(counts, meta={"labels": ["a|b"] * 200 + ["a", "b"]})
    alpha = fit_model(corpus, background=False, beta=0.001).mean("alpha")

    def compute_log_posterior(alpha):
        rows = (gammaln(counts[:200] + alpha) - gammaln(alpha)).sum(axis=1)
        rows += gammaln(alpha.sum()) - gammaln(60 + alpha.sum())
        return rows.sum() + stats.norm.logpdf(np.log(alpha), np.log(0.3)).sum()

    for factors in ([1.1, 1], [1, 1.1], [1.1, 1.1]):
        for neighbour in (alpha * factors, alpha / factors):
            assert compute_log_posterior(neighbour) < compute_log_posterior(alpha)


def test_background_share_is_unbiased():
    errors = []
    for seed in range(8):
        sample = llda.simulate(seed, labelled=1)
        theta = fit_model(zoo.corpus_of(sample)).mean("theta")
        errors.append((theta - sample.truth["theta"])[:, -1].mean())
    assert abs(np.mean(errors)) < 0.008  # plain CVB0 gives -0.026


def test_structural_zeros_are_exact_and_have_no_intervals(sample, corpus, bootstrap_fit):
    is_labelled = sample.meta["labels"] != ""
    is_zero = (sample.truth["theta"] == 0) & is_labelled[:, None]
    assert bootstrap_fit.method == "bootstrap" and 0.3 < is_zero.mean() < 0.7
    assert not bootstrap_fit.posterior["theta"].values[..., is_zero].any()
    has_interval = bootstrap_fit.summary("theta")["lower"].notna()
    np.testing.assert_array_equal(has_interval, ~is_zero.ravel())
    score = check_recovery(bootstrap_fit, corpus, sample.truth).scores["theta"]
    assert score.passed and score.intervals == (~is_zero).sum() and 0.85 < score.coverage < 0.97
    estimate = fit_model(corpus).mean("theta")
    np.testing.assert_allclose(
        bootstrap_fit.mean("theta")[is_labelled], estimate[is_labelled], atol=1e-3
    )


def test_recovery_baseline_knows_the_labels(sample, corpus):
    baseline = zoo.LLDA(labels="labels").prior_means(corpus)["theta"]
    rows = sample.meta["labels"] != ""
    np.testing.assert_array_equal(baseline[rows] > 0, sample.truth["theta"][rows] > 0)


def test_unlabelled_documents_are_inferred_and_do_not_change_the_topics(corpus, bootstrap_fit):
    is_labelled = (corpus.meta["labels"] != "").to_numpy()
    fit = fit_model(corpus)
    np.testing.assert_array_equal(fit.topics, fit_model(corpus.select(is_labelled)).topics)
    expected = fit.transform(corpus.select(~is_labelled))
    np.testing.assert_allclose(fit.proportions[~is_labelled], expected, atol=1e-6)
    assert np.abs(bootstrap_fit.mean("theta")[~is_labelled] - expected).mean(axis=None) < 0.02
    assert "without the unlabelled documents (15 of 150)" in fit.diagnostics.verdict


@pytest.mark.parametrize(("cell", "settings"), [("none", {}), ("owls", {"classes": "trees,fish"})])
def test_document_without_a_class_has_only_the_background(cell, settings):
    corpus = build_corpus([(TREES, "trees"), (FISH, "fish"), (BIRDS, cell)] * 3)
    assert fit_model(corpus, **settings).proportions.iloc[2].tolist() == [0, 0, 1]
    with pytest.raises(zoo.InputError, match=f"'{cell}' for document 2.*background=False"):
        fit_model(corpus, background=False, **settings)


def test_labels_spelled_like_the_background_keep_their_topics():
    corpus = build_corpus([(TREES, "background"), (FISH, "(Background)")] * 4)
    fit = fit_model(corpus)
    assert fit.topics.index.tolist() == ["(Background)", "background", "((background))"]
    assert fit.predict(["eel cod"])["label"].tolist() == ["(Background)", "background"]


@pytest.mark.parametrize("method", ["em", "bootstrap"])
def test_labels_that_always_occur_together_are_named_and_get_equal_topics(method):
    fit = fit_model(build_corpus([(TREES, "oak|elm"), (FISH, "fish")] * 8), method)
    assert "cannot separate them: elm + oak." in fit.diagnostics.verdict
    assert fit.label_shares()["always_with"].tolist() == ["oak", "", "elm", ""]
    np.testing.assert_allclose(fit.topics.loc["oak"], fit.topics.loc["elm"], rtol=1e-2)


def test_label_on_every_document_is_inseparable_from_the_background():
    fit = fit_model(build_corpus([(TREES, "all|trees"), (FISH, "all|fish")] * 4))
    assert f"all + {BACKGROUND}" in fit.diagnostics.verdict


def test_predict_ranks_every_label_without_the_background(nature_corpus):
    fit = fit_model(nature_corpus)
    table = fit.predict([f"owl jay hen owl eel cod {COMMON}", "elm"])
    assert table.loc[0, "label"].tolist() == ["birds", "fish", "trees"]  # a new combination
    assert table["rank"].tolist() == [1, 2, 3] * 2
    np.testing.assert_allclose(table.groupby(level=0)["share"].sum(), 1)
    assert fit.predict(["eel", "elm"], n=1)["label"].tolist() == ["fish", "trees"]


def test_held_out_scores_do_not_read_the_test_labels(corpus):
    fit, test = fit_model(corpus.select(np.arange(100))), corpus.select(np.arange(100, 130))
    relabelled = replace_labels(test, "class3")
    assert zoo.perplexity(fit, test).value == zoo.perplexity(fit, relabelled).value
    assert fit.predict(test).equals(fit.predict(relabelled))


def test_labels_of_emptied_documents_do_not_change_predictions(corpus):
    """`compare_models` holds documents out by emptying them."""
    is_held_out = np.arange(len(corpus)) < 40
    training = corpus.with_counts(corpus.counts.multiply(~is_held_out[:, None]).tocsr())
    relabelled = replace_labels(training, corpus.meta["labels"].mask(is_held_out, "class3"))
    first, second = (fit_model(item).transform(corpus) for item in (training, relabelled))
    np.testing.assert_allclose(first, second, atol=1e-5)


def test_label_shares_average_each_labels_documents(corpus, bootstrap_fit):
    table = bootstrap_fit.label_shares().set_index("topic")
    has_label = corpus.labels("labels") > 0
    has_label[BACKGROUND] = has_label.any(axis=1)
    assert table["documents"].tolist() == has_label.sum().tolist()
    np.testing.assert_allclose(table["mean"], bootstrap_fit.proportions[has_label].mean(), 1e-5)
    assert table.eval("lower < mean < upper").all()
    (panel, *_) = plots.label_shares(bootstrap_fit, topics=["class1"]).axes
    np.testing.assert_allclose(panel.collections[1].get_offsets(), [[table["mean"]["class1"], 0]])


def test_top_documents_exclude_those_without_the_label():
    corpus = build_corpus([(TREES, "trees"), (FISH, "fish"), (f"{FISH} eel", "fish")])
    table = zoo.top_documents(fit_model(corpus), corpus)
    assert table.query("topic == 'trees'")["id"].tolist() == [0]


def test_pointwise_likelihood_uses_each_documents_labels(corpus):
    corpus = replace_labels(corpus, [cell[:6] for cell in corpus.meta["labels"]])
    fit = fit_model(corpus, background=False)
    tree = replace(fit, run=fit.run | {"method": "nuts"}).to_arviz(posterior_predictive=False)
    rows = np.flatnonzero(corpus.meta["labels"] != "")
    log_phi = np.log(fit.topics.loc[corpus.meta["labels"].iloc[rows]].to_numpy())
    expected = (corpus.counts[rows].toarray() * log_phi).sum(axis=1)
    np.testing.assert_allclose(tree["log_likelihood"]["words"][0, 0], expected, rtol=1e-4)


def test_bootstrap_accepts_a_half_without_labelled_documents(corpus):
    labels = corpus.meta["labels"].where(np.arange(len(corpus)) < 1)
    fit = fit_model(replace_labels(corpus, labels), "bootstrap")
    assert all(np.isfinite(draws).all() for draws in fit.posterior.values())


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (["", "a", "", ""], {}, "No document that has words has a label"),
        (list("abab"), {"background": "no"}, "background must be True or False, not 'no'"),
    ],
)
def test_invalid_input_is_rejected(labels, settings, message):
    with pytest.raises(zoo.InputError, match=message):
        fit_model(zoo.Corpus.from_counts(DENSE, meta={"labels": labels}), **settings)


@pytest.mark.slow
def test_command_line_switches_the_background_off(tmp_path):
    result = run_command("llda", "--em", "--background", "No", "--out", tmp_path / "fit.nc")
    assert result.returncode == 0, result.stdout + result.stderr
    fit = zoo.load(tmp_path / "fit.nc")
    assert fit.model.background is False and BACKGROUND not in fit.topics.index


def test_rare_labels_word_intervals_are_widened(corpus, monkeypatch):
    labels = corpus.meta["labels"].mask(np.arange(len(corpus)) < 4, "rare")
    corpus = replace_labels(corpus, labels)

    def compute_widths():
        table = fit_model(corpus, "bootstrap").top_words(20)
        return (table["upper"] - table["lower"]).groupby(table["topic"]).mean()

    widths = compute_widths()
    monkeypatch.setattr(RestrictedDirichletPrior, "list_topic_documents", lambda self: None)
    ratios = widths / compute_widths()
    assert ratios["rare"] > 1.1 and ratios["class0"] == pytest.approx(1, abs=0.03)
