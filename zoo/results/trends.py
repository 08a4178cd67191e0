"""Mean topic proportions by period or by group, for any model."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.arrays import Floats, Ints
from zoo.core.errors import InputError, require_in_range
from zoo.data import columns, periods
from zoo.data.clusters import parse_clusters
from zoo.data.corpus import Corpus
from zoo.data.fingerprints import fingerprint_counts
from zoo.data.tables import find_column
from zoo.data.weights import parse_weights
from zoo.numerics.least_squares import build_indicator_basis
from zoo.numerics.sandwich import ClusterSandwich
from zoo.results.documents import get_proportions
from zoo.results.fit import Fit
from zoo.results.identity import match_documents
from zoo.results.survey_weights import get_survey_weights

MAX_DEFAULT_PERIODS = 50
WEIGHT_TOLERANCE = 0.01  # relative, which allows for weights that were rounded in a file
# Proportions may be stored in single precision, so a narrower interval is rounding error.
MIN_INTERVAL_WIDTH = float(np.finfo(np.float32).eps)


def trends(
    fit: Fit,
    corpus: Corpus,
    time: str,
    period: Any = None,
    date_order: str | None = None,
    level: float = 0.9,
    cluster_by: str | None = None,
    weights: str | Literal[False] | None = None,
    by: str | None = None,
) -> pd.DataFrame:
    """Compute each topic's mean proportion in each period, for any model.

    Documents with no time or no words are excluded.

    Parameters
    ----------
    fit : Fit
    corpus : Corpus
    time : str
        The column of numbers or dates.
    period : float, str or list, optional
        A width, a calendar span such as "month", or edges.
    date_order : {"dmy", "mdy", "ymd"}, optional
        For dates such as 03/04/2001. By default the fit's, if it parsed this column.
    level : float
        Of the t interval, which is from the variance among the period's documents.
    cluster_by : str, optional
        A column of groups, such as authors, for cluster-robust intervals. By default the fit's, if
        `corpus` has that column. A period within one cluster takes the variance between clusters
        from the other periods. If each period has one cluster, documents count as independent.
    weights : str or False, optional
        A column of survey weights. By default the fit's, from `zoo.apply_weights`. False for none.
    by : str, optional
        A column of categories, each of which gets its own trend. It adds the column `group` after
        `time`. Documents with no category are excluded.

    Returns
    -------
    DataFrame
        Columns `time`, `topic`, `mean`, `lower`, `upper` and `documents`. The mean is NaN for an
        empty period. The interval is NaN unless the period's documents differ in the proportion.
    """
    encoded, theta = get_proportions(fit, corpus)
    labels, rows, period_indices = assign_periods(encoded, time, period, date_order, fit)
    groups = _Groups(pd.Index(labels, name="time"), rows, period_indices)
    if by is not None:
        levels, codes = _parse_groups(encoded, by)
        if not (has_group := codes[rows] >= 0).any():
            raise InputError(f"No document has words, a time and a value of {by!r}.")
        indices = period_indices * len(levels) + codes[rows]
        cells = pd.MultiIndex.from_product([groups.labels, levels])
        groups = _Groups(cells, rows[has_group], indices[has_group])
    return _summarise_groups(fit, encoded, theta, groups, level, cluster_by, weights)


def group_shares(
    fit: Fit,
    corpus: Corpus,
    by: str | None = None,
    level: float = 0.9,
    cluster_by: str | None = None,
    weights: str | Literal[False] | None = None,
) -> pd.DataFrame:
    """Compute each topic's mean proportion in all documents or in groups, for any model.

    Parameters
    ----------
    fit : Fit
    corpus : Corpus
    by : str, optional
        A column of categories. Documents with no category or no words are excluded.
    level, cluster_by, weights
        As for `trends`.

    Returns
    -------
    DataFrame
        The columns of `trends`, with `group` in place of `time` if `by` is given.
    """
    encoded, theta = get_proportions(fit, corpus)
    labels, codes = pd.Index([""], name="group"), np.zeros(len(encoded), int)
    if by is not None:
        labels, codes = _parse_groups(encoded, by)
    if not len(rows := np.flatnonzero((codes >= 0) & (encoded.lengths > 0))):
        raise InputError(f"No document has words{f' and a value of {by!r}' if by else ''}.")
    groups = _Groups(labels, rows, codes[rows])
    table = _summarise_groups(fit, encoded, theta, groups, level, cluster_by, weights)
    return table.drop(columns="group") if by is None else table


def _parse_groups(corpus: Corpus, by: str) -> tuple[pd.Index, Ints]:
    """Return the levels of the column `by`, and each document's index into them, or -1."""
    column = columns.parse_column(columns.get_column(corpus, by), "category")
    return columns.restore_integers(column).rename("group"), column.values.codes.astype(int)


class _Groups(NamedTuple):
    labels: pd.Index
    rows: Ints  # of the documents that have a group
    indices: Ints  # into `labels`, for each of `rows`


def _summarise_groups(
    fit: Fit,
    corpus: Corpus,
    theta: pd.DataFrame,
    groups: _Groups,
    level: float,
    cluster_by: str | None,
    weight_column: str | Literal[False] | None,
) -> pd.DataFrame:
    """Return the table of `trends`, for the results of `get_proportions`."""
    require_in_range("level", level, 0, 1)
    weights = _find_weights(fit, corpus, weight_column)[groups.rows]
    if not (is_included := weights > 0).any():
        raise InputError(f"Every document with a {groups.labels.names[0]} has the weight 0.")
    rows, indices = groups.rows[is_included], groups.indices[is_included]
    weights = weights[is_included]
    group_count, values = len(groups.labels), theta.to_numpy()[rows]
    document_counts = np.bincount(indices, minlength=group_count)
    basis, to_means = build_indicator_basis(indices, group_count, weights)
    root_weights = np.sqrt(weights)[:, None]
    mean = to_means @ (basis.T @ (root_weights * values))
    mean[document_counts == 0] = np.nan
    # With a cluster for each document and equal weights, this is the usual t interval of a mean.
    clusters = _find_clusters(fit, corpus, cluster_by, rows)
    sandwich = ClusterSandwich(
        basis,
        to_means,
        rows if clusters is None else clusters,
        root_weights * (values - mean[indices]),
        weights,
    )
    half_width = sandwich.compute_half_widths(sparse.eye_array(group_count, format="csr"), level)
    bounds = np.clip([mean - half_width, mean + half_width], 0, 1)
    # Copies of one document differ only by the noise of inference.
    distinct_counts = pd.Series(fingerprint_counts(corpus)[rows]).groupby(indices).nunique()
    has_variation = distinct_counts.reindex(range(group_count), fill_value=0).to_numpy() > 1
    has_width = has_variation[:, None] & (bounds[1] - bounds[0] > MIN_INTERVAL_WIDTH)
    lower, upper = np.where(has_width, bounds, np.nan)
    table = {"mean": mean.ravel(), "lower": lower.ravel(), "upper": upper.ravel()}
    table["documents"] = np.repeat(document_counts, theta.shape[1])
    topics = theta.columns.to_frame(False, "topic")
    return groups.labels.to_frame(False).merge(topics, how="cross").assign(**table)


def _find_weights(fit: Fit, corpus: Corpus, column: str | Literal[False] | None) -> Floats:
    """Return the documents' weights, from `column` or else from the fit's weight column."""
    if column is not None:
        return np.ones(len(corpus)) if column is False else parse_weights(corpus, column)
    if not (name := fit.weight_column):
        return np.ones(len(corpus))
    if not find_column(corpus.meta, name):
        raise InputError(
            f"The fit is weighted by the column '{name}', which the documents lack. In Python, "
            "weights=False gives unweighted means."
        )
    weights, match = parse_weights(corpus, name), match_documents(fit, fit.in_vocabulary(corpus))
    if match.is_fitted_corpus and (match.stored_rows >= 0).all():
        stored = get_survey_weights(fit)[match.stored_rows]
        if not np.allclose(weights / weights.mean(), stored / stored.mean(), WEIGHT_TOLERANCE):
            raise InputError(
                f"These are the fitted documents, but their column '{name}' differs from the "
                "weights that the fit stores. Apply the weights again."
            )
    return weights


def assign_periods(
    corpus: Corpus, time: str, period: Any, date_order: str | None, fit: Fit | None = None
) -> tuple[Any, Ints, Ints]:
    """Group the documents that have a time and words into periods. Arguments are as for `trends`.

    Returns
    -------
    labels : (period,) array
        The start of each period.
    rows : array
        The indices of those documents.
    period_indices : array
        The period of each of `rows`.
    """
    cells = columns.get_column(corpus, time)
    if date_order is None and fit is not None:
        formats = columns.load_formats(fit.record)
        if name := find_column(formats, time):
            date_order = formats[name].date_order
    times = periods.parse_times(cells, period, date_order)
    if not len(rows := np.flatnonzero(~times.missing & (corpus.lengths > 0))):
        raise InputError(f"Column '{cells.name}' gives no document a time.")
    times = replace(times, cells=cells.iloc[rows], values=times.values[rows])
    if period is None:
        is_date = times.format.type == "date"
        span = np.ptp(times.values) / (365.25 if is_date else 1)
        if span > MAX_DEFAULT_PERIODS or (times.values % 1).any():
            min_width = span / MAX_DEFAULT_PERIODS
            widths = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(min_width or 1))
            period = widths[np.argmax(widths >= min_width)]
            period = f"{period:.0f} years" if is_date else period
    spans, period_indices = periods.group_times(times, period)
    return spans.labels, rows, period_indices


def _find_clusters(fit: Fit, corpus: Corpus, cluster_by: str | None, rows: Ints) -> Ints | None:
    """Return the cluster indices of `rows`, by the column `cluster_by` or else by the fit's."""
    if cluster_by is None:
        name = fit.run.get("cluster_by")
        if name is None or find_column(corpus.meta, name) is None:
            return None
        return parse_clusters(corpus.select(rows), name)
    clusters = parse_clusters(corpus.select(rows), cluster_by)
    if not clusters.any():
        raise InputError(f"cluster_by needs at least 2 clusters, and column '{cluster_by}' has 1.")
    return clusters
