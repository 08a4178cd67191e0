"""The report's matplotlib figures, and the tables that only some models have."""

import base64
import warnings
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from zoo import plots
from zoo.plots.checks import list_diagnostic_panels
from zoo.reporting.content import ReportContent
from zoo.reporting.figures import encode_figure
from zoo.reporting.model_figures import find_model_figures

MAX_TABLE_ROWS = 200
PIXELS_PER_INCH = 96


class Image(NamedTuple):
    """A figure as the data URL of an SVG image, and its width in CSS pixels."""

    url: str
    width: int


class ModelPart(NamedTuple):
    """A model's own figure, its tables by name, or both."""

    heading: str
    image: Image | None
    tables: dict[str, pd.DataFrame]


def build_model_parts(content: ReportContent) -> list[ModelPart]:
    """Return a part for each of `MODEL_FIGURES` with a heading, and for the other small tables.

    A table with no figure joins the part of the preceding table, if their names start alike.
    """
    figures = {figure.source: figure for figure in find_model_figures(content.fit)}
    table_names, parts = content.fit.model.tables, []
    for name in dict.fromkeys([*table_names, *figures]):
        if name in figures and not figures[name].heading:
            continue
        is_small = name in table_names and len(content.get_table(name)) <= MAX_TABLE_ROWS
        tables = {name: content.get_table(name)} if is_small else {}
        if name in figures:
            image = encode_image(figures[name].create_figure(content.fit))
            parts.append(ModelPart(figures[name].heading, image, tables))
        elif parts and any(name.split("_")[0] == other.split("_")[0] for other in parts[-1].tables):
            parts[-1].tables.update(tables)
        elif tables:
            parts.append(ModelPart(name.replace("_", " ").capitalize(), None, tables))
    return parts


def build_images(content: ReportContent) -> dict[str, Image]:
    """Return those of the images "correlations", "comparison" and "diagnostics" that apply."""
    fit, figures = content.fit, {}
    if fit.is_dynamic and content.topic_pairs is not None:
        figures["correlations"] = plots.correlations(fit)
    if content.comparison is not None and len(content.comparison) > 1:
        figures["comparison"] = plots.comparison(content.comparison)
    if list_diagnostic_panels(fit.unmerged):
        figures["diagnostics"] = plots.diagnostics(fit)
    return {name: encode_image(figure) for name, figure in figures.items()}


def encode_image(figure: Figure) -> Image:
    """Encode `figure` as SVG with text as paths, for an <img> element, which runs no script."""
    with warnings.catch_warnings(action="ignore"):  # the fonts lack glyphs for some languages
        encoded = base64.b64encode(encode_figure(figure, "svg")).decode()
    return Image(
        f"data:image/svg+xml;base64,{encoded}", round(PIXELS_PER_INCH * figure.get_figwidth())
    )
