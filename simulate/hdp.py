"""The hierarchical Dirichlet process."""

import numpy as np

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, TINY_PRESET, KnownValues, document_lengths, word_counts
from simulate._options import add_dependence_options
from simulate._sample import Sample

_FROM_PRIOR = {"share_ratio": None, "concentration": None, "gamma": None}
PRESETS = {
    "small": {"k": 3, "docs": 40, "words": 30, "length": 50},
    "prior": {"k": 4, "docs": 30, "words": 24, "length": 50} | _FROM_PRIOR,
    "tiny": TINY_PRESET | _FROM_PRIOR,
}
CONCENTRATION_MEAN, GAMMA_MEAN = 1.0, 10.0  # of their exponential priors
MIN_ALPHA = 1e-8  # as in the Stan program, since a weight can underflow


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 10,
    docs: int = 200,
    words: int = 200,
    length: float = 80.0,
    beta: float = 0.1,
    concentration: float | None = 2.0,
    gamma: float | None = None,
    share_ratio: float | None = 5.0,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus from a hierarchical Dirichlet process with `k` topics.

        weights ~ Dirichlet(gamma / k)
        phi[k] ~ Dirichlet(beta)
        theta[d] ~ Dirichlet(concentration * weights)
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[z[d, n]])

    The `simulate` package describes the shared parameters. The sample's settings omit `k`, so that
    a fit must learn it.

    Parameters
    ----------
    concentration : float or None
        Of theta. None samples it from Exponential(mean CONCENTRATION_MEAN).
    gamma : float or None
        The concentration of the weights. None samples it from Exponential(mean GAMMA_MEAN).
    share_ratio : float or None
        The weights fall geometrically, and the first is this multiple of the last, so that every
        topic is in use. None samples them given `gamma`, which can leave topics empty.
    """
    rng = np.random.default_rng(seed)
    phi = known.get("phi", rng.dirichlet(np.full(words, beta), k))
    given = {"concentration": concentration, "gamma": gamma}
    priors = {name: value for name, value in given.items() if value is not None} | {"beta": beta}
    concentration = known.get("concentration", concentration or rng.exponential(CONCENTRATION_MEAN))
    truth = {"phi": phi, "concentration": np.asarray(concentration)}
    if share_ratio is None:
        truth["gamma"] = np.asarray(known.get("gamma", gamma or rng.exponential(GAMMA_MEAN)))
        weights = rng.dirichlet(np.full(k, truth["gamma"] / k))
        priors |= {"max_topics": k, "min_share": 0}
    else:
        weights = np.geomspace(share_ratio, 1, k)
    truth["weights"] = known.get("weights", weights / weights.sum())
    alpha = concentration * truth["weights"] + MIN_ALPHA
    truth["theta"] = dependence.sample_dirichlet(rng, alpha, docs)
    topic_counts = rng.multinomial(document_lengths(rng, docs, length), truth["theta"])
    return Sample(word_counts(rng, topic_counts, phi, dependence.burstiness), truth, {}, priors)
