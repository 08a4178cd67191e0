"""The verdict on a NUTS fit: mixing, divergences, E-BFMI and tree depth."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from zoo.inference.convergence import Convergence, check_chains
from zoo.inference.stan.extension import find_next_adapt_delta
from zoo.results.fit import Fit

MAX_TREE_DEPTH = 10  # Stan's default
MIN_EBFMI = 0.3  # the limit of ArviZ and of CmdStan's diagnose
# By `stop_reason`, the remedy for chains that have not mixed.
MIXING_ADVICE = {
    "fixed_length": "Increase draws or time_budget",
    "time_budget": "Increase time_budget",
    "slow_mixing": "They may be in different modes. Increase time_budget severalfold",
    "too_few_draws": "Increase draws",
    "max_adapt_delta": "Increase draws",
}


def check_nuts(fit: Fit) -> Convergence:
    """Judge a new or loaded fit. Tree depth limits only efficiency, so it is only reported."""
    run, statistics = fit.run, fit.sample_stats
    divergences, ebfmi = int(statistics["diverging"].sum()), _compute_min_ebfmi(fit)
    transition_count = run.get("checked_transitions", statistics["diverging"].size)
    hit_count = run.get("tree_depth_hits", int((statistics["tree_depth"] >= MAX_TREE_DEPTH).sum()))
    failures, notes = [], []
    if divergences:
        failures.append(
            f"{divergences:,} of {transition_count:,} checked transitions diverged at "
            f"adapt_delta={run['adapt_delta']}. {_advise_on_divergences(run)}"
        )
    else:
        notes.append(f"None of {transition_count:,} checked transitions diverged.")
    if ebfmi is not None and ebfmi < MIN_EBFMI:
        failures.append(
            f"a chain's E-BFMI is {ebfmi:.2f}, below {MIN_EBFMI}, so it may miss the posterior's "
            "tails. Increase warmup, give a learned prior a fixed value, or reparameterise"
        )
    elif ebfmi is not None:
        notes.append(f"E-BFMI is at least {ebfmi:.2f}.")
    if hit_count:
        notes.append(
            f"{hit_count:,} transitions reached the maximum tree depth of {MAX_TREE_DEPTH}, which "
            "slows mixing but adds no bias."
        )
    else:
        notes.append("No transition reached the maximum tree depth.")
    if switch_count := run.get("label_switches"):
        notes.append(
            f"The chains switched labels {switch_count:,} times, and their draws were relabelled. "
            "The data separate some topics only weakly."
        )
    advice = MIXING_ADVICE.get(run.get("stop_reason", ""), "Increase draws")
    convergence = check_chains(fit, advice, failures)
    return replace(
        convergence,
        verdict=" ".join([convergence.verdict, *notes, *_describe_rounds(run)]),
        divergences=divergences,
        ebfmi=ebfmi,
        tree_depth_hits=hit_count,
    )


def _compute_min_ebfmi(fit: Fit) -> float | None:
    """Return the least E-BFMI, mean((E[n] - E[n-1])^2) / var(E), of any chain's energy E.

    Thinning would inflate the numerator. Its expectation is the number of parameters d, since a
    transition replaces one kinetic energy of variance d / 2 by an independent one.
    """
    energy = fit.sample_stats["energy"].values
    mean_square = fit.run.get("dimension")
    if fit.run.get("thin", 1) == 1:
        mean_square = np.square(np.diff(energy)).mean(axis=1)
    if mean_square is None:
        return None
    with np.errstate(all="ignore"):
        ebfmi = np.min(mean_square / energy.var(axis=1, ddof=1))
    return float(ebfmi) if np.isfinite(ebfmi) else None


def _advise_on_divergences(run: Mapping[str, Any]) -> str:
    if (adapt_delta := find_next_adapt_delta(run["adapt_delta"])) is None:
        return "Use stronger priors, or reparameterise the program"
    return f"Raise adapt_delta to {adapt_delta}, or increase time_budget"


def _describe_rounds(run: Mapping[str, Any]) -> list[str]:
    sentences = []
    if run.get("rounds", 1) > 1:
        sentences.append(
            f"Each chain ran {run['total_iterations']:,} iterations in {run['rounds']} rounds."
        )
    if discarded_count := run.get("discarded_divergences"):
        sentences.append(
            f"Rounds with divergences ({discarded_count:,} in all) were discarded, and adapt_delta "
            f"was raised to {run['adapt_delta']}."
        )
    if run.get("stop_reason") in ("time_budget", "slow_mixing"):
        subject = "Another round" if run["stop_reason"] == "time_budget" else "Convergence"
        sentences.append(f"{subject} would exceed time_budget={run['time_budget']:.4g} seconds.")
    return sentences
