"""A row of text cells, and predicates on it."""

import re

type Row = list[str]

COMMENT = re.compile(r"(?:#+|//)\s")
NUMERIC = re.compile(r"\s*[-+$€£]?\d[-\d.,:/ ]*%?\s*")  # a number or a numeric date


def count_filled_cells(row: Row) -> int:
    """Return the number of cells that are not blank."""
    return sum(bool(cell.strip()) for cell in row)


def is_blank(row: Row) -> bool:
    """Return whether every cell is empty or whitespace."""
    return not any(map(str.strip, row))


def has_width(row: Row, width: int) -> bool:
    """Return whether `row` has `width` cells, apart from blank ones after a trailing separator."""
    return len(row) >= width and is_blank(row[width:])
