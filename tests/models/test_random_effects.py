"""DMR with terms (1 | column), by the native methods."""

import tracemalloc
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import simulate.dmr
import zoo
from tests.corpora import run_command
from zoo.evaluation.recovery import check_recovery, corpus_of
from zoo.inference.fitting import plan_job
from zoo.inference.planning import Options

SAMPLE = simulate.dmr.simulate(1, **simulate.dmr.PRESETS["groups"])
CORPUS = corpus_of(SAMPLE)
GROUPS, ROWS = SAMPLE.meta["group"], np.arange(len(CORPUS))
OPTIONS = {"threads": 1, "verbose": False}


def assign_columns(corpus=CORPUS, **columns):
    return replace(corpus, meta=corpus.meta.assign(**columns))


@cache
def fit_sample(formula=SAMPLE.settings["covariates"], method="bootstrap", **options):
    options |= {"starts": 2} if method == "bootstrap" else {}
    return zoo.DMR(k=3, covariates=formula).fit(CORPUS, method, **OPTIONS, **options)


def compute_mean_width(table):
    return (table["upper"] - table["lower"]).mean()


def simulate_offsets(offsets, seed=0, **columns):
    """Return a corpus with three disjoint topics, given (document, topic) log concentrations."""
    rng = np.random.default_rng(seed)
    theta = np.array([rng.dirichlet(row) for row in np.exp(offsets)])
    counts = rng.multinomial(60, theta @ np.kron(np.eye(3), np.full(4, 0.25)))
    return zoo.Corpus.from_counts(counts, meta=columns)


def get_topic_order(fit):
    return fit.mean("phi")[:, ::4].argmax(axis=0)


@pytest.mark.parametrize("method", ["em", "bootstrap"])
def test_groups_are_recovered_and_centred(method):
    fit = fit_sample(method=method)
    assert check_recovery(fit, CORPUS, SAMPLE.truth).passed
    assert fit.posterior["group_sd"].dims[2:] == ("topic",)
    assert fit.posterior["group_effects"].dims[2:] == ("group", "topic")
    np.testing.assert_allclose(fit.posterior["group_effects"].sum("topic"), 0, atol=1e-5)


def test_shuffled_groups_are_not_recovered():
    corpus = assign_columns(group=np.random.default_rng(0).permutation(GROUPS))
    fit = zoo.DMR(**SAMPLE.settings).fit(corpus, "em", **OPTIONS)
    assert not check_recovery(fit, corpus, SAMPLE.truth).scores["group_effects"].passed
    assert fit.mean("group_sd").mean() < 0.6 * fit_sample(method="em").mean("group_sd").mean()


def test_a_formula_without_groups_has_no_trace_of_them():
    fit = fit_sample("treated", "em")
    assert "group" not in fit.stored.dims and "groups" not in fit.effects()
    assert not hasattr(fit, "group_effects")
    for name in ("quantities", "extras", "tables"):  # which a subclass can extend
        assert getattr(zoo.DMR, name) == getattr(fit.model, name)
    with pytest.raises(zoo.InputError, match=r"needs a formula with a term \(1 \| column\)"):
        fit.effects(groups="new")
    with pytest.raises(zoo.InputError, match="groups must be 'observed' or 'new', not 'all'"):
        fit.effects(groups="all")


@pytest.mark.parametrize(
    ("formula", "options", "expected"),
    [
        ("(1 | group)", {}, "group"),
        ("(1 | group)", {"cluster_by": "crossed"}, "crossed"),
        ("(1 | parent/group)", {}, "parent"),
        ("(1 | group) + (1 | crossed)", {}, "crossed"),
        ("(1 | few) + (1 | group)", {}, "group"),
        ("(1 | few)", {}, None),
        ("(1 | dominated)", {}, None),
        ("(1 | several)", {}, None),
    ],
)
def test_the_bootstrap_resamples_the_coarsest_usable_groups(formula, options, expected):
    corpus = assign_columns(
        parent=GROUPS % 6,
        crossed=ROWS // 48,
        few=GROUPS % 3,
        dominated=np.maximum(GROUPS, 15),
        several=[[group, 99] for group in GROUPS],
    )
    job = plan_job(zoo.DMR(k=3, covariates=formula), corpus, None, Options(**options))
    assert (job.plan.method, job.plan.cluster_by) == ("bootstrap", expected)


def test_groups_do_not_select_the_bootstrap_for_a_small_corpus():
    job = plan_job(zoo.DMR(**SAMPLE.settings), CORPUS.select(ROWS < 60), None, Options())
    assert (job.plan.method, job.plan.cluster_by) == ("nuts", None)


@pytest.mark.slow
@pytest.mark.parametrize(("group_count", "cluster_by"), [(3, None), (8, None), (8, "id")])
def test_interval_of_a_group_level_covariate_reflects_the_number_of_groups(group_count, cluster_by):
    rng, groups = np.random.default_rng(1), np.arange(480) % group_count
    columns = {"group": groups, "treated": groups % 2, "id": np.arange(480)}
    corpus = simulate_offsets(rng.normal(0, 0.7, (group_count, 3))[groups], **columns)
    options = OPTIONS | {"starts": 1, "replicates": 16}
    pooled = zoo.DMR(k=3, covariates="treated").fit(corpus, **options)
    model = zoo.DMR(k=3, covariates="treated + (1 | group)")
    fit = model.fit(corpus, cluster_by=cluster_by, **options)
    assert compute_mean_width(fit.effects()) > 2.5 * compute_mean_width(pooled.effects())


def test_groups_remove_their_confounding_of_a_covariate():
    rng, groups = np.random.default_rng(0), np.arange(600) % 10
    treated = rng.random(600) < np.linspace(0.1, 0.9, 10)[groups]
    offsets = np.outer(np.linspace(-1, 1, 10)[groups], [1, -1, 0])
    corpus = simulate_offsets(offsets, group=groups, treated=treated)
    pooled, adjusted = (
        zoo.DMR(k=3, covariates=formula).fit(corpus, "em", **OPTIONS).effects()["mean"].abs().max()
        for formula in ("treated", "treated + (1 | group)")
    )
    assert pooled > 0.15 and adjusted < 0.05


@pytest.mark.slow
@pytest.mark.parametrize("formula", ["(1 | a) + (1 | b)", "(1 | a/b)", "(1 | a) + (1 | pair)"])
def test_each_of_two_terms_gets_its_own_effects(formula):
    rng = np.random.default_rng(0)
    parents, children, others = rng.integers([[12], [8], [8]], size=(3, 1200))
    if "/" in formula:
        children += 8 * parents
    first, second = rng.normal(0, 0.8, (12, 3)), rng.normal(0, 0.4, (children.max() + 1, 3))
    partners = others if "pair" in formula else children
    offsets = first[parents] + (second[children] + second[partners]) / 2
    pairs = np.column_stack([children, others]).tolist()
    corpus = simulate_offsets(
        offsets - offsets.mean(axis=1, keepdims=True), a=parents, b=children, pair=pairs
    )
    fit = zoo.DMR(k=3, covariates=formula).fit(corpus, starts=1, replicates=16, **OPTIONS)
    truth = np.vstack([first, second])
    truth = (truth - truth.mean(axis=1, keepdims=True))[:, np.argsort(get_topic_order(fit))].ravel()
    table = fit.group_effects()
    assert 0.75 < table["lower"].le(truth).mul(table["upper"].ge(truth)).mean() < 0.995
    assert np.corrcoef(table["mean"], truth)[0, 1] > 0.8
    np.testing.assert_allclose(fit.mean("group_sd").mean(axis=1), [0.8, 0.4], rtol=0.35)


@pytest.mark.slow
def test_thousands_of_groups_need_no_dense_matrix():
    sample = simulate.dmr.simulate(1, k=3, docs=9000, words=24, length=20, groups=3000)
    corpus, model = corpus_of(sample), zoo.DMR(**sample.settings)
    fit_sample(method="em").effects()  # loads the libraries
    tracemalloc.start()
    fit = model.fit(corpus, "em", **OPTIONS)
    table, peak_bytes = fit.effects(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(table) == 6 and peak_bytes < 4 * 3000**2
    assert 0.3 < fit.mean("group_sd").mean() < 0.6
    assert abs(np.mean(fit.mean("intercept")) - np.mean(sample.truth["intercept"])) < 0.25


def test_transform_uses_a_known_group_and_the_prior_for_a_new_one():
    fit = fit_sample("(1 | group)", "em")
    corpus = zoo.Corpus.from_counts(
        np.zeros((3, len(CORPUS.vocab)), int), CORPUS.vocab, meta={"group": ["5", "new", "5|new"]}
    )
    with pytest.warns(zoo.ZooWarning, match="knows no word"):
        theta = fit.transform(corpus)
    weights = np.exp(fit.mean("intercept") + np.outer([1, 0, 0.5], fit.mean("group_effects")[5]))
    np.testing.assert_allclose(theta, weights / weights.sum(axis=1, keepdims=True), rtol=1e-5)
    with pytest.raises(zoo.InputError, match="no column 'group'"):
        fit.transform(CORPUS.counts)


def test_shares_of_a_new_group_include_the_variation_between_groups():
    fit, at = fit_sample(), {"treated": 1}
    observed, new = fit.expected_shares(at), fit.expected_shares(at, groups="new")
    assert (set(observed["groups"]), set(new["groups"])) == ({"observed"}, {"new"})
    assert compute_mean_width(new) > 2 * compute_mean_width(observed)
    np.testing.assert_allclose(new["mean"], observed["mean"], atol=0.03)
    point_estimate = fit_sample(method="em").effects(groups="new")
    assert point_estimate["lower"].isna().all() and point_estimate["mean"].notna().all()


def test_a_formula_with_only_groups_has_shares_and_no_effects():
    fit = fit_sample("(1 | group)", replicates=8)
    assert "coefficients" not in fit.stored and fit.model.tables == ("group_effects",)
    np.testing.assert_allclose(fit.expected_shares({})["mean"], fit.proportions.mean(), atol=1e-4)


def test_one_topic_and_a_group_as_a_covariate_are_rejected():
    with pytest.raises(zoo.InputError, match="needs k of at least 2"):
        zoo.DMR(k=1, covariates="(1 | group)").fit(CORPUS)
    with pytest.raises(zoo.InputError, match="'group' has random effects"):
        fit_sample().expected_shares({"group": 1})


def test_table_has_each_groups_size_and_shares():
    fit = fit_sample()
    table = fit.group_effects(0.8)
    assert_frame_equal(table.iloc[:, :5], fit.summary("group_effects", 0.8))
    assert (table["documents"] == 10).all()
    expected_shares = fit.proportions.groupby(GROUPS).mean().to_numpy().ravel()
    np.testing.assert_allclose(table["share"], expected_shares, rtol=1e-5)


def test_a_group_without_words_keeps_its_prior():
    corpus = CORPUS.with_counts(CORPUS.counts.multiply(GROUPS[:, None] > 0).tocsr())
    fit = zoo.DMR(**SAMPLE.settings).fit(corpus, starts=1, replicates=16, **OPTIONS)
    table = fit.group_effects()
    empty = table[table["group"] == "0"]
    assert (empty["documents"] == 0).all() and empty["share"].isna().all()
    np.testing.assert_allclose(empty["mean"], 0, atol=1e-3)
    assert compute_mean_width(empty) > compute_mean_width(table)


def test_saved_and_merged_fits_keep_their_groups(tmp_path):
    fit = fit_sample()
    fit.save(tmp_path / "fit.nc")
    loaded = zoo.load(tmp_path / "fit.nc")
    assert_frame_equal(loaded.group_effects(), fit.group_effects())
    assert_frame_equal(loaded.effects(), fit.effects())
    assert_frame_equal(loaded.transform(CORPUS), fit.transform(CORPUS))
    merged = fit.merge_topics({"both": [0, 1]})
    for groups in ("observed", "new"):
        means = fit.effects(groups=groups)["mean"].to_numpy().reshape(2, 3)
        merged_means = merged.effects(groups=groups).query("topic == 'both'")["mean"]
        np.testing.assert_allclose(merged_means, means[:, :2].sum(axis=1), atol=1e-3)
    with pytest.raises(zoo.InputError, match="not defined for merged topics"):
        merged.group_effects()


def test_plot_shows_the_largest_groups():
    figure = zoo.plots.group_effects(fit_sample(), n=5, topics=[2])
    expected = fit_sample().mean("group_effects")[:5, 2][::-1]
    np.testing.assert_allclose(figure.axes[0].collections[1].get_offsets()[:, 0], expected, 1e-5)
    assert "5 largest of 24 groups" in figure.get_supxlabel()


@pytest.mark.slow
def test_studies_and_comparisons_accept_groups():
    runs = zoo.study_like(fit_sample("(1 | group)", "em"), docs=60, replicates=1, **OPTIONS).runs
    assert {"group_effects", "group_sd"} <= set(runs["quantity"])
    models = [zoo.DMR(k=k, covariates="(1 | group)") for k in (2, 3)]
    assert zoo.compare_models(models, CORPUS, **OPTIONS).best == models[1]


@pytest.mark.slow
def test_command_line_prints_exports_and_reports_groups(tmp_path):
    SAMPLE.write(tmp_path)
    flags = ["--data", tmp_path / "corpus.ldac", "--vocab", tmp_path / "vocab.txt", "-k", "3"]
    flags += ["--meta", tmp_path / "meta.csv", "--covariates", "treated + (1 | group)"]
    flags += ["--replicates", "8", "--export", tmp_path / "out", "--report", tmp_path / "a.html"]
    result = run_command("dmr", *flags)
    assert result.returncode == 0, result.stderr
    assert "clusters in 'group'" in " ".join(result.stdout.split())
    assert len(pd.read_csv(tmp_path / "out" / "group_effects.csv")) == 72
    assert "effect on the topics" in (tmp_path / "a.html").read_text("utf-8")
