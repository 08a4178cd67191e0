"""Executing a study's runs, in processes or on a cluster, and caching their results."""

import json
import warnings
from collections.abc import Generator
from concurrent.futures import BrokenExecutor, as_completed, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from zoo.core import progress
from zoo.core.errors import ZooError, ZooWarning
from zoo.core.files import replace_atomically
from zoo.inference.fitting import fit_model
from zoo.inference.planning import Options
from zoo.inference.workers import create_executor
from zoo.studies.cases import Case
from zoo.studies.ranks import compute_ranks
from zoo.studies.scores import score_fit

# The order of a sum depends on the threads of a linear algebra library. Dask sets these too.
SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"
)
IDLE_TIMEOUT_SECONDS = 10  # after which the worker of a killed study exits
WORKER_DEATH_MESSAGE = "The worker process terminated. It may have run out of memory."


class RunResult(TypedDict, total=False):
    """The outcome of a run, as it is cached: either `failure`, or all the other keys."""

    scores: list[dict[str, Any]]  # from `score_fit`
    ranks: dict[str, float]  # from `compute_ranks`, or empty
    facts: dict[str, Any]  # the duration and the convergence diagnostics
    failure: str


@dataclass(frozen=True)
class Run:
    """One replicate of a case.

    Attributes
    ----------
    case : Case
    seed : int
        Of both the corpus and the fit.
    cache_path : Path or None
        The JSON file for its result.
    """

    case: Case
    seed: int
    cache_path: Path | None = None


def execute_run(run: Run) -> RunResult:
    """Simulate, fit and score `run`. Any exception becomes the result's `failure`."""
    case = run.case
    try:
        with warnings.catch_warnings(action="ignore", category=ZooWarning):
            sample, corpus, model = case.build_replicate(run.seed)
            options = Options(seed=run.seed, threads=1, verbose=False, **case.options)
            fit = fit_model(model, corpus, case.method, options)
            diagnostics = fit.diagnostics
            return {
                "scores": score_fit(fit, sample, corpus, case.model == case.simulator),
                "ranks": compute_ranks(fit, sample, corpus) if case.computes_ranks else {},
                "facts": {
                    "seconds": fit.run["seconds"],
                    "reliable": bool(diagnostics.reliable),
                    "rhat": diagnostics.rhat,
                    "ess": diagnostics.ess,
                    "divergences": diagnostics.divergences,
                },
            }
    except Exception as error:
        prefix = "" if isinstance(error, ZooError) else f"{type(error).__name__}: "
        return {"failure": f"{prefix}{error}"}


def read_cached_result(run: Run) -> RunResult | None:
    """Return the result in `run.cache_path`, or None if that file is absent or damaged."""
    try:
        result: Any = json.loads(run.cache_path.read_bytes()) if run.cache_path else None
    except OSError, ValueError:
        return None
    is_complete = isinstance(result, dict) and {"scores", "ranks", "facts"} <= result.keys()
    return result if is_complete else None


def execute_runs(runs: list[Run], threads: int, cluster: Any, verbose: bool) -> list[RunResult]:
    """Return the results of `runs` in order, and cache each as it finishes.

    A failure is not cached, because its cause may be transient.

    Parameters
    ----------
    runs : list of Run
    threads : int
        The number of worker processes, if `cluster` is None.
    cluster : Dask client, cluster or address, or None
    verbose : bool
        Whether to show a progress bar.
    """
    results: list[RunResult] = [{}] * len(runs)
    completions = (
        _execute_in_processes(runs, threads)
        if cluster is None
        else _execute_on_cluster(runs, cluster)
    )
    with (
        closing(completions),
        progress.create_progress_bar("Fits", len(runs), verbose and bool(runs), " fits") as bar,
    ):
        for index, result in completions:
            results[index] = result
            if (cache_path := runs[index].cache_path) and "failure" not in result:
                with replace_atomically(cache_path) as staged_path:
                    staged_path.write_text(json.dumps(result))
            bar.update()
    return results


def _execute_in_processes(runs: list[Run], threads: int) -> Generator[tuple[int, RunResult]]:
    """Each worker is a separate pool, so that its termination fails only one run."""
    from loky import ProcessPoolExecutor

    pending = list(enumerate(runs))[::-1]
    idle_pools: list[Any] = []
    active: dict[Any, tuple[int, Any]] = {}  # future: (run index, pool)
    try:
        while pending or active:
            while pending and len(active) < threads:
                pool = (
                    idle_pools.pop()
                    if idle_pools
                    else ProcessPoolExecutor(
                        1, timeout=IDLE_TIMEOUT_SECONDS, env=SINGLE_THREAD_ENVIRONMENT
                    )
                )
                index, run = pending.pop()
                active[pool.submit(execute_run, run)] = index, pool
            for future in wait(active, return_when="FIRST_COMPLETED").done:
                index, pool = active.pop(future)
                if isinstance(future.exception(), BrokenExecutor):
                    yield index, {"failure": WORKER_DEATH_MESSAGE}
                else:
                    idle_pools.append(pool)
                    yield index, future.result()
    finally:
        for _, pool in active.values():
            pool.shutdown(kill_workers=True)
        for pool in idle_pools:
            pool.shutdown()


def _execute_on_cluster(runs: list[Run], cluster: Any) -> Generator[tuple[int, RunResult]]:
    with create_executor(1, cluster) as executor, ExitStack() as cleanup:
        from distributed import KilledWorker

        indices = {executor.submit(execute_run, run): index for index, run in enumerate(runs)}
        cleanup.callback(lambda: [future.cancel() for future in indices])
        for future in as_completed(indices):
            is_killed = isinstance(future.exception(), KilledWorker)
            yield (
                indices[future],
                {"failure": WORKER_DEATH_MESSAGE} if is_killed else future.result(),
            )
