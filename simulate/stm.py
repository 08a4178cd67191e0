"""The structural topic model."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from simulate._covariates import assign_units, build_covariates, unscale_weights
from simulate._dependence import Dependence
from simulate._draw import (
    NO_KNOWN_VALUES,
    Floats,
    KnownValues,
    document_lengths,
    make_names,
    word_counts,
)
from simulate._groups import assign_groups, sample_groups
from simulate._keywords import KEYWORD_COUNT, sample_keyword_topics
from simulate._logits import (
    SCALE_PRIORS,
    apply_known_covariance,
    compute_covariance_quantities,
    sample_covariance_root,
    sample_scales,
)
from simulate._options import add_dependence_options
from simulate._sample import Sample

CONTENT_PRIORS = {"level_sd": (0.3, 0.75), "interaction_sd": (0.2, 0.75)}
_DRAWN = dict.fromkeys(("effect", "spread", "level_sd"))
PRESETS: dict[str, dict[str, Any]] = {
    "small": {"k": 4, "docs": 100, "words": 30, "length": 60},
    "prior": {"k": 3, "docs": 32, "words": 24, "length": 50, **_DRAWN},
    "groups": {"k": 4, "docs": 240, "words": 30, "length": 60, "groups": 24},
    "keywords": {"keyword_topics": 3, "keyword_weight": 0.2},
}


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 5,
    docs: int = 300,
    words: int = 144,
    length: float = 80.0,
    levels: int = 2,
    beta: float = 0.2,
    effect: float | None = 1.0,
    spread: float | None = 1.5,
    level_sd: float | None = 0.4,
    interaction_sd: float | None = 0.15,
    groups: int = 0,
    group_sd: float | None = 0.5,
    keyword_topics: int = 0,
    keyword_weight: float | None = None,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus and its covariates from the structural topic model.

        base[k] ~ Dirichlet(beta)
        phi[a, k] = normalise(base[k] * exp(level[a] + interaction[a, k]))
        theta[d] = softmax(MultivariateNormal(intercept + x[d] @ coefficients, covariance))
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[source[d], z[d, n]])

    The covariates are those of `simulate.dmr`, and the covariance is that of `simulate.ctm`. With
    two levels, the content column `source` equals `treated`, so one variable drives both prevalence
    and content. The `simulate` package describes the shared parameters.

    Parameters
    ----------
    levels : int
        Of the content column. 1 gives no such column.
    effect : float or None
        As for `simulate.dmr`, centred over the topics.
    spread : float or None
        As for `simulate.ctm`.
    level_sd, interaction_sd : float or None
        The standard deviations of the normal deviations, which are then centred over the levels.
        None samples one from its log-normal prior.
    groups, group_sd
        As for `simulate.dmr`.
    keyword_topics, keyword_weight
        As for `simulate.lda`, with 5 keywords for each topic.
    """
    if k < 2 or docs < max(4, levels):
        raise ValueError(
            f"k must be at least 2, and docs at least 4 and levels, not {k} and {docs}."
        )
    rng = np.random.default_rng(seed)
    fixed_scales = {"spread": spread}
    if levels > 1 or np.ndim(known.get("phi", 0)) == 3:
        fixed_scales |= {"level_sd": level_sd, "interaction_sd": interaction_sd}
    scales = sample_scales(rng, SCALE_PRIORS | CONTENT_PRIORS, known, **fixed_scales)
    group_indices = assign_groups(docs, groups)
    units = assign_units(docs, group_indices, dependence)
    columns, sources = build_covariates(units), units % levels
    x = np.column_stack(list(columns.values()))
    weights = rng.normal(size=(3, k))
    if effect is not None:
        spaced = np.linspace(-1, 1, k)
        weights = np.array([0.4 * np.roll(spaced, 2), effect * spaced, effect * np.roll(spaced, 1)])
    weights -= weights.mean(axis=1, keepdims=True)
    intercept, coefficients = unscale_weights(x, weights[0], weights[1:])
    base, settings = sample_keyword_topics(
        seed, (k, words), beta, keyword_topics, KEYWORD_COUNT, keyword_weight, known
    )
    phi = base.get("phi", rng.dirichlet(np.full(words, beta), k))
    phi = phi.reshape(-1, k, words) if "phi" in known else _sample_topics(rng, phi, levels, scales)
    if "design" in known:  # (document, term), whose rows are permuted and repeated
        rows = np.resize(rng.permutation(len(known["design"])), docs)
        x, sources = known["design"][rows], known["level_indices"][rows]
        intercept, coefficients = known["intercept"], known.get("coefficients", np.empty((0, k)))
        group_indices = known["group_indices"][rows] if "group_indices" in known else None
        columns = dict(zip(make_names("x", x.shape[1]), x.T, strict=True))
    root = scales["spread"] * sample_covariance_root(rng, k, is_random=spread is None)
    root = apply_known_covariance(known, root)
    noise = dependence.sample_normal(rng, docs, root.shape[1]) @ root.T
    grouped = sample_groups(rng, group_indices, k, group_sd, known)
    theta = softmax(intercept + x @ coefficients + grouped.offsets + noise, axis=1)
    topic_counts = rng.multinomial(document_lengths(rng, docs, length), theta)
    counts = sum(
        word_counts(rng, topic_counts * (sources == level)[:, None], topics, dependence.burstiness)
        for level, topics in enumerate(phi)
    )
    truth = {"phi": phi[0], "theta": theta, "intercept": intercept}
    truth |= compute_covariance_quantities(root) | {"spread": np.array(scales["spread"])}
    settings["k"] = k
    priors: dict[str, Any] = {"beta": beta} | grouped.priors
    if terms := [*columns, *grouped.terms]:
        truth["coefficients"], settings["covariates"] = coefficients, " + ".join(terms)
    if len(phi) > 1:
        truth |= {name: np.array(scales[name]) for name in CONTENT_PRIORS}
        truth |= {"phi": phi, "level_difference": phi[-1] - phi[0]}
        columns["source"], settings["content"] = sources, "source"
        priors["interaction_sd"] = interaction_sd
    return Sample(
        sparse.csr_matrix(counts), truth | grouped.truth, settings, priors, columns | grouped.meta
    )


def _sample_topics(
    rng: np.random.Generator, base: Floats, levels: int, scales: dict[str, float]
) -> Floats:
    """Sample (level, topic, word) probabilities around the (topic, word) `base`."""
    if levels == 1:
        return base[None]
    deviations = rng.normal(0, scales["level_sd"], (levels, 1, base.shape[1]))
    deviations = deviations + rng.normal(0, scales["interaction_sd"], (levels, *base.shape))
    weights = base * np.exp(deviations - deviations.mean(axis=0))
    return weights / weights.sum(axis=2, keepdims=True)
