"""Tables from JSON: lines or lists of records, wrapper objects, and the layouts of pandas."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from zoo.core.errors import InputError
from zoo.data.tables import (
    ROW_NAMES,
    FloatText,
    HeaderPredicate,
    Table,
    build_column,
    fold_name,
    format_csv_cell,
)

SUFFIXES = ".json", ".jsonl", ".ndjson"
# Whitespace, commas, byte-order marks and comment lines between top-level values.
GAP = r"(?:[\s,\ufeff]++|(?:#|//).*+)*+"
ASSIGNMENT = r"(?:window\.[\w.]+\s*=\s*)?"  # which precedes the list in a Twitter archive
PREAMBLE, SEPARATOR = re.compile(GAP + ASSIGNMENT), re.compile(GAP)
JSON_START = re.compile(GAP + ASSIGNMENT + r'(?:\[\s*)?\{\s*"')
MAX_NESTED_KEYS = 200  # an object with more distinct keys is a mapping, and stays in one cell

type Record = dict[str, Any]
type Columns = dict[str, list[Any]]


def is_json(content: str, suffix: str) -> bool:
    """Return whether the file's content or its name's `suffix` marks it as JSON."""
    return suffix in SUFFIXES or bool(JSON_START.match(content))


def parse_json(content: str, is_header: HeaderPredicate) -> Table:
    """Parse JSON or JSON Lines. Cells become text, except in columns of floats.

    Parameters
    ----------
    content : str
        The file's text.
    is_header : callable or None
        Accepts the keys of the records, and so locates them inside a wrapper object.
    """
    values = list(_decode_values(content))
    notices = []
    columns = _parse_pandas_layout(values[0], is_header) if len(values) == 1 else None
    if columns is None:
        records = [item for value in values for item in _ensure_list(value)]
        for number, record in enumerate(records, 1):
            if not isinstance(record, dict):
                raise InputError(f"Record {number} is {record!r:.40}, not a JSON object.")
        columns = _flatten_records(records)
        is_single_object = len(values) == 1 and isinstance(values[0], dict)
        has_required_columns = is_header is not None and is_header(list(columns))
        may_be_wrapped = is_single_object or (is_header is not None and not has_required_columns)
        allow_any_list = is_single_object and not has_required_columns
        if may_be_wrapped and (nested := _find_records(records, is_header, allow_any_list)):
            path, columns = nested
            notices.append(f"Records were read from the JSON key '{path}'.")
    cells = _format_columns(columns, is_header)
    if len(lengths := set(map(len, cells.values()))) > 1:
        raise InputError(f"The JSON columns differ in length: {min(lengths)}, {max(lengths)}.")
    frame = pd.DataFrame({name: build_column(column) for name, column in cells.items()})
    if frame.empty:
        raise InputError("The JSON holds no records.")
    return Table(frame, notices)


def _decode_values(content: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(parse_int=str, parse_float=FloatText, strict=False)
    gap = PREAMBLE.match(content)
    while gap and gap.end() < len(content):
        try:
            value, end = decoder.raw_decode(content, gap.end())
        except json.JSONDecodeError as error:
            raise InputError(f"It is not valid JSON or JSON Lines. {error}.") from None
        yield value
        gap = SEPARATOR.match(content, end)


def _ensure_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _are_all_instances(values: Any, expected_type: Any) -> bool:
    return bool(values) and all(isinstance(value, expected_type) for value in values)


def _parse_pandas_layout(value: Any, is_header: HeaderPredicate) -> Columns | None:
    """Return the columns of any `orient` of to_json or to_dict but "records", or else None."""

    def has_required_columns(names: Any) -> bool:
        return is_header is not None and is_header(list(names))

    if isinstance(value, list):
        if _are_all_instances(value, str):
            return {"text": value}
        if not _are_all_instances(value, list):
            return None
        if has_required_columns(header := list(map(format_csv_cell, value[0]))):
            return _transpose_rows(header, value[1:])
        return _transpose_rows([str(index) for index in range(len(header))], value)  # "values"
    if not isinstance(value, dict) or not value:
        return None
    data = value.get("data")
    if isinstance(value.get("columns"), list) and _are_all_instances(data, list):  # "split"
        columns = _transpose_rows(list(map(format_csv_cell, value["columns"])), value["data"])
        return {ROW_NAMES: value["index"]} | columns if "index" in value else columns
    if isinstance(schema := value.get("schema"), dict) and _are_all_instances(
        data, dict
    ):  # "table"
        columns = _flatten_records(value["data"])
        has_index = schema.get("primaryKey") == ["index"] and "index" in columns
        return {ROW_NAMES: columns.pop("index")} | columns if has_index else columns
    has_numeric_keys = all(map(str.isdecimal, value))
    if has_numeric_keys and _are_all_instances(value.values(), str | None):  # a Series
        return {ROW_NAMES: list(value), "text": list(value.values())}
    if _are_all_instances(value.values(), dict):
        inner_keys = dict.fromkeys(chain.from_iterable(value.values()))
        if not has_required_columns(value) and (
            has_numeric_keys or has_required_columns(inner_keys)
        ):  # "index"
            return {ROW_NAMES: list(value)} | _flatten_records(list(value.values()))
        if has_required_columns(value) or all(
            len(column) == len(inner_keys) for column in value.values()
        ):
            cells = {name: list(map(column.get, inner_keys)) for name, column in value.items()}
            if has_required_columns(value) or not any(_find_record_lists(value)):  # "columns"
                return {ROW_NAMES: list(inner_keys)} | cells
    if _are_all_instances(value.values(), list) and (
        has_required_columns(value) or not any(_find_record_lists(value))
    ):
        return value  # "list"
    if has_required_columns(name for name, cells in value.items() if isinstance(cells, list)):
        # Columns beside scalar properties of the whole file.
        lists = {name: cells for name, cells in value.items() if isinstance(cells, list)}
        return _parse_pandas_layout(lists, is_header)
    return None


def _transpose_rows(names: list[str], rows: list[list[Any]]) -> Columns:
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise InputError(f"Record {number} has {len(row)} values for {len(names)} columns.")
    if len(set(names)) < len(names):
        raise InputError(f"The column names repeat: {', '.join(names)[:200]}.")
    return {name: [row[index] for row in rows] for index, name in enumerate(names)}


def _flatten_records(records: list[Record], prefix: str = "") -> Columns:
    """Return a column for each key. The keys of a nested object are named as in `user.name`."""
    columns: Columns = {}
    names = dict.fromkeys(chain.from_iterable(records))
    for name in names:
        cells = [record.get(name) for record in records]
        if _are_all_instances([cell for cell in cells if cell is not None], dict):
            children = [cell or {} for cell in cells]
            if len(set(chain.from_iterable(children))) <= MAX_NESTED_KEYS:
                is_wrapper = len(names) == 1 and not prefix  # as in {"tweet": {...}}
                columns |= _flatten_records(children, "" if is_wrapper else f"{prefix}{name}.")
                continue
        columns[prefix + name] = cells
    return columns


def _find_record_lists(
    record: Record, path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], list[Record]]]:
    """Yield the key path and the items of each list of objects in `record`."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _find_record_lists(value, (*path, key))
        elif isinstance(value, list) and _are_all_instances(value, dict):
            yield (*path, key), value


def _find_records(
    wrappers: list[Record], is_header: HeaderPredicate, allow_any_list: bool
) -> tuple[str, Columns] | None:
    """Return the path and columns of the least nested list of records that `is_header` accepts."""
    lists: dict[tuple[str, ...], list[Record]] = {}
    for path, records in chain.from_iterable(map(_find_record_lists, wrappers)):
        lists.setdefault(path, []).extend(records)
    tables = {path: _flatten_records(records) for path, records in lists.items()}
    paths = [path for path in tables if is_header is None or is_header(list(tables[path]))]
    if not paths and lists and allow_any_list:  # so that the error lists the records' keys
        paths = [max(lists, key=lambda path: len(lists[path]))]
    if not paths:
        return None
    paths = [path for path in paths if len(path) == min(map(len, paths))]
    names = [".".join(path) for path in paths]
    if len(paths) > 1:
        raise InputError(
            f"Several JSON keys hold records: {', '.join(names)[:200]}. Save one list by itself."
        )
    return names[0], tables[paths[0]]


def _format_columns(columns: Columns, is_header: HeaderPredicate) -> dict[str, list[str]]:
    """Convert cells to text, and merge keys that differ in case and never share a record."""
    formatted: dict[str, list[str]] = {}
    first_spellings: dict[str, str] = {}
    for key, values in columns.items():
        name = format_csv_cell(key)
        if fold_name(name) == "text" or (is_header is not None and is_header([name])):
            values = [_join_spans(value) if isinstance(value, list) else value for value in values]
        cells = ["" if value is None else format_csv_cell(value) for value in values]
        first_spelling = first_spellings.setdefault(fold_name(name), name)
        if first_spelling in formatted and not any(
            map(all, zip(formatted[first_spelling], cells, strict=True))
        ):
            name = first_spelling
            cells = [
                earlier or later for earlier, later in zip(formatted[name], cells, strict=True)
            ]
        formatted[name] = cells
    return formatted


def _join_spans(spans: list[Any]) -> str:
    """Join text that is a list of paragraphs, or of formatted spans as Telegram exports it."""
    parts = (span.get("text", span) if isinstance(span, dict) else span for span in spans)
    return " ".join(map(format_csv_cell, parts))
