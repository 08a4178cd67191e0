"""A fit applied to documents: their proportions, and each topic's representative documents."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from zoo.core.arrays import Ints, find_largest_indices
from zoo.core.errors import InputError, ZooWarning, require_integer
from zoo.data.corpus import Corpus
from zoo.data.fingerprints import fingerprint_counts
from zoo.data.ids import describe_documents
from zoo.results.fit import Fit
from zoo.results.format_1 import infer_with_labels
from zoo.results.identity import find_duplicates, has_all_fingerprints, match_documents

HALF_WEIGHT_WORD_COUNT = 20  # distinct words at which a document's ranking weight is 1/2


def get_proportions(fit: Fit, corpus: Corpus) -> tuple[Corpus, pd.DataFrame]:
    """Return the documents in the fit's vocabulary, and their (document, topic) proportions.

    A fitted document has its stored proportions, in whichever row it is. Others are inferred.
    """
    encoded = fit.in_vocabulary(corpus)
    match = match_documents(fit, encoded)
    theta = fit.proportions.to_numpy()[match.stored_rows]
    if (unmatched := match.stored_rows < 0).any():
        # Reordered format-1 documents were fitted with their labels, so inference uses them too.
        uses_labels = match.is_fitted_corpus and not has_all_fingerprints(fit)
        infer = infer_with_labels if uses_labels else fit.unmerged.model.fold_in
        theta[unmatched] = fit.sum_merged_topics(infer(fit.unmerged, encoded)[unmatched])
    return encoded, pd.DataFrame(theta, encoded.ids.rename("id"), fit.labels("topic"))


def exclude_fitted(fit: Fit, corpus: Corpus) -> Corpus:
    """Return `corpus` without the documents that the fit has, for a held-out score.

    Warns if any is removed, and raises InputError if no document with known words remains.
    """
    is_duplicate = find_duplicates(fit, corpus)
    if not is_duplicate.any():
        return corpus
    if not fit.in_vocabulary(corpus).lengths[~is_duplicate].any():
        raise InputError(
            "A held-out score needs new documents, and these are the ones that were fitted."
        )
    names = describe_documents(corpus.ids[is_duplicate])
    warnings.warn(f"The score excludes {names}, which the fit has seen.", ZooWarning, stacklevel=2)
    return corpus.select(~is_duplicate)


def top_documents(fit: Fit, corpus: Corpus | list[str], n: int = 5) -> pd.DataFrame:
    """List each topic's most representative documents.

    Parameters
    ----------
    fit : Fit
    corpus : Corpus or list of str
    n : int
        The maximum number of documents for each topic.

    Returns
    -------
    DataFrame
        Columns `topic`, `rank`, `id`, `proportion`, and `text` if the corpus has texts.
    """
    require_integer("n", n)
    corpus = fit.as_corpus(corpus)
    encoded, theta = get_proportions(fit, corpus)
    tables = []
    for topic, rows in zip(theta.columns, find_representative_rows(encoded, theta, n), strict=True):
        table = {"topic": topic, "rank": np.arange(1, len(rows) + 1), "id": encoded.ids[rows]}
        table["proportion"] = theta[topic].to_numpy()[rows]
        if corpus.texts is not None:
            table["text"] = list(map(join_tokens, corpus.texts[rows]))
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)


def find_representative_rows(encoded: Corpus, theta: pd.DataFrame, n: int) -> list[Ints]:
    """Return each topic's `n` first row indices, without duplicate or empty documents.

    The rank is by theta * m / (m + HALF_WEIGHT_WORD_COUNT), for m distinct words.

    Parameters
    ----------
    encoded, theta : Corpus, DataFrame
        The results of `get_proportions`.
    n : int
    """
    distinct_counts = np.diff(encoded.counts.indptr)
    fingerprints = fingerprint_counts(encoded)
    rows = np.flatnonzero(~pd.Index(fingerprints).duplicated() & (distinct_counts > 0))
    weights = distinct_counts[rows] / (distinct_counts[rows] + HALF_WEIGHT_WORD_COUNT)
    scores = theta.to_numpy()[rows].T * weights
    # A proportion of exactly 0 means that the document cannot have the topic.
    return [rows[find_largest_indices(row, min(n, int(np.sum(row > 0)) or n))] for row in scores]


def join_tokens(document: Any) -> str:
    """Return a document as one string, whether it is a string or a list of tokens."""
    return document if isinstance(document, str) else " ".join(document)
