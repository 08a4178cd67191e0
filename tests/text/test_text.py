"""Languages, synonyms, phrases, and the pipeline that a fit stores."""

import re
import sys
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import zoo
from tests.corpora import FISH, TREES
from zoo.io.lists import read_synonyms
from zoo.text.chunks import split_chunks
from zoo.text.phrases import apply_rules
from zoo.text.tokens import Tokens


def build_vocabulary(*texts, **options):
    return zoo.Corpus.from_texts(texts, **options).vocab


@pytest.mark.parametrize(
    ("text", "language", "nouns", "other_words"),
    [
        ("猫が庭で寝る", "ja", {"猫", "庭"}, {"寝る"}),
        ("容疑者は3台の新幹線でﾊﾟﾝを食べた。", "ja", {"容疑者", "台", "新幹線", "パン"}, {"食べる"}),
        pytest.param(
            "고양이는 정원에서 밥을 먹었다 ㅋㅋ",
            "ko",
            {"고양이", "정원", "밥"},
            {"먹다"},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_japanese_and_korean_are_recognised_and_split(text, language, nouns, other_words):
    assert set(build_vocabulary(text)) == nouns | other_words
    assert set(build_vocabulary(text, language=language, nouns=True)) == nouns


def test_a_missing_analyser_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "fugashi", None)
    with pytest.raises(zoo.ZooError, match=r"--language ja.*pip install '\.\[ja\]'"):
        build_vocabulary("猫が庭で寝る")


def test_stop_words_replace_or_extend_the_list():
    assert build_vocabulary("The oak, the ELM", stop_words=["Ｅｌｍ"]) == ["oak", "the"]
    assert build_vocabulary("The oak, the ELM", more_stop_words=["Elm"]) == ["oak"]
    assert build_vocabulary("the the the the oak oak elm fir fir fir", max_words=2) == [
        "fir",
        "oak",
    ]


def test_synonyms_replace_words_and_runs_transitively(tmp_path):
    (path := tmp_path / "s.csv").write_text(
        "Spellings\nWord;Variant\nUSA;U.S.\nUSA;America\nAmerica;United States\nice cream;gelato\n"
    )
    texts = ["The U.S. and the United States", "america united. States usa", "Gelato, ice cream"]
    corpus = zoo.Corpus.from_texts(texts, synonyms=read_synonyms(path))
    assert corpus.vocab == ["ice_cream", "states", "united", "usa"]
    assert corpus.counts.toarray().tolist() == [[0, 0, 0, 2], [0, 1, 1, 2], [2, 0, 0, 0]]
    assert build_vocabulary("ＡＩと人工知能の本", synonyms={"AI": "人工知能"}, language="ja") == [
        "人工知能",
        "本",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"synonyms": {"oak": "elm", "elm": "oak"}}, "cycle"),
        ({"synonyms": {"oak": "elm", "OAK": "fir"}}, "of 'elm' and 'fir'"),
        ({"synonyms": {"C++": "cpp"}}, "cannot be found"),
        ({"synonyms": {"oak": ""}}, "blank"),
        ({"nouns": True}, "ja and ko"),
        ({"language": "elvish"}, "one of af, am"),
        ({"language": "ja,zh"}, "only one of"),
        ({"language": 3}, "a code, a name"),
        ({"stem": "german"}, "True or False"),
        ({"stem": True, "language": "vi"}, "not available for Vietnamese"),
        ({"stop_words": [1]}, "must hold strings"),
        ({"tokenizer": str.lower}, "must return a list"),
        ({"tokenizer": lambda text: [1]}, "must be a string"),
    ],
)
def test_invalid_options_raise_input_error(options, message):
    with pytest.raises(zoo.InputError, match=message):
        build_vocabulary("oak", **options)


def test_phrases_are_frequent_and_stop_at_punctuation():
    texts = [f"New York City a{n} red. Fox b{n} of course c{n} elm d{n}" for n in range(12)]
    vocabulary = build_vocabulary(*texts, "rare pair", phrases=True)
    assert [word for word in vocabulary if "_" in word] == ["new_york_city"]


def decode_tokens(tokens):
    ends = zip(tokens.ends, tokens.ends[1:], strict=False)
    return [[tokens.words[word_id] for word_id in tokens.ids[a:b]] for a, b in ends]


LETTERS = st.sampled_from("abc")


@given(
    st.lists(st.lists(LETTERS)),
    st.dictionaries(st.lists(LETTERS, min_size=1, max_size=3).map(tuple), st.sampled_from("aXY")),
)
def test_apply_rules_takes_leftmost_longest_match(documents, rules):
    expected = []
    for remaining in documents:
        expected.append([])
        while remaining:
            run = max((r for r in rules if tuple(remaining[: len(r)]) == r), key=len, default=None)
            expected[-1].append(rules[run] if run else remaining[0])
            remaining = remaining[len(run) if run else 1 :]
    assert decode_tokens(apply_rules(Tokens.from_documents(documents), rules)) == expected


FRAGMENTS = st.sampled_from(["a", "B", "é", "abcdefgh", "abcdefg", " ", "\0", "-", ",", "'"])


@given(st.lists(st.lists(FRAGMENTS).map("".join)))
def test_split_chunks_matches_reference_implementation(texts):
    reference_texts = (re.sub("[\0-]", " ", text.lower()).replace(",", " . ") for text in texts)
    with mock.patch("zoo.text.chunks.BATCH_CHARACTER_COUNT", 30):
        assert decode_tokens(split_chunks(texts)) == [text.split() for text in reference_texts]


def fit_and_save(corpus, path):
    zoo.LDA(k=2).fit(corpus, "cvb0", verbose=False).save(path)
    return path


def test_loaded_fit_applies_its_pipeline_to_new_text(tmp_path):
    texts = [f"人工知能が本{n}を読む" for n in range(12)] + ["猫が庭で寝る"] * 12
    corpus = zoo.Corpus.from_texts(texts, nouns=True, phrases=True, synonyms={"ネコ": "猫"})
    fit = zoo.load(fit_and_save(corpus, tmp_path / "fit.nc"))
    for documents in (
        ["ネコ", "人工知能"],
        zoo.Corpus.from_texts(["ネコ", "人工知能"], language="en"),
    ):
        encoded = fit.encode_documents(documents)
        assert [encoded.vocab[word] for word in encoded.counts.indices] == ["猫", "人工知能"]
    assert fit.update(["ネコが走る"], verbose=False).vocab == fit.vocab


def test_custom_tokenizer_is_not_saved_and_is_required_for_raw_text(tmp_path):
    corpus = zoo.Corpus.from_texts([f"{TREES} C++", f"{FISH} C#"] * 6, tokenizer=str.split)
    path = fit_and_save(corpus, tmp_path / "fit.nc")
    with pytest.raises(zoo.InputError, match="your own tokenizer"):
        zoo.load(path).transform(["C++"])
    reloaded = zoo.load(path, tokenizer=str.split)
    assert reloaded.predict(["C++", "C#"]).topic.nunique() == 2
    assert zoo.load(path).transform([["C++"]]).equals(reloaded.transform(["C++"]))
    assert zoo.load(path).transform(corpus).equals(reloaded.transform(corpus))
