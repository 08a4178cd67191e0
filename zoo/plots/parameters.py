"""Plots of model-specific parameters: coefficients, effects, tag relevance and hierarchy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from zoo.core.arrays import normalise_rows
from zoo.core.errors import InputError, require_integer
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
from zoo.results.merging import refuse_merged

MAX_PLOTTED_EFFECTS = 8


def coefficients(fit: Fit, name: str = "eta", topics: Sequence[Any] | None = None) -> Figure:
    """Plot a per-topic quantity in sorted order, with 90% intervals if the fit reports them.

    Parameters
    ----------
    fit : Fit
        A fit of a model that has the quantity `name`.
    name : str
        A quantity whose only axis is the topic.
    topics : sequence, optional
        Topic ids. By default, the 100 largest topics.

    Raises
    ------
    InputError
        If the quantity has other axes.
    """
    table = fit.summary(name)
    if list(table.columns) != ["topic", "mean", "lower", "upper"]:
        raise InputError(
            f"{name} must have one value per topic, but its summary has the columns {list(table)}."
        )
    table = table[table["topic"].isin(select_displayed_topics(fit, topics))].sort_values("mean")
    figure, (panel,) = create_panels(1, (7, 1 + 0.25 * len(table)))
    draw_intervals(panel, table, table["topic"].map(build_captions(fit, 3, 40)))
    meaning = next(quantity.meaning for quantity in fit.model.quantities if quantity.name == name)
    panel.set_xlabel(append_interval_note(f"{meaning} ({name})", table))
    return finalise_figure(figure)


def effects(fit: Fit, topics: Sequence[Any] | None = None, share_axes: bool = False) -> Figure:
    """Plot the first eight effects on each topic's expected share, in percentage points.

    For a bootstrap fit, the right-hand axis gives `sign_agreement`.

    Parameters
    ----------
    fit : Fit
        A fit of a model with covariates.
    topics : sequence, optional
        Topic ids. By default, the 100 largest topics.
    share_axes : bool
        Whether all panels have the same scale.
    """
    require_extra(fit, "effects")
    table, captions = fit.effects(), build_captions(fit, 3, 36)
    table = table[table["topic"].isin(select_displayed_topics(fit, topics))]
    contrasts = list(table.groupby(["covariate", "at", "against"], sort=False))[
        :MAX_PLOTTED_EFFECTS
    ]
    figure, axes = create_panels(len(contrasts), (5.5, 1 + 0.25 * table["topic"].nunique()), 2)
    for panel, ((name, at, against), rows) in zip(axes, contrasts, strict=True):
        rows = rows.sort_values("mean")
        draw_intervals(panel, rows, rows["topic"].map(captions))
        if "sign_agreement" in rows:
            annotate_rows(panel, rows["sign_agreement"].map("{:.0%}".format, "ignore").fillna(""))
        panel.axvline(0, color=GREY, lw=0.8)
        panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        panel.xaxis.set_major_formatter(
            lambda share, _: f"{round(100 * share, 9) + 0:g}".replace("-", "−")
        )
        values = (truncate_text(f"{x:g}" if isinstance(x, float) else x, 14) for x in (at, against))
        panel.set_title(f"{truncate_text(name, 14)}: {' against '.join(values)}", size="medium")
    if share_axes:
        share_limits(axes, "x")
    label = append_interval_note("difference in share, in percentage points", table)
    if "sign_agreement" in table:
        label += "\nright: fresh fits of half-samples that find the same sign"
    figure.supxlabel(label, size="medium")
    return finalise_figure(figure)


def annotate_rows(panel: Axes, texts: pd.Series) -> None:
    """Write one of `texts` to the right of each row of `draw_intervals`."""
    axis = panel.secondary_yaxis("right")
    axis.set_yticks(range(len(texts)), texts)
    axis.tick_params(length=0, labelcolor=GREY, labelsize="small")
    axis.spines["right"].set_visible(False)


def tags(fit: Fit, n: int = 40) -> Figure:
    """Plot, for each tag, the probability that a use of it is relevant to the content.

    Parameters
    ----------
    fit : Fit
        A fit of Annotation.
    n : int
        The number of tags, up to 200. The most frequent are shown.
    """
    require_extra(fit, "tag_relevance")
    require_integer("n", n, maximum=200)
    table = fit.tag_relevance().nlargest(n, "uses").sort_values("mean")
    figure, (panel,) = create_panels(1, (6, 1 + 0.22 * len(table)))
    draw_intervals(panel, table, table["tag"].map(truncate_text))
    panel.set(
        xlim=(-0.03, 1.03),
        xlabel=append_interval_note("probability of relevance to the content", table),
    )
    return finalise_figure(figure)


def draw_intervals(panel: Axes, table: pd.DataFrame, labels: Any) -> None:
    """Draw each row's `mean` and its interval from `lower` to `upper`, from the bottom up."""
    rows = np.arange(len(table))
    panel.hlines(rows, table["lower"], table["upper"], BLUE)
    panel.scatter(table["mean"], rows, 20, BLUE)
    panel.set_yticks(rows, labels)
    panel.set_ylim(-0.6, len(rows) - 0.4)
    panel.grid(axis="x", color=GREY, alpha=0.2)


def hierarchy(fit: Fit, topics: Sequence[Any] | None = None) -> Figure:
    """Plot PAM's super-topics, linked to topics by lines whose widths are the expected shares.

    Parameters
    ----------
    fit : Fit
        A fit of PAM.
    topics : sequence, optional
        Topic ids. By default, the 100 largest topics.
    """
    if "hierarchy" not in fit.unmerged.stored:
        raise InputError(f"{fit.model_name} has no hierarchy.")
    if fit is not fit.unmerged:
        refuse_merged("hierarchy")
    topics, captions = select_displayed_topics(fit, topics), build_captions(fit, 3, 40)
    weights = normalise_rows(fit.mean("hierarchy"))[:, fit.labels("topic").get_indexer(topics)]
    order = np.lexsort((-weights.max(axis=0), weights.argmax(axis=0)))
    heights = (np.arange(len(weights)) + 0.5) * len(topics) / len(weights) - 0.5
    figure, (panel,) = create_panels(1, (8, 1 + 0.3 * max(weights.shape)))
    for super_topic, (height, row) in enumerate(zip(heights, weights[:, order], strict=True)):
        colour, relative_weights = f"C{super_topic % 10}", row / weights.max()
        for position in np.flatnonzero(relative_weights > 0.02).tolist():
            panel.plot(
                [0, 1], [height, position], c=colour, lw=8 * relative_weights[position], alpha=0.6
            )
        panel.text(-0.03, height, f"super-topic {super_topic}", ha="right", va="center", c=colour)
    for position, column in enumerate(order):
        panel.text(1.03, position, captions[topics[column]], va="center")
    panel.set(xlim=(-0.02, 1.02), ylim=(len(topics) - 0.5, -0.5))
    panel.set_title("Width: a topic's expected share of the super-topic", size="medium")
    panel.set_axis_off()
    return finalise_figure(figure)
