"""The footer of a grid of text cells: summary rows and footnotes below the data."""

import math
import re

from zoo.io.rows import NUMERIC, Row, is_blank

MAX_FOOTER_ROWS = 30
KEY = re.compile(rf"{NUMERIC.pattern}|[^\s\d]*\d\S*")  # a number, a date or a serial id
SUMMARY_LABEL = re.compile(
    r"(?:(?:grand )?totals?|sum|summe|(?:ins)?gesamt(?:ergebnis|summe)?|totale|totaal"
    r"|total g[eé]n[eé]ral|合計|総計|合计|합계"
    r"|(?P<mean>mean|average|mittelwert|durchschnitt|moyenne|promedio)):?",
    re.I,
)
PROVENANCE = re.compile(
    r"(?:sources?|quellen?|fuentes?|fonte|bron|total[\w ]{0,20})\s*:"
    r"|(?:exported|generated|downloaded)(?::| on| at| by)"
    r"|©|\(?\d+ (?:rows?|records?)(?: affected| selected)?[.)]*$",
    re.I,
)
NOTE = re.compile(r"notes?\s*:", re.I)
ROUNDING_TOLERANCE = 0.005  # of a summary that is displayed with two decimals


def find_footer(rows: list[Row], indices: list[int], has_text_first: bool) -> int:
    """Return the position in `indices` of the first footer row, or its length if there is none.

    Parameters
    ----------
    rows : list of Row
        The grid, starting at the header.
    indices : list of int
        The indices of the nonblank rows below the header.
    has_text_first : bool
        Whether the first column is the text column, so that a lone cell may be a document.
    """
    start = len(indices)
    min_start = max(start - MAX_FOOTER_ROWS, 1)
    # A blank row separates a footer only if the data above it have no blank row.
    gap_position = next(
        (
            position
            for position in range(min_start, start)
            if is_blank(rows[indices[position] - 1])
            and indices[position - 1] - indices[0] == position - 1 > 0
        ),
        start,
    )
    first_cells = [rows[index][0] for index in indices[: min(gap_position, MAX_FOOTER_ROWS)]]
    key_count = sum(bool(KEY.fullmatch(cell)) for cell in first_cells)
    has_key_first = not has_text_first and 2 * key_count > len(first_cells)

    while start > min_start:
        row, is_separated = rows[indices[start - 1]], start > gap_position
        cell = row[0].strip()
        if not is_blank(row[1:]):
            is_footer = False
        elif has_text_first and not is_separated:
            is_footer = len(row) < len(rows[0]) and bool(PROVENANCE.match(cell))
        else:
            is_prose = is_separated and has_key_first and " " in cell and not KEY.fullmatch(cell)
            is_footer = is_prose or bool(PROVENANCE.match(cell) or NOTE.match(cell))
        is_distinct = is_separated or (has_key_first and bool(cell))
        if not (is_footer or _is_summary_row(rows, indices[:start], is_distinct)):
            break
        start -= 1
    return start


def _is_summary_row(rows: list[Row], indices: list[int], is_distinct: bool) -> bool:
    """Return whether the row at `indices[-1]` is a label such as "Total", and then only numbers.

    The label could be a value, so one number must summarize its column, unless the layout already
    distinguishes the row from the data (`is_distinct`).
    """
    row = rows[indices[-1]]
    label_index, *value_indices = (index for index, cell in enumerate(row) if cell.strip())
    label = SUMMARY_LABEL.fullmatch(row[label_index].strip())
    if not (label and all(NUMERIC.fullmatch(row[index]) for index in value_indices)):
        return False
    if is_distinct or not (value_indices or label["mean"]):
        return True
    if len(value_indices) + 1 == len(rows[0]):
        value_indices = value_indices[-1:]  # a full row: the others may be ids, as in word,doc,freq
    for column_index in value_indices:
        cells = [rows[index][column_index] for index in indices if len(rows[index]) > column_index]
        for decimal_mark in ".,":
            try:
                *values, summary = _parse_numbers(cells, decimal_mark)
            except ValueError:
                continue
            if not label["mean"]:
                expected = [sum(values)] if values else [len(indices) - 1]  # text is counted
            else:
                expected = [sum(values) / len(values)] if values else []
            if any(math.isclose(summary, value, abs_tol=ROUNDING_TOLERANCE) for value in expected):
                return True
    return False


def _parse_numbers(cells: list[str], decimal_mark: str) -> list[float]:
    """Return the numeric cells' values, ignoring currency symbols and thousands separators."""
    ignored = re.compile(rf"[^-\d{decimal_mark}]")
    numeric_cells = filter(NUMERIC.fullmatch, cells)
    return [float(ignored.sub("", cell).replace(",", ".")) for cell in numeric_cells]
