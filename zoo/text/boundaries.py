"""Word boundaries after UAX 29, found once for each distinct chunk of text.

The tailorings: a full stop, colon or comma always separates, because text often lacks the space
after one; elided articles and possessive endings are removed; and numbers are not words.
"""

import re
import warnings
from collections.abc import Callable, Sequence

import numpy as np

from zoo.core.errors import ZooWarning
from zoo.text.analysers import load_chinese_segmenter
from zoo.text.chunks import split_chunks
from zoo.text.normalisation import (
    UNSUPPORTED_SCRIPTS,
    apply_language_rules,
    compile_pattern,
    normalise_text,
)
from zoo.text.tokens import BREAK, Tokens

_UNSPACED = rf"[[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}ー{UNSUPPORTED_SCRIPTS}]&&[\p{{L}}\p{{Nl}}]]"
_ALPHANUMERIC = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_EXTEND = r"\p{WB=Extend}\p{WB=ZWJ}"
_RUN = rf"{_ALPHANUMERIC}[{_ALPHANUMERIC}{_EXTEND}]*+"
# Group 1 is a word, and any other match is punctuation. Spaces and hyphens match nothing, so a
# phrase may cross them.
WORD = (
    rf"({_RUN}(?:(?:_++|[[\p{{WB=MidLetter}}']--:](?=\p{{L}})){_RUN})*+"
    rf"|{_UNSPACED}[{_UNSPACED}{_EXTEND}\u0f0b]*+)"  # U+0F0B separates Tibetan syllables
    r"|[^\p{L}\p{N}\s\-]++"
)
ASCII_WORD = re.compile(r"([a-z\d]++(?:(?:_++|'(?=[a-z]))[a-z\d]++)*+)|[^a-z\d]++")  # as WORD
NUMBER_SUFFIXES = re.compile(r"(?:st|nd|rd|th|s)$|_")

ELIDING_LANGUAGES = frozenset(["fr", "it", "ca"])
_BEFORE_VOWEL = r"'(?=[aeiouyhàâæèéêëìíîïòóôœùúû])"
_ARTICLES = r"[dl]|un|(?:a|co|da|de|ne|que|su)ll|(?:a|da|de|ne|su)?gl|(?:jus|lors|puis|quoi)?qu"
ELISION = re.compile(
    rf"(?:(?:{_ARTICLES}|[cjmnstv]|(?:nessu|ciascu|alcu|qualcu)n"
    rf"|quest|quant|tutt|senz|anch|neanch|com|cos|dov|ch){_BEFORE_VOWEL})+"
)
# For other languages, since a short text defaults to English. "T'ang" and "Ch'ing" do not match.
ARTICLE_ELISION = re.compile(rf"(?:(?:{_ARTICLES}){_BEFORE_VOWEL})+")
SUFFIXES = {
    "ca": r"'(?:[lmnst]|ls|ns|hi|ho)$",  # enclitic pronouns
    "tr": r"'.*",  # the case endings of proper nouns
    "az": r"'.*",
}

# A whole clause of a script without spaces: kana between Han, or a run too long to be a word.
UNSEGMENTED_CLAUSE = (
    r"\p{Han}\p{Hiragana}++\p{Han}++\p{Hiragana}++\p{Han}|[\p{Han}\p{Hiragana}]{7}"
    rf"|[{UNSUPPORTED_SCRIPTS}]{{25}}"
    r"|[\p{Han}\p{Katakana}ー][のはがをにとで][\p{Han}\p{Katakana}]{2}"
)


def split_texts(
    texts: Sequence[str],
    languages: Sequence[str],
    *,
    segment_chinese: bool = False,
    is_presegmented: bool = False,
    keep_numbers: bool = False,
) -> Tokens:
    """Split `texts` into normalised words, with BREAK for punctuation and numbers.

    Parameters
    ----------
    texts : sequence of str
        Documents without markup.
    languages : sequence of str
        ISO 639-1 codes, which select the rules for elision. The first selects those for
        letter case and suffixes.
    segment_chinese : bool
        Whether to segment runs of Han characters.
    is_presegmented : bool
        Whether a run in a script without spaces is a word at any length.
    keep_numbers : bool
        Whether numbers are tokens, instead of BREAK.

    Warns
    -----
    ZooWarning
        If clauses in a script without spaces were dropped.
    """
    segment = load_chinese_segmenter() if segment_chinese else None
    language = languages[0]
    elision = ARTICLE_ELISION if ELIDING_LANGUAGES.isdisjoint(languages) else ELISION
    suffix = re.compile(SUFFIXES.get(language, "'s$"))
    clauses: list[str] = []

    def trim_word(word: str) -> str:
        if "'" in word:
            prefix = elision.match(word)
            word = suffix.sub("", word[prefix.end() :] if prefix else word)
        return word if word.isalpha() or keep_numbers or not is_number(word) else BREAK

    def split_chunk(chunk: str) -> Sequence[str]:
        if chunk.isascii():
            if chunk.isdigit():
                return (chunk if keep_numbers else BREAK,)
            return [trim_word(word) for word in ASCII_WORD.findall(chunk)]
        words = [trim_word(word) for word in find_words(normalise_text(chunk))]
        if is_presegmented:
            return words
        return [part for word in words for part in _segment_word(word, segment, clauses)]

    tokens = split_chunks([apply_language_rules(text, language) for text in texts])
    is_alphabetic = np.fromiter(map(str.isalpha, tokens.words), bool)
    is_ascii = np.fromiter(map(str.isascii, tokens.words), bool)
    tokens = tokens.expand_words(split_chunk, is_final=is_alphabetic & is_ascii)
    if clauses:
        warnings.warn(
            f"Dropped {len(clauses):,} unsegmented clauses in a script without spaces, such as "
            f"'{clauses[0][:20]}'. To keep them, give language ja or zh, or a tokenizer.",
            ZooWarning,
            stacklevel=2,
        )
    return tokens


def find_words(normalised_text: str) -> list[str]:
    """Return the words of `normalised_text`, with BREAK for each run of punctuation."""
    return compile_pattern(WORD).findall(normalised_text)


def is_number(word: str) -> bool:
    """Test whether `word` is a number, such as "12", "1_000", "21st" or "1990s"."""
    return bool(word) and not word[0].isalpha() and NUMBER_SUFFIXES.sub("", word).isnumeric()


def _segment_word(
    word: str, segment: Callable[[str], list[str]] | None, clauses: list[str]
) -> list[str]:
    """Segment a run of Han. A clause that cannot be segmented is appended to `clauses`."""
    if word < "\u0e00":  # before the first script without spaces
        return [word]
    if segment and compile_pattern(r"\p{Han}+").fullmatch(word):
        return segment(word)
    if compile_pattern(UNSEGMENTED_CLAUSE).search(word):
        clauses.append(word)
        return [BREAK]
    return [word]
