"""Tables as CSV and JSON at full precision. A spreadsheet opens the CSV's text as text."""

import datetime
import math
import re
from typing import Any

import numpy as np
import pandas as pd

from zoo.core.errors import InputError
from zoo.core.files import FilePath, replace_atomically

# Text that gains a leading apostrophe. An escaped formula does too, so escaping is invertible.
# The report's script uses this pattern too.
FORMULA_PATTERN = re.compile(r"'*\s*[-=+@＝＋－＠]")


def write_csv(table: pd.DataFrame, path: FilePath) -> None:
    """Write `table`, without its index, to the CSV file `path`."""
    with replace_atomically(path) as staged_path:
        staged_path.write_bytes(encode_csv(table))


def encode_csv(table: pd.DataFrame) -> bytes:
    """Return UTF-8 with a byte-order mark, without which Excel garbles all but Latin letters."""
    return format_csv(table).encode("utf-8-sig")


def format_csv(table: pd.DataFrame) -> str:
    """Return CSV in which each float has the shortest digits that parse back to its value."""
    escaped = table.rename(columns=_escape_formula)
    for index, dtype in enumerate(escaped.dtypes):
        if dtype.kind == "O":
            # Series.map would infer a dtype, and turn integers beside a blank into floats.
            cells = np.frompyfunc(_escape_formula, 1, 1)(escaped.iloc[:, index].to_numpy(object))
            escaped.isetitem(index, cells)
    # Rows end in CRLF, so that a lone carriage return in a cell is quoted too.
    return escaped.to_csv(index=False, lineterminator="\r\n")


def convert_to_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows of `table` for `json.dumps`. DataFrame.to_json rounds to 10 decimals.

    Missing and infinite values become None, and dates become ISO 8601 strings.
    """
    names = list(map(str, table.columns))
    if (duplicates := pd.Index(names).duplicated()).any():
        raise InputError(
            f"JSON needs distinct column names, and '{names[duplicates.argmax()]}' occurs twice. "
            "Rename the topic or the id column."
        )
    rows = table.itertuples(index=False, name=None)
    return [dict(zip(names, map(_convert_to_json_value, row), strict=True)) for row in rows]


def _convert_to_json_value(cell: Any) -> Any:
    if isinstance(cell, np.number | np.bool_):
        cell = cell.item()
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return None
    if isinstance(cell, datetime.date):
        return cell.isoformat()
    return cell if isinstance(cell, str | int | list) else str(cell)


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `format_csv` puts before text that resembles a formula."""
    return cell.removeprefix("'") if FORMULA_PATTERN.match(cell) else cell


def _escape_formula(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and FORMULA_PATTERN.match(cell)
    return f"'{cell}" if is_formula else cell
