"""Plots of expected shares along a covariate."""

import re

import numpy as np
import pandas as pd
import pytest

import zoo


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    meta = pd.DataFrame({"party": ["_left", "$right$"] * 60, "age": rng.uniform(20, 80, 120)})
    meta["date"] = pd.date_range("2020-01-01", periods=120).astype(str)
    theta = np.array([rng.dirichlet([age / 40, 1]) for age in meta["age"]])
    return zoo.Corpus.from_counts(rng.multinomial(40, theta.repeat(4, axis=1) / 4), meta=meta)


@pytest.fixture(scope="module")
def fit(corpus):
    model = zoo.DMR(k=2, covariates="party * bs(age, df=4) + bs(date, df=3)")
    return model.fit(corpus, "bootstrap", replicates=8, starts=2, threads=1, verbose=False)


def test_each_group_has_a_line_and_a_band_over_the_fitted_range(fit, corpus):
    figure = zoo.plots.expected_shares(fit, "age", by="party", topics=[1])
    ages = np.linspace(corpus.meta["age"].min(), corpus.meta["age"].max(), 50)
    (panel,), labels = figure.axes, [text.get_text() for text in figure.legends[0].texts]
    assert labels == [" party = $right$", " party = _left"]
    for party, line, band in zip(["$right$", "_left"], panel.lines, panel.collections, strict=True):
        expected = fit.expected_shares({"age": ages, "party": party}).query("topic == 1")
        np.testing.assert_allclose(line.get_xydata(), expected[["age", "mean"]])
        heights = band.get_paths()[0].vertices[:, 1]
        assert heights.max() == pytest.approx(expected["upper"].max())


def test_a_date_axis_spans_the_fitted_days(fit):
    days = zoo.plots.expected_shares(fit, "date").axes[0].lines[0].get_xdata()
    assert days[[0, -1]].astype(str).tolist() == ["2020-01-01", "2020-04-29"]


@pytest.mark.parametrize(
    "at",
    [{"party": ["_left", "$right$"], "age": [60, 30, 40]}, {"date": ["2020-03-01", "2020-02-01"]}],
)
def test_shares_plots_a_table_of_expected_shares_in_order(fit, at):
    lines = zoo.plots.shares(fit, fit.expected_shares(at)).axes[0].lines
    assert len(lines) == len(at) and (np.diff(lines[0].get_xdata()).astype(float) > 0).all()


@pytest.mark.slow
def test_the_report_has_a_plot_for_each_numeric_covariate(fit, corpus, tmp_path):
    zoo.write_report(fit, corpus, tmp_path / "report.html")
    headings = re.findall("<h3>(Expected.*)</h3>", (tmp_path / "report.html").read_text("utf-8"))
    assert headings == [f"Expected share by {name}, for each party" for name in ("age", "date")]


def test_an_axis_of_levels_is_refused(fit):
    with pytest.raises(zoo.InputError, match="'party' has levels"):
        zoo.plots.expected_shares(fit, "party")
    with pytest.raises(zoo.InputError, match="numbers or dates"):
        zoo.plots.shares(fit, fit.expected_shares({"party": ["_left", "$right$"]}))
    with pytest.raises(zoo.InputError, match="must be different"):
        zoo.plots.expected_shares(fit, "age", by="age")
