"""Helpers shared by the plots: panel layout, colours, captions and literal text rendering."""

import io
import math
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

import pandas as pd
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from noto_cjk_sans_jp_regular import FONT_PATH

from zoo.core.errors import InputError
from zoo.results.fit import Fit
from zoo.results.merging import refuse_merged
from zoo.results.period_weights import weight_periods
from zoo.results.topic_groups import find_topic_indices

BLUE, ORANGE, GREY = "#2166ac", "#d95f02", "#666666"
MAX_DISPLAYED_TOPICS = 100  # by default, the largest topics are displayed
LABEL_RELEVANCE = 0.6  # of the words that stand for a topic with no name


class NotebookFigure(Figure):
    """A Figure that a notebook displays without pyplot."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()


def create_panels(
    panel_count: int, size: tuple[float, float], max_column_count: int = 4
) -> tuple[Figure, list[Axes]]:
    """Create a figure with a grid of panels, each of `size` (width, height) in inches."""
    column_count = min(max_column_count, panel_count)
    row_count = math.ceil(panel_count / column_count)
    figure = NotebookFigure(
        figsize=(size[0] * column_count, size[1] * row_count), layout="constrained"
    )
    grid = figure.add_gridspec(row_count, column_count)
    axes = [figure.add_subplot(grid[index]) for index in range(panel_count)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def share_limits(axes: Sequence[Axes], axis: Literal["x", "y"]) -> None:
    """Give every panel the union of the panels' limits on `axis`."""
    limits = [limit for panel in axes for limit in getattr(panel, f"get_{axis}lim")()]
    for panel in axes:
        panel.set(**{f"{axis}lim": (min(limits), max(limits))})


def finalise_figure(figure: Figure) -> Figure:
    """Add the CJK fallback font to all text in `figure`, disable TeX parsing, and return it."""
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False, fontfamily=["DejaVu Sans", _register_cjk_font()])
    return figure


def select_displayed_topics(fit: Fit, topics: Sequence[Any] | None = None) -> list[Any]:
    """Return the validated ids `topics`, or by default those of the largest topics in id order."""
    topic_ids = fit.labels("topic")
    if topics is None:
        return list(topic_ids[topic_ids.isin(fit.shares.nlargest(MAX_DISPLAYED_TOPICS).index)])
    requested = list(topics) if pd.api.types.is_list_like(topics) else [topics]
    if not requested:
        raise InputError("topics must have at least one topic id.")
    return list(topic_ids[find_topic_indices(topic_ids, requested)])


def build_captions(fit: Fit, word_count: int = 2, max_length: int = 30) -> dict[Any, str]:
    """Return a caption by topic id: the id, and the name or else the most relevant words."""
    table = weight_periods(fit).top_words(word_count, relevance=LABEL_RELEVANCE)
    top_words = table.groupby("topic", sort=False)["word"].agg(", ".join)
    return {
        topic: truncate_text(f"{topic}: {name or top_words[topic]}", max_length)
        for topic, name in fit.names.items()
    }


def require_extra(fit: Fit, name: str) -> None:
    """Raise InputError unless the model provides the method `name`, such as "effects"."""
    if name not in fit.unmerged.model.extras:
        raise InputError(f"{fit.model_name} has no {name.replace('_', ' ')}.")
    if name not in fit.model.extras:
        refuse_merged(name)


def append_interval_note(
    label: str, table: pd.DataFrame, interval_name: str = "90% intervals"
) -> str:
    """Return `label`, followed by `interval_name` if any row of `table` has an interval."""
    return f"{label}, with {interval_name}" if table["lower"].notna().any() else label


def truncate_text(text: Any, max_length: int = 22) -> str:
    """Collapse the whitespace of `text`, and shorten it to `max_length` with an ellipsis."""
    text = " ".join(str(text).split())
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"


@cache
def _register_cjk_font() -> str:
    """Register the bundled Noto Sans CJK font with matplotlib, and return its family name."""
    font_manager.fontManager.addfont(str(FONT_PATH))
    return font_manager.FontProperties(fname=str(FONT_PATH)).get_name()
