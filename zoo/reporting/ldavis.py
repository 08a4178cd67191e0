"""The interactive topic map, after LDAvis (Sievert and Shirley, 2014)."""

from typing import Any

import numpy as np

from zoo.core.arrays import Floats, find_largest_indices
from zoo.core.errors import InputError
from zoo.core.files import FilePath
from zoo.plots.topics import compute_map_coordinates
from zoo.reporting.map_layout import LayoutStyle, compute_layout
from zoo.reporting.rendering import render_page
from zoo.results.fit import Fit
from zoo.results.relevance import (
    compute_marginal_probabilities,
    rank_at_each_weight,
    rank_by_saliency,
)

RANKED_WORD_COUNT = 30
RELEVANCE_WEIGHTS = [step / 100 for step in range(101)]  # the slider's values
# These two limits keep the file size from growing as topics times words.
MAX_TOPICS_PER_WORD = 20
MIN_WORD_SHARE = 0.005


def write_ldavis(fit: Fit, path: FilePath) -> None:
    """Write an interactive topic map as one HTML file that makes no network request.

    Parameters
    ----------
    fit : Fit
        A fit of any model. A dynamic model's topics are averaged over time.
    path : path-like
        The output file. An existing file is replaced, unless it is a saved fit.
    """
    if not isinstance(fit, Fit):
        raise InputError(f"fit must be a Fit, not {type(fit).__name__}. zoo.load opens a file.")
    render_page(
        "ldavis.html",
        path,
        model_name=fit.model_name,
        document_count=len(fit.labels("document")),
        is_dynamic=fit.is_dynamic,
        topic_map_data=compute_topic_map_data(fit),
    )


def compute_topic_map_data(fit: Fit) -> dict[str, Any]:
    """Compute the argument of the `render_topic_map` macro in templates/topic_map.html.

    Rankings are computed here for every slider value. In a browser, rounding would order
    near-ties differently from `fit.top_words`.

    Parameters
    ----------
    fit : Fit
        A fit of any model.

    Returns
    -------
    dict
        JSON-serialisable, with only the words that occur in a ranking. User text is never a key.
        `salientWords` and a topic's `words` index the top-level `words`; a topic's
        (slider value, rank) `rankings` index its own `words` and `counts`.
    """
    phi, shares = fit.topics.to_numpy(), fit.shares.to_numpy()
    marginal = compute_marginal_probabilities(phi, shares)
    token_count = float(fit.record["word_count"].sum())
    salient_words = rank_by_saliency(phi, shares, RANKED_WORD_COUNT)
    rankings = [
        rank_at_each_weight(row, marginal, RANKED_WORD_COUNT, RELEVANCE_WEIGHTS) for row in phi
    ]
    words = np.union1d(salient_words, rankings)
    topics = []
    for title, share, row, ranking in zip(fit.titles, shares, phi, rankings, strict=True):
        topic_words, local_ranking = np.unique(ranking, return_inverse=True)
        topics.append(
            {
                "title": title,
                "share": float(share),
                "words": np.searchsorted(words, topic_words).tolist(),
                "counts": _round_counts(token_count * share * row[topic_words]),
                "rankings": local_ranking.tolist(),
            }
        )
    return {
        "layout": compute_layout(
            compute_map_coordinates(phi), shares, fit.titles, fit.labels("topic"), LayoutStyle()
        ),
        "topics": topics,
        "words": [str(fit.vocab[word]) for word in words],
        "counts": _round_counts(token_count * marginal[words]),
        "distributions": [
            _encode_distribution(shares * phi[:, word] / marginal[word]) for word in words
        ],
        "salientWords": np.searchsorted(words, salient_words).tolist(),
    }


def _round_counts(counts: Floats) -> list[float]:
    """Round to three significant digits, or to an integer if that is more precise."""
    return [round(count) if count >= 100 else float(f"{count:.3g}") for count in counts.tolist()]


def _encode_distribution(probabilities: Floats) -> list[tuple[int, int]]:
    """Return the largest p(topic | word) as (topic index, thousandths), in descending order."""
    return [
        (index, round(1000 * probabilities[index]))
        for index in find_largest_indices(probabilities, MAX_TOPICS_PER_WORD).tolist()
        if probabilities[index] >= MIN_WORD_SHARE
    ]
