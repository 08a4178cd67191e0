"""The forms in which keywords are given."""

import json

import pandas as pd
import pytest

import zoo
from zoo.io.keywords import parse_keywords

EXPECTED = {"economy": ("tax", "job*", "total"), "war": ("army", "air force")}
LONG_ROWS = [(name, word) for name, words in EXPECTED.items() for word in words]
LONG_TABLE = pd.DataFrame(LONG_ROWS, columns=["Topic", "Keyword"])
WIDE_TABLE = pd.DataFrame({name: pd.Series(words) for name, words in EXPECTED.items()})
FILES = {
    "wide.csv": WIDE_TABLE.to_csv(index=False),
    "wide with row numbers.csv": WIDE_TABLE.to_csv(na_rep="NA"),
    "ragged.csv": "economy, war\ntax, army\njob*, air force\ntotal\n",
    "titled.csv": "\ufeffTitle;\r\n;\r\neconomy;war\r\ntax;army\r\njob*;air force\r\n\r\ntotal;",
    "directive.csv": "sep=|\n" + WIDE_TABLE.to_csv(index=False, sep="|"),
    "long.tsv": LONG_TABLE.to_csv(index=False, sep="\t"),
    "reordered.csv": LONG_TABLE.assign(source="me").iloc[:, ::-1].to_csv(),
    "merged cells.csv": "topic,word\neconomy,tax\n,job*\nEconomy,total\nwar,army\n,air force\n",
    "lists.csv": "topic;keywords\neconomy;tax, job*, total\nwar;army, air force\n",
    "rows.csv": "topic,keywords\neconomy,tax,job*,total\nwar,army,air force\n",
    "numbered.csv": "topic,word1,word2,word3\neconomy,tax,job*,total\nwar,army,air force,\n",
    "object.json": json.dumps(EXPECTED, indent=1),
    "records.json": LONG_TABLE.to_json(orient="records"),
    "records.jsonl": "\n".join(
        json.dumps({"topic": k, "keywords": v}) for k, v in EXPECTED.items()
    ),
    "lines.txt": "# comment\neconomy: tax, job*, total\n\nwar: army; air force\n",
    "lists.yaml": "---\neconomy:\n  - tax\n  - 'job*'\n  - total\nwar: [army, \"air force\"]\n",
}


@pytest.mark.parametrize("name", FILES)
def test_each_layout_gives_the_same_keywords(name, tmp_path):
    (path := tmp_path / name).write_text(FILES[name], "utf-8", newline="")
    assert parse_keywords(path) == EXPECTED


@pytest.mark.parametrize("table", [LONG_TABLE, WIDE_TABLE], ids=["long", "wide"])
def test_a_table_is_read_from_memory_and_from_binary_files(table, tmp_path):
    table.to_excel(tmp_path / "a.xlsx", index=False)
    table.to_parquet(tmp_path / "a.parquet")
    for value in table, tmp_path / "a.xlsx", str(tmp_path / "a.parquet"):
        assert parse_keywords(value) == EXPECTED


def test_keywords_may_equal_their_topics_names(tmp_path):
    (path := tmp_path / "a.csv").write_text("tax,war\ntax,war\njob,army\n")
    assert parse_keywords(path) == {"tax": ("tax", "job"), "war": ("war", "army")}


def test_a_mapping_accepts_any_collection_or_one_string():
    keywords = {"a": "tax, job*", " b ": {"y", "x"}, 7: iter(["z", " z", ""])}
    assert parse_keywords(keywords) == {"a": ("tax", "job*"), "b": ("x", "y"), "7": ("z",)}


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (["tax"], "must be a mapping"),
        ({}, "no topic"),
        ({"a": []}, "'a' has no keyword"),
        ({"a": [1]}, "list of strings"),
        ({"a": {"tax": 1}}, "list of strings"),
        ({" ": ["tax"]}, "needs a name"),
        ("missing.csv", "Cannot read missing.csv"),
    ],
)
def test_invalid_keywords_are_refused(value, cause):
    with pytest.raises(zoo.InputError, match=cause):
        zoo.LDA(keywords=value)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "economy,war\n", "header row, and keywords below"),
        ("a.csv", "economy,tax\neconomy,job\nwar,army\nwar,navy", "has no header"),
        ("a.csv", "economy,tax\nwar,army,navy\n", "'navy', but no topic name"),
        ("a.csv", "topic,keyword\n,tax\n", "needs a name"),
        ("a.csv", "topic,notes\neconomy,tax\n", "no keyword column"),
        ("a.json", '{"a": ["tax",]}', "line 1"),
        ("a.json", '{"a": {"b": ["tax"]}}', "list of strings"),
        ("a.json", '["tax"]', "a key for each topic"),
        ("a.yaml", "policy:\n  economy:\n    - tax\n", "'policy' has no keyword"),
    ],
)
def test_an_invalid_file_is_named_with_the_cause(name, content, cause, tmp_path):
    (path := tmp_path / name).write_text(content)
    with pytest.raises(zoo.InputError, match=f"{name}: .*{cause}"):
        parse_keywords(path)
