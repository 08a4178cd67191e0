"""The methods `nuts` and `advi`, which run a model's Stan program.

The toolchain and cmdstanpy are imported on first use, since no other method needs them.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo.core.protocols import Draws, Shapes
from zoo.inference.convergence import Convergence, check_elbo
from zoo.inference.method import (
    EXACT_DRAWS,
    MAX_EXACT_VALUES,
    MIN_DRAWS,
    InferableModel,
    InferenceMethod,
    Task,
    add_warm_start,
    choose_approximate_draws,
)
from zoo.inference.planning import Options, Plan, Resources, Workload
from zoo.inference.result import Posterior, Start
from zoo.inference.stan import refinement
from zoo.inference.stan.checks import check_nuts
from zoo.inference.stan.extension import resolve_time_budget, sample_until_converged
from zoo.results.fit import Fit

if TYPE_CHECKING:
    from zoo.inference.stan.session import Session

# Significant digits of Stan's output, from which chains resume. A built-in program's parameters are
# unconstrained. Another program's may have constraints, such as a simplex, that rounding violates.
BUILT_IN_DIGITS, EXACT_DIGITS = 8, 17

type DrawConverter = Callable[[Draws], None]


class StanMethod(InferenceMethod):
    """Runs the compiled program on the data of the model's warm start."""

    def prepare_model(self, model: InferableModel) -> None:
        _get_executable(model)

    def run(self, task: Task) -> tuple[Start, Posterior]:
        from zoo.inference.stan.session import open_session

        model = task.model
        start = model.warm_start(task.corpus, task.search)
        written = [quantity for quantity in model.quantities if not quantity.derived]
        shapes = {quantity.name: task.shapes[quantity.name] for quantity in written}

        def convert_draws(draws: Draws) -> None:
            for quantity in written:
                if quantity.stored:
                    order = [2 + quantity.stored.index(axis) for axis in quantity.axes]
                    reordered = draws[quantity.name].transpose(0, 1, *order)
                    draws[quantity.name] = np.ascontiguousarray(reordered)
            start.derive(draws)

        digits = BUILT_IN_DIGITS if model.is_built_in() else EXACT_DIGITS
        with open_session(_get_executable(model), start.data, task.plan, digits) as session:
            return start, self.draw_posterior(session, model, shapes | start.factors, convert_draws)

    def estimate_resources(self, plan: Plan, workload: Workload) -> Resources:
        values, derived = workload.value_count, workload.derived_count
        draw_count = plan.chains * plan.draws
        seconds = self.estimate_stan_seconds(plan, workload)
        seconds += 1e-6 * draw_count * (values - 0.95 * derived)  # to write and read the draws
        process_bytes = 600 * (values - 0.7 * derived)
        process_bytes += 24 * workload.likelihood_cost * workload.pair_count * workload.topic_count
        process_count = min(refinement.CHAINS if plan.refine else plan.chains, plan.threads)
        memory = process_count * process_bytes + 8 * draw_count * values
        disk = (37 * draw_count + 40) * (values - derived) + 15 * workload.pair_count
        return replace(add_warm_start(plan, workload, seconds, memory), disk_bytes=disk)

    @abstractmethod
    def estimate_stan_seconds(self, plan: Plan, workload: Workload) -> float:
        """Return the expected wall time of all gradient evaluations."""

    @abstractmethod
    def draw_posterior(
        self, session: Session, model: InferableModel, shapes: Shapes, convert_draws: DrawConverter
    ) -> Posterior:
        """Return aligned draws of the model's quantities.

        Parameters
        ----------
        session : Session
        model : Model
        shapes : dict
            Of one draw of each Stan variable to read.
        convert_draws : callable
            Converts the draws of those variables to the quantities, in place.
        """


class NoUTurnSampler(StanMethod):
    """Stan's NUTS (Hoffman and Gelman 2014)."""

    name = "nuts"
    is_exact = True

    def resolve_options(self, options: Options, workload: Workload) -> Plan:
        capacity = max(MAX_EXACT_VALUES / (options.chains * workload.value_count), MIN_DRAWS)
        thin = 1 if options.draws else math.ceil(EXACT_DRAWS / capacity)
        plan = self.build_plan(
            options,
            workload,
            draws=options.draws or EXACT_DRAWS // thin,
            iterations=_choose_advi_iterations(options, workload),  # recorded, and unused
            thin=thin,
        )
        if options.time_budget is None and not options.draws:
            return plan
        return replace(plan, time_budget=float(options.time_budget or 0))

    def estimate_resources(self, plan: Plan, workload: Workload) -> Resources:
        resources = super().estimate_resources(plan, workload)
        return replace(resources, extended_seconds=resolve_time_budget(plan, resources.seconds))

    def estimate_stan_seconds(self, plan: Plan, workload: Workload) -> float:
        leapfrog_steps = min(40 * max(workload.value_count / 2500, 1) ** (1 / 3), 1023)
        iterations = 1.5 * plan.warmup + plan.draws * plan.thin
        rounds = math.ceil(plan.chains / plan.threads)
        return rounds * iterations * leapfrog_steps * _estimate_gradient_seconds(workload)

    def draw_posterior(
        self, session: Session, model: InferableModel, shapes: Shapes, convert_draws: DrawConverter
    ) -> Posterior:
        from zoo.inference.stan.chains import StanChains

        chains = StanChains(session, shapes, convert_draws)
        # Another program's priors may distinguish its topics.
        is_exchangeable = model.is_built_in()
        return sample_until_converged(chains, session.plan, model.quantities, is_exchangeable)

    def check_convergence(self, fit: Fit) -> Convergence:
        return check_nuts(fit)


class MeanFieldADVI(StanMethod):
    """Stan's mean-field ADVI (Kucukelbir et al. 2017), refined by NUTS where it undercovers."""

    name = "advi"
    interval_remedy = 'Use refine=True or method="nuts".'

    def resolve_options(self, options: Options, workload: Workload) -> Plan:
        refine = options.refine
        if refine is None:
            is_affordable = _estimate_refinement_seconds(workload) <= refinement.MAX_SECONDS
            refine = workload.needs_refinement and is_affordable
        return self.build_plan(
            options,
            workload,
            draws=choose_approximate_draws(options, workload),
            iterations=_choose_advi_iterations(options, workload),
            refine=bool(refine),
        )

    def estimate_stan_seconds(self, plan: Plan, workload: Workload) -> float:
        rounds = plan.refine * math.ceil(refinement.CHAINS / plan.threads)
        optimisation_seconds = 1.1 * plan.iterations * _estimate_gradient_seconds(workload)
        return optimisation_seconds + rounds * _estimate_refinement_seconds(workload)

    def draw_posterior(
        self, session: Session, model: InferableModel, shapes: Shapes, convert_draws: DrawConverter
    ) -> Posterior:
        from zoo.inference.stan.advi import run_advi

        posterior = run_advi(session, shapes)
        convert_draws(posterior.draws)
        return posterior

    def check_convergence(self, fit: Fit) -> Convergence:
        note = "ADVI's intervals are approximate and tend to be too narrow; NUTS's are calibrated."
        if fit.run.get("refine"):
            note = (
                "A short NUTS run refined its draws. Their intervals are still approximate, and "
                "tend to be slightly narrow; those of a full NUTS run are calibrated."
            )
        convergence = check_elbo(fit)
        return replace(convergence, verdict=f"{convergence.verdict} {note}")

    def find_undercovered_quantities(
        self, model: InferableModel, run: Mapping[str, Any]
    ) -> set[str]:
        names = super().find_undercovered_quantities(model, run)
        # A learned alpha undercovers too, but does not by itself justify a refinement.
        return names if run.get("refine") else names.union(model.narrow, ["alpha"])


def _get_executable(model: InferableModel) -> Path:
    from zoo.inference.stan import programs

    return programs.get_executable(model.select_program(), model.optimised)


def _choose_advi_iterations(options: Options, workload: Workload) -> int:
    return options.iterations or (400 if workload.is_large else 1000)


def _estimate_gradient_seconds(workload: Workload) -> float:
    likelihood_seconds = workload.pair_count * (1e-8 + 3e-9 * workload.topic_count)
    transform_seconds = 1.1e-7 * (workload.value_count - 0.6 * workload.derived_count)
    return transform_seconds + workload.likelihood_cost * likelihood_seconds


def _estimate_refinement_seconds(workload: Workload) -> float:
    """Return an upper bound for one chain."""
    max_steps = (refinement.WARMUP + refinement.ITERATIONS) * 2**refinement.MAX_TREE_DEPTH
    return max_steps * _estimate_gradient_seconds(workload)
