"""Quantities that a fit stores without draws, and whose draws are generated on demand.

Such an array has no chain or draw axis. Its attribute "concentration" names a quantity c, and each
row is distributed as Dirichlet(counts + c). If that name is empty, the array is a constant,
unless it is a dynamic phi with `PeriodRatios`.

After a merge, those ratios are for the original topics, on the axis "member". `phi_member` has
their estimates and `phi_group` their merged topics, and `phi_total` is divided by their weights.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo.core.arrays import Floats, Ints, allocate_draws, normalise_rows
from zoo.core.protocols import Record
from zoo.numerics import kernels

if TYPE_CHECKING:
    import xarray as xr

PHI_RATIO_VARIABLES = ["phi", "phi_ratio", "phi_block", "phi_total", "phi_member", "phi_group"]


@dataclass(frozen=True)
class PeriodRatios:
    """Draws of a dynamic phi that would not fit in memory, as ratios to its estimate.

    A draw of period t is phi[t] * ratios[blocks[t]] / totals[t].

    Attributes
    ----------
    ratios : (draw, block, topic, word) array
    blocks : (period,) array
    totals : (draw, period, topic) array
    """

    ratios: Floats
    blocks: Ints
    totals: Floats

    @classmethod
    def from_samples(cls, phi: Floats, periods: Ints, ratios: Floats) -> PeriodRatios:
        """Give each period of `phi` the `ratios` of the nearest of the sampled `periods`."""
        ratios += np.float32(1e-30)
        ratios /= ratios.mean(axis=0)
        blocks = np.abs(np.arange(len(phi))[:, None] - periods).argmin(axis=1)
        totals = [
            np.vecdot(ratios[:, block], topics.astype(np.float32))
            for block, topics in zip(blocks, phi, strict=True)
        ]
        return cls(ratios, blocks, np.stack(totals, axis=1))

    def compute_end_draws(self, phi: Floats) -> Floats:
        """Return the (draw, 2, topic, word) draws of the first and the last period."""
        ends = [0, -1]
        return phi[ends].astype(np.float32) * self.ratios[:, ends] / self.totals[:, ends, :, None]

    def build_variables(self) -> Record:
        """Return the variables of `Fit.stored` from which `get_draws` generates phi."""
        return {
            "phi_ratio": (("chain", "draw", "block", "topic", "word"), self.ratios[None]),
            "phi_block": ("time", self.blocks),
            "phi_total": (("chain", "draw", "time", "topic"), self.totals[None]),
        }


def is_compact(array: xr.DataArray) -> bool:
    """Return whether `array` is stored without chain and draw axes."""
    return "draw" not in array.dims


def compute_mean(stored: xr.Dataset, name: str) -> Floats:
    """Return the posterior mean of the quantity `name`, compact or not."""
    array = stored[name]
    if not is_compact(array):
        return np.asarray(array.values.mean(axis=(0, 1), dtype=float))
    concentration = array.attrs["concentration"]
    values = np.array(array.values, float, order="C")  # the same summation order after loading
    return normalise_rows(values + compute_mean(stored, concentration)) if concentration else values


def get_draws(stored: xr.Dataset, name: str, seed: int) -> xr.DataArray:
    """Return the quantity `name` as (chain, draw, ...). `seed` determines any generated draws."""
    import xarray as xr

    array, sample_shape = stored[name], (stored.sizes["chain"], stored.sizes["draw"])
    if not is_compact(array):
        return array
    draws: Floats = np.broadcast_to(array.values, (*sample_shape, *array.shape))
    if name == "phi" and "phi_ratio" in stored:
        draws = stored["phi_ratio"].values[:, :, stored["phi_block"].values]
        draws *= stored.get("phi_member", array).values
        draws /= stored["phi_total"].values[..., None]
        if "phi_group" in stored:
            masks = stored["phi_group"].values == array["topic"].values[:, None]
            draws = np.stack([draws[..., mask, :].sum(axis=-2) for mask in masks], axis=-2)
    elif concentration := array.attrs["concentration"]:
        rng = np.random.default_rng([seed, *name.encode()])
        draws = allocate_draws(*sample_shape, array.shape)
        counts = np.ascontiguousarray(array, float)
        for index in np.ndindex(sample_shape):
            parameters = counts + stored[concentration].values[index]
            draws[index] = kernels.dirichlet.draw_rows(rng, parameters)
    axes = "chain", "draw", *array.dims
    return xr.DataArray(draws, {axis: stored[axis] for axis in axes}, axes)


def select_draws(stored: xr.Dataset, name: str, seed: int, **indexers: Any) -> xr.DataArray:
    """Return `get_draws` at the `indexers`, which are lists of indices or slices, by axis.

    Only the selected values are generated, except that a Dirichlet row is drawn whole.
    """
    array = stored[name]
    names, late_indexers = [name], {}
    if name == "phi" and "phi_ratio" in stored:
        names = [variable for variable in PHI_RATIO_VARIABLES if variable in stored]
        if "phi_group" in stored and "topic" in indexers:
            topics = stored["topic"].values[indexers["topic"]]
            indexers["member"] = np.flatnonzero(np.isin(stored["phi_group"].values, topics))
    elif is_compact(array) and (concentration := array.attrs["concentration"]):
        names.append(concentration)
        if (outcome_axis := str(array.dims[-1])) in indexers:
            late_indexers[outcome_axis] = indexers.pop(outcome_axis)
    selected = stored[names].assign_coords(chain=stored["chain"], draw=stored["draw"])
    return get_draws(selected.isel(indexers), name, seed).isel(late_indexers)


def get_word_draws(stored: xr.Dataset, topic_index: int, word_indices: Ints, seed: int) -> Floats:
    """Return (chain, draw, word) probabilities of some words in a topic, averaged over any periods.

    For a compact phi, each word is drawn from its marginal, Beta(a_w, sum(a) - a_w), where
    a = counts + beta.
    """
    if "phi_ratio" in stored:
        draws = select_draws(stored, "phi", seed, topic=[topic_index], word=word_indices)
        return draws.values[:, :, :, 0].mean(axis=2)
    phi = stored["phi"].isel(topic=topic_index)
    if not is_compact(phi):
        selected = phi.isel(word=word_indices)
        return selected.mean([axis for axis in selected.dims[2:] if axis != "word"]).values
    beta = stored[phi.attrs["concentration"]].values[..., None]
    parameters = phi.values[word_indices] + beta
    complements = np.maximum(phi.values.sum() + phi.size * beta - parameters, 1e-12)
    return np.random.default_rng([seed, topic_index]).beta(parameters, complements)
