"""Process-level behaviour of every command: signals, warnings, error messages and exit status."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

from zoo.core.errors import ZooError


def run_command(main: Callable[[list[str]], int]) -> NoReturn:
    """Call `main` with the command-line arguments, and exit with no traceback for bad input.

    The exit status is 0 on success, 1 if a recovery check fails, 2 for bad input, 130 after
    SIGINT or SIGTERM, and 141 if standard output is a closed pipe.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for SIGINT
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may not cover the vocabulary
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = _show_warning
    warnings.filterwarnings("ignore", "Unreliable")  # the printed results include the verdict
    try:
        exit_status = main(sys.argv[1:])
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        exit_status = 141
    except (ZooError, OSError, MemoryError) as error:
        print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
        exit_status = 2
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        exit_status = 130
    sys.exit(exit_status)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)
