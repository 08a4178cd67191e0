"""--merge, --weights and --rank-by, against the same calls in Python."""

import json

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.corpora import BIRDS, FISH, TREES, run_command


@pytest.fixture
def data_path(tmp_path):
    texts = [TREES, FISH, BIRDS, f"{TREES} cod owl", f"{FISH} {FISH} jay", f"{BIRDS} oak"] * 2
    table = pd.DataFrame({"text": texts, "weight": np.arange(1, 13), "year": [2000, 2001] * 6})
    table.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "groups.csv").write_text("topic,name\n0,war\n1,\n2,war\n")
    return tmp_path / "data.csv"


@pytest.mark.slow
def test_fit_saves_and_prints_a_merged_weighted_fit_and_apply_repeats_it(data_path, tmp_path):
    flags = "--data", data_path, "--merge", tmp_path / "groups.csv", "--weights", "weight"
    flags += "--rank-by", "frex"
    result = run_command("lda", "-k", 3, "--cvb0", *flags, "--json", "--out", tmp_path / "fit.nc")
    assert result.returncode == 0, result.stderr
    topics, fit = json.loads(result.stdout)["topics"], zoo.load(tmp_path / "fit.nc")
    corpus, words = zoo.read(data_path), fit.top_words(10, rank_by="frex")
    shares = np.average(fit.proportions, axis=0, weights=np.arange(1, 13) * corpus.lengths)
    assert [topic["topic"] for topic in topics] == ["war", "1"]
    np.testing.assert_allclose([topic["share"] for topic in topics], shares, atol=1e-6)
    assert [row["word"] for topic in topics for row in topic["words"]] == words["word"].tolist()

    fit.unmerged.save(tmp_path / "original.nc")
    result = run_command(
        tmp_path / "original.nc", *flags, "--export", tmp_path / "tables", module="zoo.apply"
    )
    assert result.returncode == 0, result.stderr
    trends = pd.read_csv(tmp_path / "tables" / "trends.csv")
    np.testing.assert_allclose(trends["mean"], zoo.trends(fit, corpus, "year")["mean"])
    assert pd.read_csv(tmp_path / "tables" / "words.csv")["word"].tolist() == words["word"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flag", "message"), [("--weights", "'mass'"), ("--rank-by", "rank_by must be")]
)
def test_invalid_flags_fail_before_the_fit(data_path, tmp_path, flag, message):
    result = run_command("lda", "--data", data_path, flag, "mass", "--out", tmp_path / "fit.nc")
    assert message in result.stderr and "Traceback" not in result.stderr
    assert result.returncode != 0 and not (tmp_path / "fit.nc").exists()
