"""Documents' times, as numbers or dates, rescaled to the unit interval."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from zoo.core.arrays import Floats
from zoo.core.errors import InputError
from zoo.data.cells import reject_cells
from zoo.data.column_types import TIME_TYPES, Column
from zoo.data.columns import parse_column
from zoo.data.dates import UNIX_UNITS
from zoo.data.periods import parse_edges

BOUNDARY_MARGIN = 1e-9  # a Beta density may be infinite at 0 and 1


def parse_continuous_times(cells: pd.Series, date_order: str | None) -> Column:
    """Parse a time column. Unix times stay numbers, as a date would drop their seconds."""
    times = parse_column(cells, *TIME_TYPES, date_order=date_order)
    return parse_column(cells, "number") if times.format.date_unit in UNIX_UNITS else times


@dataclass(frozen=True)
class Timeline:
    """The range of times that maps to the unit interval."""

    ends: Floats  # dates are in days since 1970
    is_dated: bool

    @classmethod
    def from_times(cls, column: Column, span: Any) -> tuple[Timeline, Floats]:
        """Return the timeline of a time column, and each document's position in (0, 1).

        Parameters
        ----------
        column : Column
            A missing time is rejected.
        span : str, sequence or None
            The start and the end, or None for just beyond the first and last times.
        """
        cells, times = column.cells, column.require_complete("a time").values
        dated = column.format.type == "date"
        if span is None:
            if len(distinct := np.unique(times)) < 2:
                raise InputError(f"Column '{cells.name}' needs at least two different times.")
            # Half the mean gap, so that the first and last times have intervals like the others.
            ends = distinct[[0, -1]] + np.array([-0.5, 0.5]) * np.ptp(times) / (len(distinct) - 1)
        else:
            ends = parse_edges(span, "span", column.format)
            if len(ends) != 2 or ends[0] >= ends[1]:
                raise InputError("span must give a start and a later end.")
            reject_cells(cells, (times < ends[0]) | (times > ends[1]), "a time within the span")
            ends = ends + np.array([-0.5, 0.5]) * dated  # whole days
            reject_cells(cells, np.isin(times, ends), "a time strictly inside the span")
        positions = (times - ends[0]) / (ends[1] - ends[0])
        return cls(ends, dated), positions.clip(BOUNDARY_MARGIN, 1 - BOUNDARY_MARGIN)

    @property
    def length(self) -> float:
        """The distance between the ends, in days for dates."""
        return float(self.ends[1] - self.ends[0])

    def to_times(self, positions: Floats) -> Any:
        """Return the numbers, or the dates, at `positions` in the unit interval."""
        times = self.ends[0] + positions * self.length
        return np.round(times).astype(np.int64).astype("M8[D]") if self.is_dated else times
