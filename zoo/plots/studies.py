"""Plots of simulation studies, calibration and predictive checks."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from zoo.core.errors import InputError
from zoo.evaluation.recovery import INTERVAL_LEVEL
from zoo.plots.style import BLUE, GREY, ORANGE, create_panels, finalise_figure, truncate_text

if TYPE_CHECKING:  # so that a report does not import the libraries that studies use
    from zoo.studies.calibration import Calibration
    from zoo.studies.table import Study

MAX_DEFAULT_QUANTITIES = 6


def study(result: Study, x: str | None = None, quantities: list[str] | None = None) -> Figure:
    """Plot a study's error and coverage, with one column of panels per quantity.

    Where the fits withhold their intervals, their measured coverage is plotted without error bars.

    Parameters
    ----------
    result : Study
        From `zoo.study` or `zoo.study_like`.
    x : str, optional
        The grid axis on the x axis. By default, the first numeric axis that varies.
    quantities : list of str, optional
        By default, the first six.

    Raises
    ------
    InputError
        If `x` or `quantities` is not in the study.
    """
    table, varied = result.table.dropna(subset="quantity"), result.varied_columns
    table = table.assign(coverage=table["coverage"].fillna(table["withheld_coverage"]))
    numeric_axes = [name for name in varied if table[name].dtype.kind in "if"]
    x = x or next(iter(numeric_axes + varied), "method")
    names = list(table["quantity"].unique())
    if x not in result.grid or not names or not set(quantities or ()) <= set(names):
        raise InputError(
            f"x must be one of {result.grid}, and quantities among {names}; "
            f"got x={x!r}, quantities={quantities!r}."
        )
    names, line_axes = (
        quantities or names[:MAX_DEFAULT_QUANTITIES],
        [name for name in varied if name != x],
    )
    is_numeric = x in numeric_axes and table[x].notna().all()
    ticks = np.sort(table[x].unique()) if is_numeric else table[x].astype(str).unique()
    figure, axes = create_panels(2 * len(names), (3.3, 2.7), max(len(names), 2))
    lines = list(table.groupby(line_axes or np.zeros(len(table)), sort=False, dropna=False))
    legend: dict[str, Any] = {}
    for line_index, (key, rows) in enumerate(lines):
        label = ", ".join(
            f"{axis} {truncate_text(value)}"
            for axis, value in zip(line_axes, key if line_axes else (), strict=True)
        )
        for column, name in enumerate(names):
            quantity_rows = rows[rows["quantity"] == name]
            quantity_rows = quantity_rows.sort_values(x) if is_numeric else quantity_rows
            x_offset = 0.4 * (line_index + 0.5) / len(lines) - 0.2
            positions = (
                quantity_rows[x]
                if is_numeric
                else pd.Index(ticks).get_indexer(quantity_rows[x].astype(str)) + x_offset
            )
            style: dict[str, Any] = {
                "fmt": "o-" if is_numeric else "o",
                "ms": 4,
                "color": f"C{line_index}",
            }
            legend[label] = axes[column].errorbar(
                positions, quantity_rows["error"], quantity_rows["error_se"], **style
            )
            axes[len(names) + column].errorbar(
                positions, quantity_rows["coverage"], quantity_rows["coverage_se"], **style
            )
    for panel in axes:
        if is_numeric and ticks[0] > 0:
            panel.set_xscale("log")
            panel.xaxis.set_minor_locator(NullLocator())
        tick_labels = [f"{tick:g}" if is_numeric else truncate_text(tick) for tick in ticks]
        is_crowded = len(tick_labels) * max(map(len, tick_labels)) > 24
        panel.set_xticks(
            ticks if is_numeric else range(len(ticks)), tick_labels, rotation=45 * is_crowded
        )
        panel.margins(x=0.1 if is_numeric else 0.25)
    for name, error_panel, coverage_panel in zip(names, axes, axes[len(names) :], strict=False):
        error_panel.set(
            title=name, xlabel=x * (len(names) == 1), ylim=(0, 1.1 * error_panel.get_ylim()[1])
        )
        coverage_panel.axhline(INTERVAL_LEVEL, color=GREY, lw=0.8, ls="--")
        coverage_panel.set(xlabel=x, ylim=(0, 1.02))
        coverage_panel.yaxis.set_major_formatter(PercentFormatter(1))
        if table.loc[table["quantity"] == name, "coverage"].hasnans:
            coverage_panel.text(
                0.03, 0.03, "no point: no intervals", color=GREY, transform=coverage_panel.transAxes
            )
    axes[0].set_ylabel("error ± 1 s.e.")
    axes[len(names)].set_ylabel("coverage of 90% intervals")
    if line_axes:
        figure.legend(
            legend.values(),
            legend,
            loc="outside lower center",
            ncols=max(len(names), 2),
            frameon=False,
        )
    return finalise_figure(figure)


def ranks(result: Calibration) -> Figure:
    """Plot each statistic's rank ECDF minus the uniform CDF, with ArviZ's simultaneous band."""
    points, lower, upper, curves = result.ecdfs
    figure, axes = create_panels(len(curves), (3.2, 2.4), 3 if len(curves) < 7 else 4)
    for panel, curve, row in zip(axes, curves, result.table.itertuples(), strict=True):
        panel.fill_between(points, lower - points, upper - points, color=GREY, alpha=0.2, lw=0)
        panel.plot(points, curve - points, color=BLUE if row.uniform else ORANGE)
        panel.set_title(row.statistic + ": FAIL" * (not row.uniform), size="medium")
    figure.supxlabel("rank of the truth among the draws", size="medium")
    figure.supylabel("ECDF minus uniform CDF", size="medium")
    return finalise_figure(figure)


def predictive(table: pd.DataFrame) -> Figure:
    """Plot each statistic from `zoo.prior_checks` or `zoo.predictive_checks`, with its interval."""
    figure, axes = create_panels(len(table), (6.5, 0.95), 1)
    for panel, row in zip(axes, table.itertuples(), strict=True):
        panel.hlines(0, row.lower, row.upper, BLUE, lw=6, alpha=0.5, label="simulated corpora")
        panel.scatter(row.observed, 0, color=ORANGE, zorder=2, label="observed")
        panel.set_title(row.statistic, loc="left", size="medium")
        panel.set_yticks([])
        panel.spines["left"].set_visible(False)
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False
    )
    return finalise_figure(figure)
