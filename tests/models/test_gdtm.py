import numpy as np
import pytest

import simulate.gdtm
import zoo
from tests import oracle
from tests.corpora import DENSE
from tests.models.process_oracle import (
    CORPUS,
    KERNELS,
    PERIOD_INDICES,
    SETTINGS,
    ProcessDensity,
    get_process_shapes,
)
from zoo.evaluation.recovery import check_recovery, corpus_of


@pytest.mark.stan
@pytest.mark.parametrize(("kernel", "inducing"), [*((name, 3) for name in KERNELS), ("ou", 2)])
def test_density_matches_gaussian_process_and_enumeration(kernel, inducing):
    cycle = 3 if kernel == "periodic" else None
    model = zoo.GDTM(k=2, kernel=kernel, cycle=cycle, inducing=inducing, **SETTINGS)
    data = model.stan_data(CORPUS)

    def compute_log_density(**raw):
        density = ProcessDensity(data, raw, kernel)
        origins = density.transform_shares()[PERIOD_INDICES]
        theta = density.transform_rows("theta", origins, density.transform_scale("spread") ** 2)
        phi = density.transform_topics(theta)
        return density.add_word_likelihood(DENSE, theta, phi[PERIOD_INDICES])

    oracle.assert_same_density(model, data, get_process_shapes(data), compute_log_density)


def test_wiener_kernel_matches_dtm_estimates():
    corpus = corpus_of(simulate.gdtm.simulate(1, kernel="wiener", drift=0.3, share_drift=0.5))
    models = zoo.GDTM(k=3, time="time", kernel="wiener"), zoo.DTM(k=3, time="time")
    gdtm, dtm = (model.fit(corpus, "em", verbose=False) for model in models)
    assert np.abs(gdtm.mean("phi") - dtm.mean("phi")).sum(axis=2).mean() < 0.03
    np.testing.assert_allclose(gdtm.mean("drift"), dtm.mean("drift"), rtol=0.1)


@pytest.mark.slow
def test_parameter_count_is_bounded_by_inducing_periods():
    sample = simulate.gdtm.simulate(1, periods=300, docs=600, words=40, lengthscale=60)
    corpus, model = corpus_of(sample), zoo.GDTM(**sample.settings)
    assert model.stan_data(corpus)["phi_precision"].shape[1:] == (40, 16)
    fit = model.fit(corpus, "em", verbose=False)
    assert check_recovery(fit, corpus, sample.truth).scores["trend"].passed


@pytest.mark.stan
def test_a_periodic_forecast_repeats_the_cycle():
    sample = simulate.gdtm.simulate(1, k=2, words=20, periods=8, kernel="periodic", lengthscale=1)
    fit = zoo.GDTM(**sample.settings).fit(corpus_of(sample), "advi", verbose=False)
    for words in (None, ["w00", "w07"]):
        forecast, last_cycle = fit.forecast(4, words), fit.trajectories(words).query("time > 2004")
        assert forecast["time"].unique().tolist() == [2009, 2010, 2011, 2012]
        np.testing.assert_allclose(forecast["mean"], last_cycle["mean"], rtol=0.02)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kernel": "periodic"}, "needs a cycle"),
        ({"cycle": 4}, "no other kernel"),
        ({"kernel": "wiener", "lengthscale": 2}, "no lengthscale"),
        ({"kernel": "rbf"}, "one of wiener"),
    ],
)
def test_inconsistent_kernel_settings_are_rejected(settings, message):
    with pytest.raises(zoo.InputError, match=message):
        zoo.GDTM(time="year", **settings)


@pytest.mark.stan
def test_advi_recovers_topics_with_a_large_sparse_vocabulary():
    sizes = {"k": 8, "docs": 600, "words": 1500, "length": 40, "periods": 6}
    sample = simulate.gdtm.simulate(1, contrast=2.2, drift=1, spread=2.5, **sizes)
    corpus, model = corpus_of(sample), zoo.GDTM(**sample.settings)
    fit = model.fit(corpus, "advi", starts=1, iterations=120, draws=20, verbose=False)
    elbo = fit.record["elbo"].values
    assert elbo[-5:].mean() > elbo[:5].mean()
    assert check_recovery(fit, corpus, sample.truth).scores["phi"].passed
