"""The report, the export and the word plot have intervals only if the fit reports them."""

import pandas as pd
import pytest

import zoo
from tests.corpora import FISH, TREES

pytest_plugins = ["tests.browser"]

CORPUS = zoo.Corpus.from_texts([TREES] * 6 + [FISH] * 6)
METHOD_BY_HAS_INTERVALS = {True: "gibbs", False: "cvb0"}


@pytest.fixture(scope="module", params=METHOD_BY_HAS_INTERVALS, ids=METHOD_BY_HAS_INTERVALS.get)
def has_intervals(request):
    return request.param


@pytest.fixture(scope="module")
def fit(has_intervals):
    return zoo.LDA(k=2).fit(CORPUS, METHOD_BY_HAS_INTERVALS[has_intervals], verbose=False)


@pytest.mark.slow
def test_report_draws_and_mentions_only_finite_intervals(fit, has_intervals, page, tmp_path):
    zoo.write_report(fit, CORPUS, path := tmp_path / "report.html")
    page.goto(path.as_uri())
    row_count = page.locator(".words tr").count()
    assert page.locator(".words tr[title] .bar i").count() == row_count * has_intervals
    assert ("interval" in page.inner_text("#topics + .note")) == has_intervals
    assert "nan" not in page.inner_html("#topic-0").lower()
    assert page.locator(".bar span").first.bounding_box()["width"] > 50


def test_word_plot_draws_and_mentions_only_finite_intervals(fit, has_intervals):
    figure = zoo.plots.top_words(fit, 3)
    assert len(figure.axes[0].collections[0].get_segments()) == 3 * has_intervals
    assert ("interval" in figure.get_supxlabel()) == has_intervals


def test_exported_bounds_are_empty_without_intervals(fit, has_intervals, tmp_path):
    zoo.export(fit, CORPUS, tmp_path)
    bounds = pd.read_csv(tmp_path / "words.csv")[["lower", "upper"]]
    assert (bounds.notna() == has_intervals).all(axis=None)
