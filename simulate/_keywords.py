"""Topics with keywords, for any simulator whose phi is otherwise Dirichlet."""

from typing import Any

import numpy as np

from simulate._draw import Floats, KnownValues, make_names

KEYWORD_BETA = 0.1
KEYWORD_COUNT = 5  # of each keyword topic, by default


def sample_keyword_topics(
    seed: int,
    shape: tuple[int, int],
    beta: float,
    keyword_topics: int,
    keyword_count: int,
    keyword_weight: float | None,
    known: KnownValues,
) -> tuple[KnownValues, dict[str, Any]]:
    """Sample phi, of which the first `keyword_topics` rows have keywords.

        regular_phi[k] ~ Dirichlet(beta)
        keyword_phi[j] ~ Dirichlet(KEYWORD_BETA), over the keywords of topic j
        keyword_weight[j] ~ Beta(1, 1), unless it is given
        phi[j] = keyword_weight[j] * keyword_phi[j] + (1 - keyword_weight[j]) * regular_phi[j]

    Parameters
    ----------
    seed : int
    shape : tuple of int
        The numbers of topics and of words.
    beta : float
    keyword_topics : int
    keyword_count : int
        Of each keyword topic. No two topics share a keyword.
    keyword_weight : float or None
    known : mapping
        It may give "phi", and the (keyword topic, word) "keyword_mask".

    Returns
    -------
    known : mapping
        With "phi", if there are keywords.
    settings : dict
        The model's setting `keywords`, if there are any.
    """
    if not keyword_topics and "keyword_mask" not in known:
        return known, {}
    rng, (topic_count, word_count) = np.random.default_rng([seed, 4]), shape
    if (mask := known.get("keyword_mask")) is None:
        if keyword_topics > topic_count or keyword_topics * keyword_count >= word_count:
            raise ValueError(
                f"keyword_topics={keyword_topics} must be at most k={topic_count}, and its product "
                f"with keyword_count={keyword_count} must be below words={word_count}."
            )
        mask = rng.permutation(word_count) // keyword_count == np.arange(keyword_topics)[:, None]
    if keyword_weight is not None and not 0 < keyword_weight < 1:
        raise ValueError(f"keyword_weight must be between 0 and 1, not {keyword_weight}.")
    phi: Floats = rng.dirichlet(np.full(word_count, beta), topic_count)
    for row, is_keyword in zip(phi, mask, strict=False):
        weight = rng.uniform() if keyword_weight is None else keyword_weight
        row *= 1 - weight
        row[is_keyword] += weight * rng.dirichlet(np.full(is_keyword.sum(), KEYWORD_BETA))
    vocab, names = np.array(make_names("w", word_count)), make_names("subject", len(mask))
    keywords = {
        name: vocab[is_keyword].tolist() for name, is_keyword in zip(names, mask, strict=True)
    }
    return {"phi": phi, **known}, {"keywords": keywords}
