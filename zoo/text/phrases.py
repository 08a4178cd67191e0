"""Rewrite rules that replace a run of words with one word: synonyms and phrases."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import count

import numpy as np

from zoo.core.errors import InputError
from zoo.text.boundaries import is_number
from zoo.text.normalisation import compile_pattern
from zoo.text.spellings import KeyFunction
from zoo.text.tokens import BREAK, Tokens

Rules = dict[tuple[str, ...], str]

MIN_PHRASE_COUNT, MIN_NPMI = 10, 0.6
SYMBOL = r"[\p{S}#]"


def apply_rules(tokens: Tokens, rules: Rules, get_keys: KeyFunction = list) -> Tokens:
    """Apply `rules` from left to right, taking the longest match. Words match by `get_keys`."""
    if not rules:
        return tokens
    key_index: defaultdict[str, int] = defaultdict(count().__next__)
    key_ids = np.array([key_index[key] for key in get_keys(tokens.words)], np.int32)[tokens.ids]
    rule_words = list({word for run in rules for word in run})
    rule_keys = dict(zip(rule_words, get_keys(rule_words), strict=True))
    word_index = {word: index for index, word in enumerate(tokens.words)}
    replacements = {
        tuple(key_index[rule_keys[word]] for word in run): word_index.setdefault(
            result, len(word_index)
        )
        for run, result in rules.items()
        if all(rule_keys[word] in key_index for word in run)
    }
    ids, is_retained = tokens.ids.copy(), np.ones(len(tokens.ids), bool)
    lengths = sorted(set(map(len, replacements)), reverse=True)
    first_pairs = [run[0] * len(key_index) + run[1] for run in replacements if len(run) > 1]
    pairs = key_ids[:-1].astype(np.int64) * len(key_index) + key_ids[1:]
    is_candidate = np.isin(key_ids, [run[0] for run in replacements if len(run) == 1])
    is_candidate[:-1] |= np.isin(pairs, first_pairs)
    starts = np.flatnonzero(is_candidate)
    document_ends = tokens.ends[np.searchsorted(tokens.ends, starts, side="right")]
    match_end = 0
    for start, document_end in zip(starts.tolist(), document_ends.tolist(), strict=True):
        if start >= match_end:
            lookahead = tuple(key_ids[start : min(start + lengths[0], document_end)].tolist())
            if run := next(
                (lookahead[:size] for size in lengths if lookahead[:size] in replacements), None
            ):
                match_end = start + len(run)
                ids[start], is_retained[start + 1 : match_end] = replacements[run], False
    return Tokens(ids, tokens.ends, list(word_index)).filter_tokens(is_retained)


def find_phrases(
    tokens: Tokens, stop_words: Collection[str], joiner: str, get_keys: KeyFunction
) -> Rules:
    """Return a rule for each collocation, in its most frequent spelling.

    A collocation is a pair of adjacent keys a, b with at least MIN_PHRASE_COUNT occurrences and
    NPMI = log(p(a, b) / (p(a) p(b))) / -log p(a, b) of at least MIN_NPMI (Bouma 2009).

    Parameters
    ----------
    tokens : Tokens
    stop_words : collection of str
        The keys that no phrase may contain.
    joiner : str
        The separator between the words of a phrase.
    get_keys : callable
        Maps spellings to keys.
    """
    word_count = len(tokens.words)
    key_index: defaultdict[str, int] = defaultdict(count().__next__)
    keys = get_keys(tokens.words)
    key_ids = np.array([key_index[key] for key in keys], np.int64)  # (word,)
    is_content_word = np.array([key != BREAK and key not in stop_words for key in keys], bool)
    positions = tokens.find_pair_starts()
    left, right = tokens.ids[positions], tokens.ids[positions + 1]
    is_eligible = is_content_word[left] & is_content_word[right] & (key_ids[left] != key_ids[right])
    pairs, spelling_counts = np.unique(
        left[is_eligible].astype(np.int64) * word_count + right[is_eligible], return_counts=True
    )
    order = np.argsort(-spelling_counts, kind="stable")
    left, right = np.divmod(pairs[order], word_count)
    _, most_frequent, inverse = np.unique(
        key_ids[left] * word_count + key_ids[right], return_index=True, return_inverse=True
    )
    pair_counts = np.bincount(inverse, spelling_counts[order])
    is_frequent = pair_counts >= MIN_PHRASE_COUNT
    left, right = left[most_frequent[is_frequent]], right[most_frequent[is_frequent]]
    marginal = (np.bincount(key_ids[tokens.ids], minlength=word_count) / max(len(tokens.ids), 1))[
        key_ids
    ]
    joint = pair_counts[is_frequent] / len(tokens.ids)
    is_collocation = np.log(joint / (marginal[left] * marginal[right])) >= -MIN_NPMI * np.log(joint)
    runs = (
        (tokens.words[a], tokens.words[b])
        for a, b in np.column_stack([left, right])[is_collocation]
    )
    return {run: joiner.join(run) for run in runs}


def build_synonym_rules(
    synonyms: Mapping[str, str],
    split_entries: Callable[[Sequence[str]], Tokens],
    spell_entry: Callable[[str], str],
    is_custom_tokenizer: bool,
) -> Rules:
    """Return the rules that replace each spelling in `synonyms` with its target word.

    Parameters
    ----------
    synonyms : mapping of str to str
    split_entries : callable
        Splits spellings as the text is split.
    spell_entry : callable
        Returns a target as one word of the vocabulary.
    is_custom_tokenizer : bool
        Whether symbols and numbers can be words.

    Raises
    ------
    InputError
        If a spelling cannot match or has two targets, or the synonyms form a cycle.
    """
    spellings = [*synonyms, *synonyms.values()]
    runs = dict(zip(spellings, get_runs(split_entries(spellings)), strict=True))
    if not is_custom_tokenizer:  # "C++" would match every "C"
        runs = {
            text: () if compile_pattern(SYMBOL).search(text) or is_numeric_run(run) else run
            for text, run in runs.items()
        }
    targets: Rules = {}
    for spelling, word in synonyms.items():
        if not runs[spelling]:
            raise InputError(
                f"synonyms: the spelling '{spelling}' cannot be found in text, because numbers, "
                "symbols and particles are not words. Remove it, or pass a custom tokenizer."
            )
        if spell_entry(targets.setdefault(runs[spelling], word)) != spell_entry(word):
            raise InputError(
                f"synonyms: '{spelling}' is a spelling of '{targets[runs[spelling]]}' and '{word}'."
            )
    rules: Rules = {}
    for run, word in ({runs[word]: word for word in synonyms.values()} | targets).items():
        visited = {run}
        while runs[word] in targets and runs[word] not in visited:  # follow a chain of synonyms
            visited.add(runs[word])
            word = targets[runs[word]]
        if runs[word] in targets and runs[targets[runs[word]]] != runs[word]:
            raise InputError(f"The synonyms of '{word}' form a cycle.")
        if run:
            rules[run] = spell_entry(word)
    return rules


def is_numeric_run(run: Sequence[str]) -> bool:
    """Test whether `run` has no word other than numbers."""
    return all(word == BREAK or is_number(word) for word in run)


def get_runs(tokens: Tokens) -> list[tuple[str, ...]]:
    """Return the words of each document, without leading or trailing BREAK tokens."""
    runs = []
    for ids in np.split(tokens.ids, tokens.ends[1:-1]):
        words = [tokens.words[word_id] for word_id in ids]
        word_indices = [index for index, word in enumerate(words) if word != BREAK]
        runs.append(tuple(words[word_indices[0] : word_indices[-1] + 1]) if word_indices else ())
    return runs
