"""Messages and progress bars, all on standard error."""

import sys
from threading import RLock
from typing import Any

from tqdm import tqdm

tqdm.set_lock(RLock())  # the default lock is interprocess, and a killed process would leak it


def log_status(message: str) -> None:
    """Print `message` to standard error."""
    print(message, file=sys.stderr, flush=True)


def create_progress_bar(label: str, total: int | None, shown: bool, unit: str = "it") -> Any:
    """Return a tqdm bar on standard error, which is disabled unless `shown`."""
    interval = 0.1 if sys.stderr.isatty() else 2  # seconds; a log file keeps every update
    options = {"desc": label, "total": total, "unit": unit, "leave": False, "mininterval": interval}
    return tqdm(disable=not shown, file=sys.stderr, **options)


def format_duration(seconds: float) -> str:
    """Return a rounded duration, in the largest unit of which it has at least two."""
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"


def format_bytes(byte_count: float) -> str:
    """Return a size in GB, or in MB (at least 1) if it is below 1 GB."""
    return (
        f"{byte_count / 1e9:,.1f} GB" if byte_count >= 1e9 else f"{max(byte_count / 1e6, 1):.0f} MB"
    )
