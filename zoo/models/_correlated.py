"""The covariance and correlations of topic logits, for CTM and DCTM."""

import numpy as np
import pandas as pd

from zoo.core.arrays import Floats
from zoo.core.errors import InputError
from zoo.core.quantity import Quantity
from zoo.results.fit import Fit

PAIR_AXES = "topic", "other_topic"
COVARIANCE = Quantity("covariance", PAIR_AXES, "covariance of centred logits")
CORRELATION = Quantity("correlation", PAIR_AXES, "correlations", derived=True)
MAX_CORRELATED_TOPICS = 300  # each E-step inverts a (k, k) matrix per document


def validate_topic_count(k: int) -> None:
    """Raise InputError unless `k` is from 2 to `MAX_CORRELATED_TOPICS`."""
    if not 2 <= k <= MAX_CORRELATED_TOPICS:
        raise InputError(f"k must be from 2 to {MAX_CORRELATED_TOPICS} for correlations, not {k}.")


def compute_neutral_correlation(k: int) -> Floats:
    """Return the (k, k) correlations of independent logits of equal variance, after centring."""
    return (k * np.eye(k) - 1) / (k - 1)


def summarise_correlations(fit: Fit, level: float) -> pd.DataFrame:
    """Return the table of `CTM.correlations`, with a column `time` for DCTM."""
    table = fit.summary("correlation", level)
    topics = fit.labels("topic")
    is_upper = topics.get_indexer(table["topic"]) < topics.get_indexer(table["other_topic"])
    return table[is_upper].reset_index(drop=True).assign(neutral=-1 / (len(topics) - 1))
