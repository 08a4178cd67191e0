"""Two levels of logits: rows that have counts, and the parents that are their prior means."""

import numpy as np
from scipy import sparse
from scipy.special import log_softmax, softmax

from zoo.components.gaussian.logits import (
    ALL,
    MAX_NEWTON_STEP,
    GaussianApproximation,
    LogitPosterior,
    LogitPrior,
)
from zoo.core.arrays import Floats, Ints
from zoo.core.protocols import StanData

MIN_CAVITY_PRECISION = 1e-3


class LogitHierarchy:
    """Rows of logits whose origins are the log probabilities of parent distributions.

    Parameters
    ----------
    names : (str, str)
        The quantity names of the rows and of the parents.
    logits : LogitPosterior
        Of the rows.
    parent_prior : LogitPrior
        Has the origin 0. Each of its periods is one parent.
    parent_logits : (parent, 1, outcome) array
        The initial values.
    parent_indices : (row,) array
    """

    def __init__(
        self,
        names: tuple[str, str],
        logits: LogitPosterior,
        parent_prior: LogitPrior,
        parent_logits: Floats,
        parent_indices: Ints,
    ) -> None:
        self.names, self.logits, self.parent_indices = names, logits, parent_indices
        self.parent_prior, self.parent_origin = parent_prior, np.zeros(parent_logits.shape[1:])
        self.parent_logits = parent_logits - parent_logits.mean(axis=-1, keepdims=True)

    @property
    def parent_probabilities(self) -> Floats:
        """The (parent, outcome) distributions."""
        return softmax(self.parent_logits[:, 0], axis=-1)

    def update_logits(self, counts: Floats, row_weights: Floats) -> None:
        """Take one clipped Newton step for the rows, and then one for the parents.

        Parameters
        ----------
        counts : (period, row, outcome) array
            Expected token counts.
        row_weights : (row,) array
            Multiply the rows' contributions to the parents and to the hyperparameters.
        """
        self.row_weights, self.expansion_point = row_weights, self.parent_logits
        entries = row_weights, self.parent_indices, np.arange(len(row_weights) + 1)
        self.membership = sparse.csc_matrix(entries, (len(self.parent_logits), len(row_weights)))
        origin = log_softmax(self.parent_logits[:, 0], axis=-1)[self.parent_indices]
        self.logits.update_logits(counts, origin)
        approximation = self.build_parent_approximation(self.logits.origin_precision)
        target, self.parent_variance = self.parent_prior.compute_posterior(
            approximation, self.parent_origin
        )
        step = np.clip(target - self.parent_logits, -MAX_NEWTON_STEP, MAX_NEWTON_STEP)
        self.parent_logits = self.parent_logits + step

    def update_row_prior(
        self,
        certainty: Floats,
        outcomes: slice | Ints = ALL,
        outcome_weights: Floats | float = 1,
    ) -> None:
        """Update the hyperparameters of the rows' prior, with the parents marginalised.

        Parameters
        ----------
        certainty : (row, outcome) array
            As for `LogitPosterior.build_approximation`.
        outcomes : indices, optional
            A sample of the outcomes, from which the evidence is estimated.
        outcome_weights : array, optional
            Multiply the terms of those outcomes.
        """
        logits, prior = self.logits, self.logits.prior
        local = logits.build_approximation(certainty, outcomes=outcomes)
        approximation = GaussianApproximation(
            np.ascontiguousarray(local.precision, float),
            np.ascontiguousarray(local.information, float),
            local.logits,
            self.row_weights[:, None] * outcome_weights,
        )
        # The precision of each parent's logit, from its prior and from the other parents.
        cavity = 1 / self.parent_variance[:, 0] - self.membership @ logits.origin_precision
        cavity = np.maximum(cavity[:, outcomes], MIN_CAVITY_PRECISION)
        weights = outcome_weights * (1 - 1 / logits.mean.shape[-1])  # without the common shift

        def compute_origin_evidence() -> float:
            """Return the Laplace term, -log det(precision) / 2, that marginalises the parents."""
            precision = self.membership @ prior.compute_origin_precision(approximation)
            return -(weights * np.log(precision + cavity)).sum() / 2

        origin = logits.origin[:, outcomes].astype(float)
        prior.update_hyperparameters(approximation, origin, compute_origin_evidence)

    def build_stan_data(self, certainty: Floats, is_conservative: bool = False) -> StanData:
        """Return the Stan data of both levels, from `LogitPosterior.build_stan_approximation`."""
        logits, (name, parent_name) = self.logits, self.names
        approximation = logits.build_stan_approximation(certainty, is_conservative)
        row_data = logits.prior.build_stan_data(name, approximation, logits.origin.astype(float))
        parents = self.build_parent_approximation(
            logits.prior.compute_origin_precision(approximation)
        )
        parent_data = self.parent_prior.build_stan_data(parent_name, parents, self.parent_origin)
        return parent_data | row_data

    def build_parent_approximation(self, origin_precision: Floats) -> GaussianApproximation:
        """Return the parents' likelihood, given the rows' `compute_origin_precision`."""
        precision = self.membership @ origin_precision
        gradient = self.membership @ self.logits.origin_gradient
        gradient -= gradient.mean(axis=-1, keepdims=True)
        information = precision * self.expansion_point[:, 0] + gradient
        return GaussianApproximation(precision[:, None], information[:, None], self.parent_logits)
