"""The priors of the Dirichlet concentrations, which Stan and the native methods share."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class LogNormalPrior:
    """log(value) ~ Normal(log(median), log_sd), for the parameter `name`."""

    name: str
    median: float
    log_sd: float

    @property
    def mean(self) -> float:
        """The prior mean of the value."""
        return self.median * math.exp(self.log_sd**2 / 2)

    def build_stan_data(self) -> dict[str, float]:
        """Return the variables that stan/data/NAME_prior.stan declares."""
        return {f"{self.name}_median": self.median, f"{self.name}_log_sd": self.log_sd}


ALPHA_PRIOR = LogNormalPrior("alpha", median=0.3, log_sd=1.0)
BETA_PRIOR = LogNormalPrior("beta", median=0.1, log_sd=1.0)
HIERARCHY_PRIOR = LogNormalPrior("hierarchy", median=0.3, log_sd=1.0)  # PAM
RATE_PRIOR = LogNormalPrior("rate", median=0.05, log_sd=1.5)  # GaP
SLOPE_PRIOR = LogNormalPrior("slope", median=10.0, log_sd=0.5)  # DBA
