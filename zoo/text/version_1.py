"""The splitter of version-1 pipelines. Saved fits depend on its exact output: do not change it."""

import unicodedata
from collections.abc import Iterable, Sequence

from zoo.text.analysers import analyse_texts
from zoo.text.chunks import split_chunks
from zoo.text.normalisation import compile_pattern
from zoo.text.tokens import BREAK, Tokens

WORD = r"([\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:'\p{L}+)*)|[^\p{L}\p{N}\-]+"
NUMBER = r"\p{N}+(?:st|nd|rd|th|s)?"


def split_texts(texts: Sequence[str], language: str, nouns: bool) -> Tokens:
    """Split `texts` in the `language` "en", "ja" or "ko"."""
    if language == "en":
        return split_chunks(texts, "'").expand_words(_split_chunk)
    return analyse_texts((unicodedata.normalize("NFKC", text) for text in texts), language, nouns)


def spell_stop_words(words: Iterable[str], joiner: str) -> set[str]:
    """Return a user's stop words as the vocabulary would spell them."""
    return {joiner.join(_normalise_text(word).split()).removesuffix("'s") for word in words}


def _normalise_text(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")


def _split_chunk(chunk: str) -> list[str]:
    if chunk.isascii() and chunk.isalpha():
        return [chunk]
    words = (
        word.removesuffix("'s") for word in compile_pattern(WORD).findall(_normalise_text(chunk))
    )
    return [BREAK if compile_pattern(NUMBER).fullmatch(word) else word for word in words] or [BREAK]
