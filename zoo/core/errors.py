"""Errors that a user can correct. The command line prints them without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real


class ZooError(Exception):
    """A failure caused by the input or the environment. The message gives cause and remedy."""


class InputError(ZooError, ValueError):
    """A file, a corpus or a setting cannot be used."""


class ZooWarning(UserWarning):
    """A result was returned, but may be unreliable."""


@contextmanager
def as_input_error() -> Iterator[None]:
    """Convert a ValueError to InputError, for the simulators, which do not import zoo."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def require_integer(name: str, value: object, minimum: int = 1, maximum: int = 2**31 - 1) -> None:
    """Raise InputError unless the parameter `name` is an integer within the inclusive bounds."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be an integer, not {value!r}.")
    if not minimum <= int(value) <= maximum:
        bound = f"at least {minimum}" if int(value) < minimum else f"at most {maximum:,}"
        raise InputError(f"{name} must be {bound}, not {value}.")


def require_in_range(name: str, value: object, minimum: float, maximum: float) -> None:
    """Raise InputError unless the parameter `name` is a number within the inclusive bounds."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not minimum <= float(value) <= maximum
    ):
        raise InputError(
            f"{name} must be one number from {minimum:g} to {maximum:g}, not {value!r}."
        )
