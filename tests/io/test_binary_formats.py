"""Workbooks, Stata and SPSS files, and the types that they declare."""

from datetime import date
from pathlib import Path

import openpyxl
import pandas as pd
import pyreadstat
import pytest

import zoo

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
SURVEY = pd.DataFrame(
    {
        "id": [11.0, 12.0, 13.0, 14.0],
        "text": ["oak élm", "", "cod eel", "fir"],
        "party": [3.0, 1.0, 9.0, 2.0],
        "scale": [1.0, 2.0, 4.0, 5.5],
        "day": [date(2001, 2, 3), None, date(2003, 1, 1), date(2004, 1, 1)],
    }
)
VALUE_LABELS = {"party": {1: "Red", 2: "Green", 3: "Blue", 9: "Refused"}, "scale": {1: "Never"}}


def write_workbook(path, rows, merged_range=None):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    if merged_range:
        workbook.active.merge_cells(merged_range)
    workbook.save(path)
    return path


def assert_stream_matches(path, corpus):
    stream = zoo.stream(path, id="id")
    assert stream.ids.equals(corpus.ids) and stream.vocab == corpus.vocab
    assert (stream.get_rows(0, len(stream)) != corpus.counts).nnz == 0


@pytest.mark.parametrize("name", ["articles.xls", "articles.ods"])
def test_workbook_gives_the_result_of_csv(tmp_path, name):
    (tmp_path / "a.csv").write_text(
        "id,date,year,text\n007,2001-02-03,2001,oak elm oak\n008,,,\n010,2003-01-01,2003,cod eel\n"
    )
    corpus, expected = (
        zoo.read(path, id="id") for path in (DATA_DIRECTORY / name, tmp_path / "a.csv")
    )
    assert corpus.texts.tolist() == expected.texts.tolist()
    pd.testing.assert_frame_equal(corpus.meta, expected.meta)
    assert_stream_matches(DATA_DIRECTORY / name, corpus)
    with pytest.raises(zoo.InputError, match="sheets are: notes, data"):
        zoo.read(DATA_DIRECTORY / name, sheet="other")


@pytest.mark.parametrize("name", ["a.sav", "a.zsav", "a.dta"])
def test_dataset_keeps_labels_dates_and_missing_values(tmp_path, name):
    path, options = tmp_path / name, {"variable_value_labels": VALUE_LABELS}
    if name == "a.dta":
        frame = SURVEY.assign(party=pd.Series([3, 1, "a", 2], dtype=object))
        pyreadstat.write_dta(frame, path, missing_user_values={"party": ["a"]}, **options)
    else:
        options |= {"missing_ranges": {"party": [9]}, "compress": name == "a.zsav"}
        pyreadstat.write_sav(SURVEY, path, **options)
    corpus = zoo.read(path, id="id")
    assert corpus.ids.tolist() == [11, 12, 13, 14]
    assert corpus.texts.tolist() == SURVEY["text"].tolist()
    assert corpus.meta["party"].cat.categories.tolist() == ["Red", "Green", "Blue"]
    assert corpus.meta["party"].cat.codes.tolist() == [2, 0, -1, 1]
    assert corpus.meta["scale"].tolist() == SURVEY["scale"].tolist()
    assert corpus.meta["day"].dt.date.dropna().tolist() == SURVEY["day"].dropna().tolist()
    assert_stream_matches(path, corpus)


def test_codes_with_one_label_or_none_stay_distinct(tmp_path):
    labels = {"party": {1: "Red", 2: "Other", 3: "Other"}}
    pyreadstat.write_sav(SURVEY, tmp_path / "a.sav", variable_value_labels=labels)
    parties = zoo.read(tmp_path / "a.sav").meta["party"]
    assert parties.tolist() == ["Other (3)", "Red", "9", "Other (2)"]


def test_stata_periods_become_dates_and_long_text_is_whole(tmp_path):
    dates = pd.to_datetime(["1959-07-01", None, "2020-01-01"])
    weeks = pd.to_datetime(["1959-01-08", None, "2020-01-15"])
    frame = pd.DataFrame({"text": ["oak " * 1000, "elm", "é"], "tw": weeks})
    frame = frame.assign(tm=dates, tq=dates, th=dates)
    formats = {name: name for name in frame.columns[1:]}
    frame.to_stata(tmp_path / "a.dta", convert_dates=formats, version=118, write_index=False)
    corpus = zoo.read(tmp_path / "a.dta")
    assert corpus.texts.tolist() == frame["text"].tolist()
    pd.testing.assert_frame_equal(
        corpus.meta, frame[list(formats)], check_dtype=False, check_names=False
    )


def test_parquet_keeps_categories_and_index(tmp_path):
    categories = pd.Categorical(["b", "a"], ["b", "a"])
    pd.DataFrame({"text": ["oak", "elm"], "side": categories}, ["x", "y"]).to_parquet(
        tmp_path / "a.pq"
    )
    corpus = zoo.read(tmp_path / "a.pq")
    assert corpus.ids.tolist() == ["x", "y"]
    assert corpus.meta["side"].cat.categories.tolist() == ["b", "a"]


def test_xlsx_escape_is_a_line_break(tmp_path):
    corpus = zoo.read(write_workbook(tmp_path / "a.xlsx", [["text"], ["oak_x000D_\nelm"]]))
    assert corpus.texts.tolist() == ["oak\r\nelm"]
    assert corpus.vocab == ["elm", "oak"]


def test_merged_cell_applies_to_each_row_and_total_is_skipped(tmp_path):
    rows = [["side", "text", "n"], ["x", "oak", 1], [None, "elm", 2], ["Total", None, 3]]
    corpus = zoo.read(write_workbook(tmp_path / "a.xlsx", rows, "A2:A3"))
    assert corpus.meta["side"].tolist() == ["x", "x"]


def test_cell_at_the_limit_of_excel_is_reported(tmp_path):
    corpus = zoo.read(write_workbook(tmp_path / "a.xlsx", [["text"], ["oak " * 9000]]))
    assert "32,767 characters" in corpus.dropped


def test_dataframe_keeps_a_repeated_named_index_as_a_column():
    frame = SURVEY.assign(side=pd.Categorical(list("baba"), ["b", "a"])).set_index("side")
    assert zoo.read(frame).meta["side"].cat.categories.tolist() == ["b", "a"]


@pytest.mark.parametrize("name", ["a.xlsx", "a.json", "a.parquet"])
def test_declared_floats_are_not_ambiguous(tmp_path, name):
    frame = pd.DataFrame({"text": ["oak", "elm", "fir"], "score": [3.142, None, 2]})
    writers = {"a.xlsx": frame.to_excel, "a.json": frame.to_json, "a.parquet": frame.to_parquet}
    writers[name](tmp_path / name)
    assert zoo.read(tmp_path / name).meta.equals(frame[["score"]])


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A"])
def test_workbook_error_cell_matches_csv(tmp_path, error):
    rows = [["text", "y"], ["oak", 1.5], ["elm", error], ["cod", 3]]
    (tmp_path / "a.csv").write_text("".join(f"{text},{value}\n" for text, value in rows))
    corpus = zoo.read(write_workbook(tmp_path / "a.xlsx", rows))
    pd.testing.assert_frame_equal(corpus.meta, zoo.read(tmp_path / "a.csv").meta)
    assert corpus.meta["y"].isna().any() == (error == "#N/A")


def test_parquet_keeps_periods_and_durations(tmp_path):
    frame = pd.DataFrame(
        {
            "text": ["oak", "elm", "fir"],
            "month": pd.PeriodIndex(["2020-01", None, "2020-03"], freq="M"),
            "delay": pd.to_timedelta([2, 3, None], unit="D"),
        }
    )
    frame.to_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(zoo.read(tmp_path / "a.parquet").meta, zoo.read(frame).meta)
