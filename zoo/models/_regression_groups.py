"""What a fitted regression model does with the groups of its terms `(1 | column)`."""

from typing import Any

import numpy as np

from zoo.components.document_priors.group_effects import GROUP_SD_SCALE
from zoo.components.document_priors.linear_predictor import BETWEEN_SCALE
from zoo.core.arrays import Floats
from zoo.core.errors import InputError
from zoo.core.protocols import Estimates
from zoo.core.quantity import Quantity
from zoo.core.settings import number_setting
from zoo.data.corpus import Corpus
from zoo.data.covariates import Covariates
from zoo.data.groups import Membership
from zoo.inference.bootstrap.run import MIN_CLUSTERS
from zoo.numerics.mixed_model import centre_rows

GROUP_PRIOR_MEANS: Estimates = {"group_effects": 0, "group_sd": GROUP_SD_SCALE * np.sqrt(2 / np.pi)}
MAX_CLUSTER_SHARE = 0.5  # of the tokens. A half-sample without a larger group would be too small.


def create_between_scale_setting() -> Any:
    """Return the setting `between_scale` of `LinearPredictorPrior`."""
    meaning = "prior standard deviation of a standardised effect that is constant within groups"
    return number_setting(meaning, BETWEEN_SCALE, 1e-3, 10)


def list_group_quantities(grouping_count: int) -> tuple[Quantity, ...]:
    """Return the quantities that this many terms `(1 | column)` add to a model."""
    sd_axes = ("topic",) if grouping_count == 1 else ("grouping", "topic")
    effects = Quantity("group_effects", ("group", "topic"), "group effects", max_error_ratio=0.8)
    sd = Quantity("group_sd", sd_axes, "standard deviation of group effects")
    return (effects, sd) if grouping_count else ()


def select_cluster_column(membership: Membership, corpus: Corpus) -> str | None:
    """Return the column with the fewest groups that the bootstrap can resample whole, if any."""
    group_counts = {}
    for name, indices in membership.list_partitions().items():
        token_counts = np.bincount(indices, corpus.lengths)
        is_balanced = token_counts.max() <= MAX_CLUSTER_SHARE * token_counts.sum()
        if is_balanced and (group_count := np.count_nonzero(token_counts)) >= MIN_CLUSTERS:
            group_counts[name] = group_count
    return min(group_counts, key=group_counts.__getitem__, default=None)


def build_simulation_inputs(covariates: Covariates) -> dict[str, Any]:
    """Return the (document, term) `design`, and with groups the (document,) `group_indices`."""
    inputs, membership = {"design": covariates.design.fitted[:, 1:]}, covariates.membership
    if not membership.levels:
        return inputs
    if membership.matrix.nnz > membership.matrix.shape[0]:
        raise InputError("Simulation needs one term (1 | column), and one group for each document.")
    return inputs | {"group_indices": membership.matrix.indices}


def draw_new_offsets(rng: np.random.Generator, sd: Floats, repeat_count: int) -> Floats:
    """Return the (draw, repeat, topic) offsets of a document in a new group of each grouping.

    `sd` has draws of `group_sd`. The normal scores are antithetic, which steadies their mean.
    """
    sd = sd.reshape(len(sd), -1, sd.shape[-1]).repeat(repeat_count, axis=0)
    scores = rng.standard_normal((-(-len(sd) // 2), *sd.shape[1:]))
    effects = sd * np.concatenate([scores, -scores])[: len(sd)]
    return centre_rows(effects.sum(axis=1)).reshape(-1, repeat_count, sd.shape[-1])
