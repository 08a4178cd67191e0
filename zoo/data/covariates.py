"""The columns that a formula uses, as numbers and levels."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from zoo.core.arrays import Ints
from zoo.core.errors import InputError, ZooWarning
from zoo.core.protocols import AxisLabels, Record
from zoo.data import columns
from zoo.data.column_types import SCALAR_TYPES, Column, ColumnFormat
from zoo.data.corpus import Corpus
from zoo.data.design import Design
from zoo.data.formulas import parse_formula
from zoo.data.groups import Membership
from zoo.data.tables import require_column

if TYPE_CHECKING:
    import xarray as xr

EPOCH_YEAR, DAYS_PER_YEAR = 1970, 365.2425
MAX_YEAR = 3000  # a smaller number that is given for a date covariate is a year
MAX_NUMERIC_LEVELS = 9  # an inferred category with more levels that hold numbers gets a warning


@dataclass(frozen=True)
class Covariates:
    """The fitted documents' covariates.

    Attributes
    ----------
    design : Design
        Its table has numbers and dates (in years) as floats, and the rest as Categoricals.
    formats : dict[str, ColumnFormat]
        The parser's choices, by column.
    membership : Membership
        Of the formula's terms `(1 | column)`, which `design` and `formats` exclude.
    """

    design: Design
    formats: dict[str, ColumnFormat]
    membership: Membership

    @classmethod
    def from_corpus(cls, corpus: Corpus, text: str, date_order: str | None) -> Covariates:
        """Parse the columns of the formula `text`. A missing value is an InputError."""
        formula, parsed = parse_formula(text), {}
        factors = {name for name, _ in formula.get_categorical_calls()}
        for name in sorted(formula.columns.values()):
            cells = columns.get_column(corpus, name)
            types = SCALAR_TYPES
            if name in factors:  # codes such as 007 or 202101 are neither converted nor dates
                types = ("number",) if cells.dtype.kind in "iuf" else ("category",)
            parsed[name] = columns.parse_column(cells, *types, date_order=date_order)
            if name not in factors and cells.dtype != "category":
                _warn_if_levels_are_numeric(name, parsed[name].format.levels)
        table = pd.DataFrame(
            {name: _encode_column(column) for name, column in parsed.items()}, corpus.ids
        )
        formats = {name: column.format for name, column in parsed.items()}
        design = Design(formula, table)
        for name in design.levels:
            if (name.casefold(),) in (tuple(map(str.casefold, key)) for key in formula.groupings):
                raise InputError(
                    f"The formula has '{name}' both as a category and in (1 | {name}), so the "
                    "groups' effects are not identified. Remove one of them."
                )
        return cls(design, formats, Membership.from_corpus(corpus, formula.groupings))

    @classmethod
    def from_record(cls, record: xr.Dataset, text: str) -> Covariates:
        """Restore what `build_record` stored. The knots are recomputed from the columns."""
        stored = record.filter_by_attrs(column=lambda name: name is not None).values()
        table: dict[str, Any] = {array.attrs["column"]: array.values for array in stored}
        saved_formats = columns.load_formats(record, "covariates")
        formats = saved_formats or {name: _infer_format_1(values) for name, values in table.items()}
        for name, column_format in formats.items():
            if column_format.levels:
                table[name] = pd.Categorical(table[name], column_format.levels, ordered=True)
        # The coefficients of a format-1 fit are for splines without a centring constraint.
        rows = range(record.sizes["row"])
        design = Design(parse_formula(text), pd.DataFrame(table, rows), bool(saved_formats))
        return cls(design, formats, Membership.from_record(record, len(rows)))

    def get_axes(self) -> AxisLabels:
        """Return the labels of the terms and of the groups, if there are any."""
        terms = {"term": np.array(self.design.terms, object)} if self.design.terms else {}
        return terms | self.membership.get_axes()

    def find_strata(self) -> Ints | None:
        """Return (document,) levels of the first factor that is constant within groups, if any.

        A half-sample of a few groups could otherwise lack one of its levels.
        """
        for groups in self.membership.list_partitions().values():
            for name, cells in self.design.table.items():
                codes, levels = pd.factorize(cells, sort=True)
                is_factor = name in self.design.levels or len(levels) == 2
                if is_factor and (cells.groupby(groups).nunique() == 1).all():
                    return codes
        return None

    def build_record(self) -> Record:
        """Return the entries of a fit's record that store the columns and their formats."""
        record = columns.build_formats_record("covariates", self.formats)
        return (
            record
            | self.membership.build_record()
            | {
                f"covariate_{index}": ("row", cells.to_numpy(), {"column": name})
                for index, (name, cells) in enumerate(self.design.table.items())
            }
        )

    def parse_documents(self, corpus: Corpus, date_order: str | None) -> pd.DataFrame:
        """Return new documents' covariates, parsed as the fitted ones were."""
        table = {
            name: self._parse_like(name, columns.get_column(corpus, name), date_order)
            for name in self.formats
        }
        return pd.DataFrame(table, corpus.ids)

    def parse_cases(self, at: Mapping[str, Any], date_order: str | None) -> pd.DataFrame:
        """Return a row for each combination of the values in `at`, the last varying fastest."""
        if not isinstance(at, Mapping | pd.Series | pd.DataFrame):
            example = f"{{{next(iter(self.design.table), 'party')!r}: value}}"
            raise InputError(f"Give covariate values as a mapping such as {example}, not {at!r}.")
        table = pd.DataFrame(index=range(1))
        for key, values in at.items():
            if (key,) in self.membership.levels and key not in self.design.table:
                raise InputError(
                    f"'{key}' has random effects, and cannot be set like a covariate. "
                    "group_effects() has each group's shares."
                )
            name = require_column(self.design.table, key)
            cells = pd.Series(list_values(values), name=name)
            if name in table or cells.empty:
                raise InputError(f"Give the covariate '{name}' once, with at least one value.")
            try:
                parsed = pd.DataFrame({name: self._parse_like(name, cells, date_order)})
            except InputError as error:
                message = re.sub(r" for document \d+", " among the values given", str(error))
                raise InputError(message) from None
            table = parsed if table.columns.empty else table.merge(parsed, how="cross")
        return table

    def get_default_cases(
        self, name: str, rows: Any = slice(None)
    ) -> tuple[pd.DataFrame, list[Any]]:
        """Return the values of a covariate that `effects` compares, and their labels.

        The reference comes first. They are a factor's levels, or a number's quartiles, or its
        extremes if the quartiles are equal, over the documents `rows`. Dates are labelled in ISO
        format.
        """
        cells = self.design.table[name][rows]
        if (values := self.design.levels.get(name)) is None:
            values = cells.quantile([0.25, 0.75], interpolation="nearest").tolist()
            if values[0] == values[1]:
                values = [cells.min(), cells.max()]
        cases = pd.DataFrame({name: pd.Series(values, dtype=cells.dtype)})
        if self.formats[name].type == "date":
            values = _convert_to_days(values).round().astype("M8[D]").astype(str).tolist()
        return cases, values

    def build_grid(self, name: str, point_count: int, rows: Any) -> Any:
        """Return evenly spaced values of a number, or days of a date, over its range in `rows`."""
        cells = self.design.table[name][rows]
        grid = np.unique(np.linspace(cells.min(), cells.max(), point_count))
        if self.formats[name].type == "date":
            return pd.DatetimeIndex(np.unique(_convert_to_days(grid).round()).astype("M8[D]"))
        return grid

    def _parse_like(self, name: str, cells: pd.Series, date_order: str | None) -> Any:
        like = self.formats[name]
        if like.type == "date" and cells.dtype.kind in "iuf" and (cells < MAX_YEAR).all():
            like = ColumnFormat("number")
        return _encode_column(columns.parse_column(cells, like=like, date_order=date_order))


def list_values(values: Any) -> list[Any]:
    """Return a scalar or an iterable of covariate values as a list."""
    return list(values) if pd.api.types.is_list_like(values) else [values]


def _warn_if_levels_are_numeric(name: str, levels: tuple[str, ...]) -> None:
    """Warn of a category that may be dates or quantities in an unrecognised format."""
    numeric_levels = [level for level in levels if re.search(r"\b\d", level)]
    if len(numeric_levels) > max(MAX_NUMERIC_LEVELS, len(levels) // 2):
        warnings.warn(
            f"The covariate '{name}' is treated as a category with {len(levels):,} levels, because "
            f"values such as '{numeric_levels[0]}' are not recognised as numbers or dates. Convert "
            f"them to plain numbers or ISO dates, or write C({name}) if it is a category.",
            ZooWarning,
            stacklevel=2,
        )


def _encode_column(column: Column) -> Any:
    values = column.require_complete("a covariate").values
    match column.format.type:
        case "date":
            return EPOCH_YEAR + values / DAYS_PER_YEAR
        case "boolean":
            return pd.Categorical.from_codes(values.astype(int), column.format.levels, ordered=True)
        case "category":
            return values.as_ordered()
    return values


def _convert_to_days(years: Any) -> Any:
    return (np.asarray(years) - EPOCH_YEAR) * DAYS_PER_YEAR


def _infer_format_1(values: Any) -> ColumnFormat:
    """Format 1 stores no formats. Its levels are sorted, and its dates are whole days in years."""
    if values.dtype.kind != "f":
        return ColumnFormat("category", levels=tuple(np.unique(values).tolist()))
    days = _convert_to_days(values)
    is_date = values.max() < MAX_YEAR and np.abs(days - days.round()).max() < 1e-6
    return ColumnFormat("date" if is_date else "number")
