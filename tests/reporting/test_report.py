"""The report, the export, the figures and zoo.apply, with words that resemble markup or code."""

import base64
import io
import re
import warnings

import pandas as pd
import pytest
from fontTools.ttLib import TTFont
from matplotlib.text import Text

import zoo
from tests.corpora import FISH, TREES, run_command

pytest_plugins = ["tests.browser"]
pytestmark = pytest.mark.slow

SCRIPT, FORMULA, TEX = "</script><script>window.ran=1</script>", "=1+1", "$x_{$"
SPECIAL_WORDS = [SCRIPT, FORMULA, TEX, "_猫", "고양이"]
NAMES = {0: f"{FORMULA} {TEX}", 1: SCRIPT}


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    """Every output of one zoo.fit command, for two documents on trees and ten on fish."""
    output_directory = tmp_path_factory.mktemp("outputs")
    texts = [
        f"{TREES} {' '.join(SPECIAL_WORDS)}",
        f"{TREES} ash",
        *(f"{FISH} gar{n % 3}" for n in range(10)),
    ]
    ids, dates = (
        [*SPECIAL_WORDS, "007", *"abcdef"],
        [f"{13 + n}/0{1 + n % 3}/2001" for n in range(12)],
    )
    pd.DataFrame({"Key": ids, "Date": dates, "Body": texts, "private": "secret"}).to_csv(
        output_directory / "a.csv", index=False
    )
    pd.DataFrame(NAMES.items(), columns=["topic", "name"]).to_csv(
        output_directory / "names.csv", index=False
    )
    files = {"data": "a.csv", "names": "names.csv", "out": "fit.nc", "report": "page.html"}
    files |= {"export": "tables", "figures": "figures", "ldavis": "ldavis.html"}
    flags = [
        part for name, file in files.items() for part in (f"--{name}", output_directory / file)
    ]
    corpus_flags = "--text", "body", "--id", "key", "--tokenizer", "builtins:str.split"
    result = run_command("lda", "-k", "1:2", *corpus_flags, *flags)
    assert result.returncode == 0 and "warning" not in result.stderr.lower(), result.stderr
    return output_directory


def test_report_escapes_text_and_filters_documents(output_directory, page):
    page.goto((output_directory / "page.html").as_uri())
    assert page.inner_text("#verdict") == zoo.load(output_directory / "fit.nc").diagnostics.verdict
    assert SCRIPT in page.inner_text("#topic-1 h3") and "cod" in page.inner_text("#topic-0 .words")
    assert set(SPECIAL_WORDS) <= set(page.locator("#topic-1 .words th").all_inner_texts())
    assert page.locator("#matches b").all_inner_texts()[:6] == [*SPECIAL_WORDS, "007"]
    assert page.locator("section .chart .mean").count() == 2  # the trends, by the column of dates
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    page.click("#topic-1 [data-topic]")
    assert sorted(page.locator("#matches b").all_inner_texts()[:2]) == [SCRIPT, FORMULA]
    page.fill("#search", "ＡＳＨ")
    assert page.locator("#matches b").all_inner_texts() == [FORMULA]


def test_the_command_writes_a_topic_map_with_the_same_ids_and_names(output_directory, page):
    page.goto((output_directory / "ldavis.html").as_uri())
    for topic, expected_words in enumerate((FISH.split(), TREES.split())):
        page.get_by_label("Next topic").click()
        assert page.inner_text("#word-heading bdi") == f"Topic {topic} {NAMES[topic]}"
        assert page.locator("#words .label").first.inner_text() in expected_words


def test_report_embeds_cjk_glyphs_and_omits_unused_columns_and_paths(output_directory):
    text = (output_directory / "page.html").read_text("utf-8")
    font = TTFont(io.BytesIO(base64.b64decode(re.search(r"font/woff;base64,([^)]+)", text)[1])))
    assert set(map(ord, "猫고양이")) <= set(font.getBestCmap())
    assert "secret" not in text and str(output_directory) not in text


def test_export_escapes_formulas_and_preserves_ids(output_directory):
    tables = {
        path.stem: pd.read_csv(path, dtype=str) for path in (output_directory / "tables").iterdir()
    }
    assert len(tables) == 8
    assert not [
        cell for table in tables.values() for cell in table.to_numpy().flat if str(cell)[0] == "="
    ]
    assert tables["topics"].name.tolist() == [f"'{NAMES[0]}", SCRIPT]
    assert {f"'{FORMULA}", "007", "고양이"} <= set(tables["proportions"].id)
    assert (tables["scores"].value.astype(float) < 0).any()  # negative numbers stay numbers
    fit = zoo.load(output_directory / "fit.nc")
    assert tables["words"].word.str.lstrip("'").tolist() == fit.top_words(30).word.tolist()
    assert fit.topics["cod"].idxmax() == 0


def get_rendered_text(figure):
    with warnings.catch_warnings(action="error"):  # such as a missing glyph
        figure.savefig(io.BytesIO(), format="png")
    return "\n".join(text.get_text() for text in figure.findobj(Text) if not text.get_parse_math())


@pytest.mark.stan
def test_figures_render_special_words_literally(output_directory):
    fit = zoo.load(output_directory / "fit.nc")
    text = get_rendered_text(zoo.plots.top_words(fit))
    assert all(word[:20] in text for word in SPECIAL_WORDS)
    assert f"0: {NAMES[0]}" in get_rendered_text(zoo.plots.topic_map(fit))
    names = {path.stem for path in (output_directory / "figures").iterdir()}
    assert names == {"words", "map", "shares", "comparison", "diagnostics"}
    corpus = zoo.Corpus.from_tokens(
        [SPECIAL_WORDS[1:]] * 4, {"day": ["2001-01-01", "2001-01-03"] * 2}
    )
    dynamic = zoo.DTM(k=1, time="day").fit(corpus, "advi", verbose=False)
    text = get_rendered_text(zoo.plots.word_trajectories(dynamic, 0, SPECIAL_WORDS[1:]))
    assert all(word in text for word in SPECIAL_WORDS[1:])


def test_trace_plot_separates_a_chain_in_another_mode(output_directory):
    fit = zoo.load(output_directory / "fit.nc")
    fit.stored["phi"].values[0] = fit.stored["phi"].values[0, :, ::-1]
    outlier, *others = (line.get_ydata() for line in zoo.plots.diagnostics(fit).axes[0].lines)
    assert all(abs(outlier.mean() - other.mean()) > 5 * other.std() for other in others)


def run_apply(output_directory, data, *flags):
    flags = "--data", data, "--tokenizer", "builtins:str.split", *flags
    return run_command(output_directory / "fit.nc", *flags, module="zoo.apply")


def test_apply_uses_the_saved_column_names(output_directory, tmp_path):
    (tmp_path / "new.csv").write_text("key;body\n001;고양이 oak\n002;zzz\n@3;cod eel\n", "utf-8")
    result = run_apply(output_directory, tmp_path / "new.csv")
    table = pd.read_csv(io.StringIO(result.stdout), index_col="id")
    assert table.index.tolist() == ["001", "002", "'@3"]
    assert table.columns.tolist() == [f"{topic} {name}" for topic, name in NAMES.items()]
    assert table.iloc[0, 1] > 0.5 > table.iloc[2, 1]
    assert "warning: The fit knows no word of document 002" in result.stderr


def test_apply_writes_a_report_with_new_names_and_no_excerpts(output_directory, tmp_path):
    (tmp_path / "names.csv").write_text("topic,name\n1,Woodland\n")
    flags = "--names", tmp_path / "names.csv", "--report", tmp_path / "page.html", "--excerpt", 0
    assert run_apply(output_directory, output_directory / "a.csv", *flags).returncode == 0
    text = (tmp_path / "page.html").read_text("utf-8")
    assert "1 Woodland" in text and "Each fit left out" in text and "Would the model" in text
    assert FISH not in text and FISH in (output_directory / "page.html").read_text("utf-8")
    assert (
        "the ones that were fitted"
        in run_apply(output_directory, output_directory / "a.csv", "--score").stderr
    )


def test_invalid_dates_outputs_and_k_are_rejected_before_fitting(tmp_path):
    (data := tmp_path / "words.csv").write_text("when,text\n01/02/2001,oak\n03/04/2001,elm\n")
    for flags, cause in (
        (["--trend", "when", "--report", tmp_path / "page.html"], "--date-order"),
        (["--export", tmp_path], "another option names that file"),
        (["-k", "2:9"], "too few documents"),
    ):
        result = run_command("lda", "--data", data, *flags)
        assert result.returncode == 2 and cause in result.stderr and "Fitting" not in result.stderr
    assert list(tmp_path.iterdir()) == [data]
