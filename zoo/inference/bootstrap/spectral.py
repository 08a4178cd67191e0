"""Initial topics that depend on the corpus alone: principal components with a varimax rotation.

Rohe and Zeng (2023) show that this rotation recovers sparse factors, such as topic proportions.
"""

import numpy as np
from scipy import sparse

from zoo.core.arrays import Floats, normalise_rows

EXTRA_DIMENSIONS, POWER_ITERATIONS = 10, 6  # of the subspace iteration
ROTATION_ITERATIONS = 30
NOISE_FRACTION = 1e-3  # of the tokens, which separates any topics beyond the matrix's rank


def compute_spectral_counts(counts: sparse.csr_matrix, topic_count: int) -> Floats:
    """Return (topic, word) counts that divide each document of `counts` among its factors."""
    rng = np.random.default_rng(0)  # the subspace iteration converges from any start
    factors = _rotate_varimax(_compute_document_factors(counts, topic_count, rng))
    factors *= np.where((factors**3).sum(axis=0) < 0, -1, 1)
    proportions = normalise_rows(np.square(factors.clip(0)) + 1e-12)
    word_totals = np.asarray(counts.sum(axis=0))
    topic_word_counts = (
        NOISE_FRACTION / topic_count * word_totals * rng.random((topic_count, counts.shape[1]))
    )
    topic_word_counts[: factors.shape[1]] += (counts.T @ proportions).T
    return topic_word_counts


def _compute_document_factors(
    counts: sparse.csr_matrix, rank: int, rng: np.random.Generator
) -> Floats:
    """Return up to `rank` leading left singular vectors of the normalised counts.

    Square roots damp bursts of a word. Each margin is regularised by its mean, so that rare words
    and short documents do not get vectors of their own.
    """
    roots = counts.astype(np.float32).sqrt()
    document_scales, word_scales = (
        sparse.diags_array((totals + totals.mean()) ** np.float32(-0.5))
        for totals in (np.asarray(roots.sum(axis=axis)).ravel() for axis in (1, 0))
    )
    matrix = document_scales @ roots @ word_scales
    basis = rng.standard_normal((counts.shape[1], rank + EXTRA_DIMENSIONS), np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis))[0]
    return np.linalg.svd(matrix @ basis, full_matrices=False)[0][:, :rank].astype(float)


def _rotate_varimax(vectors: Floats) -> Floats:
    """Rotate the columns of `vectors` to maximise the variance of their squares (Kaiser 1958)."""
    rotated = vectors
    for _ in range(ROTATION_ITERATIONS):
        squares = np.square(rotated)
        left, _, right = np.linalg.svd(vectors.T @ (rotated * (squares - squares.mean(axis=0))))
        rotated = vectors @ (left @ right)
    return rotated.copy()
