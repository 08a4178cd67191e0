"""The text pipeline, which a fit stores in order to tokenise new text as it did its corpus."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, filterfalse
from typing import Any

import numpy as np

from zoo.core.errors import InputError
from zoo.text import boundaries, version_1
from zoo.text.analysers import analyse_texts
from zoo.text.cuts import VocabularyFilter
from zoo.text.documents import index_token_lists, is_raw_text
from zoo.text.languages import LANGUAGE_NAMES
from zoo.text.markup import blank_placeholders, strip_markup
from zoo.text.multilingual import remove_homographs
from zoo.text.normalisation import (
    apply_language_rules,
    fold_case,
    normalise_characters,
    normalise_text,
)
from zoo.text.phrases import (
    Rules,
    apply_rules,
    get_runs,
    is_numeric_run,
)
from zoo.text.spellings import choose_spellings, stem_words
from zoo.text.stop_words import BUILT_IN, ENGLISH
from zoo.text.tokens import Tokens

Tokenizer = Callable[[str], Iterable[str]]

# Any change to the words that a text gives needs a new version, with the old behaviour kept.
VERSION = 2
CUSTOM_TOKENIZER = "own"  # the `language` of a pipeline for a custom tokenizer or token lists
SCALAR_FIELDS = "version", "language", "nouns", "columns", "is_presegmented", "stem"


@dataclass(frozen=True)
class Pipeline:
    """The steps from documents to words, as learned from one corpus.

    Attributes
    ----------
    language : str
        The code that selects the splitter, or CUSTOM_TOKENIZER.
    nouns : bool
        Whether only nouns are kept.
    rules : tuple of dict
        Applied in order: synonyms and multi-word stop words, then each round of phrases.
    tokenizer : callable, optional
        The custom tokenizer. Not saved.
    columns : dict of str to str
        The names of the "text" and "id" columns.
    languages : tuple of str
        The codes of the text's languages, the main one first.
    is_presegmented : bool
        Whether text in ja, ko or zh is split at spaces, without the analyser.
    stem : bool
        Whether words with one stem, in the main language, are merged.
    stop_keys : frozenset of str
        The case-folded stop words.
    stop_keys_by_language : dict of str to frozenset
        In a multilingual corpus, the stop words of each language's documents.
    spellings : dict of str to str
        Maps each observed spelling to its display spelling.
    spelling_counts : dict of str to int
        The token count of each spelling in the latest corpus. Not saved.
    cuts : VocabularyFilter
        The filter options of the latest corpus. Not saved.
    version : int
        The version of the splitting rules.
    """

    language: str
    nouns: bool = False
    rules: tuple[Rules, ...] = field(default=(), repr=False)
    tokenizer: Tokenizer | None = None
    columns: dict[str, str] = field(default_factory=dict, compare=False)
    languages: tuple[str, ...] = ()
    is_presegmented: bool = False
    stem: bool = False
    stop_keys: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    stop_keys_by_language: dict[str, frozenset[str]] = field(default_factory=dict, repr=False)
    spellings: dict[str, str] = field(default_factory=dict, repr=False, compare=False)
    spelling_counts: dict[str, int] = field(default_factory=dict, repr=False, compare=False)
    cuts: VocabularyFilter = field(default_factory=VocabularyFilter, repr=False, compare=False)
    version: int = VERSION

    @property
    def language_names(self) -> str:
        """The languages in English, such as "German and French"."""
        return " and ".join(LANGUAGE_NAMES[code] for code in self.languages)

    @property
    def joiner(self) -> str:
        """The string between the words of a phrase."""
        return "" if self.language in ("ja", "zh") and not self.is_presegmented else "_"

    def transform_documents(self, documents: Sequence[Any]) -> tuple[Pipeline, Tokens]:
        """Return a pipeline extended with the spellings of `documents`, and their tokens."""
        entry_rules, *phrase_rounds = self.rules or ({},)
        keep_numbers = any(map(boundaries.is_number, chain(entry_rules.values(), *entry_rules)))
        tokens = self.split_documents(documents, keep_numbers)
        tokens = self.apply_entry_rules(tokens, entry_rules, keep_numbers)
        for rules in phrase_rounds:
            tokens = apply_rules(tokens, rules, self.get_keys)
        return self.merge_spellings(tokens)

    def split_documents(self, documents: Sequence[Any], keep_numbers: bool = False) -> Tokens:
        """Split strings, treating placeholders as empty. Token lists are indexed unchanged."""
        if not is_raw_text(documents):
            return index_token_lists(documents)
        if self.version == 1 and self.language != CUSTOM_TOKENIZER:
            return version_1.split_texts(documents, self.language, self.nouns)
        return self.split_texts(
            documents if self.version == 1 else blank_placeholders(documents), keep_numbers
        )

    def split_texts(self, texts: Sequence[str], keep_numbers: bool = False) -> Tokens:
        """Split `texts` into normalised words. Numbers become BREAK unless `keep_numbers`."""
        if self.language == CUSTOM_TOKENIZER:
            if self.tokenizer is None:
                raise InputError(
                    "The fit was made with your own tokenizer, which is not saved. Pass it again "
                    "(--tokenizer, or zoo.load(path, tokenizer=...)), or pass token lists."
                )
            return index_token_lists(list(map(self.tokenizer, texts)))
        texts = list(map(strip_markup, texts))
        analyser = None if self.is_presegmented else self.language
        if analyser in ("ja", "ko"):
            return analyse_texts(
                map(normalise_characters, texts), self.language, self.nouns, keep_numbers
            )
        return boundaries.split_texts(
            texts,
            self.languages or (self.language,),
            segment_chinese=analyser == "zh",
            is_presegmented=self.is_presegmented,
            keep_numbers=keep_numbers,
        )

    def split_entries(self, entries: Sequence[str]) -> Tokens:
        """Split stop words or synonyms. Those of token lists are split at whitespace."""
        return replace(self, tokenizer=self.tokenizer or str.split).split_texts(
            entries, keep_numbers=True
        )

    def spell_entry(self, entry: str) -> str:
        """Return a stop word or the target of a synonym as one word of the vocabulary."""
        if self.language == CUSTOM_TOKENIZER:
            return entry.strip()
        return self.joiner.join(normalise_text(apply_language_rules(entry, self.language)).split())

    def fold_words(self, words: Iterable[str]) -> list[str]:
        """Case-fold `words`, except with a custom tokenizer or in version 1."""
        if self.language == CUSTOM_TOKENIZER or self.version == 1:
            return list(words)
        return [word if word.isascii() else fold_case(word) for word in words]

    def get_keys(self, words: Sequence[str]) -> list[str]:
        """Return a key for each of `words`. Those with equal keys are one word."""
        if not self.stem:
            return self.fold_words(words)
        # Through the stored spellings, so that another release of the stemmer keeps the groups.
        spellings = self.fold_words(self.spellings.get(word, word) for word in words)
        return stem_words(spellings, self.languages[0], self.stop_keys)

    def apply_entry_rules(self, tokens: Tokens, rules: Rules, has_numbers: bool) -> Tokens:
        """Apply the rules for synonyms and multi-word stop words, then remove homographs.

        Parameters
        ----------
        tokens : Tokens
        rules : dict
        has_numbers : bool
            Whether `tokens` was split with `keep_numbers`, so that a rule can match "type 1".
            The numbers that no rule consumes are replaced with BREAK.
        """
        tokens = apply_rules(tokens, rules, self.get_keys)
        if has_numbers and self.language != CUSTOM_TOKENIZER and self.version > 1:
            targets = set(rules.values())
            is_number = [
                boundaries.is_number(word) and word not in targets for word in tokens.words
            ]
            tokens = tokens.replace_with_breaks(np.array(is_number, bool)[tokens.ids])
        if not self.stop_keys_by_language:
            return tokens
        return remove_homographs(tokens, self.stop_keys_by_language, self.stop_keys)

    def learn_spellings(self, counts: dict[str, int]) -> Pipeline:
        """Return a pipeline extended with the spellings in `counts`, their token counts."""
        spellings = choose_spellings(counts, self.spellings, self.get_keys)
        return replace(self, spellings=spellings, spelling_counts=counts)

    def merge_spellings(self, tokens: Tokens) -> tuple[Pipeline, Tokens]:
        """Give each key one spelling, drop the breaks and sort the vocabulary."""
        pipeline = self.learn_spellings(tokens.count_words())
        return pipeline, tokens.apply_spellings(pipeline.spellings, pipeline.spelling_counts)

    def parse_stop_words(self, entries: Sequence[str]) -> tuple[set[str], Rules]:
        """Return the keys of a user's stop words, and rules that join those of several words."""
        if not entries:
            return set(), {}
        runs = [run for run in get_runs(self.split_entries(entries)) if run]
        if self.language != CUSTOM_TOKENIZER:
            runs = list(filterfalse(is_numeric_run, runs))
        rules = {run: self.joiner.join(filter(None, run)) for run in runs}
        words = [*map(self.spell_entry, entries), *rules.values()]
        return set(self.fold_words(words)), {run: rules[run] for run in rules if len(run) > 1}

    def resolve_stop_words(self, cuts: VocabularyFilter) -> frozenset[str]:
        """Return the spellings to drop: the pipeline's stop words, as amended by `cuts`."""
        entries = [*(cuts.stop_words or ()), *cuts.more_stop_words]
        keys = self.stop_keys if cuts.stop_words is None else frozenset()
        if self.version == 1 and self.language != CUSTOM_TOKENIZER:
            return keys | version_1.spell_stop_words(entries, self.joiner)
        if self.version == 1:
            return keys | {entry.strip().removesuffix("'s") for entry in entries}
        keys |= self.parse_stop_words(entries)[0]
        words = list(filterfalse(str.isascii, self.spellings))
        folded = zip(words, self.fold_words(words), strict=True)
        return keys | {word for word, key in folded if key in keys}

    def is_equivalent(self, other: Pipeline) -> bool:
        """Test whether this pipeline would give the words that `other` gave for its corpus."""
        uses_stop_keys = self.stem or self.stop_keys_by_language
        if self != other or (uses_stop_keys and self.stop_keys != other.stop_keys):
            return False
        spellings = self.learn_spellings(other.spelling_counts).spellings
        return all(spellings[word] == other.spellings[word] for word in other.spelling_counts)

    def to_json(self, vocabulary: Collection[str] | None = None) -> str:
        """Serialise the pipeline, with the alternative spellings of the words in `vocabulary`."""
        saved_words = set(self.spellings.values() if vocabulary is None else vocabulary)
        by_language = self.stop_keys_by_language
        return json.dumps(
            {name: getattr(self, name) for name in SCALAR_FIELDS}
            | {
                "rules": [list(rules.items()) for rules in self.rules],
                "languages": self.languages,
                "stop_keys": sorted(self.stop_keys),
                "stop_keys_by_language": {code: sorted(by_language[code]) for code in by_language},
                "spellings": {
                    word: spelling
                    for word, spelling in sorted(self.spellings.items())
                    if word != spelling and spelling in saved_words
                },
            }
        )

    @classmethod
    def from_json(
        cls, text: str, tokenizer: Tokenizer | None, vocabulary: Iterable[str] = ()
    ) -> Pipeline:
        """Deserialise a pipeline.

        Parameters
        ----------
        text : str
            From `to_json`.
        tokenizer : callable or None
            The custom tokenizer, if the pipeline had one.
        vocabulary : iterable of str
            The fit's words, which are the display spellings for new text.

        Raises
        ------
        InputError
            If the version is unsupported, or `tokenizer` is given for a built-in splitter.
        """
        saved = {"version": 1} | json.loads(text)
        if saved["version"] > VERSION:
            raise InputError(
                f"The fit's text pipeline has version {saved['version']}, and this release reads "
                f"versions up to {VERSION}. Upgrade topic-zoo."
            )
        if tokenizer and saved["language"] != CUSTOM_TOKENIZER:
            raise InputError(
                "tokenizer does not apply: the fit was made with the built-in tokenizer."
            )
        if saved["version"] == 1:
            saved["languages"] = (
                [] if saved["language"] == CUSTOM_TOKENIZER else [saved["language"]]
            )
            saved["stop_keys"] = BUILT_IN.get(saved["language"], ENGLISH)
        spellings, by_language = saved.get("spellings", {}), saved.get("stop_keys_by_language", {})
        return cls(
            **{name: saved[name] for name in SCALAR_FIELDS if name in saved},
            rules=tuple({tuple(run): word for run, word in rules} for rules in saved["rules"]),
            tokenizer=tokenizer,
            languages=tuple(saved["languages"]),
            stop_keys=frozenset(saved["stop_keys"]),
            stop_keys_by_language={code: frozenset(by_language[code]) for code in by_language},
            spellings=spellings | {word: word for word in (*spellings.values(), *vocabulary)},
        )
