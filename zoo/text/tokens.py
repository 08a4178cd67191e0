"""Documents as sequences of word indices."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, count, repeat
from typing import Any

import numpy as np
from scipy import sparse

from zoo.core.arrays import Ints

BREAK = ""  # the token for punctuation or a dropped word, which no phrase may span


@dataclass(frozen=True, eq=False)
class Tokens:
    """The tokens of a corpus, in text order.

    Attributes
    ----------
    ids : (token,) array
        The index of each token in `words`.
    ends : (document + 1,) array
        Document d has the tokens `ids[ends[d]:ends[d + 1]]`.
    words : list of str
        The distinct words.
    """

    ids: Ints
    ends: Ints
    words: list[str]

    @classmethod
    def from_documents(cls, documents: Iterable[Iterable[Any]]) -> Tokens:
        """Index the words of `documents` in order of first occurrence."""
        word_index: defaultdict[Any, int] = defaultdict(count().__next__)
        ids: list[int] = []
        ends = [0]
        for document in documents:
            ids.extend(map(word_index.__getitem__, document))
            ends.append(len(ids))
        return cls(np.array(ids, np.int32), np.array(ends), list(word_index))

    @cached_property
    def counts(self) -> sparse.csr_matrix:
        """The (document, word) counts, with sorted indices. One sort is faster than SciPy's sum."""
        shape = len(self.ends) - 1, len(self.words)
        row_starts = np.arange(shape[0] + 1, dtype=np.int64) * shape[1]
        if row_starts[-1] < 2**31:
            row_starts = row_starts.astype(np.int32)
        offsets = np.repeat(row_starts[:-1], np.diff(self.ends))
        flat_indices = np.sort(offsets + self.ids)  # each token's index in the flattened matrix
        run_starts = np.flatnonzero(
            np.append(True, flat_indices[1:] != flat_indices[:-1])[: len(flat_indices)]
        )
        counts, columns = (
            np.diff(run_starts, append=len(flat_indices)),
            (flat_indices - offsets).take(run_starts),
        )
        return sparse.csr_matrix(
            (counts, columns, np.searchsorted(run_starts, self.ends)), shape=shape
        )

    @property
    def document_indices(self) -> Ints:
        """The (token,) index of each token's document."""
        return np.repeat(np.arange(len(self.ends) - 1), np.diff(self.ends))

    def select(self, rows: Any) -> Tokens:
        """Return the documents at `rows`: indices, a slice or a boolean mask."""
        selected = self._build_token_matrix()[rows]
        return Tokens(selected.indices, selected.indptr, self.words)

    def expand_words(
        self, split_word: Callable[[Any], Sequence[str]], is_final: np.ndarray | None = None
    ) -> Tokens:
        """Replace each word with a sequence of words.

        Parameters
        ----------
        split_word : callable
            Returns the parts of a word. It is called once per distinct word, in order.
        is_final : (word,) boolean array, optional
            The words that stay unchanged, without a call.
        """
        is_final = np.zeros(len(self.words), bool) if is_final is None else is_final
        final_count = int(is_final.sum())
        final_words = zip(compress(self.words, is_final.tolist()), count())
        word_index: defaultdict[str, int] = defaultdict(count(final_count).__next__, final_words)
        parts = list(map(split_word, compress(self.words, (~is_final).tolist())))
        part_ids = np.fromiter(map(word_index.__getitem__, chain.from_iterable(parts)), np.int32)
        part_counts = np.ones(len(self.words), np.int64)
        part_counts[~is_final] = list(map(len, parts))
        ids = np.empty(part_counts.sum(), np.int32)
        is_part = np.repeat(~is_final, part_counts)
        ids[is_part], ids[~is_part] = part_ids, np.arange(final_count)
        expanded = Tokens(ids, np.append(0, np.cumsum(part_counts)), list(word_index)).select(
            self.ids
        )
        return Tokens(expanded.ids, expanded.ends[self.ends], expanded.words)

    def filter_tokens(self, mask: np.ndarray) -> Tokens:
        """Return the tokens at which the (token,) boolean `mask` is true."""
        indices = np.flatnonzero(mask)
        return Tokens(self.ids.take(indices), np.searchsorted(indices, self.ends), self.words)

    def replace_with_breaks(self, mask: np.ndarray) -> Tokens:
        """Replace with BREAK the tokens at which the (token,) boolean `mask` is true."""
        words = self.words if BREAK in self.words else [*self.words, BREAK]
        return Tokens(np.where(mask, words.index(BREAK), self.ids), self.ends, words)

    def in_vocabulary(self, vocab: list[str]) -> Tokens:
        """Index the tokens by `vocab`, and drop out-of-vocabulary tokens."""
        return self._reindex_words(self.words, vocab)

    def count_words(self) -> dict[str, int]:
        """Return the token count of each word that occurs, other than BREAK."""
        counts = np.bincount(self.ids, minlength=len(self.words)).tolist()
        word_counts = dict(compress(zip(self.words, counts, strict=True), counts))
        word_counts.pop(BREAK, None)
        return word_counts

    def apply_spellings(self, spellings: Mapping[str, str], used_words: Iterable[str]) -> Tokens:
        """Keep `used_words`, mapped through `spellings`, and sort the vocabulary."""
        vocab = sorted(dict.fromkeys(map(spellings.__getitem__, used_words)))
        return self._reindex_words(map(spellings.get, self.words), vocab)

    def _reindex_words(self, words: Iterable[str | None], vocab: list[str]) -> Tokens:
        indices: dict[str | None, int] = dict(zip(vocab, count(), strict=False))
        ids = np.fromiter(map(indices.get, words, repeat(-1)), np.int32).take(self.ids)
        return Tokens(ids, self.ends, vocab).filter_tokens(ids >= 0)

    def find_pair_starts(self, distance: int = 1) -> Ints:
        """Return each index i for which tokens i and i + `distance` are in one document."""
        documents = self.document_indices
        return np.flatnonzero(documents[:-distance] == documents[distance:])

    def _build_token_matrix(self) -> sparse.csr_matrix:
        entries = np.ones(len(self.ids), bool), self.ids, self.ends
        return sparse.csr_matrix(entries, shape=(len(self.ends) - 1, len(self.words)))
