"""The algorithms that read the corpus one shard at a time.

They are batch variational Bayes (Blei, Ng and Jordan 2003) and stochastic CVB0 (Foulds et al.
2013). A shard's task is a pure function of its arguments and returns only sufficient statistics,
so threads and a cluster's workers give the same result, and a lost task can be run again.
"""

from collections.abc import Iterator
from concurrent.futures import Executor, Future, wait
from dataclasses import replace
from functools import partial
from threading import Event
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammaln

from zoo.components.mode import Mode
from zoo.core.arrays import Floats, Ints
from zoo.data.documents import Documents
from zoo.inference.variational.state import (
    Algorithm,
    Concentrations,
    InitialCounts,
    RunControl,
    build_mode,
    compute_unigram_log_likelihood,
    get_frozen_counts,
    initialize_counts,
)
from zoo.numerics import kernels
from zoo.numerics.kernels.padding import MIN_PROBABILITY, allocate_padded, pad_topics

SHARDS_PER_BATCH = 16
TARGET_SHARD_COUNTS = {Algorithm.VB: 16, Algorithm.ONLINE: 256}  # subject to the limits below
MIN_SHARD_PAIRS, MAX_SHARD_PAIRS = 500, 50_000
TOLERANCE = 1e-3  # of the score's gain over a unigram model, in one pass
# A document has converged when this fraction of its tokens, or less, changes topic in one pass.
DOCUMENT_TOLERANCES = {Algorithm.VB: 1e-3, Algorithm.ONLINE: 1e-2}
# Online step t = 1, 2, ... has size max((t + 1) ** -FORGETTING_RATE, its fraction of the tokens).
FORGETTING_RATE = 0.5


class _Shard(NamedTuple):
    """A shard's count matrix in CSR form, reduced to the words that it contains."""

    offsets: Ints  # (document + 1,)
    columns: Ints  # (pair,)
    frequencies: Ints  # (pair,)
    word_weights: Floats  # (column, topic)


class _ShardStatistics(NamedTuple):
    document_moments: Floats  # (2, document, padded topic)
    word_moments: Floats  # (2, column, padded topic)
    score: float


def run_sharded(
    corpus: Documents,
    topic_count: int,
    alpha: Floats | float | None,
    beta: float | None,
    control: RunControl,
    initial_counts: InitialCounts | None = None,
    *,
    algorithm: Algorithm,
    executor: Executor,
) -> Mode:
    """Run one start until the relative change in its score is below `TOLERANCE`.

    VB replaces the (word, topic) counts n after each pass. ONLINE updates them after each batch
    that has a fraction f of the tokens: n <- (1 - step_size) n + step_size batch_counts / f.

    Parameters
    ----------
    corpus : Corpus or Stream
    topic_count : int
    alpha, beta
        As for `Concentrations`. None means that it is learned.
    control : RunControl
    initial_counts : InitialCounts, optional
        Without them VB is initialised by ONLINE, since its random starts often end in poor optima.
    algorithm : Algorithm
        VB or ONLINE.
    executor : Executor
        Runs the shards' E-steps.

    Raises
    ------
    InterruptedError
        If `control.stop` is set.
    """
    concentrations, rng = Concentrations(topic_count, alpha, beta), control.rng
    stage = Algorithm.ONLINE if initial_counts is None else algorithm
    counts = initialize_counts(
        rng,
        topic_count,
        corpus.word_counts,
        corpus.lengths,
        lambda indices: sparse.vstack([corpus.get_rows(index, index + 1) for index in indices]),
        initial_counts,
    )
    frozen_counts = get_frozen_counts(initial_counts)
    document_moments = allocate_padded(2, len(corpus), topic_count)
    word_moments = allocate_padded(2, len(corpus.vocab), topic_count)
    token_count = corpus.lengths.sum()
    baseline, score = compute_unigram_log_likelihood(corpus.word_counts), -np.inf
    step_count, converged = 0, False
    for iteration in range(1, control.max_iterations + 1):
        previous, score, word_moments[:] = score, 0.0, frozen_counts
        is_online = stage is Algorithm.ONLINE
        bounds = _partition_documents(corpus.ends, TARGET_SHARD_COUNTS[stage])
        weights = _compute_word_weights(counts[:, :topic_count], concentrations.beta, stage)
        run_e_step = partial(_run_e_step, alpha=concentrations.alpha, algorithm=stage)
        for batch in np.array_split(rng.permutation(bounds), -(-len(bounds) // SHARDS_PER_BATCH)):
            tasks = [
                (words, executor.submit(run_e_step, shard))
                for words, shard in _read_shards(corpus, batch, weights)
            ]
            if is_online:
                step_count += 1
                batch_tokens = sum(corpus.lengths[start:stop].sum() for start, stop in batch)
                fraction = batch_tokens / token_count
                step_size = max((step_count + 1) ** -FORGETTING_RATE, fraction)
                counts *= np.float32(1 - step_size)
                counts += np.float32(step_size) * frozen_counts
            for (start, stop), (words, future) in zip(batch, tasks, strict=True):
                statistics = _wait_for_result(future, control.stop)
                document_moments[:, start:stop] = statistics.document_moments
                word_moments[:, words] += statistics.word_moments
                score += statistics.score
                if is_online:
                    counts[words] += np.float32(step_size / fraction) * statistics.word_moments[0]
            if is_online:
                weights = _compute_word_weights(counts[:, :topic_count], concentrations.beta, stage)
        if not is_online:
            topic_prior = np.full(len(counts), concentrations.beta)
            score -= _compute_kl_divergence(counts[:, :topic_count].T, topic_prior)
            counts = word_moments[0].copy()
        control.on_iteration()
        is_flat = abs(score - previous) <= TOLERANCE * abs(score - baseline)
        converged = concentrations.converged and is_flat
        converged = converged and not concentrations.apply_fixed_values()
        if stage is not algorithm and (converged or 2 * (iteration + 1) > control.max_iterations):
            stage, converged = algorithm, False
        if converged:
            break
        # The first pass's counts are nearly uniform, and imply very large concentrations.
        if concentrations.is_learned and iteration >= 2:
            concentrations.update_estimates(document_moments, word_moments, step_count=3)
    return replace(
        build_mode(document_moments[0], word_moments[0], concentrations, not initial_counts),
        score=score,
        certainty=min(float(document_moments[1].sum() / token_count), 1.0),
        iteration_count=iteration,
        converged=bool(converged),
    )


def _wait_for_result(future: Future[_ShardStatistics], stop: Event) -> _ShardStatistics:
    """Poll `future`, so that an interrupt works even if a cluster never responds."""
    while not (stop.is_set() or wait([future], timeout=0.2).done):
        pass
    if stop.is_set():
        raise InterruptedError
    return future.result()


def _partition_documents(offsets: Ints, target_count: int) -> Ints:
    """Return the (shard, 2) start and stop documents of shards with about equal pair counts."""
    pair_count = offsets[-1]
    shard_pairs = int(np.clip(pair_count / target_count + 1, MIN_SHARD_PAIRS, MAX_SHARD_PAIRS))
    starts = np.searchsorted(offsets, np.arange(shard_pairs, pair_count, shard_pairs))
    boundaries = np.unique([0, *starts[offsets[starts] < pair_count], len(offsets) - 1])
    return np.column_stack([boundaries[:-1], boundaries[1:]])


def _compute_word_weights(counts: Floats, beta: float, algorithm: Algorithm) -> Floats:
    """Return (word, topic) E[phi], or for VB exp(E[log phi]), under Dirichlet(counts + beta)."""
    shapes = counts + np.float32(beta)
    totals = shapes.sum(axis=0, dtype=float).astype(np.float32)
    if algorithm is Algorithm.ONLINE:
        weights = shapes / totals
    else:
        weights = np.exp(digamma(shapes) - digamma(totals))
    return np.maximum(weights, MIN_PROBABILITY, out=weights)


def _read_shards(
    corpus: Documents, bounds: Ints, word_weights: Floats
) -> Iterator[tuple[Ints, _Shard]]:
    """Read each shard in `bounds`, and yield it after the vocabulary indices of its columns."""
    for start, stop in bounds:
        rows = corpus.get_rows(start, stop)
        words, columns = np.unique(rows.indices, return_inverse=True)
        offsets = rows.indptr.astype(np.int32)
        yield words, _Shard(offsets, columns.astype(np.int32), rows.data, word_weights[words])


def _run_e_step(shard: _Shard, alpha: Floats, algorithm: Algorithm) -> _ShardStatistics:
    """Return a shard's moments and its term of the score.

    For VB the score is the evidence lower bound. For ONLINE it is the log probability of each
    token given the rest of its document.
    """
    topic_count, is_online = len(alpha), algorithm is Algorithm.ONLINE
    document_moments = allocate_padded(2, len(shard.offsets) - 1, topic_count)
    word_moments = allocate_padded(2, len(shard.word_weights), topic_count)
    frequencies = shard.frequencies.astype(np.float32)
    normalisers = np.empty(len(frequencies), np.float32)
    kernels.documents.infer_documents(
        np.array(shard.offsets),  # copied, because a worker's arrays are read-only
        np.array(shard.columns),
        frequencies,
        pad_topics(shard.word_weights),
        pad_topics(alpha[None]),
        is_online,
        DOCUMENT_TOLERANCES[algorithm],
        document_moments,
        word_moments,
        normalisers,
    )
    score = (np.log(normalisers) * frequencies).sum(dtype=float)
    lengths = document_moments[0].sum(axis=1, dtype=float)
    if is_online:
        score -= lengths @ np.log(np.maximum(lengths - 1, 0) + alpha.sum())
    else:
        divergence = _compute_kl_divergence(document_moments[0, :, :topic_count], alpha)
        score -= lengths @ digamma(lengths + alpha.sum()) + divergence
    return _ShardStatistics(document_moments, word_moments, score)


def _compute_kl_divergence(counts: Floats, prior: Floats) -> float:
    """Return KL(Dirichlet(row + prior) || Dirichlet(prior)), summed over the rows of `counts`."""
    shapes = counts + prior
    totals = shapes.sum(axis=1, keepdims=True)
    terms = gammaln(prior) - gammaln(shapes) + counts * (digamma(shapes) - digamma(totals))
    return float(terms.sum() + (gammaln(totals) - gammaln(prior.sum())).sum())
