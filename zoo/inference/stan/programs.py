"""Stan programs, compiled once for each content, toolchain and processor."""

import hashlib
import re
from pathlib import Path

from llvmlite import binding

from zoo.core.errors import InputError, ZooError
from zoo.core.files import get_cache_directory
from zoo.core.progress import log_status
from zoo.inference.stan import build, toolchain
from zoo.inference.stan.sources import StanSource
from zoo.inference.stan.toolchain import Toolchain


def get_executable(path: Path, optimised: bool = True) -> Path:
    """Return the path of a compiled program, compiling it unless it is in the cache.

    Parameters
    ----------
    path : Path
        The Stan file.
    optimised : bool
        Whether to use `build.OPTIMISED_OPTIONS` in place of CmdStan's defaults.
    """
    source = StanSource.read(path)
    name = re.sub(r"[^A-Za-z0-9_]", "_", path.stem)  # a valid make target
    user_toolchain = toolchain.find_user_toolchain()
    private_toolchain = toolchain.get_private_toolchain() if toolchain.is_installed() else None
    for candidate in filter(None, (user_toolchain, private_toolchain)):
        if (cached := _get_cache_path(candidate, name, source, optimised)).exists():
            candidate.expose_runtime_libraries()
            return cached
    if user_toolchain:
        try:
            return _compile_into_cache(user_toolchain, name, source, optimised)
        except InputError:
            raise
        except ZooError as error:
            log_status(
                f"{error}\nThat CmdStan does not work here, so a private copy is used instead."
            )
    return _compile_into_cache(toolchain.install_private_toolchain(), name, source, optimised)


def _get_cache_path(tools: Toolchain, name: str, source: StanSource, optimised: bool) -> Path:
    configuration = (
        tools.cmdstan,
        (tools.cmdstan / "makefile").read_bytes(),  # holds CmdStan's version
        tools.list_packages(),
        build.MAKEFILE.read_bytes(),
        build.OPTIMISED_OPTIONS * optimised,
        binding.get_host_cpu_features().flatten(),
    )
    directory = get_cache_directory() / "programs" / _hash_text(repr(configuration))
    file_name = name + toolchain.get_layout().executable_suffix
    return directory / _hash_text(source.expand_includes()) / file_name


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _compile_into_cache(tools: Toolchain, name: str, source: StanSource, optimised: bool) -> Path:
    target = _get_cache_path(tools, name, source, optimised)
    shared_directory = target.parent.parent
    # The first build makes the shared files, and may complete CmdStan itself. Later builds write
    # only their own executable, so they can overlap.
    with toolchain.lock_cache("compile"):
        shared_files = build.list_shared_files(tools, optimised)
        shared_paths = [shared_directory, *(shared_directory / file for file in shared_files)]
        if not all(path.exists() for path in shared_paths):
            log_status(
                f"Compiling {name}.stan and CmdStan. This happens once, and takes a minute or two."
            )
            build.compile_program(tools, source, optimised, target, shared_directory)
    with toolchain.lock_cache(f"{name} compile"):
        if not target.exists():
            log_status(f"Compiling {name}.stan. This happens once, and takes about a minute.")
            build.compile_program(tools, source, optimised, target, shared_directory)
    tools.expose_runtime_libraries()
    return target
