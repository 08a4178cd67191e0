"""A response that depends on a document's token shares (Blei and McAuliffe 2007)."""

from dataclasses import dataclass

import numpy as np
import scipy

from zoo.components.base import InitialState
from zoo.components.observations.regression import ShareRegression
from zoo.components.stan_data import positive_data
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.core.errors import InputError
from zoo.core.protocols import Estimates, StanData
from zoo.data import columns
from zoo.data.cells import reject_cells
from zoo.data.corpus import Corpus
from zoo.numerics.dirichlet_multinomial import APPROXIMATION_ERROR, draw_approximation_error
from zoo.numerics.expected_counts import ExpectedCounts
from zoo.numerics.glm import compute_latent_rates, compute_moments, draw_prior_shift, fit_glm

FAMILIES = "gaussian", "bernoulli", "poisson"
QUADRATURE_NODE_COUNT = 9
REGRESSION_ITERATIONS = 3  # that alternate between eta and sigma
# A fitted topic has a little of the others, which half-samples do not vary. This is eta's resulting
# error in simulations, in units of its spread times the concentrations' approximation error.
TOPIC_ERROR_RATIO = 0.5
MIN_RELATIVE_SIGMA = 1e-3  # of the responses' standard deviation
MIN_RESPONSE_CLUSTERS = 4


@dataclass(frozen=True)
class ResponsePrior:
    """eta[k] ~ Normal(eta_mean, eta_scale), and sigma ~ HalfNormal(sigma_scale)."""

    eta_mean: float
    eta_scale: float
    sigma_scale: float


class ResponseObservation(ShareRegression):
    """y[d] ~ GLM(eta . zbar[d]), with the canonical link of `family`.

    Parameters
    ----------
    corpus : Corpus
    column : str
        The metadata column of y. Documents without a response or without words are ignored.
    family : {"gaussian", "bernoulli", "poisson"}
    eta_mean, eta_scale, sigma_scale : float, optional
        The fields of `ResponsePrior`. By default they are derived from the responses.
    """

    def __init__(
        self,
        corpus: Corpus,
        column: str,
        family: str = "gaussian",
        eta_mean: float | None = None,
        eta_scale: float | None = None,
        sigma_scale: float | None = None,
    ) -> None:
        self.column, self.family, self.document_count = column, family, len(corpus)
        self.rows, self.y = _parse_responses(corpus, column, family)
        if family == "gaussian":
            mean, scale = float(self.y.mean()), 3 * float(self.y.std())
        else:
            mean, scale = (np.log(self.y.mean()), 2) if family == "poisson" else (0, 5)
        self.prior = ResponsePrior(
            float(mean if eta_mean is None else eta_mean),
            float(eta_scale or scale),
            float(sigma_scale or self.y.std()),
        )

    def get_strata(self) -> Ints:
        """Return 0 for each document with a response, and 1 for the others."""
        return np.isin(np.arange(self.document_count), self.rows, invert=True).astype(int)

    def check_clusters(self, clusters: Ints) -> None:
        """Raise InputError if too few of the (document,) `clusters` have a response."""
        if (cluster_count := len(np.unique(clusters[self.rows]))) < MIN_RESPONSE_CLUSTERS:
            raise InputError(
                f"The bootstrap needs responses in at least {MIN_RESPONSE_CLUSTERS} documents, or "
                f"clusters of cluster_by, and column '{self.column}' has them in {cluster_count}. "
                "Use smaller clusters, or another method."
            )

    def initialize(self, state: InitialState) -> None:
        super().initialize(state)
        # A Gaussian response is centred on eta's prior mean, and measured in units of sigma.
        is_gaussian, prior = self.family == "gaussian", self.prior
        self.offset, self.sigma = (prior.eta_mean, prior.sigma_scale) if is_gaussian else (0.0, 1.0)
        self.centred_y = self.y - self.offset
        self.centred_prior_mean = np.full(self.counts.shape[1], prior.eta_mean - self.offset)
        self.eta = self.centred_prior_mean

    def m_step(self, expected: ExpectedCounts) -> None:
        super().m_step(expected)
        shares, eta = self.shares, self.eta / self.sigma
        _, predicted, variance = compute_moments(shares[self.rows] @ eta, self.family)
        if self.family == "poisson":
            # The curvature at the predicted rate would overshoot towards a much larger count.
            variance = np.maximum(variance, self.y)
        residuals, weights = np.zeros((2, len(shares)))
        residuals[self.rows], weights[self.rows] = self.centred_y / self.sigma - predicted, variance
        contrasts = eta - (shares @ eta)[:, None]
        gain = weights * self.compute_predictor_variances(eta)
        # The second-order effect of moving one token, when the other tokens are uncertain.
        curvature = (weights / (1 + gain) / (2 * self.lengths))[:, None] * contrasts**2
        # The E-step's correction assumes that only words inform a token. A response that says more
        # than the words would bias the topics, so its tilt is tempered.
        gradients = (residuals[:, None] * contrasts - curvature) / (1 + gain[:, None]) ** 2
        self.update_tilt(gradients, gain / (1 + gain) ** 2)

    def update_hyperparameters(self) -> None:
        """Fit the responses' distribution given the words, in which eta . zbar is normal."""
        shares, weights = self.cavity.shares[self.rows], self.expected.row_weights[self.rows]
        lengths, total_weight = self.lengths[self.rows], max(float(weights.sum()), 1)
        for _ in range(REGRESSION_ITERATIONS):
            variances = self.compute_predictor_variances(self.eta)[self.rows]
            scales, offset, y = np.ones(len(shares)), np.zeros(len(shares)), self.centred_y
            # A document's own variance depends on its response, and would bias eta as a weight.
            pooled_variances = weights @ (variances * lengths) / total_weight / lengths
            noise = None
            if self.family == "gaussian":
                scales = 1 / np.sqrt(self.sigma**2 + pooled_variances)
                y = y * scales
            elif self.family == "bernoulli":  # the probit approximation (MacKay 1992)
                scales = 1 / np.sqrt(1 + np.pi / 8 * variances)
            else:  # Poisson-lognormal: the offset is half the log rate's variance, given y
                noise = pooled_variances
                rates = compute_latent_rates(shares @ self.eta, y, noise)
                offset = variances / (1 + noise * rates) / 2
            prior = self.centred_prior_mean, np.full(len(self.eta), self.prior.eta_scale)
            self.eta, self.precision = fit_glm(
                shares * scales[:, None], y, self.family, *prior, offset, self.eta, weights, noise
            )
            if self.family == "gaussian":
                self.sigma = self._estimate_sigma()

    def get_estimates(self) -> Estimates:
        return {"eta": self.offset + self.eta, "sigma": self.sigma}

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        shift = draw_prior_shift(rng, self.precision, self.prior.eta_scale)
        errors = [draw_approximation_error(rng, self.expected.certainty) for _ in shift]
        shift += TOPIC_ERROR_RATIO * self.eta.std() * np.array(errors)
        sigma = self.sigma
        if self.family == "gaussian":
            # sigma^2 is the residual variance less Var(eta . zbar | words), which is approximate.
            sigma = self._estimate_sigma(rng.lognormal(0, APPROXIMATION_ERROR))
        return {"eta": self.offset + self.eta + shift, "sigma": sigma}

    def build_stan_data(self) -> StanData:
        prior, y = self.prior, self.y
        shares, ones = normalise_rows(self.counts[self.rows]), np.ones(self.counts.shape[1])
        if self.family == "gaussian":
            sigma = prior.sigma_scale
            for _ in range(REGRESSION_ITERATIONS):
                standardised_prior = 0 * ones, prior.eta_scale / sigma * ones
                eta, curvature = fit_glm(
                    shares, (y - prior.eta_mean) / sigma, self.family, *standardised_prior
                )
                eta, curvature = prior.eta_mean + sigma * eta, curvature / sigma**2
                # The prior counts as one more squared error.
                squared_error = np.square(y - shares @ eta).sum() + prior.sigma_scale**2
                sigma = float(np.sqrt(squared_error / (len(y) + 1)))
        else:
            sigma = 1.0
            eta, curvature = fit_glm(
                shares, y, self.family, prior.eta_mean * ones, prior.eta_scale * ones
            )
        nodes, weights = np.polynomial.hermite_e.hermegauss(QUADRATURE_NODE_COUNT)
        fixed_sigma = None if self.family == "gaussian" else sigma
        return positive_data("sigma", fixed_sigma, sigma, 4 * len(y)) | {
            "family": FAMILIES.index(self.family) + 1,
            "M": len(y),
            "ResponseDoc": self.rows + 1,
            "y": y,
            "eta_mean": prior.eta_mean,
            "eta_scale": prior.eta_scale,
            "sigma_scale": prior.sigma_scale,
            "eta_start": eta,
            "eta_start_sd": 1.5 / np.sqrt(np.diag(curvature)),
            "Q": QUADRATURE_NODE_COUNT,
            "nodes": nodes,
            "weights": normalise_rows(weights),
        }

    def _estimate_sigma(self, variance_factor: float = 1) -> float:
        """Return the posterior mode of log(sigma), with the expected squared errors under eta."""
        shares, weights = self.cavity.shares[self.rows], self.expected.row_weights[self.rows]
        variances = variance_factor * self.compute_predictor_variances(self.eta)[self.rows]
        squared_errors = np.square(self.centred_y - shares @ self.eta)
        squared_errors += (shares @ np.linalg.inv(self.precision) * shares).sum(axis=1)

        def compute_loss(log_sigma: float) -> float:
            variance = np.exp(2 * log_sigma)
            losses = np.log(variance + variances) + squared_errors / (variance + variances)
            return float(weights @ losses + variance / self.prior.sigma_scale**2) / 2 - log_sigma

        upper_limit = np.sqrt(squared_errors[weights > 0].max(initial=0)) + self.prior.sigma_scale
        bounds = np.log([MIN_RELATIVE_SIGMA * min(self.y.std(), upper_limit), upper_limit])
        return float(np.exp(scipy.optimize.minimize_scalar(compute_loss, bounds=bounds).x))


def _parse_responses(corpus: Corpus, column: str, family: str) -> tuple[Ints, Floats]:
    """Return the indices of the documents with words and a response, and those responses."""
    cells = columns.get_column(corpus, column)
    y = columns.parse_column(cells, "number", "boolean").values
    is_observed = ~np.isnan(y)
    if family == "bernoulli":
        reject_cells(cells, is_observed & ~np.isin(y, (0, 1)), "0 or 1")
    if family == "poisson":
        reject_cells(cells, is_observed & ((y < 0) | (y != np.round(y))), "a count")
    rows = np.flatnonzero(is_observed & (corpus.lengths > 0))
    if not len(rows) or np.ptp(y[rows]) == 0:
        raise InputError(f"Column '{cells.name}' needs at least two different responses.")
    return rows, y[rows]
