import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import zoo
from simulate import slda
from tests import oracle
from tests.corpora import DENSE, SPARSE

RESPONSES = {
    "gaussian": [1.5, 7, -0.5, np.nan],
    "bernoulli": [1, 1, 0, np.nan],
    "poisson": [60, 2, 0, np.nan],
}


@pytest.mark.stan
@pytest.mark.parametrize("counts", [DENSE, SPARSE], ids=["dense", "sparse"])
@pytest.mark.parametrize("family", RESPONSES)
def test_density_matches_enumerated_moments(family, counts):
    y = RESPONSES[family]
    model = zoo.SLDA(k=2, response="y", family=family, eta_mean=0.5, eta_scale=1, sigma_scale=2)
    data = model.stan_data(zoo.Corpus.from_counts(counts, meta={"y": y}))

    def compute_log_density(eta_raw, sigma_raw, **raw):
        theta, phi, total = oracle.transform_lda_parameters(data, **raw)
        eta = data["eta_start"] + data["eta_start_sd"] * eta_raw
        total += stats.norm.logpdf(eta, 0.5, 1).sum() + oracle.compute_word_log_likelihood(
            counts, theta, phi
        )
        if family == "gaussian":
            sigma = data["sigma_start"] * np.exp(data["sigma_start_sd"] * sigma_raw[0])
            total += stats.halfnorm.logpdf(sigma, scale=2) + np.log(sigma)
        for doc in (0, 2):  # one other document has no words, and one no response
            shares, joint = oracle.enumerate_assignments(counts[doc], theta[doc], phi)
            mean = np.average(shares @ eta, weights=joint)
            variance = np.average((shares @ eta - mean) ** 2, weights=joint)
            z = np.linspace(-30, 30, 20001)
            predictor = mean + np.sqrt(variance) * z
            if family == "gaussian":
                likelihood = stats.norm.pdf(y[doc], predictor, sigma)
            elif family == "bernoulli":
                likelihood = stats.bernoulli.pmf(y[doc], expit(predictor))
            else:
                likelihood = stats.poisson.pmf(y[doc], np.exp(predictor))
            total += np.log(np.average(likelihood, weights=stats.norm.pdf(z)))
        return total

    shapes = oracle.get_lda_shapes(data) | {"eta_raw": 2, "sigma_raw": int(family == "gaussian")}
    quadrature_error = 1e-5 if family == "gaussian" else 5e-3
    oracle.assert_same_density(model, data, shapes, compute_log_density, quadrature_error)


@pytest.mark.stan
@pytest.mark.parametrize("family", RESPONSES)
def test_held_out_responses_are_predicted(family):
    sample = slda.simulate(1, docs=600, family=family)
    y = sample.meta["response"].astype(float)
    corpus = zoo.Corpus.from_counts(
        sample.counts, meta={"response": np.r_[y[:300], [np.nan] * 300]}
    )
    fit = zoo.SLDA(**sample.settings).fit(corpus, "advi", verbose=False)
    predicted, y = fit.predict(corpus.select(slice(300, None))), y[300:]
    assert np.mean((predicted["mean"] - y) ** 2) < 0.9 * y.var()
    if family != "bernoulli":
        assert 0.83 < ((predicted.lower <= y) & (y <= predicted.upper)).mean() < 0.99
    np.testing.assert_allclose(fit.predict(corpus.select([305])), predicted.loc[[305]])


@pytest.mark.stan
def test_coefficients_are_in_response_units():
    sample = slda.simulate(1, **slda.PRESETS["small"])
    y, fits = sample.meta["response"], []
    for response in (y, 1e6 + 500 * y):
        corpus = zoo.Corpus.from_counts(sample.counts, meta={"response": response})
        fits.append(zoo.SLDA(**sample.settings).fit(corpus, "advi", verbose=False))
    np.testing.assert_allclose((fits[1].mean("eta") - 1e6) / 500, fits[0].mean("eta"), atol=0.02)


def test_responses_accept_decimal_commas_and_na():
    corpus = zoo.Corpus.from_counts(DENSE, meta={"y": ["1,5", "2", " -0,25", "NA"]})
    assert zoo.SLDA(k=2, response="y").stan_data(corpus)["y"].tolist() == [1.5, -0.25]


@pytest.mark.parametrize(
    ("family", "invalid_value"),
    [
        ("gaussian", "high"),
        ("gaussian", "1,234"),
        ("gaussian", np.inf),
        ("bernoulli", 2),
        ("poisson", 0.5),
    ],
)
def test_invalid_response_is_rejected_by_column_and_document(family, invalid_value):
    corpus = zoo.Corpus.from_counts(DENSE, meta={"y": [1, 0, invalid_value, 1]}, ids=list("wxyz"))
    with pytest.raises(zoo.InputError, match=f"'y' holds '{invalid_value}.*' for document y"):
        zoo.SLDA(k=2, response="y", family=family).fit(corpus)
