"""Survey weights of documents, which a fit's shares, effects and trends then use."""

from dataclasses import replace

import numpy as np

from zoo.core.arrays import Floats
from zoo.core.errors import InputError
from zoo.data.corpus import Corpus
from zoo.data.weights import parse_weights
from zoo.results.fit import Fit
from zoo.results.identity import match_documents
from zoo.results.merging import decode_merge, encode_merge


def apply_weights(fit: Fit, corpus: Corpus, column: str) -> Fit:
    """Return a copy of `fit` whose shares, effects and trends are weighted. Topics do not change.

    Parameters
    ----------
    fit : Fit
    corpus : Corpus
        The fitted documents, in any order.
    column : str
        Of sampling weights, which are proportional to the inverse probability of inclusion. Their
        scale has no effect, and a weight of 0 excludes its document.

    Returns
    -------
    Fit
        It stores the weights, and is saved with them.

    Raises
    ------
    InputError
        If a weight is missing, negative or not a number, if fewer than 2 are positive, or if
        `corpus` does not have exactly the fitted documents.
    """
    if not isinstance(corpus, Corpus):
        raise InputError(f"corpus must be a Corpus, not {type(corpus).__name__}.")
    source = encode_merge(fit)
    encoded = source.in_vocabulary(corpus)
    weights, rows = parse_weights(encoded, column), match_documents(source, encoded).stored_rows
    document_count = len(source.labels("document"))
    if not np.array_equal(np.sort(rows), np.arange(document_count)):
        raise InputError(
            f"Weights need the {document_count:,} fitted documents, each once and with the columns "
            f"that the model reads. The corpus has {len(rows):,} documents, which match "
            f"{len(np.unique(rows[rows >= 0])):,} of them."
        )
    if source.is_dynamic and "period_index" not in source.record:
        raise InputError("A dynamic fit of format 1 lacks its documents' periods. Refit it.")
    order = np.argsort(rows)
    variables = {
        "survey_weight": ("row", weights[order], {"source_column": column}),
        "weighted_topic_size": ("topic", (weights * encoded.lengths)[order] @ source.mean("theta")),
    }
    weighted: Fit = decode_merge(replace(source, record=source.record.assign(variables)))
    return weighted


def get_survey_weights(fit: Fit) -> Floats:
    """Return the fitted documents' (document,) weights, which are 1 for an unweighted fit."""
    if fit.weight_column is None:
        return np.ones(fit.stored.sizes["document"])
    return fit.record["survey_weight"].values
