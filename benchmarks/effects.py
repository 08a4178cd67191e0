"""How often 95% intervals contain the effect of a binary covariate on a topic's mean share.

Each corpus has 300 documents, three topics and 60 words. The exit status is 1 if the first
estimator, which is by NUTS, covers less than 90%.
"""

import argparse
import sys
from collections import defaultdict
from typing import Any

import numpy as np
from scipy import sparse, stats

import zoo
from benchmarks.shared import print_table
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.inference.alignment import match_topics

DOCUMENT_COUNT, VOCABULARY_SIZE, LEVEL = 300, 60, 0.95
ALPHA = np.array([[0.5, 1.0, 1.0], [2.0, 1.0, 1.0]])  # untreated, and treated
MINORITY_ALPHA, MINORITY_RATE, MINORITY_PROPORTIONS = 0.3, 0.15, np.array([0.96, 0.02, 0.02])
# For each case, the tokens in a document and the effect on the first topic.
CASES = {
    "short": (15, np.diff(normalise_rows(ALPHA)[:, 0])[0]),
    "minority": (150, MINORITY_RATE * (MINORITY_PROPORTIONS[0] - 1 / 3)),
}


def draw_proportions(case: str, treated: Ints, rng: np.random.Generator) -> Floats:
    """Draw from DMR's prior, or for `minority` devote some treated documents to one topic."""
    if case == "short":
        return np.array([rng.dirichlet(alpha) for alpha in ALPHA[treated]])
    theta = rng.dirichlet(np.full(3, MINORITY_ALPHA), len(treated))
    theta[rng.random(len(treated)) < MINORITY_RATE * treated] = MINORITY_PROPORTIONS
    return theta


def estimate_effect(case: str, seed: int) -> dict[str, list[float]]:
    """Return each estimator's mean, lower and upper bound on one simulated corpus."""
    rng, treated = np.random.default_rng(seed), np.arange(DOCUMENT_COUNT) % 2
    phi = rng.dirichlet(np.full(VOCABULARY_SIZE, 0.1), 3)
    counts = rng.multinomial(CASES[case][0], draw_proportions(case, treated, rng) @ phi)
    corpus = zoo.Corpus.from_counts(sparse.csr_matrix(counts), meta={"treated": treated})
    options: dict[str, Any] = {"seed": seed, "chains": 2, "draws": 500, "verbose": False}
    estimates = {}
    for method in ("nuts", "advi"):
        fit = zoo.DMR(k=3, covariates="treated").fit(corpus, method, **options)
        row = fit.effects(LEVEL).iloc[match_topics(phi, fit.mean("phi"), simplex=True)[0]]
        estimates[f"DMR by {method}"] = row[["mean", "lower", "upper"]].tolist()
    fit = zoo.LDA(k=3).fit(corpus, "gibbs", iterations=2000, **options)
    shares = fit.mean("theta")[:, match_topics(phi, fit.mean("phi"), simplex=True)[0]]
    regression = stats.linregress(treated, shares)
    half_width = stats.t.ppf((1 + LEVEL) / 2, DOCUMENT_COUNT - 2) * regression.stderr
    return estimates | {
        "LDA, then regression": list(regression.slope + half_width * np.array([0, -1, 1]))
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=int, default=40)
    parser.add_argument(
        "--case",
        choices=CASES,
        default="short",
        help="short: 15 tokens, from DMR's prior; minority: 150 tokens, and 15%% of the treated "
        "documents are devoted to one topic",
    )
    flags = parser.parse_args()
    effect, results, rows = CASES[flags.case][1], defaultdict(list), []
    for seed in range(flags.corpora):
        for estimator, estimate in estimate_effect(flags.case, seed).items():
            results[estimator].append(estimate)
    for estimator, runs in results.items():
        mean, lower, upper = np.transpose(runs)
        covered_count = int(((lower <= effect) & (upper >= effect)).sum())
        statistics = {"covered": covered_count, "of": len(runs), "width": np.mean(upper - lower)}
        rows.append(
            {"estimator": estimator, "truth": effect, "mean estimate": mean.mean(), **statistics}
        )
    print_table(rows)
    sys.exit(rows[0]["covered"] < 0.9 * rows[0]["of"])
