"""The accessors and diagnostics of a Fit, and format-1 files."""

from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import zoo
from simulate import lda
from tests.corpora import BIRDS, FISH, ROOT, TREES
from zoo.inference.alignment import align_chains
from zoo.inference.stan.output import read_draws
from zoo.results import serialization

DATA_DIRECTORY = ROOT / "tests" / "data"


def test_topics_words_and_proportions_agree(two_theme_fit):
    top_words_table = two_theme_fit.top_words(3)
    tree_topic = top_words_table.set_index("word").topic["oak"]
    assert set(top_words_table.word[top_words_table.topic == tree_topic]) == set(TREES.split())
    assert set(top_words_table.word[top_words_table.topic != tree_topic]) == set(FISH.split())
    assert (
        (top_words_table.lower < top_words_table.probability)
        & (top_words_table.probability < top_words_table.upper)
    ).all()
    assert (
        two_theme_fit.proportions.idxmax(axis=1).tolist() == [tree_topic] * 6 + [1 - tree_topic] * 6
    )
    assert two_theme_fit.predict(["Oak!", "eel"]).topic.tolist() == [tree_topic, 1 - tree_topic]
    assert set(two_theme_fit.to_arviz().children) >= {"posterior", "sample_stats"}


@pytest.mark.stan
def test_the_larger_topic_has_index_0_under_advi_and_nuts():
    corpus = zoo.Corpus.from_texts([TREES] * 2 + [FISH] * 10)
    for method in ("advi", "nuts"):
        fit = zoo.LDA(k=2, alpha=0.3, beta=0.1).fit(corpus, method, verbose=False)
        assert fit.topics["cod"].idxmax() == 0


def test_a_document_of_unknown_words_gets_the_prior_mean_and_a_warning(two_theme_fit):
    with pytest.warns(zoo.ZooWarning, match="no word of document 1"):
        theta = two_theme_fit.transform(["oak", "zzz"])
    alpha = two_theme_fit.mean("alpha")
    np.testing.assert_allclose(theta.loc[1], alpha / alpha.sum())


def test_counts_without_a_vocabulary_are_matched_by_column(two_themes, two_theme_fit):
    unnamed = zoo.Corpus.from_counts(two_themes.counts)
    assert two_theme_fit.transform(unnamed).equals(two_theme_fit.transform(two_themes))


def test_alignment_restores_the_rhat_of_permuted_chains(two_theme_fit):
    fit, swapped = two_theme_fit, two_theme_fit.posterior.copy(deep=True)
    for name in ("phi", "theta", "alpha"):
        swapped[name].values[1] = swapped[name].isel(chain=1, topic=[1, 0]).values
    before = replace(fit, stored=swapped).diagnostics
    assert before.rhat > 1.3 and not before.reliable
    align_chains({name: swapped[name].values for name in swapped}, fit.model.quantities)
    assert swapped.equals(fit.posterior)
    assert replace(fit, stored=swapped).diagnostics.rhat < 1.05


def test_a_multimodal_posterior_has_unstable_topics(two_theme_fit):
    corpus = zoo.Corpus.from_texts([TREES, FISH, BIRDS] * 6)
    diagnostics = zoo.LDA(k=2).fit(corpus, "advi", verbose=False).diagnostics
    assert diagnostics.unstable_topics and "Unstable topics" in diagnostics.verdict
    assert two_theme_fit.diagnostics.unstable_topics == []


@pytest.mark.stan
def test_unconverged_advi_returns_a_fit_marked_unreliable(two_themes):
    with pytest.warns(zoo.ZooWarning, match="Unreliable"):
        fit = zoo.LDA(k=2).fit(two_themes, "advi", iterations=10, verbose=False)
    assert not fit.diagnostics.reliable
    assert fit.topics.shape == (2, 6)


def test_a_rising_or_fallen_elbo_is_unreliable(two_theme_fit):
    run = two_theme_fit.run | {"method": "advi", "iterations": 1000}
    rising, fallen = np.linspace(-500, -100, 20), np.repeat([-100, -900], 10)
    for elbo, is_converged in ((rising, False), (fallen, False), (np.tile([-99, -101], 10), True)):
        record = two_theme_fit.record.drop_vars("elbo").assign(elbo=("check", elbo))
        assert replace(two_theme_fit, record=record, run=run).diagnostics.reliable == is_converged


def test_nuts_draws_do_not_depend_on_the_thread_count(two_themes, two_theme_fit):
    refitted = zoo.LDA(k=2).fit(two_themes, "nuts", threads=1, verbose=False)
    assert refitted.posterior.identical(two_theme_fit.posterior)


@pytest.mark.stan
def test_fitting_writes_nothing_to_standard_output(two_themes, capfd):
    zoo.LDA(k=2).fit(two_themes, "nuts", chains=2)
    captured = capfd.readouterr()
    assert captured.out == ""
    assert "of memory" in captured.err and "chain 1" in captured.err


def test_a_fit_that_exceeds_resource_limits_is_refused():
    counts = lda.simulate(1, docs=2000, words=500_000, length=10).counts
    with pytest.raises(zoo.InputError, match="expect about .* Use the method online, or fewer"):
        zoo.LDA(k=5000).fit(zoo.Corpus.from_counts(counts), "nuts")


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ({"k": 0}, {}, "k must be at least 1"),
        ({"k": 2.5}, {}, "k must be an integer"),
        ({"alpha": 0}, {}, "alpha must be one number from 0.001"),
        ({"beta": np.nan}, {}, "beta must be"),
        ({}, {"method": "magic"}, "LDA has no method 'magic'. It has: nuts"),
        ({}, {"seed": -1}, "seed must be at least 0"),
        ({}, {"chains": 0}, "chains must be at least 1"),
    ],
)
def test_an_invalid_setting_is_named_in_the_error(two_themes, settings, options, cause):
    with pytest.raises(zoo.InputError, match=cause):
        zoo.LDA(**settings).fit(two_themes, **options)


def test_a_corpus_without_words_is_refused():
    with pytest.raises(zoo.InputError, match="no words to fit. Dropped 2 stop words"):
        zoo.LDA().fit(zoo.Corpus.from_texts(["the", "and"]))


def test_wide_output_is_read_in_stans_column_order(tmp_path):
    phi = np.arange(100_000.0).reshape(20, 5000)
    names = [f"phi.{row + 1}.{column + 1}" for column in range(5000) for row in range(20)]
    row = ",".join(["-1", "7", *map(str, phi.ravel(order="F"))])
    (tmp_path / "out.csv").write_text(f"# a\nlp__,phi_raw.1,{','.join(names)}\n# b\n{row}\n")
    draws = read_draws([tmp_path / "out.csv"], {"phi": phi.shape, "lp__": ()}, 1)
    np.testing.assert_array_equal(draws["phi"][0, 0], phi)
    assert draws["lp__"].tolist() == [[-1]]


def test_a_format_1_file_still_opens():
    fit = zoo.load(DATA_DIRECTORY / "format_1.nc")
    assert fit.model == zoo.LDA(k=2, beta=0.1)
    assert fit.vocab == ["cod", "eel", "elm", "fir", "oak", "ray", "猫"]
    assert fit.proportions.index.tolist() == [f"{doc:03}" for doc in range(12)]
    assert fit.posterior["phi"].shape == (2, 20, 2, 7)
    assert fit.sample_stats["diverging"].dtype == bool
    assert fit.diagnostics.stability == [1, 1]
    assert fit.predict(["oak"]).topic[0] == fit.topics["oak"].idxmax()


def test_a_format_1_file_keeps_its_pipeline_names_and_scores():
    fit = zoo.load(DATA_DIRECTORY / "format_1_text.nc")
    encoded = fit.encode_documents(["Red oak", "Ash tree fir"])
    assert [encoded.vocab[word] for word in encoded.counts.indices] == ["red_oak", "elm_fir"]
    assert fit.titles == ["0 첫째", "1"]
    assert [row["k"] for row in fit.get_note("comparison")["table"]] == [1, 2]


def test_format_1_files_keep_covariates_dates_and_periods():
    dmr, tot, dctm = (
        zoo.load(DATA_DIRECTORY / f"format_1_{name}.nc") for name in ("dmr", "tot", "dctm")
    )
    np.testing.assert_allclose(dmr.effects()["mean"], [-0.976, 0.976, 0, 0], atol=1e-3)
    np.testing.assert_allclose(tot.predict(["oak elm fir"] * 2)["time"], 2001.3, atol=0.1)
    assert len(tot.histogram()) == 6
    assert dctm.correlations()["time"].tolist() == [2001, 2002, 2003]
    new = zoo.Corpus.from_texts(["oak cod"] * 2, {"year": [2001, 2003]})
    assert dctm.transform(new)[0].is_monotonic_decreasing


def test_a_newer_format_or_a_truncated_file_is_refused(tmp_path):
    path, saved = tmp_path / "fit.nc", serialization.read_saved_fit(DATA_DIRECTORY / "format_1.nc")
    serialization.write_saved_fit(replace(saved, format_version=99), path)
    with pytest.raises(zoo.InputError, match="newer topic-zoo"):
        zoo.load(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(zoo.InputError, match="not a saved fit"):
        zoo.load(path)


def test_blas_is_limited_to_one_thread_during_a_fit(two_themes, monkeypatch):
    def get_thread_counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    observed, build_spec = [], zoo.LDA.build_spec

    def record_thread_counts(*arguments):
        observed.append(get_thread_counts())
        return build_spec(*arguments)

    monkeypatch.setattr(zoo.LDA, "build_spec", record_thread_counts)
    with threadpool_limits(2, "blas"):
        zoo.LDA(k=2).fit(two_themes, "cvb0", verbose=False)
        assert observed[-1] == {1} and get_thread_counts() == {2}


def test_format_2_files_keep_their_pipeline_column_formats_and_documents():
    dmr, dtm = (zoo.load(DATA_DIRECTORY / f"format_2_{name}.nc") for name in ("dmr", "dtm"))
    assert dmr.vocab == ["fische", "häuser", "netze", "straßen"]
    texts = ["Das Haus und die Straße", "Der Fisch im Netz"]
    new = zoo.Corpus.from_texts(texts, {"region": ["SOUTH", "north"], "date": ["03/04/2020"] * 2})
    assert dmr.transform(new).idxmax(axis=1).tolist() == [
        dmr.topics[word].idxmax() for word in ("häuser", "fische")
    ]
    assert dmr.effects().query("covariate == 'region'")["against"].tolist() == ["south"] * 2
    assert dtm.model.get_period_indices(dtm, new).tolist() == [3, 3]  # April, as the day is first
    np.testing.assert_allclose(dtm.trajectories()["mean"].max(), 0.5, atol=0.05)
    fitted_text = "Häuser Straßen " * 12
    fitted = zoo.Corpus.from_texts([fitted_text], {"region": ["south"], "date": ["13/01/2020"]})
    with pytest.warns(zoo.ZooWarning, match="has seen"):
        zoo.perplexity(dmr, fitted)


def test_format_3_files_keep_their_clusters_restarts_and_period_ratios():
    dmr, dtm = (zoo.load(DATA_DIRECTORY / f"format_3_{name}.nc") for name in ("dmr", "dtm"))
    assert "10 clusters in 'author'" in dmr.diagnostics.verdict
    effect = dmr.effects().loc[0, ["mean", "lower", "upper", "sign_agreement"]].astype(float)
    np.testing.assert_allclose(effect, [0.5952, 0.3596, 0.8249, 1], atol=1e-4)
    assert dtm.posterior["phi"].shape == (1, 8, 6, 2, 8)
    word = dtm.trajectories(["w0"]).loc[4, ["mean", "lower", "upper"]].astype(float)
    np.testing.assert_allclose(word, [0.09122, 0.07295, 0.10502], atol=1e-5)
