"""The methods cvb0, cvb, vb and online: one optimum, with Dirichlet rows around it."""

from dataclasses import replace

import numpy as np

from zoo.components.document_priors.dirichlet import MixturePrior
from zoo.core.protocols import Draws
from zoo.inference.convergence import Convergence, check_optimum
from zoo.inference.initialization import find_initial_mode, require_conjugate_spec
from zoo.inference.method import (
    BASE_MEMORY_BYTES,
    InferenceMethod,
    Task,
    choose_approximate_draws,
    estimate_search_memory,
)
from zoo.inference.planning import MAX_ITERATIONS, Options, Plan, Resources, Workload
from zoo.inference.result import Posterior, RunSummary, Start, repeat_as_draws
from zoo.inference.variational.state import Algorithm
from zoo.results.fit import Fit


class VariationalMethod(InferenceMethod):
    """A variational algorithm for LDA. CVB0 also fits the mixture of unigrams.

    Parameters
    ----------
    algorithm : Algorithm
    relative_sweeps : int
        The typical time to convergence, in CVB0 sweeps.
    """

    interval_remedy = 'Use method="gibbs".'

    def __init__(self, algorithm: Algorithm, relative_sweeps: int) -> None:
        self.algorithm, self.relative_sweeps = algorithm, relative_sweeps
        self.name = algorithm.value
        self.accepts_streams = self.accepts_cluster = algorithm.is_sharded

    def resolve_options(self, options: Options, workload: Workload) -> Plan:
        return self.build_plan(
            options,
            workload,
            draws=choose_approximate_draws(options, workload),
            iterations=options.iterations or MAX_ITERATIONS,
            is_single_start=True,
        )

    def estimate_resources(self, plan: Plan, workload: Workload) -> Resources:
        seconds = self.relative_sweeps * workload.cvb0_sweep_seconds
        memory = estimate_search_memory(plan, workload, not self.algorithm.is_sharded)
        return Resources(seconds * max(plan.starts / plan.threads, 0.6), BASE_MEMORY_BYTES + memory)

    def run(self, task: Task) -> tuple[Start, Posterior]:
        spec, plan = task.build_spec(), task.plan
        require_conjugate_spec(spec, self.name)
        search = replace(task.search, algorithm=self.algorithm, max_iterations=plan.iterations)
        mode, stability = find_initial_mode(spec, task.corpus, search)
        start = Start({}, mode.phi, stability)
        draws: Draws = repeat_as_draws(plan, beta=float(mode.beta))
        if isinstance(spec.document_prior, MixturePrior):
            shapes = mode.document_topic_counts.sum(axis=0) + spec.document_prior.alpha
            rng = np.random.default_rng(plan.seed)
            draws["pi"] = rng.dirichlet(shapes, (plan.chains, plan.draws))
            theta_concentration = ""  # the counts are the cluster probabilities themselves
        else:
            draws |= repeat_as_draws(plan, alpha=mode.alpha)
            theta_concentration = "alpha"
            sizes = mode.topic_word_counts.sum(axis=1)
            start = replace(start, record={"topic_size": ("topic", sizes)})
        compact = {
            "phi": (mode.topic_word_counts, "beta"),
            "theta": (mode.document_topic_counts, theta_concentration),
        }
        summary = RunSummary(passes=mode.iteration_count, settled=mode.converged)
        return start, Posterior(draws, compact=compact, summary=summary)

    def check_convergence(self, fit: Fit) -> Convergence:
        return check_optimum(fit)
