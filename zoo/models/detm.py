"""The dynamic embedded topic model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from zoo.components.document_priors.logistic_normal import LogisticNormalPrior
from zoo.components.gaussian.proportions import IndependentLogits
from zoo.components.gaussian.random_walk import RandomWalk
from zoo.components.gaussian.scales import RANDOM_WALK_PRIORS
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.embedding import EmbeddedTopics
from zoo.core.arrays import Floats
from zoo.data.corpus import Corpus
from zoo.models._dynamic import DynamicModel
from zoo.models._embedded import declare_dimensions_setting, declare_vectors_setting
from zoo.models._forecasts import ForecastInput, extend_random_walks
from zoo.results.fit import Fit


@dataclass(frozen=True)
class DETM(DynamicModel):
    """Dynamic embedded topic model: topic embeddings and shares follow random walks.

    The generative model is::

        embedding[1, k]   ~ Normal(0, contrast)
        embedding[t, k]   ~ Normal(embedding[t - 1, k], drift * sqrt(elapsed[t]))
        phi[t, k]         = softmax(embedding[t, k] @ vectors)
        logits(shares[1]) ~ Normal(0, 1)
        logits(shares[t]) ~ Normal(logits(shares[t - 1]), share_drift * sqrt(elapsed[t]))
        logits(theta[d])  ~ Normal(logits(shares[period[d]]), spread)
        z[d, n]           ~ Categorical(theta[d])
        word[d, n]        ~ Categorical(phi[period[d], z[d, n]])

    logits(p) is a vector whose softmax is p. elapsed[t] is the time since the previous period, in
    periods of mean length. The word vectors are whitened data.

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    time : str
        The metadata column of numbers or dates.
    period : float, str or sequence, optional
        A length; "day", "week", "month", "quarter", "year" or a span such as "5 years"; or the
        edges of the periods. By default it is chosen from the times.
    date_order : {"dmy", "mdy", "ymd"}, optional
        For dates such as 03/04/2001. By default it is inferred.
    drift : float, optional
        The standard deviation of a topic embedding's change in one period. By default it is
        learned.
    share_drift : float, optional
        The standard deviation of a share logit's change in one period. By default it is learned.
    spread : float, optional
        The standard deviation of a document's logits around those of `shares`. By default it is
        learned.
    contrast : float, optional
        The standard deviation of the topic embeddings in the first period. By default it is
        learned.
    vectors : path, WordVectors, DataFrame or mapping, optional
        The word embeddings. By default they are estimated from the corpus.
    dimensions : int, default 60
        The length of embeddings that are estimated from the corpus.

    References
    ----------
    Dieng, Ruiz and Blei (2019). The dynamic embedded topic model.
    """

    vectors: Any = declare_vectors_setting()
    dimensions: int = declare_dimensions_setting()

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        periods, scales = self.assign_periods(corpus), self.build_scales(RANDOM_WALK_PRIORS)
        embeddings = RandomWalk(scales, "contrast", "drift", periods.grid.elapsed, centred=False)
        share_logits = RandomWalk(scales, 1, "share_drift", periods.grid.elapsed)
        return ModelSpec(
            topics=self.k,
            topic_prior=EmbeddedTopics(embeddings, self.vectors, self.dimensions, periods),
            document_prior=LogisticNormalPrior(
                IndependentLogits(scales, "spread"), share_logits, periods
            ),
            scales=scales,
            periods=periods,
        )

    def draw_future_logits(self, fit: Fit, inputs: ForecastInput) -> Iterator[Floats]:
        vectors = fit.record["vector"].values if inputs.quantity == "phi" else None
        return extend_random_walks(inputs, vectors)
