"""Morphological analysers for Japanese and Korean, and the segmenter for Chinese."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from zoo.core.dependencies import import_optional
from zoo.text.normalisation import compile_pattern
from zoo.text.tokens import BREAK, Tokens

PURPOSE_TEMPLATE = "Splitting {} (--language {})"
SENTENCE = r"[^。\n\x00]{1,2000}。?"  # the analysers are slow or fail on long input

# Derivational affixes, as in 新幹線 and 容疑者, are joined to their noun. These affixes are not.
JAPANESE_SEPARATE_AFFIXES = re.compile(
    "さん|くん|ちゃん|たち|[氏君様ら達等中後上内目前間日時おご御約第同各]"
)
JAMO = r"\p{Block=Hangul_Jamo}"
KOREAN_NOUNS, KOREAN_ROOTS, KOREAN_STEMS = {"NNG", "NNP", "SL", "SH"}, {"XR"}, {"VV", "VA"}


def analyse_texts(
    texts: Iterable[str], language: str, nouns: bool, keep_numbers: bool = False
) -> Tokens:
    """Split texts into content words by morphological analysis.

    Parameters
    ----------
    texts : iterable of str
        In NFKC.
    language : {"ja", "ko"}
    nouns : bool
        Whether to keep only nouns.
    keep_numbers : bool
        Whether numbers in digits are tokens, instead of BREAK.
    """
    sentences = Tokens.from_documents(map(compile_pattern(SENTENCE).findall, texts))
    if language == "ja":
        tagger = _load_mecab()
        return sentences.expand_words(
            lambda sentence: list(_split_japanese(tagger, sentence, nouns, keep_numbers))
        )
    analysed = iter(_load_kiwi().tokenize(sentences.words))  # in order, on all cores
    return sentences.expand_words(
        lambda _: [_get_korean_word(token, nouns, keep_numbers) for token in next(analysed)]
    )


def load_chinese_segmenter() -> Callable[[str], list[str]]:
    """Return the function from a run of Han characters to its words."""
    segment: Callable[[str], list[str]] = import_optional(
        "rjieba", "zh", PURPOSE_TEMPLATE.format("Chinese", "zh")
    ).cut
    return segment


def _load_mecab() -> Any:
    purpose = PURPOSE_TEMPLATE.format("Japanese", "ja")
    directory = Path(import_optional("unidic_lite", "ja", purpose).DICDIR).as_posix()
    arguments = f'-r "{directory}/mecabrc" -d "{directory}"'
    return import_optional("fugashi", "ja", purpose).GenericTagger(arguments)


def _split_japanese(tagger: Any, sentence: str, nouns: bool, keep_numbers: bool) -> Iterator[str]:
    """Yield nouns in surface form, and verbs and adjectives in dictionary form."""
    noun = prefix = BREAK  # buffered, since the next morpheme may be joined to them
    for node in tagger(sentence):
        part_of_speech, category, subcategory, *features = node.feature_raw.split(",", 11)
        surface = node.surface
        is_noun_suffix = (part_of_speech, category, subcategory) == ("接尾辞", "名詞的", "一般")
        if noun and is_noun_suffix and not JAPANESE_SEPARATE_AFFIXES.fullmatch(surface):
            noun += surface
            continue
        if noun:
            yield noun
        is_noun = (
            part_of_speech == "名詞"
            and category in ("普通名詞", "固有名詞")
            and any(map(str.isalpha, surface))
        )
        noun = prefix + surface.lower() if is_noun else BREAK
        prefix = (
            surface
            if part_of_speech == "接頭辞" and not JAPANESE_SEPARATE_AFFIXES.fullmatch(surface)
            else BREAK
        )
        if keep_numbers and surface.isdecimal():
            yield surface
        elif not is_noun:
            is_content_word = (
                part_of_speech in ("動詞", "形容詞", "形状詞") and category == "一般" and not nouns
            )
            yield (features[7] if len(features) > 7 else surface) if is_content_word else BREAK
    yield noun


@cache
def _load_kiwi() -> Any:
    return import_optional("kiwipiepy", "ko", PURPOSE_TEMPLATE.format("Korean", "ko")).Kiwi()


def _get_korean_word(token: Any, nouns: bool, keep_numbers: bool) -> str:
    """Return a noun's surface form, a verb's or adjective's dictionary form, or BREAK."""
    tag, form = token.tag.partition("-")[0], token.form.lower().replace(" ", "_")
    if compile_pattern(JAMO).search(form):  # emoticons, such as ㅋㅋ
        return BREAK
    if keep_numbers and tag == "SN":
        return re.sub(r"\D", "_", form)  # "4_0" satisfies `boundaries.is_number`
    if tag in KOREAN_NOUNS or (tag in KOREAN_ROOTS and not nouns):
        return str(form).rstrip(".")
    return f"{form}다" if tag in KOREAN_STEMS and not nouns else BREAK
