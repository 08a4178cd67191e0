"""Calendar dates from text and from numbers, as days since 1970.

Every accepted spelling is listed here. `pandas.to_datetime(format="mixed")` is not used, because
it swaps the day and the month when the requested order fails, and fills in absent fields.
"""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from zoo.core.arrays import Floats
from zoo.core.errors import InputError
from zoo.data.cells import reject_cells

DATE_ORDERS = "dmy", "mdy", "ymd"
CENTURY_PIVOT = 40  # two-digit years run from 1940 to 2039
UNIX_UNITS = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}  # per second
SERIAL = "serial"  # days since 30 December 1899, as spreadsheets count them
_UNIX_RANGE = 1e8, 4.2e9  # seconds: 1973 to 2103
_SERIAL_RANGE = 26_000, 60_000  # 1971 to 2064; R's, SAS's and Stata's day counts are lower
_SERIAL_OF_1970, _ORDINAL_OF_1970, _SECONDS_PER_DAY = 25_569, date(1970, 1, 1).toordinal(), 86_400
_MAX_LENGTH = 100
_PLACEHOLDER_YEAR = 9999  # databases write 9999-12-31 for "no end date"

_MONTH_NAMES = (  # English, German, French, Spanish, Portuguese, Italian and Dutch
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
)
_MONTHS = {
    name[:length]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for length in (3, 4, None)
    if name[:length] != "jui"  # juin or juillet
} | {"mrz": 3, "mrt": 3}  # the German and Dutch abbreviations that are not prefixes
_WEEKDAY_NAMES = (  # the other languages, in full only, as "mar" is also a month
    "montag dienstag mittwoch donnerstag freitag samstag sonntag "
    "lundi mardi mercredi jeudi vendredi samedi dimanche "
    "lunes martes miércoles jueves viernes sábado domingo "
    "segunda-feira terça-feira quarta-feira quinta-feira sexta-feira "
    "lunedì martedì mercoledì giovedì venerdì sabato domenica "
    "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag"
)
_MERIDIEM = r"[ap]\.? ?m\b\.?"
_ZONE = r"(?: ?(?:z|ut|utc|gmt|msk|[a-z]{1,3}[sd]?t)\b)?(?: ?[-+]\d\d?(?::?\d\d)?\b)?"
_CLOCK = re.compile(
    r"(?:(?<=\d)[t_:]|,? (?:at |- |午前|午後|오전 |오후 )?|^)"
    rf"(?:\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?{_MERIDIEM})?|\d\d? ?{_MERIDIEM}"
    rf"|(?<=\d{{8}}t)\d{{4,6}}|(?<=\d )\d\d?[.h]\d\d(?:\.\d\d)?$)"
    rf"{_ZONE}(?: uhr| utc| \([a-z ]+\)| ?\[?[a-z]+/[a-z_]+\]?)?"
)
_IGNORED_TOKENS = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b[.,]?|(?:of|de)\b)"
    r"|(?<=\d)(?:st|nd|rd|th|er)\b|\([月火水木金土日]\)|·"
    rf"|^(?:{_WEEKDAY_NAMES.replace(' ', '|')})\b"
)
_YEAR, _ANY_YEAR = r"(?P<year>\d{4})", r"'?(?P<year>\d{4}|\d\d)"
_MONTH, _NAME, _DAY = r"(?P<month>\d\d?)", r"(?P<name>[a-zà-ÿ]{3,10})", r"(?P<day>\d\d?)"
_DELIMITER, _GAP = r"(?: ?[./-] ?| )", r"[ ,./-]*"
_UNAMBIGUOUS = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}{_DELIMITER}{_MONTH}{_DELIMITER}{_DAY}",
        rf"{_YEAR} ?[年년] ?(?:{_MONTH} ?[月월] ?(?:{_DAY} ?[日일]?)?)?",
        rf"{_YEAR}(?:[/m-]|\.(?=\d\d)){_MONTH}",
        rf"{_MONTH}[./-]{_YEAR}",
        # yyyy, and yyyymm with optional dd and hhmm or hhmmss
        rf"{_YEAR}(?:\.0)?",
        r"(?P<year>(?:1[6-9]|20)\d\d)(?P<month>\d\d)(?:(?P<day>\d\d)(?:\d{4}|\d{6})?)?(?:\.0)?",
        rf"{_DAY}{_GAP}{_NAME}{_GAP}{_ANY_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}[ ,./-]+{_ANY_YEAR}",
        rf"{_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY})?",
        rf"{_NAME}(?:{_GAP}(?=\d{{4}})|-| ?(?=')){_ANY_YEAR}",  # not "jan 21", which has no year
        rf"{_YEAR}{_GAP}q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4]){_GAP}{_ANY_YEAR}",
        rf"(?P<quarter>[1-4])q{_GAP}{_ANY_YEAR}",
        rf"{_YEAR}{_GAP}h(?P<half>[12])",
        rf"{_YEAR}-?w(?P<week>\d\d?)",
        rf"{_YEAR} {_NAME}-[a-z]{{3}}",  # MEDLINE's range of months
    )
]
_YEAR_RANGE = re.compile(r"(\d{4})[-/](\d\d)")
_THREE_NUMBERS = re.compile(r"(\d\d?) ?([./-]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)")


class DateReadings(NamedTuple):
    """The day of each distinct cell under each of `DATE_ORDERS`, or NaN where it has none."""

    days: Floats  # (cell, order)
    needs_order: np.ndarray  # whether the cell is three numbers, as in 03/04/2020
    has_short_year: np.ndarray

    @property
    def is_date(self) -> np.ndarray:
        """Whether each cell is a date under at least one order."""
        return np.isfinite(self.days).any(axis=1)


def scan_dates(text: pd.Series) -> DateReadings:
    """Parse distinct, NFKC-normalised cells under every date order.

    The clock time and its zone are dropped, so a date stays the day on which it was written.
    """
    dates = [_CLOCK.sub(" ", cell.lower()) if len(cell) <= _MAX_LENGTH else "" for cell in text]
    codes, distinct = pd.factorize(np.array(dates, object))
    table = np.array([_scan_date(cell) for cell in distinct], float).reshape(-1, 5)[codes]
    return DateReadings(table[:, :3], table[:, 3] > 0, table[:, 4] > 0)


def _scan_date(text: str) -> tuple[float, ...]:
    text = " ".join(_IGNORED_TOKENS.sub("", text).split()).strip(" ,.'").rstrip("/")
    if match := _THREE_NUMBERS.fullmatch(text):
        first, _, second, last = match.groups()
        year_first = _compute_epoch_days(first, second, last) if len(first) == len(last) else np.nan
        days = (
            _compute_epoch_days(last, second, first),
            _compute_epoch_days(last, first, second),
            year_first,
        )
        return *days, True, len(last) == 2
    for pattern in _UNAMBIGUOUS:
        if match := pattern.fullmatch(text):
            fields = {name: value for name, value in match.groupdict().items() if value}
            month = _MONTHS.get(fields["name"], 0) if "name" in fields else fields.get("month", 1)
            if "quarter" in fields:
                month = 3 * int(fields["quarter"]) - 2
            elif "half" in fields:
                month = 6 * int(fields["half"]) - 5
            day = _compute_epoch_days(
                fields["year"], month, fields.get("day", 1), fields.get("week")
            )
            return day, day, day, False, len(fields["year"]) == 2
    return np.nan, np.nan, np.nan, False, False


def _compute_epoch_days(
    year: str, month: str | int, day: str | int, week: str | None = None
) -> float:
    full_year = int(year)
    if len(year) == 2:
        full_year += 2000 if full_year < CENTURY_PIVOT else 1900
    if full_year == _PLACEHOLDER_YEAR:
        return np.nan
    with suppress(ValueError):  # no such date
        if week:
            return date.fromisocalendar(full_year, int(week), 1).toordinal() - _ORDINAL_OF_1970
        return date(full_year, int(month), int(day)).toordinal() - _ORDINAL_OF_1970
    return np.nan


def are_year_ranges(text: pd.Series) -> bool:
    """Return whether several distinct cells are all academic years, as 2009-10 and 2010-11 are."""
    matches = (_YEAR_RANGE.fullmatch(cell) for cell in text)
    return len(text) > 1 and all(
        match and (int(match[1]) + 1) % 100 == int(match[2]) for match in matches
    )


def resolve_dates(
    cells: pd.Series, codes: np.ndarray, readings: DateReadings, date_order: str | None
) -> tuple[Floats, str | None]:
    """Apply one date order to a column, and reject the cells that contradict it.

    Parameters
    ----------
    cells : Series
        The column, for error messages.
    codes : ndarray
        (document,) index into `readings`.
    date_order : str or None
        One of `DATE_ORDERS`, or None to infer it from days above 12.

    Returns
    -------
    days : ndarray
        (document,) days since 1970, NaN where a cell is not a date.
    date_order : str or None
        As given or inferred; None if no cell depends on it.
    """
    if date_order not in (None, *DATE_ORDERS):
        raise InputError(f"date_order must be one of {', '.join(DATE_ORDERS)}, not {date_order!r}.")
    candidates, needs_order, has_short_year = (field[codes] for field in readings)
    is_valid = np.isfinite(candidates)
    needs_order = needs_order & is_valid.any(axis=1)
    if date_order is None and needs_order.any():
        date_order = _infer_date_order(cells[needs_order], candidates[needs_order])
    days = candidates[:, DATE_ORDERS.index(date_order or "dmy")]
    reject_cells(cells, needs_order & np.isnan(days), f"a date in the order {date_order}")
    # Reject a two-digit year if the other years suggest that it belongs before the pivot.
    years = 1970 + days / 365.2425
    if (years < 1905 + CENTURY_PIVOT).any():
        max_year = 2000 if (years < 1899.99 + CENTURY_PIVOT).any() else 1995 + CENTURY_PIVOT
        reject_cells(cells, has_short_year & (years > max_year), "a date with a four-digit year")
    return days, date_order


def _infer_date_order(cells: pd.Series, candidates: Floats) -> str | None:
    valid_counts = np.isfinite(candidates).sum(axis=0)
    best = int(valid_counts.argmax())
    tied = valid_counts == valid_counts[best]
    if best != 2 and tied[2] and len(np.unique(candidates[:, best])) > 1:
        # Nearly every dd/mm/yy is a valid yy/mm/dd too, but then scatters over decades.
        spans = [np.nanmax(days) - np.nanmin(days) for days in candidates.T[[best, 2]]]
        tied[2] = spans[1] <= spans[0]
    days = np.nan_to_num(candidates[:, tied], nan=np.inf)
    orders = " or ".join(np.array(DATE_ORDERS)[tied])
    expected = f"the order of day and month (date_order or --date-order: {orders})"
    reject_cells(cells, (days != days[:, :1]).any(axis=1), expected)
    return DATE_ORDERS[best] if tied.sum() == 1 else None


def infer_date_unit(values: Floats) -> str | None:
    """Return the key of `UNIX_UNITS`, or `SERIAL`, whose range holds the median of `values`."""
    if not len(values := values[np.isfinite(values)]):
        return None
    median = np.median(values)
    if _SERIAL_RANGE[0] <= median < _SERIAL_RANGE[1]:
        return SERIAL
    low, high = _UNIX_RANGE
    return next((unit for unit, scale in UNIX_UNITS.items() if low <= median / scale < high), None)


def convert_to_days(values: Floats, unit: str) -> Floats:
    """Convert Unix times (in UTC) or spreadsheet serials to days since 1970.

    A value of another magnitude, such as a year or the placeholder 0, gives NaN.
    """
    if unit == SERIAL:
        return np.where(
            (values >= 3000) & (values < 1e5), np.floor(values) - _SERIAL_OF_1970, np.nan
        )
    seconds = values / UNIX_UNITS[unit]
    in_range = (np.abs(seconds) >= 5e6) & (np.abs(seconds) < 1e10)
    return np.floor(np.where(in_range, seconds, np.nan) / _SECONDS_PER_DAY)
