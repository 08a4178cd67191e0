"""The method `em`: point estimates for any composition of components."""

from dataclasses import replace

import numpy as np

from zoo.inference.convergence import Convergence, check_optimum
from zoo.inference.em.fitting import fit_components
from zoo.inference.method import InferenceMethod, Task, add_warm_start
from zoo.inference.planning import MAX_ITERATIONS, Options, Plan, Resources, Workload
from zoo.inference.result import Posterior, RunSummary, Start
from zoo.results.fit import Fit

TYPICAL_ITERATIONS = 40
SECONDS_PER_VALUE = 3e-8  # in one iteration
BYTES_PER_VALUE, BYTES_PER_CELL = 26, 100


class VariationalEM(InferenceMethod):
    """Variational EM from LDA's mode. Each estimate is stored as a single draw."""

    name = "em"
    has_draws = False

    def resolve_options(self, options: Options, workload: Workload) -> Plan:
        iterations = options.iterations or MAX_ITERATIONS
        return self.build_plan(
            options, workload, draws=1, iterations=iterations, is_single_start=True
        )

    def estimate_resources(self, plan: Plan, workload: Workload) -> Resources:
        iteration_seconds = (
            3 * workload.cvb0_sweep_seconds + SECONDS_PER_VALUE * workload.value_count
        )
        seconds = TYPICAL_ITERATIONS * iteration_seconds
        # A dynamic model's E-step has up to one column for each pair.
        column_cells = min(workload.value_count, workload.pair_count * workload.topic_count)
        memory_bytes = BYTES_PER_VALUE * workload.value_count + BYTES_PER_CELL * column_cells
        return add_warm_start(plan, workload, seconds, memory_bytes)

    def run(self, task: Task) -> tuple[Start, Posterior]:
        spec = task.build_spec()
        mode, stability, result = fit_components(
            spec, task.corpus, task.search, task.plan.iterations
        )
        estimates, draws = spec.get_estimates(), {}
        for quantity in task.model.quantities:
            if quantity.name not in estimates:
                continue
            value = quantity.drop_period_axis(np.asarray(estimates[quantity.name], float))
            draws[quantity.name] = value[None, None]
        spec.add_derived_draws(draws)
        summary = RunSummary(passes=result.iteration_count, settled=result.converged)
        return Start.from_spec(spec, mode.phi, stability), Posterior(draws, summary=summary)

    def check_convergence(self, fit: Fit) -> Convergence:
        convergence = check_optimum(fit)
        note = "It gives no intervals; ADVI's are approximate, and NUTS's are calibrated."
        return replace(convergence, verdict=f"{convergence.verdict} {note}")
