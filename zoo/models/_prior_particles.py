"""Draws from each built-in model's prior of theta, given a posterior draw of its parameters."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import gammaln, softmax

from zoo.core.arrays import Floats, Ints
from zoo.data.corpus import Corpus
from zoo.data.covariates import Covariates
from zoo.numerics import kernels
from zoo.numerics.marginal_likelihood import Particles, sum_exponentials
from zoo.numerics.mixed_model import centre_rows
from zoo.results.fit import Fit

PARTICLE_COUNT = 1000
MAX_COMPONENTS = 32  # of the mixture that is a regression's proposal
WEIGHT_NAMES = "intercept", "coefficients", "group_effects"  # the rows of a regression's weights


class ParticleSampler:
    """Draws `Particles` for the fitted documents of a model in which theta mixes topics.

    Parameters
    ----------
    fit : Fit
    corpus : Corpus
        The fitted documents, in the fit's order.

    Attributes
    ----------
    quantity_names : tuple of str
        The quantities that determine theta's prior.
    """

    def __init__(self, fit: Fit, corpus: Corpus) -> None:
        self.fit, self.lengths = fit, corpus.lengths
        self.rng = np.random.default_rng([fit.run["seed"], 4])
        self.design = sparse.csr_array(np.ones((len(corpus), 1)))  # with a column for each group
        if formula := getattr(fit.model, "covariates", None):
            covariates = Covariates.from_record(fit.record, formula)
            blocks = [sparse.csr_array(covariates.design.fitted), covariates.membership.matrix]
            self.design = sparse.hstack(blocks, format="csr")
        self.quantity_names = find_prior_quantities(fit)

    def draw_particles(self, draw: Mapping[str, Floats], rows: Ints, period: int) -> Particles:
        """Return particles for the documents `rows` of `period`, given a `draw` of the prior."""
        if "hierarchy" in draw:
            return self._draw_pachinko(draw["hierarchy"])
        if "intercept" in draw:
            weights = np.vstack([draw[name] for name in WEIGHT_NAMES if name in draw])
            predictor = self.design[rows] @ weights
            if "covariance" in draw:
                return self._draw_normal_regression(predictor, draw["covariance"])
            return self._draw_regression(np.exp(predictor))
        if "shares" in draw:
            return self._draw_logistic_normal(draw, period)
        if "alpha_weight" in self.fit.record:  # `period` is the documents' `prior_index`
            alpha = draw["alpha"] * self.fit.record["alpha_weight"].values[[period]]
            return Particles(self._draw_dirichlet(alpha.clip(1e-300)))
        theta = self._draw_dirichlet(draw["alpha"][None])
        if "rate" not in draw:
            return Particles(theta)
        shapes = draw["alpha"].sum() + self.lengths[rows]
        return Particles(theta, partial(_compute_length_log_weights, draw["rate"], shapes))

    def _draw_dirichlet(self, alpha: Floats) -> Floats:
        """Return (particle, topic) draws from the equal mixture of the rows of `alpha`."""
        shapes = alpha[self.rng.integers(len(alpha), size=PARTICLE_COUNT)]
        return kernels.dirichlet.draw_rows(self.rng, shapes)

    def _draw_pachinko(self, hierarchy: Floats) -> Particles:
        alpha = self.fit.model.alpha  # type: ignore[attr-defined]
        supertheta = self._draw_dirichlet(np.full((1, len(hierarchy)), float(alpha)))
        branches = [self._draw_dirichlet(row[None]) for row in hierarchy]
        return Particles(np.einsum("ms,smk->mk", supertheta, branches))

    def _draw_regression(self, alpha: Floats) -> Particles:
        components = alpha[self.rng.permutation(len(alpha))[:MAX_COMPONENTS]]
        log_constants = gammaln(components.sum(axis=1)) - gammaln(components).sum(axis=1)
        compute_log_weights = partial(
            _compute_mixture_log_weights, alpha, components, log_constants
        )
        return Particles(self._draw_dirichlet(components), compute_log_weights)

    def _draw_normal_regression(self, means: Floats, covariance: Floats) -> Particles:
        indices = self.rng.permutation(len(means))[:MAX_COMPONENTS]
        # Adding 1 / K gives the common shift unit variance, and centring removes it again.
        slopes = centre_rows(np.linalg.solve(covariance + 1 / len(covariance), means.T).T)
        log_constants = -np.vecdot(slopes, means)[indices] / 2
        logits = means[self.rng.choice(indices, PARTICLE_COUNT)].T + self._draw_noise(covariance)
        compute_log_weights = partial(
            _compute_mixture_log_weights, slopes, slopes[indices], log_constants
        )
        return Particles(softmax(logits, axis=0).T, compute_log_weights)

    def _draw_noise(self, covariance: Floats) -> Floats:
        """Return (topic, particle) normal draws, for a `covariance` of rank topic_count - 1."""
        eigenvalues, eigenvectors = np.linalg.eigh(covariance)
        noise = self.rng.standard_normal((len(covariance), PARTICLE_COUNT))
        return np.asarray(eigenvectors * np.sqrt(eigenvalues.clip(0)) @ noise)

    def _draw_logistic_normal(self, draw: Mapping[str, Floats], period: int) -> Particles:
        topic_count = draw["shares"].shape[-1]
        shares = draw["shares"].reshape(-1, topic_count)[period]
        if "covariance" in draw:
            noise = self._draw_noise(
                draw["covariance"].reshape(-1, topic_count, topic_count)[period]
            )
        else:
            noise = draw["spread"] * self.rng.standard_normal((topic_count, PARTICLE_COUNT))
        return Particles(softmax(np.log(shares.clip(1e-300))[:, None] + noise, axis=0).T)


def find_prior_quantities(fit: Fit) -> tuple[str, ...]:
    """Return the names of the quantities that determine the prior of a document's topics."""
    if hasattr(fit.model, "covariates"):  # the intercept of RTM or DBA is not theta's
        return tuple(name for name in (*WEIGHT_NAMES, "covariance") if name in fit.stored)
    candidates = (
        ("pi",),
        ("hierarchy",),
        ("shares", "covariance"),
        ("shares", "spread"),
        ("alpha", "rate"),
        ("alpha",),
    )
    return next(names for names in candidates if set(names) <= fit.stored.data_vars.keys())


def _compute_length_log_weights(rate: Floats, shapes: Floats, theta: Floats) -> Floats:
    """GaP's p(theta | length) is Dirichlet(alpha) (1 + theta . rate)**-(sum(alpha) + length)."""
    log_factors = np.log1p(theta @ rate)
    return np.asarray(-shapes[:, None] * log_factors)


def _compute_mixture_log_weights(
    slopes: Floats, components: Floats, log_constants: Floats, theta: Floats
) -> Floats:
    """Return log(p(theta | slopes[d]) / sum_c p(theta | components[c])), plus a constant for d.

    For Dirichlet and logistic-normal priors, log p(theta | s) is s . log(theta) + log_constant(s),
    plus a term without s.
    """
    log_theta = np.log(theta)
    log_proposal = sum_exponentials(log_theta @ components.T + log_constants)
    return np.asarray(np.matvec(log_theta, slopes) - log_proposal)
