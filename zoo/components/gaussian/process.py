"""A Gaussian process on logits, for stan/functions/process.stanfunctions.

The process is in weight space: path = weights @ basis, with standard normal weights and one basis
function for each inducing point. A cell is one (row, outcome) pair.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from zoo.components.gaussian.logits import GaussianApproximation, LogitPrior
from zoo.components.gaussian.scales import Scale, ScaleParameters, build_constant_data
from zoo.components.stan_data import build_start_data
from zoo.core.arrays import Floats, Ints
from zoo.core.protocols import Estimates, StanData

KERNELS = "wiener", "ou", "se", "cauchy", "periodic"
JITTER = 1e-6
CONJUGATE_GRADIENT_ITERATIONS = 3  # in each M-step
MAX_BATCH_CELLS = 2_000_000  # of the stacked posterior covariances in memory


@dataclass(frozen=True)
class TimeKernel:
    """A covariance kernel over the periods of a corpus.

    Attributes
    ----------
    name : str
        One of `KERNELS`: Wiener, Ornstein-Uhlenbeck, squared exponential, Cauchy or periodic.
    times : (period,) array
        The time since the first period.
    inducing : (inducing,) array
        The indices of the periods that are inducing points.
    cycle : float
        The cycle length of the periodic kernel.
    """

    name: str
    times: Floats
    inducing: Ints
    cycle: float

    def compute_covariance(
        self, row_times: Floats, column_times: Floats, lengthscale: float
    ) -> Floats:
        """Return the matrix k(row_times[i], column_times[j]), as Stan's evaluate_kernel does."""
        distance = np.abs(row_times[:, None] - column_times)
        if self.name == "wiener":
            return np.minimum(row_times[:, None], column_times)
        if self.name == "ou":
            return np.exp(-distance / lengthscale)
        if self.name == "se":
            return np.exp(-((distance / lengthscale) ** 2) / 2)
        if self.name == "cauchy":
            return 1 / (1 + (distance / lengthscale) ** 2)
        return np.exp(-2 * (np.sin(np.pi * distance / self.cycle) / lengthscale) ** 2)

    def build_stan_data(self) -> StanData:
        """Return the Stan variables that define the kernel and its inducing points."""
        return {
            "kernel": KERNELS.index(self.name) + 1,
            "times": self.times,
            "cycle": self.cycle,
            "jitter": JITTER,
            "M": len(self.inducing),
            "Inducing": self.inducing + 1,
        }


@dataclass(frozen=True)
class GaussianProcess(LogitPrior):
    """b[:, cell] ~ GP(origin[cell], constant_sd^2 + amplitude^2 * kernel) (Jähnichen et al. 2018).

    Attributes
    ----------
    scales : ScaleParameters
        Must include `lengthscale`.
    kernel : TimeKernel
    constant_sd, amplitude : str or float
        The scales of the time-constant and time-varying parts: names in `scales`, or constants.
    learns_lengthscale : bool
        Whether this process estimates `lengthscale`, which other processes may share.
    """

    scales: ScaleParameters
    kernel: TimeKernel
    constant_sd: Scale
    amplitude: Scale
    learns_lengthscale: bool = False

    def compute_basis(self, period_weights: Floats) -> tuple[Floats, Floats]:
        """Return a basis whose rows are orthogonal under the (period,) `period_weights`.

        Returns
        -------
        basis : (inducing, period) array
        axes : (inducing, inducing) array
            Maps a path's values at the inducing periods to its weights.
        """
        kernel, amplitude = self.kernel, self.scales[self.amplitude]
        kernel_values = kernel.compute_covariance(
            kernel.times[kernel.inducing], kernel.times, self.scales["lengthscale"]
        )
        cross_covariance = self.scales[self.constant_sd] ** 2 + amplitude**2 * kernel_values
        identity = np.eye(len(cross_covariance))
        inducing_covariance = (
            cross_covariance[:, kernel.inducing] + JITTER * amplitude**2 * identity
        )
        whitening = scipy.linalg.solve_triangular(
            np.linalg.cholesky(inducing_covariance), identity, lower=True
        )
        weighted_basis = whitening @ cross_covariance * np.sqrt(period_weights)
        axes = np.linalg.svd(weighted_basis, full_matrices=False)[0].T @ whitening
        return axes @ cross_covariance, axes

    def compute_posterior(
        self, approximation: GaussianApproximation, origin: Floats
    ) -> tuple[Floats, Floats]:
        precision, shape = _flatten_cells(approximation.precision), approximation.precision.shape
        basis = self.compute_basis(_compute_period_weights(precision))[0]
        weights = _solve_weights(basis, approximation, origin, CONJUGATE_GRADIENT_ITERATIONS)
        basis = basis.astype(precision.dtype)
        # The orthogonal basis makes the weights' posterior precision nearly diagonal.
        variance = basis.T**2 @ (1 / (1 + basis**2 @ precision))
        return origin + (basis.T @ weights).reshape(shape), variance.reshape(shape)

    def compute_origin_precision(self, approximation: GaussianApproximation) -> Floats:
        precision = _flatten_cells(approximation.precision)
        period_weights = _compute_period_weights(precision)
        basis, _ = self.compute_basis(period_weights)
        weight_precision = np.square(basis, dtype=precision.dtype) @ precision
        constant_weights = _project_constant_path(basis, period_weights)
        origin_precision = constant_weights**2 @ (weight_precision / (1 + weight_precision))
        return origin_precision.reshape(approximation.precision.shape[1:])

    def draw_deviations(
        self,
        precision: Floats,
        origin_deviations: Floats,
        periods: Ints,
        rng: np.random.Generator,
    ) -> Floats:
        precision, shifts = _flatten_cells(precision), _flatten_cells(origin_deviations)
        basis, _ = self.compute_basis(_compute_period_weights(precision))
        draws = np.empty((len(shifts), len(periods), shifts.shape[1]), shifts.dtype)
        batch_size = MAX_BATCH_CELLS // (len(basis) * max(len(basis), len(shifts))) + 1
        for start in range(0, shifts.shape[1], batch_size):
            cells = slice(start, start + batch_size)
            # The posterior covariance of a cell's weights is roots' @ roots.
            roots = _compute_posterior_roots(basis, precision[:, cells])
            loadings = roots @ basis[:, periods]  # (cell, inducing, period)
            gradients = np.einsum("cmn,nc->cm", roots, basis @ precision[:, cells])
            slopes = 1 - np.einsum("cm,cmt->tc", gradients, loadings)  # of a path on its origin
            noise = rng.standard_normal((len(roots), len(shifts), len(basis)), shifts.dtype)
            draws[..., cells] = (noise @ loadings.astype(shifts.dtype)).transpose(1, 2, 0)
            draws[..., cells] += slopes.astype(shifts.dtype) * shifts[:, None, cells]
        return draws.reshape(*draws.shape[:2], *origin_deviations.shape[1:])

    def update_hyperparameters(
        self,
        approximation: GaussianApproximation,
        origin: Floats,
        compute_origin_evidence: Callable[[], float] = float,
    ) -> None:
        precision = _flatten_cells(approximation.precision)
        information = _flatten_cells(approximation.information - approximation.precision * origin)
        cell_weights = np.broadcast_to(approximation.weights, origin.shape).ravel()

        def compute_log_evidence() -> float:
            """Sum (g' H^-1 g - log det H) / 2 over cells, for the weights' precision H."""
            basis, _ = self.compute_basis(np.ones(len(precision)))
            roots = _compute_posterior_roots(basis, precision)
            whitened = np.einsum("cmn,cn->cm", roots, information.T @ basis.T)
            half_log_determinants = -np.log(np.einsum("cmm->cm", roots)).sum(axis=1)
            half_log_determinants *= 1 - 1 / origin.shape[1]  # without each row's common shift
            log_evidence = np.square(whitened).sum(axis=1) / 2 - half_log_determinants
            return compute_origin_evidence() + float(cell_weights @ log_evidence)

        self.scales.optimise_scales(self._own_scales, compute_log_evidence)

    def draw_estimates(self, rng: np.random.Generator, is_resampled: bool = False) -> Estimates:
        return self.scales.draw_scales(self._own_scales, rng, is_resampled)

    def build_stan_data(
        self, name: str, approximation: GaussianApproximation, origin: Floats
    ) -> StanData:
        precision = _flatten_cells(approximation.precision)
        period_weights = _compute_period_weights(precision)
        basis, axes = self.compute_basis(period_weights)
        weights = _solve_weights(basis, approximation, origin, 2 * len(basis)).T
        weight_precision = precision.T @ basis.T**2
        # Stan subtracts the current origin, so the information is about origin + path.
        constant_weights = _project_constant_path(basis, period_weights)
        information = (1 + weight_precision) * weights
        information += weight_precision * np.outer(origin, constant_weights)
        shape = (*origin.shape, -1) if name == "phi" else weights.shape
        logit_count = origin.size if name == "phi" else approximation.precision.size
        return (
            self.scales.build_stan_data(logit_count, *self._own_scales)
            | build_constant_data(name, self.constant_sd)
            | build_path_data(
                name, axes, weight_precision.reshape(shape), information.reshape(shape)
            )
            | {f"{name}_constant_coordinates": constant_weights}
        )

    @property
    def _own_scales(self) -> tuple[Scale, ...]:
        return self.constant_sd, self.amplitude, *["lengthscale"] * self.learns_lengthscale


def compute_pseudoinverse(basis: Floats) -> Floats:
    """Return the (inducing, period) matrix that maps a path to its ridge-regression weights."""
    return np.linalg.solve(basis @ basis.T + 1e-6 * np.eye(len(basis)), basis)


def build_path_data(name: str, axes: Floats, precision: Floats, information: Floats) -> StanData:
    """Return the data of the Stan functions factorise_in_axes and process_paths_jacobian.

    Parameters
    ----------
    name : str
        The prefix of the variables.
    axes : (inducing, inducing) array
        From `GaussianProcess.compute_basis`.
    precision, information : (..., inducing) arrays
        Of the approximate likelihood of each path's weights.
    """
    data = build_start_data(name, precision=precision, information=information)
    return data | {f"{name}_axes": axes, f"{name}_basis": np.linalg.inv(axes).T}


def _solve_weights(
    basis: Floats, approximation: GaussianApproximation, origin: Floats, iteration_count: int
) -> Floats:
    """Return the (inducing, cell) posterior mean weights.

    Solves (I + basis @ diag(precision[cell]) @ basis') w = basis @ information[cell] by
    Jacobi-preconditioned conjugate gradients, starting from the approximation's logits.
    """
    precision = _flatten_cells(approximation.precision)
    pseudoinverse, basis = np.array([compute_pseudoinverse(basis), basis], precision.dtype)
    weights = pseudoinverse @ _flatten_cells(approximation.logits - origin)
    paths = basis.T @ weights + origin.ravel()
    residual = basis @ (_flatten_cells(approximation.information) - precision * paths) - weights
    preconditioner = 1 + basis**2 @ precision
    direction, previous_norm = np.zeros_like(weights), np.ones_like(weights[0])
    for _ in range(iteration_count):
        preconditioned = residual / preconditioner
        squared_norm = np.einsum("mc,mc->c", residual, preconditioned)
        direction = preconditioned + squared_norm / previous_norm * direction
        previous_norm = squared_norm + 1e-20
        product = direction + basis @ (precision * (basis.T @ direction))
        step_size = squared_norm / (np.einsum("mc,mc->c", direction, product) + 1e-20)
        weights += step_size * direction
        residual -= step_size * product
    return weights


def _compute_posterior_roots(basis: Floats, precision: Floats) -> Floats:
    """Return the (cell, inducing, inducing) inverse Cholesky factors of the weights' precision."""
    from zoo.numerics.kernels.cholesky import invert_cholesky_factors

    size = len(basis)
    matrices = precision.T @ (basis[:, None] * basis).reshape(size * size, -1).T
    matrices[:, :: size + 1] += 1
    matrices = matrices.reshape(-1, size, size)
    invert_cholesky_factors(matrices)
    return matrices


def _flatten_cells(values: Floats) -> Floats:
    """Reshape (period, row, outcome) to (period, cell)."""
    return values.reshape(len(values), -1)


def _compute_period_weights(precision: Floats) -> Floats:
    """Return each period's total precision, regularised so that an empty period's is positive."""
    totals = precision.sum(axis=1).astype(float)
    return totals + 1e-3 * totals.mean() + 1e-9


def _project_constant_path(basis: Floats, period_weights: Floats) -> Floats:
    """Return the (inducing,) weighted least-squares weights for a path of ones."""
    return basis @ period_weights / (basis**2 @ period_weights + 1e-12 * period_weights.sum())
