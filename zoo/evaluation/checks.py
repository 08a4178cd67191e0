"""Predictive checks: statistics of the fitted corpus against replicated corpora."""

from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.arrays import Floats, Ints, compute_reported_interval, normalise_rows
from zoo.core.errors import InputError
from zoo.data.corpus import Corpus
from zoo.evaluation.quality import (
    COHERENCE_WORD_COUNT,
    compute_word_coherence,
    find_top_word_indices,
)
from zoo.evaluation.stability import is_bootstrap
from zoo.numerics.words import accumulate_topics, draw_words
from zoo.results.documents import get_proportions
from zoo.results.fit import Fit
from zoo.results.identity import match_documents

REPLICATE_COUNT = 50
MAX_TOKENS = 50_000  # in the sample of documents that is replicated
MAX_TOPICS = 20  # whose coherence is checked
STATISTICS = (
    "distinct words in a document",
    "uses of a document's commonest word",
    "coherence of the top words (NPMI)",
)


def predictive_checks(fit: Fit, corpus: Corpus, seed: int = 1, level: float = 0.9) -> pd.DataFrame:
    """Compare statistics of the fitted corpus with those of corpora replicated from the fit.

    Parameters
    ----------
    fit : Fit
    corpus : Corpus
        The fitted documents, in any order.
    seed : int
    level : float
        The probability of the central interval over replicates.

    Returns
    -------
    DataFrame
        Columns `statistic`, `observed`, `lower`, `upper` and `p`. `p` is the fraction of replicates
        with a larger value, and is near 0 or 1 for a misfit. An interval of zero width is NaN.
    """
    fit = fit.unmerged  # a merge does not change the generative model
    corpus = fit.in_vocabulary(corpus)
    match = match_documents(fit, corpus)
    if not match.is_fitted_corpus:
        raise InputError("A predictive check needs the whole corpus that was fitted.")
    rng = np.random.default_rng(seed)
    rows = np.argsort(match.stored_rows, kind="stable")  # so that the order of rows has no effect
    rows = rng.permutation(rows[corpus.lengths[rows] > 0])
    rows = rows[: 1 + np.searchsorted(np.cumsum(corpus.lengths[rows]), MAX_TOKENS)]
    lengths, period = corpus.lengths[rows], fit.model.get_period_indices(fit, corpus)[rows]
    largest_period = np.bincount(period).argmax() if fit.is_dynamic else 0
    top_indices = find_top_word_indices(fit, COHERENCE_WORD_COUNT)[largest_period, :MAX_TOPICS]
    stored_rows = match.stored_rows[rows]
    theta_draws = np.array(fit.select_draws("theta", REPLICATE_COUNT, document=stored_rows))
    if (unmatched := stored_rows < 0).any():
        theta_draws[:, unmatched] = get_proportions(fit, corpus)[1].to_numpy()[rows[unmatched]]
    # A fit with few draws, such as a point estimate, needs several replicates of each.
    repeat_count = -(-REPLICATE_COUNT // (fit.stored.sizes["chain"] * fit.stored.sizes["draw"]))
    replicated = []
    cumulative_draws: Iterator[Floats] = map(
        accumulate_topics, fit.iterate_draws("phi", REPLICATE_COUNT)
    )
    if is_bootstrap(fit):
        # Its draws of phi span other modes, and that spread would hide a misfit of this one.
        cumulative_draws = repeat(accumulate_topics(fit.mean("phi")), len(theta_draws))
    for theta, cumulative_phi in zip(theta_draws, cumulative_draws, strict=True):
        theta = normalise_rows(theta.astype(float))
        for _ in range(repeat_count):
            proportions = rng.multinomial(1, theta) if fit.model.is_single_topic else theta
            counts = draw_words(rng, rng.multinomial(lengths, proportions), cumulative_phi, period)
            replicated.append(_compute_statistics(counts, top_indices))
    observed = _compute_statistics(corpus.counts[rows], top_indices)
    return build_check_table(STATISTICS, observed, np.array(replicated), level)


def build_check_table(
    names: Sequence[str], observed: Floats, replicated: Floats, level: float
) -> pd.DataFrame:
    """Return the table of `predictive_checks`. A tie counts as half towards `p`.

    Parameters
    ----------
    names : sequence of str
    observed : (statistic,) array
    replicated : (replicate, statistic) array
    level : float
    """
    lower, upper = compute_reported_interval(replicated[:, None], level)  # a chain for each
    p_values = (1 + np.sign(replicated - observed).mean(axis=0)) / 2
    columns = {"statistic": names, "observed": observed, "lower": lower, "upper": upper}
    return pd.DataFrame(columns | {"p": p_values})


def compute_document_statistics(counts: sparse.csr_matrix) -> tuple[float, float]:
    """Return the means, over documents, of the distinct words and of the largest word count."""
    return counts.nnz / counts.shape[0], counts.max(axis=1).mean()


def _compute_statistics(counts: sparse.csr_matrix, top_indices: Ints) -> Floats:
    npmi, _ = compute_word_coherence(counts, top_indices)
    return np.array([*compute_document_statistics(counts), npmi.mean()])
