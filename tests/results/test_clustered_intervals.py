"""Intervals of effects, shares and trends when documents are nested in clusters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import zoo
from simulate import dmr, dtm
from zoo.numerics.least_squares import build_indicator_basis, compute_row_basis
from zoo.numerics.sandwich import ClusterSandwich
from zoo.results.mean_shares import Sampling, regress_on_design

TOPIC_COUNT = 6
OPTIONS = {"method": "bootstrap", "replicates": 8, "threads": 1, "verbose": False}


def draw_nested_proportions(rng, clusters):
    """Each topic's mean is 1 / TOPIC_COUNT, and the intraclass correlation is about 0.2."""
    means = rng.dirichlet(np.full(TOPIC_COUNT, 2), clusters.max() + 1)
    weights = rng.gamma(3 * means[clusters])
    return weights / weights.sum(axis=1, keepdims=True)


def estimate_difference(theta, groups, clusters, is_sparse=False):
    """Return the mean of group 1 minus that of group 0, and its 90% half-width."""
    group_count = groups.max() + 1
    if is_sparse:
        vectors, to_terms = build_indicator_basis(groups, group_count)
    else:
        basis = compute_row_basis(np.eye(group_count)[groups], np.arange(len(groups)))
        vectors, to_terms = basis.vectors, basis.to_terms
    scores, contrast = vectors.T @ theta, np.diff(np.eye(group_count)[:2], axis=0)
    sandwich = ClusterSandwich(vectors, to_terms, clusters, theta - vectors @ scores)
    return (contrast @ (to_terms @ scores))[0], sandwich.compute_half_widths(contrast, 0.9)[0]


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("size", [1, 7])
def test_equal_clusters_give_the_t_interval_of_their_means(size, is_sparse):
    clusters = np.tile(np.arange(8), size)
    theta = draw_nested_proportions(np.random.default_rng(0), clusters)
    means = pd.DataFrame(theta).groupby(clusters).mean().to_numpy()
    lower, upper = stats.ttest_ind(means[1::2], means[::2]).confidence_interval(0.9)
    estimate, half_width = estimate_difference(theta, clusters % 2, clusters, is_sparse)
    np.testing.assert_allclose([estimate - half_width, estimate + half_width], [lower, upper])


@pytest.mark.parametrize(
    ("sizes", "treated_count"),
    [([10] * 30, 15), (150 // np.arange(1, 31), 15), ([30] * 6, 3), ([20] * 12, 1)],
    ids=["equal", "unequal", "few", "one treated"],
)
def test_a_random_covariate_excludes_zero_at_about_the_nominal_rate(sizes, treated_count):
    rng, clusters, is_rejected = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes), []
    for _ in range(100):
        groups = (rng.permutation(len(sizes)) < treated_count)[clusters].astype(int)
        theta = draw_nested_proportions(rng, clusters)
        estimate, half_width = estimate_difference(theta, groups, clusters, is_sparse=True)
        is_rejected.append(np.abs(estimate) > half_width)
    assert 0.04 < np.mean(is_rejected) < 0.15


@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_covariate_that_is_the_cluster_treats_documents_as_independent(is_sparse):
    clusters = np.arange(400) % 4
    theta = draw_nested_proportions(np.random.default_rng(0), clusters)
    result = stats.ttest_ind(theta[clusters == 1], theta[clusters == 0], equal_var=False)
    half_width = estimate_difference(theta, clusters, clusters, is_sparse)[1]
    expected = result.confidence_interval(0.9)
    np.testing.assert_allclose(2 * half_width, expected.high - expected.low, rtol=0.03)


def test_noisy_proportions_are_unshrunk(dynamic_fit):
    """Half of the variance is the draws' noise, so the reliability is 0.5."""
    rng, clusters = np.random.default_rng(0), np.arange(2000) % 20
    means, design = 0.1 * rng.standard_normal((2000, 3)), np.ones((2000, 1))
    widths = []
    noise = 0.1 * rng.standard_normal(means.shape)
    noise -= noise.mean(axis=0) - 1e-6  # so that the draws' means hardly differ
    for scale in (1, 0.01):
        residuals = [0.5 + means + scale * noise, 0.5 + means - scale * noise]
        draws = regress_on_design(residuals, design, np.ones(2000, bool), Sampling(0, 50, clusters))
        draws = draws.predict_rows(sparse.eye_array(1, format="csr"))
        axes = [pd.RangeIndex(3, name="topic")]
        widths.append(get_widths(draws.build_table(dynamic_fit[0], [], axes, 0.9)))
    np.testing.assert_allclose(widths[0] / widths[1], 2, rtol=0.08)


def fit_nested_sample(model, simulator):
    sample = simulator.simulate(1, k=3, docs=240, words=40, authors=8, author_strength=0.6)
    corpus = zoo.Corpus.from_counts(sample.counts, meta=sample.meta)
    return model.fit(corpus, cluster_by="author", **OPTIONS), corpus


def get_widths(table):
    return table["upper"] - table["lower"]


@pytest.fixture(scope="module")
def dynamic_fit():
    return fit_nested_sample(zoo.DTM(k=3, time="time", period=8), dtm)


def test_effects_use_the_fits_clusters(tmp_path):
    fit, _ = fit_nested_sample(zoo.DMR(k=3, covariates="treated"), dmr)
    independent = replace(fit, record=fit.record.drop_vars("cluster_index"))
    effects = fit.effects()
    assert get_widths(effects).mean() > 2 * get_widths(independent.effects()).mean()
    np.testing.assert_allclose(effects["mean"], independent.effects()["mean"])
    assert (get_widths(fit.effects(0.99)) > 1.5 * get_widths(effects)).all()
    assert fit.contrast({"treated": 1}, {"treated": 1})["lower"].isna().all()
    fit.save(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(zoo.load(tmp_path / "fit.nc").effects(), effects)


def test_trajectories_use_the_fits_clusters(dynamic_fit):
    fit, _ = dynamic_fit
    independent = replace(fit, record=fit.record.drop_vars("cluster_index"))
    table = fit.trajectories()
    assert get_widths(table).mean() > 1.5 * get_widths(independent.trajectories()).mean()
    assert table["lower"].min() >= 0 and table["upper"].max() <= 1
    assert (get_widths(fit.forecast(2)) > 0).all()


def test_trends_default_to_the_fits_clusters(dynamic_fit):
    fit, corpus = dynamic_fit
    table = zoo.trends(fit, corpus, "time", 8)
    pd.testing.assert_frame_equal(table, zoo.trends(fit, corpus, "time", 8, cluster_by="Author"))
    without_column = replace(corpus, meta=corpus.meta[["time"]])
    assert (
        get_widths(table).mean()
        > 1.5 * get_widths(zoo.trends(fit, without_column, "time", 8)).mean()
    )
    one_author = corpus.select(corpus.meta["author"] == corpus.meta["author"].iloc[0])
    assert (get_widths(zoo.trends(fit, one_author, "time", 8)) > 0).all()
    with pytest.raises(zoo.InputError, match="at least 2 clusters"):
        zoo.trends(fit, one_author, "time", cluster_by="author")
    with pytest.raises(zoo.InputError, match="no column 'blog'"):
        zoo.trends(fit, corpus, "time", cluster_by="blog")
