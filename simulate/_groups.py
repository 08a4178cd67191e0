"""Random effects of groups, for the simulators of regression models."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulate._draw import KnownValues

GROUP_COLUMN = "group"


@dataclass(frozen=True)
class GroupSample:
    """The groups of a simulated corpus. Without groups, each collection is empty.

    Attributes
    ----------
    offsets : (document, topic) array or 0
        To add to the linear predictor.
    truth : dict
        `group_effects` and `group_sd`.
    meta : dict
        The column `group`.
    terms : list of str
        To add to the formula.
    """

    offsets: NDArray[np.float64] | float
    truth: dict[str, NDArray[Any]]
    meta: dict[str, NDArray[Any]]
    terms: list[str]

    @property
    def priors(self) -> dict[str, float]:
        """The settings under which a coefficient that is constant within groups is Normal(0, 1)."""
        return {"between_scale": 1} if self.terms else {}


def assign_groups(docs: int, groups: int) -> NDArray[np.int64] | None:
    """Return (document,) group indices, which cycle, or None if `groups` is 0."""
    if not isinstance(groups, Integral) or not (groups == 0 or 2 <= groups < docs):
        raise ValueError(
            f"groups must be an integer from 2 to docs - 1 ({docs - 1}), or 0 for none, "
            f"not {groups!r}."
        )
    return np.arange(docs) % groups if groups else None


def sample_groups(
    rng: np.random.Generator,
    indices: NDArray[np.int64] | None,
    k: int,
    group_sd: float | None,
    known: KnownValues,
) -> GroupSample:
    """Sample each group's effects u - mean(u), for u[k] ~ Normal(0, group_sd[k]).

    Parameters
    ----------
    rng : Generator
        It is not used if `indices` is None.
    indices : (document,) array or None
        Each document's group. A group without documents is left out of the truth.
    k : int
    group_sd : float or None
        The topics' values are evenly spaced from 0.5 to 1.5 times this. None samples them from
        their prior, half-normal(0, 1).
    known : mapping
        Its `group_sd` and `group_effects` replace the sampled ones.
    """
    if indices is None:
        return GroupSample(0, {}, {}, [])
    if group_sd is not None and not group_sd >= 0:
        raise ValueError(f"group_sd must be at least 0, not {group_sd!r}.")
    sd = np.abs(rng.normal(size=k)) if group_sd is None else group_sd * np.linspace(0.5, 1.5, k)
    sd = known.get("group_sd", sd)
    uncentred = sd * rng.normal(size=(indices.max() + 1, k))
    effects = known.get("group_effects", uncentred - uncentred.mean(axis=1, keepdims=True))
    truth = {"group_effects": effects[np.unique(indices)], "group_sd": sd}
    return GroupSample(effects[indices], truth, {GROUP_COLUMN: indices}, [f"(1 | {GROUP_COLUMN})"])
