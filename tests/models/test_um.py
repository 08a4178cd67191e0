from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp, softmax

import zoo
from tests import oracle
from tests.corpora import DENSE
from zoo.numerics import kernels
from zoo.numerics.kernels.padding import pad_topics


@pytest.mark.stan
def test_density_matches_enumeration():
    model = zoo.UM(k=3, alpha=0.7)
    data = model.stan_data(zoo.Corpus.from_counts(DENSE))

    def compute_log_density(beta_raw, pi_raw, phi_raw):
        phi, phi_density = oracle.transform_topics(data, beta_raw, phi_raw)
        (pi,), pi_density = oracle.transform_dirichlet_rows(data, "pi", pi_raw, 0.7)
        assignments = map(list, product(range(3), repeat=len(DENSE)))
        likelihood = sum(pi[z].prod() * (phi[z] ** DENSE).prod() for z in assignments)
        return phi_density + pi_density + np.log(likelihood)

    shapes = {"beta_raw": 1, "pi_raw": (1, 3), "phi_raw": (3, 4)}
    oracle.assert_same_density(model, data, shapes, compute_log_density)


@pytest.mark.parametrize(
    ("k", "beta", "weight"), [(3, 1e-3, 1e18), (20, 0.1, 5.0), (33, 50.0, 1e18)]
)
def test_cvb0_sweep_matches_reference_update(k, beta, weight):
    rng = np.random.default_rng(0)
    dense = rng.poisson(rng.gamma(0.3, 3, (30, 12))) * (np.arange(30) != 4)[:, None]
    probabilities = rng.dirichlet(np.ones(k), len(dense))
    expected, score = probabilities.copy(), 0
    for doc, row in enumerate(dense):
        expected[doc] = 0
        shapes = dense.T @ expected + beta
        joint = np.log(expected.sum(axis=0) + 0.7) + row @ np.log(shapes / shapes.sum(axis=0))
        expected[doc] = softmax(joint * weight / max(row.sum(), weight))
        score += logsumexp(joint)

    counts, word_topic_counts = (
        sparse.csr_matrix(dense, dtype=np.float32),
        pad_topics(dense.T @ probabilities),
    )
    pairs = counts.indptr, counts.indices, counts.data
    actual_score = kernels.mixture.run_cvb0_sweep(
        *pairs, probabilities, word_topic_counts, 0.7, beta, weight
    )
    np.testing.assert_allclose(probabilities, expected, atol=1e-4)
    np.testing.assert_allclose(word_topic_counts[:, :k], dense.T @ expected, atol=1e-3)
    assert weight < 1e18 or actual_score == pytest.approx(score, rel=1e-5)


@pytest.mark.stan
def test_predict_assigns_new_documents_to_their_clusters(two_themes):
    fit = zoo.UM(k=2).fit(two_themes, "advi", verbose=False)
    predicted = fit.predict(["oak elm", "cod ray"])
    assert predicted.topic.tolist() == fit.proportions.idxmax(axis=1)[[0, 11]].tolist()
    assert predicted.topic.nunique() == 2 and (predicted.probability > 0.95).all()
