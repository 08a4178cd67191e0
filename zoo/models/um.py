"""The mixture of unigrams."""

from dataclasses import dataclass, replace

import pandas as pd

from zoo.components.document_priors.dirichlet import MixturePrior
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats
from zoo.core.protocols import Estimates
from zoo.core.quantity import BETA, PHI, THETA, Quantity
from zoo.core.settings import create_concentration_setting, topics_setting
from zoo.data.corpus import Corpus
from zoo.inference.variational.mixture import compute_cluster_probabilities
from zoo.models._base import STAN_METHODS
from zoo.models._composed import ComposedModel
from zoo.results.fit import Fit


@dataclass(frozen=True)
class UM(ComposedModel):
    """Mixture of unigrams: each document has one latent topic, so the topics are clusters.

    The generative model is::

        pi         ~ Dirichlet(alpha)
        phi[k]     ~ Dirichlet(beta)
        z[d]       ~ Categorical(pi)
        word[d, n] ~ Categorical(phi[z[d]])

    theta[d] is the posterior distribution of z[d].

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    alpha : float, default 1
        The Dirichlet concentration of pi.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.

    References
    ----------
    Nigam, McCallum, Thrun and Mitchell (2000). Text classification from labeled and unlabeled
    documents using EM.
    """

    k: int = topics_setting()
    alpha: float = create_concentration_setting("the topics' shares", 1.0)
    beta: float | None = create_concentration_setting("each topic's words")

    methods = *STAN_METHODS, "gibbs", "cvb0", "bootstrap"
    undercovered = {"cvb0": ("theta", "beta")}  # point estimates, repeated for every draw
    is_multimodal = True
    is_single_topic = True
    quantities = (
        PHI,
        replace(THETA, meaning="cluster probabilities"),
        Quantity("pi", ("topic",), "cluster shares", simplex=True),
        BETA,
    )

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        return ModelSpec(
            topics=self.k,
            topic_prior=DirichletTopics(self.beta),
            document_prior=MixturePrior(self.alpha),
        )

    def prior_means(self, corpus: Corpus) -> Estimates:
        return {"theta": 1 / self.k, "pi": 1 / self.k}

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        """Return (document, topic) cluster probabilities, at the posterior means of phi and pi."""
        return compute_cluster_probabilities(corpus.counts, fit.mean("phi"), fit.mean("pi"))

    def predict(self, fit: Fit, corpus: Corpus) -> pd.DataFrame:
        """Return each new document's most probable cluster, as `topic` and `probability`."""
        return super().predict(fit, corpus).set_axis(["topic", "probability"], axis=1)
