"""Labeled LDA."""

from typing import Any

import numpy as np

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

PRESETS: dict[str, dict[str, Any]] = {
    "small": {"k": 4, "docs": 60, "words": 24, "length": 40},
    "prior": {"k": 4, "docs": 30, "words": 16, "length": 20},
}
EXTRA_LABEL_PROBABILITY = 0.3  # of each of two further draws


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 9,
    docs: int = 200,
    words: int = 144,
    length: float = 60.0,
    alpha: float = 1.0,
    beta: float = 0.2,
    labelled: float = 0.9,
    background: bool = True,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample one to three labels for each document, and then a corpus from Labeled LDA.

        phi[k] ~ Dirichlet(beta)
        theta[d] ~ Dirichlet(alpha y[d])
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[z[d, n]])

    y[d, k] is 1 for the document's labels and the background, and otherwise 0. In an unlabelled
    document it is the label's relative frequency, with add-one smoothing. Labels are drawn by
    Zipf's law, and each has a document. The `simulate` package describes the shared parameters.

    Parameters
    ----------
    labelled : float
        The fraction of the documents that have labels.
    background : bool
        Whether the last of the `k` topics is the background.
    """
    rng, background = np.random.default_rng(seed), bool(known.get("background", background))
    if (label_count := k - background) < 1:
        raise ValueError("k must be at least 2, because it includes the background topic.")
    phi = known.get("phi", rng.dirichlet(np.full(words, beta), k))
    frequencies = known.get("label_frequencies", 1 / np.arange(1, label_count + 1))
    probabilities = frequencies / frequencies.sum()
    has_label = rng.multinomial(1 + rng.binomial(2, EXTRA_LABEL_PROBABILITY, docs), probabilities)
    is_labelled, lengths = np.arange(docs) < labelled * docs, document_lengths(rng, docs, length)
    absent_labels = np.flatnonzero(~has_label[is_labelled].any(axis=0))
    has_label[rng.integers(is_labelled.sum(), size=len(absent_labels)), absent_labels] = 1
    weights = np.column_stack([has_label > 0, np.ones((docs, k - label_count))])
    counted = weights[is_labelled & (lengths > 0)]
    weights[~is_labelled] = (counted.sum(axis=0) + 1) / (len(counted) + 1)
    concentrations = known.get("alpha", alpha) * weights
    theta = dependence.sample_dirichlet(rng, concentrations.clip(1e-300), docs) * (weights > 0)
    counts = word_counts(rng, rng.multinomial(lengths, theta), phi, dependence.burstiness)
    cells = format_label_cells(has_label > 0, make_names("class", label_count))
    cells[~is_labelled] = ""
    settings, priors = (
        {"labels": "labels", "background": background},
        {"alpha": alpha, "beta": beta},
    )
    return Sample(counts, {"phi": phi, "theta": theta}, settings, priors, {"labels": cells})
