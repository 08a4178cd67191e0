"""The inner loops, compiled by Numba. Topics are the last axis, padded to whole blocks of lanes.

The kernels share these parameters, whose last axis has the padded length `width`:

offsets, words, frequencies
    The indptr, indices and data of a (document, word) CSR matrix. A pair is one nonzero cell.
responsibilities
    The probabilities r[k] that a token has topic k, which are equal for all tokens of a pair.
document_counts, word_counts, topic_totals
    (document, topic), (word, topic) and (topic,) counts of tokens.
document_moments, word_moments
    (2, row, topic) sums over tokens: of r, and of r**2.

In equations, ~ means "is proportional to". Access a kernel through this package, as in
`kernels.gibbs.run_dense_sweep`, so that Numba is imported only on first use.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = [
    "cholesky",
    "collapsed",
    "dirichlet",
    "documents",
    "expected",
    "gibbs",
    "instances",
    "lanes",
    "mixture",
]

if TYPE_CHECKING:
    from zoo.numerics.kernels import (
        cholesky,
        collapsed,
        dirichlet,
        documents,
        expected,
        gibbs,
        instances,
        lanes,
        mixture,
    )


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(name)
    return import_module(f"zoo.numerics.kernels.{name}")
