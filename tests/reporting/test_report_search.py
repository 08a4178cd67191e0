"""The documents in the report: what the page holds of them, and the search."""

import json
import re

import pytest

import zoo
from tests.reporting.fixtures import MARKUP, get_corpus, get_fit
from zoo.reporting.parts import documents

pytest_plugins = ["tests.browser"]
pytestmark = pytest.mark.slow

PADDING = "oak elm " * 50
TEXTS = [
    f"Civil war. {PADDING} zebra",
    f"{PADDING} zebra war",
    "toward civil (c++) 東京都のtax",
    *(f"cod eel {index}" for index in range(97)),
]


@pytest.fixture(scope="module")
def corpus():
    return zoo.Corpus.from_texts(TEXTS, tokenizer=str.split, min_docs=1, max_share=1)


@pytest.fixture(scope="module")
def fit(corpus):
    return zoo.LDA(k=2).fit(corpus, "cvb0", verbose=False)


def search_ids(page, query):
    page.fill("#search", query)
    return list(map(int, page.locator("#matches b").all_inner_texts()))


@pytest.mark.parametrize("is_compressed", [False, True])
def test_search_matches_word_starts_in_the_whole_document(
    is_compressed, fit, corpus, page, open_report, monkeypatch
):
    if is_compressed:
        monkeypatch.setattr(documents, "MAX_UNCOMPRESSED_CHARACTERS", 0)
    open_report(fit, corpus)
    assert "all 100 documents" in page.inner_text("#coverage")
    expected_ids = {"WAR": [0, 1], "civil zeb": [0], '"civil war"': [0], '"war civil"': []}
    expected_ids |= {"(c++": [2], "京都": [2], "tax": [2], "[\\": [], "zebra": [0, 1]}
    assert {query: search_ids(page, query) for query in expected_ids} == expected_ids
    assert page.locator("#matches mark").all_inner_texts() == ["zebra"] * 2


@pytest.mark.parametrize("excerpt", [0, 20])
def test_an_explicit_excerpt_limits_what_the_page_holds(excerpt, fit, corpus, page, open_report):
    open_report(fit, corpus, excerpt=excerpt)
    data = json.loads(page.text_content("#page-data"))["documents"]
    assert data["index"] == [] and max(len(row[1]) for row in data["rows"]) == excerpt
    assert search_ids(page, "zebra") == []
    assert re.search("only (what|the first 20 characters)", page.inner_text("#coverage"))


@pytest.mark.parametrize(("limit", "value"), [("MAX_DOCUMENTS", 30), ("MAX_CHARACTERS", 500)])
def test_page_says_when_the_search_is_of_a_sample(
    limit, value, fit, corpus, page, open_report, monkeypatch
):
    monkeypatch.setattr(documents, limit, value)
    open_report(fit, corpus)
    count = int(page.inner_text("#match-count").split()[0])
    assert 20 < count <= 50
    assert f"only {count} of the 100 documents" in page.inner_text("#coverage")


def test_only_the_named_columns_are_shown_and_searched(page, open_report):
    path = open_report(get_fit("ctm"), columns=["PARTY", "year"])
    example = page.locator("#topic-0 .document").first
    row = get_corpus().meta.loc[int(example.locator("b").inner_text())]
    assert example.locator(".cell").all_inner_texts() == [
        f"{name}: {row[name]}" for name in ("party", "year")
    ]
    assert search_ids(page, f"{MARKUP} 2001")[:2] == [41, 43]
    assert "secret" not in path.read_text("utf-8")
    with pytest.raises(zoo.InputError, match="no column 'author'"):
        zoo.write_report(get_fit("ctm"), get_corpus(), path, columns=["author"])
