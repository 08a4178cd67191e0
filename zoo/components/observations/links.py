"""Links between documents whose tokens share topics (Chang and Blei 2009)."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.components.base import InitialState
from zoo.components.observations.regression import ShareRegression
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.errors import InputError
from zoo.core.protocols import Estimates, StanData
from zoo.data.links import decode_pairs, encode_pairs, find_pair_rows, sample_non_links
from zoo.numerics.dirichlet_multinomial import draw_token_shares
from zoo.numerics.expected_counts import ExpectedCounts
from zoo.numerics.glm import compute_moments, draw_prior_shift, fit_glm

INTERCEPT_MEAN, INTERCEPT_SD = -5.0, 3.0  # of its normal prior
MIN_NONLINKS = 5000  # sampled however few the links are


class LinkObservation(ShareRegression):
    """linked[a, b] ~ Bernoulli(inv_logit(intercept + eta . (zbar[a] * zbar[b]))).

    All links and a sample of the other pairs are used, with the case-control offset
    -log(sampling rate). The coefficients are fitted to the cavity shares: on shares that the
    links have already tilted they would diverge.

    Parameters
    ----------
    ids : Index
        The corpus's document ids.
    links, unknown : (pair, 2) ids
        The links, and the pairs to ignore. A pair that is in both is ignored.
    nonlinks : int
        Non-links to sample for each link.
    eta_mean, eta_scale : float
        Of the normal prior on eta.
    """

    def __init__(
        self,
        ids: pd.Index,
        links: Any,
        unknown: Any,
        nonlinks: int,
        eta_mean: float,
        eta_scale: float,
    ) -> None:
        self.nonlinks, self.eta_mean, self.eta_scale = nonlinks, eta_mean, eta_scale
        link_codes = encode_pairs(find_pair_rows("links", links, ids))
        self.unknown_codes = encode_pairs(find_pair_rows("unknown", unknown, ids))
        self.link_codes = np.setdiff1d(link_codes, self.unknown_codes)
        if not len(self.link_codes):
            raise InputError("RTM needs at least one link.")

    def initialize(self, state: InitialState) -> None:
        super().initialize(state)
        document_count, link_count = len(state.corpus), len(self.link_codes)
        nonlink_codes, self.sampling_rate = sample_non_links(
            np.union1d(self.link_codes, self.unknown_codes),
            document_count,
            max(self.nonlinks * link_count, MIN_NONLINKS),
            np.random.default_rng([state.seed, 1]),
        )
        self.pairs = decode_pairs(np.concatenate([self.link_codes, nonlink_codes]))  # (pair, 2)
        self.is_linked = (np.arange(len(self.pairs)) < link_count).astype(float)
        self.coefficients = self._build_prior()[0]
        self.update_hyperparameters()
        # The CSR layout of the symmetric adjacency matrix, and the pair of each of its entries.
        entries = np.vstack([self.pairs, self.pairs[:, ::-1]])
        order = np.argsort(entries[:, 0], kind="stable")
        self.entry_pairs = order % len(self.pairs)
        self.layout = (
            entries[order, 1],
            np.searchsorted(entries[order, 0], range(document_count + 1)),
        )

    def m_step(self, expected: ExpectedCounts) -> None:
        super().m_step(expected)
        shares, eta = self.shares, self.coefficients[1:]
        source, target = self.pairs.T
        intercept = self.coefficients[0] - np.log(self.sampling_rate)
        predictor = intercept + (shares[source] * shares[target]) @ eta
        _, probability, variance = compute_moments(predictor, "bernoulli")
        partner_gradients = shares * eta
        curvatures = self._build_adjacency(variance) @ partner_gradients**2
        gradients = self._build_adjacency(self.is_linked - probability) @ partner_gradients
        gain = (self.cavity.count_variances * curvatures).sum(axis=1) / self.lengths**2
        self.update_tilt(gradients, gain)

    def update_hyperparameters(self) -> None:
        weights = self.expected.row_weights[self.pairs].prod(axis=1)
        pairs, is_linked = self.pairs[weights > 0], self.is_linked[weights > 0]
        design = np.column_stack([np.ones(len(pairs)), self.cavity.shares[pairs].prod(axis=1)])
        (mean, scale), offset = self._build_prior(), -np.log(self.sampling_rate)
        self.coefficients, self.curvature = fit_glm(
            design,
            is_linked,
            "bernoulli",
            mean,
            scale,
            offset,
            self.coefficients,
            weights[weights > 0],
        )

    def get_estimates(self) -> Estimates:
        intercept, eta = self.coefficients[0], self.coefficients[1:]
        return {"intercept": intercept, "eta": eta, "zbar": normalise_rows(self.shares)}

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        shift = draw_prior_shift(rng, self.curvature, self._build_prior()[1])
        coefficients = self.coefficients + shift
        zbar = draw_token_shares(rng, self.expected, self._initial_alpha)
        return {"intercept": coefficients[0], "eta": coefficients[1:], "zbar": zbar}

    def build_stan_data(self) -> StanData:
        return {
            "M": len(self.pairs),
            "Source": self.pairs[:, 0] + 1,
            "Target": self.pairs[:, 1] + 1,
            "Link": self.is_linked.astype(int),
            "nonlink_sampling_rate": self.sampling_rate,
            "intercept_mean": INTERCEPT_MEAN,
            "intercept_sd": INTERCEPT_SD,
            "eta_mean": self.eta_mean,
            "eta_scale": self.eta_scale,
            "link_start": self.coefficients,
            "link_start_factor": 1.5 * np.linalg.cholesky(np.linalg.inv(self.curvature)),
        }

    def _build_prior(self) -> Floats:
        """Return the (2, 1 + topic) means and standard deviations of (intercept, eta)."""
        eta_prior = [(self.eta_mean, self.eta_scale)] * self.counts.shape[1]
        return np.array([(INTERCEPT_MEAN, INTERCEPT_SD), *eta_prior]).T

    def _build_adjacency(self, pair_values: Floats) -> sparse.csr_matrix:
        shape = (len(self.counts),) * 2
        return sparse.csr_matrix((pair_values[self.entry_pairs], *self.layout), shape)
