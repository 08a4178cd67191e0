"""Running a study: plan its cases, reuse cached runs, execute the rest and tabulate them."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from zoo.core.errors import InputError, ZooWarning, require_integer
from zoo.core.files import FilePath, require_directory
from zoo.core.progress import format_duration, log_status
from zoo.inference.bootstrap.run import find_clusters
from zoo.inference.fitting import plan_job
from zoo.inference.planning import Options, count_cores
from zoo.inference.registry import METHODS
from zoo.inference.selection import select_fastest_method
from zoo.io.spreadsheets import write_csv
from zoo.models._base import Model
from zoo.studies.cases import Case, build_cases
from zoo.studies.fingerprints import fingerprint_cases
from zoo.studies.runs import Run, RunResult, execute_runs, read_cached_result
from zoo.studies.table import Study

MAX_RUNS = 1_000_000
OUTPUT_FILE_NAMES = "results.csv", "runs.csv", "ranks.csv", "results.png", "ranks.png"
CACHE_DIRECTORY = "finished"  # its presence also marks the parent as a study's output


@dataclass(frozen=True)
class StudyOptions:
    """The execution options of `study`. Only `replicates` and `seed` affect the results."""

    replicates: int = 20
    seed: int = 1
    out: FilePath | None = None
    threads: int | None = None
    cluster: Any = None
    verbose: bool = True

    def __post_init__(self) -> None:
        require_integer("replicates", self.replicates, 1, MAX_RUNS)
        require_integer("seed", self.seed, 0, 2**32 - self.replicates)
        Options(threads=self.threads)
        if self.out is not None:
            require_directory(self.out)
            existing = [
                path for name in OUTPUT_FILE_NAMES if (path := Path(self.out, name)).exists()
            ]
            if existing and not Path(self.out, CACHE_DIRECTORY).is_dir():
                raise InputError(
                    f"{existing[0]} is not from a study. Set out to another directory."
                )

    @classmethod
    def pop_from(cls, keywords: dict[str, Any], **defaults: Any) -> StudyOptions:
        """Build an instance from the matching items of `keywords`, and remove those items."""
        names = [name for name in cls.__dataclass_fields__ if name in keywords]
        return cls(**defaults | {name: keywords.pop(name) for name in names})


def study(
    model: Any,
    method: Any = None,
    *,
    simulator: Any = None,
    preset: str | None = None,
    true_priors: bool = False,
    draw_hyperparameters: bool = False,
    **grid: Any,
) -> Study:
    """Simulate and fit every combination of the arguments, each of which is a value or a list.

    Parameters
    ----------
    model : str, class or Path
        A built-in model's name, or the class or .py file of a user's model.
    method : str, optional
        By default, the one that `Model.fit` selects.
    simulator : str, class or Path, optional
        The model to simulate from, if it is not `model`.
    preset : str, optional
        A named set of the simulator's sizes. This takes one value.
    true_priors : bool
        Whether each fit receives the priors from which its true values were drawn.
    draw_hyperparameters : bool
        Whether each corpus has its own alpha and beta, from the model's hyperpriors, which the
        fit learns. A value in `grid` stays fixed.
    **grid
        Sizes (docs, length, words, k, ...), model settings and options of `Model.fit`. A setting
        goes to both the simulator and the model, or with the prefix `fit_` to the model alone.
        The bootstrap's count of half-samples is `fit_replicates`.
        These take one value: replicates, seed, out (a directory, from which a study resumes),
        threads, cluster and verbose.

    Returns
    -------
    Study
    """
    options = StudyOptions.pop_from(grid)
    cases = build_cases(model, method, simulator, preset, true_priors, grid)
    if draw_hyperparameters:
        cases = [case.add_hyperparameters(options.seed) for case in cases]
    return run_cases(cases, options)[0]


def run_cases(cases: list[Case], options: StudyOptions) -> tuple[Study, list[RunResult]]:
    """Run every case with the same seeds, so that methods and models receive the same corpora.

    Returns
    -------
    study : Study
    results : list of RunResult
        Ordered by seed, and then by case.
    """
    seeds = range(options.seed, options.seed + options.replicates)
    if len(cases) * len(seeds) > MAX_RUNS:
        raise InputError(f"A study is limited to {MAX_RUNS:,} fits.")
    plans = [_plan_case(case, options.seed) for case in cases]
    cases = [case for case, *_ in plans]
    cache_directory = None if options.out is None else Path(options.out, CACHE_DIRECTORY)
    runs = _build_runs(cases, seeds, cache_directory)
    cached_results = [read_cached_result(run) for run in runs]
    pending_indices = [index for index, result in enumerate(cached_results) if result is None]
    pending = [runs[index] for index in pending_indices]
    if options.verbose and pending:
        duration = format_duration(sum(plans[index % len(plans)][1] for index in pending_indices))
        log_status(
            f"{len(pending):,} of {len(runs):,} fits to run, in about {duration} of processor time."
        )
    if options.cluster is None:  # once and in this process, where an error can be reported
        for case_index in {index % len(plans) for index in pending_indices}:
            case, _, model = plans[case_index]
            METHODS[str(case.method)].prepare_model(model)
    if cache_directory:
        cache_directory.mkdir(parents=True, exist_ok=True)
    threads = options.threads or count_cores()
    new_results = iter(execute_runs(pending, threads, options.cluster, options.verbose))
    results = [result or next(new_results) for result in cached_results]
    study = Study.from_results(
        [
            (case.labels, dict(zip(seeds, results[index :: len(cases)], strict=True)))
            for index, case in enumerate(cases)
        ]
    )
    if options.out is not None:
        write_csv(study.runs, Path(options.out, "runs.csv"))
        write_csv(study.table, Path(options.out, "results.csv"))
    if study.failure_summary:
        warnings.warn(study.failure_summary, ZooWarning, stacklevel=3)
    return study, results


def _build_runs(cases: list[Case], seeds: range, cache_directory: Path | None) -> list[Run]:
    """Ordered by seed, so that an interrupted study has replicates of every case."""
    if cache_directory is None:
        return [Run(case, seed) for seed in seeds for case in cases]
    fingerprints = fingerprint_cases(cases)
    return [
        Run(case, seed, cache_directory / f"{fingerprint}-{seed}.json")
        for seed in seeds
        for case, fingerprint in zip(cases, fingerprints, strict=True)
    ]


def _plan_case(case: Case, seed: int) -> tuple[Case, float, Model]:
    """Return `case` with one method for all its replicates, the seconds of each, and a model.

    An invalid setting raises InputError here. A corpus that cannot be fitted becomes a failed run.
    """
    _, corpus, model = case.build_replicate(seed)
    if (cluster_by := case.options.get("cluster_by")) is not None:
        find_clusters(corpus, cluster_by)
    method, seconds = case.method or select_fastest_method(model).name, 0.0
    with suppress(InputError):
        job = plan_job(model, corpus, case.method, Options(threads=1, **case.options))
        method, seconds = job.method.name, job.resources.seconds
    return replace(case, method=method, labels=case.labels | {"method": method}), seconds, model
