"""The graph of the topics that occur together."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path

from zoo.core.arrays import Floats
from zoo.reporting.content import ReportContent
from zoo.reporting.map_layout import LayoutStyle, compute_layout
from zoo.reporting.parts.topics import TopicLabel

MIN_EXCESS = 0.1  # of an edge's correlation over that of unrelated topics
MAX_EDGES_PER_TOPIC = 1.5
LISTED_PAIR_COUNT = 8  # of the highest correlations, and of the lowest
WORDS_PER_NODE = 2
LAYOUT_STARTS, LAYOUT_ITERATIONS = 10, 100
# A label is below its circle, and its box leaves room for the lines.
STYLE = LayoutStyle(45, 13, max_title_length=20, label_height=3.6, max_label_coverage=0.5)


class CorrelationGraph(NamedTuple):
    """The graph and the table beside it. Their pairs are rows of `ReportContent.topic_pairs`.

    Attributes
    ----------
    layout : dict
        From `compute_layout`.
    centres : dict
        By topic index.
    """

    layout: dict[str, Any]
    centres: dict[int, list[float]]
    edges: list[dict[Any, Any]]
    highest: list[dict[Any, Any]]
    lowest: list[dict[Any, Any]]
    neutral: float
    has_intervals: bool
    min_excess: float = MIN_EXCESS
    word_count: int = WORDS_PER_NODE


def build_correlation_graph(
    content: ReportContent, labels: list[TopicLabel]
) -> CorrelationGraph | None:
    """Return the graph of the displayed topics, if the fit has correlations."""
    if (pairs := content.topic_pairs) is None:
        return None
    neutral, indices = pairs["neutral"].iloc[0], list(content.displayed_topics.values())
    is_edge = (pairs["mean"] >= neutral + MIN_EXCESS) & ~(pairs["lower"] <= neutral)
    edges = pairs[is_edge].head(round(MAX_EDGES_PER_TOPIC * len(indices)))
    layout = compute_layout(
        _compute_node_coordinates(edges, pd.Index(indices)),
        content.fit.shares.to_numpy()[indices],
        [labels[index].format_text(WORDS_PER_NODE) for index in indices],
        [labels[index].id for index in indices],
        STYLE,
    )
    for circle in layout["circles"]:
        circle["topic"] = indices[circle["topic"]]
    return CorrelationGraph(
        layout=layout,
        centres={circle["topic"]: circle["centre"] for circle in layout["circles"]},
        edges=edges.to_dict("records"),
        highest=pairs[pairs["mean"] >= neutral].head(LISTED_PAIR_COUNT).to_dict("records"),
        lowest=pairs[pairs["mean"] < neutral][::-1].head(LISTED_PAIR_COUNT // 2).to_dict("records"),
        neutral=neutral,
        has_intervals=bool(pairs["upper"].notna().any()),
    )


def _compute_node_coordinates(edges: pd.DataFrame, topic_indices: pd.Index) -> Floats:
    """Return (topic, 2) points whose distances approximate the lengths of the shortest paths.

    This is stress majorisation with weights 1 / distance^2, from several random starts.
    """
    node_count = len(topic_indices)
    lengths = np.zeros((node_count, node_count))
    ends = (
        topic_indices.get_indexer(pd.Index(edges[name])) for name in ("topic_index", "other_index")
    )
    lengths[*ends] = 1
    distances = shortest_path(lengths, directed=False)
    is_connected = np.isfinite(distances)
    distances[~is_connected] = 0.4 * distances[is_connected].max() + 1.2
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    # Points are complex numbers, as (start, node).
    points = np.random.default_rng(0).normal(size=(LAYOUT_STARTS, node_count, 2)) @ [1, 1j]
    for _ in range(LAYOUT_ITERATIONS):
        offsets = points[:, :, None] - points[:, None]
        targets = points[:, None] + distances * offsets / np.abs(offsets).clip(1e-9)
        points = 0.1 * points + 0.9 * (weights * targets).sum(axis=2) / weights.sum(axis=1)
    best = points[(weights * (np.abs(offsets) - distances) ** 2).sum(axis=(1, 2)).argmin()]
    coordinates: Floats = np.column_stack([best.real, best.imag])
    return coordinates / np.ptp(coordinates, axis=0).clip(1)  # each axis fills the figure
