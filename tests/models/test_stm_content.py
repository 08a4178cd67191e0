"""STM's content covariate."""

import numpy as np
import pandas as pd
import pytest

import zoo
from simulate import stm
from zoo.evaluation.recovery import check_recovery, corpus_of
from zoo.inference.alignment import match_topics

QUIET = {"verbose": False, "threads": 1}


@pytest.fixture(scope="module")
def fitted_case():
    sample = stm.simulate(1, k=3, docs=240, words=40, levels=3)
    corpus = corpus_of(sample)
    return sample, corpus, zoo.STM(**sample.settings).fit(corpus, **QUIET)


def get_true_log_ratios(sample, fit, table):
    """Return the true value of each row of `content_words`."""
    log_phi = np.log(sample.truth["phi"])
    order = match_topics(fit.topics.to_numpy(), sample.truth["phi"].mean(axis=0), simplex=True)
    cells = log_phi[:, order[table["topic"]], fit.labels("word").get_indexer(table["word"])].T
    return np.array(
        [
            row[level] - np.delete(row, level).mean()
            for row, level in zip(cells, table["level"], strict=True)
        ]
    )


def test_content_words_estimate_the_true_log_ratios(fitted_case):
    sample, _, fit = fitted_case
    assert fit.posterior["phi"].dims == ("chain", "draw", "level", "topic", "word")
    table = fit.content_words(n=4)
    assert list(table) == [
        "topic",
        "level",
        "rank",
        "word",
        "probability",
        "mean",
        "lower",
        "upper",
    ]
    assert table.groupby(["topic", "level"]).size().tolist() == [4] * 9
    truth = get_true_log_ratios(sample, fit, table)
    assert (truth > 0).mean() > 0.9
    assert ((table["lower"] < truth) & (truth < table["upper"])).mean() > 0.75


@pytest.mark.slow
def test_bursts_widen_the_intervals_and_create_few_false_differences():
    tables = []
    for burstiness in 0, 0.2:
        sizes = {"k": 3, "docs": 300, "words": 40, "level_sd": 1e-3, "interaction_sd": 1e-3}
        sample = stm.simulate(2, burstiness=burstiness, **sizes)
        fit = zoo.STM(**sample.settings, level_sd=0.3).fit(corpus_of(sample), **QUIET)
        tables.append(fit.content_words(n=40).query("probability > 0.02"))
    widths = [(table["upper"] - table["lower"]).median() for table in tables]
    assert widths[1] > 1.4 * widths[0]
    assert all((table["lower"] > 0).mean() < 0.2 for table in tables)


@pytest.mark.slow
def test_one_column_can_drive_prevalence_and_a_large_change_of_content():
    sample = stm.simulate(3, docs=600, level_sd=0.2, interaction_sd=0.6)
    corpus = corpus_of(sample)
    assert corpus.meta["source"].equals(corpus.meta["treated"])
    learned = zoo.STM(**sample.settings, interaction_sd=None).fit(corpus, "em", **QUIET)
    assert learned.mean("interaction_sd") == pytest.approx(0.6, rel=0.25)
    for fit in learned, zoo.STM(**sample.settings).fit(corpus, "em", **QUIET):
        assert check_recovery(fit, corpus, sample.truth).passed


def test_shuffled_levels_leave_no_difference_to_recover(fitted_case):
    sample, corpus, _ = fitted_case
    meta = corpus.meta.assign(source=np.random.default_rng(0).permutation(corpus.meta["source"]))
    shuffled = zoo.Corpus.from_counts(corpus.counts, corpus.vocab, meta)
    fit = zoo.STM(**sample.settings).fit(shuffled, "em", **QUIET)
    scores = check_recovery(fit, shuffled, sample.truth).scores
    assert scores["phi"].passed and not scores["level_difference"].passed


def test_new_documents_use_the_topics_of_their_level(fitted_case):
    _, corpus, fit = fitted_case
    np.testing.assert_allclose(fit.transform(corpus), fit.proportions, atol=0.08)
    rotated = corpus.meta.assign(source=(corpus.meta["source"] + 1) % 3)
    other = zoo.Corpus.from_counts(corpus.counts, corpus.vocab, rotated)
    with pytest.warns(zoo.ZooWarning, match="not held out"):
        assert zoo.perplexity(fit, other).value > 1.05 * zoo.perplexity(fit, corpus).value
    unknown = zoo.Corpus.from_counts(corpus.counts, corpus.vocab, corpus.meta.assign(source=7))
    with pytest.raises(zoo.InputError, match="source"):
        fit.transform(unknown)


def test_merged_topics_do_not_report_prevalence_as_wording(tmp_path):
    sample = stm.simulate(1, k=3, words=40, effect=2, level_sd=1e-3, interaction_sd=1e-3)
    fit = zoo.STM(**sample.settings).fit(corpus_of(sample), **QUIET)
    effects = fit.effects().query("covariate == 'treated'").set_index("topic")["mean"]
    assert np.ptp(effects) > 0.4
    fit.merge_topics({"both": [effects.idxmin(), effects.idxmax()]}).save(tmp_path / "fit.nc")
    table = zoo.load(tmp_path / "fit.nc").content_words(n=3).query("topic == 'both'")
    assert len(table) == 6 and table["mean"].max() < 0.4


def test_a_level_without_words_changes_no_other_level(fitted_case):
    corpus = fitted_case[1]
    counts = np.vstack([corpus.counts.toarray(), np.zeros(40, int)])
    tables = []
    for level in 0, 9:
        meta = {"source": [*corpus.meta["source"], level]}
        fit = zoo.STM(k=3, content="source", level_sd=0.4).fit(
            zoo.Corpus.from_counts(counts, meta=meta), "em", **QUIET
        )
        tables.append(fit.content_words(n=1))
    assert set(tables[1]["level"]) == {0, 1, 2}
    np.testing.assert_allclose(tables[0]["mean"], tables[1]["mean"], rtol=0.1)


def test_coherence_needs_no_content_column(fitted_case):
    _, corpus, fit = fitted_case
    table = zoo.coherence(fit, zoo.Corpus.from_counts(corpus.counts, corpus.vocab))
    assert list(table) == ["topic", "npmi", "umass"] and len(table) == 3


def test_plot_shows_each_level_as_text(fitted_case):
    _, corpus, _ = fitted_case
    meta = pd.DataFrame({"side": corpus.meta["source"].map({0: "_a", 1: "$b$", 2: "c"})})
    corpus = zoo.Corpus.from_counts(corpus.counts, corpus.vocab, meta)
    fit = zoo.STM(k=3, content="side").fit(corpus, "em", **QUIET)
    figure = zoo.plots.content_words(fit, topics=[0, 2], n=2)
    assert {text.get_text() for text in figure.legends[0].get_texts()} == {"_a", "$b$", "c"}
    assert [len(panel.get_yticks()) for panel in figure.axes] == [6, 6]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["a"] * 60, "at least 2 levels"),
        (range(60), "at most 50 levels"),
        (["a", "b", None] * 20, "a content level"),
    ],
)
def test_invalid_content_column_is_rejected(values, message):
    corpus = zoo.Corpus.from_counts(np.ones((60, 4), int), meta={"side": list(values)})
    with pytest.raises(zoo.InputError, match=message):
        zoo.STM(k=2, content="side").fit(corpus, **QUIET)


def test_summary_selects_by_label_or_index(fitted_case):
    fit = fitted_case[2]
    assert fit.summary("phi", word=["w03", "w01"]).equals(fit.summary("phi", word=[3, 1]))
    with pytest.raises(zoo.InputError, match="no word 'oak'"):
        fit.summary("phi", word=["oak"])


def test_predictive_checks_accept_a_majority_in_the_last_level(fitted_case):
    corpus = fitted_case[1].select((fitted_case[1].meta["source"] == 2) | (np.arange(240) < 90))
    fit = zoo.STM(k=3, content="source").fit(corpus, "em", **QUIET)
    assert zoo.predictive_checks(fit, corpus)["observed"].notna().all()


def test_comparison_names_the_variants_of_one_model(fitted_case):
    models = [zoo.STM(k=3), zoo.STM(k=3, content="~source"), zoo.LDA(k=3)]
    table = zoo.compare_models(models, fitted_case[1], **QUIET).table
    assert table["model"].tolist() == ["STM(content=None)", "STM(content='~source')", "LDA"]
    assert table["chosen"].tolist() == [False, True, False]
