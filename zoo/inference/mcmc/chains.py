"""The state of one collapsed Gibbs chain, for LDA or for the mixture of unigrams.

`zoo.numerics.kernels.gibbs` and `zoo.numerics.kernels.mixture` state the full conditionals.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from zoo.components.mode import Mode
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.core.errors import InputError
from zoo.core.hyperpriors import ALPHA_PRIOR, BETA_PRIOR
from zoo.numerics import kernels
from zoo.numerics.kernels.padding import LANE_COUNT, allocate_padded, get_block_marker, pad_topics

MAX_TOKENS = 2**24  # of one word or one document: float32 holds every integer up to this
OVERDISPERSION = 0.2  # the weight of a uniform distribution in the initial assignments
# The sparse sampler is faster above this many topics per nonzero topic of an average token's word.
MIN_SPARSE_TOPICS = 6


class TokenSequence(NamedTuple):
    """Every token of a corpus. Document d has the words `words[offsets[d]:offsets[d + 1]]`."""

    offsets: Ints
    words: Ints


class SparseWordCounts(NamedTuple):
    """Word w has the topics `topics[starts[w]:stops[w]]`, with the same slice of `counts`."""

    starts: Ints
    stops: Ints
    topics: Ints
    counts: Floats


def expand_tokens(counts: sparse.csr_matrix) -> TokenSequence:
    """Return the tokens of a (document, word) count matrix, sorted by word in each document.

    Raises
    ------
    InputError
        If a word or a document has more than `MAX_TOKENS` tokens.
    """
    if (largest := max(counts.sum(axis=0).max(), counts.sum(axis=1).max())) > MAX_TOKENS:
        raise InputError(
            f"Gibbs takes up to {MAX_TOKENS:,} tokens of one word or in one document, and this "
            f'corpus has {largest:,}. Use method="cvb0".'
        )
    counts.sort_indices()
    offsets = np.append(0, np.cumsum(counts.data))[counts.indptr]
    return TokenSequence(offsets, np.repeat(counts.indices.astype(np.uint32), counts.data))


class AdmixtureChain:
    """A chain over each token's topic (Griffiths and Steyvers 2004). It implements `Chain`.

    Parameters
    ----------
    tokens : TokenSequence
    mode : Mode
        Gives the initial concentrations, and the distribution of the initial assignments.
    is_learned : (bool, bool)
        Whether alpha, and whether beta, is sampled.
    frozen_counts : (topic, word) array or None
        The counts of earlier documents, whose tokens are not resampled.
    rng : Generator
    """

    def __init__(
        self,
        tokens: TokenSequence,
        mode: Mode,
        is_learned: tuple[bool, bool],
        frozen_counts: Floats | None,
        rng: np.random.Generator,
    ) -> None:
        self.tokens, self.rng = tokens, rng
        self.learns_alpha, self.learns_beta = is_learned
        self.alpha, self.beta, self.topic_count = mode.alpha, float(mode.beta), len(mode.alpha)
        self.document_topic_counts = allocate_padded(*mode.document_topic_counts.shape)
        self.word_topic_counts = allocate_padded(*mode.topic_word_counts.T.shape)
        if frozen_counts is not None:
            # Rounding each word's cumulative counts gives integers, equal in every chain.
            cumulative = frozen_counts.cumsum(axis=0).round()
            self.word_topic_counts[:, : self.topic_count] = np.diff(cumulative, axis=0, prepend=0).T
        self.assignments = np.empty(len(tokens.words), np.uint16)
        theta, phi = (
            (1 - OVERDISPERSION) * rows + OVERDISPERSION * rows.mean(axis=1, keepdims=True)
            for rows in (mode.theta, mode.phi.T)
        )
        state = self.assignments, self.document_topic_counts, self.word_topic_counts
        kernels.gibbs.assign_topics(
            *tokens, pad_topics(theta), pad_topics(phi), _draw_seed(rng), *state
        )
        self.topic_totals = self.word_topic_counts.sum(axis=0, dtype=np.int64)
        self.sparse_counts = self._build_sparse_counts() if self._is_sparse_faster(mode) else None

    def run_sweep(self) -> None:
        """Resample every token's topic."""
        state = *self.tokens, self.assignments, self.document_topic_counts
        alpha, beta = pad_topics(self.alpha), np.float32(self.beta)
        arguments = self.topic_totals, alpha, beta, _draw_seed(self.rng)
        if self.sparse_counts:
            kernels.gibbs.run_sparse_sweep(*state, *arguments, *self.sparse_counts)
        else:
            blocks = get_block_marker(self.topic_count)
            kernels.gibbs.run_dense_sweep(*state, self.word_topic_counts, *arguments, blocks)

    def resample_concentrations(self) -> None:
        """Resample alpha and beta, if they are learned."""
        if self.learns_alpha:
            counts = self.document_topic_counts[:, : self.topic_count]
            self.alpha = kernels.dirichlet.resample_concentration(
                self.rng, counts, self.alpha, ALPHA_PRIOR.median, ALPHA_PRIOR.log_sd, False
            )
        if self.learns_beta:
            self.beta = _resample_beta(self.rng, self.get_word_topic_counts(), self.beta)

    def draw_parameters(self) -> dict[str, Floats | float]:
        """Return phi and theta, drawn from their Dirichlet conditionals, with alpha and beta."""
        theta_shapes = self.document_topic_counts[:, : self.topic_count] + self.alpha
        return {
            "phi": _draw_topics(self.rng, self.get_word_topic_counts(), self.beta),
            "theta": kernels.dirichlet.draw_rows(self.rng, theta_shapes),
            "alpha": self.alpha,
            "beta": self.beta,
        }

    def get_word_topic_counts(self) -> Floats:
        """Return a view of the (word, topic) counts, after expanding any sparse counts."""
        if self.sparse_counts:
            starts, _, topics, counts = self.sparse_counts
            nonzero = np.flatnonzero(counts)
            words = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(topics)))
            self.word_topic_counts.fill(0)
            self.word_topic_counts[words[nonzero], topics[nonzero]] = counts[nonzero]
        return self.word_topic_counts[:, : self.topic_count]

    def _is_sparse_faster(self, mode: Mode) -> bool:
        """Decide from the counts and never from timings, so that a seed is reproducible."""
        nonzero_topics = np.minimum(mode.topic_word_counts, 1).sum(axis=0)
        average = np.average(nonzero_topics, weights=mode.topic_word_counts.sum(axis=0))
        return bool(self.topic_count > MIN_SPARSE_TOPICS * (average + LANE_COUNT))

    def _build_sparse_counts(self) -> SparseWordCounts:
        """Give each word capacity for as many topics as its tokens can occupy, in whole blocks."""
        words, topics = self.word_topic_counts.nonzero()
        capacities = np.minimum(
            self.word_topic_counts.sum(axis=1, dtype=np.int64) + 1, self.topic_count
        )
        capacities += -capacities % LANE_COUNT
        starts = np.cumsum(capacities) - capacities
        sizes = np.bincount(words, minlength=len(capacities))
        indices = np.arange(len(words)) + (starts - np.cumsum(sizes) + sizes)[words]
        sparse_topics = allocate_padded(capacities.sum(), dtype=np.uint16)
        sparse_counts = allocate_padded(capacities.sum())
        sparse_topics[indices], sparse_counts[indices] = (
            topics,
            self.word_topic_counts[words, topics],
        )
        return SparseWordCounts(starts, starts + sizes, sparse_topics, sparse_counts)


class MixtureChain:
    """A chain over each document's topic, for the mixture of unigrams. It implements `Chain`.

    Parameters
    ----------
    counts : (document, word) CSR matrix
    tokens : TokenSequence
        Of the same corpus.
    mode : Mode
        Gives the initial concentrations, and the distribution of the initial assignments.
    learns_beta : bool
    rng : Generator
    """

    def __init__(
        self,
        counts: sparse.csr_matrix,
        tokens: TokenSequence,
        mode: Mode,
        learns_beta: bool,
        rng: np.random.Generator,
    ) -> None:
        self.counts, self.tokens, self.learns_beta, self.rng = counts, tokens, learns_beta, rng
        self.alpha, self.beta = float(mode.alpha[0]), float(mode.beta)
        self.topic_count = len(mode.alpha)
        indicators = rng.multinomial(1, normalise_rows(mode.document_topic_counts))
        self.assignments = indicators.argmax(axis=1)
        self.word_topic_counts = np.ascontiguousarray(counts.T @ indicators, np.float32)

    def run_sweep(self) -> None:
        """Resample every document's topic."""
        state = self.assignments, self.word_topic_counts, self.alpha, self.beta
        kernels.mixture.run_gibbs_sweep(
            *self.tokens, *state, self.rng.random(len(self.assignments))
        )

    def resample_concentrations(self) -> None:
        """Resample beta, if it is learned."""
        if self.learns_beta:
            self.beta = _resample_beta(self.rng, self.word_topic_counts, self.beta)

    def draw_parameters(self) -> dict[str, Floats | float]:
        """Return draws of phi and pi, the cluster probabilities theta that they imply, and beta."""
        phi = _draw_topics(self.rng, self.word_topic_counts, self.beta)
        cluster_sizes = np.bincount(self.assignments, minlength=self.topic_count)
        (pi,) = kernels.dirichlet.draw_rows(self.rng, cluster_sizes[None] + self.alpha)
        theta = softmax(self.counts @ np.log(phi.T) + np.log(pi), axis=1)
        return {"phi": phi, "theta": theta, "pi": pi, "beta": self.beta}


def _draw_seed(rng: np.random.Generator) -> np.uint64:
    return np.uint64(rng.bit_generator.random_raw())


def _resample_beta(rng: np.random.Generator, word_topic_counts: Floats, beta: float) -> float:
    (draw,) = kernels.dirichlet.resample_concentration(
        rng, word_topic_counts, np.array([beta]), BETA_PRIOR.median, BETA_PRIOR.log_sd, True
    )
    return float(draw)


def _draw_topics(rng: np.random.Generator, word_topic_counts: Floats, beta: float) -> Floats:
    shapes = np.add(word_topic_counts.T, beta, dtype=float, order="C")
    return kernels.dirichlet.draw_rows(rng, shapes)
