"""Language identification, stop-word lists and scripts without spaces."""

import sys

import pytest
import stopwordsiso

import zoo
from tests.corpora import FISH, TREES, run_command
from zoo.text.languages import parse_languages
from zoo.text.stop_words import LETTERS, load_stop_words

# By language: a sentence, content words of it that the library lists, and function words of it.
SAMPLES = {
    "de": ("Das Recht der Menschen auf Arbeit und Zeit ist für uns nicht neu", "recht zeit", "für"),
    "es": ("El trabajo y el poder del estado son para los que viven aquí", "trabajo estado", "los"),
    "fr": ("La valeur de la parole est dans l'état et pour les gens", "valeur état", "dans"),
    "it": ("La vita della città e del mondo non è per tutti gli uomini", "vita città", "della"),
    "pt": ("O trabalho do povo não é uma questão para os seus filhos", "trabalho povo", "não"),
    "nl": ("De weg naar het dorp is vrij en wij zijn er niet geweest", "weg vrij", "niet"),
    "ru": ("Война и работа изменили город, но они не знали об этом", "война город", "они"),
    "zh": ("我们今天在花园里看见了比赛的结果", "比赛 结果", "我们"),
}


@pytest.mark.parametrize("language", SAMPLES)
def test_identified_language_selects_the_stop_list(language):
    text, content_words, function_word = SAMPLES[language]
    corpus = zoo.Corpus.from_texts([text] * 3)
    assert corpus.pipeline.languages == (language,)
    assert set(content_words.split()) <= set(corpus.vocab)
    assert function_word in corpus.excluded_words


def test_every_language_of_the_library_has_a_list():
    for code in stopwordsiso.langs():
        assert parse_languages(code) == (code,)
        assert len(load_stop_words(code) - LETTERS) > 20


@pytest.mark.parametrize(
    "texts",
    [
        [TREES, FISH] * 20,
        [f"w{index} w{index + 1} word{index}" for index in range(200)],
        ["lol so tired", "omg die hard", "gm fam", "la la land tonite", "de niro rocks"],
        ["café naïve résumé"],
        [""],
    ],
)
def test_word_lists_and_short_english_texts_are_english(texts):
    assert zoo.Corpus.from_texts(texts).pipeline.languages == ("en",)


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("DE", ("de",)),
        ("German", ("de",)),
        ("pt-BR", ("pt",)),
        ("nb_NO", ("no",)),
        ("en, zh-Hant", ("zh", "en")),
        (["fr", "dutch"], ("fr", "nl")),
    ],
)
def test_languages_are_parsed(option, expected):
    assert parse_languages(option) == expected


def test_multilingual_stop_words_are_removed_by_document_language(tmp_path):
    english = "The war of the kings and their armies"
    german = "Der König war nicht mit dem Heer und auch nicht in der Stadt"
    corpus = zoo.Corpus.from_texts([english, german] * 150)
    assert set(corpus.pipeline.languages) == {"de", "en"}
    assert corpus.vocab == ["armies", "heer", "kings", "könig", "stadt", "war"]
    zoo.LDA(k=2).fit(corpus, "cvb0", verbose=False).save(tmp_path / "fit.nc")
    for result in (corpus, zoo.load(tmp_path / "fit.nc").encode_documents([english, german])):
        assert result.counts[:2, -1].toarray().ravel().tolist() == [1, 0]


def test_a_language_without_a_list_warns():
    with pytest.warns(zoo.ZooWarning, match="no stop-word list for Tamil"):
        zoo.Corpus.from_texts(["தமிழ் ஒரு மொழி"])


@pytest.mark.parametrize("language", [None, "en", "th"])
@pytest.mark.parametrize(
    "text", ["ฉันรักแมว", "ខ្ញុំស្រឡាញ់ឆ្មា", "ຂ້ອຍຮັກແມວ", "ကျွန်တော်ကြောင်ကိုချစ်တယ်", "ང་ཞི་མི་ལ་དགའ།"]
)
def test_scripts_without_a_segmenter_are_refused(text, language):
    with pytest.raises(zoo.InputError, match="no spaces between its words.*--tokenizer"):
        zoo.Corpus.from_texts([text], language=language)


def test_chinese_needs_its_language_and_its_extra(monkeypatch):
    with pytest.raises(zoo.InputError, match="--language zh"):
        zoo.Corpus.from_texts([SAMPLES["zh"][0]], language="en")
    monkeypatch.setitem(sys.modules, "rjieba", None)
    with pytest.raises(zoo.ZooError, match=r"pip install '\.\[zh\]'"):
        zoo.Corpus.from_texts([SAMPLES["zh"][0]])


def test_segmented_text_is_not_segmented_again():
    corpus = zoo.Corpus.from_texts(["地質調査所 は 地震 の 規模 を 発表 し た"])
    assert corpus.vocab == sorted(["地質調査所", "地震", "規模", "発表"])


def test_a_few_unsegmented_clauses_do_not_become_words():
    with pytest.warns(zoo.ZooWarning, match="Dropped 1 unsegmented"):
        corpus = zoo.Corpus.from_texts([TREES] * 30 + [SAMPLES["zh"][0]])
    assert corpus.vocab == ["elm", "fir", "oak"]


@pytest.mark.slow
def test_the_language_is_reported(tmp_path):
    (path := tmp_path / "texts.txt").write_text(f"{SAMPLES['de'][0]}\n" * 4, encoding="utf-8")
    corpus = zoo.read(path)
    assert corpus.language == "de" and "read as German" in repr(corpus)
    result = run_command("lda", "--data", path, "--stem", "-k", 2, "--cvb0")
    assert result.returncode == 0 and "read as German" in result.stdout
