"""`choose_k` without values of k continues while the largest is selected."""

from dataclasses import dataclass

import numpy as np
import pytest

import zoo
from zoo.evaluation import comparison

OPTIONS = {"threads": 1, "verbose": False}


@pytest.fixture(autouse=True)
def use_small_topic_counts(monkeypatch):
    monkeypatch.setattr(comparison, "DEFAULT_TOPIC_COUNTS", (2, 3))
    monkeypatch.setattr(comparison, "EXTENDED_TOPIC_COUNTS", (5, 8, 12, 16, 20))


def simulate_corpus(topic_count, words_per_topic=6):
    rng = np.random.default_rng(0)
    phi = np.kron(np.eye(topic_count), np.full(words_per_topic, 1 / words_per_topic))
    return zoo.Corpus.from_counts(
        rng.multinomial(60, rng.dirichlet([0.1] * topic_count, 200) @ phi)
    )


def test_the_search_stops_one_value_after_the_score_stops_improving():
    corpus = simulate_corpus(8)
    result = zoo.choose_k(zoo.LDA(), corpus, **OPTIONS)
    tried = result.table["k"].tolist()
    assert result.best.k >= 8 and tried[-2] == result.best.k and tried[:4] == [2, 3, 5, 8]
    assert result.table.equals(zoo.choose_k(zoo.LDA(), corpus, tried, **OPTIONS).table)


def test_explicit_values_are_not_extended():
    result = zoo.choose_k(zoo.LDA(), simulate_corpus(8), [2, 3], **OPTIONS)
    assert result.table["k"].tolist() == [2, 3] and "largest that was tried" in result.verdict


def test_the_search_stops_at_half_of_the_vocabulary():
    result = zoo.choose_k(zoo.LDA(), simulate_corpus(12, 1), **OPTIONS)
    assert result.table["k"].tolist() == [2, 3, 5] and result.best.k == 5


def test_the_search_stops_at_the_limit_of_the_model():
    @dataclass(frozen=True)
    class LimitedLDA(zoo.LDA):
        methods = ("cvb0",)

        def __post_init__(self):
            if self.k > 5:
                raise zoo.InputError("k must be at most 5.")

    assert zoo.choose_k(LimitedLDA(k=2), simulate_corpus(8), **OPTIONS).best.k == 5
