"""Rank-normalised R-hat and bulk effective sample size (Vehtari et al. 2021) of many cells.

The estimators equal ArviZ's, which take too long to be computed after every round of sampling.
"""

import numpy as np

from zoo.core.arrays import Floats, Ints
from zoo.numerics.kernels.lanes import kernel

INFINITE_RHAT = 99.0  # for chains that are constant at different values


@kernel
def compute_rhat_and_ess(
    values: Floats, orders: Ints, scores: Floats, chain_count: int
) -> tuple[Floats, Floats]:
    """Return the R-hat and the bulk effective sample size of each cell.

    Parameters
    ----------
    values : (cell, n) array
        Each row concatenates `chain_count` split chains.
    orders : (cell, n) array
        The argsort of each row.
    scores : (2 n - 1,) array
        The normal scores of the ranks 1, 1.5, 2, ..., n.
    chain_count : int
    """
    cell_count, n = values.shape
    rhats, sample_sizes = np.empty(cell_count), np.empty(cell_count)
    normalised, distances, folded_order = np.empty(n), np.empty(n), np.empty(n, orders.dtype)
    chains = normalised.reshape(chain_count, n // chain_count)
    for cell in range(cell_count):
        row, order = values[cell], orders[cell]
        _assign_scores(row, order, scores, normalised)
        within, total = _centre_chains(chains)
        bulk_rhat = _compute_rhat(within, total)
        sample_sizes[cell] = n / max(
            _compute_autocorrelation_time(chains, within, total), 1 / np.log10(n)
        )
        # Merging outwards from the median sorts the distances from it.
        lower, upper = n // 2 - 1, n // 2
        median = (row[order[lower]] + row[order[upper]]) / 2
        for index in range(n):
            distances[index] = abs(row[index] - median)
        for rank in range(n):
            if upper == n or (lower >= 0 and distances[order[lower]] <= distances[order[upper]]):
                folded_order[rank], lower = order[lower], lower - 1
            else:
                folded_order[rank], upper = order[upper], upper + 1
        _assign_scores(distances, folded_order, scores, normalised)
        rhats[cell] = max(bulk_rhat, _compute_rhat(*_centre_chains(chains)))
    return rhats, sample_sizes


@kernel
def _assign_scores(values: Floats, order: Ints, scores: Floats, output: Floats) -> None:
    """Write the normal score of each value's rank. Tied values get their mean rank."""
    first = 0
    for last in range(len(order)):
        if last + 1 == len(order) or values[order[last + 1]] != values[order[last]]:
            for rank in range(first, last + 1):
                output[order[rank]] = scores[first + last]
            first = last + 1


@kernel
def _centre_chains(chains: Floats) -> tuple[float, float]:
    """Subtract each chain's mean, and return the within-chain and total variance estimates."""
    chain_count, draw_count = chains.shape
    means = np.empty(chain_count)
    for chain in range(chain_count):
        means[chain] = chains[chain].mean()
        chains[chain] -= means[chain]
    variance = _compute_autocovariance(chains, 0)
    between = means.var() * chain_count / (chain_count - 1)
    return variance * draw_count / (draw_count - 1), variance + between


@kernel
def _compute_rhat(within: float, total: float) -> float:
    if total < 1e-20:
        return 1.0
    return float(np.sqrt(total / within)) if within * INFINITE_RHAT**2 > total else INFINITE_RHAT


@kernel
def _compute_autocovariance(chains: Floats, lag: int) -> float:
    total = 0.0
    for chain in range(len(chains)):
        earlier, later = chains[chain], chains[chain, lag:]
        for index in range(len(later)):
            total += earlier[index] * later[index]
    return total / chains.size


@kernel
def _compute_autocorrelation_time(chains: Floats, within: float, total: float) -> float:
    """Sum the autocorrelations of centred chains over Geyer's initial monotone sequence."""
    if total < 1e-20:
        return 1.0
    even, odd = 1.0, 1 - (within - _compute_autocovariance(chains, 1)) / total
    lag, min_pair, pair_sum = 2, even + odd, 0.0
    while lag < chains.shape[1] - 2 and even + odd > 0:
        min_pair = min(min_pair, even + odd)
        pair_sum += min_pair
        even = 1 - (within - _compute_autocovariance(chains, lag)) / total
        odd = 1 - (within - _compute_autocovariance(chains, lag + 1)) / total
        lag += 2
    return 2 * pair_sum - 1 + (even if even > 0 or even + odd >= 0 else 0.0)
