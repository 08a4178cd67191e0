"""Tables from workbooks, Parquet, Stata and SPSS files."""

import json
import os
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import pandas as pd

from zoo.core.dependencies import import_optional
from zoo.core.errors import InputError
from zoo.core.files import FilePath
from zoo.data.tables import (
    ROW_NAMES,
    HeaderPredicate,
    Table,
    build_column,
    find_column,
    format_csv_cell,
)
from zoo.io.grids import build_table
from zoo.io.headers import find_header
from zoo.io.opening import MAX_BYTES, SIZE_LIMIT_MESSAGE
from zoo.io.rows import Row, is_blank

WORKBOOK_SUFFIXES = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"
DATASET_DESCRIPTIONS = {".dta": "a Stata file", ".sav": "an SPSS file", ".zsav": "an SPSS file"}
PARQUET_SUFFIXES = ".parquet", ".pq"
EXCEL_CELL_LIMIT = 32_767  # characters
STATA_PERIODS_PER_YEAR = {"%tw": 52, "%tm": 12, "%tq": 4, "%th": 2}  # counted from 1960


def read_parquet(path: FilePath) -> Table:
    """Read a Parquet file. Categories, floats, periods and durations keep their dtype.

    Other cells become text.
    """
    parquet = import_optional("pyarrow.parquet", "parquet", "A Parquet file")
    import pyarrow

    columns: dict[str, Any] = {}
    try:
        with open(path, "rb") as file:  # so that the name cannot be taken for a URL
            data = parquet.ParquetFile(file).read()
        data.validate(full=True)
        pandas_columns = (data.schema.pandas_metadata or {}).get("columns", [])
        dtypes = {column.get("field_name"): column.get("numpy_type") for column in pandas_columns}
        for name, column in zip(data.column_names, data.columns, strict=True):
            if pyarrow.types.is_dictionary(column.type) or pyarrow.types.is_duration(column.type):
                columns[name] = column.to_pandas()
            elif str(dtypes.get(name)).startswith("period["):  # stored as ordinals
                ordinals = column.cast("int64").fill_null(pd.NaT.value).to_numpy()
                columns[name] = pd.Series(pd.arrays.PeriodArray(ordinals, dtypes[name]))
            else:
                columns[name] = build_column(list(map(format_csv_cell, column.to_pylist())))
    except pyarrow.ArrowException as error:
        raise InputError(f"It is not a Parquet file, or is damaged ({error}).") from None
    if "__index_level_0__" in columns:
        columns = {ROW_NAMES: columns.pop("__index_level_0__")} | columns
    return Table(pd.DataFrame(columns))


def read_sheets(path: FilePath, sheet: str | None = None) -> dict[str, list[Row]]:
    """Return the text cells of the worksheet named `sheet`, or else of each that is not blank."""
    with suppress(BadZipFile, NotImplementedError), ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(SIZE_LIMIT_MESSAGE)
    sheets = _run_decoder(path, sheet=sheet)
    if sheet is not None:
        if (name := find_column(sheets, sheet)) is None:
            raise InputError(f"There is no sheet '{sheet}'. The sheets are: {', '.join(sheets)}.")
        sheets = {name: sheets[name]}
    sheets = {name: rows for name, values in sheets.items() if (rows := _format_sheet(values))}
    if not sheets:
        raise InputError("The workbook is empty.")
    return sheets


def read_workbook(path: FilePath, is_header: HeaderPredicate, sheet: str | None) -> Table:
    """Read the worksheet named `sheet`, or else the only one whose header `is_header` accepts."""
    sheets = read_sheets(path, sheet)
    headers = {name: find_header(rows, is_header) for name, rows in sheets.items()}
    matches = [name for name in sheets if headers[name].has_required_columns]
    candidates = matches or list(sheets)
    if len(candidates) > 1 and (matches or is_header is None):
        raise InputError(
            f"Several sheets hold a matching table: {', '.join(candidates)}. Select the data sheet "
            "with --sheet (sheet= in Python), and save any other table as a separate file."
        )
    rows = sheets[candidates[0]]
    table = build_table(rows, headers[candidates[0]].row_index, is_header, has_floats=True)
    if truncated_count := sum(len(cell) == EXCEL_CELL_LIMIT for row in rows for cell in row):
        table.notices.append(
            f"Cells at Excel's limit of {EXCEL_CELL_LIMIT:,} characters, probably truncated when "
            f"the workbook was saved: {truncated_count:,}."
        )
    return table


def _format_sheet(values: list[list[Any]]) -> list[Row]:
    """Convert cells to text, drop blank columns, and reduce each run of blank rows to one."""
    rows: list[Row] = []
    for cells in values:
        if cells.count("") < len(cells) and not is_blank(row := list(map(format_csv_cell, cells))):
            rows.append(row)
        elif rows and any(rows[-1]):
            rows.append([""] * len(cells))
    return list(map(list, zip(*filter(any, zip(*rows, strict=True)), strict=True)))


def read_dataset(path: FilePath, encoding: str) -> Table:
    """Read a Stata or SPSS file, keeping its numbers, dates and value labels.

    The file's own declaration of its encoding applies unless `encoding` differs from UTF-8.
    """
    variables = _run_decoder(path, encoding=None if encoding == "utf-8" else encoding)
    frame = pd.DataFrame({variable["name"]: _convert_variable(variable) for variable in variables})
    if frame.empty:
        raise InputError("The file has no rows.")
    return Table(frame)


def _convert_variable(variable: dict[str, Any]) -> pd.Series:
    column, labels = pd.Series(variable["values"]), dict(variable["labels"])
    if variable["is_date"]:
        return pd.to_datetime(column, format="ISO8601")
    if frequency := STATA_PERIODS_PER_YEAR.get(variable["format"].replace("-", "")[:3]):
        years, periods = divmod(column.astype(float), frequency)
        months, days = (0, 7 * periods) if frequency == 52 else (periods * 12 // frequency, 0)
        starts = pd.to_datetime(pd.DataFrame({"year": 1960 + years, "month": 1 + months, "day": 1}))
        return starts + pd.to_timedelta(days, unit="D")
    codes = sorted(code for code in column.dropna().unique() if code != "")
    # A quantity or a scale may label only a few values, such as its end points.
    if 2 * sum(code in labels for code in codes) > len(codes):
        names = [labels.get(code) or format_csv_cell(code) for code in codes]
        name_counts = Counter(names)
        categories = [
            name if name_counts[name] == 1 else f"{name} ({format_csv_cell(code)})"
            for code, name in zip(codes, names, strict=True)
        ]
        return pd.Series(pd.Categorical.from_codes(pd.Index(codes).get_indexer(column), categories))
    if column.dtype.kind == "f" and ((column % 1 == 0) & (column.abs() < 2**63)).all():
        return column.astype("int64")  # SPSS stores every number as a float
    return column if column.dtype.kind in "if" else column.astype(str).fillna("")


def _run_decoder(path: FilePath, sheet: str | None = None, encoding: str | None = None) -> Any:
    """Run decoder.py on `path` in a child process, and return its decoded JSON result."""
    suffix = Path(path).suffix.lower()
    options = json.dumps({"suffix": suffix, "sheet": sheet, "encoding": encoding})
    process = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("decoder.py"), path, options],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves memory
    )
    if process.returncode:
        response = {"error": f"its decoder exited with status {process.returncode}"}
    else:
        response = json.loads(process.stdout)
    if "error" in response:
        raise InputError(
            f"It is not {DATASET_DESCRIPTIONS.get(suffix, 'a workbook')}, or is encrypted or "
            f"damaged ({response['error'][:200]})."
        )
    return response["result"]
