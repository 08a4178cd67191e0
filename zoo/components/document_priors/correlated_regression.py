"""The document prior of the structural topic model, for stan/stm.stan."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from zoo.components.base import InitialState
from zoo.components.document_priors.linear_predictor import BETWEEN_SCALE, LinearPredictorPrior
from zoo.components.document_priors.logistic_normal import (
    SHARE_ERROR,
    SPREAD_ERROR,
    STATIC_COVARIANCE_ERROR,
    GaussianLogitPrior,
)
from zoo.components.gaussian.covariance import WishartCovariance, perturb_covariance
from zoo.components.gaussian.logits import MAX_NEWTON_STEP
from zoo.components.gaussian.proportions import ProportionLogits
from zoo.core.protocols import Estimates, StanData
from zoo.data.corpus import Corpus
from zoo.numerics.expected_counts import ExpectedCounts
from zoo.numerics.mixed_model import centre_rows

INTERCEPT_SD = 1.0
# As SPREAD_ERROR, of a further factor on the coefficients, which sparse logits shrink by up to 12%.
COEFFICIENT_ERROR = 0.1


class CorrelatedRegressionPrior(LinearPredictorPrior, GaussianLogitPrior):
    """logits(theta[d]) ~ MultivariateNormal(linear predictor[d], covariance).

    Softmax ignores a common shift, so the rows of `weights` sum to zero.

    Parameters
    ----------
    noise : WishartCovariance
    corpus, formula, effect_scale, date_order, between_scale
        As for `LinearPredictorPrior`.
    """

    def __init__(
        self,
        noise: WishartCovariance,
        corpus: Corpus,
        formula: str | None,
        effect_scale: float = 1,
        date_order: str | None = None,
        between_scale: float = BETWEEN_SCALE,
    ) -> None:
        super().__init__(corpus, formula, effect_scale, date_order, between_scale)
        self.noise = noise

    def initialize(self, state: InitialState) -> None:
        log_theta = np.log(state.mode.theta)
        self.initialize_weights(centre_rows(log_theta.mean(axis=0)), 0, INTERCEPT_SD)
        self.logits = ProportionLogits(self.noise, log_theta[None])

    def m_step(self, expected: ExpectedCounts) -> None:
        """Take a Newton step for the logits, then for `weights` with the logits marginalised."""
        self.expected, logits, row_weights = expected, self.logits, expected.row_weights
        logits.set_certainty(expected)
        logits.update_logits(expected.counts[None], self.compute_predictor())
        gradient, curvature = logits.origin_gradient, logits.origin_precision
        if self.groups.has_groups:
            step = self.groups.update_effects(self.weights, gradient, curvature, row_weights)
        else:
            # A replicate stays near the full fit, so it reuses the curvature of its half-sample.
            if not self.is_curvature_reusable:
                self.update_precisions(row_weights[:, None] * curvature, row_weights > 0)
            self.is_curvature_reusable = expected.resampling_weights is not None
            total = (self.x.T * row_weights) @ gradient + self.compute_prior_gradient()
            step = self.solve_newton(centre_rows(total)).clip(-MAX_NEWTON_STEP, MAX_NEWTON_STEP)
        self.weights = centre_rows(self.weights + step)

    def update_hyperparameters(self) -> None:
        approximation = self.logits.build_approximation(self.logits.certainty)
        weighted = replace(approximation, weights=self.expected.row_weights[:, None])
        self.noise.update_hyperparameters(weighted, self.logits.origin + self.groups.offset_errors)
        self.groups.update_scales()

    def get_estimates(self) -> Estimates:
        estimates = {"theta": self.logits.probabilities[0], **self.noise.get_estimates()}
        return estimates | self.unscale_weights(self.weights) | self.groups.get_estimates()

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        approximation = self.logits.build_approximation(self.logits.certainty)
        logits = self.logits.mean + self.noise.draw_single_deviation(approximation.precision, rng)
        estimates, shift = (
            self.groups.draw_estimates(rng)
            if self.groups.has_groups
            else ({}, self.draw_weight_shift(rng))
        )
        sds = self.compute_logit_sds()
        factor = rng.lognormal(0, sds.mean() * SPREAD_ERROR)
        for name, value in self.noise.draw_estimates(rng, is_resampled=True).items():
            estimates[name] = factor * value
        estimates["covariance"] = perturb_covariance(
            factor * np.asarray(estimates["covariance"]), STATIC_COVARIANCE_ERROR * sds, rng
        )
        weights = factor * (self.weights + shift)
        weights[1:] *= rng.lognormal(0, sds.mean() * COEFFICIENT_ERROR)
        weights[0] += rng.normal(0, SHARE_ERROR * sds)
        theta = softmax(logits[0], axis=-1)
        return estimates | {"theta": theta} | self.unscale_weights(centre_rows(weights))

    def build_stan_data(self) -> StanData:
        approximation = self.logits.build_stan_approximation(self.compute_stan_certainty(), False)
        information = np.square(self.x).T @ self.noise.compute_origin_precision(approximation)
        data = self.noise.build_stan_data("theta", approximation, self.logits.origin)
        return data | self.build_regression_data(information)
