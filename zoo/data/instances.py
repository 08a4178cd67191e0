"""The parts that documents are made of, such as their sentences."""

import re
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.arrays import Ints
from zoo.core.errors import InputError
from zoo.data import columns
from zoo.data.cells import factorize_text, fold_label

INSTANCE_BOUNDARIES = {
    # Not after an initial, nor before a lower-case letter or a digit.
    "sentence": re.compile(
        r"""(?<!\b[A-Za-z]\.)(?:(?<=[.!?])|(?<=[.!?]["'”’)]))\s+(?![\sa-z0-9])|(?<=[。！？])|\n\s*\n"""
    ),
    "paragraph": re.compile(r"\n\s*\n"),
    "line": re.compile(r"\n"),
}


class CountRows(Protocol):
    """The part of a corpus's interface that `Instances` uses."""

    @property
    def counts(self) -> sparse.csr_matrix:
        """(row, word) counts."""

    def select(self, rows: Any) -> Self:
        """Return the rows at the indices `rows`."""


@dataclass(frozen=True, eq=False)
class Instances[Rows: CountRows = Any]:
    """The instances of all documents, in document order.

    Attributes
    ----------
    corpus : Rows
        A corpus with a row for each instance.
    ends : Ints
        (document + 1,) offsets: document d has the instances ends[d] to ends[d + 1] - 1.
    """

    corpus: Rows
    ends: Ints

    def __len__(self) -> int:
        return self.corpus.counts.shape[0]

    @property
    def owners(self) -> Ints:
        """(instance,) index of each instance's document."""
        return np.repeat(np.arange(len(self.ends) - 1), np.diff(self.ends))

    @property
    def membership(self) -> sparse.csr_matrix:
        """(document, instance) indicator matrix."""
        entries = np.ones(len(self), np.int64), np.arange(len(self)), self.ends
        return sparse.csr_matrix(entries, shape=(len(self.ends) - 1, len(self)))

    def select(self, documents: Any) -> Instances[Rows]:
        """Return the instances of `documents`, which are indices, a slice or a mask."""
        membership = self.membership[documents]
        return Instances(self.corpus.select(membership.indices), membership.indptr)

    def scale_counts_to(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        """Return (instance, word) counts, scaled down so that their sums do not exceed `counts`.

        Parameters
        ----------
        counts : csr_matrix
            (document, word) counts, such as the observed half of held-out documents.
        """
        scaled = self.corpus.counts.astype(float)
        if scaled.nnz:
            cells = np.repeat(self.owners, np.diff(scaled.indptr)), scaled.indices
            limits, totals = (
                np.asarray(matrix[cells]).ravel() for matrix in (counts, self.membership @ scaled)
            )
            scaled.data *= np.minimum(limits / totals, 1)
            scaled.eliminate_zeros()
        return scaled


def split_texts(texts: np.ndarray | None, by: str) -> tuple[list[str], Ints]:
    """Split each text at the boundaries `INSTANCE_BOUNDARIES[by]`.

    Returns
    -------
    instance_texts : list of str
        At least one for each document.
    ends : ndarray
        (document + 1,) offsets into `instance_texts`.
    """
    if by not in INSTANCE_BOUNDARIES:
        raise InputError(f"by must be one of {', '.join(INSTANCE_BOUNDARIES)}, not {by!r}.")
    if texts is None or not all(isinstance(text, str) for text in texts):
        raise InputError(
            "Only raw text can be split into instances. For counts, give a row for each "
            "instance, and name the column of their documents with --group (group=)."
        )
    parts = [
        [part.strip() for part in INSTANCE_BOUNDARIES[by].split(text) if part.strip()] or [""]
        for text in texts
    ]
    return list(chain.from_iterable(parts)), np.cumsum([0, *map(len, parts)])


def join_texts(texts: np.ndarray, ends: Ints) -> np.ndarray:
    """Concatenate the instances' strings or token lists between consecutive offsets `ends`."""
    documents = (
        "\n\n".join(parts) if isinstance(parts[0], str) else list(chain(*parts))
        for parts in np.split(texts, ends[1:-1])
    )
    return np.fromiter(documents, object, len(ends) - 1)


def parse_groups(cells: pd.Series) -> tuple[Ints, pd.Index]:
    """Parse a column of group keys. A missing key is an InputError.

    Returns
    -------
    group_indices : ndarray
        (row,) index of each row's group, in order of first occurrence.
    ids : Index
        The key of each group.
    """
    keys = columns.parse_column(cells, "identifier").require_complete("a group")
    group_indices, level_indices = pd.factorize(keys.values.codes)
    return group_indices, columns.restore_integers(keys)[level_indices]


def aggregate_metadata(meta: pd.DataFrame, group_indices: Ints) -> pd.DataFrame:
    """Return a row for each group, with the columns whose values agree within every group."""
    aggregated = pd.DataFrame(index=pd.RangeIndex(group_indices.max(initial=-1) + 1))
    for name, cells in meta.items():
        is_present = ~columns.find_missing(cells)
        codes, text = factorize_text(cells)
        values = pd.Series(pd.factorize(text.map(fold_label))[0][codes]).where(is_present)
        if values.groupby(group_indices).nunique().max() <= 1:
            aggregated[name] = cells.where(is_present).groupby(group_indices).first()
    return aggregated
