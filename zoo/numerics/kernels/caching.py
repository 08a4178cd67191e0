"""Numba's disk cache, with fallbacks for a read-only installation."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from numba import config, njit

from zoo.core.files import get_cache_directory
from zoo.core.progress import log_status


def njit_cached(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return the decorator `njit(**options)`, with a cache in the first writable directory.

    Numba tries $NUMBA_CACHE_DIR, the module's __pycache__ and its own user cache, and raises
    RuntimeError if none is writable. The fallbacks are this package's cache, and then no cache.
    """

    def decorate_function(function: Callable[..., Any]) -> Any:
        with suppress(RuntimeError):
            return njit(cache=True, **options)(function)
        config.CACHE_DIR = str(get_cache_directory() / "kernels")  # type: ignore[attr-defined]
        with suppress(RuntimeError):
            return njit(cache=True, **options)(function)
        _log_unwritable_cache()
        return njit(**options)(function)

    return decorate_function


@cache  # once in a process
def _log_unwritable_cache() -> None:
    log_status(
        f"Cannot write to the cache {get_cache_directory()}, so each run compiles its Numba "
        "kernels again. Set ZOO_CACHE to a writable directory."
    )
