"""Survey weights, against design-based formulas and the coverage of simulated surveys."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import zoo
from zoo.core.arrays import compute_interval
from zoo.numerics.least_squares import compute_row_basis
from zoo.numerics.sandwich import ClusterSandwich
from zoo.results.mean_shares import Sampling, regress_on_design

OPTIONS = {"threads": 1, "verbose": False}
DOCUMENT_COUNT = 240


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    weights = rng.choice([1.0, 6.0], DOCUMENT_COUNT, p=[0.7, 0.3])
    party, region = rng.integers(2, size=(2, DOCUMENT_COUNT))
    alpha = np.exp(np.outer(party + region + (weights > 1), [0.5, 0, -0.5]))
    theta = np.array([*map(rng.dirichlet, alpha)])
    meta = {
        "party": np.array(["left", "right"])[party],
        "region": np.array(["north", "south"])[region],
        "year": 2000 + np.arange(DOCUMENT_COUNT) % 2,
        "author": np.arange(DOCUMENT_COUNT) // 6,
        "weight": weights,
        "constant": 3.0,
    }
    counts = rng.multinomial(80, theta @ np.kron(np.eye(3), np.full(5, 0.2)))
    return zoo.Corpus.from_counts(counts, meta=pd.DataFrame(meta))


@pytest.fixture(scope="module")
def fit(corpus):
    model = zoo.DMR(k=3, covariates="party * region")
    return model.fit(corpus, "bootstrap", replicates=8, starts=2, **OPTIONS)


def replace_weights(corpus, weights):
    return zoo.Corpus.from_counts(corpus.counts, corpus.vocab, corpus.meta.assign(weight=weights))


def compute_weighted_means(fit, corpus, *columns):
    weights, keys = corpus.meta["weight"], [corpus.meta[column] for column in columns]
    totals = fit.proportions.mul(weights, axis=0).groupby(keys).sum()
    return totals.div(weights.groupby(keys).sum(), axis=0)


def test_expected_shares_are_standardised_weighted_means(fit, corpus):
    cell_means = compute_weighted_means(fit, corpus, "party", "region").to_numpy().reshape(2, 2, 3)
    region_weights = corpus.meta.groupby("region")["weight"].sum()
    expected = np.average(cell_means, axis=1, weights=region_weights)
    weighted = zoo.apply_weights(fit, corpus, "weight")
    shares = weighted.expected_shares({"party": ["left", "right"]})
    np.testing.assert_allclose(shares["mean"], expected.ravel(), atol=1e-6)
    np.testing.assert_allclose(weighted.effects()["mean"][:3], expected[1] - expected[0], atol=1e-6)
    overall = np.average(fit.proportions, axis=0, weights=corpus.meta["weight"])
    np.testing.assert_allclose(weighted.shares, overall, atol=1e-6)


def test_equal_weights_change_nothing(fit, corpus):
    weighted = zoo.apply_weights(fit, corpus, "constant")
    assert_frame_equal(weighted.effects(), fit.effects().drop(columns="sign_agreement"))
    assert_frame_equal(zoo.trends(weighted, corpus, "year"), zoo.trends(fit, corpus, "year"))


def test_weights_follow_documents_through_reordering_merging_and_saving(fit, corpus, tmp_path):
    groups = {"war": [0, 2]}
    expected = zoo.apply_weights(fit, corpus, "weight").merge_topics(groups)
    reordered = corpus.select(np.arange(DOCUMENT_COUNT)[::-1])
    zoo.apply_weights(fit.merge_topics(groups), reordered, "weight").save(tmp_path / "fit.nc")
    loaded = zoo.load(tmp_path / "fit.nc")
    assert_frame_equal(loaded.effects(), expected.effects())
    np.testing.assert_allclose(loaded.shares, expected.shares)
    assert loaded.unmerged.weight_column == "weight"


@pytest.mark.parametrize("cluster_by", [None, "author"])
def test_trends_match_the_linearisation_variance(fit, corpus, cluster_by):
    table = zoo.trends(fit, corpus, "year", cluster_by=cluster_by, weights="weight")
    means = compute_weighted_means(fit, corpus, "year")
    np.testing.assert_allclose(table["mean"], means.to_numpy().ravel())
    meta = corpus.meta.query("year == 2000")
    scores = (fit.proportions.loc[meta.index] - means.loc[2000]).mul(meta["weight"], axis=0)
    totals = scores.groupby(meta[cluster_by] if cluster_by else meta.index).sum()
    errors = np.sqrt(np.square(totals).sum()) / meta["weight"].sum()
    ratios = (table["upper"] - table["mean"])[:3] / (stats.norm.ppf(0.95) * errors)
    assert ratios.between(1, 1.12).all()  # the small-sample corrections only widen it


def test_group_shares_give_t_intervals_and_use_the_weights_of_the_fit(fit, corpus):
    theta = fit.proportions
    expected = stats.t.interval(0.9, DOCUMENT_COUNT - 1, theta.mean(), theta.sem())
    np.testing.assert_allclose(zoo.group_shares(fit, corpus)[["lower", "upper"]].T, expected)
    weighted = zoo.apply_weights(fit, corpus, "weight")
    table = zoo.group_shares(weighted, corpus, "party")
    assert table["group"].tolist() == ["left"] * 3 + ["right"] * 3
    means = compute_weighted_means(fit, corpus, "party")
    np.testing.assert_allclose(table["mean"], means.to_numpy().ravel())
    without_weights = zoo.Corpus.from_counts(corpus.counts, meta=corpus.meta.drop(columns="weight"))
    with pytest.raises(zoo.InputError, match="weighted by the column 'weight'"):
        zoo.group_shares(weighted, without_weights)
    unweighted = zoo.group_shares(weighted, without_weights, weights=False)
    np.testing.assert_allclose(unweighted["mean"], theta.mean())


def test_a_zero_weight_excludes_its_document(fit, corpus):
    is_included = np.arange(DOCUMENT_COUNT) % 3 > 0
    masked = replace_weights(corpus, is_included * 1.0)
    weighted = zoo.apply_weights(fit, masked, "weight")
    expected = zoo.trends(fit, corpus.select(is_included), "year")
    assert_frame_equal(zoo.trends(weighted, masked, "year"), expected)
    shares = weighted.expected_shares({"party": "left", "region": "north"})
    means = compute_weighted_means(fit, masked, "party", "region")
    np.testing.assert_allclose(shares["mean"], means.iloc[0], atol=1e-6)


def test_trajectories_are_weighted_means(corpus):
    fit = zoo.DTM(k=3, time="year").fit(corpus, "em", **OPTIONS)
    table = zoo.apply_weights(fit, corpus, "weight").trajectories()
    means = compute_weighted_means(fit, corpus, "year")
    np.testing.assert_allclose(table["mean"], means.to_numpy().ravel(), atol=1e-5)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -2], "weight -2 for document 1"),
        ([1, np.nan], "document 1"),
        ([1, np.inf], "document 1"),
        (["1", "many"], "many"),
        ([0, 0], "positive weight to 0 documents"),
        ([1e-300, 1e300], "ratio must be at most"),
    ],
)
def test_invalid_weights_are_refused(fit, corpus, weights, message):
    invalid = replace_weights(corpus, weights * (DOCUMENT_COUNT // 2))
    with pytest.raises(zoo.InputError, match=message):
        zoo.apply_weights(fit, invalid, "weight")
    with pytest.raises(zoo.InputError, match=message):
        zoo.trends(fit, invalid, "year", weights="weight")


def test_weights_need_a_column_of_the_fitted_documents(fit, corpus):
    with pytest.raises(zoo.InputError, match="240 fitted documents"):
        zoo.apply_weights(fit, corpus.select(np.arange(100)), "weight")
    with pytest.raises(zoo.InputError, match="name of a column"):
        zoo.apply_weights(fit, corpus, np.ones(DOCUMENT_COUNT))


@pytest.mark.slow
@pytest.mark.parametrize("estimator", ["multipliers", "pooled", "sandwich", "clusters"])
def test_intervals_of_a_weighted_difference_cover(estimator):
    """The groups have equal means. Intervals that ignore the weights' variance cover about 70%."""
    rng, size, is_covered = np.random.default_rng(0), 300, []
    design, has_words = np.c_[np.ones(size), np.arange(size) % 2], np.ones(size, bool)
    clusters = np.arange(size) // 10 * 2 + np.arange(size) % 2
    for seed in range(150):
        weights, theta = rng.lognormal(0, 1, size), rng.dirichlet([0.5] * 4, size)
        if estimator == "clusters":
            weights = rng.lognormal(0, 1, 60)[clusters]
            theta = (theta + rng.dirichlet([0.5] * 4, 60)[clusters]) / 2
        if estimator in ("multipliers", "pooled"):
            sampling = Sampling(seed, 200, None, 6 * (estimator == "pooled"), weights)
            draws = regress_on_design([theta - 0.25], design, has_words, sampling).population
            lower, upper = compute_interval(draws[None, :, 1], 0.9)
            is_covered.append((lower < 0) & (upper > 0))
            continue
        root_weights = np.sqrt(weights)[:, None]
        basis = compute_row_basis(root_weights * design, has_words)
        scores = basis.vectors.T @ (root_weights * theta)
        residuals = root_weights * theta - basis.vectors @ scores
        units = clusters if estimator == "clusters" else np.arange(size)
        sandwich = ClusterSandwich(basis.vectors, basis.to_terms, units, residuals, weights)
        half_widths = sandwich.compute_half_widths(np.array([[0, 1.0]]), 0.9)
        is_covered.append(np.abs(basis.to_terms @ scores)[1] < half_widths[0])
    assert 0.86 < np.mean(is_covered) < 0.95


def test_a_level_whose_documents_all_have_weight_zero_has_no_estimate(fit, corpus):
    survey = replace_weights(corpus, 1.0 * (corpus.meta["party"] == "left"))
    weighted = zoo.apply_weights(fit, survey, "weight")
    is_missing = weighted.effects().set_index("covariate")[["mean", "lower"]].isna()
    assert is_missing.loc["party"].all(axis=None) and not is_missing.loc["region"].any(axis=None)
    shares = weighted.expected_shares({"party": ["left", "right"]}).set_index("party")["mean"]
    assert shares["left"].notna().all() and shares["right"].isna().all()


def test_effects_compare_the_quartiles_of_included_documents(corpus):
    survey = replace_weights(corpus, 1.0 * (corpus.meta["author"] < 9))
    fit = zoo.DMR(k=3, covariates="author").fit(survey, "em", starts=1, **OPTIONS)
    table = zoo.apply_weights(fit, survey, "weight").effects()
    assert (table["at"][0], table["against"][0]) == (6, 2)


def test_the_scale_of_the_weights_does_not_change_an_interval(fit, corpus):
    weights = np.random.default_rng(1).lognormal(size=DOCUMENT_COUNT)
    first, second = (
        zoo.apply_weights(fit, replace_weights(corpus, scale * weights), "weight").effects()
        for scale in (1, 7.3)
    )
    assert_frame_equal(first, second)


def test_fitted_documents_with_other_weights_are_refused(fit, corpus):
    weighted = zoo.apply_weights(fit, corpus, "weight")
    with pytest.raises(zoo.InputError, match="differs from the weights that the fit stores"):
        zoo.trends(weighted, replace_weights(corpus, 1.0), "year")
    zoo.trends(weighted, replace_weights(corpus, 2 * corpus.meta["weight"]), "year")


def test_a_plot_takes_one_topic_and_refuses_none(fit):
    assert len(zoo.plots.top_words(fit, topics=1).axes) == 1
    with pytest.raises(zoo.InputError, match="at least one topic"):
        zoo.plots.top_words(fit, topics=[])
