"""Newton steps and variance components of a mixed model whose effects sum to zero over topics.

A document's linear predictor is design @ coefficients + membership @ effects. A group's effects
are u - mean(u), for independent u[k] ~ Normal(0, sd[k]). The log likelihood is taken as quadratic,
with a curvature for each (document, topic).

A covariate that is constant within groups is confounded with their effects, so alternating updates
would hardly move it. The effects are instead eliminated exactly, group by group, and conjugate
gradients solve the remaining system for the coefficients.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from zoo.core.arrays import Floats

SOLVER_TOLERANCE, MAX_SOLVER_ITERATIONS = 1e-6, 100
OVERLAP_ITERATIONS = 5  # of iterative refinement, if a document can be in several groups
MIN_INFORMATION = 1e-6  # of a group without words
# The likelihood of a standard deviation is evaluated at the knots, and interpolated on the grid.
SD_KNOTS, SD_GRID = np.geomspace(0.005, 5, 25), np.geomspace(0.005, 5, 1000)


def centre_rows(values: Floats) -> Floats:
    """Subtract each row's mean."""
    return values - values.mean(axis=-1, keepdims=True)


def apply_centred_precision(precision: Floats, effects: Floats) -> Floats:
    """Return u * precision, for the most probable (group, topic) u that centres to `effects`.

    That is minus the gradient of the log prior of `effects`.
    """
    shifts = (precision * effects).sum(axis=1) / precision.sum(axis=1)
    return precision * (effects - shifts[:, None])


@dataclass(frozen=True)
class MixedDesign:
    """The columns of a mixed model. A parameter is a row of coefficients or of effects.

    Attributes
    ----------
    dense : (document, column) array
        The covariates, and the membership of every grouping but the largest.
    membership : (document, group) CSR array
        Of the largest grouping. Its rows sum to one.
    is_effect : (column,) mask
        The columns of `dense` that are groups.
    """

    dense: Floats
    membership: sparse.csr_array
    is_effect: NDArray[np.bool_]

    def compute_predictor(self, parameters: Floats) -> Floats:
        """Return the (document, topic) predictor for (column + group, topic) `parameters`."""
        column_count = len(self.is_effect)
        return self.dense @ parameters[:column_count] + self.membership @ parameters[column_count:]

    def multiply_transposed(self, values: Floats) -> Floats:
        """Return the (column + group, topic) sums of (document, topic) `values`."""
        return np.vstack([self.dense.T @ values, self.membership.T @ values])


class MixedSystem:
    """The curvature of a log posterior, along parameters whose rows sum to zero.

    Parameters
    ----------
    design : MixedDesign
    curvature : (document, topic) array
        Nonnegative, of the negative log likelihood in the predictor.
    precision : (column + group, topic) array
        Of the priors. A group's is that of u.
    """

    def __init__(self, design: MixedDesign, curvature: Floats, precision: Floats) -> None:
        self.design, self.curvature, self.precision = design, curvature, precision
        column_count, members = len(design.is_effect), design.membership.T
        self.column_precision, self.group_precision = np.split(precision, [column_count])
        # For overlapping groups this diagonal is an upper bound, by Jensen's inequality.
        self.group_curvature = members @ curvature + MIN_INFORMATION
        self.group_variances = 1 / (self.group_curvature + self.group_precision)
        topic_count, group_count = curvature.shape[1], members.shape[0]
        self.gram = np.empty((topic_count, column_count, column_count))
        self.cross = np.empty((topic_count, group_count, column_count))
        self.reduced = np.empty_like(self.gram)  # the Schur complement, for each topic alone
        for topic, variances in enumerate(self.group_variances.T):
            weighted = curvature[:, topic, None] * design.dense
            self.gram[topic], self.cross[topic] = design.dense.T @ weighted, members @ weighted
            explained = (self.cross[topic].T * variances) @ self.cross[topic]
            self.reduced[topic] = self.gram[topic] - explained
        self.covariances = np.linalg.inv(
            self.reduced + self.column_precision.T[:, None] * np.eye(column_count)
        )

    def solve_step(self, gradient: Floats) -> Floats:
        """Return the Newton step for the log posterior's (column + group, topic) `gradient`."""
        step, membership = self._solve_bound(gradient), self.design.membership
        for _ in range(OVERLAP_ITERATIONS * (membership.nnz > membership.shape[0])):
            product = self.design.multiply_transposed(
                self.curvature * self.design.compute_predictor(step)
            )
            step += self._solve_bound(gradient - product - self._apply_prior(step))
        return step

    def compute_variances(self) -> Floats:
        """Return the (column + group, topic) posterior variances, for each topic alone."""
        leverages = [
            (cross @ covariance * cross).sum(axis=1)
            for cross, covariance in zip(self.cross, self.covariances, strict=True)
        ]
        group_variances = self.group_variances * (
            1 + self.group_variances * np.transpose(leverages)
        )
        return np.vstack([_get_diagonals(self.covariances), group_variances])

    def compute_information(self) -> tuple[Floats, Floats]:
        """Return each parameter's information, and the fraction that the coefficients leave.

        Both are (column + group, topic) arrays. The fractions sum to the residual degrees of
        freedom of restricted maximum likelihood.
        """
        column_information = np.maximum(_get_diagonals(self.reduced), MIN_INFORMATION)
        bounds, precision = np.vstack([column_information, self.group_curvature]), self.precision
        fractions = (1 - precision * self.compute_variances()) * (1 + precision / bounds)
        group_information = self.design.membership.power(2).T @ self.curvature + MIN_INFORMATION
        return np.vstack([column_information, group_information]), fractions.clip(0, 1)

    def _apply_prior(self, parameters: Floats) -> Floats:
        """Multiply the first rows of the parameters by their prior precision."""
        precision = self.precision[: len(parameters)]
        product = apply_centred_precision(precision, parameters)
        fixed_rows = np.flatnonzero(~self.design.is_effect)
        product[fixed_rows] = precision[fixed_rows] * parameters[fixed_rows]
        return product

    def _solve_bound(self, gradient: Floats) -> Floats:
        """Return `solve_step` for the curvature whose block of groups is `group_curvature`."""
        from scipy.sparse.linalg import LinearOperator, cg

        shape, size = self.column_precision.shape, self.column_precision.size
        column_gradient, group_gradient = np.split(gradient, [shape[0]])

        def multiply_reduced(vector: Floats) -> Floats:
            step = vector.reshape(shape)
            response = self._solve_groups(_multiply_by_topic(self.cross, step))
            product = _multiply_by_topic(self.gram, step) + self._apply_prior(step)
            return centre_rows(product - _multiply_by_topic(self.cross.mT, response)).ravel()

        def apply_preconditioner(vector: Floats) -> Floats:
            residual = centre_rows(vector.reshape(shape))
            return centre_rows(_multiply_by_topic(self.covariances, residual)).ravel()

        explained = _multiply_by_topic(self.cross.mT, self._solve_groups(group_gradient))
        step = cg(
            LinearOperator((size, size), multiply_reduced, dtype=float),
            centre_rows(column_gradient - explained).ravel(),
            rtol=SOLVER_TOLERANCE,
            atol=SOLVER_TOLERANCE**1.5,
            maxiter=MAX_SOLVER_ITERATIONS,
            M=LinearOperator((size, size), apply_preconditioner, dtype=float),
        )[0].reshape(shape)
        group_step = self._solve_groups(group_gradient - _multiply_by_topic(self.cross, step))
        return np.vstack([step, group_step])

    def _solve_groups(self, gradient: Floats) -> Floats:
        """Return the (group, topic) step of the effects, for fixed coefficients.

        It is variances * (gradient + precision * shift - multiplier). The shift is minus mean(u),
        and the Lagrange multiplier makes the step sum to zero.
        """
        variances, precision = self.group_variances, self.group_precision
        shrinkage, totals = variances * precision, variances.sum(axis=1)
        ratios, free_sums = shrinkage.sum(axis=1) / totals, np.vecdot(variances, gradient)
        shifts = np.vecdot(shrinkage, gradient) - ratios * free_sums
        shifts /= np.vecdot(shrinkage, self.group_curvature) + ratios**2 * totals
        multipliers = free_sums / totals + shifts * ratios
        return variances * (gradient - multipliers[:, None]) + shrinkage * shifts[:, None]


def compute_log_sd_prior(scale: float) -> Floats:
    """Return the log probabilities on `SD_GRID` of a half-normal sd, up to a constant."""
    return np.log(SD_GRID) - (SD_GRID / scale) ** 2 / 2


def compute_sd_posterior(
    sd: Floats, effects: Floats, information: Floats, fractions: Floats, prior_scale: float
) -> Floats:
    """Return the (grid, topic) probabilities of each topic's sd on `SD_GRID`, given the others.

    The effects and the coefficients are integrated out, as in restricted maximum likelihood. The
    spread of the estimated effects alone would understate sd, and drive it to zero.

    Parameters
    ----------
    sd : (topic,) array
        The current values.
    effects : (group, topic) array
        The posterior mode given `sd`.
    information, fractions : (group, topic) arrays
        From `MixedSystem.compute_information`.
    prior_scale : float
        Of the half-normal prior.
    """
    from scipy.interpolate import CubicSpline

    squared_scores = apply_centred_precision(sd[None] ** -2.0, effects) ** 2
    precisions = 1 / (sd**2 + 1 / information)  # of a group's unshrunk estimate
    precisions *= 1 - precisions / precisions.sum(axis=1, keepdims=True)  # after centring
    log_likelihoods = []
    for knot in SD_KNOTS:
        change = knot**2 - sd**2
        ratios = 1 + change * precisions  # of that estimate's variance to its current one
        terms = change * squared_scores / ratios - fractions * np.log(ratios)
        log_likelihoods.append(terms.sum(axis=0) / 2)
    log_density = CubicSpline(np.log(SD_KNOTS), log_likelihoods)(np.log(SD_GRID))
    return softmax(log_density + compute_log_sd_prior(prior_scale)[:, None], axis=0)


def _multiply_by_topic(matrices: Floats, columns: Floats) -> Floats:
    """Multiply each of (topic, m, n) `matrices` by its column of the (n, topic) `columns`."""
    return np.matvec(matrices, columns.T).T


def _get_diagonals(matrices: Floats) -> Floats:
    return np.diagonal(matrices, axis1=1, axis2=2).T
