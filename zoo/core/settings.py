"""The fields of a model. Each is validated when set, and becomes a command-line flag."""

from dataclasses import MISSING, field
from functools import partial
from typing import Any

from zoo.core.errors import InputError, require_in_range, require_integer

MAX_TOPICS = 10_000


def setting(
    meaning: str, kind: Any, default: Any = MISSING, kw_only: bool = False, **extra: Any
) -> Any:
    """Return a dataclass field that declares a model setting.

    Parameters
    ----------
    meaning : str
        The help text of the command-line flag.
    kind : callable
        The function that parses the flag's value.
    default : object
        A setting without one is required and keyword-only.
    kw_only : bool
        Whether a setting with a default is keyword-only.
    **extra : dict
        `check(name, value)` validates a value; `load(path)` reads it, if the flag names a file;
        `large` omits it from the model's repr, as `load` does.
    """
    metadata = {"help": meaning, "kind": kind, **extra}
    is_in_repr = not {"load", "large"}.intersection(extra)
    if default is MISSING or kw_only:
        return field(default=default, metadata=metadata, kw_only=True, repr=is_in_repr)
    return field(default=default, metadata=metadata, repr=is_in_repr)


def topics_setting(meaning: str = "number of topics", default: int = 10) -> Any:
    """Return a setting for the number of topics, from 1 to `MAX_TOPICS`."""
    return setting(meaning, int, default, check=partial(require_integer, maximum=MAX_TOPICS))


def number_setting(
    meaning: str, default: float | None = None, least: float = -1e30, most: float = 1e30
) -> Any:
    """Return a setting for a number from `least` to `most`, inclusive."""
    return setting(
        meaning, float, default, check=partial(require_in_range, minimum=least, maximum=most)
    )


def positive_setting(meaning: str, default: float | None = None) -> Any:
    """Return a setting for a positive number."""
    return number_setting(meaning, default, least=1e-30)


def create_scale_setting(of: str) -> Any:
    """Return a setting for the standard deviation of `of`, in logits."""
    return number_setting(f"deviation, in logits, of {of} (default: learned)", None, 1e-4, 10)


def create_separator_setting() -> Any:
    """Return a setting for the separator between labels."""
    return setting("between a cell's labels (default: the first of | ; , that is used)", str, None)


def create_date_order_setting() -> Any:
    """Return a setting for the order of day, month and year."""
    return choice_setting("for dates such as 03/04/2001", ("dmy", "mdy", "ymd"), None)


def create_concentration_setting(of: str, default: float | None = None) -> Any:
    """Return a setting for the Dirichlet concentration of `of`."""
    meaning = f"concentration of {of}" + " (default: learned)" * (default is None)
    return number_setting(meaning, default, 1e-3, 1e4)


def choice_setting(meaning: str, choices: tuple[str, ...], default: str | None) -> Any:
    """Return a setting for one of the strings `choices`."""

    def check_choice(name: str, value: object) -> None:
        if value not in choices:
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")

    return setting(f"{meaning}: {', '.join(choices)}", str.lower, default, check=check_choice)
