"""Integrity and document identity for format-1 fits, which have no checksum or fingerprints."""

import json
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.core.errors import InputError
from zoo.core.quantity import ALPHA, BETA
from zoo.data import columns, fingerprints
from zoo.data.corpus import Corpus
from zoo.data.labels import match_labels
from zoo.data.tables import find_column
from zoo.results.compact import is_compact
from zoo.results.fit import Fit

TOTALS_ATTRIBUTE = "format_1_totals"
MAX_SUSPECT_ROWS = 1000  # in the assignment problem, whose time is cubic
RUN_LENGTH, MIN_DISTINCT_LENGTHS = 10, 5  # of a sequence of lengths that identifies documents
# The concentrations and scales of the built-in models.
POSITIVE_QUANTITIES = {
    *("alpha", "beta", "rate", "sigma", "slope"),
    *("contrast", "drift", "lengthscale", "share_drift", "spread"),
}


class CorpusTotals(NamedTuple):
    """What identifies a format-1 corpus as a whole. It is saved as a JSON list."""

    fingerprint_sum: int
    document_count: int
    vocabulary_size: int


def verify_invariants(fit: Fit) -> None:
    """Raise ValueError if the arrays of a format-1 fit contradict its model."""
    word_counts = fit.record["word_count"].values
    token_count = word_counts.sum()
    for axis in ("word", "document", "topic"):
        if fit.labels(axis).has_duplicates:
            raise ValueError(f"its {axis} labels repeat")
    if not np.isclose(fit.record["topic_size"].values.sum(), token_count, rtol=0.01):
        raise ValueError("its topic sizes do not sum to its token count")
    for quantity in fit.model.quantities:
        if quantity.name not in fit.stored:
            continue
        array = fit.stored[quantity.name]
        values = array.values
        is_positive = quantity.name in POSITIVE_QUANTITIES and fit.model.is_built_in()
        if (is_positive or quantity in (ALPHA, BETA)) and not (values > 0).all():
            raise ValueError(f"the values of {quantity.name} are not all positive")
        if not quantity.simplex:
            continue
        if not (is_compact(array) and array.attrs["concentration"]):
            is_valid = np.allclose(values.sum(axis=-1, dtype=float), 1, rtol=0, atol=1e-3)
        elif "update" in fit.run or fit.method == "online":  # format 1 stored approximate counts
            is_valid = bool(np.isfinite(values).all())
        elif quantity.name == "phi":
            is_valid = np.allclose(values.sum(axis=0, dtype=float), word_counts, 1e-2, 1e-2)
        else:
            is_valid = bool(np.isclose(values.sum(dtype=float), token_count, rtol=1e-4))
        if not is_valid:
            raise ValueError(f"the values of {quantity.name} do not have the expected sums")


def has_fitted_totals(fit: Fit, corpus: Corpus) -> bool:
    """Return whether `corpus` has the fit's document count and word totals."""
    is_same_size = len(corpus) == fit.stored.sizes["document"]
    return is_same_size and np.array_equal(corpus.word_counts, fit.record["word_count"])


def verify_stored_rows(fit: Fit, corpus: Corpus) -> Ints:
    """Return each document's row of the fit, or -1 for all if the content contradicts them.

    The corpus has the fitted totals. Its ids, and then its order, propose the rows.
    """
    row_indices = np.arange(len(corpus))
    id_rows = fit.labels("document").astype(str).get_indexer(corpus.ids.astype(str))
    has_moved_ids = (id_rows >= 0).all() and (id_rows != row_indices).any()
    for rows in [id_rows] * bool(has_moved_ids) + [row_indices]:
        if _has_fitted_lengths(fit, corpus.lengths, rows) and _has_fitted_theta(fit, corpus, rows):
            return rows
    return np.full(len(corpus), -1)


def build_totals_attribute(fit: Fit) -> dict[str, str]:
    """Return the attribute with which an update of `fit` still recognises its format-1 corpus."""
    if "fingerprint" in fit.record:
        return {}
    return {TOTALS_ATTRIBUTE: json.dumps(_get_totals(fit))}


def find_repeated_rows(fit: Fit, corpus: Corpus) -> NDArray[np.bool_]:
    """Return a mask of the documents that belong to the fit's format-1 corpus, where detectable.

    That is the whole corpus as consecutive rows in any order, and, if the fit has its documents'
    lengths, any run of `RUN_LENGTH` of them in their order.
    """
    total, document_count, vocabulary_size = _get_totals(fit)
    word_hashes = fingerprints.hash_strings(fit.vocab[:vocabulary_size])
    # Fingerprints are linear in the counts, so those of the fitted corpus sum to its total.
    contents = fingerprints.sum_hashes(corpus.counts[:, :vocabulary_size], word_hashes)
    cumulative = np.append(np.uint64(0), np.cumsum(contents))
    is_repeated = _find_repeated_runs(fit, corpus)
    for start in np.flatnonzero(
        cumulative[document_count:] - cumulative[:-document_count] == total
    ):
        is_repeated[start : start + document_count] = True
    return is_repeated


def _get_totals(fit: Fit) -> CorpusTotals:
    if totals := fit.get_note(TOTALS_ATTRIBUTE):
        return CorpusTotals(*totals)
    word_counts = fit.record["word_count"].values.astype(np.uint64)
    total = int(word_counts @ fingerprints.hash_strings(fit.vocab))
    return CorpusTotals(total, fit.stored.sizes["document"], len(fit.vocab))


def _get_stored_lengths(fit: Fit) -> Ints | None:
    """Return the fitted documents' lengths, if theta is stored as counts of tokens."""
    theta = fit.stored["theta"]
    if not theta.attrs.get("concentration"):
        return None
    return np.rint(theta.values.sum(axis=1, dtype=float)).astype(np.int64)


def _has_fitted_lengths(fit: Fit, lengths: Ints, rows: Ints) -> bool:
    if (stored_lengths := _get_stored_lengths(fit)) is not None:
        return np.array_equal(stored_lengths[rows], lengths)
    if "update" in fit.run:  # its topic sizes are approximate
        return True
    topic_sizes = lengths @ fit.mean("theta")[rows]
    return np.allclose(topic_sizes, fit.record["topic_size"], rtol=1e-9, atol=1e-6)


def _has_fitted_theta(fit: Fit, corpus: Corpus, rows: Ints) -> bool:
    """Return whether no exchange of rows explains the documents clearly better than `rows` does.

    The cost of giving stored proportions b to n tokens with inferred proportions a is
    4 n |sqrt(a) - sqrt(b)|^2, about chi-squared on K - 1 degrees of freedom for a posterior draw.
    """
    from scipy.optimize import linear_sum_assignment

    try:
        inferred = np.sqrt(infer_with_labels(fit, corpus))
    except InputError:  # the corpus lacks the model's columns, so nothing can be verified
        return False
    instances = corpus.instances if fit.model.name == "dba" else None  # DBA's n counts instances
    sizes = np.diff(instances.ends) if instances else corpus.lengths
    stored, weights = np.sqrt(fit.proportions.to_numpy()[rows]), 4.0 * sizes.clip(1)
    costs = weights * np.square(inferred - stored).sum(axis=1)
    mean_shuffled_cost = np.mean(2 * weights * (1 - inferred @ stored.mean(axis=0)))
    if costs.mean() > mean_shuffled_cost / 3 + 1e-6:
        return False
    # Links and labels move the stored proportions in ways that inference only approximates.
    min_threshold = 5 if fit.model.name in ("rtm", "wslda", "dba") else 0.1
    threshold = np.clip(50 * np.median(costs), min_threshold, stored.shape[1] + 15)
    suspects = np.argsort(-costs)[:MAX_SUSPECT_ROWS]
    exchange_costs = 2 * weights[suspects, None] * (1 - inferred[suspects] @ stored[suspects].T)
    exchange_costs[corpus.lengths[suspects, None] != corpus.lengths[suspects]] = np.inf
    # A row is reassigned only if that lowers its cost by more than the threshold.
    np.fill_diagonal(exchange_costs, costs[suspects] - threshold)
    sources, destinations = linear_sum_assignment(exchange_costs)
    return np.array_equal(sources, destinations)


def infer_with_labels(fit: Fit, corpus: Corpus) -> Floats:
    """Return `fold_in`'s proportions, without the topics that a document's labels rule out."""
    model: Any = fit.model
    theta = model.fold_in(fit, corpus)
    name = getattr(model, "label", None) or getattr(model, "labels", None)
    if not isinstance(name, str) or find_column(corpus.meta, name) is None:
        return normalise_rows(theta)
    if model.name == "nb":
        column = columns.parse_column(columns.get_column(corpus, model.label), "category")
        names = list(column.format.levels)
        is_excluded = column.values.codes[:, None] != np.arange(len(names))
    elif hasattr(model, "encode_labels"):
        signs, names = model.encode_labels(corpus)
        is_excluded = signs < 0
    else:
        return normalise_rows(theta)
    label_indices = match_labels(fit.labels("topic").astype(str), names)
    is_excluded = is_excluded[:, label_indices] & (label_indices >= 0)
    floor: Any = 1e-300
    if model.name == "dba" and corpus.instances:  # its labels leave each class the prior's share
        alpha, instance_counts = fit.mean("alpha"), np.diff(corpus.instances.ends)
        floor = alpha / (alpha.sum() + instance_counts[:, None])
    return normalise_rows(np.where(is_excluded, floor, theta + 1e-12))


def _find_repeated_runs(fit: Fit, corpus: Corpus) -> NDArray[np.bool_]:
    """Return a mask of runs of documents with the lengths and proportions of a fitted run."""
    is_repeated, stored_lengths = np.zeros(len(corpus), bool), _get_stored_lengths(fit)
    if stored_lengths is None or min(len(corpus), len(stored_lengths)) < RUN_LENGTH:
        return is_repeated
    multipliers = fingerprints.hash_strings(map(str, range(RUN_LENGTH)))
    stored_runs, runs = (
        sliding_window_view(lengths.astype(np.uint64), RUN_LENGTH)
        for lengths in (stored_lengths, corpus.lengths)
    )
    stored_starts = pd.Series(np.arange(len(stored_runs))).groupby(stored_runs @ multipliers)
    matched_starts = stored_starts.first().reindex(runs @ multipliers, fill_value=-1).to_numpy()
    starts = np.flatnonzero(matched_starts >= 0)
    distinct_counts = 1 + np.count_nonzero(np.diff(np.sort(runs[starts])), axis=1)
    if len(starts := starts[distinct_counts >= MIN_DISTINCT_LENGTHS]):
        inferred, stored = fit.model.fold_in(fit, corpus), fit.proportions.to_numpy()
        for start in starts:
            rows, stored_rows = (
                slice(first, first + RUN_LENGTH) for first in (start, matched_starts[start])
            )
            if np.abs(inferred[rows] - stored[stored_rows]).sum(axis=1).mean() < 0.2:
                is_repeated[rows] = True
    return is_repeated
