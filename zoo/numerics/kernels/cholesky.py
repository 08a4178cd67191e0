"""Cholesky factors of many small matrices, for which LAPACK's overhead per call would dominate.

A `work` array is (n, n, lane). It interleaves the lower triangles of a batch of matrices, so that
the innermost loops are vectorised.
"""

import numpy as np

from zoo.core.arrays import Floats, Ints
from zoo.numerics.kernels.lanes import kernel

BATCH_SIZE = 32


@kernel
def invert_cholesky_factors(matrices: Floats) -> None:
    """Overwrite each positive definite A = L L' of a (matrix, n, n) array with L^-1."""
    n = matrices.shape[1]
    work = np.empty((n, n, BATCH_SIZE))
    for start in range(0, len(matrices), BATCH_SIZE):
        size = min(BATCH_SIZE, len(matrices) - start)
        for lane in range(size):
            for i in range(n):
                for j in range(i + 1):
                    work[i, j, lane] = matrices[start + lane, i, j]
        _invert_batch(work, size)
        for lane in range(size):
            for i in range(n):
                for j in range(n):
                    matrices[start + lane, i, j] = work[i, j, lane] if j <= i else 0


@kernel
def solve_gaussian_rows(
    prior_precision: Floats,
    rows: Ints,
    precision: Floats,
    information: Floats,
    noise: Floats,
    weights: Floats,
    mean: Floats,
    variance: Floats,
    scatter: Floats,
) -> None:
    """Compute the Gaussian posteriors of `rows`, whose prior has the mean 0.

    A row's covariance is C = (prior_precision + diag(precision[row]))^-1 = R' R.

    Parameters
    ----------
    prior_precision : (n, n) array
    rows : array
        Indices into the following arrays.
    precision, information : (row, n) arrays
        Of the likelihood.
    noise : (row, n) array
        It may have no rows, which means zeros.
    weights : (row,) array
        It may be empty, in which case `scatter` is unchanged.
    mean, variance : (row, n) arrays
        Receive C @ information + R' @ noise, and the diagonal of C.
    scatter : (n, n) array
        Its lower triangle is incremented by the sum of weights * (C + outer(mean, mean)).
    """
    n = len(prior_precision)
    work, row_weights = np.empty((n, n, BATCH_SIZE)), np.empty(BATCH_SIZE)
    inputs, whitened, means, variances = np.empty((4, n, BATCH_SIZE))
    for start in range(0, len(rows), BATCH_SIZE):
        size = min(BATCH_SIZE, len(rows) - start)
        for i in range(n):
            for j in range(i + 1):
                for lane in range(size):
                    work[i, j, lane] = prior_precision[i, j]
        for lane in range(size):
            row = rows[start + lane]
            for i in range(n):
                work[i, i, lane] += precision[row, i]
                inputs[i, lane] = information[row, i]
                whitened[i, lane] = noise[row, i] if len(noise) else 0
        _invert_batch(work, size)
        means[:], variances[:] = 0, 0
        for i in range(n):
            for j in range(i + 1):
                for lane in range(size):
                    whitened[i, lane] += work[i, j, lane] * inputs[j, lane]
            for j in range(i + 1):
                for lane in range(size):
                    means[j, lane] += work[i, j, lane] * whitened[i, lane]
                for lane in range(size):
                    variances[j, lane] += work[i, j, lane] ** 2
        for lane in range(size):
            row = rows[start + lane]
            for i in range(n):
                mean[row, i], variance[row, i] = means[i, lane], variances[i, lane]
        if len(weights):
            for lane in range(size):
                row_weights[lane] = weights[rows[start + lane]]
            _add_scatter(work, means, row_weights[:size], scatter)


@kernel
def _invert_batch(work: Floats, size: int) -> None:
    """Overwrite the first `size` matrices A = L L' of `work` with L^-1."""
    n = len(work)
    pivots, reciprocals = np.empty((n, BATCH_SIZE)), np.empty(BATCH_SIZE)
    # After step j, columns 0 to j of `work` belong to L^-1, and the rest to a Schur complement.
    for j in range(n):
        for lane in range(size):
            reciprocals[lane], work[j, j, lane] = 1 / np.sqrt(work[j, j, lane]), 1
        for i in range(j + 1):  # row j of L^-1
            for lane in range(size):
                work[j, i, lane] *= reciprocals[lane]
                pivots[i, lane] = work[j, i, lane]
        for i in range(j + 1, n):  # column j of L
            for lane in range(size):
                pivots[i, lane], work[i, j, lane] = work[i, j, lane] * reciprocals[lane], 0
            for column in range(i + 1):
                for lane in range(size):
                    work[i, column, lane] -= pivots[i, lane] * pivots[column, lane]


@kernel
def _add_scatter(roots: Floats, means: Floats, weights: Floats, scatter: Floats) -> None:
    """Add sum(weights * (R' R + outer(mean, mean))) to the lower triangle of `scatter`."""
    n, size = len(roots), len(weights)
    for i in range(n):
        for j in range(i + 1):
            total = 0.0
            for lane in range(size):
                total += weights[lane] * means[i, lane] * means[j, lane]
            for k in range(i, n):
                for lane in range(size):
                    total += weights[lane] * roots[k, i, lane] * roots[k, j, lane]
            scatter[i, j] += total
