import pandas as pd
import pytest

import zoo
from zoo.data.periods import group_times, parse_times


def group_cells(cells, period, date_order):
    return group_times(parse_times(cells, period, date_order), period)


def get_labels_and_indices(times, period=None, date_order=None):
    periods, indices = group_cells(pd.Series(times, list("abc"), name="when"), period, date_order)
    return periods.labels.tolist(), indices.tolist()


@pytest.mark.parametrize(
    "dates",
    [
        ["2001-01-31", "2001-03-02", "2001-01-01"],
        ["31/01/2001", "02/03/2001", "01/01/2001"],
        ["1/31/2001 11:59 PM", "3/2/2001 0:00", "1/1/2001"],
        ["31.01.2001", "2001/3/2", "2001年1月1日"],
        ["31 January 2001", "Mar 2, 2001", "1 jan 2001"],
        ["2001-01-31T23:30:00-08:00", "2001-03-02T00:00:00Z", "2001-01"],
        [20010131, 20010302, 20010101],
        pd.to_datetime(["2001-01-31", "2001-03-02", "2001-01-01"]),
    ],
)
def test_every_spelling_gives_the_same_months(dates):
    assert get_labels_and_indices(dates, "Month") == (
        ["2001-01-01", "2001-02-01", "2001-03-01"],
        [0, 2, 0],
    )


@pytest.mark.parametrize(
    ("times", "period", "labels", "indices"),
    [
        ([20011231, 20020101, 20020101], None, ["2001-12-31", "2002-01-01"], [0, 1, 1]),
        ([200101, 200201, 200201], "year", ["2001-01-01", "2002-01-01"], [0, 1, 1]),
        ([2001, 2003, 2001], None, [2001, 2002, 2003], [0, 2, 0]),
        ([0, 0.3, 0.1], 0.1, [0, 0.1, 0.2, 0.3], [0, 3, 1]),
        ([1790, 1810, 1809], "20", [1790, 1810], [0, 1, 0]),
        ([1790, 1810, 1809], "20 years", ["1790-01-01", "1810-01-01"], [0, 1, 0]),
        ([1, 5, 50], "0,2,10,100", [0, 2, 10], [0, 1, 2]),
        (
            ["2024-01-07", "2024-01-08", "2024-01-14"],
            "week",
            ["2024-01-01", "2024-01-08"],
            [0, 1, 1],
        ),
        (
            ["2024-02-07", "2024-04-01", "2024-03-31"],
            "quarter",
            ["2024-01-01", "2024-04-01"],
            [0, 1, 0],
        ),
        (
            ["2024-02-28", "2024-03-01", "2024-03-01"],
            None,
            ["2024-02-28", "2024-02-29", "2024-03-01"],
            [0, 2, 2],
        ),
    ],
)
def test_period_setting_determines_labels_and_indices(times, period, labels, indices):
    assert get_labels_and_indices(times, period) == (labels, indices)


def test_spreadsheet_serials_are_dates_unless_the_period_is_a_number():
    cells = pd.Series([36904, 36936], name="Date")
    assert group_cells(cells, "month", None)[0].labels.tolist() == ["2001-01-01", "2001-02-01"]
    assert group_cells(cells, None, None)[0].labels[0] == "2001-01-08"
    assert group_cells(cells, 30, None)[1].tolist() == [0, 1]


def test_monthly_periods_extend_by_calendar_months():
    periods, _ = group_cells(pd.Series(["2001-01-31", "2001-02-01"]), "month", None)
    assert periods.append_periods(2).labels.tolist()[2:] == ["2001-03-01", "2001-04-01"]


def test_an_ambiguous_order_requires_date_order():
    dates = ["01/01/2001", "02/03/2001", "01/02/2001"]
    with pytest.raises(zoo.InputError, match="document b.*--date-order"):
        get_labels_and_indices(dates, "month")
    assert get_labels_and_indices(dates, "month", "dmy")[1] == [0, 2, 1]
    assert get_labels_and_indices(dates, "month", "mdy")[1] == [0, 1, 0]


@pytest.mark.parametrize(
    ("times", "period", "cause"),
    [
        ([2001, None, 2002], None, "'when' is blank for document b"),
        (["2001", "soon", "2002"], None, "'when' holds 'soon' for document b"),
        (["2001-01-01", "2001-13-01", "2001-01-02"], None, "'2001-13-01' for document b"),
        (["13/01/2001", "01/13/2001", "14/01/2001"], None, "'01/13/2001' for document b"),
        (["1/2/03", "1/2/04", "1/2/05"], None, "order of day and month"),
        ([1, 1.5, 2], None, "'1.5' for document b"),
        ([1, 2, 10**12], None, "limit is 1,000"),
        ([1, 2, 3], "fortnight", "period must be"),
        ([1, 2, 30], [0, 10, 20], "'30' for document c"),
    ],
)
def test_invalid_times_are_rejected_with_the_cause(times, period, cause):
    with pytest.raises(zoo.InputError, match=cause):
        get_labels_and_indices(times, period)
