"""GaP, the gamma-Poisson factor model."""

from dataclasses import dataclass, replace

from zoo.components.document_priors.dirichlet import GammaPrior
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.hyperpriors import RATE_PRIOR
from zoo.core.protocols import Estimates
from zoo.core.quantity import ALPHA, BETA, PHI, THETA, Quantity
from zoo.core.settings import create_concentration_setting, positive_setting
from zoo.data.corpus import Corpus
from zoo.models._admixture import Admixture
from zoo.models._composed import EM_METHODS
from zoo.numerics.fold_in import infer_document_counts
from zoo.results.fit import Fit


@dataclass(frozen=True)
class GaP(Admixture):
    """Gamma-Poisson: a document's topic intensities determine its words and its length.

    The generative model is::

        phi[k]      ~ Dirichlet(beta)
        x[d, k]     ~ Gamma(alpha[k], rate[k])
        count[d, v] ~ Poisson(x[d] . phi[:, v])
        theta[d]    = x[d] / sum(x[d])

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    alpha : float, optional
        The gamma shape of x. By default one is learned for each topic.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.
    rate : float, optional
        The gamma rate of x. By default one is learned for each topic.

    References
    ----------
    Canny (2004). GaP: a factor model for discrete data.
    """

    alpha: float | None = create_concentration_setting("each document's amounts: their gamma shape")
    rate: float | None = positive_setting("gamma rate of each topic's amounts (default: learned)")

    methods = EM_METHODS
    narrow = "phi", "theta", "x", "rate"
    quantities = (
        PHI,
        THETA,
        Quantity("x", ("document", "topic"), "amounts"),
        replace(ALPHA, meaning="gamma shapes"),
        Quantity("rate", ("topic",), "gamma rates"),
        BETA,
    )

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        return ModelSpec(
            topics=self.k,
            topic_prior=DirichletTopics(self.beta),
            document_prior=GammaPrior(self.alpha, self.rate),
        )

    def prior_means(self, corpus: Corpus) -> Estimates:
        # The prior mean of x is a weak baseline for most corpora, so use the mean length / k.
        means = super().prior_means(corpus) | {"x": corpus.lengths.mean() / self.k}
        return means if self.rate else means | {"rate": RATE_PRIOR.mean}

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        """Return normalised E[x], where x[d, k] ~ Gamma(alpha[k] + counts[d, k], 1 + rate[k])."""
        alpha, discount = fit.mean("alpha"), 1 / (1 + fit.mean("rate"))
        document_topic_counts = infer_document_counts(
            corpus.counts, fit.mean("phi") * discount[:, None], alpha
        )
        return normalise_rows((document_topic_counts + alpha) * discount)
