"""The arguments of a simulator, read from its signature: validation and command-line flags."""

import argparse
import inspect
import math
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from types import ModuleType
from typing import Any

from simulate._sample import Sample

MAX_ELEMENT_COUNT = 200_000_000
NUMERIC_TYPES: dict[type, Any] = {int: Integral, float: Real}
BOOLEANS = dict.fromkeys(("yes", "true", "1"), True) | dict.fromkeys(("no", "false", "0"), False)
ARGUMENT_HELP = {
    "k": "topics",
    "docs": "documents",
    "words": "words in the vocabulary",
    "length": "median tokens per document",
    "burstiness": "correlation between a document's tokens of one topic, such as 0.02",
    "authors": "authors in whom the documents are nested, or 0 for none",
    "author_strength": "correlation between the topic scores of one author's documents",
}
NON_NEGATIVE_ARGUMENTS = "burstiness", "authors", "author_strength", "effect"  # others are positive


def get_default_arguments(simulator: ModuleType) -> dict[str, Any]:
    """Return the default of each argument of `simulator`, except `seed` and `known`."""
    parameters = inspect.signature(simulator.simulate).parameters
    return {
        name: parameter.default
        for name, parameter in parameters.items()
        if name not in ("seed", "known")
    }


def get_argument_type(default: Any) -> type:
    """Return the type of an argument with this `default`. None implies float."""
    return float if default is None else type(default)


def parse_boolean(text: str) -> bool:
    """Return the value of a flag such as `--background no`."""
    if text.lower() not in BOOLEANS:
        raise argparse.ArgumentTypeError(f"must be yes or no, not {text!r}")
    return BOOLEANS[text.lower()]


def get_flag_spellings(name: str) -> list[str]:
    """Return the flags of the argument `name`: `--name`, and also `-k` for a single letter."""
    return [f"-{name}"] * (len(name) == 1) + [f"--{name.replace('_', '-')}"]


def add_flags(parser: Any, simulator: ModuleType, skip: Collection[str] = ()) -> list[str]:
    """Add a flag for each argument not in `skip`, and return the names of the added flags."""
    added_names = ["shuffle"]
    if presets := getattr(simulator, "PRESETS", None):
        parser.add_argument("--preset", choices=presets, help="a standard sample")
        added_names.append("preset")
    for name, default in get_default_arguments(simulator).items():
        if name not in skip:
            default_text = f"{default:.4g}" if isinstance(default, float) else default
            help_text = (
                f"{ARGUMENT_HELP.get(name, name.replace('_', ' '))} (default {default_text})"
            )
            parse = parse_boolean if isinstance(default, bool) else get_argument_type(default)
            parser.add_argument(*get_flag_spellings(name), type=parse, help=help_text)
            added_names.append(name)
    parser.add_argument(
        "--shuffle",
        action="store_true",
        default=None,
        help="permute the data, as a negative control",
    )
    return added_names


def simulate_from_flags(simulator: ModuleType, flags: argparse.Namespace) -> Sample:
    """Run `simulator` with the parsed `flags`, and shuffle the sample if they request it."""
    if flags.seed < 0:
        raise ValueError(f"seed must be at least 0, not {flags.seed}.")
    overrides = {name: value for name, value in vars(flags).items() if value is not None}
    sample: Sample = simulator.simulate(
        flags.seed, **resolve_arguments(simulator, overrides.get("preset"), overrides)
    )
    return sample.build_shuffled_control(flags.seed) if flags.shuffle else sample


def resolve_arguments(
    simulator: ModuleType, preset: str | None, overrides: Mapping[str, Any]
) -> dict[str, Any]:
    """Return every argument of `simulator`: its defaults, updated by `preset` and `overrides`.

    Keys of `overrides` that are not arguments of the simulator are ignored.

    Raises
    ------
    ValueError
        If `preset` is unknown, a number is outside its range, or the sample would
        exceed MAX_ELEMENT_COUNT.
    """
    arguments, presets = get_default_arguments(simulator), getattr(simulator, "PRESETS", {})
    if preset and preset not in presets:
        raise ValueError(
            f"There is no preset {preset!r}. The presets are: {', '.join(presets) or 'none'}."
        )
    for name in arguments.keys() & overrides.keys():
        argument_type, value = get_argument_type(arguments[name]), overrides[name]
        accepts_zero = name in NON_NEGATIVE_ARGUMENTS
        if argument_type in NUMERIC_TYPES and not (
            isinstance(value, NUMERIC_TYPES[argument_type])
            and (0 < value < math.inf or (accepts_zero and value == 0))
        ):
            qualifier = "an integer " * (argument_type is int and not isinstance(value, Integral))
            bound = "at least 0" if accepts_zero else "above 0"
            raise ValueError(f"{name} must be {qualifier}{bound}, not {value}.")
    arguments |= presets.get(preset, {}) | {
        name: overrides[name] for name in arguments if name in overrides
    }
    docs, k, words, length = (arguments.get(name) or 1 for name in ("docs", "k", "words", "length"))
    if max(docs * length, docs * k, k * words * arguments.get("periods", 1)) > MAX_ELEMENT_COUNT:
        raise ValueError(f"A simulation is limited to {MAX_ELEMENT_COUNT:,} tokens or parameters.")
    return arguments
