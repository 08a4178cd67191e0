"""The header of a grid of text cells: its row index, and any further rows that belong to it."""

import re
from typing import NamedTuple

from zoo.data.cells import MISSING_MARKERS, NONE
from zoo.data.tables import HeaderPredicate, fold_name
from zoo.io.rows import COMMENT, NUMERIC, Row, count_filled_cells, has_width, is_blank

HEADER_SEARCH_ROWS = 30
QUALTRICS_FIELDS = frozenset(
    ["startdate", "enddate", "recordeddate", "responseid", "progress", "finished", "ipaddress"]
)
SURVEYMONKEY_PLACEHOLDERS = "Response", "Open-Ended Response"
HORIZONTAL_RULE = re.compile(r"[+:| ]*-?[+:| ]*--[-+:| ]*")  # of Markdown, sqlcmd and psql
PARENTHESIZED = re.compile(r"\([^\d()]{1,20}\)")
UNIT = re.compile(
    rf"{PARENTHESIZED.pattern}|\[[^\d\[\]]{{1,20}}\]|[%$€£¥]|°[CF]|[kcm]?[gml]|[kM]?Wh?|m?s|min|h"
    r"|(?i:(?:year|month|week|day|hour|minute|second|point|word|count|unit)s?|percent)"
    r"|USD|EUR|GBP|CHF|JPY|CE|AD"
)


class Header(NamedTuple):
    """A candidate header row. Candidates compare by their fields, and the greatest is chosen."""

    has_required_columns: bool
    is_multicolumn: bool  # it matches the width of the rows below, and fills several cells
    matches_width: bool  # at least half of the rows below it have as many cells
    is_uncommented: bool
    negated_index: int
    width: int

    @property
    def row_index(self) -> int:
        """The index of the header among the rows, blank ones included."""
        return -self.negated_index


def find_header(rows: list[Row], is_header: HeaderPredicate) -> Header:
    """Choose the header among the first rows. A title fills one cell or has another width."""
    rows = rows[:HEADER_SEARCH_ROWS]
    indices = [index for index, row in enumerate(rows) if not is_blank(row)]
    accepted = [index for index in indices if is_header is not None and is_header(rows[index])]
    candidates = [Header(False, False, False, False, -HEADER_SEARCH_ROWS, 0)]
    for index in indices:
        row = rows[index]
        matches = [has_width(rows[later], len(row)) for later in indices if later > index]
        matches_width = 2 * sum(matches) >= len(matches) > 0
        is_named = index in accepted and not _is_data_row(rows, index, accepted)
        has_row_names = len(row) == 2 and not row[0]
        is_multicolumn = matches_width and (count_filled_cells(row) > 1 or has_row_names)
        is_uncommented = not (is_named and COMMENT.match(row[0]))
        candidates.append(
            Header(is_named, is_multicolumn, matches_width, is_uncommented, -index, len(row))
        )
    return max(candidates)


def _is_data_row(rows: list[Row], index: int, accepted_indices: list[int]) -> bool:
    """Return whether a required name is a value under an earlier header, as in type="text"."""
    row = rows[index]
    same_width_rows = [
        earlier
        for earlier in rows[:index]
        if len(earlier) == len(row) and not COMMENT.match(earlier[0])
    ]
    follows_blank_row = index > 0 and is_blank(rows[index - 1])
    if len(row) == 1:  # a title is one line, or has several words
        has_values_above = len(same_width_rows) > 1 and " " not in same_width_rows[0][0].strip()
        return has_values_above and not follows_blank_row
    earlier_headers = [
        earlier
        for earlier in same_width_rows
        if count_filled_cells(earlier) > 1 and all(map(str.strip, earlier[1:]))
    ]
    if not earlier_headers:
        return False
    if any(map(NUMERIC.fullmatch, row)) or any(rows[other] != row for other in accepted_indices):
        return True
    # A preamble also fills several cells: "Year,2024", "Author:,Ann" or "Survey, first wave".
    is_preamble = any(
        NUMERIC.fullmatch(cell) or cell.endswith(":") or cell.startswith(" ")
        for cell in earlier_headers[0]
    )
    return not (is_preamble or follows_blank_row or has_numeric_column_labels(rows[index:]))


def _find_numeric_columns(rows: list[Row]) -> list[int]:
    """Return the columns in which at least half of the filled cells below `rows[0]` are numeric."""
    body = [row for row in rows[1:] if len(row) == len(rows[0])]
    columns = (list(filter(str.strip, cells)) for cells in zip(*body, strict=True))
    return [
        index
        for index, cells in enumerate(columns)
        if 2 * sum(bool(NUMERIC.fullmatch(cell)) for cell in cells) >= len(cells) > 0
    ]


def has_numeric_column_labels(rows: list[Row]) -> bool:
    """Return whether there are numeric columns, and `rows[0]` has a label above every one."""
    labels = [rows[0][index] for index in _find_numeric_columns(rows)]
    return bool(labels) and not any(
        NUMERIC.fullmatch(label) or _is_missing(label) for label in labels
    )


def _is_missing(cell: str) -> bool:
    return fold_name(cell).strip("()[]") in MISSING_MARKERS | {NONE}


def _normalize_field(name: str) -> str:
    return fold_name(name).replace(" ", "").replace("_", "")


def merge_header_rows(rows: list[Row]) -> tuple[Row, int]:
    """Return the column names and the number of header rows.

    Parameters
    ----------
    rows : list of Row
        The first nonblank rows, starting at the header.
    """
    header = rows[0]
    for index, row in enumerate(rows[1:3], 1):
        if any(cell.startswith('{"ImportId"') for cell in row):  # Qualtrics' last header row
            return header, index + 1
    if len(rows) < 2:
        return header, 1
    if len(header) > 1 and HORIZONTAL_RULE.fullmatch("".join(rows[1])):
        return header, 2
    if len(rows[1]) != len(header):
        return header, 1
    if _has_question_row(rows):
        return header, 2
    if names := _merge_surveymonkey_options(header, rows[1]):
        return names, 2
    return header, 1


def _has_question_row(rows: list[Row]) -> bool:
    """Return whether `rows[1]` is Qualtrics' row of question texts, in any language."""
    names, labels = (list(map(_normalize_field, row)) for row in rows[:2])
    pairs = list(zip(names, labels, strict=True))
    for name, label in pairs:  # "Start Date" under StartDate, or under V8
        if label in QUALTRICS_FIELDS and re.fullmatch(rf"{label}|v\d+", name):
            return True
    repeats_name = any(name and name == label for name, label in pairs)
    has_system_fields = len(QUALTRICS_FIELDS.intersection(names)) > 1
    is_labelled = all(labels) and has_numeric_column_labels(rows[1:])
    return (repeats_name or has_system_fields) and is_labelled


def _merge_surveymonkey_options(header: Row, options: Row) -> Row | None:
    """Return names such as "question - option", or None if `options` is a data row."""
    fields = list(map(_normalize_field, header[:2]))
    is_english = SURVEYMONKEY_PLACEHOLDERS[1] in options or (
        fields[0] == "respondentid" and SURVEYMONKEY_PLACEHOLDERS[0] in options
    )
    if options[0].strip() or not (is_english or fields == ["respondentid", "collectorid"]):
        return None
    names, question = [], ""
    for index, (name, option) in enumerate(zip(header, options, strict=True)):
        question = name.strip() or question  # it is named above its first option only
        if is_english:
            is_option = option not in SURVEYMONKEY_PLACEHOLDERS
        else:  # a question with one column has a translated placeholder
            is_option = not all(map(str.strip, header[index : index + 2]))
        names.append(f"{question} - {option}" if is_option and option.strip() else name)
    return names


def has_units_row(rows: list[Row]) -> bool:
    """Return whether `rows[0]` holds only units: kg or [m/s] above numbers, or (text)."""
    if len(rows) < 3 or any(len(row) != len(rows[0]) for row in rows):
        return False
    units = {index: cell.strip() for index, cell in enumerate(rows[0]) if cell.strip()}
    if not all(UNIT.fullmatch(unit) and not _is_missing(unit) for unit in units.values()):
        return False
    non_numeric = units.keys() - _find_numeric_columns(rows)
    return len(non_numeric) < len(units) and all(
        PARENTHESIZED.fullmatch(units[index]) for index in non_numeric
    )
