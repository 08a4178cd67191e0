"""The interface of an inference method, and what a method requires of a model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from zoo.components.spec import ModelSpec
from zoo.core.arrays import Ints
from zoo.core.protocols import AxisLabels, Draws, Shapes
from zoo.data.corpus import Corpus
from zoo.inference.convergence import Convergence
from zoo.inference.planning import (
    Options,
    Plan,
    Resources,
    Workload,
    count_cores,
    is_within_cvb0_budget,
)
from zoo.inference.result import Posterior, Start
from zoo.inference.search import Search
from zoo.inference.stability import describe_other_starts
from zoo.results.fit import Fit, FittedModel

BASE_MEMORY_BYTES = 3e8  # of Python with the libraries loaded
CVB0_SWEEPS = 80  # typical, to convergence
# Default draws for each chain, and the limit on the total values that they hold.
EXACT_DRAWS, MAX_EXACT_VALUES = 1000, 100e6
APPROXIMATE_DRAWS, MAX_APPROXIMATE_VALUES = 200, 12e6
MIN_DRAWS = 50


class ModelDeclaration(Protocol):
    """What a model's class declares, so that an instance is not needed."""

    @property
    def methods(self) -> tuple[str, ...]: ...


class InferableModel(FittedModel, ModelDeclaration, Protocol):
    """What inference reads from a model. `zoo.kit.Model` documents each member."""

    @property
    def narrow(self) -> tuple[str, ...]: ...
    @property
    def undercovered(self) -> Mapping[str, tuple[str, ...]]: ...
    @property
    def likelihood_cost(self) -> float: ...
    @property
    def is_multimodal(self) -> bool: ...
    @property
    def optimised(self) -> bool: ...
    def select_program(self) -> Path: ...
    def axes(self, corpus: Corpus) -> AxisLabels: ...
    def count_hidden_parameters(self, corpus: Corpus) -> int: ...
    def build_spec(self, corpus: Corpus) -> ModelSpec: ...
    def warm_start(self, corpus: Corpus, search: Search) -> Start: ...
    def select_topics(self, corpus: Corpus, start: Start, draws: Draws) -> Ints | None: ...


@dataclass(frozen=True)
class Task:
    """The input of `InferenceMethod.run`.

    Attributes
    ----------
    model : InferableModel
    corpus : Corpus
        Or a Stream, for a method that `accepts_streams`.
    plan : Plan
    workload : Workload
    search : Search
    shapes : dict
        Of one draw of each quantity, with its axes in the order in which Stan writes them.
    spec : ModelSpec, optional
        In place of the model's own.
    """

    model: InferableModel
    corpus: Corpus
    plan: Plan
    workload: Workload
    search: Search
    shapes: Shapes
    spec: ModelSpec | None = None

    def build_spec(self) -> ModelSpec:
        """Return the components to fit."""
        return self.spec or self.model.build_spec(self.corpus)


class InferenceMethod(ABC):
    """An algorithm that fits models. Instances are listed in `zoo.inference.registry`.

    Attributes
    ----------
    name : str
        The value of `method=`, and the command-line flag.
    is_exact : bool
        Whether it is MCMC on the exact posterior, so that its intervals are calibrated.
    has_draws : bool
        False for a point estimate.
    accepts_streams : bool
        Whether it can fit a Stream.
    accepts_cluster : bool
        Whether it can run on a Dask cluster.
    interval_remedy : str
        What a verdict recommends when the method's intervals are withheld.
    """

    name: str
    is_exact = False
    has_draws = True
    accepts_streams = False
    accepts_cluster = False
    interval_remedy = ""

    def supports(self, model: ModelDeclaration) -> bool:
        """Return whether `model` declares this method."""
        return self.name in model.methods

    @abstractmethod
    def resolve_options(self, options: Options, workload: Workload) -> Plan:
        """Return `options` with a default for the workload in place of each None."""

    @abstractmethod
    def estimate_resources(self, plan: Plan, workload: Workload) -> Resources:
        """Return the expected cost of `run`."""

    def prepare_model(self, model: InferableModel) -> None:  # noqa: B027
        """Do any one-time work, such as compiling, that should not count as a fit's time."""

    @abstractmethod
    def run(self, task: Task) -> tuple[Start, Posterior]:
        """Fit the model."""

    @abstractmethod
    def check_convergence(self, fit: Fit) -> Convergence:
        """Judge a new or loaded fit by this method."""

    def describe_stability(self, fit: Fit, unstable: list[Any]) -> str:
        """Return the verdict's sentences on which topics other starts found."""
        return describe_other_starts(fit, unstable)

    def find_undercovered_quantities(
        self, model: InferableModel, run: Mapping[str, Any]
    ) -> set[str]:
        """Return the quantities whose 90% intervals can cover under 80%, given `Fit.run`."""
        return set(model.undercovered.get(self.name, ()))

    def build_plan(
        self,
        options: Options,
        workload: Workload,
        *,
        draws: int,
        iterations: int,
        thin: int = 1,
        refine: bool = False,
        is_single_start: bool = False,
    ) -> Plan:
        """Return a Plan from the method's own values and the options that all methods share.

        Parameters
        ----------
        is_single_start : bool
            Whether one start is the default, unless the model is multimodal.
        """
        default_starts = 4 if workload.is_large else 8
        if is_single_start and not workload.is_multimodal:
            default_starts = 1
        return Plan(
            method=self.name,
            seed=int(options.seed),
            chains=int(options.chains if self.is_exact else 1),
            threads=int(options.threads or count_cores()),
            draws=int(draws),
            thin=int(thin),
            warmup=int(options.warmup),
            adapt_delta=float(options.adapt_delta),
            iterations=int(iterations),
            starts=int(options.starts or default_starts),
            refine=refine,
            verbose=options.verbose,
        )


def choose_approximate_draws(options: Options, workload: Workload) -> int:
    """Return the number of draws for a method with one approximate posterior."""
    capacity = max(MAX_APPROXIMATE_VALUES / workload.value_count, MIN_DRAWS)
    return options.draws or int(min(APPROXIMATE_DRAWS, capacity))


def estimate_search_memory(plan: Plan, workload: Workload, uses_cvb0: bool) -> float:
    """Return the bytes that the concurrent starts and their modes need."""
    per_start = 30 * workload.value_count
    per_start += uses_cvb0 * workload.pair_count * (2 * workload.topic_count + 50)
    return min(plan.starts, plan.threads) * per_start + 8 * plan.starts * workload.value_count


def add_warm_start(
    plan: Plan, workload: Workload, seconds: float, memory_bytes: float
) -> Resources:
    """Return the cost of a warm start followed by a run of this cost."""
    uses_cvb0 = is_within_cvb0_budget(workload.pair_count, workload.topic_count)
    rounds = math.ceil(plan.starts / plan.threads)
    return Resources(
        rounds * CVB0_SWEEPS * workload.cvb0_sweep_seconds + seconds,
        BASE_MEMORY_BYTES + max(estimate_search_memory(plan, workload, uses_cvb0), memory_bytes),
    )
