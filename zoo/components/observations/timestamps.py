"""A timestamp for each document, from its topics' densities (Wang and McCallum 2006)."""

import numpy as np
import scipy

from zoo.components.base import InitialState, compute_selection_tilt
from zoo.components.observations.cavity import CavityObservation
from zoo.core.arrays import Floats
from zoo.core.protocols import AxisLabels, Estimates, Record, StanData
from zoo.numerics.densities import DensityFamily
from zoo.numerics.glm import draw_prior_shift

SHAPE_PRIOR_SD = 1.0
MAX_ABS_SHAPE = 12
OPTIMISER_ITERATIONS = 25
GRADIENT_TOLERANCE = 0.1  # in posterior standard deviations


class TimestampObservation(CavityObservation):
    """p(time[d]) = sum over k of zbar[d, k] * density(time[d] | shape[:, k]).

    Each element of `shape` has the prior Normal(family.prior_mean, SHAPE_PRIOR_SD).

    Parameters
    ----------
    times : (document,) array
        Rescaled to the unit interval.
    family : DensityFamily
    record : dict
        What a fit stores in order to convert positions back to times.
    """

    def __init__(self, times: Floats, family: DensityFamily, record: Record) -> None:
        self.times, self.family, self.record = times, family, record

    def get_axes(self, topic_count: int) -> AxisLabels:
        return {"term": np.array(self.family.names, object)}

    def initialize(self, state: InitialState) -> None:
        super().initialize(state)
        self.terms = self.family.compute_basis(self.times)  # (document, term)
        self.shape: Floats = np.zeros((len(self.family.names), self.counts.shape[1]))

    def update_hyperparameters(self) -> None:
        # The optimiser's variables are the steps of each topic's shape, whitened by its curvature.
        factors, rows = self._compute_covariance_factors(), self.expected.row_weights > 0
        terms, shares = self.terms[rows], self.cavity.shares[rows]
        weights = self.expected.row_weights[rows]

        def compute_shape(variables: Floats) -> Floats:
            steps = np.einsum("kij,jk->ik", factors, variables.reshape(self.shape.shape))
            return (self.shape + steps).clip(-MAX_ABS_SHAPE, MAX_ABS_SHAPE)

        def compute_loss(variables: Floats) -> tuple[float, Floats]:
            shape = compute_shape(variables)
            log_likelihoods, responsibilities = self._compute_responsibilities(terms, shares, shape)
            gain, centre = self.family.compute_score_factors(shape)
            z_scores = (shape - self.family.prior_mean) / SHAPE_PRIOR_SD
            scores = (terms.T * weights) @ responsibilities - centre * (weights @ responsibilities)
            loss = np.square(z_scores).sum() / 2 - weights @ log_likelihoods
            gradient = z_scores / SHAPE_PRIOR_SD - gain * scores
            return loss, np.einsum("kij,ik->jk", factors, gradient).ravel()

        options = {"maxiter": OPTIMISER_ITERATIONS, "gtol": GRADIENT_TOLERANCE}
        solution = scipy.optimize.minimize(
            compute_loss, np.zeros(self.shape.size), method="L-BFGS-B", jac=True, options=options
        )
        self.shape, shares = compute_shape(solution.x), self.cavity.shares
        responsibilities = self._compute_responsibilities(self.terms, shares, self.shape)[1]
        self.tilt = compute_selection_tilt(self.counts, shares, responsibilities)

    def get_estimates(self) -> Estimates:
        return {"shape": self.shape}

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        shift = draw_prior_shift(rng, self._compute_precisions(), SHAPE_PRIOR_SD)
        return {"shape": self.shape + shift.T}

    def build_record(self) -> Record:
        return self.record

    def build_stan_data(self) -> StanData:
        return {
            "fourier": int(self.family.harmonics > 0),
            "J": len(self.shape),
            "TimeBasis": self.terms,
            "Q": len(self.family.nodes),
            "NodeBasis": self.family.nodes,
            "shape_mean": self.family.prior_mean,
            "shape_sd": SHAPE_PRIOR_SD,
            "shape_start": self.shape,
            "shape_start_factor": self._compute_covariance_factors(),
        }

    def _compute_covariance_factors(self) -> Floats:
        return np.linalg.cholesky(np.linalg.inv(self._compute_precisions()))

    def _compute_precisions(self) -> Floats:
        """Return (topic, term, term) precisions. The scores' outer product is the information."""
        gain, centre = self.family.compute_score_factors(self.shape)
        rows = self.expected.row_weights > 0
        terms, shares = self.terms[rows], self.cavity.shares[rows]
        responsibilities = self._compute_responsibilities(terms, shares, self.shape)[1]
        precisions, terms = [], np.ascontiguousarray(terms.T)
        for k, weights in enumerate(responsibilities.T * np.sqrt(self.expected.row_weights[rows])):
            scores = weights * gain[:, k, None] * (terms - centre[:, k, None])
            precisions.append(scores @ scores.T + np.eye(len(gain)) / SHAPE_PRIOR_SD**2)
        return np.array(precisions)

    def _compute_responsibilities(
        self, terms: Floats, shares: Floats, shape: Floats
    ) -> tuple[Floats, Floats]:
        """Return each time's log likelihood, and the (document, topic) posterior of its topic."""
        log_densities = self.family.compute_log_densities(terms, shape)
        offsets = log_densities.max(axis=1, keepdims=True)
        weights = shares * np.exp(log_densities - offsets)
        totals = weights.sum(axis=1, keepdims=True)
        return (np.log(totals) + offsets)[:, 0], weights / totals
