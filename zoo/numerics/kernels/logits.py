"""The element-wise stages of a Newton step on multinomial logits, each fused into one pass.

State arrays are (period, row, outcome). A block array has the same axes, for the rows from `start`.
"""

import numpy as np

from zoo.core.arrays import Floats
from zoo.numerics.kernels.lanes import ONE, ZERO, kernel

HALF = np.float32(0.5)


@kernel
def expand_likelihood(
    counts: Floats,
    probabilities: Floats,
    mean: Floats,
    start: int,
    origin: Floats,
    certainty: Floats,
    totals: Floats,
    precision: Floats,
    information: Floats,
) -> None:
    """Fill the blocks `precision` and `information`, and the (period, row, 1) `totals`.

    Softmax is invariant to a row's common shift, so `mean` is first shifted to the same average as
    the block's (row, outcome) `origin`. The curvature is `certainty` times the expected count, or
    times its average with a larger count, which prevents an overshoot.
    """
    period_count, row_count, outcome_count = precision.shape
    scalars = np.empty(2, mean.dtype)  # so that the inner loops keep the arrays' precision
    for t in range(period_count):
        for row in range(row_count):
            row_counts, logits = counts[t, start + row], mean[t, start + row]
            row_probabilities = probabilities[t, start + row]
            scalars[:] = 0
            total, shift = scalars[0], scalars[1]
            for i in range(outcome_count):
                total += row_counts[i]
                shift += origin[row, i] - logits[i]
            totals[t, start + row, 0], scalars[1] = total, shift / outcome_count
            shift = scalars[1]
            for i in range(outcome_count):
                logits[i] += shift
            for i in range(outcome_count):
                expected = total * row_probabilities[i]
                gradient = row_counts[i] - expected
                curvature = certainty[row, i] * (expected + HALF * max(gradient, ZERO))
                precision[t, row, i] = curvature
                information[t, row, i] = gradient + curvature * logits[i]


@kernel
def apply_step(
    mean: Floats,
    start: int,
    precision: Floats,
    information: Floats,
    target: Floats,
    step_size: np.float32,
    max_step: np.float32,
    origin_gradient: Floats,
) -> None:
    """Move `mean` towards the block `target`, and sum the gradient at `target` over the periods."""
    period_count, row_count, outcome_count = target.shape
    origin_gradient[start : start + row_count] = 0
    for t in range(period_count):
        for row in range(row_count):
            logits, gradient = mean[t, start + row], origin_gradient[start + row]
            for i in range(outcome_count):
                gradient[i] += information[t, row, i] - precision[t, row, i] * target[t, row, i]
            for i in range(outcome_count):
                step = step_size * (target[t, row, i] - logits[i])
                logits[i] += min(max(step, -max_step), max_step)


@kernel
def update_probabilities(
    variance: Floats, probabilities: Floats, start: int, new_variance: Floats, weights: Floats
) -> None:
    """Average `variance` with a block, and normalise the block `weights` * sqrt(1 + variance)."""
    period_count, row_count, outcome_count = weights.shape
    for t in range(period_count):
        for row in range(row_count):
            variances, output = variance[t, start + row], probabilities[t, start + row]
            for i in range(outcome_count):
                variances[i] = HALF * (variances[i] + new_variance[t, row, i])
            total = ZERO
            for i in range(outcome_count):
                output[i] = weights[t, row, i] * np.sqrt(ONE + variances[i])
                total += output[i]
            for i in range(outcome_count):
                output[i] /= total
