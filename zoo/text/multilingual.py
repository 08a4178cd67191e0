"""Stop words in a corpus of several languages: "war" is one in German documents only."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from zoo.text.normalisation import fold_case
from zoo.text.tokens import Tokens

# A stop word with a smaller share of its tokens in other languages' documents is only quoted there.
MIN_FOREIGN_SHARE = 0.1


def find_homographs(tokens: Tokens, stop_words: Mapping[str, Collection[str]]) -> set[str]:
    """Return the stop words of one language that documents in another use as content words."""
    is_stop_word = _mask_stop_words(tokens, list(stop_words.values()))
    token_counts = np.bincount(tokens.ids, minlength=len(tokens.words))
    stop_counts = np.bincount(tokens.ids[is_stop_word], minlength=len(tokens.words))
    content_word_indices = np.flatnonzero(
        token_counts - stop_counts > MIN_FOREIGN_SHARE * token_counts
    )
    return set().union(*stop_words.values()) & {
        fold_case(tokens.words[i]) for i in content_word_indices
    }


def remove_homographs(
    tokens: Tokens, stop_words: Mapping[str, Collection[str]], excluded: Collection[str]
) -> Tokens:
    """Replace with BREAK the stop words of each document's language, other than `excluded`."""
    is_removable = np.array([fold_case(word) not in excluded for word in tokens.words], bool)
    is_removed = _mask_stop_words(tokens, list(stop_words.values())) & is_removable[tokens.ids]
    return tokens.replace_with_breaks(is_removed)


def _mask_stop_words(tokens: Tokens, stop_lists: Sequence[Collection[str]]) -> np.ndarray:
    """Mark each token that is in its document's list, the one that covers most of its tokens."""
    keys = list(map(fold_case, tokens.words))
    is_listed = np.array([[key in words for key in keys] for words in stop_lists], bool).T
    language_indices = (tokens.counts @ is_listed.astype(np.int64)).argmax(axis=1)  # (document,)
    return np.asarray(is_listed[tokens.ids, language_indices[tokens.document_indices]])
