import json

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.corpora import FISH, TREES

LISTS = [["oil", "gas"], ["gas"], [], ["read later", "oil"]]
EXPECTED = {"gas": [1, 1, 0, 0], "oil": [1, 0, 0, 1], "read later": [0, 0, 0, 1]}
TEXTS = [TREES, FISH] * 2


@pytest.mark.parametrize("serialize", ["|".join, "; ".join, ", ".join, json.dumps, str])
def test_every_label_list_format_gives_the_same_counts(serialize, tmp_path):
    pd.DataFrame({"text": TEXTS, "Tags": map(serialize, LISTS)}).to_csv(
        tmp_path / "a.csv", index=False
    )
    assert zoo.read(tmp_path / "a.csv").labels("tags").to_dict("list") == EXPECTED


def test_labels_are_read_from_lists(tmp_path):
    table = pd.DataFrame({"text": TEXTS, "tags": LISTS})
    table.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    table.to_parquet(tmp_path / "a.parquet")
    for source in (table, tmp_path / "a.jsonl", tmp_path / "a.parquet"):
        assert zoo.read(source).labels("tags").to_dict("list") == EXPECTED


def test_labels_are_case_insensitive_and_may_be_numbers():
    corpus = zoo.Corpus.from_texts(TEXTS, {"a": ["Oil", "oil", "oil|", None], "b": [1, 2, None, 1]})
    assert corpus.labels("a").to_dict("list") == {"oil": [1, 1, 1, 0]}
    assert corpus.labels("b").to_dict("list") == {"1": [1, 0, 0, 1], "2": [0, 1, 0, 0]}


@pytest.mark.parametrize(
    ("by", "text", "parts"),
    [
        (
            "sentence",
            'The U.S. Navy rose 5.2 pct. "Go." It did.',
            ["The U.S. Navy rose 5.2 pct.", '"Go."', "It did."],
        ),
        ("sentence", "猫 が 寝る。犬 が 走る！", ["猫 が 寝る。", "犬 が 走る！"]),
        ("paragraph", "oak\nelm\r\n \r\ncod", ["oak\nelm", "cod"]),
        ("line", "oak\nelm", ["oak", "elm"]),
    ],
)
def test_text_splits_into_instances_whose_counts_sum_to_the_documents(by, text, parts):
    corpus = zoo.Corpus.from_texts([text, "", text], min_docs=1, max_share=1).split(by)
    assert corpus.instances.corpus.texts.tolist() == [*parts, "", *parts]
    assert not (corpus.instances.membership @ corpus.instances.corpus.counts != corpus.counts).nnz


def test_rows_group_into_documents_and_keep_their_instances(tmp_path):
    rows = {"text": [TREES, FISH, FISH, "oak"], "story": ["b", "a", "b", "a"]}
    rows |= {"y": ["", "x", "z", "x"], "line": [1, 2, 3, 4]}
    pd.DataFrame(rows).to_csv(tmp_path / "a.csv", index=False)
    corpus = zoo.read(tmp_path / "a.csv", group="Story", min_docs=1, max_share=1)
    assert corpus.meta.to_dict() == {"y": {"b": "z", "a": "x"}}
    assert corpus.lengths.tolist() == [12, 7]
    last = corpus.select([1]).in_vocabulary(["oak", "cod"])
    assert last.instances.corpus.counts.toarray().tolist() == [[0, 2], [1, 0]]
    assert last.instances.corpus.meta["line"].tolist() == [2, 4]
    halved = last.instances.scale_counts_to(last.counts.minimum(1))
    np.testing.assert_array_equal(halved.toarray(), [[0, 1], [1, 0]])
    with pytest.raises(zoo.InputError, match="'y' is blank for document 0"):
        zoo.read(tmp_path / "a.csv", group="y")
