import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import zoo
from tests import oracle
from tests.corpora import DENSE
from tests.jacobians import compute_log_jacobian

CORPUS = zoo.Corpus.from_counts(DENSE)


def transform_intensities(data, x_raw, alpha, rate):
    """Return x, as the definition in functions/gamma_poisson.stanfunctions gives it."""
    u = data["x_start"] + data["x_start_sd"] * x_raw
    weights = np.logaddexp(0, u) ** 2 * expit(u) ** (data["x_tail_compression"] / alpha)
    totals = data["x_row_offset"] + weights.sum(axis=1)
    weights *= (data["x_row_totals"] / totals)[:, None] ** data["x_row_shrinkage"]
    return weights / data["x_row_offset"] / (1 + rate)


@pytest.mark.stan
@pytest.mark.parametrize("settings", [{}, {"alpha": 0.5}, {"rate": 0.2}])
def test_density_matches_gammas_and_poissons_over_every_cell(settings):
    model = zoo.GaP(k=2, **settings)
    data = model.stan_data(CORPUS)
    assert data["x_row_shrinkage"] > 0.05

    def compute_log_density(alpha_raw, rate_raw, beta_raw, x_raw, phi_raw):
        phi, total = oracle.transform_topics(data, beta_raw, phi_raw)
        alpha, alpha_density = oracle.transform_positive(data, "alpha", alpha_raw, 0.3)
        rate_start = data["rate_start"] * (alpha / data["alpha_start"] if rate_raw.size else 1)
        rate, rate_density = oracle.transform_positive(
            data | {"rate_start": rate_start}, "rate", rate_raw, 0.05, 1.5
        )
        x = transform_intensities(data, x_raw, alpha, rate)
        total += alpha_density + rate_density + stats.gamma.logpdf(x, alpha, scale=1 / rate).sum()
        total += np.log(x).sum() + compute_log_jacobian(
            lambda raw: np.log(transform_intensities(data, raw, alpha, rate)), x_raw
        )
        return total + stats.poisson.logpmf(DENSE, x @ phi).sum()

    shapes = {"alpha_raw": 2 * data["learn_alpha"], "rate_raw": 2 * data["learn_rate"]}
    shapes |= {"beta_raw": 1, "x_raw": (4, 2), "phi_raw": (2, 4)}
    oracle.assert_same_density(model, data, shapes, compute_log_density)


@pytest.mark.stan
def test_intensities_match_conjugate_posterior_mean():
    fit = zoo.GaP(k=1, alpha=2, rate=0.5).fit(CORPUS, "nuts", verbose=False)
    assert fit.mean("x")[:, 0] == pytest.approx((2 + DENSE.sum(axis=1)) / 1.5, rel=0.05)
