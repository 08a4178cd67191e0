"""The inputs and the state that the variational algorithms share.

A token's responsibilities r[k] are the variational probabilities of its topic assignment. An array
of `moments` is (2, row, padded topic): the sums of r, which are expected counts, and of r**2.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from threading import Event

import numpy as np
from scipy import sparse

from zoo.components.mode import Mode
from zoo.core.arrays import Floats, Ints
from zoo.core.hyperpriors import ALPHA_PRIOR, BETA_PRIOR
from zoo.inference.planning import MAX_ITERATIONS
from zoo.numerics.concentration import update_alpha, update_beta
from zoo.numerics.kernels.padding import allocate_padded, pad_topics

LOG_CONCENTRATION_TOLERANCE = 0.02  # of the largest change in one update
# With uncertain assignments a concentration's estimate is biased upwards, which merges topics.
MAX_ALPHA, MAX_BETA = 1.0, 0.2
# A smaller concentration would trap a random start, so it is applied only after convergence.
MIN_INITIAL_CONCENTRATION = 0.05


class Algorithm(StrEnum):
    """The variational algorithms for LDA."""

    CVB0 = "cvb0"
    CVB = "cvb"
    VB = "vb"
    ONLINE = "online"

    @property
    def is_sharded(self) -> bool:
        """Whether it reads the corpus one shard at a time."""
        return self in (Algorithm.VB, Algorithm.ONLINE)


@dataclass(frozen=True)
class RunControl:
    """The random generator, limits and callbacks of one start.

    Attributes
    ----------
    rng : Generator
    max_iterations : int
        The limit on passes over the corpus.
    threads : int
    stop : Event
        Set by another thread to cancel the run.
    on_iteration : callable
        Called after each pass.
    """

    rng: np.random.Generator
    max_iterations: int = MAX_ITERATIONS
    threads: int = 1
    stop: Event = field(default_factory=Event)
    on_iteration: Callable[[], object] = lambda: None


@dataclass(frozen=True)
class InitialCounts:
    """Counts that replace a random initialisation. Their topics keep their indices.

    Attributes
    ----------
    topic_word_counts : (topic, word) array
    is_frozen : bool
        Whether they remain in the totals, as the counts of documents that are not being fitted.
    anchor_counts : (topic, word) array, optional
        The part of them that remains in the totals, if they are not frozen.
    """

    topic_word_counts: Floats
    is_frozen: bool
    anchor_counts: Floats | None = None


def get_frozen_counts(initial: InitialCounts | None) -> Floats:
    """Return the (word, padded topic) counts that remain in the totals, or else a (1, 1) zero."""
    counts = None
    if initial is not None:
        counts = initial.topic_word_counts if initial.is_frozen else initial.anchor_counts
    return np.zeros((1, 1), np.float32) if counts is None else pad_topics(counts.T)


class Concentrations:
    """The Dirichlet concentrations during one start.

    Parameters
    ----------
    topic_count : int
    alpha : float, (topic,) array or None
        Of each document's proportions. None means that it is learned.
    beta : float or None
        Of each topic's word distribution. None means that it is learned.
    """

    def __init__(self, topic_count: int, alpha: Floats | float | None, beta: float | None) -> None:
        self.fixed_alpha = None if alpha is None else np.full(topic_count, alpha, float)
        self.fixed_beta = beta
        self.is_learned = alpha is None or beta is None
        initial_alpha = np.full(topic_count, ALPHA_PRIOR.median if alpha is None else alpha)
        self.alpha: Floats = initial_alpha.clip(min=MIN_INITIAL_CONCENTRATION)
        self.beta = max(float(beta or BETA_PRIOR.median), MIN_INITIAL_CONCENTRATION)
        self.converged = not self.is_learned

    def apply_fixed_values(self) -> bool:
        """Apply any fixed value below `MIN_INITIAL_CONCENTRATION`. Return whether one changed."""
        previous = self._get_values()
        if self.fixed_alpha is not None:
            self.alpha = self.fixed_alpha
        self.beta = float(self.fixed_beta or self.beta)
        return bool((self._get_values() != previous).any())

    def update_estimates(
        self, document_moments: Floats, word_moments: Floats, step_count: int = 1
    ) -> None:
        """Take fixed-point steps for the learned concentrations, and set `converged`.

        Parameters
        ----------
        document_moments : (2, document, topic) array
        word_moments : (2, word, topic) array
        step_count : int
        """
        for _ in range(step_count):
            previous = self._get_values()
            if self.fixed_alpha is None:
                self.alpha = np.minimum(update_alpha(self.alpha, *document_moments), MAX_ALPHA)
            if self.fixed_beta is None:
                self.beta = min(update_beta(self.beta, *word_moments), MAX_BETA)
        max_change = np.abs(np.log(self._get_values() / previous)).max()
        self.converged = max_change < LOG_CONCENTRATION_TOLERANCE

    def _get_values(self) -> Floats:
        return np.append(self.alpha, self.beta)


def build_mode(
    document_topic_counts: Floats,
    word_topic_counts: Floats,
    concentrations: Concentrations,
    sort_topics: bool,
) -> Mode:
    """Return a Mode without its score, and apply any pending fixed value to `concentrations`.

    Parameters
    ----------
    document_topic_counts : (document, padded topic) array
    word_topic_counts : (word, padded topic) array
    concentrations : Concentrations
    sort_topics : bool
        Whether to order the topics by decreasing token count.
    """
    concentrations.apply_fixed_values()
    topic_count = len(concentrations.alpha)
    order = np.arange(topic_count)
    if sort_topics:
        order = np.argsort(-document_topic_counts[:, :topic_count].sum(axis=0), kind="stable")
    document_topic_counts, word_topic_counts = (
        np.maximum(counts.take(order, axis=1), 0, dtype=float)
        for counts in (document_topic_counts, word_topic_counts)
    )
    alpha, beta = concentrations.alpha[order], concentrations.beta
    return Mode(document_topic_counts, word_topic_counts.T, alpha, beta)


def initialize_counts(
    rng: np.random.Generator,
    topic_count: int,
    word_totals: Ints,
    lengths: Ints,
    select_documents: Callable[[np.ndarray], sparse.csr_matrix],
    initial_counts: InitialCounts | None,
) -> Floats:
    """Return (word, padded topic) counts: a noisy uniform split, plus one document per topic.

    Parameters
    ----------
    rng : Generator
    topic_count : int
    word_totals : (word,) array
    lengths : (document,) array
    select_documents : callable
        Maps document indices to their rows of the count matrix.
    initial_counts : InitialCounts or None
        If given, these are returned instead.
    """
    if initial_counts:
        return pad_topics(initial_counts.topic_word_counts.T)
    counts = allocate_padded(len(word_totals), topic_count)
    noise = rng.random((len(word_totals), topic_count), np.float32)
    noise += 0.5
    uniform_counts = (word_totals / topic_count).astype(np.float32)[:, None]
    np.multiply(noise, uniform_counts, out=counts[:, :topic_count])
    nonempty = np.flatnonzero(lengths)
    seed_indices = rng.choice(nonempty, min(topic_count, len(nonempty)), replace=False)
    seed_documents = select_documents(seed_indices).tocoo()
    counts[seed_documents.col, seed_documents.row] += seed_documents.data
    return counts


def compute_unigram_log_likelihood(word_totals: Ints) -> float:
    """Return sum_w n[w] log(n[w] / N) for the (word,) token counts n, whose total is N."""
    nonzero = word_totals[word_totals > 0]
    return float(nonzero @ np.log(nonzero / nonzero.sum()))
