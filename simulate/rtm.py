"""The relational topic model."""

import numpy as np
from scipy.special import expit

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, TINY_PRESET, KnownValues, admixture
from simulate._options import add_dependence_options
from simulate._sample import Sample

_SMALL = {"k": 3, "docs": 50, "words": 24, "length": 40}
PRESETS = {
    "small": _SMALL,
    "prior": _SMALL | {"docs": 30, "base_odds": None},
    "tiny": TINY_PRESET | {"base_odds": None},
}
ETA_MEAN, ETA_SCALE = 5.0, 2.0
MAX_DOCUMENT_COUNT = 20_000  # the time is quadratic in the document count


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 5,
    docs: int = 150,
    words: int = 144,
    length: float = 60.0,
    alpha: float = 0.3,
    beta: float = 0.2,
    base_odds: float | None = 0.02,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus and its links from the relational topic model.

        phi[k] ~ Dirichlet(beta)
        theta[d] ~ Dirichlet(alpha)
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[z[d, n]])
        link[d, e] ~ Bernoulli(expit(intercept + sum_k eta[k] zbar[d, k] zbar[e, k])), e < d

    The sample is conditional on having a link. The `simulate` package describes the shared
    parameters.

    Parameters
    ----------
    base_odds : float or None
        exp(intercept), with eta evenly spaced from 1 to 8. None samples intercept ~
        Normal(-5, 3) and eta[k] ~ Normal(ETA_MEAN, ETA_SCALE).
    """
    if docs > MAX_DOCUMENT_COUNT:
        raise ValueError(f"The RTM simulator is limited to {MAX_DOCUMENT_COUNT:,} documents.")
    rng = np.random.default_rng(seed)
    for attempt in range(100):  # rejection sampling, until there is a link
        counts, truth, shares = admixture(
            rng, k, docs, words, length, alpha, beta, known, dependence
        )
        if base_odds is None:
            intercept, eta = rng.normal(-5, 3), rng.normal(ETA_MEAN, ETA_SCALE, k)
        else:
            intercept, eta = np.log(base_odds), np.linspace(1, 8, k)
        intercept, eta = known.get("intercept", intercept), known.get("eta", eta)
        links = [
            (source, target)
            for source in range(docs)
            for target in np.flatnonzero(
                rng.random(source) < expit(intercept + shares[:source] @ (eta * shares[source]))
            )
        ]
        if links:
            truth |= {"eta": eta, "intercept": np.array(intercept)}
            priors = {"alpha": alpha, "beta": beta, "eta_mean": ETA_MEAN, "eta_scale": ETA_SCALE}
            settings = {"k": k, "links": np.array(links)}
            return Sample(counts, truth, settings, priors, rejection_count=attempt)
    raise ValueError("No link was drawn. Increase docs or base_odds.")
