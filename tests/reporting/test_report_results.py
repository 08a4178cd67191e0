"""The report's summary, effects, trends and correlation graph, in Chromium."""

import re

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.reporting.fixtures import MARKUP, find_topic, get_corpus, get_fit
from zoo.reporting.content import ReportContent
from zoo.reporting.parts.findings import rank_clear_rows
from zoo.reporting.parts.trends import build_chart

pytest_plugins = ["tests.browser"]


def parse_numbers(text):
    return [float(number) for number in re.findall(r"-?[\d.]*\d", text.replace("−", "-"))]


def get_attributes(locator, name):
    return locator.evaluate_all(
        f"(elements) => elements.map((each) => each.getAttribute('{name}'))"
    )


@pytest.mark.slow
def test_summary_states_the_planted_results_and_not_the_null_effect(page, open_report):
    open_report(fit := get_fit("dmr"))
    trees, fish = find_topic(fit, "oak"), find_topic(fit, "cod")
    _, party, coin, trend = page.locator("#findings li").all_inner_texts()
    effect = fit.effects().query("covariate == 'party' and topic == @trees").iloc[0]
    assert effect["at"] == "left" and party.startswith(
        f"Where “party” is left rather than {MARKUP}"
    )
    assert re.search(
        rf"{trees}: [a-z, ]+ is {-100 * effect['mean']:.1f} percentage points lower", party
    )
    assert f"{-100 * effect['upper']:.1f} to {-100 * effect['lower']:.1f}" in party
    assert coin.startswith("No difference by “coin”")
    assert re.search(rf"{fish}: [a-z, ]+ rose from", trend)
    assert "4 of 4 topics recur" in page.inner_text("#trust")
    assert "treat documents as independent" in page.inner_text("#trust")


@pytest.mark.slow
def test_summary_warns_of_a_fit_that_did_not_converge(page, open_report):
    with pytest.warns(zoo.ZooWarning, match="Unreliable"):
        fit = zoo.LDA(k=4).fit(get_corpus(), "cvb0", iterations=2, verbose=False)
    open_report(fit)
    text = page.inner_text("#trust.unreliable")
    assert "failed its convergence checks" in text and "point estimates" in text


def test_findings_allow_for_the_number_of_comparisons():
    table = pd.DataFrame({"mean": [2.0, -9, 4] + [0] * 17})
    table = table.assign(lower=table["mean"] - 1.645, upper=table["mean"] + 1.645)
    assert rank_clear_rows(table).index.tolist() == [1, 2]
    assert rank_clear_rows(table[:1]).index.tolist() == [0]


@pytest.mark.slow
def test_selector_shows_each_effect_as_a_table_and_a_plot_in_points(page, open_report):
    open_report(fit := get_fit("dmr"))
    for index, covariate in enumerate(["party", "coin"]):
        page.select_option("#effect-select", index=index)
        table = page.locator(".effects:visible")
        effects = fit.effects().set_index("covariate").loc[covariate].sort_values("mean")[::-1]
        expected = 100 * effects[["mean", "lower", "upper", "sign_agreement"]].to_numpy()
        cells = " ".join(table.locator("tbody .number").all_inner_texts())
        values = np.reshape(parse_numbers(cells), (4, 4))
        np.testing.assert_allclose(values, expected, atol=0.051)
        assert get_attributes(table.locator("[data-label]"), "data-label") == list(
            map(str, effects["topic"])
        )
        ticks = parse_numbers(" ".join(table.locator("text").all_text_contents()))
        x = parse_numbers(" ".join(get_attributes(table.locator("circle"), "cx")))
        np.testing.assert_allclose(
            np.interp(x, [0, 100], [ticks[0], ticks[-1]]), expected[:, 0], atol=0.01
        )


def test_trends_by_group_equal_the_means_of_each_group():
    fit, corpus = get_fit("dmr"), get_corpus()
    table = zoo.trends(fit, corpus, "year", by="party").set_index(["time", "group", "topic"])
    expected = fit.proportions.groupby([corpus.meta["year"], corpus.meta["party"]]).mean().stack()
    np.testing.assert_allclose(table["mean"][expected.index], expected)
    assert (table["documents"] == 20).all() and (table["lower"] < table["mean"]).all()


@pytest.mark.slow
def test_charts_draw_each_group_and_share_axes_on_request(page, open_report):
    open_report(fit := get_fit("ctm"), by="party")
    page.select_option("#trend-select", label="Mean share by year, for each party")
    view = page.locator("#trend-views > :visible")
    assert view.locator(".legend li").all_inner_texts() == [MARKUP, "left"]
    table = zoo.trends(fit, get_corpus(), "year", by="party")
    means = table.sort_values(["topic", "group", "time"])["mean"].to_numpy().reshape(4, -1)

    def compute_scales():
        paths = " ".join(get_attributes(view.locator(".mean"), "d"))
        return (1000 - np.reshape(parse_numbers(paths)[1::2], (4, -1))) / means

    scales = compute_scales()
    np.testing.assert_allclose(scales / scales[:, :1], 1, rtol=0.02)
    assert np.ptp(scales) > 0.2 * scales.mean()
    page.check("#share-axes")
    np.testing.assert_allclose(compute_scales() / compute_scales().mean(), 1, rtol=0.02)


@pytest.mark.parametrize(
    ("times", "expected_labels"),
    [
        (["2001-03-05", "2003-01-01"], ["2002", "2003"]),
        (["2001-12-01", "2002-02-10"], ["2001-12", "2002-01", "2002-02"]),
        (["1801-03-05"], ["1801-03-04", "1801-03-05", "1801-03-06"]),
        ([1790, 2020], ["1800", "1850", "1900", "1950", "2000"]),
    ],
)
def test_chart_ticks_lie_within_the_times(times, expected_labels):
    table = pd.DataFrame({"time": times, "topic_index": 0, "mean": 0.5})
    table = table.assign(lower=np.nan, upper=np.nan, line="")
    chart = build_chart(table, table["time"], table["line"])
    assert [label for _, label in chart["ticks"]] == expected_labels
    assert chart["panels"][0] == [[[50] * len(times), [None] * len(times), [None] * len(times)]]


def test_trends_by_group_need_a_time_and_few_levels(tmp_path):
    corpus = zoo.Corpus.from_tokens(
        [["oak", "cod"]] * 12, {"a": list("abcdefghijkl"), "b": ["x"] * 12}
    )
    fit = zoo.LDA(k=1).fit(corpus, "cvb0", verbose=False)
    for column, message in (("a", "12 lines"), ("b", "need a time column"), ("c", "no column 'c'")):
        with pytest.raises(zoo.InputError, match=message):
            zoo.export(fit, corpus, tmp_path, by=column)


@pytest.mark.slow
def test_graph_joins_the_correlated_topics(page, open_report):
    open_report(fit := get_fit("ctm"))
    pair = sorted([find_topic(fit, "owl"), find_topic(fit, "ant")])
    correlation = fit.mean("correlation")[*pair]
    titles = page.locator("#graph line title").all_text_contents()
    assert titles[0] == f"{pair[0]} and {pair[1]}: {correlation:.2f}"
    assert f"a correlation of {correlation:.2f}" in page.inner_text("#findings")
    assert len(titles) < len(ReportContent(fit, get_corpus()).topic_pairs) / 2
    assert page.locator("#effects").count() == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dmr", "ctm"])
def test_phone_width_has_no_overflow(name, page, open_report):
    page.set_viewport_size({"width": 320, "height": 640})
    open_report(get_fit(name).named({0: "x" * 200}), columns=["party"], title="y" * 100)
    page.tap("#rename")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator("#save-names").bounding_box()["y"] < 640
    assert page.locator(".chart:visible").first.bounding_box()["width"] > 250


@pytest.mark.slow
def test_results_are_readable_without_scripts(browser, tmp_path):
    zoo.write_report(get_fit("dmr"), get_corpus(), path := tmp_path / "report.html")
    page = browser.new_page(java_script_enabled=False, offline=True)
    page.goto(path.as_uri())
    assert page.locator(".effects:visible").count() == 2 and page.is_visible("#findings")
    assert page.is_hidden("#rename") and page.is_hidden("#search")
    page.close()
