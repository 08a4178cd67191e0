"""The report: one self-contained HTML file that makes no network request."""

import inspect
from collections.abc import Sequence
from typing import Any

from zoo.core.files import FilePath
from zoo.data.corpus import Corpus
from zoo.evaluation.stability import get_replication_rates, is_bootstrap
from zoo.io.spreadsheets import FORMULA_PATTERN
from zoo.reporting.content import ReportContent
from zoo.reporting.ldavis import compute_topic_map_data
from zoo.reporting.parts import documents, effects, findings, images, trends
from zoo.reporting.parts.correlations import build_correlation_graph
from zoo.reporting.parts.topics import build_topic_cards, build_topic_labels
from zoo.reporting.rendering import render_page
from zoo.results.diagnostics import MIN_STABILITY
from zoo.results.fit import Fit


def write_report(
    fit: Fit,
    corpus: Corpus,
    path: FilePath,
    title: str | None = None,
    excerpt: int | None = None,
    columns: Sequence[str] = (),
    **trend: Any,
) -> None:
    """Write an HTML report of a fit's findings, topics, effects, trends and documents.

    Parameters
    ----------
    fit : Fit
        A fit of any model.
    corpus : Corpus
        Fitted documents, new documents, or both.
    path : path-like
        The output file. An existing file is replaced, unless it is an input or a saved fit.
    title : str, optional
        By default "Topic report".
    excerpt : int, optional
        The maximum number of characters that the page holds of a document. With 0, it has no
        text. By default it holds 300, and for the search an index of the rest's words.
    columns : sequence of str, optional
        The metadata columns to show beside each document.
    **trend
        `time`, `period`, `date_order`, `cluster_by` and `by`, as for `zoo.trends`.
    """
    render_report(ReportContent(fit, corpus, **trend), path, title, excerpt, columns)


def render_report(
    content: ReportContent,
    path: FilePath,
    title: str | None = None,
    excerpt: int | None = None,
    columns: Sequence[str] = (),
) -> None:
    """Write the report of `content`. The other parameters are those of `write_report`."""
    fit, source = content.fit, documents.DocumentSource(content, excerpt, columns)
    labels = build_topic_labels(content)
    cards, search_index = build_topic_cards(content, source), source.build_search_index()
    trend_views = trends.build_trend_views(content)
    word_charts = {card.topic_index: card.word_chart for card in cards if card.word_chart}
    comparison = fit.get_note("comparison")
    render_page(
        "report.html",
        path,
        encoded_text=search_index.characters,
        title=title or "Topic report",
        content=content,
        fit=fit,
        model_summary=inspect.cleandoc(fit.unmerged.model.__doc__ or "").partition("\n\n")[0],
        is_bootstrap=is_bootstrap(fit),
        has_replication_rates=get_replication_rates(fit) is not None,
        min_stability=MIN_STABILITY,
        caveats=findings.list_caveats(fit.unmerged),
        comparison_verdict=comparison["verdict"] if comparison else "",
        labels=labels,
        cards=cards,
        has_word_intervals=any(card.has_intervals for card in cards),
        findings=findings.select_findings(content),
        topic_map_data=compute_topic_map_data(content.weighted_fit),
        covariate_views=effects.build_covariate_views(content),
        trend_views=trend_views,
        graph=build_correlation_graph(content, labels),
        model_parts=images.build_model_parts(content),
        images=images.build_images(content),
        search_index=search_index,
        page_data={
            "labels": [label._asdict() for label in labels],
            "formulaPattern": FORMULA_PATTERN.pattern,
            "trendCharts": [view.chart for view in trend_views],
            "wordCharts": word_charts,
            "documents": search_index.payload,
        },
    )
