"""A vector for each word of the vocabulary, from the user or from the corpus."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from zoo.components.base import InitialState
from zoo.core.arrays import Floats
from zoo.core.errors import InputError, ZooWarning
from zoo.data.corpus import Corpus
from zoo.io.vectors import read_vectors
from zoo.text.normalisation import fold_case, normalise_text

MIN_TOKEN_COVERAGE = 0.5  # the fraction of tokens whose words must have vectors
MAX_EXAMPLE_WORDS = 8  # in a message


def require_vector_file(source: Any) -> None:
    """Raise InputError if `source` is a path to no file."""
    if isinstance(source, str | os.PathLike) and not os.path.isfile(source):
        raise InputError(f"Cannot read {source}: there is no such file.")


def load_word_vectors(
    source: Any, dimensions: int, state: InitialState
) -> tuple[Floats, dict[str, Any]]:
    """Return whitened (dimension, word) vectors, and the settings that a fit must store.

    Parameters
    ----------
    source : path, table, mapping or None
        With None, vectors of `dimensions` elements are estimated from the corpus.
    dimensions : int
    state : InitialState

    Raises
    ------
    InputError
        If the vectors are malformed, or cover less than `MIN_TOKEN_COVERAGE` of the tokens.
    """
    if source is None:
        return whiten_vectors(_estimate_vectors(state, dimensions)), {}
    table = _select_vectors(source, state.corpus.vocab)
    vectors_by_word = dict(zip(table.index, table.to_numpy().tolist(), strict=True))
    return whiten_vectors(_impute_vectors(table, state.corpus)), {"vectors": vectors_by_word}


def whiten_vectors(vectors: Floats) -> Floats:
    """Return (rank, word) principal components of (word, dimension) `vectors`.

    The rows are centred and uncorrelated, and the columns have a mean squared norm of 1.
    """
    centred = vectors - vectors.mean(axis=0)
    directions, singular_values, _ = np.linalg.svd(centred, full_matrices=False)
    rank = np.count_nonzero(singular_values > 1e-6 * singular_values[0])
    directions = directions[:, : max(rank, 1)]
    return np.round(directions.T * np.sqrt(len(directions) / directions.shape[1]), 7)


def _estimate_vectors(state: InitialState, dimensions: int) -> Floats:
    """Return (word, dimension) log probabilities in the initial topics and in a second LDA fit."""
    corpus, phi = state.corpus, state.mode.phi
    log_probabilities = [np.log(phi)]
    if (extra_count := min(dimensions, len(corpus.vocab)) - len(phi)) > 0:
        extra_mode = state.fit_lda(corpus, extra_count, 0.1, 0.1, starts=1)
        log_probabilities.append(np.log(extra_mode.phi))
    return np.vstack(log_probabilities).T


def _normalise_word(word: Any) -> str:
    return fold_case(normalise_text(str(word))).replace("_", " ")


def _select_vectors(source: Any, vocab: list[str]) -> pd.DataFrame:
    """Return the (word, dimension) table of the words in `vocab` that have a vector in `source`.

    An exact match takes precedence over a match by `_normalise_word`.
    """
    keys, source = pd.Index(map(_normalise_word, vocab)), getattr(source, "table", source)
    if isinstance(source, str | os.PathLike):
        key_set = set(keys)
        source = read_vectors(source, word_filter=lambda word: _normalise_word(word) in key_set)
    try:
        if isinstance(source, Mapping):
            source = pd.DataFrame(np.array(list(source.values()), float), list(source))
        values = source.to_numpy(float)
    except ValueError, TypeError:
        raise InputError("Word vectors must be numeric, and all of the same length.") from None
    rows = np.full(len(vocab), -1)
    for source_words, corpus_words in (
        (source.index.map(str), vocab),
        (source.index.map(_normalise_word), keys),
    ):
        all_rows = pd.Series(np.arange(len(source_words)), source_words)
        first_rows = all_rows[~source_words.duplicated()]
        rows = np.where(rows < 0, first_rows.reindex(corpus_words, fill_value=-1), rows)
    table = pd.DataFrame(values[rows[rows >= 0]], np.array(vocab, object)[rows >= 0])
    for word in table.index[~np.isfinite(table).all(axis=1)][:1]:
        raise InputError(f"The vector of '{word}' is not finite.")
    return table


def _impute_vectors(table: pd.DataFrame, corpus: Corpus) -> Floats:
    """Return (word, dimension) vectors, imputing the missing ones from their documents' means."""
    has_vector = pd.Index(corpus.vocab).isin(table.index)
    coverage = corpus.word_counts[has_vector].sum() / corpus.word_counts.sum()
    frequency_order = np.argsort(-corpus.word_counts[~has_vector], kind="stable")
    example_indices = np.flatnonzero(~has_vector)[frequency_order[:MAX_EXAMPLE_WORDS]]
    message = (
        f"{(~has_vector).sum():,} words, with {1 - coverage:.1%} of the tokens, have no vector, "
        f"such as {', '.join(corpus.vocab[word] for word in example_indices)}."
    )
    if coverage < MIN_TOKEN_COVERAGE:
        raise InputError(
            f"{message} At least {MIN_TOKEN_COVERAGE:.0%} of the tokens need one. "
            "Pass other vectors, or vectors=None to estimate them from the corpus."
        )
    vectors = np.empty((len(has_vector), table.shape[1]))
    vectors[has_vector] = table.to_numpy()
    if not has_vector.all():
        warnings.warn(
            f"{message} Each is imputed as its documents' mean vector.", ZooWarning, stacklevel=2
        )
        context_counts, mean_vector = corpus.counts[:, has_vector], vectors[has_vector].mean(axis=0)
        document_vectors = (context_counts @ vectors[has_vector] + mean_vector) / (
            np.asarray(context_counts.sum(axis=1)) + 1
        )
        missing_counts = corpus.counts[:, ~has_vector].T
        vectors[~has_vector] = (missing_counts @ document_vectors + mean_vector) / (
            np.asarray(missing_counts.sum(axis=1)) + 1
        )
    return vectors
