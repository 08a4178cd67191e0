"""Beta and log-Fourier densities on the unit interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaln, digamma, logsumexp, softmax

from zoo.core.arrays import Floats

LOG_SHAPE_PRIOR_MEAN = float(np.log(3))  # the prior mean of log(a) and log(b)
MIN_NODES, NODES_PER_CYCLE = 200, 24


@dataclass(frozen=True)
class DensityFamily:
    """A family of densities for times t in (0, 1), with parameters `shape` of (term, topic).

        Beta:     p(t) = Beta(t | exp(shape[0]), exp(shape[1]))
        Fourier:  p(t) = exp(basis(t) @ shape) / Z, with Z by the midpoint rule

    Attributes
    ----------
    harmonics : int
        0 selects the Beta family.
    cycles : float, optional
        The number of periods in (0, 1). None selects a half-range cosine series.
    """

    harmonics: int = 0
    cycles: float | None = None

    @property
    def names(self) -> list[str]:
        """The label of each basis function."""
        if not self.harmonics:
            return ["log a", "log b"]
        if self.cycles is None:
            return [f"cos {j / 2:g}" for j in range(1, 2 * self.harmonics + 1)]
        return [
            f"{function} {j}" for function in ("cos", "sin") for j in range(1, self.harmonics + 1)
        ]

    @property
    def prior_mean(self) -> float:
        """The prior mean of each element of `shape`."""
        return 0.0 if self.harmonics else LOG_SHAPE_PRIOR_MEAN

    @property
    def resolution(self) -> int:
        """The number of equal intervals that resolves the highest harmonic."""
        return max(MIN_NODES, int(NODES_PER_CYCLE * self.harmonics * (self.cycles or 1)))

    @cached_property
    def nodes(self) -> Floats:
        """The (node, term) basis at the quadrature nodes. The Beta family has no nodes."""
        return self.compute_basis(compute_midpoints(self.resolution if self.harmonics else 0))

    def compute_basis(self, times: Floats) -> Floats:
        """Return the (time, term) basis, or sufficient statistics, at (time,) `times`."""
        if not self.harmonics:
            return np.column_stack([np.log(times), np.log1p(-times)])
        if self.cycles is None:
            return np.cos(np.pi * np.outer(times, np.arange(1, 2 * self.harmonics + 1)))
        angles = 2 * np.pi * self.cycles * np.outer(times, np.arange(1, self.harmonics + 1))
        return np.hstack([np.cos(angles), np.sin(angles)])

    def compute_log_densities(self, terms: Floats, shape: Floats) -> Floats:
        """Return the (time, topic) log densities, given the (time, term) basis `terms`."""
        if self.harmonics:
            return terms @ shape - logsumexp(self.nodes @ shape, axis=0, b=1 / len(self.nodes))
        return terms @ (np.exp(shape) - 1) - betaln(*np.exp(shape))

    def compute_score_factors(self, shape: Floats) -> tuple[Floats, Floats]:
        """Return the factors of the score function, d log p(t) / d shape.

        Returns
        -------
        scale, centre : (term, topic) arrays
            The score is scale * (basis(t) - centre).
        """
        if self.harmonics:
            return np.ones(shape.shape), self.nodes.T @ softmax(self.nodes @ shape, axis=0)
        beta_shapes = np.exp(shape)
        return beta_shapes, digamma(beta_shapes) - digamma(beta_shapes.sum(axis=0))


def compute_midpoints(interval_count: int) -> Floats:
    """Return the midpoints of `interval_count` equal intervals of (0, 1)."""
    return (np.arange(interval_count) + 0.5) / max(interval_count, 1)
