"""Dirichlet-multinomial regression."""

from typing import Any

import numpy as np

from simulate._covariates import assign_units, build_covariates, unscale_weights
from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, KnownValues, document_lengths, make_names, word_counts
from simulate._groups import assign_groups, sample_groups
from simulate._keywords import KEYWORD_COUNT, sample_keyword_topics
from simulate._options import add_dependence_options
from simulate._sample import Sample

_SMALL = {"k": 3, "docs": 80, "words": 24, "length": 30}
PRESETS: dict[str, dict[str, Any]] = {
    "small": _SMALL,
    "prior": _SMALL | {"docs": 32, "words": 16, "effect": None},
    "keywords": {"keyword_topics": 3, "keyword_weight": 0.2},
    "groups": _SMALL | {"docs": 240, "groups": 24},
    "prior-groups": _SMALL
    | {"docs": 48, "words": 16, "effect": None, "groups": 8, "group_sd": None},
}


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 5,
    docs: int = 300,
    words: int = 144,
    length: float = 50.0,
    beta: float = 0.2,
    effect: float | None = 1.2,
    groups: int = 0,
    group_sd: float | None = 0.5,
    keyword_topics: int = 0,
    keyword_weight: float | None = None,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus and its covariates from Dirichlet-multinomial regression.

        phi[k] ~ Dirichlet(beta)
        theta[d] ~ Dirichlet(exp(intercept + x[d] @ coefficients + group_effects[group[d]]))
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[z[d, n]])

    The covariates are `treated`, which alternates between documents, or between any `groups` or
    `authors`, and `age`, which is equal within each pair of documents. known["design"] replaces
    them, and known["group_indices"] the groups. The `simulate` package describes the shared
    parameters.

    Parameters
    ----------
    effect : float or None
        The standardised coefficients are evenly spaced from -effect to effect, so 0 gives no
        effect. None samples them from Normal(0, 1).
    groups : int
        The number of groups with random effects, in the metadata column `group`.
    group_sd : float or None
        The mean over topics of those effects' standard deviation. None samples it from its prior.
    keyword_topics, keyword_weight
        As for `simulate.lda`, with 5 keywords for each topic.
    """
    if docs < 4:
        raise ValueError(f"docs must be at least 4, not {docs}.")
    rng = np.random.default_rng(seed)
    group_indices = assign_groups(docs, groups)
    columns = build_covariates(assign_units(docs, group_indices, dependence))
    x = np.column_stack(list(columns.values()))
    if effect is None:
        centred_intercept, standardised_coefficients = (
            rng.normal(np.log(0.3), 1, k),
            rng.normal(size=(2, k)),
        )
    else:
        centred_intercept, spaced_effects = np.full(k, np.log(0.6)), np.linspace(-effect, effect, k)
        standardised_coefficients = np.array([spaced_effects, np.roll(spaced_effects, 1)])
    intercept, coefficients = unscale_weights(x, centred_intercept, standardised_coefficients)
    known, settings = sample_keyword_topics(
        seed, (k, words), beta, keyword_topics, KEYWORD_COUNT, keyword_weight, known
    )
    phi = known.get("phi", rng.dirichlet(np.full(words, beta), k))
    if "design" in known:  # (document, term), whose rows are permuted and repeated
        rows = np.resize(rng.permutation(len(known["design"])), docs)
        x, intercept = known["design"][rows], known["intercept"]
        coefficients = known.get("coefficients", np.empty((0, k)))
        group_indices = known["group_indices"][rows] if "group_indices" in known else None
        columns = dict(zip(make_names("x", x.shape[1]), x.T, strict=True))
    grouped = sample_groups(rng, group_indices, k, group_sd, known)
    alpha = np.exp(intercept + x @ coefficients + grouped.offsets)
    theta = dependence.sample_dirichlet(rng, alpha, docs)
    counts = word_counts(
        rng, rng.multinomial(document_lengths(rng, docs, length), theta), phi, dependence.burstiness
    )
    truth = {"phi": phi, "theta": theta, "intercept": intercept, "coefficients": coefficients}
    settings |= {"k": k, "covariates": " + ".join([*columns, *grouped.terms])}
    return Sample(
        counts,
        truth | grouped.truth,
        settings,
        {"beta": beta} | grouped.priors,
        columns | grouped.meta,
    )
