import numpy as np
import pytest

import zoo
from tests import oracle
from tests.corpora import DENSE
from tests.logit_oracle import LogDensity
from zoo.inference.alignment import permute_labels


@pytest.mark.stan
def test_density_matches_the_wishart_and_enumeration():
    model = zoo.CTM(k=3)
    data = model.stan_data(zoo.Corpus.from_counts(DENSE))

    def compute_log_density(**raw):
        density = LogDensity(data, raw)
        phi, density.total = oracle.transform_topics(data, raw["beta_raw"], raw["phi_raw"])
        origins = np.log(density.transform_rows("shares", np.zeros((1, 3)), 1.0)).repeat(4, axis=0)
        theta = density.transform_rows("theta", origins, [density.transform_covariance()] * 4)
        return density.add_word_likelihood(DENSE, theta, [phi] * 4)

    shapes = {"beta_raw": 1, "spread_raw": 1, "factor_raw": 3, "shares_raw": (1, 3)}
    shapes |= {"theta_raw": (4, 3), "phi_raw": (3, 4)}
    oracle.assert_same_density(model, data, shapes, compute_log_density)


def test_alignment_permutes_both_axes_of_the_covariance():
    phi, covariance, order = np.eye(3), np.arange(9.0).reshape(3, 3), [2, 0, 1]
    draws = {"phi": phi[None, order], "covariance": covariance[np.ix_(order, order)][None]}
    permute_labels(draws, {"phi": phi}, zoo.CTM.quantities)
    np.testing.assert_array_equal(draws["covariance"][0], covariance)


@pytest.mark.parametrize("method", ["em", pytest.param("advi", marks=pytest.mark.stan)])
def test_identical_documents_give_finite_results_and_duplicate_topic_verdict(method):
    fit = zoo.CTM(k=3).fit(zoo.Corpus.from_texts(["oak cod"] * 12), method, verbose=False)
    assert all(np.isfinite(values).all() for values in fit.posterior.values())
    table = fit.correlations()
    assert table[["topic", "other_topic"]].to_numpy().tolist() == [[0, 1], [0, 2], [1, 2]]
    assert not ((table["lower"] > table["neutral"]) | (table["upper"] < table["neutral"])).any()
    assert "nearly identical" in fit.diagnostics.verdict


def test_one_topic_is_rejected():
    with pytest.raises(zoo.InputError, match="from 2 to"):
        zoo.CTM(k=1)
