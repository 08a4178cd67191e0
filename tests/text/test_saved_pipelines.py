"""A saved fit splits new text as it did when it was fitted."""

import json
from pathlib import Path

import pytest

import zoo
from tests.corpora import FISH, TREES
from zoo.text.pipeline import Pipeline

FORMAT_1_FIT = Path(__file__).parents[1] / "data" / "format_1_text.nc"


# The expected tokens are those of release 0.4.0.
@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "en",
            "L’école, Straße STRASSE ΟΔΟΣ İzmir soft\u00adhyphen snake_case John's 3rd U.S. Navy",
            "l'école straße strasse οδος i\u0307zmir soft hyphen snake case john usa navy",
        ),
        (
            "en",
            "<b>boats</b> &amp; https://example.org/a [deleted] 我们今天在花园里看见",
            "b boats b amp https example org a deleted 我们今天在花园里看见",
        ),
        ("en", "[deleted]", "deleted"),
        (
            "ja",
            "容疑者は新\u200b幹線でﾊﾟﾝを食べた https://example.org",
            "容疑者 幹線 パン 食べる https example org",
        ),
    ],
)
def test_version_1_gives_its_original_tokens(language, text, expected):
    rules = [[[["u", "", "s"], "usa"]]]
    saved = json.dumps({"language": language, "nouns": False, "columns": {}, "rules": rules})
    resaved = Pipeline.from_json(saved, None).to_json()
    for serialised in (saved, resaved):
        tokens = zoo.Corpus.from_texts(
            [text], pipeline=Pipeline.from_json(serialised, None)
        ).unpruned_tokens
        assert [tokens.words[index] for index in tokens.ids] == expected.split()


def test_an_update_of_a_format_1_fit_keeps_version_1(tmp_path):
    fit = zoo.load(FORMAT_1_FIT)
    fit.update(["Red oak und l'école &amp; the yak"], verbose=False).save(tmp_path / "fit.nc")
    updated = zoo.load(tmp_path / "fit.nc")
    assert updated.vocab == [*fit.vocab, "amp", "l'école", "und", "yak"]
    assert updated.encode_documents(["L’école"]).lengths.tolist() == [1]


def test_a_fit_stores_its_stop_words_and_no_dropped_word(tmp_path, monkeypatch):
    texts = [f"{TREES} straße", FISH] * 3 + ["Katze Katze Katzen"]
    options = {"language": "de", "stem": True, "min_docs": 2, "more_stop_words": ["gnu"]}
    fit = zoo.LDA(k=2).fit(zoo.Corpus.from_texts(texts, **options), "cvb0", verbose=False)
    fit.save(tmp_path / "fit.nc")
    assert "katze" not in fit.record.attrs["pipeline"]
    monkeypatch.setattr("zoo.text.options.load_stop_words", lambda code: frozenset(["yak"]))
    updated = zoo.load(tmp_path / "fit.nc").update(["STRASSE und yak gnu"], verbose=False)
    assert updated.vocab == [*fit.vocab, "yak"]


def test_retokenised_corpus_keeps_its_vocabulary_filter():
    corpus = zoo.Corpus.from_texts(["yak gnu", "yak"], min_docs=2)
    assert zoo.load(FORMAT_1_FIT).as_corpus(corpus).vocab == ["yak"]


def test_a_later_version_is_refused():
    with pytest.raises(zoo.InputError, match="version 99"):
        Pipeline.from_json('{"version": 99}', None)
