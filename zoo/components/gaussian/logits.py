"""Gaussian approximate inference for the logits of multinomial distributions.

Arrays are (period, row, outcome) unless stated otherwise. For topics, a row is a topic and an
outcome is a word. For proportions, a row is a document and an outcome is a topic.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from zoo.components.stan_data import build_start_data
from zoo.core.arrays import Floats, Ints
from zoo.core.protocols import Estimates, StanData

MAX_NEWTON_STEP = 2  # in each logit
MIN_CERTAINTY = 0.6  # in a Newton step, which could otherwise diverge, and for Stan's topics
MIN_PSEUDO_COUNT = 0.1  # a logit's prior has at least the precision of this count
CONSERVATIVE_ITERATIONS = 4
MIN_WARP_SCALE = 1e-3
ALL = slice(None)


@dataclass(frozen=True)
class GaussianApproximation:
    """An independent likelihood for each logit b: exp(information * b - precision * b^2 / 2).

    Attributes
    ----------
    precision, information : (period, row, outcome) arrays
    logits : (period, row, outcome) array
        Near the point of expansion.
    weights : float or array
        Broadcastable to (row, outcome). They multiply each path's term in the log evidence.
    """

    precision: Floats
    information: Floats
    logits: Floats
    weights: Floats | float = 1

    def build_walk_data(self, name: str) -> StanData:
        """Return the data of the Stan function walk_path_jacobian, with the prefix `name`."""
        precision, information = (
            np.hstack(list(values)) for values in (self.precision, self.information)
        )
        return build_start_data(name, precision=precision, information=information)

    def build_row_data(self, name: str, prior_variance: Floats | float) -> StanData:
        """Return the data of the Stan function logit_rows_jacobian, for the only period.

        Parameters
        ----------
        name : str
            The prefix of the variables.
        prior_variance : float or (row, 1) array
            Of a logit.
        """
        precision = self.precision[0].astype(float)
        # The warp's slope in the left tail is scale / gate, about the ratio of the prior's standard
        # deviation to the posterior's.
        scale = np.sqrt(prior_variance * precision) + MIN_WARP_SCALE
        gate = -np.expm1(-scale)
        return self.build_walk_data(name) | build_start_data(
            name,
            warp_centre=scale + np.log(gate),
            warp_slope=scale / gate / 2,
            warp_scale=scale,
            shift_mean=logsumexp(self.logits[0].astype(float), axis=-1),
            shift_precision=(precision + 1 / prior_variance).sum(axis=-1),
        )


class LogitPrior(ABC):
    """A Gaussian prior on logits, whose mean in every period is a (row, outcome) `origin`."""

    @abstractmethod
    def compute_posterior(
        self, approximation: GaussianApproximation, origin: Floats
    ) -> tuple[Floats, Floats]:
        """Return the (period, row, outcome) posterior means and marginal variances."""

    @abstractmethod
    def compute_origin_precision(self, approximation: GaussianApproximation) -> Floats:
        """Return the (row, outcome) precision of the origin's marginal likelihood."""

    @abstractmethod
    def draw_deviations(
        self,
        precision: Floats,
        origin_deviations: Floats,
        periods: Ints,
        rng: np.random.Generator,
    ) -> Floats:
        """Return (draw, period, row, outcome) posterior draws, minus the posterior mean.

        Parameters
        ----------
        precision : (period, row, outcome) array
            Of the likelihood, in every period.
        origin_deviations : (draw, row, outcome) array
            Draws of the origin, minus its mean. They determine the number of draws, and the dtype.
        periods : array
            The increasing indices of the periods to draw.
        rng : Generator
        """

    @abstractmethod
    def update_hyperparameters(
        self,
        approximation: GaussianApproximation,
        origin: Floats,
        compute_origin_evidence: Callable[[], float] = float,
    ) -> None:
        """Estimate the prior's scales from the marginal likelihood.

        Parameters
        ----------
        approximation : GaussianApproximation
        origin : (row, outcome) array
        compute_origin_evidence : callable, optional
            Returns the term that an estimated origin adds to the log marginal likelihood, at the
            current scales. By default it is 0.
        """

    @abstractmethod
    def build_stan_data(
        self, name: str, approximation: GaussianApproximation, origin: Floats
    ) -> StanData:
        """Return the Stan data of the prior's scales, and of the quantity `name`."""

    def get_estimates(self) -> Estimates:
        """Return the point estimates of the prior's parameters, other than its scales."""
        return {}

    def draw_estimates(self, rng: np.random.Generator, is_resampled: bool = False) -> Estimates:
        """Return a draw of the prior's parameters, including its learned scales.

        Parameters
        ----------
        rng : Generator
        is_resampled : bool
            As for `ScaleParameters.draw_scales`.
        """
        return self.get_estimates()

    def draw_single_deviation(self, precision: Floats, rng: np.random.Generator) -> Floats:
        """Return one (period, row, outcome) result of `draw_deviations`, for a known origin."""
        origin_deviations = np.zeros((1, *precision.shape[1:]))
        return self.draw_deviations(precision, origin_deviations, np.arange(len(precision)), rng)[0]


class LogitPosterior:
    """A Laplace approximation to the posterior of logits, given multinomial counts.

    Parameters
    ----------
    prior : LogitPrior
    mean : (period, row, outcome) array
        The initial logits. All state has their dtype.

    Attributes
    ----------
    mean, variance, probabilities : (period, row, outcome) arrays
    certainty : (row, outcome) array
        The fraction of the complete-data information that remains with latent token assignments.
        Its owner sets it before each update.
    origin_gradient, origin_precision : (row, outcome) arrays
        Of the log marginal likelihood with respect to the origin, at the last update.
    """

    # The curvature of a word's logits in all topics together is that of observed assignments. So a
    # full step would overshoot, and oscillate under EM's extrapolation.
    step_size = MIN_CERTAINTY

    def __init__(self, prior: LogitPrior, mean: Floats) -> None:
        self.prior, self.mean, self.variance = prior, mean.copy(), np.zeros_like(mean)
        self.probabilities = softmax(self.mean, axis=-1)
        self.certainty: Floats = np.ones(mean.shape[1:])
        self.totals = np.zeros((*mean.shape[:2], 1), mean.dtype)
        self.origin_gradient, self.origin_precision = np.zeros((2, *mean.shape[1:]))

    def update_logits(self, counts: Floats, origin: Floats) -> None:
        """Take one clipped Newton step, given expected `counts` and the prior mean `origin`.

        For a Gaussian, log E[exp(logit)] is mean + variance / 2. A small count truncates the
        posterior's upper tail, so the probabilities use log(1 + variance) / 2.
        """
        from zoo.numerics.kernels.logits import update_probabilities

        self.counts, self.origin = counts, origin.astype(self.mean.dtype)
        buffers = np.empty((2, *self.mean[:, :1].shape), self.mean.dtype)
        for rows in self.split_rows():
            variance, weights = self._step_rows(rows, buffers), buffers[0]
            np.subtract(self.mean[:, rows], self.mean[:, rows].max(axis=-1)[..., None], out=weights)
            np.exp(weights, out=weights)
            update_probabilities(self.variance, self.probabilities, rows.start, variance, weights)
            del variance  # so that the next row reuses its memory

    def split_rows(self) -> list[slice]:
        """Return one slice for each row.

        That bounds the temporary arrays, and gives each topic its own basis in a Gaussian process.
        """
        return [slice(row, row + 1) for row in range(self.mean.shape[1])]

    def build_approximation(
        self,
        certainty: Floats,
        rows: slice = ALL,
        outcomes: slice | Ints = ALL,
        is_damped: bool = False,
    ) -> GaussianApproximation:
        """Return a second-order expansion of the multinomial log likelihood around `mean`.

        Parameters
        ----------
        certainty : (row, outcome) array
            Multiplies the diagonal curvature. The gradient is exact.
        rows, outcomes : indices
            The part of the logits to expand.
        is_damped : bool
            Whether a count above its expectation raises the curvature, as in a Newton step.
            Otherwise the curvature is the Fisher information.
        """
        index = ALL, rows, outcomes
        counts, mean = self.counts[index], self.mean[index]
        precision = self.totals[:, rows] * self.probabilities[index]
        information = counts - precision
        if is_damped:
            precision += np.maximum(information, 0) / 2
        precision *= certainty[rows, outcomes].astype(precision.dtype)
        information += precision * mean
        return GaussianApproximation(precision, information, mean)

    def build_stan_approximation(
        self, certainty: Floats, is_conservative: bool
    ) -> GaussianApproximation:
        """Return the damped `build_approximation` that scales Stan's parameters.

        Parameters
        ----------
        certainty : (row, outcome) array
        is_conservative : bool
            Whether the curvature is averaged over its own posterior. With the curvature at the
            mean, a draw for one of thousands of rare words would dominate each topic, and ADVI
            would diverge.
        """
        local = self.build_approximation(certainty, is_damped=True)
        averaged, variance = local, self.variance.astype(float)
        correction = np.log1p(variance)
        for _ in range(CONSERVATIVE_ITERATIONS * is_conservative):
            increment = local.precision * np.expm1((variance - correction) / 2)
            averaged = GaussianApproximation(
                local.precision + increment, local.information + increment * self.mean, local.logits
            )
            variance = (variance + self.prior.compute_posterior(averaged, self.origin)[1]) / 2
        return averaged

    def _step_rows(self, rows: slice, buffers: Floats) -> Floats:
        """Update the mean of `rows`. Return the posterior variance under the step's curvature.

        The (2, period, row, outcome) `buffers` receive the step's precision and information.
        """
        from zoo.numerics.kernels.logits import apply_step, expand_likelihood

        mean, origin = self.mean[:, rows], self.origin[rows]
        certainty = np.maximum(self.certainty[rows], MIN_CERTAINTY).astype(mean.dtype, order="C")
        block = buffers[0], buffers[1]
        state = self.counts, self.probabilities, self.mean
        expand_likelihood(*state, rows.start, origin, certainty, self.totals, *block)
        approximation = GaussianApproximation(*block, mean)
        target, variance = self.prior.compute_posterior(approximation, origin)
        self.origin_precision[rows] = self.prior.compute_origin_precision(approximation)
        limits = np.float32(self.step_size), np.float32(MAX_NEWTON_STEP)
        apply_step(self.mean, rows.start, *block, target, *limits, self.origin_gradient)
        return variance


def compute_leverage(variance: Floats) -> Floats:
    """Return the change in a logit of posterior `variance` for each token added to its count."""
    return np.minimum(variance, 1 / MIN_PSEUDO_COUNT)
