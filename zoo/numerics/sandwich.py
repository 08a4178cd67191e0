"""Cluster-robust t intervals for linear combinations of least-squares coefficients.

The variance is the CR2 sandwich of Bell and McCaffrey (2002), with Satterthwaite's degrees of
freedom. Both use a working model with a random effect for each cluster.

Each cluster's rows are first projected onto the left singular vectors of its block of the design,
here called components. The leverage correction is then one factor for each component.

A component of leverage 1 has no residual: a level or a period lies within one cluster. Its variance
is that of its own documents, plus the variance between the other clusters. If the design spans
every cluster's indicator, the latter is not identified, and is taken as 0.

With sampling weights, every row is scaled by the root of its weight. The working model is still
that of the unscaled errors, so a few large weights give few degrees of freedom.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse, special

from zoo.core.arrays import Floats, Ints
from zoo.numerics.least_squares import compute_fitted_variances, compute_variance_losses

BATCH_SIZE = 256  # in contrasts
TOLERANCE = 1e-8  # of a leverage's distance from 0 or 1


class ClusterSandwich:
    """The sampling error of a regression of proportions whose rows are in clusters.

    Parameters
    ----------
    basis : (document, column) array
        Orthonormal columns that span the design, with its intercept. A sparse array has one
        nonzero in each row, as the indicators of periods do.
    to_terms : (term, column) array
        Maps coefficients of `basis` to those of the design. It is sparse if `basis` is.
    clusters : (document,) array
        Cluster indices.
    residuals : (document, topic) array
        Orthogonal to `basis`.
    row_weights : (document,) array, optional
        Positive sampling weights, by whose roots the design and `residuals` were scaled.
    """

    def __init__(
        self,
        basis: Any,
        to_terms: Any,
        clusters: Ints,
        residuals: Floats,
        row_weights: Floats | None = None,
    ) -> None:
        row_weights = np.ones(len(residuals)) if row_weights is None else row_weights
        clusters = np.unique(clusters, return_inverse=True)[1]
        find_components = _find_cells if sparse.issparse(basis) else _find_singular_vectors
        projection, self.owners = find_components(basis, clusters)  # (component, document)
        directions = projection @ basis
        self.influence = directions @ to_terms.T  # (component, term)
        self.leverages = (directions * directions).sum(axis=1)
        self.is_saturated = self.leverages > 1 - TOLERANCE
        self.loadings = projection @ np.sqrt(row_weights)  # of a cluster's effect on its components
        squares = projection * projection
        self.scales = squares @ row_weights  # each component's variance under independent errors

        # A component's residual has the variance within * complement + between * exposure.
        complements = self.scales * (1 - 2 * self.leverages)
        complements += compute_fitted_variances(directions, basis, row_weights)
        complements = np.where(self.is_saturated, 0, complements.clip(TOLERANCE * self.scales))
        exposures = np.where(self.is_saturated, 0, self._compute_exposures(directions))
        scores = projection @ residuals
        residual_dof = max(len(residuals) - self.leverages.sum(), 1)
        leverages, total_weight = (basis * basis).sum(axis=1), row_weights.sum()
        within_total = max(row_weights @ (1 - leverages), row_weights.min())
        weights = self.loadings**2 / np.bincount(clusters, row_weights)[self.owners]
        self.between_dof = max(weights @ (complements / self.scales), 1)
        within, self.between = _solve_variance_components(
            np.array(
                [
                    [within_total, total_weight - self.loadings**2 @ self.leverages],
                    [weights @ complements, weights @ exposures],
                ]
            ),
            np.array([np.square(residuals).sum(axis=0), weights @ scores**2]),
        )
        total = max(float(within.sum() + self.between.sum()), 1e-300)
        self.correlation = min(float(self.between.sum()) / total, 1 - TOLERANCE)  # intraclass
        error_variances = self.scales + self.correlation * (self.loadings**2 - self.scales)
        residual_variances = complements + self.correlation * (exposures - complements)
        factors = error_variances / np.where(self.is_saturated, np.inf, residual_variances)
        self.scores = np.sqrt(factors)[:, None] * scores

        # A document's residual keeps 1 - leverage of its variance, and `within` supplies the rest.
        squares = squares[self.is_saturated]
        losses = squares @ (row_weights * compute_variance_losses(basis, row_weights))
        self.saturated_variances = squares @ residuals**2 + losses[:, None] * within
        pooled_shares = (losses / self.scales[self.is_saturated]).clip(max=1)
        self.saturated_inverse_dof = pooled_shares * (
            1 - pooled_shares + pooled_shares / residual_dof
        )

    def compute_half_widths(self, contrasts: Any, level: float) -> Floats:
        """Return the (contrast, topic) half-widths of t intervals with the probability `level`.

        `contrasts` is a dense or sparse (contrast, term) array of weights on the coefficients.
        """
        quantiles = special.stdtrit(self.estimate_degrees_of_freedom(contrasts), (1 + level) / 2)
        variances = np.concatenate(
            [*map(self._compute_variances, self._iterate_weights(contrasts))]
        )
        return quantiles[:, None] * np.sqrt(variances)

    def estimate_degrees_of_freedom(self, contrasts: Any) -> Floats:
        """Return the (contrast,) degrees of freedom of `compute_half_widths`."""
        batches = self._iterate_weights(contrasts)
        return np.concatenate([*map(self._compute_degrees_of_freedom, batches)])

    def _iterate_weights(self, contrasts: Any) -> Iterator[Any]:
        """Yield the (component, contrast) weights of each batch of contrasts."""
        for start in range(0, contrasts.shape[0], BATCH_SIZE):
            yield self.influence @ contrasts[start : start + BATCH_SIZE].T

    def _compute_variances(self, weights: Any) -> Floats:
        """Return (contrast, topic) variances, for (component, contrast) `weights`."""
        sandwich = [
            _sum_squares(self._sum_by_cluster(scores) @ weights) for scores in self.scores.T
        ]
        saturated = weights[self.is_saturated]
        within = (saturated * saturated).T @ self.saturated_variances
        between = np.outer(self._compute_borrowed_factors(weights), self.between)
        return np.transpose(sandwich) + within + between

    def _compute_degrees_of_freedom(self, weights: Any) -> Floats:
        """Return (sum of the variance's parts)^2 / sum(part^2 / its degrees of freedom)."""
        squares = sparse.diags_array(self.scales) @ (weights * weights)
        has_residual = 1.0 - self.is_saturated
        within, between = 1 - self.correlation, self.correlation
        effects = self._sum_by_cluster(has_residual * self.loadings) @ weights
        by_cluster = self._sum_by_cluster(within * has_residual) @ squares + between * effects**2
        # With unequal clusters, the parts under random effects (Imbens and Kolesár 2016) give too
        # few degrees of freedom, and those of independent documents too many. Use their mean.
        independent = self._sum_by_cluster(has_residual) @ squares
        ratios = by_cluster.sum(axis=0) / np.maximum(independent.sum(axis=0), 1e-300)
        by_cluster = (by_cluster + independent * ratios) / 2
        saturated = within * squares[self.is_saturated]
        borrowed = between * self._compute_borrowed_factors(weights)
        # Residuals are dependent: m equal clusters of leverage h give m (1 - h) degrees of freedom.
        mean_leverages = squares.T @ (has_residual * self.leverages)
        mean_leverages /= np.maximum(squares.T @ has_residual, 1e-300)
        total = by_cluster.sum(axis=0) + saturated.sum(axis=0) + borrowed
        dispersion = (
            _sum_squares(by_cluster) / (1 - mean_leverages)
            + (saturated * saturated).T @ self.saturated_inverse_dof
            + borrowed**2 / self.between_dof
        )
        return np.maximum(total**2 / np.maximum(dispersion, 1e-300), 1)

    def _compute_borrowed_factors(self, weights: Any) -> Floats:
        """Return each contrast's multiple of the between-cluster variance that has no residual."""
        return _sum_squares(self._sum_by_cluster(self.is_saturated * self.loadings) @ weights)

    def _compute_exposures(self, directions: Any) -> Floats:
        """Return the variance of each component's residual under cluster effects of variance 1."""
        totals = self._sum_by_cluster(self.loadings) @ directions  # (cluster, column)
        if sparse.issparse(directions):  # one nonzero in each row
            fitted = (directions * directions) @ _sum_squares(totals)
        else:
            fitted = (directions @ (totals.T @ totals) * directions).sum(axis=1)
        return np.maximum(self.loadings**2 * (1 - 2 * self.leverages) + fitted, 0)

    def _sum_by_cluster(self, weights: Floats) -> sparse.csr_array:
        """Return the (cluster, component) matrix of weighted sums over each cluster."""
        return sparse.csr_array((weights, (self.owners, np.arange(len(self.owners)))))


def _sum_squares(matrix: Any) -> Floats:
    """Return the sum of squares of each column of a dense or sparse array."""
    return (matrix * matrix).sum(axis=0)


def _solve_variance_components(coefficients: Floats, sums: Floats) -> tuple[Floats, Floats]:
    """Solve coefficients @ (within, between) = sums, for nonnegative variances by topic.

    The first equation is that of the residual sum of squares. `between` is 0 if not identified.
    """
    (first, second), (third, fourth) = coefficients
    between = np.zeros(sums.shape[1])
    if first * fourth - second * third > 1e-6 * first:
        between = np.linalg.solve(coefficients, sums)[1].clip(0)
    return ((sums[0] - second * between) / first).clip(0), between


def _find_cells(basis: sparse.csr_array, clusters: Ints) -> tuple[sparse.csr_array, Ints]:
    """Return `_find_singular_vectors` for indicators: a component for each (cluster, column)."""
    keys, cells = np.unique(clusters * basis.shape[1] + basis.indices, return_inverse=True)
    norms = np.sqrt(np.bincount(cells, basis.data**2))
    projection = sparse.csr_array((basis.data / norms[cells], (cells, np.arange(len(cells)))))
    return projection, keys // basis.shape[1]


def _find_singular_vectors(basis: Floats, clusters: Ints) -> tuple[sparse.csr_array, Ints]:
    """Return the (component, document) left singular vectors of each cluster, and its index."""
    sizes, order = np.bincount(clusters), np.argsort(clusters, kind="stable")
    starts, blocks, owners = np.cumsum(sizes) - sizes, [], []
    for size in np.unique(sizes):  # one batched SVD for all clusters of a size
        members = np.flatnonzero(sizes == size)
        rows = order[starts[members, None] + np.arange(size)]
        vectors, singular_values, _ = np.linalg.svd(basis[rows], full_matrices=False)
        member, component = np.nonzero(singular_values**2 > TOLERANCE**2)
        entries = vectors[member, :, component].ravel(), rows[member].ravel()
        offsets = size * np.arange(len(member) + 1)
        blocks.append(sparse.csr_array((*entries, offsets), (len(member), len(basis))))
        owners.append(members[member])
    return sparse.vstack(blocks, format="csr"), np.concatenate(owners)
