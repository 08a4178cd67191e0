"""Access to a fit's stored arrays, as means, draws and labels."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from zoo.core.arrays import Floats, normalise_rows
from zoo.core.errors import InputError
from zoo.results import compact

if TYPE_CHECKING:
    import xarray as xr


class StoredDraws:
    """The members of `Fit` that read its stored data, and do not depend on its model."""

    stored: xr.Dataset
    record: xr.Dataset
    run: dict[str, Any]

    @property
    def method(self) -> str:
        """The name of the inference method."""
        return str(self.run["method"])

    @property
    def weight_column(self) -> str | None:
        """The column of survey weights that `zoo.apply_weights` stored, or None."""
        weights = self.record.get("survey_weight")
        return None if weights is None else str(weights.attrs["source_column"])

    @property
    def names(self) -> pd.Series:
        """Each topic's name, which is empty until `named` sets it."""
        return pd.Series(self.get_note("names") or "", self.labels("topic"), str, "name")

    @property
    def titles(self) -> list[str]:
        """Each topic's id, and its name if it has one."""
        return [f"{topic} {name}".strip() for topic, name in self.names.items()]

    def get_note(self, name: str) -> Any:
        """Return the value that `with_notes` stored as `name`, or None."""
        return json.loads(self.record.attrs.get(name, "null"))

    @property
    def is_dynamic(self) -> bool:
        """Whether the topics have a time axis."""
        return "time" in self.stored["phi"].dims

    @cached_property
    def vocab(self) -> list[str]:
        """The words, in the order of phi's last axis."""
        return list(self.stored["word"].values.tolist())

    @cached_property
    def posterior(self) -> xr.Dataset:
        """Each quantity as (chain, draw, ...). Compact quantities are drawn on first access."""
        draws = {name: self._get_draws(name) for name in self._quantity_names}
        return self.stored.assign(draws)[list(draws)]

    def mean(self, name: str) -> Floats:
        """Return the posterior mean of the quantity `name`, as an array over its axes."""
        if name not in self._mean_cache:
            self._require_quantity(name)
            self._mean_cache[name] = compact.compute_mean(self.stored, name)
        return self._mean_cache[name].copy()

    def select_draws(self, name: str, max_draws: int, **indexers: Any) -> Floats:
        """Return evenly spaced draws as (draw, ...), at the same indices for every quantity.

        Parameters
        ----------
        name : str
        max_draws : int
        **indexers : list of int
            For an axis of the quantity, the indices to select.
        """
        values = self._get_draws(name, **indexers).values
        pooled = values.reshape(values.shape[0] * values.shape[1], *values.shape[2:])
        return pooled[:: -(-len(pooled) // max_draws)]

    def iterate_draws(self, name: str, max_draws: int) -> Iterator[Floats]:
        """Yield the draws of `select_draws` in turn, without holding all of a very large phi."""
        if name != "phi" or "phi_ratio" not in self.stored:
            yield from self.select_draws(name, max_draws)
            return
        draw_count = self.stored.sizes["draw"]
        for index in range(0, draw_count, -(-draw_count // max_draws)):
            yield self._get_draws(name, draw=[index]).values[0, 0]

    @property
    def topics_by_period(self) -> Floats:
        """The posterior mean of phi as (period or level, topic, word). The first axis may be 1."""
        phi = self.mean("phi")
        return phi.reshape(-1, *phi.shape[-2:])

    @property
    def topics(self) -> pd.DataFrame:
        """Posterior mean word probabilities, topic by word, averaged over periods or levels."""
        pooled = normalise_rows(self.topics_by_period.mean(axis=0))
        return pd.DataFrame(pooled, self.labels("topic"), self.labels("word"))

    @property
    def shares(self) -> pd.Series:
        """Each topic's share of the tokens, weighted by any survey weights."""
        sizes = self.record.get("weighted_topic_size", self.record["topic_size"]).values
        return pd.Series(normalise_rows(sizes), self.labels("topic"), name="share")

    @property
    def proportions(self) -> pd.DataFrame:
        """Posterior mean proportions, document by topic, for every input document in order."""
        ids = self.labels("document").rename("id")
        return pd.DataFrame(normalise_rows(self.mean("theta")), ids, self.labels("topic"))

    def labels(self, axis: str) -> pd.Index:
        """Return the labels of `axis`, such as "topic", "word" or "document"."""
        index = self.stored.get_index(axis)
        # Labels in tables have the same dtype, whether or not the fit was loaded.
        is_text = axis not in ("word", "document") and index.dtype == object
        return index.astype(str) if is_text else index

    @cached_property
    def _mean_cache(self) -> dict[str, Floats]:
        return {}

    @property
    def _quantity_names(self) -> list[str]:
        names = map(str, self.stored.data_vars)
        return [name for name in names if name not in compact.PHI_RATIO_VARIABLES[1:]]

    def _require_quantity(self, name: str) -> None:
        if name not in self._quantity_names:
            available = ", ".join(self._quantity_names)
            raise InputError(f"The fit has no quantity {name!r}. It has: {available}.")

    def _resolve_labels(self, indexers: dict[str, Any]) -> dict[str, Any]:
        """Return `indexers` with a list of indices in place of each selection of text labels."""
        resolved = dict(indexers)
        for axis, items in indexers.items():
            if axis not in self.stored.indexes:
                raise InputError(f"The fit has no axis {axis!r}.")
            if (
                not isinstance(items, slice)
                and (labels := pd.Index(np.ravel(items))).dtype == "str"
            ):
                resolved[axis] = indices = self.labels(axis).astype(str).get_indexer(labels)
                if (indices < 0).any():
                    raise InputError(f"The fit has no {axis} {labels[indices < 0][0]!r}.")
        return resolved

    def _get_draws(self, name: str, **indexers: Any) -> xr.DataArray:
        self._require_quantity(name)
        return compact.select_draws(self.stored, name, self.run["seed"], **indexers)
