import numpy as np
import pytest

import zoo
from tests import oracle
from tests.corpora import DENSE
from tests.models.process_oracle import (
    CORPUS,
    PERIOD_INDICES,
    SETTINGS,
    ProcessDensity,
    get_process_shapes,
)


@pytest.mark.stan
def test_density_matches_the_wishart_process_and_enumeration():
    model = zoo.DCTM(k=3, kernel="cauchy", **SETTINGS)
    data = model.stan_data(CORPUS)

    def compute_log_density(**raw):
        density, order = ProcessDensity(data, raw, "cauchy"), [0, 3, 1, 2]  # by period
        log_shares, spread = density.transform_shares(), density.transform_scale("spread")
        roots = density.transform_paths("root", (1 + density.gram) / 2).T
        roots = roots.reshape(3, 4, 3)  # period, column, topic
        roots -= roots.mean(axis=2, keepdims=True)
        covariances = spread**2 * roots.mT @ roots / 4
        periods, theta = np.sort(PERIOD_INDICES), np.empty((4, 3))
        theta[order] = density.transform_rows("theta", log_shares[periods], covariances[periods])
        phi = density.transform_topics(theta)
        return density.add_word_likelihood(DENSE, theta, phi[PERIOD_INDICES])

    shapes = get_process_shapes(data) | {"root_raw": (12, 3)}
    oracle.assert_same_density(model, data, shapes, compute_log_density)


def test_sign_change_of_a_correlation_is_recovered():
    rng, year = np.random.default_rng(0), np.repeat([1, 2, 3, 4], 100)
    logits = 0.5 * rng.normal(size=(400, 4))
    shared_factor = 2 * rng.normal(size=400)
    logits[:, 0] += shared_factor
    logits[np.arange(400), np.where(year < 3, 1, 2)] += shared_factor
    weights = np.exp(logits).repeat(5, axis=1)
    counts = rng.multinomial(80, weights / weights.sum(axis=1, keepdims=True))
    corpus = zoo.Corpus.from_counts(counts, meta={"year": year})
    fit = zoo.DCTM(k=4, time="year").fit(corpus, "em", starts=4, verbose=False)
    pair = sorted(fit.topics[["0", "5"]].idxmax())
    path = fit.correlations().set_index(["topic", "other_topic"]).sort_index().loc[tuple(pair)]
    assert path["time"].tolist() == [1, 2, 3, 4]
    assert path["mean"].iloc[:2].min() > 0.3 and path["mean"].iloc[2:].max() < -0.3


def test_wiener_kernel_is_rejected():
    with pytest.raises(zoo.InputError, match="one of ou, se"):
        zoo.DCTM(time="year", kernel="wiener")
