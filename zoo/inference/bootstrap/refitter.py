"""The three fits that the bootstrap asks of an engine: a restart, the full fit and a replicate."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from zoo.components.mode import Mode
from zoo.components.spec import ModelSpec
from zoo.core.arrays import Floats
from zoo.core.protocols import Estimates
from zoo.data.corpus import Corpus
from zoo.inference.bootstrap.spectral import compute_spectral_counts
from zoo.inference.em.loop import EMResult
from zoo.inference.initialization import find_initial_mode
from zoo.inference.keyword_start import replace_named_topics
from zoo.inference.search import Search
from zoo.inference.variational.state import InitialCounts

RESTART_ITERATIONS, REFERENCE_ITERATIONS = 30, 24


@dataclass(frozen=True)
class FullFit:
    """The fit of all documents.

    Attributes
    ----------
    estimates : dict
        By quantity. Draws are centred on these. Those of an omitted quantity keep their own mean.
    topic_word_counts : (topic, word) array
        Summed over any periods.
    result : EMResult
    constants : tuple of str
        The estimates that are observed, and are stored without draws.
    initial_counts : (topic, word) array, optional
        Of the restarts' model on all documents, if the full fit went on from there by EM.
    """

    estimates: Estimates
    topic_word_counts: Floats
    result: EMResult
    constants: tuple[str, ...] = ()
    initial_counts: Floats | None = None


@dataclass(frozen=True)
class Replicate:
    """The full fit, continued on one half-sample.

    Attributes
    ----------
    draws : dict
        One draw of each quantity that the topic prior does not draw. It covers every document.
    topic_word_counts : (topic, word) array
        Weighted to the size of the corpus, and summed over any periods.
    """

    draws: Estimates
    topic_word_counts: Floats


class Refitter(ABC):
    """Fits one model to a corpus and its half-samples. A subclass serves one kind of assignment.

    `run_restart` and `run_replicate` are called in parallel, and must not modify the instance. If
    labels name the topics, `fit_corpus` precedes both. Otherwise the order is `fit_reference`,
    the restarts, `fit_corpus` and the replicates.

    Parameters
    ----------
    spec : ModelSpec
    corpus : Corpus

    Attributes
    ----------
    has_restarts : bool
        False if no assignment is latent, so that a restart would equal its replicate.
    has_consensus : bool
        False if the restarts differ in their number of topics. `fit_corpus` then precedes them.
    """

    has_restarts = has_consensus = True

    def __init__(self, spec: ModelSpec, corpus: Corpus) -> None:
        self.spec, self.corpus = spec, corpus

    def fit_reference(self) -> Floats:
        """Return (topic, word) counts that do not depend on the seed: LDA from a spectral start."""
        return self._fit_spectral_lda(None, None).topic_word_counts

    def _fit_spectral_lda(self, alpha: Floats | float | None, beta: float | None) -> Mode:
        topic_count, keyword_mask = self.spec.topic_count, self.spec.topic_prior.keyword_mask
        counts = compute_spectral_counts(self.corpus.counts, topic_count)
        if keyword_mask is not None:
            counts = replace_named_topics(counts, keyword_mask)
        search = Search(
            starts=1,
            max_iterations=REFERENCE_ITERATIONS,
            initial_counts=InitialCounts(counts, is_frozen=False),
            keyword_mask=keyword_mask,
        )
        return search.fit_lda(self.corpus, topic_count, alpha, beta)[0]

    def run_restart(self, is_included: NDArray[np.bool_], seed: int) -> Mode:
        """Fit the documents in the mask `is_included` from a fresh start. The others are empty."""
        search = Search(seed, starts=1, max_iterations=RESTART_ITERATIONS)
        half = self.corpus.with_counts(mask_rows(self.corpus.counts, is_included))
        return find_initial_mode(self.spec, half, search)[0]

    def collect_restart(self, topic_word_counts: Floats) -> Floats:
        """Return a restart's counts with a row for each fitted topic. It is called serially."""
        return topic_word_counts

    @abstractmethod
    def fit_corpus(self, search: Search, sort_topics: bool) -> FullFit:
        """Fit all documents, and leave `spec` fitted.

        Parameters
        ----------
        search : Search
            For one start. Its `initial_counts` are the consensus, unless labels name the topics.
        sort_topics : bool
            Whether to number the topics by decreasing size. Otherwise they keep their indices.
        """

    @abstractmethod
    def run_replicate(self, weights: Floats, rng: np.random.Generator) -> Replicate:
        """Continue the full fit with (document,) `weights`, which are 0 or one positive value."""


def mask_rows(counts: sparse.csr_matrix, is_included: NDArray[np.bool_]) -> sparse.csr_matrix:
    """Return a matrix of the same shape, in which the rows outside `is_included` are empty."""
    included = counts[is_included]
    offsets = np.append(0, np.cumsum(np.diff(counts.indptr) * is_included))
    return sparse.csr_matrix((included.data, included.indices, offsets), counts.shape)
