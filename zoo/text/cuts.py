"""Vocabulary filters: stop words and frequency thresholds."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from zoo.core.arrays import Ints
from zoo.core.errors import InputError, require_in_range, require_integer

# Below either size, word frequencies are uninformative, so the frequency filters default to off.
MIN_DOCUMENT_COUNT, MIN_VOCABULARY_SIZE = 50, 1000
DEFAULT_MAX_SHARE = 0.5
MAX_NAMED_WORDS = 30


class VocabularySelection(NamedTuple):
    """The result of applying a `VocabularyFilter`.

    Attributes
    ----------
    indices : (retained word,) array
        The columns to keep.
    summary : str
        The number of words and tokens dropped for each reason.
    excluded_words : tuple of str
        The stop words and the words above `max_share`, sorted.
    """

    indices: Ints
    summary: str
    excluded_words: tuple[str, ...]


@dataclass(frozen=True)
class VocabularyFilter:
    """The options that remove words from a vocabulary. None selects the default.

    Attributes
    ----------
    stop_words : collection of str, optional
        Replaces the language's list.
    more_stop_words : collection of str
        Extends the list.
    min_docs : int, optional
        The minimum document frequency.
    max_share : float, optional
        The maximum document frequency, as a fraction of the documents.
    max_words : int, optional
        The maximum vocabulary size. The most frequent words are kept.
    """

    stop_words: Collection[str] | None = None
    more_stop_words: Collection[str] = ()
    min_docs: int | None = None
    max_share: float | None = None
    max_words: int | None = None

    def __post_init__(self) -> None:
        for name in ("stop_words", "more_stop_words"):
            if isinstance(words := getattr(self, name), str):
                raise InputError(f"{name} must be a list of words, not one string.")
            object.__setattr__(self, name, None if words is None else list(words))
            for word in getattr(self, name) or ():
                if not isinstance(word, str):
                    raise InputError(f"{name} must hold strings, not {word!r:.40}.")
        for name in ("min_docs", "max_words"):
            if getattr(self, name) is not None:
                require_integer(name, getattr(self, name))
        if self.max_share is not None:
            require_in_range("max_share", self.max_share, 0, 1)

    def select_words(
        self, document_count: int, frequencies: Ints, vocab: list[str], stop_words: Collection[str]
    ) -> VocabularySelection:
        """Select the words of `vocab` that pass every filter.

        Parameters
        ----------
        document_count : int
        frequencies : (2, word) array
            From `count_word_frequencies`.
        vocab : list of str
        stop_words : collection of str
            The spellings to drop.
        """
        is_large = document_count >= MIN_DOCUMENT_COUNT and len(vocab) >= MIN_VOCABULARY_SIZE
        min_docs = self.min_docs or ((5 if document_count >= 1000 else 2) if is_large else 1)
        max_share = (
            (DEFAULT_MAX_SHARE if is_large else 1) if self.max_share is None else self.max_share
        )
        document_frequencies, token_counts = frequencies
        is_stop_word = np.fromiter(map(stop_words.__contains__, vocab), bool)
        is_rare, is_common = (
            document_frequencies < min_docs,
            document_frequencies > max_share * document_count,
        )
        exceeds_max_words = np.zeros(len(vocab), bool)
        if self.max_words:
            ranked = np.argsort(
                np.where(is_stop_word | is_rare | is_common, 0, -token_counts), kind="stable"
            )
            exceeds_max_words[ranked[self.max_words :]] = True
        max_share_reason = f"words in over {max_share:.0%} of documents"
        masks_by_reason = {
            "stop words": is_stop_word,
            f"words in fewer than {min_docs} documents": is_rare,
            max_share_reason: is_common,
            "less frequent words": exceeds_max_words,
        }
        is_retained = np.ones(len(vocab), bool)
        parts = []
        for reason, is_dropped in masks_by_reason.items():
            if (is_dropped := is_dropped & is_retained).any():
                names = (
                    _format_words(vocab, is_dropped, document_frequencies)
                    if reason == max_share_reason
                    else ""
                )
                token_count = token_counts[is_dropped].sum()
                parts.append(f"{is_dropped.sum():,} {reason} ({token_count:,} tokens{names})")
                is_retained &= ~is_dropped
        summary = f"Dropped {', '.join(parts) or 'no words'}."
        return VocabularySelection(
            np.flatnonzero(is_retained),
            summary,
            tuple(sorted(compress(vocab, (is_stop_word | is_common).tolist()))),
        )


def _format_words(vocab: list[str], mask: np.ndarray, document_frequencies: Ints) -> str:
    """List the words under `mask`, in descending order of their document counts."""
    indices = sorted(np.flatnonzero(mask), key=lambda i: (-document_frequencies[i], vocab[i]))
    omitted_count = len(indices) - MAX_NAMED_WORDS
    names = ", ".join(vocab[index] for index in indices[:MAX_NAMED_WORDS])
    return f": {names} and {omitted_count:,} more" if omitted_count > 0 else f": {names}"


def count_word_frequencies(counts: sparse.csr_matrix) -> Ints:
    """Return a (2, word) array: the document frequency and the token count of each word."""
    columns, vocabulary_size = counts.indices.astype(np.intp), counts.shape[1]
    token_counts = np.bincount(columns, counts.data, minlength=vocabulary_size).astype(np.int64)
    return np.stack([np.bincount(columns, minlength=vocabulary_size), token_counts])
