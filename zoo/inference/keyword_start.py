"""The initial LDA fit of a model whose leading topics have keywords.

The keywords' prior is weak. From a free start, a small subject's topic drifts to a larger subject
that has none of its keywords. So the initial fit anchors each named topic with pseudo-counts of
its whole subject, and the model's own method then continues without them. Pseudo-counts of the
keywords alone would shrink the topic to those words.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy
from numpy.typing import NDArray

from zoo.components.mode import Mode
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.data.corpus import Corpus
from zoo.inference.variational.state import InitialCounts, RunControl, initialize_counts

ANCHOR_WEIGHT = 2.0  # pseudo-counts for each estimated token of a subject


def estimate_subject_counts(corpus: Corpus, keyword_mask: NDArray[np.bool_]) -> Floats:
    """Return the (named topic, word) counts of the subject that each topic's keywords indicate.

    Its distribution is the excess, over the corpus, of the documents that are rich in the keywords.
    Its size is such that it accounts for all their tokens.
    """
    word_counts = corpus.word_counts
    # So that one frequent keyword, or one short document, does not dominate.
    keyword_weights = keyword_mask / np.sqrt(np.maximum(word_counts, 1))
    lengths = corpus.lengths + corpus.lengths[corpus.lengths > 0].mean()
    document_weights = np.square(corpus.counts @ keyword_weights.T / lengths[:, None])
    profiles = normalise_rows((corpus.counts.T @ document_weights).T + 1e-30)
    excess = np.maximum(profiles - normalise_rows(word_counts), 0)
    scales = keyword_mask @ word_counts / (np.vecdot(excess, keyword_mask) + 1e-12)
    return np.minimum(scales[:, None] * excess, word_counts)


def run_anchored_start(
    run_start: Callable[[RunControl, InitialCounts | None], Mode],
    corpus: Corpus,
    topic_count: int,
    keyword_mask: NDArray[np.bool_],
    control: RunControl,
    initial_counts: InitialCounts | None,
) -> Mode:
    """Call `run_start` with anchors for the named topics, and return its mode without them.

    Without `initial_counts`, the named topics start from the anchors, and the others at random.
    """
    named_count = len(keyword_mask)
    if initial_counts:
        counts = initial_counts.topic_word_counts
    else:
        select_rows = corpus.counts.__getitem__
        counts = initialize_counts(
            control.rng, topic_count, corpus.word_counts, corpus.lengths, select_rows, None
        ).T[:topic_count]
        counts[:named_count] = 0
    anchors = np.zeros(counts.shape)
    anchors[:named_count] = ANCHOR_WEIGHT * estimate_subject_counts(corpus, keyword_mask)
    mode = run_start(control, InitialCounts(counts + anchors, False, anchors))
    return replace(mode, topic_word_counts=np.maximum(mode.topic_word_counts - anchors, 0))


def name_topics(mode: Mode, keyword_mask: NDArray[np.bool_]) -> Mode:
    """Return `mode` with the topics that match the keywords first, and the others by size."""
    return mode.sort_topics(_match_keywords(mode.phi, keyword_mask))


def replace_named_topics(counts: Floats, keyword_mask: NDArray[np.bool_]) -> Floats:
    """Return (topic, word) `counts` without the keywords' matches, after as many empty rows."""
    indices = _match_keywords(normalise_rows(counts), keyword_mask)
    return np.vstack([np.zeros(keyword_mask.shape), np.delete(counts, indices, axis=0)])


def _match_keywords(phi: Floats, keyword_mask: NDArray[np.bool_]) -> Ints:
    """Return the row of `phi` for each named topic that maximises the total keyword mass."""
    return scipy.optimize.linear_sum_assignment(keyword_mask @ phi.T, maximize=True)[1]
