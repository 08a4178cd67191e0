"""Weakly supervised LDA."""

from typing import Any

import numpy as np

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, KnownValues, admixture, format_label_cells, make_names
from simulate._options import add_dependence_options
from simulate._sample import Sample

PRESETS: dict[str, dict[str, Any]] = {
    "small": {"k": 3, "docs": 100, "words": 24, "length": 40, "labelled": 0.1},
}
MIN_LABEL_SHARE = 0.35


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 5,
    docs: int = 200,
    words: int = 144,
    length: float = 60.0,
    alpha: float = 0.3,
    beta: float = 0.2,
    labelled: float = 0.3,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus from LDA, and label some documents with their dominant topics.

        phi[k] ~ Dirichlet(beta)
        theta[d] ~ Dirichlet(alpha)
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[z[d, n]])
        labels[d] = {k: zbar[d, k] >= MIN_LABEL_SHARE or zbar[d, k] = max(zbar[d])}

    Weakly supervised LDA has no generative model of the labels, so this rule is the simulator's.
    The `simulate` package describes the shared parameters.

    Parameters
    ----------
    labelled : float
        The fraction of the documents that have labels.
    """
    counts, truth, shares = admixture(
        np.random.default_rng(seed), k, docs, words, length, alpha, beta, known, dependence
    )
    has_label = (shares >= MIN_LABEL_SHARE) | (shares == shares.max(axis=1, keepdims=True))
    cells = format_label_cells(has_label, make_names("class", k))
    cells[np.arange(docs) >= labelled * docs] = ""
    priors = {"alpha": alpha, "beta": beta}
    return Sample(counts, truth, {"labels": "labels"}, priors, {"labels": cells})
