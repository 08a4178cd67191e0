"""Seconds and peak memory of every step, for each model and method, as a Markdown table.

`small` is a model's small preset. `large` has ten times its demo's documents and words. Each row
runs in a new process, and `command` is the whole of `python -m zoo.fit` with --out and --report.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import simulate
import zoo
from benchmarks.shared import time_call
from simulate._flags import get_default_arguments
from zoo import models
from zoo.inference.selection import select_fastest_method

SEED = 77  # not used for tuning
STEPS = "read", "fit", "transform", "predict", "score", "save", "load", "report"


def get_fastest_method_name(model_class: Any) -> str:
    """Return the name of the fastest method of `model_class`."""
    return select_fastest_method(model_class).name


def simulate_sample(name: str, size: str) -> Any:
    """Return a simulated sample of the size "small" or "large"."""
    simulator = simulate.find_simulator(name)
    large_sizes = {axis: 10 * get_default_arguments(simulator)[axis] for axis in ("docs", "words")}
    return simulator.simulate(
        SEED, **simulator.PRESETS["small"] if size == "small" else large_sizes
    )


def measure_steps(name: str, size: str, method: str, directory: Path) -> dict[str, float]:
    """Return the seconds of each step, and the peak memory in GB.

    An untimed pass over a small corpus first loads the libraries and Numba's cache.
    """
    model_class = models.find_model_class(name)
    _time_steps(
        simulate_sample(name, "small"),
        model_class,
        get_fastest_method_name(model_class) if method == "nuts" else method,
        directory,
    )
    seconds = _time_steps(simulate_sample(name, size), model_class, method, directory)
    peaks = (
        resource.getrusage(usage_target).ru_maxrss
        for usage_target in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return seconds | {"GB": max(peaks) / 1e6}


def _time_steps(sample: Any, model_class: Any, method: str, directory: Path) -> dict[str, float]:
    seconds: dict[str, float] = {}

    def time_step(label: str, function: Any) -> Any:
        result, seconds[label] = time_call(function)
        return result

    sample.write(directory)
    files: dict[str, Any] = {
        "vocab": directory / "vocab.txt",
        "meta": directory / "meta.csv" if sample.meta else None,
    }
    corpus = time_step(
        "read", lambda: zoo.read(directory / "corpus.ldac", group=sample.group, **files)
    )
    fit = time_step(
        "fit", lambda: model_class(**sample.settings).fit(corpus, method, verbose=False)
    )
    time_step("transform", lambda: fit.transform(corpus))
    time_step("predict", lambda: fit.predict(corpus))
    time_step("score", lambda: zoo.perplexity(fit, corpus.select(slice(1, None))))
    time_step("save", lambda: fit.save(directory / "fit.nc"))
    time_step("load", lambda: zoo.load(directory / "fit.nc"))
    time_step("report", lambda: zoo.write_report(fit, corpus, directory / "page.html"))
    return seconds


def time_command(name: str, size: str, method: str, directory: Path) -> float:
    """Return the seconds of `python -m zoo.fit` on the sample that is in `directory`."""
    sample = simulate_sample(name, size)
    flags = ["--data", "corpus.ldac", "--vocab", "vocab.txt"]
    flags += ["--out", "fit.nc", "--report", "page.html"]
    flags += ["--meta", "meta.csv"] * bool(sample.meta)
    flags += ["--group", sample.group] * bool(sample.group)
    for setting, value in sample.settings.items():
        flags += [f"--{setting}", str(next(directory.glob(f"{setting}.*"), value))]
    command = [sys.executable, "-m", "zoo.fit", name, f"--{method}", *flags]
    return time_call(
        lambda: subprocess.run(command, cwd=directory, check=True, capture_output=True)
    )[1]


def measure_row(name: str, size: str, method: str, includes_command: bool) -> str:
    """Measure one model and method in a new process, and return a Markdown table row."""
    with tempfile.TemporaryDirectory() as directory:
        command = [sys.executable, "-m", __spec__.name, "--one", name, size, method, directory]
        measurements = json.loads(
            subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        )
        command_seconds = (
            f"{time_command(name, size, method, Path(directory)):.1f}" if includes_command else ""
        )
    cells = [f"{measurements[step]:.2f}" for step in (*STEPS, "GB")]
    return " | ".join(
        [
            "",
            models.find_model_class(name).__name__,
            size,
            f"`{method}`",
            *cells,
            command_seconds,
            "",
        ]
    ).strip()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=models.list_model_names())
    parser.add_argument("--size", nargs="+", default=["small", "large"])
    parser.add_argument("--method", nargs="+", help="default: all, except NUTS on the large size")
    parser.add_argument("--one", nargs=4, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.one:
        name, size, method, directory = flags.one
        print(json.dumps(measure_steps(name, size, method, Path(directory))))
        sys.exit()
    headers = "Model", "Size", "Method", *STEPS, "GB", "command"
    print(f"| {' | '.join(headers)} |", "|---" * len(headers) + "|", sep="\n")
    for name in flags.models:
        model_class = models.find_model_class(name)
        for size in flags.size:
            default_methods = [
                method for method in model_class.methods if (method, size) != ("nuts", "large")
            ]
            for method in flags.method or default_methods:
                if method in model_class.methods:
                    print(
                        measure_row(
                            name, size, method, method == get_fastest_method_name(model_class)
                        ),
                        flush=True,
                    )
