from functools import cache
from pathlib import Path

import numpy as np
import pytest

import zoo
from simulate import lda
from tests.corpora import FISH, TREES, run_command
from tests.models.marks import mark_method
from zoo.core.arrays import compute_hellinger_distance
from zoo.evaluation.recovery import check_recovery

SAMPLE = lda.simulate(1, k=3, docs=200, words=60, length=40, alpha=0.2, beta=0.1)
FULL = zoo.Corpus.from_counts(SAMPLE.counts)
OLD, NEW = FULL.select(slice(30)), zoo.Corpus.from_counts(SAMPLE.counts[30:])


@cache
def fit_old_documents(method):
    return zoo.LDA(k=3).fit(OLD, method, draws=200, verbose=False)


@pytest.mark.parametrize(
    "method", [mark_method(name) for name in ("cvb0", "online", "gibbs", "advi")]
)
@pytest.mark.parametrize("how", ["joint", "all", "alone"])
def test_update_appends_documents_and_preserves_topic_order(method, how, tmp_path):
    fit = fit_old_documents(method)
    fit.save(tmp_path / "fit.nc")
    old = OLD if how == "all" else None
    zoo.load(tmp_path / "fit.nc").update(NEW, how, old, verbose=False).save(tmp_path / "fit.nc")
    updated = zoo.load(tmp_path / "fit.nc")
    assert updated.proportions.index.tolist() == list(range(200))
    assert compute_hellinger_distance(updated.mean("phi"), fit.mean("phi")).max() < 0.3
    recovery = check_recovery(updated, FULL, SAMPLE.truth)
    assert recovery.scores["theta"].error < 0.15
    if how == "alone":
        assert updated.topics.equals(fit.topics)
    else:
        before = check_recovery(fit, OLD, {"phi": SAMPLE.truth["phi"]})
        assert recovery.scores["phi"].error < 0.75 * before.scores["phi"].error
        np.testing.assert_array_equal(updated.record["word_count"], FULL.word_counts)
        assert float(updated.record["topic_size"].sum()) == pytest.approx(FULL.lengths.sum(), 1e-3)
    if how != "all":
        np.testing.assert_allclose(updated.proportions[:30], fit.proportions, atol=1e-6)
    assert ("after a joint update" in updated.diagnostics.verdict) == (how == "joint")


@pytest.mark.parametrize("method", ["cvb0", "gibbs"])
def test_update_extends_the_vocabulary(two_themes, method):
    fit = zoo.LDA(k=2).fit(two_themes, method, verbose=False)
    updated = fit.update([TREES + " yew"] * 3, verbose=False)
    assert updated.topics["yew"].idxmax() == fit.topics["oak"].idxmax()
    assert updated.topics["cod"].max() == pytest.approx(1 / 3, abs=0.05)


def test_update_keeps_stop_words_and_common_words_excluded(tmp_path):
    texts = [f"{text} said ahem" for text in [TREES, FISH] * 3] + ["oak yew"]
    corpus = zoo.Corpus.from_texts(texts, stop_words=["ahem"], min_docs=2, max_share=0.6)
    zoo.LDA(k=2).fit(corpus, "cvb0", verbose=False).save(tmp_path / "fit.nc")
    fit = zoo.load(tmp_path / "fit.nc")
    for _ in range(2):
        fit = fit.update(["oak said ahem yew"], verbose=False)
        assert fit.vocab == [*corpus.vocab, "yew"]


def test_invalid_updates_are_rejected():
    fit = fit_old_documents("cvb0")
    for arguments, cause in (
        ((NEW, "some"), "how must be one of"),
        ((NEW, "all"), "needs the old documents"),
        ((NEW, "all", NEW), "The fit has 30 documents, but old has 170"),
        ((FULL.select([5, 40]),), "id '5' occurs more than once"),
    ):
        with pytest.raises(zoo.InputError, match=cause):
            fit.update(*arguments)


@pytest.mark.slow
def test_cli_update_overwrites_the_saved_fit(tmp_path):
    table_path, fit_path = tmp_path / "t.csv", tmp_path / "fit.nc"
    table_path.write_text("\n".join(["text", *[TREES, FISH] * 3]))
    assert (
        run_command("lda", "--data", table_path, "-k", 2, "--cvb0", "--out", fit_path).returncode
        == 0
    )
    table_path.write_text("\n".join(["text", *[f"{TREES} oak", f"{FISH} cod"] * 3]))
    result = run_command("lda", "--data", table_path, "--update", fit_path, "--out", fit_path)
    assert result.returncode == 0, result.stderr
    assert zoo.load(fit_path).proportions.idxmax(axis=1).value_counts().tolist() == [6, 6]


def test_compact_format_1_fit_loads_and_updates():
    fit = zoo.load(Path(__file__).parents[1] / "data" / "format_1_compact.nc")
    assert fit.posterior["theta"].shape == (1, 200, 12, 2)
    assert fit.topics["oak"].max() == pytest.approx(1 / 3, abs=0.01)
    with pytest.warns(zoo.ZooWarning, match="stored no fingerprints"):
        assert len(fit.update([FISH], verbose=False).proportions) == 13
