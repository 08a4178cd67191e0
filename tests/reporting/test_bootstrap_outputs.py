"""Printing, reports, exports and plots of bootstrap fits."""

import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import simulate
import zoo
from simulate._flags import resolve_arguments
from zoo import models, plots
from zoo.cli.printing import format_as_json, format_as_text
from zoo.results import compact


def fit_simulated(name, **sizes):
    simulator = simulate.find_simulator(name)
    sample = simulator.simulate(1, **resolve_arguments(simulator, "small", {"authors": 10} | sizes))
    corpus, model = zoo.corpus_of(sample), models.find_model_class(name)(**sample.settings)
    fit = model.fit(corpus, replicates=8, cluster_by="author", threads=1, verbose=False)
    return fit, corpus, sample


get_fit = cache(fit_simulated)


@pytest.mark.parametrize("name", simulate.list_simulator_names())
def test_every_model_prints_and_exports(name, tmp_path):
    fit, corpus, _ = get_fit(name)
    assert "posterior mean" not in format_as_text(fit, corpus, None, 3)
    result = json.loads(format_as_json(fit, corpus, None, 3))
    assert (result["replicates"], result["cluster_by"]) == (8, "author")
    for _ in range(2):  # the second must recognise the first's headers to replace its files
        zoo.export(fit, corpus, tmp_path)
    stability = pd.read_csv(tmp_path / "topics.csv")["stability"]
    assert stability.isna().all() if name == "nb" else stability.between(0, 1).all()
    assert pd.read_csv(tmp_path / "checks.csv")["p"].between(0, 1).all()


def test_the_text_and_the_plots_give_replication_rates_and_sign_agreement():
    fit, corpus, _ = get_fit("dmr")
    text = format_as_text(fit, corpus, None, 3)
    rates = re.findall(r"^ +\d +[\d.]+% +(\d+%)  w", text, re.M)
    assert rates == [f"{rate:.0%}" for rate in fit.diagnostics.stability]
    assert "90% bootstrap interval" in text and "sign_agreement" in text
    (panel,) = plots.diagnostics(fit).axes
    assert panel.get_ylabel() == "replication rate"
    labels = plots.effects(fit).axes[0].child_axes[0].get_yticklabels()
    expected = fit.effects()[:3].sort_values("mean")["sign_agreement"].map("{:.0%}".format)
    assert [label.get_text() for label in labels] == expected.tolist()


def test_predictive_checks_ignore_the_spread_of_phi():
    fit, corpus, _ = get_fit("lda")
    phi = fit.stored["phi"]
    constant = replace(fit, stored=fit.stored.assign(phi=0 * phi + fit.mean("phi")))
    tables = (zoo.predictive_checks(each, corpus) for each in (fit, constant))
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.slow
def test_a_compact_dynamic_phi_is_never_drawn_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("zoo.inference.bootstrap.topics.MAX_TOPIC_DRAW_BYTES", 1)
    fit, corpus, sample = fit_simulated("dtm", periods=6)
    assert compact.is_compact(fit.stored["phi"])
    get_draws, whole_size = compact.get_draws, 8 * fit.mean("phi").size

    def get_partial_draws(stored, name, seed):
        draws = get_draws(stored, name, seed)
        assert name != "phi" or draws.size < whole_size
        return draws

    monkeypatch.setattr(compact, "get_draws", get_partial_draws)
    recovery = zoo.check_recovery(fit, corpus, sample.truth)
    assert np.isfinite(recovery.comparisons["phi"].lower).all()
    format_as_json(fit, corpus, recovery, 3)
    zoo.export(fit, corpus, tmp_path / "tables")
    zoo.write_ldavis(fit, tmp_path / "map.html")
    zoo.write_report(fit, corpus, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "90% bootstrap interval" in page and ">Replication</th>" in page
    assert "8 random halves" in page and "“author”" in page
