"""Undoing label switching: matching the topics of one fit or chain to another's."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import scipy

from zoo.core.arrays import Floats, Ints
from zoo.core.quantity import Quantity

type Permutations = list[tuple[str, Ints]]  # each axis with its new order, as they were applied

MAX_RELABELLING_PASSES = 20


def match_topics(reference: Floats, other: Floats, simplex: bool, named_count: int = 0) -> Ints:
    """Solve the linear assignment problem between the rows of two arrays.

    Parameters
    ----------
    reference, other : (topic, ...) arrays
    simplex : bool
        Whether the rows are distributions. The distance is then Hellinger, and otherwise Euclidean.
    named_count : int
        The number of leading topics that keep their indices.

    Returns
    -------
    (topic,) array
        The order that minimises the total distance from `other[order]` to `reference`.
    """
    left, right = (np.reshape(rows, (len(rows), -1)).astype(float) for rows in (reference, other))
    if simplex:
        left, right = np.sqrt(left), np.sqrt(right)
    squared = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * left @ right.T
    return solve_assignment(np.sqrt(np.maximum(squared, 0)), named_count)


def solve_assignment(costs: Floats, named_count: int = 0) -> Ints:
    """Return the column for each row that minimises the sum of `costs`.

    The first `named_count` rows keep their own columns. If there are fewer columns than rows, each
    row that is left over takes its cheapest column.
    """
    free_costs = costs[named_count:, named_count:]
    rows, assigned = scipy.optimize.linear_sum_assignment(free_costs)
    columns = free_costs.argmin(axis=1) if len(rows) < len(free_costs) else assigned
    columns[rows] = assigned
    return np.append(np.arange(named_count), named_count + columns)


def permute_labels(
    draws: Mapping[str, Floats], reference: Mapping[str, Floats], quantities: Iterable[Quantity]
) -> Permutations:
    """Permute the exchangeable axes of `draws`, in place, to match `reference`.

    All draws get the same permutation.

    Parameters
    ----------
    draws : mapping
        (draw, ...) values, by quantity.
    reference : mapping
        One value of each quantity that identifies an axis.
    quantities : iterable of Quantity
    """
    quantities = [quantity for quantity in quantities if quantity.name in draws]
    permutations = []
    for identifier in quantities:
        if identifier.identifies is None:
            continue
        axis_index = identifier.axes.index(identifier.identifies)
        order = match_topics(
            np.moveaxis(reference[identifier.name], axis_index, 0),
            np.moveaxis(draws[identifier.name].mean(axis=0), axis_index, 0),
            identifier.simplex,
            identifier.named_count,
        )
        if (order != np.arange(len(order))).any():
            _permute_axis(draws, identifier.identifies, order, quantities)
            permutations.append((identifier.identifies, order))
    return permutations


def align_chains(draws: Mapping[str, Floats], quantities: Iterable[Quantity]) -> list[Permutations]:
    """Permute each chain of (chain, draw, ...) `draws`, in place, to match the earlier chains.

    Returns
    -------
    list
        The permutations of each chain, for `restore_labels`.
    """
    quantities = list(quantities)
    identifiers = [quantity.name for quantity in quantities if quantity.identifies]
    permutations: list[Permutations] = [[]]
    for chain_index in range(1, len(next(iter(draws.values())))):
        reference = {name: draws[name][:chain_index].mean(axis=(0, 1)) for name in identifiers}
        chain_draws = {name: values[chain_index] for name, values in draws.items()}
        permutations.append(permute_labels(chain_draws, reference, quantities))
    return permutations


def restore_labels(
    draws: Mapping[str, Floats], permutations: list[Permutations], quantities: Sequence[Quantity]
) -> None:
    """Invert the `permutations` that `align_chains` applied to `draws`, in place."""
    for chain_index, chain_permutations in enumerate(permutations):
        chain_draws = {name: values[chain_index] for name, values in draws.items()}
        for axis_name, order in reversed(chain_permutations):
            _permute_axis(chain_draws, axis_name, np.argsort(order), quantities)


def relabel_draws(draws: Mapping[str, Floats], quantities: Sequence[Quantity]) -> int:
    """Permute each of the (chain, draw, ...) `draws`, in place, to match their mean.

    This is k-means over the permutations, after Stephens (2000). It is valid only if the posterior
    is invariant to them. The chains should be aligned already.

    Returns
    -------
    int
        The number of times that a chain's permutation changes between consecutive draws.
    """
    switch_count = 0
    for identifier in quantities:
        if identifier.identifies is None:
            continue
        axis = 2 + identifier.axes.index(identifier.identifies)
        orders = _find_draw_orders(np.moveaxis(draws[identifier.name], axis, 2), identifier)
        switch_count += int(np.diff(orders, axis=1).any(axis=2).sum())
        for chain, index in np.argwhere((orders != np.arange(orders.shape[2])).any(axis=2)):
            draw = {name: values[chain, index : index + 1] for name, values in draws.items()}
            _permute_axis(draw, identifier.identifies, orders[chain, index], quantities)
    return switch_count


def _find_draw_orders(values: Floats, identifier: Quantity) -> Ints:
    """Return the (chain, draw, topic) orders that match (chain, draw, topic, ...) `values`."""

    def get_rows(index: tuple[int, ...]) -> Floats:
        rows = values[index].reshape(values.shape[2], -1)
        return np.sqrt(rows) if identifier.simplex else rows

    indices = list(np.ndindex(values.shape[:2]))
    orders = np.broadcast_to(np.arange(values.shape[2]), values.shape[:3]).copy()
    reference = sum(map(get_rows, indices[: values.shape[1] // 2 + 1]), np.zeros(()))
    for _ in range(MAX_RELABELLING_PASSES):
        previous_orders, total = orders.copy(), np.zeros(reference.shape)
        for index in indices:
            rows = get_rows(index)
            orders[index] = solve_assignment(-(reference @ rows.T), identifier.named_count)
            total += rows[orders[index]]
        if (orders == previous_orders).all():
            break
        reference = total
    return orders


def _permute_axis(
    draws: Mapping[str, Floats], axis_name: str, order: Ints, quantities: Iterable[Quantity]
) -> None:
    for quantity in quantities:
        for axis, name in enumerate(quantity.axes, 1):
            if name.removeprefix("other_") == axis_name:
                draws[quantity.name][...] = draws[quantity.name].take(order, axis=axis)
