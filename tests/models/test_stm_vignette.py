"""examples/stm_vignette.py, on simulated files in poliblog5k's layout."""

import runpy
import sys
from dataclasses import replace

import numpy as np
import pytest

from simulate import stm
from tests.corpora import ROOT


@pytest.mark.slow
def test_example_prints_its_tables_and_writes_its_figures(tmp_path, monkeypatch, capsys):
    sample = stm.simulate(1, docs=160, words=60, length=40)
    ratings = np.array(["Conservative", "Liberal"])[sample.meta["source"]]
    replace(sample, meta={"rating": ratings, "day": np.arange(160)}).write(tmp_path)
    names = "corpus.ldac", "vocab.txt", "meta.csv", "figures"
    monkeypatch.setattr(sys, "argv", ["", *(str(tmp_path / name) for name in names)])
    runpy.run_path(str(ROOT / "examples" / "stm_vignette.py"))
    output = capsys.readouterr().out
    assert "sign_agreement" in output and "perplexity" in output
    figures = {path.stem for path in (tmp_path / "figures").glob("*.png")}
    assert figures == {"trend", "correlations", "content", "choice_of_k"}
