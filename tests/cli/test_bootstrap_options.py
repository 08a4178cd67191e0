"""`replicates` and `cluster_by` in commands, comparisons and studies."""

import json

import numpy as np
import pandas as pd
import pytest

import zoo
from simulate import dmr, lda
from zoo import apply, compare, recover
from zoo import fit as fit_command
from zoo.evaluation import comparison
from zoo.studies.cases import build_cases

SAMPLE = lda.simulate(k=3, docs=120, words=24, length=40, authors=12)
CORPUS = zoo.corpus_of(SAMPLE)
QUIET = {"threads": 1, "verbose": False}


@pytest.fixture
def data_flags(tmp_path):
    SAMPLE.write(tmp_path)
    meta = pd.read_csv(tmp_path / "meta.csv").assign(year=2000 + np.arange(120) // 40)
    meta.to_csv(tmp_path / "meta.csv", index=False)
    return ["--data", f"{tmp_path}/corpus.ldac", "--meta", f"{tmp_path}/meta.csv"]


def test_k_is_chosen_by_the_fastest_method_and_fitted_by_the_bootstrap(data_flags, capsys):
    flags = "-k 2,3 --bootstrap --replicates 8 --cluster-by author --threads 1 --json"
    assert fit_command.main(["lda", *data_flags, *flags.split()]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [result[key] for key in ("method", "replicates", "cluster_by")] == [
        "bootstrap",
        8,
        "author",
    ]
    assert {row["method"] for row in result["comparison"]["table"]} == {"cvb0"}
    assert "2 whole clusters of 'author'" in result["comparison"]["verdict"]


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        (fit_command, "-k auto --cluster-by writer", "writer"),
        (fit_command, "-k auto --gibbs --cluster-by author", "options of the method bootstrap"),
        (fit_command, "-k auto --replicates 2", "replicates must be at least"),
        (compare, "-k 2,3 --cluster-by writer", "writer"),
        (compare, "-k 2,3 --cvb0 --replicates 8", "option of the method bootstrap"),
    ],
)
def test_an_invalid_option_fails_before_any_fit(command, flags, message, data_flags, monkeypatch):
    monkeypatch.setattr(comparison, "fit_model", None)
    with pytest.raises(zoo.InputError, match=message):
        command.main(["lda", *data_flags, *flags.split()])


def test_whole_clusters_are_held_out_and_the_final_fit_resamples_them():
    is_held_out = comparison._select_held_out(CORPUS, 0.25, 1, "author")
    shares = pd.Series(is_held_out).groupby(CORPUS.meta["author"].to_numpy()).mean()
    assert sorted(shares) == [0] * 9 + [1] * 3
    result = zoo.choose_k(zoo.LDA(), CORPUS, [2, 3], cluster_by="author", replicates=8, **QUIET)
    assert set(result.table["method"]) == {"cvb0"}
    run = result.fit(CORPUS, **QUIET).run
    assert (run["method"], run["replicates"], run["cluster_by"]) == ("bootstrap", 8, "author")
    assert result.fit(CORPUS, "cvb0", **QUIET).method == "cvb0"


def test_apply_clusters_the_trends(data_flags, tmp_path):
    corpus = zoo.read(data_flags[1], meta=data_flags[3])
    fit = zoo.LDA(k=3).fit(corpus, "cvb0", **QUIET)
    fit.save(tmp_path / "fit.nc")
    flags = ["--cluster-by", "author", "--export", str(tmp_path / "tables")]
    apply.main([str(tmp_path / "fit.nc"), *data_flags, *flags])
    upper = pd.read_csv(tmp_path / "tables" / "trends.csv")["upper"]
    np.testing.assert_allclose(upper, zoo.trends(fit, corpus, "year", cluster_by="author")["upper"])
    assert upper.mean() > zoo.trends(fit, corpus, "year")["upper"].mean()


def test_a_study_gives_the_bootstrap_options_to_the_bootstrap_alone():
    grid = {"authors": 10, "cluster_by": [None, "author"], "fit_replicates": 8}
    cases = build_cases("lda", ["gibbs", "bootstrap"], None, "small", False, grid)
    assert [(case.method, case.options) for case in cases] == [
        ("gibbs", {}),
        ("bootstrap", {"cluster_by": None, "replicates": 8}),
        ("bootstrap", {"cluster_by": "author", "replicates": 8}),
    ]
    with pytest.raises(zoo.InputError, match="option of the method bootstrap"):
        zoo.study("lda", "gibbs", **grid)
    with pytest.raises(zoo.InputError, match="author"):
        zoo.study("lda", cluster_by="author")
    with pytest.raises(zoo.InputError, match="not such draws"):
        zoo.calibrate("lda", "bootstrap")


@pytest.mark.slow
def test_a_study_shows_that_nested_documents_need_cluster_by(capsys):
    flags = "dmr --preset small --docs 400 --authors 20 --author-strength 0.7 --effect 0 --json"
    flags += " --cluster-by none author --fit-replicates 16 --replicates 3 --threads 1"
    assert recover.main(flags.split()) == 0
    table = pd.DataFrame(json.loads(capsys.readouterr().out)["results"])
    rows = table[table["quantity"] == "intercept"].set_index("cluster_by")
    assert (rows["replicates"] == 3).all() and (rows["failed"] == 0).all()
    assert rows.loc["author", "width"] > 1.2 * rows.loc["none", "width"]


@pytest.mark.slow
def test_a_bootstrap_fit_is_recovered_and_seeds_a_study():
    sample = dmr.simulate(k=3, docs=200, words=24)
    corpus = zoo.corpus_of(sample)
    fit = zoo.DMR(**sample.settings).fit(corpus, replicates=8, **QUIET)
    recovery = zoo.check_recovery(fit, corpus, sample.truth)
    assert recovery.passed and recovery.scores["phi"].intervals == 3 * 24
    study = zoo.study_like(fit, docs=200, replicates=1, fit_replicates=8, burstiness=0.01, **QUIET)
    row = study.table.set_index("quantity").loc["phi"]
    assert (row["method"], row["failed"], row["recovered"]) == ("bootstrap", 0, 1)
