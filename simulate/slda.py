"""Supervised LDA."""

from typing import Any

import numpy as np
from scipy.special import expit

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, TINY_PRESET, KnownValues, admixture
from simulate._options import add_dependence_options
from simulate._sample import Sample

_SMALL = {"k": 3, "docs": 40, "words": 24, "length": 40}
PRESETS: dict[str, dict[str, Any]] = {
    "small": _SMALL,
    "prior": _SMALL | {"sigma": None},
    "tiny": TINY_PRESET | {"sigma": None},
    "prior-bernoulli": _SMALL | {"sigma": None, "family": "bernoulli"},
    "prior-poisson": _SMALL | {"sigma": None, "family": "poisson"},
}
ETA_PRIORS = {"gaussian": (0.0, 2.0), "bernoulli": (0.0, 3.0), "poisson": (1.5, 1.0)}


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 5,
    docs: int = 200,
    words: int = 144,
    length: float = 60.0,
    alpha: float = 0.5,
    beta: float = 0.2,
    sigma: float | None = 0.3,
    family: str = "gaussian",
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus and its responses from supervised LDA.

        phi[k] ~ Dirichlet(beta)
        theta[d] ~ Dirichlet(alpha)
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[z[d, n]])
        y[d] ~ Normal(m, sigma), Bernoulli(expit(m)) or Poisson(exp(m)), m = zbar[d] @ eta

    The `simulate` package describes the shared parameters.

    Parameters
    ----------
    sigma : float or None
        The residual standard deviation, with eta evenly spaced. None samples sigma ~
        HalfNormal(1), and eta from the normal prior in ETA_PRIORS.
    family : {"gaussian", "bernoulli", "poisson"}
    """
    if family not in ETA_PRIORS:
        raise ValueError(f"family must be one of {', '.join(ETA_PRIORS)}, not {family!r}.")
    rng = np.random.default_rng(seed)
    counts, truth, shares = admixture(rng, k, docs, words, length, alpha, beta, known, dependence)
    mean, scale = ETA_PRIORS[family]
    if sigma is None:
        eta, sigma = rng.normal(mean, scale, k), abs(rng.normal())
    else:
        eta = mean + scale * np.linspace(-1.5, 1.5, k)
    truth["eta"] = eta = known.get("eta", eta)
    response: Any
    if family == "gaussian":
        response, truth["sigma"] = rng.normal(shares @ eta, sigma), np.array(sigma)
    elif family == "bernoulli":
        response = rng.binomial(1, expit(shares @ eta))
    else:
        response = rng.poisson(np.exp(shares @ eta))
    settings = {"k": k, "response": "response", "family": family}
    priors = {"alpha": alpha, "beta": beta, "eta_mean": mean, "eta_scale": scale, "sigma_scale": 1}
    return Sample(counts, truth, settings, priors, {"response": response})
