"""How often the bootstrap's 90% intervals hold a simulator's truth.

`models` has every model at its simulator's sizes, with the priors learned. `priors` draws the
scales and coefficients from the fitted priors. `sizes` has LDA, DMR and DTM on fewer documents, and
`gibbs` has LDA beside Gibbs sampling. The exit status is 1 if, in the first two, a quantity that is
shown covers under 85% by more than two standard errors.
"""

import argparse
import sys
from typing import Any

import numpy as np

import simulate
import zoo
from benchmarks.calibration import FIRST_SEED, format_cell, summarise_coverage
from simulate._flags import get_default_arguments
from zoo import models
from zoo.inference.selection import MIN_BOOTSTRAP_DOCUMENTS

TARGET_COVERAGE = 0.85
SIZE_ARGUMENTS = "docs", "words", "k", "length", "periods"
DOCUMENT_COUNTS = 25, 50, 100, 150
LDA_SIZES: list[dict[str, Any]] = [
    {"docs": 200, "words": 300, "k": 5, "length": 60},
    {"docs": 1000, "words": 1000, "k": 10, "length": 100, "alpha": 0.2, "beta": 0.05},
    {"docs": 2000, "words": 500, "k": 8, "length": 15, "alpha": 0.2, "beta": 0.1},
]
GIBBS_OPTIONS = {"chains": 1, "starts": 4, "iterations": 1000, "draws": 250}


def print_coverage(name: str, method: str, flags: argparse.Namespace, **grid: Any) -> list[str]:
    """Print one row of a Markdown table, and return the shown quantities that cover too rarely."""
    settings = {"replicates": flags.corpora, "threads": flags.threads, "seed": FIRST_SEED}
    runs = zoo.study(name, method, verbose=False, **settings | grid).runs
    failure_count, runs = runs["quantity"].isna().sum(), runs.dropna(subset="quantity")
    summary, widths = summarise_coverage(runs, False), runs.groupby("quantity")["width"].mean()
    faults = [
        f"{name} {quantity}"
        for quantity, cell in summary.items()
        if name != "wslda"  # its labels have no generative model
        and not cell["withheld"]
        and cell["coverage"] + 2 * cell["coverage_se"] < TARGET_COVERAGE
    ]
    phi, theta = (format_cell(summary.pop(quantity, None)) for quantity in ("phi", "theta"))
    others = ", ".join(f"{quantity} {format_cell(cell)}" for quantity, cell in summary.items())
    if flags.table == "gibbs":
        others = f"{method}: widths {widths['phi']:.3g} and {widths['theta']:.3g}"
    cells = models.find_model_class(name).__name__, grid["docs"], phi, theta, others
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return faults + [f"{name} failed {failure_count} times"] * bool(failure_count)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["models", "priors", "sizes", "gibbs"])
    parser.add_argument("models", nargs="*")
    parser.add_argument("--corpora", type=int, default=30)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the documents of models")
    parser.add_argument("--threads", type=int)
    flags, faults = parser.parse_args(), []
    print("| Model | Documents | phi | theta | Others |", "|---" * 5 + "|", sep="\n")
    if flags.table in ("models", "priors"):
        for name in flags.models or models.list_model_names():
            simulator = simulate.find_simulator(name)
            defaults = get_default_arguments(simulator)
            grid = {key: defaults[key] for key in SIZE_ARGUMENTS if key in defaults}
            grid["docs"] = int(np.ceil(flags.scale * max(grid["docs"], MIN_BOOTSTRAP_DOCUMENTS)))
            if flags.table == "models":
                faults += print_coverage(name, "bootstrap", flags, docs=grid["docs"])
            elif "prior" in simulator.PRESETS:
                faults += print_coverage(
                    name, "bootstrap", flags, preset="prior", true_priors=True, **grid
                )
    elif flags.table == "sizes":
        for name in flags.models or ("lda", "dmr", "dtm"):
            for docs in DOCUMENT_COUNTS:
                print_coverage(name, "bootstrap", flags, docs=docs)
    else:
        for sizes in LDA_SIZES:
            print_coverage("lda", "bootstrap", flags, **sizes)
            print_coverage("lda", "gibbs", flags, **sizes | GIBBS_OPTIONS)
    sys.exit(f"At fault: {'; '.join(faults)}" if faults else 0)
