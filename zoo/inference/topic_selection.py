"""Restricting a posterior to the topics that its model reports."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.core.quantity import Quantity
from zoo.inference.result import Posterior


def take_topics(values: Floats, quantity: Quantity, indices: Ints) -> Floats:
    """Return (..., *axes) `values` of `quantity` with only the topics `indices`, in that order."""
    if "topic" not in quantity.axes:
        return values
    return values.take(indices, axis=quantity.axes.index("topic") - len(quantity.axes))


def restrict_posterior(
    posterior: Posterior, quantities: Iterable[Quantity], indices: Ints
) -> Posterior:
    """Return `posterior` with the topics `indices`. Distributions over topics are renormalised."""
    draws = {}
    for quantity in quantities:
        values = take_topics(posterior.draws[quantity.name], quantity, indices)
        if quantity.simplex and quantity.axes[-1] == "topic":
            values = normalise_rows(np.maximum(values, np.finfo(values.dtype).tiny))
        draws[quantity.name] = values
    summary = posterior.summary.copy()
    if len(indices) < posterior.draws["theta"].shape[-1]:
        summary.pop("label_switches", None)  # omitted topics are empty, and switch all the time
    return replace(posterior, draws=draws, summary=summary)
