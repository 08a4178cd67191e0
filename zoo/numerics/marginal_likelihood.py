"""A document's likelihood with its proportions theta marginalised, by importance sampling.

The particles are draws from a proposal near theta's prior, and also the document's theta from the
same posterior draw as the other parameters. With weights w = prior / proposal, the estimate is

    sum_m w[m] p(words | theta[m]) / sum_m w[m].

Because of that one particle, the posterior mean of the estimate's reciprocal is exactly
1 / p(words | other documents), for any number of particles. Importance-sampling LOO computes that
mean, so too few particles raise Pareto k, and do not change the quantity that it estimates.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from zoo.core.arrays import Floats, Ints
from zoo.numerics.words import compute_log_likelihoods

MIN_FACTOR = 1e-18  # a product of two is a normal number in single precision
MIN_EXPONENT = -80  # so is its exponential
MIN_DENSITY = 0.1  # of nonzero counts, above which a dense product is faster


@dataclass(frozen=True)
class Particles:
    """Draws of theta that several documents share.

    Attributes
    ----------
    theta : (particle, topic) array
    compute_log_weights : callable, optional
        From (1 or document, particle, topic) theta to (document, particle) log(prior / proposal),
        up to a constant for each document. None means that the proposal is the prior.
    """

    theta: Floats
    compute_log_weights: Callable[[Floats], Floats] | None = None


class DocumentBlock:
    """Documents that share their topics, prepared for evaluation at many draws.

    Parameters
    ----------
    counts : (document, outcome) CSR matrix
        An outcome is whatever has one topic: a word or an instance.
    """

    def __init__(self, counts: sparse.csr_matrix) -> None:
        self.outcomes: Ints = np.unique(counts.indices)
        self.counts = counts[:, self.outcomes].astype(float)
        is_dense = counts.nnz > MIN_DENSITY * np.prod(self.counts.shape)
        self._single_counts = (self.counts.toarray() if is_dense else self.counts).astype("f4")

    def estimate_log_likelihoods(
        self, log_emissions: Floats, particles: Particles, posterior_theta: Floats
    ) -> Floats:
        """Return the (document,) estimates of the marginal log likelihood at one draw.

        Parameters
        ----------
        log_emissions : (topic, outcome) array
            The log probability, given each topic, of each of `outcomes`.
        particles : Particles
        posterior_theta : (document, topic) array
        """
        log_scales = log_emissions.max(axis=0)
        emissions = np.exp(log_emissions - log_scales).clip(MIN_FACTOR)
        probabilities = emissions.T.astype("f4") @ particles.theta.T.clip(MIN_FACTOR).astype("f4")
        terms = self._single_counts @ np.log(probabilities, out=probabilities)
        own_terms = compute_log_likelihoods(self.counts, posterior_theta, emissions)
        log_total_weight = np.log(len(particles.theta) + 1)
        if particles.compute_log_weights:
            log_weights = particles.compute_log_weights(particles.theta[None]).astype("f4")
            own_log_weights = particles.compute_log_weights(posterior_theta[:, None])[:, 0]
            terms += log_weights
            own_terms += own_log_weights
            log_total_weight = np.logaddexp(sum_exponentials(log_weights), own_log_weights)
        log_total = np.logaddexp(sum_exponentials(terms), own_terms)
        return np.asarray(log_total - log_total_weight + self.counts @ log_scales)


def sum_exponentials(terms: Floats) -> Floats:
    """Return log(sum(exp(terms))) over the last axis. It overwrites `terms`, for speed."""
    largest = terms.max(axis=-1, keepdims=True)
    terms -= largest
    np.exp(np.maximum(terms, MIN_EXPONENT, out=terms), out=terms)
    return np.asarray(np.log(terms.sum(axis=-1), dtype=float) + largest[..., 0])
