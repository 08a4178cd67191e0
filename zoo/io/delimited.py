"""Delimited text: its separator and quoting, R's row names, and MALLET's headerless layout."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from operator import itemgetter
from typing import Any

import pandas as pd

from zoo.core.errors import InputError
from zoo.data.tables import HeaderPredicate, Table
from zoo.io.grids import RowWidthError, build_table
from zoo.io.headers import HEADER_SEARCH_ROWS, Header, find_header, has_numeric_column_labels
from zoo.io.rows import Row, has_width, is_blank

SEPARATORS = ",\t;|"
SAMPLE_LENGTH = 200_000  # characters searched for the header, after the first three lines
LINE = re.compile(r".*\n|.+")  # iterated lazily, where StringIO would copy the whole text
FIRST_LINES = re.compile(r"(?:.*\n){0,3}")
SEPARATOR_DIRECTIVE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.I)  # Excel's
QUOTED_NAMES = re.compile(r'(?:"[^"\n]*"[ ,;\t]?)+\n"')
COUNT = re.compile(r"\d+(?:\.0|e\+\d+)?")
# A cell that was split from a sentence: after ", " or "; ", or before the ";" of an HTML entity.
SENTENCE_FRAGMENT = re.compile(r"^ +\S|&(?:[a-z]{2,}|#\w+)$")
MAX_TITLE_ROWS = 5  # above a header that has no required column
MALLET_COLUMNS = ["id", "label", "text"]
csv.field_size_limit(2**31 - 1)  # a cell may hold a whole book

type Dialect = dict[str, Any]  # keyword arguments of csv.reader


def parse_delimited(content: str, is_header: HeaderPredicate, suffix: str = "") -> Table:
    """Parse a delimited table, with every cell as text.

    Parameters
    ----------
    content : str
        The file's text.
    is_header : callable or None
        Accepts the header row. Without a match, the row widths decide.
    suffix : str
        The file name's suffix. ".tsv" makes a file of one column tab-separated.
    """
    if dialect := _detect_row_names(content, is_header):
        content, header_index = '""' + dialect["delimiter"] + content, 0
    else:
        header, separator = _detect_separator(content, is_header, suffix)
        if not header.has_required_columns and (table := _parse_mallet(content, is_header)):
            return table
        dialect, header_index = _detect_padding(content, separator), header.row_index

    rows: list[Row] = []
    quote_error = None
    try:
        rows.extend(_create_reader(content, dialect | {"strict": True}))
    except csv.Error as error:
        quote_error = InputError(
            f"The quotes in the row from line {_find_line_number(content, dialect, len(rows))} "
            f"are unbalanced ({error}). Put quotes around the whole cell, and double each quote "
            "inside it."
        )
    if dialect == {"delimiter": "\t"} and '"' in content:
        literal_dialect = dialect | {"quoting": csv.QUOTE_NONE}
        literal_rows = list(_create_reader(content, literal_dialect))
        if _has_literal_quotes(literal_rows[header_index:], rows[header_index:], bool(quote_error)):
            rows, dialect, quote_error = literal_rows, literal_dialect, None
    if quote_error:
        raise quote_error
    try:
        return build_table(rows, header_index, is_header)
    except RowWidthError as error:
        line_number = _find_line_number(content, dialect, error.row_index)
        advice = (
            "Put quotes around text that contains a line break, and give every row all its cells"
            if error.is_short
            else f"Put quotes around text that contains {dialect['delimiter']!r}"
        )
        raise InputError(f"Line {line_number} {error}. {advice}.") from None


def is_delimited(content: str, is_header: HeaderPredicate) -> bool:
    """Return whether `content` is a table, as opposed to prose whose lines hold separators."""
    if SEPARATOR_DIRECTIVE.match(content) or _detect_row_names(content, is_header):
        return True
    header, separator = _detect_separator(content, is_header)
    sample = _parse_sample(content, separator)
    title_count = sum(not is_blank(row) for row in sample[: header.row_index])
    rows = [row for row in sample[header.row_index :] if any(row)]
    is_sentence = (
        separator in ",;"
        and any(SENTENCE_FRAGMENT.search(cell) for row in rows[:1] for cell in row)
        and not has_numeric_column_labels(rows)
    )
    if header.has_required_columns and header.width == 1:
        return title_count == 0  # a later line that reads "text" is a document
    if header.has_required_columns and not is_sentence:
        return header.matches_width or header.row_index == 0
    lines = [line for line in _get_sample(content).split("\n") if line.strip()]
    if len(lines) > 1 and sum("\t" in line.strip() for line in lines) > 0.8 * len(lines):
        return True
    is_rectangular = header.is_multicolumn and all(len(row) == header.width for row in rows)
    is_near_top = title_count <= min(MAX_TITLE_ROWS, len(rows) - 1)
    if is_rectangular and is_near_top and (header.has_required_columns or not is_sentence):
        return True
    return _parse_mallet(content, is_header) is not None


def _detect_padding(content: str, separator: str) -> Dialect:
    """Return the dialect, which skips the space after a separator if quoted cells follow one."""
    first_line = content[: content.find("\n")]
    is_padded = separator != "\t" and (
        first_line.count(separator) == first_line.count(separator + " ") > 0
    )
    escaped = re.escape(separator)
    if is_padded and re.search(rf'{escaped} +"[^"\n]*"(?:{escaped}|$)', content, re.M):
        return {"delimiter": separator, "skipinitialspace": True}
    return {"delimiter": separator}


def _has_literal_quotes(
    literal_rows: list[Row], quoted_rows: list[Row], has_quote_error: bool
) -> bool:
    """Return whether a TSV file is unquoted, so that its quotation marks are text.

    It is if parsing it as quoted failed (`has_quote_error`), or merged lines or cells although
    every line has as many cells as the header.
    """
    if not literal_rows or literal_rows[0][:1] == ['""']:
        return False
    header = literal_rows[0]
    if all(cell.startswith('"') for cell in header):
        return False
    if has_quote_error:
        return True
    width = len(header)
    is_rectangular = all(is_blank(row) or has_width(row, width) for row in literal_rows)
    has_same_shape = list(map(len, literal_rows)) == list(map(len, quoted_rows))
    return width > 1 and is_rectangular and not has_same_shape


def _detect_separator(
    content: str, is_header: HeaderPredicate, suffix: str = ""
) -> tuple[Header, str]:
    """Return the header and the separator under which it is the best candidate."""
    directive = SEPARATOR_DIRECTIVE.match(content)
    separators = "\t" + SEPARATORS if suffix in (".tsv", ".tab") else SEPARATORS
    candidates = []
    for separator in directive[1] if directive else dict.fromkeys(separators):
        rows = _parse_sample(content, **_detect_padding(content, separator))
        if directive:
            rows[0] = []
        candidates.append((find_header(rows, is_header), separator))
    return max(candidates, key=lambda candidate: candidate[0])


def _detect_row_names(content: str, is_header: HeaderPredicate) -> Dialect | None:
    """Return the dialect of a file from R's write.table, whose header omits the row names."""
    is_quoted = bool(QUOTED_NAMES.match(_get_sample(content)))
    for separator in SEPARATORS + " ":
        dialect: Dialect = {"delimiter": separator}
        if is_quoted and separator in " \t" and '\\"' in content:
            dialect["escapechar"] = "\\"  # qmethod = "escape"
        header, *rows = _parse_sample(content, **dialect) or [[]]
        rows = [row for row in rows if row]
        if not rows or any(len(row) != len(header) + 1 for row in rows):
            continue
        if len({row[0] for row in rows}) < len(rows) or not any(row[-1] for row in rows):
            continue
        if len(header) < 2 and not (is_quoted and separator == " "):
            continue  # a title above two columns
        # An unquoted separator in every row's text also adds a cell, so more evidence is needed.
        has_counts = all(COUNT.fullmatch(cell) for row in rows for cell in row[1:])
        has_header_below = is_header is not None and is_header(rows[0])
        has_row_names = separator == "\t" and all(
            row[0].isdecimal() or (len(rows) > 1 and " " not in row[0]) for row in rows
        )
        if has_counts or ((is_quoted or has_row_names) and not has_header_below):
            return dialect
    return None


def _parse_mallet(content: str, is_header: HeaderPredicate) -> Table | None:
    """Parse lines of `id label text` with no header, or return None for any other layout."""
    if is_header is None or not is_header(MALLET_COLUMNS):
        return None
    separator = "\t" if "\t" in content[:SAMPLE_LENGTH] else " "

    def split_lines(text: str) -> list[tuple[int, Row]]:
        lines = enumerate(text.split("\n"), 1)
        return [(number, line.split(separator, 2)) for number, line in lines if line.strip()]

    sample = [row for _, row in split_lines(_get_sample(content))]
    if len(sample) < 2 or len(sample[0]) < 3 or any(len(row) < 2 for row in sample):
        return None
    ids, labels = [row[0] for row in sample], [row[1] for row in sample]
    id_patterns = {re.sub(r"\d+", "0", id) for id in ids}
    has_serial_ids = len(id_patterns) == 1 and len(set(ids)) == len(ids)
    # Nearly every label of a category recurs, unlike titles or the first words of sentences.
    singleton_count = sum(count == 1 for count in Counter(labels).values())
    is_categorical = singleton_count <= max(1, len(labels) // 10)
    if separator == "\t":
        # A header's cells would differ in form from the cells below them.
        has_text = "\t" not in sample[0][2].strip() and any(" " in row[-1] for row in sample)
        has_labels = is_categorical or not any(" " in label for label in labels)
        is_mallet = has_text and has_labels and (labels[0] in labels[1:] or has_serial_ids)
    else:
        has_id_prefix = bool(re.fullmatch(r"[^\W\d][\w/.-]*", ids[0]))
        starts_sentence = any(  # "X" is MALLET's placeholder label
            row[1].istitle() and row[1] != "X" and row[-1][:1].islower() for row in sample
        )
        is_mallet = has_serial_ids and has_id_prefix and is_categorical and not starts_sentence
    if not is_mallet:
        return None
    rows = []
    for line_number, row in split_lines(content):
        if len(row) < 2:
            raise InputError(f"Line {line_number} lacks MALLET's fields: id, label and text.")
        rows.append([*row, ""][:3])
    frame = pd.DataFrame(rows, columns=MALLET_COLUMNS, dtype=str)
    notice = (
        "Read in MALLET's layout: id, label and text, with no header. "
        "To read each whole line as text, pass --lines (lines=True in Python)."
    )
    return Table(frame, [notice], id_column="id" if frame["id"].is_unique else None)


def _create_reader(content: str, dialect: Dialect) -> Any:
    return csv.reader(map(itemgetter(0), LINE.finditer(content)), **dialect)


def _get_sample(content: str) -> str:
    """Return the first whole lines. Three are always included, however wide the table is."""
    first_lines = FIRST_LINES.match(content)
    end = content.find("\n", (first_lines.end() if first_lines else 0) + SAMPLE_LENGTH)
    return content if end < 0 else content[:end]


def _parse_sample(content: str, delimiter: str, **dialect: Any) -> list[Row]:
    sample = _get_sample(content)
    reader = _create_reader(sample, dialect | {"delimiter": delimiter})
    rows = list(islice(reader, HEADER_SEARCH_ROWS))
    is_truncated = len(sample) < len(content) and 2 < len(rows) < HEADER_SEARCH_ROWS
    return rows[:-1] if is_truncated else rows  # the sample may end inside a quoted cell


def _find_line_number(content: str, dialect: Dialect, row_index: int) -> int:
    """Return the number of the line on which a row starts."""
    reader = _create_reader(content, dialect)
    with suppress(csv.Error):
        for _ in islice(reader, row_index):
            pass
    return reader.line_num + 1
