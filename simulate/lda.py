"""Latent Dirichlet allocation."""

from typing import Any

import numpy as np

from simulate._dependence import Dependence
from simulate._draw import (
    LONG_LENGTH,
    NO_KNOWN_VALUES,
    SHORT_LENGTH,
    TINY_PRESET,
    KnownValues,
    admixture,
)
from simulate._keywords import KEYWORD_COUNT, sample_keyword_topics
from simulate._options import add_dependence_options
from simulate._sample import Sample

PRESETS: dict[str, dict[str, Any]] = {
    "keywords": {"k": 6, "docs": 200, "length": 80, "keyword_topics": 4, "keyword_weight": 0.2},
    "long": {"length": LONG_LENGTH},
    # In a smaller vocabulary, other topics often give the keywords as much probability by chance.
    "prior-keywords": {"k": 3, "docs": 40, "words": 100, "length": 80, "keyword_topics": 2},
    "short": {"length": SHORT_LENGTH},
    "sparse": {"k": 20, "docs": 1000, "words": 1500, "length": 11.5, "alpha": 0.1, "beta": 0.05},
    "small": {"k": 3, "docs": 30, "words": 24, "length": 50},
    "tiny": TINY_PRESET,
}


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 10,
    docs: int = 100,
    words: int = 144,
    length: float = LONG_LENGTH,
    alpha: float = 0.8,
    beta: float = 0.2,
    keyword_topics: int = 0,
    keyword_count: int = KEYWORD_COUNT,
    keyword_weight: float | None = None,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus from latent Dirichlet allocation.

        phi[k] ~ Dirichlet(beta)
        theta[d] ~ Dirichlet(alpha)
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[z[d, n]])

    The `simulate` package describes the shared parameters.

    Parameters
    ----------
    keyword_topics : int
        The number of topics that have keywords, as `sample_keyword_topics` states it.
    keyword_count : int
        Of each of those topics.
    keyword_weight : float, optional
        The probability of their keyword component. By default it is uniform.
    """
    known, settings = sample_keyword_topics(
        seed, (k, words), beta, keyword_topics, keyword_count, keyword_weight, known
    )
    counts, truth, _ = admixture(
        np.random.default_rng(seed), k, docs, words, length, alpha, beta, known, dependence
    )
    return Sample(counts, truth, {"k": k} | settings, {"alpha": alpha, "beta": beta})
