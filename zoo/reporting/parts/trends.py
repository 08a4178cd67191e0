"""The data of the report's line charts, which charts.js draws."""

import math
from typing import NamedTuple, TypedDict

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from zoo.plots.covariates import compute_curves, list_default_curves
from zoo.reporting.content import ReportContent

type Series = list[float | None]


class Chart(TypedDict):
    """Line charts with a common x axis, which runs from 0 to 1.

    Attributes
    ----------
    ticks : list of tuple
        The x and the label of each tick.
    lines : list of str
        The lines' labels.
    panels : dict
        By topic index, each line's means, lower bounds and upper bounds at `x`, in percent.
    """

    x: Series
    ticks: list[tuple[float, str]]
    lines: list[str]
    panels: dict[int, list[list[Series]]]


class TrendView(NamedTuple):
    """One choice of the selector of trends.

    Attributes
    ----------
    along, by : str or None
        The columns of the x axis and of the lines. `along` is None for a dynamic model's periods.
    is_expected : bool
        Whether the shares are from `expected_shares`, and not means of documents.
    """

    along: str | None
    by: str | None
    is_expected: bool
    has_bands: bool
    chart: Chart


def build_trend_views(content: ReportContent) -> list[TrendView]:
    """Return the overall trend, the trends by group, and the curves along numeric covariates."""
    tables: list[tuple[str | None, str | None, bool, pd.DataFrame]] = []
    if content.trends is not None:
        tables.append((content.time, None, False, content.trends))
    tables += [(content.time, by, False, table) for by, table in content.group_trends.items()]
    tables += [
        (along, by, True, compute_curves(content.fit, along, by))
        for along, by in list_default_curves(content.fit)
    ]
    views = []
    for along, by, is_expected, all_rows in tables:
        table = content.select_displayed_rows(all_rows)
        line_labels = table.iloc[:, 1].astype(str) if by else pd.Series("", table.index)
        chart = build_chart(table, table.iloc[:, 0], line_labels)
        views.append(TrendView(along, by, is_expected, bool(table["upper"].notna().any()), chart))
    return views


def build_chart(table: pd.DataFrame, times: pd.Series, line_labels: pd.Series) -> Chart:
    """Arrange a table with the columns `topic_index`, `mean`, `lower` and `upper` as a chart.

    Parameters
    ----------
    times, line_labels : Series
        Each row's number or date, and its line.
    """
    is_date = times.dtype.kind not in "iuf"
    coordinates = times.to_numpy("M8[D]" if is_date else float).astype(float)
    x, x_indices = np.unique(coordinates, return_inverse=True)
    line_indices, lines = pd.factorize(line_labels)
    panel_indices, topic_indices = pd.factorize(table["topic_index"])
    values = np.full((len(topic_indices), len(lines), 3, len(x)), np.nan)
    values[panel_indices, line_indices, :, x_indices] = 100 * table[["mean", "lower", "upper"]]
    rounded = np.asarray(np.frompyfunc(_round_value, 1, 1)(values))
    start, end = (x[0], x[-1]) if len(x) > 1 else (x[0] - 1, x[0] + 1)
    ticks = _build_date_ticks(start, end) if is_date else _build_number_ticks(start, end)
    return {
        "x": ((x - start) / (end - start)).round(4).tolist(),
        "ticks": [
            (round((tick - start) / (end - start), 4), label)
            for tick, label in ticks
            if start <= tick <= end
        ],
        "lines": lines.tolist(),
        "panels": dict(zip(topic_indices.tolist(), rounded.tolist(), strict=True)),
    }


def _round_value(value: float) -> float | None:
    return None if math.isnan(value) else float(f"{value:.3g}")


def _build_number_ticks(start: float, end: float) -> list[tuple[float, str]]:
    locator = MaxNLocator(5 if end < 10_000 else 3, steps=[1, 2, 5, 10], integer=end - start > 1)
    return [(tick, f"{round(tick, 12):.10g}") for tick in locator.tick_values(start, end)]


def _build_date_ticks(start: float, end: float) -> list[tuple[float, str]]:
    """Return up to 4 ticks between two counts of days since 1970, with ISO labels."""
    days = np.arange(int(start), int(end) + 1).astype("M8[D]")
    for unit in "YMD":
        ticks = np.unique(days.astype(f"M8[{unit}]"))
        if len(ticks := ticks[ticks >= days[0]]) > 1:
            break
    step = -(-len(ticks) // (4 if unit == "Y" else 3))
    return [(float(tick.astype("M8[D]").astype(int)), str(tick)) for tick in ticks[::step]]
