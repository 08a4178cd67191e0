"""The plot of a model that learns its number of topics."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from zoo.plots.style import BLUE, GREY, ORANGE, create_panels, finalise_figure, require_extra
from zoo.results.fit import Fit


def occupancy(fit: Fit) -> Figure:
    """Plot the topics' shares against their ranks, with the 90% interval for their number.

    A gap above `min_share` means that the threshold did not determine the number.

    Parameters
    ----------
    fit : Fit
        A fit of HDP.
    """
    require_extra(fit, "occupancy")
    (row,) = fit.occupancy().itertuples()
    figure, (panel,) = create_panels(1, (7, 3.8))
    shares = np.sort(fit.shares.to_numpy())[::-1]
    panel.plot(np.arange(1, len(shares) + 1), shares, "o", color=BLUE, markersize=4)
    if row.min_share:
        panel.axhline(row.min_share, color=GREY, linestyle=":", label="min_share")
    if not np.isnan(row.lower):
        label = f"90% interval for their number: {row.lower:.0f} to {row.upper:.0f}"
        panel.axvspan(row.lower - 0.5, row.upper + 0.5, color=ORANGE, alpha=0.15, label=label)
    panel.set(
        xlabel="rank of the topic",
        ylabel="share of the tokens",
        yscale="log",
        title=f"Occupied topics: {row.topics} of at most {row.max_topics}",
    )
    panel.set_ylim(top=1.1)
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    panel.yaxis.set(
        major_formatter=FuncFormatter(lambda value, _: f"{100 * value:g}%"),
        minor_formatter=NullFormatter(),
    )
    if panel.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return finalise_figure(figure)
