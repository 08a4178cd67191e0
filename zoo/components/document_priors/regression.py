"""The document prior of Dirichlet-multinomial regression, for stan/dmr.stan."""

from dataclasses import replace

import numpy as np
from scipy.special import digamma

from zoo.components.base import InitialState
from zoo.components.document_priors.linear_predictor import (
    LinearPredictorPrior,
    compute_linear_predictor,
)
from zoo.components.stan_data import simplex_data
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.hyperpriors import ALPHA_PRIOR
from zoo.core.protocols import Estimates, StanData
from zoo.data.corpus import Corpus
from zoo.numerics.dirichlet_multinomial import (
    MAX_LOG_STEP,
    MIN_SCALE_CURVATURE,
    LogConcentrationScore,
    build_document_weights,
    compute_score,
    draw_approximation_error,
    draw_proportions,
)
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights
from zoo.numerics.fold_in import infer_document_counts
from zoo.results.fit import Fit

MAX_ABS_LOG_CONCENTRATION = 20


class RegressionPrior(LinearPredictorPrior):
    """theta[d] ~ Dirichlet(exp(intercept + x[d] @ coefficients)) (Mimno and McCallum 2008).

    The formula's terms `(1 | column)` add the effects of the document's groups to the exponent.

    `LinearPredictorPrior` documents the parameters.

    Attributes
    ----------
    concentrations : (document, topic) array
    """

    def initialize(self, state: InitialState) -> None:
        intercepts = np.log(state.mode.alpha)
        self.initialize_weights(intercepts, np.log(ALPHA_PRIOR.median), ALPHA_PRIOR.log_sd)
        self._update_concentrations()

    def m_step(self, expected: ExpectedCounts) -> None:
        """Take a Newton step towards the posterior mode of `weights`, and then of any groups."""
        concentrations = self.concentrations * np.exp(self.groups.offset_errors)
        self.expected, score = expected, compute_score(expected, concentrations)
        # A replicate stays near the full fit, so it reuses the curvature of its half-sample.
        if expected.resampling_weights is None or not self.is_curvature_reusable:
            self._update_curvature(score)
        self.is_curvature_reusable = expected.resampling_weights is not None
        gradient = self.x.T @ score.gradient + self.compute_prior_gradient()
        self.weights = self.weights + self.solve_newton(gradient).clip(-MAX_LOG_STEP, MAX_LOG_STEP)
        self._update_concentrations()
        if self.groups.has_groups:
            score = compute_score(replace(expected, resampling_weights=None), self.concentrations)
            # The observed curvature. `diagonal` alone is 0 for a group that lacks a topic.
            curvature = np.maximum(score.diagonal - score.gradient, 0)
            self.weights += self.groups.update_effects(
                self.weights, score.gradient, curvature, expected.row_weights
            )
            self._update_concentrations()

    def update_hyperparameters(self) -> None:
        self.is_curvature_reusable = False
        self.groups.update_scales()

    def get_weights(self) -> TopicWeights:
        theta = normalise_rows(self.expected.counts + self.concentrations)
        return build_document_weights(theta, self.expected, self.concentrations)

    def get_estimates(self) -> Estimates:
        estimates = self.unscale_weights(self.weights) | self.groups.get_estimates()
        return {"theta": self.get_weights().probabilities} | estimates

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        shift = self.draw_weight_shift(rng)
        shift[0] += draw_approximation_error(rng, self.expected.certainty)
        theta = draw_proportions(rng, self.expected, self.concentrations)
        group_estimates: Estimates = {}
        if self.groups.has_groups:
            group_estimates, contrasts = self.groups.draw_estimates(rng)
            shift = shift.mean(axis=1, keepdims=True) + contrasts
        return {"theta": theta} | self.unscale_weights(self.weights + shift) | group_estimates

    def build_stan_data(self) -> StanData:
        counts, certainty = self.expected.counts, self.expected.certainty
        # The information that the table counts would give, if they were observed.
        totals = self.concentrations.sum(axis=1, keepdims=True)
        exposure = digamma(counts.sum(axis=1, keepdims=True) + totals) - digamma(totals)
        information = np.square(self.x).T @ (self.concentrations * exposure)
        data = self.build_regression_data(certainty * information)
        return data | simplex_data("theta", counts, self.concentrations, True, certainty)

    def _update_concentrations(self) -> None:
        self.concentrations = exponentiate_predictor(self.compute_predictor())

    def _update_curvature(self, score: LogConcentrationScore) -> None:
        """Set a block for each topic, and a correction along weights that all topics share."""
        rows, prior = self.expected.row_weights > 0, np.diag(self.prior_sd[:, 0] ** -2.0)
        self.update_precisions(score.diagonal, rows)
        x, diagonals = self.x[rows], score.diagonal[rows].T
        scale_curvature = np.maximum(
            score.scale_curvature[rows], MIN_SCALE_CURVATURE * diagonals.sum(axis=0)
        )
        shared_precision = (x.T * scale_curvature) @ x + len(diagonals) * prior
        self.shared_covariance = np.linalg.inv(shared_precision) - np.linalg.inv(
            self.precisions.sum(axis=0)
        )

    def solve_newton(self, gradient: Floats) -> Floats:
        step = super().solve_newton(gradient)
        return step + self.shared_covariance @ gradient.sum(axis=1, keepdims=True)


def infer_regression_proportions(
    fit: Fit, corpus: Corpus, formula: str, date_order: str | None = None
) -> Floats:
    """Return the expected (document, topic) proportions of new documents, given their covariates.

    Parameters
    ----------
    fit : Fit
        Of a model with a `RegressionPrior`.
    corpus : Corpus
        In the fit's vocabulary.
    formula, date_order : str
        As for `RegressionPrior`.
    """
    alpha = exponentiate_predictor(compute_linear_predictor(fit, corpus, formula, date_order))
    counts = infer_document_counts(corpus.counts, fit.mean("phi"), alpha.clip(1e-6))
    return normalise_rows(counts + alpha)


def exponentiate_predictor(predictor: Floats) -> Floats:
    """Return exp(predictor), without overflow."""
    return np.exp(predictor.clip(-MAX_ABS_LOG_CONCENTRATION, MAX_ABS_LOG_CONCENTRATION))
