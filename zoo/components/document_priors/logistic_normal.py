"""Document proportions whose logits are Gaussian."""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from zoo.components.base import DocumentPrior, InitialState
from zoo.components.gaussian.covariance import KnownCovariance, add_correlation, perturb_covariance
from zoo.components.gaussian.hierarchy import LogitHierarchy
from zoo.components.gaussian.logits import GaussianApproximation, LogitPrior
from zoo.components.gaussian.proportions import ProportionLogits
from zoo.components.periods import DocumentPeriods
from zoo.core.arrays import Floats, Ints
from zoo.core.protocols import AxisLabels, Draws, Estimates, StanData
from zoo.numerics.expected_counts import (
    ExpectedCounts,
    TopicWeights,
    compute_expected_counts,
    expand_by_period,
    flatten_periods,
)

FOLD_IN_ITERATIONS = 40
LOGIT_CERTAINTY_WEIGHT = 0.7  # in the geometric mean that scales Stan's parameters
# The error of the Gaussian approximation, which no resampling shows. These are standard deviations
# measured on simulated corpora, per unit of the posterior standard deviation of a document's logit.
SPREAD_ERROR = 0.09  # of the logarithm of a factor that multiplies all logits
SHARE_DRIFT_ERROR = 0.3  # of its logarithm
SHARE_ERROR = 0.14  # of each topic's share logit
# Of the norm of each row of the covariance's square root, without and with periods.
STATIC_COVARIANCE_ERROR, DYNAMIC_COVARIANCE_ERROR = 0.38, 0.55
MAX_LOGIT_SD = 3  # above it, the errors stop growing
DYNAMIC_ERROR_FACTOR = 1.5  # replicates pool the topics over time, and so vary less


class GaussianLogitPrior(DocumentPrior):
    """theta[d] = softmax(origin[d] + noise[d]), with Gaussian noise. A subclass models the origin.

    Attributes
    ----------
    noise : LogitPrior
    logits : ProportionLogits
    expected : ExpectedCounts
        Of the last M-step.
    """

    noise: LogitPrior
    logits: ProportionLogits
    expected: ExpectedCounts

    def get_axes(self, topic_count: int) -> AxisLabels:
        is_correlated = isinstance(self.noise, KnownCovariance)
        return {"other_topic": np.arange(topic_count)} if is_correlated else {}

    def get_weights(self) -> TopicWeights:
        return self.logits.get_weights()

    def add_derived_draws(self, draws: Draws) -> None:
        if isinstance(self.noise, KnownCovariance):
            add_correlation(draws)

    def compute_logit_sds(self) -> Floats:
        """Return the (topic,) typical posterior standard deviation of a document's logit."""
        return np.sqrt(self.logits.variance[0].mean(axis=0)).clip(max=MAX_LOGIT_SD)

    def compute_stan_certainty(self) -> Floats:
        """Return the (document, topic) certainty that scales Stan's parameters."""
        # The counts' certainty is too high for similar topics, and the logits' for a dominant one.
        counts, logits = self.expected.compute_certainties(), self.logits.certainty
        return counts * (logits / counts) ** LOGIT_CERTAINTY_WEIGHT


class LogisticNormalPrior(GaussianLogitPrior):
    """theta[d] = softmax(log(shares[period of d]) + noise[d]), with Gaussian noise.

    Parameters
    ----------
    noise : LogitPrior
        The prior of a document's logits around its period's shares.
    shares : LogitPrior
        The prior of the shares' logits over the periods.
    periods : DocumentPeriods, optional
        By default all documents are in one period.
    """

    def __init__(
        self, noise: LogitPrior, shares: LogitPrior, periods: DocumentPeriods | None = None
    ) -> None:
        self.noise, self.shares, self.periods = noise, shares, periods

    def initialize(self, state: InitialState) -> None:
        log_theta, document_count = np.log(state.mode.theta), len(state.corpus)
        indices: Ints = np.zeros(document_count, int)
        period_count = 1
        if self.periods is not None:
            indices, period_count = self.periods.indices, len(self.periods.grid)
        self.logits = ProportionLogits(self.noise, log_theta[None])
        self.hierarchy = LogitHierarchy(
            ("theta", "shares"),
            self.logits,
            self.shares,
            np.tile(log_theta.mean(axis=0), (period_count, 1, 1)),
            indices,
        )

    def m_step(self, expected: ExpectedCounts) -> None:
        self.expected = expected
        self.logits.set_certainty(expected)
        self.hierarchy.update_logits(expected.counts[None], expected.row_weights)

    def update_hyperparameters(self) -> None:
        certainty = self.logits.certainty
        self.hierarchy.update_row_prior(certainty)
        # A half-sample's shares are noisier than its weights imply, which would inflate the drift.
        if self.expected.resampling_weights is None:
            approximation = self._build_share_approximation(
                self.logits.build_approximation(certainty)
            )
            self.shares.update_hyperparameters(approximation, self.hierarchy.parent_origin)

    def get_estimates(self) -> Estimates:
        theta, shares = self.logits.probabilities[0], self.hierarchy.parent_probabilities
        return {"theta": theta, "shares": shares, **self.noise.get_estimates()}

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        approximation = self.logits.build_approximation(self.logits.certainty)
        logits = self.logits.mean + self.noise.draw_single_deviation(approximation.precision, rng)
        # The prior's part of the shares' variance: the error of the posterior mean for noiseless
        # data from a path that is drawn from the prior (Papandreou and Yuille 2010).
        precision = self._build_share_approximation(approximation).precision
        path = self.shares.draw_single_deviation(np.zeros_like(precision), rng)
        recovered, _ = self.shares.compute_posterior(
            GaussianApproximation(precision, precision * path, np.zeros_like(path)),
            self.hierarchy.parent_origin,
        )
        share_logits = self.hierarchy.parent_logits + path - recovered
        sds = self.compute_logit_sds() * (1 if self.periods is None else DYNAMIC_ERROR_FACTOR)
        factor, drift_factor = rng.lognormal(
            0, sds.mean() * np.array([SPREAD_ERROR, SHARE_DRIFT_ERROR])
        )
        estimates = {
            name: scale * value
            for scale, values in (
                (factor, self.noise.draw_estimates(rng, is_resampled=True)),
                (drift_factor, self.shares.draw_estimates(rng)),
            )
            for name, value in values.items()
        }
        if "covariance" in estimates:
            covariance = factor * np.asarray(estimates["covariance"])
            error = STATIC_COVARIANCE_ERROR if self.periods is None else DYNAMIC_COVARIANCE_ERROR
            estimates["covariance"] = perturb_covariance(covariance, error * sds, rng)
        share_logits = factor * share_logits[:, 0] + rng.normal(0, SHARE_ERROR * sds)
        theta, shares = (softmax(values, axis=-1) for values in (logits[0], share_logits))
        return estimates | {"theta": theta, "shares": shares}

    def build_stan_data(self) -> StanData:
        return self.hierarchy.build_stan_data(self.compute_stan_certainty())

    def _build_share_approximation(self, documents: GaussianApproximation) -> GaussianApproximation:
        precision = self.noise.compute_origin_precision(documents)
        return self.hierarchy.build_parent_approximation(precision)


def infer_logistic_normal_proportions(
    counts: sparse.csr_matrix, period_indices: Ints, phi: Floats, shares: Floats, noise: LogitPrior
) -> Floats:
    """Return the expected (document, topic) proportions of new documents.

    Parameters
    ----------
    counts : (document, word) CSR matrix
    period_indices : (document,) array
        Indices into the first axis of `phi` and `shares`.
    phi : (period, topic, word) array
    shares : (period, topic) array
    noise : LogitPrior
        The fitted prior of a document's logits around its period's shares.
    """
    origin = np.log(np.maximum(shares, 1e-300))[period_indices]
    return infer_proportions_around(origin, noise, counts, period_indices, phi)


def infer_proportions_around(
    origin: Floats, noise: LogitPrior, counts: sparse.csr_matrix, period_indices: Ints, phi: Floats
) -> Floats:
    """Return `infer_logistic_normal_proportions` for a (document, topic) prior mean `origin`."""
    logits = ProportionLogits(noise, origin[None])
    counts = expand_by_period(counts, period_indices, len(phi))
    word_weights = TopicWeights(flatten_periods(phi))
    for _ in range(FOLD_IN_ITERATIONS):
        expected = compute_expected_counts(counts, logits.get_weights(), word_weights, 0)[0]
        logits.set_certainty(expected)
        logits.update_logits(expected.counts[None], origin)
    return logits.probabilities[0]
