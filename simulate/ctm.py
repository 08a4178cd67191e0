"""The correlated topic model."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, KnownValues
from simulate._logits import (
    SCALE_PRIORS,
    apply_known_covariance,
    apply_known_paths,
    build_static_sample,
    compute_covariance_quantities,
    sample_covariance_root,
    sample_scales,
)
from simulate._options import add_dependence_options
from simulate._sample import Sample

PRESETS: dict[str, dict[str, Any]] = {
    "small": {"k": 4, "docs": 80, "words": 30, "length": 60},
    "prior": {"k": 3, "docs": 32, "words": 24, "length": 50, "spread": None},
}


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 5,
    docs: int = 200,
    words: int = 144,
    length: float = 80.0,
    beta: float = 0.2,
    spread: float | None = 1.5,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus from the correlated topic model.

        phi[k] ~ Dirichlet(beta)
        theta[d] = softmax(MultivariateNormal(mu, spread^2 L L'))
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[z[d, n]])

    The `simulate` package describes the shared parameters.

    Parameters
    ----------
    spread : float or None
        The scale of the logits. mu is then evenly spaced, and the correlation of two topics
        is proportional to the cosine of their angle on a circle. None samples it from its
        log-normal prior, mu from Normal(0, 1), and the (k, k + 1) matrix L from Normal(0, 1 /
        sqrt(k + 1)).
    """
    if k < 2:
        raise ValueError(f"k must be at least 2, not {k}.")
    rng = np.random.default_rng(seed)
    scales, phi = (
        sample_scales(rng, SCALE_PRIORS, known, spread=spread),
        rng.dirichlet(np.full(words, beta), k),
    )
    mean_logits = rng.normal(size=k)
    covariance_root = scales["spread"] * sample_covariance_root(rng, k, is_random=not spread)
    if spread:
        mean_logits = np.linspace(-0.6, 0.6, k)
    phi, mean_logits = apply_known_paths(known, phi, mean_logits)
    covariance_root = apply_known_covariance(known, covariance_root)
    logits = (
        mean_logits
        + dependence.sample_normal(rng, docs, covariance_root.shape[1]) @ covariance_root.T
    )
    truth = {
        "shares": softmax(mean_logits),
        **scales,
        **compute_covariance_quantities(covariance_root),
    }
    return replace(
        build_static_sample(rng, dependence, length, phi, logits, truth), priors={"beta": beta}
    )
