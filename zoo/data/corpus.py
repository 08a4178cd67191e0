"""Word counts with their vocabulary, ids and metadata, and the layouts that Stan reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.arrays import Ints
from zoo.core.errors import InputError
from zoo.core.protocols import StanData
from zoo.data import columns, instances
from zoo.data.alignment import ID_NAME, AlignedMetadata, align_metadata, align_selection
from zoo.data.documents import Documents
from zoo.data.ids import normalise_ids, require_distinct
from zoo.data.instances import Instances
from zoo.data.labels import count_labels
from zoo.data.matrices import (
    build_count_matrix,
    parse_count_matrix,
    reindex_words,
    require_size,
    sort_vocabulary,
    split_row_names,
)
from zoo.text.cuts import count_word_frequencies
from zoo.text.documents import is_raw_text
from zoo.text.options import parse_text_options
from zoo.text.pipeline import CUSTOM_TOKENIZER, Pipeline
from zoo.text.tokens import Tokens


@dataclass(frozen=True, eq=False, repr=False)
class Corpus(Documents):
    """Documents as counts of words. Build one with `zoo.read` or a `from_` method.

    `Documents` describes the other attributes.

    Attributes
    ----------
    counts : csr_matrix
        (document, word) counts.
    unpruned_tokens : Tokens or None
        The tokens before vocabulary pruning. A fit counts its vocabulary in them, because a small
        batch of new documents would lose those words as too rare.
    texts : ndarray or None
        Each document as it was given.
    instances : Instances[Corpus] or None
        The parts of each document, from `split` or `grouped`.
    ids_are_row_labels : bool
        Whether the ids are the index of the pandas object that held the documents.
    """

    counts: sparse.csr_matrix
    vocab: list[str]
    meta: pd.DataFrame
    cleaning_summary: str = ""
    unpruned_tokens: Tokens | None = None
    excluded_words: tuple[str, ...] = ()
    texts: np.ndarray | None = None
    pipeline: Pipeline | None = None
    instances: Instances[Corpus] | None = None
    ids_are_row_labels: bool = False

    @classmethod
    def from_counts(
        cls,
        counts: Any,
        vocab: Iterable[str] | None = None,
        meta: Any = None,
        ids: Any = None,
    ) -> Corpus:
        """Build a corpus from counts. Every row and column is kept.

        Parameters
        ----------
        counts : array_like
            A sparse or dense (document, word) matrix. A DataFrame's index, or its first column if
            that is text, gives the ids, and its header gives the vocabulary.
        vocab : Iterable[str] or None
            The words in column order, or a mapping between words and columns.
        meta, ids : array_like, optional
            A row and an id for each document. pandas objects are joined on their index.
        """
        if isinstance(vocab, Mapping):
            vocab = sort_vocabulary(vocab)
        if isinstance(counts, pd.DataFrame):
            counts, row_names = split_row_names(counts)
            ids = row_names if ids is None else ids
            vocab = list(counts.columns if vocab is None else vocab)
            if counts.columns.is_unique and set(vocab) == set(counts.columns):
                counts = counts[vocab]
        metadata = align_metadata(counts, meta, ids)
        return cls._from_aligned(counts, vocab, metadata)

    @classmethod
    def _from_aligned(
        cls, counts: Any, vocab: Iterable[str] | None, metadata: AlignedMetadata
    ) -> Corpus:
        """Validate and combine counts and metadata that are in the same row order."""
        meta, ids, ids_are_row_labels = metadata
        matrix = parse_count_matrix(counts)
        document_count, word_count = matrix.shape
        if isinstance(vocab, Mapping):
            vocab = sort_vocabulary(vocab)
        words = [str(word) for word in (range(word_count) if vocab is None else vocab)]
        if len(words) != word_count:
            raise InputError(f"The vocabulary has {len(words):,} words for {word_count:,} columns.")
        require_distinct(pd.Index(words), "word")
        index = normalise_ids(range(document_count) if ids is None else ids)
        require_distinct(index, "document id")
        table = pd.DataFrame(index=range(document_count)) if meta is None else pd.DataFrame(meta)
        for name, row_count in (("metadata rows", len(table)), ("ids", len(index))):
            if row_count != document_count:
                raise InputError(
                    f"There are {row_count:,} {name} for {document_count:,} documents."
                )
        table = table.set_axis(index.rename(ID_NAME))
        return cls(matrix, words, table, ids_are_row_labels=ids_are_row_labels)

    @classmethod
    def from_layout(cls, layout: Mapping[str, Any], vocab: Iterable[str] | None = None) -> Corpus:
        """Build a corpus from the result of `tokens()`, `counted()` or `bow()`."""
        if "Counts" in layout:
            return cls.from_counts(layout["Counts"], vocab)
        shape = layout["D"], layout["V"]
        cells = build_count_matrix(
            layout["Doc"], layout["Word"], layout.get("Freq"), shape, first=1
        )
        return cls.from_counts(cells, vocab)

    @classmethod
    def from_texts(
        cls, texts: Iterable[Any], meta: Any = None, ids: Any = None, **cleaning: Any
    ) -> Corpus:
        """Build a corpus by tokenizing raw text.

        Parameters
        ----------
        texts : Iterable[Any]
            One string for each document.
        meta, ids : array_like, optional
            As in `from_counts`.
        **cleaning : dict
            The options that `zoo.read` describes.
        """
        if isinstance(texts, str):
            raise InputError("Give a list of documents, not one string.")
        if isinstance(texts, pd.DataFrame):
            raise InputError("texts is a DataFrame. Give one column, or use zoo.read.")
        metadata = align_metadata(texts, meta, ids)
        return cls._from_aligned_texts(list(texts), metadata, cleaning)

    @classmethod
    def _from_aligned_texts(
        cls, documents: list[Any], metadata: AlignedMetadata, cleaning: dict[str, Any]
    ) -> Corpus:
        """Tokenize documents that are in the row order of `metadata`, and prune the vocabulary."""
        pipeline_options, vocabulary_filter = parse_text_options(cleaning)
        require_size(len(documents), 0)
        pipeline, unpruned_tokens = pipeline_options.learn_pipeline(documents, vocabulary_filter)
        word_indices, description, excluded_words = vocabulary_filter.select_words(
            len(documents),
            count_word_frequencies(unpruned_tokens.counts),
            unpruned_tokens.words,
            pipeline.resolve_stop_words(vocabulary_filter),
        )
        vocab = [unpruned_tokens.words[index] for index in word_indices]
        corpus = cls._from_aligned(unpruned_tokens.counts[:, word_indices], vocab, metadata)
        texts = np.fromiter(documents, object, len(documents))
        return replace(
            corpus,
            cleaning_summary=description,
            unpruned_tokens=unpruned_tokens,
            excluded_words=excluded_words,
            texts=texts,
            pipeline=pipeline,
        )

    @classmethod
    def from_tokens(
        cls, documents: Iterable[Iterable[str]], meta: Any = None, ids: Any = None, **cleaning: Any
    ) -> Corpus:
        """Build a corpus from tokens, which keep their spelling.

        Parameters
        ----------
        documents : Iterable[Iterable[str]]
            A list of words for each document.
        meta, ids : array_like, optional
            As in `from_counts`.
        **cleaning : dict
            The options that `zoo.read` describes. By default no word is removed.
        """
        metadata = align_metadata(documents, meta, ids)
        lists = [tokens if isinstance(tokens, str) else list(tokens) for tokens in documents]
        if lists and is_raw_text(lists):
            raise InputError("from_tokens takes lists of words. For strings, use from_texts.")
        no_pruning = {"stop_words": [], "min_docs": 1, "max_share": 1}
        return cls._from_aligned_texts(lists, metadata, no_pruning | cleaning)

    @classmethod
    def from_gensim(
        cls, bags: Iterable[Any], id2word: Any = None, meta: Any = None, ids: Any = None
    ) -> Corpus:
        """Build a corpus from gensim's bag-of-words format.

        Parameters
        ----------
        bags : Iterable[Any]
            A list of (word index, count) for each document.
        id2word : mapping or sequence, optional
            A gensim Dictionary, or the words in index order.
        meta, ids : array_like, optional
            As in `from_counts`.
        """
        metadata = align_metadata(bags, meta, ids)
        bags = [list(bag) for bag in bags]
        words, freqs = np.array(list(chain.from_iterable(bags)), float).reshape(-1, 2).T
        docs = np.repeat(np.arange(len(bags)), list(map(len, bags)))
        shape = len(bags), int(words.max(initial=-1)) + 1 if id2word is None else len(id2word)
        counts = build_count_matrix(docs, words, freqs, shape, 0)
        return cls._from_aligned(counts, id2word, metadata)

    @cached_property
    def lengths(self) -> Ints:  # type: ignore[override]
        return np.asarray(self.counts.sum(axis=1)).ravel()

    @cached_property
    def word_counts(self) -> Ints:  # type: ignore[override]
        return np.asarray(self.counts.sum(axis=0)).ravel()

    @property
    def ends(self) -> Ints:  # type: ignore[override]
        return self.counts.indptr

    @property
    def instance_meta(self) -> pd.DataFrame:
        """The metadata of the instances, or of the documents if they have no instances."""
        return self.meta if self.instances is None else self.instances.corpus.meta

    def get_rows(self, first: int, last: int) -> sparse.csr_matrix:
        return self.counts[first:last]

    def select(self, rows: Any) -> Corpus:
        """Return some documents, with the same vocabulary.

        Parameters
        ----------
        rows : array_like or slice
            Indices, a slice or a mask. A boolean Series is joined on the ids, and is rejected if
            its index could be row numbers that select other documents.
        """
        rows = align_selection(rows, self.ids, self.ids_are_row_labels)
        return replace(
            self,
            counts=self.counts[rows],
            meta=self.meta.iloc[rows],
            cleaning_summary="",
            unpruned_tokens=self.unpruned_tokens and self.unpruned_tokens.select(rows),
            texts=None if self.texts is None else self.texts[rows],
            instances=None if self.instances is None else self.instances.select(rows),
        )

    def labels(self, column: str, separator: str | None = None) -> pd.DataFrame:
        """Return the (document, label) counts of a column of label lists.

        Parameters
        ----------
        column : str
            The name of a metadata column.
        separator : str or None
            The separator between labels; by default the first of | ; , that occurs.
        """
        cells = columns.get_column(self, column)
        counts, names = count_labels(
            columns.parse_column(cells, "labels", separator=separator).values
        )
        return pd.DataFrame(counts.toarray(), self.ids, names)

    def split(self, by: str = "sentence") -> Corpus:
        """Return the same documents, with each "sentence", "paragraph" or "line" as an instance."""
        texts, ends = instances.split_texts(self.texts, by)
        rows = self.from_texts(texts, pipeline=self.pipeline)
        rows = rows.in_vocabulary(self.vocab, keep_text=True)
        return replace(self, instances=Instances(rows, ends))

    def grouped(self, column: str) -> Corpus:
        """Return a document for each value of `column`, with its rows as instances.

        Another column is kept if its non-missing cells agree within every document.
        """
        cells = columns.get_column(self, column)
        group_indices, ids = instances.parse_groups(cells)
        rows = self.select(np.argsort(group_indices, kind="stable"))
        groups = Instances(rows, np.append(0, np.cumsum(np.bincount(group_indices))))
        meta = instances.aggregate_metadata(self.meta.drop(columns=cells.name), group_indices)
        corpus = self.from_counts(groups.membership @ rows.counts, self.vocab, meta, ids)
        corpus = replace(
            corpus,
            cleaning_summary=self.cleaning_summary,
            excluded_words=self.excluded_words,
            instances=groups,
        )
        if rows.unpruned_tokens is None or rows.texts is None:
            return corpus
        unpruned_tokens = Tokens(
            rows.unpruned_tokens.ids,
            rows.unpruned_tokens.ends[groups.ends],
            rows.unpruned_tokens.words,
        )
        texts = instances.join_texts(rows.texts, groups.ends)
        return replace(corpus, unpruned_tokens=unpruned_tokens, texts=texts, pipeline=self.pipeline)

    def with_counts(self, counts: sparse.csr_matrix) -> Corpus:
        """Return the same documents and vocabulary with other counts, and without their text."""
        return replace(self, counts=counts, unpruned_tokens=None, texts=None)

    def retokenize(self, pipeline: Pipeline | None) -> Corpus:
        """Return the same documents, tokenized by `pipeline` if they have raw text."""
        if pipeline is None or self.texts is None or self.pipeline is None:
            return self
        if pipeline.language == CUSTOM_TOKENIZER and pipeline.tokenizer is None:
            # A saved fit does not store a custom tokenizer.
            pipeline = replace(pipeline, tokenizer=self.pipeline.tokenizer)
        if pipeline.is_equivalent(self.pipeline):
            return self
        vocabulary_filter = vars(self.pipeline.cuts) | {"more_stop_words": self.excluded_words}
        metadata = AlignedMetadata(self.meta, self.ids, self.ids_are_row_labels)
        corpus = self._from_aligned_texts(
            list(self.texts), metadata, vocabulary_filter | {"pipeline": pipeline}
        )
        if self.instances is None:
            return corpus
        parts = self.instances.corpus.retokenize(pipeline).in_vocabulary(
            corpus.vocab, keep_text=True
        )
        return replace(corpus, instances=Instances(parts, self.instances.ends))

    def get_unpruned_counts(self) -> tuple[sparse.csr_matrix, list[str]]:
        """Return the counts and the vocabulary before pruning."""
        return (
            (self.unpruned_tokens.counts, self.unpruned_tokens.words)
            if self.unpruned_tokens
            else (self.counts, self.vocab)
        )

    def in_vocabulary(self, vocab: list[str], keep_text: bool = False) -> Corpus:
        """Return the same documents, counted in another vocabulary.

        Parameters
        ----------
        vocab : list[str]
            Words that are not in it are dropped.
        keep_text : bool
            Whether the result keeps `texts` and `unpruned_tokens`.
        """
        parts = self.instances
        if parts is not None:
            parts = Instances(parts.corpus.in_vocabulary(vocab, keep_text=True), parts.ends)
        counts = (
            self.counts
            if vocab == self.vocab
            else reindex_words(*self.get_unpruned_counts(), vocab)
        )
        corpus = replace(
            self,
            counts=counts,
            vocab=vocab,
            cleaning_summary="",
            excluded_words=(),
            instances=parts,
        )
        return corpus if keep_text else replace(corpus, unpruned_tokens=None, texts=None)

    def counted(self) -> StanData:
        """Return Doc, Word and Freq for each of the N distinct pairs, 1-based.

        Document d has rows First[d] to Last[d], with Last = First - 1 if it is empty.
        """
        entry_counts = np.diff(self.counts.indptr)
        return self._build_layout(entry_counts, self.counts.indices) | {
            "Freq": self.counts.data.copy()
        }

    def tokens(self) -> StanData:
        """Return Doc and Word for each of the N tokens, with First and Last as in `counted`."""
        return self._build_layout(self.lengths, np.repeat(self.counts.indices, self.counts.data))

    def bow(self) -> StanData:
        """Return Counts, the dense (D, V) bag of words."""
        return {"D": len(self), "V": len(self.vocab), "Counts": self.counts.toarray()}

    def _build_layout(self, entry_counts: Ints, word_indices: Ints) -> StanData:
        last_entries = np.cumsum(entry_counts)
        return {
            "D": len(self),
            "V": len(self.vocab),
            "N": len(word_indices),
            "Doc": np.repeat(np.arange(1, len(self) + 1), entry_counts),
            "Word": word_indices + 1,
            "First": last_entries - entry_counts + 1,
            "Last": last_entries,
        }
