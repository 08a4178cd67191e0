"""A fit's verdict: its method's convergence, its withheld intervals and its topics' stability."""

import numpy as np

from zoo.inference.registry import BOOTSTRAP, METHODS
from zoo.results.diagnostics import MIN_STABILITY, Diagnostics
from zoo.results.fit import Fit

DUPLICATE_DISTANCE = 0.05  # the Hellinger distance below which two topics are reported as one


def diagnose_fit(fit: Fit) -> Diagnostics:
    """Return the diagnostics of a new or loaded fit."""
    convergence = METHODS[fit.method].check_convergence(fit)
    stability = fit.record["stability"].to_series()
    unstable = stability.index[stability < MIN_STABILITY].tolist()
    sentences = [
        convergence.verdict,
        str(fit.record["caveat"].item()) if "caveat" in fit.record else "",
        _describe_withheld(fit),
        describe_duplicates(fit),
        METHODS[fit.method].describe_stability(fit, unstable),
    ]
    return Diagnostics(
        reliable=convergence.converged,
        verdict=" ".join(filter(None, sentences)),
        rhat=convergence.rhat,
        ess=convergence.ess,
        divergences=convergence.divergences,
        checked_cells=convergence.checked_cells,
        high_rhat_cells=convergence.high_rhat_cells,
        ebfmi=convergence.ebfmi,
        tree_depth_hits=convergence.tree_depth_hits,
        elbo_rise=convergence.elbo_rise,
        stability=[None if np.isnan(value) else float(value) for value in stability],
        unstable_topics=unstable,
    )


def _describe_withheld(fit: Fit) -> str:
    method = METHODS[fit.method]
    if not (fit.withheld and method.has_draws):
        return ""
    source, remedy = f"by {method.name.upper()}", method.interval_remedy
    if fit.run.get("update") == "joint":
        source, remedy = "after a joint update", 'Refit, or update with how="all".'
    elif fit.run.get("refine"):
        remedy = 'Use method="nuts".'
    elif method is BOOTSTRAP:
        return f"No intervals for {', '.join(fit.withheld)}, which can cover too rarely."
    return (
        f"No intervals for {', '.join(fit.withheld)}: 90% intervals {source} can cover under 80% "
        f"of true values for this model, so they are withheld. {remedy}"
    ).strip()


def describe_duplicates(fit: Fit) -> str:
    """Return a warning that names the two most similar topics if they nearly coincide, or ""."""
    roots = np.sqrt(fit.topics_by_period.mean(axis=0), dtype=np.float32)
    affinity = np.triu(roots @ roots.T, 1)  # 1 - Hellinger distance^2
    pair = np.unravel_index(affinity.argmax(), affinity.shape)
    if 1 - affinity[pair] >= DUPLICATE_DISTANCE**2:
        return ""
    first, second = fit.labels("topic")[list(pair)]
    advice = " Try fewer topics." * (fit.labels("topic").dtype.kind == "i")  # labels fix the count
    return (
        f"Topics {first} and {second} are nearly identical (Hellinger distance under "
        f"{DUPLICATE_DISTANCE}), so their proportions are not identified.{advice}"
    )
