"""Stemming, and the choice of one display spelling for each key."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import filterfalse
from typing import Any

from zoo.core.errors import InputError
from zoo.text.languages import LANGUAGE_NAMES

KeyFunction = Callable[[Sequence[str]], list[str]]  # words with equal keys are one word

STEM_PREFIX = "\0"  # no word has it, so a stem never equals the key of a stop word


def load_stemmer(language: str) -> Any:
    """Return the Snowball stemmer of `language`, an ISO 639-1 code, or raise InputError."""
    import Stemmer

    name = LANGUAGE_NAMES[language]
    if name.lower() not in (algorithms := Stemmer.algorithms()):
        supported = (code for code, other in LANGUAGE_NAMES.items() if other.lower() in algorithms)
        raise InputError(
            f"stem is not available for {name}. The languages with a stemmer are "
            f"{', '.join(supported)}."
        )
    return Stemmer.Stemmer(name.lower(), 0)  # no cache: each word is stemmed once


def stem_words(words: Sequence[str], language: str, stop_words: Collection[str]) -> list[str]:
    """Return a key for each word: itself if it is a stop word, and otherwise its stem.

    The parts of a phrase are stemmed separately.
    """
    stem = load_stemmer(language).stemWord
    return [
        word
        if not word or word in stop_words
        else STEM_PREFIX + ("_".join(map(stem, word.split("_"))) if "_" in word else stem(word))
        for word in words
    ]


def choose_spellings(
    counts: Mapping[str, int], known_spellings: Mapping[str, str], get_keys: KeyFunction
) -> dict[str, str]:
    """Map each spelling to the display spelling of its key.

    Parameters
    ----------
    counts : mapping of str to int
        The token count of each spelling in the text.
    known_spellings : mapping of str to str
        An earlier result, whose entries take precedence.
    get_keys : callable
        Maps spellings to keys.

    Returns
    -------
    dict of str to str
        `known_spellings`, extended to `counts`. A new key takes its most frequent spelling.
        Ties go to the shortest, then to the first in code point order.
    """
    words = list(filterfalse(known_spellings.__contains__, counts))
    if not words:
        return dict(known_spellings)
    keys = get_keys(words)
    spelling_by_key = dict(zip(keys, words, strict=True))
    if keys == words and not known_spellings:
        return spelling_by_key
    if len(spelling_by_key) < len(words):
        for key, word in zip(keys, words, strict=True):
            if (other := spelling_by_key[key]) is not word:
                spelling_by_key[key] = min(
                    word, other, key=lambda spelling: (-counts[spelling], len(spelling), spelling)
                )
    known_words = sorted(set(known_spellings.values()), reverse=True)
    spelling_by_key.update(zip(get_keys(known_words), known_words, strict=True))
    return dict(zip(words, map(spelling_by_key.__getitem__, keys), strict=True)) | dict(
        known_spellings
    )
