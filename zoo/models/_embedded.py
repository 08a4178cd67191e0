"""The settings of word embeddings, for ETM and DETM."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from zoo.core.errors import InputError, require_integer
from zoo.core.settings import setting

MAX_DIMENSIONS = 1000


def _validate_vectors(name: str, value: Any) -> None:
    if not isinstance(getattr(value, "table", value), str | os.PathLike | Mapping | pd.DataFrame):
        raise InputError(
            f"{name} must be a file, WordVectors, a table with a row for each word, or a mapping "
            f"from words to vectors, not {type(value).__name__}."
        )


def declare_vectors_setting() -> Any:
    """Return the dataclass field `vectors`."""
    help_text = "a word2vec or GloVe file (default: estimated from the corpus)"
    return setting(help_text, str, None, kw_only=True, check=_validate_vectors, large=True)


def declare_dimensions_setting() -> Any:
    """Return the dataclass field `dimensions`."""
    help_text = "length of word vectors that are estimated from the corpus"
    return setting(
        help_text, int, 60, kw_only=True, check=partial(require_integer, maximum=MAX_DIMENSIONS)
    )
