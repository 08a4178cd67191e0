"""Links between documents: parsing pairs of ids, encoding pairs, and sampling non-links."""

from typing import Any

import numpy as np
import pandas as pd

from zoo.core.arrays import Ints
from zoo.core.errors import InputError

ENDPOINT_COLUMNS = ("source", "from"), ("target", "to")


def parse_id_pairs(name: str, pairs: Any) -> np.ndarray:
    """Return the setting `name` as (pair, 2) ids in text, so that 7, 7.0 and '7' are equal."""
    table = np.asarray(pairs, object)
    if table.size and (table.ndim != 2 or table.shape[1] != 2):
        raise InputError(f"{name} must be (n, 2) document ids, not of shape {table.shape}.")
    codes, distinct = pd.factorize(table.ravel(), use_na_sentinel=False)
    return np.array([_format_id(id) for id in distinct], object)[codes].reshape(-1, 2)


def find_pair_rows(name: str, pairs: Any, ids: pd.Index) -> Ints:
    """Return the (pair, 2) indices in `ids` of the setting `name`, whose value is `pairs`.

    Raises
    ------
    InputError
        If an id is blank or unknown, or a document is paired with itself.
    """
    pair_ids, corpus_ids = (
        parse_id_pairs(name, pairs),
        pd.Index([_format_id(id) for id in ids], object),
    )
    rows = corpus_ids.get_indexer(pd.Index(pair_ids.ravel(), object)).reshape(-1, 2)
    for row, end in np.argwhere(rows < 0)[:1]:
        location = f"Row {row + 1} of {name}: column '{ENDPOINT_COLUMNS[end][0]}'"
        if not pair_ids[row, end]:
            raise InputError(f"{location} is blank, beside document {pair_ids[row, 1 - end]}.")
        raise InputError(
            f"{location} names document {pair_ids[row, end]}, which is not in the corpus."
        )
    for row in np.flatnonzero(rows[:, 0] == rows[:, 1])[:1]:
        raise InputError(
            f"Row {row + 1} of {name}: 'source' and 'target' are both document {pair_ids[row, 0]}."
        )
    return rows


def encode_pairs(rows: Ints) -> Ints:
    """Return the sorted, distinct codes of (pair, 2) document indices, ignoring pair order.

    The code of i > j is i (i - 1) / 2 + j: its index in (1, 0), (2, 0), (2, 1), ...
    """
    high, low = rows.max(axis=1).astype(np.int64), rows.min(axis=1)
    return np.unique(high * (high - 1) // 2 + low)


def decode_pairs(codes: Ints) -> Ints:
    """Return the (pair, 2) indices i > j of codes from `encode_pairs`."""
    high = ((1 + np.sqrt(1 + 8 * codes)) / 2).astype(np.int64)
    return np.column_stack([high, codes - high * (high - 1) // 2])


def sample_non_links(
    excluded_codes: Ints, document_count: int, max_count: int, rng: np.random.Generator
) -> tuple[Ints, float]:
    """Sample up to `max_count` pairs without replacement, from those not in `excluded_codes`.

    Parameters
    ----------
    excluded_codes : Ints
        Sorted codes from `encode_pairs`.

    Returns
    -------
    codes : ndarray
        Sorted codes of the sampled pairs.
    sampling_fraction : float
        Their proportion of the eligible pairs.
    """
    eligible_count = document_count * (document_count - 1) // 2 - len(excluded_codes)
    if eligible_count <= max_count:
        ranks = np.arange(eligible_count)
    else:
        ranks = np.sort(rng.choice(eligible_count, max_count, replace=False))
    offsets = np.searchsorted(excluded_codes - np.arange(len(excluded_codes)), ranks, side="right")
    return ranks + offsets, len(ranks) / eligible_count if eligible_count else 1.0


def _format_id(id: Any) -> str:
    if pd.isna(id):
        return ""
    return str(int(id)) if isinstance(id, float) and id.is_integer() else str(id).strip()
