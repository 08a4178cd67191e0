"""Correlated Gaussian logits, for stan/functions/correlated.stanfunctions.

Logits are (1, document, topic). A covariance is centred: its rows sum to zero, since softmax
identifies only the K - 1 contrasts.
"""

from collections.abc import Callable

import numpy as np
import scipy

from zoo.components.gaussian.logits import GaussianApproximation, LogitPrior
from zoo.components.gaussian.process import (
    GaussianProcess,
    build_path_data,
    compute_pseudoinverse,
)
from zoo.components.gaussian.scales import ScaleParameters
from zoo.core.arrays import Floats, Ints
from zoo.core.protocols import Draws, Estimates, StanData

SHIFT_VARIANCE = 1000  # of the nearly flat prior on a document's common shift
COVARIANCE_EM_ITERATIONS = 2
OPTIMISER_ITERATIONS = 30


class KnownCovariance(LogitPrior):
    """b[d] ~ MultiNormal(origin[d], covariance[period of d]) (Blei and Lafferty 2007).

    Parameters
    ----------
    covariance : (period, topic, topic) array
        Centred.
    period_indices : (document,) array
    """

    def __init__(self, covariance: Floats, period_indices: Ints) -> None:
        self.covariance, self.period_indices = covariance, period_indices

    def compute_posterior(
        self, approximation: GaussianApproximation, origin: Floats
    ) -> tuple[Floats, Floats]:
        precision = approximation.precision[0]
        information = approximation.information[0] - precision * origin
        residuals, variance, _ = self._solve_rows(precision, information)
        # The bound removes SHIFT_VARIANCE, which every variance of an empty document includes.
        return (origin + residuals)[None], np.minimum(variance, self._marginal_variances + 1)[None]

    def compute_origin_precision(self, approximation: GaussianApproximation) -> Floats:
        precision = approximation.precision[0]
        return precision / (1 + precision * self._conditional_variances)

    def draw_deviations(
        self,
        precision: Floats,
        origin_deviations: Floats,
        periods: Ints,
        rng: np.random.Generator,
    ) -> Floats:
        draws = origin_deviations.copy()
        for shifts in draws:
            noise = rng.standard_normal(shifts.shape)
            shifts += self._solve_rows(precision[0], -precision[0] * shifts, noise)[0]
        return draws[:, None]

    def update_hyperparameters(
        self,
        approximation: GaussianApproximation,
        origin: Floats,
        compute_origin_evidence: Callable[[], float] = float,
    ) -> None:
        """Do nothing, since the covariance is fixed."""

    def get_estimates(self) -> Estimates:
        return {"covariance": self.covariance}

    def build_stan_data(
        self, name: str, approximation: GaussianApproximation, origin: Floats
    ) -> StanData:
        """Return the Stan data of the quantity `name`, with its rows sorted by period.

        Stan conditions each logit on the preceding ones, so each logit's information includes that
        of the following ones.
        """
        logits = self.compute_posterior(approximation, origin)[0][0]
        logits -= (logits - origin).mean(axis=1, keepdims=True)
        precision, k = approximation.precision[0], origin.shape[1]
        information = precision * logits
        shift_variances = np.einsum("tkk->t", self.covariance)[:, None, None] / (k - 1)
        for t, factor in enumerate(np.linalg.cholesky(self.covariance + shift_variances / k)):
            rows = self.period_indices == t
            residuals = (logits - origin)[rows]
            whitened = scipy.linalg.solve_triangular(factor, residuals.T, lower=True).T
            information[rows] += whitened / np.diag(factor)
        order = np.argsort(self.period_indices, kind="stable")
        sequential = GaussianApproximation(
            precision[None, order], information[None, order], logits[None, order]
        )
        return sequential.build_row_data(name, shift_variances[self.period_indices[order], 0])

    @property
    def _marginal_variances(self) -> Floats:
        """The (document, topic) prior variances."""
        return np.einsum("tkk->tk", self.covariance)[self.period_indices]

    @property
    def _conditional_variances(self) -> Floats:
        """The (document, topic) prior variances, given the document's other logits."""
        return 1 / np.einsum("tkk->tk", self._compute_precisions())[self.period_indices]

    def _compute_precisions(self) -> Floats:
        return np.linalg.inv(self.covariance + SHIFT_VARIANCE)

    def _solve_rows(
        self,
        precision: Floats,
        information: Floats,
        noise: Floats | None = None,
        weights: Floats | None = None,
    ) -> tuple[Floats, Floats, Floats]:
        """Return the means, the variances and each period's scatter, of `solve_gaussian_rows`.

        Documents whose weight is 0 are skipped.
        """
        from zoo.numerics.kernels.cholesky import solve_gaussian_rows

        mean, variance = np.zeros((2, *precision.shape))
        scatter = np.zeros(self.covariance.shape)
        inputs = [
            np.array(values, float, order="C")
            for values in (precision, information, mean[:0] if noise is None else noise)
        ]
        inputs.append(np.array([] if weights is None else weights, float))
        rows = np.argsort(self.period_indices, kind="stable")
        rows = rows if weights is None else rows[weights[rows] > 0]
        ends = self.period_indices[rows].searchsorted(np.arange(1, len(scatter)))
        periods = zip(self._compute_precisions(), np.split(rows, ends), scatter, strict=True)
        for prior_precision, period_rows, period_scatter in periods:
            solve_gaussian_rows(
                prior_precision, period_rows, *inputs, mean, variance, period_scatter
            )
        return mean, variance, scatter + np.tril(scatter, -1).mT


class WishartCovariance(KnownCovariance):
    """covariance[t] = H @ root[t] @ root[t]' @ H, with the centring matrix H = I - 11' / K.

    Each element of the (K, K + 1) root is Normal(0, spread / sqrt(K + 1)). It is constant, or a
    Gaussian process over the periods, which gives a Wishart process (Tomasi et al. 2020).

    Parameters
    ----------
    scales : ScaleParameters
        Must include `spread`.
    k : int
        The number of topics.
    period_indices : (document,) array
    process : GaussianProcess, optional
        Of each standardised element of the root. By default there is one period.
    """

    def __init__(
        self,
        scales: ScaleParameters,
        k: int,
        period_indices: Ints,
        process: GaussianProcess | None = None,
    ) -> None:
        self.scales, self.process = scales, process
        period_count = len(process.kernel.times) if process else 1
        self.document_counts = np.bincount(period_indices, minlength=period_count)
        self.contrasts = scipy.linalg.helmert(k).T  # (topic, topic - 1), orthonormal
        # A last column of zeros would be a saddle point.
        root = np.column_stack([np.eye(k), 0.1 * np.cos(np.arange(k))]) * scales["spread"]
        self.root = np.tile(root, (period_count, 1, 1))
        self.efficiency = 1.0
        super().__init__(self._compute_covariance(), period_indices)

    def update_hyperparameters(
        self,
        approximation: GaussianApproximation,
        origin: Floats,
        compute_origin_evidence: Callable[[], float] = float,
    ) -> None:
        """Estimate the root by EM, and then `spread` from the covariance's mean trace."""
        k, precision = origin.shape[1], approximation.precision[0]
        information = approximation.information[0] - precision * origin
        weights = np.broadcast_to(approximation.weights, origin.shape)[:, 0]
        counts = np.bincount(self.period_indices, weights, len(self.covariance))
        for _ in range(COVARIANCE_EM_ITERATIONS):
            scatter = self._solve_rows(precision, information, weights=weights)[2]
            self._fit_root(self.contrasts.T @ scatter @ self.contrasts, counts)
        self.efficiency = self._compute_efficiency(approximation)
        log_sd = np.log(self._marginal_variances.sum(axis=1).mean() / (k - 1)) / 2
        self.scales.optimise_scales(
            ("spread",), lambda: -(k * k - 1) * (np.log(self.scales["spread"]) - log_sd) ** 2
        )

    def draw_estimates(self, rng: np.random.Generator, is_resampled: bool = False) -> Estimates:
        """Return `spread` and the covariance, with the posterior variance that is the prior's.

        A draw is C^(1/2) exp(S) C^(1/2). To first order in the root, and in the eigenvectors of the
        mean of C, whose eigenvalues are v, S[i, j] has variance root_sd^2 (1 / v[i] + 1 / v[j]).
        Documents determine the covariance but not `spread`, so that has its whole variance.
        """
        basis, _ = self._compute_basis()
        covariance = self.contrasts.T @ self.covariance @ self.contrasts
        eigenvalues, axes = np.linalg.eigh(covariance.mean(axis=0))
        ratios = np.minimum(self._root_sd**2 / eigenvalues, 1)
        variances = ratios[:, None] + ratios
        precision = (self.efficiency * basis**2 @ self.document_counts)[:, None, None] * variances
        weights = rng.standard_normal(precision.shape) / (1 + precision)
        paths = np.tensordot(basis.T, weights, 1) * np.sqrt(variances / 2)
        factors = _map_eigenvalues(covariance, np.sqrt) @ _map_eigenvalues(
            axes @ (paths + paths.mT) @ axes.T / 2, np.exp
        )
        factors = self.contrasts @ factors
        return {"covariance": factors @ factors.mT, **self.scales.draw_scales(("spread",), rng)}

    def build_stan_data(
        self, name: str, approximation: GaussianApproximation, origin: Floats
    ) -> StanData:
        k = origin.shape[1]
        data = super().build_stan_data(name, approximation, origin)
        efficiency = self._compute_efficiency(approximation)
        data["wishart_df"] = self.root.shape[2]
        if self.process is None:
            factor = np.linalg.cholesky(self.contrasts.T @ self.covariance[0] @ self.contrasts)
            return (data | self.scales.build_stan_data(8 * k * k, "spread")) | {
                "Contrasts": self.contrasts,
                "factor_start": factor,
                "factor_start_sd": 1 / np.sqrt(k + efficiency * len(origin)),
            }
        basis, axes = self._compute_basis()
        weights = self._compute_weights(basis).transpose(2, 1, 0).reshape(-1, len(basis))
        precision = np.tile(basis**2 @ self.document_counts, (len(weights), 1))
        precision *= efficiency / (k + 1)
        data |= self.scales.build_stan_data(int(efficiency * origin.size), "spread")
        return (data | build_path_data("root", axes, precision, (1 + precision) * weights)) | {
            "root_sd": self.process.amplitude,
            "DocumentsByPeriod": np.argsort(self.period_indices, kind="stable") + 1,
            "PeriodOffset": np.append(0, np.cumsum(self.document_counts)),
        }

    @property
    def _root_sd(self) -> float:
        """The prior standard deviation of an element of the root."""
        return self.scales["spread"] / np.sqrt(self.root.shape[2])

    def _compute_efficiency(self, approximation: GaussianApproximation) -> float:
        """Return a document's information about the covariance, relative to observed logits'."""
        reliability = self.compute_origin_precision(approximation) * self._conditional_variances
        return float(np.mean(reliability**2))

    def _compute_covariance(self) -> Floats:
        centring = self.contrasts @ self.contrasts.T
        return centring @ (self.root @ self.root.transpose(0, 2, 1)) @ centring

    def _compute_basis(self) -> tuple[Floats, Floats]:
        if self.process is None:
            return np.ones((1, 1)), np.ones((1, 1))
        return self.process.compute_basis(self.document_counts + 1e-3 * self.document_counts.mean())

    def _compute_weights(self, basis: Floats) -> Floats:
        """Return the (inducing, topic, topic + 1) standard normal weights that give the root."""
        return np.tensordot(compute_pseudoinverse(basis), self.root, 1) / self._root_sd

    def _fit_root(self, scatter: Floats, document_counts: Floats) -> None:
        """Set the root to its posterior mode, given (period, K - 1, K - 1) scatter matrices.

        The loss is (sum over t of (n[t] log det C[t] + tr(C[t]^-1 scatter[t])) + |weights|^2) / 2,
        for n = `document_counts` and the contrasts' covariance C[t].
        """
        (basis, _), root_sd, k = self._compute_basis(), self._root_sd, len(self.contrasts)
        # The mode is nearer to singular than a posterior draw is. Pseudo-documents offset that.
        pseudo_count = (k + 1) / len(self.document_counts) ** 0.5 / 2
        counts = document_counts + pseudo_count
        scatter = scatter + pseudo_count * self.scales["spread"] ** 2 * np.eye(k - 1)
        if self.process is None:
            # Each eigenvalue c of C solves c^2 / root_sd^2 + n c = s, for that of the scatter s.
            def compute_sds(values: Floats) -> Floats:
                return np.sqrt(2 * values / (counts + np.sqrt(counts**2 + 4 * values / root_sd**2)))

            self.root[..., :-2] = self.contrasts @ _map_eigenvalues(scatter, compute_sds)
            self.root[..., -2:] = 0
            self.covariance = self._compute_covariance()
            return
        # The optimiser's variables are weights / scale, whose curvature is near 1.
        scale = 1 / np.sqrt(1 + basis**2 @ counts / (k + 1))[:, None, None]

        def unpack_variables(variables: Floats) -> tuple[Floats, Floats]:
            weights = variables.reshape(len(basis), k, k + 1) * scale
            return weights, root_sd * np.tensordot(basis.T, weights, 1)

        def compute_loss(variables: Floats) -> tuple[float, Floats]:
            weights, root = unpack_variables(variables)
            factor = self.contrasts.T @ root
            covariance = factor @ factor.transpose(0, 2, 1)
            precision = np.linalg.inv(covariance)
            deviance = counts @ np.linalg.slogdet(covariance)[1] + (precision * scatter).sum()
            derivative = counts[:, None, None] * precision - precision @ scatter @ precision
            root_gradient = self.contrasts @ (derivative @ factor)
            gradient = weights + root_sd * np.tensordot(basis, root_gradient, 1)
            return (deviance + np.square(weights).sum()) / 2, (gradient * scale).ravel()

        solution = scipy.optimize.minimize(
            compute_loss,
            (self._compute_weights(basis) / scale).ravel(),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": OPTIMISER_ITERATIONS},
        )
        self.root = np.asarray(unpack_variables(solution.x)[1])
        self.covariance = self._compute_covariance()


def add_correlation(draws: Draws) -> None:
    """Add `correlation` to `draws`, from the (..., topic, topic) draws of `covariance`."""
    sds = np.sqrt(np.einsum("...kk->...k", draws["covariance"]))
    correlation = draws["covariance"] / sds[..., None] / sds[..., None, :]
    k = sds.shape[-1]
    # The diagonal is 1, and two centred logits have the correlation -1. Both are set exactly, since
    # the convergence diagnostics would read rounding errors as poor mixing.
    draws["correlation"] = correlation.round() if k == 2 else correlation
    draws["correlation"][..., range(k), range(k)] = 1


def perturb_covariance(covariance: Floats, row_sds: Floats, rng: np.random.Generator) -> Floats:
    """Add Gaussian noise to the square root of a centred (period, topic, topic) `covariance`.

    The noise is common to the periods, and its rows have about the (topic,) norms `row_sds`.
    """
    k = len(row_sds)
    noise = row_sds[:, None] / np.sqrt(k) * rng.standard_normal((k, k))
    noise -= noise.mean(axis=0)
    noise -= noise.mean(axis=1, keepdims=True)
    roots = _map_eigenvalues(covariance + 1 / k, lambda values: np.sqrt(values.clip(0))) - 1 / k
    return (roots + noise) @ (roots + noise).mT


def _map_eigenvalues(matrices: Floats, function: Callable[[Floats], Floats]) -> Floats:
    eigenvalues, axes = np.linalg.eigh(matrices)
    return (axes * function(eigenvalues)[:, None]) @ axes.mT
