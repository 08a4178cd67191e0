"""A partition of a fit's topics, and the stored arrays of the merged topics.

Proportions add. A merged topic's word distribution is the mixture of its members', weighted by
their sizes in the same draw and period.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.arrays import Floats, normalise_rows
from zoo.core.errors import InputError
from zoo.core.protocols import Record
from zoo.results import compact

if TYPE_CHECKING:
    import xarray as xr

ADDITIVE_RECORD_VARIABLES = "topic_size", "weighted_topic_size", "restart_coefficients"
TOPIC_AXES = "topic", "other_topic"
MAX_NAME_LENGTH = 60  # a name is part of a figure's file name, which has at most 255 bytes
MIN_WEIGHT = 1e-30  # of a member, so that a group of unused topics has a distribution


def find_topic_indices(topic_ids: pd.Index, topics: Iterable[Any]) -> list[int]:
    """Return the indices of `topics`, which are compared as text, or raise InputError."""
    requested = list(topics)
    indices: list[int] = topic_ids.astype(str).get_indexer(pd.Index(map(str, requested))).tolist()
    if -1 in indices:
        raise InputError(
            f"There is no topic {requested[indices.index(-1)]}. The ids range from {topic_ids[0]} "
            f"to {topic_ids[-1]}."
        )
    return indices


@dataclass(frozen=True)
class TopicGroups:
    """A partition of topics.

    Attributes
    ----------
    members : dict
        By the id of each merged topic, in order, the indices of the topics that it contains.
    """

    members: dict[str, list[int]]

    @classmethod
    def from_mapping(cls, groups: Mapping[str, Iterable[Any]], topic_ids: pd.Index) -> TopicGroups:
        """Validate the argument of `Fit.merge_topics`. Each other topic forms its own group."""
        if not isinstance(groups, Mapping) or not groups:
            raise InputError(f"groups must be a mapping such as {{'war': [3, 7]}}, not {groups!r}.")
        entries, grouped_indices = [], set()
        for name, topics in groups.items():
            if not isinstance(name, str) or not 0 < len(name.strip()) <= MAX_NAME_LENGTH:
                raise InputError(
                    f"A group's name must have 1 to {MAX_NAME_LENGTH} characters, not {name!r}."
                )
            is_list = pd.api.types.is_list_like(topics)
            if not (indices := find_topic_indices(topic_ids, topics if is_list else ())):
                raise InputError(f"The group '{name}' needs a list of topic ids, not {topics!r}.")
            for index in indices:
                if index in grouped_indices:
                    raise InputError(f"groups lists topic {topic_ids[index]} more than once.")
                grouped_indices.add(index)
            entries.append((" ".join(name.split()), sorted(indices)))
        entries += [(str(id_), [i]) for i, id_ in enumerate(topic_ids) if i not in grouped_indices]
        if (ids := pd.Index([name for name, _ in entries])).has_duplicates:
            raise InputError(f"The group name '{ids[ids.duplicated()][0]}' is another topic's id.")
        if len(entries) < 2:
            raise InputError("groups must leave at least 2 topics, as a single one has share 1.")
        return cls(dict(sorted(entries, key=lambda entry: entry[1])))

    def merge_groups(self, outer: TopicGroups) -> TopicGroups:
        """Return the partition that results from merging these groups by `outer`."""
        inner = list(self.members.values())
        return TopicGroups(
            {
                name: sorted(index for group in groups for index in inner[group])
                for name, groups in outer.members.items()
            }
        )

    def sum_topics(self, values: Floats) -> Floats:
        """Sum the last axis of `values` within each group."""
        sizes = [len(indices) for indices in self.members.values()]
        order = np.concatenate(list(self.members.values()))
        return np.add.reduceat(values[..., order], np.cumsum(sizes) - sizes, axis=-1)

    def select_unmerged(self, values: Iterable[Any], default: Any) -> list[Any]:
        """Return each one-topic group's element of `values`, and `default` for other groups."""
        items = list(values)
        return [default if others else items[first] for first, *others in self.members.values()]

    def merge_record(self, record: xr.Dataset) -> xr.Dataset:
        """Return `Fit.record` for the groups. Only a single topic has a measured stability."""
        variables = self._sum_variables(record, ADDITIVE_RECORD_VARIABLES)
        variables["stability"] = "topic", self.select_unmerged(record["stability"].values, np.nan)
        return self._replace_topic_axis(record, variables)

    def merge_stored(
        self, stored: xr.Dataset, record: xr.Dataset, additive_names: Iterable[str]
    ) -> xr.Dataset:
        """Return `Fit.stored` with phi, `additive_names`, and the quantities with no topic axis."""
        variables = self._sum_variables(stored, additive_names)
        phi = stored["phi"]
        if concentration := phi.attrs.get("concentration"):
            # The members' Dirichlet parameters add, and the draws supply the concentration once.
            beta = compact.compute_mean(stored, concentration)
            counts = self.sum_topics(phi.values.T + beta).T - beta
            variables["phi"] = phi.dims, counts, phi.attrs
        else:
            sizes = _compute_topic_sizes(stored, record)
            weights = sizes.mean(axis=(0, 1)) if compact.is_compact(phi) else sizes
            merged = self._mix_topics(phi.values, weights.reshape(phi.shape[:-1]))
            variables["phi"] = phi.dims, merged, phi.attrs
            if "phi_ratio" in stored:
                variables |= self._build_member_variables(stored, sizes)
        return self._replace_topic_axis(stored, variables)

    def _sum_variables(self, dataset: xr.Dataset, names: Iterable[str]) -> Record:
        arrays = {name: dataset[name] for name in names if name in dataset}
        return {
            name: (array.dims, self.sum_topics(array.values), array.attrs)
            for name, array in arrays.items()
        }

    def _replace_topic_axis(self, dataset: xr.Dataset, variables: Record) -> xr.Dataset:
        remainder = dataset.drop_dims(TOPIC_AXES, errors="ignore")
        return remainder.assign_coords(topic=list(self.members)).assign(variables)

    def _mix_topics(self, phi: Floats, sizes: Floats) -> Floats:
        """Mix (..., topic, word) `phi` within each group, in proportion to (..., topic) `sizes`."""
        merged = np.empty((*phi.shape[:-2], len(self.members), phi.shape[-1]), phi.dtype)
        for group, indices in enumerate(self.members.values()):
            weights = normalise_rows(sizes[..., indices]).astype(phi.dtype)
            merged[..., group, :] = np.vecmat(weights, phi[..., indices, :])
        return merged

    def _build_member_variables(self, stored: xr.Dataset, sizes: Floats) -> Record:
        """Return the variables from which `compact.get_draws` mixes the members' draws of phi."""
        totals, group_ids = (
            stored["phi_total"].values.astype(float),
            np.empty(sizes.shape[-1], object),
        )
        for name, indices in self.members.items():
            totals[..., indices] /= normalise_rows(sizes[..., indices])
            group_ids[indices] = name
        return {
            "phi_member": (("time", "member", "word"), stored["phi"].values),
            "phi_group": ("member", group_ids),
            "phi_ratio": (("chain", "draw", "block", "member", "word"), stored["phi_ratio"].values),
            "phi_total": (("chain", "draw", "time", "member"), totals),
        }


def _compute_topic_sizes(stored: xr.Dataset, record: xr.Dataset) -> Floats:
    """Return the (chain, draw, period, topic) relative token counts. A static phi has one period.

    The record has only their mean over draws and periods, which is scaled by mean proportions.
    """
    sizes, theta = np.maximum(record["topic_size"].values, MIN_WEIGHT), stored["theta"]
    period_count = next(
        (stored.sizes[axis] for axis in ("time", "level") if axis in stored["phi"].dims), 1
    )
    shape = stored.sizes["chain"], stored.sizes["draw"], period_count, len(sizes)
    if compact.is_compact(theta):
        return np.broadcast_to(sizes, shape)
    draws = theta.values
    overall = draws.mean(axis=2, dtype=float, keepdims=True) + MIN_WEIGHT
    means = np.array(np.broadcast_to(overall, shape))
    # An empty period keeps the overall means. So does each content level, or else a difference in
    # the members' prevalence would appear as one in wording.
    if "period_index" in record:
        rows = np.flatnonzero(record["has_words"].values)
        periods, indices, counts = np.unique(
            record["period_index"].values[rows], return_inverse=True, return_counts=True
        )
        entries = 1 / counts[indices], (indices, rows)
        averaging = sparse.csr_array(entries, (len(periods), draws.shape[2]))
        for index in np.ndindex(shape[:2]):
            means[index][periods] = averaging @ draws[index] + MIN_WEIGHT
    return means * sizes / overall.mean(axis=(0, 1))
