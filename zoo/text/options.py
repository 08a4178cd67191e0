"""The text options of `zoo.read`, and the learning of a pipeline from them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from zoo.core.errors import InputError, ZooWarning
from zoo.text import identification
from zoo.text.cuts import VocabularyFilter
from zoo.text.documents import is_raw_text
from zoo.text.languages import ANALYSED_LANGUAGES, parse_languages
from zoo.text.multilingual import find_homographs
from zoo.text.normalisation import (
    fold_case,
)
from zoo.text.phrases import Rules, apply_rules, build_synonym_rules, find_phrases, get_runs
from zoo.text.pipeline import CUSTOM_TOKENIZER, Pipeline, Tokenizer
from zoo.text.spellings import load_stemmer
from zoo.text.stop_words import ENGLISH, JAPANESE_PARTICLES, LETTERS, load_stop_words
from zoo.text.tokens import Tokens

PHRASE_ROUND_COUNT = 2  # so a phrase has up to four words


@dataclass(frozen=True)
class PipelineOptions:
    """The options from which a pipeline is learned. `zoo.read` describes them."""

    language: str | Sequence[str] | None = None
    nouns: bool = False
    stem: bool = False
    synonyms: Mapping[str, str] | None = None
    phrases: bool = False
    tokenizer: Tokenizer | None = None
    pipeline: Pipeline | None = None  # a learned pipeline, which overrides the other options

    def __post_init__(self) -> None:
        if self.language is not None:
            parse_languages(self.language)
        if self.tokenizer is not None and not callable(self.tokenizer):
            raise InputError(f"tokenizer must be a function, not {self.tokenizer!r:.40}.")
        if self.stem not in (True, False):
            raise InputError(f"stem must be True or False, not {self.stem!r:.40}.")
        if self.synonyms and not (
            isinstance(self.synonyms, Mapping)
            and all(
                isinstance(text, str) and text.strip()
                for pair in self.synonyms.items()
                for text in pair
            )
        ):
            raise InputError(
                "synonyms must map each spelling to its word, and neither may be blank."
            )

    def learn_pipeline(
        self, documents: Sequence[Any], cuts: VocabularyFilter
    ) -> tuple[Pipeline, Tokens]:
        """Learn a pipeline from `documents`, and return it with their tokens before filtering."""
        if self.pipeline:
            return replace(self.pipeline, cuts=cuts).transform_documents(documents)
        pipeline = self._create_pipeline(documents)
        synonyms = self.synonyms or {}
        entries = [*(cuts.stop_words or ()), *cuts.more_stop_words, *synonyms, *synonyms.values()]
        keep_numbers = any(map(str.isnumeric, "".join(entries)))
        tokens = pipeline.split_documents(documents, keep_numbers)
        pipeline, rules = _learn_stop_words(pipeline, tokens, cuts)
        if self.synonyms:
            rules |= build_synonym_rules(
                self.synonyms,
                lambda entries: _unify_spellings(pipeline, pipeline.split_entries(entries)),
                pipeline.spell_entry,
                is_custom_tokenizer=pipeline.language == CUSTOM_TOKENIZER,
            )
        tokens = pipeline.apply_entry_rules(tokens, rules, keep_numbers)
        rounds = [rules]
        for _ in range(PHRASE_ROUND_COUNT if self.phrases else 0):
            rules = find_phrases(tokens, pipeline.stop_keys, pipeline.joiner, pipeline.get_keys)
            tokens = apply_rules(tokens, rules, pipeline.get_keys)
            rounds.append(rules)
        return replace(pipeline, rules=tuple(rounds), cuts=cuts).merge_spellings(tokens)

    def _create_pipeline(self, documents: Sequence[Any]) -> Pipeline:
        """Choose the languages and the splitter."""
        is_custom = not is_raw_text(documents) or self.tokenizer is not None
        excerpts = identification.sample_excerpts(documents)
        is_presegmented = False
        if self.language is not None:
            languages = parse_languages(self.language)
            if not is_custom and languages[0] not in ANALYSED_LANGUAGES:
                identification.require_segmented(excerpts, languages[0])
        elif not is_custom and (analyser := identification.identify_analyser(excerpts)):
            languages = (analyser,)
        else:
            languages = identification.identify_languages(excerpts)
            is_presegmented = not is_custom and languages[0] in ANALYSED_LANGUAGES
        language = CUSTOM_TOKENIZER if is_custom else languages[0]
        if self.nouns and (language not in ("ja", "ko") or is_presegmented):
            raise InputError(
                "nouns applies to the languages ja and ko. Set language, or omit nouns."
            )
        if self.stem:
            load_stemmer(languages[0])  # fails before the documents are split
        return Pipeline(
            language,
            bool(self.nouns),
            tokenizer=self.tokenizer,
            languages=languages,
            is_presegmented=is_presegmented,
            stem=bool(self.stem),
        )


def _learn_stop_words(
    pipeline: Pipeline, tokens: Tokens, cuts: VocabularyFilter
) -> tuple[Pipeline, Rules]:
    """Return `pipeline` with its stop words, and the rules for those of several words."""
    keys, rules = pipeline.parse_stop_words([*(cuts.stop_words or ()), *cuts.more_stop_words])
    if cuts.stop_words is not None:
        return replace(pipeline, stop_keys=frozenset(keys)), rules
    by_language = {code: load_stop_words(code) for code in pipeline.languages}
    defaults = set().union(*by_language.values())
    if defaults == LETTERS:
        warnings.warn(
            f"There is no stop-word list for {pipeline.language_names}. Give stop_words.",
            ZooWarning,
            stacklevel=2,
        )
    if not any(word.isascii() and word.isalpha() for word in defaults - LETTERS):
        defaults |= ENGLISH  # text in another script often quotes English
    if "ja" in by_language and (pipeline.is_presegmented or pipeline.language == CUSTOM_TOKENIZER):
        defaults.update(JAPANESE_PARTICLES.split())
    homographs = find_homographs(tokens, by_language) if len(by_language) > 1 else set()
    defaults -= homographs
    if pipeline.tokenizer:  # a stemming tokenizer turns "because" into "becaus"
        runs = get_runs(pipeline.split_texts(sorted(defaults)))
        defaults.update(run[0] for run in runs if len(run) == 1)
    if pipeline.language == CUSTOM_TOKENIZER:  # tokens are not case-folded, so add "daß" itself
        defaults.update(
            [word for word in tokens.words if not word.isascii() and fold_case(word) in defaults]
        )
    return replace(
        pipeline,
        stop_keys=frozenset(keys | defaults),
        stop_keys_by_language=by_language if homographs else {},
    ), rules


def _unify_spellings(pipeline: Pipeline, tokens: Tokens) -> Tokens:
    """Give the words with one key one spelling, and keep the breaks."""
    spellings = pipeline.learn_spellings(tokens.count_words()).spellings
    return tokens.expand_words(lambda word: [spellings.get(word, word)])


def parse_text_options(options: Mapping[str, Any]) -> tuple[PipelineOptions, VocabularyFilter]:
    """Validate the text options of `zoo.read`. A value of None selects the default.

    Raises
    ------
    InputError
        If an option has an unknown name or an invalid value.
    """
    pipeline_names, filter_names = (
        [field.name for field in fields(options_class)]
        for options_class in (PipelineOptions, VocabularyFilter)
    )
    for name in set(options).difference(pipeline_names, filter_names):
        raise InputError(
            f"There is no option {name!r}. The text options are: "
            f"{', '.join(pipeline_names + filter_names)}."
        )
    specified = {name: value for name, value in options.items() if value is not None}
    return (
        PipelineOptions(**{name: specified[name] for name in pipeline_names if name in specified}),
        VocabularyFilter(**{name: specified[name] for name in filter_names if name in specified}),
    )


def reject_text_options(options: Mapping[str, Any]) -> None:
    """Raise InputError if `options` sets a text option, for input that is word counts."""
    for name, value in options.items():
        if name != "pipeline" and value is not None and value is not False:
            raise InputError(f"{name} applies to raw text, but the input is word counts.")
