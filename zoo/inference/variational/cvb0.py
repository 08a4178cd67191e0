"""Collapsed variational Bayes for LDA: the methods cvb0 and cvb, and the others' warm start.

`zoo.numerics.kernels.collapsed` states the updates.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from zoo.components.mode import Mode
from zoo.core.arrays import Floats, Ints
from zoo.inference.variational.state import (
    Concentrations,
    InitialCounts,
    RunControl,
    build_mode,
    compute_unigram_log_likelihood,
    get_frozen_counts,
    initialize_counts,
)
from zoo.numerics import kernels
from zoo.numerics.kernels.padding import LANE_COUNT, allocate_padded, get_block_marker, pad_topics

CHECK_INTERVAL = 4  # sweeps between convergence checks, and between concentration updates
TOLERANCE = 1e-3  # of the score's gain over a unigram model, in one interval
RELAXATION = 1.8  # the factor of successive over-relaxation
# Until the topics separate, the counts are nearly uniform and imply very large concentrations.
FIRST_CONCENTRATION_UPDATE = 12  # sweeps
# With less work than this, another thread costs more time than it saves.
MIN_CELLS_PER_THREAD, MIN_PAIRS_PER_DOCUMENT_BLOCK = 500_000, 8
CERTAINTY_SAMPLE_SIZE = 5000  # pairs


def run_cvb(
    counts: sparse.csr_matrix,
    topic_count: int,
    alpha: Floats | float | None,
    beta: float | None,
    control: RunControl,
    initial_counts: InitialCounts | None = None,
    second_order: bool = False,
) -> Mode:
    """Run one start until the relative change in its score is below `TOLERANCE`.

    Parameters
    ----------
    counts : (document, word) CSR matrix
    topic_count : int
    alpha, beta
        As for `Concentrations`. None means that it is learned.
    control : RunControl
    initial_counts : InitialCounts, optional
    second_order : bool
        Whether CVB (Teh, Newman and Welling 2007) follows CVB0 (Asuncion et al. 2009).
    """
    concentrations = Concentrations(topic_count, alpha, beta)
    with ThreadPoolExecutor(control.threads) as pool:
        state = _CollapsedState(counts, concentrations, control, initial_counts, pool)
        baseline = compute_unigram_log_likelihood(state.word_totals)
        score, converged, is_second_order = -np.inf, False, False
        for iteration in range(1, control.max_iterations + 1):
            is_last = converged or iteration == control.max_iterations or control.stop.is_set()
            if is_second_order:
                state.run_cvb_sweep()
            else:
                state.run_cvb0_sweep(1 if is_last or iteration <= 2 else RELAXATION)
            if iteration == 1 and not (initial_counts and initial_counts.is_frozen):
                state.remove_initial_counts()
            control.on_iteration()
            if is_last:
                break
            if iteration % CHECK_INTERVAL:
                continue
            previous, score = score, state.compute_score()
            is_flat = abs(score - previous) <= TOLERANCE * abs(score - baseline)
            converged = concentrations.converged and is_flat
            converged = converged and not concentrations.apply_fixed_values()
            # Applied earlier, the second-order terms would preserve the initial noise.
            is_halfway = 2 * iteration >= control.max_iterations
            if second_order and not is_second_order and (converged or is_halfway):
                converged, is_second_order = False, True
                state.compute_squares()
            is_update_due = iteration >= FIRST_CONCENTRATION_UPDATE and not converged
            if concentrations.is_learned and is_update_due:
                state.compute_squares()
                concentrations.update_estimates(state.document_moments, state.word_moments)
    mode = build_mode(
        state.document_moments[0], state.word_moments[0], concentrations, not initial_counts
    )
    return replace(
        mode,
        score=state.compute_score(),
        certainty=state.estimate_certainty(),
        iteration_count=iteration,
        converged=bool(converged),
    )


class _Block(NamedTuple):
    """A kernel's first arguments: of each document d, the pairs starts[d] up to stops[d]."""

    starts: Ints
    stops: Ints
    words: Ints
    frequencies: Floats
    responsibilities: Ints


class _CollapsedState:
    """The responsibilities of every (document, word) pair, and their moments.

    With T threads, the documents and the words are each partitioned into T ranges. A sweep has T
    rounds, in which no two threads share a range, so the result does not depend on scheduling.
    """

    def __init__(
        self,
        counts: sparse.csr_matrix,
        concentrations: Concentrations,
        control: RunControl,
        initial_counts: InitialCounts | None,
        pool: ThreadPoolExecutor,
    ) -> None:
        counts.sort_indices()
        topic_count, (document_count, word_count) = len(concentrations.alpha), counts.shape
        self.concentrations, self.pool = concentrations, pool
        self.words, self.frequencies = counts.indices, counts.data.astype(np.float32)
        self.lengths = counts @ np.ones(word_count)
        self.word_totals = np.ones(document_count) @ counts
        lane_count = self.lane_count = kernels.lanes.NATIVE_LANE_COUNT
        self.markers = (0,) * lane_count, get_block_marker(topic_count, lane_count)
        allocate = partial(allocate_padded, lane_count=lane_count)
        self.responsibilities = allocate(counts.nnz, topic_count, dtype=np.uint16)
        self.normalisers = np.empty(counts.nnz, np.float32)
        self.document_moments = allocate(2, document_count, topic_count)
        self.word_moments = allocate(2, word_count, topic_count)
        self.initial_counts = initialize_counts(
            control.rng,
            topic_count,
            self.word_totals,
            self.lengths,
            counts.__getitem__,
            initial_counts,
        )[:, : self.responsibilities.shape[1]]
        self.frozen_counts = get_frozen_counts(initial_counts)[:, : self.initial_counts.shape[1]]
        self.word_moments[0] = self.initial_counts
        self.topic_totals = np.ones(word_count, np.float32) @ self.initial_counts
        max_threads = min(
            counts.nnz * (topic_count + -topic_count % LANE_COUNT) // MIN_CELLS_PER_THREAD,
            counts.nnz // (MIN_PAIRS_PER_DOCUMENT_BLOCK * document_count),
        )
        self.thread_count = max(min(control.threads, max_threads), 1)
        self.document_ranges, self.word_offsets = _partition_pairs(counts, self.thread_count)

    def run_cvb0_sweep(self, relaxation: float) -> None:
        """Update every pair by CVB0, with each change multiplied by `relaxation`."""
        arguments = np.float32(relaxation), *self.markers
        self._run_sweep(kernels.collapsed.run_cvb0_sweep, lambda _: arguments)

    def run_cvb_sweep(self) -> None:
        """Update every pair by CVB. `compute_squares` must precede the first call."""
        self._run_sweep(
            kernels.collapsed.run_cvb_sweep,
            lambda documents: (self.document_moments[1, documents], self.word_moments[1]),
        )

    def remove_initial_counts(self) -> None:
        """Leave in the counts only the first sweep's responsibilities, and any anchors."""
        self.word_moments[0] -= self.initial_counts - self.frozen_counts
        self.topic_totals = self.document_moments[0].sum(axis=0) + self.frozen_counts.sum(axis=0)

    def compute_squares(self) -> None:
        """Recompute the second moments, which a CVB0 sweep does not maintain."""
        self.document_moments[1], self.word_moments[1] = 0, self.frozen_counts
        self._process_blocks(
            lambda documents, block, _: kernels.collapsed.add_squares(
                *block, self.document_moments[1, documents], self.word_moments[1], *self.markers
            )
        )

    def compute_score(self) -> float:
        """Return the leave-one-token-out log likelihood of the last sweep."""
        denominators = np.maximum(self.lengths - 1, 0) + self.concentrations.alpha.sum()
        log_numerator = kernels.collapsed.sum_weighted_logs(self.normalisers, self.frequencies)
        return float(log_numerator - (self.lengths * np.log(denominators)).sum())

    def estimate_certainty(self) -> float:
        """Return the mean over tokens of sum_k r[k]**2, from evenly spaced pairs."""
        sample = slice(None, None, 1 + len(self.frequencies) // CERTAINTY_SAMPLE_SIZE)
        squares = np.square(self.responsibilities[sample] * kernels.collapsed.UNIT).sum(axis=1)
        return min(float(np.average(squares, weights=self.frequencies[sample])), 1.0)

    def _run_sweep(
        self, kernel: Callable[..., None], get_arguments: Callable[[slice], tuple[Any, ...]]
    ) -> None:
        alpha = pad_topics(self.concentrations.alpha, self.lane_count)
        beta = np.float32(self.concentrations.beta)

        def sweep_block(documents: slice, block: _Block, topic_totals: Floats) -> None:
            counts = self.document_moments[0, documents], self.word_moments[0], topic_totals
            kernel(*block, *counts, alpha, beta, self.normalisers, *get_arguments(documents))

        self._process_blocks(sweep_block)

    def _process_blocks(self, process_block: Callable[[slice, _Block, Floats], None]) -> None:
        """Call `process_block` on all T * T blocks. Each gets its own copy of `topic_totals`."""

        def compute_change(thread_index: int, round_index: int) -> Floats:
            documents = self.document_ranges[thread_index]
            word_range = (thread_index + round_index) % self.thread_count
            starts = self.word_offsets[word_range][documents]
            stops = self.word_offsets[word_range + 1][documents]
            block = _Block(starts, stops, self.words, self.frequencies, self.responsibilities)
            topic_totals = pad_topics(self.topic_totals, self.lane_count)
            process_block(documents, block, topic_totals)
            return topic_totals - self.topic_totals

        for round_index in range(self.thread_count):
            futures = [
                self.pool.submit(compute_change, thread_index, round_index)
                for thread_index in range(1, self.thread_count)
            ]
            changes = [compute_change(0, round_index), *(future.result() for future in futures)]
            self.topic_totals += sum(changes)


def _partition_pairs(counts: sparse.csr_matrix, range_count: int) -> tuple[list[slice], list[Ints]]:
    """Partition the documents, and the words, into ranges with about equal numbers of pairs.

    Returns
    -------
    document_ranges : list of slice
    word_offsets : list of (document,) arrays
        Element i indexes each document's first pair in word range i. The last is its end.
    """
    quantiles = np.arange(1, range_count) / range_count * counts.nnz
    boundaries = [0, *np.searchsorted(counts.indptr, quantiles), counts.shape[0]]
    word_offsets = [counts.indptr[:-1], counts.indptr[1:]]
    if range_count > 1:
        for word in np.searchsorted(np.cumsum(np.bincount(counts.indices)), quantiles):
            cumulative = np.append(np.int32(0), np.cumsum(counts.indices < word, dtype=np.int32))
            word_offsets.insert(-1, counts.indptr[:-1] + np.diff(cumulative[counts.indptr]))
    return list(map(slice, boundaries[:-1], boundaries[1:], strict=True)), word_offsets
