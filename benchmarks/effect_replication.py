"""Whether the bootstrap's 90% intervals of effects, shares and trends hold on new documents.

Each corpus is split at random. One half is fitted, and the fit's `transform` measures the other.
Two intervals agree if the estimates differ by at most the root sum of squares of the half-widths
that face each other, which valid intervals do 90% of the time. In the case `authors`, a covariate
is assigned at random to presidents, so 10% of its intervals should exclude zero. The column
`new / fitted` is the slope of the other half's effects on the fitted ones.

The exit status is 1 if a row misses its target.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import zoo
from benchmarks.shared import Row, create_data_parser, print_table, select_frequent_words
from zoo.core.arrays import Floats
from zoo.data.corpus import Corpus
from zoo.data.covariates import Covariates
from zoo.results.fit import Fit

FORMULA, DAYS = "rating + bs(day, df=10)", list(range(30, 360, 60))
PERIOD_EDGES = list(range(1790, 2031, 20))
MIN_AGREEMENT, MIN_DETECTION_RATE, MAX_FALSE_POSITIVE_RATE = 0.85, 0.5, 0.15
AUTHOR_SIZES = {
    "30 equal": np.full(30, 20),
    "30 unequal": 150 // np.arange(1, 31),
    "10 equal": np.full(10, 60),
    "6 equal": np.full(6, 100),
}
FIT_OPTIONS: dict[str, Any] = {"method": "bootstrap", "threads": 1, "verbose": False}


def compare_intervals(fitted: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Return each cell's `agree` and `width`, for tables with `mean`, `lower` and `upper`."""
    mean, lower, upper = fitted[["mean", "lower", "upper"]].to_numpy().T
    new_mean, new_lower, new_upper = new[["mean", "lower", "upper"]].to_numpy().T
    tolerance = np.where(
        mean < new_mean,
        np.hypot(upper - mean, new_mean - new_lower),
        np.hypot(mean - lower, new_upper - new_mean),
    )
    cells = {"agree": np.abs(mean - new_mean) <= tolerance, "width": upper - lower}
    return pd.DataFrame(cells)[np.isfinite(new_lower)]


def regress_new_documents(fit: Fit, corpus: Corpus, contrasts: Floats) -> pd.DataFrame:
    """Return (contrast, term) combinations of `transform`'s regression, with HC1 intervals."""
    covariates = Covariates.from_record(fit.record, FORMULA)
    design = covariates.design.build_matrix(covariates.parse_documents(corpus, None)).toarray()
    theta, solver = fit.transform(corpus).to_numpy(), np.linalg.pinv(design)
    weights, degrees_of_freedom = contrasts @ solver, len(design) - design.shape[1]
    variances = weights**2 @ (theta - design @ (solver @ theta)) ** 2
    errors = np.sqrt(variances * len(design) / degrees_of_freedom).ravel()
    mean, half_width = (weights @ theta).ravel(), stats.t.ppf(0.95, degrees_of_freedom) * errors
    return pd.DataFrame({"mean": mean, "lower": mean - half_width, "upper": mean + half_width})


def compute_mean_rows(fit: Fit, name: str, values: list[Any]) -> Floats:
    """Return the (value, term) mean of the fitted design, with the covariate `name` set."""
    design, rows = Covariates.from_record(fit.record, FORMULA).design, []
    for value in values:
        table = design.table.copy()
        table.loc[:, name] = value
        rows.append(design.build_matrix(table).mean(axis=0))
    return np.array(rows)


def replicate_effects(corpus: Corpus, seed: int) -> Iterator[pd.DataFrame]:
    """Yield the cells of DMR's effects and expected shares, on one split of poliblog5k."""
    is_fitted = np.random.default_rng(seed).permutation(len(corpus)) % 2 == 0
    days = corpus.meta["day"].to_numpy()
    is_new = ~is_fitted & (days >= days[is_fitted].min()) & (days <= days[is_fitted].max())
    fit = zoo.DMR(k=15, covariates=FORMULA).fit(corpus.select(is_fitted), seed=seed, **FIT_OPTIONS)
    new = corpus.select(is_new)
    for name, effects in fit.effects().groupby("covariate"):
        rows = compute_mean_rows(fit, str(name), effects[["against", "at"]].iloc[0].tolist())
        measured = regress_new_documents(fit, new, np.diff(rows, axis=0))
        cells = compare_intervals(effects, measured)
        cells["new / fitted"] = np.polyfit(effects["mean"], measured["mean"], 1)[0]
        cells["exclude zero"] = (effects["lower"] * effects["upper"] > 0).to_numpy()
        yield cells.assign(measure=f"effects of {name}")
    for name, values in (("rating", ["Conservative", "Liberal"]), ("day", DAYS)):
        measured = regress_new_documents(fit, new, compute_mean_rows(fit, name, list(values)))
        cells = compare_intervals(fit.expected_shares({name: values}), measured)
        yield cells.assign(measure=f"expected shares by {name}")


def replicate_trends(corpus: Corpus, cluster_by: str | None, seed: int) -> Iterator[pd.DataFrame]:
    """Yield the cells of DTM's trajectories and of trends, on one split of sotu."""
    units = corpus.meta[cluster_by].to_numpy() if cluster_by else np.arange(len(corpus))
    is_fitted = np.random.default_rng(seed).permutation(units.max() + 1)[units] % 2 == 0
    fitted, new = corpus.select(is_fitted), corpus.select(~is_fitted)
    model = zoo.DTM(k=10, time="year", period=PERIOD_EDGES)
    fit = model.fit(fitted, seed=seed, cluster_by=cluster_by, **FIT_OPTIONS)
    trends, measured = (zoo.trends(fit, half, "year", PERIOD_EDGES) for half in (fitted, new))
    for name, table in (("trajectories", fit.trajectories()), ("trends", trends)):
        cells = compare_intervals(table, measured)
        yield cells.assign(measure=f"{name}, halves by {cluster_by or 'paragraph'}")


def assign_random_covariate(corpus: Corpus, case: str, seed: int) -> Iterator[pd.DataFrame]:
    """Yield the cells of a covariate that is assigned at random to presidents."""
    rng, rows, treated = np.random.default_rng(seed), [], []
    speeches = list(corpus.meta.groupby("president").indices.values())
    sizes = AUTHOR_SIZES[case]
    candidates = [indices for indices in speeches if len(indices) >= sizes.max()]
    arms = rng.permutation(len(sizes)) % 2
    for author, size, arm in zip(rng.permutation(len(candidates)), sizes, arms, strict=False):
        rows += rng.choice(candidates[author], size, replace=False).tolist()
        treated += [arm] * size
    sample = select_frequent_words(corpus.select(rows), 500)
    meta = {"president": sample.meta["president"].to_numpy(), "treated": treated}
    sample = Corpus.from_counts(sample.counts, sample.vocab, meta=meta)
    model = zoo.DMR(k=8, covariates="treated")
    effects = model.fit(sample, seed=seed, cluster_by="president", **FIT_OPTIONS).effects()
    cells = {
        "width": effects["upper"] - effects["lower"],
        "exclude zero": effects["lower"] * effects["upper"] > 0,
    }
    yield pd.DataFrame(cells).assign(measure=f"random covariate, {case} authors")


def run_cases(directory: Path, flags: Any) -> Iterator[pd.DataFrame]:
    """Yield the cells of each case in `flags.cases`."""
    seeds = range(1, flags.splits + 1)
    if "effects" in flags.cases:
        files = directory / "poliblog5k"
        corpus = zoo.read(
            files / "poliblog5k.ldac.gz", vocab=files / "vocab.txt", meta=files / "meta.csv"
        )
        for seed in seeds:
            yield from replicate_effects(corpus, seed)
    if {"trends", "authors"}.isdisjoint(flags.cases):
        return
    corpus = zoo.read(directory / "sotu" / "paragraphs.csv.gz", text="text")
    corpus = select_frequent_words(corpus, 2000)
    if "trends" in flags.cases:
        for seed in seeds:
            yield from replicate_trends(corpus, None, seed)
            yield from replicate_trends(corpus, "address", seed)
    if "authors" in flags.cases:
        for case in AUTHOR_SIZES:
            for seed in range(1, flags.assignments + 1):
                yield from assign_random_covariate(corpus, case, seed)


def summarise_cells(measure: str, cells: pd.DataFrame) -> Row:
    """Return a measure's rates, its median width, and whether it meets its targets."""
    rates = cells.reindex(columns=["agree", "exclude zero", "new / fitted"]).astype(float).mean()
    is_met = rates["agree"] >= MIN_AGREEMENT
    if measure == "effects of rating":
        is_met &= rates["exclude zero"] >= MIN_DETECTION_RATE
    elif measure.startswith("random"):
        is_met = rates["exclude zero"] <= MAX_FALSE_POSITIVE_RATE
    is_met &= cells["width"].notna().all()
    summary = {"median width": cells["width"].median(), "target met": bool(is_met)}
    return {"measure": measure, "intervals": len(cells), **dict(rates), **summary}


if __name__ == "__main__":
    parser, cases = create_data_parser(__doc__), ["effects", "trends", "authors"]
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    parser.add_argument("--splits", type=int, default=5, help="of each corpus")
    parser.add_argument("--assignments", type=int, default=25, help="of the random covariate")
    arguments = parser.parse_args()
    groups = pd.concat(run_cases(arguments.data, arguments)).groupby("measure", sort=False)
    table = [summarise_cells(str(measure), cells) for measure, cells in groups]
    print_table(table)
    sys.exit(not all(row["target met"] for row in table))
