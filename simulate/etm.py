"""The embedded topic model."""

from typing import Any

import numpy as np
from scipy.special import softmax

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, KnownValues
from simulate._logits import (
    SCALE_PRIORS,
    apply_known_paths,
    build_static_sample,
    sample_scales,
    sample_word_vectors,
)
from simulate._options import add_dependence_options
from simulate._sample import Sample

_SMALL = {"k": 3, "docs": 60, "words": 30, "length": 50, "dimensions": 12}
PRESETS: dict[str, dict[str, Any]] = {
    "small": _SMALL | {"spread": 2.8},
    "prior": {"k": 2, "docs": 24, "words": 16, "dimensions": 5, "spread": None, "contrast": None},
}


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 5,
    docs: int = 200,
    words: int = 200,
    length: float = 60.0,
    dimensions: int = 20,
    spread: float | None = 1.2,
    contrast: float | None = 1.3,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus and its word vectors from the embedded topic model.

        a[k] ~ Normal(0, contrast)
        phi[k] = softmax(a[k] @ rho)
        theta[d] = softmax(Normal(mu, spread))
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[z[d, n]])

    mu is evenly spaced if `spread` is fixed, and otherwise Normal(0, 1). The `simulate` package
    describes the shared parameters.

    Parameters
    ----------
    dimensions : int
        The dimension of the word vectors rho.
    spread, contrast : float or None
        Standard deviations. None samples one from its log-normal prior.
    """
    rng = np.random.default_rng(seed)
    scales = sample_scales(rng, SCALE_PRIORS, known, spread=spread, contrast=contrast)
    vectors = sample_word_vectors(rng, words, dimensions)
    phi = softmax(rng.normal(0, scales["contrast"], (k, dimensions)) @ vectors, axis=-1)
    mean_logits = np.linspace(-0.7, 0.7, k) if spread else rng.normal(size=k)
    phi, mean_logits = apply_known_paths(known, phi, mean_logits)
    logits = mean_logits + scales["spread"] * dependence.sample_normal(rng, docs, k)
    truth = {"shares": softmax(mean_logits), **scales}
    return build_static_sample(rng, dependence, length, phi, logits, truth).with_vectors(vectors)
