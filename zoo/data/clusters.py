"""Groups of documents that are not independent, such as those of one author."""

import numpy as np

from zoo.core.arrays import Ints
from zoo.core.errors import InputError
from zoo.data import columns


def parse_clusters(corpus: columns.MetadataSource, name: str) -> Ints:
    """Return the (document,) index of each document's cluster.

    Clusters are numbered from 0 in the sorted order of their keys, whatever the order of the rows.

    Parameters
    ----------
    corpus : Corpus
    name : str
        The metadata column of cluster keys.

    Raises
    ------
    InputError
        If there is no such column, or a key is missing.
    """
    if not isinstance(name, str):
        raise InputError(f"cluster_by must be the name of a column, not a {type(name).__name__}.")
    cells = columns.get_column(corpus, name)
    keys = columns.parse_column(cells, "identifier").require_complete("a cluster").values
    return keys.codes.astype(np.int64)
