"""The plot of estimates against the true values of a simulation."""

import numpy as np
from matplotlib.figure import Figure

from zoo.evaluation.recovery import Recovery
from zoo.plots.style import BLUE, ORANGE, create_panels

MAX_PLOTTED_POINTS = 1500


def recovery(result: Recovery) -> Figure:
    """Plot estimates against true values, with one panel per quantity that `result` scores."""
    figure, axes = create_panels(len(result.scores), (4.4, 4.9))
    for panel, (name, score) in zip(axes, result.scores.items(), strict=True):
        comparison = result.comparisons[name]
        indices = np.random.default_rng(0).permutation(comparison.truth.size)[:MAX_PLOTTED_POINTS]
        columns = comparison.truth, comparison.mean, comparison.lower, comparison.upper
        truth, mean, lower, upper = (np.ravel(values)[indices] for values in columns)
        covered = np.ravel(comparison.covered)[indices]
        opacity = 0.15 if len(indices) > 100 else 0.7
        groups = [
            (covered, BLUE, "90% interval covers the true value"),
            (~covered, ORANGE, "does not cover it"),
        ]
        for mask, colour, label in groups if score.intervals else [(~covered, BLUE, "estimate")]:
            panel.vlines(truth[mask], lower[mask], upper[mask], colour, lw=0.8, alpha=opacity)
            panel.scatter(truth[mask], mean[mask], 6 if opacity < 0.5 else 25, colour, label=label)
        limits = np.nanmin([truth, lower]), np.nanmax([truth, upper])
        panel.plot(limits, limits, color="black", lw=0.8)
        panel.set(
            xlabel="truth",
            ylabel="estimate",
            title=f"{score.meaning} ({name}): {'pass' if score.passed else 'FAIL'}\n"
            f"error {score.error:.2f}, limit {score.limit:.2f}, {score.coverage_text.strip()}",
        )
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
