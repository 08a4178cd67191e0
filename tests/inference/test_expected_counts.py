"""The E-step agrees with a dense evaluation of its equations, for each lane count."""

import numpy as np
import pytest
from scipy import sparse

from zoo.core.arrays import normalise_rows
from zoo.numerics import kernels
from zoo.numerics.expected_counts import TopicWeights, compute_expected_counts, compute_moments
from zoo.numerics.kernels.padding import pad_topics

DOCUMENT_SIZES, WORD_COUNT = [0, 1, 15, 16, 17, 40, 0], 40  # sizes around one batch of pairs


@pytest.mark.slow
@pytest.mark.parametrize("lane_count", [8, 16])
@pytest.mark.parametrize("topic_count", [3, 20, 130])
def test_the_moments_match_the_dense_equations(monkeypatch, lane_count, topic_count):
    monkeypatch.setattr(kernels.lanes, "NATIVE_LANE_COUNT", lane_count)
    rng = np.random.default_rng(0)
    is_present = rng.permuted(np.arange(WORD_COUNT) < np.c_[DOCUMENT_SIZES], axis=1)
    dense = is_present * rng.integers(1, 5, is_present.shape)
    documents, words = (rng.gamma(0.3, 3, (size, topic_count)) + 0.1 for size in dense.shape)
    theta, phi = normalise_rows(documents), words / words.sum(axis=0)
    factors = rng.uniform(0.5, 2, (*dense.shape, topic_count))
    floors = rng.uniform(0.02, 0.1, documents.shape)
    products = theta[:, None] * phi * factors
    q = normalise_rows(products)
    corrections = np.maximum(1 - q / documents[:, None], (floors / documents)[:, None])
    corrections *= np.maximum(1 - q / words, 0.05 / words)
    responsibilities = normalise_rows(q * corrections)
    expected = dense[..., None] * np.array([responsibilities, responsibilities**2])

    weights = TopicWeights(theta, 1 / documents, floors), TopicWeights(phi, 1 / words, 0.05)
    counts, pair_factors = sparse.csr_matrix(dense), pad_topics(factors[is_present])
    *results, normalisers = compute_expected_counts(counts, *weights, WORD_COUNT, pair_factors)
    for result, axis in zip(results, (2, 1), strict=True):
        np.testing.assert_allclose([result.counts, result.squares], expected.sum(axis), rtol=1e-4)
    expected_normalisers = (products * corrections).sum(axis=2)[is_present]
    np.testing.assert_allclose(normalisers, expected_normalisers, rtol=1e-4)
    for moment_count in (0, 1):
        document_moments, word_moments, _ = compute_moments(
            counts, *weights, moment_count, pair_factors
        )
        np.testing.assert_allclose(document_moments, expected.sum(2), rtol=1e-4)
        np.testing.assert_allclose(word_moments, expected.sum(1)[:moment_count], rtol=1e-4)
