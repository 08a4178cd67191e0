"""Supervised LDA."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from zoo.components.document_priors.dirichlet import DirichletPrior
from zoo.components.observations.response import FAMILIES, ResponseObservation
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.protocols import Estimates
from zoo.core.quantity import Quantity
from zoo.core.settings import choice_setting, number_setting, positive_setting, setting
from zoo.data.corpus import Corpus
from zoo.models._admixture import Admixture
from zoo.models._composed import EM_METHODS
from zoo.models._response_prediction import predict_responses
from zoo.results.fit import Fit

ETA = Quantity("eta", ("topic",), "coefficients")
SIGMA = Quantity("sigma", (), "residual standard deviation")


@dataclass(frozen=True, kw_only=True)
class SLDA(Admixture):
    """Supervised LDA: each document's response depends on the shares of its tokens' topics.

    The generative model is::

        phi[k]     ~ Dirichlet(beta)
        theta[d]   ~ Dirichlet(alpha)
        z[d, n]    ~ Categorical(theta[d])
        word[d, n] ~ Categorical(phi[z[d, n]])
        eta[k]     ~ Normal(eta_mean, eta_scale)
        sigma      ~ HalfNormal(sigma_scale)
        y[d]       ~ Normal(eta . zbar[d], sigma)

    zbar[d] is the proportion of document d's tokens that z assigns to each topic. In the other
    families y[d] is Bernoulli(inv_logit(eta . zbar[d])) or Poisson(exp(eta . zbar[d])), and there
    is no sigma.

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    alpha : float, optional
        The Dirichlet concentration of theta. By default one is learned for each topic.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.
    response : str
        The metadata column of y. A value may be missing.
    family : {"gaussian", "bernoulli", "poisson"}, default "gaussian"
        The distribution of y.
    eta_mean, eta_scale : float, optional
        The mean and standard deviation of eta's prior. By default they are derived from y.
    sigma_scale : float, optional
        The scale of sigma's prior. By default, the standard deviation of y.

    References
    ----------
    Blei and McAuliffe (2007). Supervised topic models.
    """

    response: str = setting("the column that holds the response; a blank is allowed", str)
    family: str = choice_setting("distribution of the response", FAMILIES, "gaussian")
    eta_mean: float | None = number_setting("prior mean of eta (default: from the responses)")
    eta_scale: float | None = positive_setting(
        "prior standard deviation of eta (default: from the responses)"
    )
    sigma_scale: float | None = positive_setting(
        "scale of sigma's half-normal prior (default: the responses' standard deviation)"
    )

    methods = EM_METHODS
    likelihood_cost = 3
    narrow = ("sigma",)

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        return ModelSpec(
            topics=self.k,
            topic_prior=DirichletTopics(self.beta),
            document_prior=DirichletPrior(self.alpha),
            observations=(self._build_response(corpus),),
        )

    @property
    def quantities(self) -> tuple[Quantity, ...]:  # type: ignore[override]
        """LDA's quantities, eta, and sigma in the Gaussian family."""
        return (*Admixture.quantities, ETA, *[SIGMA] * (self.family == "gaussian"))

    def prior_means(self, corpus: Corpus) -> Estimates:
        prior = self._build_response(corpus).prior
        sigma = prior.sigma_scale * np.sqrt(2 / np.pi)
        return super().prior_means(corpus) | {"eta": prior.eta_mean, "sigma": sigma}

    def predict(self, fit: Fit, corpus: Corpus, level: float = 0.9) -> pd.DataFrame:
        """Predict each new document's response from its words alone.

        Parameters
        ----------
        fit : Fit
        corpus : Corpus
            In the fit's vocabulary.
        level : float, default 0.9
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            Columns `mean`, `lower` and `upper`. The interval is for the response, or under
            "bernoulli" for its probability. It is NaN if its width is zero, and under
            "bernoulli" if `fit` has no interval for eta.
        """
        return predict_responses(fit, corpus, self.family, level)

    def _build_response(self, corpus: Corpus) -> ResponseObservation:
        prior = self.eta_mean, self.eta_scale, self.sigma_scale
        return ResponseObservation(corpus, self.response, self.family, *prior)
