"""The bootstrap for models whose documents or instances each have one topic."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats

import simulate.dba
import simulate.nb
import simulate.um
import zoo
from zoo.evaluation.recovery import compare_with_truth, corpus_of
from zoo.numerics.assignments import count_topic_words, draw_assignments


def fit_bootstrap(model, corpus, **options):
    return model.fit(corpus, "bootstrap", threads=1, verbose=False, **options)


def compute_coverage(fit, sample, name):
    comparison = compare_with_truth(fit, sample.truth)[name]
    return comparison.covered[comparison.has_width].mean()


def test_assignments_follow_responsibilities_and_sum_rows():
    responsibilities = np.tile([0.2, 0, 0.8], (5000, 1))
    assignments = draw_assignments(responsibilities, np.random.default_rng(0))
    assert np.bincount(assignments) / 5000 == pytest.approx([0.2, 0, 0.8], abs=0.02)
    counts = sparse.csr_matrix([[1, 2], [0, 3], [4, 0]])
    assert count_topic_words(counts, np.array([2, 0, 2]), 3).tolist() == [[0, 3], [0, 0], [5, 2]]


def test_nb_has_the_estimates_and_record_of_the_exact_posterior():
    corpus, model = corpus_of(simulate.nb.simulate(1)), zoo.NB(label="label", beta=0.2)
    fit, exact = fit_bootstrap(model, corpus), model.fit(corpus, "gibbs", verbose=False)
    assert np.array_equal(fit.record["class_words"], exact.record["class_words"])
    assert np.array_equal(fit.mean("theta"), exact.mean("theta"))
    assert fit.mean("phi") == pytest.approx(exact.mean("phi"), rel=1e-2)
    assert np.allclose(fit.transform(corpus), exact.transform(corpus))
    assert np.isnan(fit.record["stability"]).all()


def test_nb_class_shares_have_the_variance_that_stratifying_removes():
    sample = simulate.nb.simulate(1)
    classes, corpus = sample.meta["label"], corpus_of(sample)
    corpus = replace(corpus, meta=corpus.meta.assign(author=classes * 5 + np.arange(400) % 5))
    independent, clustered = (
        fit_bootstrap(
            zoo.NB(label="label", beta=0.2), corpus, replicates=200, cluster_by=cluster_by
        )
        .posterior["pi"]
        .values[0]
        .std(axis=0)
        for cluster_by in (None, "author")
    )
    expected = np.sqrt(stats.dirichlet(np.bincount(classes) + 1).var())
    assert independent == pytest.approx(expected, rel=0.2)
    assert clustered.sum() > 3 * expected.sum()


def test_nb_class_with_one_document_has_wide_intervals():
    sample = simulate.nb.simulate(1, length=40)
    corpus = corpus_of(sample)
    labels = np.append(6, sample.meta["label"][1:])
    fit = fit_bootstrap(
        zoo.NB(label="label"), replace(corpus, meta=corpus.meta.assign(label=labels))
    )
    top_words = fit.mean("phi").argmax(axis=1)
    draws = fit.posterior["phi"].values[0][:, np.arange(7), top_words]
    variation = draws.std(axis=0) / draws.mean(axis=0)
    assert 2 * np.median(variation) < variation[6] < 1.5


def test_um_covers_true_values():
    sample = simulate.um.simulate(1)
    fit = fit_bootstrap(zoo.UM(k=6), corpus_of(sample))
    assert 0.85 < compute_coverage(fit, sample, "phi") < 0.96
    assert compute_coverage(fit, sample, "theta") > 0.8
    assert fit.mean("beta") == pytest.approx(sample.priors["beta"], rel=0.2)


def test_um_bagged_probabilities_agree_with_phi_and_pi():
    corpus = corpus_of(simulate.um.simulate(1, length=4))
    fit = fit_bootstrap(zoo.UM(k=6), corpus)
    theta, pi = fit.mean("theta"), fit.mean("pi")
    assert theta.mean(axis=0) == pytest.approx(pi, abs=0.015)
    assert (np.diff(pi) <= 0).all()
    assert np.abs(theta - fit.transform(corpus).to_numpy()).sum(axis=1).mean() / 2 < 0.1


def test_um_is_uncertain_about_clusters_that_divide_one_subject():
    rng = np.random.default_rng(0)
    counts = rng.multinomial(300, rng.dirichlet(np.full(100, 0.3), 120))
    corpus, model = zoo.Corpus.from_counts(counts), zoo.UM(k=3)
    bagged = fit_bootstrap(model, corpus).mean("theta").max(axis=1).mean()
    optimum = model.fit(corpus, "cvb0", starts=1, verbose=False).mean("theta").max(axis=1).mean()
    assert bagged < 0.85 and optimum > 0.95


def test_dba_covers_true_values_around_the_em_estimates():
    sample, model = simulate.dba.simulate(1), zoo.DBA(labels="labels")
    fit, em = (
        fit_bootstrap(model, corpus_of(sample)),
        model.fit(corpus_of(sample), "em", verbose=False),
    )
    for name in ("alpha", "intercept", "slope"):
        assert fit.mean(name) == pytest.approx(em.mean(name), rel=1e-3)
        assert (fit.posterior[name].values[0].std(axis=0) > 0.03 * np.abs(em.mean(name))).all()
    assert 0.85 < compute_coverage(fit, sample, "phi") < 0.96
    assert 0.85 < compute_coverage(fit, sample, "theta") < 0.96
    assert fit.withheld == ["alpha", "beta"]


def test_dba_slope_of_a_label_with_one_document_has_the_prior_variance():
    corpus = corpus_of(simulate.dba.simulate(1, docs=100))
    labels = np.append("rare", corpus.meta["labels"].to_numpy()[1:])
    corpus = replace(corpus, meta=corpus.meta.assign(labels=labels))
    fit = fit_bootstrap(zoo.DBA(labels="labels", weight=1), corpus)
    slopes = fit.posterior["slope"].sel(topic="rare").values
    assert np.log(slopes).std() == pytest.approx(0.5, abs=0.2)


def test_dba_withholds_only_the_concentrations_at_a_large_weight():
    corpus = corpus_of(simulate.dba.simulate(1, docs=60))
    fit = fit_bootstrap(zoo.DBA(labels="labels", weight=100), corpus, replicates=8)
    assert fit.withheld == ["alpha", "beta"]
