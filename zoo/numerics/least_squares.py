"""Least squares on a subset of a design matrix's rows, which may not identify every term."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from zoo.core.arrays import Floats, Ints

RANK_TOLERANCE = 1e-6  # of a singular value, which is 1 if all rows are selected


@dataclass(frozen=True)
class RowBasis:
    """An orthonormal basis of the columns of `design[rows]`.

    Attributes
    ----------
    vectors : (row, rank) array
    to_terms : (term, rank) array
        Maps coefficients of `vectors` to coefficients of the design.
    is_identified : (term,) mask
        Whether the rows determine the term's coefficient.
    """

    vectors: Floats
    to_terms: Floats
    is_identified: NDArray[np.bool_]


def compute_row_basis(design: Floats, rows: NDArray[Any]) -> RowBasis:
    """Factorise the `rows` (indices or a mask) of a (document, term) matrix of full column rank."""
    orthonormal, triangular = np.linalg.qr(design)
    vectors, singular_values, rotation = np.linalg.svd(orthonormal[rows], full_matrices=False)
    rank = np.count_nonzero(singular_values > RANK_TOLERANCE)
    if rank == len(triangular):
        # Equal singular values leave the rotation to rounding error, which seeded noise would show.
        vectors, factor = np.linalg.qr(design[rows])
        return RowBasis(vectors, np.linalg.inv(factor), np.ones(rank, bool))
    to_terms = np.linalg.solve(triangular, rotation[:rank].T / singular_values[:rank])
    # A term is identified if its row of the inverse lies in the span of the retained directions.
    inverse = np.linalg.inv(triangular)
    remainder = inverse - inverse @ rotation[:rank].T @ rotation[:rank]
    relative_norms = np.linalg.norm(remainder, axis=1) / np.linalg.norm(inverse, axis=1)
    return RowBasis(vectors[:, :rank], to_terms, relative_norms < RANK_TOLERANCE)


def find_null_space(design: Floats, rows: NDArray[Any]) -> Floats:
    """Return the (term, direction) coefficients that the `rows` of `design` do not determine.

    The directions are orthonormal for columns of `design` with a root mean square of 1.
    """
    scales = np.sqrt(np.square(design).mean(axis=0))
    triangular = np.linalg.qr(design[rows] / scales, mode="r")
    return linalg.null_space(triangular, RANK_TOLERANCE) / scales[:, None]


def build_indicator_basis(
    groups: Ints, group_count: int, weights: Floats | None = None
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return `RowBasis.vectors` and `to_terms` for (row,) group indices, as sparse arrays.

    The terms are the groups' means. An empty group's column is zero. With positive (row,)
    `weights`, the basis is that of the indicators times sqrt(weights), and the means are weighted.
    """
    weights = np.ones(len(groups)) if weights is None else weights
    totals = np.bincount(groups, weights, group_count)
    scales = np.where(totals > 0, totals, 1) ** -0.5
    entries = scales[groups] * np.sqrt(weights), groups, np.arange(len(groups) + 1)
    vectors = sparse.csr_array(entries, (len(groups), group_count))
    return vectors, sparse.diags_array(scales, format="csr")


def compute_fitted_variances(directions: Any, basis: Any, weights: Floats) -> Floats:
    """Return Var(directions @ basis.T @ e), for independent errors e with the variances `weights`.

    Parameters
    ----------
    directions : (direction, column) array
    basis : (row, column) array
        If these are sparse, each of their rows has one nonzero.
    weights : (row,) array
    """
    if sparse.issparse(basis):
        return (directions * directions) @ (weights @ (basis * basis))
    return (directions @ (basis.T @ (weights[:, None] * basis)) * directions).sum(axis=1)


def compute_variance_losses(basis: Any, weights: Floats) -> Floats:
    """Return the fraction of each row's error variance that its regression residual lacks.

    `basis` spans the design times sqrt(weights), and the unscaled errors have equal variances. With
    equal weights the result is the leverage.
    """
    losses = (basis * basis).sum(axis=1)
    if np.ptp(weights):
        losses = (2 * losses - compute_fitted_variances(basis, basis, weights) / weights).clip(0)
    return losses


def regress_proportions(design: Floats, rows: NDArray[Any], proportions: Floats) -> Floats:
    """Regress the proportions of some documents on their rows of a design matrix.

    Parameters
    ----------
    design : (document, term) array
        Of full column rank.
    rows : array
        Indices into `design`.
    proportions : (row, topic) array

    Returns
    -------
    (term, topic) array
        The least-squares coefficients. They are NaN for a term that `rows` do not identify.
    """
    basis = compute_row_basis(design, rows)
    coefficients = basis.to_terms @ (basis.vectors.T @ proportions)
    return np.where(basis.is_identified[:, None], coefficients, np.nan)
