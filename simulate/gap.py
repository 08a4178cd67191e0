"""The gamma-Poisson model."""

import numpy as np

from simulate._dependence import Dependence
from simulate._draw import LONG_LENGTH, NO_KNOWN_VALUES, TINY_PRESET, KnownValues, word_counts
from simulate._options import add_dependence_options
from simulate._sample import Sample

PRESETS = {
    "small": {"k": 3, "docs": 30, "words": 24, "length": 50},
    "prior": {"k": 3, "docs": 30, "words": 24, "length": None},
    "tiny": TINY_PRESET | {"length": None},
}


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 10,
    docs: int = 100,
    words: int = 144,
    length: float | None = LONG_LENGTH,
    alpha: float = 0.8,
    beta: float = 0.2,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus from the gamma-Poisson model.

        phi[k] ~ Dirichlet(beta)
        x[d, k] ~ Gamma(shape=alpha, rate=rate[k])
        counts[d, v] ~ Poisson(sum_k x[d, k] phi[k, v])

    theta[d] is x[d], normalised. The `simulate` package describes the shared parameters.

    Parameters
    ----------
    length : float or None
        The mean token count of a document, with rates that span a factor of 3. None samples
        rate[k] ~ LogNormal(log 0.05, 1.5).
    """
    rng = np.random.default_rng(seed)
    phi = known.get("phi", rng.dirichlet(np.full(words, beta), k))
    if length is None:
        rate = rng.lognormal(np.log(0.05), 1.5, k)
    else:
        relative_sizes = np.geomspace(1, 3, k)
        rate = alpha * relative_sizes.sum() / (length * relative_sizes)
    rate = known.get("rate", rate) * np.ones(k)
    x = dependence.sample_gamma(rng, known.get("alpha", alpha), docs, k) * (1 / rate) + 1e-300
    truth = {"phi": phi, "theta": x / x.sum(axis=1, keepdims=True), "x": x, "rate": rate}
    counts = word_counts(rng, rng.poisson(x), phi, dependence.burstiness)
    return Sample(counts, truth, {"k": k}, {"alpha": alpha, "beta": beta})
