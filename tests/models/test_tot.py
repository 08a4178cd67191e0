import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import simulate.tot
import zoo
from tests import oracle
from tests.corpora import DENSE, FISH, SPARSE, TREES
from zoo.evaluation.recovery import check_recovery, corpus_of


def compute_beta_pdf(t, shape):
    return stats.beta.pdf(t, *np.exp(shape))


def compute_fourier_pdf(t, shape):
    def compute_unnormalised_pdf(t):  # two and a half cycles
        return np.exp(shape @ [np.cos(5 * np.pi * t), np.sin(5 * np.pi * t)])

    return compute_unnormalised_pdf(t) / integrate.quad(compute_unnormalised_pdf, 0, 1)[0]


@pytest.mark.stan
@pytest.mark.parametrize(
    ("counts", "settings", "compute_pdf", "mean"),
    [
        (DENSE, {}, compute_beta_pdf, np.log(3)),
        (SPARSE, {"density": "fourier", "harmonics": 1, "cycle": 4}, compute_fourier_pdf, 0),
    ],
)
def test_density_matches_enumeration(counts, settings, compute_pdf, mean):
    model, times = zoo.TOT(k=2, time="t", span=(0, 10), **settings), np.array([1, 4, 9.5, 2])
    data = model.stan_data(zoo.Corpus.from_counts(counts, meta={"t": times}))

    def compute_log_density(shape_raw, **raw):
        theta, phi, total = oracle.transform_lda_parameters(data, **raw)
        shapes = data["shape_start"].T + np.einsum(
            "kij,jk->ki", data["shape_start_factor"], shape_raw
        )
        for row, proportions, time in zip(counts, theta, times / 10, strict=True):
            shares, probabilities = oracle.enumerate_assignments(row, proportions, phi)
            pdf_values = [compute_pdf(time, shape) for shape in shapes]
            total += np.log(
                probabilities @ (shares if row.any() else proportions[None]) @ pdf_values
            )
        return total + stats.norm.logpdf(shapes, mean).sum()

    shapes = oracle.get_lda_shapes(data) | {"shape_raw": (2, 2)}
    oracle.assert_same_density(
        model, data, shapes, compute_log_density, 1e-5 if compute_pdf is compute_beta_pdf else 2e-3
    )


@pytest.mark.parametrize("density", ["beta", "fourier"])
def test_predictive_intervals_cover_new_documents_times(density):
    sample = simulate.tot.simulate(2, docs=1600, density=density)
    corpus = corpus_of(sample)
    training, held_out = corpus.select(slice(800)), corpus.select(slice(800, None))
    fit = zoo.TOT(**sample.settings).fit(training, "em", verbose=False)
    truth = sample.truth | {"theta": sample.truth["theta"][:800]}
    assert check_recovery(fit, training, truth).passed
    dates = fit.predict(
        zoo.Corpus.from_counts(held_out.counts, held_out.vocab, ids=held_out.ids), level=0.8
    )
    assert held_out.meta["time"].between(dates["lower"], dates["upper"]).mean() == pytest.approx(
        0.8, abs=0.05
    )
    np.testing.assert_allclose(fit.densities().groupby("topic")["mean"].mean() * 20, 1, rtol=0.01)


@pytest.mark.parametrize("times", [[2001, 2002, 2003], ["2001-01-31", "2002-06-01", "2003-12-31"]])
def test_boundary_times_have_finite_densities(times):
    corpus = zoo.Corpus.from_texts([TREES] * 6 + [FISH] * 6, {"when": np.repeat(times, 4)})
    fit = zoo.TOT(k=2, time="when").fit(corpus, "em", verbose=False)
    assert np.isfinite(fit.densities()["mean"]).all()
    middle = times[1] if isinstance(times[1], int) else pd.Timestamp(times[1])
    trees, fish = fit.predict([TREES, FISH])["time"]
    assert trees < middle < fish


@pytest.mark.parametrize(
    ("times", "settings", "message"),
    [
        ([5, 5, 5, 5], {}, "two different times"),
        ([1, 2, None, 4], {}, "blank for document 2"),
        ([1, 2, 3, 4], {"span": "2,9"}, "document 0, where a time within the span"),
        ([1, 2, 3, 4], {"span": "9,2"}, "a later end"),
        ([1, 2, 3, 4], {"cycle": 2}, "needs the density 'fourier'"),
        ([1, 2, 3, 4], {"cycle": 1e-6, "density": "fourier"}, "a longer cycle"),
    ],
)
def test_invalid_times_are_rejected(times, settings, message):
    with pytest.raises(zoo.InputError, match=message):
        zoo.TOT(k=2, time="t", **settings).fit(
            zoo.Corpus.from_counts(DENSE, meta={"t": times}), "em"
        )
