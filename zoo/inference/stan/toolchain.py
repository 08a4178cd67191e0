"""Locating CmdStan: the user's installation, or a private one that is installed on first use."""

import os
import platform
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cmdstanpy
from cmdstanpy.utils.cmdstan import make_command
from filelock import FileLock, Timeout

from zoo.core.errors import ZooError
from zoo.core.files import get_cache_directory
from zoo.core.progress import log_status
from zoo.inference.stan import processes

MIN_CMDSTAN_VERSION = 2, 37
COMPILER_PATTERNS = "*-conda-*-clang++", "*-apple-*-clang++", "*-conda-*-c++", "*-mingw32-g++.exe"


@dataclass(frozen=True)
class CondaLayout:
    """Where conda-forge's packages put their files, relative to the environment's prefix."""

    bin_directory: str  # of the compiler and CmdStan, and on Windows of the DLLs
    make: str
    executable_suffix: str


POSIX_LAYOUT = CondaLayout("bin", "bin/make", "")
WINDOWS_LAYOUT = CondaLayout("Library/bin", "Library/usr/bin/make.exe", ".exe")


def get_layout() -> CondaLayout:
    """Return the layout for this operating system."""
    return WINDOWS_LAYOUT if platform.system() == "Windows" else POSIX_LAYOUT


@dataclass(frozen=True)
class Toolchain:
    """A CmdStan installation and its compiler.

    Attributes
    ----------
    cmdstan : Path
        The directory of CmdStan's makefile.
    prefix : Path, optional
        The conda environment that holds CmdStan and the compiler. None means the system's compiler.
    """

    cmdstan: Path
    prefix: Path | None = None

    @property
    def has_conda_clang(self) -> bool:
        """Whether the compiler is a Clang whose exact build `list_packages` identifies."""
        return any("clang" in compiler for compiler in self._find_compiler())

    def list_packages(self) -> list[str]:
        """Return the name, version and build of each package in the conda environment."""
        records = self.prefix.glob("conda-meta/*.json") if self.prefix else ()
        return sorted(record.stem for record in records)

    def get_make_command(self) -> tuple[list[str], dict[str, str]]:
        """Return the start of a make command, to be run in `cmdstan`, and its environment."""
        if self.prefix is None:
            return [make_command()], dict(os.environ)  # the call may add RTools to PATH
        make = self.prefix / get_layout().make
        command = [str(make)]
        environment = dict(os.environ, PATH=_prepend_to_path(make.parent, self.cmdstan.parent))
        if get_layout() is WINDOWS_LAYOUT:
            # CmdStan bundles TBB there, and rejects a $(MAKE) with a space or a parenthesis.
            command.append("MAKE=make")
        else:
            # Make splits paths at spaces, so those that it handles are relative.
            command += ["TBB_INC=../../include", "TBB_LIB=../../lib"]
            command.append('LDFLAGS_TBB=-L../../lib -Xlinker -rpath -Xlinker "$$ZOO_LIB"')
            environment["ZOO_LIB"] = str(self.prefix / "lib")
        return command + [f"CXX={compiler}" for compiler in self._find_compiler()], environment

    def expose_runtime_libraries(self) -> None:
        """On Windows, which has no RPATH, add the DLLs of TBB and the compiler to PATH.

        This sets `os.environ`, because cmdstanpy has no argument for its subprocesses' environment.
        """
        if self.prefix and get_layout() is WINDOWS_LAYOUT:
            os.environ["PATH"] = _prepend_to_path(self.cmdstan.parent)

    def _find_compiler(self) -> list[str]:
        """Return the conda environment's preferred C++ compiler, as a list of at most one."""
        patterns = COMPILER_PATTERNS if self.prefix else ()
        paths = [path for pattern in patterns for path in sorted(self.cmdstan.parent.glob(pattern))]
        return [path.name for path in paths[:1]]


def _prepend_to_path(*directories: Path) -> str:
    """Return $PATH with `directories` first, and with no entry repeated."""
    return os.pathsep.join(dict.fromkeys([*map(str, directories), *os.get_exec_path()]))


@contextmanager
def lock_cache(name: str) -> Iterator[None]:
    """Hold the cache's file lock `name`. The operating system releases it if the process dies.

    Raises
    ------
    ZooError
        If the cache directory is not writable.
    """
    lock = FileLock(get_cache_directory() / f"{name}.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log_status(f"Waiting for another run to finish its {name} step.")
        lock.acquire()
    except OSError as error:
        raise ZooError(
            f"Cannot write to the cache {get_cache_directory()} ({error.strerror}). "
            "Set ZOO_CACHE to a writable directory."
        ) from None
    try:
        yield
    finally:
        lock.release()


def find_user_toolchain() -> Toolchain | None:
    """Return the CmdStan in $CMDSTAN or ~/.cmdstan, or None if it is absent or too old."""
    try:
        path = Path(cmdstanpy.cmdstan_path()).absolute()
        version = cmdstanpy.cmdstan_version()
    except ValueError, RuntimeError, OSError:
        return None
    if not version or version < MIN_CMDSTAN_VERSION:
        return None
    layout = get_layout()
    for prefix in path.parents:
        is_conda = prefix / layout.bin_directory == path.parent and (prefix / "conda-meta").is_dir()
        if is_conda and (prefix / layout.make).exists():
            return Toolchain(path, prefix)
    return Toolchain(path)


def get_private_toolchain() -> Toolchain:
    """Return the location of the private toolchain, which may not be installed yet."""
    prefix = _get_private_prefix()
    return Toolchain(prefix / get_layout().bin_directory / "cmdstan", prefix)


def _get_private_prefix() -> Path:
    """Return a directory for each platform, so that different machines can share a cache."""
    platform_name = f"{platform.system()}-{platform.machine()}".lower()
    # A conda environment is not relocatable, and existing caches have this one under "clang".
    suffix = "clang" if platform_name == "linux-x86_64" else platform_name
    return get_cache_directory() / f"cmdstan-2.39-{suffix}"


def is_installed() -> bool:
    """Return whether the private toolchain's installation is complete."""
    return (get_private_toolchain().cmdstan / "installed").exists()


def install_private_toolchain() -> Toolchain:
    """Return the private toolchain, after installing it from conda-forge if necessary.

    Raises
    ------
    ZooError
        If the cache directory is not writable, or the installation fails.
    """
    toolchain, prefix = get_private_toolchain(), _get_private_prefix()
    with lock_cache("install"):
        if is_installed():
            return toolchain
        log_status(
            f"Installing CmdStan and a C++ compiler from conda-forge into {prefix}. "
            "This happens once, and takes about 2 GB of disk."
        )
        shutil.rmtree(prefix, ignore_errors=True)  # any partial installation
        prefix.mkdir()
        script = str(Path(__file__).with_name("download.py"))
        status, output = processes.run_process([sys.executable, "-P", script, str(prefix)])
        if status != 0:
            shutil.rmtree(prefix, ignore_errors=True)
            raise ZooError(
                f"CmdStan could not be installed from conda-forge: {output.strip()}\n"
                "Check the network (and HTTPS_PROXY, if you need one) and run this again. "
                "Offline, install CmdStan 2.37 or later with make and a C++ compiler, "
                "and set CMDSTAN to its directory."
            )
        (toolchain.cmdstan / "installed").touch()
    return toolchain
