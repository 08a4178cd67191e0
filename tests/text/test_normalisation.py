"""Case folding, word boundaries, markup, placeholders and the user's stop words."""

import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

import zoo
from zoo.text.boundaries import ASCII_WORD, find_words
from zoo.text.markup import strip_markup


def split_words(text, language="en", **options):
    tokens = zoo.Corpus.from_texts(
        [text], language=language, stop_words=[], **options
    ).unpruned_tokens
    return " ".join(tokens.words[index] for index in tokens.ids)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("Straße straße STRASSE", "de", "straße straße straße"),
        ("οδός Οδός ΟΔΟΣ", "el", "οδός οδός οδός"),
        ("İZMİR İzmir'de IRMAK ırmak", "tr", "izmir izmir ırmak ırmak"),
        ("İstanbul ISTANBUL", "en", "istanbul istanbul"),
        ("हिन्दी भाषा। किताबें", "hi", "हिन्दी भाषा किताबें"),
        ("كتاب كتاب كِتَاب كتـــاب", "ar", "كتاب كتاب كتاب كتاب"),
        ("کتاب\u200cها کتاب\u200cها کتابها", "fa", "کتاب\u200cها کتاب\u200cها کتاب\u200cها"),
        ('צה"ל שלום', "he", "צה״ל שלום"),
        ("har\u00adbour har\u200bbour \ufeffhar\u200dbour\u200e", "en", "harbour harbour harbour"),
        ("café cafe\u0301 ＣＡＦÉ ﬁsh Acme™", "en", "café café café fish acme"),
        ("don’t don´t o‘clock captain’s 'dock'", "en", "don't don't o'clock captain dock"),
        ("L’île d'hiver jusqu'à aujourd'hui", "fr", "île hiver à aujourd'hui"),
        ("nell'isola un'isola quest’anno", "it", "isola isola anno"),
        ("l'escola col·lecció porta'l", "ca", "escola col·lecció porta"),
        ("l'île dell'isola O'Brien", "en", "île isola o'brien"),
        ("snake_case _dock_ 1_000 21st h2o tide.Dock", "en", "snake_case dock h2o tide dock"),
        ("แม่น้ำ ไหล ช้า", "th", "แม่น้ำ ไหล ช้า"),
    ],
)
def test_words_are_normalised_to_real_spellings(text, language, expected):
    assert split_words(text, language) == expected


@given(st.text("ab1'_"))
def test_the_ascii_pattern_agrees_with_the_unicode_pattern(chunk):
    assert ASCII_WORD.findall(chunk) == find_words(chunk)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("oak &amp; elm https://example.org/Ab3?x=1&amp;y=fir ash", "oak elm ash"),
        ("oak www.example.de/a pic.twitter.com/Xy bit.ly/Z HTTP://LOCALHOST:80/a", "oak"),
        ("[oak](https://example.org/wiki/Müller) doi:10.1000/abc.def elm", "oak elm"),
        ("oak josé.o'neil+a@mail.example.es,elm <ann@example.org> @ash", "oak elm ash"),
        ("Amazon.com and/or oak.Elm/fir", "amazon and or oak elm fir"),
        ("caf&eacute; caf&amp;eacute; caf&amp;amp;#233; oak&nbsp;elm", "café café café oak elm"),
        ("cut&copy R&D this&nothing", "cut copy r d this nothing"),
        ("<P>oak</P><p class=x hidden>elm<br/>fir<o:p></o:p>", "oak elm fir"),
        ("<b>O</b>ak <a href='x' title=\"a > b\">elm</a><a href=y>fir</a>", "oak elm fir"),
        ("<script>if (a<b) x='<p>'</script>oak<STYLE a=b>p{}</STYLE><!-- <b>x -->elm", "oak elm"),
        ("<!DOCTYPE html><abstract>oak</abstract> &lt;p&gt;elm&lt;/p&gt;", "oak elm"),
        ("a < b and c > d", "a b and c d"),
        ("a<b and c>d", "a b and c d"),
        ("shares of <IBM> rose &lt;ACME Corp>", "shares of ibm rose acme corp"),
        ("an open <!-- comment", "an open comment"),
        ("Oak wilt [removed]", "oak wilt"),
    ],
)
def test_markup_is_removed_and_plain_text_is_kept(text, expected):
    assert split_words(text) == expected


@pytest.mark.parametrize(
    "unit", ["<a ", '<a x="', "<!--", "<script x", "&x", "a.", "a@", "a-", "<a x=y", "a:/"]
)
def test_unterminated_markup_is_kept(unit):
    text = "@" + unit * 30_000  # a quadratic pattern would need about 10^9 steps
    assert strip_markup(text) == text


def test_placeholders_are_empty_documents():
    placeholders = ["[deleted]", " [Removed] ", "[ Removed by Reddit ]", "NA", "n/a", "#N/A"]
    placeholders += [
        "[No abstract available]",
        "Abstract not available.",
        "<Media omitted>",
        "NULL",
    ]
    texts = ["Deleted files", "deleted", "No abstract art", "Na ions"]
    corpus = zoo.Corpus.from_texts(placeholders + texts)
    assert corpus.empty.tolist() == list(range(len(placeholders)))
    assert corpus.vocab == ["abstract", "art", "deleted", "files", "ions", "na"]


def test_stop_words_are_split_as_the_text_is():
    texts = ["Sars-2 oak x-ray op. cit.", "’Twas #Forest elm Straße ray l’if"]
    stop_words = ["SARS-2", "X-ray", "op. cit.", "#forest", "'twas", "STRASSE", "l'"]
    assert zoo.Corpus.from_texts(texts, stop_words=stop_words).vocab == ["elm", "if", "oak", "ray"]


def test_synonyms_are_normalised_as_the_text_is():
    synonyms = {"STRASSE": "Weg", "l’allée": "Weg"}
    assert split_words("Straße d'allée", synonyms=synonyms) == "weg weg"


def test_stop_words_pass_through_a_stemming_tokenizer():
    def split_and_stem(text):
        return Stemmer.Stemmer("english").stemWords(text.lower().split())

    texts = ["Because ferries are very slow during storms"]
    corpus = zoo.Corpus.from_texts(texts, tokenizer=split_and_stem, more_stop_words=["storms"])
    assert corpus.vocab == ["ferri", "slow"]


def test_words_dropped_by_max_share_are_named():
    corpus = zoo.Corpus.from_texts(["oak elm", "oak elm", "oak the fir"], max_share=0.5)
    assert "2 words in over 50% of documents (5 tokens: oak, elm)" in corpus.dropped
