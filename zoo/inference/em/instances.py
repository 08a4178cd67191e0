"""Dirichlet-Bernoulli alignment (Yang, Zha and Hu 2009) by collapsed EM.

This is DBA's method em, and the warm start of stan/dba.stan. `zoo.numerics.kernels.instances`
states the E-step. The M-step is a logistic regression of each label on its class's proportion.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import expit

from zoo.components.mode import Mode
from zoo.components.observations.instance_labels import (
    LABEL_PRIOR_MEAN,
    LABEL_PRIOR_SD,
    InstanceCounts,
    InstanceSolution,
    to_natural_parameters,
)
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.inference.variational.state import Concentrations, RunControl
from zoo.numerics import kernels
from zoo.numerics.assignments import compute_word_moments

TOLERANCE = 1e-3  # of the fraction of the instances that changes class in one pass
MIN_ITERATIONS = 12
M_STEP_INTERVAL = 4  # iterations
CANDIDATE_WEIGHTS = 1.0, 10.0, 100.0  # powers of the labels' likelihood


class LabelRegression(NamedTuple):
    """The logistic regressions of the labels."""

    parameters: Floats  # (2, class): the intercepts and the log slopes
    cholesky_factors: Floats  # (class, 2, 2), of their Laplace covariance
    loss: float  # the unweighted negative log likelihood of the labels


@dataclass
class InstanceState:
    """The variables of EM, which its steps replace.

    Attributes
    ----------
    instances, signs, weight
        As for `run_instance_em`.
    responsibilities : (instance, class) array
    parameters : (2, class) array
        As in `LabelRegression`.
    log_likelihoods : (instance, class) array
        Of the words. `run_e_step` sets it.
    """

    instances: InstanceCounts
    signs: Floats
    weight: float
    responsibilities: Floats
    parameters: Floats
    log_likelihoods: Floats = field(init=False)

    def run_e_step(self, alpha: Floats, beta: float, is_damped: bool = True) -> float:
        """Update the responsibilities, and return their mean change before any damping."""
        counts, previous = self.instances.counts, self.responsibilities
        self.log_likelihoods = kernels.instances.compute_word_log_likelihoods(
            counts.indptr, counts.indices, counts.data, previous, counts.T @ previous, beta
        )
        updated = self.compute_responsibilities(self.log_likelihoods, alpha, self.weight)
        # Simultaneous updates oscillate unless they are damped.
        self.responsibilities = (updated + previous) / 2 if is_damped else updated
        return float(np.abs(updated - previous).sum() / len(updated) / 2)

    def compute_responsibilities(
        self, log_likelihoods: Floats, alpha: Floats, weight: float
    ) -> Floats:
        """Return the result of one sweep, given the words' (instance, class) `log_likelihoods`."""
        responsibilities, coefficients = (
            self.responsibilities.copy(),
            to_natural_parameters(self.parameters),
        )
        kernels.instances.sweep_instances(
            self.instances.ends,
            log_likelihoods,
            alpha,
            weight * self.signs,
            coefficients,
            responsibilities,
        )
        return responsibilities

    def compute_document_moments(self) -> Floats:
        """Return the (2, document, class) sums of the responsibilities, and of their squares."""
        powers = self.responsibilities, self.responsibilities**2
        return np.array([self.instances.sum_by_document(power) for power in powers])

    def update_regression(self, alpha: Floats, document_weight: float = 1) -> LabelRegression:
        """Refit `parameters` after an E-step, counting each document `document_weight` times."""
        sizes = self.instances.sizes
        is_labelled = self.signs.any(axis=1) & (sizes > 0)
        # The predictors exclude the labels' likelihood, or each label would predict itself.
        unsupervised = self.compute_responsibilities(self.log_likelihoods, alpha, 0)
        proportions = (
            self.instances.sum_by_document(unsupervised)[is_labelled] / sizes[is_labelled, None]
        )
        regression = _fit_label_regression(
            proportions, self.signs[is_labelled], self.weight * document_weight, self.parameters
        )
        self.parameters = regression.parameters
        return regression


def run_instance_em(
    instances: InstanceCounts,
    signs: Floats,
    weight: float,
    concentrations: Concentrations,
    control: RunControl,
) -> InstanceSolution:
    """Run EM until the mean change in the instances' responsibilities is below `TOLERANCE`.

    Parameters
    ----------
    instances : InstanceCounts
    signs : (document, class) array
        1 for a label, -1 for its absence, and 0 for an unlabelled document.
    weight : float
        The power of the labels' likelihood.
    concentrations : Concentrations
        Updated in place.
    control : RunControl
    """
    responsibilities = _initialize_responsibilities(signs, instances.sizes, control.rng)
    parameters, converged = np.tile(LABEL_PRIOR_MEAN[:, None], signs.shape[1]), False
    state = InstanceState(instances, signs, weight, responsibilities, parameters)
    concentrations.apply_fixed_values()
    for iteration in range(1, control.max_iterations + 1):
        change = state.run_e_step(concentrations.alpha, concentrations.beta, iteration > 1)
        control.on_iteration()
        converged = iteration >= MIN_ITERATIONS and change < TOLERANCE
        if iteration % M_STEP_INTERVAL == 0 or converged or iteration == control.max_iterations:
            document_moments = state.compute_document_moments()
            word_moments = compute_word_moments(instances.counts, state.responsibilities)
            concentrations.update_estimates(document_moments, word_moments.astype(np.float32), 3)
            regression = state.update_regression(concentrations.alpha)
        if converged:
            break
    mode = Mode(
        document_moments[0],
        word_moments[0].T,
        concentrations.alpha,
        concentrations.beta,
        certainty=float(document_moments[1].sum() / document_moments[0].sum()),
        iteration_count=iteration,
        converged=bool(converged),
    )
    return InstanceSolution(
        mode,
        state.responsibilities,
        state.parameters,
        regression.cholesky_factors,
        weight,
        regression.loss,
    )


def select_label_weight(fit_with_weight: Callable[[float], InstanceSolution]) -> InstanceSolution:
    """Return the solution with the smallest of `CANDIDATE_WEIGHTS` whose loss is near the minimum.

    In real text the words' likelihood dominates the labels', so that at a weight of 1 a small
    class can converge to an unrelated topic.
    """
    solutions = [fit_with_weight(weight) for weight in CANDIDATE_WEIGHTS]
    min_loss = min(solution.loss for solution in solutions)
    max_loss = 1.05 * min_loss + 3 * np.sqrt(min_loss)
    return next(solution for solution in solutions if solution.loss <= max_loss)


def _initialize_responsibilities(signs: Floats, sizes: Ints, rng: np.random.Generator) -> Floats:
    """Return (instance, class) probabilities, nearly uniform over each document's labels."""
    # The noise breaks the symmetry between labels that always occur together.
    noise = rng.uniform(0.9, 1.1, (sizes.sum(), signs.shape[1]))
    responsibilities = normalise_rows(np.repeat((signs > 0) + 1e-3, sizes, axis=0) * noise)
    # An unlabelled document is uninformative until the classes have word distributions.
    responsibilities *= np.repeat((signs > 0).any(axis=1), sizes)[:, None]
    return responsibilities


def _fit_label_regression(
    proportions: Floats, signs: Floats, weight: float, initial: Floats
) -> LabelRegression:
    """Return the posterior mode of P(label) = expit(intercept + slope * proportion), by class.

    `proportions` and `signs` are (document, class), and `initial` is (2, class).
    """

    def compute_loss(flat_parameters: Floats) -> tuple[float, Floats]:
        parameters = flat_parameters.reshape(initial.shape)
        intercept, slope = to_natural_parameters(parameters)
        margins = signs * (intercept + slope * proportions)
        z_scores = (parameters.T - LABEL_PRIOR_MEAN) / LABEL_PRIOR_SD
        residuals = -weight * signs * expit(-margins)
        gradient = np.array([residuals.sum(axis=0), slope * (residuals * proportions).sum(axis=0)])
        loss = weight * np.logaddexp(0, -margins).sum() + np.square(z_scores).sum() / 2
        return loss, (gradient + (z_scores / LABEL_PRIOR_SD).T).ravel()

    bounds = [(-20, 8)] * initial.size
    result = scipy.optimize.minimize(compute_loss, initial.ravel(), jac=True, bounds=bounds)
    parameters = result.x.reshape(initial.shape)
    intercept, slope = to_natural_parameters(parameters)
    logits = intercept + slope * proportions
    probabilities = expit(logits)
    jacobian = np.array([np.ones(proportions.shape), slope * proportions])
    variances = weight * probabilities * (1 - probabilities)
    # The Fisher information is halved, because the proportions are also uncertain.
    information = np.einsum("idk,jdk,dk->kij", jacobian, jacobian, variances) / 2
    factors = np.linalg.cholesky(np.linalg.inv(information + np.diag(LABEL_PRIOR_SD**-2.0)))
    return LabelRegression(parameters, factors, float(np.logaddexp(0, -signs * logits).sum()))
