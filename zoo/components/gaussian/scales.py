"""A model's standard deviations and length scales, each fixed or with a log-normal prior."""

from collections.abc import Callable, Mapping
from itertools import combinations

import numpy as np

from zoo.components.stan_data import positive_data
from zoo.core.arrays import Floats
from zoo.core.hyperpriors import LogNormalPrior
from zoo.core.protocols import Estimates, StanData

Scale = str | float  # the name of a parameter in `ScaleParameters`, or a constant
# The median and log standard deviation of each prior.
ScalePriors = Mapping[str, tuple[float, float]]
CONTRAST_PRIOR, SPREAD_PRIOR = {"contrast": (2, 0.5)}, {"spread": (1.5, 0.5)}
RANDOM_WALK_PRIORS = (
    CONTRAST_PRIOR | {"drift": (0.1, 0.75), "share_drift": (0.2, 0.75)} | SPREAD_PRIOR
)
MAX_ABS_Z_SCORE = 3  # of an estimate's logarithm, under its prior
# Of Newton's method on those z-scores.
MAX_NEWTON_ITERATIONS, MAX_NEWTON_STEP, NEWTON_TOLERANCE, DIFFERENCE_STEP = 8, 1.0, 0.1, 0.03


class ScaleParameters:
    """Positive parameters with the priors scale ~ LogNormal(log(median), log_sd).

    Indexing by a name returns the current value. Indexing by a constant returns the constant.

    Parameters
    ----------
    priors : mapping
        (median, log_sd) for each name.
    fixed_values : mapping
        For each name, its value, or None if it is learned.

    Attributes
    ----------
    values : dict
        The current value for each name. A learned one starts at its prior median.
    """

    def __init__(self, priors: ScalePriors, fixed_values: Mapping[str, float | None]) -> None:
        self.priors, self.fixed_values = priors, fixed_values
        self.values = {name: fixed_values[name] or median for name, (median, _) in priors.items()}
        # The z-scores' posterior covariance, for each group of names that is estimated jointly.
        self._covariances: dict[tuple[str, ...], Floats] = {}

    def __getitem__(self, scale: Scale) -> float:
        return self.values[scale] if isinstance(scale, str) else scale

    def optimise_scales(
        self, scales: tuple[Scale, ...], compute_log_evidence: Callable[[], float]
    ) -> None:
        """Set the learned `scales` to the joint posterior mode of their logarithms.

        Parameters
        ----------
        scales : tuple of str or float
            Constants and fixed scales are ignored.
        compute_log_evidence : callable
            Returns the log marginal likelihood at the current `values`.
        """
        if not (names := self._select_learned(scales)):
            return
        medians, log_sds = np.array([self.priors[name] for name in names]).T

        def set_values(z_scores: Floats) -> None:
            values = medians * np.exp(log_sds * z_scores)
            self.values.update(zip(names, values.tolist(), strict=True))

        def compute_loss(z_scores: Floats) -> float:
            set_values(z_scores)
            return float(z_scores @ z_scores / 2 - compute_log_evidence())

        start = np.log([self.values[name] for name in names] / medians) / log_sds
        mode, self._covariances[names] = _minimise_loss(compute_loss, start)
        set_values(mode)

    def draw_scales(
        self, scales: tuple[Scale, ...], rng: np.random.Generator, is_resampled: bool = False
    ) -> Estimates:
        """Return a draw of the learned `scales` from the Laplace approximation, by name.

        Parameters
        ----------
        scales : tuple of str or float
            As passed to `optimise_scales`. Before that call, the approximation is the prior.
        rng : Generator
        is_resampled : bool
            Whether the values are a bootstrap replicate's. They then have the likelihood's part of
            the posterior covariance V, and the draw adds only the prior's part, V @ V.
        """
        names = self._select_learned(scales)
        covariance = self._covariances.get(names, np.eye(len(names)))
        root = covariance if is_resampled else np.linalg.cholesky(covariance)
        z_scores = root @ rng.standard_normal(len(names))
        return {
            name: self.values[name] * np.exp(self.priors[name][1] * z_score)
            for name, z_score in zip(names, z_scores, strict=True)
        }

    def compute_prior_means(self) -> dict[str, float]:
        """Return each learned scale's prior mean, median * exp(log_sd^2 / 2)."""
        return {
            name: median * np.exp(log_sd**2 / 2)
            for name, (median, log_sd) in self.priors.items()
            if self.fixed_values[name] is None
        }

    def build_stan_data(self, logit_count: int, *scales: Scale) -> StanData:
        """Return the prior and the warm start of each name in `scales`.

        Parameters
        ----------
        logit_count : int
            The approximate number of logits that each scale governs.
        *scales : str or float
            Constants are ignored.
        """
        data: StanData = {}
        for name in (scale for scale in scales if isinstance(scale, str)):
            value = self.values[name]
            data |= positive_data(name, self.fixed_values[name], value, logit_count // 4)
            data |= LogNormalPrior(name, *self.priors[name]).build_stan_data()
        return data

    def _select_learned(self, scales: tuple[Scale, ...]) -> tuple[str, ...]:
        names = (scale for scale in scales if isinstance(scale, str))
        return tuple(name for name in names if self.fixed_values[name] is None)


def build_constant_data(name: str, scale: Scale) -> StanData:
    """Return the Stan variable NAME_sd if `scale` is a constant, and otherwise nothing."""
    return {} if isinstance(scale, str) else {f"{name}_sd": scale}


def _minimise_loss(compute_loss: Callable[[Floats], float], point: Floats) -> tuple[Floats, Floats]:
    """Return the minimum within `MAX_ABS_Z_SCORE`, and the inverse Hessian, by Newton's method."""
    loss, offsets = compute_loss(point), DIFFERENCE_STEP * np.eye(len(point))
    for _ in range(MAX_NEWTON_ITERATIONS):
        forward, backward = np.array(
            [[compute_loss(point + sign * offset) - loss for offset in offsets] for sign in (1, -1)]
        )
        gradient, differences = (forward - backward) / 2, np.diag(forward + backward)
        for i, j in combinations(range(len(point)), 2):
            change = compute_loss(point + offsets[i] + offsets[j]) - loss
            differences[i, j] = differences[j, i] = change - forward[i] - forward[j]
        # A variable that its bound holds is decoupled from the others.
        is_free = (np.abs(point) < MAX_ABS_Z_SCORE) | (point * gradient > 0)
        differences *= np.outer(is_free, is_free) | np.eye(len(point), dtype=bool)
        eigenvalues, axes = np.linalg.eigh(differences / DIFFERENCE_STEP**2)
        covariance = axes / np.maximum(np.abs(eigenvalues), 1) @ axes.T  # at most the prior's
        step = -covariance @ (is_free * gradient) / DIFFERENCE_STEP
        step /= max(np.abs(step).max() / MAX_NEWTON_STEP, 1)
        while True:
            proposal = np.clip(point + step, -MAX_ABS_Z_SCORE, MAX_ABS_Z_SCORE)
            if not np.abs(step).max() >= NEWTON_TOLERANCE:
                return proposal, covariance
            if (proposal_loss := compute_loss(proposal)) < loss:
                break
            step /= 2
        point, loss = proposal, proposal_loss
    return point, covariance
