"""The levels of a content covariate, by which topics can differ."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from zoo.core.arrays import Ints
from zoo.core.errors import InputError
from zoo.core.protocols import Record
from zoo.data import columns
from zoo.data.column_types import Column
from zoo.data.corpus import Corpus

if TYPE_CHECKING:
    import xarray as xr

MAX_LEVELS = 50
FORMAT_ROLE = "content"


@dataclass(frozen=True)
class DocumentLevels:
    """The levels of a metadata column, and the level of each document.

    Attributes
    ----------
    labels : (level,) array
    indices : (document,) array
        Zero-based indices into `labels`.
    record : dict
        What a fit stores in order to assign new documents and to merge topics.
    """

    labels: np.ndarray
    indices: Ints
    record: Record

    axis: ClassVar[str] = "level"
    difference_name: ClassVar[str] = "level_difference"  # the last level's phi minus the first's

    @classmethod
    def from_corpus(cls, corpus: Corpus, name: str) -> DocumentLevels:
        """Parse the column `name`, or raise InputError unless it has 2 to `MAX_LEVELS` levels."""
        column = columns.parse_column(_get_cells(corpus, name), "category")
        indices, labels = _get_codes(column), columns.restore_integers(column).to_numpy()
        has_words = corpus.lengths > 0
        if len(labels) > MAX_LEVELS:
            raise InputError(
                f"content takes a column with at most {MAX_LEVELS} levels, and '{name}' has "
                f"{len(labels):,}. Group its values, or use DTM for wording over time."
            )
        if len(np.unique(indices[has_words])) < 2:
            raise InputError(
                f"content needs at least 2 levels among the documents with words, and '{name}' has "
                f"only '{labels[indices[has_words][0]]}'."
            )
        record = columns.build_formats_record(FORMAT_ROLE, {FORMAT_ROLE: column.format})
        return cls(labels, indices, record | {"level_index": ("row", indices)})


def parse_level_indices(record: xr.Dataset, corpus: Corpus, name: str) -> Ints:
    """Return each document's index among the levels in a fit's `record`, from the column `name`."""
    like = columns.load_formats(record, FORMAT_ROLE)[FORMAT_ROLE]
    return _get_codes(columns.parse_column(_get_cells(corpus, name), like=like))


def _get_cells(corpus: Corpus, name: str) -> pd.Series:
    """Return the column `name`, which can also be written as R's formula `~name`."""
    return columns.get_column(corpus, name.removeprefix("~").strip())


def _get_codes(column: Column) -> Ints:
    return np.asarray(column.require_complete("a content level").values.codes, np.int64)
