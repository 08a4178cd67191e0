"""Sampling functions shared by the simulators."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from simulate._dependence import INDEPENDENT, Dependence, sample_urn_sources

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
KnownValues = Mapping[str, Any]  # parameter values that replace the sampled ones
NO_KNOWN_VALUES: KnownValues = MappingProxyType({})

LOG_LENGTH_SD = 0.3
# The median document lengths of the two standard samples.
SHORT_LENGTH, LONG_LENGTH = float(np.exp(3)), float(np.exp(5))
# Small enough that the prior influences the posterior.
TINY_PRESET: dict[str, Any] = {"k": 2, "docs": 12, "words": 8, "length": 10}


def document_lengths(rng: np.random.Generator, docs: int, median: float) -> Ints:
    """Sample `docs` token counts from LogNormal(log `median`, LOG_LENGTH_SD), rounded."""
    return np.rint(rng.lognormal(np.log(median), LOG_LENGTH_SD, docs)).astype(np.int64)


def word_counts(
    rng: np.random.Generator,
    topic_counts: Ints,
    phi: Floats,
    burstiness: float = 0,
    document_indices: Ints | None = None,
) -> sparse.csr_matrix:
    """Sample the word of each token from its topic.

    Parameters
    ----------
    rng : Generator
    topic_counts : (document, topic) array
        The number of tokens assigned to each topic.
    phi : (topic, word) array
    burstiness : float
        As in the `simulate` package.
    document_indices : (row,) array, optional
        If the rows are instances, the document of each, in ascending order.

    Returns
    -------
    (document, word) CSR matrix
    """
    docs, words = len(topic_counts), phi.shape[1]
    rows = np.concatenate([np.repeat(np.arange(docs), column) for column in topic_counts.T])
    topic_totals = topic_counts.sum(axis=0)
    columns = np.concatenate(
        [rng.choice(words, n, p=p) for n, p in zip(topic_totals, phi, strict=True)]
    )
    if burstiness:
        documents = rows if document_indices is None else document_indices[rows]
        topics = np.repeat(np.arange(len(phi)), topic_totals)
        columns = columns[sample_urn_sources(rng, topics * docs + documents, burstiness)]
    return sparse.csr_matrix((np.ones(len(rows), np.int64), (rows, columns)), shape=(docs, words))


def admixture(
    rng: np.random.Generator,
    k: int,
    docs: int,
    words: int,
    length: float,
    alpha: float,
    beta: float,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence = INDEPENDENT,
) -> tuple[sparse.csr_matrix, dict[str, Floats], Floats]:
    """Sample from LDA, as `simulate.lda.simulate` states it.

    Returns
    -------
    counts : (document, word) CSR matrix
    truth : dict
        "phi" (topic, word) and "theta" (document, topic).
    shares : (document, topic) array
        zbar: the share of each document's tokens in each topic. Zero for an empty document.
    """
    phi = known.get("phi", rng.dirichlet(np.full(words, beta), k))
    theta = dependence.sample_dirichlet(rng, known.get("alpha", np.full(k, alpha)), docs)
    topic_counts = rng.multinomial(document_lengths(rng, docs, length), theta)
    shares = topic_counts / np.maximum(topic_counts.sum(axis=1, keepdims=True), 1)
    return (
        word_counts(rng, topic_counts, phi, dependence.burstiness),
        {"phi": phi, "theta": theta},
        shares,
    )


def mixture(
    rng: np.random.Generator,
    k: int,
    docs: int,
    words: int,
    length: float,
    alpha: float,
    beta: float,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence = INDEPENDENT,
) -> tuple[sparse.csr_matrix, dict[str, Floats], Ints]:
    """Sample from the mixture of unigrams, as `simulate.um.simulate` states it.

    Returns
    -------
    counts : (document, word) CSR matrix
    truth : dict
        "phi" (topic, word) and "pi" (topic,).
    topic : (document,) array
        The topic of each document.
    """
    phi = known.get("phi", rng.dirichlet(np.full(words, beta), k))
    pi = known.get("pi", rng.dirichlet(np.full(k, alpha)))
    topic = dependence.sample_categories(rng, pi, docs)
    topic_counts = np.eye(k, dtype=np.int64)[topic] * document_lengths(rng, docs, length)[:, None]
    return word_counts(rng, topic_counts, phi, dependence.burstiness), {"phi": phi, "pi": pi}, topic


def make_names(prefix: str, count: int) -> list[str]:
    """Return `count` names with zero-padded indices, so that they sort in index order."""
    return [f"{prefix}{index:0{len(str(count - 1))}}" for index in range(count)]


def format_label_cells(label_counts: NDArray[Any], labels: list[str]) -> NDArray[np.object_]:
    """Format (document, label) counts as one string per document: "a|b|b", or "none"."""
    return np.array(
        ["|".join(np.repeat(labels, row)) or "none" for row in label_counts.astype(int)], object
    )
