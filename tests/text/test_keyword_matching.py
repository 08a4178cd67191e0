"""Keywords match the words that the text pipeline made."""

import pytest

import zoo
from zoo.text.keywords import match_keywords

TEXT = "Taxes, taxes and tax. Jobs for the jobless in the USA. Health care is a right. Straße."
NO_PRUNING = {"min_docs": 1, "max_share": 1, "language": "en"}


def find_words(corpus, keyword):
    (indices,) = match_keywords([keyword], corpus.vocab, corpus.pipeline)
    return [corpus.vocab[index] for index in indices]


@pytest.mark.parametrize(
    ("options", "keyword", "expected"),
    [
        ({}, "TAX", ["tax"]),
        ({}, "Job*", ["jobless", "jobs"]),
        ({}, "job?", ["jobs"]),
        ({}, "[j]ob*", []),
        ({}, "STRASSE", ["straße"]),
        ({}, "the", []),
        ({}, "taxing", []),
        ({}, "health care", []),
        ({"stem": True}, "taxing", ["taxes"]),
        ({"stem": True}, "ta?", ["taxes"]),
        ({"synonyms": {"USA": "america"}}, "USA", ["america"]),
        ({"synonyms": {"health care": "health care"}}, "Health Care", ["health_care"]),
        ({"synonyms": {"health care": "health care"}}, "health c*", ["health_care"]),
    ],
)
def test_a_keyword_is_processed_as_the_text_was(options, keyword, expected):
    assert (
        find_words(zoo.Corpus.from_texts([TEXT] * 2, **NO_PRUNING | options), keyword) == expected
    )


def test_a_keyword_matches_a_learned_phrase_in_any_inflection():
    nouns = ["oak", "elm", "fir", "cod", "eel", "ray", "owl", "jay", "hen", "ant", "bee", "fox"]
    texts = [f"{noun}. interest rates. {other}" for noun in nouns for other in nouns[:2]]
    corpus = zoo.Corpus.from_texts(texts, phrases=True, stem=True, **NO_PRUNING)
    assert find_words(corpus, "Interest rate") == ["interest_rates"]


@pytest.mark.parametrize("has_pipeline", [False, True], ids=["counts", "tokens"])
def test_given_words_match_exactly_or_else_without_case(has_pipeline):
    vocab = ["New_York", "US", "us", "why?"]
    corpus = (
        zoo.Corpus.from_tokens([vocab])
        if has_pipeline
        else zoo.Corpus.from_counts([[1] * 4], vocab)
    )
    actual = [find_words(corpus, keyword) for keyword in ("US", "Us", "new york", "why?", "u*")]
    assert actual == [["US"], ["US", "us"], ["New_York"], ["why?"], ["US", "us"]]


def test_a_custom_tokenizer_applies_to_keywords():
    def truncate_words(text):
        return [word[:4] for word in text.split()]

    corpus = zoo.Corpus.from_texts(["economy war"] * 2, tokenizer=truncate_words, max_share=1)
    assert find_words(corpus, "economics") == ["econ"]
