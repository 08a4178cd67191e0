"""The base class of LDA and of the models that extend it."""

from dataclasses import dataclass
from typing import ClassVar

from zoo.components.document_priors.dirichlet import DirichletPrior, infer_dirichlet_proportions
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats
from zoo.core.protocols import Estimates
from zoo.core.quantity import ALPHA, BETA, PHI, THETA, Quantity
from zoo.core.settings import create_concentration_setting, topics_setting
from zoo.data.corpus import Corpus
from zoo.models._composed import ComposedModel
from zoo.results.fit import Fit


@dataclass(frozen=True)
class Admixture(ComposedModel):
    """LDA's settings, components and Stan data, as a base for models that extend it.

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    alpha : float, optional
        The Dirichlet concentration of theta. By default one is learned for each topic.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.
    """

    k: int = topics_setting()
    alpha: float | None = create_concentration_setting("each document's proportions")
    beta: float | None = create_concentration_setting("each topic's words")

    quantities: ClassVar[tuple[Quantity, ...]] = PHI, THETA, ALPHA, BETA

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        return ModelSpec(
            topics=self.k,
            topic_prior=DirichletTopics(self.beta),
            document_prior=DirichletPrior(self.alpha),
        )

    def prior_means(self, corpus: Corpus) -> Estimates:
        return {"theta": 1 / self.k}

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        return infer_dirichlet_proportions(fit, corpus, self.alpha)
