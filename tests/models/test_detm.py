import numpy as np
import pytest

import simulate.detm
import zoo
from tests import oracle
from tests.corpora import DENSE
from tests.logit_oracle import PRIORS, LogDensity
from zoo.evaluation.recovery import corpus_of


@pytest.mark.stan
def test_density_matches_embedding_random_walks_and_enumeration():
    vectors = dict(zip("0123", np.random.default_rng(0).normal(size=(4, 3)), strict=True))
    model = zoo.DETM(k=2, time="year", period=[0, 1, 2, 6], vectors=vectors)
    data = model.stan_data(zoo.Corpus.from_counts(DENSE, meta={"year": [0, 3, 5, 0]}))
    period, elapsed = [0, 2, 2, 0], np.array([0.5, 1.25])

    def compute_log_density(**raw):
        density = LogDensity(data, raw)
        contrast, drift, share_drift, spread = map(density.transform_scale, PRIORS)
        phi = density.transform_embeddings(contrast**2, drift**2 * elapsed)
        shares = density.transform_random_walk(
            "shares", np.zeros((1, 2)), 1.0, share_drift**2 * elapsed
        )
        theta = density.transform_rows("theta", np.log(shares[period, 0]), spread**2)
        return density.add_word_likelihood(DENSE, theta, phi[period])

    shapes = {f"{name}_raw": 1 for name in PRIORS} | {"embedding_raw": (2, 9)}
    shapes |= {"shares_raw": (1, 6), "theta_raw": (4, 2)}
    oracle.assert_same_density(model, data, shapes, compute_log_density)


@pytest.mark.stan
def test_forecast_intervals_widen_and_require_draws():
    sample = simulate.detm.simulate(1, **simulate.detm.PRESETS["small"])
    model, corpus = zoo.DETM(**sample.settings), corpus_of(sample)
    with pytest.raises(zoo.InputError, match="EM has none"):
        model.fit(corpus, "em", verbose=False).forecast()
    table = model.fit(corpus, "advi", verbose=False).forecast(9, sample.vocab)
    width = np.log(table["upper"] / table["lower"]).groupby(table["time"]).mean()
    assert width[2017] > 1.8 * width[2009]
