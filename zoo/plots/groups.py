"""The plot of a regression's random effects."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from zoo.core.errors import require_integer
from zoo.plots.parameters import draw_intervals
from zoo.plots.style import (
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


def group_effects(fit: Fit, n: int = 20, topics: Sequence[Any] | None = None) -> Figure:
    """Plot the groups' effects on one scale, in a panel for each topic.

    Parameters
    ----------
    fit : Fit
        A fit whose formula has a term `(1 | column)`.
    n : int
        The number of groups, up to 200. Those with the most documents are shown.
    topics : sequence, optional
        Topic ids. By default, the 100 largest topics.
    """
    require_extra(fit, "group_effects")
    require_integer("n", n, maximum=200)
    topics, table = select_displayed_topics(fit, topics), fit.group_effects()
    document_counts = table.groupby("group", sort=False)["documents"].first()
    table = table[table["group"].isin(document_counts.nlargest(n).index)]
    group_count, captions = min(n, len(document_counts)), build_captions(fit)
    figure, axes = create_panels(len(topics), (3.2, 0.9 + 0.18 * group_count))
    for panel, topic in zip(axes, topics, strict=True):
        rows = table[table["topic"] == topic][::-1]  # the first group is at the top
        draw_intervals(panel, rows, rows["group"].map(truncate_text))
        panel.axvline(0, color=GREY, lw=0.8)
        panel.set_ylim(-0.7, group_count - 0.3)
        panel.tick_params(labelleft=panel.get_subplotspec().is_first_col())  # type: ignore[union-attr]
        panel.set_title(captions[topic], loc="left", size="medium")
    share_limits(axes, "x")
    label = append_interval_note("group's effect on the topic's log weight", table)
    if group_count < len(document_counts):
        label += f"\nthe {group_count} largest of {len(document_counts):,} groups"
    figure.supxlabel(label, size="medium")
    return finalise_figure(figure)
