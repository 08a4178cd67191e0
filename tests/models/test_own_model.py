"""Runs the example of docs/own-model.md in a directory outside the package."""

import os
import re
import shlex
import subprocess
import sys

import pytest

import zoo
from tests.corpora import ROOT, run_command
from zoo import kit, models

PAGE = (ROOT / "docs" / "own-model.md").read_text("utf-8")
COMMANDS, SCRIPT = re.findall(r"```\w+\n(.*?)```", PAGE, re.S)
PROGRAM = (ROOT / "examples" / "noisy.stan").read_text("utf-8")
WRAPPER = (ROOT / "examples" / "noisy.py").read_text("utf-8")
SBC_ARGUMENTS = shlex.split(COMMANDS.splitlines()[-1])[1:]


@pytest.fixture
def model_directory(tmp_path):
    (directory := tmp_path / "my 모델").mkdir()
    (directory / "noisy.stan").write_text(PROGRAM)
    (directory / "noisy.py").write_text(WRAPPER)
    return directory


def run_python(model_directory, *arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=model_directory, env=environment, capture_output=True, text=True
    )


@pytest.mark.stan
def test_documented_commands_and_script_run(model_directory):
    for command in COMMANDS.splitlines():
        result = run_python(model_directory, *shlex.split(command)[1:])
        assert result.returncode == 0, command + result.stdout + result.stderr
    assert "PASS" in result.stdout and (model_directory / "study" / "results.csv").exists()
    result = run_python(model_directory, "-c", SCRIPT)
    assert "basis" in result.stdout, result.stderr
    for model, cause in ((None, "your own model, 'Noisy'"), (zoo.LDA, "not of 'lda'")):
        with pytest.raises(zoo.InputError, match=cause):
            zoo.load(model_directory / "fit.nc", model=model)


@pytest.mark.stan
def test_calibration_detects_a_missing_jacobian(model_directory):
    (model_directory / "noisy.stan").write_text(re.sub(".*the Jacobian.*\n", "", PROGRAM))
    result = run_python(model_directory, *SBC_ARGUMENTS)
    assert result.returncode == 1
    assert "noise (the draws run low)" in " ".join(result.stdout.split())


@pytest.mark.stan
@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("noisy.stan", "words.stanfunctions", "lost.stan", "which noisy.stan includes"),
        ("noisy.stan", "functions/words.stanfunctions", "noisy.stan", "includes itself"),
        ("noisy.stan", "log1m(noise)", "log1m(nose)", "nose"),
        ("noisy.py", "import numpy as np", "import numpy as", "noisy.py: SyntaxError"),
        ("noisy.py", "kit.Admixture):", "kit.Model):", "must define axes, fold_in, warm_start"),
        ("noisy.py", "def simulate(", "def draw(", "no function named simulate"),
        ("noisy.py", 'Quantity("noise", ()', 'Quantity("noise", ("topic",)', "shape (3,)"),
    ],
)
def test_error_in_user_files_is_reported_without_traceback(model_directory, file, old, new, cause):
    (model_directory / file).write_text((model_directory / file).read_text().replace(old, new))
    result = run_command(model_directory / "noisy.py", "--advi", "--no-refine", "--iterations", 100)
    assert result.returncode == 2
    assert cause in result.stderr and "Traceback" not in result.stderr


def test_subclass_does_not_inherit_native_methods(model_directory):
    (model_directory / "noisy.py").write_text(
        WRAPPER.replace("(kit.Admixture)", "(zoo.LDA)").replace("from zoo", "import zoo\nfrom zoo")
    )
    model_class = models.find_model_class(model_directory / "noisy.py")
    assert model_class.methods == ("nuts", "advi") and not model_class.optimised
    assert "matrix log_simplex_rows_jacobian(" in kit.source(model_class.program())
