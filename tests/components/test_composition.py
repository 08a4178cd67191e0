"""A model that the library does not have, built from components alone."""

from dataclasses import dataclass

import numpy as np
import pytest

import zoo
from zoo import kit
from zoo.components.document_priors.regression import RegressionPrior, infer_regression_proportions
from zoo.components.observations.response import ResponseObservation
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.evaluation.recovery import compare_with_truth
from zoo.models._composed import ComposedModel

EFFECTS, ETA, SIGMA = np.array([[1.0, 0.0, -1.0]]), np.array([-2.0, 0.5, 3.0]), 0.5


@dataclass(frozen=True)
class SupervisedDMR(ComposedModel):
    """Covariates shape each document's proportions, and its tokens' topics shape a response."""

    k: int = kit.topics_setting()

    methods = ("em",)
    quantities = (
        kit.PHI,
        kit.THETA,
        kit.Quantity("intercept", ("topic",), "intercepts"),
        kit.Quantity("coefficients", ("term", "topic"), "covariate effects"),
        kit.Quantity("eta", ("topic",), "response coefficients"),
        kit.Quantity("sigma", (), "noise standard deviation"),
    )

    def build_spec(self, corpus):
        return ModelSpec(
            topics=self.k,
            topic_prior=DirichletTopics(beta=None),
            document_prior=RegressionPrior(corpus, "x"),
            observations=(ResponseObservation(corpus, "y"),),
        )

    def prior_means(self, corpus):
        return {"theta": 1 / self.k, "coefficients": 0, "eta": corpus.meta["y"].mean()}

    def fold_in(self, fit, corpus):
        return infer_regression_proportions(fit, corpus, "x")


def simulate_corpus(seed, document_count=1500):
    rng = np.random.default_rng(seed)
    x, intercept = rng.integers(2, size=document_count), np.full(3, np.log(0.5))
    theta = np.array([rng.dirichlet(alpha) for alpha in np.exp(intercept + x[:, None] @ EFFECTS)])
    phi, topic_counts = rng.dirichlet(np.full(150, 0.1), 3), rng.multinomial(80, theta)
    y = rng.normal(topic_counts / 80 @ ETA, SIGMA)
    corpus = zoo.Corpus.from_counts(kit.word_counts(rng, topic_counts, phi), meta={"x": x, "y": y})
    truth = {"phi": phi, "theta": theta, "intercept": intercept, "coefficients": EFFECTS}
    return corpus, truth | {"eta": ETA, "sigma": SIGMA}


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_covariates_with_a_response_recover_their_parameters(seed):
    corpus, truth = simulate_corpus(seed)
    fit = SupervisedDMR(k=3).fit(corpus, "em", starts=4, verbose=False)
    assert zoo.check_recovery(fit, corpus, truth).passed
    comparisons = compare_with_truth(fit, truth)
    for name, tolerance in {
        "intercept": 0.2,
        "coefficients": 0.2,
        "eta": 0.2,
        "sigma": 0.05,
    }.items():
        np.testing.assert_allclose(comparisons[name].mean, comparisons[name].truth, atol=tolerance)
    assert np.abs(fit.transform(corpus) - fit.proportions).to_numpy().mean() < 0.01


def test_the_response_informs_the_proportions():
    corpus, _ = simulate_corpus(1, 300)
    supervised = SupervisedDMR(k=3).fit(corpus, "em", verbose=False)
    words_only = zoo.DMR(k=3, covariates="x").fit(corpus, "em", verbose=False)
    residuals = corpus.meta["y"] - words_only.mean("theta") @ supervised.mean("eta")
    shifts = (supervised.mean("theta") - words_only.mean("theta")) @ supervised.mean("eta")
    assert np.corrcoef(residuals, shifts)[0, 1] > 0.5


@pytest.mark.parametrize("method", ["cvb0", "gibbs"])
def test_a_method_for_lda_refuses_other_components(method):
    class WithMoreMethods(SupervisedDMR):
        methods = "em", "cvb0", "gibbs"

    with pytest.raises(zoo.InputError, match=f"{method} cannot fit a RegressionPrior"):
        WithMoreMethods(k=3).fit(simulate_corpus(1, 50)[0], method, verbose=False)
