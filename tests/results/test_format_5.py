"""Files of format 5, which adds keywords, groups and content levels."""

import pytest

import zoo
from tests.corpora import ROOT


@pytest.mark.parametrize(
    ("name", "table", "expected"),
    [
        ("stm", "effects", {"topic": "subject0", "mean": 0.2489, "groups": "observed"}),
        ("stm", "group_effects", {"group": "0", "mean": -0.0562, "upper": 0.8334, "documents": 4}),
        ("stm", "content_words", {"level": 0, "word": "w04", "mean": 0.1641, "lower": -0.0687}),
        ("stm", "keyword_mass", {"mass": 0.7910, "lower": 0.0833}),
        ("hdp", "occupancy", {"topics": 3, "lower": 2, "upper": 3}),
        ("llda", "label_shares", {"topic": "class0", "mean": 0.4654, "lower": 0.4081}),
    ],
)
def test_saved_fit_keeps_its_tables(name, table, expected):
    fit = zoo.load(ROOT / "tests" / "data" / f"format_5_{name}.nc")
    row = getattr(fit, table)().iloc[0]
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-4)
