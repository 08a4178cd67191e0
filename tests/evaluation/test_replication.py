"""The split-half check."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import simulate
import zoo
from simulate._flags import resolve_arguments
from zoo import models, replicate
from zoo.evaluation.replication import agreement, measurement, splitting

QUICK = {"replicates": 8, "threads": 1, "verbose": False}


def simulate_problem(name, **overrides):
    simulator = simulate.find_simulator(name)
    sample = simulator.simulate(1, **resolve_arguments(simulator, "small", overrides))
    return models.find_model_class(name)(**sample.settings), zoo.corpus_of(sample)


def draw_split(model, corpus, clusters=None):
    model, corpus = splitting.fix_time_axis(model, corpus)
    clusters = np.arange(len(corpus)) if clusters is None else clusters
    return splitting.draw_split(model, corpus, clusters, np.random.default_rng(1))


def test_agreement_uses_the_half_widths_that_face_each_other():
    rows = [(0, -99, 3, 4.9, 0.9, 99), (0, -99, 3, 5.1, 1.1, 99), (5.1, 1.1, 99, 0, -99, 3)]
    table = pd.DataFrame(rows, columns=agreement.ESTIMATE_COLUMNS + agreement.OTHER_COLUMNS)
    assert agreement.add_agreement(table)["agrees"].tolist() == [True, False, False]


def test_a_posterior_fails_on_bursty_words_and_passes_without_them():
    def run_check(burstiness):
        model, corpus = simulate_problem("nb", docs=400, length=60, burstiness=burstiness)
        return zoo.check_replication(model, corpus, "gibbs", n=10, splits=3, verbose=False)

    plain, bursty = run_check(0), run_check(0.2)
    assert plain.passed and 0.8 < plain.summary["agreement"] < 0.98
    assert not bursty.passed and bursty.summary["agreement"] < 0.6
    assert bursty.summary["interval_score"] > 2 * plain.summary["interval_score"]
    assert bursty.verdict.startswith("FAIL") and "bootstrap" in bursty.verdict
    assert len(plain.words) == 3 * 3 * 2 * 10 and len(plain.topics) == 3 * 3


def test_the_tables_hold_the_fits_own_top_words_under_the_matching():
    model, corpus = simulate_problem("lda", docs=120)
    fit = model.fit(corpus, **QUICK)
    permuted = replace(fit, stored=fit.stored.isel(topic=[2, 0, 1]).assign_coords(topic=[0, 1, 2]))
    topics, words = agreement.compare_topics(fit, permuted, 4, 0.8)
    assert topics["other_topic"].tolist() == [1, 2, 0] and words["agrees"].all()
    expected = fit.top_words(4, 0.8)
    for _, half in words.groupby("half"):
        assert half["word"].tolist() == expected["word"].tolist()
        for columns in (agreement.ESTIMATE_COLUMNS, agreement.OTHER_COLUMNS):
            np.testing.assert_allclose(half[columns], expected[["probability", "lower", "upper"]])


def test_clusters_stay_whole_and_links_stay_within_a_half():
    model, corpus = simulate_problem("rtm", authors=10)
    first, second = draw_split(model, corpus, corpus.meta["author"].to_numpy())
    assert set(first.corpus.meta["author"]).isdisjoint(second.corpus.meta["author"])
    assert len(first.corpus) + len(second.corpus) == len(corpus)
    for half in (first, second):
        ids = set(map(str, half.corpus.ids))
        assert half.model.links == [pair for pair in model.links if ids.issuperset(pair)]


@pytest.mark.parametrize(
    ("times", "period"),
    [
        ([1990, *[1992, 1995] * 9, 2003], None),
        ([1990, *[1992, 1995] * 9, 2003], "5 years"),
        ([0.05, *[0.3, 0.75] * 9, 1.1], 0.1),
        (["25/01/2001", *["03/04/2001", "05/06/2001"] * 9, "01/12/2001"], "month"),
    ],
)
def test_both_halves_have_the_periods_and_the_span_of_the_corpus(times, period):
    corpus = zoo.Corpus.from_counts(np.ones((20, 3), int), meta={"When": times})
    dtm, tot = zoo.DTM(k=2, time="when", period=period), zoo.TOT(k=2, time="when")
    expected = dtm.assign_periods(corpus)
    for half in draw_split(dtm, corpus):
        periods = half.model.assign_periods(half.corpus)
        np.testing.assert_array_equal(periods.grid.labels, expected.grid.labels)
        np.testing.assert_array_equal(periods.indices, expected.indices[half.corpus.ids])
    spans = [
        half.model.build_spec(half.corpus).build_record()["span"][1]
        for half in draw_split(tot, corpus)
    ]
    np.testing.assert_array_equal(*spans)
    np.testing.assert_allclose(spans[0], tot.build_spec(corpus).build_record()["span"][1], atol=1)


def test_classes_are_matched_by_label_when_a_half_lacks_one():
    _, corpus = simulate_problem("nb", docs=200)
    labels = np.array(["b", "c", "d"], object)[corpus.meta["label"]]
    labels[0] = "a"
    corpus = zoo.Corpus.from_counts(corpus.counts, meta={"label": labels})
    topics = zoo.check_replication(zoo.NB(label="label"), corpus, "gibbs", verbose=False).topics
    assert topics["topic"].tolist() == topics["other_topic"].tolist() == ["b", "c", "d"]


def test_effects_are_measured_despite_unseen_levels_and_values_beyond_a_spline():
    _, corpus = simulate_problem("dmr", docs=300)
    group = np.where(corpus.meta["treated"], "b", "a")
    group[7] = "c"
    meta = {"group": group, "age": np.linspace(20, 70, 300)}
    model = zoo.DMR(k=3, covariates="group + bs(age, df=4)")
    result = zoo.check_replication(model, zoo.Corpus.from_counts(corpus.counts, meta=meta), **QUICK)
    effects = result.effects
    assert len(effects) == 2 * 2 * 3 and "c" not in effects["at"].tolist()
    assert effects["mean"].corr(effects["other_mean"]) > 0.9
    assert result.summary["effects_excluding_zero"] > 0.5


def test_an_effect_disagrees_if_the_other_half_has_the_opposite_one():
    model, corpus = simulate_problem("dmr", docs=400, length=100)
    is_other, treated = np.arange(400) % 4 > 1, corpus.meta["treated"].to_numpy()
    fit = model.fit(corpus.select(~is_other), **QUICK)

    def compare_largest_effect():
        other = corpus.select(is_other)
        table = measurement.compare_effects(model, fit, corpus, other, np.arange(400), 0.9)
        return table.loc[table.query("covariate == 'treated'")["mean"].abs().idxmax()]

    same = compare_largest_effect()
    corpus.meta["treated"] = np.where(is_other, 1 - treated, treated)
    opposite = compare_largest_effect()
    assert same["other_mean"] == pytest.approx(same["mean"], rel=0.25)
    assert opposite["other_mean"] == pytest.approx(-same["mean"], rel=0.25)
    assert not opposite["agrees"]


@pytest.mark.slow
@pytest.mark.parametrize("name", simulate.list_simulator_names())
def test_every_model_is_checked_by_the_bootstrap(name):
    model, corpus = simulate_problem(name, docs=160, authors=16)
    result = zoo.check_replication(model, corpus, cluster_by="author", n=3, **QUICK)
    topic_count = len(model.axes(corpus)["topic"])
    if hasattr(model, "max_topics"):  # it must learn the simulator's number
        topic_count = simulate.find_simulator(name).PRESETS["small"]["k"]
    assert len(result.words) == 2 * 3 * topic_count
    assert result.summary["distance"] < 0.35 and result.summary["agreement"] > 0.5
    assert ("effect_agreement" in result.summary) == ("effects" in model.extras)
    assert ("trajectory_agreement" in result.summary) == ("trajectories" in model.extras)
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("lda", {"method": "cvb0"}, "withholds the intervals of phi.*Use the method bootstrap"),
        ("ctm", {"method": "em"}, "point estimate"),
        ("lda", {"cluster_by": "writer"}, "writer"),
        ("lda", {"cluster_by": "author"}, "at least 8 clusters"),
        ("lda", {"method": "gibbs", "replicates": 16}, "replicates"),
        ("lda", {"splits": 0}, "splits"),
        ("lda", {"level": 1}, "level"),
    ],
)
def test_invalid_input_is_rejected_before_any_fit(name, arguments, message, monkeypatch):
    monkeypatch.setattr("zoo.evaluation.replication.check.fit_model", None)
    with pytest.raises(zoo.InputError, match=message):
        zoo.check_replication(*simulate_problem(name, authors=6), **arguments)


def test_the_command_prints_json_and_writes_the_topics(tmp_path, capsys):
    simulate.find_simulator("dmr").simulate(k=3, docs=200, words=30, authors=20).write(tmp_path)
    arguments = f"dmr -k 3 --covariates treated --data {tmp_path}/corpus.ldac --top 4 --json"
    arguments += f" --meta {tmp_path}/meta.csv --cluster-by author --replicates 8 --threads 1"
    status = replicate.main([*arguments.split(), "--out", str(tmp_path / "topics.csv")])
    result = json.loads(capsys.readouterr().out)
    assert status == (not result["passed"]) and result["method"] == "bootstrap"
    assert len(result["words"]) == 3 * 2 * 4 and len(result["effects"]) == 2 * 3
    written = pd.read_csv(tmp_path / "topics.csv")
    assert written["agreement"].mean() == pytest.approx(result["agreement"])
