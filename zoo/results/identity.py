"""Which rows of a corpus are documents of a fit, decided by content and not by id or position.

A fit's record has four values for each document:

fingerprint : of its counts
vocabulary_size : how many of the fit's words those counts cover. An update appends words, which
    earlier documents may have held uncounted. 0 marks a document from format 1, which has no
    fingerprint.
complete_fingerprint : of its counts before any word was removed, so that a copy is recognised
    even if most of its words are outside the vocabulary
metadata_fingerprint : of the columns that the model reads, and of DBA's instances
"""

import json
import re
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from zoo.core.arrays import Ints
from zoo.core.protocols import Record
from zoo.data import fingerprints
from zoo.data.corpus import Corpus
from zoo.data.documents import Documents
from zoo.data.fingerprints import Fingerprints
from zoo.results import format_1
from zoo.results.fit import Fit, FittedModel

if TYPE_CHECKING:
    import xarray as xr


DOCUMENT_AXIS = "fitted_document"
VARIABLE_DTYPES = {
    "fingerprint": np.uint64,
    "vocabulary_size": np.int32,
    "complete_fingerprint": np.uint64,
    "metadata_fingerprint": np.uint64,
}
# Unrelated documents with this many distinct words, or tokens, do not have equal counts.
MIN_DISTINCT_WORDS, MIN_TOKENS = 5, 20


@dataclass(frozen=True)
class DocumentMatch:
    """How a corpus relates to a fit.

    Attributes
    ----------
    stored_rows : (document,) array
        The index of the fitted document with the same counts and metadata, or -1.
    is_fitted_corpus : bool
        Whether the corpus has exactly the fitted documents' counts, in any order.
    """

    stored_rows: Ints
    is_fitted_corpus: bool


class _CountMatch(NamedTuple):
    """(document,) arrays from looking up a corpus's counts among a fit's fingerprints."""

    contents: Fingerprints  # over the vocabulary size that matched, or else the whole vocabulary
    is_known: NDArray[np.bool_]  # whether the fit has that fingerprint
    is_exact: NDArray[np.bool_]  # whether it covers all tokens that are in the fit's vocabulary


def build_identity_record(model: FittedModel, corpus: Documents) -> Record:
    """Return the record's variables that identify the documents of `corpus`."""
    columns = _find_model_columns(model, corpus)
    contents = complete = fingerprints.fingerprint_counts(corpus)
    if isinstance(corpus, Corpus) and corpus.unpruned_tokens is not None:
        complete = _fingerprint_all_words(corpus)
    return {
        "fingerprint": (DOCUMENT_AXIS, contents),
        "vocabulary_size": (DOCUMENT_AXIS, np.full(len(corpus), len(corpus.vocab), np.int32)),
        "complete_fingerprint": (DOCUMENT_AXIS, complete),
        "metadata_fingerprint": (
            DOCUMENT_AXIS,
            _fingerprint_metadata(model, corpus, columns),
            {"columns": json.dumps(columns)},
        ),
    }


def extend_identity_record(fit: Fit, record: xr.Dataset, added: Corpus) -> xr.Dataset:
    """Return `record` with variables that identify the documents of `fit`, then those of `added`.

    Parameters
    ----------
    fit : Fit
        Before the update.
    record : xarray.Dataset
        Of the updated fit, with its vocabulary as the coordinate "word".
    added : Corpus
        The new documents, in any vocabulary.
    """
    encoded = added.in_vocabulary(record["word"].values.tolist())
    added_variables = build_identity_record(fit.model, encoded)
    added_variables["complete_fingerprint"] = DOCUMENT_AXIS, _fingerprint_all_words(added)
    variables = {
        name: (DOCUMENT_AXIS, np.concatenate([_get_values(fit, name), values]), *attributes)
        for name, (_, values, *attributes) in added_variables.items()
    }
    record = record.drop_dims(DOCUMENT_AXIS, errors="ignore").assign(variables)
    return record.assign_attrs(format_1.build_totals_attribute(fit))


def has_all_fingerprints(fit: Fit) -> bool:
    """Return whether no document of `fit` dates from format 1."""
    return bool(_get_values(fit, "vocabulary_size").all())


def match_documents(fit: Fit, corpus: Corpus) -> DocumentMatch:
    """Find the documents of `corpus`, which is in the fit's vocabulary, among the fitted ones.

    Among fitted documents with equal counts and metadata, an equal id is preferred.
    """
    fit = fit.unmerged
    if not has_all_fingerprints(fit) and format_1.has_fitted_totals(fit, corpus):
        return DocumentMatch(format_1.verify_stored_rows(fit, corpus), True)
    stored = _get_values(fit, "fingerprint")
    contents, is_known, is_exact = _match_counts(fit, corpus)
    is_fitted_corpus = bool(is_known.all() and np.array_equal(np.sort(contents), np.sort(stored)))
    if not is_known.any():
        return DocumentMatch(np.full(len(corpus), -1), False)

    stored_metadata = _get_values(fit, "metadata_fingerprint")
    columns = json.loads(fit.record["metadata_fingerprint"].attrs["columns"])
    has_columns = set(columns) <= set(map(_normalise_name, corpus.meta.columns))
    if has_columns:
        keys = contents + _fingerprint_metadata(fit.model, corpus, columns)
        stored_keys = stored + stored_metadata
    else:
        keys, stored_keys = contents, stored
    candidates = np.flatnonzero(_get_values(fit, "vocabulary_size"))
    id_rows = fit.labels("document").astype(str).get_indexer(corpus.ids.astype(str))
    has_same_id = np.isin(id_rows, candidates) & (stored_keys[id_rows] == keys)
    rows = _assign_rows(keys, stored_keys, candidates, np.where(has_same_id, id_rows, -1))

    is_usable = is_known & (is_exact | has_same_id | is_fitted_corpus)
    if not has_columns:  # copies that differ in metadata cannot be told apart
        variant_counts = pd.Series(stored_metadata).groupby(stored).transform("nunique").to_numpy()
        is_usable &= variant_counts[rows] == 1
    return DocumentMatch(np.where(is_usable, rows, -1), is_fitted_corpus)


def find_duplicates(fit: Fit, documents: Corpus, fitted: Corpus | None = None) -> NDArray[np.bool_]:
    """Return a (document,) mask of the documents that `fit` already has.

    Unrelated short texts can be equal, so one counts only if the batch as a whole is a repeat.

    Parameters
    ----------
    fit : Fit
    documents : Corpus
        A batch whose text was tokenized by the fit's pipeline.
    fitted : Corpus, optional
        The fitted documents, from which missing fingerprints are computed.
    """
    fit, corpus = fit.unmerged, documents.in_vocabulary(fit.vocab)
    contents, is_known, _ = _match_counts(fit, corpus)
    if not has_all_fingerprints(fit):
        if fitted is not None:
            stored = fingerprints.fingerprint_counts(fitted.in_vocabulary(fit.vocab))
            is_known |= np.isin(fingerprints.fingerprint_counts(corpus), stored)
        elif (is_repeated := format_1.find_repeated_rows(fit, corpus)).any():
            return is_repeated | is_known
    is_known &= corpus.lengths > 0
    covered_lengths, covered_distinct = _measure_matched_counts(fit, corpus, contents)

    # Unknown words are those that the fit neither has nor removed as stop words or as too common.
    seen_words = {*fit.vocab, *(fit.get_note("unwanted") or ())}
    unknown = documents.counts[
        :, np.array([word not in seen_words for word in documents.vocab], bool)
    ]
    lengths = corpus.lengths + np.asarray(unknown.sum(axis=1)).ravel()
    distinct_counts = np.diff(corpus.counts.indptr) + np.diff(unknown.indptr)
    complete = _fingerprint_all_words(documents)
    is_copy = np.isin(complete, _get_values(fit, "complete_fingerprint")) & (lengths > 0)
    is_copy |= is_known & (lengths == covered_lengths)
    is_known |= is_copy
    is_long = np.where(is_copy, distinct_counts, covered_distinct) >= MIN_DISTINCT_WORDS
    is_long |= np.where(is_copy, lengths, covered_lengths) >= MIN_TOKENS

    keys = np.where(lengths == covered_lengths, contents, complete)
    distinct_tokens = lengths[is_copy & ~pd.Index(keys).duplicated()].sum()
    is_mostly_copies = 2 * lengths[is_copy].sum() > lengths.sum()
    stored = _get_values(fit, "fingerprint")
    has_whole_fit = (
        has_all_fingerprints(fit)
        and is_known.sum() >= np.count_nonzero(stored)
        and np.isin(stored[stored != 0], contents).all()
    )
    if has_whole_fit or (is_mostly_copies and distinct_tokens >= MIN_DISTINCT_WORDS):
        return is_known
    return is_known & is_long


def _get_values(fit: Fit, name: str) -> NDArray[Any]:
    if name in fit.record:
        return fit.record[name].values
    return np.zeros(fit.stored.sizes["document"], VARIABLE_DTYPES[name])


def _fingerprint_all_words(corpus: Corpus) -> Fingerprints:
    counts, words = corpus.get_unpruned_counts()
    return fingerprints.sum_hashes(counts, fingerprints.hash_strings(words))


def _match_counts(fit: Fit, corpus: Corpus) -> _CountMatch:
    """Look up each document under each of the fit's vocabulary sizes, from the largest."""
    stored, sizes = _get_values(fit, "fingerprint"), _get_values(fit, "vocabulary_size")
    word_hashes = fingerprints.hash_strings(fit.vocab)
    complete = fingerprints.sum_hashes(corpus.counts, word_hashes)
    contents, is_known = complete.copy(), np.zeros(len(corpus), bool)
    truncated, stop = complete.copy(), len(fit.vocab)
    word_major_counts = corpus.counts.tocsc() if sizes.min() < stop else None
    for size in np.unique(sizes[sizes > 0])[::-1]:
        if word_major_counts is not None:
            truncated -= fingerprints.sum_hashes(
                word_major_counts[:, size:stop], word_hashes[size:stop]
            )
        is_found = ~is_known & pd.Index(truncated).isin(stored[sizes == size])
        contents[is_found] = truncated[is_found]
        is_known |= is_found
        stop = size
    return _CountMatch(contents, is_known, contents == complete)


def _measure_matched_counts(fit: Fit, corpus: Corpus, contents: Fingerprints) -> tuple[Ints, Ints]:
    """Return the tokens and the distinct words of each document that its fingerprint covers."""
    sizes = pd.Series(_get_values(fit, "vocabulary_size")).groupby(_get_values(fit, "fingerprint"))
    limits = sizes.max().loc[lambda size: size > 0].reindex(contents, fill_value=len(fit.vocab))
    cells = corpus.counts.tocoo()
    is_covered = cells.col < limits.to_numpy()[cells.row]
    rows = cells.row[is_covered]
    token_counts = np.bincount(rows, cells.data[is_covered], len(corpus)).astype(np.int64)
    return token_counts, np.bincount(rows, minlength=len(corpus))


def _assign_rows(
    keys: Fingerprints, stored_keys: Fingerprints, candidates: Ints, rows: Ints
) -> Ints:
    """Fill each -1 of `rows` with a candidate of equal key: an unused one, while there is any."""
    pending, unused = np.flatnonzero(rows < 0), candidates[~np.isin(candidates, rows)]
    if len(pending) and len(unused):
        matches = _enumerate_copies(stored_keys[unused]).get_indexer(
            _enumerate_copies(keys[pending])
        )
        rows[pending] = np.where(matches < 0, -1, unused[matches])
    if len(pending := np.flatnonzero(rows < 0)):
        first_rows = pd.Series(candidates).groupby(stored_keys[candidates]).first()
        rows[pending] = first_rows.reindex(keys[pending], fill_value=-1)
    return rows


def _enumerate_copies(keys: Fingerprints) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([keys, pd.Series(keys).groupby(keys).cumcount().to_numpy()])


def _normalise_name(name: Any) -> str:
    return str(name).strip().casefold()


def _find_model_columns(model: FittedModel, corpus: Documents) -> list[str]:
    """Return the columns that a setting or a formula names. A user's model may read any."""
    values = (getattr(model, field.name) for field in fields(model))
    settings = "\n".join(value for value in values if isinstance(value, str)).casefold()
    return sorted(
        name
        for name in set(map(_normalise_name, corpus.meta.columns))
        if name
        and (not model.is_built_in() or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", settings))
    )


def _fingerprint_metadata(
    model: FittedModel, corpus: Documents, columns: list[str]
) -> Fingerprints:
    total = np.zeros(len(corpus), np.uint64)
    for label, cells in corpus.meta.items():
        if (name := _normalise_name(label)) in columns:
            total += fingerprints.fingerprint_column(cells, name)
    if hasattr(model, "instances") and isinstance(corpus, Corpus) and corpus.instances:
        total += fingerprints.fingerprint_instances(corpus.instances)
    return total
