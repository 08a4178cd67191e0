"""Plots of the scores of candidate models, and of one fit's topics."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from zoo.core.errors import InputError
from zoo.data.corpus import Corpus
from zoo.evaluation.comparison import Comparison
from zoo.evaluation.quality import coherence, exclusivity
from zoo.plots.style import BLUE, ORANGE, create_panels, finalise_figure, truncate_text
from zoo.results.fit import Fit


def comparison(result: Comparison | pd.DataFrame) -> Figure:
    """Plot each candidate's held-out perplexity, coherence, quality and exclusivity.

    Parameters
    ----------
    result : Comparison or DataFrame
        The result of `zoo.choose_k` or `zoo.compare_models`, or its `table`.
    """
    table = result.table if isinstance(result, Comparison) else result
    has_summed_npmi = "npmi_summed" in table and not table["npmi_summed"].hasnans
    panel_titles = {
        "perplexity": "Held-out perplexity ± 1 s.e.\n(lower is better)",
        "npmi_summed" if has_summed_npmi else "npmi": "Coherence\n(NPMI"
        + ", summed over periods" * has_summed_npmi
        + ")",
        "quality": "Quality\n(coherence × diversity)",
    }
    is_single_model = table["model"].nunique() == 1
    x = table["k"] if is_single_model else table.index
    if "exclusivity" in table:  # the comparison in a fit of format 3 or earlier lacks it
        figure, (*axes, last_panel) = create_panels(4, (4.6, 3.4), 2)
        _draw_candidates(last_panel, table)
    else:
        figure, axes = create_panels(3, (3.5, 3.2))
    for panel, (column, title) in zip(axes, panel_titles.items(), strict=True):
        errors = table["error"].astype(float) if column == "perplexity" else None
        panel.errorbar(
            x, table[column], errors, fmt="o-" if is_single_model else "o", color=BLUE, ms=4
        )
        panel.scatter(
            x[table["chosen"]], table[column][table["chosen"]], 130, "none", ec=ORANGE, lw=2
        )
        panel.set_title(title, size="medium")
        if is_single_model:
            panel.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
            panel.set_xlabel("topics (the circle marks the selected K)")
        else:
            panel.set_xticks(x, _label_candidates(table), rotation=45, ha="right")
    return finalise_figure(figure)


def coherence_exclusivity(
    result: Comparison | pd.DataFrame | Fit, reference: Corpus | list[str] | None = None
) -> Figure:
    """Plot exclusivity against UMass coherence. The upper right is best.

    Parameters
    ----------
    result : Comparison, DataFrame or Fit
        A comparison or its `table` gives a point for each candidate, at the means over its topics.
        A fit gives a point for each topic.
    reference : Corpus or list of str, optional
        The documents on which a fit's coherence is computed.
    """
    figure, (panel,) = create_panels(1, (6, 4.5))
    if isinstance(result, Fit):
        if reference is None:
            raise InputError("The coherence of a fit needs reference, such as the fitted corpus.")
        umass = coherence(result, reference).groupby("topic")["umass"].mean()
        topics = exclusivity(result).join(umass, on="topic")
        _draw_labelled_scores(panel, topics, pd.Series(result.titles).map(truncate_text))
    else:
        table = result.table if isinstance(result, Comparison) else result
        if not isinstance(table, pd.DataFrame) or not {"exclusivity", "chosen"} <= set(table):
            raise InputError("result must be a Fit, or a comparison with the column exclusivity.")
        _draw_candidates(panel, table)
    return finalise_figure(figure)


def _label_candidates(table: pd.DataFrame) -> pd.Series:
    if table["model"].nunique() == 1:
        return table["k"].astype(str)
    return table["model"].map(truncate_text) + ", " + table["k"].astype(str)


def _draw_candidates(panel: Axes, table: pd.DataFrame) -> None:
    for _, rows in table.sort_values("k").groupby("model"):
        panel.plot(rows["umass"], rows["exclusivity"], color=BLUE, lw=0.8, alpha=0.4)
    _draw_labelled_scores(panel, table, _label_candidates(table))
    selected = table[table["chosen"]]
    panel.scatter(selected["umass"], selected["exclusivity"], 130, "none", ec=ORANGE, lw=2)
    panel.set_title("Exclusivity against coherence, by K\n(upper right is better)", size="medium")


def _draw_labelled_scores(panel: Axes, table: pd.DataFrame, labels: pd.Series) -> None:
    panel.scatter(table["umass"], table["exclusivity"], 16, BLUE)
    for label, x, y in zip(labels, table["umass"], table["exclusivity"], strict=True):
        panel.annotate(label, (x, y), (6, 4), textcoords="offset points", size="small")
    panel.margins(0.12)
    panel.set(xlabel="coherence (UMass)", ylabel="exclusivity")
