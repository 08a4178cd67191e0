"""Figures as PDF or SVG, for chosen topics and on shared axes, and the report's flags."""

import pandas as pd
import pytest

import zoo
from tests.corpora import run_command
from tests.reporting.fixtures import get_corpus, get_fit
from zoo.cli.flags import parse_fit_flags
from zoo.cli.output_checks import check_outputs
from zoo.reporting.content import ReportContent
from zoo.reporting.figures import write_figures


@pytest.mark.slow
def test_command_writes_vector_figures_and_trends_by_group(tmp_path):
    corpus = get_corpus()
    corpus.meta.assign(text=list(map(" ".join, corpus.texts))).to_csv(tmp_path / "a.csv")
    flags = "--data", tmp_path / "a.csv", "-k", 4, "--cvb0", "--figures", tmp_path / "out"
    flags += "--figure-format", "PDF,svg", "--figure-topics", "1, 3", "--share-axes"
    flags += "--trend-by", "coin", "--columns", "coin,year", "--report", tmp_path / "page.html"
    result = run_command("lda", *flags, "--export", tmp_path / "out")
    assert result.returncode == 0, result.stderr
    pdf = (tmp_path / "out" / "shares-by-group.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/CIDFontType2" in pdf and b"/Type3" not in pdf
    svg = (tmp_path / "out" / "words.svg").read_text("utf-8")
    assert [topic for topic in range(4) if f"Topic {topic}" in svg] == [1, 3]
    assert not list(tmp_path.glob("out/*.png"))
    assert set(pd.read_csv(tmp_path / "out" / "group_trends.csv")["group"]) == {"a", "b"}
    assert "coin: <bdi>" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.slow
def test_vector_figures_replace_only_earlier_figures(tmp_path):
    content = ReportContent(get_fit("ctm"), get_corpus())
    write_figures(content, tmp_path, image_formats=["pdf"], topics=[0])
    zoo.plots.topic_map(content.fit).savefig(tmp_path / "effects.pdf")
    write_figures(content, tmp_path, image_formats=["svg"], topics=[0, 1])
    assert [path.name for path in tmp_path.glob("*.pdf")] == ["effects.pdf"]
    (tmp_path / "shares.svg").write_text("<svg/>")
    with pytest.raises(zoo.InputError, match="shares.svg: .* not an earlier output"):
        write_figures(content, tmp_path, image_formats=["svg"], topics=[0, 1])


@pytest.mark.parametrize("share_axes", [False, True])
def test_panels_share_limits_on_request(share_axes):
    fit, options = get_fit("dmr"), {"topics": [0, 3], "share_axes": share_axes}
    trends = zoo.trends(fit, get_corpus(), "year")
    for limits in (
        [panel.get_xlim() for panel in zoo.plots.top_words(fit, **options).axes],
        [panel.get_xlim() for panel in zoo.plots.effects(fit, **options).axes],
        [panel.get_ylim() for panel in zoo.plots.shares(fit, trends, **options).axes],
    ):
        assert len(limits) == 2 and (limits[0] == limits[1]) == share_axes


def test_effects_are_plotted_in_percentage_points():
    figure = zoo.plots.effects(get_fit("dmr"))
    assert figure.axes[0].xaxis.get_major_formatter()(-0.07, 0) == "−7"
    assert "percentage points" in figure.get_supxlabel()


def test_shares_accepts_concatenated_tables():
    trends = zoo.trends(fit := get_fit("dmr"), get_corpus(), "year")
    table = pd.concat([trends, trends.assign(time=trends["time"] + 6)])
    assert len(zoo.plots.shares(fit, table).axes[0].lines[0].get_xdata()) == 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--figures", "out", "--figure-format", "gif"], "accepts png, pdf, svg, not 'gif'"),
        (["--figure-topics", "1"], "--figure-topics requires --figures"),
        (["--columns", "year"], "--columns requires --report"),
    ],
)
def test_invalid_figure_flags_are_rejected_before_the_fit(arguments, message):
    with pytest.raises(zoo.InputError, match=message):
        check_outputs(parse_fit_flags("fit", "lda", arguments))
