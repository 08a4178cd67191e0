import numpy as np
import pytest

import zoo
from tests import oracle
from tests.corpora import DENSE, FISH, TREES
from tests.logit_oracle import PRIORS, LogDensity


@pytest.mark.stan
def test_density_matches_the_random_walks_and_enumeration():
    model = zoo.DTM(k=2, time="year", period=[0, 1, 2, 6])
    data = model.stan_data(zoo.Corpus.from_counts(DENSE, meta={"year": [0, 3, 5, 0]}))
    period, elapsed = [0, 2, 2, 0], np.array([0.5, 1.25])

    def compute_log_density(**raw):
        density = LogDensity(data, raw)
        contrast, drift, share_drift, spread = map(density.transform_scale, PRIORS)
        shares = density.transform_random_walk(
            "shares", np.zeros((1, 2)), 1.0, share_drift**2 * elapsed
        )
        theta = density.transform_rows("theta", np.log(shares[period, 0]), spread**2)
        background = np.log(density.transform_rows("background", np.zeros((1, 4)), 4.0))
        phi = density.transform_random_walk(
            "phi", background.repeat(2, axis=0), contrast**2, drift**2 * elapsed, theta=theta
        )
        return density.add_word_likelihood(DENSE, theta, phi[period])

    shapes = {f"{name}_raw": 1 for name in PRIORS} | {"background_raw": (1, 4)}
    shapes |= {"phi_raw": (2, 12), "shares_raw": (1, 6), "theta_raw": (4, 2)}
    oracle.assert_same_density(model, data, shapes, compute_log_density)


@pytest.fixture(scope="module")
def empty_period_fit():
    years = [2001] * 5 + [2003] + [2001] + [2003] * 5
    corpus = zoo.Corpus.from_texts([TREES] * 6 + [FISH] * 6, {"year": years})
    return zoo.DTM(k=2, time="year", share_drift=1).fit(corpus, "advi", verbose=False)


@pytest.mark.stan
def test_empty_period_is_kept_with_an_interval(empty_period_fit):
    assert empty_period_fit.posterior["phi"].dims == ("chain", "draw", "time", "topic", "word")
    trees = (
        empty_period_fit.trajectories()
        .set_index(["topic", "time"])
        .loc[empty_period_fit.topics["oak"].idxmax()]
    )
    assert trees.index.tolist() == [2001, 2002, 2003]
    assert trees["mean"].is_monotonic_decreasing
    assert trees.lower[2002] < trees["mean"][2002] < trees.upper[2002]
    assert len(empty_period_fit.trajectories(["oak", "cod"])) == 3 * 2 * 2


@pytest.mark.stan
def test_forecast_intervals_widen(empty_period_fit):
    oak = (
        empty_period_fit.forecast(20, ["oak"])
        .set_index(["topic", "time"])
        .loc[empty_period_fit.topics["oak"].idxmax()]
    )
    assert oak.index.tolist() == list(range(2004, 2024))
    width = oak.upper - oak.lower
    assert width[2023] > 1.2 * width[2004]
    np.testing.assert_allclose(empty_period_fit.forecast(2).groupby("time")["mean"].sum(), 1)
    with pytest.raises(zoo.InputError, match="'zzz'"):
        empty_period_fit.forecast(1, ["zzz"])


@pytest.mark.stan
def test_transform_uses_each_documents_period(empty_period_fit):
    new_corpus = zoo.Corpus.from_texts(["oak cod"] * 3, {"year": [2001, 2003, 2050]})
    trees = empty_period_fit.transform(new_corpus)[empty_period_fit.topics["oak"].idxmax()]
    assert trees[0] > trees[1] == trees[2]


def test_fit_that_exceeds_resource_limits_is_rejected():
    corpus = zoo.Corpus.from_counts(np.ones((2, 20_000)), meta={"year": [1, 1000]})
    with pytest.raises(zoo.InputError, match="expect about .* temporary disk.* fewer topics"):
        zoo.DTM(k=500, time="year").fit(corpus, "nuts")
