"""The mixture of unigrams."""

import numpy as np
from scipy.special import softmax

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, SHORT_LENGTH, TINY_PRESET, KnownValues, mixture
from simulate._options import add_dependence_options
from simulate._sample import Sample

PRESETS = {
    "small": {"k": 3, "docs": 80, "words": 24, "length": 8, "alpha": 2.0},
    "tiny": TINY_PRESET | {"length": 4},
}


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 6,
    docs: int = 400,
    words: int = 144,
    length: float = SHORT_LENGTH,
    alpha: float = 2.0,
    beta: float = 0.2,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus from the mixture of unigrams.

        phi[k] ~ Dirichlet(beta)
        pi ~ Dirichlet(alpha)
        z[d] ~ Categorical(pi)
        w[d, n] ~ Categorical(phi[z[d]])

    The true theta[d] is the posterior of z[d] given phi, pi and the words. The `simulate` package
    describes the shared parameters.
    """
    counts, truth, _ = mixture(
        np.random.default_rng(seed), k, docs, words, length, alpha, beta, known, dependence
    )
    # The model's theta is the posterior of the topic assignment, not the assignment itself.
    log_joint = counts @ np.log(truth["phi"].T + 1e-300) + np.log(truth["pi"] + 1e-300)
    truth["theta"] = softmax(log_joint, axis=1)
    return Sample(counts, truth, {"k": k}, {"alpha": alpha, "beta": beta})
