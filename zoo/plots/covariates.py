"""Plots of expected topic shares along a numeric covariate."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from zoo.core.errors import InputError
from zoo.data.covariates import Covariates
from zoo.data.tables import require_column
from zoo.plots.style import require_extra
from zoo.plots.time_series import MAX_LINES, shares
from zoo.results.fit import Fit
from zoo.results.survey_weights import get_survey_weights

GRID_POINT_COUNT = 50
MAX_DEFAULT_PLOTS, MAX_DEFAULT_LINES = 3, 4


def expected_shares(
    fit: Fit,
    along: str,
    by: str | None = None,
    topics: Sequence[Any] | None = None,
    share_axes: bool = False,
) -> Figure:
    """Plot each topic's expected share over the fitted range of a covariate, with 90% bands.

    Parameters
    ----------
    fit : Fit
        A fit of a model with covariates.
    along : str
        A covariate of numbers or dates.
    by : str, optional
        Another covariate. It gets a line for each level, or for its lower and upper quartiles.
    topics : sequence, optional
        Topic ids. By default, the 100 largest topics.
    share_axes : bool
        Whether all panels have the same scale.
    """
    return shares(fit, compute_curves(fit, along, by), topics, share_axes)


def compute_curves(fit: Fit, along: str, by: str | None = None) -> pd.DataFrame:
    """Return the table of `fit.expected_shares` that `expected_shares` plots."""
    require_extra(fit, "expected_shares")
    covariates = _load_covariates(fit)
    along = require_column(covariates.design.table, along)
    if along in covariates.design.levels:
        raise InputError(
            f"along must be a covariate of numbers or dates, and '{along}' has levels."
        )
    is_included = get_survey_weights(fit) > 0
    at: dict[str, Any] = {along: covariates.build_grid(along, GRID_POINT_COUNT, is_included)}
    if by is not None:
        if (by := require_column(covariates.design.table, by)) == along:
            raise InputError(f"along and by must be different covariates, and both are '{by}'.")
        at[by] = covariates.get_default_cases(by, is_included)[1]
    table: pd.DataFrame = fit.expected_shares(at)
    return table


def list_default_curves(fit: Fit) -> list[tuple[str, str | None]]:
    """Return the arguments `along` and `by` of each plot that a report shows.

    `along` has over 2 distinct values, and `by` is the first covariate with few levels, if any.
    """
    if not _has_covariates(fit):
        return []
    design, by = (
        _load_covariates(fit).design,
        next(iter(list_factors(fit, MAX_DEFAULT_LINES)), None),
    )
    numbers = design.table.drop(columns=list(design.levels))
    return [(name, by) for name in numbers if numbers[name].nunique() > 2][:MAX_DEFAULT_PLOTS]


def list_factors(fit: Fit, max_level_count: int = MAX_LINES) -> list[str]:
    """Return the fit's categorical covariates that have at most `max_level_count` levels."""
    if not _has_covariates(fit):
        return []
    levels = _load_covariates(fit).design.levels
    return [name for name in levels if len(levels[name]) <= max_level_count]


def _has_covariates(fit: Fit) -> bool:
    return "expected_shares" in fit.model.extras and "effects" in fit.model.tables


def _load_covariates(fit: Fit) -> Covariates:
    model: Any = fit.unmerged.model
    return Covariates.from_record(fit.record, model.covariates)
