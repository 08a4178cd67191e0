"""What the outputs show only for a bootstrap fit."""

import pandas as pd

from zoo.inference.registry import BOOTSTRAP
from zoo.results.fit import Fit


def is_bootstrap(fit: Fit) -> bool:
    """Return whether the draws of `fit` are bootstrap replicates, and not from a posterior."""
    return fit.method == BOOTSTRAP.name


def get_replication_rates(fit: Fit) -> pd.Series | None:
    """Return, by topic, the share of the bootstrap's restarts that found it, or else None."""
    rates = fit.record["stability"].to_series()
    return rates if is_bootstrap(fit) and rates.notna().all() else None
