"""From a ModelSpec to its EM estimates: the method `em`, and most models' warm start."""

from functools import partial

import numpy as np

from zoo.components.document_priors.hierarchical import HierarchicalPrior
from zoo.components.document_priors.restricted import RestrictedDirichletPrior
from zoo.components.mode import Mode
from zoo.components.observations.instance_labels import (
    InstanceLabelObservation,
    InstanceSolution,
    count_instances,
)
from zoo.components.spec import ModelSpec
from zoo.core.arrays import Floats
from zoo.core.progress import create_progress_bar
from zoo.data.corpus import Corpus
from zoo.inference.em.instances import run_instance_em, select_label_weight
from zoo.inference.em.loop import EMResult, run_em
from zoo.inference.em.restricted import fit_restricted
from zoo.inference.em.topic_search import search_topics
from zoo.inference.initialization import find_initial_mode, initialize_components
from zoo.inference.search import Search
from zoo.inference.variational.state import Concentrations, RunControl

WARM_START_ITERATIONS = 60


def fit_components(
    spec: ModelSpec, corpus: Corpus, search: Search, max_iterations: int
) -> tuple[Mode, Floats | None, EMResult]:
    """Initialise the components of `spec`, and update them in place by EM.

    Parameters
    ----------
    spec : ModelSpec
    corpus : Corpus
    search : Search
    max_iterations : int

    Returns
    -------
    mode : Mode
        From which the components were initialised.
    stability : (topic,) array or None
    result : EMResult
    """
    if observation := spec.find_observation(InstanceLabelObservation):
        observation.solution = _fit_instances(spec, observation, corpus, search, max_iterations)
        mode = observation.solution.mode
        initialize_components(spec, corpus, mode, search)
        return mode, None, EMResult(mode.iteration_count, mode.converged)
    if isinstance(spec.document_prior, RestrictedDirichletPrior):
        _, mode, result = fit_restricted(spec, corpus, search, max_iterations)
        return mode, None, result
    if isinstance(spec.document_prior, HierarchicalPrior):
        mode, stability = search_topics(spec, corpus, search, max_iterations)
        return mode, stability, EMResult(mode.iteration_count, mode.converged)
    mode, stability = find_initial_mode(spec, corpus, search)
    initialize_components(spec, corpus, mode, search)
    is_anchored = spec.topic_prior.keyword_mask is not None  # then the mode is far from the optimum
    with create_progress_bar("EM", None, search.verbose, unit=" passes") as bar:
        result = run_em(spec, corpus.counts, mode, max_iterations, bar.update, is_anchored)
    return mode, stability, result


def _fit_instances(
    spec: ModelSpec,
    observation: InstanceLabelObservation,
    corpus: Corpus,
    search: Search,
    max_iterations: int,
) -> InstanceSolution:
    """Fit a model whose instances each have one topic. Short runs select any missing weight."""
    instances = count_instances(corpus)[1]
    alpha, beta = spec.document_prior.alpha, spec.topic_prior.beta
    with create_progress_bar("EM", None, search.verbose, unit=" passes") as bar:

        def fit_with_weight(weight: float, iteration_limit: int) -> InstanceSolution:
            control = RunControl(
                np.random.default_rng(search.seed), iteration_limit, on_iteration=bar.update
            )
            concentrations = Concentrations(spec.topic_count, alpha, beta)
            return run_instance_em(instances, observation.signs, weight, concentrations, control)

        if observation.weight:
            return fit_with_weight(observation.weight, max_iterations)
        short_limit = min(max_iterations, WARM_START_ITERATIONS)
        solution = select_label_weight(partial(fit_with_weight, iteration_limit=short_limit))
        if solution.mode.iteration_count < max_iterations and not solution.mode.converged:
            return fit_with_weight(solution.weight, max_iterations)
        return solution
