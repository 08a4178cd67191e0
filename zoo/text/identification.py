"""Language identification on a sample of the documents.

CLD3 names a language for any input, including word lists and simulated vocabularies. So a
language in the Latin script is accepted only if the text also holds its stop words.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from zoo.core.errors import InputError
from zoo.text.boundaries import UNSEGMENTED_CLAUSE, find_words
from zoo.text.languages import ALIASES, ANALYSED_LANGUAGES, LANGUAGE_NAMES
from zoo.text.markup import SEPARATOR, blank_placeholders, strip_markup
from zoo.text.normalisation import UNSUPPORTED_SCRIPTS, compile_pattern, fold_case, normalise_text
from zoo.text.stop_words import ENGLISH, LETTERS, load_stop_words

SAMPLE_SIZE, EXCERPT_LENGTH = 100, 400  # documents, and characters of each
MIN_SHARE = 0.1  # of the sample, for a script or a language to be detected
# The evidence for a language. A hit is a token that is one of its stop words.
MIN_DISTINCT_HITS = 3
MIN_MAIN_HIT_SHARE, MIN_OTHER_HIT_SHARE = 0.04, 0.15  # of the tokens
MIN_HIT_RATIO = 1.4  # to the hits of a more frequent language, such as Norwegian's to Danish's
MIN_ACCENTED_WORDS = 50
ENGLISH_MARKERS = frozenset(
    "the and of that with this which from you are it has our their they been were not".split()  # noqa: SIM905
)
MAX_CLASSIFIED_BYTES = 4000

KANA = r"[\p{Hiragana}\p{Katakana}]"
JAPANESE_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
KOREAN_ENDING = r"\p{Hangul}(?:[은는을를에요]|에서|으로|니다|[었았했한는]다)$"
# The largest mean length, in characters, of the words of segmented text.
MAX_HAN_WORD_LENGTH, MAX_OTHER_WORD_LENGTH = 4, 9


def sample_excerpts(documents: Sequence[Any]) -> list[str]:
    """Return excerpts, without markup, of evenly spaced documents (strings or token lists)."""
    # Multiples of the golden ratio: a fixed stride would miss one of two alternating languages.
    indices = {int(step * 0.6180339887 % 1 * len(documents)) for step in range(SAMPLE_SIZE)}
    sample = documents if len(documents) <= SAMPLE_SIZE else [documents[i] for i in sorted(indices)]
    length = EXCERPT_LENGTH * max(1, 20 // max(len(sample), 1))
    texts = (text if isinstance(text, str) else " ".join(map(str, text[:100])) for text in sample)
    # A web page may begin with any length of scripts and styles.
    excerpts = (
        " ".join(strip_markup(text).replace(SEPARATOR, " ").split())
        if "<" in text
        else strip_markup(text[:length])
        for text in blank_placeholders(list(texts))
    )
    return [text[:length].encode(errors="replace").decode() for text in excerpts if text.strip()]


def identify_analyser(
    excerpts: Sequence[str], min_share: float = MIN_SHARE, require_clauses: bool = False
) -> str | None:
    """Return "ja", "ko" or "zh" if the text needs that analyser, or None if spaces suffice.

    Parameters
    ----------
    excerpts : sequence of str
        From `sample_excerpts`.
    min_share : float
        The share of the letters above which a script is detected.
    require_clauses : bool
        Whether Japanese must have whole clauses. Otherwise the absence of spaces suffices.

    Raises
    ------
    InputError
        If the text is unsegmented Thai, Lao, Khmer, Burmese or Tibetan.
    """
    sample = "\n".join(excerpts)
    if sample.isascii() or not compile_pattern(r"[\u0e00-\u17ff\u3040-\ud7af]").search(sample):
        return None
    sample = normalise_text(sample)
    words = list(filter(None, find_words(sample)))
    min_length = min_share * len("".join(words))
    clauses = "".join(filter(compile_pattern(UNSEGMENTED_CLAUSE).search, words))
    kana_count = len(compile_pattern(KANA).findall(sample))
    has_kana = kana_count > MIN_SHARE * len(compile_pattern(r"\p{Han}").findall(sample))
    if has_kana and len(clauses) > min_length and compile_pattern(KANA).search(clauses):
        return "ja"
    if (
        has_kana
        and not require_clauses
        and _find_unsegmented_run(sample, JAPANESE_SCRIPTS, MAX_OTHER_WORD_LENGTH, min_length)
    ):
        return "ja"
    if sum(map(bool, map(compile_pattern(KOREAN_ENDING).search, words))) > min_share * len(words):
        return "ko"
    if run := _find_unsegmented_run(sample, UNSUPPORTED_SCRIPTS, MAX_OTHER_WORD_LENGTH, min_length):
        raise InputError(
            f"The text has no spaces between its words, as in '{run[:20]}', and only Japanese "
            "and Chinese are segmented. Give a --tokenizer (tokenizer= in Python) for its script."
        )
    if not has_kana and _find_unsegmented_run(sample, r"\p{Han}", MAX_HAN_WORD_LENGTH, min_length):
        return "zh"
    return None


def require_segmented(excerpts: Sequence[str], language: str) -> None:
    """Refuse text that is mostly without spaces, given a `language` that is split at spaces."""
    if (analyser := identify_analyser(excerpts, min_share=0.5, require_clauses=True)) in (
        "ja",
        "zh",
    ):
        raise InputError(
            f"The text has no spaces between its words, which language={language!r} requires. "
            f"Give --language {analyser} (language= in Python), or a --tokenizer."
        )


def identify_languages(excerpts: Sequence[str]) -> tuple[str, ...]:
    """Return the codes of the languages of `excerpts`, most frequent first; by default English."""
    unclassified = [text for text in excerpts if not _is_clearly_english(text)]
    min_count = MIN_SHARE * len(excerpts)
    if not unclassified or len(unclassified) < min_count:
        return ("en",)
    labels = [_classify_text(text) for text in unclassified]
    # Short texts get unreliable labels, so the label of their concatenation is a candidate too.
    frequent_labels = [
        label for label, count in Counter(labels).most_common() if count >= min_count
    ]
    pooled_label = _classify_text(" ".join(unclassified))
    candidates = [code for code in dict.fromkeys(["en", pooled_label, *frequent_labels]) if code]
    if candidates == ["en"]:
        return ("en",)

    # Each excerpt goes to the candidate with the most stop words in it; its label breaks ties.
    groups: dict[str, list[str]] = {code: [] for code in candidates}
    for text, label in zip(unclassified, labels, strict=True):
        words = _extract_keys(text)
        hits = {code: len(_find_stop_words(words, code)) for code in candidates}
        best_language = max(candidates, key=lambda code: (hits[code], code == label))
        if best_language == "en":  # "is", "on" and "in" are words of many languages
            is_assigned = hits[best_language] + (best_language == label) >= 2
        else:
            is_assigned = hits[best_language] > 0 or best_language == label
        if is_assigned:
            groups[best_language].append(text)
    counts = Counter({code: len(group) for code, group in groups.items()})
    counts["en"] += len(excerpts) - len(unclassified)
    accepted: list[str] = []
    for code, count in counts.most_common():
        is_main = code == pooled_label and not set(accepted) - {"en"}
        if count >= min_count and (
            code == "en" or _is_confirmed(code, groups[code], accepted, is_main)
        ):
            accepted.append(code)
    return tuple(accepted) or ("en",)


def _find_unsegmented_run(
    sample: str, scripts: str, max_word_length: int, min_length: float
) -> str:
    """Return a run of `scripts` if they are over `min_length` characters and unsegmented."""
    runs: list[str] = compile_pattern(rf"[{scripts}]+").findall(sample)
    length = len("".join(runs))
    space_count = len(compile_pattern(rf"[{scripts}] (?=[{scripts}])").findall(sample))
    has_spaces = space_count > MIN_SHARE * len(runs)
    if length <= min_length or (has_spaces and length <= max_word_length * len(runs)):
        return ""
    return max(runs, key=len)


def _is_clearly_english(text: str) -> bool:
    """Test for two function words that are typical of English, which is cheaper than CLD3."""
    return len(ENGLISH_MARKERS.intersection(text.lower().split())) >= 2 and (
        text.isascii() or len(text.encode()) < 1.05 * len(text)
    )


def _is_confirmed(language: str, texts: list[str], accepted: list[str], is_main: bool) -> bool:
    """Test whether the concatenation of `texts` is in `language`.

    Parameters
    ----------
    accepted : list of str
        The more frequent languages, of which it must not be a near duplicate.
    is_main : bool
        Whether it is also the label of the whole sample, and so needs less evidence.
    """
    text = " ".join(texts)
    if _classify_text(text) != language:
        return False
    words = _extract_keys(text)
    is_latin = not _is_mostly_non_latin(text)
    if is_latin and language in ANALYSED_LANGUAGES:
        return False
    if not is_latin and (is_main or not set(accepted) - {"en"}):
        return True
    if load_stop_words(language) == LETTERS:  # without a list, the evidence is accented prose
        accented = {word for word in words if not word.isascii()}
        return is_main and len(accented) >= MIN_ACCENTED_WORDS
    hits = _find_stop_words(words, language)
    if any(len(hits) < MIN_HIT_RATIO * len(_find_stop_words(words, code)) for code in accepted):
        return False
    hits = [word for word in hits if word not in ENGLISH]
    min_share = MIN_MAIN_HIT_SHARE if is_main else MIN_OTHER_HIT_SHARE
    return len(hits) >= min_share * len(words) and len(set(hits)) >= MIN_DISTINCT_HITS


def _extract_keys(text: str) -> list[str]:
    return [fold_case(word) for word in find_words(normalise_text(text)) if word]


def _find_stop_words(words: list[str], language: str) -> list[str]:
    stop_words = load_stop_words(language)
    return [word for word in words if word in stop_words and word not in LETTERS]


def _is_mostly_non_latin(text: str) -> bool:
    if text.isascii():
        return False
    latin_count = len(compile_pattern(r"\p{Latin}").findall(text))
    return 2 * latin_count < len(compile_pattern(r"\p{L}").findall(text))


def _classify_text(text: str) -> str:
    """Return CLD3's language code, or "" for an unsupported one or a transliteration."""
    if _is_mostly_non_latin(text):  # CLD3 mislabels text that mixes scripts
        text = compile_pattern(r"\p{Latin}+").sub("", text)
    label: str = _load_classifier().FindLanguage(text).language
    code = ALIASES.get(label, label)
    return code if code in LANGUAGE_NAMES else ""


@cache
def _load_classifier() -> Any:
    import gcld3

    return gcld3.NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=MAX_CLASSIFIED_BYTES)
