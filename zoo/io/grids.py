"""A Table from a grid of text cells, which come from a delimited file or a worksheet."""

from collections import Counter

import pandas as pd

from zoo.core.errors import InputError
from zoo.data.tables import HeaderPredicate, Table, build_column
from zoo.io.footers import find_footer
from zoo.io.headers import HEADER_SEARCH_ROWS, has_units_row, merge_header_rows
from zoo.io.rows import COMMENT, Row, is_blank


class RowWidthError(InputError):
    """The row at `row_index` has too few or too many cells."""

    def __init__(self, row_index: int, cell_count: int, width: int) -> None:
        super().__init__(
            f"has {cell_count} cell{'s' * (cell_count > 1)}, but the header has {width}"
        )
        self.row_index, self.is_short = row_index, cell_count < width


def build_table(
    rows: list[Row], header_index: int, is_header: HeaderPredicate, has_floats: bool = False
) -> Table:
    """Build a table from a header row and the rows below it.

    Blank rows, repeated headers, a survey's further header rows and unnamed blank columns are
    dropped. Titles, units, comments and a footer are dropped with a notice.

    Parameters
    ----------
    rows : list of Row
        The whole grid.
    header_index : int
        The index of the header in `rows`.
    is_header : callable or None
        Accepts a list of names that includes the required columns.
    has_floats : bool
        Whether cells may be `FloatText`.

    Raises
    ------
    RowWidthError
        If a row lacks a named column's cell, or has a filled cell beyond the header.
    """
    title_rows = [row for row in rows[:header_index] if not is_blank(row)]
    rows = rows[header_index:]
    indices = [
        index for index, row in enumerate(rows) if (row and row[0].strip()) or not is_blank(row)
    ]
    if not indices:
        raise InputError("There are no rows below the header.")
    header, width = rows[0], len(rows[0])
    names, header_count = merge_header_rows([rows[index] for index in indices[:HEADER_SEARCH_ROWS]])
    header_rows = [rows[index] for index in indices[:header_count]]
    indices, skipped_indices = indices[header_count:], []
    min_width = max(index for index, name in enumerate(names, 1) if name.strip())
    has_text_first = is_header is not None and is_header(header[:1])
    if width > 1:  # concatenated files repeat their header, with its byte-order mark
        header_rows.append(["\ufeff" + header[0], *header[1:]])
        indices = [index for index in indices if rows[index] not in header_rows]
        footer_start = find_footer(rows, indices, has_text_first)
        indices, skipped_indices = indices[:footer_start], indices[footer_start:]
        if has_units_row([rows[index] for index in indices[:HEADER_SEARCH_ROWS]]):
            skipped_indices.append(indices.pop(0))

    body = []
    for index in indices:
        if len(row := rows[index]) != width:
            if len(row) < min_width and COMMENT.match(row[0]) and not has_text_first:
                skipped_indices.append(index)
                continue
            if len(row) < min_width or not is_blank(row[width:]):
                raise RowWidthError(header_index + index, len(row), width)
            row = (row + [""] * width)[:width]
        body.append(row)
    if not body:
        raise InputError("There are no rows below the header.")

    columns = _name_columns(names, is_header)
    if has_floats:
        cells = map(build_column, zip(*body, strict=True))
        frame = pd.DataFrame(dict(zip(columns, cells, strict=True)))
    else:
        frame = pd.DataFrame(body, columns=columns, dtype=str)
    unnamed = [column for column, name in zip(columns, names, strict=True) if not name.strip()]
    table = Table(frame.drop(columns=[name for name in unnamed if (frame[name] == "").all()]))
    if skipped_rows := title_rows + [rows[index] for index in sorted(skipped_indices)]:
        example = " ".join(filter(None, skipped_rows[0]))[:40]
        table.notices.append(f"Non-data rows skipped: {len(skipped_rows):,}, such as '{example}'.")
    return table


def _name_columns(names: Row, is_header: HeaderPredicate) -> list[str]:
    """Return unique names. A repeated name gains its column number, unless it may be required."""
    columns = [name.strip() or f"column {number}" for number, name in enumerate(names, 1)]
    name_counts = Counter(columns)
    if len(name_counts) == len(columns):
        return columns
    renamed = [
        name if name_counts[name] == 1 else f"{name} (column {number})"
        for number, name in enumerate(columns, 1)
    ]
    if is_header is None or not is_header(renamed) or len(set(renamed)) < len(renamed):
        raise InputError(f"Two columns are named '{name_counts.most_common(1)[0][0]}'.")
    return renamed
