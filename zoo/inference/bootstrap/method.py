"""The method `bootstrap`: its options, its cost and its verdict."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from zoo.core.errors import InputError
from zoo.inference.bootstrap.admixture import REPLICATE_ITERATIONS
from zoo.inference.bootstrap.refitter import RESTART_ITERATIONS
from zoo.inference.bootstrap.run import MIN_CLUSTERS, count_workers, run_bootstrap
from zoo.inference.bootstrap.topics import MAX_TOPIC_DRAW_BYTES
from zoo.inference.convergence import Convergence, check_optimum
from zoo.inference.em.method import VariationalEM
from zoo.inference.method import BASE_MEMORY_BYTES, InferableModel, InferenceMethod, Task
from zoo.inference.planning import (
    MAX_ITERATIONS,
    MAX_REPLICATES,
    MIN_REPLICATES,
    Options,
    Plan,
    Resources,
    Workload,
)
from zoo.inference.result import Posterior, Start
from zoo.inference.stability import describe_replication
from zoo.results.fit import Fit

DEFAULT_REPLICATES, DEFAULT_RESTARTS = 32, 16


class HalfSampleBootstrap(InferenceMethod):
    """Intervals from refitting random halves of the corpus. `zoo.inference.bootstrap.run` fits."""

    name = "bootstrap"
    accepts_cluster = True

    def resolve_options(self, options: Options, workload: Workload) -> Plan:
        if workload.document_count < MIN_CLUSTERS:
            raise InputError(
                f"The method bootstrap needs at least {MIN_CLUSTERS} documents with words, and the "
                f"corpus has {workload.document_count}. Use another method."
            )
        if options.replicates and options.draws not in (None, options.replicates):
            raise InputError(
                "The method bootstrap stores one draw for each replicate, so "
                f"draws={options.draws} conflicts with replicates={options.replicates}."
            )
        replicates = options.replicates or options.draws or DEFAULT_REPLICATES
        replicates = min(max(replicates, MIN_REPLICATES), MAX_REPLICATES)
        starts = min(options.starts or max(DEFAULT_RESTARTS, replicates // 2), replicates)
        iterations = options.iterations or MAX_ITERATIONS
        plan = self.build_plan(options, workload, draws=replicates, iterations=iterations)
        return replace(plan, starts=starts, replicates=replicates, cluster_by=options.cluster_by)

    def estimate_resources(self, plan: Plan, workload: Workload) -> Resources:
        full_fit = VariationalEM().estimate_resources(replace(plan, starts=1), workload)
        worker_count = count_workers(plan, workload)
        pooled_count = workload.topic_count * (workload.document_count + workload.word_count)
        sweeps = (RESTART_ITERATIONS + 2 * REPLICATE_ITERATIONS) / 2
        task_seconds = sweeps * workload.cvb0_sweep_seconds + 5e-7 * pooled_count + 0.02
        # Each draw has theta, two copies of the pooled topics, and phi's and trend's draws.
        draw_bytes = (
            4.0 * plan.draws * (pooled_count + 3 * workload.topic_count * workload.word_count)
        )
        draw_bytes += min(4 * plan.draws * workload.value_count, MAX_TOPIC_DRAW_BYTES)
        working_bytes = BASE_MEMORY_BYTES + worker_count * workload.replicate_bytes
        return Resources(
            full_fit.seconds + plan.draws * task_seconds / worker_count,
            max(full_fit.memory_bytes, working_bytes) + draw_bytes,
        )

    def run(self, task: Task) -> tuple[Start, Posterior]:
        return run_bootstrap(task)

    def check_convergence(self, fit: Fit) -> Convergence:
        if not fit.run["settled"]:
            return check_optimum(fit)
        return Convergence(True, _describe_samples(fit.run))

    def find_undercovered_quantities(
        self, model: InferableModel, run: Mapping[str, Any]
    ) -> set[str]:
        names = super().find_undercovered_quantities(model, run)
        # Their remaining bias depends on the documents' lengths, and outlasts their sampling error.
        return names if model.is_single_topic else names | {"alpha", "beta"}

    def describe_stability(self, fit: Fit, unstable: list[Any]) -> str:
        return describe_replication(fit, unstable)


def _describe_samples(run: Mapping[str, Any]) -> str:
    units = "the documents"
    if run["cluster_by"] is not None:
        units = f"the {run['clusters']:,} clusters in '{run['cluster_by']}'"
    return f"The fit converged, with intervals from {run['replicates']} random halves of {units}."
