"""Intervals that cover under 80% appear in no table, and no interval has zero width."""

import json

import numpy as np
import pandas as pd
import pytest

import zoo
from simulate import lda, um
from tests.corpora import FISH, ROOT, TREES
from zoo.cli.printing import format_as_json, format_as_text

SAMPLE = lda.simulate(1, **lda.PRESETS["small"])
CORPUS = zoo.corpus_of(SAMPLE)


def has_no_intervals(table):
    return table[["lower", "upper"]].isna().all(axis=None)


@pytest.mark.parametrize("method", ["cvb0", "cvb", "vb", "online"])
def test_variational_lda_reports_estimates_without_intervals(method, tmp_path):
    zoo.LDA(k=3).fit(CORPUS, method, verbose=False).save(tmp_path / "fit.nc")
    fit = zoo.load(tmp_path / "fit.nc")
    zoo.export(fit, CORPUS, tmp_path)
    tables = [fit.summary(name) for name in ("phi", "theta", "alpha", "beta")]
    assert all(table["mean"].notna().all() for table in tables)
    tables += [
        fit.top_words(),
        *(pd.read_csv(tmp_path / f"{name}.csv") for name in ("words", "estimates")),
    ]
    assert all(map(has_no_intervals, tables))
    assert (
        json.loads(format_as_json(fit, CORPUS, None, 1))["topics"][0]["words"][0]["lower"] is None
    )
    assert "(beta), point estimate" in format_as_text(fit, CORPUS, None, 1)
    assert "No intervals for phi, theta, alpha, beta" in fit.diagnostics.verdict


def test_withheld_draws_remain_and_their_coverage_is_measured():
    fit = zoo.LDA(k=3).fit(CORPUS, "cvb0", verbose=False)
    assert fit.posterior["phi"].std("draw").max() > 0
    score = zoo.check_recovery(fit, CORPUS, SAMPLE.truth).scores["phi"]
    assert score.withheld and score.intervals == 72 and 0.2 < score.coverage < 0.9


def test_a_format_1_fit_follows_the_same_rule():
    fit = zoo.load(ROOT / "tests" / "data" / "format_1_compact.nc")
    assert fit.method == "cvb0" and has_no_intervals(fit.top_words())


def test_a_fixed_setting_has_no_interval():
    fit = zoo.LDA(k=3, beta=0.2).fit(CORPUS, "gibbs", iterations=200, verbose=False)
    assert has_no_intervals(fit.summary("beta")) and not fit.withheld
    assert np.all(fit.summary("alpha").eval("lower < upper"))


def test_um_by_cvb0_keeps_only_the_intervals_that_cover():
    corpus = zoo.corpus_of(um.simulate(1, **um.PRESETS["small"]))
    fit = zoo.UM(k=3).fit(corpus, "cvb0", verbose=False)
    assert fit.withheld == ["theta", "beta"] and has_no_intervals(fit.summary("theta"))
    assert np.all(fit.top_words(3).eval("lower < upper"))


def test_trends_have_no_interval_where_the_documents_are_equal():
    texts = [TREES] * 3 + [FISH] * 7 + [TREES, FISH, f"{TREES} {FISH}"]
    corpus = zoo.Corpus.from_texts(texts, {"year": [2001] * 3 + [2002] * 7 + [2003] * 3})
    for model in (zoo.LDA(k=2), zoo.UM(k=2)):
        table = zoo.trends(model.fit(corpus, "cvb0", verbose=False), corpus, "year")
        assert table["mean"].notna().all() and has_no_intervals(table.query("time < 2003"))
        assert table.query("time == 2003").eval("lower < upper").all()


def test_a_constant_predictive_statistic_has_no_interval():
    corpus = zoo.Corpus.from_texts(["oak", "elm", "cod", "eel"] * 10)
    table = zoo.predictive_checks(zoo.LDA(k=2).fit(corpus, "cvb0", verbose=False), corpus)
    assert has_no_intervals(table[:2]) and table["p"][:2].tolist() == [0.5, 0.5]


@pytest.mark.stan
def test_unrefined_advi_withholds_a_learned_alpha_only():
    fit = zoo.LDA(k=3).fit(CORPUS, "advi", verbose=False)
    assert fit.withheld == ["alpha"] and has_no_intervals(fit.summary("alpha"))
    assert not has_no_intervals(fit.top_words())


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (zoo.WSLDA(labels="tags"), {"phi"}),
        (zoo.WSLDA(labels="tags", weight=0), set()),
        (zoo.DBA(labels="tags", weight=1), set()),
        (zoo.DBA(labels="tags", weight=10), {"intercept", "slope"}),
        (
            zoo.DBA(labels="tags", weight=100),
            {"phi", "theta", "alpha", "beta", "intercept", "slope"},
        ),
    ],
)
def test_weighted_labels_undercover_even_by_nuts(model, expected):
    assert model.find_undercovered_quantities({"method": "nuts"}) == expected
