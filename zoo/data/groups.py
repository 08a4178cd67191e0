"""The groups of a formula's `(1 | column)` terms, as a sparse membership matrix."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.arrays import Floats, Ints
from zoo.core.errors import InputError
from zoo.core.protocols import AxisLabels, Record
from zoo.data import columns
from zoo.data.cells import LIST_TYPES, reject_cells
from zoo.data.corpus import Corpus
from zoo.data.formulas import MAX_TERMS
from zoo.data.labels import count_labels, infer_separator, match_labels, split_labels

if TYPE_CHECKING:
    import xarray as xr

# The ratio of the variances within and between groups that `subtract_group_means` assumes.
WORKING_VARIANCE_RATIO = 10

type Grouping = tuple[str, ...]  # the columns of one term, whose combinations are its groups

# The start of a list as JSON, Python or R writes it. A name such as [deleted] does not match.
_LIST_TEXT = re.compile(r"""\s*(?:\[\s*(?:["']|\d+\s*[],])|c\(")""")


@dataclass(frozen=True)
class Membership:
    """The groups of some documents. Without groupings, `matrix` has no columns.

    Attributes
    ----------
    levels : dict
        For each grouping, the names of its groups.
    matrix : (document, group) CSR array
        The groupings' columns, side by side. Within a grouping, a document in n groups has the
        weight 1 / n in each.
    """

    levels: dict[Grouping, list[str]]
    matrix: sparse.csr_array

    @classmethod
    def from_corpus(cls, corpus: Corpus, groupings: Sequence[Grouping]) -> Membership:
        """Parse the columns of `Formula.groupings`, or raise InputError if they are invalid."""
        levels, blocks = {}, []
        for grouping in groupings:
            block, levels[grouping] = _parse_grouping(corpus, grouping)
            group_sizes = block.count_nonzero(axis=0)
            if len(group_sizes) < 2 or group_sizes.max() < 2:
                raise InputError(
                    f"The term (1 | {':'.join(grouping)}) has {len(group_sizes):,} "
                    f"group{'s' * (len(group_sizes) != 1)} for {len(corpus):,} documents. It needs "
                    "at least 2 groups, and a group with several documents."
                )
            blocks.append(block)
        if (minor_count := sum(sorted(map(len, levels.values()))[:-1])) > MAX_TERMS:
            raise InputError(
                "One term (1 | column) can have any number of groups, and the others at most "
                f"{MAX_TERMS} in total. They have {minor_count:,}."
            )
        return cls(levels, _stack_blocks(blocks, len(corpus)))

    @classmethod
    def from_record(cls, record: xr.Dataset, document_count: int) -> Membership:
        """Restore what `build_record` stored."""
        if "member_weight" not in record:
            return cls({}, _stack_blocks([], document_count))
        weights = record["member_weight"]
        levels = {tuple(grouping): names for grouping, names in json.loads(weights.attrs["levels"])}
        entries = weights.values, (record["member_row"].values, record["member_group"].values)
        shape = document_count, sum(map(len, levels.values()))
        return cls(levels, sparse.csr_array(entries, shape))

    @property
    def grouping_indices(self) -> Ints:
        """The (group,) index of each group's grouping."""
        return np.repeat(np.arange(len(self.levels)), list(map(len, self.levels.values())))

    def get_axes(self) -> AxisLabels:
        """Return the axis `group`. Several groupings add `grouping`, and prefix the groups."""
        levels = {":".join(grouping): names for grouping, names in self.levels.items()}
        if len(levels) < 2:
            return {"group": np.array(next(iter(levels.values())), object)} if levels else {}
        groups = [f"{prefix}[{name}]" for prefix, names in levels.items() for name in names]
        return {"group": np.array(groups, object), "grouping": np.array(list(levels), object)}

    def build_record(self) -> Record:
        """Return the entries of a fit's record that store the membership."""
        if not self.levels:
            return {}
        entries = self.matrix.tocoo()
        attributes = {"levels": json.dumps(list(self.levels.items()))}
        return {
            "member_row": ("member", entries.row),
            "member_group": ("member", entries.col),
            "member_weight": ("member", entries.data, attributes),
        }

    def match_documents(self, corpus: Corpus) -> sparse.csr_array:
        """Return `matrix` for other documents. A new or missing group has no column."""
        blocks = []
        for grouping, levels in self.levels.items():
            block, names = _parse_grouping(corpus, grouping, levels)
            indices = match_labels(names, levels)
            known = np.flatnonzero(indices >= 0)
            entries = np.ones(len(known)), (known, indices[known])
            blocks.append(block @ sparse.csr_array(entries, (len(names), len(levels))))
        return _stack_blocks(blocks, len(corpus))

    def subtract_group_means(self, values: Floats, rows: Ints) -> Floats:
        """Quasi-demean the (row, column) `values` of the documents `rows`.

        Least squares on the result is generalised least squares under random effects.
        """
        for index in range(len(self.levels)):
            block = self.matrix[rows][:, self.grouping_indices == index]
            sizes = np.maximum(block.sum(axis=0), 1e-9)[:, None]
            fractions = 1 - (1 + sizes / WORKING_VARIANCE_RATIO) ** -0.5
            values = values - block @ (fractions * (block.T @ values) / sizes)
        return values

    def compute_between_fractions(self, design: Floats) -> Floats:
        """Return each column's largest fraction of variance between one grouping's groups.

        `design` is a (document, column) array, whose columns are not constant.
        """
        centred, fractions = design - design.mean(axis=0), np.zeros(design.shape[1])
        for index in range(len(self.levels)):
            block = self.matrix[:, self.grouping_indices == index]
            means = block @ (block.T @ centred / block.sum(axis=0)[:, None])
            fractions = np.maximum(fractions, means.var(axis=0) / centred.var(axis=0))
        return fractions

    def list_partitions(self) -> dict[str, Ints]:
        """Return (document,) group indices, for each column that gives every document one group."""
        blocks = {
            grouping[0]: self.matrix[:, self.grouping_indices == index]
            for index, grouping in enumerate(self.levels)
            if len(grouping) == 1
        }
        return {
            name: block.indices for name, block in blocks.items() if block.nnz == block.shape[0]
        }


def _stack_blocks(blocks: list[sparse.csr_array], document_count: int) -> sparse.csr_array:
    return sparse.hstack([sparse.csr_array((document_count, 0)), *blocks], format="csr")


def _parse_grouping(
    corpus: Corpus, grouping: Grouping, fitted_levels: Sequence[str] = ()
) -> tuple[sparse.csr_array, list[str]]:
    """Return (document, group) weights and the groups' names.

    With `fitted_levels`, a document may lack a group, and its row is then empty.
    """
    cells = [columns.get_column(corpus, name) for name in grouping]
    lists = _split_cells(cells[0], fitted_levels) if len(cells) == 1 else None
    if lists is not None:
        counts, names = count_labels(lists)
        is_member = sparse.csr_array(counts > 0, dtype=float)
        group_counts = is_member.sum(axis=1)
        if not fitted_levels:
            reject_cells(cells[0], group_counts == 0, "a group")
        return sparse.diags_array(1 / np.maximum(group_counts, 1)) @ is_member, names
    parsed = [columns.parse_column(column, "identifier") for column in cells]
    if not fitted_levels:
        parsed = [column.require_complete("a group") for column in parsed]
    codes = np.column_stack([column.values.codes for column in parsed])
    rows = np.flatnonzero((codes >= 0).all(axis=1))
    combinations, indices = np.unique(codes[rows], axis=0, return_inverse=True)
    parts = (
        column.values.categories[column_codes]
        for column, column_codes in zip(parsed, combinations.T, strict=True)
    )
    names = list(map(":".join, zip(*parts, strict=True)))
    return sparse.csr_array((np.ones(len(rows)), (rows, indices)), (len(codes), len(names))), names


def _split_cells(cells: pd.Series, fitted_levels: Sequence[str]) -> list[list[str] | None] | None:
    """Return each document's groups if some cell is a list of them, and otherwise None."""
    if cells.dtype.kind != "O":
        return None
    items = (cells if cells.dtype == object else cells.unique()).tolist()
    separator = infer_separator(items, [*fitted_levels, ","])  # "Smith, Jo" is one group
    is_list = (isinstance(item, LIST_TYPES) or _LIST_TEXT.match(str(item)) for item in items)
    if separator is None and not any(is_list):
        return None
    return [split_labels(item, separator) for item in cells]
