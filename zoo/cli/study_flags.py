"""The flags of `python -m zoo.recover`, derived from its models and their simulators."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import simulate
from simulate._flags import (
    ARGUMENT_HELP,
    get_argument_type,
    get_default_arguments,
    get_flag_spellings,
)
from zoo import models
from zoo.cli import options
from zoo.cli.options import Flag, FlagTable, add_flag_table, format_flag, get_specified
from zoo.core.errors import as_input_error

EXECUTION_FLAGS: FlagTable = {
    "replicates": Flag(int, "simulated corpora per grid point (default 20; --sbc 200; --like 5)"),
    "seed": Flag(int, "seed of the first replicate (default 1)"),
    "out": Flag(str, "directory for results.csv and its figure; an interrupted study resumes"),
    "threads": Flag(int, "number of concurrent fits (default: all cores)"),
    **options.CLUSTER_FLAGS,
}
DESIGN_FLAGS: FlagTable = {
    "preset": Flag(str, "the simulator's preset, such as small or prior"),
    "true_priors": Flag(bool, "fit with the priors that generated the true parameters"),
    "draw_hyperparameters": Flag(bool, "draw alpha and beta from their priors, and learn them"),
}
SAMPLE_SIZE_FLAGS: FlagTable = {
    "target": Flag(float, "estimate the number of documents that reduces the error to this value"),
    "quantity": Flag(str, "quantity whose error --target refers to (default phi)"),
}
STUDY_TYPE_FLAGS: FlagTable = {
    "sbc": Flag(bool, "simulation-based calibration, on very small corpora"),
    "like": Flag(str, "saved fit whose sizes and parameters are simulated"),
}


def parse_study_flags(
    program: str, model_names: list[str], arguments: list[str]
) -> tuple[argparse.Namespace, list[str]]:
    """Parse the flags of a study, and exit with status 2 if they conflict.

    Parameters
    ----------
    program : str
        The command's name in the usage message.
    model_names : list of str
        The models to fit.
    arguments : list of str
        The command-line arguments after the models.

    Returns
    -------
    flags : argparse.Namespace
    axis_names : list of str
        The flags that can be axes of the study's grid.
    """
    parser = argparse.ArgumentParser(
        prog=f"{program} {' '.join(model_names)}",
        description="Simulate and fit every combination of the specified values.",
        allow_abbrev=False,
        add_help=False,
    )
    parser.add_argument(
        "--simulator", nargs="+", metavar="MODEL", help="simulate from another model"
    )
    simulator_names = parser.parse_known_args(arguments)[0].simulator or model_names
    parser.add_argument("-h", "--help", action="help", help="show this message and exit")
    model_classes = [models.find_model_class(name) for name in model_names]
    methods = dict.fromkeys(name for model_class in model_classes for name in model_class.methods)
    parser.add_argument(
        "--method", nargs="+", type=str.lower, choices=methods, help="default: as for zoo.fit"
    )
    add_flag_table(parser, DESIGN_FLAGS | EXECUTION_FLAGS | options.PRINTING_FLAGS)
    group = parser.add_argument_group("other study types")
    add_flag_table(group.add_mutually_exclusive_group(), STUDY_TYPE_FLAGS)
    add_flag_table(parser.add_argument_group("sample size"), SAMPLE_SIZE_FLAGS)

    setting_flags = {
        field.name: Flag(field.metadata["kind"], field.metadata["help"])
        for model_class in model_classes
        for field in fields(model_class)
        if {"load", "large"}.isdisjoint(field.metadata)
    }
    axis_flags = _build_axis_flags(setting_flags, simulator_names)
    group = parser.add_argument_group(
        "grid axes: one or more values each, for both the simulator and the model"
    )
    for name, flag in axis_flags.items():
        group.add_argument(
            *get_flag_spellings(name),
            nargs="+",
            type=flag.parse or str,
            metavar="X",
            help=flag.help,
        )
    add_flag_table(group, {"refine": options.INFERENCE_FLAGS["refine"]})
    group = parser.add_argument_group("grid axes for the model only; a number may be 'learned'")
    for name, flag in setting_flags.items():
        parse = _accept_keyword(flag.parse or str, "learned")
        group.add_argument(format_flag(f"fit_{name}"), nargs="+", type=parse, metavar="X")

    flags = parser.parse_args(arguments)
    _reject_conflicts(parser, flags, len(model_names))
    return flags, [*axis_flags, "refine", *(f"fit_{name}" for name in setting_flags)]


def _build_axis_flags(setting_flags: FlagTable, simulator_names: list[str]) -> FlagTable:
    """Return flags for the model settings, the simulator arguments and the inference options."""
    axis_flags = dict(setting_flags)
    for simulator_name in map(models.resolve_model_reference, simulator_names):
        with as_input_error():
            defaults = get_default_arguments(simulate.find_simulator(simulator_name))
            for name, default in defaults.items():
                fallback = axis_flags[name].help if name in axis_flags else name.replace("_", " ")
                help_text = (ARGUMENT_HELP.get(name) or fallback).partition(" (default")[0]
                axis_flags[name] = Flag(get_argument_type(default), help_text)
    inference_flags = options.INFERENCE_FLAGS
    axis_flags |= {
        name: flag
        for name, flag in inference_flags.items()
        if name not in {*EXECUTION_FLAGS, "refine"}
    }
    cluster_help = "column whose documents the bootstrap resamples together: author, or none"
    return axis_flags | {
        "cluster_by": Flag(_accept_keyword(str, "none"), cluster_help),
        "fit_replicates": inference_flags["replicates"],
    }


def _reject_conflicts(
    parser: argparse.ArgumentParser, flags: argparse.Namespace, model_count: int
) -> None:
    conflicts = {
        "sbc": ["simulator", "true_priors", "draw_hyperparameters", *SAMPLE_SIZE_FLAGS],
        "like": ["simulator", *DESIGN_FLAGS],
    }
    for study_type in get_specified(flags, STUDY_TYPE_FLAGS):
        for name in get_specified(flags, conflicts[study_type]):
            parser.error(f"{format_flag(name)} cannot be combined with {format_flag(study_type)}")
        if model_count > 1:
            parser.error(f"{format_flag(study_type)} requires one model, not {model_count}")
    if flags.target is not None:
        size_axes = get_specified(flags, ["docs", "length"]).values()
        varies_size = flags.like or any(len(set(sizes)) > 1 for sizes in size_axes)
        if not (flags.target > 0 and varies_size):
            parser.error("--target must be above 0, and requires several --docs or --length values")


def _accept_keyword(parse: Callable[[str], Any], keyword: str) -> Callable[[str], Any]:
    """Wrap `parse` so that `keyword`, in any letter case, gives None."""

    def parse_setting(text: str) -> Any:
        return None if text.lower() == keyword else parse(text)

    parse_setting.__name__ = parse.__name__  # argparse reports "invalid NAME value"
    return parse_setting
