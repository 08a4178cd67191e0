"""The column parser: types, missing values, numbers, dates, categories and labels."""

import io

import numpy as np
import pandas as pd
import pytest

import zoo
from zoo.data.column_types import TIME_TYPES, ColumnFormat
from zoo.data.columns import parse_column
from zoo.data.conversion import convert_text_columns


def parse_cells(cells, *types, name="x", **options):
    series = pd.Series(cells, name=name).set_axis([f"d{row}" for row in range(len(cells))])
    return parse_column(series, *types, **options)


def format_dates(column):
    assert column.format.type == "date"
    return column.values.astype(np.int64).astype("M8[D]").astype(str).tolist()


def convert_cells(cells):
    return convert_text_columns(pd.DataFrame({"x": cells}, dtype=str))["x"]


@pytest.mark.parametrize(
    "marker", ["", " ", "NA", "n/a", "#N/A", "NaN", "NULL", "None", ".", "<NA>", None, pd.NA]
)
@pytest.mark.parametrize(
    ("cells", "expected_type"),
    [
        (["1.5", "2"], "number"),
        (["2020-01-05", "2021-03-04"], "date"),
        (["true", "FALSE"], "boolean"),
        (["left", "right"], "category"),
    ],
)
def test_every_type_has_the_same_missing_values(marker, cells, expected_type):
    column = parse_cells([*cells, marker])
    assert column.format.type == expected_type
    assert column.missing.tolist() == [False, False, True]
    with pytest.raises(zoo.InputError, match="document d2, where a covariate"):
        column.require_complete("a covariate")


@pytest.mark.parametrize(
    ("cells", "expected_type"),
    [
        (pd.array([1, 2, None], "Int64"), "number"),
        (pd.array([1.125, 2, None], "Float64"), "number"),
        (np.array([1.125, 2, None], object), "number"),
        (pd.to_timedelta(["1 day", "36 hours", None]), "number"),
        (pd.array([True, False, None], "boolean"), "boolean"),
        (pd.array(["a", "b", None], "string"), "category"),
        (pd.Categorical([1, 2, None]), "category"),
        (pd.to_datetime(["2020-01-05", "2020-01-06", None]), "date"),
        (pd.PeriodIndex(["2020-01", "2020-02", None], freq="M"), "date"),
    ],
)
def test_pandas_types_keep_their_type_and_nulls(cells, expected_type):
    column = parse_cells(cells)
    assert column.format.type == expected_type
    assert column.missing.tolist() == [False, False, True]


def test_na_is_a_level_only_where_it_is_declared():
    countries = ["ZA", "NA", "BW"]
    with pytest.raises(zoo.InputError, match="'NA' marks a missing value.*Categorical"):
        parse_cells(countries).require_complete("a covariate")
    fitted = parse_cells(pd.Categorical(countries))
    assert list(fitted.values) == countries
    assert list(parse_cells(convert_cells(["NA"]), like=fitted.format).values) == ["NA"]


def test_none_is_a_level_among_levels_of_the_same_case():
    assert parse_cells(["None", "Mild", "Severe"]).format.levels == ("Mild", "None", "Severe")
    assert parse_cells(["none", "mild", "None", "none"]).format.levels == ("mild", "none")
    assert parse_cells(["none", "mild", "None", "none"]).missing.sum() == 0


@pytest.mark.parametrize(
    "cells",
    [
        ["1200.5", "-3.25"],
        ["1,200.5", "−3.25"],
        ["1.200,5", "-3,25"],
        ["1\u202f200,5", "–3,25"],
        ["1’200.50", "3.25-"],
        ["$1,200.50", "($3.25)"],
        ["$ 1,200.50", "$ (3.25)"],
        ["US$1200.5", "-US$3.25"],
        ["1.200,50 €", "-3,25 €"],
        ["EUR 1200,5", "EUR -3,25"],
        ["120050%", "-325 %"],
        ["1.2005E+03", "-325e-2"],
        ["１２００．５", "－３．２５"],
    ],
)
def test_number_spellings_give_the_same_values(cells):
    np.testing.assert_allclose(
        parse_cells(convert_cells([*cells, "n/a"])).values, [1200.5, -3.25, np.nan]
    )


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.200", "2.500.000"], [1200, 2_500_000]),
        (["1.200", "0.5"], [1.2, 0.5]),
        (["1,200", "0,5"], [1.2, 0.5]),
        (["$1,200", "$980"], [1200, 980]),
        (["12,50,000", "1,200"], [1_250_000, 1200]),
        (["12.500%", "7%"], [0.125, 0.07]),
        (["01", "12"], [1, 12]),
    ],
)
def test_other_cells_decide_the_decimal_mark(cells, expected):
    np.testing.assert_allclose(parse_cells(convert_cells(cells)).values, expected)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["950", "1.200", "12.500"], "'1.200' for document d1, where an unambiguous"),
        (["950", "1,200"], "'1,200' for document d1, where an unambiguous"),
        (["1.5", "2,5", "3.5"], "'2,5' for document d1.*decimal mark '.'"),
        (["$5", "€6"], "'€6' for document d1"),
        (["5%", "30"], "'30' for document d1"),
        (["34", "unknown", "51"], "'unknown' for document d1, where a number"),
        (["34", "1e999", "51"], "'1e999' for document d1"),
        ([34, np.inf, 51], "'inf' for document d1"),
        (["34", *["unknown"] * 9, "1", "2", "3", "4"], "'unknown' for document d1"),
        (["2020-01-05", "soon", "2020-02-05"], "'soon' for document d1, where a date"),
        (["5 Jan 2020", "Jan 21", "6 Jan 2020"], "'Jan 21' for document d1, where a date"),
        ([20200105, 20201345, 20200205], "'20201345' for document d1, where a date"),
        (["13/01/2020", "01/13/2020", "14/01/2020"], "'01/13/2020' for document d1.*order dmy"),
        (["01/01/2020", "03/04/2020 10:00"], "document d1.*--date-order: dmy or mdy"),
        (["21/03/15", "21/04/02", "20/12/28"], "document d0.*--date-order: dmy or ymd"),
        (["13/01/41", "13/01/39", "13/01/42"], "document d1.*four-digit year"),
        (["a", ["b", "c"]], "document d1, where a single value"),
    ],
)
def test_invalid_or_ambiguous_cells_are_rejected(cells, cause):
    with pytest.raises(zoo.InputError, match=cause):
        parse_cells(convert_cells(cells) if all(isinstance(cell, str) for cell in cells) else cells)


@pytest.mark.parametrize(
    "cell",
    [
        "2020-04-03",
        "2020/4/3",
        "2020. 4. 3.",
        "20200403",
        "20200403235959",
        "20200403T235959Z",
        "2020-04-03T23:59:59.123-08:00",
        "2020-04-03 00:00:00+0530",
        "2020-04-03 23:59:59 UTC",
        "2020-04-03T23:59:59+02:00[Europe/Paris]",
        "2020年4月3日",
        "2020년 4월 3일 오후 3:05",
        "3 April 2020",
        "3rd of April, 2020",
        "Apr. 3, 2020",
        "3 de abril de 2020",
        "3. April 2020, 14:05 Uhr",
        "April 3, 2020 at 11:59 p.m. EST",
        "Friday, April 3, 2020 3 PM",
        "03-Apr-20",
        "03APR2020:23:59:59",
        "Fri Apr 03 23:59:59 +0000 2020",
        "Fri Apr  3 23:59:59 PDT 2020",
        "Fri, 03 Apr 2020 23:59:59 -0700 (PDT)",
        "Fri Apr 03 2020 23:59:59 GMT+0200 (Central European Summer Time)",
        "11:59 PM Apr 3, 2020",
        pd.Timestamp("2020-04-03 23:59", tz="America/Denver"),
    ],
)
@pytest.mark.parametrize("date_order", [None, "dmy", "mdy"])
def test_unambiguous_date_spellings_give_the_same_day(cell, date_order):
    assert format_dates(parse_cells([cell], date_order=date_order)) == ["2020-04-03"]


@pytest.mark.parametrize(
    "cell",
    ["2020-04", "202004", "04/2020", "April 2020", "Apr-20", "2020m4", "2020Q2", "Q2 2020", "2Q20"],
)
def test_months_and_quarters_give_their_first_day(cell):
    assert format_dates(parse_cells([cell])) == ["2020-04-01"]


@pytest.mark.parametrize(
    "cell",
    [
        "03/04/2020",
        "3.4.20",
        "03-04-2020 11:59 PM",
        "3/4/2020 3pm",
        "03/04/2020 10.30",
        "Fri 03/04/2020",
        "10:30 03/04/2020",
        "03/04/2020T10:30:00Z",
    ],
)
def test_no_spelling_overrides_date_order(cell):
    assert format_dates(parse_cells([cell], date_order="dmy")) == ["2020-04-03"]
    assert format_dates(parse_cells([cell], date_order="mdy")) == ["2020-03-04"]


def test_a_date_that_contradicts_date_order_is_rejected():
    with pytest.raises(zoo.InputError, match="'04/13/2020 9 AM' for document d0.*order dmy"):
        parse_cells(["04/13/2020 9 AM"], date_order="dmy")


def test_two_digit_years_get_the_century_of_the_pivot():
    assert format_dates(parse_cells(["13/01/98", "02/03/05"])) == ["1998-01-13", "2005-03-02"]
    assert format_dates(parse_cells(["13/01/20", "25/02/20"])) == ["2020-01-13", "2020-02-25"]
    assert format_dates(parse_cells(["21/03/15"], date_order="ymd")) == ["2021-03-15"]


@pytest.mark.parametrize("scale", [1, 10**3, 10**6, 10**9])
def test_unix_times_are_dates_in_a_time_column(scale):
    cells = convert_cells([str(1_585_958_399 * scale), str(1_609_459_200 * scale)])
    expected = ["2020-04-03", "2021-01-01"]
    assert format_dates(parse_cells(cells, *TIME_TYPES)) == expected
    assert format_dates(parse_cells(cells, name="createdAt")) == expected
    assert parse_cells(cells, name="revenue").format.type == "number"


def test_only_spreadsheet_day_counts_are_dates():
    assert format_dates(parse_cells([43924.75, 44197], name="Start date")) == [
        "2020-04-03",
        "2021-01-01",
    ]
    assert parse_cells([43924, 44197], name="candidate_votes").format.type == "number"
    with pytest.raises(zoo.InputError, match="different origins"):
        parse_cells([18355, 18628], name="date")  # as R counts


def test_a_stored_format_parses_a_batch_of_one():
    day_first = parse_cells(["13/01/2020", "06/02/2020"]).format
    assert format_dates(parse_cells(["03/04/2020"], like=day_first)) == ["2020-04-03"]
    assert format_dates(parse_cells(["03/04/2020"], like=day_first, date_order="mdy")) == [
        "2020-03-04"
    ]
    with pytest.raises(zoo.InputError, match="order dmy"):
        parse_cells(["04/13/2020"], like=day_first)
    for fitted, expected in ((["2.500,5", "7"], 1200), (["2.5", "7"], 1.2)):
        assert parse_cells(
            convert_cells(["1.200"]), like=parse_cells(convert_cells(fitted)).format
        ).values == [expected]
    codes = parse_cells(["1.10", "1.1", "01", "1", "a"], "category").format
    for cell in codes.levels:
        assert list(parse_cells(convert_cells([cell]), like=codes).values) == [cell]
    tags = parse_cells(["Lee, A; Kim, B", "Lee, A"], "labels").format
    assert parse_cells(["Kim, B"], like=tags).values.tolist() == [["Kim, B"]]


@pytest.mark.parametrize(
    "cells",
    [["true", "false"], ["TRUE", "False"], ["Yes", "no"], ["T", "F"], ["y", "0"], [True, False]],
)
def test_booleans_are_one_and_zero(cells):
    assert parse_cells(cells, "number", "boolean").values.tolist() == [1, 0]
    assert parse_cells([1, 0], like=ColumnFormat("boolean")).values.tolist() == [1, 0]


def test_a_third_value_makes_a_category_and_is_rejected_in_a_response():
    assert parse_cells(["yes", "no", "maybe"]).format.levels == ("maybe", "no", "yes")
    with pytest.raises(zoo.InputError, match="'maybe' for document d2, where true or false"):
        parse_cells(["yes", "no", "maybe"], "number", "boolean")


def test_levels_fold_case_and_spaces_and_have_an_order():
    fitted = parse_cells(["New York", "new  york.", "New York", "austin", "ＡＵＳＴＩＮ"])
    assert fitted.format.levels == ("austin", "New York")
    assert list(parse_cells(["NEW\u00a0YORK"], like=fitted.format).values) == ["New York"]
    with pytest.raises(zoo.InputError, match="'Boston' for document d0.*the fit has seen"):
        parse_cells(["Boston"], like=fitted.format)
    assert list(parse_cells(["2.0"], like=parse_cells([1, 2], "category").format).values) == ["2"]
    assert parse_cells([10, 2, 1], "category").format.levels == ("1", "2", "10")
    declared = pd.Categorical(["high", "low"], ["low", "unused", "high"])
    assert parse_cells(declared).format.levels == ("low", "high")


def test_label_lists_distinguish_missing_from_empty():
    cells = ["1", "none", "NA", "", "1.10|01", "[2.50]", 'c("a", "b")']
    expected = [["1"], [], None, None, ["1.10", "01"], ["2.50"], ["a", "b"]]
    assert parse_cells(convert_cells(cells), "labels").values.tolist() == expected
    assert parse_cells(convert_cells(cells[:3]), "labels").values.tolist() == expected[:3]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2001", " -3 "], [2001, -3]),
        (["4.0", "NA", "", "0.25", "1e-05"], [4, np.nan, np.nan, 0.25, 1e-5]),
        ([f"{cents / 100:.2f}" for cents in range(100, 140)], np.arange(100, 140) / 100),
        (["007", "8"], ["007", "8"]),
        (["1.10", "1.20"], ["1.10", "1.20"]),
        (["1", "1.0"], ["1", "1.0"]),
        (["1.200", "950"], ["1.200", "950"]),
        (["1234567890123456789", "1"], ["1234567890123456789", "1"]),
    ],
)
def test_reading_converts_only_plain_numbers(cells, expected):
    pd.testing.assert_series_equal(convert_cells(cells), pd.Series(expected, name="x"))


def test_reading_leaves_typed_columns_unchanged():
    table = pd.read_csv(io.StringIO("a,b,c,d\n1,2.5,True,2020-01-05"), parse_dates=["d"])
    table = table.assign(e=pd.Categorical(["1"]), f=[["x"]], skipped=["1"])
    pd.testing.assert_frame_equal(convert_text_columns(table, ["skipped"]), table)
