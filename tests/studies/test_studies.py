"""Recovery studies, calibration and prior predictive checks."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest

import simulate
import zoo
from tests.corpora import ROOT, run_command
from zoo import models
from zoo.inference.selection import select_fastest_method
from zoo.studies import fingerprints, runs
from zoo.studies.cases import build_cases
from zoo.studies.table import Study, compute_coverage

QUIET = {"verbose": False}
GRID = {"preset": "small", "docs": [20, 320], "replicates": 4} | QUIET


def drop_seconds(table):
    return table.drop(columns="seconds")


def test_the_table_matches_individual_fits(in_process):
    study = zoo.study("lda", "cvb0", beta=0.3, **GRID)
    table = study.table.query("quantity == 'phi'")
    assert table["docs"].tolist() == [20, 320] and table["error"].is_monotonic_decreasing
    scores = []
    for seed in (1, 2, 3, 4):
        sample = simulate.find_simulator("lda").simulate(
            seed, k=3, docs=20, words=24, length=50, beta=0.3
        )
        corpus = zoo.corpus_of(sample)
        fit = zoo.LDA(k=3, beta=0.3).fit(corpus, "cvb0", seed=seed, **QUIET)
        scores.append(zoo.check_recovery(fit, corpus, sample.truth).scores["phi"])
    individual, row = pd.DataFrame(scores), table.iloc[0]
    expected = (
        *individual["error"].agg(["mean", "sem"]),
        *individual["coverage"].agg(["mean", "sem"]),
    )
    # The intervals of cvb0 are withheld, so the table reports their coverage separately.
    assert row[["error", "error_se", "withheld_coverage"]].tolist() == pytest.approx(expected[:3])
    assert np.isnan(row["coverage"]) and row["intervals"] == 0
    pooled = compute_coverage(study.runs.query("quantity == 'phi' and docs == 20"))
    assert [pooled["coverage"], pooled["coverage_se"]] == pytest.approx(expected[2:])
    assert pooled["intervals"] == 4 * 3 * 24 and pooled["calibrated"] is False


@pytest.mark.slow
def test_a_resumed_study_equals_an_uninterrupted_one(tmp_path):
    flags = "lda --method cvb0 --preset small --docs 20 300 --replicates 40 --out".split()  # noqa: SIM905
    command = [sys.executable, "-m", "zoo.recover", *flags, tmp_path / "interrupted"]
    with subprocess.Popen(command, cwd=ROOT, start_new_session=True) as process:
        while len(cache_paths := list(tmp_path.glob("interrupted/finished/*.json"))) < 5:
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    assert not (tmp_path / "interrupted" / "results.csv").exists()
    cache_paths[0].write_text('{"scores": [')
    modified_ns = cache_paths[1].stat().st_mtime_ns
    for directory, threads in (("interrupted", 2), ("complete", 1)):
        result = run_command(
            *flags, tmp_path / directory, "--threads", threads, module="zoo.recover"
        )
        assert result.returncode == 0, result.stderr
    assert cache_paths[1].stat().st_mtime_ns == modified_ns
    for name in ("results.csv", "runs.csv"):
        tables = (
            drop_seconds(pd.read_csv(tmp_path / directory / name))
            for directory in ("interrupted", "complete")
        )
        pd.testing.assert_frame_equal(*tables)
    assert (tmp_path / "complete" / "results.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_cluster_gives_the_same_table(in_process):
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "processes": False, "protocol": "tcp"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        remote = zoo.study("lda", "cvb0", cluster=cluster.scheduler_address, **GRID)
    pd.testing.assert_frame_equal(
        drop_seconds(remote.table), drop_seconds(zoo.study("lda", "cvb0", **GRID).table)
    )


@pytest.mark.slow
def test_a_cached_run_is_not_reused_for_other_settings(in_process, tmp_path):
    first, second = (
        zoo.study("lda", "cvb0", fit_beta=beta, out=tmp_path, **GRID).table for beta in (0.1, 5)
    )
    assert first["error"][0] < 0.7 * second["error"][0]


FAILING_MODEL = """
import os
import zoo
from simulate.lda import PRESETS, simulate

class Failing(zoo.LDA):
    methods = ("cvb0",)

    def diagnose_fit(self, fit):
        if fit.run["seed"] == 2:
            raise ZeroDivisionError("=oops")
        if fit.run["seed"] == 3:
            os.kill(os.getpid(), 9)
        return super().diagnose_fit(fit)
"""


@pytest.mark.slow
def test_an_exception_or_a_killed_worker_is_recorded_as_a_failure(tmp_path):
    (tmp_path / "failing.py").write_text(FAILING_MODEL)
    (tmp_path / "failing.stan").write_text("")
    with pytest.warns(zoo.ZooWarning, match="2 of the fits failed"):
        study = zoo.study(tmp_path / "failing.py", "cvb0", replicates=4, threads=1, **QUIET)
    failures = study.runs.dropna(subset="failure").set_index("seed")["failure"]
    assert failures.to_dict() == {2: "ZeroDivisionError: =oops", 3: runs.WORKER_DEATH_MESSAGE}
    assert (study.table["failed"] == 2).all() and study.table["error"].notna().all()
    assert not [
        child for child in psutil.Process().children() if "LokyProcess" in str(child.cmdline())
    ]


@pytest.mark.slow
def test_a_misspecified_model_or_k_has_a_larger_error(in_process):
    options = {"simulator": "dtm", "preset": "small", "drift": 1.5, "replicates": 2} | QUIET
    errors = zoo.study(["dtm", "lda"], "em", **options).table.set_index(["model", "quantity"])
    assert errors.loc[("dtm", "phi"), "error"] < 0.7 * errors.loc[("lda", "phi"), "error"]
    table = zoo.study("lda", "cvb0", fit_k=[2, 3, 6], preset="small", replicates=3, **QUIET).table
    assert table.query("quantity == 'theta'")["fit_k"].tolist() == [3]
    assert table.query("quantity == 'words'").set_index("fit_k")["error"].idxmin() == 3


@pytest.mark.slow
def test_calibration_accepts_an_exact_fit_and_rejects_a_misspecified_prior(in_process, tmp_path):
    options = {"replicates": 60, "draws": 100, "iterations": 400, "starts": 1} | QUIET
    assert zoo.calibrate("lda", "gibbs", **options).passed
    misspecified = zoo.calibrate("lda", "gibbs", fit_beta=1.0, out=tmp_path, **options)
    assert not misspecified.passed and "phi: evenness (the draws run high)" in misspecified.verdict
    assert misspecified.to_arviz()["prior_sbc"].sizes["draw"] == len(
        pd.read_csv(tmp_path / "ranks.csv")
    )
    assert "phi: evenness: FAIL" in [
        panel.get_title() for panel in zoo.plots.ranks(misspecified).axes
    ]


def test_the_size_needed_follows_the_power_law():
    def build_case(docs):
        return {"model": "m", "simulator": "m", "docs": docs}, {
            1: {"scores": [{"quantity": "phi", "error": docs**-0.5}]}
        }

    study = Study.from_results([build_case(docs) for docs in (400, 25, 100)])
    actual = [study.data_needed(error).iloc[0] for error in (0.5, 0.125, 0.01, 0.001)]
    np.testing.assert_array_equal([row["docs"] for row in actual], [25, 64, 10_000, np.nan])
    assert [row["basis"] for row in actual[1:3]] == ["interpolated", "extrapolated"]


@pytest.mark.parametrize("name", models.list_model_names())
def test_corpora_like_a_fit_have_its_parameters(in_process, name, monkeypatch):
    simulator = simulate.find_simulator(name)
    sample = simulator.simulate(3, **simulator.PRESETS["small"])
    corpus, model = zoo.corpus_of(sample), models.find_model_class(name)(**sample.settings)
    fit = model.fit(corpus, select_fastest_method(model).name, **QUIET)
    replicates, score_fit = [], runs.score_fit

    def record_replicate(*arguments):
        replicates.append(arguments[1:3])
        return score_fit(*arguments)

    monkeypatch.setattr(runs, "score_fit", record_replicate)
    study = zoo.study_like(fit, docs=2 * len(corpus), replicates=1, **QUIET)
    ((simulated, larger_corpus),) = replicates
    assert larger_corpus.lengths.sum() == pytest.approx(2 * corpus.lengths.sum(), rel=0.3)
    for quantity in model.quantities:
        if "document" not in quantity.axes and quantity.name in simulated.truth:
            tolerance = 1e-6 if fit.method == "em" else 0.25  # a draw, or the estimate itself
            np.testing.assert_allclose(
                simulated.truth[quantity.name], fit.mean(quantity.name), atol=tolerance
            )
    assert study.table["recovered"][0] == 1
    checks = zoo.prior_checks(model, corpus, replicates=3)
    assert np.isfinite(checks[["observed", "p"]]).all(axis=None)
    # Every replicate can use the whole vocabulary, and an interval of zero width is NaN.
    assert checks.drop(index=2).eval("lower < upper").all()


@pytest.mark.slow
def test_the_command_estimates_the_data_needed_from_a_saved_fit(tmp_path):
    sample = simulate.find_simulator("lda").simulate(1, k=3, docs=80, words=40, length=30)
    zoo.LDA(k=3).fit(zoo.corpus_of(sample), "cvb0", **QUIET).save(tmp_path / "fit.nc")
    flags = "--like", tmp_path / "fit.nc", "--target", 0.15, "--json", "--threads", 1
    report = json.loads(run_command("lda", *flags, module="zoo.recover").stdout)
    errors = {row["docs"]: row["error"] for row in report["results"] if row["quantity"] == "phi"}
    (needed,) = report["needed"]
    assert list(errors) == [20, 40, 80, 160, 320] and needed["basis"] == "interpolated"
    assert all((error > 0.15) == (docs < needed["docs"]) for docs, error in errors.items())


def test_prior_checks_accept_the_true_prior_and_reject_a_misspecified_one():
    corpus = zoo.corpus_of(simulate.find_simulator("lda").simulate(1, alpha=0.3, beta=0.1))
    correct, misspecified = (
        zoo.prior_checks(zoo.LDA(alpha=0.3, beta=beta), corpus) for beta in (0.1, 2)
    )
    assert correct["p"].between(0.01, 0.99).all()
    assert misspecified["p"].isin([0, 1]).sum() >= 3
    assert len(zoo.plots.predictive(misspecified).axes) == len(misspecified)


def test_each_model_takes_only_the_methods_and_values_that_it_has():
    cases = build_cases(["um", "dtm"], ["cvb0", "em"], None, None, False, {"drift": [0.1, 0.2]})
    actual = [(case.model, case.method, case.settings) for case in cases]
    assert actual == [
        ("um", "cvb0", {}),
        ("dtm", "em", {"drift": 0.1}),
        ("dtm", "em", {"drift": 0.2}),
    ]


@pytest.mark.parametrize(
    ("model", "values", "cause"),
    [
        ("nope", {}, "no model 'nope'"),
        ("dtm", {"method": "gibbs"}, "no method 'gibbs'"),
        ("lda", {"documents": 5}, "cannot vary 'documents'"),
        ("lda", {"docs": [10, 0]}, "docs must be above 0"),
        ("lda", {"docs": 2.5}, "integer"),
        ("lda", {"docs": []}, "at least one value"),
        ("lda", {"docs": 10**12}, "limited to"),
        ("lda", {"docs": range(1, 200), "words": range(1, 200)}, "limited to"),
        ("lda", {"fit_alpha": -1}, "alpha must be"),
        ("lda", {"replicates": 0}, "replicates must be at least 1"),
        ("lda", {"preset": "huge"}, "no preset 'huge'"),
        ("dtm", {"simulator": "lda"}, "needs the setting time"),
    ],
)
def test_an_invalid_study_is_refused_before_any_fit(model, values, cause, monkeypatch):
    monkeypatch.setattr(runs, "_execute_in_processes", pytest.fail)
    with pytest.raises(zoo.InputError, match=cause):
        zoo.study(model, **values)


@pytest.mark.slow
def test_a_resumed_study_runs_again_after_a_library_module_changes(
    in_process, tmp_path, monkeypatch
):
    library = tmp_path / "library"
    library.mkdir()
    monkeypatch.setattr(fingerprints, "PACKAGE_DIRECTORIES", (library,))
    cached_counts = []
    for source in ("STEP = 1", "STEP = 1", "STEP = 2"):
        (library / "engine.py").write_text(source)
        zoo.study("lda", "cvb0", preset="small", replicates=1, out=tmp_path, **QUIET)
        cached_counts.append(len(list(tmp_path.glob("finished/*.json"))))
    assert cached_counts == [1, 1, 2]


def test_an_unrelated_results_file_is_not_overwritten(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(zoo.InputError, match="not from a study"):
        zoo.study("lda", out=tmp_path)


def test_the_plot_shows_the_coverage_of_withheld_intervals():
    study = zoo.study("lda", "cvb0", preset="small", replicates=2, threads=1, verbose=False)
    panel = zoo.plots.study(study, quantities=["phi"]).axes[1]
    expected = study.table.set_index("quantity").loc["phi", "withheld_coverage"]
    assert list(panel.containers[0].lines[0].get_ydata()) == [expected] and 0 < expected < 0.9
    assert not panel.texts


def test_study_like_refuses_a_merged_fit(two_themes):
    fit = zoo.LDA(k=3).fit(two_themes, "cvb0", **QUIET)
    with pytest.raises(zoo.InputError, match="study_like.*merged"):
        zoo.study_like(fit.merge_topics({"both": [0, 1]}))
