"""The flags of `python -m zoo.fit MODEL`, derived from the model's and the simulator's settings."""

import argparse
import inspect
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import MISSING, Field, fields
from typing import Any

import simulate
from simulate._flags import add_flags, get_flag_spellings
from zoo import models
from zoo.cli import options
from zoo.cli.options import ArgumentContainer, Flag, add_flag_table, format_flag, get_specified
from zoo.inference.selection import list_supported_methods


def parse_fit_flags(program: str, model_name: str, arguments: list[str]) -> argparse.Namespace:
    """Parse the flags of one model, and exit with status 2 if they conflict.

    Parameters
    ----------
    program : str
        The command's name in the usage message.
    model_name : str
        A built-in model's name, or the path of a custom model.
    arguments : list of str
        The command-line arguments after the model.

    Returns
    -------
    argparse.Namespace
        The flags, and `candidate_ks` as `extract_candidate_ks` sets it.
    """
    model_class = models.find_model_class(model_name)
    setting_names = [field.name for field in fields(model_class)]
    summary = inspect.cleandoc(model_class.__doc__ or "").partition("\n\n")[0]
    parser = argparse.ArgumentParser(prog=program, description=summary, allow_abbrev=False)
    add_setting_flags(parser.add_argument_group("model"), fields(model_class))

    group = parser.add_argument_group("input data")
    group.add_argument("--data", metavar="FILE", help=options.DATA_HELP)
    add_flag_table(group, options.CORPUS_FLAGS)

    group = parser.add_argument_group("simulated data (without --data)")
    simulator_flags = []
    with suppress(ValueError):  # a custom model may have no simulator
        simulator_flags = add_flags(group, simulate.find_simulator(model_name), skip=setting_names)

    group = parser.add_argument_group("inference (default: selected by the size of the corpus)")
    add_method_flags(group, model_class.methods)
    add_flag_table(group, options.INFERENCE_FLAGS)
    methods = list_supported_methods(model_class)
    if any(method.accepts_cluster for method in methods):
        add_flag_table(group, options.CLUSTER_FLAGS)

    group = parser.add_argument_group("held-out scores")
    help_text = "score the model on held-out documents; implied by a range of -k and by --report"
    add_flag_table(group, {"score": Flag(bool, help_text)} | options.SELECTION_FLAGS)

    parser.set_defaults(seed=1, stream=None, cluster=None, update=None, how=None, old=None)
    if streaming_flags := [format_flag(m.name) for m in methods if m.accepts_streams]:
        group = parser.add_argument_group(f"large corpora (with {' or '.join(streaming_flags)})")
        help_text = "stream --data, a file or a directory of files, from disk"
        add_flag_table(group, {"stream": Flag(bool, help_text)})
    if hasattr(model_class, "update") and model_class.is_built_in():
        group = parser.add_argument_group("adding --data to a saved fit")
        group.add_argument("--update", metavar="FIT", help="the saved fit")
        group.add_argument("--how", type=str.lower, help="mode: joint (default), all or alone")
        group.add_argument("--old", metavar="FILE", help="the fitted documents, for --how all")
        help_text = "add documents even if the fit already contains them"
        add_flag_table(group, {"allow_duplicates": Flag(bool, help_text)})

    group = parser.add_argument_group("output")
    group.add_argument("--out", metavar="FILE", help="save the fit, as netCDF")
    help_text = "plot the recovery, the scores of each K, or else the top words (png, pdf, svg)"
    group.add_argument("--plot", metavar="FILE", help=help_text)
    add_flag_table(group, options.REPORTING_FLAGS, skip=setting_names)
    group.add_argument("--top", type=int, default=10, help="number of words shown per topic")
    add_flag_table(group, options.PRINTING_FLAGS)

    flags = parser.parse_args(arguments)
    extract_candidate_ks(flags)
    _reject_conflicts(parser, flags, setting_names, simulator_flags)
    if flags.data is not None:
        require_settings(parser, flags, fields(model_class))
    return flags


def add_setting_flags(
    group: ArgumentContainer,
    settings: Iterable[Field[Any]],
    help_texts: dict[str, str] | None = None,
    accepts_k_range: bool = True,
) -> None:
    """Add a flag for each model setting. `help_texts`, by name, replace the settings' help."""
    for field in settings:
        parse = field.metadata["kind"]
        default_note = "" if field.default in (None, MISSING) else f" (default {field.default})"
        help_text = help_texts[field.name] if help_texts else field.metadata["help"] + default_note
        if field.name == "k" and accepts_k_range:
            parse, help_text = options.parse_topic_counts, f"{help_text}; {options.K_RANGE_HELP}"
        group.add_argument(*get_flag_spellings(field.name), type=parse, help=help_text)


def add_method_flags(group: ArgumentContainer, method_names: Iterable[str]) -> None:
    """Add mutually exclusive switches, such as --nuts, that set `method`."""
    exclusive_group = group.add_mutually_exclusive_group()
    for name in method_names:
        exclusive_group.add_argument(f"--{name}", dest="method", action="store_const", const=name)


def extract_candidate_ks(flags: argparse.Namespace) -> None:
    """Move several topic counts from `flags.k` to `flags.candidate_ks`, which is otherwise None."""
    flags.candidate_ks = None
    if isinstance(getattr(flags, "k", None), list | range):
        flags.candidate_ks, flags.k = flags.k, None


def require_settings(
    parser: argparse.ArgumentParser, flags: argparse.Namespace, settings: Iterable[Field[Any]]
) -> None:
    """Exit with status 2 if a setting has neither a default nor a value in `flags`."""
    for field in settings:
        if field.default is MISSING and getattr(flags, field.name) is None:
            parser.error(f"{format_flag(field.name)} is required: {field.metadata['help']}")


def _reject_conflicts(
    parser: argparse.ArgumentParser,
    flags: argparse.Namespace,
    setting_names: list[str],
    simulator_flags: list[str],
) -> None:
    spellings = {"candidate_ks": "a range of -k", "method": f"--{flags.method}"}

    def reject_flags(names: Iterable[str], reason: str) -> None:
        for name in get_specified(flags, names):
            parser.error(f"{spellings.get(name, format_flag(name))} {reason}")

    if flags.data is None:
        reject_flags([*options.CORPUS_FLAGS, "stream", "update", "candidate_ks"], "requires --data")
    else:
        reject_flags(simulator_flags, "applies to simulated data, not to --data")
    if flags.update:
        run_flags = ["candidate_ks", "method", "chains", "draws", "replicates"]
        run_flags += ["cluster_by", "stream", "cluster", "score", "weights"]
        reject_flags(
            [*setting_names, *run_flags, *options.TOKENIZATION_FLAGS],
            "cannot be combined with --update",
        )
    else:
        reject_flags(["how", "old", "allow_duplicates"], "requires --update")
    if flags.stream:
        reason = "cannot be combined with --stream"
        reject_flags(["meta", "group", "candidate_ks", "score", "trend"], reason)
        reject_flags(["replicates", "cluster_by", "weights"], reason)
        reject_flags(
            options.DOCUMENT_OUTPUT_FLAGS,
            f"{reason}. Run zoo.apply on the saved fit and a sample of the documents",
        )
    if flags.candidate_ks is None:
        reject_flags(["by"], "requires a range of -k")
