"""Extending NUTS chains in rounds, until they pass the convergence check or the time budget ends.

Each round is chosen from the draws alone. The clock only decides whether it starts, so a fit that
converges is reproducible from its seed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, Protocol

from zoo.core.progress import format_duration, log_status
from zoo.core.quantity import Quantity
from zoo.inference.alignment import align_chains, relabel_draws, restore_labels
from zoo.inference.convergence import (
    MAX_CHECKED_CELLS,
    MAX_RHAT,
    MIN_ESS,
    MixingStatistics,
    compute_mixing_statistics,
)
from zoo.inference.planning import Plan
from zoo.inference.result import Posterior, RunSummary, StopReason

# The default time budget is the larger of these seconds and this multiple of the first round's.
MIN_DEFAULT_BUDGET, DEFAULT_BUDGET_FACTOR = 120, 4
ADAPT_DELTAS = 0.9, 0.97, 0.99
# From this fraction of divergent transitions, the first of them rarely suffices, and is skipped.
HIGH_DIVERGENCE_RATE = 0.002
RESTART_WARMUP_FACTOR = 2  # relative to the first round's warm-up
RESTART_COST_FACTOR = 2  # a smaller step size can add a level to the tree
# With fewer stored draws in all, even independent ones fail the check in some cell.
MIN_EXTENDED_DRAWS = 3 * MIN_ESS


@dataclass(frozen=True)
class Round:
    """One run of all chains.

    Attributes
    ----------
    warmup : int
        Iterations of adaptation. With 0, the chains keep their metric and step size.
    draws : int
        Stored from each chain.
    thin : int
    adapt_delta : float
    """

    warmup: int
    draws: int
    thin: int
    adapt_delta: float

    @property
    def iteration_count(self) -> int:
        return self.warmup + self.draws * self.thin


class Chains(Protocol):
    """Chains that resume from their last state, with `dimension` unconstrained parameters."""

    dimension: int

    def sample_round(self, settings: Round) -> Posterior: ...


def resolve_time_budget(plan: Plan, first_round_seconds: float) -> float:
    """Return the plan's time budget in seconds, or the default."""
    if plan.time_budget is not None:
        return plan.time_budget
    return max(MIN_DEFAULT_BUDGET, DEFAULT_BUDGET_FACTOR * first_round_seconds)


def find_next_adapt_delta(adapt_delta: float) -> float | None:
    """Return the first of `ADAPT_DELTAS` above `adapt_delta`, or None."""
    return next((value for value in ADAPT_DELTAS if value > adapt_delta), None)


def sample_until_converged(
    chains: Chains, plan: Plan, quantities: Sequence[Quantity], is_exchangeable: bool = False
) -> Posterior:
    """Return `plan.draws` aligned draws of each chain, with a summary of the rounds.

    After a divergence, all draws are discarded, and the chains adapt again to a higher
    `adapt_delta`. Otherwise chains that have not mixed double in length and in thinning. So only
    draws without a divergence are ever thinned here.

    If the posterior `is_exchangeable`, or invariant to the topics' order, each draw is aligned.
    Otherwise only whole chains are.
    """
    start_time = perf_counter()
    settings = Round(plan.warmup, plan.draws, plan.thin, plan.adapt_delta)
    posterior = chains.sample_round(settings)
    round_seconds = perf_counter() - start_time
    budget = resolve_time_budget(plan, round_seconds)
    summary = RunSummary(
        time_budget=budget,
        dimension=chains.dimension,
        rounds=0,
        total_iterations=0,
        discarded_divergences=0,
    )
    _record_round(summary, settings, posterior.sampler)
    while True:
        permutations = align_chains(posterior.draws, quantities)
        if is_exchangeable:
            summary["label_switches"] += relabel_draws(posterior.draws, quantities)
        if not budget:
            summary["stop_reason"] = "fixed_length"
            break
        divergence_count = int(posterior.sampler["diverging"].sum())
        iteration_seconds = round_seconds / settings.iteration_count
        if divergence_count:
            proposal = _propose_restart(plan, settings, posterior.sampler["diverging"].mean())
            cause = f"Divergences: {divergence_count:,}"
            iteration_seconds *= RESTART_COST_FACTOR
        else:
            mixing = compute_mixing_statistics(posterior.draws, MAX_CHECKED_CELLS)
            proposal = _propose_doubling(plan, settings, mixing, budget / iteration_seconds)
            cause = f"R-hat {mixing.rhat:.2f}, effective sample size {mixing.ess:,.0f}"
        if not isinstance(proposal, Round):
            summary["stop_reason"] = proposal
            break
        settings, round_start_time = proposal, perf_counter()
        expected_seconds = iteration_seconds * settings.iteration_count
        if round_start_time - start_time + expected_seconds > budget:
            summary["stop_reason"] = "time_budget"
            break
        if plan.verbose:
            action = f"Restarting with adapt_delta={settings.adapt_delta}"
            log_status(
                f"{cause}. {action if divergence_count else 'Doubling the chains'}: "
                f"expect about {format_duration(expected_seconds)} more."
            )
        if divergence_count:
            summary["discarded_divergences"] += divergence_count
            del posterior  # so that two sets of draws are never in memory
            posterior = chains.sample_round(settings)
            _record_round(summary, settings, posterior.sampler)
        else:
            # Stan's labels are restored, so that a label switch between rounds is detected.
            restore_labels(posterior.draws, permutations, quantities)
            _record_round(summary, settings, _double_chains(chains, settings, posterior))
        round_seconds = perf_counter() - round_start_time
    return replace(posterior, summary=summary)


def _propose_restart(plan: Plan, previous: Round, divergence_rate: float) -> Round | StopReason:
    lower_bound = ADAPT_DELTAS[0] if divergence_rate >= HIGH_DIVERGENCE_RATE else 0
    if (adapt_delta := find_next_adapt_delta(max(previous.adapt_delta, lower_bound))) is None:
        return "max_adapt_delta"
    return Round(RESTART_WARMUP_FACTOR * plan.warmup, plan.draws, previous.thin, adapt_delta)


def _propose_doubling(
    plan: Plan, previous: Round, mixing: MixingStatistics, budget_iterations: float
) -> Round | StopReason:
    if mixing.has_mixed:
        return "mixed"
    if plan.chains * plan.draws < MIN_EXTENDED_DRAWS:
        return "too_few_draws"
    # R-hat^2 - 1 falls at best as 1 / length. The factor 2 allows for its Monte Carlo error.
    length_factor = (mixing.rhat**2 - 1) / (MAX_RHAT**2 - 1)
    if length_factor > 4 and length_factor * plan.draws * previous.thin > 2 * budget_iterations:
        return "slow_mixing"
    return Round(0, plan.draws // 2, 2 * previous.thin, previous.adapt_delta)


def _double_chains(chains: Chains, settings: Round, posterior: Posterior) -> dict[str, Any]:
    """Keep every second draw of `posterior`, in place, and append those of another round.

    Returns
    -------
    dict
        The new round's sampler statistics.
    """
    extension = chains.sample_round(settings)
    for stored, new in (posterior.draws, extension.draws), (posterior.sampler, extension.sampler):
        for name, values in stored.items():
            values[:, : -settings.draws] = values[:, ::2]
            values[:, -settings.draws :] = new[name]
    return extension.sampler


def _record_round(summary: RunSummary, settings: Round, sampler: dict[str, Any]) -> None:
    if settings.warmup:
        summary["checked_transitions"] = summary["tree_depth_hits"] = summary["label_switches"] = 0
    summary["rounds"] += 1
    summary["total_iterations"] += settings.iteration_count
    summary["checked_transitions"] += sampler["diverging"].size
    summary["tree_depth_hits"] += int(sampler["reached_max_treedepth"].sum())
    summary["thin"], summary["adapt_delta"] = settings.thin, settings.adapt_delta
