"""Every figure that applies to a fit, as PNG, PDF or SVG files in one directory."""

import io
import re
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from zoo.core.files import FilePath
from zoo.reporting.content import ReportContent
from zoo.reporting.directories import DirectoryFormat
from zoo.reporting.model_figures import MODEL_FIGURES, find_model_figures

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DPI = 130
IMAGE_FORMATS = "png", "pdf", "svg"
CREATOR = "Topic zoo figure"  # in the metadata of a PDF or SVG file of `write_figures`
PDF_TRAILER_BYTES = 2**20  # a PDF's metadata is followed only by its table of objects
FIGURE_NAME_PATTERN = "|".join(
    [
        "words|map|shares|shares-by-group|comparison|diagnostics|covariate-[0-9]|topic-.+",
        *(figure.plot_name for figure in MODEL_FIGURES),
    ]
)


def build_directory_format(image_formats: Sequence[str] = ("png",)) -> DirectoryFormat:
    """Return the format of a directory to which figures are written in `image_formats`."""
    return DirectoryFormat(
        name_pattern=rf"({FIGURE_NAME_PATTERN})\.({'|'.join(IMAGE_FORMATS)})",
        required_names=tuple(
            f"{name}.{suffix}" for name in ("words", "map") for suffix in image_formats
        ),
        has_signature=_is_exported_figure,
    )


def write_figures(
    content: ReportContent,
    output_directory: FilePath,
    rank_by: str = "probability",
    image_formats: Sequence[str] = ("png",),
    topics: Sequence[Any] | None = None,
    share_axes: bool = False,
) -> None:
    """Write the figures of `content`, replacing those of any earlier fit.

    Parameters
    ----------
    rank_by : str
        As for `Fit.top_words`.
    image_formats : sequence of str
        Members of `IMAGE_FORMATS`. Each figure is written in each.
    topics, share_axes
        For each function of `zoo.plots` that accepts them.
    """
    files = {
        f"{name}.{suffix}": encode_figure(figure, suffix, None if suffix == "png" else CREATOR)
        for name, figure in _create_figures(content, rank_by, topics, share_axes)
        for suffix in image_formats
    }
    build_directory_format(image_formats).write_files(output_directory, files)


def encode_figure(figure: Figure, image_format: str, creator: str | None = None) -> bytes:
    """Return the file of `figure` in one of `IMAGE_FORMATS`, with `creator` in its metadata."""
    from matplotlib import rc_context
    from matplotlib.text import Text

    from zoo.reporting.fonts import CJK_PATTERN

    # Many journals reject a PDF with Type 3 fonts, but the CJK font cannot be embedded as TrueType.
    has_cjk_text = any(CJK_PATTERN.search(text.get_text()) for text in figure.findobj(Text))
    metadata = {"Creator": creator} if creator else {}
    if image_format == "svg":
        metadata["Date"] = ""
    with rc_context({"pdf.fonttype": 3 if has_cjk_text else 42}):
        figure.savefig(buffer := io.BytesIO(), dpi=DPI, format=image_format, metadata=metadata)
    return buffer.getvalue()


def _create_figures(
    content: ReportContent, rank_by: str, topics: Sequence[Any] | None, share_axes: bool
) -> Iterator[tuple[str, Figure]]:
    from zoo import plots
    from zoo.plots.checks import list_diagnostic_panels
    from zoo.plots.covariates import list_default_curves
    from zoo.plots.style import select_displayed_topics

    fit = content.fit
    options: dict[str, Any] = {"topics": topics, "share_axes": share_axes}
    yield "words", plots.top_words(content.weighted_fit, rank_by=rank_by, **options)
    yield "map", plots.topic_map(fit, topics)
    for figure in find_model_figures(fit):
        yield figure.plot_name, figure.create_figure(fit, **options)
    for index, (along, by) in enumerate(list_default_curves(fit), 1):
        yield f"covariate-{index}", plots.expected_shares(fit, along, by, **options)
    if content.trends is not None:
        yield "shares", plots.shares(fit, content.trends, **options)
    if content.by is not None:
        yield "shares-by-group", plots.shares(fit, content.group_trends[content.by], **options)
    for topic in select_displayed_topics(fit, topics) if fit.is_dynamic else ():
        # A merged topic's id is the user's text, which may not be valid in a file name.
        yield f"topic-{_escape_file_name(str(topic))}", plots.word_trajectories(fit, topic)
    if content.comparison is not None and len(content.comparison) > 1:
        yield "comparison", plots.comparison(content.comparison)
    if list_diagnostic_panels(fit.unmerged):
        yield "diagnostics", plots.diagnostics(fit)


def _is_exported_figure(path: Path, prefix: bytes) -> bool:
    """Return whether the file's metadata names `CREATOR`, or for a PNG Matplotlib and `DPI`."""
    if path.suffix == ".png":
        resolution_chunk = b"pHYs" + struct.pack(">I", round(DPI / 0.0254))  # pixels per metre
        return b"Software\0Matplotlib" in prefix and resolution_chunk in prefix
    if prefix.startswith(b"%PDF"):
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - PDF_TRAILER_BYTES, 0))
            return CREATOR.encode() in file.read()
    return CREATOR.encode() in prefix


def _escape_file_name(text: str) -> str:
    """Percent-encode path separators, and the other characters that some file system reserves."""
    return re.sub(r'[\x00-\x1f/\\:*?"<>|%]', lambda match: quote(match[0], safe=""), text)
