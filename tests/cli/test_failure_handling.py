"""Corrupt input, a full disk or a killed process gives an error and damages no existing file."""

import os
import resource
import signal
import subprocess
import sys

import pytest

import zoo
from tests.corpora import ROOT, run_command

SAVED_FIT_PATH = ROOT / "tests" / "data" / "format_1.nc"


@pytest.mark.slow
def test_parsers_handle_fuzzed_input():
    result = run_command(40, module="tests.fuzz")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("last_line", ["1 1 4\0\n", "1 1 0.37\n", "1 1 4,5\n", "1 1 1.000.000\n"])
def test_matrix_market_rejects_partly_numeric_cells(tmp_path, last_line):
    header = "%%MatrixMarket matrix coordinate integer general\n% by José\n2 3 1\n"
    (tmp_path / "a.mtx").write_text(f"{header}1 1 4 ", "utf-8")
    assert zoo.read(tmp_path / "a.mtx").counts.sum() == 4
    (tmp_path / "a.mtx").write_text(header + last_line, "utf-8")
    with pytest.raises(zoo.InputError, match="must be numbers|0.37"):
        zoo.read(tmp_path / "a.mtx")


@pytest.mark.parametrize("fraction", [0, 0.001, 0.1, 0.5, 0.999])
def test_truncated_fit_is_rejected(tmp_path, fraction):
    content = SAVED_FIT_PATH.read_bytes()
    (tmp_path / "fit.nc").write_bytes(content[: int(fraction * len(content))])
    with pytest.raises(zoo.InputError, match="not a saved fit, or is damaged"):
        zoo.load(tmp_path / "fit.nc")


@pytest.mark.parametrize(
    ("method", "flag", "cause"),
    [
        pytest.param("--cvb0", "--out", "Cannot write", marks=pytest.mark.slow),
        pytest.param("--cvb0", "--report", "Cannot write", marks=pytest.mark.slow),
        pytest.param("--advi", "--out", "disk", marks=pytest.mark.stan),
    ],
)
def test_full_disk_is_reported_and_keeps_the_existing_file(tmp_path, method, flag, cause):
    # A run with no file size limit fills the Numba and Stan caches, which the limit would block.
    run_command("lda", method, "--score", "--preset", "small")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes))

    max_bytes, existing_path = 200_000 if method == "--advi" else 10_000, tmp_path / "output"
    existing_path.write_text("earlier")
    # Under the limit, Python would leave truncated bytecode files, which break later tests.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    result = run_command("lda", method, flag, existing_path, preexec_fn=limit_file_size, env=env)
    assert result.returncode == 2, result.stderr
    assert cause in result.stderr and "Traceback" not in result.stderr
    assert "Exception ignored" not in result.stderr
    assert list(tmp_path.iterdir()) == [existing_path] and existing_path.read_text() == "earlier"


@pytest.mark.slow
def test_sigkill_during_save_keeps_the_existing_file(tmp_path):
    (existing_path := tmp_path / "fit.nc").write_bytes(SAVED_FIT_PATH.read_bytes())
    code = (
        "import os, pathlib, sys, zoo\n"
        "pathlib.Path.replace = lambda *_: os.kill(os.getpid(), 9)\n"
        "zoo.load(sys.argv[1]).named({0: 'new'}).save(sys.argv[1])"
    )
    assert (
        subprocess.run([sys.executable, "-c", code, existing_path], cwd=ROOT).returncode
        == -signal.SIGKILL
    )
    assert existing_path.read_bytes() == SAVED_FIT_PATH.read_bytes()


@pytest.mark.stan
@pytest.mark.usefixtures("two_theme_fit")
def test_repeated_run_uses_the_compilation_caches():
    environment = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
    *_, second_run = (
        run_command("lda", "--advi", "--preset", "small", "--score", env=environment)
        for _ in range(2)
    )
    assert "data loaded" in second_run.stdout and "data saved" not in second_run.stdout
    assert "Compiling" not in second_run.stderr
