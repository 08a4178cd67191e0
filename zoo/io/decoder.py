"""A script that decodes a workbook, a Stata file or an SPSS file to JSON on standard output.

It runs in a child process, because the native libraries can abort, or allocate without bound, on
a damaged file. It imports nothing from `zoo`, so that it starts quickly.
"""

import json
import os
import re
import sys
from contextlib import suppress
from datetime import date
from typing import Any, BinaryIO
from zipfile import ZipFile, is_zipfile

BASE_MEMORY_BYTES, MEMORY_PER_FILE_BYTE = 2**31, 500
BASE_CPU_SECONDS, FILE_BYTES_PER_CPU_SECOND = 20, 50_000


def decode_workbook(file: BinaryIO, sheet: str | None) -> dict[str, list[list[Any]]]:
    """Return each worksheet's rows. If `sheet` is given, the other sheets are left empty."""
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum

    workbook = CalamineWorkbook.from_filelike(file)
    names = [
        metadata.name
        for metadata in workbook.sheets_metadata
        if metadata.typ == SheetTypeEnum.WorkSheet
    ]
    sheets: dict[str, list[list[Any]]] = {name: [] for name in names}
    padded_workbook = _load_if_zero_padded(file)
    for name in names:
        if sheet is not None and name.strip().casefold() != sheet.strip().casefold():
            continue
        try:
            worksheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
            merged_ranges = worksheet.merged_cell_ranges
        except MergedCellsNotSupported:  # .ods
            worksheet, merged_ranges = workbook.get_sheet_by_name(name, load_merged_cells=False), []
        sheets[name] = worksheet.to_python(skip_empty_area=False, preserve_errors=True)
        rows = sheets[name]
        if padded_workbook is not None:
            _restore_leading_zeros(rows, padded_workbook[name])
        for (top, left), (bottom, _) in merged_ranges:  # the value applies to each merged row
            for row in rows[top + 1 : bottom + 1]:
                if left < len(row) and any(cell != "" for cell in row):
                    row[left] = rows[top][left]
    return sheets


def _load_if_zero_padded(file: BinaryIO) -> Any:
    """Open an .xlsx file that has a format such as 000 with openpyxl, which exposes formats."""
    if not is_zipfile(file):
        return None
    with ZipFile(file) as archive:
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    if not re.search(rb'formatCode="00+"', styles):
        return None
    from openpyxl import load_workbook

    return load_workbook(file, read_only=True, data_only=True)


def _restore_leading_zeros(rows: list[list[Any]], worksheet: Any) -> None:
    worksheet.reset_dimensions()  # the declared size is often wrong
    for cells in worksheet.iter_rows():
        for cell in cells:
            is_number = cell.value is not None and cell.data_type == "n"
            if is_number and set(cell.number_format) == {"0"} and cell.value % 1 == 0:
                padded = str(int(cell.value)).zfill(len(cell.number_format))
                rows[cell.row - 1][cell.column - 1] = padded


def decode_dataset(file: BinaryIO, is_stata: bool, encoding: str | None) -> list[dict[str, Any]]:
    """Return each variable's name, values, display format and value labels.

    System-missing and user-missing values are None.
    """
    import pyreadstat

    read_file: Any = pyreadstat.read_dta if is_stata else pyreadstat.read_sav
    columns, metadata = read_file(file, output_format="dict", encoding=encoding)
    return [
        {
            "name": name,
            "values": values,
            "is_date": any(isinstance(value, date) for value in values),
            "format": metadata.original_variable_types.get(name) or "",
            "labels": list(metadata.variable_value_labels.get(name, {}).items()),
        }
        for name, values in columns.items()
    ]


def _serialize_cell(cell: Any) -> str:
    """Return a date, a duration or a formula error as the text that a CSV export has."""
    if type(cell).__name__ != "CellError":
        return str(cell)
    return "" if cell.value == "#N/A" else cell.value  # missing, so its column stays numeric


def limit_resources(file_size: int) -> None:
    """Bound this process's memory and CPU time by the file's size, where the system allows."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        for resource_id, limit in (
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_CPU, BASE_CPU_SECONDS + file_size // FILE_BYTES_PER_CPU_SECOND),
            (resource.RLIMIT_DATA, BASE_MEMORY_BYTES + MEMORY_PER_FILE_BYTE * file_size),
        ):
            resource.setrlimit(resource_id, (limit, limit))


def main(path: str, options: dict[str, Any]) -> None:
    """Write {"result": ...} or {"error": ...}. `options` has `suffix`, `sheet` and `encoding`."""
    limit_resources(os.path.getsize(path))
    response: dict[str, Any]
    try:
        with open(path, "rb") as file:
            if options["suffix"] in (".dta", ".sav", ".zsav"):
                is_stata = options["suffix"] == ".dta"
                response = {"result": decode_dataset(file, is_stata, options["encoding"])}
            else:
                response = {"result": decode_workbook(file, options["sheet"])}
    except Exception as error:  # the libraries raise many types for a damaged file
        response = {"error": str(error) or type(error).__name__}
    sys.stdout.write(json.dumps(response, default=_serialize_cell))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
