"""Positions, radii and labels of circles that stand for topics, in SVG user units."""

import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from zoo.core.arrays import Floats
from zoo.plots.style import truncate_text

MAP_SIZE = 500
MARGIN = 56  # also the radius of the marker of a word that is entirely in one topic
MAX_NAMED_CIRCLES = 30  # with more topics, a circle's label is only its id
MAX_ID_LENGTH = 10


class LayoutStyle(NamedTuple):
    """The sizes in a layout. The defaults are those of the topic map."""

    unit_radius: float = 110  # of a topic with a share of 1
    max_font_size: float = 15
    max_title_length: int = 16
    label_height: float = 1.2  # in em, of the box that no other label enters
    max_label_coverage: float = 0.25  # of those boxes, as a fraction of the area


def compute_layout(
    points: Floats, shares: Floats, titles: list[str], ids: Iterable[Any], style: LayoutStyle
) -> dict[str, Any]:
    """Lay out one labelled circle per topic.

    Parameters
    ----------
    points : ndarray of shape (topic, 2)
        The preferred positions, on any scale.
    shares : ndarray of shape (topic,)
        Shares of the tokens, to which the circles' areas are proportional.
    titles, ids
        The text at the centre of each circle, for few topics and for many.

    Returns
    -------
    dict
        JSON-serialisable. Its `circles` are in drawing order, largest first. `maxTitleLength` is 0
        if their labels are ids.
    """
    has_titles = len(titles) <= MAX_NAMED_CIRCLES
    texts, max_length = (titles, style.max_title_length) if has_titles else (ids, MAX_ID_LENGTH)
    labels = [truncate_text(text, max_length) for text in texts]
    points = points - (points.min(axis=0) + points.max(axis=0)) / 2
    points = MAP_SIZE / 2 + points * (MAP_SIZE / 2 - MARGIN) / max(np.abs(points).max(), 1e-6)
    radii = style.unit_radius * np.sqrt(shares)
    label_sizes = np.array([(_estimate_width(label) + 0.4, style.label_height) for label in labels])
    font_size = min(
        style.max_font_size,
        MAP_SIZE * np.sqrt(style.max_label_coverage / label_sizes.prod(axis=1).sum()),
    )
    label_sizes *= font_size
    order = np.argsort(-shares, kind="stable")
    centres = _separate_centres(points[order], radii[order], label_sizes[order] / 2)
    circles = [
        {
            "topic": int(index),
            "label": labels[index],
            "centre": centre,
            "radius": float(f"{radii[index]:.4g}"),
            "labelSize": label_sizes[index].round(1).tolist(),
        }
        for index, centre in zip(order, centres.tolist(), strict=True)
    ]
    return {
        "size": MAP_SIZE,
        "wordRadius": MARGIN,
        "fontSize": font_size,
        "maxTitleLength": max_length * has_titles,
        "circles": circles,
    }


def _estimate_width(label: str) -> float:
    """Return the approximate width of `label` in em."""
    return sum(
        1 if unicodedata.east_asian_width(character) in "WF" else 0.65 for character in label
    )


def _separate_centres(points: Floats, radii: Floats, label_extents: Floats) -> Floats:
    """Move each of (topic, 2) `points` to the nearest position that covers no earlier label.

    Every label is then a visible click target, even for identical topics. `label_extents` are
    (topic, 2) half-widths and half-heights.
    """
    grid, centres = np.arange(MAP_SIZE + 1), np.empty_like(points)
    for index, point in enumerate(points):
        extent = np.maximum(label_extents[index], radii[index])
        offsets = np.square(grid - point[:, None])  # (2, grid)
        offsets[np.abs(grid - MAP_SIZE / 2) > MAP_SIZE / 2 - extent[:, None] - 2] = np.inf
        cost = offsets[0][:, None] + offsets[1]
        clearances = label_extents[:index] + extent
        starts = np.ceil(centres[:index] - clearances).clip(0).astype(int).tolist()
        stops = np.ceil(centres[:index] + clearances).astype(int).tolist()
        is_occupied = np.zeros(cost.shape, bool)
        for (left, top), (right, bottom) in zip(starts, stops, strict=True):
            is_occupied[left:right, top:bottom] = True
        cost[is_occupied] += 2 * MAP_SIZE**2  # exceeds every squared distance
        centres[index] = np.unravel_index(cost.argmin(), cost.shape)
    return centres
