"""Sweeps of collapsed variational Bayes for LDA, over stored responsibilities.

A sweep covers the pairs `starts[d]` up to `stops[d]` of each document d, so that threads can take
disjoint documents and words. It writes each pair's sum of unnormalised weights to `normalisers`.

The topics are padded to a multiple of `NATIVE_LANE_COUNT`, which depends on the processor. A kernel
gets that number as the length of the tuple `lane_marker`, so that it is a compile-time constant.
"""

from collections.abc import Sized

import numpy as np

from zoo.core.arrays import Floats, Ints
from zoo.numerics.kernels.lanes import (
    LANE_COUNT,
    ONE,
    ZERO,
    add_to_block,
    allocate_aligned,
    broadcast_scalar,
    clip_negative,
    compute_log,
    create_zero_lanes,
    kernel,
    load_block,
    load_lanes,
    multiply_add,
    prefetch_block,
    store_block,
    sum_lanes,
)

# Responsibilities are 16-bit fixed-point multiples of UNIT, which halves the memory traffic.
FIXED_POINT_SCALE = np.float32(2**15)
UNIT = ONE / FIXED_POINT_SCALE
MAX_BATCH_SIZE = 4  # pairs updated from the same counts, so that the processor can pipeline them
PREFETCH_DISTANCE = 8  # pairs
SUMMATION_CHUNK_SIZE = 16 * LANE_COUNT  # terms that are summed in single precision


@kernel
def run_cvb0_sweep(
    starts: Ints,
    stops: Ints,
    words: Ints,
    frequencies: Floats,
    responsibilities: Ints,
    document_counts: Floats,
    word_counts: Floats,
    topic_totals: Floats,
    alpha: Floats,
    beta: np.float32,
    normalisers: Floats,
    relaxation: np.float32,
    lane_marker: Sized,
    block_marker: Sized,
) -> None:
    """Update the (pair, topic) responsibilities r and the counts by CVB0 (Asuncion et al. 2009).

    With the counts n of document d and word w excluding one token of the pair, and V words:

        r[k] ~ (n[d, k] + alpha[k]) (n[w, k] + beta) / (n[k] + V beta)

    Parameters
    ----------
    relaxation : float32
        Multiplies each change. Above 1 it reaches the same fixed points in fewer sweeps.
    lane_marker : tuple
    block_marker : Sized
        From `get_block_marker`, for blocks of `len(lane_marker)` lanes.
    """
    lane_count = len(lane_marker)
    width = len(block_marker) * lane_count
    # Of each pair in a batch: its unnormalised weights, and then its old responsibilities.
    batch, scale = allocate_aligned(MAX_BATCH_SIZE * 2 * width), allocate_aligned(width)
    multipliers = np.empty(MAX_BATCH_SIZE, np.float32)
    beta_sum = beta * np.float32(len(word_counts))
    mask = (alpha > 0).astype(np.float32)  # zero in the padding
    for document in range(len(starts)):
        document_offset = document * width
        # One document barely changes a topic's total, so the division is done once per document.
        for k in range(0, width, lane_count):
            totals = load_lanes(topic_totals, k, lane_marker)
            reciprocals = load_lanes(mask, k, lane_marker) / (clip_negative(totals) + beta_sum)
            store_block(scale, k, reciprocals)
            counts = load_lanes(document_counts, document_offset + k, lane_marker)
            store_block(topic_totals, k, totals - counts)
        start, document_stop = int(starts[document]), int(stops[document])
        # In a short document, simultaneous updates would oscillate.
        batch_size = min(1 + (document_stop - start) // 12, MAX_BATCH_SIZE)
        while start < document_stop:
            stop = min(start + batch_size, document_stop)
            # Unsigned indices omit Numba's test for a negative index.
            for pair in range(start, stop):
                word_offset = words[np.uint64(pair)] * width
                batch_offset = (pair - start) * 2 * width
                next_word = words[np.uint64(min(pair + PREFETCH_DISTANCE, len(words) - 1))]
                for k in range(0, width, LANE_COUNT):
                    prefetch_block(word_counts, next_word * width + k)
                lane_sums = create_zero_lanes(lane_marker)
                for k in range(0, width, lane_count):
                    old = load_lanes(responsibilities, pair * width + k, lane_marker)
                    store_block(batch, batch_offset + width + k, old)
                    # Rounding can leave a count just below the responsibility that it includes.
                    counts = load_lanes(document_counts, document_offset + k, lane_marker)
                    document_factor = clip_negative(multiply_add(old, -UNIT, counts))
                    document_factor = document_factor + load_lanes(alpha, k, lane_marker)
                    counts = load_lanes(word_counts, word_offset + k, lane_marker)
                    word_factor = clip_negative(multiply_add(old, -UNIT, counts)) + beta
                    weight = document_factor * (word_factor * load_lanes(scale, k, lane_marker))
                    store_block(batch, batch_offset + k, weight)
                    lane_sums = lane_sums + weight if k else weight
                normalisers[np.uint64(pair)] = normaliser = sum_lanes(lane_sums)
                multipliers[np.uint64(pair - start)] = relaxation * FIXED_POINT_SCALE / normaliser
            for pair in range(start, stop):
                word_offset = words[np.uint64(pair)] * width
                batch_offset = (pair - start) * 2 * width
                multiplier = multipliers[np.uint64(pair - start)]
                tokens_per_unit = frequencies[np.uint64(pair)] * UNIT
                for k in range(0, width, lane_count):
                    old = load_lanes(batch, batch_offset + width + k, lane_marker)
                    weight = load_lanes(batch, batch_offset + k, lane_marker)
                    new = clip_negative(multiply_add(weight, multiplier, old * (ONE - relaxation)))
                    rounded = store_block(responsibilities, pair * width + k, new)
                    change = (rounded - old) * tokens_per_unit
                    add_to_block(document_counts, document_offset + k, change)
                    add_to_block(word_counts, word_offset + k, change)
            start = stop
        for k in range(0, width, lane_count):
            counts = load_lanes(document_counts, document_offset + k, lane_marker)
            add_to_block(topic_totals, k, counts)


@kernel
def run_cvb_sweep(
    starts: Ints,
    stops: Ints,
    words: Ints,
    frequencies: Floats,
    responsibilities: Ints,
    document_counts: Floats,
    word_counts: Floats,
    topic_totals: Floats,
    alpha: Floats,
    beta: np.float32,
    normalisers: Floats,
    document_squares: Floats,
    word_squares: Floats,
) -> None:
    """Run `run_cvb0_sweep`'s update with the second-order terms of Teh, Newman and Welling (2007).

    Each weight is multiplied by

        exp(-Var n[d, k] / (2 (n[d, k] + alpha[k])**2) - Var n[w, k] / (2 (n[w, k] + beta)**2))

    A count's variance is its mean minus its sum of squared responsibilities, which
    `document_squares` and `word_squares` hold. The term of the topic's total n[k] is below
    1 / (2 n[k]), and is omitted.
    """
    topic_count = np.count_nonzero(alpha)
    weights, corrections = np.empty(topic_count), np.empty(topic_count)
    beta_sum = beta * np.float32(len(word_counts))
    for document in range(len(starts)):
        for pair in range(starts[document], stops[document]):
            word, normaliser = words[pair], 0.0
            for k in range(topic_count):
                current = responsibilities[pair, k] * UNIT
                document_mean = max(document_counts[document, k] - current, ZERO)
                word_mean = max(word_counts[word, k] - current, ZERO)
                document_variance = document_mean - max(
                    document_squares[document, k] - current * current, ZERO
                )
                word_variance = word_mean - max(word_squares[word, k] - current * current, ZERO)
                document_factor, word_factor = document_mean + alpha[k], word_mean + beta
                weights[k] = (
                    document_factor
                    * word_factor
                    / (max(topic_totals[k] - current, ZERO) + beta_sum)
                )
                corrections[k] = (
                    max(document_variance, ZERO) / document_factor**2
                    + max(word_variance, ZERO) / word_factor**2
                )
                normaliser += weights[k]
            normalisers[pair], corrected_sum = normaliser, 0.0
            for k in range(topic_count):
                weights[k] *= np.exp(-corrections[k] / 2)
                corrected_sum += weights[k]
            for k in range(topic_count):
                old = responsibilities[pair, k] * UNIT
                responsibilities[pair, k] = int(
                    weights[k] / corrected_sum * FIXED_POINT_SCALE + 0.5
                )
                new = responsibilities[pair, k] * UNIT
                change = frequencies[pair] * (new - old)
                document_counts[document, k] += change
                word_counts[word, k] += change
                topic_totals[k] += change
                document_squares[document, k] += change * (new + old)
                word_squares[word, k] += change * (new + old)


@kernel
def add_squares(
    starts: Ints,
    stops: Ints,
    words: Ints,
    frequencies: Floats,
    responsibilities: Ints,
    document_squares: Floats,
    word_squares: Floats,
    lane_marker: Sized,
    block_marker: Sized,
) -> None:
    """Add each token's squared responsibilities to the rows of its document and of its word."""
    width = len(block_marker) * len(lane_marker)
    for document in range(len(starts)):
        for pair in range(starts[document], stops[document]):
            document_offset, word_offset = document * width, words[np.uint64(pair)] * width
            next_word = words[np.uint64(min(pair + 2 * PREFETCH_DISTANCE, len(words) - 1))]
            for k in range(0, width, LANE_COUNT):
                prefetch_block(word_squares, next_word * width + k)
            factor = frequencies[np.uint64(pair)] * (UNIT * UNIT)
            for k in range(0, width, len(lane_marker)):
                block = load_lanes(responsibilities, pair * width + k, lane_marker)
                squares = block * block * factor
                add_to_block(document_squares, document_offset + k, squares)
                add_to_block(word_squares, word_offset + k, squares)


@kernel
def sum_weighted_logs(values: Floats, weights: Floats) -> float:
    """Return sum(weights * log(values)), for contiguous float32 vectors and positive `values`."""
    vectorised_size = len(values) // SUMMATION_CHUNK_SIZE * SUMMATION_CHUNK_SIZE
    total = 0.0
    for start in range(0, vectorised_size, SUMMATION_CHUNK_SIZE):
        lane_sums = broadcast_scalar(ZERO)
        for offset in range(start, start + SUMMATION_CHUNK_SIZE, LANE_COUNT):
            logs = compute_log(load_block(values, offset))
            lane_sums = lane_sums + logs * load_block(weights, offset)
        total += sum_lanes(lane_sums)
    for index in range(vectorised_size, len(values)):
        total += weights[index] * np.log(values[index])
    return total
