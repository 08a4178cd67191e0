"""Plots of the correlations between topics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure

from zoo.core.errors import require_integer
from zoo.plots.style import (
    GREY,
    append_interval_note,
    build_captions,
    create_panels,
    finalise_figure,
    require_extra,
    select_displayed_topics,
    truncate_text,
)
from zoo.plots.time_series import draw_band
from zoo.results.fit import Fit


def correlations(fit: Fit, n: int = 9, topics: Sequence[Any] | None = None) -> Figure:
    """Plot the correlations between topics as a heat map, or a dynamic model's against time.

    Parameters
    ----------
    fit : Fit
        A fit of a model with correlations.
    n : int
        For DCTM, the number of topic pairs, up to 100. Those with the largest range are shown.
    topics : sequence, optional
        Topic ids. By default, or if there is only one, the 100 largest topics.
    """
    require_extra(fit, "correlations")
    require_integer("n", n, maximum=100)
    topics, table = select_displayed_topics(fit, topics), fit.correlations()
    topics = topics if len(topics) > 1 else select_displayed_topics(fit)
    table = table[table["topic"].isin(topics) & table["other_topic"].isin(topics)]
    if fit.is_dynamic:
        return finalise_figure(_plot_correlation_paths(fit, table, n))
    return finalise_figure(_plot_correlation_matrix(fit, table, topics))


def _plot_correlation_paths(fit: Fit, table: pd.DataFrame, n: int) -> Figure:
    captions = build_captions(fit)
    pairs = table.groupby(["topic", "other_topic"])
    selected_pairs = pairs["mean"].agg(np.ptp).nlargest(n).index
    figure, axes = create_panels(len(selected_pairs), (3.6, 2.4), 3)
    for panel, pair in zip(axes, selected_pairs, strict=True):
        draw_band(panel, pairs.get_group(pair))
        panel.axhline(table["neutral"].iloc[0], color=GREY, lw=0.8, ls="--")
        panel.set_ylim(-1.05, 1.05)
        panel.set_title("\n".join(map(captions.get, pair)), loc="left", size="medium")  # type: ignore[arg-type]
    label = append_interval_note("correlation", table, "a 90% band")
    figure.supxlabel(f"{label}; dashed: that of unrelated topics", size="medium")
    return figure


def _plot_correlation_matrix(fit: Fit, table: pd.DataFrame, topics: list[Any]) -> Figure:
    indices, captions = fit.labels("topic").get_indexer(pd.Index(topics)), build_captions(fit)
    values = np.where(
        np.eye(len(topics)), np.nan, fit.mean("correlation")[np.ix_(indices, indices)]
    )
    side_length = 2.2 + 0.24 * len(topics)
    figure, (panel,) = create_panels(1, (side_length + 3.2, side_length + 0.4))
    # With two topics the neutral value is -1, and TwoSlopeNorm requires vmin < vcenter.
    scale = TwoSlopeNorm(table["neutral"].iloc[0], -1.001, 1)
    figure.colorbar(panel.imshow(values, "RdBu_r", scale), label="correlation; white: unrelated")
    significant_rows = table[
        (table["lower"] > table["neutral"]) | (table["upper"] < table["neutral"])
    ]
    cells = [
        (topics.index(topic), topics.index(other_topic))
        for topic, other_topic in significant_rows.iloc[:, :2].to_numpy()
    ]
    if cells:
        x, y = np.array(cells + [pair[::-1] for pair in cells]).T
        panel.scatter(x, y, 8, "black")
        panel.set_title("Dots: the 90% interval excludes white", size="medium")
    panel.set_yticks(range(len(topics)), [captions[topic] for topic in topics])
    labels = [truncate_text(topic, 12) for topic in topics]
    rotation = 90 if max(map(len, labels)) > 2 else 0
    panel.set_xticks(range(len(topics)), labels, size="small", rotation=rotation)
    return figure
