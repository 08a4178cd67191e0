"""DMR with a term (1 | column): its speed against peers, its error rates, and its recovery.

`peers` fits 4,000 paragraphs of sotu with an effect for each president, which the peers take as a
fixed factor. Set RAYON_NUM_THREADS=1 to limit topica to one core. `null` counts the 90% intervals
that exclude zero for a covariate that is assigned to groups and has no effect, beside a t test
of the true proportions. `scale` compares the estimated standard deviation with the true one.
`coverage` and `recovery` are as benchmarks/calibration.py and benchmarks/recovery.py.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import zoo
from benchmarks.calibration import FIRST_SEED, format_cell, summarise_coverage
from benchmarks.over_time import read_speeches
from benchmarks.peers import fit_topica, get_tomotopy_topics, tomotopy, topica, train_tomotopy
from benchmarks.shared import Row, print_table
from benchmarks.structured_peers import Runs, run_model, score_topics
from simulate import dmr
from simulate._sample import Sample
from zoo.data.corpus import Corpus
from zoo.evaluation.recovery import check_recovery, corpus_of

PEER_TOPIC_COUNT = 20
NULL_SIZES: dict[str, Any] = {"k": 5, "words": 60, "length": 30, "effect": 0}
# By label, the simulator's arguments and the column. The authors' dependence is not the model's.
NULL_CASES: dict[str, tuple[dict[str, Any], str]] = {
    "30 groups": ({"docs": 450, "groups": 30}, "group"),
    "30 authors": ({"docs": 450, "authors": 30}, "author"),
    "6 groups": ({"docs": 240, "groups": 6}, "group"),
    "3 groups": ({"docs": 150, "groups": 3}, "group"),
}
PRIOR_OPTIONS = {"preset": "prior-groups", "true_priors": True}
COVERAGE_OPTIONS: dict[str, list[dict[str, Any]]] = {
    "bootstrap": [{"preset": "groups"}],
    "advi": [PRIOR_OPTIONS | {"refine": refine} for refine in (False, True)],
    "nuts": [PRIOR_OPTIONS | {"time_budget": 0}],
}
SCALE_SIZES = (5, 1000), (5, 300), (5, 30), (20, 1000)  # topics and groups, for 3,000 documents


def run_peers(train: Corpus) -> Runs:
    """Fit each DMR, with an effect for each president."""
    yield from run_model(zoo.DMR(k=PEER_TOPIC_COUNT, covariates="(1 | president)"), train)
    presidents = train.meta["president"]
    peer = tomotopy.DMRModel(k=PEER_TOPIC_COUNT, eta=0.05, seed=1)
    seconds = train_tomotopy(peer, train.counts, metadata=presidents.tolist())
    yield "tomotopy DMRModel", seconds, get_tomotopy_topics(peer, peer.k, len(train.vocab))
    indicators = pd.get_dummies(presidents, drop_first=True).to_numpy(float)
    yield fit_topica(topica.DMR(PEER_TOPIC_COUNT), train, indicators, keep_theta_draws=False)


def compare_peers(flags: argparse.Namespace) -> Iterator[Row]:
    """Yield each tool's time and scores."""
    train, test = read_speeches(flags.data)
    train = train.select(train.lengths > 0)
    for tool, seconds, phi in run_peers(train):
        yield {"tool": tool, "seconds": seconds} | score_topics(phi, train, test)


def compute_t_test_rate(sample: Sample, column: str) -> float:
    """Return the fraction of topics whose true group means differ by a t test at the 10% level."""
    means = pd.DataFrame(sample.truth["theta"]).groupby(sample.meta[column]).mean()
    return float((stats.ttest_ind(means[::2], means[1::2]).pvalue < 0.1).mean())


def compute_exclusion_rate(sample: Sample, formula: str, method: str, seed: int) -> float:
    """Return the fraction of topics whose effect has a 90% interval that excludes zero."""
    model = zoo.DMR(k=NULL_SIZES["k"], covariates=formula)
    fit = model.fit(corpus_of(sample), method, seed=seed, starts=2, threads=1, verbose=False)
    effects = fit.effects()
    return float(((effects["lower"] > 0) | (effects["upper"] < 0)).mean())


def measure_error_rates(flags: argparse.Namespace) -> Iterator[Row]:
    """Yield each case's percentages of false positives, with their standard errors."""
    for label, (sizes, column) in NULL_CASES.items():
        formulas = {"with the term": f"treated + (1 | {column})"}
        formulas |= {"without": "treated"} if label == "30 groups" else {}
        rates = []
        for seed in range(FIRST_SEED, FIRST_SEED + flags.corpora):
            sample = dmr.simulate(seed, **NULL_SIZES, **sizes)
            rates.append(
                {"t test of the truth": compute_t_test_rate(sample, column)}
                | {
                    name: compute_exclusion_rate(sample, formula, flags.method, seed)
                    for name, formula in formulas.items()
                }
            )
        cells = (100 * pd.DataFrame(rates)).items()
        yield {"case": label} | {name: f"{x.mean():.1f} ({x.sem():.1f})" for name, x in cells}


def measure_scale_bias(flags: argparse.Namespace) -> Iterator[Row]:
    """Yield the mean of `group_sd` by em, and the spread of the estimated effects."""
    for topic_count, group_count in SCALE_SIZES:
        values = []
        for seed in range(1, 4):
            sample = dmr.simulate(
                seed, k=topic_count, docs=3000, words=30 * topic_count, groups=group_count
            )
            fit = zoo.DMR(**sample.settings).fit(corpus_of(sample), "em", threads=1, verbose=False)
            spread_ratio = fit.mean("group_effects").std() / sample.truth["group_effects"].std()
            values.append(
                [fit.mean("group_sd").mean() / sample.truth["group_sd"].mean(), spread_ratio]
            )
        sd_ratio, spread_ratio = np.mean(values, axis=0)
        yield {
            "k": topic_count,
            "groups": group_count,
            "group_sd / truth": sd_ratio,
            "spread / truth": spread_ratio,
        }


def measure_coverage(flags: argparse.Namespace) -> Iterator[Row]:
    """Yield the coverage of 90% intervals in percent, with its standard error."""
    settings = {"replicates": flags.corpora, "seed": FIRST_SEED, "threads": 1, "verbose": False}
    for options in COVERAGE_OPTIONS[flags.method]:
        runs = zoo.study("dmr", flags.method, **settings, **options).runs.dropna(subset="quantity")
        cells = {name: format_cell(cell) for name, cell in summarise_coverage(runs, False).items()}
        unreliable_count = (runs.groupby("seed")["reliable"].first() == 0).sum()
        yield {"refine": options.get("refine"), "unreliable": unreliable_count} | cells


def check_recoveries(flags: argparse.Namespace) -> Iterator[Row]:
    """Yield the verdicts for seeds 1 to 3 and for a shuffled control."""
    for seed, is_control in (1, False), (2, False), (3, False), (1, True):
        sample = dmr.simulate(seed, **dmr.PRESETS["groups"])
        sample = sample.build_shuffled_control(seed) if is_control else sample
        corpus = corpus_of(sample)
        fit = zoo.DMR(**sample.settings).fit(corpus, flags.method, seed=seed, verbose=False)
        recovery = check_recovery(fit, corpus, sample.truth)
        ratios = {name: score.error / score.baseline for name, score in recovery.scores.items()}
        yield {"seed": seed, "control": is_control, "passed": recovery.passed} | ratios


if __name__ == "__main__":
    tables = {
        "peers": compare_peers,
        "null": measure_error_rates,
        "scale": measure_scale_bias,
        "coverage": measure_coverage,
        "recovery": check_recoveries,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--data", type=Path, help="the directory of real corpora, for peers")
    parser.add_argument("--method", default="bootstrap", help="for null, coverage and recovery")
    parser.add_argument("--corpora", type=int, default=30, help="for null and coverage")
    flags = parser.parse_args()
    if flags.table == "peers" and flags.data is None:
        parser.error("peers needs --data")
    rows = list(tables[flags.table](flags))
    print_table(rows)
    sys.exit(any(row["passed"] == row["control"] for row in rows if "control" in row))
