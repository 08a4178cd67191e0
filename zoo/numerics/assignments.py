"""Counts and draws for rows, such as documents or instances, whose tokens share one topic."""

import numpy as np
from scipy import sparse

from zoo.core.arrays import Floats, Ints
from zoo.numerics.concentration import compute_beta_quantiles


def compute_word_moments(counts: sparse.csr_matrix, responsibilities: Floats) -> Floats:
    """Return the (2, word, topic) sums over tokens of the responsibilities and their squares.

    Parameters
    ----------
    counts : (row, word) CSR matrix
    responsibilities : (row, topic) array
    """
    return np.array([counts.T @ responsibilities, counts.T @ responsibilities**2])


def draw_assignments(responsibilities: Floats, rng: np.random.Generator) -> Ints:
    """Draw each row's topic from its (row, topic) `responsibilities`."""
    cumulative = responsibilities.cumsum(axis=1)
    return (cumulative[:, :-1] <= rng.random((len(cumulative), 1)) * cumulative[:, -1:]).sum(axis=1)


def count_topic_words(counts: sparse.csr_matrix, assignments: Ints, topic_count: int) -> Floats:
    """Return the (topic, word) sums of the rows of `counts`, by their (row,) `assignments`."""
    word_count = counts.shape[1]
    cells = np.repeat(assignments * word_count, np.diff(counts.indptr)) + counts.indices
    totals = np.bincount(cells, counts.data, topic_count * word_count)
    return totals.reshape(-1, word_count).astype(float, copy=False)


def draw_beta(
    counts: sparse.csr_matrix, responsibilities: Floats, rng: np.random.Generator
) -> float:
    """Draw the rows' topics, and then the topics' concentration from its posterior given those.

    Expected counts are less sparse than true ones, and would bias it upwards. The arguments are as
    for `compute_word_moments`.
    """
    assignments = draw_assignments(responsibilities, rng)
    word_counts = count_topic_words(counts, assignments, responsibilities.shape[1])
    return float(compute_beta_quantiles(word_counts, rng.random()))
