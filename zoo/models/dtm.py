"""The dynamic topic model."""

from dataclasses import dataclass

from zoo.components.document_priors.logistic_normal import LogisticNormalPrior
from zoo.components.gaussian.proportions import IndependentLogits
from zoo.components.gaussian.random_walk import RandomWalk
from zoo.components.gaussian.scales import RANDOM_WALK_PRIORS
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.logistic_normal import LogisticNormalTopics
from zoo.data.corpus import Corpus
from zoo.models._dynamic import DYNAMIC_PHI, DYNAMIC_QUANTITIES, DynamicModel


@dataclass(frozen=True)
class DTM(DynamicModel):
    """Dynamic topic model: the topics' words, and how common each topic is, drift over time.

    The generative model is::

        logits(background) ~ Normal(0, 2)
        logits(phi[1, k])  ~ Normal(logits(background), contrast)
        logits(phi[t, k])  ~ Normal(logits(phi[t - 1, k]), drift * sqrt(elapsed[t]))
        logits(shares[1])  ~ Normal(0, 1)
        logits(shares[t])  ~ Normal(logits(shares[t - 1]), share_drift * sqrt(elapsed[t]))
        logits(theta[d])   ~ Normal(logits(shares[period[d]]), spread)
        z[d, n]            ~ Categorical(theta[d])
        word[d, n]         ~ Categorical(phi[period[d], z[d, n]])

    logits(p) is a vector whose softmax is p. elapsed[t] is the time since the previous period, in
    periods of mean length.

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
        The standard deviation of a word logit's change in one period. By default it is learned.
    share_drift : float, optional
        The standard deviation of a share logit's change in one period. By default it is learned.
    spread : float, optional
        The standard deviation of a document's logits around those of `shares`. By default it is
        learned.
    contrast : float, optional
        The standard deviation of a topic's logits around the background's in the first period. By
        default it is learned.

    References
    ----------
    Blei and Lafferty (2006). Dynamic topic models.
    """

    undercovered = {"bootstrap": ("contrast",)}
    quantities = DYNAMIC_PHI, *DYNAMIC_QUANTITIES

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        periods, scales = self.assign_periods(corpus), self.build_scales(RANDOM_WALK_PRIORS)
        word_logits = RandomWalk(scales, "contrast", "drift", periods.grid.elapsed)
        share_logits = RandomWalk(scales, 1, "share_drift", periods.grid.elapsed)
        return ModelSpec(
            topics=self.k,
            topic_prior=LogisticNormalTopics(word_logits, periods),
            document_prior=LogisticNormalPrior(
                IndependentLogits(scales, "spread"), share_logits, periods
            ),
            scales=scales,
            periods=periods,
        )
