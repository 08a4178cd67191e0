"""DataFrames as new documents of a fit to text."""

import pandas as pd
import pytest

import zoo
from tests.corpora import FISH, TREES


def test_counts_may_have_a_name_column_and_texts_need_read():
    fit = zoo.LDA(k=2).fit(zoo.Corpus.from_texts([TREES, FISH] * 6), "cvb0", verbose=False)
    counts = pd.DataFrame({"name": ["first", "second"], "oak": [5, 0], "cod": [0, 5]})
    actual, expected = fit.transform(counts), fit.transform(counts.drop(columns="name"))
    assert actual.to_numpy().tolist() == expected.to_numpy().tolist()
    with pytest.raises(zoo.InputError, match=r"zoo\.read\(table, text=COLUMN\)"):
        fit.transform(pd.DataFrame({"year": [2001], "text": [TREES]}))
