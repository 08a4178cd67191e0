"""The estimate of an effect that is constant within groups."""

import numpy as np
import pytest

import zoo
from zoo.core.arrays import normalise_rows


@pytest.mark.slow
@pytest.mark.parametrize("model_class", [zoo.DMR, zoo.STM])
def test_balanced_groups_hardly_change_the_estimate(model_class):
    rng, groups = np.random.default_rng(0), np.arange(320) // 16
    logits = rng.normal(size=(20, 3))[groups] + np.outer(groups % 2, [1.5, 0, 0])
    theta = np.array([rng.dirichlet(3 * row) for row in normalise_rows(np.exp(logits))])
    counts = rng.multinomial(60, theta @ np.kron(np.eye(3), np.full(10, 0.1)))
    corpus = zoo.Corpus.from_counts(counts, meta={"x": groups % 2, "g": groups})

    def estimate_effect(formula, **settings):
        fit = model_class(k=3, covariates=formula, **settings).fit(corpus, "em", verbose=False)
        return fit.effects()["mean"][fit.topics["0"].argmax()]

    expected = estimate_effect("x")
    assert estimate_effect("x + (1 | g)") == pytest.approx(expected, rel=0.15)
    assert estimate_effect("x + (1 | g)", between_scale=1) < 0.85 * expected
