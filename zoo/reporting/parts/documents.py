"""The documents in the report: excerpts, metadata, and the data of the search."""

import base64
import gzip
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from zoo.core.arrays import Ints, find_largest_indices
from zoo.core.errors import require_integer
from zoo.data.columns import get_column
from zoo.data.tables import format_csv_cell
from zoo.plots.style import truncate_text
from zoo.reporting.content import ReportContent
from zoo.results.documents import find_representative_rows, join_tokens

DEFAULT_EXCERPT_LENGTH = 300
MAX_CELL_LENGTH = 200
WORDS_PER_EXCERPT = 30  # of a document that has only counts
# Beyond either limit, the search covers an evenly spaced sample and the representative documents.
MAX_DOCUMENTS = 50_000
MAX_CHARACTERS = 20_000_000
CHARACTERS_PER_INDEX_ENTRY = 3
REPRESENTATIVES_PER_TOPIC = 10
MAX_UNCOMPRESSED_CHARACTERS = 200_000
MAX_TOPICS_PER_DOCUMENT = 4
MIN_LISTED_PROPORTION = 0.05


class DocumentSummary(NamedTuple):
    """What the page holds of a document.

    Attributes
    ----------
    cells : list of str
        Its values of the requested columns.
    topics : list of tuple
        Its main topics, as (topic index, thousandths).
    is_truncated : bool
        Whether `text` is less than the whole document.
    """

    id: str
    text: str
    cells: list[str]
    topics: list[tuple[int, int]]
    is_truncated: bool


class SearchIndex(NamedTuple):
    """The data of search.js, and what the page says about them.

    Attributes
    ----------
    payload : dict or str
        The data, or if they are large their JSON, gzipped and in Base64.
    characters : str
        The distinct characters of the data, for the embedded font.
    """

    payload: dict[str, Any] | str
    characters: str
    document_count: int
    truncated_count: int
    excerpt_length: int
    column_names: list[str]
    has_word_index: bool
    limits: tuple[int, int]


class DocumentSource:
    """Summarises the documents of `content`. `write_report` documents `excerpt` and `columns`."""

    def __init__(self, content: ReportContent, excerpt: int | None, columns: Sequence[str]) -> None:
        self.content, self.has_word_index = content, excerpt is None
        self.excerpt_length = DEFAULT_EXCERPT_LENGTH if excerpt is None else excerpt
        require_integer("excerpt", self.excerpt_length, 0)
        names = [columns] if isinstance(columns, str) else columns
        self.columns = [get_column(content.corpus, name) for name in names]
        self.representative_rows = find_representative_rows(
            content.encoded_corpus, content.proportions, REPRESENTATIVES_PER_TOPIC
        )

    def summarise_documents(self, rows: Ints) -> list[DocumentSummary]:
        """Return the summary of each of the row indices `rows`."""
        corpus, summaries = self.content.encoded_corpus, []
        theta = self.content.proportions.to_numpy()[rows] * (corpus.lengths[rows, None] > 0)
        columns = [list(map(_format_cell, cells.iloc[rows])) for cells in self.columns]
        for row, id_, proportions, *cells in zip(
            rows, corpus.ids[rows], theta, *columns, strict=True
        ):
            topics = [
                (index, round(1000 * proportions[index]))
                for index in find_largest_indices(proportions, MAX_TOPICS_PER_DOCUMENT).tolist()
                if proportions[index] >= MIN_LISTED_PROPORTION
            ]
            text, is_truncated = self._build_excerpt(row)
            summaries.append(DocumentSummary(str(id_), text, cells, topics, is_truncated))
        return summaries

    def build_search_index(self) -> SearchIndex:
        """Return the data of every document, or beyond the limits those of a sample."""
        rows = self._select_rows()
        summaries = self.summarise_documents(rows)
        is_truncated = np.array([summary.is_truncated for summary in summaries])
        column_names = [str(cells.name) for cells in self.columns]
        data = {
            "columns": column_names,
            "rows": [summary[:4] for summary in summaries],
            "index": self._build_word_index(rows, is_truncated) if self.has_word_index else [],
        }
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        is_large = len(text) > MAX_UNCOMPRESSED_CHARACTERS
        return SearchIndex(
            payload=_compress_text(text) if is_large else data,
            characters="".join(set(text)),
            document_count=len(rows),
            truncated_count=int(is_truncated.sum()),
            excerpt_length=self.excerpt_length,
            column_names=column_names,
            has_word_index=self.has_word_index,
            limits=(MAX_DOCUMENTS, MAX_CHARACTERS),
        )

    def _select_rows(self) -> Ints:
        """Return the sorted indices of the documents that the search covers."""
        corpus = self.content.encoded_corpus
        # The mean size of a document is estimated from a sample.
        sampled_rows = select_evenly_spaced(len(corpus), 1000)
        word_counts = np.diff(corpus.counts.indptr)[sampled_rows] * self.has_word_index
        sizes = [
            len("".join([summary.id, summary.text, *summary.cells]))
            + CHARACTERS_PER_INDEX_ENTRY * word_count * summary.is_truncated
            for summary, word_count in zip(
                self.summarise_documents(sampled_rows), word_counts, strict=True
            )
        ]
        max_count = min(MAX_DOCUMENTS, int(MAX_CHARACTERS / max(np.mean(sizes), 1)))
        representatives = [
            self.representative_rows[index] for index in self.content.displayed_topics.values()
        ]
        return np.unique(
            np.concatenate([select_evenly_spaced(len(corpus), max_count), *representatives])
        )

    def _build_excerpt(self, row: int) -> tuple[str, bool]:
        """Return a document's first characters or most frequent words, and whether it has more."""
        length, texts = self.excerpt_length, self.content.corpus.texts
        if length == 0:
            return "", True
        if texts is None:
            counts, vocab = self.content.encoded_corpus.counts, self.content.encoded_corpus.vocab
            cells = slice(*counts.indptr[row : row + 2])
            indices = counts.indices[cells][
                find_largest_indices(counts.data[cells], WORDS_PER_EXCERPT)
            ]
            text = " ".join(vocab[index] for index in indices)
            has_more = len(indices) < cells.stop - cells.start
        else:
            whole_text = join_tokens(texts[row])
            text, has_more = (
                " ".join(whole_text[: 10 * length].split()),
                len(whole_text) > 10 * length,
            )
        return truncate_text(text, length), bool(has_more or len(text) > length)

    def _build_word_index(self, rows: Ints, is_truncated: Ints) -> list[tuple[str, list[int]]]:
        """Return each word, with the gaps between the positions in `rows` of its documents.

        Only truncated documents are indexed, because the others' text is in the page.
        """
        corpus, positions = self.content.encoded_corpus, np.flatnonzero(is_truncated)
        counts = corpus.counts[rows[positions]].tocsc()
        return [
            (word, np.diff(positions[indices], prepend=0).tolist())
            for word, indices in zip(
                corpus.vocab, np.split(counts.indices, counts.indptr[1:-1]), strict=True
            )
            if len(indices)
        ]


def select_evenly_spaced(length: int, max_count: int) -> Ints:
    """Return up to `max_count` evenly spaced indices below `length`, with the first and last."""
    return np.linspace(0, length - 1, min(length, max_count)).round().astype(int)


def _format_cell(cell: Any) -> str:
    values = cell if pd.api.types.is_list_like(cell) else [cell]
    return truncate_text(", ".join(map(format_csv_cell, values)), MAX_CELL_LENGTH)


def _compress_text(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode("utf-8", "replace"), 6)).decode()
