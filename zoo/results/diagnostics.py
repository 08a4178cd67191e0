"""The diagnostics that every fit reports."""

from dataclasses import asdict, dataclass
from typing import Any

MIN_STABILITY = 0.75  # the fraction of the other starts that must find a stable topic


@dataclass(frozen=True)
class Diagnostics:
    """Whether a fit converged, and which of its topics are stable.

    Attributes
    ----------
    reliable : bool
        Whether the method converged.
    verdict : str
    rhat, ess : float or None
        For MCMC: the largest R-hat after alignment, and the smallest bulk effective sample size.
    checked_cells, high_rhat_cells : int or None
        For MCMC: the number of cells that were checked, and of those with R-hat above 1.01.
    divergences, tree_depth_hits : int or None
        For NUTS: the checked transitions that diverged, and that reached the maximum tree depth.
    ebfmi : float or None
        For NUTS: the smallest energy Bayesian fraction of missing information of any chain.
    elbo_rise : float or None
        For ADVI: nats per parameter, between the last two quarters of the run.
    stability : list of float or None
        For each topic, the fraction of the other starts that found it.
    unstable_topics : list
    """

    reliable: bool
    verdict: str
    rhat: float | None
    ess: float | None
    checked_cells: int | None
    high_rhat_cells: int | None
    divergences: int | None
    tree_depth_hits: int | None
    ebfmi: float | None
    elbo_rise: float | None
    stability: list[float | None]
    unstable_topics: list[Any]

    def __str__(self) -> str:
        return self.verdict

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes as JSON-serialisable values."""
        return asdict(self)
