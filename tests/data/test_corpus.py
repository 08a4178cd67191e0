import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

import zoo
from tests.corpora import FISH, TREES

matrices = arrays(np.int64, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 3))


@given(matrices)
def test_every_layout_round_trips(counts):
    corpus = zoo.Corpus.from_counts(counts)
    for layout in (corpus.tokens(), corpus.counted(), corpus.bow()):
        np.testing.assert_array_equal(zoo.Corpus.from_layout(layout).counts.toarray(), counts)


def test_offsets_are_one_based_and_keep_an_empty_document():
    corpus = zoo.Corpus.from_counts([[2, 0, 1], [0, 0, 0], [0, 1, 0]])
    tokens, counted = (
        {name: np.asarray(value).tolist() for name, value in layout.items()}
        for layout in (corpus.tokens(), corpus.counted())
    )
    assert (tokens["Doc"], tokens["Word"]) == ([1, 1, 1, 3], [1, 1, 3, 2])
    assert (tokens["First"], tokens["Last"]) == ([1, 4, 4], [3, 3, 4])
    assert (counted["Doc"], counted["Word"], counted["Freq"]) == ([1, 1, 3], [1, 3, 2], [2, 1, 1])
    assert (counted["First"], counted["Last"]) == ([1, 3, 3], [2, 2, 3])


@pytest.mark.parametrize("value", [0.37, -1, np.nan, np.inf])
@pytest.mark.parametrize("constructor", [np.array, sparse.csr_array])
def test_invalid_counts_are_rejected_with_their_cell(value, constructor):
    with pytest.raises(zoo.InputError, match=f"row 1, column 0 .* holds {value:g}"):
        zoo.Corpus.from_counts(constructor(np.array([[1, 2], [value, 0]])))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"vocab": ["a"]}, "1 words for 2 columns"),
        ({"vocab": ["a", "a"]}, "'a' occurs more than once"),
        ({"meta": {"y": [1, 2, 3]}}, "3 metadata rows for 2"),
        ({"ids": ["x", "x"]}, "'x' occurs more than once"),
    ],
)
def test_inconsistent_vocab_meta_or_ids_are_rejected(options, cause):
    with pytest.raises(zoo.InputError, match=cause):
        zoo.Corpus.from_counts(np.eye(2), **options)


def test_cleaning_reports_an_emptied_document_and_keeps_its_row():
    corpus = zoo.Corpus.from_texts(["oak elm", "the", "cod eel"], {"y": [1, 2, 3]})
    assert corpus.lengths.tolist() == [2, 0, 2]
    assert corpus.meta["y"].tolist() == [1, 2, 3]
    assert "1 stop words" in corpus.dropped and "document 1" in corpus.dropped


def test_tokenization_normalises_case_width_and_punctuation():
    text = "The Nation’s ＯＡＫ-trees—don't number 1,000 on the 4th; COVID19, café, हिन्दी."
    expected = ["café", "covid19", "nation", "number", "oak", "trees", "हिन्दी"]
    assert zoo.Corpus.from_texts([text]).vocab == expected


def test_single_character_cjk_words_are_kept():
    assert len(zoo.Corpus.from_texts(["猫 犬 米", "물 불 쌀"]).vocab) == 6


def test_default_pruning_applies_only_to_a_large_vocabulary():
    assert len(zoo.Corpus.from_texts([TREES] * 20 + [FISH] * 100).vocab) == 6
    texts = [f"common pair{doc // 2} only{doc}" for doc in range(800)]
    corpus = zoo.Corpus.from_texts(texts)
    assert set(corpus.vocab) == {f"pair{pair}" for pair in range(400)}
    assert corpus.in_vocabulary(["only7"]).counts.sum() == 1
    assert "common" in zoo.Corpus.from_texts(texts, max_share=1).vocab
