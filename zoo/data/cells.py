"""Cell-level rules that every column type shares: text form, missing values, case folding."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from zoo.core.errors import InputError

# In lower case. They are what R, pandas, Excel, SPSS, Stata, SAS and SQL exports write.
MISSING_MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "#null!", "\\n", "."}
)
# Missing among numbers, dates and booleans, but a word among categories and labels.
NONE = "none"
LIST_TYPES = list, tuple, set, frozenset, np.ndarray, pd.Index, pd.Series


def format_cell(cell: Any) -> str:
    """Return a scalar as text with single spaces: "" for a null, and "3" for the float 3.0."""
    if not isinstance(cell, str):
        if pd.isna(cell) is True:
            return ""
        if isinstance(cell, float | np.floating) and cell.is_integer():
            cell = int(cell)
    return " ".join(str(cell).split())


def factorize_text(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Encode a column so that each distinct cell is parsed once.

    Returns
    -------
    codes : ndarray
        (document,) index into `text`.
    text : Series
        The distinct cells, as `format_cell` gives them.
    """
    if cells.dtype == object:  # lists are unhashable, and True would equal 1
        cells = pd.Series([format_cell(cell) for cell in cells], dtype=object)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return codes, pd.Series([format_cell(cell) for cell in distinct], dtype=object)


def fold_label(label: str) -> str:
    """Return the key under which spellings of one label are equal."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return key.removesuffix(".") if key[-2:-1].isalpha() else key  # "Inc." is "Inc"


def reject_cells(cells: pd.Series, invalid: Any, expected: str, advice: str = "") -> None:
    """Raise an InputError that names the column, document and value of the first invalid cell.

    Parameters
    ----------
    cells : Series
        The column, indexed by document id.
    invalid : array_like of bool
        (document,) boolean mask; nothing is raised if it is all False.
    expected : str
        A noun phrase for a valid value, such as "a number".
    advice : str
        A sentence to append.
    """
    if np.any(invalid):
        row = int(np.argmax(invalid))
        text = format_cell(cells.iloc[row])
        content = f"holds '{text[:80]}'" if text else "is blank"
        raise InputError(
            f"Column '{cells.name}' {content} for document {cells.index[row]}, "
            f"where {expected} is needed. {advice}".strip()
        )
