"""Integer ids are not confused with the row labels of a pandas index."""

import pandas as pd
import pytest

import zoo
from zoo.data.ids import join_ids

WORDS = ["oak", "cod", "owl", "elm"]
TABLE = pd.DataFrame({"text": WORDS, "word": WORDS, "n": [2, 3, 1, 0]})
BY_ID = TABLE.set_index("n")[["word"]]


@pytest.mark.parametrize(
    "meta", [BY_ID, BY_ID.sort_index(), BY_ID.rename_axis(None), TABLE[["word"]]]
)
@pytest.mark.parametrize("texts", [TABLE.text, WORDS])
def test_metadata_follows_ids_that_permute_the_row_numbers(texts, meta):
    assert zoo.Corpus.from_texts(texts, meta, TABLE.n).meta["word"].tolist() == WORDS


@pytest.mark.parametrize(
    ("texts", "meta"), [(WORDS, BY_ID.sort_index()), (TABLE.text, TABLE.sort_values("word"))]
)
def test_an_index_that_joins_in_two_ways_is_rejected(texts, meta):
    with pytest.raises(zoo.InputError, match="row labels or ids"):
        zoo.Corpus.from_texts(texts, meta, list(TABLE.n))


def test_reordering_to_a_default_index_gives_a_warning():
    table = TABLE.sort_values("word")
    with pytest.warns(zoo.ZooWarning, match="rows of meta were reordered"):
        zoo.Corpus.from_texts(pd.Series(list(table.text)), table)


def test_row_labels_of_a_mask_are_not_joined_to_unrelated_ids():
    table = TABLE.sort_values("word")
    for corpus, mask in (
        (zoo.Corpus.from_texts(list(table.text), table), table.word == "oak"),
        (zoo.read(TABLE, id="n"), TABLE.word == "oak"),
    ):
        with pytest.raises(zoo.InputError, match="row numbers or document ids"):
            corpus.select(mask)
        for unambiguous_mask in (mask.to_numpy(), corpus.meta["word"][::-1] == "oak"):
            assert corpus.select(unambiguous_mask).texts.tolist() == ["oak"]


def test_duplicate_ids_in_an_update_are_rejected_with_a_remedy():
    with pytest.raises(zoo.InputError, match="id '0' occurs more than once.*pass it as a list"):
        join_ids([pd.RangeIndex(4), pd.Index([0, 2])])
