"""The types of metadata columns, and the values that the parser returns."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from zoo.data.cells import reject_cells

type ColumnType = Literal["number", "date", "boolean", "category", "labels", "identifier"]

SCALAR_TYPES: tuple[ColumnType, ...] = "number", "date", "boolean", "category"
TIME_TYPES: tuple[ColumnType, ...] = "number", "date"


@dataclass(frozen=True)
class ColumnFormat:
    """The choices that the parser made for a column, which a fit stores for new documents.

    Attributes
    ----------
    type : ColumnType
        The column's type.
    decimal_mark : str or None
        "." or ",", if a number showed it.
    date_order : str or None
        "dmy", "mdy" or "ymd", if it was given or a date showed it.
    date_unit : str or None
        For numeric dates: "s", "ms", "us", "ns" (Unix times) or "serial".
    levels : tuple[str, ...]
        The ordered levels of a category or labels; a boolean's false and true spellings.
    separator : str or None
        The separator between labels.
    unit : str or None
        "%" or a currency, if a number had one.
    has_thousands_separator : bool
        Whether a number had one.
    """

    type: ColumnType
    decimal_mark: str | None = None
    date_order: str | None = None
    date_unit: str | None = None
    levels: tuple[str, ...] = ()
    separator: str | None = None
    unit: str | None = None
    has_thousands_separator: bool = False


@dataclass(frozen=True, eq=False)
class Column:
    """A parsed column.

    Attributes
    ----------
    cells : Series
        The input, indexed by document id.
    values : ndarray or Categorical
        (document,) floats with NaN for a number, a boolean (0 or 1) or a date (whole days since
        1970); a Categorical for a category or an identifier; for labels, lists or None.
    format : ColumnFormat
        The parser's choices.
    """

    cells: pd.Series
    values: Any
    format: ColumnFormat

    @property
    def missing(self) -> np.ndarray:
        """(document,) mask of the missing values."""
        return np.asarray(pd.isna(self.values))

    def require_complete(self, expected: str) -> Column:
        """Return the column, or raise an InputError at its first missing value.

        Parameters
        ----------
        expected : str
            A noun phrase for the message, such as "a covariate".
        """
        if (missing := self.missing).any():
            cell, advice = self.cells.iloc[missing.argmax()], ""
            if isinstance(cell, str) and cell.strip():
                advice = f"'{cell.strip()}' marks a missing value."
                if self.format.type in ("category", "identifier"):
                    advice += " If it is a real value, rename it or pass a pandas Categorical."
            reject_cells(self.cells, missing, expected, advice)
        return self
