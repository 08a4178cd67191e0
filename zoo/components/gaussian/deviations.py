"""Approximate inference for the deviations of topics' logits between a covariate's levels.

Given a (topic, word) cell's total count, its split among the levels is multinomial, with
probabilities q[a] proportional to offset[a, topic] * exp(deviation[a, topic, word]). That
conditional likelihood does not involve the topics themselves. Arrays are (level, topic, word).
"""

import numpy as np
import scipy

from zoo.components.gaussian.logits import GaussianApproximation
from zoo.components.gaussian.scales import ScaleParameters
from zoo.core.arrays import Floats
from zoo.core.protocols import StanData

SCALE_NAMES = "level_sd", "interaction_sd"
CONTENT_PRIORS = {"level_sd": (0.3, 0.75), "interaction_sd": (0.2, 0.75)}
MAX_NEWTON_STEP = 1
MAX_VARIANCE_FACTOR = 4  # by which one update changes a prior variance
MIN_SIZE = 1e-3  # tokens of a topic in a level, so that its offset is positive


class LevelDeviations:
    """deviation[a, k] = shared[a] + interaction[a, k], with normal priors, centred over the levels.

    Parameters
    ----------
    scales : ScaleParameters
        Must include `SCALE_NAMES`.
    shape : (int, int, int)
        The numbers of levels, topics and words.

    Attributes
    ----------
    shared : (level, 1, word) array
    interaction : array
    split : array
        q, which sums to 1 over the levels.
    totals : (topic, word) array
        The counts of the last update, summed over the levels.
    """

    def __init__(self, scales: ScaleParameters, shape: tuple[int, int, int]) -> None:
        self.scales, self.level_count = scales, shape[0]
        self.shared = np.zeros((shape[0], 1, shape[2]), np.float32)
        self.interaction = np.zeros(shape, np.float32)
        self.offsets = np.ones((*shape[:2], 1), np.float32)
        self.split = self._compute_split(self.interaction)

    def update_deviations(self, counts: Floats) -> None:
        """Update the offsets, and take one clipped Newton step, given expected `counts`."""
        self.totals = counts.sum(axis=0)
        sizes, expected_sizes = counts.sum(axis=2), np.vecdot(self.split, self.totals)
        factors = ((sizes + MIN_SIZE) / (expected_sizes + MIN_SIZE))[..., None]
        self.offsets = _normalise_levels(self.offsets * factors) + np.float32(1e-12)
        split = _normalise_levels(self.split * factors)
        expected = self.totals * split
        gradient = counts - expected
        shared_precision, precision = self._get_prior_precisions()
        # 2 q (1 - q) bounds the curvature, diag(q) - q q', and equals it for two levels.
        steps = self._solve_newton(
            2 * expected * (1 - split),
            _sum_topics(gradient) - shared_precision * self.shared,
            gradient - precision * self.interaction,
        )
        for values, step in zip((self.shared, self.interaction), steps, strict=True):
            values += step.clip(-MAX_NEWTON_STEP, MAX_NEWTON_STEP)
            values -= values.mean(axis=0)
        self.split = self._compute_split(self.shared + self.interaction)

    def update_scales(self, certainty: Floats) -> None:
        """Take a step of Fisher scoring on each scale's log marginal likelihood.

        With reliabilities g = 1 - posterior variance / prior variance, the gradient in log(sd) is
        sum(mean^2) / sd^2 - sum(g), and the information is 2 sum(g^2) (MacKay 1992).

        Parameters
        ----------
        certainty : (topic, word) array
            From `ExpectedCounts.compute_contrast_certainties`.
        """
        shared_precision, precision = self._get_prior_precisions()
        # The information about one word's deviations in all topics is diag(own) + m m' / sum(m):
        # latent assignments blur their contrasts, but the word's total in each level is observed.
        curvature = self._compute_curvature()
        own, m = certainty * curvature, (1 - certainty) * curvature
        # With the interactions marginalised, it is diag(diagonal) + loadings loadings'.
        shrinkage = precision / (own + precision)
        norms = np.sqrt(_sum_topics(m * (1 + shrinkage * m / precision)) + 1e-20)
        diagonal, loadings = shrinkage * own, shrinkage * m / norms
        row_sums = diagonal + loadings * _sum_topics(loadings)
        shared_variance = 1 / (_sum_topics(row_sums) + shared_precision)
        reliabilities = (
            _sum_topics(row_sums) * shared_variance,
            (diagonal + np.square(loadings) - np.square(row_sums) * shared_variance) / precision,
        )
        means = self.shared, self.interaction
        for name, mean, values in zip(SCALE_NAMES, means, reliabilities, strict=True):
            self._update_scale(name, mean, values)

    def compute_leverage(self, certainty: Floats) -> Floats:
        """Return the change in log(q) for each token that is added to its cell."""
        distances = 1 - 2 * self.split + np.square(self.split).sum(axis=0)  # |indicator - q|^2
        return distances / (certainty * self._compute_curvature() + self._get_prior_precisions()[1])

    def draw_prior_split(self, certainty: Floats, rng: np.random.Generator) -> Floats:
        """Return q at the mode for a random prior mean, whose variance resampling does not show."""
        shared_noise, noise = (
            precision**0.5 * rng.standard_normal(values.shape, np.float32)
            for precision, values in zip(
                self._get_prior_precisions(), (self.shared, self.interaction), strict=True
            )
        )
        steps = self._solve_newton(certainty * self._compute_curvature(), shared_noise, noise)
        return self._compute_split(self.shared + self.interaction + sum(steps))

    def compute_exposures(self) -> Floats:
        """Return the (topic, word) mean of exp(deviation) over a topic's tokens, up to a factor."""
        return (self.offsets * np.exp(self.shared + self.interaction)).sum(axis=0)

    def build_stan_data(self, certainty: Floats) -> StanData:
        """Return the variables of stan/data/content.stan, other than the documents' levels."""
        contrasts = scipy.linalg.helmert(self.level_count)  # (contrast, level), orthonormal
        shared_precision, precision = self._get_prior_precisions()
        shared, interaction = (
            np.tensordot(contrasts, values, 1) for values in (self.shared, self.interaction)
        )
        curvature = np.tensordot(np.square(contrasts), self._compute_curvature(), 1)
        shared_curvature = _sum_topics(curvature * precision / (curvature + precision))
        curvature *= certainty
        # At the mode, the likelihood's gradient is the opposite of the prior's.
        shared_information = (shared_curvature + shared_precision) * shared
        information = curvature * (shared + interaction) + precision * interaction
        data: StanData = {"LevelContrasts": contrasts.T}
        data |= GaussianApproximation(shared_curvature, shared_information, shared).build_walk_data(
            "level_effects"
        )
        data |= GaussianApproximation(curvature, information, shared + interaction).build_walk_data(
            "deviations"
        )
        for name, values in zip(SCALE_NAMES, (shared, interaction), strict=True):
            data |= self.scales.build_stan_data(values.size // 2, name)
        return data

    def _get_prior_precisions(self) -> tuple[float, float]:
        return float(self.scales["level_sd"] ** -2), float(self.scales["interaction_sd"] ** -2)

    def _compute_split(self, deviations: Floats) -> Floats:
        return _normalise_levels(self.offsets * np.exp(deviations))

    def _compute_curvature(self) -> Floats:
        """Return a diagonal curvature whose trace over the centred deviations is exact."""
        factor = self.level_count / (self.level_count - 1)
        return factor * self.totals * self.split * (1 - self.split)

    def _solve_newton(
        self, curvature: Floats, shared_gradient: Floats, gradient: Floats
    ) -> tuple[Floats, Floats]:
        """Return the steps of `shared` and `interaction`, for the likelihood's `curvature`."""
        shared_precision, precision = self._get_prior_precisions()
        variance = 1 / (curvature + precision)
        reliability = curvature * variance
        shared_step = (shared_gradient - _sum_topics(reliability * gradient)) / (
            shared_precision + precision * _sum_topics(reliability)
        )
        return shared_step, variance * gradient - reliability * shared_step

    def _update_scale(self, name: str, means: Floats, reliabilities: Floats) -> None:
        dimension_ratio = 1 - 1 / self.level_count  # of the centred values to the cells
        weight = dimension_ratio * float(np.square(reliabilities).sum()) + 1e-9
        variance = self.scales[name] ** 2
        gradient = np.square(means).sum() / variance - dimension_ratio * reliabilities.sum()
        factor = np.clip(1 + gradient / weight, 1 / MAX_VARIANCE_FACTOR, MAX_VARIANCE_FACTOR)
        target = variance * float(factor)

        def compute_log_evidence() -> float:
            sd = self.scales[name]
            return float(-weight * (np.log(sd) + target / (2 * sd**2)))

        self.scales.optimise_scales((name,), compute_log_evidence)


def _sum_topics(values: Floats) -> Floats:
    return values.sum(axis=1, keepdims=True)


def _normalise_levels(weights: Floats) -> Floats:
    return weights / weights.sum(axis=0)
