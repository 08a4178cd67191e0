"""The parser of metadata columns: covariates, responses, labels, times and groups."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from zoo.core.errors import InputError
from zoo.core.protocols import Record
from zoo.data.cells import MISSING_MARKERS, factorize_text
from zoo.data.column_types import SCALAR_TYPES, Column, ColumnFormat, ColumnType
from zoo.data.labels import choose_spellings, infer_separator, split_labels
from zoo.data.scalars import ScalarParser
from zoo.data.tables import find_column, require_column

if TYPE_CHECKING:
    import xarray as xr

_RECORD_KEY = "column_formats"


class MetadataSource(Protocol):
    """The metadata tables of a corpus."""

    @property
    def meta(self) -> pd.DataFrame:
        """A row for each document, indexed by id."""

    @property
    def instance_meta(self) -> pd.DataFrame:
        """A row for each instance."""


def get_column(corpus: MetadataSource, name: str) -> pd.Series:
    """Return the unparsed metadata column `name`, in any letter case, or raise InputError."""
    is_absent = find_column(corpus.meta, name) is None
    if is_absent and find_column(corpus.instance_meta, name) is not None:
        raise InputError(f"Column '{name}' must hold one value for all the rows of a document.")
    return corpus.meta[require_column(corpus.meta, name)]


def parse_column(
    cells: pd.Series,
    *types: ColumnType,
    like: ColumnFormat | None = None,
    date_order: str | None = None,
    separator: str | None = None,
) -> Column:
    """Give a column one type, and parse every cell as that type.

    Parameters
    ----------
    cells : Series
        Named, and indexed by document id.
    *types : ColumnType
        Those that the caller accepts; by default `SCALAR_TYPES`.
    like : ColumnFormat or None
        A fitted column's format, which replaces `types` and the parser's inference.
    date_order, separator : str or None
        The user's settings, which take precedence over `like`.

    Raises
    ------
    InputError
        If a cell is neither missing nor of the column's type, or is ambiguous.
    """
    types = (like.type,) if like else types or SCALAR_TYPES
    if types == ("labels",):
        return _parse_labels(cells, like, separator)
    parser = ScalarParser(cells, keep_clock="date" not in types)
    column_type = parser.infer_type(types)
    defaults = like or ColumnFormat(column_type)
    match column_type:
        case "number":
            return parser.parse_numbers(defaults)
        case "date":
            return parser.parse_dates(date_order or defaults.date_order, defaults.date_unit)
        case "boolean":
            return parser.parse_booleans(defaults.levels)
        case _:
            return parser.parse_categories(column_type, defaults.levels)


def find_missing(cells: pd.Series) -> np.ndarray:
    """Return the (document,) mask of nulls, blanks and missing-value markers, without parsing."""
    codes, text = factorize_text(cells)
    markers = {""} if isinstance(cells.dtype, pd.CategoricalDtype) else MISSING_MARKERS
    return text.map(str.lower).isin(markers).to_numpy()[codes]


def restore_integers(column: Column) -> pd.Index:
    """Return the levels of a category or an identifier: integers if its cells are, else text.

    A prediction or an id then compares equal to the cell that it came from.
    """
    levels = column.values.categories
    return (
        levels.astype(column.cells.to_numpy().dtype) if column.cells.dtype.kind in "iu" else levels
    )


def build_formats_record(role: str, formats: Mapping[str, ColumnFormat]) -> Record:
    """Return the entry of a fit's record that stores `formats`.

    Parameters
    ----------
    role : str
        How the model uses the columns. Each role has its own variable in the record.
    formats : mapping
        By column name.
    """
    encoded = json.dumps({name: asdict(column_format) for name, column_format in formats.items()})
    return {f"{_RECORD_KEY}_{role}": ((), len(formats), {"json": encoded})}


def load_formats(record: xr.Dataset, role: str = "") -> dict[str, ColumnFormat]:
    """Return what `build_formats_record` stored for `role`, or for all. Format 1 gives {}."""
    stored: dict[str, Any] = {}
    for key in (key for key in record if str(key).startswith(f"{_RECORD_KEY}_{role}")):
        stored |= json.loads(record[key].attrs["json"])
    return {
        name: ColumnFormat(**fields | {"levels": tuple(fields["levels"])})
        for name, fields in stored.items()
    }


def _parse_labels(cells: pd.Series, like: ColumnFormat | None, separator: str | None) -> Column:
    like, items = like or ColumnFormat("labels"), cells.tolist()
    separator = separator or like.separator or infer_separator(items, like.levels)
    lists = np.fromiter((split_labels(cell, separator) for cell in items), object, len(items))
    levels = like.levels or choose_spellings(Counter(chain.from_iterable(filter(None, lists))))
    return Column(cells, lists, ColumnFormat("labels", levels=tuple(levels), separator=separator))
