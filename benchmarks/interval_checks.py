"""Coverage of 90% intervals in the cases that `calibration` does not reach, as a Markdown table.

Those are learned concentrations, LDA's updates, and labels that count more than once.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import simulate
import zoo
from zoo import models
from zoo.core.hyperpriors import ALPHA_PRIOR, BETA_PRIOR
from zoo.evaluation.recovery import compare_with_truth

FIRST_SEED = 1000
OPTIONS: dict[str, Any] = {"verbose": False, "threads": 1, "starts": 2}
NUTS: dict[str, Any] = {"method": "nuts", "chains": 1, "draws": 500}
ADVI: dict[str, Any] = {"method": "advi", "refine": False}
REFINED_ADVI: dict[str, Any] = {"method": "advi", "refine": True}

type Case = Callable[[int], tuple[zoo.Fit, dict[str, Any]]]  # from a seed to a fit and its truth


def simulate_small(name: str, seed: int, **arguments: Any) -> Any:
    simulator = simulate.find_simulator(name)
    preset = simulator.PRESETS.get("prior", simulator.PRESETS["small"])
    return simulator.simulate(seed, **preset | arguments)


def fit_concentrations(name: str, options: dict[str, Any], seed: int) -> tuple[zoo.Fit, Any]:
    """Draw beta, and alpha if the model learns it, from their priors, and learn them."""
    rng, model_class = np.random.default_rng([seed, 1]), models.find_model_class(name)
    truth: dict[str, Any] = {"beta": BETA_PRIOR.median * rng.lognormal(0, BETA_PRIOR.log_sd)}
    sample = simulate_small(name, seed, **truth)
    if getattr(model_class, "alpha", 0) is None:
        topic_count = len(sample.truth["phi"])
        truth["alpha"] = ALPHA_PRIOR.median * rng.lognormal(0, ALPHA_PRIOR.log_sd, topic_count)
        sample = simulate_small(name, seed, beta=truth["beta"], known={"alpha": truth["alpha"]})
    priors = {key: value for key, value in sample.priors.items() if key not in truth}
    fit = model_class(**sample.settings | priors).fit(zoo.corpus_of(sample), **options, **OPTIONS)
    return fit, sample.truth | truth


def fit_weighted(
    name: str, settings: dict[str, Any], options: dict[str, Any], seed: int
) -> tuple[zoo.Fit, Any]:
    sample = simulate_small(name, seed)
    model = models.find_model_class(name)(**sample.settings | sample.priors | settings)
    return model.fit(zoo.corpus_of(sample), **options, **OPTIONS), sample.truth


def fit_update(how: str, seed: int) -> tuple[zoo.Fit, Any]:
    """Fit the first half of a corpus by Gibbs, and add the second half."""
    sample = simulate_small("lda", seed, docs=60)
    corpus, model = zoo.corpus_of(sample), zoo.LDA(**sample.settings | sample.priors)
    fit = model.fit(
        corpus.select(slice(30)), "gibbs", chains=1, draws=300, iterations=3000, **OPTIONS
    )
    return fit.update(corpus.select(slice(30, None)), how, iterations=3000, **OPTIONS), sample.truth


CASES: dict[str, Case] = {
    **{
        f"{name} {label}": partial(fit_concentrations, name, options)
        for name in ("lda", "nb", "um", "dmr")
        for label, options in (("advi", ADVI), ("refined advi", REFINED_ADVI))
    },
    **{f"lda gibbs {how} update": partial(fit_update, how) for how in ("joint", "alone")},
    "wslda nuts": partial(fit_weighted, "wslda", {}, NUTS),
    "wslda refined advi": partial(fit_weighted, "wslda", {}, REFINED_ADVI),
    "dba advi weight 10": partial(fit_weighted, "dba", {"weight": 10}, ADVI),
    "dba advi weight 100": partial(fit_weighted, "dba", {"weight": 100}, ADVI),
    "dba nuts weight 10": partial(fit_weighted, "dba", {"weight": 10}, NUTS),
}


def measure_coverage(case: Case, corpus_count: int) -> str:
    """Return each quantity's coverage and standard error. A withheld one is struck through."""
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + corpus_count):
        fit, truth = case(seed)
        if np.shape(truth["phi"]) != fit.mean("phi").shape:  # no document has some label
            continue
        comparisons = compare_with_truth(fit, truth).items()
        rows.append(
            {
                name: 100 * np.mean(c.covered[c.has_width])
                for name, c in comparisons
                if np.any(c.has_width)
            }
        )
    cells = []
    for name, percentages in pd.DataFrame(rows).items():
        strike = "~~" * fit.withholds(str(name))
        cells.append(f"{name} {strike}{percentages.mean():.0f} ({percentages.sem():.1f}){strike}")
    return ", ".join(cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[""], help="prefixes of the cases' names")
    parser.add_argument("--corpora", type=int, default=100)
    flags = parser.parse_args()
    warnings.simplefilter("ignore", zoo.ZooWarning)
    print("| Case | Coverage |\n|---|---|")
    for label, case in CASES.items():
        if label.startswith(tuple(flags.cases)):
            print(f"| {label} | {measure_coverage(case, flags.corpora)} |", flush=True)
