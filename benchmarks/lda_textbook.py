"""Our LDA against the textbook Stan program, on simulated corpora with the priors fixed."""

import argparse
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from cmdstanpy import CmdStanModel

import zoo
from benchmarks.peers import fit_tomotopy_lda
from benchmarks.shared import Row, compute_topic_error, print_table, time_call, warm_up_model
from examples.textbook_lda import TextbookLDA
from simulate import lda
from simulate._sample import Sample
from zoo.core.arrays import Floats
from zoo.inference.stan.programs import get_executable

logging.getLogger("cmdstanpy").disabled = True
SEEDS = 1, 2, 3


class Case:
    """One simulated corpus, with our LDA and the textbook program ready to fit it."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.truth = sample, sample.truth["phi"]
        self.corpus = zoo.Corpus.from_counts(sample.counts)
        self.model = zoo.LDA(**sample.settings, **sample.priors)
        self.data = self.corpus.tokens() | sample.priors | {"K": self.model.k}
        program = get_executable(TextbookLDA.program(), optimised=False)
        self.textbook = CmdStanModel(exe_file=program)
        warm_up_model(self.model, self.corpus)

    def fit_model(self, method: str, **options: Any) -> Any:
        """Fit our LDA by `method`."""
        return self.model.fit(self.corpus, method, verbose=False, **options)

    def build_row(self, label: str, phi: Floats, seconds: float) -> Row:
        """Return a table row with the error of the (topic, word) estimate `phi`."""
        return {"program": label, "seconds": seconds, "error": compute_topic_error(phi, self.truth)}


def compute_ess(phi: Floats) -> float:
    """Return the 5th percentile of bulk ESS over the cells of (chain, draw, topic, word) draws."""
    return float(np.percentile(array_stats.ess(phi.astype(float), chain_axis=0, draw_axis=1), 5))


def measure_step_seconds(case: Case) -> tuple[float, Floats]:
    """Return the textbook's seconds for each leapfrog step, and ten iterations' step counts."""
    options: dict[str, Any] = {"iter_warmup": 6, "iter_sampling": 4, "save_warmup": True}
    run = case.textbook.sample(case.data, chains=1, seed=1, show_progress=False, **options)
    steps = run.draws(inc_warmup=True)[:, 0, run.column_names.index("n_leapfrog__")]
    total = re.search(r"([\d.]+) seconds \(Total\)", Path(run.csv_files[0]).read_text())
    return float(total[1]) / steps.sum() if total else np.nan, steps


def save_baseline(case: Case, path: Path) -> None:
    """Save the draws of phi and the total leapfrog steps of vectorised_lda.stan."""
    program = get_executable(Path(__file__).with_name("vectorised_lda.stan"), optimised=False)
    options: dict[str, Any] = {"iter_warmup": 500, "iter_sampling": 500, "save_warmup": True}
    run = CmdStanModel(exe_file=program).sample(
        case.data | {"Counts": case.corpus.counts.toarray()}, chains=1, seed=1, **options
    )
    steps = run.draws(inc_warmup=True)[:, 0, run.column_names.index("n_leapfrog__")]
    np.savez(path, phi=run.stan_variable("phi"), steps=steps.sum())


def compare_nuts(baseline_path: Path) -> None:
    """Compare NUTS, with one chain on one core.

    The textbook's seconds are extrapolated, as its time for each step times the steps of the run
    that `baseline_path` caches. Ours include the warm start, the warm-up and reading the output.
    """
    case = Case(lda.simulate(1))
    if not baseline_path.exists():
        save_baseline(case, baseline_path)
    saved, (step_seconds, _) = np.load(baseline_path), measure_step_seconds(case)
    print(f"Textbook: {saved['steps']:,.0f} steps of {step_seconds * 1000:.2f} ms.")
    runs = [("textbook", saved["phi"][None], step_seconds * float(saved["steps"]))]
    for seed in SEEDS:
        fit = case.fit_model("nuts", seed=seed, chains=1, threads=1, time_budget=0)
        runs.append((f"ours, seed {seed}", fit.posterior["phi"].values, fit.run["seconds"]))
    rows = [
        case.build_row(name, phi[0].mean(0), s) | {"ESS": compute_ess(phi)} for name, phi, s in runs
    ]
    for row in rows:
        row["ESS per second"] = row["ESS"] / row["seconds"]
        row["ratio"] = row["ESS per second"] / rows[0]["ESS per second"]
    print_table(rows)
    fit = case.fit_model("nuts")
    cells = [draws.values.astype(float) for draws in (fit.posterior.phi, fit.posterior.theta)]
    rhat = max(array_stats.rhat(draws, chain_axis=0, draw_axis=1).max() for draws in cells)
    print(
        f"Four chains: {fit.run['seconds']:.1f} s, R-hat over every cell {rhat:.3f}, "
        f"{fit.diagnostics.divergences} divergences."
    )


def compare_advi() -> None:
    """Compare ADVI on one core, with Stan's defaults for the textbook. Ours is a whole `fit`."""
    rows = []
    for seed in SEEDS:
        case = Case(lda.simulate(seed))
        rows += [{"corpus": seed} | row for row in _measure_advi(case)]
        fit = case.fit_model("nuts")
        rows.append(
            {"corpus": seed} | case.build_row("ours, NUTS", fit.mean("phi"), fit.run["seconds"])
        )
    print_table(rows)


def _measure_advi(case: Case, **limits: int) -> list[Row]:
    options: dict[str, Any] = {"seed": 1, "require_converged": False, "draws": 200, **limits}
    result, textbook_seconds = time_call(lambda: case.textbook.variational(case.data, **options))
    fit, our_seconds = time_call(lambda: case.fit_model("advi", threads=1))
    priors = case.sample.priors["alpha"], case.sample.priors["beta"]
    phi, _, gibbs_seconds = fit_tomotopy_lda(
        case.corpus.counts, case.model.k, *priors, learn_alpha=False
    )
    return [
        case.build_row("textbook, ADVI", result.stan_variable("phi").mean(0), textbook_seconds),
        case.build_row("ours, ADVI", fit.mean("phi"), our_seconds)
        | {"ratio": textbook_seconds / our_seconds},
        case.build_row("tomotopy", phi, gibbs_seconds),
    ]


def compare_sparse() -> None:
    """Compare on a sparse corpus, with truncated textbook runs.

    The textbook's ADVI stops at 1,000 iterations, and its NUTS time is extrapolated from ten.
    """
    preset: Any = lda.PRESETS["sparse"]
    case = Case(lda.simulate(1, **preset))
    rows = _measure_advi(case, iter=1000)
    fit = case.fit_model("nuts", chains=1, threads=1, draws=200)
    rows.append(case.build_row("ours, NUTS", fit.mean("phi"), fit.run["seconds"]))
    print_table(rows)
    print(
        f"Ours: ESS {compute_ess(fit.posterior['phi'].values):.0f}. {fit.diagnostics}", flush=True
    )
    step_seconds, steps = measure_step_seconds(case)
    iterations = fit.run["warmup"] + fit.run["draws"] * fit.run["thin"]
    seconds = step_seconds * steps[-4:].mean() * iterations
    print(f"Textbook NUTS, {iterations} iterations: {seconds:,.0f} s, extrapolated.")
    print(f"Textbook: {step_seconds * 1000:.1f} ms per step, steps by iteration {steps.tolist()}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["nuts", "advi", "sparse"])
    parser.add_argument(
        "--baseline",
        type=Path,
        default=Path("textbook_nuts.npz"),
        help="caches the baseline's NUTS run, which takes minutes",
    )
    flags = parser.parse_args()
    cases: dict[str, Callable[[], None]] = {
        "nuts": lambda: compare_nuts(flags.baseline),
        "advi": compare_advi,
        "sparse": compare_sparse,
    }
    cases[flags.case]()
