"""`zoo.read`: a file of text or counts, a directory or a DataFrame, to a Corpus."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from zoo.core.errors import InputError
from zoo.core.files import FilePath, protect_inputs
from zoo.data import tables
from zoo.data.conversion import convert_text_columns
from zoo.data.corpus import Corpus
from zoo.data.tables import Table
from zoo.io import counts, records
from zoo.io.lists import read_words
from zoo.io.opening import attribute_errors_to, get_uncompressed_suffix, read_whole_text
from zoo.text.options import parse_text_options, reject_text_options


def read(
    source: FilePath | pd.DataFrame,
    *,
    text: str | None = None,
    id: str | None = None,
    vocab: FilePath | None = None,
    meta: FilePath | pd.DataFrame | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    lines: bool = False,
    group: str | None = None,
    **text_options: Any,
) -> Corpus:
    """Read a table of text, a directory of text files, one document a line, or a file of counts.

    Parameters
    ----------
    source : path or DataFrame
        A file or a directory. A DataFrame keeps its index and dtypes.
    text : str, optional
        The column of raw text. The other columns become `corpus.meta`.
    id : str, optional
        The column, of the table or of `meta`, that identifies the documents.
    vocab : path, optional
        For counts, a file with one word per line.
    meta : path or DataFrame, optional
        A table with a row per document, joined on its `id` or `doc` column, on its index, or
        else in order.
    encoding : str
        The encoding of every text file.
    sheet : str, optional
        The worksheet, if several have the text column.
    lines : bool
        Whether each line is a document. That is the default for a .txt file of prose.
    group : str, optional
        A column whose rows with one value are the instances of one document.

    Other Parameters
    ----------------
    language : str or list of str
        A code, locale or English name ("de", "pt-BR", "german"). It selects the stop words, the
        stemmer and the tokenizer. By default it is detected.
    stem : bool
        Whether to merge words with one stem, which is shown by its most frequent spelling.
    nouns : bool
        For "ja" and "ko", whether to keep only nouns.
    tokenizer : callable
        A function from a string to its words, which replaces the built-in tokenizer.
    synonyms : mapping
        From spellings to the word that replaces them.
    phrases : bool
        Whether to join frequent phrases into one word.
    stop_words, more_stop_words : iterable of str
        The words to drop instead of the language's list, and in addition to it.
    min_docs, max_share, max_words : int, float, int
        Keep the words that occur in at least `min_docs` documents and in at most the fraction
        `max_share` of them, and of those only the `max_words` most frequent.
    pipeline : Pipeline
        A fit's pipeline, which replaces the options from `language` to `phrases`.

    Returns
    -------
    Corpus
        Its `dropped` names any rows or files that were skipped.

    Raises
    ------
    InputError
        If the input is damaged, ambiguous or beyond a size limit.
    """
    fitted_pipeline = parse_text_options(text_options)[0].pipeline
    default_columns = fitted_pipeline.columns if fitted_pipeline else {}
    text_names = [text] if text is not None else [default_columns.get("text", "text"), "text"]
    text_names = list(dict.fromkeys(text_names))
    parsed: counts.CountTable | Table
    if isinstance(source, pd.DataFrame):
        parsed = _parse_frame(source, text_names, text is None, id)
    elif not isinstance(source, str | PathLike):
        raise InputError(f"zoo.read takes a path or a DataFrame, not {type(source).__name__}.")
    elif Path(source).is_dir():
        parsed = records.read_directory(source, encoding)
    else:
        words = None if vocab is None else read_words(vocab, encoding)
        parsed = _parse_file(source, encoding, sheet, lines, text_names, text is None, id, words)

    if isinstance(parsed, counts.CountTable):
        reject_text_options(text_options)
        table = pd.DataFrame(parsed.columns, parsed.ids, dtype=str)
    elif vocab is not None:
        raise InputError("vocab applies to counts, and this is raw text.")
    else:
        table, id = parsed.frame, id or parsed.id_column
        text = _find_text_column(parsed, text_names, text is None)
        texts = table.pop(text).astype(object).fillna("")
    typed_columns = list(table.columns) if isinstance(source, pd.DataFrame) else []
    id = id or tables.find_column(table, *filter(None, [default_columns.get("id")]))
    if isinstance(meta, pd.DataFrame):
        table = _join_metadata(table, meta, id, is_indexed=True)
        typed_columns += list(meta.columns)
    elif meta is not None:
        metadata = records.read_table(meta, encoding)
        with attribute_errors_to(meta):
            if id == "file" and "file" in table:  # the order of files is arbitrary
                tables.require_column(metadata, id)
            metadata = metadata if id in metadata else tables.index_by_row_names(metadata)
            table = _join_metadata(table, metadata, id, is_indexed=False)
    if id is not None:
        ids = tables.parse_ids(table.pop(tables.require_column(table, id)))
        if ids.has_duplicates:
            raise InputError(f"Column '{id}' holds the id '{ids[ids.duplicated()][0]}' twice.")
        table = table.set_axis(ids)
    table = convert_text_columns(table, skip=typed_columns)

    if isinstance(parsed, counts.CountTable):
        with attribute_errors_to("The DataFrame" if isinstance(source, pd.DataFrame) else source):
            corpus = Corpus.from_counts(parsed.counts, parsed.vocab, table, table.index)
    else:
        corpus = Corpus.from_texts(texts.tolist(), table, table.index, **text_options)
        columns = {role: str(name) for role, name in (("text", text), ("id", id)) if name}
        pipeline = corpus.pipeline and replace(corpus.pipeline, columns=columns)
        corpus = replace(corpus, pipeline=pipeline)
    corpus = replace(
        corpus, cleaning_summary=" ".join([*parsed.notices, corpus.cleaning_summary]).strip()
    )
    protect_inputs(source, vocab, meta)
    return corpus if group is None else corpus.grouped(group)


def _parse_frame(
    frame: pd.DataFrame, text_names: list[str], allow_counts: bool, id: str | None
) -> counts.CountTable | Table:
    if frame.columns.has_duplicates:
        raise InputError(f"Two columns are named '{frame.columns[frame.columns.duplicated()][0]}'.")
    if not frame.index.is_unique:  # it cannot identify documents, but a named one is metadata
        is_metadata = all(name is not None and name not in frame for name in frame.index.names)
        frame = frame.reset_index(drop=not is_metadata)
    table = Table(frame.copy())
    return (allow_counts and counts.parse_document_terms(table, id, text_names, True)) or table


def _parse_file(
    path: FilePath,
    encoding: str,
    sheet: str | None,
    lines: bool,
    text_names: list[str],
    allow_counts: bool,
    id: str | None,
    vocab: list[str] | None,
) -> counts.CountTable | Table:
    def is_header(row: list[str]) -> bool:
        has_text = bool(tables.find_column(row, *text_names))
        return has_text or (allow_counts and counts.has_pair_columns(row))

    table = records.read_binary(path, encoding, is_header, sheet)
    if table is None:
        with read_whole_text(path, encoding) as content:
            if lines:
                return records.parse_lines(content)
            if allow_counts and (parsed := counts.parse_counts(content, vocab)):
                return parsed
            suffix = get_uncompressed_suffix(path)
            allow_lines = allow_counts and suffix == ".txt"
            table = records.parse_text(content, suffix, is_header, allow_lines)
    with attribute_errors_to(path):
        if allow_counts and (parsed := counts.parse_document_terms(table, id, text_names)):
            if vocab is not None:
                raise InputError("vocab does not apply: the header is the vocabulary.")
            return parsed
        if id not in table.frame:
            table.frame = tables.index_by_row_names(table.frame)
        if allow_counts and counts.has_pair_columns(list(table.frame.columns)):
            return replace(counts.parse_pairs(table.frame, vocab), notices=table.notices)
        _find_text_column(table, text_names, allow_counts)
    return table


def _find_text_column(table: Table, text_names: list[str], is_default: bool) -> Any:
    if not is_default:
        return tables.require_column(table.frame, text_names[0])
    column = tables.find_column(table.frame, *text_names, *filter(None, [table.text_column]))
    if column is None:
        raise InputError(
            "Name the column of text with --text (text= in Python). "
            f"The columns are: {', '.join(map(str, table.frame.columns))[:400]}. "
            "If each line is a document, pass --lines."
        )
    return column


def _join_metadata(
    table: pd.DataFrame, metadata: pd.DataFrame, id: str | None, is_indexed: bool
) -> pd.DataFrame:
    """Add the columns of `metadata`, matching rows by a key column, by index, or in order.

    `is_indexed` says that the index of `metadata` may refer to the row numbers of `table`.
    """
    if len(metadata) != len(table):
        raise InputError(f"There are {len(metadata):,} metadata rows for {len(table):,} documents.")
    is_positional = isinstance(table.index, pd.RangeIndex)
    for name in filter(None, (id, *counts.DOCUMENT_COLUMNS)):
        if not (column := tables.find_column(metadata, name)):
            continue
        keys = tables.parse_ids(metadata[column])
        shared_column = tables.find_column(table, name)
        ids = tables.parse_ids(table[shared_column]) if shared_column else table.index
        if not shared_column and name == id and not keys.isin(ids).any() and not is_positional:
            continue  # new ids, which replace the row names
        if not shared_column and is_positional:
            if keys.dtype.kind != "i" or keys.min() > 1:
                continue  # labels for documents that had only a position
            ids = pd.RangeIndex(keys.min(), keys.min() + len(table))
        metadata = _align_rows(metadata, keys, ids, f"Column '{column}'")
        metadata = metadata.drop(columns=[column] if shared_column else [])
        break
    else:
        keys, ids = metadata.index, table.index
        id_column = id and tables.find_column(table, id)
        if keys.equals(pd.RangeIndex(len(keys))):
            is_keyed = is_indexed and ids.isin(keys).all()
        elif id_column and keys.isin(column_ids := tables.parse_ids(table[id_column])).all():
            is_keyed, ids = True, column_ids
        else:
            is_keyed = not is_positional or (is_indexed and keys.dtype.kind == "i")
        if is_keyed:
            metadata = _align_rows(metadata, keys, ids, "The index of meta")
    if len(duplicate_columns := table.columns.intersection(metadata.columns)):
        raise InputError(f"Column '{duplicate_columns[0]}' is in both meta and the data file.")
    return pd.concat([table, metadata.set_axis(table.index)], axis=1)


def _align_rows(
    metadata: pd.DataFrame, keys: pd.Index, ids: pd.Index, key_name: str
) -> pd.DataFrame:
    """Reorder `metadata`, whose rows have `keys`, to follow `ids`."""
    if len(missing_ids := ids.difference(keys)):
        raise InputError(f"{key_name} has no row for document {missing_ids[0]}.")
    if keys.has_duplicates:
        raise InputError(f"{key_name} holds '{keys[keys.duplicated()][0]}' twice.")
    return metadata.iloc[keys.get_indexer(ids)]
