"""A compiled program with its data, which runs through cmdstanpy in a temporary directory."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cmdstanpy import CmdStanMCMC, CmdStanModel, write_stan_json

from zoo.core.errors import ZooError
from zoo.core.protocols import StanData
from zoo.inference.planning import Plan
from zoo.inference.stan.failures import describe_failure
from zoo.inference.stan.processes import run_supervised

DATA_FILE = "data.json"
MIN_FREE_BYTES = 1e6  # below which a failure is attributed to a full disk


@dataclass(frozen=True)
class Session:
    """Runs CmdStan's methods, one after another.

    Attributes
    ----------
    model : CmdStanModel
    directory : Path
        Holds `DATA_FILE` and `output_directory`.
    plan : Plan
    significant_digits : int
        Of the values in CmdStan's output.
    """

    model: CmdStanModel
    directory: Path
    plan: Plan
    significant_digits: int

    @property
    def output_directory(self) -> Path:
        """The files of the latest run."""
        return self.directory / "output"

    def run_method[Result](
        self,
        method: Callable[..., Result],
        on_poll: Callable[[], None] = lambda: None,
        **arguments: Any,
    ) -> Result:
        """Delete the previous run's files, and call a method of `model` with `arguments`.

        Raises
        ------
        ZooError
            With CmdStan's own message, if it fails.
        """
        shutil.rmtree(self.output_directory, ignore_errors=True)
        self.output_directory.mkdir(exist_ok=True)
        defaults = {
            "data": self.directory / DATA_FILE,
            "output_dir": self.output_directory,
            "seed": self.plan.seed,
            "sig_figs": self.significant_digits,
        }
        try:
            return run_supervised(partial(method, **defaults | arguments), self.directory, on_poll)
        except RuntimeError as error:
            raise ZooError(describe_failure(self.output_directory, error)) from None

    def sample_chains(self, **arguments: Any) -> CmdStanMCMC:
        """Run NUTS with these arguments of `CmdStanModel.sample`."""
        verbose = self.plan.verbose
        with redirect_stdout(sys.stderr if verbose else sys.stdout):  # its bars print newlines
            return self.run_method(
                self.model.sample,
                parallel_chains=self.plan.threads,
                refresh=10,
                show_progress=verbose,
                **arguments,
            )


@contextmanager
def open_session(
    executable: Path, data: StanData, plan: Plan, significant_digits: int
) -> Iterator[Session]:
    """Write `data` to a temporary directory, and yield a Session that runs `executable` on it.

    Raises
    ------
    ZooError
        If the block fails and the disk is full. CmdStan then truncates its output silently.
    """
    with (
        tempfile.TemporaryDirectory(prefix="zoo-") as temporary_directory,
        _disable_cmdstanpy_logging(),
        _retain_heap_memory(),
    ):
        directory = Path(temporary_directory)
        try:
            write_stan_json(str(directory / DATA_FILE), data)
            yield Session(CmdStanModel(exe_file=executable), directory, plan, significant_digits)
        except Exception:
            if shutil.disk_usage(directory).free >= MIN_FREE_BYTES:
                raise
            raise ZooError(
                f"Stan's output filled the disk of {directory.parent}. "
                "Set TMPDIR to a directory with more space, or use fewer draws."
            ) from None


@contextmanager
def _disable_cmdstanpy_logging() -> Iterator[None]:
    """Silence warnings about unaligned chains and Stan's stopping rule; `Diagnostics` has ours."""
    logger = logging.getLogger("cmdstanpy")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


@contextmanager
def _retain_heap_memory() -> Iterator[None]:
    """Stop glibc from releasing Stan's heap after each gradient, which takes 25% of the time.

    This sets `os.environ`, because cmdstanpy has no argument for its subprocesses' environment.
    """
    tunables = {"MALLOC_TOP_PAD_": str(2**28), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
    added = {name: value for name, value in tunables.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
