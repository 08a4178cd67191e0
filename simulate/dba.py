"""Dirichlet-Bernoulli alignment."""

from typing import Any

import numpy as np
from scipy.special import expit

from simulate._dependence import Dependence
from simulate._draw import (
    NO_KNOWN_VALUES,
    KnownValues,
    document_lengths,
    format_label_cells,
    make_names,
    word_counts,
)
from simulate._options import add_dependence_options
from simulate._sample import Sample

_SMALL = {"k": 3, "docs": 100, "words": 24, "length": 30}
PRESETS: dict[str, dict[str, Any]] = {
    "small": _SMALL,
    "prior": _SMALL | {"docs": 40, "words": 16, "length": 20, "most_instances": 4, "slope": None},
}


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 4,
    docs: int = 300,
    words: int = 144,
    length: float = 40.0,
    most_instances: int = 6,
    alpha: float = 0.4,
    beta: float = 0.2,
    slope: float | None = 5.0,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample instances and labels from Dirichlet-Bernoulli alignment. Each row is an instance.

        phi[k] ~ Dirichlet(beta)
        theta[d] ~ Dirichlet(alpha)
        z[d, i] ~ Categorical(theta[d]), for each instance i
        w[d, i, n] ~ Categorical(phi[z[d, i]])
        label[d, k] ~ Bernoulli(expit(intercept[k] + slope[k] mean_i(z[d, i] = k)))

    The `simulate` package describes the shared parameters.

    Parameters
    ----------
    most_instances : int
        The instance count of a document is uniform from 1 to this maximum.
    slope : float or None
        The slope of every label, with intercept = -0.35 slope. None samples intercept[k] ~
        Normal(-3, 1) and slope[k] ~ LogNormal(log 10, 0.5).
    """
    rng = np.random.default_rng(seed)
    phi = known.get("phi", rng.dirichlet(np.full(words, beta), k))
    theta = dependence.sample_dirichlet(rng, known.get("alpha", np.full(k, alpha)), docs)
    instance_counts = rng.integers(1, most_instances + 1, docs)
    document_indices = np.repeat(np.arange(docs), instance_counts)
    classes = rng.multinomial(1, theta[document_indices])
    lengths = np.maximum(
        document_lengths(rng, len(document_indices), 2 * length / (1 + most_instances)), 1
    )
    shares = (
        np.add.reduceat(classes, instance_counts.cumsum() - instance_counts)
        / instance_counts[:, None]
    )
    intercepts, slopes = rng.normal(-3, 1, k), rng.lognormal(np.log(10), 0.5, k)
    if slope:
        intercepts, slopes = np.full(k, -0.35 * slope), np.full(k, slope)
    intercepts, slopes = known.get("intercept", intercepts), known.get("slope", slopes)
    labels = format_label_cells(
        rng.random((docs, k)) < expit(intercepts + slopes * shares), make_names("class", k)
    )
    counts = word_counts(
        rng, classes * lengths[:, None], phi, dependence.burstiness, document_indices
    )
    truth = {"phi": phi, "theta": theta, "intercept": intercepts, "slope": slopes}
    meta: dict[str, Any] = {"story": document_indices, "labels": labels[document_indices]}
    priors = {"alpha": alpha, "beta": beta, "weight": 1}
    return Sample(counts, truth, {"labels": "labels"}, priors, meta, "story")
