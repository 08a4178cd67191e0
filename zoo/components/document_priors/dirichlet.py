"""Document priors that are conjugate to the topic counts: Dirichlet, gamma and mixture."""

from dataclasses import replace

import numpy as np

from zoo.components.base import DocumentPrior, InitialState
from zoo.components.mode import compute_token_shares
from zoo.components.stan_data import (
    build_class_data,
    build_proportion_data,
    positive_data,
    simplex_data,
)
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.errors import InputError
from zoo.core.hyperpriors import ALPHA_PRIOR, RATE_PRIOR
from zoo.core.protocols import Estimates, StanData
from zoo.data.corpus import Corpus
from zoo.numerics.dirichlet_multinomial import (
    build_document_weights,
    draw_approximation_error,
    draw_prior_factors,
    draw_proportions,
    update_concentrations,
    update_gamma_shapes,
)
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights
from zoo.numerics.fold_in import infer_document_counts
from zoo.results.fit import Fit


class DirichletPrior(DocumentPrior):
    """theta[d] ~ Dirichlet(alpha).

    Parameters
    ----------
    alpha : float, (topic,) array or None
        None means learned.
    """

    def __init__(self, alpha: Floats | float | None) -> None:
        self.alpha = alpha

    def initialize(self, state: InitialState) -> None:
        self.mode, counts = state.mode, state.mode.document_topic_counts
        self.expected = ExpectedCounts(counts, state.mode.certainty * counts)

    def m_step(self, expected: ExpectedCounts) -> None:
        self.expected, alpha = expected, self.mode.alpha
        if self.alpha is None:
            alpha, self.precision = self._update_alpha()
        self.mode = replace(
            self.mode,
            document_topic_counts=expected.counts,
            alpha=alpha,
            certainty=expected.certainty,
        )

    def get_weights(self) -> TopicWeights:
        return build_document_weights(self.mode.theta, self.expected, self.mode.alpha)

    def get_estimates(self) -> Estimates:
        return {"theta": self.mode.theta, "alpha": self.mode.alpha}

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        alpha = self.mode.alpha
        if self.alpha is None:
            error = draw_approximation_error(rng, self.mode.certainty)
            alpha = alpha * np.exp(error) * draw_prior_factors(rng, self.precision)
        return {"theta": draw_proportions(rng, self.expected, alpha), "alpha": alpha}

    def build_stan_data(self) -> StanData:
        return build_proportion_data(self.mode, self.alpha)

    def _update_alpha(self) -> tuple[Floats, Floats]:
        return update_concentrations(self.mode.alpha, self.expected)


class GammaPrior(DirichletPrior):
    """x[d, k] ~ Gamma(alpha[k], rate[k]), with Poisson counts and theta[d] = x[d] / sum(x[d]).

    Given the topic counts n, x[d, k] ~ Gamma(alpha[k] + n[d, k], 1 + rate[k]) (Canny 2004).

    Parameters
    ----------
    alpha, rate : float or None
        None means learned.
    """

    def __init__(self, alpha: float | None, rate: float | None) -> None:
        super().__init__(alpha)
        self.fixed_rate = rate

    def initialize(self, state: InitialState) -> None:
        super().initialize(state)
        self._update_rate()

    def m_step(self, expected: ExpectedCounts) -> None:
        super().m_step(expected)
        self._update_rate()

    def get_weights(self) -> TopicWeights:
        weights, discount = super().get_weights(), (1 + self.rate.min()) / (1 + self.rate)
        return replace(weights, probabilities=weights.probabilities * discount)

    def get_estimates(self) -> Estimates:
        x = (self.mode.document_topic_counts + self.mode.alpha) / (1 + self.rate)
        return super().get_estimates() | {"x": x, "theta": normalise_rows(x), "rate": self.rate}

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        # x * (1 + rate) is a Dirichlet vector times an independent gamma total.
        draws, mode = super().draw_estimates(rng), self.mode
        totals = rng.standard_gamma(mode.document_topic_counts.sum(axis=1) + mode.alpha.sum())
        x = draws["theta"] * totals[:, None] / (1 + self.rate)
        # Each topic has its own shape and rate, and so its own approximation error.
        factors = np.exp([draw_approximation_error(rng, mode.certainty) for _ in mode.alpha])
        rate = self.rate if self.fixed_rate else self.rate * factors * draws["alpha"] / mode.alpha
        alpha = draws["alpha"] * (factors if self.alpha is None else 1)
        return {"x": x, "theta": normalise_rows(x), "alpha": alpha, "rate": rate}

    def build_stan_data(self) -> StanData:
        mode, counts = self.mode, self.mode.document_topic_counts
        # The data fix the totals of x's rows, as they do those of phi's columns.
        start = simplex_data(
            "x", counts, mode.alpha, self.alpha is None, mode.certainty, shrink_columns=True
        )
        token_weight = start["x_column_offset"]
        return {
            **{name: start[name] for name in ("x_start", "x_start_sd", "x_tail_compression")},
            "x_row_totals": token_weight * (1 + (counts + mode.alpha).sum(axis=1)),
            "x_row_offset": token_weight,
            "x_row_shrinkage": start["x_column_shrinkage"],
            **positive_data("alpha", self.alpha, mode.alpha, len(counts)),
            **positive_data("rate", self.fixed_rate, self.rate, len(counts)),
            **ALPHA_PRIOR.build_stan_data(),
            **RATE_PRIOR.build_stan_data(),
        }

    def _update_alpha(self) -> tuple[Floats, Floats]:
        self._update_rate()
        return update_gamma_shapes(self.mode.alpha, self.expected, self.rate, not self.fixed_rate)

    def _update_rate(self) -> None:
        counts, alpha, row_weights = (
            self.expected.counts,
            self.mode.alpha,
            self.expected.row_weights,
        )
        if self.fixed_rate:
            self.rate: Floats = np.full(len(alpha), float(self.fixed_rate))
        else:
            self.rate = alpha * row_weights.sum() / (row_weights @ counts + 1)


class MixturePrior(DirichletPrior):
    """One topic for each document: z[d] ~ Categorical(pi), with pi ~ Dirichlet(alpha).

    Its mode counts documents, not tokens, so the token-level EM does not apply to it.

    Parameters
    ----------
    alpha : float
    """

    alpha: float

    def m_step(self, expected: ExpectedCounts) -> None:
        raise InputError(
            "MixturePrior has one topic for each document, and EM assigns one to each token. "
            'Use method="cvb0" or method="gibbs", and has_em_warm_start = False.'
        )

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        return self.get_estimates()

    def build_stan_data(self) -> StanData:
        return build_class_data(self.mode)


def infer_dirichlet_proportions(fit: Fit, corpus: Corpus, fixed_alpha: float | None) -> Floats:
    """Return the expected (document, topic) proportions of new documents.

    Parameters
    ----------
    fit : Fit
        Of a model with a `DirichletPrior`.
    corpus : Corpus
        In the fit's vocabulary.
    fixed_alpha : float or None
        With None, the fit's estimate is used.
    """
    phi = fit.mean("phi")
    alpha = fit.mean("alpha") if fixed_alpha is None else np.full(len(phi), float(fixed_alpha))
    return normalise_rows(infer_document_counts(corpus.counts, phi, alpha) + alpha)


def infer_token_shares(fit: Fit, corpus: Corpus) -> Floats:
    """Return the (document, topic) E[zbar] of new documents, under a `DirichletPrior`."""
    alpha = fit.mean("alpha")
    return compute_token_shares(infer_document_counts(corpus.counts, fit.mean("phi"), alpha), alpha)
