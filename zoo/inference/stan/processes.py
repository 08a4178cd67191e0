"""Running child processes so that an interrupt terminates them."""

import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil


def run_process(command: list[str], **options: Any) -> tuple[int, str]:
    """Run `command` with Popen's `options`, and return its exit status and standard output."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, errors="replace", **options
    ) as process:
        try:
            output, _ = process.communicate()
        except BaseException:
            with suppress(psutil.NoSuchProcess):
                _kill_process_tree(psutil.Process(process.pid))
            raise
    return process.returncode, output


def run_supervised[Result](
    job: Callable[[], Result], directory: Path, on_poll: Callable[[], None]
) -> Result:
    """Return the result of `job`, and kill the processes that it started on an interrupt.

    cmdstanpy would leave its running chains alive, and then start the queued ones.

    Parameters
    ----------
    job : callable
        Runs in another thread.
    directory : Path
        A unique directory. A child process belongs to `job` if its command line contains the name.
    on_poll : callable
        Called every 0.2 seconds while `job` runs.
    """
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(job)
        try:
            while not wait([future], timeout=0.2).done:
                on_poll()
        finally:
            while not future.done():
                for child in psutil.Process().children():
                    with suppress(psutil.Error):
                        if any(directory.name in argument for argument in child.cmdline()):
                            child.kill()
                wait([future], timeout=0.05)
    return future.result()


def _kill_process_tree(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.suspend()  # so that it cannot start another child
        for child in process.children():
            _kill_process_tree(child)
        process.kill()
