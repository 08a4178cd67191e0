"""How often the 90% intervals of LDA with keywords hold the truth, as a Markdown table.

The bootstrap fits the simulator's preset `keywords`. ADVI and NUTS fit `prior-keywords`, whose
truth is drawn from the fitted prior. The exit status is 1 if a quantity covers under 80%.
"""

import argparse
import sys
import warnings
from typing import Any

import numpy as np
import pandas as pd

import zoo
from benchmarks.calibration import FIRST_SEED, format_cell
from simulate import lda
from zoo.evaluation.recovery import MIN_COVERAGE, compare_with_truth, corpus_of
from zoo.studies.table import compute_coverage

QUANTITIES = "phi", "theta", "keyword mass"


def measure_coverage(method: str, seed: int, **options: Any) -> tuple[bool, list[np.ndarray]]:
    """Return whether one fit is reliable, and for each of `QUANTITIES` which intervals cover."""
    is_bootstrap = method == "bootstrap"
    sample = lda.simulate(seed, **lda.PRESETS["keywords" if is_bootstrap else "prior-keywords"])
    model = zoo.LDA(**sample.settings, **{} if is_bootstrap else sample.priors)
    fit = model.fit(corpus_of(sample), method, seed=seed, verbose=False, **options)
    comparisons, table = compare_with_truth(fit, sample.truth), fit.keyword_mass()
    true_masses = [
        row[np.isin(sample.vocab, words)].sum()
        for row, words in zip(sample.truth["phi"], model.keywords.values(), strict=False)
    ]
    is_covered = ((table["lower"] <= true_masses) & (true_masses <= table["upper"])).to_numpy()
    masks = [comparisons["phi"].covered, comparisons["theta"].covered, is_covered]
    return fit.diagnostics.reliable, masks


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="+", choices=["bootstrap", "advi", "nuts"])
    parser.add_argument("--corpora", type=int, default=30)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--refine", action=argparse.BooleanOptionalAction, help="for ADVI")
    parser.add_argument("--time-budget", type=float, help="for NUTS")
    flags, is_undercovered = parser.parse_args(), False
    warnings.simplefilter("ignore", zoo.ZooWarning)
    print(f"| Method | Corpora | Unreliable | {' | '.join(QUANTITIES)} |\n{'|---' * 6}|")
    for method in flags.methods:
        seeds = range(FIRST_SEED, FIRST_SEED + flags.corpora)
        options = {name: getattr(flags, name) for name in ("threads", "refine", "time_budget")}
        results = [measure_coverage(method, seed, **options) for seed in seeds]
        cells = [f"`{method}`", len(seeds), sum(not is_reliable for is_reliable, _ in results)]
        for masks in zip(*(masks for _, masks in results), strict=True):
            runs = {"covered": list(map(np.sum, masks)), "intervals": list(map(np.size, masks))}
            summary = compute_coverage(pd.DataFrame(runs | {"seed": seeds}))
            is_undercovered |= summary["coverage"] < MIN_COVERAGE
            cells.append(format_cell(summary | {"withheld": False}))
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    sys.exit(int(is_undercovered))
