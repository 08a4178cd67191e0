"""The base class of the models whose topics are named by the documents' labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from zoo.core.arrays import Floats
from zoo.core.errors import InputError
from zoo.core.quantity import PHI
from zoo.core.settings import create_concentration_setting, create_separator_setting, setting
from zoo.data import columns
from zoo.data.cells import fold_label
from zoo.data.corpus import Corpus
from zoo.data.labels import count_labels, infer_separator, split_labels
from zoo.models._composed import EM_METHODS, ComposedModel

NAMED_PHI = replace(PHI, identifies=None)  # the labels fix the order of the topics
MAX_CLASSES = 1000


@dataclass(frozen=True, kw_only=True)
class LabelledModel(ComposedModel):
    """A model with one topic for each label. Its subclasses document the settings."""

    labels: str = setting("the column of each document's labels; a blank is unlabelled", str)
    classes: Any = setting("the labels to use, such as earn,acq (default: all)", str, None)
    separator: str | None = create_separator_setting()
    alpha: float | None = create_concentration_setting("each document's proportions")
    beta: float | None = create_concentration_setting("each class's words")

    methods = EM_METHODS
    has_em_warm_start = True

    def __post_init__(self) -> None:
        super().__post_init__()
        classes = split_labels(self.classes, infer_separator([self.classes]))
        object.__setattr__(self, "classes", classes)

    def encode_labels(self, corpus: Corpus) -> tuple[Floats, list[str]]:
        """Return `parse_labels` as (document, class) signs, and the names of the classes.

        A sign is 1 for a label, -1 for its absence, and 0 in an unlabelled document.
        """
        has_label, is_labelled, names = self.parse_labels(corpus)
        return np.where(has_label.toarray(), 1.0, -1.0) * is_labelled[:, None], names

    def parse_labels(
        self, corpus: Corpus
    ) -> tuple[sparse.csr_matrix, NDArray[np.bool_], list[str]]:
        """Parse the column `labels`.

        Returns
        -------
        has_label : (document, class) boolean CSR matrix
        is_labelled : (document,) mask
            False for a blank cell.
        names : list of str
            Of the classes.

        Raises
        ------
        InputError
            If a class is repeated or unused, or there are none or over `MAX_CLASSES`.
        """
        keys = pd.Index([fold_label(name) for name in self.classes or ()])
        if keys.has_duplicates:
            raise InputError(f"classes lists the label '{keys[keys.duplicated()][0]}' twice.")
        cells = columns.get_column(corpus, self.labels)
        column = columns.parse_column(cells, "labels", separator=self.separator)
        counts, names = count_labels(column.values, self.classes)
        if not counts.nnz:
            restriction = "" if self.classes is None else " among the classes"
            raise InputError(f"Column '{self.labels}' gives no document a label{restriction}.")
        if len(names) > MAX_CLASSES:
            raise InputError(
                f"Column '{self.labels}' has {len(names):,} labels, and the limit is "
                f"{MAX_CLASSES:,}. Set classes to the labels to use, or set separator."
            )
        for index in np.flatnonzero(counts.getnnz(axis=0) == 0)[:1]:
            raise InputError(f"No document has the label '{names[index]}' in '{self.labels}'.")
        return counts > 0, ~column.missing, names
