"""Writing the files that a command's output flags request."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.cli.options import DOCUMENT_OUTPUT_FLAGS, get_specified
from zoo.cli.output_checks import OUTPUT_FILE_FLAGS, get_image_formats, is_parent_pending
from zoo.core.files import FilePath, replace_atomically
from zoo.core.progress import log_status
from zoo.data.corpus import Corpus
from zoo.reporting import figures, tables
from zoo.reporting.content import ReportContent
from zoo.reporting.directories import create_directory
from zoo.results.fit import Fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def create_parent_directories(flags: argparse.Namespace) -> None:
    """Create those directories of --export and --figures that also hold an output file."""
    for path in get_specified(flags, OUTPUT_FILE_FLAGS).values():
        if is_parent_pending(path, flags):
            create_directory(Path(path).resolve().parent)


def write_reporting_outputs(flags: argparse.Namespace, fit: Fit, corpus: Corpus) -> None:
    """Write whichever of --export, --figures, --report and --ldavis `flags` specifies."""
    if get_specified(flags, DOCUMENT_OUTPUT_FLAGS):
        content = ReportContent(
            fit,
            corpus,
            flags.trend,
            flags.period,
            flags.date_order,
            flags.cluster_by,
            flags.trend_by,
        )
        if content.trend_error:
            log_status(content.trend_error)
    ranking = get_specified(flags, ["rank_by"])
    if flags.export:
        tables.write_tables(content, flags.export, **ranking)
        log_status(f"Wrote tables into {flags.export}.")
    if flags.report:
        from zoo.reporting.page import render_report

        title = flags.title or f"Topics in {Path(flags.data or 'a simulated corpus').name}"
        render_report(content, flags.report, title, **get_specified(flags, ["excerpt", "columns"]))
        log_status(f"Wrote the report to {flags.report}.")
        if flags.data and flags.excerpt != 0:
            index_note = ", and an index of their words" if flags.excerpt is None else ""
            log_status(
                f"The report contains excerpts of the documents{index_note}. "
                "--excerpt 0 omits them."
            )
    if flags.ldavis:
        from zoo.reporting.ldavis import write_ldavis

        write_ldavis(fit, flags.ldavis)
        log_status(f"Wrote the topic map to {flags.ldavis}.")
    if flags.figures:  # last, because --figure-topics can be invalid
        figure_options = ranking | get_figure_options(flags)
        figures.write_figures(
            content, flags.figures, image_formats=get_image_formats(flags), **figure_options
        )
        log_status(f"Wrote figures into {flags.figures}.")


def get_figure_options(flags: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments `topics` and `share_axes` of `zoo.plots`."""
    return {"topics": flags.figure_topics, "share_axes": bool(flags.share_axes)}


def save_figure(figure: Figure, path: FilePath) -> None:
    """Write `figure` atomically, in the format that the suffix of `path` names."""
    with replace_atomically(path) as staged_path:
        staged_path.write_bytes(figures.encode_figure(figure, Path(path).suffix[1:].lower()))
