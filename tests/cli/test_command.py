"""The commands as subprocesses: output, exit status, help and interruption."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import zoo
from tests.corpora import FISH, ROOT, TREES, run_command


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "my 텍스트.csv"
    path.write_text("\n".join(["body", *[TREES, FISH] * 6]))
    return path


@pytest.mark.slow
def test_printed_top_words_equal_those_of_the_saved_fit(table, tmp_path):
    out = tmp_path / "fit.nc"
    result = run_command(
        "lda", "--data", table, "--text", "body", "-k", 2, "--top", 3, "--out", out
    )
    assert result.returncode == 0, result.stderr
    assert "LDA by GIBBS" in result.stdout and "Dropped no words" in result.stderr
    for topic, words in zoo.load(out).top_words(3).groupby("topic").word:
        assert any(
            line.split()[0] == str(topic) and line.split()[2:] == words.tolist()
            for line in result.stdout.splitlines()
            if line
        )


@pytest.mark.stan
def test_insufficient_data_fails_recovery_and_writes_the_plot(tmp_path):
    result = run_command(
        "lda", "--advi", "--preset", "short", "--json", "--plot", tmp_path / "r.png"
    )
    assert result.returncode == 1
    recovery = json.loads(result.stdout)["recovery"]
    assert recovery["thin_data"] and "too thin" in recovery["verdict"]
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nope"], "no model 'nope'"),
        (["lda", "--data", "missing.csv"], "Cannot read missing.csv"),
        (["lda", "--text", "body"], "--text requires --data"),
        (["lda", "--data", "x", "--docs", "5"], "--docs applies to simulated data"),
        (["lda", "-k", "0"], "k must be above 0"),
        (["lda", "--docs", "999999999999"], "limited to"),
        (["lda", "--stream"], "--stream requires --data"),
        (
            ["lda", "--data", "x", "--update", "y", "-k", "3"],
            "--k cannot be combined with --update",
        ),
        (["gap", "--gibbs"], "unrecognized arguments"),
        (["lda", "--out", "no/such/fit.nc"], "does not exist"),
        (["lda", "--data", "README.md", "--out", "./README.md"], "another option names that file"),
    ],
)
def test_bad_input_exits_2_without_a_traceback(arguments, cause):
    result = run_command(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr and "Traceback" not in result.stderr


def test_simulator_does_not_overwrite_by_default(tmp_path):
    (tmp_path / "vocab.txt").write_text("mine")
    assert run_command("lda", "--out", tmp_path, module="simulate").returncode == 2
    assert (tmp_path / "vocab.txt").read_text() == "mine"


def test_import_and_help_load_no_numerical_library():
    code = "import sys, zoo.fit\ntry: zoo.fit.main(['--help'])\nfinally: print(*sys.modules)"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert "zoo.fit" in result.stdout.split()
    assert not {"numpy", "numba", "pandas", "cmdstanpy"} & set(result.stdout.split())


@pytest.mark.parametrize("command", ["fit dctm", "recover lda", "compare"])
@pytest.mark.slow
def test_model_help_loads_no_inference_or_plotting_library(command):
    name, *models = command.split()
    result = run_command(
        *models, "--help", module=f"zoo.{name}", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    imported_modules = {line.rpartition("| ")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "pandas" in imported_modules
    assert not {"numba", "xarray", "scipy.optimize", "cmdstanpy", "matplotlib"} & imported_modules


@pytest.mark.stan
@pytest.mark.usefixtures("two_theme_fit")  # so that the program is compiled
def test_sigint_leaves_no_process_and_no_temporary_file(tmp_path):
    arguments = [
        sys.executable,
        "-m",
        "zoo.fit",
        "lda",
        "--nuts",
        "--threads",
        "2",
        "--draws",
        "5000",
    ]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        arguments,
        cwd=ROOT,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while len(list(tmp_path.rglob("*.csv"))) < 2:
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)  # to Python alone, as a notebook sends it
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    command_lines = (
        " ".join(entry.info["cmdline"] or []) for entry in psutil.process_iter(["cmdline"])
    )
    assert not [line for line in command_lines if str(tmp_path) in line]
    assert not list(tmp_path.iterdir())
