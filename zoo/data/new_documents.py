"""Conversion of new documents, in any accepted form, to a Corpus for an existing fit."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.errors import InputError
from zoo.data.corpus import Corpus
from zoo.text.pipeline import Pipeline


def convert_to_corpus(documents: Any, vocab: list[str], pipeline: Pipeline | None) -> Corpus:
    """Convert new documents to a Corpus for a fit.

    Parameters
    ----------
    documents : object
        A Corpus, texts, token lists, or a (document, word) matrix.
    vocab : list[str]
        The fit's vocabulary, which names the columns of a matrix without a header.
    pipeline : Pipeline or None
        The fit's pipeline, which tokenizes raw text.
    """
    if sparse.issparse(documents) or (isinstance(documents, np.ndarray) and documents.ndim > 1):
        return Corpus.from_counts(documents, vocab)
    if isinstance(documents, pd.DataFrame):
        documents = Corpus.from_counts(documents)
    if isinstance(documents, list | tuple | pd.Series | np.ndarray):
        return Corpus.from_texts(documents, pipeline=pipeline)
    if not isinstance(corpus := documents, Corpus):
        raise InputError(
            f"Give a Corpus from zoo.read, texts or counts, not {type(documents).__name__}."
        )
    if corpus.unpruned_tokens is None and corpus.vocab == list(map(str, range(len(vocab)))):
        # The columns are unnamed, and as many as the fit's words.
        parts = corpus.instances and replace(
            corpus.instances, corpus=replace(corpus.instances.corpus, vocab=vocab)
        )
        return replace(corpus, vocab=vocab, instances=parts)
    return corpus.retokenize(pipeline)
