"""Compile one Stan program with CmdStan's makefile, in a temporary directory."""

import os
import platform
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from zoo.core.errors import InputError, ZooError
from zoo.core.files import replace_atomically
from zoo.inference.stan import processes
from zoo.inference.stan.sources import StanSource
from zoo.inference.stan.toolchain import Toolchain

MAKEFILE = Path(__file__).with_name("build.mk")
MAIN_OBJECT, PRECOMPILED_HEADER = "cmdstan-main.o", "model-header.pch"

# --O1 stores a matrix of parameters as one array, which the fast gradients depend on. Wide vector
# instructions change Eigen's allocator, so CmdStan's main object is rebuilt to match. Windows
# reports AMD64, and so builds without them.
_NATIVE = "-march=native" if platform.machine() == "x86_64" else ""
OPTIMISED_OPTIONS = f"CXXFLAGS_OPTIM={_NATIVE} -DSTAN_NO_RANGE_CHECKS -DNDEBUG -fno-math-errno"

# stanc's two overloads of log_prob, for Eigen vectors and for std::vector, end in this call.
_DENSITY_CALL = "return log_prob_impl<propto__, jacobian__>(params_r, params_i, pstream);"
_PRUNED_CALLS = (
    f"if constexpr (jacobian__ && propto__ == stan::is_var<T_>::value) {_DENSITY_CALL} "
    'else throw std::logic_error("This executable supports only sample and variational.");',
    "Eigen::Matrix<T_, -1, 1> column = stan::math::to_vector(params_r); "
    "return log_prob<propto__, jacobian__>(column, pstream);",
)


def prune_instantiations(generated: str) -> str:
    """Keep the 2 of a log density's 16 template instantiations that NUTS and ADVI call.

    Those are the gradient up to a constant and the value with its constants, both with the
    Jacobian. The other combinations of scalar type and flags raise an error if they are called.

    Parameters
    ----------
    generated : str
        stanc's C++ output. It is returned unchanged if its layout is not the expected one.
    """
    parts = generated.split(_DENSITY_CALL)
    if len(parts) != 3:
        return generated
    return parts[0] + _PRUNED_CALLS[0] + parts[1] + _PRUNED_CALLS[1] + parts[2]


def list_shared_files(toolchain: Toolchain, optimised: bool) -> list[str]:
    """Return the names of the build products that all programs with these options share."""
    return [MAIN_OBJECT] * optimised + [PRECOMPILED_HEADER] * toolchain.has_conda_clang


def compile_program(
    toolchain: Toolchain,
    source: StanSource,
    optimised: bool,
    executable: Path,
    shared_directory: Path,
) -> None:
    """Compile a Stan program.

    Parameters
    ----------
    toolchain : Toolchain
    source : StanSource
    optimised : bool
        Whether to use stanc's --O1 and `OPTIMISED_OPTIONS` in place of CmdStan's defaults.
    executable : Path
        The output file. Its name must be a valid make target, and end in .exe on Windows.
    shared_directory : Path
        Where the files of `list_shared_files` are reused from, or stored if they are absent.

    Raises
    ------
    InputError
        If stanc rejects the program.
    ZooError
        If the toolchain fails.
    """
    name, shared_files = executable.stem, list_shared_files(toolchain, optimised)
    cached_files = [file for file in shared_files if (shared_directory / file).exists()]
    with tempfile.TemporaryDirectory(prefix="zoo-") as temporary_directory:
        directory = Path(temporary_directory)
        source.write_tree(directory / f"{name}.stan")
        try:
            shutil.copyfile(MAKEFILE, directory / MAKEFILE.name)
            shutil.copyfile(
                toolchain.cmdstan / "src/cmdstan/main.cpp", directory / "cmdstan-main.cpp"
            )
            (directory / "cmdstan-main.d").touch()  # or make preprocesses all headers to write it
            for file in cached_files:
                shutil.copyfile(shared_directory / file, directory / file)
            _run_make(toolchain, directory, name, ".hpp", optimised)
            header = directory / f"{name}.hpp"
            generated = _shorten_paths(header.read_text("utf-8"), directory.name)
            header.write_text(prune_instantiations(generated), "utf-8")
            _run_make(toolchain, directory, name, executable.suffix, optimised)
        except OSError as error:
            raise ZooError(
                f"The CmdStan in {toolchain.cmdstan} failed on {name}.stan: {error}"
            ) from None
        executable.parent.mkdir(parents=True, exist_ok=True)
        new_files = [shared_directory / file for file in shared_files if file not in cached_files]
        for product in [*new_files, executable]:
            with replace_atomically(product) as temporary_path:
                shutil.copy(directory / product.name, temporary_path)


def _shorten_paths(text: str, directory_name: str) -> str:
    """Reduce each quoted path in the build directory to its file name."""
    return re.sub(rf"(?<=')[^'\n]*{directory_name}/(?:[^'/\n]+/)?", "", text)


def _run_make(
    toolchain: Toolchain, directory: Path, name: str, suffix: str, optimised: bool
) -> None:
    # make splits paths at spaces, and the relative path may contain none.
    build = str(directory)
    if " " in build:
        with suppress(ValueError):  # on Windows, there is none between two drives
            build = os.path.relpath(directory.resolve(), toolchain.cmdstan.resolve())
    build = build.replace(os.sep, "/")  # make's shell treats a backslash as an escape
    command, environment = toolchain.get_make_command()
    command += ["-j2", "-f", "makefile", "-f", f"{build}/{MAKEFILE.name}"]
    command += [f"{build}/{name}{suffix}", f"ZOO_BUILD={build}", f"ZOO_PROGRAM={build}/{name}"]
    command += [f"STANCFLAGS=--include-paths={build}{' --O1' * optimised}"]
    if toolchain.has_conda_clang:
        command += ["ZOO_PRECOMPILE=true", "PRECOMPILED_HEADERS=false"]
    if optimised:
        command += [OPTIMISED_OPTIONS, "PRECOMPILED_HEADERS=false"]
        command += [f"CMDSTAN_MAIN={build}/cmdstan-main.cpp"]
        command += [f"CMDSTAN_MAIN_O={build}/{MAIN_OBJECT}"]
    status, log = processes.run_process(
        command,
        cwd=toolchain.cmdstan,
        env=environment | {"TMPDIR": str(directory)},
        stderr=subprocess.STDOUT,
    )
    if status == 0:
        return
    if stanc_error := re.search(r"(?s)(Syntax|Semantic) error.*?(?=\nmake|$)", log):
        raise InputError(_shorten_paths(stanc_error[0], directory.name).strip())
    log_tail = "\n".join(line[:300] for line in log.splitlines()[-12:])
    raise ZooError(f"The CmdStan in {toolchain.cmdstan} failed on {name}.stan:\n{log_tail}")
