"""The tables that the report, the figures and the exports share, each computed at most once."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from zoo.core.errors import InputError
from zoo.data.clusters import parse_clusters
from zoo.data.columns import get_column, parse_column
from zoo.data.corpus import Corpus
from zoo.data.tables import find_column
from zoo.evaluation.checks import predictive_checks
from zoo.evaluation.quality import coherence, exclusivity, scores
from zoo.results.documents import get_proportions
from zoo.results.fit import Fit
from zoo.results.identity import match_documents
from zoo.results.period_weights import weight_periods
from zoo.results.trends import trends

TIME_COLUMNS = "date", "year", "time", "published", "日付", "年", "날짜", "연도"
MAX_GROUPS = 10  # the number of distinct line colours
MAX_DEFAULT_GROUPINGS = 3
WORDS_PER_LEVEL = 6


@dataclass
class ReportContent:
    """A fit applied to a corpus, with the tables that are derived from the two.

    Parameters
    ----------
    fit : Fit
        A fit of any model.
    corpus : Corpus
        Fitted documents, new documents, or both.
    time, period, date_order, cluster_by, by : optional
        As for `zoo.trends`. By default `time` is the first of `TIME_COLUMNS` that `corpus` has.

    Attributes
    ----------
    encoded_corpus : Corpus
        `corpus` in the fit's vocabulary.
    proportions : DataFrame of shape (document, topic)
    is_fitted_corpus : bool
        Whether `corpus` has exactly the fitted documents.
    trends : DataFrame or None
        Topic shares by period.
    trend_error : str
        Why the default time column gave no trends, or "".
    """

    fit: Fit
    corpus: Corpus
    time: str | None = None
    period: Any = None
    date_order: str | None = None
    cluster_by: str | None = None
    by: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.corpus, Corpus):
            raise InputError(f"corpus must be a Corpus, not {type(self.corpus).__name__}.")
        self.corpus = self.fit.as_corpus(self.corpus)
        self.encoded_corpus, self.proportions = get_proportions(self.fit, self.corpus)
        self.is_fitted_corpus = match_documents(self.fit, self.encoded_corpus).is_fitted_corpus
        self.trends, self.trend_error = None, ""
        self._tables: dict[str, pd.DataFrame] = {}
        if self.cluster_by is not None:  # a column that the caller specified must be valid
            parse_clusters(self.corpus, self.cluster_by)
        if self.fit.is_dynamic and self.time is None:
            self.trends = self.fit.trajectories()
        elif column := self.time or find_column(self.corpus.meta, *TIME_COLUMNS):
            try:
                self.trends = trends(
                    self.fit,
                    self.encoded_corpus,
                    column,
                    self.period,
                    self.date_order,
                    cluster_by=self.cluster_by,
                )
                self.time = column
            except InputError as error:
                if self.time:  # only a column that the caller specified must be valid
                    raise
                self.trend_error = f"Trends are omitted. {error}"

    @cached_property
    def topics(self) -> pd.DataFrame:
        """Each topic's name, share, stability, npmi, umass and exclusivity, indexed by topic."""
        mean_coherence = (
            coherence(self.fit, self.encoded_corpus).groupby("topic")[["npmi", "umass"]].mean()
        )
        columns = [
            self.fit.names,
            self.fit.shares,
            self.fit.record["stability"].to_series(),
            mean_coherence,
            exclusivity(self.fit).set_index("topic"),
        ]
        return pd.concat(columns, axis=1)

    @cached_property
    def comparison(self) -> pd.DataFrame | None:
        """The held-out scores of each candidate, if the fit was selected by a comparison."""
        note = self.fit.get_note("comparison")
        return pd.DataFrame(note["table"]).fillna(float("nan")) if note else None

    @cached_property
    def scores(self) -> dict[str, float]:
        """`zoo.scores`, preceded by the held-out perplexity if the fit has one."""
        corpus_scores = scores(self.fit, self.encoded_corpus)
        if self.comparison is None:
            return corpus_scores
        selected_row = self.comparison[self.comparison["chosen"]].iloc[0]
        return {
            "perplexity": selected_row["perplexity"],
            "perplexity_error": selected_row["error"],
        } | corpus_scores

    @cached_property
    def checks(self) -> pd.DataFrame | None:
        """The predictive checks, which require exactly the fitted documents."""
        return predictive_checks(self.fit, self.encoded_corpus) if self.is_fitted_corpus else None

    @cached_property
    def weighted_fit(self) -> Fit:
        """The fit whose top words describe a dynamic topic where it is common."""
        return weight_periods(self.fit)

    @cached_property
    def displayed_topics(self) -> dict[Any, int]:
        """The index of each topic that the report shows, by id."""
        from zoo.plots.style import select_displayed_topics

        topic_ids = self.fit.labels("topic").tolist()
        return {topic: topic_ids.index(topic) for topic in select_displayed_topics(self.fit)}

    @cached_property
    def group_trends(self) -> dict[str, pd.DataFrame]:
        """Trends by group: for the column `by`, or else for the fit's categorical covariates."""
        from zoo.plots.covariates import list_factors

        if self.by is not None:
            return {self.by: self._compute_group_trends(self.by)}
        tables = {}
        for name in list_factors(self.fit)[:MAX_DEFAULT_GROUPINGS] if self.time else ():
            with suppress(InputError):  # new documents may have other levels
                tables[name] = self._compute_group_trends(name)
        return tables

    @cached_property
    def topic_pairs(self) -> pd.DataFrame | None:
        """The displayed topics' correlations in descending order, with their topic indices.

        A dynamic model's are means over periods, with no intervals.
        """
        if "correlations" not in self.fit.model.tables:
            return None
        table = self.select_displayed_rows(self.get_table("correlations"))
        table = table[table["other_topic"].isin(self.displayed_topics)]
        table["other_index"] = table["other_topic"].map(self.displayed_topics)
        if "time" in table:
            table = table.groupby(["topic_index", "other_index"])[["mean", "neutral"]].mean()
            table = table.reset_index().assign(lower=np.nan, upper=np.nan)
        return table.sort_values("mean", ascending=False)

    @cached_property
    def content_words(self) -> pd.DataFrame | None:
        """The words that each level of a content covariate favours in the displayed topics."""
        if "content_words" not in self.fit.model.tables:
            return None
        table = self.get_table("content_words")
        return self.select_displayed_rows(table[table["rank"] <= WORDS_PER_LEVEL])

    def get_table(self, name: str) -> pd.DataFrame:
        """Return the result of the model's method `name`, such as "effects"."""
        if name not in self._tables:
            self._tables[name] = getattr(self.fit, name)()
        return self._tables[name]

    def select_displayed_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a copy of the rows of `displayed_topics`, with the column `topic_index`."""
        rows = table[table["topic"].isin(self.displayed_topics)]
        return rows.assign(topic_index=rows["topic"].map(self.displayed_topics))

    def _compute_group_trends(self, by: str) -> pd.DataFrame:
        time, period, date_order = self.time, self.period, self.date_order
        if time is None and self.fit.is_dynamic:  # the model's own periods
            model = self.fit.unmerged.model
            time, period = getattr(model, "time", None), getattr(model, "period", None)
        require_group_column(self.corpus, by, time is not None)
        return trends(
            self.fit,
            self.encoded_corpus,
            str(time),
            period,
            date_order,
            cluster_by=self.cluster_by,
            by=by,
        )


def require_group_column(corpus: Corpus, by: str, has_time: bool) -> None:
    """Raise InputError unless trends can be drawn with a line for each level of the column `by`."""
    level_count = len(parse_column(get_column(corpus, by), "category").values.categories)
    if level_count > MAX_GROUPS:
        raise InputError(
            f"Trends by '{by}' would have {level_count:,} lines, and the limit is {MAX_GROUPS}."
        )
    if not has_time:
        raise InputError(
            f"Trends by '{by}' need a time column. Name it with --trend (time= in Python)."
        )
