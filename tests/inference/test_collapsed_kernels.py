"""The CVB0 kernels give the same results for each processor's lane count."""

import numpy as np
import pytest
from scipy import sparse

from simulate import lda
from zoo.inference.variational.cvb0 import run_cvb
from zoo.inference.variational.state import InitialCounts, RunControl
from zoo.numerics import kernels

COUNTS = sparse.csr_matrix(lda.simulate(1, k=4, docs=60, words=200, length=120).counts)


@pytest.mark.slow
@pytest.mark.parametrize("topic_count", [5, 20, 130])
def test_the_mode_is_independent_of_the_lane_count(monkeypatch, topic_count):
    # Initial counts fix the topics' order, which sorting would change between near ties.
    noise = np.random.default_rng(0).exponential(size=(topic_count, COUNTS.shape[1]))
    initial_counts, modes = InitialCounts(noise, is_frozen=False), []
    for lane_count in (8, 16):
        monkeypatch.setattr(kernels.lanes, "NATIVE_LANE_COUNT", lane_count)
        control = RunControl(np.random.default_rng(0), max_iterations=14)
        modes.append(run_cvb(COUNTS, topic_count, None, None, control, initial_counts))
    narrow, wide = modes
    np.testing.assert_allclose(narrow.phi, wide.phi, atol=1e-3)  # sweeps amplify rounding
    np.testing.assert_allclose(narrow.alpha, wide.alpha, rtol=1e-3)
    assert narrow.score == pytest.approx(wide.score, rel=1e-4)
    lengths = np.ravel(COUNTS.sum(axis=1))
    np.testing.assert_allclose(narrow.document_topic_counts.sum(axis=1), lengths, rtol=1e-3)


@pytest.mark.parametrize("size", [0, 7, 256, 1000])
def test_sum_weighted_logs_matches_numpy(size):
    rng = np.random.default_rng(size)
    values = np.exp(rng.uniform(-40, 5, size)).astype(np.float32)
    weights = rng.integers(1, 9, size).astype(np.float32)
    expected = weights.astype(float) @ np.log(values.astype(float))
    assert kernels.collapsed.sum_weighted_logs(values, weights) == pytest.approx(expected, rel=1e-6)
