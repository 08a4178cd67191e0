"""Sampling weights of documents, such as those of a survey's respondents."""

import numpy as np

from zoo.core.arrays import Floats
from zoo.core.errors import InputError
from zoo.data import columns
from zoo.data.corpus import Corpus

MAX_WEIGHT_RATIO = 1e9  # of the largest weight to the smallest positive one


def parse_weights(corpus: Corpus, name: str) -> Floats:
    """Return the (document,) weights in the column `name`, scaled so that the largest is 1.

    Raises
    ------
    InputError
        If there is no such column, if a weight is missing, negative or not a number, or if fewer
        than 2 documents with words have a positive one.
    """
    if not isinstance(name, str):
        raise InputError(f"weights must be the name of a column, not a {type(name).__name__}.")
    cells = columns.get_column(corpus, name)
    weights: Floats = columns.parse_column(cells, "number").require_complete("a weight").values
    for row in np.flatnonzero(~np.isfinite(weights) | (weights < 0))[:1]:
        raise InputError(
            f"Column '{name}' has the weight {weights[row]:g} for document {corpus.ids[row]}. "
            "Weights must be finite and at least 0."
        )
    if (positive_count := np.count_nonzero(weights[corpus.lengths > 0])) < 2:
        raise InputError(
            f"Column '{name}' gives a positive weight to {positive_count} documents with words, "
            "and the minimum is 2."
        )
    if (minimum := weights[weights > 0].min()) < weights.max() / MAX_WEIGHT_RATIO:
        raise InputError(
            f"The positive weights in column '{name}' range from {minimum:g} to {weights.max():g}, "
            f"and their ratio must be at most {MAX_WEIGHT_RATIO:g}."
        )
    return weights / weights.max()
