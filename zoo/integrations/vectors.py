"""Word vectors from LDA: a word's context is its document, and that theta is its vector."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.arrays import find_largest_indices
from zoo.core.errors import InputError, require_integer
from zoo.core.files import FilePath, replace_atomically
from zoo.data.corpus import Corpus
from zoo.inference.selection import select_fastest_method
from zoo.io.vectors import read_vectors
from zoo.models.lda import LDA
from zoo.text.normalisation import normalise_text

MAX_WINDOW = 100


@dataclass(frozen=True, eq=False)
class WordVectors:
    """Word vectors, indexed by word.

    Attributes
    ----------
    table : (word, dimension) DataFrame
    """

    table: pd.DataFrame

    def __getitem__(self, word: str) -> np.ndarray:
        return self.table.to_numpy()[self._find_row(word)]

    def nearest(self, word: str, n: int = 10) -> pd.DataFrame:
        """Return the `n` other words with the highest cosine similarity to `word`.

        The cosine is between elementwise square roots, which ranks by Hellinger distance and so
        gives weight to small proportions. Vectors with negative values are compared unchanged.

        Returns
        -------
        DataFrame
            The columns "word" and "similarity", in descending order of similarity.
        """
        require_integer("n", n)
        index, vectors = self._find_row(word), self.table.to_numpy()
        vectors = np.sqrt(vectors) if vectors.min() >= 0 else vectors
        norms = np.maximum(np.linalg.norm(vectors, axis=1), 1e-150)
        cosines = vectors @ vectors[index] / (norms * norms[index])
        nearest_rows = [row for row in find_largest_indices(cosines, n + 1) if row != index][:n]
        return pd.DataFrame(
            {"word": self.table.index[nearest_rows], "similarity": cosines[nearest_rows]}
        )

    def save(self, path: FilePath) -> None:
        """Write word2vec's text format, with whitespace in a word replaced by underscores."""
        words = self.table.index.str.replace(r"\s", "_", regex=True)
        if words.has_duplicates:
            raise InputError(f"Two words would both be written '{words[words.duplicated()][0]}'.")
        with (
            replace_atomically(path) as staged_path,
            open(staged_path, "w", encoding="utf-8") as file,
        ):
            print(*self.table.shape, file=file)
            for word, vector in zip(words, self.table.to_numpy().tolist(), strict=True):
                print(word, " ".join(map(repr, vector)), file=file)

    @classmethod
    def load(cls, path: FilePath, encoding: str = "utf-8") -> WordVectors:
        """Read a word2vec or GloVe file."""
        return cls(read_vectors(path, encoding))

    def _find_row(self, word: str) -> int:
        for spelling in (word, "_".join(normalise_text(word).split())):
            if len(rows := np.flatnonzero(self.table.index == spelling)):
                return int(rows[0])
        raise InputError(
            f"There is no vector for '{word}'. It is not in the corpus, or was filtered out."
        )


def word_vectors(
    corpus: Corpus, k: int = 50, window: int = 5, method: str | None = None, **options: Any
) -> WordVectors:
    """Fit LDA to the contexts of each word, and return the proportions as word vectors.

    Parameters
    ----------
    corpus : Corpus
        From raw text or token lists.
    k : int
        The number of topics, which is the dimension of the vectors.
    window : int
        The maximum distance, in tokens, from a word to its context.
    method : str, optional
        The inference method. The default is the fastest.
    **options
        As for `Model.fit`.
    """
    model, context_corpus = LDA(k=k, alpha=0.1, beta=0.05), build_context_corpus(corpus, window)
    theta = model.fit(
        context_corpus, method or select_fastest_method(model).name, **options
    ).proportions
    return WordVectors(theta[context_corpus.lengths > 0].rename_axis("word"))


def build_context_corpus(corpus: Corpus, window: int) -> Corpus:
    """Return the (word, word) co-occurrence counts within `window` tokens, after filtering."""
    require_integer("window", window, maximum=MAX_WINDOW)
    if corpus.unpruned_tokens is None:
        raise InputError("Word vectors require word order: pass raw text or token lists.")
    tokens, shape = corpus.unpruned_tokens.in_vocabulary(corpus.vocab), (len(corpus.vocab),) * 2
    forward_counts = sparse.csr_matrix(shape, dtype=np.int64)
    for distance in range(1, window + 1):
        starts = tokens.find_pair_starts(distance)
        pairs = tokens.ids[starts], tokens.ids[starts + distance]
        forward_counts += sparse.csr_matrix((np.ones(len(starts), np.int64), pairs), shape)
    if not forward_counts.nnz:
        raise InputError("Word vectors need documents of at least two words.")
    return Corpus.from_counts(forward_counts + forward_counts.T, corpus.vocab, ids=corpus.vocab)
