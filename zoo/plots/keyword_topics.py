"""The plot of whether each keyword topic kept to its keywords."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from zoo.plots.style import (
    BLUE,
    GREY,
    ORANGE,
    append_interval_note,
    create_panels,
    finalise_figure,
    require_extra,
    select_displayed_topics,
    truncate_text,
)
from zoo.results.fit import Fit

AXIS_CHARACTER_COUNT = 62  # of the word labels, that fit across the axis of ranks


def keywords(fit: Fit, topics: Sequence[Any] | None = None) -> Figure:
    """Plot each keyword topic's keyword mass, and the ranks of its keywords.

    Parameters
    ----------
    fit : Fit
        Of a model with `keywords`.
    topics : sequence, optional
        Topic ids. By default, the 100 largest. If none has keywords, all keyword topics are shown.
    """
    require_extra(fit, "keyword_mass")
    masses, ranks = fit.keyword_mass(), fit.keyword_ranks().dropna(subset="rank")
    masses = masses[masses["topic"].isin(select_displayed_topics(fit, topics))]
    if masses.empty:  # a selection of free topics
        masses = fit.keyword_mass()
    figure, (mass_panel, rank_panel) = create_panels(2, (5.2, 1.5 + 0.42 * len(masses)))
    _draw_masses(mass_panel, masses)
    rank_panel.sharey(mass_panel)
    rank_panel.tick_params(labelleft=False)
    rank_panel.set(xscale="log", xlim=(0.8, 1.2 * len(fit.vocab)), xlabel="rank in the topic")
    rank_panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    for row, topic in enumerate(masses["topic"]):
        _draw_ranks(rank_panel, row, ranks[ranks["topic"] == topic], len(fit.vocab))
    rank_panel.scatter([], [], 20, BLUE, label="keyword")
    rank_panel.scatter([], [], 20, "white", edgecolors=ORANGE, label="mainly in another topic")
    for panel in mass_panel, rank_panel:
        panel.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    return finalise_figure(figure)


def _draw_masses(panel: Axes, masses: pd.DataFrame) -> None:
    rows, colours = np.arange(len(masses)), np.where(masses["kept"], BLUE, ORANGE)
    panel.barh(rows, masses["mass"], 0.6, color=colours, alpha=0.35, label="in the topic")
    panel.barh(rows, masses["corpus_mass"], 0.6, color=GREY, label="in the corpus")
    panel.hlines(rows, masses["lower"], masses["upper"], "black")
    names = masses["topic"].map(truncate_text) + np.where(masses["kept"], "", " (not kept)")
    panel.set_yticks(rows, names)
    panel.set_ylim(len(masses) - 0.5, -0.7)
    panel.xaxis.set(major_locator=MaxNLocator(5), major_formatter=PercentFormatter(1))
    panel.set_xlabel(append_interval_note("keywords' share of the tokens", masses))


def _draw_ranks(panel: Axes, row: int, words: pd.DataFrame, word_count: int) -> None:
    """Draw one topic's keywords, and label those whose labels would not overlap."""
    words = words.drop_duplicates("word").sort_values("rank")
    ranks, is_main = words["rank"].to_numpy(float), words["main_topic"] == words["topic"]
    colours, edge_colours = np.where(is_main, BLUE, "white"), np.where(is_main, BLUE, ORANGE)
    panel.scatter(ranks, np.full(len(ranks), row), 20, colours, edgecolors=list(edge_colours))
    previous_end = -np.inf
    for rank, word in zip(ranks, words["word"], strict=True):
        label = truncate_text(word, 14)
        start = AXIS_CHARACTER_COUNT * np.log(rank) / np.log(1.5 * word_count)
        if start > previous_end:
            panel.annotate(label, (rank, row), (-3, 5), textcoords="offset points", size=8)
            previous_end = start + len(label)
