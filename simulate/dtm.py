"""The dynamic topic model."""

from typing import Any

import numpy as np
from scipy.special import softmax

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, TINY_PRESET, KnownValues
from simulate._logits import (
    SCALE_PRIORS,
    apply_known_paths,
    assign_periods,
    build_dynamic_sample,
    sample_random_walk,
    sample_scales,
)
from simulate._options import add_dependence_options
from simulate._sample import Sample

_SMALL = {"k": 2, "docs": 80, "words": 20, "length": 50, "periods": 4}
_SCALES_FROM_PRIOR = dict.fromkeys(SCALE_PRIORS)
PRESETS: dict[str, dict[str, Any]] = {
    "small": _SMALL,
    "prior": _SMALL | _SCALES_FROM_PRIOR | {"docs": 32, "words": 12},
    "tiny": TINY_PRESET | _SCALES_FROM_PRIOR | {"periods": 3},
}


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 3,
    docs: int = 240,
    words: int = 100,
    length: float = 80.0,
    periods: int = 8,
    drift: float | None = 0.3,
    share_drift: float | None = 0.7,
    spread: float | None = 1.2,
    contrast: float | None = 1.6,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus from the dynamic topic model.

        b[0, k] ~ Normal(0, contrast), b[t, k] ~ Normal(b[t - 1, k], drift)
        phi[t, k] = softmax(background + b[t, k])
        eta[0] ~ Normal(0, 1), eta[t] ~ Normal(eta[t - 1], share_drift)
        theta[d] = softmax(Normal(eta[t[d]], spread))
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[t[d], z[d, n]])

    The background logits are Normal(0, 2). A fixed `share_drift` makes them Normal(0, 1), and
    centres each topic's eta over time. The `simulate` package describes the shared parameters.

    Parameters
    ----------
    periods : int
        The number of periods, which have nearly equal numbers of documents.
    drift, share_drift, spread, contrast : float or None
        Standard deviations. None samples one from its log-normal prior.
    """
    rng, period_indices, is_balanced = (
        np.random.default_rng(seed),
        assign_periods(docs, periods),
        bool(share_drift),
    )
    scales = sample_scales(
        rng,
        SCALE_PRIORS,
        known,
        drift=drift,
        share_drift=share_drift,
        spread=spread,
        contrast=contrast,
    )
    background = rng.normal(0, 1 if is_balanced else 2, words)
    phi = softmax(
        background
        + sample_random_walk(rng, periods, scales["contrast"], scales["drift"], k, words),
        -1,
    )
    share_logits = sample_random_walk(rng, periods, 1, scales["share_drift"], k)
    share_logits -= is_balanced * share_logits.mean(axis=0)
    phi, share_logits = apply_known_paths(known, phi, share_logits)
    logits = share_logits[period_indices] + scales["spread"] * dependence.sample_normal(
        rng, docs, k
    )
    return build_dynamic_sample(rng, dependence, length, phi, share_logits, logits, scales)
