"""Conversion of plainly numeric text columns, when a table is read."""

import re
from typing import Any

import numpy as np
import pandas as pd

from zoo.data.cells import MISSING_MARKERS

MAX_CODE_COUNT = 30  # with more distinct values than this, 1.10 is a measurement and not a code
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+][0-9]{1,3})?")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_TRAILING_ZERO = re.compile(r".*\.[0-9]+0")


def convert_text_columns(table: pd.DataFrame, skip: Any = ()) -> pd.DataFrame:
    """Strip the cells of text columns, make blanks null, and convert columns of plain numbers.

    A column stays text if `parse_column` could need its spelling, as for 007, 1.10 and 1.200.

    Parameters
    ----------
    table : DataFrame
        Columns that are not text are returned unchanged.
    skip : iterable of str
        Names of further columns to return unchanged.
    """
    converted, skipped = dict(table.items()), set(skip)
    for name, cells in table.items():
        if name in skipped or pd.api.types.infer_dtype(cells) != "string":
            continue
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        text = distinct.astype(str).str.strip().fillna("")
        if (values := _convert_plain_numbers(text)) is None:
            values = text.where(text != "").array
        converted[name] = values.take(codes)
    return pd.DataFrame(converted, index=table.index)


def _convert_plain_numbers(text: pd.Index) -> np.ndarray | None:
    """Return distinct cells as numbers, or None if that would lose information."""
    if not all(
        cell.lower() in MISSING_MARKERS or _PLAIN_NUMBER.fullmatch(cell) for cell in text[:5]
    ):
        return None  # the usual exit, without a pass over the column
    is_plain = np.asarray(text.str.fullmatch(_PLAIN_NUMBER.pattern), bool)
    non_numbers = {cell.lower() for cell in text[~is_plain]}
    if not non_numbers <= (MISSING_MARKERS if is_plain.any() else {""}):
        return None
    present = text[is_plain] if non_numbers else text
    values = present.to_numpy(object).astype(float)
    decimals = present[present.str.contains(".", regex=False)]
    if len(decimals):
        if all(map(_MAYBE_THOUSANDS.fullmatch, decimals)):
            return None
        # A number does not show trailing zeros, which tell the codes 1.1 and 1.10 apart.
        is_code = len(decimals) <= MAX_CODE_COUNT and any(map(_TRAILING_ZERO.fullmatch, decimals))
        distinct_count = len(pd.unique(values))
        if is_code or (distinct_count < len(present) and distinct_count < present.nunique()):
            return None
    elif not non_numbers and (values % 1 == 0).all() and (np.abs(values) < 1e15).all():
        return values.astype(np.int64)
    numbers = np.full(len(text), np.nan)
    numbers[is_plain] = values
    return numbers
