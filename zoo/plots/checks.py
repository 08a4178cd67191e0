"""Plots of convergence diagnostics."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from zoo.core.arrays import find_largest_indices
from zoo.core.errors import InputError
from zoo.evaluation.stability import is_bootstrap
from zoo.plots.style import (
    BLUE,
    GREY,
    ORANGE,
    create_panels,
    finalise_figure,
    select_displayed_topics,
    truncate_text,
)
from zoo.results.diagnostics import MIN_STABILITY
from zoo.results.fit import Fit

MAX_TRACED_CELLS = 500  # the largest cells of phi


def diagnostics(fit: Fit) -> Figure:
    """Plot the MCMC traces or ADVI's evidence lower bound, and each topic's stability.

    A bootstrap fit has no chains. Its stability is the replication rate over half-samples.

    Raises
    ------
    InputError
        If the fit has none of these diagnostics.
    """
    fit = fit.unmerged
    if not (draw_functions := list_diagnostic_panels(fit)):
        raise InputError(
            f"No diagnostics to plot: this fit by {fit.method} has no chains and no ELBO trace, "
            "and it compared no starts to measure the topics' stability."
        )
    figure, axes = create_panels(len(draw_functions), (5.2, 3))
    for panel, draw_panel in zip(axes, draw_functions, strict=True):
        draw_panel(panel, fit)
    return finalise_figure(figure)


def list_diagnostic_panels(fit: Fit) -> list[Callable[[Axes, Fit], None]]:
    """Return a drawing function for each diagnostic that `fit` has."""
    availability = {
        _draw_traces: fit.diagnostics.rhat is not None,
        _draw_elbo: fit.record["elbo"].size > 0,
        _draw_stability: fit.record["stability"].notnull().any(),
    }
    return [draw_panel for draw_panel, is_available in availability.items() if is_available]


def _draw_traces(panel: Axes, fit: Fit) -> None:
    """Plot each chain along the first principal component of sqrt(phi), to expose poor mixing."""
    phi = fit.stored["phi"].values  # (chain, draw, ..., word)
    sqrt_phi = np.sqrt(
        phi.reshape(*phi.shape[:2], -1)[
            ..., find_largest_indices(fit.mean("phi").ravel(), MAX_TRACED_CELLS)
        ]
    )
    sqrt_phi -= sqrt_phi.mean(axis=(0, 1))
    pooled = sqrt_phi.reshape(-1, sqrt_phi.shape[-1])
    panel.plot((sqrt_phi @ np.linalg.eigh(pooled.T @ pooled)[1][:, -1]).T, lw=0.7)
    panel.set(xlabel="draw", ylabel="topics' principal component")
    panel.set_title("Well-mixed chains overlap, with no drift", size="medium")


def _draw_elbo(panel: Axes, fit: Fit) -> None:
    elbo = fit.record["elbo"].values
    panel.plot(np.arange(1, len(elbo) + 1) * fit.run["iterations"] / len(elbo), elbo, ".-", c=BLUE)
    panel.ticklabel_format(axis="y", useOffset=False, style="plain")
    panel.set(xlabel="iteration", ylabel="evidence lower bound")
    panel.set_title("The bound is flat after convergence", size="medium")


def _draw_stability(panel: Axes, fit: Fit) -> None:
    stability = fit.record["stability"].to_series()[select_displayed_topics(fit)]
    has_text_ids = stability.index.dtype.kind not in "iu"
    positions = np.arange(len(stability)) if has_text_ids else stability.index
    panel.vlines(positions, 0, stability, GREY, lw=0.6)
    panel.scatter(
        positions, stability, 20, np.where(stability < MIN_STABILITY, ORANGE, BLUE), zorder=2
    )
    if has_text_ids:
        labels = [truncate_text(topic, 12) for topic in stability.index]
        panel.set_xticks(positions, labels, rotation=90, size=min(9, 280 / len(labels)))
    else:
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    label, source = "share of other starts", "other starts"
    if is_bootstrap(fit):
        label, source = "replication rate", "fresh fits of half-samples"
    panel.set(xlabel="topic", ylabel=label, ylim=(-0.05, 1.05))
    panel.set_title(f"Stable topics recur in {source}", size="medium")
