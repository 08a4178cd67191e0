"""The hierarchical Dirichlet process."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from zoo.components.document_priors.dirichlet import infer_dirichlet_proportions
from zoo.components.document_priors.hierarchical import HierarchicalPrior
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats, Ints, compute_interval
from zoo.core.protocols import Draws, Estimates
from zoo.core.quantity import ALPHA, BETA, PHI, THETA, Quantity
from zoo.core.settings import create_concentration_setting, number_setting, topics_setting
from zoo.data.corpus import Corpus
from zoo.inference.em.fitting import WARM_START_ITERATIONS
from zoo.inference.em.topic_search import search_topics
from zoo.inference.initialization import initialize_components
from zoo.inference.result import Start
from zoo.inference.search import Search
from zoo.models._composed import EM_METHODS, ComposedModel
from zoo.results.diagnostics import Diagnostics
from zoo.results.fit import Fit

SATURATED_FRACTION = 0.9  # of max_topics, from which the truncation limits the number of topics
# The posterior probability of being occupied, from which one of Stan's topics is reported. A topic
# beyond the warm start's number needs more, since a spare one often holds a few stray tokens.
MIN_PROBABILITY, MIN_SPARE_PROBABILITY = 0.5, 0.95


@dataclass(frozen=True)
class HDP(ComposedModel):
    """The hierarchical Dirichlet process: LDA that learns how many topics to use.

    The generative model is::

        weights    ~ Dirichlet(gamma / max_topics)
        phi[k]     ~ Dirichlet(beta)
        theta[d]   ~ Dirichlet(concentration * weights)
        z[d, n]    ~ Categorical(theta[d])
        word[d, n] ~ Categorical(phi[z[d, n]])

    A fit has only the occupied topics, in order of decreasing share.

    Parameters
    ----------
    max_topics : int, default 100
        The upper limit on the number of topics.
    min_share : float, default 0.001
        The share of the tokens from which a topic is occupied.
    concentration : float, optional
        The total Dirichlet concentration of theta. By default it is learned.
    gamma : float, optional
        The total Dirichlet concentration of the weights. By default it is learned.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.

    References
    ----------
    Teh, Jordan, Beal and Blei (2006). Hierarchical Dirichlet processes.
    """

    max_topics: int = topics_setting("upper limit on the number of topics", 100)
    min_share: float = number_setting("smallest share of the tokens for a topic", 0.001, 0, 0.5)
    concentration: float | None = create_concentration_setting("each document around the weights")
    gamma: float | None = create_concentration_setting("the topics' weights")
    beta: float | None = create_concentration_setting("each topic's words")

    methods = EM_METHODS
    narrow = "theta", "weights", "concentration"
    undercovered = {"bootstrap": ("concentration", "gamma")}
    extras = tables = ("occupancy",)
    quantities = (
        PHI,
        THETA,
        Quantity("weights", ("topic",), "topic weights", simplex=True),
        ALPHA,
        Quantity("concentration", (), "total concentration of proportions"),
        Quantity("gamma", (), "concentration of weights"),
        BETA,
        Quantity("topic_count", (), "number of occupied topics"),
    )

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        prior = HierarchicalPrior(self.max_topics, self.min_share, self.concentration, self.gamma)
        return ModelSpec(
            topics=self.max_topics, topic_prior=DirichletTopics(self.beta), document_prior=prior
        )

    def warm_start(self, corpus: Corpus, search: Search) -> Start:
        spec = self.build_spec(corpus)
        assert isinstance(prior := spec.document_prior, HierarchicalPrior)
        mode, stability = search_topics(spec, corpus, search, WARM_START_ITERATIONS)
        mode = prior.add_spare_topics(mode)
        initialize_components(spec, corpus, mode, search)
        if stability is not None:
            stability = np.pad(stability, (0, prior.spare_count))
        start = Start(
            spec.build_stan_data(corpus),
            mode.phi,
            stability,
            factors={name: np.shape(value) for name, value in spec.get_estimates().items()},
            spare_count=prior.spare_count,
        )
        return self.extend_start(corpus, mode, start, search.seed)

    def select_topics(self, corpus: Corpus, start: Start, draws: Draws) -> Ints:
        """Return the topics by decreasing share, without any of Stan's that are not occupied."""
        shares = corpus.lengths / corpus.lengths.sum() @ draws["theta"]  # (chain, draw, topic)
        order = np.argsort(-shares.mean(axis=(0, 1)), kind="stable")
        if not start.spare_count:
            return order
        probabilities = (shares >= self.min_share).mean(axis=(0, 1))[order]
        is_spare = np.arange(len(order)) >= len(order) - start.spare_count
        is_kept = probabilities >= np.where(is_spare, MIN_SPARE_PROBABILITY, MIN_PROBABILITY)
        is_kept[0] = True
        return order[is_kept]

    def prior_means(self, corpus: Corpus) -> Estimates:
        return {"theta": 1 / self.max_topics}

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        return infer_dirichlet_proportions(fit, corpus, None)

    def occupancy(self, fit: Fit, level: float = 0.9) -> pd.DataFrame:
        """Return the number of topics that hold at least `min_share` of the tokens.

        Parameters
        ----------
        fit : Fit
        level : float
            The probability of the central interval.

        Returns
        -------
        DataFrame
            One row, with `topics`, `lower`, `upper`, `min_share` and `max_topics`. The interval
            is rounded, and extended to contain `topics`. It is NaN for a point estimate, or if
            the intervals of theta are withheld.
        """
        topic_count = len(fit.labels("topic"))
        draws = fit.mask_withheld_draws(fit.stored["topic_count"].values, "theta")
        lower, upper = compute_interval(draws, level, (1, self.max_topics)).round()
        row: dict[str, Any] = {
            "topics": topic_count,
            "lower": np.minimum(lower, topic_count),
            "upper": np.maximum(upper, topic_count),
            "min_share": self.min_share,
            "max_topics": self.max_topics,
        }
        return pd.DataFrame([row])

    def diagnose_fit(self, fit: Fit) -> Diagnostics:
        diagnostics = super().diagnose_fit(fit)
        topic_count, lower, upper = self.occupancy(fit).loc[0, ["topics", "lower", "upper"]]
        interval = "" if np.isnan(lower) else f" (90% interval {lower:.0f} to {upper:.0f})"
        sentence = f"Occupied topics: {topic_count:.0f}{interval} of max_topics={self.max_topics}."
        if topic_count >= SATURATED_FRACTION * self.max_topics:
            sentence += (
                " Nearly all are occupied, so max_topics determines their number, and the data "
                "may support more. Increase max_topics to learn it."
            )
        sentences = sentence, diagnostics.verdict
        verdict = " ".join(sentences if diagnostics.reliable else reversed(sentences))
        return replace(diagnostics, verdict=verdict)
