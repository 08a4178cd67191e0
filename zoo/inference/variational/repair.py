"""Escaping the commonest local optimum, in which one topic is duplicated and two are merged."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from zoo.components.mode import Mode
from zoo.core.arrays import Floats
from zoo.inference.variational.state import InitialCounts, RunControl
from zoo.numerics import kernels

DUPLICATE_DISTANCE_RATIO = 0.7  # of the median Hellinger distance between topics
MAX_REPAIRS = 3


def run_with_repairs(
    run_start: Callable[[RunControl, InitialCounts | None], Mode],
    counts: sparse.csr_matrix,
    control: RunControl,
    named_count: int = 0,
) -> Mode:
    """Run one start, then repair its duplicate topics for as long as the score improves.

    A repair merges two duplicates, and reinitialises the freed topic from one document.

    Parameters
    ----------
    run_start : callable
        Optimises from the given counts, or from random ones.
    counts : (document, word) CSR matrix
    control : RunControl
        Its `max_iterations` limits the total over all runs.
    named_count : int
        The number of leading topics that keep their indices, and are never reinitialised.
    """
    mode = run_start(control, None)
    for _ in range(MAX_REPAIRS):
        remaining = control.max_iterations - mode.iteration_count
        if not (mode.converged and remaining and (duplicates := find_duplicate_topics(mode.phi))):
            break
        merged_topic, free_topic = duplicates
        if free_topic < named_count:
            break
        topic_word_counts = mode.topic_word_counts.copy()
        topic_word_counts[merged_topic] += topic_word_counts[free_topic]
        topic_word_counts[free_topic] = counts[_find_worst_document(mode, counts)].toarray()
        initial_counts = InitialCounts(topic_word_counts, is_frozen=False)
        candidate = run_start(replace(control, max_iterations=remaining), initial_counts)
        iteration_count = mode.iteration_count + candidate.iteration_count
        if not (candidate.converged and candidate.score > mode.score):
            return replace(mode, iteration_count=iteration_count)
        candidate = candidate.sort_topics(np.arange(named_count))
        mode = replace(candidate, iteration_count=iteration_count)
    return mode


def find_duplicate_topics(phi: Floats) -> tuple[int, int] | None:
    """Return the nearest two rows of (topic, word) `phi`, or None if they are not duplicates.

    Their Hellinger distance must be below `DUPLICATE_DISTANCE_RATIO` times the median distance.
    """
    if len(phi) < 3:
        return None
    roots = np.sqrt(phi, dtype=np.float32)
    rows, columns = np.triu_indices(len(roots), 1)
    distances = np.sqrt(np.maximum(1 - roots @ roots.T, 0))[rows, columns]
    nearest = distances.argmin()
    is_duplicate = distances[nearest] < DUPLICATE_DISTANCE_RATIO * np.median(distances)
    return (rows[nearest], columns[nearest]) if is_duplicate else None


def _find_worst_document(mode: Mode, counts: sparse.csr_matrix) -> int:
    """Return the document with the largest sum_w (n[w] - 1) log(n[w] / E[n[w]]).

    Words that occur once contribute nothing.
    """
    probabilities = kernels.documents.compute_pair_probabilities(
        counts.indptr, counts.indices, mode.theta, np.ascontiguousarray(mode.phi.T)
    )
    documents = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    expected = probabilities * mode.document_topic_counts.sum(axis=1)[documents]
    deviances = (counts.data - 1) * np.log(counts.data / expected)
    return int(np.bincount(documents, deviances).argmax())
