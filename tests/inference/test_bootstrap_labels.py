"""The bootstrap's strata for rare labels, and its fits of WS-LDA."""

import numpy as np
import pytest

import simulate.wslda
import zoo
from zoo.components.observations.labels import stratify_by_rare_labels
from zoo.evaluation.recovery import compare_with_truth, corpus_of
from zoo.inference.bootstrap.halves import draw_half_samples


def test_every_half_has_each_rare_label_and_frequent_labels_vary():
    has_label = np.zeros((200, 4), bool)
    for label, rows in enumerate([range(100), [3, 150], [3, 4, 5, 6], [199]]):
        has_label[rows, label] = True
    strata = stratify_by_rare_labels(has_label)
    masks = draw_half_samples(np.arange(200), strata, 50, np.random.default_rng(0))
    label_counts = masks.astype(int) @ has_label
    assert label_counts[:, 1:3].min() >= 1
    assert label_counts[:, 0].std() > 2.5  # the hypergeometric's is 3.5


def test_wslda_shows_intervals_of_phi_and_its_named_topics_replicate():
    corpus = corpus_of(simulate.wslda.simulate(1))
    fit = zoo.WSLDA(labels="labels").fit(corpus, "bootstrap", threads=1, verbose=False)
    assert set(fit.withheld) == {"alpha", "beta"}
    assert fit.record["stability"].min() > 0.9


def test_wslda_at_weight_zero_covers_the_true_topics():
    sample = simulate.wslda.simulate(1)
    model = zoo.WSLDA(labels="labels", weight=0)
    fit = model.fit(corpus_of(sample), "bootstrap", threads=1, verbose=False)
    assert compare_with_truth(fit, sample.truth)["phi"].covered.mean() > 0.8


def test_wslda_keeps_its_concentrations_under_any_label_weight():
    corpus = corpus_of(simulate.wslda.simulate(1))
    weak, strong = (
        zoo.WSLDA(labels="labels", weight=weight).fit(corpus, "em", verbose=False)
        for weight in (1, 500)
    )
    assert strong.mean("alpha") == pytest.approx(weak.mean("alpha"))
    assert strong.mean("beta") == pytest.approx(weak.mean("beta"))
    assert np.abs(strong.mean("theta") - weak.mean("theta")).max() > 0.1
