"""CVB0 for the mixture of unigrams: its method cvb0, and the warm start of its other methods.

`zoo.numerics.kernels.mixture` states the update.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import softmax

from zoo.components.mode import Mode
from zoo.core.arrays import Floats, normalise_rows
from zoo.inference.variational import cvb0, repair
from zoo.inference.variational.state import InitialCounts, RunControl
from zoo.numerics import kernels
from zoo.numerics.concentration import compute_beta_quantiles
from zoo.numerics.kernels.padding import pad_topics

TOLERANCE = 1e-5  # of the score's relative change in one sweep
MIN_CLUSTER_SIZE = 2  # expected documents, below which a cluster is treated as empty
LDA_ITERATIONS, LDA_ALPHA = 16, 0.1  # of the LDA fit that initialises the clusters
INITIAL_BETA = 0.1  # during the sweeps, if beta is learned
# The limit on a document's effective length in each annealing sweep, and after those sweeps.
ANNEALING_LENGTHS, UNLIMITED_LENGTH = 4 * 1.15 ** np.arange(30), 1e18
MAX_SPLITS_PER_REPAIR = 2


@dataclass(frozen=True)
class Clustering:
    """The result of `optimise_clusters`."""

    responsibilities: Floats  # (document, topic)
    score: float
    iteration_count: int
    converged: bool


def run_mixture_cvb0(
    counts: sparse.csr_matrix,
    topic_count: int,
    alpha: float,
    beta: float | None,
    control: RunControl,
    initial_counts: InitialCounts | None = None,
) -> Mode:
    """Run one start, with and without annealing, and refine the better by split-merge moves.

    It is initialised by LDA, because a long document never leaves a random initial cluster.

    Parameters
    ----------
    counts : (document, word) CSR matrix
    topic_count : int
    alpha : float
        The concentration of the cluster weights.
    beta : float or None
        None selects its posterior median given the final clusters.
    control : RunControl
    initial_counts : InitialCounts, optional
        In place of the LDA fit.

    Returns
    -------
    Mode
        Its `document_topic_counts` are cluster probabilities, with the largest cluster first.
    """
    sweep_beta = float(beta or INITIAL_BETA)
    optimise = partial(optimise_clusters, counts, float(alpha), sweep_beta, control)
    if initial_counts:
        phi = normalise_rows(initial_counts.topic_word_counts + sweep_beta)
        initial = compute_cluster_probabilities(counts, phi, np.ones(topic_count))
    else:
        lda_control = replace(control, max_iterations=min(control.max_iterations, LDA_ITERATIONS))
        initial = cvb0.run_cvb(counts, topic_count, LDA_ALPHA, sweep_beta, lda_control).theta
    # Annealing finds better modes of real text, but can lose a small cluster.
    max_length = counts.sum(axis=1).max()
    schedule = [length for length in ANNEALING_LENGTHS if length < max_length]
    best = max(optimise(initial), optimise(initial, schedule), key=lambda result: result.score)
    for _ in range(repair.MAX_REPAIRS):
        # Two small clusters often share a topic, while another topic is empty or duplicated.
        candidates = map(optimise, _propose_splits(counts, best, sweep_beta, control))
        improved = next((result for result in candidates if result.score > best.score + 1), None)
        if improved is None:
            break
        best = improved
    order = np.argsort(-best.responsibilities.sum(axis=0), kind="stable")
    responsibilities = np.maximum(best.responsibilities[:, order], 0)
    topic_word_counts = (counts.T @ responsibilities).T
    return Mode(
        responsibilities,
        topic_word_counts,
        alpha=np.full(topic_count, alpha),
        beta=beta or float(compute_beta_quantiles(topic_word_counts, 0.5)),
        score=best.score,
        certainty=float(np.square(responsibilities).sum(axis=1).mean()),
        iteration_count=best.iteration_count,
        converged=best.converged,
    )


def compute_cluster_probabilities(counts: sparse.csr_matrix, phi: Floats, pi: Floats) -> Floats:
    """Return the (document, topic) posterior of each document's topic, given `phi` and `pi`."""
    log_phi = np.log(np.maximum(phi, 1e-300))
    return softmax(counts @ log_phi.T + np.log(pi + 1e-300), axis=1)


def optimise_clusters(
    counts: sparse.csr_matrix,
    alpha: float,
    beta: float,
    control: RunControl,
    initial_responsibilities: Floats,
    schedule: Sequence[float] = (),
) -> Clustering:
    """Sweep until convergence. Sweep i limits a document's effective length to `schedule[i]`."""
    responsibilities = np.array(initial_responsibilities, order="C")
    word_topic_counts, score = pad_topics(counts.T @ responsibilities), -np.inf
    pairs = counts.indptr, counts.indices, counts.data.astype(np.float32)
    schedule = schedule[: control.max_iterations // 2]
    for iteration in range(1, control.max_iterations + 1):
        max_length = schedule[iteration - 1] if iteration <= len(schedule) else UNLIMITED_LENGTH
        previous = score
        score = kernels.mixture.run_cvb0_sweep(
            *pairs, responsibilities, word_topic_counts, alpha, beta, max_length
        )
        control.on_iteration()
        is_flat = bool(abs(score - previous) < TOLERANCE * abs(score))
        converged = iteration > len(schedule) + 1 and is_flat
        if converged or control.stop.is_set():
            break
    return Clustering(responsibilities, score, iteration, converged)


def _propose_splits(
    counts: sparse.csr_matrix, clustering: Clustering, beta: float, control: RunControl
) -> Iterator[Floats]:
    """Yield responsibilities in which an empty or duplicate topic takes part of another cluster.

    The clusters whose word distributions have the highest entropy are split first.
    """
    merged = clustering.responsibilities.copy()
    phi = normalise_rows((counts.T @ clustering.responsibilities).T.clip(0) + beta)
    free_topic = int(merged.sum(axis=0).argmin())
    if merged[:, free_topic].sum() >= MIN_CLUSTER_SIZE:
        if not (duplicates := repair.find_duplicate_topics(phi)):
            return
        merged_topic, free_topic = duplicates
        merged[:, merged_topic] += merged[:, free_topic]
        merged[:, free_topic] = 0
    assignments = merged.argmax(axis=1)
    is_splittable = merged.sum(axis=0) >= 2 * MIN_CLUSTER_SIZE
    entropies = np.where(is_splittable, -(phi * np.log(phi)).sum(axis=1), 0)
    for topic in np.argsort(-entropies)[:MAX_SPLITS_PER_REPAIR]:
        is_member = assignments == topic
        if is_splittable[topic] and (rows := counts[is_member]).nnz and not control.stop.is_set():
            split = cvb0.run_cvb(rows, 2, LDA_ALPHA, beta, control).theta
            proposal = merged.copy()
            proposal[is_member] = 0
            proposal[np.ix_(is_member, [topic, free_topic])] = split
            yield proposal
