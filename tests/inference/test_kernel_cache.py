"""The kernels' cache in a read-only installation.

A regular file stands in for each read-only directory, because root ignores permission bits.
"""

import os
import subprocess
import sys

import pytest

from tests.corpora import ROOT

PROBE_MODULE = """
from zoo.numerics.kernels.lanes import kernel

@kernel
def add_one(value):
    return value + 1

@kernel
def add_two(value):
    return add_one(value) + 1
"""


def run_probe(directory, cache_directory):
    """Run a process that prints a kernel's result and its number of cache hits."""
    (directory / "probe.py").write_text(PROBE_MODULE)
    (directory / "home").touch()
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))
    }
    environment |= {"HOME": str(directory / "home"), "ZOO_CACHE": str(cache_directory)}
    environment["PYTHONPATH"] = str(ROOT)
    code = "from probe import add_two; print(add_two(1), len(add_two.stats.cache_hits))"
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_read_only_installation_caches_kernels_in_zoo_cache(tmp_path):
    (tmp_path / "__pycache__").touch()
    results = [run_probe(tmp_path, tmp_path / "cache") for _ in range(2)]
    assert [(result.stdout, result.stderr) for result in results] == [("3 0\n", ""), ("3 1\n", "")]
    assert list((tmp_path / "cache" / "kernels").rglob("*add_two*.nbc"))


def test_kernels_run_uncached_if_no_directory_is_writable(tmp_path):
    (tmp_path / "__pycache__").touch()
    result = run_probe(tmp_path, tmp_path / "home" / "cache")
    assert result.stdout == "3 0\n"
    assert result.stderr.count("Set ZOO_CACHE") == 1


def test_writable_installation_caches_kernels_beside_their_source(tmp_path):
    assert run_probe(tmp_path, tmp_path / "cache").stdout == "3 0\n"
    assert list((tmp_path / "__pycache__").glob("*add_two*.nbc"))
    assert not (tmp_path / "cache").exists()
