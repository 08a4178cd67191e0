"""Topics that keywords name (keyATM: Eshima, Imai and Sasaki 2024)."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from zoo.components.base import InitialState
from zoo.components.stan_data import build_topic_data
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.core.errors import InputError, ZooWarning
from zoo.core.protocols import Estimates, Record, StanData
from zoo.data.corpus import Corpus
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights
from zoo.text.keywords import match_keywords

KEYWORD_BETA = 0.1  # the concentration of keyword_phi
WEIGHT_A, WEIGHT_B = 1.0, 1.0  # of keyword_weight's beta prior
SPLIT_ITERATIONS = 8
MAX_START = 2.0  # of `keyword_start`, which is a fraction of inv_logit(10)
MAX_LISTED_KEYWORDS = 10


class KeywordTopics(DirichletTopics):
    """Dirichlet topics, of which the leading ones have a second component over their keywords.

        phi[j] = keyword_weight[j] * keyword_phi[j] + (1 - keyword_weight[j]) * regular_phi[j]

    regular_phi[k] ~ Dirichlet(beta), keyword_phi[j] ~ Dirichlet(KEYWORD_BETA), and
    keyword_weight[j] ~ Beta(WEIGHT_A, WEIGHT_B). A topic without keywords is its regular_phi.

    Parameters
    ----------
    beta : float or None
        None means learned.
    keywords : mapping
        Keywords or glob patterns, by topic name.
    corpus : Corpus

    Raises
    ------
    InputError
        If no keyword of a topic occurs in `corpus`, or its keywords are the whole vocabulary.
    """

    def __init__(
        self, beta: float | None, keywords: Mapping[str, Sequence[str]], corpus: Corpus
    ) -> None:
        super().__init__(beta)
        entries = [(topic, word) for topic, words in enumerate(keywords.values()) for word in words]
        self.matches = matches = match_keywords(
            [word for _, word in entries], corpus.vocab, corpus.pipeline
        )
        self.absent = [word for (_, word), found in zip(entries, matches, strict=True) if not found]
        mask = np.zeros((len(keywords), len(corpus.vocab)), bool)
        for (topic, _), word_indices in zip(entries, matches, strict=True):
            mask[topic, word_indices] = True
        for (name, words), is_keyword in zip(keywords.items(), mask, strict=True):
            if not corpus.word_counts[is_keyword].any():
                raise InputError(
                    f"No keyword of the topic '{name}' occurs in the corpus: "
                    f"{format_keywords(words)}. {_describe_absence(corpus)}"
                )
            if is_keyword.all():
                raise InputError(f"The keywords of the topic '{name}' match every word.")
        self.keyword_mask = mask
        self.topic_indices, self.word_indices = np.nonzero(mask)

    def initialize(self, state: InitialState) -> None:
        super().initialize(state)
        if self.absent:
            warnings.warn(
                "These keywords are not in the vocabulary, and are ignored: "
                f"{format_keywords(self.absent)}. {_describe_absence(state.corpus)}",
                ZooWarning,
                skip_file_prefixes=(str(Path(__file__).parents[2]) + os.sep,),  # the package
            )

    def m_step(self, expected: ExpectedCounts) -> None:
        # Only the tokens of regular_phi inform beta.
        cells, counts = (self.word_indices, self.topic_indices), expected.counts
        regular = ExpectedCounts(counts.copy(), expected.squares.copy())
        regular.counts[cells] = self._split_counts(counts.T)[0]
        regular.squares[cells] *= np.square(regular.counts[cells] / (counts[cells] + 1e-12))
        super().m_step(regular)
        self.expected, self.certainties = expected, expected.compute_certainties()
        self.mode = replace(self.mode, topic_word_counts=counts.T, certainty=expected.certainty)

    def compute_pooled_weights(self, topic_word_counts: Floats) -> TopicWeights:
        counts = topic_word_counts.copy(order="K")
        counts[self.topic_indices, self.word_indices] += KEYWORD_BETA
        weights = super().compute_pooled_weights(counts)  # for the leverage
        return replace(weights, probabilities=self._compute_phi(topic_word_counts).T)

    def get_estimates(self) -> Estimates:
        return super().get_estimates() | {"phi": self._compute_phi(self.mode.topic_word_counts)}

    def build_record(self) -> Record:
        keyword_indices = np.repeat(np.arange(len(self.matches)), list(map(len, self.matches)))
        word_indices = np.array([index for found in self.matches for index in found])
        return {
            "keyword_index": ("keyword_match", keyword_indices),
            "keyword_word_index": ("keyword_match", word_indices),
        }

    def build_stan_data(self) -> StanData:
        counts = self.mode.topic_word_counts
        regular, weighted = self._split_counts(counts)
        start = np.cbrt(np.log(weighted / (regular + self.mode.beta))).clip(-MAX_START, MAX_START)
        mode = replace(self.mode, topic_word_counts=self._compute_equivalent_counts(counts))
        keyword_data = _build_keyword_data(self.topic_indices, self.word_indices, start)
        return build_topic_data(mode, self.beta) | keyword_data

    def _compute_phi(self, counts: Floats) -> Floats:
        return normalise_rows(self._compute_equivalent_counts(counts) + float(self.mode.beta))

    def _compute_equivalent_counts(self, counts: Floats) -> Floats:
        """Return the (topic, word) counts that give the same phi under Dirichlet(beta) alone."""
        equivalent = counts.copy(order="K")
        equivalent[self.topic_indices, self.word_indices] = np.add(*self._split_counts(counts))
        return equivalent

    def _split_counts(self, counts: Floats) -> tuple[Floats, Floats]:
        """Divide each keyword's count n, in its topic, into r of regular_phi and m of keyword_phi.

        With the topic's totals R and M, L keywords, V words and g = KEYWORD_BETA, the posterior
        mean of phi is proportional to (r + beta) + (m + g) / ratio, where

            ratio = (R + WEIGHT_B) / (R + V beta) * (M + L g) / (M + WEIGHT_A)

        At CVB0's fixed point r : m is the ratio of those two terms, which is a quadratic in r.

        Returns
        -------
        regular, weighted : (keyword cell,) arrays
            r and (m + g) / ratio.
        """
        topics, beta = self.topic_indices, float(self.mode.beta)
        n = counts[topics, self.word_indices].astype(float)
        topic_totals, keyword_counts = counts[: topics[-1] + 1].sum(axis=1), np.bincount(topics)
        regular = np.zeros(len(n))
        for _ in range(SPLIT_ITERATIONS):
            keyword_totals = np.bincount(topics, n - regular)
            regular_totals = np.maximum(topic_totals - keyword_totals, 0)
            ratio = (regular_totals + WEIGHT_B) / (regular_totals + counts.shape[1] * beta)
            ratio *= (keyword_totals + keyword_counts * KEYWORD_BETA) / (keyword_totals + WEIGHT_A)
            ratio = ratio[topics]
            linear, constant = n * (1 - ratio) + KEYWORD_BETA + ratio * beta, ratio * n * beta
            regular = 2 * constant / (linear + np.sqrt(linear**2 - 4 * (1 - ratio) * constant))
        return regular, (n - regular + KEYWORD_BETA) / ratio


def build_empty_keyword_data() -> StanData:
    """Return the variables of stan/data/keywords.stan for a model without keywords."""
    return _build_keyword_data(np.empty(0, int), np.empty(0, int), np.empty(0))


def format_keywords(keywords: Sequence[str]) -> str:
    """Return the first `MAX_LISTED_KEYWORDS` distinct keywords, and the number of the others."""
    distinct = list(dict.fromkeys(keywords))
    other_count = len(distinct) - MAX_LISTED_KEYWORDS
    return ", ".join(distinct[:MAX_LISTED_KEYWORDS]) + f" and {other_count:,} more" * (
        other_count > 0
    )


def _build_keyword_data(topic_indices: Ints, word_indices: Ints, start: Floats) -> StanData:
    keyword_counts = np.bincount(topic_indices)
    return {
        "J": len(keyword_counts),
        "M": len(topic_indices),
        "KeywordTopic": topic_indices + 1,
        "KeywordWord": word_indices + 1,
        "KeywordFirst": np.cumsum(keyword_counts) - keyword_counts + 1,
        "KeywordLast": np.cumsum(keyword_counts),
        "keyword_beta": KEYWORD_BETA,
        "keyword_weight_a": WEIGHT_A,
        "keyword_weight_b": WEIGHT_B,
        "keyword_start": start,
    }


def _describe_absence(corpus: Corpus) -> str:
    if corpus.pipeline is None:
        return "The corpus has counts and no text, so spell each as in its vocabulary, or use *."
    return (
        "A keyword is absent if it is a stop word, if min_docs, max_share or max_words removed it, "
        "or if it has several words that phrases or synonyms did not join."
    )
