"""Labeled LDA's Stan program, against an oracle and its special cases, and its draws."""

import numpy as np
import pytest
from scipy import stats

import zoo
from tests import oracle
from tests.corpora import DENSE

pytestmark = pytest.mark.stan
COUNTS = np.vstack([DENSE, [[0, 2, 0, 1], [1, 1, 0, 0]]])


def get_shapes(data):
    return oracle.get_lda_shapes(data) | {"theta_raw": (data["C"], 1)}


def transform_permitted_rows(data, permitted, alpha, theta_raw):
    """Return dense theta, and the log density of `theta_raw`, with one Dirichlet for each row."""
    theta, total, first_cell = np.zeros(permitted.shape), 0, 0
    for row, document in enumerate(np.flatnonzero(permitted.any(axis=1))):
        cells = slice(first_cell, first_cell := first_cell + permitted[document].sum())
        row_data = {
            **{name: data[name][cells].T for name in ("theta_start", "theta_start_sd")},
            **{name: data[name][[row]] for name in ("theta_total_shape", "theta_total_rate")},
            "theta_tail_compression": data["theta_tail_compression"],
        }
        theta[document, permitted[document]], density = oracle.transform_dirichlet_rows(
            row_data, "theta", theta_raw[cells].T, alpha[permitted[document]]
        )
        total += density
    return theta, total


@pytest.mark.parametrize("alpha", [None, 0.4])
def test_density_matches_enumeration_over_the_permitted_topics(alpha):
    corpus = zoo.Corpus.from_counts(COUNTS, meta={"y": ["a|b", "a", "", "b", "none", "c|a"]})
    permitted = np.array(
        [[1, 1, 0, 1], [1, 0, 0, 1], [0, 0, 0, 0], [0, 1, 0, 1], [0, 0, 0, 1], [1, 0, 1, 1]], bool
    )
    model, is_labelled = zoo.LLDA(labels="y", alpha=alpha), permitted.any(axis=1)
    data = model.stan_data(corpus)
    assert data["C"] == permitted.sum()

    def compute_log_density(alpha_raw, beta_raw, theta_raw, phi_raw):
        alpha, alpha_density = oracle.transform_positive(data, "alpha", alpha_raw, 0.3)
        phi, phi_density = oracle.transform_topics(data, beta_raw, phi_raw)
        theta, theta_density = transform_permitted_rows(data, permitted, alpha, theta_raw)
        likelihood = oracle.compute_word_log_likelihood(
            COUNTS[is_labelled], theta[is_labelled], phi
        )
        return alpha_density + phi_density + theta_density + likelihood

    oracle.assert_same_density(model, data, get_shapes(data), compute_log_density)


def test_density_with_single_labels_and_no_background_equals_naive_bayes():
    corpus = zoo.Corpus.from_counts(COUNTS, meta={"y": list("abacba")})
    model, naive_bayes = zoo.LLDA(labels="y", background=False, alpha=1), zoo.NB(label="y")
    naive_bayes_data = naive_bayes.stan_data(corpus)
    data = model.stan_data(corpus)
    data |= {
        name: value for name, value in naive_bayes_data.items() if name.startswith(("phi", "beta"))
    }
    constants = {
        "alpha_raw": np.zeros(0),
        "theta_raw": np.zeros((6, 1)),
        "pi_raw": np.zeros((1, 3)),
    }
    rng, differences = np.random.default_rng(0), []
    for _ in range(3):
        point = constants | {"beta_raw": rng.normal(size=1), "phi_raw": rng.normal(size=(3, 4))}
        actual, expected = (
            oracle.compute_stan_log_density(*pair, point).filter(regex="lp__|phi_raw|beta_raw")
            for pair in ((model, data), (naive_bayes, naive_bayes_data))
        )
        differences.append(actual["lp__"] - expected["lp__"])
        np.testing.assert_allclose(actual.drop("lp__"), expected.drop("lp__"), atol=1e-8)
    assert np.ptp(differences) < 1e-8


def test_nuts_keeps_structural_zeros_and_the_prior_of_empty_documents():
    labels = ["a|b", "a|b", "", "b", "none", "a"]
    counts = COUNTS * (np.arange(6) != 2)[:, None]
    model = zoo.LLDA(labels="y", alpha=2, beta=1)
    fit = model.fit(
        zoo.Corpus.from_counts(counts, meta={"y": labels}),
        "nuts",
        chains=2,
        draws=1500,
        verbose=False,
    )
    theta = fit.posterior["theta"].values
    assert fit.diagnostics.rhat < 1.05
    assert not theta[:, :, [3, 4, 4, 5], [0, 0, 1, 1]].any()
    np.testing.assert_allclose(theta.sum(axis=-1), 1, atol=1e-6)
    # Of the 4 labelled documents with words, 2 have each label, so y is (3/5, 3/5, 1) in row 2.
    for row, prior in ((1, stats.beta(2, 4)), (2, stats.beta(1.2, 3.2))):
        assert stats.kstest(theta[:, :, row, 0].ravel(), prior.cdf).statistic < 0.05


def test_advi_gives_no_intervals_for_label_shares():
    corpus = zoo.Corpus.from_counts(COUNTS, meta={"y": list("abacba")})
    table = zoo.LLDA(labels="y").fit(corpus, "advi", verbose=False).label_shares()
    assert table["mean"].between(0, 1).all() and table["lower"].isna().all()
