"""The correlated topic model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from zoo.components.document_priors.logistic_normal import (
    LogisticNormalPrior,
    infer_logistic_normal_proportions,
)
from zoo.components.gaussian.covariance import KnownCovariance, WishartCovariance
from zoo.components.gaussian.random_walk import RandomWalk
from zoo.components.gaussian.scales import SPREAD_PRIOR
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats
from zoo.core.protocols import Estimates
from zoo.core.quantity import BETA, PHI, SHARES, SPREAD, THETA
from zoo.core.settings import create_concentration_setting, create_scale_setting, topics_setting
from zoo.data.corpus import Corpus
from zoo.models import _correlated
from zoo.models._composed import EM_METHODS, ComposedModel
from zoo.models._correlated import CORRELATION, COVARIANCE
from zoo.results.fit import Fit


@dataclass(frozen=True)
class CTM(ComposedModel):
    """Correlated topic model: some topics tend to occur together, and others apart.

    The generative model is::

        phi[k]           ~ Dirichlet(beta)
        logits(shares)   ~ Normal(0, 1)
        covariance       ~ Wishart(K + 1, spread^2 * I / (K + 1)), centred
        logits(theta[d]) ~ MultivariateNormal(logits(shares), covariance)
        z[d, n]          ~ Categorical(theta[d])
        word[d, n]       ~ Categorical(phi[z[d, n]])

    logits(p) is a vector whose softmax is p. Only its contrasts are identified, so the rows of the
    covariance sum to zero.

    Parameters
    ----------
    k : int, default 10
        The number of topics, from 2 to 300.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.
    spread : float, optional
        The standard deviation of a typical topic's logit across documents. By default it is
        learned.

    References
    ----------
    Blei and Lafferty (2007). A correlated topic model of Science.
    """

    k: int = topics_setting()
    beta: float | None = create_concentration_setting("each topic's words")
    spread: float | None = create_scale_setting("a typical topic across documents")

    methods = EM_METHODS
    has_em_warm_start = True
    narrow = "phi", "theta", "shares", "covariance", "correlation", "spread"
    undercovered = {"bootstrap": ("shares", "covariance")}
    extras = tables = ("correlations",)
    quantities = PHI, THETA, SHARES, COVARIANCE, CORRELATION, SPREAD, BETA

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        scales = self.build_scales(SPREAD_PRIOR)
        noise = WishartCovariance(scales, self.k, np.zeros(len(corpus), int))
        return ModelSpec(
            topics=self.k,
            topic_prior=DirichletTopics(self.beta),
            document_prior=LogisticNormalPrior(noise, shares=RandomWalk(scales, 1)),
            scales=scales,
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        _correlated.validate_topic_count(self.k)

    def count_hidden_parameters(self, corpus: Corpus) -> int:
        return len(corpus) * self.k**2 // 20

    def prior_means(self, corpus: Corpus) -> Estimates:
        uniform = {"theta": 1 / self.k, "shares": 1 / self.k}
        return {**uniform, "correlation": _correlated.compute_neutral_correlation(self.k)}

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        period_indices = self.get_period_indices(fit, corpus)
        phi, shares, covariance = (fit.mean(name)[None] for name in ("phi", "shares", "covariance"))
        return infer_logistic_normal_proportions(
            corpus.counts, period_indices, phi, shares, KnownCovariance(covariance, period_indices)
        )

    def correlations(self, fit: Fit, level: float = 0.9) -> pd.DataFrame:
        """Estimate the correlation of each pair of topics' centred logits.

        Parameters
        ----------
        fit : Fit
        level : float, default 0.9
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            Columns `topic`, `other_topic`, `mean`, `lower`, `upper` and `neutral`. The last is
            -1 / (k - 1), the correlation that centring gives independent logits.
        """
        return _correlated.summarise_correlations(fit, level)
