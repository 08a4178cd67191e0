"""Choice of a reader for a file, and the readers of lines and of directories."""

import re
from pathlib import Path

import pandas as pd

from zoo.core.errors import InputError
from zoo.core.files import FilePath
from zoo.data.tables import HeaderPredicate, Table, format_csv_cell
from zoo.io import bibliographies, binary, delimited, json_records
from zoo.io.opening import (
    attribute_errors_to,
    get_uncompressed_suffix,
    open_text,
    read_whole_text,
    require_within_size_limit,
)

UNSUPPORTED_FORMAT_ADVICE = {
    **dict.fromkeys((".doc", ".docx", ".odt", ".rtf", ".pdf"), "Save its text as .txt"),
    **dict.fromkeys((".rds", ".rda", ".rdata", ".sas7bdat", ".numbers"), "Export it as CSV"),
    **dict.fromkeys((".pkl", ".pickle", ".feather"), "Save it as CSV or Parquet"),
    ".zip": "Extract it first",
}
BINARY_SUFFIXES = (
    *binary.WORKBOOK_SUFFIXES,
    *binary.DATASET_DESCRIPTIONS,
    *binary.PARQUET_SUFFIXES,
    *UNSUPPORTED_FORMAT_ADVICE,
)
CODE_FENCE = re.compile(r"```\w*(\n.*\n)```\s*", re.S)  # Markdown's, around the whole file
TEXT_SUFFIXES = ".txt", ".text", ".md", ""


def read_table(path: FilePath, encoding: str, is_header: HeaderPredicate = None) -> pd.DataFrame:
    """Read a table in any format. Cells are text, unless the format declares a column's type."""
    if (table := read_binary(path, encoding, is_header)) is None:
        with read_whole_text(path, encoding) as content:
            table = parse_text(content, get_uncompressed_suffix(path), is_header)
    return table.frame


def read_binary(
    path: FilePath, encoding: str, is_header: HeaderPredicate, sheet: str | None = None
) -> Table | None:
    """Read a file whose suffix is in `BINARY_SUFFIXES`, or return None for any other."""
    suffix = Path(path).suffix.lower()
    with attribute_errors_to(path):
        if sheet is not None and suffix not in binary.WORKBOOK_SUFFIXES:
            raise InputError("sheet applies to a workbook.")
        if suffix not in BINARY_SUFFIXES:
            return None
        require_within_size_limit(path)
        if suffix in UNSUPPORTED_FORMAT_ADVICE:
            raise InputError(
                f"The {suffix} format is not supported. {UNSUPPORTED_FORMAT_ADVICE[suffix]}."
            )
        if suffix in binary.PARQUET_SUFFIXES:
            return binary.read_parquet(path)
        if suffix in binary.DATASET_DESCRIPTIONS:
            return binary.read_dataset(path, encoding)
        return binary.read_workbook(path, is_header, sheet)


def parse_text(
    content: str, suffix: str, is_header: HeaderPredicate, allow_lines: bool = False
) -> Table:
    """Parse JSON, a bibliographic export or a delimited table.

    With `allow_lines`, content that is none of these has one document a line.
    """
    if fenced := CODE_FENCE.fullmatch(content):
        content = fenced[1]
    if json_records.is_json(content, suffix):
        return json_records.parse_json(content, is_header)
    if suffix not in (".csv", ".tsv") and (format_name := bibliographies.identify_export(content)):
        return bibliographies.parse_export(content, format_name)
    if content[:100].lstrip().lower().startswith(("<?xml", "<!doctype")):
        raise InputError("It is XML or HTML, which is not supported. Export it as CSV or JSON.")
    if allow_lines and not delimited.is_delimited(content, is_header):
        return parse_lines(content)
    return delimited.parse_delimited(content, is_header, suffix)


def parse_lines(content: str) -> Table:
    """Return a row for each nonblank line. Unicode's other line separators stay in the text."""
    return Table(pd.DataFrame({"text": [line for line in content.split("\n") if line.strip()]}))


def read_directory(directory: FilePath, encoding: str) -> Table:
    """Return a row for each text file at any depth, with a notice of any other files."""
    rows, skipped_names = [], []
    for path in sorted(Path(directory).rglob("*")):
        relative_path = path.relative_to(directory)
        if not path.is_file() or any(part.startswith(".") for part in relative_path.parts):
            continue
        name = format_csv_cell(relative_path.as_posix())
        if path.suffix.lower() not in TEXT_SUFFIXES:
            skipped_names.append(name)
            continue
        with open_text(path, encoding) as file:
            require_within_size_limit(path)
            content = file.read()
            format_name = bibliographies.identify_export(content.removeprefix("\ufeff"))
            if format_name in ("Web of Science", "MEDLINE"):  # which are saved as .txt
                raise InputError(
                    f"It is a {format_name} export, not one document. Concatenate the exports "
                    "into one file, or use --stream."
                )
        rows.append([name, format_csv_cell(relative_path.parent.as_posix()), content])
    if not rows:
        raise InputError(
            f"{directory} holds no .txt or .md file. For a directory of tables, use --stream."
        )
    table = Table(pd.DataFrame(rows, columns=["file", "folder", "text"]), id_column="file")
    if skipped_names:
        table.notices.append(
            f"Files that are not .txt or .md, and were skipped: {len(skipped_names):,}, "
            f"such as {skipped_names[0]}."
        )
    return table
