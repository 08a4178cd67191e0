"""Naive Bayes."""

import numpy as np

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, SHORT_LENGTH, TINY_PRESET, KnownValues, mixture
from simulate._options import add_dependence_options
from simulate._sample import Sample

PRESETS = {"small": {"k": 3, "docs": 60, "words": 24, "length": 10}, "tiny": TINY_PRESET}


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 6,
    docs: int = 400,
    words: int = 144,
    length: float = SHORT_LENGTH,
    alpha: float = 1.0,
    beta: float = 0.2,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus from naive Bayes, in which z[d] is the observed label.

        phi[k] ~ Dirichlet(beta)
        pi ~ Dirichlet(alpha)
        z[d] ~ Categorical(pi)
        w[d, n] ~ Categorical(phi[z[d]])

    The sample is conditional on every class having a document. The `simulate` package describes
    the shared parameters.
    """
    rng = np.random.default_rng(seed)
    # Rejection sampling: the model takes its classes from the labels, so none may be empty.
    for _ in range(1000):
        counts, truth, label = mixture(rng, k, docs, words, length, alpha, beta, known, dependence)
        if len(set(label)) == k:
            priors = {"alpha": alpha, "beta": beta}
            return Sample(counts, truth, {"label": "label"}, priors, {"label": label})
    raise ValueError(f"docs={docs} leaves some of the k={k} classes empty. Increase docs.")
