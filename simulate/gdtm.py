"""The generalised dynamic topic model."""

from typing import Any

import numpy as np

from simulate._draw import NO_KNOWN_VALUES, KnownValues
from simulate._logits import WALK, deal, dynamic_sample, known_paths, processes, with_kernel
from simulate._sample import Sample

_SMALL = {"k": 2, "docs": 80, "words": 20, "length": 50, "periods": 8}
_DRAWN = dict.fromkeys([*WALK, "lengthscale"])
PRESETS: dict[str, dict[str, Any]] = {
    "small": _SMALL | {"lengthscale": 0.8, "spread": 2.8, "share_drift": 2.5},
    "prior": {"k": 2, "docs": 24, "words": 8, "length": 40, "periods": 4, "kernel": "ou"} | _DRAWN,
}


def simulate(
    seed: int = 1,
    *,
    k: int = 3,
    docs: int = 240,
    words: int = 100,
    length: float = 120.0,
    periods: int = 10,
    kernel: str = "se",
    cycle: float = 4.0,
    lengthscale: float | None = 1.8,
    drift: float | None = 0.4,
    share_drift: float | None = 1.3,
    spread: float | None = 1.2,
    contrast: float | None = 1.5,
    known: KnownValues = NO_KNOWN_VALUES,
) -> Sample:
    """Documents are dealt evenly into periods. A size that is None comes from the prior."""
    rng, period = np.random.default_rng(seed), deal(docs, periods)
    given = {"drift": drift, "share_drift": share_drift, "spread": spread, "contrast": contrast}
    given["lengthscale"] = lengthscale
    phi, share_logits, _, size = processes(rng, (periods, k, words), kernel, cycle, given)
    phi, share_logits = known_paths(known, phi, share_logits)
    logits = rng.normal(share_logits[period], size["spread"])
    return with_kernel(dynamic_sample(rng, length, phi, share_logits, logits, size), kernel, cycle)
