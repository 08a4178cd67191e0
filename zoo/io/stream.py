"""`zoo.stream`: a corpus that stays on disk, for the methods that process it in chunks."""

import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.errors import InputError
from zoo.core.files import FilePath
from zoo.data.corpus import Corpus
from zoo.data.documents import Documents
from zoo.data.ids import join_ids
from zoo.data.matrices import require_size
from zoo.io import counts
from zoo.io.lists import read_words
from zoo.io.opening import open_text
from zoo.io.read import read
from zoo.io.records import BINARY_SUFFIXES
from zoo.text.cuts import VocabularyFilter, count_word_frequencies
from zoo.text.options import parse_text_options, reject_text_options
from zoo.text.pipeline import Pipeline

CHUNK_CHARACTERS = 2_000_000  # characters of an LDA-C file parsed at once
PAIR_DTYPE = np.dtype([("word", np.int32), ("freq", np.int32)])


def stream(
    source: FilePath | Iterable[FilePath | Corpus],
    *,
    text: str | None = None,
    id: str | None = None,
    vocab: FilePath | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    lines: bool = False,
    **text_options: Any,
) -> Stream:
    """Copy a file, a directory, or a sequence of files or Corpus chunks to a temporary file.

    An LDA-C file may have any size. Any other file or chunk must fit in memory by itself.

    Parameters
    ----------
    source : path, or iterable of paths or Corpus objects
        The chunks, in order.
    text, id, vocab, encoding, sheet, lines, **text_options
        As for `zoo.read`. Frequency thresholds and the choice of spellings use all the chunks.
        Languages and phrases are those of the first.

    Returns
    -------
    Stream
    """
    if isinstance(source, str | PathLike):
        path = Path(source)
        source = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    elif isinstance(source, Corpus):
        source = [source]
    tokenizer_options, vocabulary_filter = parse_text_options(text_options)
    options: dict[str, Any] = {"text": text, "id": id, "vocab": vocab, "encoding": encoding}
    options |= {"sheet": sheet, "lines": lines} | vars(tokenizer_options)
    options |= {
        "stop_words": vocabulary_filter.stop_words,
        "more_stop_words": vocabulary_filter.more_stop_words or None,
    }

    def generate_chunks() -> Iterator[Corpus]:
        for chunk_source in source:
            for chunk in _read_chunks(chunk_source, **options):
                if chunk.pipeline is None:
                    reject_text_options(text_options)
                yield chunk.retokenize(options["pipeline"])
                options["pipeline"] = options["pipeline"] or chunk.pipeline

    return Stream(generate_chunks(), vocabulary_filter, tokenizer_options.pipeline)


class Stream(Documents):
    """Counts in a temporary file. Memory holds the vocabulary and three numbers per document.

    Parameters
    ----------
    chunks : iterable of Corpus
        The documents, in order.
    vocabulary_filter : VocabularyFilter
        Applied to the word frequencies of all the chunks together.
    fitted_pipeline : Pipeline, optional
        A fit's pipeline, whose spellings take precedence.
    """

    def __init__(
        self,
        chunks: Iterable[Corpus],
        vocabulary_filter: VocabularyFilter,
        fitted_pipeline: Pipeline | None = None,
    ) -> None:
        directory = Path(tempfile.mkdtemp(prefix="zoo-stream-"))
        weakref.finalize(self, shutil.rmtree, directory, ignore_errors=True)
        self._path = directory / "pairs"
        index_by_key: dict[str, int] = {}  # by key, because chunks may differ in a word's spelling
        words: list[str] = []  # one spelling per key
        spelling_counts: Counter[str] = Counter()
        # frequencies: (2, vocabulary_size) document and token counts
        frequencies, ids, self.pipeline = np.zeros((2, 0), np.int64), [], None
        for chunk_index, chunk in enumerate(chunks):
            matrix, chunk_words = chunk.get_unpruned_counts()
            keys = chunk.pipeline.get_keys(chunk_words) if chunk.pipeline else chunk_words
            words += [
                word for word, key in zip(chunk_words, keys, strict=True) if key not in index_by_key
            ]
            word_indices = np.array(
                [index_by_key.setdefault(key, len(index_by_key)) for key in keys], np.int32
            )
            spelling_counts.update(chunk.pipeline.spelling_counts if chunk.pipeline else {})
            frequencies = np.pad(
                frequencies, ((0, 0), (0, len(index_by_key) - frequencies.shape[1]))
            )
            frequencies[:, word_indices] += count_word_frequencies(matrix)
            ids.append(chunk.ids)
            self.pipeline = self.pipeline or chunk.pipeline
            require_size(sum(map(len, ids)), len(index_by_key))
            entries = matrix.data.astype(np.int32), word_indices[matrix.indices], matrix.indptr
            reindexed = sparse.csr_matrix(entries, shape=(len(chunk), len(index_by_key)))
            sparse.save_npz(directory / f"{chunk_index}.npz", reindexed, compressed=False)
        if not ids:
            raise InputError("There are no documents to stream.")
        self.meta = pd.DataFrame(index=join_ids(ids).rename("id"))

        self.cleaning_summary, self.excluded_words = "", ()
        retained_indices: Any = np.arange(len(words))
        if self.pipeline:
            initial_pipeline = replace(
                self.pipeline, spellings=fitted_pipeline.spellings if fitted_pipeline else {}
            )
            self.pipeline = initial_pipeline.learn_spellings(spelling_counts)
            words = [self.pipeline.spellings.get(word, word) for word in words]
            stop_words = self.pipeline.resolve_stop_words(vocabulary_filter)
            retained_indices, self.cleaning_summary, self.excluded_words = (
                vocabulary_filter.select_words(len(self), frequencies, words, stop_words)
            )
            retained_indices = sorted(retained_indices, key=words.__getitem__)
        self.vocab, self.word_counts = (
            [words[index] for index in retained_indices],
            frequencies[1, retained_indices],
        )
        pair_counts, lengths = [np.zeros(1, np.int64)], []
        with open(self._path, "wb") as file:
            for path in (directory / f"{chunk_index}.npz" for chunk_index in range(len(ids))):
                matrix = sparse.load_npz(path)
                path.unlink()
                matrix.resize(matrix.shape[0], len(words))
                matrix = matrix[:, retained_indices].sorted_indices()
                file.write(np.rec.fromarrays([matrix.indices, matrix.data], PAIR_DTYPE).tobytes())
                pair_counts.append(np.diff(matrix.indptr))
                lengths.append(np.asarray(matrix.sum(axis=1)).ravel())
        self.ends, self.lengths = np.cumsum(np.concatenate(pair_counts)), np.concatenate(lengths)

    def get_rows(self, first: int, last: int) -> sparse.csr_matrix:
        """Read the counts of the documents from index `first` up to, but excluding, `last`."""
        ends = self.ends[first : last + 1] - self.ends[first]
        pairs = np.fromfile(
            self._path, PAIR_DTYPE, ends[-1], offset=self.ends[first] * PAIR_DTYPE.itemsize
        )
        entries = pairs["freq"].copy(), pairs["word"].copy(), ends
        return sparse.csr_matrix(entries, shape=(last - first, len(self.vocab)))


def _read_chunks(source: FilePath | Corpus, **options: Any) -> Iterator[Corpus]:
    if isinstance(source, Corpus):
        yield source
        return
    if not isinstance(source, str | PathLike):
        raise InputError(
            f"source must contain paths or Corpus objects, not {type(source).__name__}."
        )
    if Path(source).suffix.lower() in BINARY_SUFFIXES:
        yield read(source, **options)
        return
    words = options["vocab"] and read_words(options["vocab"], options["encoding"])
    with open_text(source, options["encoding"]) as file:
        # Only LDA-C is read to the end of the line: a JSON file can be one line of any size.
        content, line_number = file.read(CHUNK_CHARACTERS).removeprefix("\ufeff"), 1
        if not (options["text"] or options["id"]) and counts.LDAC_START.match(content):
            while content := content + file.readline():
                yield Corpus.from_counts(
                    counts.parse_ldac(content, words, line_number).counts, words
                )
                line_number += content.count("\n")
                content = file.read(CHUNK_CHARACTERS)
            return
    yield read(source, **options)
