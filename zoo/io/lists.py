"""Readers of auxiliary files: words, synonyms, topic names and other pairs."""

from zoo.core.errors import InputError
from zoo.core.files import FilePath
from zoo.data.links import ENDPOINT_COLUMNS
from zoo.data.tables import find_column, format_csv_cell
from zoo.io.opening import read_whole_text
from zoo.io.records import read_table
from zoo.io.spreadsheets import unescape_formula


def read_words(path: FilePath, encoding: str = "utf-8") -> list[str]:
    """Read a file with one word per line, skipping blank lines."""
    with read_whole_text(path, encoding) as content:
        return [word for line in content.split("\n") if (word := line.strip())]


def read_synonyms(path: FilePath, encoding: str = "utf-8") -> dict[str, str]:
    """Read a table with the columns spelling and word, as a mapping from the first."""
    columns = ("spelling", "variant", "synonym", "from"), ("word", "canonical", "to")
    return _build_mapping(path, _read_pairs(path, encoding, *columns))


def read_topic_names(path: FilePath, encoding: str = "utf-8") -> dict[str, str]:
    """Read a table with the columns topic and name, as a mapping from the first."""
    pairs = _read_pairs(path, encoding, ("topic",), ("name",))
    return _build_mapping(path, [list(map(unescape_formula, pair)) for pair in pairs])


def _read_pairs(path: FilePath, encoding: str, *columns: tuple[str, ...]) -> list[list[str]]:
    """Read two columns of a table as text. Each of `columns` lists one column's accepted names."""
    table = read_table(
        path, encoding, lambda row: all(find_column(row, *names) for names in columns)
    )
    if not all(column_names := [find_column(table, *names) for names in columns]):
        expected = " and ".join(f"'{names[0]}'" for names in columns)
        raise InputError(f"{path} needs a header row with the columns {expected}.")
    return [
        [format_csv_cell(cell).strip() for cell in row]
        for row in table[column_names].to_numpy(object)
    ]


def _build_mapping(path: FilePath, pairs: list[list[str]]) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) != value:
            raise InputError(f"{path} maps '{key}' to both '{mapping[key]}' and '{value}'.")
    return mapping


def read_links(path: FilePath, encoding: str = "utf-8") -> list[list[str]]:
    """Read a table whose columns source and target hold document ids."""
    return _read_pairs(path, encoding, *ENDPOINT_COLUMNS)
