"""The results with which the report opens: the clearest findings, and the caveats."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from zoo.inference.diagnostics import describe_duplicates, diagnose_fit
from zoo.reporting.content import ReportContent
from zoo.reporting.parts.effects import get_effects_in_points
from zoo.results.fit import Fit

MAX_COVARIATES = MAX_LEVELS = WORDS_PER_LEVEL = 3
ERROR_RATE = 0.1  # of each interval, and of each family of comparisons
MIN_CHANGE = 0.01  # of a share over time

type Row = dict[Any, Any]


class Wording(NamedTuple):
    """The topic with the most words that some level clearly favours, and a few for each level."""

    topic_index: int | None
    words_by_level: dict[Any, list[str]]


class Findings(NamedTuple):
    """Rows of the tables of results, each with a `topic_index`.

    Attributes
    ----------
    effects : dict
        By covariate, up to two rows of one contrast, one of each sign, in percentage points.
    changes : list of dict or None
        The largest rise and the largest fall of a share, from `early` to `late`. None without a
        trend.
    period_ranges : tuple
        The labels of the first and last of the early periods, and of the late ones.
    pairs : list of dict or None
        The most correlated pair of topics. None without correlations.
    wording : Wording or None
        None without a content covariate.
    """

    effects: dict[str, list[Row]]
    changes: list[Row] | None
    period_ranges: tuple[Any, ...]
    pairs: list[Row] | None
    wording: Wording | None


def select_findings(content: ReportContent) -> Findings:
    """Select the main effects, changes over time, correlation and wording."""
    effects, pairs = {}, None
    if (table := get_effects_in_points(content)) is not None:
        for name, rows in list(table.groupby("covariate", sort=False))[:MAX_COVARIATES]:
            clear = rank_clear_rows(rows)
            # A rare level's effect is often an extrapolation, so the most precise contrast leads.
            widths = (
                (rows["upper"] - rows["lower"]).groupby(rows["at"], sort=False).transform("mean")
            )
            levels = rows["at"][widths[clear.index].sort_values(kind="stable").index[:1]]
            effects[str(name)] = _select_each_sign(clear[clear["at"].isin(levels)])
    if content.topic_pairs is not None:
        neutral = content.topic_pairs["neutral"].iloc[0]
        clear = rank_clear_rows(content.topic_pairs, neutral)
        pairs = clear[clear["mean"] > neutral].nlargest(1, "mean").to_dict("records")
    return Findings(effects, *_select_changes(content), pairs, _select_wording(content))


def list_caveats(fit: Fit) -> list[str]:
    """Return the parts of the verdict that concern the model, and not the inference method."""
    caveats = [
        fit.diagnostics.verdict.replace(diagnose_fit(fit).verdict, "").strip(),  # the model's own
        str(fit.record["caveat"].item()) if "caveat" in fit.record else "",
        describe_duplicates(fit),
    ]
    return list(filter(None, caveats))


def rank_clear_rows(
    table: pd.DataFrame, null_value: float = 0, comparison_count: int = 0
) -> pd.DataFrame:
    """Return the rows whose 90% interval excludes `null_value` after a Bonferroni correction.

    The correction is for `comparison_count`, or else the row count, and widens each interval as a
    normal one would be. Rows are in descending order of the distance from `null_value` to that
    interval. If no row has an interval, the distance is to the mean.
    """
    differences = table["mean"] - null_value
    half_widths = (table["mean"] - table["lower"]).where(
        differences > 0, table["upper"] - table["mean"]
    )
    if half_widths.isna().all():
        half_widths = half_widths.fillna(0)
    widening = special.ndtri(ERROR_RATE / 2 / (comparison_count or len(table))) / special.ndtri(
        ERROR_RATE / 2
    )
    distances = differences.abs() - widening * half_widths
    return table.loc[distances[distances > 0].sort_values(ascending=False).index]


def _select_each_sign(ranked: pd.DataFrame) -> list[Row]:
    """Return the first row with a positive mean and the first with a negative one, in order."""
    return ranked[~np.sign(ranked["mean"]).duplicated()].to_dict("records")


def _select_wording(content: ReportContent) -> Wording | None:
    if (table := content.content_words) is None:
        return None
    # The listed words are the extremes of a comparison of every word.
    clear = rank_clear_rows(
        table, comparison_count=len(content.fit.vocab) * len(content.displayed_topics)
    )
    if (clear := clear[clear["mean"] > 0].sort_index()).empty:
        return Wording(None, {})
    topic_index = clear["topic_index"].value_counts().index[0]
    levels = list(clear[clear["topic_index"] == topic_index].groupby("level", sort=False)["word"])
    words = {level: words.tolist()[:WORDS_PER_LEVEL] for level, words in levels[:MAX_LEVELS]}
    return Wording(topic_index, words)


def _select_changes(content: ReportContent) -> tuple[list[Row] | None, tuple[Any, ...]]:
    """Compare each topic's mean share over the first third of the periods with the last third's."""
    if content.trends is None:
        return None, ()
    table = content.select_displayed_rows(content.trends).dropna(subset="mean")
    if table["upper"].notna().any():
        table = table[table["upper"].notna().groupby(table["time"]).transform("any")]
    if len(times := table["time"].drop_duplicates().tolist()) < 2:
        return None, ()
    count = max(len(times) // 3, 1)
    table["squared_half_width"] = ((table["upper"] - table["lower"]) / 2) ** 2
    early, late = (
        table[table["time"].isin(part)]
        .groupby("topic_index")[["mean", "squared_half_width"]]
        .mean()
        for part in (times[:count], times[-count:])
    )
    change = late["mean"] - early["mean"]
    half_width = np.sqrt((early["squared_half_width"] + late["squared_half_width"]) / count)
    estimates = {"mean": change, "lower": change - half_width, "upper": change + half_width}
    changes = pd.DataFrame(estimates | {"early": early["mean"], "late": late["mean"]})
    clear = rank_clear_rows(changes.reset_index())
    period_ranges = times[0], times[count - 1], times[-count], times[-1]
    return _select_each_sign(clear[clear["mean"].abs() >= MIN_CHANGE]), period_ranges
