"""The plot of Labeled LDA: how much of its documents each label accounts for."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from zoo.plots.parameters import annotate_rows, draw_intervals
from zoo.plots.style import (
    append_interval_note,
    build_captions,
    create_panels,
    finalise_figure,
    require_extra,
    select_displayed_topics,
)
from zoo.results.fit import Fit

MAX_DEFAULT_LABELS = 40


def label_shares(fit: Fit, topics: Sequence[Any] | None = None) -> Figure:
    """Plot each topic's mean proportion in the documents that have its label.

    Parameters
    ----------
    fit : Fit
        A fit of LLDA.
    topics : sequence, optional
        Topic ids. By default, the 40 that have the most documents.
    """
    require_extra(fit, "label_shares")
    table = fit.label_shares()
    if topics is None:
        table = table.nlargest(MAX_DEFAULT_LABELS, "documents")
    else:
        table = table[table["topic"].isin(select_displayed_topics(fit, topics))]
    table = table.sort_values("mean")
    figure, (panel,) = create_panels(1, (8, 1.2 + 0.22 * len(table)))
    draw_intervals(panel, table, table["topic"].map(build_captions(fit, 3, 40)))
    annotate_rows(panel, table["documents"].map("{:,}".format))
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    label = append_interval_note("mean proportion in the label's documents", table)
    panel.set(xlim=(0, 1.02), ylim=(-1, len(table)), xlabel=f"{label}\nright: number of documents")
    return finalise_figure(figure)
