"""Four-level pachinko allocation."""

import numpy as np

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, TINY_PRESET, KnownValues, document_lengths, word_counts
from simulate._options import add_dependence_options
from simulate._sample import Sample

_SMALL = {"k": 4, "supertopics": 2, "docs": 60, "words": 32, "length": 40}
PRESETS = {
    "small": _SMALL,
    "prior": _SMALL | {"docs": 30, "strength": None},
    "tiny": TINY_PRESET | {"strength": None},
}
BACKGROUND_WEIGHT = 0.05


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 6,
    supertopics: int = 2,
    docs: int = 150,
    words: int = 100,
    length: float = 50.0,
    alpha: float = 0.2,
    beta: float = 0.1,
    strength: float | None = 1.5,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus from four-level pachinko allocation.

        phi[k] ~ Dirichlet(beta)
        supertheta[d] ~ Dirichlet(alpha)
        subtheta[d, s] ~ Dirichlet(hierarchy[s])
        theta[d] = sum_s supertheta[d, s] subtheta[d, s]
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[z[d, n]])

    The `simulate` package describes the shared parameters.

    Parameters
    ----------
    supertopics : int
        The number of super-topics s.
    strength : float or None
        The weight of each topic in one super-topic; its other weights are BACKGROUND_WEIGHT.
        None samples hierarchy[s, k] ~ LogNormal(log 0.3, 1).
    """
    rng = np.random.default_rng(seed)
    phi = known.get("phi", rng.dirichlet(np.full(words, beta), k))
    if strength is None:
        hierarchy = rng.lognormal(np.log(0.3), 1, (supertopics, k))
    else:
        is_child = np.arange(k) % supertopics == np.arange(supertopics)[:, None]
        hierarchy = np.where(is_child, strength, BACKGROUND_WEIGHT)
    hierarchy = known.get("hierarchy", hierarchy)
    supertheta = dependence.sample_dirichlet(rng, np.full(supertopics, alpha), docs)
    subtheta = [dependence.sample_dirichlet(rng, row, docs) for row in hierarchy]
    theta = np.einsum("ds,sdk->dk", supertheta, subtheta)
    theta /= theta.sum(axis=1, keepdims=True)
    counts = word_counts(
        rng, rng.multinomial(document_lengths(rng, docs, length), theta), phi, dependence.burstiness
    )
    truth = {"phi": phi, "theta": theta, "hierarchy": hierarchy, "supertheta": supertheta}
    return Sample(
        counts, truth, {"k": k, "supertopics": supertopics}, {"alpha": alpha, "beta": beta}
    )
