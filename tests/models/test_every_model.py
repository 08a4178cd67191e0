"""Properties that every built-in model must have."""

import json
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import simulate
import zoo
from tests.corpora import ROOT, run_command
from tests.models.marks import mark_method
from zoo import models
from zoo.evaluation.recovery import check_recovery, corpus_of
from zoo.inference.search import Search
from zoo.inference.selection import select_fastest_method
from zoo.inference.stan import toolchain

every_model = pytest.mark.parametrize("name", models.list_model_names())
every_method_except_nuts = pytest.mark.parametrize(
    ("method", "name"),
    [
        mark_method(method, name)
        for name in models.list_model_names()
        for method in models.find_model_class(name).methods
        if method != "nuts"
    ],
)


def simulate_small_case(name, seed=1):
    simulator = simulate.find_simulator(name)
    sample = simulator.simulate(seed, **simulator.PRESETS["small"])
    return sample, corpus_of(sample), models.find_model_class(name)(**sample.settings)


@every_model
def test_model_has_wrapper_program_simulator_and_docs_page(name):
    assert name in simulate.list_simulator_names()
    assert models.find_model_class(name).program().exists()
    assert (ROOT / "docs" / "models" / f"{name}.md").exists()
    assert getattr(zoo, models.find_model_class(name).__name__) is models.find_model_class(name)
    assert not re.search(r"(from|import) zoo", (ROOT / "simulate" / f"{name}.py").read_text())


def run_fit_command(name, method, *flags):
    return run_command(name, f"--{method}", *flags)


@pytest.mark.stan
@every_model
def test_wrapper_supplies_program_inputs_and_declares_its_outputs(name, tmp_path):
    """Compare with the declarations that `stanc --info` lists."""
    (tmp_path / "a.stan").write_text(
        zoo.kit.source(models.find_model_class(name).program()), "utf-8"
    )
    stanc = (
        (toolchain.find_user_toolchain() or toolchain.install_private_toolchain()).cmdstan
        / "bin"
        / "stanc"
    )
    info = json.loads(subprocess.check_output([stanc, "--info", tmp_path / "a.stan"]))
    _, corpus, model = simulate_small_case(name)
    start = model.warm_start(corpus, Search())
    for variable, declared in info["inputs"].items():
        value = start.data[variable]
        if isinstance(declared["type"], list):
            assert len(value[0] if declared["dimensions"] else value) == len(declared["type"])
        else:
            assert np.ndim(value) == declared["dimensions"] and np.isfinite(value).all(), variable
    expected_outputs = {
        quantity.name for quantity in model.quantities if not quantity.derived
    }.union(start.factors)
    assert expected_outputs <= {*info["transformed parameters"], *info["generated quantities"]}


@pytest.mark.slow
@every_method_except_nuts
def test_demo_recovers_true_parameters(name, method):
    result = run_fit_command(name, method, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    report = json.loads(result.stdout, parse_constant=pytest.fail)
    assert report["recovery"]["passed"] and report["diagnostics"]["reliable"]


@pytest.mark.slow
@every_model
def test_recovery_check_fails_on_shuffled_data(name):
    result = run_fit_command(
        name, select_fastest_method(simulate_small_case(name)[2]).name, "--shuffle"
    )
    assert result.returncode == 1, result.stdout + result.stderr
    assert "FAIL: the fit did not recover" in result.stdout


@pytest.mark.stan
@every_model
def test_nuts_recovers_a_small_corpus(name):
    sample, corpus, model = simulate_small_case(name)
    fit = model.fit(corpus, "nuts", time_budget=0, verbose=False)
    if fit.diagnostics.rhat >= 1.05:  # the default budget would depend on the machine's load
        fit = model.fit(corpus, "nuts", time_budget=900, verbose=False)
    recovery = check_recovery(fit, corpus, sample.truth)
    assert recovery.passed, recovery
    assert recovery.scores["phi"].coverage > 0.75
    assert fit.diagnostics.rhat < 1.05


@pytest.mark.slow
@every_method_except_nuts
def test_fit_is_deterministic_and_round_trips_through_save(name, method, tmp_path):
    _, corpus, model = simulate_small_case(name)
    fit = model.fit(corpus, method, threads=1, verbose=False)
    assert fit.posterior.identical(model.fit(corpus, method, threads=2, verbose=False).posterior)
    assert not fit.posterior.equals(model.fit(corpus, method, seed=2, verbose=False).posterior)
    fit.save(tmp_path / "fit.nc")
    loaded = zoo.load((tmp_path / "fit.nc").rename(tmp_path / "moved 적합.nc"))
    assert loaded.posterior.equals(fit.posterior)
    assert loaded.diagnostics == fit.diagnostics
    assert loaded.predict(corpus).equals(fit.predict(corpus))
    np.testing.assert_allclose(loaded.transform(corpus).sum(axis=1), 1)


@pytest.mark.slow
@every_model
def test_simulated_files_can_be_fitted(name, tmp_path):
    assert (
        run_command(name, "--preset", "small", "--out", tmp_path, module="simulate").returncode == 0
    )
    sample, corpus, model = simulate_small_case(name)
    flags = ["--data", tmp_path / "corpus.ldac", "--vocab", tmp_path / "vocab.txt"]
    flags += ["--meta", tmp_path / "meta.csv"] * bool(sample.meta)
    flags += ["--group", sample.group] * bool(sample.group)
    for setting, value in sample.settings.items():
        flags += [f"--{setting}", next(tmp_path.glob(f"{setting}.*"), value)]
    result = run_fit_command(
        name, select_fastest_method(model).name, *flags, "--out", tmp_path / "fit.nc"
    )
    assert result.returncode == 0, result.stderr
    expected_fit = model.fit(corpus, select_fastest_method(model).name, verbose=False)
    np.testing.assert_allclose(zoo.load(tmp_path / "fit.nc").topics, expected_fit.topics, atol=0.02)


@pytest.mark.slow
@every_model
def test_fit_is_scored_reported_and_exported(name, tmp_path):
    _, corpus, model = simulate_small_case(name)
    comparison = zoo.compare_models({"one topic": zoo.LDA(k=1), name: model}, corpus, verbose=False)
    assert comparison.best == model
    fit = comparison.fit(corpus, select_fastest_method(model).name, verbose=False)
    zoo.write_report(fit, corpus, tmp_path / "page.html")
    zoo.export(fit, corpus, tmp_path)
    assert (tmp_path / "page.html").read_text("utf-8").count("<section") == len(fit.topics)
    assert "nan%" not in (tmp_path / "page.html").read_text("utf-8")
    assert all(len(pd.read_csv(tmp_path / f"{table}.csv")) for table in model.tables)
    exported = pd.read_csv(tmp_path / "proportions.csv")["proportion"]
    np.testing.assert_allclose(exported, fit.proportions.to_numpy().ravel(), rtol=1e-5)


@every_model
def test_transform_accepts_empty_documents_and_is_batch_invariant(name):
    _, corpus, model = simulate_small_case(name)
    corpus = corpus.with_counts(sparse.diags(np.arange(len(corpus)) > 0, dtype=int) @ corpus.counts)
    fit = model.fit(corpus, select_fastest_method(model).name, verbose=False)
    with pytest.warns(zoo.ZooWarning, match="no word of document 0"):
        full_batch = fit.transform(corpus)
    np.testing.assert_allclose(full_batch.sum(axis=1), 1)
    np.testing.assert_allclose(fit.transform(corpus.select([5])), full_batch.iloc[[5]], atol=1e-6)
