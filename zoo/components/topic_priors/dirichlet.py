"""Topics with a symmetric Dirichlet prior."""

from dataclasses import replace

import numpy as np

from zoo.components.base import InitialState, TopicPrior
from zoo.components.stan_data import build_topic_data
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.core.protocols import Estimates, StanData
from zoo.numerics.dirichlet_multinomial import (
    compute_log_beta_sd,
    draw_approximation_error,
    update_topic_concentration,
)
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights
from zoo.numerics.stratified import draw_stratified_gammas

MIN_SEPARATION = 0.01  # of c - p in `draw_topic_ratios`, relative to its maximum


class DirichletTopics(TopicPrior):
    """phi[k] ~ Dirichlet(beta).

    Parameters
    ----------
    beta : float or None
        None means learned.
    """

    def __init__(self, beta: float | None) -> None:
        self.beta = beta

    def initialize(self, state: InitialState) -> None:
        self.mode = state.mode
        self.certainties: Floats | float = 1

    def m_step(self, expected: ExpectedCounts) -> None:
        self.expected, self.certainties = expected, expected.compute_certainties()
        beta = self.mode.beta
        if self.beta is None:
            beta, self.curvature = update_topic_concentration(beta, expected)
            self.log_beta_sd: float | None = None  # computed for the first draw
        self.mode = replace(
            self.mode, topic_word_counts=expected.counts.T, beta=beta, certainty=expected.certainty
        )

    def get_weights(self) -> TopicWeights:
        return self.compute_pooled_weights(self.mode.topic_word_counts)

    def compute_pooled_weights(self, topic_word_counts: Floats) -> TopicWeights:
        # The leverage has the Onsager correction, as in `build_document_weights`.
        beta = float(self.mode.beta)
        leverage = 1 / (self.certainties * topic_word_counts.T + beta)
        return TopicWeights(normalise_rows(topic_word_counts + beta).T, leverage, beta)

    def draw_topic_ratios(self, rng: np.random.Generator, draw_count: int, periods: Ints) -> Floats:
        """Draw Gamma(s + beta) / (s + beta), for each cell's effective count s.

        A word's total is observed, but its split among the topics is not. If topic k has the count
        n and the fraction p of the word, and c = sum(r^2) / n, then the Fisher information gives
        1 / s = (p + (1 - p)^2 / (c - p)) / n. With certain assignments c is 1, and s is n.
        """
        counts, squares = self.expected.counts + 1e-12, self.expected.squares  # (word, topic)
        fractions = normalise_rows(counts)
        separation = np.maximum(squares / counts - fractions, MIN_SEPARATION * (1 - fractions))
        effective_counts = counts / (fractions + (1 - fractions) ** 2 / (separation + 1e-12))
        # A count that may be 0 leaves the prior's long lower tail, so s is discounted by about the
        # probability of that.
        effective_counts *= -np.expm1(-effective_counts / np.maximum(1 - squares / counts, 1e-6))
        shapes = (effective_counts + self.mode.beta).T
        return draw_stratified_gammas(rng, shapes, draw_count)[:, None]

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        if self.beta is not None:
            return {"beta": self.mode.beta}
        self.log_beta_sd = self.log_beta_sd or compute_log_beta_sd(self.expected, self.curvature)
        error = rng.normal(0, self.log_beta_sd) + draw_approximation_error(rng, self.mode.certainty)
        return {"beta": self.mode.beta * np.exp(error)}

    def get_estimates(self) -> Estimates:
        return {"phi": self.mode.phi, "beta": self.mode.beta}

    def build_stan_data(self) -> StanData:
        return build_topic_data(self.mode, self.beta)
