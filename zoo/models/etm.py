"""The embedded topic model."""

from dataclasses import dataclass
from typing import Any

from zoo.components.document_priors.logistic_normal import (
    LogisticNormalPrior,
    infer_logistic_normal_proportions,
)
from zoo.components.gaussian.proportions import IndependentLogits
from zoo.components.gaussian.random_walk import RandomWalk
from zoo.components.gaussian.scales import CONTRAST_PRIOR, SPREAD_PRIOR
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.embedding import EmbeddedTopics
from zoo.core.arrays import Floats
from zoo.core.protocols import Estimates
from zoo.core.quantity import CONTRAST, PHI, SHARES, SPREAD, THETA
from zoo.core.settings import create_scale_setting, topics_setting
from zoo.data.corpus import Corpus
from zoo.models._composed import EM_METHODS, ComposedModel
from zoo.models._embedded import declare_dimensions_setting, declare_vectors_setting
from zoo.results.fit import Fit

SCALE_PRIORS = CONTRAST_PRIOR | SPREAD_PRIOR


@dataclass(frozen=True)
class ETM(ComposedModel):
    """Embedded topic model: topics and words are vectors in one embedding space.

    The generative model is::

        embedding[k]     ~ Normal(0, contrast)
        phi[k]           = softmax(embedding[k] @ vectors)
        logits(shares)   ~ Normal(0, 1)
        logits(theta[d]) ~ Normal(logits(shares), spread)
        z[d, n]          ~ Categorical(theta[d])
        word[d, n]       ~ Categorical(phi[z[d, n]])

    logits(p) is a vector whose softmax is p. The word vectors are whitened data.

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    spread : float, optional
        The standard deviation of a document's logits around those of `shares`. By default it is
        learned.
    contrast : float, optional
        The standard deviation of the topic embeddings. By default it is learned.
    vectors : path, WordVectors, DataFrame or mapping, optional
        The word embeddings. By default they are estimated from the corpus.
    dimensions : int, default 60
        The length of embeddings that are estimated from the corpus.

    References
    ----------
    Dieng, Ruiz and Blei (2020). Topic modeling in embedding spaces.
    """

    k: int = topics_setting()
    spread: float | None = create_scale_setting("documents around the topics' shares")
    contrast: float | None = create_scale_setting("a topic's words")
    vectors: Any = declare_vectors_setting()
    dimensions: int = declare_dimensions_setting()

    methods = EM_METHODS
    has_em_warm_start = True
    quantities = PHI, THETA, SHARES, SPREAD, CONTRAST
    narrow = "phi", "theta", "shares", "spread"

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        scales = self.build_scales(SCALE_PRIORS)
        embeddings = RandomWalk(scales, "contrast", centred=False)
        return ModelSpec(
            topics=self.k,
            topic_prior=EmbeddedTopics(embeddings, self.vectors, self.dimensions),
            document_prior=LogisticNormalPrior(
                IndependentLogits(scales, "spread"), shares=RandomWalk(scales, 1)
            ),
            scales=scales,
        )

    def prior_means(self, corpus: Corpus) -> Estimates:
        return {
            "theta": 1 / self.k,
            "shares": 1 / self.k,
            **self.build_scales(SCALE_PRIORS).compute_prior_means(),
        }

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        prior = IndependentLogits(self.build_scales(SCALE_PRIORS), float(fit.mean("spread")))
        means = fit.mean("phi")[None], fit.mean("shares")[None]
        return infer_logistic_normal_proportions(
            corpus.counts, self.get_period_indices(fit, corpus), *means, prior
        )
