"""The table that every reader returns, and look-up of its columns."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from decimal import Decimal
from typing import Any

import pandas as pd

from zoo.core.errors import InputError
from zoo.data.cells import MISSING_MARKERS

ROW_NAMES = "column 1"  # an unnamed first column: the index of pandas, or the row names of R
INTEGER_OR_BLANK = re.compile(r"(?:0|-?[1-9][0-9]{0,14})?")
SURROGATE = re.compile("[\ud800-\udfff]")  # unpaired, so it cannot be encoded

# Whether a list of column names includes those that the caller needs.
type HeaderPredicate = Callable[[list[str]], bool] | None


class FloatText(str):
    """The spelling of a cell that its format declares a float, so that 1.200 is not ambiguous."""


@dataclass
class Table:
    """The rows of a file.

    Attributes
    ----------
    frame : DataFrame
        Cells as text, with "" for a blank, except where the format declares a column's type.
    notices : list[str]
        Sentences for the user on what was skipped or truncated.
    text_column, id_column : str or None
        The defaults of `text` and `id`, if the format defines them.
    """

    frame: pd.DataFrame
    notices: list[str] = field(default_factory=list)
    text_column: str | None = None
    id_column: str | None = None


def fold_name(name: object) -> str:
    """Return a column name without surrounding whitespace or letter case."""
    return str(name).strip().casefold()


def find_column(columns: Iterable[Any], *names: str) -> Any:
    """Return the first of `names` in `columns`, as spelt there, or None. An exact match wins."""
    labels = list(columns)
    for name in names:
        if name in labels:
            return name
        folded_name = fold_name(name)
        if matches := [label for label in labels if fold_name(label) == folded_name]:
            return matches[0]
    return None


def require_column(table: pd.DataFrame, name: str) -> Any:
    """Return the column's name as `table` spells it, or raise InputError."""
    if (column := find_column(table.columns, name)) is None:
        column_names = ", ".join(map(str, table.columns)) or "none"
        raise InputError(f"There is no column '{name}'. The columns are: {column_names}.")
    return column


def parse_ids(column: pd.Series) -> pd.Index:
    """Return ids as typed: integers if every one is a plain integer, and otherwise text."""
    cells = column.astype(str).str.strip().mask(column.isna(), "")
    if (blank := (cells == "").to_numpy()).any():
        raise InputError(f"Column '{column.name}' is blank in data row {blank.argmax() + 1}.")
    is_integer = cells.str.fullmatch(r"0|[1-9][0-9]{0,17}").all()
    return pd.Index(cells.astype("int64") if is_integer else cells)


def index_by_row_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Move an unnamed first column to the index, if it has a distinct value in every row.

    Consecutive row numbers from 0 or 1 carry no information, and are dropped.
    """
    if list(frame.columns[:1]) not in ([ROW_NAMES], ["Unnamed: 0"]):
        return frame
    column = frame.iloc[:, 0]
    if (column.astype(str).str.strip() == "").any() or (ids := parse_ids(column)).has_duplicates:
        return frame
    if any(ids.equals(pd.RangeIndex(start, start + len(ids))) for start in (0, 1)):
        return frame.iloc[:, 1:]
    return frame.iloc[:, 1:].set_axis(ids.rename(None))


def format_csv_cell(value: Any) -> str:
    """Return a value as a CSV file would spell it. Lists and mappings become JSON."""
    if isinstance(value, bytes):
        value = value.decode()
    elif isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str):
        return value if value.isascii() else SURROGATE.sub("\ufffd", value)
    if pd.isna(value):
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return FloatText(value) if isinstance(value, float | Decimal) else str(value)


def build_column(cells: Sequence[str]) -> pd.Series:
    """Return floats if some cells are `FloatText` and the rest integers or missing, else text."""
    if FloatText in set(map(type, cells)):
        numbers = []
        for cell in cells:
            if isinstance(cell, FloatText) or INTEGER_OR_BLANK.fullmatch(cell):
                numbers.append(float(cell or "nan"))
            elif cell.strip().lower() in MISSING_MARKERS:
                numbers.append(float("nan"))
            else:
                break
        else:
            return pd.Series(numbers)
    return pd.Series(cells, dtype=str)
