"""The time axis of a dynamic model."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from zoo.core.arrays import Ints
from zoo.core.protocols import Record, StanData
from zoo.data.periods import Periods


@dataclass(frozen=True)
class DocumentPeriods:
    """The periods of a corpus, and the period of each document.

    Attributes
    ----------
    grid : Periods
    indices : (document,) array
        Zero-based indices into `grid`.
    record : dict
        What a fit stores in order to assign new documents and to estimate mean shares.
    """

    grid: Periods
    indices: Ints
    record: Record

    axis: ClassVar[str] = "time"
    difference_name: ClassVar[str] = "trend"  # of the last period's phi minus the first's

    @property
    def labels(self) -> np.ndarray:
        """The labels of the time axis."""
        return self.grid.labels

    def build_stan_data(self) -> StanData:
        """Return the time variables of stan/data/periods.stan and stan/data/walk.stan."""
        return {"T": len(self.grid), "Period": self.indices + 1, "elapsed": self.grid.elapsed}
