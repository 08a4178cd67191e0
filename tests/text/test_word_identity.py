"""Which character sequences are words, and which spellings are the same word."""

import pytest

import zoo
from tests.text.test_normalisation import split_words
from zoo.text.pipeline import Pipeline


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        (
            "<b>Aims</b>Oak <i>elm</i><u>fir</u>ash<a href=x>yew</a>",
            "en",
            "aims oak elm fir ash yew",
        ),
        (
            "<b>O</b>ak caf<i>é</i> H<sub>2</sub>O elm<sup>3</sup> 1<sup>st</sup>",
            "en",
            "oak café h2o elm",
        ),
        ("oak_x000D_\nelm", "en", "oak elm"),
        (r"oak amzn.to/3xy ift.tt/ab https:\/\/t.co\/ab 2️⃣elm", "en", "oak elm"),
        ("oak https://ja.wikipedia.org/wiki/京都 https://a.org/Elm_(tree)_x?a=1,2", "en", "oak"),
        ("https://t.co/ab,oak [elm](https://a.org/b)fir", "en", "oak elm fir"),
        ("Ärzt:innen Bürger*innen", "de", "ärztinnen bürgerinnen"),
        ("Querid@s amig@s.Hoy ana@sol.es", "es", "queridos amigos hoy"),
        ("Ch'ing T'ang", "en", "ch'ing t'ang"),
        ("t'aime", "en,fr", "aime"),
        ("Maße Masse Buße Busse", "de", "maße masse buße busse"),
        ("ёлка ёлка елка вре\u0301мя время", "ru", "ёлка ёлка ёлка время время"),
        ("\u06a9تاب \u06a9تاب \u0643تاب", "fa", "\u06a9تاب \u06a9تاب \u06a9تاب"),
        ("școală școală şcoală", "ro", "școală școală școală"),
    ],
)
def test_text_is_split_into_expected_words(text, language, expected):
    assert split_words(text, language) == expected


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (
            "type 1 error, type 2 error",
            {"synonyms": {"type 1 error": "fp"}},
            ["error", "fp", "type"],
        ),
        ("Industry 4.0, industry 7", {"synonyms": {"industry 4.0": "i40"}}, ["i40", "industry"]),
        (
            "web 2.0 oak 2 windows 10 windows",
            {"more_stop_words": ["web 2.0", "windows 10"]},
            ["oak", "windows"],
        ),
        (
            "1号機と2号機",
            {"synonyms": {"1号機": "初号機"}, "language": "ja"},
            ["初号機", "号", "機"],
        ),
    ],
)
def test_numbers_in_synonyms_and_stop_words_match_exactly(text, options, expected):
    corpus = zoo.Corpus.from_texts([text], **options)
    assert corpus.vocab == expected
    pipeline = Pipeline.from_json(corpus.pipeline.to_json(), None)
    assert zoo.Corpus.from_texts([text], pipeline=pipeline).vocab == expected


def test_numeric_synonym_raises_input_error():
    with pytest.raises(zoo.InputError, match="'911' cannot be found"):
        zoo.Corpus.from_texts(["oak 911"], synonyms={"911": "emergency"})


@pytest.mark.parametrize(
    ("language", "content_words", "function_words"),
    [
        ("id", "masalah waktu ibu bapak besar baik hari", "yang dan"),
        ("ms", "ekonomi kerajaan minyak", "yang kerana"),
        ("tr", "iş iyi", "ve için"),
        ("vi", "nhà người việc", "và của"),
        ("fr", "avions personne", "les"),
        ("ro", "școală", "și şi"),
        ("en", "oak", "dont im"),
    ],
)
def test_stop_lists_contain_only_function_words(language, content_words, function_words):
    corpus = zoo.Corpus.from_texts([f"{content_words} {function_words}"], language=language)
    assert corpus.vocab == sorted(content_words.split())


@pytest.mark.parametrize(
    "texts",
    [
        ["価格が高い", "対応が悪い", "安い", "特になし"] * 20 + ["安い 近い"],
        ["価格が高い", "対応", "品質向上", "駐車場"],
    ],
)
def test_short_japanese_texts_are_segmented(texts):
    corpus = zoo.Corpus.from_texts(texts)
    assert corpus.language == "ja" and {"価格", "高い"} <= set(corpus.vocab)


def test_presegmented_text_keeps_long_tokens():
    texts = ["地震 の 規模 を 発表 し た"] * 30 + ["国立天文台副台長 は 発表 し た"]
    assert "国立天文台副台長" in zoo.Corpus.from_texts(texts).vocab


def test_localised_placeholders_are_empty_documents():
    texts = ["<Medien ausgeschlossen>", "[gelöscht]", "#NV", "#¿NOMBRE?", "gelöscht", "#nombre"]
    assert zoo.Corpus.from_texts(texts, language="en").lengths.tolist() == [0, 0, 0, 0, 1, 1]
