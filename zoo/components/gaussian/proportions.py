"""The posterior of documents' logits, whose counts come from latent token assignments.

Latent assignments leave a logit less precise than its expected count implies. Treating the counts
as observed would shrink the estimated spread, the shares and the correlations towards neutral.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from zoo.components.gaussian.logits import (
    MIN_PSEUDO_COUNT,
    GaussianApproximation,
    LogitPosterior,
    LogitPrior,
    compute_leverage,
)
from zoo.components.gaussian.random_walk import RandomWalk
from zoo.core.arrays import Floats
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights

MIN_LOCAL_CERTAINTY = 0.02  # so that a large variance always raises the curvature
MAX_VARIANCE_RATIO = 10  # to the step's; a document's only topic has neither cavity nor certainty
# The expansions in a logit's variance hold for large counts. These constants limit them for small
# ones, and minimise the bias of the spread over the simulators' corpora. With a TAIL_CURVATURE of
# 0.3 or less, the spread can diverge on short documents.
TAIL_CURVATURE = 0.45  # the gain in the log odds of certainty, per unit of variance
TAIL_TRUNCATION = 0.5  # 0 for a Gaussian posterior
LEVERAGE_TOKENS = 1.0  # the expected count below which the leverage is that of observed assignments


@dataclass(frozen=True)
class IndependentLogits(RandomWalk):
    """b[d, k] ~ Normal(origin[d, k], initial_sd), with a flat prior on each row's common shift."""

    def compute_posterior(
        self, approximation: GaussianApproximation, origin: Floats
    ) -> tuple[Floats, Floats]:
        mean, variance = super().compute_posterior(approximation, origin)
        shrinkage = variance / self.step_variances[0]
        shift_variance = self._compute_shift_variance(approximation.precision)
        return mean, variance + shrinkage**2 * shift_variance

    def update_hyperparameters(
        self,
        approximation: GaussianApproximation,
        origin: Floats,
        compute_origin_evidence: Callable[[], float] = float,
    ) -> None:
        """Take a damped step in log `initial_sd` towards the mode of the approximate evidence.

        The approximation's precision rises with the scale, so the mode overshoots the fixed point,
        and undamped steps can oscillate between the scale's bounds. The step size is about that of
        EM: the square of the logits' reliability, in a mean that omits empty documents.
        """
        previous_sd = self.scales[self.initial_sd]
        reliability = previous_sd**2 * self.compute_origin_precision(approximation)
        weights = approximation.weights * reliability
        step_size = float((weights * reliability).sum() / (weights.sum() + 1e-30)) ** 2
        super().update_hyperparameters(approximation, origin, compute_origin_evidence)
        if isinstance(name := self.initial_sd, str):
            self.scales.values[name] = previous_sd * (self.scales[name] / previous_sd) ** step_size

    def draw_single_deviation(self, precision: Floats, rng: np.random.Generator) -> Floats:
        sds = np.sqrt(self._compute_shift_variance(precision))
        shifts = np.broadcast_to(rng.normal(0, sds), precision.shape)
        return self.draw_deviations(precision, shifts, np.arange(1), rng)[0]

    def _compute_shift_variance(self, precision: Floats) -> Floats:
        """Return the (1, document, 1) variance of the shift. It is bounded for empty documents."""
        variance = self.step_variances[0]
        total = (precision / (1 + variance * precision)).sum(axis=-1, keepdims=True)
        return 1 / np.maximum(total, 1 / variance)


class ProportionLogits(LogitPosterior):
    """The (1, document, topic) logits of theta."""

    step_size = 1.0

    def __init__(self, prior: LogitPrior, mean: Floats) -> None:
        super().__init__(prior, mean)
        self._weights, self._leverage = self.probabilities, self.variance

    def set_certainty(self, expected: ExpectedCounts) -> None:
        """Set `certainty` for the next `update_logits`.

        The certainty rises with the logit, so its posterior mean is above its value at the mean.
        """
        local = np.maximum(expected.compute_contrast_certainties(), MIN_LOCAL_CERTAINTY)
        odds = local * np.exp(np.minimum(TAIL_CURVATURE * self.variance[0], 20))
        self.certainty = odds / (1 - local + odds)

    def update_logits(self, counts: Floats, origin: Floats) -> None:
        """Take one clipped Newton step, and update the moments that the E-step needs.

        To first order in the variance v, a token's topic has the weight exp(mean + v / 2), and
        E[theta] is proportional to weight * exp(-weight * v).
        """
        self.counts, self.origin = np.ascontiguousarray(counts, float), origin
        buffers = np.empty((2, *self.mean.shape))
        variance, precision = self._step_rows(slice(0, len(origin)), buffers), buffers[0]
        rates = self.totals * self.probabilities
        # Replace the step's curvature by the logit's own.
        cavity = np.maximum(1 / variance - precision, 1e-9)
        variance = np.minimum(1 / (cavity + self.certainty * rates), MAX_VARIANCE_RATIO * variance)
        self.variance = (self.variance + variance) / 2
        missing = (1 - self.certainty) * rates * LEVERAGE_TOKENS / (LEVERAGE_TOKENS + rates)
        leverage = np.sqrt(1 + 2 * self.variance) - 1
        self._leverage = compute_leverage(leverage / (1 + leverage * missing))
        gap = np.log1p(TAIL_TRUNCATION * self.variance) / (2 * TAIL_TRUNCATION)
        self._weights = softmax(self.mean + gap, axis=-1)
        weights = self._weights * np.exp(-self._weights * self._leverage)
        self.probabilities = weights / weights.sum(axis=-1, keepdims=True)

    def get_weights(self) -> TopicWeights:
        """Return the (document, topic) weights for the next E-step."""
        return TopicWeights(self._weights[0], self._leverage[0], MIN_PSEUDO_COUNT)
