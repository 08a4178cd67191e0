"""Simulation with the Dirichlet concentrations drawn from their hyperpriors.

A simulator takes alpha and beta as inputs, and its preset draws the other parameters.
"""

from collections.abc import Mapping
from dataclasses import fields, replace
from inspect import signature
from types import ModuleType
from typing import Any

import numpy as np

from simulate._sample import Sample
from zoo.core.hyperpriors import ALPHA_PRIOR, BETA_PRIOR
from zoo.core.protocols import Shapes
from zoo.models._base import Model

HYPERPRIORS = {prior.name: prior for prior in (ALPHA_PRIOR, BETA_PRIOR)}
MAX_ATTEMPTS = 100  # of rejection sampling


def find_hyperparameter_shapes(model: Model, sample: Sample) -> Shapes:
    """Return the shape of each concentration that `model`'s class learns by default.

    One that is in `sample.truth` and not in `sample.priors` is omitted, because the simulator has
    drawn it from a prior of its own.
    """
    learned_names = {setting.name for setting in fields(model) if setting.default is None}
    learned_names -= sample.truth.keys() - sample.priors.keys()
    topic_count = sample.truth["phi"].shape[-2]
    return {
        quantity.name: (topic_count,) * len(quantity.axes)
        for quantity in model.quantities
        if quantity.name in learned_names & HYPERPRIORS.keys() and quantity.axes in ((), ("topic",))
    }


def is_used_by_simulator(
    simulator: ModuleType, seed: int, sizes: Mapping[str, Any], name: str, shape: tuple[int, ...]
) -> bool:
    """Return whether two values of the concentration `name` give different true values."""
    first, second = (
        simulate_given_values(simulator, seed, sizes, {name: value * np.ones(shape)}).truth
        for value in (0.5, 2.0)
    )
    return any(not np.array_equal(first[key], second[key]) for key in first.keys() - {name})


def simulate_given_values(
    simulator: ModuleType, seed: int, sizes: Mapping[str, Any], values: Mapping[str, Any]
) -> Sample:
    """Run `simulator` with `values` added to `known`, and each scalar also as its argument."""
    parameters = signature(simulator.simulate).parameters
    arguments = dict(sizes) | {
        name: float(value)
        for name, value in values.items()
        if name in parameters and not np.ndim(value)
    }
    if values and "known" in parameters:
        arguments["known"] = {**sizes.get("known", {}), **values}
    sample: Sample = simulator.simulate(seed, **arguments)
    return sample


def simulate_from_hyperpriors(
    simulator: ModuleType, seed: int, sizes: Mapping[str, Any], shapes: Shapes
) -> Sample:
    """Draw concentrations from `HYPERPRIORS`, and simulate a sample given them.

    Parameters
    ----------
    simulator : module
    seed : int
    sizes : mapping
        The simulator's arguments.
    shapes : dict
        Of each concentration to draw.

    Returns
    -------
    Sample
        The concentrations are in `truth` and not in `priors`, so that a fit learns them.
    """
    rng = np.random.default_rng([seed, 3])
    for _ in range(MAX_ATTEMPTS):
        values = {
            name: rng.lognormal(np.log(HYPERPRIORS[name].median), HYPERPRIORS[name].log_sd, shape)
            for name, shape in shapes.items()
        }
        sample = simulate_given_values(simulator, seed, sizes, values)
        # Conditioning on the data must reject the concentrations too, or it changes their prior.
        if not (values and sample.rejection_count):
            priors = {name: value for name, value in sample.priors.items() if name not in values}
            return replace(sample, truth=sample.truth | values, priors=priors)
        seed = int(rng.integers(2**32))
    raise ValueError(f"The simulator rejected {MAX_ATTEMPTS} corpora in a row. Increase docs.")
