"""pandas objects are joined on their index."""

import io

import numpy as np
import pandas as pd
import pytest

import zoo

TABLE = pd.DataFrame(
    {"text": ["oak", "cod", "owl", "elm"], "word": ["oak", "cod", "owl", "elm"], "key": [*"wxyz"]}
)
SORTED = TABLE.text.sort_values()
COUNTS = pd.get_dummies(SORTED, dtype=int)
BUILDERS = {
    "texts": lambda **parts: zoo.Corpus.from_texts(SORTED, **parts),
    "tokens": lambda **parts: zoo.Corpus.from_tokens(SORTED.str.split(), **parts),
    "counts": lambda **parts: zoo.Corpus.from_counts(COUNTS, **parts),
    "gensim": lambda **parts: zoo.Corpus.from_gensim(
        pd.Series([[(column, 1)] for column in range(4)], SORTED.index), list(SORTED), **parts
    ),
}


def get_words(corpus):
    return [corpus.vocab[column] for column in corpus.counts.indices]


@pytest.mark.parametrize("source", BUILDERS)
@pytest.mark.parametrize(
    "meta",
    [TABLE[["word"]], TABLE.word, {"word": TABLE.word}, TABLE.set_index("key")[["word"]]],
    ids=["frame", "series", "mapping", "by-id"],
)
def test_metadata_and_ids_follow_their_document(source, meta):
    corpus = BUILDERS[source](meta=meta, ids=TABLE.key)
    assert corpus.meta["word"].tolist() == get_words(corpus) == list(SORTED)
    assert corpus.ids.tolist() == [*"xzwy"]


@pytest.mark.parametrize("source", BUILDERS)
def test_indexes_that_cannot_be_joined_are_rejected(source):
    for labels, cause in (([0, 1, 2, 9], "lacks the label '3'"), ([0, 0, 1, 2], "more than once")):
        with pytest.raises(zoo.InputError, match=cause):
            BUILDERS[source](meta=TABLE.set_axis(labels))


def test_filtered_texts_take_their_rows_of_the_whole_table():
    assert zoo.Corpus.from_texts(SORTED[:2], TABLE).meta["word"].to_dict() == {1: "cod", 3: "elm"}


def test_lists_and_equal_indexes_are_taken_in_order():
    table = TABLE[::-1]
    for texts, meta in (
        (list(table.text), table),
        (table.text.set_axis([0, 0, 1, 1]), table.set_axis([0, 0, 1, 1])),
    ):
        corpus = zoo.Corpus.from_texts(texts, meta, ids=range(4))
        assert corpus.meta["word"].tolist() == get_words(corpus)


def test_a_mask_is_joined_on_the_ids():
    corpus = zoo.Corpus.from_texts(SORTED, TABLE)
    selected = corpus.select(TABLE.word.str.startswith("o"))
    assert (
        get_words(selected)
        == list(selected.texts)
        == selected.meta["word"].tolist()
        == ["oak", "owl"]
    )
    with pytest.raises(zoo.InputError, match="Cannot join the mask"):
        corpus.select(pd.Series(True, [*"abcd"]))


@pytest.mark.parametrize("index_col", [0, None])
def test_a_document_term_table_keeps_its_ids_and_header(index_col):
    text = '"","oak","cod"\n"b.txt",2,0\n"a.txt",0,3\n'
    table = pd.read_csv(io.StringIO(text), index_col=index_col)
    corpus = zoo.Corpus.from_counts(table, meta=pd.DataFrame({"y": [1, 2]}, ["a.txt", "b.txt"]))
    assert corpus.meta["y"].to_dict() == {"b.txt": 2, "a.txt": 1}
    assert corpus.vocab == ["oak", "cod"]
    reordered = zoo.Corpus.from_counts(table, ["cod", "oak"])
    np.testing.assert_array_equal(reordered.counts.toarray(), [[0, 2], [3, 0]])
