"""The method bootstrap, through the public interface."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

import simulate
import zoo
from zoo.evaluation.recovery import compare_with_truth, corpus_of
from zoo.inference.bootstrap import topics
from zoo.inference.fitting import plan_job
from zoo.inference.planning import Options
from zoo.inference.selection import MIN_BOOTSTRAP_DOCUMENTS

SIZES = {"k": 4, "docs": 240, "words": 80, "length": 60, "alpha": 0.2, "beta": 0.1}


def simulate_corpus(name="lda", seed=1, **arguments):
    sample = simulate.find_simulator(name).simulate(seed, **arguments)
    return sample, corpus_of(sample)


def select_method(model, corpus, **options):
    return plan_job(model, corpus, None, Options(**options)).plan.method


def compute_mean_width(table):
    return (table["upper"] - table["lower"]).mean()


@pytest.fixture(scope="module")
def case():
    sample, corpus = simulate_corpus(**SIZES)
    return sample, corpus, zoo.LDA(k=4).fit(corpus, verbose=False)


def test_default_fit_has_one_draw_for_each_replicate_and_covers_the_truth(case):
    sample, _, fit = case
    assert fit.method == "bootstrap" and fit.posterior["phi"].shape == (1, 32, 4, 80)
    np.testing.assert_allclose(fit.posterior["phi"].sum("word"), 1, rtol=1e-4)
    for comparison in compare_with_truth(fit, sample.truth).values():
        assert 0.82 < comparison.covered.mean() < 0.96
    assert fit.shares.is_monotonic_decreasing
    assert fit.diagnostics.reliable and "replicated in 100%" in fit.diagnostics.verdict


def test_estimate_does_not_depend_on_the_seed(case):
    _, corpus, fit = case
    other = zoo.LDA(k=4).fit(corpus, seed=2, replicates=8, verbose=False)
    np.testing.assert_allclose(other.mean("phi"), fit.mean("phi"), atol=2e-3)


def test_topics_of_shuffled_tokens_do_not_replicate_and_the_verdict_lists_their_rates():
    sample, _ = simulate_corpus(**SIZES | {"words": 400, "length": 20, "beta": 1})
    corpus = corpus_of(sample.build_shuffled_control(1))
    diagnostics = zoo.LDA(k=4, alpha=0.1, beta=0.05).fit(corpus, verbose=False).diagnostics
    assert diagnostics.unstable_topics == [0, 1, 2, 3]
    assert f"3: {diagnostics.stability[3]:.0%}" in diagnostics.verdict


@pytest.mark.slow
def test_intervals_widen_with_bursts_and_still_cover_the_truth():
    sample, corpus = simulate_corpus(**SIZES, burstiness=0.2)
    coverages = {}
    for method, options in (("bootstrap", {}), ("gibbs", {"chains": 1, "iterations": 400})):
        with warnings.catch_warnings(action="ignore", category=zoo.ZooWarning):
            fit = zoo.LDA(k=4).fit(corpus, method, verbose=False, **options)
        comparison = compare_with_truth(fit, sample.truth)["phi"]
        coverages[method] = comparison.covered[comparison.truth > 0.02].mean()
    assert coverages["bootstrap"] > 0.8 and coverages["gibbs"] < 0.7


def test_copies_of_documents_narrow_the_intervals_unless_they_are_clustered(case):
    _, corpus, fit = case
    rows = np.arange(len(corpus)).repeat(6)
    copies = zoo.Corpus.from_counts(corpus.counts[rows], corpus.vocab, {"source": rows})
    independent, clustered = (
        zoo.LDA(k=4).fit(copies, cluster_by=name, verbose=False) for name in (None, "source")
    )
    width = compute_mean_width(fit.top_words())
    assert compute_mean_width(independent.top_words()) < 0.55 * width
    assert compute_mean_width(clustered.top_words()) == pytest.approx(width, rel=0.25)
    assert "240 clusters in 'source'" in clustered.diagnostics.verdict


def test_default_is_exact_for_a_small_corpus_or_if_an_option_asks_for_a_posterior(case):
    _, corpus, _ = case
    small = corpus.select(slice(MIN_BOOTSTRAP_DOCUMENTS - 1))
    assert select_method(zoo.CTM(k=4), corpus) == "bootstrap"
    assert select_method(zoo.CTM(k=4), small) == "nuts"
    assert select_method(zoo.LDA(k=4), small) == "gibbs"
    assert select_method(zoo.LDA(k=4), small, replicates=16) == "bootstrap"
    assert select_method(zoo.LDA(k=4), corpus, chains=2) == "gibbs"


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("gibbs", {"cluster_by": "pair"}, "options of the method bootstrap, not gibbs"),
        (None, {"cluster_by": "pair"}, "at least 4 clusters with words, and column 'pair' has 2"),
        (None, {"cluster_by": "absent"}, "absent"),
        (None, {"cluster_by": ["pair"]}, "name of a column, not list"),
        (None, {"replicates": 3}, "replicates"),
        (None, {"replicates": 8, "draws": 20}, "draws=20 conflicts with replicates=8"),
    ],
)
def test_invalid_options_are_refused(case, method, options, message):
    corpus = replace(case[1], meta=case[1].meta.assign(pair=np.arange(240) % 2))
    with pytest.raises(zoo.InputError, match=message):
        zoo.LDA(k=4).fit(corpus, method, **options)


def test_mostly_empty_corpus_has_finite_intervals_and_too_few_documents_are_refused():
    counts = np.zeros((40, 6), int)
    counts[:4] = np.random.default_rng(0).poisson(5, (4, 6))
    corpus = zoo.Corpus.from_counts(counts)
    fit = zoo.LDA(k=2).fit(corpus, "bootstrap", verbose=False)
    assert np.isfinite(fit.posterior["theta"]).all() and fit.top_words(3)["lower"].notna().all()
    with pytest.raises(zoo.InputError, match="at least 4 documents with words"):
        zoo.LDA(k=2).fit(corpus.select(slice(1, None)), "bootstrap")


@pytest.mark.parametrize("how", ["joint", "all", "alone"])
def test_update_keeps_the_topics_and_gives_new_documents_intervals(how, tmp_path):
    _, corpus = simulate_corpus(**SIZES)
    corpus = replace(corpus, meta=corpus.meta.assign(author=np.arange(240) % 24))
    old, new = corpus.select(slice(200)), corpus.select(slice(200, None))
    fit = zoo.LDA(k=4).fit(old, replicates=8, cluster_by="author", verbose=False)
    options = {"old": old} if how == "all" else {}
    fit.update(new, how, verbose=False, **options).save(tmp_path / "fit.nc")
    updated = zoo.load(tmp_path / "fit.nc")
    assert updated.method == "bootstrap" and updated.diagnostics.reliable
    assert updated.posterior["theta"].shape == (1, 8, 240, 4)
    assert updated.withholds("phi") == (how == "joint")
    assert np.abs(updated.mean("theta")[200:] - fit.transform(new).to_numpy()).mean() < 0.02
    assert compute_mean_width(updated.summary("theta", document=[239])) > 0.02


@pytest.mark.slow
def test_dynamic_topics_beyond_the_memory_limit_share_deviations(monkeypatch, tmp_path):
    _, corpus = simulate_corpus("dtm", k=3, docs=240, words=30, periods=12)
    model = zoo.DTM(k=3, time="time")
    dense = model.fit(corpus, verbose=False)
    monkeypatch.setattr(topics, "MAX_TOPIC_DRAW_BYTES", 0)
    model.fit(corpus, verbose=False).save(tmp_path / "fit.nc")
    fit, words = zoo.load(tmp_path / "fit.nc"), corpus.vocab[:10]
    assert fit.stored["phi_ratio"].sizes["block"] == 4
    assert set(fit.posterior.data_vars) == set(dense.posterior.data_vars)
    phi = fit.posterior["phi"].values[0]
    np.testing.assert_allclose(phi.sum(axis=-1), 1, rtol=1e-4)
    np.testing.assert_allclose(fit.mean("phi"), dense.mean("phi"), rtol=1e-3)
    np.testing.assert_allclose(list(fit.iterate_draws("phi", 32)), phi)
    np.testing.assert_allclose(fit.posterior["trend"][0], phi[:, -1] - phi[:, 0], atol=1e-6)
    widths = [compute_mean_width(item.trajectories(words)) for item in (fit, dense)]
    assert widths[0] == pytest.approx(widths[1], rel=0.25)
    # A mean over periods is wider, by at most the square root of the 3 periods in a block.
    widths = [compute_mean_width(item.top_words(5)) for item in (fit, dense)]
    assert 1 <= widths[0] / widths[1] < 3**0.5


@pytest.mark.slow
def test_dask_cluster_gives_the_local_result():
    from distributed import Client

    _, corpus = simulate_corpus("dmr", docs=160)
    model, options = (
        zoo.DMR(k=5, covariates="treated + cr(age, df=3)"),
        {"replicates": 8, "verbose": False},
    )
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        fit = model.fit(corpus, cluster=client, **options)
    np.testing.assert_allclose(
        fit.posterior["coefficients"], model.fit(corpus, **options).posterior["coefficients"]
    )
