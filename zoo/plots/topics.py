"""Plots of the topics' top words, and of the distances between topics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from zoo.core.arrays import Floats
from zoo.plots.style import (
    BLUE,
    append_interval_note,
    build_captions,
    create_panels,
    finalise_figure,
    select_displayed_topics,
    share_limits,
    truncate_text,
)
from zoo.results.fit import Fit


def top_words(
    fit: Fit,
    n: int = 10,
    topics: Sequence[Any] | None = None,
    relevance: float = 1,
    rank_by: str = "probability",
    share_axes: bool = False,
) -> Figure:
    """Plot each topic's top words as bars, with 90% intervals if the fit reports them.

    Parameters
    ----------
    fit : Fit
        A fit of any model.
    n : int
        The number of words per panel.
    topics : sequence, optional
        Topic ids. By default, the 100 largest topics.
    relevance, rank_by
        The ranking, as in `Fit.top_words`.
    share_axes : bool
        Whether all panels have the same scale.
    """
    topics = select_displayed_topics(fit, topics)
    table = fit.top_words(n, relevance=relevance, rank_by=rank_by)
    figure, axes = create_panels(len(topics), (3.2, 0.9 + 0.21 * table["rank"].max()))
    for panel, topic in zip(axes, topics, strict=True):
        words = table[table["topic"] == topic]
        panel.barh(words["rank"], words["probability"], color=BLUE, alpha=0.35)
        words_with_intervals = words.dropna(subset=["lower", "upper"])
        panel.hlines(
            words_with_intervals["rank"],
            words_with_intervals["lower"],
            words_with_intervals["upper"],
            "black",
        )
        panel.set_yticks(words["rank"], map(truncate_text, words["word"]))
        panel.invert_yaxis()
        panel.xaxis.set(
            major_locator=MaxNLocator(3, steps=[1, 2, 5, 10]), major_formatter=PercentFormatter(1)
        )
        panel.set_title(truncate_text(f"Topic {topic} {fit.names[topic]}", 28), loc="left")
    if share_axes:
        share_limits(axes, "x")
    figure.supxlabel(
        append_interval_note("probability in the topic", table, "a 90% interval"), size="medium"
    )
    return finalise_figure(figure)


def compute_map_coordinates(phi: Any) -> Floats:
    """Embed the (topic, word) matrix `phi` in two dimensions.

    This is classical scaling (Torgerson, 1952) of the Hellinger distances, which are proportional
    to the Euclidean distances between the rows of sqrt(phi).

    Returns
    -------
    ndarray of shape (topic, 2)
    """
    sqrt_phi = np.sqrt(np.asarray(phi))
    sqrt_phi -= sqrt_phi.mean(axis=0)
    eigenvalues, eigenvectors = np.linalg.eigh(sqrt_phi @ sqrt_phi.T)
    return np.pad(eigenvectors * np.sqrt(eigenvalues.clip(0)), ((0, 0), (1, 0)))[:, :-3:-1]


def topic_map(fit: Fit, topics: Sequence[Any] | None = None) -> Figure:
    """Plot each topic as a circle at its map coordinates, with area proportional to its share.

    Parameters
    ----------
    fit : Fit
        A fit of any model.
    topics : sequence, optional
        Topic ids. By default, the 100 largest topics.
    """
    topics = select_displayed_topics(fit, topics)
    points = compute_map_coordinates(fit.topics.loc[topics])
    figure, (panel,) = create_panels(1, (6.5, 5.5))
    panel.scatter(points[:, 0], points[:, 1], 9000 * fit.shares[topics], BLUE, alpha=0.25)
    for topic, (x, y) in zip(topics, points, strict=True):
        panel.text(x, y, truncate_text(topic), ha="center", va="center", size=9)
    panel.margins(0.15)
    panel.set(xticks=[], yticks=[], title="Topics that share words lie near each other")
    panel.spines[:].set_visible(False)
    if len(topics) <= 40:  # a legend, because captions on the map would overlap
        captions = build_captions(fit)
        legend_text = "\n".join(captions[topic] for topic in topics)
        panel.text(
            1.02, 0.5, legend_text, transform=panel.transAxes, va="center", size=9, linespacing=1.3
        )
        figure.set_size_inches(9, max(5.5, 0.19 * len(topics) + 0.5))
    return finalise_figure(figure)
