"""The normaliser of text, stop words and synonyms.

A word has two forms. Its spelling, from `normalise_text`, is shown to users. Its key, from
`fold_case`, decides which spellings are one word: "straße" and "strasse" have the same key.
"""

import unicodedata
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

# Scripts that are written without spaces and have no segmenter here.
UNSUPPORTED_SCRIPTS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"

# Applied before NFKC, which would turn ´ into a space and ™ into letters of the word before it.
# U+20E3 is the keycap of an emoji.
PUNCTUATION_VARIANTS = str.maketrans(
    dict.fromkeys("‘’ʼ´′＇", "'")
    | dict.fromkeys("\u2010\u2011", "-")
    | dict.fromkeys("™℠\u20e3", " ")
)
# U+200B separates words in scripts without spaces. Elsewhere it marks a line-break opportunity.
ZERO_WIDTH_SEPARATOR = rf"(?<=[{UNSUPPORTED_SCRIPTS}])\u200b"
# The joiners U+200C and U+200D are part of the spelling in Persian and in Indic scripts.
INVISIBLE_CHARACTERS = (
    r"[\p{Default_Ignorable_Code_Point}\u0640]"  # U+0640 is the Arabic tatweel
    r"(?<![\u0600-\u0dff][\u200c\u200d](?=[\u0600-\u0dff])|\u0d4d\u200d)"
)
# Marks that writers may omit: Hebrew and Arabic vowel points, Greek accents (in capitals),
# and the stress marks of Cyrillic vowels.
OPTIONAL_MARKS = (
    r"[\u200c\u200d]|[\p{Mn}&&[\u0591-\u05c7\u064b-\u0652\u0670]]|(?<=\p{Greek})\p{Mn}+"
    r"|\u0301(?<=[аеиіоуыэюя].)"
)
# German words in which ß distinguishes a minimal pair: "Maße" (dimensions) and "Masse" (mass).
SHARP_S_WORDS = frozenset(["maßen", "bußen", "rußen", "floß", "schoß", "aß"])
SHARP_S_ENDINGS = "maße", "buße"


@cache
def compile_pattern(pattern: str) -> regex.Pattern[str]:
    """Compile `pattern` on first use: most corpora need few patterns, and each takes about 1 ms."""
    import regex

    return regex.compile(pattern, regex.V1)


def normalise_characters(text: str) -> str:
    """Apply NFKC, unify apostrophes and hyphens, and remove invisible characters."""
    if text.isascii():
        return text
    if "\u200b" in text:
        text = compile_pattern(ZERO_WIDTH_SEPARATOR).sub(" ", text)
    text = compile_pattern(INVISIBLE_CHARACTERS).sub("", text.translate(PUNCTUATION_VARIANTS))
    # NFKC decomposes the Thai and Lao vowel "am", which is always typed as one character.
    text = unicodedata.normalize("NFKC", text)
    return text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


def normalise_text(text: str) -> str:
    """Return the lower-case spelling of `text`, as a vocabulary shows it."""
    return normalise_characters(text).lower().replace("i\u0307", "i")  # from İ


def apply_language_rules(text: str, language: str) -> str:
    """Rewrite the ASCII characters that `language` treats differently from other languages."""
    if language in ("tr", "az"):  # the lower case of I is the dotless ı
        return text.replace("I\u0307", "İ").replace("I", "ı")
    if language == "he":  # UAX 29, rules WB7b and WB7c: the quotation mark of an acronym
        return compile_pattern(r'(?<=\p{Hebrew})"(?=\p{Hebrew})').sub("\u05f4", text)
    if language == "de":  # gender-inclusive plurals: "Lehrer:innen"
        for mark in "*:_/":
            if mark in text:
                text = text.replace(f"{mark}innen", "innen")
    if language in ("es", "pt") and "@" in text:  # the same: "amig@s"
        return compile_pattern(r"(?<=\p{L})@(?=s\b)").sub("o", text)
    return text


def fold_case(spelling: str) -> str:
    """Return the key of a normalised spelling: without case, optional marks or letter variants."""
    if spelling.isascii():
        return spelling
    if "ß" in spelling and (spelling in SHARP_S_WORDS or spelling.endswith(SHARP_S_ENDINGS)):
        return spelling
    # Letter variants map to the form that the Turkish, Russian and Arabic stemmers expect.
    folded = spelling.casefold()
    if max(folded) < "\u0300":  # Latin
        return folded.replace("ș", "ş").replace("ț", "ţ")
    folded = folded.replace("ё", "е").replace("\u06a9", "\u0643").replace("\u06cc", "\u064a")
    unmarked = compile_pattern(OPTIONAL_MARKS).sub("", unicodedata.normalize("NFD", folded))
    return unicodedata.normalize("NFC", unmarked)
