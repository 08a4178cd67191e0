import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

import zoo
from tests import oracle
from tests.corpora import DENSE

LABELS = ["b", "a", "a", "b"]
CORPUS = zoo.Corpus.from_counts(DENSE, meta={"Kind": LABELS})
CONCENTRATIONS = np.array([DENSE[1] + DENSE[2], DENSE[0] + DENSE[3]]) + 0.5


@pytest.mark.stan
def test_density_is_the_product_over_tokens():
    model = zoo.NB(label="kind", alpha=0.7)
    data = model.stan_data(CORPUS)

    def compute_log_density(beta_raw, pi_raw, phi_raw):
        phi, phi_density = oracle.transform_topics(data, beta_raw, phi_raw)
        (pi,), pi_density = oracle.transform_dirichlet_rows(data, "pi", pi_raw, 0.7)
        z = [1, 0, 0, 1]
        return phi_density + pi_density + np.log(pi[z]).sum() + (DENSE * np.log(phi[z])).sum()

    shapes = {"beta_raw": 1, "pi_raw": (1, 2), "phi_raw": (2, 4)}
    oracle.assert_same_density(model, data, shapes, compute_log_density)


@pytest.mark.stan
def test_posterior_and_predictions_match_conjugate_formulas():
    fit = zoo.NB(label="kind", beta=0.5).fit(CORPUS, "nuts", verbose=False)
    assert fit.topics.index.tolist() == ["a", "b"]
    assert fit.proportions.idxmax(axis=1).tolist() == LABELS
    np.testing.assert_allclose(
        fit.topics, CONCENTRATIONS / CONCENTRATIONS.sum(1, keepdims=True), atol=0.015
    )
    new_corpus = zoo.Corpus.from_counts([[2, 0, 1, 0]])
    expected = softmax(
        [stats.dirichlet_multinomial.logpmf([2, 0, 1, 0], row, 3) for row in CONCENTRATIONS]
    )
    np.testing.assert_allclose(fit.transform(new_corpus).loc[0], expected)
    assert fit.predict(new_corpus).label[0] == "b"


@pytest.mark.parametrize("blank", [None, " ", np.nan])
def test_missing_label_is_rejected_by_column_and_document(blank):
    meta = {"kind": ["a", "b", blank, "a"]}
    with pytest.raises(zoo.InputError, match="'kind' is blank for document y"):
        zoo.NB(label="kind").fit(zoo.Corpus.from_counts(DENSE, meta=meta, ids=list("wxyz")))
