"""Declarations of a model's parameters and latent variables."""

from dataclasses import dataclass

import numpy as np

from zoo.core.arrays import Floats


@dataclass(frozen=True)
class Quantity:
    """A variable of the Stan program, as alignment, diagnostics, recovery and saving use it.

    Attributes
    ----------
    name : str
        Its name in the Stan program.
    axes : tuple[str, ...]
        The names of the axes of one draw.
    meaning : str
        A noun phrase for reports.
    simplex : bool
        Whether the last axis sums to one.
    identifies : str or None
        An axis subject to label switching, which is aligned on this quantity. The axis with the
        same name and the prefix `other_` is permuted with it.
    stored : tuple[str, ...] or None
        The axes in the order of Stan's output, fastest first, if that differs from `axes`.
    derived : bool
        Whether Python computes it, and Stan does not write it.
    max_error_ratio : float
        The largest ratio of its error to the baseline's that passes recovery.
    named_count : int
        The number of leading elements of the axis `identifies` that are never permuted.
    """

    name: str
    axes: tuple[str, ...]
    meaning: str
    simplex: bool = False
    identifies: str | None = None
    stored: tuple[str, ...] | None = None
    derived: bool = False
    max_error_ratio: float = 1
    named_count: int = 0

    def drop_period_axis(self, estimate: Floats | float) -> Floats:
        """Return a component's estimate on `axes`. A static model's has a period axis too."""
        values = np.asarray(estimate)
        return values.reshape(values.shape[values.ndim - len(self.axes) :])


PHI = Quantity(
    "phi", ("topic", "word"), "topics", simplex=True, identifies="topic", max_error_ratio=0.7
)
THETA = Quantity("theta", ("document", "topic"), "proportions", simplex=True)
ALPHA = Quantity("alpha", ("topic",), "concentration of proportions")
BETA = Quantity("beta", (), "concentration of topics")
SHARES = Quantity("shares", ("topic",), "topic shares", simplex=True)
SPREAD = Quantity("spread", (), "spread of documents")
CONTRAST = Quantity("contrast", (), "contrast of topics")
