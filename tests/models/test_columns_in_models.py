"""Every model reads a column as the parser does, when it is fitted and for new documents."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.corpora import FISH, TREES
from zoo import apply
from zoo.core.errors import ZooWarning

DAYS = pd.date_range("2020-01-13", periods=24, freq="MS") + pd.to_timedelta(
    12 + np.arange(24) // 2, "D"
)
TEXTS = [TREES] * 9 + [FISH, TREES] * 3 + [FISH] * 9


@pytest.fixture
def read_csv(tmp_path):
    def read_columns(texts=TEXTS, **columns):
        pd.DataFrame({"text": texts, **columns}).to_csv(tmp_path / "input.csv", index=False)
        return zoo.read(tmp_path / "input.csv", language="en", min_docs=1, max_share=1)

    return read_columns


def fit_few_iterations(model, corpus):
    with warnings.catch_warnings(action="ignore", category=ZooWarning):  # not converged
        return model.fit(corpus, "em", starts=1, iterations=5, threads=1, verbose=False)


def get_design(corpus, formula="x"):
    model = zoo.DMR(k=2, covariates=formula)
    fit = fit_few_iterations(model, corpus)
    return list(fit.labels("term")), model.get_simulation_inputs(fit)["design"]


@pytest.mark.parametrize("date_format", ["%Y%m%d", "%d %b %Y", "%d/%m/%y", "%m/%d/%Y %I:%M %p"])
def test_date_covariate_is_one_term_in_every_format(read_csv, date_format):
    terms, design = get_design(read_csv(x=DAYS.strftime(date_format)))
    assert terms == ["x"]
    np.testing.assert_array_equal(design, get_design(read_csv(x=DAYS.strftime("%Y-%m-%d")))[1])
    np.testing.assert_allclose(np.diff(design[:, 0]), 1 / 12, atol=0.01)  # also at New Year


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([f"{value}%" for value in range(24)], np.arange(24) / 100),
        ([f"${100 * value:,}" for value in range(24)], np.arange(24) * 100),
        (DAYS.strftime("%Y-%m"), 2020 + np.arange(1, 25) / 12),
    ],
)
def test_a_formatted_covariate_is_one_numeric_term(read_csv, cells, expected):
    terms, design = get_design(read_csv(x=cells))
    assert terms == ["x"]
    np.testing.assert_allclose(design[:, 0], expected, atol=0.005)


def test_a_categorical_covariate_keeps_its_order():
    table = pd.DataFrame({"text": TEXTS, "x": pd.Categorical([1, 2, 3] * 8, [3, 1, 2])})
    assert get_design(zoo.read(table, max_share=1))[0] == ["x[T.1]", "x[T.2]"]


@pytest.mark.parametrize(
    ("model", "cells"),
    [
        (zoo.DMR(k=2, covariates="x"), ["left", "right"]),
        (zoo.NB(label="x"), ["left", "right"]),
        (zoo.DTM(k=2, time="x"), ["2001", "2002"]),
        (zoo.TOT(k=2, time="x"), ["2001-05-06", "2002-05-06"]),
    ],
)
def test_na_is_rejected_as_a_missing_value(read_csv, model, cells):
    with pytest.raises(zoo.InputError, match="Column 'x' .* for document 2"):
        model.fit(read_csv(x=[*cells, "NA"] * 8))


@pytest.mark.parametrize("model", [zoo.DMR(k=2, covariates="x"), zoo.SLDA(k=2, response="x")])
def test_ambiguous_thousands_separator_is_rejected(read_csv, model):
    with pytest.raises(zoo.InputError, match="'1.200' for document 1"):
        model.fit(read_csv(x=["950", "1.200", "12.500"] * 8))


@pytest.mark.parametrize(
    "cells",
    [
        DAYS.as_unit("s").astype("int64"),
        DAYS.as_unit("ms").astype("int64"),
        DAYS.strftime("%a %b %d %H:%M:%S +0000 %Y"),
    ],
)
@pytest.mark.parametrize("period", [None, "month"])
def test_unix_and_twitter_timestamps_are_grouped_by_month(read_csv, cells, period):
    labels = zoo.DTM(k=2, time="x", period=period).axes(read_csv(x=cells))["time"]
    assert list(labels) == list(DAYS.strftime("%Y-%m-01"))


@pytest.mark.parametrize(
    "model", [zoo.DTM(k=2, time="x", period="month"), zoo.DMR(k=2, covariates="x")]
)
def test_a_saved_fit_applies_its_date_order_to_one_document(read_csv, tmp_path, capsys, model):
    fit_few_iterations(model, read_csv(x=DAYS.strftime("%d/%m/%Y"))).save(tmp_path / "fit.nc")

    def apply_to_date(cell, *flags):
        read_csv(["oak cod"], x=[cell])
        apply.main([str(tmp_path / "fit.nc"), "--data", str(tmp_path / "input.csv"), *flags])
        return pd.read_csv(io.StringIO(capsys.readouterr().out)).to_numpy().tolist()

    february, december = apply_to_date("2021-02-12"), apply_to_date("2021-12-02")
    assert february != december
    assert apply_to_date("12/02/2021") == february
    assert apply_to_date("12/02/2021 3 PM", "--date-order", "mdy") == december
    assert apply_to_date("12/02/2021", "--trend", "x") == february
    with pytest.raises(zoo.InputError, match="order dmy"):
        apply_to_date("02/13/2021")


def test_trends_use_the_stored_date_order_and_skip_missing_times(read_csv):
    fit = fit_few_iterations(zoo.TOT(k=2, time="x"), read_csv(x=DAYS.strftime("%d/%m/%Y")))
    new_corpus = read_csv(["oak", "cod", "elm"], x=["03/04/2020", "NA", "03/04/2020"])
    table = zoo.trends(fit, new_corpus, "x", "month")
    assert table[["time", "documents"]].drop_duplicates().to_numpy().tolist() == [["2020-04-01", 2]]
    assert set(zoo.trends(fit, new_corpus, "x", "month", "mdy")["time"]) == {"2020-03-01"}


@pytest.mark.parametrize("spellings", [("false", "true"), ("FALSE", "TRUE"), ("No", "yes")])
def test_boolean_response_is_encoded_as_one_and_zero(read_csv, spellings):
    responses = [int(text == FISH) for text in TEXTS]
    model = zoo.SLDA(k=2, response="x", family="bernoulli")
    data = model.stan_data(read_csv(x=[spellings[response] for response in responses]))
    assert data["y"].tolist() == responses


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Sea life", "sea  LIFE ", "Sea life", "trees"], ["Sea life", "trees"]),
        (["1.1", "1.10", "1.1", "1.10"], ["1.1", "1.10"]),
        (["01", "1", "01", "1"], ["01", "1"]),
    ],
)
def test_label_parsing_is_identical_across_models(read_csv, cells, expected):
    corpus = read_csv(x=cells * 6)
    for model in (zoo.NB(label="x"), zoo.WSLDA(labels="x"), zoo.DBA(labels="x")):
        assert list(model.axes(corpus)["topic"]) == expected
    assert list(zoo.Annotation(k=2, tags="x").axes(corpus)["tag"]) == expected
    assert list(corpus.grouped("x").ids) == expected


def test_predicted_classes_keep_integer_type(read_csv):
    corpus = read_csv(x=[10 if text == FISH else 2 for text in TEXTS])
    fit = zoo.NB(label="x").fit(corpus, verbose=False)
    assert fit.predict(corpus)["label"].tolist() == corpus.meta["x"].tolist()


def test_new_tags_use_the_fitted_separator_and_case_folding(read_csv):
    tags = ["Lee, A; Kim, B" if text == FISH else "Lee, A" for text in TEXTS]
    fit = fit_few_iterations(zoo.Annotation(k=2, tags="x"), read_csv(x=tags))
    assert fit.tag_scores(read_csv(["cod"], x=["KIM,  b"]))["tag"].tolist() == ["Kim, B"]
