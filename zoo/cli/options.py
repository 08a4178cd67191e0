"""The groups of flags that several commands share. This module imports no numerical library."""

import argparse
import csv
import re
from collections.abc import Callable, Container, Iterable
from typing import Any, NamedTuple

from zoo import models

type ArgumentContainer = argparse._ActionsContainer  # a parser or an argument group


class Flag(NamedTuple):
    """The declaration of one flag.

    Attributes
    ----------
    parse : callable or None
        Converts the flag's value. `bool` declares a switch, and None a switch with a --no- form.
    help : str
        The text in --help.
    """

    parse: Callable[[str], Any] | None
    help: str


type FlagTable = dict[str, Flag]  # keyed by the attribute name in argparse.Namespace

SWITCH_ARGUMENTS: dict[Any, dict[str, Any]] = {
    bool: {"action": "store_const", "const": True},
    None: {"action": argparse.BooleanOptionalAction},
}


def parse_list(text: str) -> list[str]:
    """Parse comma-separated values as a CSV row, in which a value with a comma is quoted."""
    cells = next(csv.reader([text.replace("\n", " ").replace("\r", " ")], skipinitialspace=True))
    if not (values := list(dict.fromkeys(filter(None, map(str.strip, cells))))):
        raise argparse.ArgumentTypeError(f"expected values separated by commas, not {text!r}")
    return values


SOURCE_FLAGS: FlagTable = {
    "text": Flag(str, "column of raw text"),
    "id": Flag(str, "column of document ids"),
    "vocab": Flag(str, "vocabulary file for counts, with one word per line"),
    "meta": Flag(str, "metadata table with one row per document"),
    "encoding": Flag(str, "character encoding of the input files (default utf-8)"),
    "sheet": Flag(str, "sheet of a workbook"),
    "lines": Flag(bool, "read each line of the file as a document"),
    "group": Flag(str, "column whose rows with equal values are the instances of one document"),
    "tokenizer": Flag(str, "custom function from a string to its tokens, as MODULE:FUNCTION"),
}
TOKENIZATION_FLAGS: FlagTable = {
    "language": Flag(
        str.lower,
        "language, such as de, german or pt-BR, or several as de,en (default: identified)",
    ),
    "nouns": Flag(bool, "for ja and ko, keep only nouns"),
    "stem": Flag(bool, "merge words with equal stems, labelled by the most frequent spelling"),
    "synonyms": Flag(str, "table with the columns spelling and word"),
    "phrases": Flag(bool, "join frequent phrases into single tokens"),
}
VOCABULARY_FLAGS: FlagTable = {
    "stop_words": Flag(str, "file of stop words that replaces the language's list"),
    "more_stop_words": Flag(str, "file of additional stop words"),
    "min_docs": Flag(int, "minimum number of documents in which a word occurs"),
    "max_share": Flag(float, "maximum fraction of documents in which a word occurs"),
    "max_words": Flag(int, "maximum vocabulary size; the most frequent words are kept"),
}
CORPUS_FLAGS = SOURCE_FLAGS | TOKENIZATION_FLAGS | VOCABULARY_FLAGS
INFERENCE_FLAGS: FlagTable = {
    "seed": Flag(int, "random seed; equal seeds give equal results (default 1)"),
    "threads": Flag(int, "number of threads (default: all cores)"),
    "starts": Flag(int, "random initialisations (default: set by the method)"),
    "draws": Flag(int, "draws per chain (default 1000 or 200, fewer for a large model)"),
    "chains": Flag(int, "number of NUTS or Gibbs chains (default 4)"),
    "warmup": Flag(int, "NUTS warm-up iterations (default 150)"),
    "adapt_delta": Flag(float, "NUTS target acceptance rate (default 0.7)"),
    "time_budget": Flag(
        float,
        "seconds within which NUTS extends its chains until they converge "
        "(default: 120 or 4 times the first round; 0 with --draws)",
    ),
    "iterations": Flag(int, "ADVI iterations, or maximum iterations of a native method"),
    "refine": Flag(None, "refine ADVI with a short NUTS run (default: if needed and fast)"),
    "replicates": Flag(int, "number of half-samples of the bootstrap (default 32)"),
    "cluster_by": Flag(str, "column of authors or sources, whose documents are resampled together"),
}
CLUSTER_FLAGS: FlagTable = {"cluster": Flag(str, "address of a Dask scheduler")}
SELECTION_FLAGS: FlagTable = {
    "by": Flag(str.lower, "selection criterion: perplexity (default), coherence or quality"),
    "held_share": Flag(float, "fraction of documents held out for scores (default 0.2)"),
}
REPORTING_FLAGS: FlagTable = {
    "report": Flag(str, "write a self-contained report (HTML)"),
    "title": Flag(str, "title of the report"),
    "excerpt": Flag(
        int,
        "maximum characters that the report holds of a document; 0 for none "
        "(default: 300, and a search index of the rest)",
    ),
    "columns": Flag(parse_list, "metadata columns that the report shows beside documents, as a,b"),
    "export": Flag(str, "write tidy CSV tables into this directory"),
    "figures": Flag(str, "write every figure that applies into this directory"),
    "figure_format": Flag(
        lambda text: parse_list(text.lower()),
        "for --figures: png (default), pdf, svg, or several as png,pdf",
    ),
    "figure_topics": Flag(parse_list, "ids of the topics that figures show, such as 3,7"),
    "share_axes": Flag(bool, "give all panels of a figure the same scale"),
    "ldavis": Flag(str, "write an interactive topic map in the style of LDAvis (HTML)"),
    "names": Flag(str, "table with the columns topic and name"),
    "merge": Flag(str, "table with the columns topic and name; topics of one name are merged"),
    "weights": Flag(str, "column of survey weights, for shares, effects and trends"),
    "rank_by": Flag(str.lower, "ranking of top words: probability (default) or frex"),
    "trend": Flag(str, "time column for trends (default: a column named date or year)"),
    "trend_by": Flag(str, "column of groups, each of which gets its own trend"),
    "period": Flag(str, "period of the trends: a number, or a span such as month or '5 years'"),
    "date_order": Flag(str.lower, "field order of dates such as 03/04/2001: dmy, mdy or ymd"),
}
DOCUMENT_OUTPUT_FLAGS = "report", "export", "figures"  # these need the corpus in memory
PRINTING_FLAGS: FlagTable = {
    "json": Flag(bool, "print the results as JSON"),
    "quiet": Flag(bool, "hide progress bars"),
}
MODEL_HELP = f"{', '.join(models.list_model_names())}, or the .py file of a custom model"
DATA_HELP = "a table, lines of text, a directory of text files, or counts; may be gzipped"
K_RANGE_HELP = "several as 5,10,20 or 5:30 or 5:30:5, or auto"


def add_flag_table(group: ArgumentContainer, table: FlagTable, skip: Container[str] = ()) -> None:
    """Add the flags of `table` to `group`, except those named in `skip`."""
    for name, flag in table.items():
        if name not in skip:
            arguments = SWITCH_ARGUMENTS.get(flag.parse, {"type": flag.parse})
            group.add_argument(format_flag(name), help=flag.help, **arguments)


def format_flag(name: str) -> str:
    """Return the command-line spelling of `name`, such as --min-docs for min_docs."""
    return f"--{name.replace('_', '-')}"


def get_specified(flags: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return the values of those flags in `names` that exist and are not None."""
    return {name: value for name in names if (value := getattr(flags, name, None)) is not None}


def parse_topic_counts(text: str) -> int | list[int] | range:
    """Parse the value of -k.

    Returns
    -------
    int, list of int or range
        One topic count, or the candidates to select from. "auto" gives an empty list.

    Raises
    ------
    argparse.ArgumentTypeError
        If `text` has none of the forms in `K_RANGE_HELP`, or is an empty range.
    """
    text = text.strip().lower()
    if text == "auto":
        return []
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    if re.fullmatch(r"\d+(\s*,\s*\d+)+", text):
        return list(map(int, text.split(",")))
    match = re.fullmatch(r"(\d{1,9})(?::|-|\.\.)(\d{1,9})(?::([1-9]\d*))?", text)
    if match and (topic_counts := range(int(match[1]), int(match[2]) + 1, int(match[3] or 1))):
        return topic_counts
    raise argparse.ArgumentTypeError(f"expected an integer, or {K_RANGE_HELP}, not {text!r}")
