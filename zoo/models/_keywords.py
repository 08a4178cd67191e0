"""What the setting `keywords` adds to a model: named topics, their prior, and their table."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.components.topic_priors.keywords import KeywordTopics, format_keywords
from zoo.core.arrays import compute_reported_interval, normalise_rows
from zoo.core.errors import InputError
from zoo.core.quantity import Quantity
from zoo.core.settings import setting
from zoo.data.corpus import Corpus
from zoo.inference.stan.sources import source
from zoo.io.keywords import parse_keywords, read_keywords
from zoo.models._composed import ComposedModel
from zoo.results import compact
from zoo.results.diagnostics import Diagnostics
from zoo.results.fit import Fit

KEYWORD_TABLES = "keyword_mass", "keyword_ranks"
MIN_KEYWORD_TOKENS = 10  # of all of a keyword's matches, below which it is rare
MIN_KEYWORD_LIFT = 2  # of a topic's keyword mass over that of the other topics' tokens


def create_keywords_setting() -> Any:
    """Return the setting `keywords`, for a subclass of `KeywordModel`."""
    meaning = "file of keywords that name topics: a column for each topic, topic,keyword, or JSON"
    return setting(meaning, str, None, kw_only=True, load=read_keywords)


class KeywordModel(ComposedModel):
    """A mixin for a model with the fields `k`, `beta` and `keywords`.

    With keywords, an instance has its own `quantities`, `extras` and `tables`.
    """

    k: int
    beta: float | None
    keywords: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.keywords is None:
            return
        if not self.is_built_in() and "keyword_weight" not in source(self.select_program()):
            raise InputError(
                f"{type(self).__name__} cannot take keywords, because {self.select_program().name} "
                "has none. Start from a copy of lda_keywords.stan."
            )
        vars(self)["keywords"] = parse_keywords(self.keywords)  # the dataclass is frozen
        vars(self).update(
            quantities=self._name_topics(self.quantities),
            extras=(*self.extras, *KEYWORD_TABLES),
            tables=(*self.tables, *KEYWORD_TABLES),
        )

    def _name_topics(self, quantities: Iterable[Quantity]) -> tuple[Quantity, ...]:
        """Return `quantities`, such that alignment permutes no keyword topic."""
        named_count = len(self.keywords)
        return tuple(
            replace(item, named_count=named_count) if item.identifies == "topic" else item
            for item in quantities
        )

    def build_topic_labels(self) -> int | np.ndarray:
        """Return `ModelSpec.topics`: the keyword topics' names, then the other indices as text."""
        if self.keywords is None:
            return self.k
        if self.k < len(self.keywords):
            raise InputError(
                f"k={self.k} is less than the {len(self.keywords)} topics that keywords names. "
                "k counts those topics and the free ones."
            )
        free_labels = list(map(str, range(len(self.keywords), self.k)))
        if duplicates := sorted(self.keywords.keys() & free_labels):
            raise InputError(f"keywords: the name '{duplicates[0]}' is the id of a free topic.")
        return np.array([*self.keywords, *free_labels], object)

    def build_topic_prior(self, corpus: Corpus) -> DirichletTopics:
        """Return `KeywordTopics`, or `DirichletTopics` if there are no keywords."""
        if self.keywords is None:
            return DirichletTopics(self.beta)
        return KeywordTopics(self.beta, self.keywords, corpus)

    def get_simulation_inputs(self, fit: Fit) -> dict[str, Any]:
        inputs = super().get_simulation_inputs(fit)
        return inputs | {"keyword_mask": self._load_keyword_mask(fit)} if self.keywords else inputs

    def diagnose_fit(self, fit: Fit) -> Diagnostics:
        diagnostics = super().diagnose_fit(fit)
        if self.keywords is None:
            return diagnostics
        return replace(
            diagnostics, verdict=" ".join([diagnostics.verdict, *self._describe_keywords(fit)])
        )

    def keyword_mass(self, fit: Fit, level: float = 0.9) -> pd.DataFrame:
        """Estimate each keyword topic's total probability of its keywords.

        Parameters
        ----------
        fit : Fit
        level : float, default 0.9
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            Columns `topic`, `mass`, `lower`, `upper`; `corpus_mass`, the keywords' share of all
            tokens; `captured`, the share of their tokens that the topic has; and `kept`, whether
            `mass` is the largest of any topic, and twice that of the other topics' tokens.
        """
        mask, phi = self._load_keyword_mask(fit), fit.topics.to_numpy()
        masses = mask @ phi.T  # (keyword topic, topic)
        bounds = []
        for index, is_keyword in enumerate(mask):
            draws = compact.get_word_draws(
                fit.stored, index, is_keyword.nonzero()[0], fit.run["seed"]
            )
            totals = fit.mask_withheld_draws(draws.sum(axis=-1, keepdims=True), "phi")
            bounds.append(compute_reported_interval(totals, level)[:, 0])
        word_counts = fit.record["word_count"].values
        shares = normalise_rows(fit.record["topic_size"].values)
        table = pd.DataFrame({"topic": list(self.keywords), "mass": masses.diagonal()})
        table[["lower", "upper"]] = bounds
        table["corpus_mass"] = mask @ word_counts / word_counts.sum()
        table["captured"] = (masses * shares).diagonal() / (masses @ shares)
        other_shares = shares * (1 - np.eye(*masses.shape))
        other_masses = np.vecdot(masses, other_shares) / (other_shares.sum(axis=1) + 1e-12)
        min_masses = np.maximum(masses.max(axis=1), MIN_KEYWORD_LIFT * other_masses)
        return table.assign(kept=table["mass"] >= min_masses)

    def keyword_ranks(self, fit: Fit) -> pd.DataFrame:
        """List the words that each keyword matched, with their ranks in its topic.

        Parameters
        ----------
        fit : Fit

        Returns
        -------
        DataFrame
            Columns `topic`, `keyword`, `word`, its `rank` and `probability` in the topic, its
            `tokens` in the corpus, the `main_topic` that has most of those, and `note`, which says
            whether the keyword is absent, rare, or shared with another topic.
        """
        matches, phi = self._load_keyword_matches(fit), fit.topics.to_numpy()
        topics, words = matches["topic_index"].to_numpy(), matches["word_index"].to_numpy()
        ranks = np.argsort(np.argsort(-phi[: len(self.keywords)], axis=1, kind="stable"), axis=1)
        main_topics = (fit.record["topic_size"].values * phi[:, words].T).argmax(axis=1)
        columns = {
            "word": [fit.vocab[index] for index in words],
            "rank": pd.array(ranks[topics, words] + 1, "Int64"),
            "probability": phi[topics, words],
            "tokens": fit.record["word_count"].values[words],
            "main_topic": fit.labels("topic")[main_topics],
        }
        found = pd.DataFrame(columns, matches.index)
        is_rare = found["tokens"].groupby(level=0).transform("sum") < MIN_KEYWORD_TOKENS
        is_shared = self._load_keyword_mask(fit).sum(axis=0)[words] > 1
        found["note"] = np.array(["", "rare", "shared", "rare, shared"])[is_rare + 2 * is_shared]
        table = self._list_keywords().join(found.sort_values("rank"))
        table = table.fillna({"word": "", "tokens": 0, "main_topic": "", "note": "absent"})
        return table.drop(columns="topic_index").astype({"tokens": int}).reset_index(drop=True)

    def _describe_keywords(self, fit: Fit) -> list[str]:
        """Return the verdict's sentences on the keywords."""
        masses, ranks, sentences = self.keyword_mass(fit), self.keyword_ranks(fit), []
        if lost := masses["topic"][~masses["kept"]].tolist():
            sentences.append(
                f"These topics did not keep to their keywords, so their names may mislead: "
                f"{format_keywords(lost)}."
            )
        for note, column, subject in (
            ("absent", "keyword", "Keywords that are not in the vocabulary"),
            ("rare", "keyword", f"Keywords with under {MIN_KEYWORD_TOKENS} tokens"),
            ("shared", "word", "Keywords of several topics"),
        ):
            if words := ranks[column][ranks["note"].str.contains(note)].tolist():
                sentences.append(f"{subject}: {format_keywords(words)}.")
        return sentences

    def _list_keywords(self) -> pd.DataFrame:
        rows = [
            (index, name, keyword)
            for index, (name, keywords) in enumerate(self.keywords.items())
            for keyword in keywords
        ]
        return pd.DataFrame(rows, columns=["topic_index", "topic", "keyword"])

    def _load_keyword_matches(self, fit: Fit) -> pd.DataFrame:
        """Return the rows of `_list_keywords`, once for each match, with its `word_index`."""
        matches = self._list_keywords().loc[fit.record["keyword_index"].values]
        return matches.assign(word_index=fit.record["keyword_word_index"].values)

    def _load_keyword_mask(self, fit: Fit) -> np.ndarray:
        matches, mask = (
            self._load_keyword_matches(fit),
            np.zeros((len(self.keywords), len(fit.vocab)), bool),
        )
        mask[matches["topic_index"], matches["word_index"]] = True
        return mask
