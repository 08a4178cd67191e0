"""Documents' times, as numbers or dates, grouped into periods."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from zoo.core.arrays import Floats, Ints
from zoo.core.errors import InputError
from zoo.data.cells import reject_cells
from zoo.data.column_types import TIME_TYPES, Column, ColumnFormat
from zoo.data.columns import parse_column

MAX_PERIODS = 1000
MAX_DEFAULT_PERIODS = 30  # dates take the finest unit that gives no more than this
# Each unit as NumPy's unit and a multiple of it.
UNITS = {
    "day": ("D", 1),
    "week": ("D", 7),
    "month": ("M", 1),
    "quarter": ("M", 3),
    "year": ("Y", 1),
}
CALENDAR_SPAN = re.compile(rf"([1-9]\d{{0,5}})?\s*({'|'.join(UNITS)})s?")


@dataclass(frozen=True)
class Periods:
    """Consecutive intervals of time."""

    edges: Floats  # period t runs from edges[t] to just before edges[t + 1]; dates are in days
    is_dated: bool

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def labels(self) -> Any:
        """The start of each period."""
        starts = self.edges[:-1]
        if self.is_dated:
            return starts.astype(np.int64).astype("M8[D]").astype(str).astype(object)
        return starts.astype(np.int64) if (starts == np.round(starts)).all() else starts

    @property
    def elapsed(self) -> Floats:
        """(period - 1,) distances between consecutive midpoints, in units of the mean width."""
        widths = np.diff(self.edges)
        return (widths[1:] + widths[:-1]) / 2 / widths.mean()

    def find_indices(self, times: Floats) -> Ints:
        """Return the index of each time's period, or of the nearest if it is outside them."""
        return np.clip(np.searchsorted(self.edges, times, side="right") - 1, 0, len(self) - 1)

    def append_periods(self, count: int) -> Periods:
        """Return these periods and `count` more, each as long as the last."""
        ends = self.edges[-2:].astype(np.int64).astype("M8[D]")
        steps = np.arange(1, count + 1)
        if (
            self.is_dated
            and ((months := ends.astype("M8[M]")) == ends).all()
            and self._is_monthly()
        ):
            new_edges = _convert_to_days(months[1] + steps * (months[1] - months[0]))
        else:
            new_edges = self.edges[-1] + steps * (self.edges[-1] - self.edges[-2])
        return Periods(np.append(self.edges, np.round(new_edges, 10)), self.is_dated)

    def _is_monthly(self) -> bool:
        days = self.edges.astype(np.int64).astype("M8[D]")
        return bool((days.astype("M8[M]") == days).all())


def parse_times(cells: pd.Series, period: Any, date_order: str | None) -> Column:
    """Parse a time column as numbers or dates, whichever `period` applies to.

    A calendar unit makes dates of years such as 1790. A numeric width or numeric edges leave
    Unix times and spreadsheet serials as numbers.
    """
    if CALENDAR_SPAN.fullmatch(str(period).strip().lower()):
        return parse_column(cells, "date", date_order=date_order)
    times = parse_column(cells, *TIME_TYPES, date_order=date_order)
    is_numeric = pd.to_numeric(_split_edges(period), errors="coerce").notna().all()
    return parse_column(cells, "number") if times.format.date_unit and is_numeric else times


def group_times(times: Column, period: Any) -> tuple[Periods, Ints]:
    """Group a column from `parse_times` into periods. A missing time is rejected.

    Parameters
    ----------
    period : float, str, sequence or None
        None, a width, a calendar span such as "5 years", or edges.

    Returns
    -------
    periods : Periods
        Those that cover the times, empty ones included.
    indices : ndarray
        (document,) index of each time's period.
    """
    cells, values = times.cells, times.require_complete("a time").values
    dated = times.format.type == "date"
    if np.ndim(period) or "," in str(period):
        edges = parse_edges(period, "period", times.format)
        if len(edges) < 2 or (np.diff(edges) <= 0).any():
            raise InputError("period must list at least two edges, in increasing order.")
        reject_cells(
            cells, (values < edges[0]) | (values >= edges[-1]), "a time within the periods"
        )
    elif span := CALENDAR_SPAN.fullmatch(str(period).strip().lower()):
        edges = _make_calendar_edges(values, span[2], int(span[1] or 1))
    elif dated and period is None:
        for unit in ("day", "week", "month", "year"):
            if len(edges := _make_calendar_edges(values, unit, 1)) <= MAX_DEFAULT_PERIODS + 1:
                break
    elif dated:
        raise InputError(f"period must be such as 'month' or '5 years' for dates, not {period!r}.")
    else:
        if period is None:
            reject_cells(cells, values != np.round(values), "an integer, or else a period,")
        edges = _make_uniform_edges(values, period)
    _check_period_count(len(edges) - 1)
    periods = Periods(edges, dated)
    return periods, periods.find_indices(values)


def parse_edges(edges: Any, setting: str, like: ColumnFormat) -> Floats:
    """Parse the list or comma-separated times of `setting` in the time column's format."""
    cells = _split_edges(edges).rename(setting)
    return (
        parse_column(cells, like=replace(like, decimal_mark=".")).require_complete("a time").values
    )


def _split_edges(edges: Any) -> pd.Series:
    return pd.Series(list(edges) if np.ndim(edges) else str(edges).split(","))


def _make_uniform_edges(times: Floats, period: Any) -> Floats:
    width = float(pd.to_numeric(1 if period is None else period, errors="coerce"))
    if not 0 < width < np.inf:
        raise InputError(f"period must be above 0, or such as 'month' for dates, not {period!r}.")
    count = np.floor(np.round(np.ptp(times) / width, 9)) + 1
    _check_period_count(count)
    return np.round(times.min() + width * np.arange(count + 1), 10)


def _make_calendar_edges(days: Floats, unit: str, multiple: int) -> Floats:
    base, size = UNITS[unit]
    ends = np.array([days.min(), days.max()], np.int64).astype("M8[D]").astype(f"M8[{base}]")
    first, last = ends.astype(np.int64)
    # Weeks start on a Monday, as 5 January 1970 was, and quarters in January.
    first -= (first - 4 * (unit == "week")) % size
    step = size * multiple
    return _convert_to_days(np.arange(first, last + step + 1, step).astype(f"M8[{base}]"))


def _check_period_count(count: float) -> None:
    if count > MAX_PERIODS:
        raise InputError(
            f"These times span {count:,.0f} periods, and the limit is {MAX_PERIODS:,}. "
            "Set a longer period: a number, or for dates a unit such as 'month'."
        )


def _convert_to_days(dates: Any) -> Floats:
    return np.asarray(dates).astype("M8[D]").astype(np.int64).astype(float)
