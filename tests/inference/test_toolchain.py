"""The build cache, tested with a fake CmdStan whose makefile only copies the source."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

import zoo
from tests.corpora import run_command
from zoo.core.files import get_cache_directory
from zoo.inference.stan import programs, toolchain

COPY_RULE = "%: %.stan\n\techo built >> builds; sleep 0.3; cp $< $@; touch $(CMDSTAN_MAIN_O)\n"


def create_fake_toolchain(directory, rules):
    (directory / "src" / "cmdstan").mkdir(parents=True)
    (directory / "src" / "cmdstan" / "main.cpp").touch()
    (directory / "makefile").write_text("%.hpp: %.stan\n\ttouch $@\n" + rules)
    return toolchain.Toolchain(directory)


@pytest.fixture
def program(tmp_path, monkeypatch):
    if not toolchain.find_user_toolchain():  # the machine may have no system make
        monkeypatch.setenv("MAKE", toolchain.install_private_toolchain().get_make_command()[0][0])
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path / "my 캐시"))
    (tmp_path / "toy.stan").write_text("model {}")
    return tmp_path / "toy.stan"


@pytest.mark.stan
def test_a_program_is_built_once_for_each_content(program, tmp_path, monkeypatch):
    tools = create_fake_toolchain(tmp_path / "cmdstan", COPY_RULE)
    monkeypatch.setattr(toolchain, "find_user_toolchain", lambda: tools)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(programs.get_executable, [program] * 2)
    assert first == second
    assert (tools.cmdstan / "builds").read_text().split() == ["built"]
    program.write_text("#include data/topics.stan")
    assert programs.get_executable(program) != first
    assert first.read_text() == "model {}"


@pytest.mark.stan
def test_a_broken_cmdstan_falls_back_to_the_private_toolchain(
    program, tmp_path, monkeypatch, capsys
):
    broken = create_fake_toolchain(tmp_path / "broken", "%: %.stan\n\techo half > $@; false\n")
    monkeypatch.setattr(toolchain, "find_user_toolchain", lambda: broken)
    monkeypatch.setattr(
        toolchain,
        "install_private_toolchain",
        lambda: create_fake_toolchain(tmp_path / "private", COPY_RULE),
    )
    assert programs.get_executable(program).read_text() == "model {}"
    assert "does not work here" in capsys.readouterr().err
    assert len(list(get_cache_directory().rglob("toy"))) == 1


def test_an_unwritable_cache_raises_an_error_that_names_zoo_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(zoo.ZooError, match="Set ZOO_CACHE"):
        toolchain.install_private_toolchain()


@pytest.mark.slow
def test_a_failed_download_reports_how_to_install_cmdstan(tmp_path):
    environment = {
        name: value
        for name, value in os.environ.items()
        if name != "CMDSTAN" and not name.lower().endswith("_proxy")
    }
    with socket.socket() as proxy_socket:  # bound but not listening
        proxy_socket.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{proxy_socket.getsockname()[1]}"
        environment |= {"HOME": str(tmp_path), "ZOO_CACHE": str(tmp_path), "HTTPS_PROXY": proxy}
        result = run_command("lda", "--advi", env=environment)
    assert result.returncode == 2
    assert "set CMDSTAN" in result.stderr and "Traceback" not in result.stderr
    assert not list(tmp_path.glob("cmdstan*"))


@pytest.mark.stan
def test_a_stan_error_names_the_included_file_and_its_line(tmp_path):
    (tmp_path / "my parts").mkdir()
    (tmp_path / "my parts" / "outer.stan").write_text("#include inner.stan\n")
    (tmp_path / "my parts" / "inner.stan").write_text("real x;\nreal y = z;\n")
    program = tmp_path / "my parts" / "toy.stan"
    program.write_text("data {\n#include data/counted.stan\n}\nmodel {\n#include outer.stan\n}")
    with pytest.raises(zoo.InputError, match=r"(?s)'inner.stan', line 2.*'toy.stan', line 5"):
        programs.get_executable(program)
