"""`Fit.merge_topics`, against sums of the original fit's draws."""

import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import simulate
import zoo
from zoo import models
from zoo.core.arrays import compute_interval
from zoo.inference.selection import select_fastest_method
from zoo.reporting.content import ReportContent
from zoo.reporting.figures import write_figures
from zoo.results import compact, merging
from zoo.results.topic_groups import TopicGroups

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
GROUPS = {"war": [0, 2]}


@cache
def fit_small_case(name, method=None, **sizes):
    simulator = simulate.find_simulator(name)
    sample = simulator.simulate(1, **simulator.PRESETS["small"] | sizes)
    corpus, model = zoo.corpus_of(sample), models.find_model_class(name)(**sample.settings)
    options = {"replicates": 8, "starts": 2} if method == "bootstrap" else {}
    with warnings.catch_warnings(action="ignore", category=zoo.ZooWarning):
        method = method or select_fastest_method(model).name
        return model.fit(corpus, method, threads=1, verbose=False, iterations=20, **options), corpus


def sum_first_and_third(values):
    values = np.asarray(values)
    return np.concatenate([values[..., :1] + values[..., 2:3], np.delete(values, [0, 2], -1)], -1)


def pivot_means(table):
    return table["mean"].to_numpy().reshape(-1, table["topic"].nunique())


@pytest.mark.slow
@pytest.mark.parametrize("name", models.list_model_names())
def test_every_model_merges_exports_and_reloads(name, tmp_path):
    fit, corpus = fit_small_case(name, k=3)
    merged = fit.merge_topics({"war": fit.labels("topic")[[0, 2]]})
    sample = corpus.select(np.arange(5))
    np.testing.assert_allclose(merged.proportions, sum_first_and_third(fit.proportions), atol=1e-6)
    np.testing.assert_allclose(merged.shares, sum_first_and_third(fit.shares))
    np.testing.assert_allclose(merged.topics.sum(axis=1), 1)
    np.testing.assert_allclose(merged.transform(sample), sum_first_and_third(fit.transform(sample)))
    if name == "llda":
        shares = [
            table.reset_index(names="id").pivot(index="id", columns="label", values="share")
            for table in (merged.predict(sample), fit.predict(sample))
        ]
        members = shares[1].filter(fit.labels("topic")[[0, 2]])
        np.testing.assert_allclose(shares[0][merged.titles[0]], members.sum(axis=1))
    elif name in ("wslda", "dba"):
        with pytest.raises(zoo.InputError, match="not defined for merged topics"):
            merged.predict(sample)
    elif (predictions := merged.predict(sample)).columns[0] in ("topic", "label"):
        assert predictions.iloc[:, 0].tolist() == merged.transform(sample).idxmax(axis=1).tolist()
    else:
        assert_frame_equal(predictions, fit.predict(sample))
    for extra in set(fit.model.extras) - set(merged.model.extras):
        with pytest.raises(zoo.InputError, match=f"{extra} is not defined for merged topics"):
            getattr(merged, extra)()
    merged.save(tmp_path / "fit.nc")
    loaded = zoo.load(tmp_path / "fit.nc")
    assert_frame_equal(loaded.top_words(), merged.top_words(), check_dtype=False)
    assert_frame_equal(loaded.unmerged.top_words(), fit.top_words(), check_dtype=False)
    zoo.export(loaded, corpus, tmp_path / "tables")
    assert pd.read_csv(tmp_path / "tables" / "topics.csv")["topic"][0] == "war"


def test_listed_methods_exist():
    names = (
        merging.MERGE_AWARE_METHODS | merging.TOPIC_FREE_METHODS | {*merging.LARGEST_TOPIC_COLUMNS}
    )
    classes = map(models.find_model_class, models.list_model_names())
    assert names <= {
        getattr(getattr(cls, name, None), "__qualname__", None)
        for cls in classes
        for name in dir(cls)
    }


def test_intervals_are_quantiles_of_the_merged_draws():
    fit, corpus = fit_small_case("lda", "gibbs")
    merged, theta = fit.merge_topics(GROUPS), fit.posterior["theta"].values
    bounds = merged.summary("theta")[["lower", "upper"]].to_numpy().T
    np.testing.assert_allclose(
        bounds, compute_interval(sum_first_and_third(theta), 0.9).reshape(2, -1)
    )
    # The exact mixture weights each member by its tokens in that draw.
    sizes = (corpus.lengths @ theta)[..., [0, 2], None]
    phi = (sizes * fit.posterior["phi"].values[:, :, [0, 2]]).sum(axis=2) / sizes.sum(axis=2)
    words = merged.top_words(5).query("topic == 'war'")
    expected = compute_interval(phi[..., fit.labels("word").get_indexer(words["word"])], 0.9)
    np.testing.assert_allclose(words[["lower", "upper"]].T, expected, rtol=0.02)
    np.testing.assert_allclose(merged.posterior["phi"][:, :, 1], fit.posterior["phi"][:, :, 1])


def test_compact_topics_add_their_dirichlet_parameters():
    fit, _ = fit_small_case("lda")
    parameters = (fit.stored["phi"].values[[0, 2]] + fit.mean("beta")).sum(axis=0)
    np.testing.assert_allclose(
        fit.merge_topics(GROUPS).topics.loc["war"], parameters / parameters.sum(), 1e-5
    )


def test_the_effect_on_a_group_mirrors_that_on_its_complement():
    """Shares sum to one, so the other topic's interval, negated, is an independent answer."""
    fit, _ = fit_small_case("dmr", "bootstrap", k=3)
    original, merged = fit.effects(), fit.merge_topics(GROUPS).effects()
    group, complement = merged.query("topic == 'war'"), original.query("topic == 1")
    expected = -complement[["mean", "upper", "lower"]].to_numpy()
    tolerance = 0.2 * (complement["upper"] - complement["lower"]).min()  # for the random errors
    np.testing.assert_allclose(group[["mean", "lower", "upper"]], expected, atol=tolerance)
    np.testing.assert_allclose(
        pivot_means(merged), sum_first_and_third(pivot_means(original)), atol=1e-6
    )
    assert group["sign_agreement"].tolist() == complement["sign_agreement"].tolist()


@pytest.mark.slow
def test_trajectories_and_forecasts_of_a_group(tmp_path):
    fit, corpus = fit_small_case("dtm", "bootstrap", k=3)
    merged = fit.merge_topics({"../war": [0, 2]})
    for name in ("trajectories", "forecast"):
        original, table = getattr(fit, name)(), getattr(merged, name)()
        group, complement = table.query("topic == '../war'"), original.query("topic == 1")
        expected = 1 - complement[["mean", "upper", "lower"]].to_numpy()
        np.testing.assert_allclose(group[["mean", "lower", "upper"]], expected, atol=0.02)
    period_means = fit.proportions.groupby(fit.record["period_index"].values).mean().to_numpy()
    expected = np.einsum("tk,tkw->tw", period_means[:, [0, 2]], fit.mean("phi")[:, [0, 2]])
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(merged.mean("phi")[:, 0], expected, rtol=0.1, atol=1e-4)
    with pytest.raises(zoo.InputError, match="forecast of words is not defined"):
        merged.forecast(words=fit.vocab[:1])
    write_figures(ReportContent(merged, corpus), tmp_path)
    assert (tmp_path / "topic-..%2Fwar.png").exists()


def test_period_ratios_keep_the_draws_of_single_topics():
    fit = zoo.load(DATA_DIRECTORY / "format_3_dtm.nc")
    merged = fit.merge_topics({"war": [0]})
    np.testing.assert_allclose(merged.posterior["phi"], fit.posterior["phi"], rtol=1e-5)
    for method in (lambda fit: fit.top_words(3), lambda fit: fit.trajectories(["w0"])):
        np.testing.assert_allclose(method(merged)["upper"], method(fit)["upper"], rtol=1e-5)


def test_period_ratios_of_a_group_give_its_dense_draws():
    fit, groups = zoo.load(DATA_DIRECTORY / "format_3_dtm.nc"), TopicGroups({"war": [0, 1]})
    expected = groups.merge_stored(fit.posterior, fit.record, [])["phi"]
    draws = compact.get_draws(groups.merge_stored(fit.stored, fit.record, []), "phi", 0)
    np.testing.assert_allclose(draws, expected, rtol=1e-5)


def test_names_notes_and_repeated_merges_survive_saving(tmp_path):
    fit, _ = fit_small_case("lda", k=5)
    first = fit.named({1: "Trade", 2: "Navy"}).merge_topics({"sea": [2, 4]}).with_notes(source="x")
    first.merge_topics({"war": [0, "sea"]}).named({3: "Tax"}).save(tmp_path / "fit.nc")
    loaded = zoo.load(tmp_path / "fit.nc")
    assert loaded.titles == ["war", "1 Trade", "3 Tax"] and loaded.get_note("source") == "x"
    assert loaded.unmerged.titles == ["0", "1 Trade", "2 Navy", "3", "4"]
    np.testing.assert_array_equal(loaded.topics, fit.merge_topics({"war": [0, 2, 4]}).topics)
    assert "war = 0 + 2 + 4." in loaded.diagnostics.verdict and repr(loaded).startswith("LDA by")


@pytest.mark.slow
def test_pages_and_scores_of_a_merged_fit(tmp_path):
    fit, corpus = fit_small_case("lda", "gibbs")
    merged = fit.merge_topics({"<b>war": [0, 2]})
    zoo.write_report(merged, corpus, tmp_path / "report.html")
    zoo.write_ldavis(merged, tmp_path / "map.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Topic &lt;b&gt;war" in page and "<b>war" not in page and "by LDA" in page
    assert "<b>war" not in (tmp_path / "map.html").read_text("utf-8")
    with pytest.warns(zoo.ZooWarning, match="not held out"):
        assert zoo.perplexity(merged, corpus).value == zoo.perplexity(fit, corpus).value


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([0, 1], "must be a mapping"),
        ({}, "must be a mapping"),
        ({"war": [0, 9]}, "no topic 9"),
        ({"war": 1}, "needs a list"),
        ({"war": []}, "needs a list"),
        ({"war": [0, 1], "tax": [1, 2]}, "topic 1 more than once"),
        ({"3": [0, 1]}, "another topic's id"),
        ({" ": [0, 1]}, "1 to 60 characters"),
        ({"war": range(5)}, "at least 2 topics"),
    ],
)
def test_invalid_groups_are_refused(groups, message):
    with pytest.raises(zoo.InputError, match=message):
        fit_small_case("lda", k=5)[0].merge_topics(groups)


def test_a_format_4_file_keeps_its_merge_and_weights():
    fit = zoo.load(DATA_DIRECTORY / "format_4_dmr.nc")
    assert fit.titles == ["war", "1"] and fit.weight_column == "weight"
    effect = fit.effects().loc[0, ["mean", "lower", "upper"]].astype(float)
    np.testing.assert_allclose(effect, [0.0244, -0.1855, 0.2995], atol=1e-4)
