"""Compile time and gradient time of our Stan builds, beside those of plain make with GCC.

Both use the same options. The reference has every instantiation and no precompiled header.
"""

import argparse
import os
import resource
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from cmdstanpy import write_stan_json

import simulate
import zoo
from zoo import models
from zoo.inference.stan import build, toolchain
from zoo.inference.stan.sources import StanSource

REPEATS = 25
SAMPLER_ARGUMENTS = "sample num_warmup=0 num_samples=5 adapt engaged=0 algorithm=hmc stepsize=0.01"


def measure_cpu_seconds(job: Callable[[], object]) -> float:
    """Return the user and system time of the child processes that `job` runs."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    job()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compile_ours(name: str, directory: Path) -> float:
    """Compile a model into `directory`, and return the CPU seconds."""
    source = StanSource.read(models.find_model_class(name).program())
    arguments = toolchain.install_private_toolchain(), source, True, directory / name, directory
    return measure_cpu_seconds(partial(build.compile_program, *arguments))


def compile_reference(name: str, directory: Path) -> float:
    with (
        patch.object(toolchain, "COMPILER_PATTERNS", ["*-conda-*-c++"]),
        patch.object(build, "prune_instantiations", str),
    ):
        return compile_ours(name, directory)


def measure_gradient_seconds(executable: Path, data: Path) -> float:
    """Return the CPU seconds of a short NUTS run, divided by its leapfrog steps."""
    output = data.with_name("output.csv")
    command = [executable, *SAMPLER_ARGUMENTS.split(), "engine=nuts", "max_depth=7", "init=0"]
    command += ["random", "seed=1", "data", f"file={data}", "output", f"file={output}"]
    environment = os.environ | {"MALLOC_TOP_PAD_": str(2**28), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
    run = partial(subprocess.run, command, check=True, capture_output=True, env=environment)
    seconds = measure_cpu_seconds(run)
    return seconds / pd.read_csv(output, comment="#", usecols=["n_leapfrog__"]).to_numpy().sum()


def compare_gradients(name: str, executables: list[Path], directory: Path) -> np.ndarray:
    """Return the median of each executable's gradient time over the last's, on the demo."""
    sample, data = simulate.find_simulator(name).simulate(1), directory / "data.json"
    write_stan_json(
        str(data), models.find_model_class(name)(**sample.settings).stan_data(zoo.corpus_of(sample))
    )
    runs = [[measure_gradient_seconds(each, data) for each in executables] for _ in range(REPEATS)]
    return np.median([np.divide(run, run[-1]) for run in runs], axis=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["lda", "dtm", "dmr"])
    names = parser.parse_args().models
    print("| Program | CPU seconds | Reference | Ratio | Gradient time over the reference's |")
    print("|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory)
        for index, name in enumerate([names[0], *names]):
            seconds = compile_ours(name, root / "ours"), compile_reference(name, root / "reference")
            label, gradient_ratio = f"{name}, with CmdStan's own files", ""
            if index:
                executables = [root / "ours" / name, root / "reference" / name]
                label, gradient_ratio = name, f"{compare_gradients(name, executables, root)[0]:.2f}"
            cells = label, *map(round, seconds), f"{seconds[0] / seconds[1]:.2f}", gradient_ratio
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
