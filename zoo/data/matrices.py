"""Validation of count matrices and vocabularies, and the limits on their size."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.errors import InputError

MAX_DOCUMENTS = 20_000_000
MAX_WORDS = 5_000_000
MAX_COUNT = 2**31 - 1  # Stan's largest integer


def require_size(documents: float, words: float) -> None:
    """Raise InputError if the number of documents or words exceeds its limit."""
    for name, size, limit in (("documents", documents, MAX_DOCUMENTS), ("words", words, MAX_WORDS)):
        if size > limit:
            raise InputError(f"{size:,.0f} {name} are more than the limit of {limit:,}.")


def build_count_matrix(
    docs: Any, words: Any, freqs: Any, shape: tuple[int, int], first: int
) -> sparse.coo_matrix:
    """Build a (document, word) matrix from parallel lists.

    Parameters
    ----------
    docs, words : array_like
        The document number and word number of each entry.
    freqs : array_like or None
        The count of each entry, or None for 1.
    shape : tuple[int, int]
        The numbers of documents and words.
    first : int
        The number of the first document and the first word, 0 or 1.
    """
    require_size(*shape)
    freqs = np.ones(len(docs), np.int64) if freqs is None else np.asarray(freqs)
    if not len(docs) == len(words) == len(freqs):
        raise InputError("The lists of documents, words and counts differ in length.")
    coordinates = []
    for name, numbers, size in zip(("Document", "Word"), (docs, words), shape, strict=True):
        indices = np.asarray(numbers, float) - first
        if (is_invalid := (indices < 0) | (indices >= size) | (indices != np.floor(indices))).any():
            raise InputError(
                f"{name} number {indices[is_invalid][0] + first:.15g} is not one of the {size:,} "
                f"{name.lower()}s, which are numbered from {first}."
            )
        coordinates.append(indices.astype(np.int64))
    return sparse.coo_matrix((freqs, tuple(coordinates)), shape=shape)


def split_row_names(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series | None]:
    """Return a document-term table without a first column of names, as R writes, and the names."""
    if table.shape[1] > 1:
        first = table.iloc[:, 0]
        is_text = pd.api.types.is_string_dtype(first) and not first.str.isdigit().all()
        if is_text or first.name in ("", "Unnamed: 0"):
            return table.iloc[:, 1:], first
    return table, None


def parse_count_matrix(counts: Any) -> sparse.csr_matrix:
    """Return a canonical int64 CSR copy of `counts`, or raise InputError at an invalid entry."""
    try:
        values: Any = counts if sparse.issparse(counts) else np.asarray(counts, float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Counts must be a matrix of numbers: {error}. Convert a table of texts with "
            "zoo.read(table, text=COLUMN)."
        ) from None
    if values.ndim != 2:
        raise InputError(f"Counts must be a (document, word) matrix, not of shape {values.shape}.")
    require_size(*values.shape)
    is_integer_csr = sparse.issparse(values) and values.format == "csr" and values.dtype.kind == "i"
    is_canonical = is_integer_csr and values.has_canonical_format and values.nnz
    if is_canonical and values.data.min() > 0 and values.data.max() <= MAX_COUNT:
        return sparse.csr_matrix(values, dtype=np.int64, copy=True)
    cells = sparse.coo_matrix(values, dtype=float)
    is_valid = (cells.data >= 0) & (cells.data <= MAX_COUNT) & (cells.data == np.floor(cells.data))
    if not is_valid.all():
        entry = np.argmin(is_valid)
        raise InputError(
            f"Counts must be integers from 0 to {MAX_COUNT:,}, but row {cells.row[entry]}, "
            f"column {cells.col[entry]} (counting from 0) holds {cells.data[entry]:g}."
        )
    matrix = cells.tocsr().astype(np.int64)
    matrix.eliminate_zeros()
    return matrix


def sort_vocabulary(vocab: Mapping[Any, Any]) -> list[Any]:
    """Return words in column order, from scikit-learn's word-to-column mapping or its inverse."""
    pairs = list(vocab.items())
    is_by_column = pairs and not isinstance(pairs[0][0], str)  # as in gensim
    word_by_column = dict(pairs) if is_by_column else {column: word for word, column in pairs}
    if set(word_by_column) != set(range(len(pairs))):
        raise InputError("A vocabulary that is a mapping must number its words 0, 1, 2, ...")
    return [word_by_column[column] for column in range(len(pairs))]


def reindex_words(
    counts: sparse.csr_matrix, words: list[str], vocab: list[str]
) -> sparse.csr_matrix:
    """Return `counts`, whose columns are `words`, with a column for each word of `vocab`."""
    cells = counts.tocoo()
    columns = pd.Index(vocab).get_indexer(pd.Index(words))[cells.col]
    is_known = columns >= 0
    entries = cells.data[is_known], (cells.row[is_known], columns[is_known])
    return sparse.csr_matrix(entries, shape=(counts.shape[0], len(vocab)))
