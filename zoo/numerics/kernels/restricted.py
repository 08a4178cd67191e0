"""CVB0 in which each document has its own permitted topics.

A cell is a permitted (document, topic). The kernels share these parameters:

documents
    The indices of the documents to visit, in order.
cell_offsets, cell_topics
    The indptr and indices of the (document, topic) CSR matrix of cells.
responsibilities
    Each document's (cell, pair) matrix, flattened, from `responsibility_offsets[document]`.
word_moments
    (topic, word, 2) sums over tokens: of r, and of r**2.

All indices are unsigned, so that Numba does not test them for negative values.
"""

import numpy as np

from zoo.core.arrays import Floats, Ints
from zoo.numerics.kernels.lanes import ONE, ZERO, inlined, kernel

MIN_WEIGHT = np.float32(1e-15)  # of a responsibility, so that its square is a normal float32


@inlined
def _exclude_token(
    count: np.float32, squares: np.float32, responsibility: np.float32, beta: np.float32
) -> np.float32:
    """Return a (topic, word) count as it would be without one token.

    The word's other uncertain tokens followed that token. Linear response (the Onsager correction)
    removes that too; plain CVB0 underestimates the background topic.
    """
    count = max(count - responsibility, MIN_WEIGHT)
    squares = min(max(squares - responsibility * responsibility, ZERO), count)
    scale = count * (squares + beta)
    return count * scale / (scale + responsibility * (count - squares))


@kernel
def run_sweep(
    documents: Ints,
    offsets: Ints,
    words: Ints,
    frequencies: Floats,
    cell_offsets: Ints,
    cell_topics: Ints,
    responsibility_offsets: Ints,
    responsibilities: Floats,
    concentrations: Floats,
    word_moments: Floats,
    topic_totals: Floats,
    beta: np.float32,
    relaxation: np.float32,
    is_in_topics: bool,
) -> float:
    """Update each document's responsibilities r, and return how many tokens changed topic.

    With the document's counts n, the update (Asuncion et al. 2009) is

        r[k] ~ (n[k] - r[k] + concentration[k]) (m[k] + beta)
               / (topic_totals[k] - r[k] + vocabulary size * beta)

    where m[k] is the word's count in topic k, without this token. A document's pairs are updated
    together, so that the inner loops are vectorised.

    Parameters
    ----------
    concentrations : (cell,) array
    topic_totals : (topic,) array
    relaxation : float32
        Multiplies each step. A value from 1 to 2 is over-relaxation.
    is_in_topics : bool
        Whether `word_moments` and `topic_totals` include these documents, and are updated too.
    """
    max_pair_count, own_weight = np.int64(np.diff(offsets).max()), ONE if is_in_topics else ZERO
    weights = np.empty((np.int64(np.diff(cell_offsets).max()), max_pair_count), np.float32)
    sums, relaxed_sums = np.empty(max_pair_count, np.float32), np.empty(max_pair_count, np.float32)
    squares = np.empty(max_pair_count, np.float32)
    beta_sum, total_change = np.float32(word_moments.shape[1]) * beta, 0.0
    for document in documents:
        start, first_cell = offsets[document], cell_offsets[document]
        size, width = offsets[document + 1] - start, cell_offsets[document + 1] - first_cell
        if width == 1:
            continue
        first_value = responsibility_offsets[document]
        for pair in range(size):
            sums[pair] = relaxed_sums[pair] = ZERO
        for cell in range(width):
            topic, row, count = cell_topics[first_cell + cell], first_value + cell * size, ZERO
            for pair in range(size):
                count += responsibilities[row + pair] * frequencies[start + pair]
                weights[cell, pair] = word_moments[topic, words[start + pair], 0]
                squares[pair] = word_moments[topic, words[start + pair], 1]
            concentration, total = concentrations[first_cell + cell], topic_totals[topic]
            for pair in range(size):
                old = responsibilities[row + pair]
                word_count = _exclude_token(
                    weights[cell, pair], squares[pair], own_weight * old, beta
                )
                weights[cell, pair] = (
                    (max(count - old, ZERO) + concentration)
                    * (word_count + beta)
                    / (max(total - own_weight * old, ZERO) + beta_sum)
                )
                sums[pair] += weights[cell, pair]
        for cell in range(width):
            row = first_value + cell * size
            for pair in range(size):
                old = responsibilities[row + pair]
                step = relaxation * (weights[cell, pair] / sums[pair] - old)
                weights[cell, pair] = max(old + step, MIN_WEIGHT)
                relaxed_sums[pair] += weights[cell, pair]
        for cell in range(width):
            topic, row = cell_topics[first_cell + cell], first_value + cell * size
            net_change = absolute_change = ZERO
            for pair in range(size):
                new = weights[cell, pair] / relaxed_sums[pair]
                change = (new - responsibilities[row + pair]) * frequencies[start + pair]
                squares[pair] = change * (new + responsibilities[row + pair])
                responsibilities[row + pair], weights[cell, pair] = new, change
                net_change += change
                absolute_change += abs(change)
            total_change += float(absolute_change)
            if is_in_topics:
                topic_totals[topic] += net_change
                for pair in range(size):
                    word_moments[topic, words[start + pair], 0] += weights[cell, pair]
                    word_moments[topic, words[start + pair], 1] += squares[pair]
    return total_change / 2


@kernel
def accumulate_moments(
    documents: Ints,
    offsets: Ints,
    words: Ints,
    frequencies: Floats,
    cell_offsets: Ints,
    cell_topics: Ints,
    responsibility_offsets: Ints,
    responsibilities: Floats,
    cell_moments: Floats,
    word_moments: Floats,
) -> None:
    """Add to `word_moments`, and set the same sums in the (2, cell) `cell_moments`."""
    for document in documents:
        start, size = offsets[document], offsets[document + 1] - offsets[document]
        row = responsibility_offsets[document]
        for cell in range(cell_offsets[document], cell_offsets[document + 1]):
            topic, count_sum, square_sum = cell_topics[cell], ZERO, ZERO
            for pair in range(size):
                count = responsibilities[row + pair] * frequencies[start + pair]
                square = responsibilities[row + pair] * count
                word_moments[topic, words[start + pair], 0] += count
                word_moments[topic, words[start + pair], 1] += square
                count_sum += count
                square_sum += square
            cell_moments[0, cell], cell_moments[1, cell] = count_sum, square_sum
            row += size
