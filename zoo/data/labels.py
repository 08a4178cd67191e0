"""Categories and lists of labels. Spellings that differ in case or spacing are one label."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.arrays import Ints
from zoo.data.cells import LIST_TYPES, MISSING_MARKERS, NONE, fold_label, format_cell

SEPARATORS = "|;,"
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_ZERO_FRACTION = re.compile(r"^(-?\d+)\.0$")
_R_VECTOR = re.compile(r'c\(".*"\)|character\(0\)')


def choose_spellings(frequencies: Mapping[str, int]) -> list[str]:
    """Return the most frequent spelling of each label, in alphabetical order."""
    spellings: dict[str, str] = {}
    for spelling in sorted(frequencies, key=lambda label: (-frequencies[label], label)):
        spellings.setdefault(fold_label(spelling), format_cell(spelling))
    return sorted(spellings.values(), key=str.casefold)


def match_labels(labels: Iterable[str], levels: Sequence[str]) -> Ints:
    """Return each label's index in `levels`, or -1.

    The closest spelling wins: an exact one, then a folded one, then 3 for 3.0, which is how pandas
    writes the integers of a column with a blank.
    """
    labels = list(labels)
    indices = np.full(len(labels), -1)
    for make_key in (str, fold_label, lambda label: _ZERO_FRACTION.sub(r"\1", label)):
        if not len(unmatched := np.flatnonzero(indices < 0)):
            break
        lookup = {make_key(level): index for index, level in enumerate(levels)}
        indices[unmatched] = [lookup.get(make_key(labels[row]), -1) for row in unmatched]
    return indices


def infer_separator(cells: Iterable[Any], levels: Sequence[str] = ()) -> str | None:
    """Return the first of `SEPARATORS` that occurs in `cells` and in none of the known `levels`."""
    text = "".join(
        cell for cell in cells if isinstance(cell, str) and not _is_literal(cell.strip())
    )
    level_text = "".join(levels)
    return next((mark for mark in SEPARATORS if mark in text and mark not in level_text), None)


def split_labels(cell: Any, separator: str | None) -> list[str] | None:
    """Return the labels of one cell: None if it is missing, and [] for the label `none`.

    Parameters
    ----------
    cell : object
        A list, a list as JSON, Python or R writes it, or text.
    separator : str or None
        Between the labels of a text; None if it is one label.
    """
    if isinstance(cell, set | frozenset):
        cell = sorted(cell, key=str)
    if not isinstance(cell, LIST_TYPES):
        text = cell.strip() if isinstance(cell, str) else format_cell(cell)
        if text.lower() in MISSING_MARKERS:
            return None
        if _is_literal(text):
            cell = _parse_literal(text)
        else:
            cell = text.split(separator) if separator else [text]
    labels = (item.strip() if isinstance(item, str) else format_cell(item) for item in cell)
    return [label for label in labels if label and label.lower() != NONE]


def _is_literal(text: str) -> bool:
    return (text.startswith("[") and text.endswith("]")) or bool(_R_VECTOR.fullmatch(text))


def _parse_literal(text: str) -> list[Any]:
    try:
        return list(json.loads(text, parse_float=str))
    except ValueError, RecursionError:
        quoted = ["".join(groups) for groups in _QUOTED.findall(text)]
        return quoted or (text[1:-1].split(",") if text.startswith("[") else [])


def count_labels(
    lists: Iterable[list[str] | None], names: Sequence[str] | None = None
) -> tuple[sparse.csr_matrix, list[str]]:
    """Count the occurrences of each label in each document.

    Parameters
    ----------
    lists : Iterable[list[str] or None]
        Each document's labels, or None.
    names : Sequence[str] or None
        The labels to count; by default all, in alphabetical order.

    Returns
    -------
    counts : csr_matrix
        (document, label) CSR matrix.
    names : list of str
        The label of each column.
    """
    rows = [labels or [] for labels in lists]
    occurrences = [label for labels in rows for label in labels]
    names = choose_spellings(Counter(occurrences)) if names is None else list(names)
    codes, distinct = pd.factorize(np.array(occurrences, object))
    column = match_labels(distinct, names)[codes]
    row = np.repeat(np.arange(len(rows)), [len(labels) for labels in rows])
    is_known = column >= 0
    entries = np.ones(is_known.sum(), np.int64), (row[is_known], column[is_known])
    return sparse.csr_matrix(entries, shape=(len(rows), len(names))), names
