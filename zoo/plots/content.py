"""A plot of the words that each level of a content covariate favours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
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
from zoo.results.fit import Fit

MAX_PANEL_ROWS = 40  # words, of all levels
MAX_LEGEND_LEVELS = 6  # with more, each word is labelled with its level


def content_words(fit: Fit, topics: Sequence[Any] | None = None, n: int = 5) -> Figure:
    """Plot `fit.content_words`, with a panel for each topic and a colour for each level.

    Parameters
    ----------
    fit : Fit
        Of STM with `content`.
    topics : sequence, optional
        Topic ids. By default all, or the 100 largest.
    n : int
        The number of words for each level, which is reduced to keep a panel within 40 rows.
    """
    require_extra(fit, "content_words")
    require_integer("n", n)
    levels, topic_ids = fit.labels("level"), select_displayed_topics(fit, topics)
    word_count = max(min(n, MAX_PANEL_ROWS // len(levels)), 1)
    table, captions = fit.content_words(word_count), build_captions(fit)
    figure, panels = create_panels(
        len(topic_ids),
        (3.4 + 1.2 * (len(levels) > MAX_LEGEND_LEVELS), 0.9 + 0.19 * word_count * len(levels)),
    )
    handles = {}
    for panel, topic in zip(panels, topic_ids, strict=True):
        rows = table[table["topic"] == topic].assign(y=lambda rows: -np.arange(len(rows)))
        for level, words in rows.groupby("level", sort=False):
            colour = f"C{levels.get_loc(level) % 10}"
            panel.hlines(words["y"], words["lower"], words["upper"], colour)
            handles[level] = panel.scatter(words["mean"], words["y"], 16, colour)
        panel.axvline(0, color=GREY, lw=0.8)
        labels = rows["word"].map(truncate_text)
        if len(levels) > MAX_LEGEND_LEVELS:
            labels = [
                f"{truncate_text(a, 14)}: {b}" for a, b in zip(rows["level"], labels, strict=True)
            ]
        panel.set_yticks(rows["y"], labels)
        panel.set_title(captions[topic], size="medium")
    if len(levels) <= MAX_LEGEND_LEVELS:
        legend = figure.legend(
            handles.values(),
            [" "] * len(handles),
            loc="outside upper center",
            ncols=min(len(panels) + 1, 6),
            frameon=False,
        )
        for text, level in zip(legend.get_texts(), handles, strict=True):
            text.set_text(truncate_text(level))  # a label that starts with _ would be dropped
    label = append_interval_note("log ratio to the other levels", table)
    figure.supxlabel(label, size="medium")
    return finalise_figure(figure)
