"""The ids of documents."""

from typing import Any

import pandas as pd

from zoo.core.errors import InputError


def describe_documents(ids: pd.Index, max_count: int = 5) -> str:
    """Return a noun phrase for a message, which lists up to `max_count` of `ids`."""
    listed_ids = ", ".join(map(str, ids[:max_count]))
    suffix = f" and {len(ids) - max_count:,} more" if len(ids) > max_count else ""
    return f"document{'s' * (len(ids) > 1)} {listed_ids}{suffix}"


def normalise_ids(ids: Any) -> pd.Index:
    """Return `ids` as 64-bit numbers or as strings, which a saved fit holds exactly."""
    index = pd.Index(ids)
    if index.inferred_type == "integer":
        index = index.infer_objects()
    is_storable = index.dtype.kind in "iuf" or index.inferred_type in ("string", "empty")
    return index if is_storable else index.to_flat_index().map(str)


def join_ids(indexes: list[pd.Index]) -> pd.Index:
    """Concatenate the ids of several corpora.

    Consecutive row numbers from 0 or 1 are renumbered to follow the preceding ids.

    Raises
    ------
    InputError
        If any other id occurs twice.
    """
    parts: list[pd.Index] = []
    next_id = 0
    for ids in indexes:
        if parts and len(ids) and ids[0] in (0, 1) and ids.equals(pd.RangeIndex(len(ids)) + ids[0]):
            ids = pd.RangeIndex(next_id, next_id + len(ids))
        is_integer = len(ids) and ids.dtype.kind == "i"
        next_id = max(next_id, ids.max() + 1) if is_integer else next_id + len(ids)
        parts.append(ids)
    if len({part.dtype.kind for part in parts if len(part)}) > 1:  # a float would round long ids
        parts = [part.astype(str) for part in parts]
    joined = parts[0].append(parts[1:])
    joined = joined.astype(str) if joined.dtype == object else joined
    advice = (
        "Give the new documents distinct ids. The index of a pandas Series gives its ids: "
        "to number its documents instead, pass it as a list."
    )
    require_distinct(joined, "document id", advice)
    return joined


def require_distinct(labels: pd.Index, name: str, advice: str = "") -> None:
    """Raise InputError at the first duplicate in `labels`, which the message calls a `name`."""
    if labels.has_duplicates:
        duplicate = labels[labels.duplicated()][0]
        raise InputError(f"The {name} '{duplicate}' occurs more than once. {advice}".strip())
