"""The E-step that every model fitted by EM shares."""

from collections.abc import Sized

import numpy as np

from zoo.core.arrays import Floats, Ints
from zoo.numerics.kernels.lanes import (
    LANE_COUNT,
    ONE,
    add_to_block,
    allocate_aligned,
    compute_maximum,
    create_zero_lanes,
    kernel,
    load_lanes,
    prefetch_block,
    store_block,
    sum_blocks,
)
from zoo.numerics.kernels.padding import MIN_PROBABILITY

BATCH_SIZE = 16  # pairs, a multiple of every lane count


@kernel
def pack_weights(probabilities: Floats, leverage: Floats, packed: Floats) -> None:
    """Copy two (row, topic) arrays into the (row, 2, padded topic) `packed`, in one pass."""
    for row in range(len(probabilities)):
        for k in range(probabilities.shape[1]):
            packed[row, 0, k] = max(probabilities[row, k], MIN_PROBABILITY)
            packed[row, 1, k] = leverage[row, k]


@kernel
def accumulate_expected_counts(
    offsets: Ints,
    words: Ints,
    frequencies: Floats,
    document_weights: Floats,
    word_weights: Floats,
    pair_factors: Floats,
    document_floors: Floats,
    word_floor: np.float32,
    document_moments: Floats,
    word_moments: Floats,
    normalisers: Floats,
    lane_marker: Sized,
    block_marker: Sized,
) -> None:
    """Accumulate the moments of responsibilities that approximately exclude their own token.

    For a pair (d, w), let q[k] ~ theta[d, k] phi[w, k]. The responsibilities are

        r[k] ~ q[k] c(document's leverage[d, k]) c(word's leverage[w, k])
        c(leverage) = max(1 - q[k] leverage, floor leverage)

    For Dirichlet posteriors this is one step of CVB0 (Asuncion et al. 2009) from q.

    Each step runs over a batch of pairs, so that none waits for a sum or a division.

    Parameters
    ----------
    document_weights, word_weights : (row, 2, topic) arrays
        From `TopicWeights.pack_rows`: the probabilities and their leverage.
    pair_factors : (pair, topic) array
        Multiplies phi. It may have no rows, and more padding.
    document_floor, word_floor : float32
        `TopicWeights.min_pseudo_count`.
    document_moments, word_moments : (2, row, topic) arrays
        Incremented in place. `word_moments` may have only the first moment, or none.
    normalisers : (pair,) array
        Receives each pair's sum of unnormalised weights.
    lane_marker, block_marker : Sized
        As for `collapsed.run_cvb0_sweep`.
    """
    lane_count = len(lane_marker)
    width = len(block_marker) * lane_count
    weights = allocate_aligned(BATCH_SIZE * width)
    lane_sums = allocate_aligned(BATCH_SIZE * lane_count)
    lane_sums[:] = ONE  # the unused part of a batch is divided too
    sums, reciprocals = allocate_aligned(BATCH_SIZE), allocate_aligned(BATCH_SIZE)
    document_squares_offset = document_moments.shape[1] * width
    word_squares_offset, word_moment_count = word_moments.shape[1] * width, len(word_moments)
    for document in range(len(offsets) - 1):
        theta_offset, stop = document * 2 * width, int(offsets[document + 1])
        for start in range(int(offsets[document]), stop, BATCH_SIZE):
            size = min(BATCH_SIZE, stop - start)
            for index in range(size):
                pair = start + index
                phi_offset = words[np.uint64(pair)] * 2 * width
                next_word = words[np.uint64(min(pair + BATCH_SIZE, len(words) - 1))]
                for k in range(0, 2 * width, LANE_COUNT):
                    prefetch_block(word_weights, next_word * 2 * width + k)
                total = create_zero_lanes(lane_marker)
                for k in range(0, width, lane_count):
                    theta = load_lanes(document_weights, theta_offset + k, lane_marker)
                    weight = theta * load_lanes(word_weights, phi_offset + k, lane_marker)
                    if len(pair_factors):
                        factor_offset = pair * pair_factors.shape[1] + k
                        weight = weight * load_lanes(pair_factors, factor_offset, lane_marker)
                    store_block(weights, index * width + k, weight)
                    total = total + weight if k else weight
                store_block(lane_sums, index * lane_count, total)
            for index in range(0, BATCH_SIZE, lane_count):
                total = sum_blocks(lane_sums, index * lane_count, lane_marker)
                store_block(reciprocals, index, ONE / store_block(sums, index, total))
            for index in range(size):
                word = words[np.uint64(start + index)]
                for moment in range(word_moment_count):
                    for k in range(0, width, LANE_COUNT):
                        prefetch_block(
                            word_moments, moment * word_squares_offset + word * width + k
                        )
                reciprocal, total = reciprocals[np.uint64(index)], create_zero_lanes(lane_marker)
                for k in range(0, width, lane_count):
                    q = load_lanes(weights, index * width + k, lane_marker) * reciprocal
                    leverage = load_lanes(document_weights, theta_offset + width + k, lane_marker)
                    floor = load_lanes(document_floors, document * width + k, lane_marker)
                    weight = q * compute_maximum(ONE - q * leverage, leverage * floor)
                    leverage = load_lanes(word_weights, (2 * word + 1) * width + k, lane_marker)
                    weight = weight * compute_maximum(ONE - q * leverage, leverage * word_floor)
                    store_block(weights, index * width + k, weight)
                    total = total + weight if k else weight
                store_block(lane_sums, index * lane_count, total)
            for index in range(0, BATCH_SIZE, lane_count):
                total = sum_blocks(lane_sums, index * lane_count, lane_marker)
                store_block(reciprocals, index, ONE / total)
                store_block(sums, index, total * load_lanes(sums, index, lane_marker))
            for index in range(size):
                normalisers[np.uint64(start + index)] = sums[np.uint64(index)]
            for k in range(0, width, lane_count):
                document_counts = document_squares = create_zero_lanes(lane_marker)
                for index in range(size):
                    weight = load_lanes(weights, index * width + k, lane_marker)
                    responsibility = weight * reciprocals[np.uint64(index)]
                    counts = responsibility * frequencies[np.uint64(start + index)]
                    squares = responsibility * counts
                    document_counts = document_counts + counts
                    document_squares = document_squares + squares
                    word_offset = words[np.uint64(start + index)] * width + k
                    if word_moment_count > 0:
                        add_to_block(word_moments, word_offset, counts)
                    if word_moment_count > 1:
                        add_to_block(word_moments, word_squares_offset + word_offset, squares)
                offset = document * width + k
                add_to_block(document_moments, offset, document_counts)
                add_to_block(document_moments, document_squares_offset + offset, document_squares)
