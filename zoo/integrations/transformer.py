"""Any model as a scikit-learn transformer."""

from collections.abc import Iterable, Iterator
from dataclasses import MISSING, fields
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from zoo import models
from zoo.core.dependencies import import_optional
from zoo.core.errors import InputError, as_input_error
from zoo.data.corpus import Corpus
from zoo.evaluation.heldout import perplexity
from zoo.inference.selection import select_fastest_method
from zoo.io.read import read

import_optional("sklearn", "sklearn", "TopicTransformer")

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

TARGET_SETTINGS = "label", "labels", "response"  # the settings whose column `y` can fill


class TopicTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Transform texts, token lists, a count matrix or a DataFrame into topic proportions.

    Parameters
    ----------
    k, alpha, beta : optional
        The model's settings. None selects the model's default.
    model : str
        The name of the model.
    method : str, optional
        The inference method. The default is the model's fastest.
    settings : dict, optional
        Any other settings of the model.
    text : str, optional
        The text column of a DataFrame. Without it, a DataFrame contains counts, or has one
        column, of texts.
    cleaning : dict, optional
        Text options, as for `zoo.read`.
    seed : int
    threads : int, optional

    Attributes
    ----------
    fit_ : Fit
    components_ : (topic, word) array
        The word probabilities of each topic.
    n_features_in_ : int
        The number of columns of `X`. It is defined only after a fit to counts.
    feature_names_in_ : array of str
        The header of a DataFrame of counts.
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        model: str = "lda",
        method: str | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        settings: dict[str, Any] | None = None,
        text: str | None = None,
        cleaning: dict[str, Any] | None = None,
        seed: int = 1,
        threads: int | None = None,
    ) -> None:
        self.k, self.model, self.method, self.alpha, self.beta = k, model, method, alpha, beta
        self.settings, self.text, self.cleaning = settings, text, cleaning
        self.seed, self.threads = seed, threads

    def fit(self, X: Any, y: Any = None) -> TopicTransformer:
        """Fit the model to the documents `X`. `y` is the label or response, if it has one."""
        if self.model not in models.list_model_names():
            raise InputError(
                f"model must be one of {', '.join(models.list_model_names())}, not {self.model!r}."
            )
        for attribute in ("n_features_in_", "feature_names_in_"):  # of an earlier fit to counts
            if hasattr(self, attribute):
                delattr(self, attribute)
        model_class = models.find_model_class(self.model)
        corpus = self._build_corpus(X, is_training=True, **self.cleaning or {})
        specified = {"k": self.k, "alpha": self.alpha, "beta": self.beta} | (self.settings or {})
        settings = {name: value for name, value in specified.items() if value is not None}
        for name, default in ((field.name, field.default) for field in fields(model_class)):
            if name in TARGET_SETTINGS and name not in settings:
                if y is None:
                    raise InputError(f"{model_class.__name__} needs y, or the setting {name}.")
                corpus.meta[name] = list(y) if name == "labels" else np.asarray(y)
                settings[name] = name
            if default is MISSING and name not in settings:
                raise InputError(f"{model_class.__name__} needs {name} among the settings.")
        model = model_class(**settings)
        method = self.method or select_fastest_method(model).name
        self.fit_ = model.fit(corpus, method, seed=self.seed, threads=self.threads, verbose=False)
        self.components_ = self.fit_.topics.to_numpy()
        self._n_features_out = len(self.components_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return (document, topic) proportions from the words alone, so that `y` cannot leak."""
        corpus = self._build_new_corpus(X)
        return self.fit_.transform(corpus).to_numpy()

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log probability of a held-out token, by document completion."""
        corpus = self._build_new_corpus(X)
        return -float(np.log(perplexity(self.fit_, corpus, self.seed).value))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = tags.input_tags.positive_only = True
        tags.input_tags.categorical = True  # the only tag that restricts input to whole numbers
        return tags

    def _build_new_corpus(self, X: Any) -> Corpus:
        check_is_fitted(self)
        corpus = self._build_corpus(X, is_training=False, pipeline=self.fit_.pipeline)
        vocabulary_size = len(self.fit_.vocab)
        if corpus.pipeline is None and len(corpus.vocab) != vocabulary_size:
            raise InputError(
                f"X has {len(corpus.vocab):,} columns, and the fit has {vocabulary_size:,} words."
            )
        return corpus

    def _build_corpus(self, X: Any, is_training: bool, **cleaning: Any) -> Corpus:
        if self.text is not None:
            return read(X, text=self.text, **cleaning)
        if isinstance(X, str):
            raise InputError("X must be a list of documents, not one string.")
        if isinstance(X, Iterator):
            X = list(X)
        if (documents := _extract_text_documents(X)) is None:
            return self._build_count_corpus(X, is_training)
        is_tokenized = any(isinstance(document, list) for document in documents)
        return (Corpus.from_tokens if is_tokenized else Corpus.from_texts)(documents, **cleaning)

    def _build_count_corpus(self, X: Any, is_training: bool) -> Corpus:
        # A header is the vocabulary, except that a fit to unnamed columns matches by position.
        is_positional = hasattr(self, "n_features_in_") and not hasattr(self, "feature_names_in_")
        with as_input_error():
            counts = validate_data(
                self,
                X,
                reset=is_training,
                skip_check_array=isinstance(X, pd.DataFrame) and not is_positional,
                accept_sparse="csr",
                ensure_non_negative=True,
            )
        return Corpus.from_counts(counts)


def _extract_text_documents(X: Any) -> list[Any] | None:
    """Return the texts or the token lists in `X`, or None if it contains counts."""
    if sparse.issparse(X) or not isinstance(X, Iterable):
        return None
    if getattr(X, "ndim", 1) == 2:
        if isinstance(X, pd.DataFrame) and X.shape[1] > 1:  # its first column may name the rows
            return None
        cells = np.asarray(X)
        if cells.dtype.kind not in "OUT" or not any(isinstance(cell, str) for cell in cells.flat):
            return None
        if cells.shape[1] > 1:
            raise InputError(
                f"X has {cells.shape[1]:,} columns of text. Pass one column of texts, or a list "
                "of token lists."
            )
        return cells[:, 0].tolist()
    documents = [list(row) if pd.api.types.is_list_like(row) else row for row in X]
    elements = chain.from_iterable(row if isinstance(row, list) else [row] for row in documents)
    # The first text may be missing, and every token list may be empty.
    has_text = any(isinstance(row, str) for row in documents) or isinstance(next(elements, ""), str)
    return documents if has_text else None
