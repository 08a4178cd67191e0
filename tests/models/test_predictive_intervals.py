"""Predictive intervals cover at least 80% or are NaN, and never have zero width."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import simulate.slda
import simulate.tot
import zoo
from tests.corpora import FISH, TREES

BOUNDS = ["lower", "upper"]


def fit_two_topics(model, first_value, second_value, method="em", group_size=100):
    """Fit `model` to two groups of documents, each with its own topic and value of `y`."""
    corpus = zoo.Corpus.from_texts(
        [TREES] * group_size + [FISH] * group_size,
        {"y": [first_value] * group_size + [second_value] * group_size},
    )
    return model.fit(corpus, method, starts=1, verbose=False)


def test_bernoulli_intervals_of_a_point_estimate_are_nan(tmp_path):
    fit = fit_two_topics(zoo.SLDA(k=2, response="y", family="bernoulli"), 0, 1)
    fit.save(tmp_path / "fit.nc")
    texts = [TREES, FISH, "oak cod elm eel"]
    table = fit.predict(texts)
    assert table[BOUNDS].isna().all(axis=None)
    assert table["mean"][0] < 0.1 < table["mean"][2] < 0.9 < table["mean"][1]
    pd.testing.assert_frame_equal(zoo.load(tmp_path / "fit.nc").predict(texts), table)


@pytest.mark.stan
def test_bernoulli_intervals_are_reported_unless_eta_is_withheld(monkeypatch):
    model = zoo.SLDA(k=2, response="y", family="bernoulli")
    fit = fit_two_topics(model, 0, 1, "advi", group_size=6)
    table = fit.predict([TREES, FISH])
    assert (table["lower"] < table["upper"]).all()
    monkeypatch.setattr(zoo.SLDA, "undercovered", {"advi": ("eta",)})
    withheld_table = replace(fit).predict([TREES, FISH])
    assert withheld_table[BOUNDS].isna().all(axis=None)
    assert withheld_table["mean"].equals(table["mean"])


def test_zero_width_poisson_interval_is_nan():
    table = fit_two_topics(zoo.SLDA(k=2, response="y", family="poisson"), 0, 6).predict(
        [TREES, FISH]
    )
    assert table["mean"][0] < 0.05 and table.loc[0, BOUNDS].isna().all()
    assert table["lower"][1] < 6 < table["upper"][1]


def test_date_interval_within_one_day_is_widened_to_its_edges():
    fit = fit_two_topics(zoo.TOT(k=2, time="y"), "2021-03-01", "2021-03-02")
    table = fit.predict([TREES, FISH, "oak cod"])
    days = pd.date_range("2021-03-01", periods=2)
    assert table["lower"].tolist() == [days[0], days[1], days[0]]
    assert table["upper"].tolist() == [*(days + pd.Timedelta("23:59:59")), days[1]]


def test_interval_within_one_grid_bin_is_nan_for_numbers():
    table = fit_two_topics(zoo.TOT(k=2, time="y"), 1, 2).predict([TREES, FISH], level=1e-9)
    assert table[BOUNDS].isna().all(axis=None)
    np.testing.assert_allclose(table["time"], [1, 2], atol=0.05)


def test_date_interval_within_one_grid_bin_spans_the_bin():
    fit = fit_two_topics(zoo.TOT(k=2, time="y"), "1950-01-01", "2000-01-01")
    table = fit.predict([TREES, FISH], level=1e-9)
    assert (table["upper"] - table["lower"]).dt.days.tolist() == [36, 36]  # 100 years / 1,000


@pytest.mark.stan
def test_constant_correlation_of_two_topics_has_no_interval(two_themes):
    table = zoo.CTM(k=2).fit(two_themes, "advi", verbose=False).correlations()
    assert table["mean"].item() == pytest.approx(-1)
    assert table[BOUNDS].isna().all(axis=None)


@pytest.mark.parametrize(
    ("model_class", "simulator", "column", "options"),
    [
        (zoo.SLDA, simulate.slda, "response", {"family": "gaussian"}),
        (zoo.SLDA, simulate.slda, "response", {"family": "poisson"}),
        (zoo.TOT, simulate.tot, "time", {"density": "beta"}),
        (zoo.TOT, simulate.tot, "time", {"density": "fourier"}),
    ],
    ids=["gaussian", "poisson", "beta", "fourier"],
)
def test_em_intervals_cover_new_documents(model_class, simulator, column, options):
    sample = simulator.simulate(11, docs=400, **options)
    corpus = zoo.corpus_of(sample)
    training, held_out = corpus.select(slice(200)), corpus.select(slice(200, None))
    fit = model_class(**sample.settings).fit(training, "em", starts=1, verbose=False)
    table = fit.predict(held_out)
    assert held_out.meta[column].between(table["lower"], table["upper"]).mean() >= 0.8
