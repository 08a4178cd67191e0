"""The toolchain's paths and commands on other platforms, with a fake installer and a fake make."""

import os
import platform
from pathlib import Path

import cmdstanpy
import pytest

from zoo.inference.stan import build, processes, programs, toolchain

WINDOWS_COMPILER = "x86_64-w64-mingw32-g++.exe"


def set_platform(monkeypatch, system, machine):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def create_windows_environment(prefix):
    create_files(prefix, "conda-meta/history", "Library/usr/bin/make.exe")
    create_files(
        prefix / "Library/bin", WINDOWS_COMPILER, "cmdstan/makefile", "cmdstan/src/cmdstan/main.cpp"
    )


def test_each_platform_has_its_own_private_toolchain(monkeypatch):
    names = []
    for system, machine in [
        ("Linux", "x86_64"),
        ("Linux", "aarch64"),
        ("Darwin", "x86_64"),
        ("Darwin", "arm64"),
        ("Windows", "AMD64"),
    ]:
        set_platform(monkeypatch, system, machine)
        names.append(toolchain.get_private_toolchain().prefix.name)
    assert len(set(names)) == len(names)
    assert names[0] == "cmdstan-2.39-clang"  # as in existing caches


def test_first_build_on_windows_uses_the_windows_layout(tmp_path, monkeypatch):
    make_calls = []

    def run_fake_process(command, **options):
        if command[-2].endswith("download.py"):
            create_windows_environment(Path(command[-1]))
        else:
            make_calls.append((command, options))
            target = Path(next(word for word in command if word.endswith((".hpp", "toy.exe"))))
            create_files(target.parent, target.name, build.MAIN_OBJECT)
        return 0, ""

    set_platform(monkeypatch, "Windows", "AMD64")
    monkeypatch.setattr(processes, "run_process", run_fake_process)
    monkeypatch.setattr(toolchain, "find_user_toolchain", lambda: None)
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path / "First Last"))
    monkeypatch.setenv("PATH", "original")
    (program := tmp_path / "toy.stan").write_text("model {}")

    executable = programs.get_executable(program)

    assert executable.name == "toy.exe" and executable.exists()
    library = tmp_path / "First Last" / "cmdstan-2.39-windows-amd64" / "Library"
    command, options = make_calls[-1]
    assert command[:3] == [
        str(library / "usr/bin/make.exe"),
        "MAKE=make",
        f"CXX={WINDOWS_COMPILER}",
    ]
    assert not any("TBB" in word for word in command)
    assert options["cwd"] == library / "bin/cmdstan"
    runtime_path = [str(library / "bin"), "original"]
    assert os.get_exec_path(options["env"]) == [str(library / "usr/bin"), *runtime_path]
    assert os.get_exec_path() == runtime_path

    monkeypatch.setenv("PATH", "original")  # as in a later process, which finds the cached program
    make_calls.clear()
    assert programs.get_executable(program) == programs.get_executable(program) == executable
    assert os.get_exec_path() == runtime_path and not make_calls


@pytest.mark.parametrize(
    ("system", "cmdstan", "make", "is_conda"),
    [
        ("Windows", "Library/bin/cmdstan", "Library/usr/bin/make.exe", True),
        ("Linux", "bin/cmdstan", "bin/make", True),
        ("Linux", "opt/cmdstan", "bin/make", False),
    ],
)
def test_user_cmdstan_is_recognised_in_a_conda_environment(
    tmp_path, monkeypatch, system, cmdstan, make, is_conda
):
    create_files(tmp_path, "conda-meta/history", make)
    set_platform(monkeypatch, system, "x86_64")
    monkeypatch.setattr(cmdstanpy, "cmdstan_path", lambda: str(tmp_path / cmdstan))
    monkeypatch.setattr(cmdstanpy, "cmdstan_version", lambda: (2, 39))
    expected = toolchain.Toolchain(tmp_path / cmdstan, tmp_path if is_conda else None)
    assert toolchain.find_user_toolchain() == expected
