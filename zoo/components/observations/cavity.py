"""Token shares given the words alone, from which an observation model is estimated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zoo.components.base import MIN_TOKEN_SHARE, InitialState, Observation
from zoo.components.mode import compute_token_shares
from zoo.core.arrays import Floats
from zoo.numerics.dirichlet_multinomial import compute_count_variances
from zoo.numerics.expected_counts import ExpectedCounts

MAX_LOG_CHANGE = 10  # of a count, when the tilt is removed


@dataclass(frozen=True)
class Cavity:
    """The distribution of the documents' counts without a tilt, by linear response.

    Attributes
    ----------
    expected : ExpectedCounts
        Of an E-step with `tilt`.
    alpha : (topic,) array
    tilt : (document, topic) array or 1
    """

    expected: ExpectedCounts
    alpha: Floats
    tilt: Floats | float

    @cached_property
    def count_variances(self) -> Floats:
        """The (document, topic) w in Cov(counts[d]) = diag(w) - outer(w, w) / sum(w)."""
        return compute_count_variances(self.expected, self.alpha)

    @cached_property
    def shares(self) -> Floats:
        """The (document, topic) E[zbar], all strictly positive."""
        counts, variances = self.expected.counts, self.count_variances
        log_tilt = np.log(self.tilt) + np.zeros(counts.shape)
        log_tilt -= ((variances * log_tilt).sum(axis=1) / variances.sum(axis=1))[:, None]
        log_changes = variances / (counts + MIN_TOKEN_SHARE) * log_tilt
        counts = counts * np.exp(-log_changes.clip(-MAX_LOG_CHANGE, MAX_LOG_CHANGE))
        return compute_token_shares(counts, self.alpha) + MIN_TOKEN_SHARE

    def compute_sum_variances(self, coefficients: Floats) -> Floats:
        """Return Var(coefficients . counts[d]) for each document, given (topic,) coefficients."""
        powers = (coefficients - coefficients.mean())[:, None] ** np.arange(3)
        totals, sums, squares = (self.count_variances @ powers).T
        return np.maximum(squares - sums**2 / totals, 0)


class CavityObservation(Observation):
    """An observation model that is fitted to the distribution of zbar without its own tilt.

    The E-step's counts already depend on the observations, so a fit to them would use each
    observation twice.

    Attributes
    ----------
    expected : ExpectedCounts
        Of the last E-step.
    cavity : Cavity
    """

    def initialize(self, state: InitialState) -> None:
        super().initialize(state)
        self.expected = ExpectedCounts(self.counts, state.mode.certainty * self.counts)
        self.cavity = Cavity(self.expected, self._initial_alpha, 1)

    def m_step(self, expected: ExpectedCounts) -> None:
        super().m_step(expected)
        if expected is not self.expected:  # a repeated M-step's counts are from an earlier tilt
            self.expected, self.cavity = expected, Cavity(expected, self._initial_alpha, self.tilt)
