"""Each document's marginal log likelihood and replicated words, against independent references."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import gammaln, logsumexp

import simulate
import zoo
from zoo import models
from zoo.core.arrays import normalise_rows
from zoo.inference.selection import select_fastest_method
from zoo.models import _pointwise
from zoo.numerics.marginal_likelihood import DocumentBlock, Particles

DRAW_COUNT, REFERENCE_SIZE = 40, 40_000
# The others have LDA's prior and likelihood of words, or that of DTM.
MODEL_NAMES = (
    "lda",
    "um",
    "nb",
    "gap",
    "pam",
    "dmr",
    "dba",
    "ctm",
    "etm",
    "dtm",
    "dctm",
    "rtm",
    "stm",
)


@cache
def fit_repeated_draw(name):
    """Return a fit whose draws are all one point, and its corpus, whose first document is empty."""
    simulator = simulate.find_simulator(name)
    sample = simulator.simulate(1, **simulator.PRESETS["small"] | {"docs": 36, "length": 12})
    document_indices = (
        sample.meta[sample.group] if sample.group else np.arange(sample.counts.shape[0])
    )
    counts = sparse.csr_matrix(sample.counts.toarray() * (document_indices > 0)[:, None])
    corpus = zoo.corpus_of(replace(sample, counts=counts))
    model = models.find_model_class(name)(**sample.settings)
    fit = model.fit(corpus, select_fastest_method(model).name, starts=1, verbose=False)
    stored = fit.posterior.isel(chain=[0], draw=[0] * DRAW_COUNT)
    return replace(fit, stored=stored.assign_coords(draw=range(DRAW_COUNT))), corpus


def get_first_draw(fit):
    return {name: array.values[0, 0].astype(float) for name, array in fit.stored.items()}


def integrate_by_simulator(name, fit, corpus, row):
    """Return log p(words | length) of document `row`, over theta from the model's simulator."""
    draw, simulator = get_first_draw(fit), simulate.find_simulator(name)
    draw["phi"] = phi = normalise_rows(draw["phi"])
    counts = corpus.counts[row].toarray()[0]
    if "pi" in draw:
        return np.log(draw["pi"] @ np.prod(phi**counts, axis=1))
    sizes = simulator.PRESETS["small"] | {"docs": REFERENCE_SIZE, "length": 1}
    if "spread" in draw and "covariance" not in draw:
        sizes["spread"] = float(draw["spread"])
    if name in ("dmr", "stm"):
        draw["design"] = corpus.meta[["treated", "age"]].to_numpy(float)[[row]]
    if name == "stm":
        draw["level_indices"] = corpus.meta["source"].to_numpy()[[row]]
    if name == "rtm":  # whose own simulator takes quadratic time
        simulator = simulate.find_simulator("lda")
    truth = simulator.simulate(2, **sizes, known=draw).truth
    theta = truth["theta"]
    if name == "stm":
        phi = phi[draw["level_indices"][0]]
    elif phi.ndim == 3:
        period = corpus.meta["time"].iloc[row] - corpus.meta["time"].min()
        theta, phi = np.array_split(theta, len(phi))[period], phi[period]
    if name == "dba":
        instance_counts = corpus.select([row]).instances.corpus.counts.toarray()
        likelihoods = (theta @ np.prod(phi[:, None] ** instance_counts, axis=2)).prod(axis=1)
    else:
        likelihoods = np.prod((theta @ phi) ** counts, axis=1)
    weights = stats.poisson.pmf(counts.sum(), truth["x"].sum(axis=1)) if name == "gap" else None
    return np.log(np.average(likelihoods, weights=weights))


@pytest.mark.slow
@pytest.mark.parametrize("name", MODEL_NAMES)
def test_log_likelihood_matches_the_simulators_prior(name):
    fit, corpus = fit_repeated_draw(name)
    actual = _pointwise.compute_pointwise_log_likelihood(fit, corpus)[0].mean(axis=0)
    rows = [1, 20, 35]
    expected = [integrate_by_simulator(name, fit, corpus, row) for row in rows]
    np.testing.assert_allclose(actual[rows], expected, atol=0.1)
    assert actual[0] == pytest.approx(0, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["lda", "um", "gap", "dba", "dtm", "stm"])
def test_replicated_counts_have_the_models_means(name):
    fit, corpus = fit_repeated_draw(name)
    draw = get_first_draw(fit)
    phi = draw["phi"].reshape(-1, *draw["phi"].shape[-2:])
    phi = phi[fit.model.get_period_indices(fit, corpus)]
    expected = np.vecmat(draw.get("x", corpus.lengths[:, None] * draw["theta"]), phi)
    replicated = {
        key: values[0] for key, (_, values) in _pointwise.draw_replicated_data(fit, corpus).items()
    }
    counts = replicated["counts"]
    scores = (counts.mean(axis=0) - expected) / np.sqrt((expected + 0.05) / DRAW_COUNT)
    assert np.mean(scores**2) < 2
    assert (counts.sum(axis=2) == corpus.lengths).all() == (name != "gap")
    np.testing.assert_array_equal(replicated["distinct_word_count"], (counts > 0).sum(axis=2))
    np.testing.assert_array_equal(replicated["largest_word_count"], counts.max(axis=2))


def test_a_replicated_instance_has_one_topic():
    instance_meta = {"story": [0, 1], "labels": ["a", "b"]}
    corpus = zoo.Corpus.from_counts([[30, 0], [0, 30]], meta=instance_meta).grouped("story")
    fit = zoo.DBA(labels="labels").fit(corpus, "em", verbose=False)
    stored = fit.posterior.copy(deep=True)
    stored["phi"][:], stored["theta"][:] = np.eye(2), 0.5
    replicated = _pointwise.draw_replicated_data(replace(fit, stored=stored), corpus)
    assert (replicated["largest_word_count"][1] == 30).all()


@pytest.mark.parametrize("particle_count", [1, 1000])
def test_the_reciprocal_is_unbiased_for_any_particle_count(particle_count):
    rng, alpha, words = np.random.default_rng(1), np.array([0.3, 0.8]), [0, 0, 1, 2, 0]
    phi = np.array([[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]])
    assignments = np.array(list(product(range(2), repeat=len(words))))
    shapes = alpha + np.eye(2)[assignments].sum(axis=1)
    log_joint = np.log(phi[assignments, words]).sum(axis=1)
    log_joint += (gammaln(shapes) - gammaln(alpha)).sum(axis=1)
    log_joint += gammaln(alpha.sum()) - gammaln(alpha.sum() + len(words))
    expected = logsumexp(log_joint)

    block = DocumentBlock(sparse.csr_matrix(np.bincount(words)))
    estimates = [
        block.estimate_log_likelihoods(
            np.log(phi), Particles(rng.dirichlet(alpha, particle_count)), rng.dirichlet(row, 1)
        )
        for row in rng.choice(shapes, 2000, p=np.exp(log_joint - expected))
    ]
    ratios = np.exp(expected - np.ravel(estimates))
    assert abs(ratios.mean() - 1) < 4 * stats.sem(ratios)
    assert ratios.std() < 2 / np.sqrt(particle_count)
