"""Numbers as spreadsheets display them: with grouping, a decimal comma, a currency or a percent."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from zoo.core.arrays import Floats
from zoo.data.cells import reject_cells
from zoo.data.column_types import ColumnFormat

_CURRENCY_CODES = "USD|EUR|GBP|JPY|CNY|KRW|INR|CHF|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR"
_CURRENCY = rf"[A-Z]{{0,2}}[$¢-¥\u20a0-\u20c0฿]|{_CURRENCY_CODES}|kr\.?|zł|Kč|円|元|원"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<prefix>{_CURRENCY}|%)? ?(?P<inner_sign>[-+(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.])?)(?P<exponent>[eE][-+]?\d+)?"
    rf"(?P<trailing_sign>[-)]?) ?(?P<suffix>{_CURRENCY}|%)?"
)
# By decimal mark. Groups have three digits, or in India two before the last three.
_DIGITS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}([{group}' ])(?:\d{{3}}\1)*\d{{3}}|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!,))"
        rf"(?:[{mark}]\d*)?"
    )
    for mark, group in (".,", ",.")
}
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_PUNCTUATION = str.maketrans("−–‐’٫٪", "---'.%")
_DECIMAL_POINT_CURRENCIES = {"$", "US$", "USD", "£", "GBP", "¥", "JPY", "円", "₩", "원", "₹"}


class NumberReadings(NamedTuple):
    """The value of each distinct cell under either decimal mark, or NaN where it has none."""

    point: Floats
    comma: Floats
    units: np.ndarray  # "%", a currency or ""

    @property
    def is_number(self) -> np.ndarray:
        """Whether each cell is a number under at least one mark."""
        return np.isfinite(self.point) | np.isfinite(self.comma)


def scan_numbers(text: pd.Series) -> NumberReadings:
    """Parse distinct, NFKC-normalised cells under both decimal marks."""
    table = np.array([_scan_number(cell) for cell in text], object).reshape(-1, 3)
    return NumberReadings(table[:, 0].astype(float), table[:, 1].astype(float), table[:, 2])


def _scan_number(text: str) -> tuple[float, float, str]:
    text = text.translate(_PUNCTUATION).removeprefix("'")  # a spreadsheet's text prefix
    signs = ""
    if text.startswith("(") and text.endswith(")"):  # an accounting negative
        text, signs = text[1:-1].strip(), "()"
    if not (match := _NUMBER.fullmatch(text)) or (match["prefix"] and match["suffix"]):
        return np.nan, np.nan, ""
    sign = _SIGNS.get(signs + match["sign"] + match["inner_sign"] + match["trailing_sign"], np.nan)
    unit, values = match["prefix"] or match["suffix"] or "", [np.nan, np.nan]
    for index, (mark, pattern) in enumerate(_DIGITS.items()):
        if pattern.fullmatch(match["digits"]):
            whole, _, fraction = match["digits"].partition(mark)
            if not fraction or fraction.isdecimal():
                plain = f"{re.sub(r'\D', '', whole)}.{fraction}{match['exponent'] or ''}"
                values[index] = sign * float(plain) / (100 if unit == "%" else 1)
    return values[0], values[1], unit


def resolve_numbers(
    cells: pd.Series, codes: np.ndarray, readings: NumberReadings, defaults: ColumnFormat
) -> tuple[Floats, str | None, str | None]:
    """Choose one decimal mark and one unit for a column, and reject cells that contradict them.

    Parameters
    ----------
    cells : Series
        The column, for error messages.
    codes : ndarray
        (document,) index into `readings`.
    defaults : ColumnFormat
        A fitted column's format. Its unit is required, and its decimal mark decides a column such
        as 1.200 and 950, which is otherwise rejected.

    Returns
    -------
    values : ndarray
        (document,), NaN where a cell is not a number.
    decimal_mark : str or None
        "." or ",", or None if no cell has a mark.
    unit : str or None
        "%", a currency or None.
    """
    point, comma, units = (field[codes] for field in readings)
    is_point, is_comma = np.isfinite(point), np.isfinite(comma)
    ambiguous = is_point & is_comma & (point != comma)
    point_count, comma_count = (is_point & ~is_comma).sum(), (is_comma & ~is_point).sum()
    has_comma = np.abs(point[ambiguous]) > np.abs(comma[ambiguous])
    mark = defaults.decimal_mark
    if not defaults.has_thousands_separator and (has_comma != (mark == ",")).any():
        mark = None  # after a fit on 1.5 and 2.25, 1,250 may come from another locale
    if point_count or comma_count:
        mark = "." if point_count >= comma_count else ","
    elif mark is None and ambiguous.any():
        if has_comma.all() and _DECIMAL_POINT_CURRENCIES.issuperset(units[ambiguous]):
            mark = "."
        elif (units[ambiguous] == "%").all() and np.ptp(has_comma.astype(int)) == 0:
            mark = "," if has_comma[0] else "."
        else:
            advice = (
                "No cell shows whether its mark separates decimals or thousands. Save the column "
                "without thousands separators, or with a number of decimals other than three."
            )
            reject_cells(cells, ambiguous, "an unambiguous number", advice)
    values = comma if mark == "," else point
    is_number = is_point | is_comma
    reject_cells(
        cells, is_number & ~np.isfinite(values), f"a number with the decimal mark '{mark}'"
    )
    has_unit = is_number & (units != "")
    if unit := defaults.unit or next(iter(units[has_unit]), None):
        # Beside percentages, a bare 0.3 is a fraction, but a bare 30 could be either.
        bare_percent = (unit == "%") & ~has_unit & (np.abs(values) > 1)
        mismatched = (has_unit & (units != unit)) | bare_percent
        reject_cells(cells, mismatched, f"a number in the column's unit, {unit},")
    return np.where(is_number, values, np.nan), mark, unit
