"""The document prior of the hierarchical Dirichlet process (Teh, Jordan, Beal and Blei 2006)."""

from dataclasses import replace

import numpy as np
import scipy
from scipy.special import digamma, gammaln

from zoo.components.base import InitialState
from zoo.components.document_priors.dirichlet import DirichletPrior
from zoo.components.mode import Mode
from zoo.components.stan_data import positive_data, simplex_data
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.protocols import Estimates, StanData
from zoo.numerics import kernels
from zoo.numerics.dirichlet_multinomial import MAX_LOG_STEP, MIN_SCALE_CURVATURE, compute_score

CONCENTRATION_RATE, GAMMA_RATE = 1.0, 0.1  # of their exponential priors
LOG_GAMMA_BOUNDS = -7, 10
MAX_SPARE_TOPICS = 3  # into which Stan pools the empty topics
MIN_ALPHA = 1e-8  # added to each concentration of theta in Stan


class HierarchicalPrior(DirichletPrior):
    """theta[d] ~ Dirichlet(concentration * weights), with weights ~ Dirichlet(gamma / max_topics).

    It holds only the topics of its initial mode, whose alpha is concentration * weights.
    `zoo.inference.em.topic_search` selects their number.

    Parameters
    ----------
    max_topics : int
    min_share : float
        The share of the tokens from which a topic is occupied.
    concentration, gamma : float or None
        None means learned.

    Attributes
    ----------
    spare_count : int
        The number of trailing topics that `add_spare_topics` added.
    """

    def __init__(
        self, max_topics: int, min_share: float, concentration: float | None, gamma: float | None
    ) -> None:
        super().__init__(None)
        self.max_topics, self.min_share = max_topics, min_share
        self.fixed_concentration, self.fixed_gamma = concentration, gamma
        self.spare_count = 0

    def initialize(self, state: InitialState) -> None:
        super().initialize(state)
        self.mode = replace(self.mode, alpha=self._apply_fixed_concentration(self.mode.alpha))
        # (topic,) expected numbers of tables in the Chinese restaurant franchise.
        self.tables = kernels.dirichlet.compute_table_moments(
            self.expected.counts,
            self.expected.squares,
            self.mode.alpha[None],
            self.expected.row_weights,
        )[0, 0]
        self.update_hyperparameters()

    def update_hyperparameters(self) -> None:
        self.gamma = self.fixed_gamma or estimate_gamma(self.tables, self.max_topics)

    def get_estimates(self) -> Estimates:
        return self._add_factors(super().get_estimates()) | {"topic_count": len(self.tables)}

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        return self._add_factors(super().draw_estimates(rng))

    def add_spare_topics(self, mode: Mode) -> Mode:
        """Return `mode` with empty topics appended, which share the weight of all unused ones.

        This prior must have been initialised from `mode`, and must then be from the result.
        """
        unused_count = self.max_topics - len(mode.alpha)
        self.spare_count = min(unused_count, MAX_SPARE_TOPICS)
        unused_weight = self.gamma * unused_count / self.max_topics / self.tables.sum()
        spare_alpha = mode.alpha.sum() * unused_weight / max(self.spare_count, 1)
        padding = (0, self.spare_count)
        return replace(
            mode,
            document_topic_counts=np.pad(mode.document_topic_counts, ((0, 0), padding)),
            topic_word_counts=np.pad(mode.topic_word_counts, (padding, (0, 0))),
            alpha=np.pad(mode.alpha, padding, constant_values=spare_alpha),
        )

    def build_stan_data(self) -> StanData:
        mode, counts = self.mode, self.mode.document_topic_counts
        occupied_count = len(mode.alpha) - self.spare_count
        pool_size = (self.max_topics - occupied_count) / max(self.spare_count, 1)
        pool_sizes = np.append(np.ones(occupied_count), np.full(self.spare_count, pool_size))
        base_measure = pool_sizes / self.max_topics
        weights_alpha, concentration = self.gamma * base_measure, float(mode.alpha.sum())
        return {
            "base_measure": base_measure,
            "min_share": self.min_share,
            "min_alpha": MIN_ALPHA,
            "concentration_rate": CONCENTRATION_RATE,
            "gamma_rate": GAMMA_RATE,
            **positive_data(
                "concentration", self.fixed_concentration, concentration, self.tables.sum()
            ),
            **positive_data("gamma", self.fixed_gamma, self.gamma, occupied_count),
            **simplex_data("weights", self.tables[None], weights_alpha, True, mode.certainty),
            **simplex_data("theta", counts, mode.alpha, True, mode.certainty),
        }

    def _update_alpha(self) -> tuple[Floats, Floats]:
        """Take a fixed-point step for the weights, and a Newton step for log(concentration)."""
        alpha, expected = self.mode.alpha, self.expected
        score, concentration = compute_score(expected, alpha[None]), alpha.sum()
        exposures = digamma(expected.counts.sum(axis=1) + concentration) - digamma(concentration)
        self.tables = np.maximum(score.gradient[0] + alpha * (expected.row_weights @ exposures), 0)
        prior_curvature = CONCENTRATION_RATE * concentration
        curvature = max(score.scale_curvature[0], MIN_SCALE_CURVATURE * score.diagonal.sum())
        step = (score.gradient.sum() + 1 - prior_curvature) / (curvature + prior_curvature)
        concentration *= np.exp(np.clip(step, -MAX_LOG_STEP, MAX_LOG_STEP))
        weights = normalise_rows(self.tables + self.gamma / self.max_topics)
        return self._apply_fixed_concentration(concentration * weights), score.diagonal[0] + 1

    def _apply_fixed_concentration(self, alpha: Floats) -> Floats:
        if self.fixed_concentration is None:
            return alpha
        return self.fixed_concentration * normalise_rows(alpha)

    def _add_factors(self, estimates: Estimates) -> Estimates:
        """Return `estimates` with gamma, and the weights and the concentration of its alpha."""
        alpha = self._apply_fixed_concentration(np.asarray(estimates["alpha"]))
        return estimates | {
            "alpha": alpha,
            "weights": normalise_rows(alpha),
            "concentration": self.fixed_concentration or float(alpha.sum()),
            "gamma": self.gamma,
        }


def estimate_gamma(tables: Floats, max_topics: int) -> float:
    """Return gamma at the posterior mode of its logarithm.

    The (topic,) `tables`, padded with zeros, are Dirichlet-multinomial(gamma / `max_topics`).
    """

    def compute_loss(log_gamma: float) -> float:
        gamma = np.exp(log_gamma)
        log_likelihood = (gammaln(tables + gamma / max_topics) - gammaln(gamma / max_topics)).sum()
        log_likelihood -= gammaln(tables.sum() + gamma) - gammaln(gamma)
        return float(GAMMA_RATE * gamma - log_gamma - log_likelihood)

    return float(np.exp(scipy.optimize.fminbound(compute_loss, *LOG_GAMMA_BOUNDS, xtol=1e-3)))
