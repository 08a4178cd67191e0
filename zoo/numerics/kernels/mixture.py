"""Sweeps for the mixture of unigrams, in which each document has one topic.

In the equations, m[k] counts documents and n counts tokens, both without the current document. It
has the word frequencies f and the length N, and there are V words.
"""

import numpy as np

from zoo.core.arrays import Floats, Ints
from zoo.numerics.kernels.lanes import (
    LANE_COUNT,
    ZERO,
    add_to_block,
    allocate_aligned,
    broadcast_scalar,
    clip_negative,
    compute_log,
    kernel,
    load_block,
    store_block,
)

MIN_CHANGE = 1e-6  # of a document's responsibilities; a smaller update is skipped


@kernel
def run_cvb0_sweep(
    offsets: Ints,
    words: Ints,
    frequencies: Floats,
    responsibilities: Floats,
    word_counts: Floats,
    alpha: float,
    beta: float,
    max_length: float,
) -> float:
    """Update each document's responsibilities r, and `word_counts`, in place.

        r[k] ~ (m[k] + alpha) prod_w ((n[w, k] + beta) / (n[k] + V beta)) ** f[w]

    Parameters
    ----------
    responsibilities : (document, topic) array
    word_counts : (word, padded topic) array
    max_length : float
        For annealing: the weights are raised to the power min(max_length / N, 1).

    Returns
    -------
    float
        The sum of the log normalisers, which is a leave-one-out score if no document is annealed.
    """
    topic_count, width = responsibilities.shape[1], word_counts.shape[1]
    cluster_sizes = responsibilities.sum(axis=0)
    topic_totals = word_counts.sum(axis=0, dtype=np.float64)
    score = 0.0
    joint = np.empty(topic_count)
    buffer = allocate_aligned(width)
    log_numerators = allocate_aligned(width)
    for document in range(len(responsibilities)):
        start, stop, current = offsets[document], offsets[document + 1], responsibilities[document]
        length = frequencies[start:stop].sum()
        for k in range(topic_count):
            buffer[k] = current[k]
        for k in range(0, width, LANE_COUNT):
            log_sum = broadcast_scalar(ZERO)
            for pair in range(start, stop):
                counts = load_block(word_counts, words[pair] * width + k)
                excluded = counts - load_block(buffer, k) * frequencies[pair]
                log_sum = log_sum + compute_log(clip_negative(excluded) + beta) * frequencies[pair]
            store_block(log_numerators, k, log_sum)
        for k in range(topic_count):
            tokens = max(topic_totals[k] - length * current[k], 0.0) + beta * len(word_counts)
            joint[k] = log_numerators[k] + np.log(max(cluster_sizes[k] - current[k], 0.0) + alpha)
            joint[k] -= length * np.log(tokens)
        max_log_joint = joint.max()
        inverse_temperature = max_length / np.maximum(length, max_length)
        for k in range(topic_count):
            joint[k] = np.exp(max(inverse_temperature * (joint[k] - max_log_joint), -50.0))
        normaliser, max_change = joint.sum(), 0.0
        score += max_log_joint + np.log(normaliser)
        for k in range(topic_count):
            joint[k] = joint[k] / normaliser - current[k]
            max_change = max(max_change, abs(joint[k]))
        if max_change < MIN_CHANGE:  # true of most long documents
            continue
        for k in range(topic_count):
            buffer[k] = joint[k]
            current[k] += joint[k]
            cluster_sizes[k] += joint[k]
            topic_totals[k] += length * joint[k]
        for pair in range(start, stop):
            for k in range(0, width, LANE_COUNT):
                offset = words[pair] * width + k
                add_to_block(word_counts, offset, load_block(buffer, k) * frequencies[pair])
    return score


@kernel
def run_gibbs_sweep(
    offsets: Ints,
    words: Ints,
    assignments: Ints,
    word_counts: Floats,
    alpha: float,
    beta: float,
    uniforms: Floats,
) -> None:
    """Resample each document's topic, with phi and pi marginalised.

    If token i = 0, ..., N - 1 has the word w[i], which occurs c[i] times before it in the document:

        p(k) ~ (m[k] + alpha) prod_i (n[w[i], k] + beta + c[i]) / (n[k] + V beta + i)

    Parameters
    ----------
    words : (token,) array
        Sorted within each document.
    assignments : (document,) array
    word_counts : (word, topic) array
        Unpadded.
    uniforms : (document,) array
        Draws from Uniform(0, 1).
    """
    topic_count = word_counts.shape[1]
    cluster_sizes = np.bincount(assignments, minlength=topic_count)
    topic_totals = word_counts.sum(axis=0)
    joint, product = np.empty((2, topic_count))
    beta_sum = beta * len(word_counts)
    for document in range(len(assignments)):
        tokens, topic = words[offsets[document] : offsets[document + 1]], assignments[document]
        cluster_sizes[topic] -= 1
        topic_totals[topic] -= len(tokens)
        for word in tokens:
            word_counts[word, topic] -= 1
        joint[:], product[:], repeats = 0.0, cluster_sizes + alpha, 0
        for index, word in enumerate(tokens):
            repeats = repeats + 1 if index and word == tokens[index - 1] else 0
            for k in range(topic_count):
                product[k] *= (word_counts[word, k] + beta + repeats) / (
                    topic_totals[k] + beta_sum + index
                )
            if index % 20 == 19:  # logarithms are slow, so take one only to avoid underflow
                joint += np.log(product)
                product[:] = 1.0
        joint += np.log(product)
        cumulative = np.cumsum(np.exp(joint - joint.max()))
        assignments[document] = topic = (
            cumulative[:-1] <= uniforms[document] * cumulative[-1]
        ).sum()
        cluster_sizes[topic] += 1
        topic_totals[topic] += len(tokens)
        for word in tokens:
            word_counts[word, topic] += 1
