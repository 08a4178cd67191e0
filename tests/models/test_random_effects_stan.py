"""DMR's Stan program with terms (1 | column)."""

import numpy as np
import pytest
from scipy import linalg, stats

import simulate.dmr
import zoo
from tests import oracle
from tests.corpora import DENSE
from zoo.evaluation.recovery import check_recovery, corpus_of

pytestmark = pytest.mark.stan


def transform_groups(data, sd, weights, raw):
    """Return u, and the log Jacobian, from a dense Gaussian posterior of each group."""
    estimates = data["group_estimate"] - data["GroupDesign"] @ (weights - data["weights_start"])
    rows, log_jacobian = [], 0
    for index, information in enumerate(data["group_information"]):
        precision = np.diag(information) - np.outer(information, information) / information.sum()
        covariance = np.linalg.inv(precision + np.diag(sd[index] ** -2))
        scales = (information + sd[index] ** -2) ** -0.5
        factor = scales[:, None] * linalg.sqrtm(covariance / np.outer(scales, scales))
        rows.append(covariance @ precision @ estimates[index] + factor @ raw[index])
        log_jacobian += np.linalg.slogdet(factor)[1]
    return np.array(rows), log_jacobian


def test_density_matches_the_oracle_with_crossed_and_overlapping_groups():
    model = zoo.DMR(k=3, covariates="x + (1 | author) + (1 | source)")
    meta = {"x": [3, 5, 5, 3], "author": ["a", "a|b", "c", "b"], "source": ["p", "q", "p", "q"]}
    data = model.stan_data(zoo.Corpus.from_counts(DENSE, meta=meta))
    membership = np.array([[1, 0, 0, 1, 0], [0.5, 0.5, 0, 0, 1], [0, 0, 1, 1, 0], [0, 1, 0, 0, 1]])
    design, centring = np.array([[1, -0.5], [1, 0.5], [1, 0.5], [1, -0.5]]), np.eye(3) - 1 / 3
    assert data["weights_confounded_sd"].any()

    def compute_log_density(beta_raw, weights_raw, group_sd_raw, group_raw, theta_raw, phi_raw):
        weights = data["weights_start"] + data["weights_start_sd"] * weights_raw
        weights += data["weights_confounded_sd"] * weights_raw @ centring
        sd = data["group_sd_start"] * np.exp(data["group_sd_start_sd"] * group_sd_raw)
        sd_by_group = sd[[0, 0, 0, 1, 1]]
        uncentred, total = transform_groups(data, sd_by_group, weights, group_raw)
        total += (stats.halfnorm.logpdf(sd) + np.log(sd)).sum()
        total += stats.norm.logpdf(uncentred, 0, sd_by_group).sum()
        total += stats.norm.logpdf(weights, [[np.log(0.3)], [0]]).sum()
        alpha = np.exp(design @ weights + membership @ uncentred @ centring)
        theta, theta_density = oracle.transform_dirichlet_rows(data, "theta", theta_raw, alpha)
        phi, phi_density = oracle.transform_topics(data, beta_raw, phi_raw)
        likelihood = oracle.compute_word_log_likelihood(DENSE, theta, phi)
        return total + theta_density + phi_density + likelihood

    shapes = {"beta_raw": 1, "weights_raw": (2, 3), "theta_raw": (4, 3), "phi_raw": (3, 4)}
    shapes |= {"group_sd_raw": (2, 3), "group_raw": (5, 3)}
    oracle.assert_same_density(model, data, shapes, compute_log_density)


def test_advi_fits_a_formula_with_only_groups():
    sample = simulate.dmr.simulate(1, k=3, docs=120, words=24, groups=12, group_sd=1, effect=0)
    corpus = corpus_of(sample)
    fit = zoo.DMR(k=3, covariates="(1 | group)").fit(corpus, "advi", refine=False, verbose=False)
    np.testing.assert_allclose(fit.posterior["group_effects"].sum("topic"), 0, atol=1e-5)
    assert check_recovery(fit, corpus, sample.truth).scores["group_effects"].passed
