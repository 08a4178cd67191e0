"""Joining pandas objects on their index, so that each document keeps its own id and metadata."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from zoo.core.arrays import Ints
from zoo.core.errors import InputError, ZooWarning
from zoo.data.ids import normalise_ids

ID_NAME = "id"  # of the index of a corpus's metadata
Indexed = pd.Series | pd.DataFrame


class AlignedMetadata(NamedTuple):
    """Metadata and ids in the order of the documents."""

    meta: Any  # an argument of DataFrame, or None
    ids: pd.Index | None
    ids_are_row_labels: bool  # whether `ids` is the documents' pandas index


def align_metadata(documents: Any, meta: Any, ids: Any) -> AlignedMetadata:
    """Return `meta` and `ids` in the order of `documents`.

    pandas objects are joined on the index of `documents`, or else on that of the first of them.
    `meta` may instead be indexed by `ids`. Anything without an index is taken in order.

    Raises
    ------
    InputError
        If an index cannot be joined, or can be joined in both ways with different results.
    """
    parts = list(meta.values()) if isinstance(meta, Mapping) else [meta]
    row_indexes = [item.index for item in (documents, ids) if isinstance(item, Indexed)]
    indexes = row_indexes + [part.index for part in parts if isinstance(part, Indexed)]
    if not indexes:
        return AlignedMetadata(meta, ids, False)

    def join_on_rows(table: Any, name: str) -> Any:
        joined = join_on_index(table, indexes[0], name)
        is_reordered = len(joined) == len(table) and not joined.index.equals(table.index)
        if is_reordered and isinstance(documents, Indexed) and _is_default_index(documents.index):
            warnings.warn(
                f"The rows of {name} were reordered to match the documents' default index 0, 1, "
                f"2, ... If they were already in the documents' order, reset the index of {name}.",
                ZooWarning,
                skip_file_prefixes=(str(Path(__file__).parent),),
            )
        return joined

    if isinstance(ids, pd.Series):
        ids = join_on_rows(ids, "ids")
    id_index = None if ids is None else pd.Index(ids)

    def align_part(part: Any) -> Any:
        if not isinstance(part, Indexed):
            return part
        if id_index is not None and _is_indexed_by_ids(part.index, id_index, row_indexes):
            return join_on_index(part, id_index, "meta").reset_index(drop=True)
        return join_on_rows(part, "meta").reset_index(drop=True)

    if isinstance(meta, Mapping):
        meta = {name: align_part(column) for name, column in meta.items()}
    else:
        meta = align_part(meta)
    if ids is None and isinstance(documents, Indexed) and documents.index.is_unique:
        return AlignedMetadata(meta, documents.index, True)
    return AlignedMetadata(meta, id_index, False)


def join_on_index(table: Any, index: pd.Index, name: str) -> Any:
    """Return the rows of a Series or DataFrame for the labels of `index`, in that order."""
    if table.index.equals(index):
        return table
    remedy = f"To match by position, pass {name} as a list, or reset the index of each object."
    if table.index.has_duplicates or index.has_duplicates:
        labels = table.index if table.index.has_duplicates else index
        raise InputError(
            f"Cannot join {name} to the documents: the indexes differ, and the label "
            f"'{labels[labels.duplicated()][0]}' occurs more than once. {remedy}"
        )
    rows = _find_rows(table.index, index)
    if (rows < 0).any():
        raise InputError(
            f"Cannot join {name} to the documents: its index lacks the label "
            f"'{index[rows < 0][0]}'. {remedy}"
        )
    return table.iloc[rows]


def align_selection(rows: Any, ids: pd.Index, ids_are_row_labels: bool) -> Any:
    """Return indices or a mask for `Corpus.select`. A boolean Series is joined on `ids`.

    Raises
    ------
    InputError
        If the join fails, or if it matches row numbers to integer ids of another origin and
        differs from a selection by position.
    """
    if not isinstance(rows, pd.Series):
        return rows
    if rows.dtype.kind != "b" and pd.api.types.infer_dtype(rows) != "boolean":
        return rows.to_numpy()
    mask = join_on_index(rows, ids, "the mask")
    if mask.hasnans:
        raise InputError(f"The mask has no value for document {mask.index[mask.isna()][0]}.")
    labels = rows.index
    may_be_row_numbers = labels.name != ID_NAME and (
        _is_row_permutation(labels) or (labels.name is None and labels.dtype.kind in "iu")
    )
    if may_be_row_numbers and not ids_are_row_labels and not mask.array.equals(rows.array):
        raise InputError(
            "The index of the mask could be row numbers or document ids, which select different "
            "documents. Pass mask.to_numpy() to select by position, or "
            f"mask.rename_axis('{ID_NAME}') to join it on the ids."
        )
    return mask.to_numpy(bool)


def _find_rows(source: pd.Index, labels: pd.Index) -> Ints:
    """Return the position in `source` of each label, or -1. The label 7 also matches "7"."""
    rows = source.to_flat_index().get_indexer(labels.to_flat_index())
    if (rows < 0).any() and (as_text := normalise_ids(source).astype(str)).is_unique:
        return as_text.get_indexer(normalise_ids(labels).astype(str))
    return rows


def _can_join(source: pd.Index, labels: pd.Index) -> bool:
    is_unique = source.is_unique and labels.is_unique
    return source.equals(labels) or bool(is_unique and (_find_rows(source, labels) >= 0).all())


def _is_default_index(index: pd.Index) -> bool:
    return index.name is None and index.equals(pd.RangeIndex(len(index)))


def _is_row_permutation(index: pd.Index) -> bool:
    """Return whether `index` holds 0 to n - 1 in any order, as that of a sorted table does."""
    return index.dtype.kind == "i" and np.array_equal(np.sort(index), np.arange(len(index)))


def _is_indexed_by_ids(source: pd.Index, ids: pd.Index, row_indexes: list[pd.Index]) -> bool:
    """Return whether the metadata index `source` holds `ids`, and not row labels.

    `row_indexes` are those of the documents and the ids, if they are pandas objects.
    """
    is_named_as_ids = source.name is not None and source.name == ids.name
    if any(source.name == index.name and source.equals(index) for index in row_indexes):
        return False  # the same table
    if _is_default_index(source) or not _can_join(source, ids):
        return False
    if is_named_as_ids or source.equals(ids):
        return True
    if row_indexes and _can_join(source, row_indexes[0]):
        rows = _find_rows(source, row_indexes[0])
    elif source.name is None or row_indexes or not _is_row_permutation(source):
        return source.name is not None or not _is_row_permutation(source)
    else:
        rows = np.arange(len(source))
    if not np.array_equal(rows, _find_rows(source, ids)):
        raise InputError(
            "The index of meta could be row labels or ids, which match different documents. Put "
            "meta in the documents' order, and pass the documents and ids as lists and "
            "meta.reset_index(drop=True)."
        )
    return True
