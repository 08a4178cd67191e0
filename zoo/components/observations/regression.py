"""The E-step correction that regressions on token shares have in common."""

import numpy as np

from zoo.components.base import InitialState
from zoo.components.observations.cavity import CavityObservation
from zoo.core.arrays import Floats

MAX_LOG_TILT = 10  # nats per token
# The counts take several E-steps to respond to a tilt, so a full step would overshoot.
DAMPING = 2


class ShareRegression(CavityObservation):
    """An observation model whose linear predictor is a function of zbar.

    Attributes
    ----------
    lengths : (document,) array
        Token counts, at least 1.
    """

    def initialize(self, state: InitialState) -> None:
        super().initialize(state)
        self.log_tilt = np.zeros(self.counts.shape)
        self.lengths = np.maximum(self.counts.sum(axis=1), 1)

    def compute_predictor_variances(self, coefficients: Floats) -> Floats:
        """Return Var(coefficients . zbar[d]) for each document, given its words."""
        return self.cavity.compute_sum_variances(coefficients) / self.lengths**2

    def update_tilt(self, gradients: Floats, gain: Floats) -> None:
        """Take a damped step of log(tilt) towards the log likelihood's gradient per token.

        Parameters
        ----------
        gradients : (document, topic) array
            Of the log likelihood with respect to zbar.
        gain : (document,) array
            The fraction of the gradient that a full step would cancel. A large one shortens it.
        """
        target = gradients / self.lengths[:, None]
        target = (target - target.max(axis=1, keepdims=True)).clip(-MAX_LOG_TILT)
        self.log_tilt += (target - self.log_tilt) / (1 + DAMPING * gain[:, None])
        self.tilt = np.exp(self.log_tilt)
