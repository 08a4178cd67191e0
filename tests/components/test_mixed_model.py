"""The mixed model's Newton step and variance components, against dense linear algebra."""

import numpy as np
import pytest
from scipy import linalg, sparse, stats

from zoo.components.document_priors.group_effects import GroupEffects
from zoo.data.groups import Membership
from zoo.numerics.mixed_model import MixedDesign, MixedSystem, centre_rows


@pytest.mark.parametrize(("overlap", "tolerance"), [(0, 1e-5), (0.5, 0.1)])
def test_step_equals_the_dense_constrained_solution(overlap, tolerance):
    rng, groups = np.random.default_rng(0), np.arange(40) % 8
    membership = (1 - overlap) * np.eye(8)[groups] + overlap * np.eye(8)[rng.permutation(groups)]
    dense = np.column_stack([np.ones(40), groups % 2, np.eye(3)[groups % 3]])
    design = MixedDesign(dense, sparse.csr_array(membership), np.arange(5) >= 2)
    curvature, precision = rng.gamma(1, 1, (40, 4)), rng.gamma(2, 1, (13, 4))
    gradient, columns = rng.normal(size=(13, 4)), np.hstack([dense, membership])
    centring = np.eye(4) - 1 / 4
    priors = [np.diag(row) for row in precision[:2]]
    priors += [np.linalg.pinv(centring / row @ centring, 1e-9) for row in precision[2:]]
    jacobian = np.kron(columns, np.eye(4))
    hessian = (jacobian.T * curvature.ravel()) @ jacobian + linalg.block_diag(*priors)
    basis = np.kron(np.eye(13), linalg.null_space(np.ones((1, 4))))
    expected = basis @ np.linalg.solve(basis.T @ hessian @ basis, basis.T @ gradient.ravel())
    actual = MixedSystem(design, curvature, precision).solve_step(gradient).ravel()
    assert np.linalg.norm(actual - expected) < tolerance * np.linalg.norm(expected)


def fit_gaussian_logits(logits, x, indices, curvature):
    """Return the fitted component and coefficients, for logits with noise of variance 1."""
    matrix = sparse.csr_array((np.ones(len(x)), (np.arange(len(x)), indices)))
    groups = GroupEffects(Membership({("g",): list(map(str, np.unique(indices)))}, matrix))
    weights = np.zeros((x.shape[1], logits.shape[1]))
    groups.initialize(x, weights.copy(), weights + 100)
    for iteration in range(60):
        gradient = centre_rows(logits - x @ weights - groups.offsets)
        curvatures = np.full_like(logits, curvature)
        weights += groups.update_effects(weights, gradient, curvatures, np.ones(len(x)))
        if iteration % 4 == 3:
            groups.update_scales()
    return groups, weights


@pytest.mark.parametrize("curvature", [1, 2])
def test_sd_of_small_groups_is_unbiased_under_a_gaussian_likelihood(curvature):
    rng, sd, indices = np.random.default_rng(0), np.array([0.4, 0.6, 0.9]), np.arange(6000) // 2
    effects = centre_rows(sd * rng.normal(size=(3000, 3)))
    logits = effects[indices] + rng.normal(size=(6000, 3))
    groups, _ = fit_gaussian_logits(logits, np.ones((6000, 1)), indices, curvature)
    np.testing.assert_allclose(groups.sd[0], sd, atol=0.08)
    assert groups.effects.std() < 0.8 * effects.std()  # the bias of the point estimates


def test_a_covariate_of_few_groups_has_their_sampling_error():
    rng, indices = np.random.default_rng(0), np.arange(2400) % 12
    x = np.column_stack([np.ones(2400), indices % 2 - 0.5])
    effects = centre_rows(rng.normal(0, 0.5, (12, 6)))
    groups, weights = fit_gaussian_logits(
        effects[indices] + rng.normal(size=(2400, 6)), x, indices, 1
    )
    expected = stats.ttest_ind(effects[1::2], effects[::2])
    differences = effects[1::2].mean(axis=0) - effects[::2].mean(axis=0)
    np.testing.assert_allclose(weights[1], differences, atol=0.12)
    # Unequal weights within each group, as in a half-sample of documents.
    gradient, row_weights = np.zeros((2400, 6)), 2.0 * (np.arange(2400) < 1200)
    groups.update_effects(weights, gradient, gradient + 1, row_weights)
    shifts = np.array([groups.draw_estimates(rng)[1][1] for _ in range(60)])
    assert shifts.std() == pytest.approx(np.mean(differences / expected.statistic), rel=0.3)
