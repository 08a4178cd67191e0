"""LDA with keyword topics: fitting, tables, alignment and what follows a fit."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import zoo
from simulate import lda
from tests.corpora import run_command
from tests.models import test_edited_priors
from tests.models.marks import mark_method
from zoo import models
from zoo.evaluation.recovery import check_recovery, corpus_of
from zoo.evaluation.replication.agreement import match_fits
from zoo.inference.alignment import align_chains, relabel_draws
from zoo.inference.bootstrap.consensus import match_restarts
from zoo.inference.search import Search
from zoo.inference.variational.state import Algorithm

SAMPLE = lda.simulate(1, **lda.PRESETS["keywords"])
CORPUS, MODEL = corpus_of(SAMPLE), zoo.LDA(**SAMPLE.settings)
NAMES = list(MODEL.keywords)
QUIET = {"verbose": False, "threads": 1}


@pytest.fixture(scope="module")
def fit():
    return MODEL.fit(CORPUS, **QUIET)


@pytest.mark.parametrize("method", list(map(mark_method, ["em", "bootstrap", "advi"])))
def test_named_topics_are_recovered_under_their_names(method):
    fit = MODEL.fit(CORPUS, method, **QUIET)
    assert list(fit.topics.index) == [*NAMES, "4", "5"]
    assert check_recovery(fit, CORPUS, SAMPLE.truth).passed
    assert fit.keyword_mass()["kept"].all()


@pytest.mark.stan
def test_nuts_recovers_a_small_corpus():
    sample = lda.simulate(1, **lda.PRESETS["small"], keyword_topics=2, keyword_weight=0.6)
    corpus = corpus_of(sample)
    fit = zoo.LDA(**sample.settings).fit(corpus, "nuts", time_budget=0, chains=2, **QUIET)
    recovery = check_recovery(fit, corpus, sample.truth)
    assert recovery.passed and recovery.scores["phi"].coverage > 0.75
    assert fit.diagnostics.rhat < 1.05


def test_recovery_fails_for_shuffled_tokens_and_for_exchanged_keywords():
    control = corpus_of(SAMPLE.build_shuffled_control(1))
    assert not check_recovery(MODEL.fit(control, "em", **QUIET), control, SAMPLE.truth).passed
    exchanged = dict(zip(NAMES, reversed(MODEL.keywords.values()), strict=True))
    fit = replace(MODEL, keywords=exchanged).fit(CORPUS, "em", **QUIET)
    assert not check_recovery(fit, CORPUS, SAMPLE.truth).passed


def test_a_keyword_selects_a_small_subject_that_lda_would_not_separate():
    rng = np.random.default_rng(0)
    phi = rng.dirichlet(np.full(200, 0.1), 5)
    counts = [rng.multinomial(60, row) for row in np.repeat(phi, [60, 60, 60, 60, 12], axis=0)]
    corpus, keywords = zoo.Corpus.from_counts(counts), np.argsort(phi[:4].sum(0) - phi[4])[:3]
    plain, named = (
        zoo.LDA(k=3, keywords=value).fit(corpus, "em", **QUIET).topics
        for value in (None, {"small": keywords.astype(str)})
    )
    assert np.sqrt(plain * phi[4]).sum(axis=1).max() < 0.7
    assert np.sqrt(named.loc["small"] * phi[4]).sum() > 0.9


@pytest.mark.parametrize("algorithm", [Algorithm.CVB0, Algorithm.ONLINE])
def test_the_initial_mode_has_named_topics_and_no_anchor_counts(algorithm):
    mask = MODEL.build_topic_prior(CORPUS).keyword_mask
    mode, _ = Search(starts=1, algorithm=algorithm, keyword_mask=mask).fit_lda(
        CORPUS, 6, None, None
    )
    np.testing.assert_allclose(mode.topic_word_counts.sum(axis=0), CORPUS.word_counts, 0.01, 0.05)
    affinities = np.sqrt(mode.phi[: len(mask)]) @ np.sqrt(SAMPLE.truth["phi"]).T
    assert affinities.argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_the_programs_priors_can_be_edited():
    test_edited_priors.test_priors_are_statements_in_the_model_block("lda_keywords")


def test_alignment_permutes_only_the_free_topics():
    phi = np.random.default_rng(0).dirichlet(np.full(30, 0.2), 6)
    exchanged, expected = phi[[1, 0, 2, 3, 5, 4]], phi[[1, 0, 2, 3, 4, 5]]
    quantities = MODEL.quantities[:1]
    chains, draws = np.array([[phi], [exchanged]]), np.array([[phi, phi, exchanged]])
    align_chains({"phi": chains}, quantities)
    relabel_draws({"phi": draws}, quantities)
    order = match_restarts(np.sqrt(phi), np.sqrt(exchanged)[None], len(NAMES))[0]
    for actual in chains[1, 0], draws[0, 2], exchanged[order]:
        np.testing.assert_array_equal(actual, expected)


def test_replication_matches_named_topics_by_name(fit):
    other = replace(fit, stored=fit.stored.isel(topic=[1, 0, 2, 3, 5, 4]))
    assert match_fits(fit, other)[1].tolist() == [0, 1, 2, 3, 5, 4]


def test_keyword_mass_is_the_sum_of_its_keywords_draws(fit):
    table = fit.keyword_mass().set_index("topic")
    for index, (name, words) in enumerate(MODEL.keywords.items()):
        draws = fit.posterior["phi"].sel(topic=name, word=list(words)).sum("word").values
        expected = draws.mean(), *np.quantile(draws, [0.05, 0.95], method="weibull")
        assert table.loc[name, ["mass", "lower", "upper"]].tolist() == pytest.approx(expected, 1e-4)
        true_mass = SAMPLE.truth["phi"][index, np.isin(CORPUS.vocab, words)].sum()
        assert table.loc[name, "mass"] == pytest.approx(true_mass, abs=0.05)


def test_absent_rare_and_shared_keywords_are_named():
    texts = ["oak elm fir"] * 12 + ["cod eel ray"] * 12 + ["oak yew"]
    corpus = zoo.Corpus.from_texts(texts, min_docs=1, max_share=1, language="en")
    keywords = {"trees": ["Oak", "e?m", "yew", "the"], "fish": ["cod", "elm"]}
    with pytest.warns(zoo.ZooWarning, match="not in the vocabulary, and are ignored: the\\."):
        fit = zoo.LDA(k=2, keywords=keywords).fit(corpus, "em", **QUIET)
    table = fit.keyword_ranks()
    assert table["word"].tolist() == ["oak", "elm", "yew", "", "cod", "elm"]
    assert table["note"].tolist() == ["", "shared", "rare", "absent", "", "shared"]
    assert table["tokens"].tolist() == [13, 12, 1, 0, 12, 12]
    assert table["main_topic"].tolist()[4:] == ["fish", "trees"]
    top_words = fit.top_words(len(corpus.vocab)).set_index(["topic", "word"])["rank"]
    assert table.dropna().set_index(["topic", "word"])["rank"].sub(top_words).dropna().eq(0).all()
    for sentence in "vocabulary: the.", "tokens: yew.", "topics: elm.":
        assert sentence in fit.diagnostics.verdict


def test_topics_that_left_their_keywords_are_named(fit):
    assert "may mislead" not in fit.diagnostics.verdict
    phi = fit.stored["phi"]
    drifted = replace(
        fit, stored=fit.stored.assign(phi=phi.copy(data=phi[:, :, [5, 1, 2, 3, 4, 0]]))
    )
    assert drifted.keyword_mass()["kept"].tolist() == [False, True, True, True]
    assert f"may mislead: {NAMES[0]}." in drifted.diagnostics.verdict
    labels = zoo.plots.keywords(drifted).axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == [f"{NAMES[0]} (not kept)", *NAMES[1:]]


@pytest.mark.parametrize(
    ("settings", "method", "cause"),
    [
        ({"keywords": {"a": ["x*", "y"]}}, None, r"No keyword of the topic 'a' .*: x\*, y"),
        ({"keywords": {"a": ["*"]}}, None, "match every word"),
        ({"keywords": {"5": ["w001"]}}, None, "'5' is the id of a free topic"),
        ({"k": 3}, None, "k=3 is less than the 4 topics"),
        *(({}, name, "with these settings") for name in ("gibbs", "cvb0", "cvb", "vb", "online")),
    ],
)
def test_what_would_ignore_keywords_is_refused(settings, method, cause):
    with pytest.raises(zoo.InputError, match=cause):
        replace(MODEL, **settings).fit(CORPUS, method, **QUIET)


def test_an_update_is_refused_with_keywords_or_by_em(fit):
    with pytest.raises(zoo.InputError, match="with keywords cannot be updated"):
        fit.update(CORPUS)
    with pytest.raises(zoo.InputError, match="by em cannot be updated"):
        zoo.LDA(k=2).fit(CORPUS, "em", **QUIET).update(CORPUS)


def test_a_subclass_accepts_keywords_only_if_its_program_has_them(tmp_path):
    wrapper = (
        "import dataclasses, zoo\n@dataclasses.dataclass(frozen=True)\nclass Own(zoo.LDA): ..."
    )
    (tmp_path / "own.py").write_text(wrapper)
    model_class = models.find_model_class(tmp_path / "own.py")
    (tmp_path / "own.stan").write_text(zoo.LDA.program().read_text("utf-8"))
    with pytest.raises(zoo.InputError, match="Own cannot take keywords, because own.stan"):
        model_class(**SAMPLE.settings)
    (tmp_path / "own.stan").write_text(MODEL.select_program().read_text("utf-8"))
    model = model_class(**SAMPLE.settings)
    assert model.select_program().name == "own.stan" and model.methods == ("nuts", "advi")


def test_a_saved_fit_keeps_the_keywords_of_a_file(tmp_path):
    (path := tmp_path / "keywords.json").write_text(json.dumps(MODEL.keywords))
    fit = zoo.LDA(k=6, keywords=path).fit(CORPUS, "em", **QUIET)
    fit.save(tmp_path / "fit.nc")
    path.unlink()
    loaded = zoo.load(tmp_path / "fit.nc")
    assert loaded.model == MODEL and loaded.diagnostics == fit.diagnostics
    pd.testing.assert_frame_equal(loaded.keyword_ranks(), fit.keyword_ranks())
    pd.testing.assert_frame_equal(loaded.predict(CORPUS), fit.predict(CORPUS))


def test_merged_topics_keep_their_names_and_refuse_the_keyword_tables(fit):
    merged = fit.merge_topics({"both": [NAMES[0], 4]})
    assert merged.shares["both"] == pytest.approx(fit.shares[[NAMES[0], "4"]].sum())
    with pytest.raises(zoo.InputError, match="fit.unmerged"):
        merged.keyword_mass()


@pytest.mark.slow
def test_comparisons_and_studies_use_the_keywords(fit):
    comparison = zoo.choose_k(MODEL, CORPUS.select(slice(30)), extend_k=False, **QUIET)
    assert comparison.table["k"].tolist() == [4, 5, 8, 10]
    assert set(comparison.table["method"]) == {"em"}
    runs = zoo.study_like(fit, docs=200, replicates=1, **QUIET).runs.set_index("quantity")
    assert runs.loc["phi", "method"] == "em" and runs.loc["phi", "recovered"]
    checks = [zoo.prior_checks(model, CORPUS, 5) for model in (MODEL, zoo.LDA(k=6))]
    assert not checks[0].equals(checks[1])


@pytest.mark.slow
def test_the_command_line_reads_prints_and_exports_keywords(tmp_path):
    SAMPLE.write(tmp_path)
    flags = ["--data", tmp_path / "corpus.ldac", "--vocab", tmp_path / "vocab.txt", "-k", 6, "--em"]
    flags += ["--keywords", tmp_path / "keywords.json", "--export", tmp_path / "tables"]
    result = run_command("lda", *flags, "--json")
    assert result.returncode == 0, result.stderr
    assert [row["topic"] for row in json.loads(result.stdout)["keyword_mass"]] == NAMES
    assert len(pd.read_csv(tmp_path / "tables" / "keyword_ranks.csv")) == 20
