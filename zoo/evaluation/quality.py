"""Scores of the topics themselves: coherence, exclusivity, diversity and divergence."""

import warnings

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.arrays import Floats, Ints, find_largest_indices
from zoo.core.errors import InputError, ZooWarning, require_in_range, require_integer
from zoo.data.corpus import Corpus
from zoo.results.fit import Fit
from zoo.results.frex import SCORE_EXCLUSIVITY_WEIGHT, compute_topic_exclusivities

COHERENCE_WORD_COUNT, MAX_COHERENCE_WORD_COUNT = 10, 1000
DIVERSITY_WORD_COUNT = 25
EPSILON = 1e-12  # added to the joint document frequency, as gensim does


def coherence(
    fit: Fit, reference: Corpus | list[str], n: int = COHERENCE_WORD_COUNT
) -> pd.DataFrame:
    """Compute each topic's coherence, from the co-occurrence of its top words in documents.

    Parameters
    ----------
    fit : Fit
    reference : Corpus or list of str
    n : int
        The number of most probable words in each topic.

    Returns
    -------
    DataFrame
        Columns `topic`, `npmi` and `umass`. A dynamic model also has `time`: each period is scored
        on its own documents.
    """
    require_integer("n", n, 2, MAX_COHERENCE_WORD_COUNT)
    corpus = fit.in_vocabulary(reference)
    if not corpus.counts.nnz:
        raise InputError("The reference documents have no word that the fit knows.")
    top_indices, period = find_top_word_indices(fit, n), np.zeros(len(corpus), int)
    if fit.is_dynamic:
        period = fit.model.get_period_indices(fit, corpus)
    if absent := [
        fit.vocab[word] for word in np.unique(top_indices[corpus.word_counts[top_indices] == 0])
    ]:
        warnings.warn(
            f"The reference documents lack {len(absent):,} top words, whose pairs take the lowest "
            f"score: {', '.join(absent[:10])}.",
            ZooWarning,
            stacklevel=2,
        )
    tables = {}
    for period_index in np.unique(period[corpus.lengths > 0]):
        npmi, umass = compute_word_coherence(
            corpus.counts[period == period_index], top_indices[period_index]
        )
        tables[period_index] = pd.DataFrame({"npmi": npmi, "umass": umass}, fit.labels("topic"))
    if not fit.is_dynamic:
        return tables[0].reset_index()
    return pd.concat(tables.values(), keys=fit.labels("time")[list(tables)]).reset_index()


def exclusivity(
    fit: Fit, n: int = COHERENCE_WORD_COUNT, exclusivity_weight: float = SCORE_EXCLUSIVITY_WEIGHT
) -> pd.DataFrame:
    """Compute each topic's exclusivity as R's stm does: the total FREX of its top words.

    Parameters
    ----------
    fit : Fit
        A dynamic model's topics are averaged over periods.
    n : int
        The number of most probable words in each topic, which is also the highest possible score.
    exclusivity_weight : float
        The weight of exclusivity in FREX. That of frequency is 1 minus this.

    Returns
    -------
    DataFrame
        Columns `topic` and `exclusivity`.
    """
    require_integer("n", n)
    require_in_range("exclusivity_weight", exclusivity_weight, 0, 1)
    values = compute_topic_exclusivities(fit.topics.to_numpy(), n, exclusivity_weight)
    return pd.DataFrame({"topic": fit.labels("topic"), "exclusivity": values})


def scores(fit: Fit, reference: Corpus | list[str]) -> dict[str, float]:
    """Compute scores of the topics, as means over topics and any periods. Higher is better.

    Parameters
    ----------
    fit : Fit
    reference : Corpus or list of str

    Returns
    -------
    dict
        `npmi`, `umass`, `exclusivity`, `diversity`, `quality`, `divergence`, and, if dynamic,
        `npmi_summed`.
    """
    table, phi = coherence(fit, reference), _get_scored_topics(fit)
    top_indices = find_top_word_indices(fit, DIVERSITY_WORD_COUNT)
    diversity = np.mean([len(np.unique(words)) / words.size for words in top_indices])
    means = {
        "npmi": table["npmi"].mean(),
        "umass": table["umass"].mean(),
        "exclusivity": exclusivity(fit)["exclusivity"].mean(),
        "diversity": diversity,
        "quality": table["npmi"].mean() * diversity,
        "divergence": np.mean([compute_mean_divergence(topics) for topics in phi]),
    }
    if "time" in table:
        means["npmi_summed"] = table.groupby("time")["npmi"].mean().sum()
    return {name: float(value) for name, value in means.items()}


def compute_word_coherence(counts: sparse.csr_matrix, top_indices: Ints) -> tuple[Floats, Floats]:
    """Return each topic's NPMI and UMass coherence, as means over pairs of its words.

    With p the fraction of non-empty documents that contain the words, and i ranked before j,
    NPMI = log(p_ij / (p_i p_j)) / -log(p_ij) and UMass = log(p_ij / p_i).

    Parameters
    ----------
    counts : (document, word) CSR matrix
    top_indices : (topic, rank) array
        Word indices, in descending order of probability.

    Returns
    -------
    npmi, umass : (topic,) arrays
    """
    words, inverse = np.unique(top_indices, return_inverse=True)
    cells = counts[:, words].tocoo()
    bitsets = np.zeros((len(words), counts.shape[0] // 64 + 1), np.uint64)  # a bit per document
    bits = np.uint64(1) << (cells.row % 64).astype(np.uint64)
    np.add.at(bitsets.reshape(-1), cells.col * np.int64(bitsets.shape[1]) + cells.row // 64, bits)
    document_count = max(np.count_nonzero(np.diff(counts.indptr)), 1)
    later, earlier = np.tril_indices(top_indices.shape[1], -1)
    if not len(later):  # a vocabulary of one word
        return np.zeros(len(top_indices)), np.zeros(len(top_indices))
    cooccurrences = [
        [np.bitwise_count(bitsets[row] & bitsets[word]).sum(axis=1) for word in row]
        for row in inverse.reshape(top_indices.shape)
    ]
    frequencies = np.array(cooccurrences) / document_count  # (topic, rank, rank)
    joint = frequencies[:, later, earlier] + EPSILON
    p_later, p_earlier = frequencies[:, later, later], frequencies[:, earlier, earlier]
    independent = p_later * p_earlier
    with np.errstate(divide="ignore"):
        npmi = np.where(independent > 0, np.log(joint / independent) / -np.log(joint), -1)
    npmi[joint > 1] = 1  # the limit for words that only occur together
    return npmi.mean(axis=1), np.log(joint / np.where(p_earlier > 0, p_earlier, 1)).mean(axis=1)


def compute_mean_divergence(phi: Floats) -> float:
    """Return the mean KL divergence, in nats, over ordered pairs of rows of (topic, word) `phi`."""
    log_phi, k = np.log(np.maximum(phi, 1e-300)), len(phi)
    total = k * (phi * log_phi).sum() - phi.sum(axis=0) @ log_phi.sum(axis=0)
    return float(total / (k * (k - 1))) if k > 1 else 0.0


def find_top_word_indices(fit: Fit, n: int) -> Ints:
    """Return the (period, topic, rank) indices of each topic's `n` most probable words."""
    return np.array(
        [[find_largest_indices(topic, n) for topic in topics] for topics in _get_scored_topics(fit)]
    )


def _get_scored_topics(fit: Fit) -> Floats:
    """Return phi as (period, topic, word), averaged over any content levels."""
    phi = fit.topics_by_period
    return phi if fit.is_dynamic else phi.mean(axis=0, keepdims=True)
