"""The column of `cluster_by`."""

import numpy as np
import pandas as pd
import pytest

import zoo
from zoo.data.clusters import parse_clusters


def create_corpus(authors):
    counts = np.ones((len(authors), 3), int)
    return zoo.Corpus(counts, ["a", "b", "c"], meta=pd.DataFrame({"author": authors}))


@pytest.mark.parametrize("authors", [["Zoe", "al", "Al ", "Mo", "zoe"], [10, 2, 2, 7, 10]])
def test_indices_do_not_depend_on_row_order(authors):
    assert parse_clusters(create_corpus(authors), "Author").tolist() == [2, 0, 0, 1, 2]
    assert parse_clusters(create_corpus(authors[::-1]), "author").tolist() == [2, 1, 0, 0, 2]


def test_unused_categories_get_no_index():
    authors = pd.Categorical(["c", "a", "c"], ["a", "b", "c"])
    assert parse_clusters(create_corpus(authors), "author").tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("authors", "name", "message"),
    [
        (["a", "b"], "blog", "blog"),
        (["a", " ", "b"], "author", "author.*a cluster"),
        ([1, np.nan, 2], "author", "author.*a cluster"),
        (["a", "b"], ["author"], "name of a column"),
    ],
)
def test_invalid_columns_are_rejected(authors, name, message):
    with pytest.raises(zoo.InputError, match=message):
        parse_clusters(create_corpus(authors), name)
