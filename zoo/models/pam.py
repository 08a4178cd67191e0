"""Four-level pachinko allocation."""

from dataclasses import dataclass

from zoo.components.document_priors.pachinko import PachinkoPrior, infer_pachinko_proportions
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats
from zoo.core.hyperpriors import HIERARCHY_PRIOR
from zoo.core.protocols import Estimates
from zoo.core.quantity import BETA, PHI, THETA, Quantity
from zoo.core.settings import create_concentration_setting, topics_setting
from zoo.data.corpus import Corpus
from zoo.models._composed import EM_METHODS, ComposedModel
from zoo.results.fit import Fit


@dataclass(frozen=True)
class PAM(ComposedModel):
    """Pachinko allocation: documents mix super-topics, each of which favours some topics.

    The generative model is::

        phi[k]        ~ Dirichlet(beta)
        supertheta[d] ~ Dirichlet(alpha)
        branch[d, s]  ~ Dirichlet(hierarchy[s])
        theta[d]      = sum_s supertheta[d, s] * branch[d, s]
        z[d, n]       ~ Categorical(theta[d])
        word[d, n]    ~ Categorical(phi[z[d, n]])

    The (super-topic, topic) concentrations `hierarchy` are learned, under a log-normal prior.

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    supertopics : int, default 3
        The number of super-topics.
    alpha : float, default 0.2
        The Dirichlet concentration of supertheta.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.

    References
    ----------
    Li and McCallum (2006). Pachinko allocation: DAG-structured mixture models of topic
    correlations.
    """

    k: int = topics_setting()
    supertopics: int = topics_setting("number of super-topics", 3)
    alpha: float = create_concentration_setting("each document's super-topics", 0.2)
    beta: float | None = create_concentration_setting("each topic's words")

    methods = EM_METHODS
    narrow = "hierarchy", "supertheta"
    undercovered = {"bootstrap": ("hierarchy", "supertheta")}
    quantities = (
        PHI,
        THETA,
        Quantity(
            "hierarchy",
            ("supertopic", "topic"),
            "weights of topics in super-topics",
            identifies="supertopic",
            stored=("topic", "supertopic"),
        ),
        Quantity("supertheta", ("document", "supertopic"), "super-topic proportions", simplex=True),
        BETA,
    )

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        return ModelSpec(
            topics=self.k,
            topic_prior=DirichletTopics(self.beta),
            document_prior=PachinkoPrior(self.alpha, self.supertopics),
        )

    def count_hidden_parameters(self, corpus: Corpus) -> int:
        return len(corpus) * self.k * self.supertopics

    def prior_means(self, corpus: Corpus) -> Estimates:
        return {
            "theta": 1 / self.k,
            "hierarchy": HIERARCHY_PRIOR.mean,
            "supertheta": 1 / self.supertopics,
        }

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        return infer_pachinko_proportions(
            corpus.counts, fit.mean("phi"), self.alpha, fit.mean("hierarchy")
        )
