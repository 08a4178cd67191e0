"""The values that an inference method returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypedDict

import numpy as np

from zoo.components.spec import ModelSpec
from zoo.core.arrays import Floats
from zoo.core.protocols import Draws, Record, Shapes, StanData
from zoo.inference.planning import Plan
from zoo.results.compact import PeriodRatios

type StopReason = Literal[
    "mixed", "fixed_length", "time_budget", "slow_mixing", "too_few_draws", "max_adapt_delta"
]


@dataclass(frozen=True)
class Start:
    """The result of initialisation: Stan's data, and what the Fit keeps from it.

    Attributes
    ----------
    data : dict
        All data of the Stan program. It is empty for a native method.
    phi : (topic, word) array, optional
        The topics of the best of several starts.
    stability : (topic,) array, optional
        For each of those topics, the fraction of the other starts that found it.
    record : dict
        Further arrays for the Fit to store.
    settings : dict
        Values that replace the model's settings in the Fit.
    factors : dict
        The shapes of further Stan variables that `derive` needs, and of any quantity that has
        fewer topics than were planned.
    derive : callable
        Adds the derived quantities to Stan's draws, in place.
    spare_count : int
        The number of Stan's topics that start empty, for `Model.select_topics`.
    """

    data: StanData
    phi: Floats | None = None
    stability: Floats | None = None
    record: Record = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    factors: Shapes = field(default_factory=dict)
    derive: Callable[[Draws], None] = lambda draws: None
    spare_count: int = 0

    @classmethod
    def from_spec(cls, spec: ModelSpec, phi: Floats | None, stability: Floats | None) -> Start:
        """Return a Start without Stan data, with the record and settings of a fitted `spec`."""
        return cls({}, phi, stability, spec.build_record(), spec.get_resolved_settings())

    def with_data(self, variables: StanData) -> Start:
        """Return a copy whose `data` also has `variables`."""
        return replace(self, data=self.data | variables)


class RunSummary(TypedDict, total=False):
    """What a method adds to `Fit.run`. Saved fits hold these keys."""

    passes: int  # over the corpus
    settled: bool  # whether an optimiser converged
    thin: int
    independent: bool  # whether the draws are exact and independent
    clusters: int  # that the bootstrap resampled, with `cluster_by`
    widening: float  # the factor by which it widened its draws for that few clusters
    # The rest are NUTS's.
    stop_reason: StopReason
    rounds: int
    total_iterations: int  # of each chain, with warm-up and discarded rounds
    time_budget: float  # seconds, with the default resolved
    adapt_delta: float  # of the last round
    discarded_divergences: int
    checked_transitions: int  # those that CmdStan wrote since the last warm-up, in all chains
    tree_depth_hits: int  # among the checked transitions
    label_switches: int  # within chains since the last warm-up, which relabelling undid
    dimension: int  # the number of unconstrained parameters


@dataclass(frozen=True)
class Posterior:
    """A method's draws and statistics.

    Attributes
    ----------
    draws : dict
        (chain, draw, ...) values, by quantity.
    sampler : dict
        NUTS's (chain, draw) statistics.
    elbo : array
        ADVI's ELBO at evenly spaced iterations.
    compact : dict
        Quantities whose draws are generated on demand: the counts of Dirichlet rows with the name
        of their concentration, or a constant value with "".
    summary : RunSummary
    period_ratios : PeriodRatios, optional
        The draws of a compact phi that has a time axis.
    """

    draws: Draws
    sampler: dict[str, np.ndarray] = field(default_factory=dict)
    elbo: Floats = field(default_factory=lambda: np.empty(0))
    compact: dict[str, tuple[Floats, str]] = field(default_factory=dict)
    summary: RunSummary = field(default_factory=RunSummary)
    period_ratios: PeriodRatios | None = None


def repeat_as_draws(plan: Plan, **estimates: Floats | float) -> Draws:
    """Return each point estimate repeated as (chain, draw, ...) values."""
    shape = plan.chains, plan.draws
    return {name: np.full((*shape, *np.shape(value)), value) for name, value in estimates.items()}
