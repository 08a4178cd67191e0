"""Running Gibbs chains in parallel, until they mix or reach the limit on sweeps."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Protocol

import numpy as np

from zoo.core.arrays import Floats, allocate_draws
from zoo.core.progress import create_progress_bar
from zoo.core.protocols import Draws
from zoo.core.quantity import Quantity
from zoo.inference.alignment import align_chains
from zoo.inference.convergence import compute_mixing_statistics
from zoo.inference.planning import Plan
from zoo.inference.result import Posterior, RunSummary

# The stopping rule is stricter than `check_chains`, because it monitors fewer cells.
TARGET_RHAT, TARGET_ESS, MAX_MONITORED_CELLS = 1.025, 200, 200
CONCENTRATION_INTERVAL = 4  # sweeps between draws of the concentrations


class Chain(Protocol):
    """A Markov chain over topic assignments, with the parameters marginalised."""

    def run_sweep(self) -> None:
        """Resample every assignment once."""

    def resample_concentrations(self) -> None:
        """Resample the learned concentrations, given the assignments."""

    def draw_parameters(self) -> dict[str, Floats | float]:
        """Return one draw of each quantity, given the assignments."""


def run_gibbs(
    create_chain: Callable[[np.random.Generator], Chain], quantities: Sequence[Quantity], plan: Plan
) -> Posterior:
    """Double the chains' length until they mix or reach `plan.iterations` sweeps.

    Parameters
    ----------
    create_chain : callable
        Returns a chain that uses the given generator.
    quantities : sequence of Quantity
        The model's, for aligning the chains' labels.
    plan : Plan

    Returns
    -------
    Posterior
        `plan.draws` evenly spaced draws from the second half of each chain.
    """
    stop, thin = Event(), plan.thin

    def run_sweeps(chain: Chain, sweep_count: int) -> None:
        for sweep_index in range(sweep_count):
            if stop.is_set():
                raise InterruptedError
            if sweep_index % CONCENTRATION_INTERVAL == 0:
                chain.resample_concentrations()
            chain.run_sweep()
        bar.update(sweep_count)

    def warm_up_chain(rng: np.random.Generator) -> Chain:
        chain = create_chain(rng)
        for _ in range(plan.draws):
            run_sweeps(chain, thin)
        return chain

    def collect_draws(chain_index: int) -> None:
        for draw_index in range(plan.draws):
            run_sweeps(chains[chain_index], thin)
            for name, value in chains[chain_index].draw_parameters().items():
                draws[name][chain_index, draw_index] = value

    total_sweeps = 2 * plan.chains * plan.draws * thin
    with (
        ThreadPoolExecutor(plan.threads) as pool,
        create_progress_bar("Gibbs", total_sweeps, plan.verbose, " sweeps") as bar,
    ):
        try:
            generators = np.random.default_rng([plan.seed, 2]).spawn(plan.chains)
            chains = list(pool.map(warm_up_chain, generators))
            draws = {
                name: allocate_draws(plan.chains, plan.draws, np.shape(value))
                for name, value in chains[0].draw_parameters().items()
            }
            while True:
                list(pool.map(collect_draws, range(plan.chains)))
                align_chains(draws, quantities)
                sweep_count = 2 * plan.draws * thin
                if 2 * sweep_count > plan.iterations or _has_mixed(draws, plan):
                    return Posterior(draws, summary=RunSummary(thin=thin, passes=sweep_count))
                thin *= 2
                bar.total *= 2
        finally:
            stop.set()


def _has_mixed(draws: Draws, plan: Plan) -> bool:
    mixing = compute_mixing_statistics(draws, MAX_MONITORED_CELLS)
    return mixing.rhat < TARGET_RHAT and mixing.ess >= min(TARGET_ESS, plan.chains * plan.draws / 2)
