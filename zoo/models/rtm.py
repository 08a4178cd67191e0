"""The relational topic model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from zoo.components.document_priors.dirichlet import DirichletPrior, infer_token_shares
from zoo.components.observations.links import INTERCEPT_MEAN, LinkObservation
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats, compute_reported_interval
from zoo.core.errors import require_integer
from zoo.core.protocols import Estimates
from zoo.core.quantity import Quantity
from zoo.core.settings import number_setting, positive_setting, setting
from zoo.data.corpus import Corpus
from zoo.data.links import find_pair_rows, parse_id_pairs
from zoo.io.lists import read_links
from zoo.models._admixture import Admixture
from zoo.models._composed import EM_METHODS
from zoo.results.fit import Fit

MAX_PREDICTION_DRAWS = 100
LINK_QUANTITIES = "intercept", "eta", "zbar"


@dataclass(frozen=True, kw_only=True)
class RTM(Admixture):
    """Relational topic model: the probability of a link depends on two documents' topics.

    The generative model is::

        phi[k]     ~ Dirichlet(beta)
        theta[d]   ~ Dirichlet(alpha)
        z[d, n]    ~ Categorical(theta[d])
        word[d, n] ~ Categorical(phi[z[d, n]])
        intercept  ~ Normal(-5, 3)
        eta[k]     ~ Normal(eta_mean, eta_scale)
        link[d, e] ~ Bernoulli(inv_logit(intercept + sum_k eta[k] * zbar[d, k] * zbar[e, k]))

    zbar[d] is the proportion of document d's tokens that z assigns to each topic. The likelihood
    replaces it by its expectation given the words.

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    alpha : float, optional
        The Dirichlet concentration of theta. By default one is learned for each topic.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.
    links : (n, 2) array-like
        The ids of linked documents. Links are undirected.
    unknown : (n, 2) array-like, optional
        Pairs that are neither links nor non-links. Every other pair is a non-link.
    nonlinks : int, default 5
        The number of non-links that are sampled for each link.
    eta_mean : float, default 5
        The mean of eta's prior.
    eta_scale : float, default 10
        The standard deviation of eta's prior.

    References
    ----------
    Chang and Blei (2009). Relational topic models for document networks.
    """

    links: Any = setting("a table of linked ids, source and target", str, load=read_links)
    unknown: Any = setting(
        "a table of pairs that are neither links nor non-links", str, None, load=read_links
    )
    nonlinks: int = setting("non-links sampled for each link", int, 5, check=require_integer)
    eta_mean: float = number_setting("prior mean of eta", 5.0)
    eta_scale: float = positive_setting("prior standard deviation of eta", 10.0)

    methods = EM_METHODS
    likelihood_cost = 2.5
    extras = ("link_probabilities",)
    quantities = (
        *Admixture.quantities,
        Quantity("zbar", ("document", "topic"), "shares of tokens", simplex=True),
        Quantity("eta", ("topic",), "link coefficients"),
        Quantity("intercept", (), "link intercept"),
    )

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        links = LinkObservation(
            corpus.ids, self.links, self.unknown, self.nonlinks, self.eta_mean, self.eta_scale
        )
        return ModelSpec(
            topics=self.k,
            topic_prior=DirichletTopics(self.beta),
            document_prior=DirichletPrior(self.alpha),
            observations=(links,),
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("links", "unknown"):
            pairs = getattr(self, name)
            id_pairs = parse_id_pairs(name, [] if pairs is None else pairs)
            object.__setattr__(self, name, id_pairs.tolist())

    def count_hidden_parameters(self, corpus: Corpus) -> int:
        # Each (pair, topic) term costs about a tenth as much as a parameter.
        return len(self.links) * (1 + self.nonlinks) * self.k // 10

    def prior_means(self, corpus: Corpus) -> Estimates:
        return super().prior_means(corpus) | {"eta": self.eta_mean, "intercept": INTERCEPT_MEAN}

    def predict(self, fit: Fit, corpus: Corpus) -> pd.DataFrame:
        """Return the probability of a link from each new document (row) to each fitted one."""
        new_zbar, draws = infer_token_shares(fit, corpus), _select_link_draws(fit)
        total = sum(expit(intercept + (new_zbar * eta) @ zbar.T) for intercept, eta, zbar in draws)
        return pd.DataFrame(total / len(draws), corpus.ids, fit.labels("document"))

    def link_probabilities(self, fit: Fit, pairs: Any, level: float = 0.9) -> pd.DataFrame:
        """Estimate the probability of a link between pairs of fitted documents.

        Parameters
        ----------
        fit : Fit
        pairs : (n, 2) array-like
            Document ids.
        level : float, default 0.9
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            Columns `source`, `target`, `probability`, `lower` and `upper`.
        """
        ids = fit.labels("document")
        source, target = find_pair_rows("pairs", pairs, ids).T
        draws = np.array(
            [
                expit(intercept + (zbar[source] * zbar[target]) @ eta)
                for intercept, eta, zbar in _select_link_draws(fit)
            ]
        )  # (draw, pair)
        reported_draws = fit.mask_withheld_draws(draws[None], *LINK_QUANTITIES)
        lower, upper = compute_reported_interval(reported_draws, level)
        estimates = {"probability": draws.mean(axis=0), "lower": lower, "upper": upper}
        return pd.DataFrame({"source": ids[source], "target": ids[target], **estimates})


def _select_link_draws(fit: Fit) -> list[tuple[Floats, ...]]:
    """Return each draw's values of `LINK_QUANTITIES`."""
    draws = (fit.select_draws(name, MAX_PREDICTION_DRAWS) for name in LINK_QUANTITIES)
    return list(zip(*draws, strict=True))
