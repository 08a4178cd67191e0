"""The keywords of named topics, from a mapping, a DataFrame or a file."""

import csv
import json
import os
import re
from collections.abc import Iterable, Mapping
from io import StringIO
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd

from zoo.core.errors import InputError
from zoo.core.files import FilePath
from zoo.data.tables import ROW_NAMES, fold_name, format_csv_cell
from zoo.io import binary, json_records
from zoo.io.delimited import SEPARATOR_DIRECTIVE, SEPARATORS
from zoo.io.opening import attribute_errors_to, get_uncompressed_suffix, read_whole_text
from zoo.io.records import read_binary
from zoo.io.rows import COMMENT, Row, count_filled_cells, is_blank

type Keywords = dict[str, tuple[str, ...]]  # topic name: its keywords
type Entries = list[tuple[Any, Any]]  # a topic's name, with one keyword or several

TOPIC_HEADER = re.compile(r"(?:topic|category|theme|label)s?(?:[ _]?name)?|name")
KEYWORD_HEADER = re.compile(r"(?:key[ _]?|seed[ _]?)?(?:word|term|seed|pattern)s?(?:[ _]?\d+)?")
HEADING = re.compile(f"{TOPIC_HEADER.pattern}|{KEYWORD_HEADER.pattern}")
KEYWORD_SEPARATOR = re.compile(r"[,;|\n、，]")
MISSING_CELLS = frozenset({"NA", "N/A", "#N/A", "NaN"})  # which pad a table's shorter columns
NAMED_LINE = re.compile(r"([^:=,;\t|]+)[:=](.*)")
TRAILING_COMMENT = re.compile(r"\s#\s.*")
STACKED_HEADER = "values", "ind"  # of R's stack()
LIST_ITEM = re.compile(r"\s*-\s+(.*)")


def parse_keywords(value: Any) -> Keywords:
    """Validate the setting `keywords`, and return it as plain values.

    Parameters
    ----------
    value : mapping, DataFrame, str or Path
        Keywords by topic name, a table in a layout of `read_keywords`, or a file.
    """
    if isinstance(value, str | os.PathLike):
        return read_keywords(value)
    if isinstance(value, pd.DataFrame):
        return _collect_keywords(_parse_rows(_list_rows(value)))
    if not isinstance(value, Mapping | pd.Series):
        raise InputError(
            'keywords must be a mapping such as {"economy": ["tax", "job*"]}, a DataFrame or a '
            f"file, not {type(value).__name__}."
        )
    return _collect_keywords(list(value.items()))


def read_keywords(path: FilePath, encoding: str = "utf-8") -> Keywords:
    """Read a JSON object, lines of `topic: keyword, keyword`, or a table.

    A table has the columns `topic` and `keyword`, or else a column for each topic. The readers of
    documents are not used for it, because they would drop a last keyword such as "total".
    """
    if Path(path).suffix.lower() in binary.WORKBOOK_SUFFIXES:
        with attribute_errors_to(path):
            if len(sheets := binary.read_sheets(path)) > 1:
                raise InputError(f"Keywords need one sheet, and it has {', '.join(sheets)}.")
            return _collect_keywords(_parse_rows(*sheets.values()))
    if table := read_binary(path, encoding, None):
        with attribute_errors_to(path):
            return parse_keywords(table.frame)
    with read_whole_text(path, encoding) as content:
        if content.split(maxsplit=1)[:1] == ["%"]:
            raise InputError("It is a LIWC dictionary. Convert it to the columns topic,keyword.")
        if json_records.is_json(content, get_uncompressed_suffix(path)):
            return _collect_keywords(_parse_json(content))
        return _collect_keywords(_parse_named_lines(content) or _parse_rows(_split_cells(content)))


def _collect_keywords(entries: Entries) -> Keywords:
    """Group the entries by name, ignoring letter case, and drop blank or repeated keywords."""
    names: dict[str, str] = {}
    keywords: dict[str, list[str]] = {}
    for name, values in entries:
        if not isinstance(name, str | Integral) or not (name := " ".join(str(name).split())):
            raise InputError(f"keywords: the topic of {values!r:.60} needs a name, not {name!r}.")
        name = names.setdefault(fold_name(name), name)
        if isinstance(values, str):
            values = KEYWORD_SEPARATOR.split(values)
        elif isinstance(values, set | frozenset):
            values = sorted(values, key=str)
        elif isinstance(values, Iterable) and not isinstance(values, Mapping):
            values = list(values)
        if not (isinstance(values, list) and all(isinstance(word, str) for word in values)):
            raise InputError(f"keywords: '{name}' needs a list of strings, not {values!r:.60}.")
        keywords.setdefault(name, []).extend(filter(None, (str(word).strip() for word in values)))
    if not keywords:
        raise InputError("keywords has no topic.")
    if empty_names := [name for name, words in keywords.items() if not words]:
        raise InputError(f"keywords: the topic '{empty_names[0]}' has no keyword.")
    return {name: tuple(dict.fromkeys(words)) for name, words in keywords.items()}


def _parse_json(content: str) -> Entries:
    """Parse one object with a key for each topic, or records with the keys topic and keyword."""
    if content.lstrip().startswith("{") and not re.search(r"}\s*\n\s*{", content):
        return list(json.loads(content, object_pairs_hook=list))  # keeps a repeated key's values
    rows = _list_rows(json_records.parse_json(content, None).frame)
    if not _find_long_columns(rows[0]):
        raise InputError("It needs a key for each topic, or records with keys topic and keyword.")
    return _parse_rows(rows)


def _parse_named_lines(content: str) -> Entries:
    """Parse `topic: a, b` lines, or YAML's lists. Return no entry if any line has another form."""
    entries: Entries = []
    for line in filter(str.strip, TRAILING_COMMENT.sub("", content).split("\n")):
        if line.lstrip().startswith("#") or line.strip() == "---":
            continue
        if entries and (item := LIST_ITEM.fullmatch(line)):
            name, text = entries[-1][0], item[1]
        elif match := NAMED_LINE.fullmatch(line):
            name, text = match[1].strip("\"' "), match[2].strip().strip("[]")
        else:
            return []
        entries.append((name, [word.strip("\"' \t") for word in KEYWORD_SEPARATOR.split(text)]))
    return entries


def _split_cells(content: str) -> list[Row]:
    """Split delimited text at the separator that gives a recognised header, or the most cells."""
    separators = SEPARATORS
    if directive := SEPARATOR_DIRECTIVE.match(content):
        separators, content = directive[1], content[directive.end() :]
    try:
        grids = [
            list(csv.reader(StringIO(content), delimiter=separator, skipinitialspace=True))
            for separator in separators
        ]
    except csv.Error as error:
        raise InputError(f"It is not a table ({error}).") from None
    return max(
        grids,
        key=lambda rows: (any(map(_find_long_columns, rows)), sum(len(row) > 1 for row in rows)),
    )


def _list_rows(frame: pd.DataFrame) -> list[Row]:
    """Return the header and the rows as text. A list in a cell becomes its joined items."""

    def format_cell(cell: Any) -> str:
        if isinstance(cell, str) and cell.startswith('["'):  # as `parse_json` spells a list
            cell = json.loads(cell)
        is_list = pd.api.types.is_list_like(cell)
        return "|".join(map(str, cell)) if is_list else format_csv_cell(cell)

    header = ["" if name in (ROW_NAMES, "Unnamed: 0") else str(name) for name in frame.columns]
    return [header, *([*map(format_cell, row)] for row in frame.to_numpy(object))]


def _find_long_columns(header: Row) -> tuple[int, list[int]] | None:
    """Return the index of the topic column and those of the keyword columns, if both exist."""
    names = list(map(fold_name, header))
    topic_indices = [index for index, name in enumerate(names) if TOPIC_HEADER.fullmatch(name)]
    word_indices = [index for index, name in enumerate(names) if KEYWORD_HEADER.fullmatch(name)]
    if tuple(names[-2:]) == STACKED_HEADER:
        return len(names) - 1, [len(names) - 2]
    if not (topic_indices and word_indices):
        return None
    # A row for each topic may continue beyond the last named column.
    if word_indices[-1] == max(index for index, name in enumerate(names) if name):
        word_indices += range(word_indices[-1] + 1, len(names))
    return topic_indices[0], word_indices


def _parse_rows(rows: list[Row]) -> Entries:
    """Parse a table in either layout. Rows with one cell above a wider header are titles."""
    rows = [row for row in rows if not is_blank(row) and not COMMENT.match(row[0])]
    width = max(map(len, rows), default=0)
    rows = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows]
    header_index = next((i for i, row in enumerate(rows) if count_filled_cells(row) > 1), 0)
    if len(rows) < header_index + 2:
        raise InputError("keywords needs a header row, and keywords below it.")
    header = rows[header_index]
    body = [
        ["" if cell in MISSING_CELLS else cell for cell in row] for row in rows[header_index + 1 :]
    ]
    if not (columns := _find_long_columns(header)):
        return _parse_topic_columns(header, body)
    entries: Entries = []
    topic_index, word_indices = columns
    for row in body:  # a blank topic continues the previous one, as a merged cell does
        name = row[topic_index] or (entries[-1][0] if entries else "")
        entries.append((name, "|".join(row[index] for index in word_indices)))
    return entries


def _parse_topic_columns(header: Row, body: list[Row]) -> Entries:
    advice = "Use a column for each topic under its name, or the header topic,keyword."
    # Without its header, a table of topics and keywords has runs of one name in a full column.
    if len(header) == 2 and all(map(all, body)):
        for name, *cells in zip(header, *body, strict=True):
            if len({name, *cells}) < len(cells):
                raise InputError(f"A column repeats its values, so it has no header. {advice}")
    if "topic" in map(fold_name, header):
        raise InputError(f"The header has a column 'topic', but no keyword column. {advice}")
    for name in filter(None, header):
        is_heading = len(header) == 2 and HEADING.fullmatch(fold_name(name))
        if is_heading or re.search(r"[*?\t]", name):
            raise InputError(f"The header's cell {name!r} is not a topic's name. {advice}")
    entries: Entries = []
    for number, (name, *cells) in enumerate(zip(header, *body, strict=True), 1):
        words = list(filter(None, cells))
        if not name and all(map(str.isdecimal, words)):  # blank, or row numbers
            continue
        if not name:
            raise InputError(f"Column {number} has '{words[0]}', but no topic name. {advice}")
        entries.append((name, "|".join(words)))
    return entries
