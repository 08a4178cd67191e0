"""Collapsed Gibbs sweeps for LDA (Griffiths and Steyvers 2004).

`words` lists every token, and `assignments` holds its topic. With counts n that exclude the token,
and V words, the full conditional of a token of word w in document d is

    p(k) ~ (n[w, k] + beta) factors[k],    factors[k] = (n[d, k] + alpha[k]) / (n[k] + V beta)

Both samplers are exact. They first test whether the topic is unchanged, which is the usual
outcome and needs no writes.
"""

from collections.abc import Sized

import numpy as np

from zoo.core.arrays import Floats, Ints
from zoo.numerics.kernels.lanes import (
    LANE_COUNT,
    ONE,
    ZERO,
    allocate_aligned,
    broadcast_scalar,
    compute_prefix_sums,
    find_lane,
    gather_block,
    inlined,
    kernel,
    load_block,
    prefetch_block,
    search_prefix_sums,
    store_block,
    sum_lanes,
    zero_lane,
    zero_matching_lanes,
)

PREFETCH_DISTANCE = 6  # tokens


@inlined
def _draw_uniform(seed: np.uint64, token: int) -> np.float32:
    """Return SplitMix64's output number `token`, in [0, 1). NumPy's draws took 10% of a sweep."""
    bits = seed + np.uint64(token) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.float32(np.int32(bits >> np.uint64(40))) * np.float32(2.0**-24)


@inlined
def _compute_weights(
    counts: Floats,
    offset: int,
    beta: float,
    factors: Floats,
    excluded_topic: int,
    weights: Floats,
    width: int,
) -> Floats:
    """Set `weights` to (counts + beta) * factors, for the row at `offset`. Return sums by lane.

    `weights` has one more block than `width`, which receives the prefix sums of the result.
    """
    lane_sums = broadcast_scalar(ZERO)
    for k in range(0, width, LANE_COUNT):
        block = zero_lane(
            (load_block(counts, offset + k) + beta) * load_block(factors, k), excluded_topic - k
        )
        lane_sums = lane_sums + store_block(weights, k, block)
    # Stored early, so that they are ready when the branch on a changed topic resolves.
    store_block(weights, width, compute_prefix_sums(lane_sums))
    return lane_sums


@inlined
def _select_topic(weights: Floats, width: int, lane_sums: Floats, threshold: float) -> int:
    """Invert the cumulative `weights` at `threshold`, with the topics ordered by lane."""
    topic = lane = search_prefix_sums(lane_sums, load_block(weights, width), threshold)
    cumulative = weights[np.uint64(width + lane)]
    for k in range(0, width - LANE_COUNT, LANE_COUNT):  # branchless, to avoid mispredictions
        cumulative += weights[np.uint64(k + lane)]
        topic += LANE_COUNT * (cumulative <= threshold)
    while weights[np.uint64(topic)] == 0 and topic > lane:  # only by rounding
        topic -= LANE_COUNT
    return int(topic)


@inlined
def _compute_factor(count: float, topic_total: float, alpha: float, beta_sum: float) -> np.float32:
    return np.float32(count + alpha) / (np.float32(topic_total) + np.float32(beta_sum))


@kernel
def assign_topics(
    offsets: Ints,
    words: Ints,
    theta: Floats,
    phi: Floats,
    seed: np.uint64,
    assignments: Ints,
    document_counts: Floats,
    word_counts: Floats,
) -> None:
    """Draw each token's topic from theta[d] * phi[w], and add it to the counts."""
    width = phi.shape[1]
    weights = allocate_aligned(width + LANE_COUNT)
    for document in range(len(offsets) - 1):
        factors = theta[document]
        for token in range(offsets[document], offsets[document + 1]):
            lane_sums = _compute_weights(
                phi, words[token] * width, ZERO, factors, -1, weights, width
            )
            threshold = _draw_uniform(seed, token) * sum_lanes(lane_sums)
            assignments[token] = topic = _select_topic(weights, width, lane_sums, threshold)
            document_counts[document, topic] += 1
            word_counts[words[token], topic] += 1


@kernel
def run_dense_sweep(
    offsets: Ints,
    words: Ints,
    assignments: Ints,
    document_counts: Floats,
    word_counts: Floats,
    topic_totals: Floats,
    alpha: Floats,
    beta: np.float32,
    seed: np.uint64,
    block_marker: Sized,
) -> None:
    """Resample every token from the weights of all topics. See `get_block_marker`."""
    width = len(block_marker) * LANE_COUNT
    factors, weights = allocate_aligned(width), allocate_aligned(width + LANE_COUNT)
    # The factors with one token removed from the topic, and with one added.
    decremented, incremented = allocate_aligned(width), allocate_aligned(width)
    beta_sum = beta * np.float32(len(word_counts))
    for document in range(len(offsets) - 1):
        topic_counts = document_counts[document]
        for k in range(width):
            factors[k] = _compute_factor(topic_counts[k], topic_totals[k], alpha[k], beta_sum)
            decremented[k] = _compute_factor(
                topic_counts[k] - ONE, topic_totals[k] - 1, alpha[k], beta_sum
            )
            incremented[k] = _compute_factor(
                topic_counts[k] + ONE, topic_totals[k] + 1, alpha[k], beta_sum
            )
        for token in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
            word, old = words[token], assignments[token]
            lookahead = (
                words[np.minimum(np.int64(token) + PREFETCH_DISTANCE, len(words) - 1)] * width
            )
            for k in range(0, width, LANE_COUNT):
                prefetch_block(word_counts, lookahead + k)
            lane_sums = _compute_weights(
                word_counts, word * width, beta, factors, old, weights, width
            )
            old_weight = decremented[old] * (word_counts[word, old] - ONE + beta)
            threshold = (
                _draw_uniform(seed, token) * (old_weight + sum_lanes(lane_sums)) - old_weight
            )
            if threshold < 0:
                continue
            assignments[token] = new = np.uint16(
                _select_topic(weights, width, lane_sums, threshold)
            )
            factors[old], incremented[old] = decremented[old], factors[old]
            factors[new], decremented[new] = incremented[new], factors[new]
            topic_counts[old] -= ONE
            topic_counts[new] += ONE
            word_counts[word, old] -= ONE
            word_counts[word, new] += ONE
            topic_totals[old] -= 1
            topic_totals[new] += 1
            decremented[old] = _compute_factor(
                topic_counts[old] - ONE, topic_totals[old] - 1, alpha[old], beta_sum
            )
            incremented[new] = _compute_factor(
                topic_counts[new] + ONE, topic_totals[new] + 1, alpha[new], beta_sum
            )


@kernel
def run_sparse_sweep(
    offsets: Ints,
    words: Ints,
    assignments: Ints,
    document_counts: Floats,
    topic_totals: Floats,
    alpha: Floats,
    beta: np.float32,
    seed: np.uint64,
    starts: Ints,
    stops: Ints,
    sparse_topics: Ints,
    sparse_counts: Floats,
) -> None:
    """Resample every token by SparseLDA (Yao, Mimno and McCallum 2009).

    Only a word's nonzero topics are weighted individually. The paper's smoothing and document
    buckets are merged into one, of mass beta * sum(factors), which is searched by its block sums.

    Parameters
    ----------
    starts, stops : (word,) arrays
    sparse_topics, sparse_counts : arrays
        Word w has the topics `sparse_topics[starts[w]:stops[w]]`, with the same slice of
        `sparse_counts`. Zero counts follow, up to the end of a block.
    """
    width = len(alpha)
    factors, weights, zeros = allocate_aligned(3 * (width + LANE_COUNT)).reshape(3, -1)
    block_sums = allocate_aligned(-(-width // LANE_COUNT**2) * LANE_COUNT)
    beta_sum = beta * np.float32(len(starts))
    for document in range(len(offsets) - 1):
        topic_counts = document_counts[document]
        for k in range(width):
            factors[k] = _compute_factor(topic_counts[k], topic_totals[k], alpha[k], beta_sum)
        factor_sum = 0.0
        for k in range(width):
            factor_sum += np.float64(factors[k])
        for k in range(0, width, LANE_COUNT):
            block_sums[k // LANE_COUNT] = sum_lanes(load_block(factors, k))
        for token in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
            word, old = words[token], assignments[token]
            lookahead = np.minimum(np.int64(token) + PREFETCH_DISTANCE, len(words) - 1)
            prefetch_block(sparse_topics, starts[words[lookahead]])
            prefetch_block(sparse_counts, starts[words[lookahead]])
            prefetch_block(sparse_counts, starts[words[lookahead]] + LANE_COUNT)
            start, stop = starts[word], stops[word]
            lane_sums, old_count, list_width = broadcast_scalar(ZERO), broadcast_scalar(ZERO), 0
            while list_width < stop - start:
                block = load_block(sparse_counts, start + list_width)
                other_counts = zero_matching_lanes(
                    block, load_block(sparse_topics, start + list_width), old
                )
                old_count = old_count + (block - other_counts)
                block = other_counts * gather_block(factors, sparse_topics, start + list_width)
                lane_sums = lane_sums + store_block(weights, list_width, block)
                list_width += LANE_COUNT
            store_block(weights, list_width, compute_prefix_sums(lane_sums))
            old_factor = _compute_factor(
                topic_counts[old] - ONE, topic_totals[old] - 1, alpha[old], beta_sum
            )
            old_weight = old_factor * (sum_lanes(old_count) - ONE + beta)
            word_mass = sum_lanes(lane_sums)
            smoothing_mass = beta * np.float32(factor_sum - factors[old])
            threshold = (
                _draw_uniform(seed, token) * (old_weight + smoothing_mass + word_mass) - old_weight
            )
            if threshold < 0:
                continue
            factor_sum += np.float64(old_factor) - np.float64(factors[old])
            if threshold < word_mass:
                index = start + _select_topic(weights, list_width, lane_sums, threshold)
                new = sparse_topics[index]
            else:
                block_sums[old // LANE_COUNT] = sum_lanes(
                    zero_lane(load_block(factors, old // LANE_COUNT * LANE_COUNT), old % LANE_COUNT)
                )
                lane_sums = _compute_weights(
                    zeros, 0, beta, block_sums, -1, weights, len(block_sums)
                )
                k = LANE_COUNT * _select_topic(
                    weights, len(block_sums), lane_sums, threshold - word_mass
                )
                block = zero_lane(load_block(factors, k), old - k)
                threshold = _draw_uniform(~seed, token) * sum_lanes(block)
                new = np.uint16(
                    k + search_prefix_sums(block, compute_prefix_sums(block), threshold)
                )
                index = _find_topic_index(sparse_topics, start, stop, new)
                if index == stop:
                    sparse_topics[index] = new
                    stop += 1
            sparse_counts[index] += ONE
            index = _find_topic_index(sparse_topics, start, stop, old)
            sparse_counts[index] -= ONE
            if sparse_counts[index] == 0:
                stop -= 1
                sparse_topics[index] = sparse_topics[stop]
                sparse_counts[index], sparse_counts[stop] = sparse_counts[stop], ZERO
            stops[word], assignments[token] = stop, new
            topic_counts[old] -= ONE
            topic_counts[new] += ONE
            topic_totals[old] -= 1
            topic_totals[new] += 1
            new_factor = _compute_factor(topic_counts[new], topic_totals[new], alpha[new], beta_sum)
            factor_sum += np.float64(new_factor) - np.float64(factors[new])
            for topic, value in ((old, old_factor), (new, new_factor)):
                k = topic // LANE_COUNT * LANE_COUNT
                block_sums[k // LANE_COUNT] = (
                    sum_lanes(zero_lane(load_block(factors, k), topic - k)) + value
                )
                factors[topic] = value


@inlined
def _find_topic_index(sparse_topics: Ints, start: int, stop: int, topic: int) -> int:
    """Return the index of `topic` in `sparse_topics[start:stop]`, or `stop` if it is absent."""
    while start < stop and find_lane(load_block(sparse_topics, start), topic) == LANE_COUNT:
        start += LANE_COUNT
    return (
        int(min(start + find_lane(load_block(sparse_topics, start), topic), stop))
        if start < stop
        else stop
    )
