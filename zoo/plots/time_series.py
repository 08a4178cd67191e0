"""Plots of topic shares, word probabilities and densities against time."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from zoo.core.arrays import find_largest_indices
from zoo.core.errors import InputError
from zoo.data.columns import parse_column
from zoo.plots.style import (
    BLUE,
    GREY,
    append_interval_note,
    build_captions,
    create_panels,
    finalise_figure,
    require_extra,
    select_displayed_topics,
    share_limits,
    truncate_text,
)
from zoo.results.fit import Fit
from zoo.results.topic_groups import find_topic_indices

PANEL_SIZE = 3.4, 2.1
SHARE_COLUMNS = "topic", "mean", "lower", "upper"
MAX_LINES = 10  # the number of distinct colours


def shares(
    fit: Fit,
    trends: pd.DataFrame | None = None,
    topics: Sequence[Any] | None = None,
    share_axes: bool = False,
) -> Figure:
    """Plot each topic's mean share along time or a covariate, with a band where it has intervals.

    Parameters
    ----------
    fit : Fit
        A dynamic model's fit, or any fit if `trends` is given.
    trends : DataFrame, optional
        A table from `zoo.trends` or `fit.expected_shares`. By default, `fit.trajectories()`. Its
        column of numbers or dates with the most values is the x axis, and each combination of its
        other covariates gets a line.
    topics : sequence, optional
        Topic ids. By default, the 100 largest topics.
    share_axes : bool
        Whether all panels have the same scale.
    """
    if trends is None:
        _require_dynamic(fit)
        trends = fit.trajectories()
    if not isinstance(trends, pd.DataFrame) or not set(SHARE_COLUMNS) <= set(trends):
        raise InputError(f"trends must be a table with the columns {', '.join(SHARE_COLUMNS)}.")
    trends = trends.reset_index(drop=True)  # concatenated tables repeat index labels
    x_column, times, line_labels = _split_axes(trends)
    table = trends[list(SHARE_COLUMNS)].assign(time=times)
    topics, captions = select_displayed_topics(fit, topics), build_captions(fit)
    if missing := [topic for topic in topics if not (table["topic"] == topic).any()]:
        raise InputError(f"The table has no row for topic {missing[0]}. Set topics.")
    figure, axes = create_panels(len(topics), PANEL_SIZE)
    for panel, topic in zip(axes, topics, strict=True):
        lines = table[table["topic"] == topic].groupby(line_labels, sort=False)
        tables = {label: rows.sort_values("time") for label, rows in lines}
        handles = draw_bands(panel, tables, ".-" if x_column == "time" else "-")
        panel.set_title(captions[topic], loc="left", size="medium")
    if share_axes:
        share_limits(axes, "y")
    if any(tables):
        labels = _format_legend_labels(tables, 60)
        figure.legend(
            handles, labels, loc="outside upper left", ncols=min(len(axes), 4), frameon=False
        )
        figure.set_figheight(figure.get_figheight() + 0.25 * -(-len(labels) // min(len(axes), 4)))
    if x_column != "time":
        figure.supxlabel(truncate_text(x_column, 40), size="medium")
    figure.supylabel(append_interval_note("share", trends, "a 90% band"), size="medium")
    return finalise_figure(figure)


def _split_axes(table: pd.DataFrame) -> tuple[str, pd.Series, pd.Series]:
    """Return the name of the x axis of a table of shares, and each row's x and line label."""
    covariates = table.iloc[:, : list(table).index("topic")]
    coordinates = {str(name): _parse_coordinates(cells) for name, cells in covariates.items()}
    candidates = {name: values for name, values in coordinates.items() if values is not None}
    if not candidates:
        raise InputError(
            "The table needs a column of numbers or dates for the x axis, and has only: "
            f"{', '.join(coordinates)}. zoo.plots.effects compares levels."
        )
    x_column = max(candidates, key=lambda name: candidates[name].nunique())
    if (
        "documents" in table and "time" in candidates
    ):  # from zoo.trends, whose groups can be numbers
        x_column = "time"
    labels = pd.Series("", table.index)
    for name, cells in covariates.drop(columns=x_column).items():
        texts = cells.map(lambda value: f"{value:.7g}" if isinstance(value, float) else str(value))
        labels += (", " if name == "group" else f", {name} = ") + texts.astype(str)
    if (line_count := labels.nunique()) > MAX_LINES:
        raise InputError(f"The table gives {line_count:,} lines, and the limit is {MAX_LINES}.")
    return x_column, candidates[x_column], labels.str.removeprefix(", ")


def _parse_coordinates(cells: pd.Series) -> pd.Series | None:
    """Return `cells` as floats or dates, or None if they are categories."""
    if cells.dtype.kind in "iufM":
        return cells if cells.dtype.kind == "M" else cells.astype(float)
    column = parse_column(cells)
    if column.format.type == "date":
        return pd.Series(column.values.astype("M8[D]"), cells.index)
    return pd.Series(column.values, cells.index) if column.format.type == "number" else None


def word_trajectories(fit: Fit, topic: Any, words: Sequence[str] | None = None) -> Figure:
    """Plot word probabilities in one topic over time.

    Parameters
    ----------
    fit : Fit
        A dynamic model's fit.
    topic : int
        The topic id.
    words : sequence of str, optional
        By default, the two most probable words of the first, middle and last periods.
    """
    _require_dynamic(fit)
    (topic_index,) = find_topic_indices(fit.labels("topic"), [topic])
    topic = fit.labels("topic")[topic_index]
    if words is None:
        phi = fit.mean("phi")[:, topic_index]
        word_indices = np.concatenate(
            [find_largest_indices(phi[t], 2) for t in (0, len(phi) // 2, -1)]
        )
        words = [fit.vocab[word] for word in dict.fromkeys(word_indices)]
    table = fit.trajectories(words)
    figure, (panel,) = create_panels(1, (6, 2.8))
    tables = dict(iter(table[table["topic"] == topic].groupby("word", sort=False)))
    handles, labels = draw_bands(panel, tables), _format_legend_labels(tables)
    panel.legend(handles, labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    panel.set_ylabel(truncate_text(f"probability in topic {topic}", 30))
    return finalise_figure(figure)


def densities(fit: Fit, topics: Sequence[Any] | None = None) -> Figure:
    """Plot each topic's Beta density over a histogram of the dates assigned to that topic.

    Parameters
    ----------
    fit : Fit
        A fit of TOT.
    topics : sequence, optional
        Topic ids. By default, the 100 largest topics.
    """
    require_extra(fit, "densities")
    topics, captions = select_displayed_topics(fit, topics), build_captions(fit)
    table, histogram = fit.densities(), fit.histogram()
    figure, axes = create_panels(len(topics), PANEL_SIZE)
    for panel, topic in zip(axes, topics, strict=True):
        bins, curve = histogram[histogram["topic"] == topic], table[table["topic"] == topic]
        edges = np.append(bins["start"].to_numpy(), bins["end"].to_numpy()[-1:])
        panel.fill_between(edges, [*bins["density"], 0], step="post", color=GREY, alpha=0.3, lw=0)
        draw_band(panel, curve, line_format="-")
        # A Beta density can diverge at either boundary.
        panel.set(
            yticks=[], ylim=(0, 1.4 * max(bins["density"].max(), curve["mean"].quantile(0.95)))
        )
        panel.set_title(captions[topic], loc="left", size="medium")
    figure.supxlabel(
        append_interval_note("dates (grey) and their density", table, "a 90% band"), size="medium"
    )
    return finalise_figure(figure)


def draw_bands(panel: Axes, tables: dict[Any, pd.DataFrame], line_format: str = ".-") -> list[Any]:
    """Call `draw_band` for each of `tables` on a percent axis, and return the lines' handles."""
    handles = []
    for index, table in enumerate(tables.values()):
        handles += draw_band(panel, table, f"C{index}" if len(tables) > 1 else BLUE, line_format)
    # The y limit is capped, because a period with few documents has a very wide band.
    heights = pd.concat(tables.values())[["mean", "upper"]]
    panel.set_ylim(0, np.fmin(heights.max().max(), 1.5 * heights["mean"].max()) * 1.05 + 1e-9)
    panel.yaxis.set(
        major_locator=MaxNLocator(4, steps=[1, 2, 5, 10]), major_formatter=PercentFormatter(1)
    )
    return handles


def _format_legend_labels(labels: Iterable[Any], max_length: int = 22) -> list[str]:
    # The leading space stops matplotlib from skipping a label that starts with an underscore.
    return [f" {truncate_text(label, max_length)}" for label in labels]


def draw_band(
    panel: Axes, table: pd.DataFrame, colour: str = BLUE, line_format: str = ".-"
) -> list[Any]:
    """Draw a line and its interval band, and return the line's handles for a legend.

    Parameters
    ----------
    table : DataFrame
        Has the columns time (numbers or dates), mean, lower and upper. NaN bounds draw no band.
    """
    is_date = table["time"].dtype.kind not in "if"
    times = table["time"].to_numpy("M8[D]" if is_date else float)
    lines = panel.plot(times, table["mean"], line_format, color=colour, ms=3, lw=1.2)
    panel.fill_between(times, table["lower"], table["upper"], color=colour, alpha=0.2, lw=0)
    if is_date:
        locator = AutoDateLocator(minticks=2, maxticks=6)
        panel.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    else:
        has_integer_ticks = np.ptp(times) > 1
        panel.xaxis.set_major_locator(
            MaxNLocator(5, steps=[1, 2, 5, 10], integer=has_integer_ticks)
        )
        panel.ticklabel_format(axis="x", useOffset=False, style="plain")
    return list(lines)


def _require_dynamic(fit: Fit) -> None:
    if not fit.is_dynamic:
        raise InputError(f"{fit.model_name} is not a dynamic model. See zoo.trends for its shares.")
