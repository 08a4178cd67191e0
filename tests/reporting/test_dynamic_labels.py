"""A dynamic topic is labelled by its words in the periods where it is common."""

import numpy as np
import pytest

import zoo
from zoo.cli.printing import format_as_text
from zoo.plots.style import build_captions


@pytest.fixture(scope="module")
def corpus():
    """One topic has most documents of the first period, and a few on another word afterwards."""
    documents, years = [], []
    for year in range(4):
        theme = ["militia"] * 6 if year == 0 else ["energy"] * 6
        count = 36 if year == 0 else 4
        documents += [[*theme, "state", "union"] * 4] * count + [["cod", "eel"] * 16] * (40 - count)
        years += [year] * 40
    return zoo.Corpus.from_tokens(documents, {"year": years})


@pytest.fixture(scope="module")
def fit(corpus):
    return zoo.DTM(k=2, time="year").fit(corpus, replicates=8, starts=2, threads=1, verbose=False)


@pytest.mark.slow
def test_labels_use_the_words_of_the_peak(fit, corpus, tmp_path):
    topic = fit.topics["state"].idxmax()
    assert fit.topics.loc[topic].idxmax() == "energy"
    assert build_captions(fit)[topic].startswith(f"{topic}: militia")
    assert "%  militia" in format_as_text(fit, corpus, None, 1)
    zoo.write_report(fit, corpus, path := tmp_path / "report.html")
    assert f"Topic {topic}: militia" in path.read_text("utf-8")


@pytest.mark.slow
def test_intervals_are_for_the_weighted_average(fit):
    weights = fit.mean("shares") / fit.mean("shares").sum(axis=0)
    draws = (fit.posterior["phi"][0] * weights[..., None]).sum("time")
    for row in zoo.weight_periods(fit).top_words(2, level=0.5).itertuples():
        values = draws.sel(topic=row.topic, word=row.word).values
        expected = values.mean(), *np.quantile(values, [0.25, 0.75], method="weibull")
        np.testing.assert_allclose((row.probability, row.lower, row.upper), expected, rtol=1e-4)
