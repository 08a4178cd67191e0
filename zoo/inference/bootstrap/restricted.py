"""The bootstrap's fits for documents that are restricted to the topics of their labels."""

import numpy as np
from numpy.typing import NDArray

from zoo.components.mode import Mode
from zoo.core.arrays import Floats, Ints
from zoo.inference.bootstrap.refitter import RESTART_ITERATIONS, FullFit, Refitter, Replicate
from zoo.inference.em.restricted import RestrictedState, fit_restricted
from zoo.inference.search import Search
from zoo.numerics.dirichlet_multinomial import draw_approximation_error, draw_prior_factors

REPLICATE_SWEEPS = 16


class RestrictedRefitter(Refitter):
    """Every fit is CVB0 over the permitted cells. A half-sample keeps the full fit's beta."""

    def fit_corpus(self, search: Search, sort_topics: bool) -> FullFit:
        self.state, mode, result = fit_restricted(
            self.spec, self.corpus, search, search.max_iterations
        )
        return FullFit(self.spec.get_estimates(), mode.topic_word_counts, result)

    def run_restart(self, is_included: NDArray[np.bool_], seed: int) -> Mode:
        state, rows, _ = self._copy_state(is_included)
        state.randomise_responsibilities(np.random.default_rng(seed))
        state.continue_fit(rows, RESTART_ITERATIONS)
        return state.build_mode()

    def run_replicate(self, weights: Floats, rng: np.random.Generator) -> Replicate:
        state, rows, token_fraction = self._copy_state(weights > 0)
        state.continue_fit(rows, REPLICATE_SWEEPS)
        topic_word_counts = state.word_counts.counts.T / token_fraction
        state.fold_in_rows(state.select_rows(weights == 0))
        state.count_tokens(state.order)
        alpha, expected = state.alpha, state.cell_counts
        if state.learns_alpha:
            error = draw_approximation_error(rng, expected.certainty)
            alpha = alpha * np.exp(error) * draw_prior_factors(rng, state.precision)
        theta = state.cells.draw_theta(rng, expected, alpha)
        return Replicate({"theta": theta, "alpha": alpha}, topic_word_counts)

    def _copy_state(self, is_included: NDArray[np.bool_]) -> tuple[RestrictedState, Ints, float]:
        """Return a half-sample's state, its rows, and its fraction of the labelled tokens."""
        state = self.state.copy_state()
        rows = state.select_rows(is_included)
        token_fraction = max(int(state.lengths[rows].sum()), 1) / int(state.lengths.sum())
        # Multiplying beta by the fraction is equivalent to dividing the counts by it.
        state.beta, state.learns_beta = state.beta * token_fraction, False
        return state, rows, token_fraction
