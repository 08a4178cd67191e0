"""The model of content-relevant annotations."""

from typing import Any

import numpy as np

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, KnownValues, admixture, format_label_cells, make_names
from simulate._options import add_dependence_options
from simulate._sample import Sample

_SMALL = {"k": 3, "docs": 100, "words": 24, "length": 40, "tags_a_source": 2}
PRESETS: dict[str, dict[str, Any]] = {
    "small": _SMALL,
    "prior": _SMALL | {"docs": 40, "words": 16, "tags_a_source": 1, "relevance": None},
}
PRIOR_GAMMA = 0.7  # large enough that few corpora lack a tag
OFF_BLOCK_GAMMA = 0.1  # of the tags outside a source's block, if `relevance` is given


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 5,
    docs: int = 300,
    words: int = 144,
    length: float = 60.0,
    alpha: float = 0.3,
    beta: float = 0.2,
    tags_a_source: int = 4,
    tags_a_document: int = 4,
    relevance: float | None = 0.75,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus and its tags from the model of content-relevant annotations.

        phi[k] ~ Dirichlet(beta)
        theta[d] ~ Dirichlet(alpha)
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[z[d, n]])
        tag[d, m] ~ Categorical(relevance zbar[d] @ psi + (1 - relevance) background)

    The `simulate` package describes the shared parameters.

    Parameters
    ----------
    tags_a_source : int
        The number of tags per source. The sources are the topics and the background.
    tags_a_document : int
        The number of tags per document.
    relevance : float or None
        The probability that a tag comes from a topic, with each source concentrated on a
        separate block of tags. `priors` then has the gamma of the tags outside the block. None
        samples it from Uniform(0, 1), and psi[k] and background from Dirichlet(PRIOR_GAMMA).
    """
    if relevance and relevance > 1:
        raise ValueError(f"relevance must be at most 1, not {relevance}.")
    rng, tag_count = np.random.default_rng(seed), (k + 1) * tags_a_source
    counts, truth, shares = admixture(rng, k, docs, words, length, alpha, beta, known, dependence)
    shares = np.where(shares.any(axis=1, keepdims=True), shares, truth["theta"])
    sources: Any = np.eye(k + 1).repeat(tags_a_source, axis=1)
    if relevance:
        gamma = OFF_BLOCK_GAMMA
        sources = np.array([rng.dirichlet(gamma + 30 * block_mask) for block_mask in sources])
    else:
        gamma = PRIOR_GAMMA
        sources, relevance = rng.dirichlet(np.full(tag_count, gamma), k + 1), rng.random()
        relevance = known.get("relevance", relevance)
    if "psi" in known:
        sources = np.vstack([known["psi"], known["background"]])
    probabilities = relevance * shares @ sources[:-1] + (1 - relevance) * sources[-1]
    tag_counts = rng.multinomial(tags_a_document, probabilities)
    is_observed = tag_counts.any(axis=0)  # a fit has parameters for observed tags only
    truth |= {"psi": sources[:-1, is_observed], "background": sources[-1, is_observed]}
    truth["relevance"] = np.array(relevance)
    priors = {"alpha": alpha, "beta": beta, "gamma": gamma}
    meta = {"tags": format_label_cells(tag_counts, make_names("tag", tag_counts.shape[1]))}
    return Sample(counts, truth, {"k": k, "tags": "tags"}, priors, meta)
