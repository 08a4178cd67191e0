"""Each topic's label, and its card: words, wording by level, and example documents."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from zoo.evaluation.quality import find_top_word_indices
from zoo.plots.style import LABEL_RELEVANCE
from zoo.reporting.content import ReportContent
from zoo.reporting.parts.documents import DocumentSource, DocumentSummary, select_evenly_spaced
from zoo.reporting.parts.trends import Chart, build_chart

WORDS_PER_LABEL = 3
WORDS_PER_TOPIC = 10
WORDS_PER_PERIOD = 6
WORDS_PER_CHART = 5
MAX_PERIOD_ROWS = 6
EXAMPLES_PER_TOPIC = 3

type Rows = list[dict[Any, Any]]


class TopicLabel(NamedTuple):
    """How the page refers to a topic. `words` stand in for an empty `name`."""

    id: str
    name: str
    words: list[str]
    is_unstable: bool
    has_card: bool

    def format_text(self, word_count: int = WORDS_PER_LABEL) -> str:
        """Return the label as the page shows it. `formatLabel` in names.js does the same."""
        return f"{self.id}: {self.name or ', '.join(self.words[:word_count])}"


@dataclass
class TopicCard:
    """The values in one topic's section of the report.

    Attributes
    ----------
    probable_words, relevant_words : list of dict
        Rows of `Fit.top_words`, with relevance 1 and `LABEL_RELEVANCE`.
    words_by_level : dict
        For a content covariate, rows of `content_words`, with ratios in place of log ratios.
    words_by_period : list of tuple
        For a dynamic model, the label and the top words of evenly spaced periods.
    word_chart : Chart or None
        For a dynamic model, the probabilities of its top words over time.
    """

    topic_index: int
    share: float
    npmi: float
    stability: float
    probable_words: Rows
    relevant_words: Rows
    examples: list[DocumentSummary]
    words_by_level: dict[Any, Rows] = field(default_factory=dict)
    words_by_period: list[tuple[Any, list[str]]] = field(default_factory=list)
    word_chart: Chart | None = None

    @property
    def has_intervals(self) -> bool:
        """Whether the probability of some word has an interval."""
        return any(np.isfinite(word["upper"]) for word in self.probable_words)

    @property
    def max_probability(self) -> float:
        """The probability at the full width of a bar. A NaN upper bound is ignored."""
        words = self.probable_words + self.relevant_words
        return float(max(np.fmax(word["upper"], word["probability"]) for word in words))


def build_topic_labels(content: ReportContent) -> list[TopicLabel]:
    """Return the label of every topic, in order."""
    table = content.weighted_fit.top_words(WORDS_PER_LABEL, relevance=LABEL_RELEVANCE)
    words = table.groupby("topic")["word"].agg(list)
    unstable, displayed = set(content.fit.diagnostics.unstable_topics), content.displayed_topics
    return [
        TopicLabel(str(topic), name, words[topic], topic in unstable, topic in displayed)
        for topic, name in content.fit.names.items()
    ]


def build_topic_cards(content: ReportContent, source: DocumentSource) -> list[TopicCard]:
    """Return the card of each displayed topic, in order."""
    fit, cards = content.fit, []
    by_probability, by_relevance = (
        content.weighted_fit.top_words(WORDS_PER_TOPIC, relevance=weight).groupby("topic")
        for weight in (1, LABEL_RELEVANCE)
    )
    for topic, index in content.displayed_topics.items():
        example_rows = source.representative_rows[index][:EXAMPLES_PER_TOPIC]
        card = TopicCard(
            topic_index=index,
            share=content.topics.loc[topic, "share"],
            npmi=content.topics.loc[topic, "npmi"],
            stability=content.topics.loc[topic, "stability"],
            probable_words=by_probability.get_group(topic).to_dict("records"),
            relevant_words=by_relevance.get_group(topic).to_dict("records"),
            examples=source.summarise_documents(example_rows),
        )
        cards.append(card)
    if content.content_words is not None:
        _add_words_by_level(content.content_words.copy(), cards)
    if fit.is_dynamic:
        _add_words_over_time(content, cards)
    return cards


def _add_words_by_level(table: pd.DataFrame, cards: list[TopicCard]) -> None:
    table[["mean", "lower", "upper"]] = np.exp(table[["mean", "lower", "upper"]])
    for card in cards:
        levels = table[table["topic_index"] == card.topic_index].groupby("level", sort=False)
        card.words_by_level = {level: rows.to_dict("records") for level, rows in levels}


def _add_words_over_time(content: ReportContent, cards: list[TopicCard]) -> None:
    fit = content.fit
    top_word_indices = find_top_word_indices(fit, WORDS_PER_PERIOD)  # (period, topic, rank)
    for card in cards:
        for period in select_evenly_spaced(len(top_word_indices), MAX_PERIOD_ROWS):
            words = [fit.vocab[index] for index in top_word_indices[period, card.topic_index]]
            card.words_by_period.append((fit.labels("time")[period], words))
        words = [row["word"] for row in card.probable_words[:WORDS_PER_CHART]]
        table = content.select_displayed_rows(fit.trajectories(words))
        table = table[table["topic_index"] == card.topic_index]
        card.word_chart = build_chart(table, table["time"], table["word"])
