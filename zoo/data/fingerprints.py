"""64-bit fingerprints of documents. Saved fits hold them, so their values must never change."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from zoo.data.documents import Documents
from zoo.data.instances import Instances

Fingerprints = NDArray[np.uint64]
PAIRS_PER_CHUNK = 50_000


def hash_strings(strings: Iterable[str]) -> Fingerprints:
    """Return the 8-byte BLAKE2b hash of each string."""
    digests = (
        hashlib.blake2b(string.encode("utf-8", "surrogatepass"), digest_size=8).digest()
        for string in strings
    )
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)


def sum_hashes(counts: sparse.spmatrix, word_hashes: Fingerprints) -> Fingerprints:
    """Return each row's sum of count * word hash, modulo 2**64."""
    return np.asarray(counts.astype(np.uint64) @ word_hashes)


def fingerprint_counts(documents: Documents) -> Fingerprints:
    """Return each document's `sum_hashes`, which is 0 if it is empty.

    It depends on neither the order of the vocabulary nor its unused words. A stream is read in
    chunks.
    """
    word_hashes, fingerprints = hash_strings(documents.vocab), np.zeros(len(documents), np.uint64)
    starts = np.searchsorted(documents.ends, np.arange(0, documents.ends[-1], PAIRS_PER_CHUNK))
    boundaries = np.unique([*starts, len(documents)])
    for start, stop in zip(boundaries[:-1], boundaries[1:], strict=True):
        fingerprints[start:stop] = sum_hashes(documents.get_rows(start, stop), word_hashes)
    return fingerprints


def fingerprint_column(cells: pd.Series, name: str) -> Fingerprints:
    """Return a hash of each cell and `name`, the same for 2001, 2001.0 and " 2001"."""
    codes, values = pd.factorize(cells.astype(str).fillna(""))
    return hash_strings(f"{name}\0{_canonicalise_cell(value)}" for value in values)[codes]


def fingerprint_instances(instances: Instances) -> Fingerprints:
    """Return a hash of how each document's tokens are divided among its instances."""
    hashes = fingerprint_counts(instances.corpus)
    # Non-linear, as the plain sum would be the document's own fingerprint.
    return sum_hashes(instances.membership, hashes * (hashes >> np.uint64(29)))


def _canonicalise_cell(text: str) -> str:
    text = text.strip().casefold().removesuffix(" 00:00:00")
    with suppress(ArithmeticError):
        return str(Decimal(text).normalize())
    return text
