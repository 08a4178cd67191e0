"""The interface that a Corpus in memory and a Stream on disk share."""

from abc import ABC, abstractmethod

import pandas as pd
from scipy import sparse

from zoo.core.arrays import Ints
from zoo.data.ids import describe_documents
from zoo.text.pipeline import Pipeline


class Documents(ABC):
    """Documents whose word counts can be read in ranges of rows.

    Attributes
    ----------
    vocab : list[str]
        The word of each column.
    meta : DataFrame
        A row for each document, indexed by id.
    cleaning_summary : str
        Sentences that describe the words and rows that cleaning removed.
    excluded_words : tuple[str, ...]
        Stop words and words above `max_share`, which an update excludes too.
    pipeline : Pipeline or None
        The tokenization pipeline, or None for counts.
    lengths : Ints
        (document,) token counts.
    word_counts : Ints
        (word,) token counts.
    ends : Ints
        (document + 1,) CSR offsets: document d has the entries ends[d] to ends[d + 1] - 1.
    """

    vocab: list[str]
    meta: pd.DataFrame
    cleaning_summary: str
    excluded_words: tuple[str, ...]
    pipeline: Pipeline | None
    lengths: Ints
    word_counts: Ints
    ends: Ints

    @abstractmethod
    def get_rows(self, first: int, last: int) -> sparse.csr_matrix:
        """Return the (document, word) counts of the documents `first` to `last - 1`."""

    def __len__(self) -> int:
        return len(self.meta)

    def __repr__(self) -> str:
        sizes = f"{len(self):,} documents, {len(self.vocab):,} words, {self.lengths.sum():,} tokens"
        names = self.pipeline and self.pipeline.language_names
        return f"{type(self).__name__} of {sizes}{f', read as {names}' if names else ''}"

    @property
    def language(self) -> str | None:
        """The ISO 639-1 code of the text's main language, given or identified. None for counts."""
        return next(iter(self.pipeline.languages), None) if self.pipeline else None

    @property
    def ids(self) -> pd.Index:
        """The id of each document."""
        return self.meta.index

    @property
    def empty(self) -> pd.Index:
        """The ids of the documents that have no words."""
        return self.ids[self.lengths == 0]

    @property
    def dropped(self) -> str:
        """A description of what cleaning removed, and of the documents that have no words."""
        empty_notice = f"Without words, and kept: {describe_documents(self.empty)}."
        return f"{self.cleaning_summary} {empty_notice * bool(len(self.empty))}".strip()
