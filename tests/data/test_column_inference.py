"""Column type inference on misleading names, locales, units and missing-value markers."""

import warnings

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.data.test_columns import format_dates, parse_cells
from tests.data.test_formulas import ROWS, fit_formula, get_comparisons, reload_fit


@pytest.mark.parametrize(
    "name", ["steps_per_day", "words published", "views_at_end", "days_to_date", "day_sales"]
)
@pytest.mark.parametrize("cells", [[31_000, 44_000, 53_000], [12_000, 15_000], [2e8, 9e8, 4e8]])
def test_one_word_of_a_name_does_not_make_a_date(name, cells):
    assert parse_cells(cells, name=name).values.tolist() == cells


@pytest.mark.parametrize("name", ["day", "Published", "date_posted", "Date of birth", "created_at"])
def test_serials_under_a_date_name_are_dates(name):
    assert format_dates(parse_cells([43924, 44197], name=name)) == ["2020-04-03", "2021-01-01"]


@pytest.mark.parametrize("levels", [["1-2 days", "3+ days"], ["<5", "5-10"], ["高", "低"]])
def test_none_is_a_level_among_uncased_levels(levels):
    assert set(parse_cells(["None", *levels]).format.levels) == {"None", *levels}


def test_none_is_missing_among_numeric_levels():
    assert parse_cells(["None", "1", "2"], "category").missing.tolist() == [True, False, False]


def test_typed_floats_stay_unambiguous_beside_a_missing_marker(tmp_path):
    table = pd.DataFrame({"text": ["oak", "elm", "cod"], "y": [1.125, "NA", 2.375]})
    table.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    table.to_excel(tmp_path / "a.xlsx", index=False)
    for source in (table, tmp_path / "a.jsonl", tmp_path / "a.xlsx"):
        values = parse_cells(zoo.read(source).meta["y"]).values
        np.testing.assert_array_equal(values, [1.125, np.nan, 2.375])


def test_a_fit_stores_the_unit_of_a_covariate(tmp_path):
    fit = reload_fit(fit_formula("p", {"p": [f"{10 + row}%" for row in ROWS]}), tmp_path)
    shares = [fit.expected_shares({"p": value})["mean"] for value in ("20%", 0.2)]
    assert shares[0].equals(shares[1])
    for value in (20, "$20"):
        with pytest.raises(zoo.InputError, match="unit, %"):
            fit.expected_shares({"p": value})


def test_a_stored_decimal_mark_does_not_imply_a_thousands_separator():
    with pytest.raises(zoo.InputError, match="unambiguous"):
        parse_cells(["1,250"], like=parse_cells(["1.5", "2.25"]).format)
    assert parse_cells(["1,250"], like=parse_cells(["1,400.5", "2"]).format).values == [1250]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Dienstag, 3. März 2020", "2020-03-03"),
        ("mardi 3 mars 2020", "2020-03-03"),
        ("terça-feira, 3 de março de 2020", "2020-03-03"),
        ("03. Mrz 20", "2020-03-03"),
        ("3 mrt 2020", "2020-03-03"),
        ("Mar 3, 2020 · 3:20 PM UTC", "2020-03-03"),
        ("3:20 PM · Mar 3, 2020", "2020-03-03"),
        ("2020w2", "2020-01-06"),
        ("2020h2", "2020-07-01"),
        ("2001///", "2001-01-01"),
        ("2020 Mar-Apr", "2020-03-01"),
    ],
)
def test_localised_and_exported_date_spellings_are_dates(cell, expected):
    assert format_dates(parse_cells([cell])) == [expected]


def test_academic_years_are_a_category():
    years = ("2009-10", "2010-11", "2011-12", "2012-13")
    assert parse_cells(years).format.levels == years
    assert parse_cells(years[:3]).format.levels == years[:3]
    assert format_dates(parse_cells(["2009-10", "2009-11"])) == ["2009-10-01", "2009-11-01"]


@pytest.mark.parametrize("cells", [["1/13/1925", "1/14/25"], ["2020-01-05", "9999-12-31"]])
def test_an_ambiguous_century_or_a_placeholder_year_is_rejected(cells):
    with pytest.raises(zoo.InputError, match="document d1, where a date"):
        parse_cells(cells)


@pytest.mark.parametrize("cells", [["WAHR", "FALSCH"], ["VRAI", "FAUX"], ["VERDADERO", "FALSO"]])
def test_localised_spreadsheet_booleans_are_one_and_zero(cells):
    assert parse_cells(cells, "number", "boolean").values.tolist() == [1, 0]


def test_extended_missing_values_are_missing_only_among_numbers():
    np.testing.assert_array_equal(parse_cells(["3", ".a", "4"]).values, [3, np.nan, 4])
    assert parse_cells([".c", ".h", ".py"]).format.levels == (".c", ".h", ".py")


def test_declared_categories_that_differ_in_case_stay_distinct():
    assert list(parse_cells(pd.Categorical(["a", "A", "b"])).values) == ["a", "A", "b"]
    meta = {"grade": pd.Categorical(["A", "a"] * 12)}
    assert get_comparisons(fit_formula("C(grade, contr.treatment('a'))", meta)) == [["A", "a"]]


def test_many_inferred_levels_that_hold_numbers_give_a_warning():
    meta = {"weight": [f"{row // 2} kg" for row in ROWS]}
    with pytest.warns(zoo.ZooWarning, match="'weight' is treated as a category with 12 levels"):
        fit_formula("weight", meta)
    with warnings.catch_warnings(record=True, action="always") as caught:
        fit_formula("C(weight)", meta)
    assert not any("treated as a category" in str(warning.message) for warning in caught)


@pytest.mark.parametrize("formula", ["I(age^2)", "factor(age)", "s(age)"])
def test_r_syntax_is_rejected_with_its_equivalent(formula):
    with pytest.raises(zoo.InputError, match=r"I\(x \*\* 2\), a factor as C\(x\), and R's s"):
        zoo.DMR(covariates=formula)


@pytest.mark.parametrize("at", ["age", ["age"], 30])
def test_covariate_values_must_be_a_mapping(at):
    with pytest.raises(zoo.InputError, match="mapping such as {'age': value}"):
        fit_formula("age").expected_shares(at)
