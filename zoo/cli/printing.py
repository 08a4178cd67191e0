"""Formatting a fit's results as text or JSON, for standard output."""

import json
import textwrap
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from zoo.core.quantity import Quantity
from zoo.data.documents import Documents
from zoo.evaluation.comparison import describe_comparison
from zoo.evaluation.recovery import Recovery
from zoo.evaluation.stability import get_replication_rates, is_bootstrap
from zoo.io.spreadsheets import convert_to_records
from zoo.results.fit import Fit
from zoo.results.period_weights import weight_periods

LINE_WIDTH = 100
MAX_PRINTED_ROWS = 60  # a larger quantity or table is available only from the saved fit


class TopicSummary(TypedDict):
    """One element of "topics" in the JSON output. `words` are rows of `Fit.top_words`."""

    topic: int | str
    name: str
    share: float
    words: list[dict[str, Any]]


def format_as_text(
    fit: Fit,
    corpus: Documents,
    recovery: Recovery | None,
    word_count: int,
    rank_by: str = "probability",
) -> str:
    """Format the results of `fit` for a terminal.

    Parameters
    ----------
    recovery : Recovery or None
        For a simulated corpus. Its table replaces the topics and the estimates.
    word_count : int
        The number of top words per topic.
    rank_by : str
        As for `Fit.top_words`.
    """
    heading = f"{fit.model_name} by {fit.method.upper()} in {fit.run['seconds']:.1f} s"
    sections = [f"{heading}. {corpus}."]
    if fit.weight_column:
        sections.append(replace_unprintable(f"Shares are weighted by '{fit.weight_column}'."))
    if comparison := fit.get_note("comparison"):
        sections.append(describe_comparison(comparison))
    if recovery is None:
        top_words = weight_periods(fit).top_words(word_count, rank_by=rank_by)
        sections.append(_format_topics(fit, top_words))
        sections += [
            _format_estimates(fit, quantity)
            for quantity in _list_printed_quantities(fit)
            if "other_topic" not in quantity.axes  # the table of correlations has each pair once
            if quantity.name not in fit.model.tables
        ]
        sections += [_format_table(name, getattr(fit, name)()) for name in fit.model.tables]
    sections.append(textwrap.fill(fit.diagnostics.verdict, LINE_WIDTH))
    if recovery is not None:
        sections += [recovery.format_table(), textwrap.fill(recovery.verdict, LINE_WIDTH)]
    return "\n\n".join(sections)


def format_as_json(
    fit: Fit,
    corpus: Documents,
    recovery: Recovery | None,
    word_count: int,
    rank_by: str = "probability",
) -> str:
    """Format the results of `fit` as one JSON object, with `word_count` top words per topic."""
    results: dict[str, Any] = {
        "model": fit.model.name,
        **fit.run,
        "withheld": fit.withheld,
        "weights": fit.weight_column,
        "documents": len(corpus),
        "words": len(corpus.vocab),
        "tokens": int(corpus.lengths.sum()),
        "diagnostics": fit.diagnostics.to_dict(),
        "topics": _summarise_topics(fit, fit.top_words(word_count, rank_by=rank_by)),
        "estimates": {
            quantity.name: convert_to_records(fit.summary(quantity.name))
            for quantity in _list_printed_quantities(fit)
        },
    }
    for name in fit.model.tables:
        results[name] = convert_to_records(getattr(fit, name)())
    if comparison := fit.get_note("comparison"):
        results["comparison"] = comparison
    if recovery is not None:
        results["recovery"] = recovery.to_dict()
    return json.dumps(results, indent=1)


def replace_unprintable(line: str) -> str:
    """Replace each unprintable character by "?", so that a terminal interprets none of them."""
    return "".join(character if character.isprintable() else "?" for character in line)


def _summarise_topics(fit: Fit, top_words: pd.DataFrame) -> list[TopicSummary]:
    shares, names = fit.shares, fit.names
    words = top_words.set_index("topic").drop(columns="rank")
    words = words.astype(object).where(words.notna(), None)  # JSON has no NaN
    return [
        {
            "topic": topic,
            "name": names[topic],
            "share": share,
            "words": words.loc[[topic]].to_dict("records"),
        }
        for topic, share in shares.items()
    ]


def _format_topics(fit: Fit, top_words: pd.DataFrame) -> str:
    rates = get_replication_rates(fit)
    width = max(len(str(topic)) for topic in ["topic", *fit.labels("topic")])
    lines = [f"{'topic':>{width}}  share  {'replication  ' * (rates is not None)}top words"]
    for topic in _summarise_topics(fit, top_words):
        words = " ".join(row["word"] for row in topic["words"])
        rate = "" if rates is None else f"{rates[topic['topic']]:11.0%}  "
        name = f"{topic['name']}: " if topic["name"] else ""
        lines.append(f"{topic['topic']:>{width}}  {topic['share']:5.1%}  {rate}{name}{words}")
    return "\n".join(map(replace_unprintable, lines))


def _format_table(name: str, table: pd.DataFrame) -> str:
    """Format one of the model's tables. A ranking of words by level has a row for each level."""
    if {"topic", "level", "rank", "word"} <= set(table):
        words = table.groupby(["topic", "level"], sort=False)["word"].agg(" ".join)
        width = words.str.len().max()
        table = words.str.ljust(width).reset_index(name="words".ljust(width))
    if len(table) > MAX_PRINTED_ROWS:
        return f"{name} has {len(table):,} rows, which --export and --json give."
    text = table.dropna(axis=1, how="all").to_string(index=False, float_format="{:.4g}".format)
    return "\n".join(replace_unprintable(line.rstrip()) for line in [name, *text.splitlines()])


def _list_printed_quantities(fit: Fit) -> list[Quantity]:
    """Return the estimated quantities that are small, with no word axis and no document axis."""
    return [
        quantity
        for quantity in fit.model.quantities
        if not {"word", "document"}.intersection(quantity.axes)
        and fit.mean(quantity.name).size <= MAX_PRINTED_ROWS
        and not fit.model.is_fixed(quantity.name)
    ]


def _format_estimates(fit: Fit, quantity: Quantity) -> str:
    summary = fit.summary(quantity.name)
    cells = [
        f"{replace_unprintable('/'.join(map(str, labels))) + ': ' if labels else ''}"
        f"{mean:.3g}{'' if np.isnan(lower) else f' [{lower:.3g}, {upper:.3g}]'}"
        for *labels, mean, lower, upper in summary.itertuples(index=False)
    ]
    # NUL stands for a cell's spaces during wrapping, so that lines break only between cells.
    unwrapped_text = "  ".join(cell.replace(" ", "\0") for cell in cells)
    text = textwrap.fill(unwrapped_text, LINE_WIDTH).replace("\0", " ")
    statistic = "estimate [90% bootstrap interval]" if is_bootstrap(fit) else "mean [90% interval]"
    if summary["lower"].isna().all():
        statistic = "point estimate"
    return f"{quantity.meaning} ({quantity.name}), {statistic}\n{text}"
