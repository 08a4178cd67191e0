"""How often 90% intervals hold a truth that was drawn from the fitted prior, as a Markdown table.

It has every model with every method that has a posterior. The exit status is 1 if an exact method
is not calibrated, or if any method shows intervals that cover under 80%.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from typing import Any

import pandas as pd

import simulate
import zoo
from zoo import models
from zoo.evaluation.recovery import MIN_COVERAGE
from zoo.inference.registry import METHODS
from zoo.studies.table import MIN_INTERVALS, compute_coverage

FIRST_SEED, CORPORA = 1000, 200
NUTS_CORPORA = 20


def list_rows(name: str, methods: list[str] | None) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """The label, the method and the study's other arguments for each of a model's rows."""
    model_class, presets = models.find_model_class(name), simulate.find_simulator(name).PRESETS
    preset = "prior" if "prior" in presets else "small"
    defaults = {"preset": preset, "replicates": CORPORA, "chains": 2}
    halved = defaults | {"replicates": CORPORA // 2}
    for method in model_class.methods:
        if not METHODS[method].has_draws or (methods and method not in methods):
            continue
        if method == "bootstrap":  # these corpora are too small: see bootstrap_coverage.py
            continue
        if method == "nuts":
            # A default fit: four chains that are extended, with alpha and beta learned.
            arguments = {"replicates": NUTS_CORPORA, "draw_hyperparameters": True}
            yield "`nuts`", method, arguments | {"preset": preset}
            for variant in (each for each in presets if each.startswith("prior-")):
                label = f"`nuts`, {variant.removeprefix('prior-')}"
                yield label, method, arguments | {"preset": variant}
        elif method == "advi":
            yield "`advi`", method, halved | {"refine": False}
            if model_class.narrow:
                yield "`advi`, refined", method, halved | {"refine": True}
        else:
            yield f"`{method}`", method, defaults


def summarise_coverage(runs: pd.DataFrame, exact: bool) -> dict[str, dict[str, Any]]:
    """With few corpora, single numbers are enough to judge an exact method only together."""
    runs = runs[runs["quantity"] != "words"]
    single = runs.groupby("quantity")["intervals"].transform("max") == 1
    pooled = exact and runs["seed"].nunique() < MIN_INTERVALS
    names = runs["quantity"].mask(single & pooled, "single numbers")
    return {
        str(quantity): compute_coverage(group) | {"withheld": group["withheld"].any()}
        for quantity, group in runs.groupby(names, sort=False)
    }


def format_cell(summary: dict[str, Any] | None) -> str:
    if summary is None or not summary["intervals"]:
        return ""
    text = f"{100 * summary['coverage']:.1f} ({100 * summary['coverage_se']:.1f})"
    return f"~~{text}~~" if summary["withheld"] else text


def is_miscalibrated(method: str, quantity: str, summary: dict[str, Any]) -> bool:
    if METHODS[method].is_exact:
        return summary["calibrated"] is False
    return not summary["withheld"] and summary["coverage"] < MIN_COVERAGE


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=models.list_model_names())
    parser.add_argument("--method", nargs="+")
    parser.add_argument("--out", help="a directory, in which a stopped run resumes")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--corpora", type=int, help="for each row, in place of its default")
    parser.add_argument(
        "--rows", default="", help="a regular expression that selects rows by label"
    )
    flags = parser.parse_args()
    faults = []
    print(
        "| Model | Method | Corpora | Unreliable | Seconds | phi | theta | Others |",
        "|---" * 8 + "|",
        sep="\n",
    )
    for name in flags.models:
        for label, method, more in list_rows(name, flags.method):
            if not re.search(flags.rows, label):
                continue
            more["replicates"] = flags.corpora or more["replicates"]
            running = {"seed": FIRST_SEED, "out": flags.out, "threads": flags.threads}
            runs = zoo.study(name, method, true_priors=True, verbose=False, **running | more).runs
            runs = runs.dropna(subset="quantity")
            summary = summarise_coverage(runs, METHODS[method].is_exact)
            fits = runs.groupby("seed")[["reliable", "seconds"]].first()
            generative = name != "wslda"
            faults += [
                f"{name} {label} {q}"
                for q in summary
                if generative and is_miscalibrated(method, q, summary[q])
            ]
            phi, theta = (format_cell(summary.pop(quantity, None)) for quantity in ("phi", "theta"))
            others = ", ".join(
                f"{quantity} {format_cell(each)}" for quantity, each in summary.items()
            )
            counts = len(fits), (fits["reliable"] == 0).sum(), round(fits["seconds"].median(), 1)
            cells = models.find_model_class(name).__name__, label, *counts, phi, theta, others
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
    sys.exit(f"At fault: {'; '.join(faults)}" if faults else 0)
