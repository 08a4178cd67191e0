"""Type inference and parsing for columns that hold one value in each cell."""

import re
import unicodedata
from collections import Counter
from functools import cached_property
from string import ascii_lowercase

import numpy as np
import pandas as pd

from zoo.core.arrays import Floats
from zoo.data import dates
from zoo.data.cells import LIST_TYPES, MISSING_MARKERS, NONE, factorize_text, reject_cells
from zoo.data.column_types import TIME_TYPES, Column, ColumnFormat, ColumnType
from zoo.data.labels import choose_spellings, match_labels
from zoo.data.numbers import NumberReadings, resolve_numbers, scan_numbers

# The English spellings, then Excel's in German, French, Spanish, Portuguese, Italian and Dutch.
_FALSE_SPELLINGS = "false f no n falsch faux falso onwaar"
_TRUE_SPELLINGS = "true t yes y wahr vrai verdadero verdadeiro vero waar"
BOOLEANS = dict.fromkeys(_FALSE_SPELLINGS.split(), 0.0) | dict.fromkeys(
    _TRUE_SPELLINGS.split(), 1.0
)
# Stata's and SAS's .a to .z are missing too, except in a category, where they may be file suffixes.
_NUMERIC_MISSING_MARKERS = MISSING_MARKERS | {NONE} | {f".{letter}" for letter in ascii_lowercase}
_DATE_NOUNS = {"date", "datetime", "timestamp", "stamp", "datum", "fecha"}
_TIME_SUFFIXES = {"time", "utc", "ts", "epoch", "unix", "at"}
_DATE_WORDS = _DATE_NOUNS | {"day", "when", "created", "published", "posted"}
_QUANTITY_WORDS = {"per", "to", "since", "until", "by"}  # as in views_per_date and days_to_date
_MIN_TIMESTAMP_DAYS = 30  # a shorter range of Unix times stays a number, with its seconds
_MIN_DISTINCT_MATCHES = 5  # for a majority of the distinct values to decide the type


class ScalarParser:
    """A parser that scans each distinct cell of a column once for each candidate type.

    Parameters
    ----------
    cells : Series
        Named, and indexed by document id.
    keep_clock : bool
        Whether a datetime column keeps its clock times, as identifiers and levels do.
    """

    def __init__(self, cells: pd.Series, keep_clock: bool) -> None:
        if cells.dtype == object:
            is_list = [isinstance(cell, LIST_TYPES) for cell in cells]
            reject_cells(cells, is_list, "a single value")
        self.cells, self.is_categorical = cells, isinstance(cells.dtype, pd.CategoricalDtype)
        if isinstance(cells.dtype, pd.PeriodDtype) and not keep_clock:
            cells = cells.dt.start_time
        if cells.dtype.kind == "M":
            cells = cells.astype(str).mask(cells.isna()) if keep_clock else cells.dt.date
        elif cells.dtype.kind == "m":
            cells = cells / pd.Timedelta(days=1)
        self.codes, self.spellings = factorize_text(cells)
        self.text = self.spellings.map(lambda cell: unicodedata.normalize("NFKC", cell))
        self.lower_text = self.text.map(str.lower)
        self.present = ~self.lower_text.isin(_NUMERIC_MISSING_MARKERS).to_numpy()
        self.frequencies = np.bincount(self.codes, minlength=len(self.text))
        # Numbers that are already typed have no ambiguous decimal mark.
        self.is_numeric = cells.dtype.kind in "iuf" or (
            cells.dtype == object
            and all(
                isinstance(cell, int | float | np.number) and not isinstance(cell, bool)
                for cell in cells.to_numpy()[self.present[self.codes]]
            )
        )

    @cached_property
    def number_readings(self) -> NumberReadings:
        """Each distinct cell as a number."""
        if not self.is_numeric:
            return scan_numbers(self.text)
        values = self.text.where(self.present).to_numpy(float)
        return NumberReadings(values, values, np.full(len(values), "", object))

    @cached_property
    def date_readings(self) -> dates.DateReadings:
        """Each distinct cell as a date. Unix times are skipped, for speed."""
        is_timestamp = self.text.str.fullmatch(r"\d{9,11}|\d{13}|\d{15,}").astype(bool)
        return dates.scan_dates(self.text.mask(is_timestamp, ""))

    def infer_type(self, types: tuple[ColumnType, ...]) -> ColumnType:
        """Choose among `types` by majority, so that an invalid cell cannot change the type."""
        if len(types) == 1:
            return types[0]
        if self.is_categorical and "category" in types:
            return "category"
        is_boolean = self.lower_text.isin(BOOLEANS).to_numpy()
        is_number = self.number_readings.is_number
        if "boolean" in types and is_boolean.any():
            is_binary = is_boolean | np.isin(self.number_readings.point, (0, 1))
            # Yes, no and maybe are a category, unless the caller accepts none.
            if is_binary[self.present].all() or (
                "category" not in types and self._is_majority(is_boolean)
            ):
                return "boolean"
        if "date" in types and self._is_date_column(is_time=set(types) == set(TIME_TYPES)):
            return "date"
        return "category" if "category" in types and not self._is_majority(is_number) else "number"

    def _is_majority(self, matches: np.ndarray) -> bool:
        """Return whether `matches` covers half the documents, or most of many distinct values."""
        frequencies, matches = self.frequencies[self.present], matches[self.present]
        by_document = 2 * frequencies[matches].sum() >= frequencies.sum() > 0
        return bool(
            by_document or (matches.sum() >= _MIN_DISTINCT_MATCHES and matches.mean() > 0.5)
        )

    def _is_date_column(self, is_time: bool) -> bool:
        is_number, values = self.number_readings.is_number, self.number_readings.point
        if not self._is_majority(is_number):
            is_date = self.date_readings.is_date
            return self._is_majority(is_date) and not dates.are_year_ranges(self.text[self.present])
        if self._is_majority(self._find_compact_dates()):
            return True
        name, unit = self.cells.name, dates.infer_date_unit(values)
        if unit in dates.UNIX_UNITS:
            days = pd.Series(dates.convert_to_days(values, unit))
            is_long = days.max() - days.min() >= _MIN_TIMESTAMP_DAYS
            return is_time or bool(is_long and _is_date_name(name, allow_time=True))
        if not _is_date_name(name, allow_time=False):
            return False
        # Five-digit day counts: `parse_dates` rejects any but a spreadsheet's.
        is_day_count = self._is_majority((values >= 1e4) & (values < 1e5))
        return unit == dates.SERIAL or (is_day_count and "date" in str(name).lower())

    def _find_compact_dates(self) -> np.ndarray:
        """Return the mask of the distinct cells such as 202101 and 20210131."""
        is_long = self.text.str.fullmatch(r"(?:1[6-9]|20)\d{4,12}(?:\.0)?").to_numpy(bool)
        return is_long & self.date_readings.is_date if is_long.any() else is_long

    def _reject_unparsed(self, values: Floats, expected: str, advice: str = "") -> None:
        reject_cells(self.cells, self.present[self.codes] & np.isnan(values), expected, advice)

    def parse_numbers(self, defaults: ColumnFormat) -> Column:
        """Parse numbers, with the unit and, where it is ambiguous, the mark of `defaults`."""
        values, mark, unit = resolve_numbers(self.cells, self.codes, self.number_readings, defaults)
        self._reject_unparsed(values, "a number")
        if self.is_numeric:
            mark, is_grouped = "." if (values % 1 > 0).any() else mark, False
        else:
            separator = "." if mark == "," else ","
            is_grouped = any(separator in cell for cell in self.text[self.present])
        column_format = ColumnFormat("number", mark, unit=unit, has_thousands_separator=is_grouped)
        return Column(self.cells, values, column_format)

    def parse_dates(self, date_order: str | None, default_unit: str | None) -> Column:
        """Parse dates. `default_unit` applies to numbers whose magnitude implies no unit."""
        days, date_order = dates.resolve_dates(
            self.cells, self.codes, self.date_readings, date_order
        )
        unit, advice = None, ""
        if (unparsed := np.isnan(days) & self.present[self.codes]).any():
            point, comma, _ = self.number_readings
            values = np.where(unparsed, np.fmin(point, comma)[self.codes], np.nan)
            if not self._is_majority(self._find_compact_dates()):
                unit = dates.infer_date_unit(values) or default_unit
            if unit:
                days = np.where(unparsed, dates.convert_to_days(values, unit), days)
            elif ((values >= 1e4) & (values < 1e5)).any():
                advice = (
                    "Programs count days from different origins. Save the column as dates, "
                    "or if it holds plain numbers rename it."
                )
        self._reject_unparsed(days, "a date", advice)
        return Column(self.cells, days, ColumnFormat("date", date_order=date_order, date_unit=unit))

    def parse_booleans(self, levels: tuple[str, ...]) -> Column:
        """Parse booleans. Empty `levels` are replaced by the most frequent spellings."""
        numbers = self.number_readings.point
        words = self.lower_text.map(BOOLEANS).to_numpy(float)
        distinct = np.where(np.isin(numbers, (0, 1)), numbers, words)
        self._reject_unparsed(distinct[self.codes], "true or false")
        levels = levels or tuple(
            self.spellings[np.argmax(self.frequencies * (distinct == value))]
            if value in distinct
            else str(value)
            for value in (False, True)
        )
        return Column(self.cells, distinct[self.codes], ColumnFormat("boolean", levels=levels))

    def parse_categories(self, column_type: ColumnType, levels: tuple[str, ...]) -> Column:
        """Parse a category or an identifier. Empty `levels` are inferred from the cells."""
        missing = self._find_missing_categories() & (match_labels(self.spellings, levels) < 0)
        levels = levels or self._choose_levels(missing)
        indices = np.where(missing, -1, match_labels(self.spellings, levels))
        unknown = (~missing & (indices < 0))[self.codes]
        reject_cells(self.cells, unknown, "a level that the fit has seen")
        values = pd.Categorical.from_codes(indices[self.codes], pd.Index(levels, dtype=str))
        stored = levels if column_type == "category" else ()
        return Column(self.cells, values, ColumnFormat(column_type, levels=stored))

    def _find_missing_categories(self) -> np.ndarray:
        if self.is_categorical:  # its categories are declared, so "NA" can be Namibia
            return (self.text == "").to_numpy()
        missing = self.lower_text.isin(MISSING_MARKERS).to_numpy()
        is_none = (self.text == "None").to_numpy()
        if not is_none.any():
            return missing
        # "None" is Python's null beside "left" and "right" or beside numbers, and a level beside
        # "Mild" or "1-2 times".
        is_level = ~missing & ~is_none
        is_lower_case = all(cell[0].islower() and cell != NONE for cell in self.text[is_level])
        is_null = is_lower_case or self.number_readings.is_number[is_level].all()
        return missing | is_none if is_null else missing

    def _choose_levels(self, missing: np.ndarray) -> tuple[str, ...]:
        if self.is_categorical:  # declared categories stay distinct, as "a" and "A" do
            codes, declared = factorize_text(self.cells.cat.categories.to_series())
            observed = set(self.spellings[~missing])
            return tuple(level for level in dict.fromkeys(declared[codes]) if level in observed)
        frequencies: Counter[str] = Counter()
        for spelling, count in zip(
            self.spellings[~missing], self.frequencies[~missing], strict=True
        ):
            frequencies[spelling] += count
        levels = choose_spellings(frequencies)
        numbers = pd.to_numeric(np.array(levels, object), errors="coerce")
        if not pd.isna(numbers).any():  # 2 before 10
            levels = [levels[index] for index in np.argsort(numbers, kind="stable")]
        return tuple(levels)


def _is_date_name(name: object, allow_time: bool) -> bool:
    """Return whether a column name denotes a date, and not a quantity such as steps_per_day.

    With `allow_time`, the name of a time, such as post_time or updatedAt, counts too.
    """
    words = re.findall("[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower())
    if not words or _QUANTITY_WORDS.intersection(words):
        return False
    suffixes = _TIME_SUFFIXES if allow_time else set()
    if _DATE_NOUNS.intersection(words) or words[-1] in suffixes:
        return True
    return (_DATE_WORDS | _TIME_SUFFIXES).issuperset(words) and (
        allow_time or not _DATE_WORDS.isdisjoint(words)
    )
