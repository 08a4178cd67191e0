"""The method `gibbs`, for LDA, the mixture of unigrams and naive Bayes."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from zoo.components.document_priors.dirichlet import MixturePrior
from zoo.components.observations.labels import ClassObservation
from zoo.components.spec import ModelSpec
from zoo.core.errors import InputError
from zoo.core.protocols import Draws
from zoo.inference.convergence import Convergence, check_chains
from zoo.inference.initialization import find_initial_mode, require_conjugate_spec
from zoo.inference.mcmc.chains import AdmixtureChain, MixtureChain, expand_tokens
from zoo.inference.mcmc.gibbs import run_gibbs
from zoo.inference.method import (
    EXACT_DRAWS,
    MAX_EXACT_VALUES,
    MIN_DRAWS,
    InferenceMethod,
    Task,
    add_warm_start,
)
from zoo.inference.planning import Options, Plan, Resources, Workload
from zoo.inference.result import Posterior, RunSummary, Start
from zoo.numerics.concentration import compute_beta_quantiles
from zoo.results.fit import Fit

MIN_STORED_DRAWS = 10
# The default limit on sweeps: this many seconds of four chains on two cores, within these bounds.
TIME_BUDGET_SECONDS, MIN_SWEEPS, MAX_SWEEPS = 60, 1000, 64_000


class CollapsedGibbs(InferenceMethod):
    """Collapsed Gibbs sampling (Griffiths and Steyvers 2004), from the best of several modes."""

    name = "gibbs"
    is_exact = True

    def resolve_options(self, options: Options, workload: Workload) -> Plan:
        # With no latent assignments the draws are generated on demand, and take no memory.
        min_draws = MIN_STORED_DRAWS if workload.likelihood_cost else MIN_DRAWS
        capacity = max(MAX_EXACT_VALUES / (options.chains * workload.value_count), min_draws)
        draws = options.draws or int(min(EXACT_DRAWS, capacity))
        affordable = int(TIME_BUDGET_SECONDS / (2 * _estimate_sweep_seconds(workload)))
        iterations = options.iterations or max(min(affordable, MAX_SWEEPS), MIN_SWEEPS, 2 * draws)
        draws = options.draws or max(min(draws, iterations // 2), 4)
        if iterations < 2 * draws:
            raise InputError(f"Gibbs needs {2 * draws:,} iterations for {draws:,} draws.")
        # The first run is short, and `run_gibbs` doubles it back up to `iterations`.
        thin = iterations // (2 * draws)
        while thin >= 8 and thin * draws >= 1000:
            thin //= 2
        return self.build_plan(options, workload, draws=draws, iterations=iterations, thin=thin)

    def estimate_resources(self, plan: Plan, workload: Workload) -> Resources:
        values = workload.value_count
        chain_seconds = plan.iterations * _estimate_sweep_seconds(workload)
        chain_seconds += 8e-8 * plan.draws * values
        chain_bytes = 4 * plan.draws * values + 8 * workload.token_count + 20 * values
        seconds = math.ceil(plan.chains / plan.threads) * chain_seconds
        resources = add_warm_start(plan, workload, seconds, plan.chains * chain_bytes)
        return replace(resources, is_upper_bound=True)

    def run(self, task: Task) -> tuple[Start, Posterior]:
        spec, counts = task.build_spec(), task.corpus.counts
        require_conjugate_spec(spec, self.name, allow_classes=True)
        if classes := spec.find_observation(ClassObservation):
            return _sample_given_classes(spec, classes, task)
        mode, stability = find_initial_mode(spec, task.corpus, task.search)
        start, tokens = Start({}, mode.phi, stability), expand_tokens(counts)
        learns_alpha, learns_beta = spec.document_prior.alpha is None, spec.topic_prior.beta is None
        if isinstance(spec.document_prior, MixturePrior):
            create_mixture_chain = partial(MixtureChain, counts, tokens, mode, learns_beta)
            return start, run_gibbs(create_mixture_chain, task.model.quantities, task.plan)
        initial = task.search.initial_counts
        frozen = initial.topic_word_counts if initial and initial.is_frozen else None
        create_chain = partial(AdmixtureChain, tokens, mode, (learns_alpha, learns_beta), frozen)
        return start, run_gibbs(create_chain, task.model.quantities, task.plan)

    def check_convergence(self, fit: Fit) -> Convergence:
        if fit.run.get("independent"):
            return Convergence(True, "The draws are exact and independent.")
        return check_chains(fit, "Increase iterations or draws")


def _estimate_sweep_seconds(workload: Workload) -> float:
    token_seconds = workload.token_count * (2.2e-8 + 1.3e-10 * workload.topic_count)
    return 2e-5 + workload.likelihood_cost * (token_seconds + 6e-9 * workload.value_count)


def _sample_given_classes(
    spec: ModelSpec, classes: ClassObservation, task: Task
) -> tuple[Start, Posterior]:
    """No assignment is latent, so the posterior is conjugate and its draws are independent."""
    indicators, class_word_counts = classes.count_classes(task.corpus)
    rng, shape = np.random.default_rng(task.plan.seed), (task.plan.chains, task.plan.draws)
    assert isinstance(spec.document_prior, MixturePrior)
    draws: Draws = {"pi": rng.dirichlet(indicators.sum(axis=0) + spec.document_prior.alpha, shape)}
    if beta := spec.topic_prior.beta:
        draws["beta"] = np.full(shape, float(beta))
    else:
        draws["beta"] = compute_beta_quantiles(class_word_counts, rng.random(shape))
    compact = {"phi": (class_word_counts, "beta"), "theta": (indicators, "")}
    posterior = Posterior(draws, compact=compact, summary=RunSummary(independent=True))
    return Start.from_spec(spec, None, None), posterior
