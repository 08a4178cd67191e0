"""A Gaussian random walk on logits, for stan/functions/random_walk.stanfunctions."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from zoo.components.gaussian.logits import GaussianApproximation, LogitPrior
from zoo.components.gaussian.scales import Scale, ScaleParameters, build_constant_data
from zoo.core.arrays import Floats, Ints
from zoo.core.protocols import Estimates, StanData

MIN_STEP_VARIANCE = 1e-20  # so that its reciprocal is finite in single precision


@dataclass(frozen=True)
class RandomWalk(LogitPrior):
    """b[0] ~ Normal(origin, initial_sd), and b[t] ~ Normal(b[t - 1], step_sd * sqrt(elapsed)).

    This is the state-space prior of Blei and Lafferty (2006). With one period it is an independent
    normal prior. Its posterior is computed by a backward information filter and a forward pass.

    Attributes
    ----------
    scales : ScaleParameters
    initial_sd, step_sd : str or float
        A name in `scales`, or a constant.
    elapsed : (period - 1,) array
        The time between consecutive periods.
    centred : bool
        Whether the likelihood is invariant to a row's common shift, as softmax is.
    """

    scales: ScaleParameters
    initial_sd: Scale
    step_sd: Scale = 0
    elapsed: Floats = field(default_factory=lambda: np.empty(0))
    centred: bool = True

    @property
    def step_variances(self) -> Floats:
        """The (period,) variances of the steps, of which the first is from the origin."""
        initial_sd, step_sd = self.scales[self.initial_sd], self.scales[self.step_sd]
        return np.append(initial_sd**2, step_sd**2 * self.elapsed).clip(MIN_STEP_VARIANCE)

    def compute_posterior(
        self, approximation: GaussianApproximation, origin: Floats
    ) -> tuple[Floats, Floats]:
        variance = self._compute_conditional_variances(approximation.precision)
        step_variances = self.step_variances.tolist()
        mean = _propagate_information(approximation.information, variance, step_variances)
        previous_mean, previous_variance = origin, np.zeros_like(variance[0])
        for t, step_variance in enumerate(step_variances):
            shrinkage = variance[t] / step_variance
            mean[t] *= variance[t]
            mean[t] += shrinkage * previous_mean
            variance[t] += shrinkage**2 * previous_variance
            previous_mean, previous_variance = mean[t], variance[t]
        return mean, variance

    def compute_origin_precision(self, approximation: GaussianApproximation) -> Floats:
        precision = np.zeros_like(approximation.precision[0])
        for t, step_variance in reversed(list(enumerate(self.step_variances.tolist()))):
            precision += approximation.precision[t]
            precision /= 1 + step_variance * precision
        return precision

    def draw_deviations(
        self,
        precision: Floats,
        origin_deviations: Floats,
        periods: Ints,
        rng: np.random.Generator,
    ) -> Floats:
        """Sample the posterior's Markov chain, with the other periods marginalised."""
        variances = self._compute_conditional_variances(precision)
        previous, step_variances = origin_deviations, self.step_variances.tolist()
        draws = np.empty((len(previous), len(periods), *previous.shape[1:]), previous.dtype)
        for index, (start, end) in enumerate(zip([-1, *periods], periods, strict=False)):
            slope, variance = np.ones_like(variances[0]), np.zeros_like(variances[0])
            for t in range(start + 1, end + 1):
                shrinkage = variances[t] / step_variances[t]
                slope, variance = shrinkage * slope, shrinkage**2 * variance + variances[t]
            noise = rng.standard_normal(previous.shape, previous.dtype)
            draws[:, index] = previous = slope * previous + np.sqrt(variance) * noise
        return draws

    def update_hyperparameters(
        self,
        approximation: GaussianApproximation,
        origin: Floats,
        compute_origin_evidence: Callable[[], float] = float,
    ) -> None:
        information = approximation.information - approximation.precision * origin
        weights = np.broadcast_to(approximation.weights, origin.shape)

        def compute_log_evidence() -> float:
            variances = self._compute_conditional_variances(approximation.precision)
            step_variances = self.step_variances
            shrinkage = variances / step_variances[:, None, None]
            future_information = _propagate_information(
                information, variances, step_variances.tolist()
            )
            terms = np.log(shrinkage) + future_information**2 * variances
            deviance = -(weights * terms.sum(axis=0)).sum()
            if self.centred:
                # A row's common shift is unobserved. Marginalising it divides the determinant by
                # the precision-weighted harmonic mean of 1 + step variance * future precision.
                marginal = weights * (1 - shrinkage) + 1e-200
                ratios = marginal.sum(axis=-1) / (marginal / shrinkage).sum(axis=-1)
                deviance += np.log(ratios).sum(axis=0) @ weights.min(axis=-1)
            return float(compute_origin_evidence() - deviance / 2)

        self.scales.optimise_scales((self.step_sd, self.initial_sd), compute_log_evidence)

    def draw_estimates(self, rng: np.random.Generator, is_resampled: bool = False) -> Estimates:
        return self.scales.draw_scales((self.step_sd, self.initial_sd), rng, is_resampled)

    def build_stan_data(
        self, name: str, approximation: GaussianApproximation, origin: Floats
    ) -> StanData:
        logit_count = approximation.precision.size if len(origin) == 1 else origin.size
        data = self.scales.build_stan_data(logit_count, self.initial_sd, self.step_sd)
        data |= build_constant_data(name, self.initial_sd)
        if self.centred and not self.step_sd:  # static logits
            return data | approximation.build_row_data(name, self.step_variances[0])
        return data | approximation.build_walk_data(name)

    def _compute_conditional_variances(self, precision: Floats) -> Floats:
        """Return Var[b[t] | b[t - 1], data], by marginalising the periods from the last.

        Its ratio to the step's variance is the shrinkage: the slope of E[b[t]] on b[t - 1].
        """
        variances, message = np.empty(precision.shape, precision.dtype), np.zeros_like(precision[0])
        for t, step_variance in reversed(list(enumerate(self.step_variances.tolist()))):
            message += precision[t]
            np.reciprocal(message + 1 / step_variance, out=variances[t])
            message *= variances[t] / step_variance
        return variances


def _propagate_information(
    information: Floats, variances: Floats, step_variances: list[float]
) -> Floats:
    """Return the information about each b[t] from its own period and the later ones."""
    future_information = information.copy()
    for t in range(len(information) - 1, 0, -1):
        future_information[t - 1] += variances[t] / step_variances[t] * future_information[t]
    return future_information
