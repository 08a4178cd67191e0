"""Word vectors from the files of word2vec, fastText and GloVe."""

import gzip
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zoo.core.errors import InputError
from zoo.core.files import FilePath
from zoo.io.opening import attribute_errors_to, get_uncompressed_suffix, open_text

MAX_DIMENSION_COUNT = 4096
MAX_WORD_BYTES = 10_000
FLOAT_BYTES = 4

type WordFilter = Callable[[str], bool]
type WordVectors = Iterator[tuple[str, np.ndarray]]


def read_vectors(
    path: FilePath, encoding: str = "utf-8", word_filter: WordFilter = lambda word: True
) -> pd.DataFrame:
    """Read word vectors from a text file, or from word2vec's binary format if it is named .bin.

    Parameters
    ----------
    path : path
    encoding : str
        The encoding of the words.
    word_filter : callable
        Returns whether to include a word.

    Returns
    -------
    (word_count, dimension_count) DataFrame
        Indexed by word.
    """
    words, rows = [], []
    is_binary = get_uncompressed_suffix(path) == ".bin"
    read_entries = _read_binary_vectors if is_binary else _read_text_vectors
    for word, vector in read_entries(path, encoding, word_filter):
        if not np.isfinite(vector).all():
            raise InputError(f"{path}: the vector of '{word}' is not finite.")
        words.append(word)
        rows.append(vector)
    return pd.DataFrame(np.array(rows, float), pd.Index(words, name="word"))


def _read_text_vectors(path: FilePath, encoding: str, word_filter: WordFilter) -> WordVectors:
    with open_text(path, encoding) as file:
        lines = (text for line in file if (text := line.rstrip().replace("\t", " ")))
        first_line = next(lines, "").removeprefix("\ufeff")
        fields = first_line.split()
        has_header = len(fields) == 2 and all(map(str.isdecimal, fields))  # GloVe has none
        dimension_count = int(fields[1]) if has_header else len(fields) - 1
        _validate_dimension_count(dimension_count)
        vector_count = 0
        for vector_count, line in enumerate(lines if has_header else chain([first_line], lines), 1):
            if line.count(" ") < dimension_count:
                raise InputError(
                    f"Vector {vector_count:,} has fewer than {dimension_count} numbers."
                )
            # A few of GloVe's words contain spaces.
            if line.count(" ") > dimension_count or word_filter(line[: line.index(" ")]):
                word, *numbers = line.rsplit(" ", dimension_count)
                if word_filter(word):
                    yield word, np.array(numbers, float)
        if has_header and vector_count != int(fields[0]):
            raise InputError(
                f"The header gives {fields[0]} words, but the file has {vector_count:,} vectors."
            )


def _read_binary_vectors(path: FilePath, encoding: str, word_filter: WordFilter) -> WordVectors:
    opener: Any = gzip.open if Path(path).suffix.lower() == ".gz" else open
    with attribute_errors_to(path, encoding), opener(path, "rb") as file:
        header = file.readline(100).split()
        if len(header) != 2 or not all(map(bytes.isdigit, header)):
            raise InputError("The first line must give the word count and the dimension count.")
        word_count, dimension_count = map(int, header)
        _validate_dimension_count(dimension_count)
        vector_bytes, buffer = FLOAT_BYTES * dimension_count, b""
        for _ in range(word_count):
            while not 0 <= (word_end := buffer.find(b" ")) < len(buffer) - vector_bytes:
                if len(buffer) > MAX_WORD_BYTES + vector_bytes or not (chunk := file.read(2**13)):
                    raise InputError("It is truncated, or is not in word2vec's binary format.")
                buffer += chunk
            if word_filter(word := buffer[:word_end].lstrip(b"\n").decode(encoding, "replace")):
                yield word, np.frombuffer(buffer, "<f4", dimension_count, word_end + 1)
            buffer = buffer[word_end + 1 + vector_bytes :]


def _validate_dimension_count(dimension_count: int) -> None:
    if not 1 <= dimension_count <= MAX_DIMENSION_COUNT:
        raise InputError(
            f"Each line must have a word and 1 to {MAX_DIMENSION_COUNT:,} numbers between spaces, "
            f"not {max(dimension_count, 0):,}."
        )
