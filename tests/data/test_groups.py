"""The terms (1 | column) of a formula, and their membership matrix."""

import numpy as np
import pandas as pd
import pytest

import zoo
from zoo.data.covariates import Covariates
from zoo.data.formulas import parse_formula


def build_corpus(**columns):
    meta = pd.DataFrame(columns)
    return zoo.Corpus.from_counts(np.ones((len(meta), 2), int), meta=meta)


def parse_membership(formula, **columns):
    return Covariates.from_corpus(build_corpus(**columns), formula, None).membership


@pytest.mark.parametrize(
    ("text", "columns", "groupings"),
    [
        ("x + (1 | g)", ["x"], [("g",)]),
        ("(1|g)+x*log(y)+( 1 || `a | b` )", ["x", "y"], [("g",), ("a | b",)]),
        ("(1 | g) + (1 | g)", [], [("g",)]),
        ("(1 | school/teacher)", [], [("school",), ("school", "teacher")]),
        ("x + (1 | a:b) + (1 | b:a)", ["x"], [("a", "b")]),
        ("I(x == '(1 | g)')", ["x"], []),
    ],
)
def test_group_terms_are_separated_from_covariates(text, columns, groupings):
    formula = parse_formula(text)
    assert sorted(formula.columns.values()) == columns and formula.groupings == groupings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x + (x | g)", "random slopes are not supported"),
        ("(1 + x | g)", "random slopes are not supported"),
        ("(0 + log(x) || g)", "random slopes are not supported"),
        ("x * (1 | g)", "a term of its own"),
        ("x * (y + (1 | g) + z)", "a term of its own"),
        ("x - (1 | g)", "a term of its own"),
        ("x + 1 | g", "a term of its own"),
        ("(1 | C(g))", "only column names"),
        ("(1 | 'g')", "only column names"),
        ("(1 | g) - 1", "keeps its intercept"),
        ("y ~ (1 | g)", "right-hand side"),
    ],
)
def test_unsupported_terms_are_rejected(text, message):
    with pytest.raises(zoo.InputError, match=message):
        zoo.DMR(covariates=text)


@pytest.mark.parametrize(
    "cells",
    [
        ["a", "a|B", "b", "c | b | c"],
        ["a", "a; b", "b", "b;c"],
        [["a"], ["a", "b"], ["b"], ["b", "c"]],
        ['["a"]', '["a", "b"]', '["b"]', "['b', 'c']"],
    ],
)
def test_a_document_with_several_groups_averages_them(cells):
    membership = parse_membership("(1 | g)", g=cells)
    assert membership.levels == {("g",): ["a", "b", "c"]} and not membership.list_partitions()
    expected = [[1, 0, 0], [0.5, 0.5, 0], [0, 1, 0], [0, 0.5, 0.5]]
    np.testing.assert_array_equal(membership.matrix.toarray(), expected)


def test_commas_and_brackets_are_part_of_a_name():
    membership = parse_membership("(1 | g)", g=["Smith, Jo", "smith, jo", "[deleted]", "Smith, Jo"])
    assert membership.get_axes()["group"].tolist() == ["[deleted]", "Smith, Jo"]


def test_nested_groups_are_distinct_within_each_parent():
    axes = parse_membership("(1 | a/b)", a=list("ppqqq"), b=[1, 2, 1, 1, 10]).get_axes()
    assert axes["grouping"].tolist() == ["a", "a:b"]
    assert list(axes["group"]) == ["a[p]", "a[q]", "a:b[p:1]", "a:b[p:2]", "a:b[q:1]", "a:b[q:10]"]


def test_new_documents_match_known_groups_only():
    membership = parse_membership("(1 | g)", g=[7, 7, 10])
    matrix = membership.match_documents(build_corpus(g=[10.0, None, 3.0]))
    np.testing.assert_array_equal(matrix.toarray(), [[0, 1], [0, 0], [0, 0]])
    matrix = membership.match_documents(build_corpus(g=["7|3", "10", ""]))
    np.testing.assert_array_equal(matrix.toarray(), [[0.5, 0], [0, 1], [0, 0]])
    assert not membership.match_documents(build_corpus(g=[None, None])).nnz


@pytest.mark.parametrize(
    ("formula", "cells", "message"),
    [
        ("(1 | g)", ["a", "a", None, "b"], "'g' is blank for document 2"),
        ("(1 | g)", ["a", "a|b", "", "b"], "'g' is blank for document 2"),
        ("(1 | g)", list("aaaa"), "has 1 group for 4 documents"),
        ("(1 | g)", list("abcd"), "a group with several documents"),
        ("g + (1 | G)", list("aabb"), "both as a category"),
        ("(1 | h)", list("aabb"), "no column 'h'"),
    ],
)
def test_invalid_groups_are_rejected_by_name(formula, cells, message):
    with pytest.raises(zoo.InputError, match=message):
        parse_membership(formula, g=cells)


def test_only_one_term_can_have_very_many_groups():
    rows = np.arange(1200)
    with pytest.raises(zoo.InputError, match="at most 500 in total. They have 600"):
        parse_membership("(1 | a) + (1 | b)", a=rows // 2, b=rows % 600)
