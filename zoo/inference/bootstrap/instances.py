"""The bootstrap's fits for models in which each instance has one class."""

from copy import copy

import numpy as np
from numpy.typing import NDArray

from zoo.components.mode import Mode
from zoo.components.observations.instance_labels import (
    InstanceLabelObservation,
    count_instances,
    draw_label_coefficients,
)
from zoo.core.arrays import Floats, normalise_rows
from zoo.inference.bootstrap.refitter import FullFit, Refitter, Replicate
from zoo.inference.em.fitting import fit_components
from zoo.inference.em.instances import M_STEP_INTERVAL, InstanceState, run_instance_em
from zoo.inference.search import Search
from zoo.inference.variational.state import Concentrations, RunControl
from zoo.numerics.assignments import compute_word_moments, draw_beta
from zoo.numerics.expected_counts import ExpectedCounts

RESTART_ITERATIONS = 4 * M_STEP_INTERVAL
REPLICATE_ITERATIONS, HELD_OUT_ITERATIONS = 2 * M_STEP_INTERVAL, 2
ALPHA_INTERVAL = 2  # iterations of a replicate between Newton steps for alpha


class InstanceRefitter(Refitter):
    """Instance-level EM. Every half-sample keeps the label weight that the full fit selected."""

    def fit_corpus(self, search: Search, sort_topics: bool) -> FullFit:
        spec = self.spec
        mode, _, result = fit_components(spec, self.corpus, search, search.max_iterations)
        observation = spec.find_observation(InstanceLabelObservation)
        assert observation is not None  # see create_refitter
        self.signs, self.solution = observation.signs, observation.solution
        self.instances = count_instances(self.corpus)[1]
        moments = compute_word_moments(self.instances.counts, self.solution.responsibilities)
        spec.topic_prior.m_step(ExpectedCounts(*moments))
        estimates = spec.get_estimates()
        del estimates["beta"]  # the fixed-point estimate is capped, and the draws are not
        return FullFit(estimates, mode.topic_word_counts, result)

    def run_restart(self, is_included: NDArray[np.bool_], seed: int) -> Mode:
        spec = self.spec
        return run_instance_em(
            self.instances.mask_documents(is_included),
            self.signs,
            self.solution.weight,
            Concentrations(spec.topic_count, spec.document_prior.alpha, spec.topic_prior.beta),
            RunControl(np.random.default_rng(seed), RESTART_ITERATIONS),
        ).mode

    def run_replicate(self, weights: Floats, rng: np.random.Generator) -> Replicate:
        prior, mode = copy(self.spec.document_prior), self.solution.mode
        weight, alpha = float(weights.max()), mode.alpha
        half, held_out = self._create_state(weights > 0), self._create_state(weights == 0)
        for iteration in range(1, REPLICATE_ITERATIONS + 1):
            # Dividing beta by the weight is equivalent to multiplying the counts by it.
            half.run_e_step(alpha, mode.beta / weight)
            if iteration % ALPHA_INTERVAL == 0:
                counts, squares = half.compute_document_moments()
                prior.m_step(ExpectedCounts(counts, squares, weights))
                alpha = np.asarray(prior.get_estimates()["alpha"])
            if iteration % M_STEP_INTERVAL == 0:
                regression = half.update_regression(alpha, weight)
        half_counts = weight * (half.instances.counts.T @ half.responsibilities).T
        # The other half's documents need a draw of theta too.
        log_phi = np.log(normalise_rows(half_counts + mode.beta))
        log_likelihoods, held_out.parameters = (
            held_out.instances.counts @ log_phi.T,
            half.parameters,
        )
        for _ in range(HELD_OUT_ITERATIONS):
            held_out.responsibilities = held_out.compute_responsibilities(
                log_likelihoods, alpha, held_out.weight
            )
        counts, squares = half.compute_document_moments() + held_out.compute_document_moments()
        prior.m_step(ExpectedCounts(counts, squares, weights))
        draws = prior.draw_estimates(rng)
        draws |= draw_label_coefficients(
            half.parameters, regression.cholesky_factors, self.signs, rng
        )
        draws["beta"] = self.spec.topic_prior.beta or draw_beta(
            self.instances.counts, self.solution.responsibilities, rng
        )
        return Replicate(draws, half_counts)

    def _create_state(self, is_included: NDArray[np.bool_]) -> InstanceState:
        """Return the full fit's state, for the documents in the mask `is_included`."""
        solution, instances = self.solution, self.instances
        responsibilities = solution.responsibilities[np.repeat(is_included, instances.sizes)]
        return InstanceState(
            instances.mask_documents(is_included),
            self.signs,
            solution.weight,
            responsibilities,
            solution.label,
        )
