"""The effects of covariates, in percentage points, as rows of a table that is also a plot."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from zoo.reporting.content import ReportContent

MAX_CONTRASTS_PER_COVARIATE = 50
ESTIMATE_COLUMNS = ["mean", "lower", "upper"]


class Contrast(NamedTuple):
    """Two values of a covariate, and their rows of `effects` by descending difference.

    Attributes
    ----------
    ticks : list of float
        Of the plot's axis, from its start to its end.
    digits : int
        The number of decimals in the table.
    mean_width : float
        Of the intervals, or 0 if there are none.
    """

    at: Any
    against: Any
    rows: list[dict[Any, Any]]
    ticks: list[float]
    digits: int
    mean_width: float


class CovariateView(NamedTuple):
    """A covariate's contrasts."""

    name: str
    contrasts: list[Contrast]
    omitted_count: int
    has_intervals: bool
    has_sign_agreement: bool


def get_effects_in_points(content: ReportContent) -> pd.DataFrame | None:
    """Return the displayed topics' effects in percentage points, in the formula's order."""
    if "effects" not in content.fit.model.tables:
        return None
    table = content.select_displayed_rows(content.get_table("effects"))
    table[ESTIMATE_COLUMNS] *= 100
    formula = str(getattr(content.fit.unmerged.model, "covariates", ""))
    table = table.sort_values("covariate", key=lambda names: names.map(formula.find), kind="stable")
    return table.dropna(subset="mean")


def build_covariate_views(content: ReportContent) -> list[CovariateView]:
    """Return a view for each covariate of the fit, if it has any."""
    table, views = get_effects_in_points(content), []
    for name, effects in () if table is None else table.groupby("covariate", sort=False):
        groups = list(effects.groupby(["at", "against"], sort=False))
        displayed = groups[:MAX_CONTRASTS_PER_COVARIATE]
        view = CovariateView(
            name=str(name),
            contrasts=[_build_contrast(at, against, rows) for (at, against), rows in displayed],
            omitted_count=len(groups) - len(displayed),
            has_intervals=bool(effects["upper"].notna().any()),
            has_sign_agreement="sign_agreement" in effects,
        )
        views.append(view)
    return views


def _build_contrast(at: Any, against: Any, table: pd.DataFrame) -> Contrast:
    values = table[ESTIMATE_COLUMNS].to_numpy()
    start, end = np.nanmin(values, initial=-0.01), np.nanmax(values, initial=0.01)
    return Contrast(
        at,
        against,
        rows=table.sort_values("mean", ascending=False).to_dict("records"),
        ticks=np.round(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(start, end), 9).tolist(),
        digits=1 if end - start > 2 else 2,
        mean_width=(table["upper"] - table["lower"]).fillna(0).mean(),
    )
