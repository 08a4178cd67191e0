"""The bootstrap's fits for models in which each token has a topic."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from zoo.components.mode import Mode
from zoo.components.spec import ModelSpec
from zoo.core.arrays import Floats
from zoo.core.protocols import Estimates
from zoo.inference.bootstrap.refitter import (
    RESTART_ITERATIONS,
    FullFit,
    Refitter,
    Replicate,
    mask_rows,
)
from zoo.inference.em.loop import compute_extrapolation_ratios, run_em
from zoo.inference.initialization import find_initial_mode, initialize_components
from zoo.inference.search import Search
from zoo.numerics.expected_counts import (
    ExpectedCounts,
    TopicWeights,
    compute_expected_counts,
    compute_moments,
)
from zoo.numerics.kernels.padding import pad_topics

CONSENSUS_ITERATIONS, REPLICATE_ITERATIONS = 20, 10
HELD_OUT_ITERATIONS = 2  # the last ones, which update the other half's documents too
HYPERPARAMETER_INTERVAL = 3
# Nesterov's extrapolation of the counts. Without it, EM would stop short of the half-sample's
# optimum in the directions that the data determine least, which have the most variance.
MOMENTUM = 0.7


class AdmixtureRefitter(Refitter):
    """CVB0 and then EM for the full fit, and a few passes of weighted EM for a replicate.

    A replicate's topics are pooled over time, and multiplied by the full fit's ratio of each
    period's phi to the pooled one. So its cost does not depend on the number of periods.
    """

    concentrations: tuple[float, float] | None = None  # the reference's mean alpha, and its beta

    def fit_reference(self) -> Floats:
        mode = self._fit_spectral_lda(self.spec.document_prior.alpha, self.spec.topic_prior.beta)
        self.concentrations = float(mode.alpha.mean()), mode.beta
        return mode.topic_word_counts

    def run_restart(self, is_included: NDArray[np.bool_], seed: int) -> Mode:
        if self.concentrations is None:
            return super().run_restart(is_included, seed)
        keyword_mask = self.spec.topic_prior.keyword_mask
        search = Search(seed, 1, max_iterations=RESTART_ITERATIONS, keyword_mask=keyword_mask)
        half = self.corpus.with_counts(mask_rows(self.corpus.counts, is_included))
        return search.fit_lda(half, self.spec.topic_count, *self.concentrations)[0]

    def fit_corpus(self, search: Search, sort_topics: bool) -> FullFit:
        spec, corpus = self.spec, self.corpus
        initial_search = search
        if search.initial_counts:  # the topics are nearly final, and EM learns the concentrations
            initial_search = replace(search, max_iterations=CONSENSUS_ITERATIONS)
        mode, _ = find_initial_mode(spec, corpus, initial_search)
        if sort_topics:
            mode = mode.sort_topics()
        initialize_components(spec, corpus, mode, search)
        result = run_em(
            spec, corpus.counts, mode, search.max_iterations, lambda: None, accelerate=True
        )
        estimates = spec.get_estimates()
        self._pool_topics(np.asarray(estimates["phi"]))
        return FullFit(
            estimates, self.topic_word_counts, result, initial_counts=mode.topic_word_counts
        )

    def get_column_counts(self) -> sparse.csr_matrix:
        """Return the (document, column) counts of a replicate's E-step: a column for each word."""
        return self.corpus.counts

    def run_replicate(self, weights: Floats, rng: np.random.Generator) -> Replicate:
        return self.continue_fit(weights, rng, self.spec.topic_prior.compute_pooled_weights)

    def continue_fit(
        self,
        weights: Floats,
        rng: np.random.Generator,
        update_topics: Callable[[Floats], TopicWeights],
    ) -> Replicate:
        """Return `run_replicate`. `update_topics` maps (topic, column) counts to their weights."""
        spec, is_included = self._copy_document_components(), weights > 0
        weight = float(weights.max())
        halves = [_Half(self, rows) for rows in (is_included, ~is_included)]
        counts, squares = self.expected.counts.copy(), self.expected.squares.copy()
        previous, word_counts = (counts, self.topic_word_counts), self.topic_word_counts
        for iteration in range(REPLICATE_ITERATIONS):
            remaining = REPLICATE_ITERATIONS - iteration
            document_weights = spec.get_document_weights()
            word_weights = update_topics(word_counts)
            counts = counts.copy()
            if remaining <= HELD_OUT_ITERATIONS:
                held_out_weights = TopicWeights(word_weights.probabilities)
                halves[1].update_counts(document_weights, held_out_weights, counts, squares, 0)
            if iteration:  # each token is then in the topics `weight` times
                word_weights = TopicWeights(
                    word_weights.probabilities,
                    word_weights.leverage * weight,
                    word_weights.min_pseudo_count / weight,
                )
            word_counts = (
                weight
                * halves[0].update_counts(document_weights, word_weights, counts, squares, 1)[0]
            )
            expected, current = ExpectedCounts(counts, squares, weights), (counts, word_counts)
            if iteration and remaining > HELD_OUT_ITERATIONS:
                ratios, word_ratios = (
                    compute_extrapolation_ratios(*pair, MOMENTUM)
                    for pair in zip(current, previous, strict=True)
                )
                expected = ExpectedCounts(ratios * counts, ratios * squares, weights)
                word_counts = word_ratios * word_counts
            previous = current
            for component in spec.document_components:
                component.m_step(expected)
                if remaining % HYPERPARAMETER_INTERVAL == 2:
                    component.update_hyperparameters()
        draws: Estimates = {}
        for component in spec.document_components:
            draws |= component.draw_estimates(rng)
        return Replicate(draws, word_counts.astype(np.float32))

    def _pool_topics(self, phi: Floats) -> None:
        """Set the full fit's counts, and each pair's ratio of its period's phi to the pooled."""
        spec, counts = self.spec, self.get_column_counts()
        phi = phi.reshape(-1, *phi.shape[-2:])
        pair_weights = None
        if spec.periods is not None:
            periods = np.repeat(spec.periods.indices, np.diff(counts.indptr))
            pair_weights = pad_topics(phi[periods, :, counts.indices] + 1e-20)
        word_weights = TopicWeights(np.ones(phi.shape[:0:-1]))
        if pair_weights is None:
            word_weights = spec.topic_prior.get_weights()
        self.expected, word_counts, _ = compute_expected_counts(
            counts, spec.get_document_weights(), word_weights, counts.shape[1], pair_weights
        )
        self.topic_word_counts = word_counts.counts.T
        if pair_weights is not None:
            pooled = spec.topic_prior.compute_pooled_weights(self.topic_word_counts).probabilities
            pair_weights[:, : spec.topic_count] /= pooled[counts.indices] + 1e-20
        self.pair_factors = pair_weights

    def _copy_document_components(self) -> ModelSpec:
        """Return a deep copy of `spec` that shares its topic prior, its periods and the corpus."""
        shared = self.spec.topic_prior, self.spec.periods, self.corpus
        return deepcopy(self.spec, {id(item): item for item in shared})


class _Half:
    """The rows of one half-sample, for repeated E-steps."""

    def __init__(self, refitter: AdmixtureRefitter, is_included: NDArray[np.bool_]) -> None:
        counts, factors = refitter.get_column_counts(), refitter.pair_factors
        self.rows, self.counts = np.flatnonzero(is_included), counts[is_included]
        self.counts.data = self.counts.data.astype(np.float32)
        self.pair_factors = (
            None if factors is None else factors[np.repeat(is_included, np.diff(counts.indptr))]
        )

    def update_counts(
        self,
        document_weights: TopicWeights,
        word_weights: TopicWeights,
        counts: Floats,
        squares: Floats,
        word_moment_count: int,
    ) -> Floats:
        """Overwrite this half's rows of `counts` and `squares`.

        Returns
        -------
        (word_moment_count, topic, word) float32 array
        """
        document_moments, word_moments, _ = compute_moments(
            self.counts,
            document_weights.select_rows(self.rows),
            word_weights,
            word_moment_count,
            self.pair_factors,
        )
        counts[self.rows], squares[self.rows] = document_moments
        return word_moments.mT
