"""The words of a vocabulary that a keyword or a glob pattern denotes."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from zoo.text.normalisation import fold_case, normalise_text
from zoo.text.pipeline import CUSTOM_TOKENIZER, Pipeline

WILDCARD = re.compile(r"[*?]")


def match_keywords(
    keywords: Sequence[str], vocab: Sequence[str], pipeline: Pipeline | None
) -> list[list[int]]:
    """Return the increasing indices in `vocab` of each keyword's matches.

    A keyword that is in `vocab` matches only itself. Any other is first tokenised as the text was,
    and must give one word. A pattern, or a keyword without that match, is compared with each word
    and with the spellings that were merged into it, ignoring letter case.

    Parameters
    ----------
    keywords : sequence of str
        `*` matches any characters, and `?` one character.
    vocab : sequence of str
    pipeline : Pipeline or None
        None for a corpus of counts.
    """
    word_indices = {word: index for index, word in enumerate(vocab)}
    words = {keyword: keyword for keyword in keywords if keyword in word_indices}
    pending = [keyword for keyword in keywords if keyword not in words]
    if pipeline and (literals := [item for item in pending if not WILDCARD.search(item)]):
        tokenised = _tokenise_keywords(literals, pipeline)
        words |= {keyword: word for keyword, word in tokenised.items() if word in word_indices}
    spellings = _index_spellings(word_indices, pipeline) if words.keys() != set(keywords) else {}

    def find_matches(keyword: str) -> list[int]:
        if keyword in words:
            return [word_indices[words[keyword]]]
        if pipeline and pipeline.language != CUSTOM_TOKENIZER:
            keyword = pipeline.spell_entry(keyword)
        keys = [key := _fold_spelling(keyword)]
        if WILDCARD.search(key):
            keys = list(
                filter(re.compile(fnmatch.translate(key.replace("[", "[[]"))).match, spellings)
            )
        return sorted({index for key in keys for index in spellings.get(key, ())})

    return list(map(find_matches, keywords))


def _tokenise_keywords(keywords: list[str], pipeline: Pipeline) -> dict[str, str]:
    """Return the word of each keyword that gives exactly one, after synonyms, phrases and stems."""
    if pipeline.language == CUSTOM_TOKENIZER:  # token lists have no tokenizer
        pipeline = replace(pipeline, tokenizer=pipeline.tokenizer or str.split)
    tokens = pipeline.transform_documents(keywords)[1]
    return {
        keyword: tokens.words[tokens.ids[start]]
        for keyword, start, stop in zip(keywords, tokens.ends[:-1], tokens.ends[1:], strict=True)
        if stop == start + 1
    }


def _index_spellings(
    word_indices: dict[str, int], pipeline: Pipeline | None
) -> dict[str, set[int]]:
    """Return the word indices by each folded spelling of a word."""
    spellings = (pipeline.spellings if pipeline else {}) | {word: word for word in word_indices}
    indices: dict[str, set[int]] = defaultdict(set)
    for spelling, word in spellings.items():
        if word in word_indices:
            indices[_fold_spelling(spelling)].add(word_indices[word])
    return indices


def _fold_spelling(spelling: str) -> str:
    return "_".join(fold_case(normalise_text(spelling)).split())
