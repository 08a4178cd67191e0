"""Each model's demo on several seeds, with default priors, and on its shuffled control.

The exit status is 1 if a demo fails or a control passes.
"""

import argparse
import sys
from typing import Any

import simulate
from benchmarks.shared import print_table
from zoo import models
from zoo.evaluation.recovery import check_recovery, corpus_of

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=models.list_model_names())
    parser.add_argument("--method", default="advi")
    parser.add_argument("--preset", help="of the simulators, such as LDA's keywords")
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3])
    parser.add_argument("--controls", type=int, nargs="*", default=[1], help="the controls' seeds")
    parser.add_argument("--chains", type=int, default=4)
    parser.add_argument("--draws", type=int)
    flags = parser.parse_args()
    options: dict[str, Any] = {"chains": flags.chains, "draws": flags.draws, "verbose": False}
    runs = [(seed, False) for seed in flags.seeds] + [(seed, True) for seed in flags.controls]
    rows = []
    for name in flags.models:
        for seed, is_control in runs:
            simulator = simulate.find_simulator(name)
            sample = simulator.simulate(
                seed, **simulator.PRESETS[flags.preset] if flags.preset else {}
            )
            sample = sample.build_shuffled_control(seed) if is_control else sample
            corpus = corpus_of(sample)
            fit = models.find_model_class(name)(**sample.settings).fit(
                corpus, flags.method, seed=seed, **options
            )
            recovery = check_recovery(fit, corpus, sample.truth)
            rows.append(
                {
                    "model": name,
                    "seed": seed,
                    "control": is_control,
                    "passed": recovery.passed,
                    "reliable": fit.diagnostics.reliable,
                    "seconds": fit.run["seconds"],
                    "error / baseline": " ".join(
                        f"{key} {score.error / score.baseline:.2f}"
                        for key, score in recovery.scores.items()
                    ),
                }
            )
    print_table(rows)
    sys.exit(any(row["passed"] == row["control"] for row in rows))
