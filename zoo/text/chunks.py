"""Vectorised splitting at ASCII whitespace and punctuation, with no Python object per token."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from string import ascii_lowercase, ascii_uppercase, punctuation

import numpy as np
import pandas as pd

from zoo.core.arrays import Ints
from zoo.text.tokens import Tokens

BATCH_CHARACTER_COUNT = 2_000_000  # small enough for a batch to stay in the CPU cache
SPACE, FULL_STOP = b" ."
LOW_BYTE_MASKS = np.array([256**size - 1 for size in range(9)], np.uint64)


def split_chunks(texts: Sequence[str], word_punctuation: str = "'_") -> Tokens:
    """Split `texts` at ASCII whitespace, hyphens and punctuation, and lower-case ASCII letters.

    Each punctuation mark becomes the chunk ".", except those in `word_punctuation`.
    """
    spaces = "".join(map(chr, range(33))) + "-"
    separators = "".join(set(punctuation).difference(spaces, word_punctuation))
    translation = bytes.maketrans(
        f"{ascii_uppercase}{spaces}{separators}".encode(),
        f"{ascii_lowercase}{' ' * len(spaces)}{'.' * len(separators)}".encode(),
    )
    chunk_index: defaultdict[str, int] = defaultdict(count().__next__)
    ids, lengths = [np.empty(0, np.int32)], [np.zeros(1, int)]
    batches = np.cumsum([len(text) for text in texts], dtype=int) // BATCH_CHARACTER_COUNT
    batch_boundaries = [*np.unique(batches, return_index=True)[1], len(texts)]
    for batch_start, batch_end in zip(batch_boundaries, batch_boundaries[1:], strict=False):
        encoded = [text.encode(errors="replace") for text in texts[batch_start:batch_end]]
        data = b" ".join([b"", *encoded, b" " * 8]).translate(translation)
        byte_values = np.frombuffer(data, np.uint8)
        is_punctuation = byte_values == FULL_STOP
        is_word_byte = (byte_values != SPACE) ^ is_punctuation
        starts = np.flatnonzero((is_word_byte[1:] > is_word_byte[:-1]) | is_punctuation[1:]) + 1
        ends = np.flatnonzero((is_word_byte[:-1] > is_word_byte[1:]) | is_punctuation[:-1]) + 1
        codes, representatives = _factorize_spans(data, starts, ends)
        distinct = _extract_spans(byte_values, starts[representatives], ends[representatives])
        ids.append(np.fromiter(map(chunk_index.__getitem__, distinct), np.int32).take(codes))
        offsets = np.cumsum([0, *(len(text) + 1 for text in encoded)])
        lengths.append(np.diff(np.searchsorted(starts, offsets + 1)))
    return Tokens(np.concatenate(ids), np.cumsum(np.concatenate(lengths)), list(chunk_index))


def _extract_spans(byte_values: np.ndarray, starts: Ints, ends: Ints) -> list[str]:
    """Decode the spans of UTF-8 bytes in one call, by gathering them with a space after each."""
    sizes = ends - starts + 1
    offsets = np.cumsum(sizes)
    gathered = byte_values[np.arange(sizes.sum()) + np.repeat(starts - offsets + sizes, sizes)]
    gathered[offsets - 1] = SPACE
    return gathered.tobytes().decode().split(" ")[:-1]


def _factorize_spans(data: bytes, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Return a code for each span, and the index of one span for each code.

    Equal spans of up to 16 bytes share a code. Longer spans are rare, and each has a unique code.
    """
    uint64_windows = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    sizes = ends - starts
    prefixes = uint64_windows[starts] & LOW_BYTE_MASKS.take(sizes, mode="clip")
    long_indices = np.flatnonzero(sizes > 8)
    long_prefixes, long_sizes = _factorize_keys(prefixes[long_indices])[0], sizes[long_indices]
    suffixes = _factorize_keys(
        uint64_windows[starts[long_indices] + 8] & LOW_BYTE_MASKS.take(long_sizes - 8, mode="clip")
    )[0]
    long_keys = np.where(long_sizes > 16, -1 - long_indices, long_prefixes + (suffixes << 32))
    long_codes = _factorize_keys(long_keys)[0]
    # The first byte of a span is never 0, so these keys differ from those of the short spans.
    prefixes[long_indices] = long_codes << 8
    codes, distinct = _factorize_keys(prefixes)
    representatives = np.empty(len(distinct), int)
    representatives[codes] = np.arange(len(codes))
    return codes, representatives


def _factorize_keys(keys: np.ndarray) -> tuple[Ints, np.ndarray]:
    """Factorise with a hash table that fits the cache; by default pandas has a slot per key."""
    codes, distinct = pd.factorize(keys, size_hint=min(len(keys), 2**14))
    return codes, distinct
