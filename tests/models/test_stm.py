"""STM's Stan program, and its prevalence regression."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

import zoo
from simulate import stm
from tests import oracle
from tests.corpora import DENSE
from tests.logit_oracle import LogDensity
from tests.models.test_keyword_density import compute_keyword_log_prior
from tests.models.test_random_effects_stan import transform_groups
from zoo.evaluation.recovery import check_recovery, corpus_of
from zoo.numerics.logistic_normal import compute_mean_proportions

QUIET = {"verbose": False, "threads": 1}
META = {"x": [3, 5, 5, 3], "author": ["a", "a", "b", "b"], "side": ["p", "q", "r", "q"]}
CENTRING = np.eye(3) - 1 / 3


def transform_normal_cells(density, name, mean, sd):
    """Return values with the prior normal(mean, sd)."""
    precision = density.data[f"{name}_precision"] + sd**-2
    centre = (density.data[f"{name}_information"] + mean / sd**2) / precision
    values = density.add_jacobian(lambda raw: centre + raw / np.sqrt(precision), name)
    density.total += stats.norm.logpdf(values, mean, sd).sum()
    return values


def transform_content(density, base):
    """Return the (level, topic, word) phi of 3 levels."""
    level_sd = density.transform_scale("level_sd", (0.3, 0.75))
    interaction_sd = density.transform_scale("interaction_sd", (0.2, 0.75))
    shared = transform_normal_cells(density, "level_effects", 0, level_sd)
    contrasts = transform_normal_cells(density, "deviations", shared, interaction_sd)
    basis = density.data["LevelContrasts"]
    np.testing.assert_allclose(basis @ basis.T, CENTRING, atol=1e-12)
    return softmax(np.log(base) + np.tensordot(basis, np.hsplit(contrasts, 2), 1), axis=-1)


def transform_weights(density, prior_sd):
    """Return coefficients whose rows sum to zero, and are otherwise normal(0, prior_sd)."""
    data, basis = density.data, density.data["Contrasts"]
    scales = data["weights_start_sd"] + data["weights_confounded_sd"]
    weights = (
        data["weights_start"] + scales * (density.raw["weight_contrasts_raw"] @ basis.T) @ CENTRING
    )
    density.total += stats.norm.logpdf(weights @ basis, 0, prior_sd).sum()
    return weights


def get_shapes(data):
    shapes = {f"{name}_raw": data[f"learn_{name}"] for name in ("level_sd", "interaction_sd")}
    shapes |= {"beta_raw": 1, "spread_raw": 1, "factor_raw": 3, "keyword_raw": data["M"]}
    shapes |= {"theta_raw": (4, 3), "phi_raw": (3, 4), "weight_contrasts_raw": (data["P"], 2)}
    shapes |= {"group_sd_raw": (data["GroupingCount"], 3), "group_raw": (data["G"], 3)}
    column_count = 4 * (data["A"] - 1)
    return shapes | {"level_effects_raw": (1, column_count), "deviations_raw": (3, column_count)}


@pytest.mark.stan
def test_density_matches_the_oracle_with_content_groups_and_keywords():
    settings = {"covariates": "x + (1 | author)", "content": "side", "keywords": {"a": ["0", "2"]}}
    model = zoo.STM(k=3, effect_scale=0.7, interaction_sd=None, **settings)
    data = model.stan_data(zoo.Corpus.from_counts(DENSE, meta=META))
    design = np.array([[1, -0.5], [1, 0.5], [1, 0.5], [1, -0.5]])

    def compute_log_density(**raw):
        density = LogDensity(data, raw)
        base, density.total = oracle.transform_topics(data, raw["beta_raw"], raw["phi_raw"])
        beta = oracle.transform_positive(data, "beta", raw["beta_raw"], 0.1)[0]
        density.total += compute_keyword_log_prior(data, base, beta, raw["keyword_raw"])
        phi, weights = transform_content(density, base), transform_weights(density, [[1], [0.7]])
        sd = data["group_sd_start"] * np.exp(data["group_sd_start_sd"] * raw["group_sd_raw"])
        effects, log_jacobian = transform_groups(data, sd[[0, 0]], weights, raw["group_raw"])
        density.total += log_jacobian + (stats.halfnorm.logpdf(sd) + np.log(sd)).sum()
        density.total += stats.norm.logpdf(effects, 0, sd).sum()
        means = design @ weights + effects[[0, 0, 1, 1]] @ CENTRING
        theta = density.transform_rows("theta", means, [density.transform_covariance()] * 4)
        return density.add_word_likelihood(DENSE, theta, phi[[0, 1, 2, 1]])

    oracle.assert_same_density(model, data, get_shapes(data), compute_log_density)


@pytest.mark.stan
def test_density_without_covariates_is_that_of_ctm():
    model = zoo.STM(k=3)
    data = model.stan_data(zoo.Corpus.from_counts(DENSE))

    def compute_log_density(**raw):
        density = LogDensity(data, raw)
        phi, density.total = oracle.transform_topics(data, raw["beta_raw"], raw["phi_raw"])
        means = transform_weights(density, 1).repeat(4, axis=0)
        theta = density.transform_rows("theta", means, [density.transform_covariance()] * 4)
        return density.add_word_likelihood(DENSE, theta, [phi] * 4)

    oracle.assert_same_density(model, data, get_shapes(data), compute_log_density)


def test_estimates_without_covariates_are_those_of_ctm():
    corpus = corpus_of(stm.simulate(1, levels=1, **stm.PRESETS["small"]))
    fit, ctm = (model(k=4).fit(corpus, "em", **QUIET) for model in (zoo.STM, zoo.CTM))
    for name in "phi", "theta", "correlation":
        np.testing.assert_allclose(fit.mean(name), ctm.mean(name), atol=0.01)
    np.testing.assert_allclose(softmax(fit.mean("intercept")), ctm.mean("shares"), atol=0.005)
    assert fit.model.extras == ("correlations",)


def test_mean_proportions_match_monte_carlo():
    rng = np.random.default_rng(0)
    means, root = rng.normal(0, 2, (6, 4)), rng.normal(size=(4, 3))
    logits = means[:, None] + rng.normal(size=(200_000, 3)) @ root.T
    expected = softmax(logits, axis=-1).mean(axis=1)
    np.testing.assert_allclose(compute_mean_proportions(means, root @ root.T), expected, atol=0.008)


@pytest.mark.slow
def test_effects_cover_the_true_differences_in_mean_shares():
    sample = stm.simulate(2, docs=600, levels=1)
    corpus = corpus_of(sample)
    fit = zoo.STM(**sample.settings).fit(corpus, **QUIET)
    theta = check_recovery(fit, corpus, sample.truth).comparisons["theta"].truth
    is_treated = sample.meta["treated"] == 1
    expected = theta[is_treated].mean(axis=0) - theta[~is_treated].mean(axis=0)
    table = fit.effects().query("covariate == 'treated'")
    assert np.abs(expected).max() > 0.08
    np.testing.assert_allclose(table["mean"], expected, atol=0.02)
    assert ((table["lower"] < expected) & (expected < table["upper"])).all()


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["groups", "keywords"])
def test_variant_is_recovered_and_its_control_is_not(preset):
    sample = stm.simulate(1, **stm.PRESETS[preset])
    for case, should_pass in (sample, True), (sample.build_shuffled_control(1), False):
        corpus = corpus_of(case)
        fit = zoo.STM(**case.settings).fit(corpus, **QUIET)
        assert check_recovery(fit, corpus, case.truth).passed == should_pass
        assert all(len(getattr(fit, table)()) for table in fit.model.tables)
    assert fit.run["cluster_by"] == ("group" if preset == "groups" else None)


def test_correlations_list_each_pair_of_named_topics_once():
    sample = stm.simulate(1, **stm.PRESETS["small"])
    model = replace(zoo.STM(**sample.settings), keywords={"z": ["w00"], "a": ["w01"]})
    table = model.fit(corpus_of(sample), "em", **QUIET).correlations()
    pairs = table["topic"] + table["other_topic"]
    assert pairs.tolist() == ["za", "z2", "z3", "a2", "a3", "23"]
