"""Inference for each document under fixed topics. A result is independent of its batch."""

import numpy as np

from zoo.core.arrays import Floats, Ints
from zoo.numerics.kernels.lanes import (
    LANE_COUNT,
    ONE,
    ZERO,
    add_to_block,
    broadcast_scalar,
    clip_negative,
    inlined,
    kernel,
    load_block,
    store_block,
    sum_lanes,
)
from zoo.numerics.kernels.padding import MIN_PROBABILITY

MAX_ITERATIONS = 500  # passes over one document


@inlined
def _compute_exp_digamma(x: float) -> float:
    """Return exp(digamma(x)) to about five digits, by two recurrence steps and a series."""
    shifted = x + 1.5
    series = shifted + 1 / (24 * shifted) - 37 / (5760 * shifted**3)
    return max(series * np.exp(-1 / x - 1 / (x + 1)), MIN_PROBABILITY)


@kernel
def infer_documents(
    offsets: Ints,
    words: Ints,
    frequencies: Floats,
    word_weights: Floats,
    alpha: Floats,
    collapsed: bool,
    tolerance: float,
    document_moments: Floats,
    word_moments: Floats,
    normalisers: Floats,
) -> None:
    """Iterate each document's responsibilities r to convergence, and accumulate their moments.

    With the document's expected counts n, the update for word w is one of

        r[k] ~ (n[k] - r[k] + alpha[k]) word_weights[w, k]         CVB0 (Asuncion et al. 2009)
        r[k] ~ exp(digamma(n[k] + alpha[k])) word_weights[w, k]    VB (Blei, Ng and Jordan 2003)

    Parameters
    ----------
    word_weights : (word, topic) array
    alpha : (document, topic) or (1, topic) array
    collapsed : bool
        Whether to use CVB0's update.
    tolerance : float
        A document has converged when at most this fraction of its tokens changes topic in a pass.
    document_moments, word_moments : (2, row, topic) arrays
        Incremented in place. `word_moments` may have no rows.
    normalisers : (pair,) array
        Receives each pair's sum of unnormalised weights.
    """
    width = word_weights.shape[1]
    responsibilities = np.empty(np.diff(offsets).max() * width, np.float32)
    weights, prior_weights, counts, previous = np.empty((4, width), np.float32)
    for document in range(len(offsets) - 1):
        start, stop, prior = offsets[document], offsets[document + 1], alpha[document % len(alpha)]
        length = frequencies[start:stop].sum()
        responsibilities[: (stop - start) * width] = 0
        counts[:] = 0
        for iteration in range(MAX_ITERATIONS):
            for k in range(width):
                previous[k] = counts[k]
                if not collapsed:
                    prior_weights[k] = (
                        _compute_exp_digamma(counts[k] + prior[k])
                        if iteration and prior[k]
                        else ONE
                    )
            for pair in range(start, stop):
                word_offset, offset = words[pair] * width, (pair - start) * width
                lane_sums = broadcast_scalar(ZERO)
                for k in range(0, width, LANE_COUNT):
                    # The first pass ignores the counts, so it is independent of the word order.
                    if not (collapsed and iteration):
                        factor = load_block(prior if collapsed else prior_weights, k)
                    else:
                        excluded = load_block(counts, k) - load_block(responsibilities, offset + k)
                        factor = clip_negative(excluded) + load_block(prior, k)
                    product = factor * load_block(word_weights, word_offset + k)
                    lane_sums = lane_sums + store_block(weights, k, product)
                normalisers[pair] = sum_lanes(lane_sums)
                reciprocal = ONE / normalisers[pair]
                for k in range(0, width, LANE_COUNT):
                    old = load_block(responsibilities, offset + k)
                    new = store_block(
                        responsibilities, offset + k, load_block(weights, k) * reciprocal
                    )
                    change = (new - old) * frequencies[pair]
                    add_to_block(counts, k, change)
            total_change = ZERO
            for k in range(width):
                counts[k] = max(counts[k], ZERO)
                total_change += abs(counts[k] - previous[k])
            if iteration and total_change <= 2 * tolerance * length:
                break
        for pair in range(start, stop):
            for k in range(0, width, LANE_COUNT):
                responsibility = load_block(responsibilities, (pair - start) * width + k)
                add_moments(
                    document_moments, document * width + k, responsibility, frequencies[pair]
                )
                if word_moments.size:
                    add_moments(
                        word_moments, words[pair] * width + k, responsibility, frequencies[pair]
                    )


@inlined
def add_moments(moments: Floats, offset: int, responsibility: Floats, frequency: float) -> None:
    """Add `frequency` times a block of responsibilities, and of their squares, at `offset`."""
    squares_offset = offset + moments.size // 2
    add_to_block(moments, offset, responsibility * frequency)
    add_to_block(moments, squares_offset, responsibility * responsibility * frequency)


@kernel
def compute_pair_probabilities(offsets: Ints, words: Ints, theta: Floats, phi: Floats) -> Floats:
    """Return theta[d] @ phi[w] for each pair (d, w). `phi` is (word, topic)."""
    result = np.zeros(len(words))
    for document in range(len(offsets) - 1):
        for pair in range(offsets[document], offsets[document + 1]):
            weight_sum = 0.0
            for topic in range(theta.shape[1]):
                weight_sum += theta[document, topic] * phi[words[pair], topic]
            result[pair] = weight_sum
    return result


@kernel
def draw_token_shares(
    offsets: Ints, words: Ints, phi: Floats, alpha: Floats, sweep_count: int, seed: int
) -> Floats:
    """Return (draw, document, topic) Gibbs draws of the fraction of tokens in each topic.

    The full conditional of a token of word w is p(k) ~ (n[k] + alpha[k]) phi[w, k], where n counts
    the document's other tokens. An empty document gets the prior mean.

    Parameters
    ----------
    offsets, words : arrays
        `words` lists every token.
    phi : (draw, word, topic) or (1, word, topic) array
    alpha : (draw, topic) array
    sweep_count : int
        Between draws. The burn-in is 20 times as long.
    seed : int
        Reseeds the generator for each document, so that its draws are independent of its batch.
    """
    draw_count, topic_count = alpha.shape
    result = np.empty((draw_count, len(offsets) - 1, topic_count), np.float32)
    cumulative = np.empty(topic_count)
    for document in range(len(offsets) - 1):
        np.random.seed(seed)
        tokens = words[offsets[document] : offsets[document + 1]]
        assignments, counts = np.full(len(tokens), -1), np.zeros(topic_count)
        for draw in range(draw_count):
            for _ in range(sweep_count if draw else 20 * sweep_count):
                for token in range(len(tokens)):
                    if assignments[token] >= 0:
                        counts[assignments[token]] -= 1
                    weight_sum = 0.0
                    for topic in range(topic_count):
                        probability = phi[draw % len(phi), tokens[token], topic] + 1e-100
                        weight_sum += (counts[topic] + alpha[draw, topic]) * probability
                        cumulative[topic] = weight_sum
                    threshold, new_topic = weight_sum * np.random.random(), 0
                    while new_topic < topic_count - 1 and cumulative[new_topic] < threshold:
                        new_topic += 1
                    assignments[token] = new_topic
                    counts[new_topic] += 1
            for topic in range(topic_count):
                prior_mean = alpha[draw, topic] / alpha[draw].sum()
                result[draw, document, topic] = (
                    counts[topic] / len(tokens) if len(tokens) else prior_mean
                )
    return result
