"""Files of counts: LDA-C, UCI docword, Stan JSON, Matrix Market, and long or wide tables."""

import io
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.errors import InputError
from zoo.data.matrices import build_count_matrix, require_size
from zoo.data.tables import ROW_NAMES, Table, find_column, fold_name, parse_ids

DOCUMENT_COLUMNS = "doc", "document", "doc_id", "docid"
WORD_COLUMNS = "word", "w", "word_id", "wordid", "term", "token"
FREQUENCY_COLUMNS = "freq", "count", "n", "frequency"
MAX_PAIR_TABLE_WIDTH = 8  # a wider table with `doc` and `word` has them in its vocabulary
MAX_GENERIC_TABLE_DENSITY = 0.75  # a denser table whose first column is "id" is metadata
CELLS_PER_BLOCK = 1_000_000  # of a document-term table, converted to numbers at once

LDAC_START = re.compile(r"\s*(?:0\s*\n\s*)*\d+[ \t]+\d+:")
LDAC_LINE = re.compile(r"(\d+)((?:\s+\d+:[-+.\deE]+)*)")
UCI_HEADER = re.compile(r"\s*(\d+)\s*\n\s*(\d+)\s*\n\s*(\d+)\s*\n")


@dataclass
class CountTable:
    """The word counts that a file holds.

    Attributes
    ----------
    counts : (document_count, vocabulary_size) COO matrix
    vocab : list of str or None
        The word of each column, if known.
    ids : pandas.Index
        The document id of each row.
    columns : dict
        Metadata columns from the same file.
    notices : list of str
        As in `Table`.
    """

    counts: sparse.coo_matrix
    vocab: list[str] | None
    ids: pd.Index
    columns: dict[str, Any] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def parse_counts(content: str, vocab: list[str] | None) -> CountTable | None:
    """Parse Matrix Market, LDA-C, UCI or Stan JSON, or return None for any other content."""
    if content[:14].lower() == "%%matrixmarket":
        return parse_matrix_market(content, vocab)
    if LDAC_START.match(content):
        return parse_ldac(content, vocab)
    if header := UCI_HEADER.match(content):
        return parse_uci(header, vocab)
    if content.lstrip().startswith("{"):
        with suppress(json.JSONDecodeError):  # then it may be JSON Lines
            data = json.loads(content)
            keys = WORD_COLUMNS if find_column(data, "text") else DOCUMENT_COLUMNS + WORD_COLUMNS
            if isinstance(data.get(find_column(data, *keys)), list):
                return parse_stan_json(data, vocab)
    return None


def parse_matrix_market(content: str, vocab: list[str] | None) -> CountTable:
    """Parse a Matrix Market file.

    Rows are documents, unless `vocab` has a word for each row and not for each column.
    """
    from scipy.io import mminfo, mmread

    row_count, column_count, entry_count, _, value_type, _ = mminfo(io.StringIO(content))
    is_transposed = vocab is not None and len(vocab) == row_count != column_count
    require_size(*((column_count, row_count) if is_transposed else (row_count, column_count)))
    if entry_count > len(content):
        raise InputError(f"The header declares {entry_count:,} values, and far fewer follow.")
    if value_type == "complex":
        raise InputError("The values are complex numbers, not counts.")
    # SciPy's reader truncates a value such as 4,5 or, among integers, 0.37. It crashes on a null
    # byte, or on a last line that ends in a space.
    header, _, remainder = content.partition("\n")
    body = re.sub(r"\A(?:\s*%.*)*+", "", remainder)
    if invalid := re.search(r"[^-+.\deE \t\n]|\.\d*\.|\d[-+]", body, re.ASCII):
        raise InputError(f"The values must be numbers, but the file contains {invalid[0]!r}.")
    normalized = f"{re.sub('(?i)integer', 'real', header)}\n{body}\n"
    counts = sparse.coo_matrix(mmread(io.StringIO(normalized), spmatrix=False))
    counts = counts.T if is_transposed else counts
    return CountTable(counts, vocab, pd.RangeIndex(counts.shape[0]))


def parse_ldac(content: str, vocab: list[str] | None, first_line_number: int = 1) -> CountTable:
    """Parse LDA-C: on each line, the number of distinct words and then word:count pairs.

    Words are numbered from 0. Error messages count lines from `first_line_number`.
    """
    pair_counts, pair_texts = [], []
    for line_number, line in enumerate(content.split("\n"), first_line_number):
        if not line.strip():
            continue
        if not (match := LDAC_LINE.fullmatch(line.strip())):
            raise InputError(f"Line {line_number} is not LDA-C (n word:count ...): {line!r:.50}")
        if (pair_count := line.count(":")) != int(match[1]):
            raise InputError(
                f"Line {line_number} declares {match[1]} words but lists {pair_count}."
            )
        pair_counts.append(pair_count)
        pair_texts.append(match[2].replace(":", " "))
    word_indices, frequencies = np.array(" ".join(pair_texts).split(), float).reshape(-1, 2).T
    document_count = len(pair_counts)
    shape = document_count, len(vocab) if vocab else int(word_indices.max(initial=0)) + 1
    document_indices = np.repeat(np.arange(document_count), pair_counts)
    counts = build_count_matrix(document_indices, word_indices, frequencies, shape, 0)
    return CountTable(counts, vocab, pd.RangeIndex(document_count))


def parse_uci(header: re.Match[str], vocab: list[str] | None) -> CountTable:
    """Parse a UCI docword file, given the match of `UCI_HEADER` on its content.

    Three lines of sizes (documents, words, pairs) precede `doc word count`, numbered from 1.
    """
    document_count, vocabulary_size, pair_count = map(int, header.groups())
    require_size(document_count, vocabulary_size)
    body = header.string[header.end() :]
    rows = np.loadtxt(io.StringIO(body), ndmin=2) if body.strip() else np.empty((0, 3))
    if rows.shape != (pair_count, 3):
        raise InputError(
            f"The header declares {pair_count:,} rows of 3 numbers, "
            f"but {len(rows):,} rows of {rows.shape[1]} follow."
        )
    shape = document_count, vocabulary_size
    counts = build_count_matrix(rows[:, 0], rows[:, 1], rows[:, 2], shape, 1)
    return CountTable(counts, vocab, pd.RangeIndex(1, document_count + 1))


def parse_stan_json(data: dict[str, Any], vocab: list[str] | None) -> CountTable:
    """Parse Stan's lists `w` and `doc`, or the layout of `Corpus.tokens` or `Corpus.counted`.

    Other lists with one value per document become metadata columns.
    """
    document_key, word_key = find_column(data, *DOCUMENT_COLUMNS), find_column(data, *WORD_COLUMNS)
    documents, words = data.get(document_key), data.get(word_key)
    if not (isinstance(documents, list) and isinstance(words, list)):
        raise InputError(f"Stan JSON needs the lists 'w' and 'doc'. It has: {', '.join(data)}.")
    lists = {name: values for name, values in data.items() if isinstance(values, list)}
    frequency_key = find_column(lists, *FREQUENCY_COLUMNS)
    document_count = int(data.get("M", data.get("D", max(documents, default=0))))
    vocabulary_size = int(data.get("V", len(vocab) if vocab else max(words, default=0)))
    shape = document_count, vocabulary_size
    counts = build_count_matrix(documents, words, data.get(frequency_key), shape, 1)
    reserved_keys = document_key, word_key, frequency_key, "alpha", "beta", "First", "Last"
    columns = {
        name: values
        for name, values in lists.items()
        if name not in reserved_keys and len(values) == document_count
    }
    return CountTable(counts, vocab, pd.RangeIndex(1, document_count + 1), columns)


def has_pair_columns(header: list[str]) -> bool:
    """Return whether `header` names both a document column and a word column."""
    names = set(map(fold_name, header))
    return bool(names.intersection(DOCUMENT_COLUMNS) and names.intersection(WORD_COLUMNS))


def parse_pairs(table: pd.DataFrame, vocab: list[str] | None) -> CountTable:
    """Parse a table with a row per token (doc, word) or per distinct pair (doc, word, freq)."""
    document_column = find_column(table, *DOCUMENT_COLUMNS)
    word_column = find_column(table, *WORD_COLUMNS)
    documents, words = parse_ids(table[document_column]), parse_ids(table[word_column])
    frequencies = None
    if frequency_column := find_column(table, *FREQUENCY_COLUMNS):
        frequencies = pd.to_numeric(table[frequency_column], errors="coerce")
        if frequencies.hasnans:
            row_index = int(frequencies.isna().argmax())
            cell = table[frequency_column].iloc[row_index]
            raise InputError(
                f"Column '{frequency_column}' holds {cell!r} in data row {row_index + 1}, "
                "not a count."
            )
    elif extra_columns := [name for name in table if name not in (document_column, word_column)]:
        raise InputError(
            f"It is ambiguous whether column '{extra_columns[0]}' holds the counts. "
            "Name the count column 'freq'; a table of tokens has only 'doc' and 'word'."
        )

    word_indices: Any
    if words.dtype.kind == "i":
        index_base = min(words.min(), 1)
        word_indices = words - index_base
        vocabulary_size = len(vocab) if vocab else word_indices.max() + 1
        require_size(0, vocabulary_size)
        if vocab and word_indices.max() >= vocabulary_size:
            raise InputError(
                f"Word {words.max()} is beyond the vocabulary's {vocabulary_size:,} words."
            )
    else:
        vocab = vocab or sorted(words.unique())
        word_indices, vocabulary_size = pd.Index(vocab).unique().get_indexer(words), len(vocab)
        if (word_indices < 0).any():
            raise InputError(f"The word '{words[word_indices < 0][0]}' is not in the vocabulary.")

    ids = documents.unique()
    if documents.dtype.kind == "i":
        # A gap among row numbers is an empty document; widely spaced numbers are only labels.
        if documents.max() <= 2 * len(ids) + 10:
            ids = pd.RangeIndex(min(documents.min(), 1), documents.max() + 1)
        else:
            ids = ids.sort_values()
    shape = len(ids), vocabulary_size
    counts = build_count_matrix(ids.get_indexer(documents), word_indices, frequencies, shape, 0)
    return CountTable(counts, vocab, ids)


def parse_document_terms(
    table: Table, id: str | None, text_names: list[str], is_indexed: bool = False
) -> CountTable | None:
    """Parse a table with a row a document and a column a word, or return None for any other.

    Parameters
    ----------
    table : Table
    id : str or None
        The id column. By default it is the first, if that is unnamed or has an id column's name.
    text_names : list of str
        Columns that hold text if they have a blank, since blanks otherwise count as 0.
    is_indexed : bool
        Whether the frame's index gives the ids when no column does.
    """
    frame, names = table.frame, list(table.frame.columns)
    if frame.empty:
        return None
    has_frequencies = find_column(names, *FREQUENCY_COLUMNS) and len(names) <= MAX_PAIR_TABLE_WIDTH
    if has_pair_columns(names) and (len(names) <= 3 or has_frequencies):
        return None
    is_unnamed = names[0] in (ROW_NAMES, "Unnamed: 0")
    if is_unnamed and (find_column(names[1:2], "doc_id") or (id and find_column(names[1:], id))):
        frame, names, is_unnamed = frame.iloc[:, 1:], names[1:], False  # row numbers, then ids
    id_column = id and find_column(names, id)
    id_column = id_column or (names[0] if is_unnamed else None)
    id_column = id_column or find_column(names[:1], *DOCUMENT_COLUMNS, "id", "file", "filename")
    if id_column is None and not is_indexed:
        return None
    cells = frame.drop(columns=[] if id_column is None else [id_column])
    if cells.shape[1] < 2 or (matrix := _convert_counts(cells)) is None or not matrix.nnz:
        return None
    text_column = find_column(cells, *text_names)
    if text_column and (cells[text_column].isna() | (cells[text_column] == "")).any():
        return None
    if not is_unnamed and matrix.nnz == cells.size:
        return None  # without a zero, these are measurements
    has_generic_id = id is None and fold_name(id_column) == "id"
    if has_generic_id and matrix.nnz > MAX_GENERIC_TABLE_DENSITY * cells.size:
        return None
    ids = frame.index if id_column is None else parse_ids(frame[id_column])
    words = [str(name) for name in cells.columns]
    if all(word.lower().endswith(".txt") for word in words):  # tm's TermDocumentMatrix
        notice = "Read as a term-document table, with a column for each document."
        return CountTable(
            matrix.T, list(map(str, ids)), pd.Index(words), {}, [*table.notices, notice]
        )
    notice = "Read as a document-term table, with the header as vocabulary."
    columns = {id_column: ids} if id and id_column == find_column(names, id) else {}
    return CountTable(matrix, words, ids, columns, [*table.notices, notice])


def _convert_counts(cells: pd.DataFrame) -> sparse.coo_matrix | None:
    """Return the cells as a sparse matrix, with 0 for a blank, or None if any is not a number."""
    blocks, block_width = [], max(CELLS_PER_BLOCK // len(cells), 1)
    try:
        for start in range(0, cells.shape[1], block_width):
            block = cells.iloc[:, start : start + block_width]
            block.iloc[0].replace("", 0).astype(float)  # rejects text without converting it all
            values = block.to_numpy(object, copy=True)
            values[pd.isna(values)] = 0
            values[values == ""] = 0
            blocks.append(sparse.coo_matrix(values.astype(float)))
    except ValueError, TypeError:
        return None
    return sparse.hstack(blocks, format="coo")
