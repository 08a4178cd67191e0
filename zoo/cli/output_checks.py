"""Validation of output flags, so that a command fails before a long fit and destroys no input."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

from zoo.cli.options import DOCUMENT_OUTPUT_FLAGS, format_flag, get_specified
from zoo.core.errors import InputError, require_integer
from zoo.core.files import (
    FilePath,
    is_inside,
    is_open_as,
    is_same_file,
    require_directory,
    require_writable,
)
from zoo.data.clusters import parse_clusters
from zoo.data.columns import get_column
from zoo.data.corpus import Corpus
from zoo.data.tables import find_column
from zoo.models._base import Model
from zoo.reporting import figures, tables
from zoo.reporting.content import TIME_COLUMNS, require_group_column
from zoo.reporting.directories import DirectoryFormat, require_no_saved_fit
from zoo.results.fit import Fit
from zoo.results.trends import assign_periods
from zoo.results.word_rankings import require_word_ranking

FIGURE_SUFFIXES = tuple(f".{name}" for name in figures.IMAGE_FORMATS)
OUTPUT_FILE_FLAGS = "out", "plot", "report", "ldavis"
OUTPUT_DIRECTORY_FORMATS: dict[str, Callable[[argparse.Namespace], DirectoryFormat]] = {
    "export": lambda flags: tables.TABLE_FORMAT,
    "figures": lambda flags: figures.build_directory_format(get_image_formats(flags)),
}
INPUT_DIRECTORY_FLAGS = "data", "old"
# By flag, the outputs that it modifies, of which the command must have one.
REQUIRED_OUTPUT_FLAGS = {
    "columns": ("report",),
    "trend_by": DOCUMENT_OUTPUT_FLAGS,
    "figure_format": ("figures",),
    "figure_topics": ("figures", "plot"),
    "share_axes": ("figures", "plot"),
}


def check_outputs(
    flags: argparse.Namespace,
    model_classes: Iterable[type[Model]] = (),
    prints_results: bool = True,
) -> None:
    """Raise InputError if writing an output would fail or would destroy an input.

    Parameters
    ----------
    model_classes : iterable of type
        The command's models, whose source files are inputs too.
    prints_results : bool
        Whether the command writes its results to standard output.
    """
    for name, minimum in (("top", 1), ("excerpt", 0)):
        for value in get_specified(flags, [name]).values():
            require_integer(f"--{name}", value, minimum)
    for value in get_specified(flags, ["rank_by"]).values():
        require_word_ranking(value)
    for name in get_specified(flags, REQUIRED_OUTPUT_FLAGS):
        if not get_specified(flags, REQUIRED_OUTPUT_FLAGS[name]):
            raise InputError(f"{format_flag(name)} requires --{REQUIRED_OUTPUT_FLAGS[name][0]}.")
    source_paths = [
        path
        for model_class in model_classes
        for path in (model_class.wrapper(), model_class.program())
    ]
    for name, path in get_specified(flags, OUTPUT_FILE_FLAGS).items():
        check_output_file(path, name, flags)
        if any(is_same_file(path, source_path) for source_path in source_paths):
            raise InputError(f"Cannot write {path}: it is a source file of the model.")
        if prints_results and is_open_as(path, 1) and not Path(path).is_char_device():
            raise InputError(
                f"Cannot write {path}: it is standard output, where the results are printed."
            )
    for path in get_specified(flags, ["report", "ldavis"]).values():
        require_no_saved_fit(path)
    for name, directory in get_specified(flags, OUTPUT_DIRECTORY_FORMATS).items():
        require_directory(directory)
        _require_no_overlap(directory, name, flags)
        directory_format = OUTPUT_DIRECTORY_FORMATS[name](flags)
        for path in directory_format.list_candidates(directory):
            _require_no_overlap(path, name, flags)
        directory_format.check_directory(directory)
    if get_specified(flags, ["plot"]) and Path(flags.plot).suffix.lower() not in FIGURE_SUFFIXES:
        raise InputError(
            f"--plot must end in one of {', '.join(FIGURE_SUFFIXES)}, but is {flags.plot!r}."
        )


def get_image_formats(flags: argparse.Namespace) -> list[str]:
    """Return the formats of --figures, or raise InputError if one is unknown."""
    image_formats = getattr(flags, "figure_format", None) or ["png"]
    for name in set(image_formats).difference(figures.IMAGE_FORMATS):
        raise InputError(
            f"--figure-format accepts {', '.join(figures.IMAGE_FORMATS)}, not {name!r}."
        )
    return image_formats


def check_output_file(path: FilePath, flag_name: str, flags: argparse.Namespace) -> None:
    """Raise InputError unless the flag `flag_name` can write `path` and damage no other file."""
    if not is_parent_pending(path, flags):  # otherwise the directory's own check applies
        require_writable(path)
    if not Path(path).is_char_device():
        _require_no_overlap(path, flag_name, flags)


def is_parent_pending(path: FilePath, flags: argparse.Namespace) -> bool:
    """Return whether the parent of `path` is a missing directory that an output flag creates."""
    parent = Path(path).resolve().parent
    directories = get_specified(flags, OUTPUT_DIRECTORY_FORMATS).values()
    return not parent.exists() and any(
        Path(directory).resolve().is_relative_to(parent) for directory in directories
    )


def check_trend_columns(flags: argparse.Namespace, corpus: Corpus, fit: Fit | None = None) -> None:
    """Raise InputError if the --trend column of `corpus` cannot be divided into periods.

    An invalid column in --cluster-by, --trend-by or --columns raises it too.
    """
    if flags.cluster_by is not None:
        parse_clusters(corpus, flags.cluster_by)
    for name in flags.columns or ():
        get_column(corpus, name)
    if flags.trend_by is not None:
        has_time = get_specified(flags, ["trend", "time"]) or (fit and fit.is_dynamic)
        has_time = has_time or find_column(corpus.meta, *TIME_COLUMNS)
        require_group_column(corpus, flags.trend_by, bool(has_time))
    if flags.trend:
        assign_periods(corpus, flags.trend, flags.period, flags.date_order, fit)


def _require_no_overlap(path: FilePath, flag_name: str, flags: argparse.Namespace) -> None:
    """Raise InputError if another flag names `path`, or an input directory that contains it."""
    exempt_flags = {flag_name, "method", "title", "text", "id", "cluster_by", "weights", "rank_by"}
    exempt_flags.add("trend_by")
    if flag_name == "out":
        exempt_flags.add("update")
    if flag_name in OUTPUT_DIRECTORY_FORMATS:  # their file names differ, so they can share one
        exempt_flags.update(OUTPUT_DIRECTORY_FORMATS)
    for name, value in get_specified(flags, vars(flags).keys() - exempt_flags).items():
        if not isinstance(value, str):
            continue
        if is_same_file(path, value):
            raise InputError(f"Cannot write {path}: another option names that file too ({value}).")
        if name in INPUT_DIRECTORY_FLAGS and is_inside(path, value):
            raise InputError(f"Cannot write {path}: it is inside the --{name} directory, {value}.")
