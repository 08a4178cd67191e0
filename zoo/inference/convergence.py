"""Convergence checks for MCMC chains, optimisers and ADVI."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from zoo.core.arrays import Floats
from zoo.results.fit import Fit

MAX_RHAT, MIN_ESS = 1.05, 100
STRICT_RHAT = 1.01  # ArviZ's limit, which some of thousands of cells exceed by chance
MAX_CHECKED_CELLS = 1500  # of each quantity
MAX_BATCH_SIZE = 2**19  # values that are ranked at a time
MIN_ADVI_ITERATIONS = 100
ELBO_TOLERANCE = 0.01  # nats per parameter, between ADVI's last two quarters
MAX_ELBO_DROP = 25  # nats, which exceeds the Monte Carlo error of a small model's ELBO


@dataclass(frozen=True)
class Convergence:
    """A method's judgement of one run. `Diagnostics` describes the statistics."""

    converged: bool
    verdict: str
    rhat: float | None = None
    ess: float | None = None
    divergences: int | None = None
    elbo_rise: float | None = None
    checked_cells: int | None = None
    high_rhat_cells: int | None = None
    ebfmi: float | None = None
    tree_depth_hits: int | None = None


@dataclass(frozen=True)
class MixingStatistics:
    """The worst statistics of the checked cells.

    Attributes
    ----------
    rhat, ess : float
        The largest R-hat, and the smallest bulk effective sample size.
    worst_quantity : str
        The quantity that has `rhat`.
    checked_cells, high_rhat_cells : int
        The number of cells, and of those whose R-hat exceeds `STRICT_RHAT`.
    """

    rhat: float
    ess: float
    worst_quantity: str
    checked_cells: int
    high_rhat_cells: int

    @property
    def has_mixed(self) -> bool:
        return self.rhat < MAX_RHAT and self.ess >= MIN_ESS


def compute_mixing_statistics(draws: Mapping[str, Floats], max_cells: int) -> MixingStatistics:
    """Compute rank-normalised split R-hat and bulk ESS (Vehtari et al. 2021).

    Parameters
    ----------
    draws : mapping
        Aligned (chain, draw, ...) values, by quantity. Constant cells are ignored.
    max_cells : int
        The limit on the cells of each quantity that are checked.
    """
    rhats, sample_sizes = {}, {}
    for name, values in draws.items():
        cells = values.reshape(*values.shape[:2], -1)
        varying = np.flatnonzero(cells.max(axis=(0, 1)) > cells.min(axis=(0, 1)))
        if len(varying) > max_cells:  # the largest cells, and a systematic sample of the others
            ranked = varying[np.argsort(-cells.mean(axis=(0, 1))[varying])]
            half = max_cells // 2
            varying = ranked[np.r_[:half, np.linspace(half, len(ranked) - 1, half).astype(int)]]
        if not len(varying):
            continue
        cells = cells[..., varying]
        rhats[name], sample_sizes[name] = compute_cell_statistics(cells)
        if len(cells) == 1:  # R-hat needs two chains, so compare the halves of this one
            rhats[name], _ = compute_cell_statistics(_split_chains(cells))
    worst_quantity = max(rhats, key=lambda name: rhats[name].max(), default="")
    return MixingStatistics(
        rhat=float(rhats[worst_quantity].max()) if rhats else 1.0,
        ess=float(min(map(np.min, sample_sizes.values()), default=MIN_ESS)),
        worst_quantity=worst_quantity,
        checked_cells=sum(map(len, rhats.values())),
        high_rhat_cells=sum(int((values > STRICT_RHAT).sum()) for values in rhats.values()),
    )


def compute_cell_statistics(cells: Floats) -> Floats:
    """Return the (2, cell) R-hats and bulk effective sample sizes of (chain, draw, cell) values."""
    from scipy.special import ndtri

    from zoo.numerics.kernels.mixing import compute_rhat_and_ess

    chain_count, draw_count, cell_count = cells.shape
    if draw_count < 4:  # a split chain has no variance
        return np.ones((2, cell_count))
    size = chain_count * (draw_count - draw_count % 2)
    scores = ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))  # Blom's
    batch_statistics = []
    for batch in np.array_split(cells, min(cells.size // MAX_BATCH_SIZE + 1, cell_count), axis=2):
        rows = np.nan_to_num(_split_chains(batch).reshape(size, -1).T).astype(float, order="C")
        batch_statistics.append(compute_rhat_and_ess(rows, rows.argsort(), scores, 2 * chain_count))
    return np.concatenate(batch_statistics, axis=1)


def _split_chains(cells: Floats) -> Floats:
    half = cells.shape[1] // 2
    return np.concatenate([cells[:, :half], cells[:, -half:]])


def check_chains(fit: Fit, advice: str, sampler_failures: Sequence[str] = ()) -> Convergence:
    """Judge MCMC chains by R-hat and effective sample size.

    Parameters
    ----------
    fit : Fit
    advice : str
        How to lengthen the method's chains, for the verdict.
    sampler_failures : sequence of str
        The verdict's clauses for the method's own checks that failed.
    """
    draws = {str(name): values.values for name, values in fit.stored.data_vars.items()}
    mixing = compute_mixing_statistics(draws, MAX_CHECKED_CELLS)
    failures = []
    if mixing.rhat >= MAX_RHAT:
        failures.append(
            f"the chains disagree about {mixing.worst_quantity} (R-hat {mixing.rhat:.2f}, limit "
            f"{MAX_RHAT}). {advice}, or use fewer topics if the data do not identify them"
        )
    elif not mixing.has_mixed:
        failures.append(
            f"the smallest effective sample size is {mixing.ess:.0f}, below {MIN_ESS}. {advice}"
        )
    failures += sampler_failures
    verdict = (
        f"The chains mixed: R-hat at most {mixing.rhat:.3f}, effective sample size at least "
        f"{mixing.ess:,.0f}."
    )
    if failures:
        verdict = f"Unreliable: {'. Also, '.join(failures)}."
    verdict += (
        f" R-hat is above ArviZ's limit of {STRICT_RHAT} in {mixing.high_rhat_cells:,} of "
        f"{mixing.checked_cells:,} checked cells."
    )
    return Convergence(
        not failures,
        verdict,
        mixing.rhat,
        mixing.ess,
        checked_cells=mixing.checked_cells,
        high_rhat_cells=mixing.high_rhat_cells,
    )


def check_optimum(fit: Fit) -> Convergence:
    """Report whether an optimiser met its stopping rule."""
    name, passes = fit.method.upper(), fit.run["passes"]
    if fit.run["settled"]:
        return Convergence(True, f"{name} converged after {passes} passes.")
    return Convergence(
        False, f"Unreliable: {name} needs more iterations than {passes} to converge."
    )


def check_elbo(fit: Fit) -> Convergence:
    """Judge ADVI by comparing its ELBO in the last quarter of the run with earlier quarters."""
    if (iterations := fit.run["iterations"]) < MIN_ADVI_ITERATIONS:
        verdict = f"Unreliable: {iterations} iterations are too few for ADVI to converge."
        return Convergence(False, verdict)
    elbo = fit.record["elbo"].values
    parameter_count = sum(values[0, 0].size for values in fit.stored.data_vars.values())
    quarter = len(elbo) // 4
    third, last = elbo[-2 * quarter : -quarter], elbo[-quarter:]
    rise = float(last.mean() - third.mean())
    standard_error = np.sqrt((third.var(ddof=1) + last.var(ddof=1)) / quarter)
    tolerance = ELBO_TOLERANCE * parameter_count
    converged, verdict = False, "ADVI converged."
    if rise > tolerance + 3 * standard_error:
        verdict = "Unreliable: ADVI's ELBO was still improving. Increase iterations."
    elif np.median(elbo[:quarter]) - last.max() > 10 * tolerance + MAX_ELBO_DROP:
        verdict = "Unreliable: ADVI diverged, to a lower ELBO than at first. Use another method."
    else:
        converged = True
    return Convergence(converged, verdict, elbo_rise=rise / parameter_count)
