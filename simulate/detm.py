"""The dynamic embedded topic model."""

from typing import Any

import numpy as np
from scipy.special import softmax

from simulate._draw import NO_KNOWN_VALUES, KnownValues
from simulate._logits import WALK, deal, dynamic_sample, known_paths, sizes, walk, word_vectors
from simulate._sample import Sample

_SMALL = {"k": 2, "docs": 80, "words": 24, "length": 50, "periods": 4, "dimensions": 10}
PRESETS: dict[str, dict[str, Any]] = {
    "small": _SMALL | {"periods": 8, "spread": 2.8, "share_drift": 1.5},
    "prior": _SMALL
    | dict.fromkeys(WALK)
    | {"docs": 24, "words": 12, "dimensions": 4, "periods": 3},
}


def simulate(
    seed: int = 1,
    *,
    k: int = 3,
    docs: int = 240,
    words: int = 100,
    length: float = 80.0,
    periods: int = 8,
    dimensions: int = 20,
    drift: float | None = 0.35,
    share_drift: float | None = 0.7,
    spread: float | None = 1.2,
    contrast: float | None = 1.3,
    known: KnownValues = NO_KNOWN_VALUES,
) -> Sample:
    """Documents are dealt evenly into periods. A deviation that is None comes from the prior."""
    rng, period, balanced = np.random.default_rng(seed), deal(docs, periods), bool(share_drift)
    size = sizes(rng, WALK, drift=drift, share_drift=share_drift, spread=spread, contrast=contrast)
    vectors = word_vectors(rng, words, dimensions)
    phi = softmax(walk(rng, periods, size["contrast"], size["drift"], k, dimensions) @ vectors, -1)
    share_logits = walk(rng, periods, 1, size["share_drift"], k)
    share_logits -= balanced * share_logits.mean(axis=0)
    phi, share_logits = known_paths(known, phi, share_logits)
    logits = rng.normal(share_logits[period], size["spread"])
    return dynamic_sample(rng, length, phi, share_logits, logits, size).with_vectors(vectors)
