"""The message for each way in which CmdStan fails."""

import os
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import zoo
from zoo.inference.stan.failures import describe_failure
from zoo.inference.stan.session import Session

PROGRESS = "method = sample\nnum_threads = 1 (Default)\n\nIteration:  10 / 300 [  3%]  (Warmup)\n"


def replace_floats(value, replacement):
    if isinstance(value, tuple):
        return tuple(replace_floats(member, replacement) for member in value)
    return np.full_like(value, replacement) if np.asarray(value).dtype.kind == "f" else value


@pytest.mark.stan
@pytest.mark.parametrize("method", ["nuts", "advi"])
@pytest.mark.parametrize(
    ("edit_data", "expected"),
    [
        (lambda data: {name: data[name] for name in data.keys() - {"K"}}, "not exist.*name=K"),
        (lambda data: data | {"K": 3}, r"mismatch in dimension.*declared=\(3"),
        (lambda data: data | {"K": -1}, "K is -1, but must be greater"),
        (
            lambda data: {name: replace_floats(value, np.inf) for name, value in data.items()},
            "(?s)Rejecting initial value.*Initialization failed",
        ),
    ],
    ids=["missing", "dimension", "constraint", "initialisation"],
)
def test_the_error_of_cmdstan_is_reported(two_themes, monkeypatch, method, edit_data, expected):
    warm_start = zoo.LDA.warm_start

    def build_edited_start(*arguments):
        start = warm_start(*arguments)
        return replace(start, data=edit_data(start.data))

    monkeypatch.setattr(zoo.LDA, "warm_start", build_edited_start)
    with pytest.raises(zoo.ZooError, match=expected) as caught:
        zoo.LDA(k=2).fit(two_themes, method, chains=2, starts=1, verbose=False)
    assert not any(word in str(caught.value) for word in ("memory", "disk", "(Default)"))


@pytest.mark.parametrize(
    ("output", "statuses", "expected", "mentions_memory"),
    [
        ("", "retcodes=[0, -9]", "signal 9", True),
        ("", "retcodes=[0, -11]", "signal 11", False),
        ("std::bad_alloc\n", "retcodes=[0, 1]", "bad_alloc", True),
        ("", "", "no message", True),
        ("Exception: index 9 out of range\n", "retcodes=[0, 1]", "index 9 out of range", False),
    ],
)
def test_the_failed_chain_is_described(tmp_path, output, statuses, expected, mentions_memory):
    (tmp_path / "lda_0-stdout.txt").write_text(f"{PROGRESS} Elapsed Time: 1 seconds\n")
    (tmp_path / "lda_1-stdout.txt").write_text(PROGRESS + output)
    message = describe_failure(tmp_path, RuntimeError(statuses))
    assert expected in message and ("memory" in message) == mentions_memory


@pytest.mark.stan
def test_truncated_output_on_a_full_disk_is_reported(two_themes, monkeypatch):
    run_method = Session.run_method

    def run_and_truncate(*arguments, **keywords):
        result = run_method(*arguments, **keywords)
        os.truncate(result.csv_file, os.path.getsize(result.csv_file) // 2)
        monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
        return result

    monkeypatch.setattr(Session, "run_method", run_and_truncate)
    with pytest.raises(zoo.ZooError, match="filled the disk.*TMPDIR"):
        zoo.LDA(k=2).fit(two_themes, "advi", starts=1, verbose=False)
