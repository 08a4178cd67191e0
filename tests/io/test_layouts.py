"""Text exports whose rows must not be merged, shifted or invented."""

import json

import numpy as np
import pandas as pd
import pytest

import zoo

TEXTS = ["oak elm", "cod eel", "fir yew"]
YEARS = [2001, 2002, 2003]
FRAME = pd.DataFrame({"text": TEXTS, "year": YEARS})
RECORDS = FRAME.to_dict("records")
CSV = "year,text\n2001,oak elm\n2002,cod eel\n2003,fir yew\n"


def dump_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


EQUIVALENT_FILES = {
    "directive.csv": "sep=;\n" + CSV.replace(",", ";"),
    "unusual_directive.txt": "sep=^\n" + CSV.replace(",", "^"),
    "comments.csv": "# columns: year, text\n# by me\n" + CSV.replace("2002", "# more\n2002"),
    "units.csv": CSV.replace("2001", "CE,\n2001"),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "total.csv": CSV + "Total,\n",
    "footnote.csv": CSV + "Source: a survey\n",
    "padded_footnote.csv": CSV + ",\nAll rights reserved,\nAsk before use,\n",
    "row_count.csv": CSV + "(3 rows)\n",
    "concatenated.csv": CSV.replace("2002", "\ufeffyear,text\n2002"),
    "pandas_index.csv": FRAME.to_csv(),
    "r_table.txt": '"year" "text"\n"1" 2001 "oak elm"\n"2" 2002 "cod eel"\n"3" 2003 "fir yew"\n',
    "r_unquoted.tsv": "year\ttext\n1\t2001\toak elm\n2\t2002\tcod eel\n3\t2003\tfir yew\n",
    **{
        f"{orient}.json": FRAME.to_json(orient=orient)
        for orient in ["columns", "index", "records", "split", "table"]
    },
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "rows.json": json.dumps([["text", "year"], *FRAME.to_numpy().tolist()]),
    "comments.jsonl": '# my "export", v2\n' + dump_lines(RECORDS) + "// end\n",
    "comments.txt": "# my export\n" + dump_lines(RECORDS),
    "mixed_case.jsonl": dump_lines(RECORDS).replace("text", "Text", 1),
    "wrapper.json": json.dumps({"name": "chat", "messages": RECORDS, "users": [{"id": 1}]}),
    "pages.jsonl": dump_lines(
        {"data": page, "includes": {"tweets": [{"text": "quoted"}]}}
        for page in (RECORDS[:2], RECORDS[2:])
    ),
    "listing.json": json.dumps({"data": {"children": [{"data": record} for record in RECORDS]}}),
    "tweets.js": "window.YTD.tweets.part0 = "
    + json.dumps([{"tweet": record} for record in RECORDS]),
    "spans.json": json.dumps(RECORDS).replace('"oak elm"', '["oak", {"type": "b", "text": "elm"}]'),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_layout_gives_the_rows_of_a_plain_table(read_content, tmp_path, name):
    corpus = read_content(EQUIVALENT_FILES[name], name)
    assert corpus.texts.tolist() == TEXTS
    assert corpus.meta.to_dict() == {"year": dict(enumerate(YEARS))}
    stream = zoo.stream(tmp_path / name)
    assert stream.vocab == corpus.vocab
    assert (stream.get_rows(0, len(stream)) != corpus.counts).nnz == 0


def test_skipped_footer_is_reported(read_content):
    assert "skipped: 2, such as 'Total'" in read_content(CSV + "Total,\n\nSource: me\n").dropped


def test_last_document_is_not_parsed_as_footer(read_content):
    assert len(read_content("text,year\noak,1\nelm,2\n\ncod and eel,\n")) == 3
    assert len(read_content("text,year\noak,1\nelm,2\nNote: it crashes,\n")) == 3
    assert read_content("word,doc,freq\noak,1,1\nelm,1,5\ntotal,2,3\n").vocab[-1] == "total"


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@pytest.mark.parametrize("header_count", [2, 3])
def test_qualtrics_header_rows_are_not_documents(tmp_path, suffix, header_count):
    names = ["EndDate", "Progress", "Q2"]
    headers = [
        ["End Date", "Progress", "Why, if at all?"],
        [f'{{"ImportId":"{n}"}}' for n in names],
    ]
    rows = [["2024-01-01", 50 + index, text] for index, text in enumerate(TEXTS)]
    frame, path = pd.DataFrame(headers[: header_count - 1] + rows, columns=names), tmp_path / "a"
    if suffix == ".xlsx":
        frame.to_excel(path.with_suffix(suffix), index=False)
    else:
        frame.to_csv(path.with_suffix(suffix), sep="\t" if suffix == ".tsv" else ",", index=False)
    for text in ("Q2", "Why, if at all?"):
        corpus = zoo.read(path.with_suffix(suffix), text=text)
        assert corpus.texts.tolist() == TEXTS
        assert corpus.meta["Progress"].tolist() == [50, 51, 52]


def test_surveymonkey_options_are_named_after_their_question(read_content):
    content = (
        "Respondent ID,Pets?,,Why?\n,Cat,Dog,Open-Ended Response\n11,Cat,,oak elm\n12,,Dog,cod\n"
    )
    corpus = read_content(content, text="Why?", id="Respondent ID")
    assert corpus.ids.tolist() == [11, 12]
    assert corpus.meta.columns.tolist() == ["Pets? - Cat", "Pets? - Dog"]


@pytest.mark.parametrize(
    "texts",
    [
        ['"Tall" oaks', "cod"],
        ['"oak', "elm", 'fir"', "yew"],
        ['"oak', "elm"],
        ['a 5" nail', '"never closed, ever'],
    ],
)
def test_quotation_marks_in_an_unquoted_tsv_are_text(read_content, texts):
    content = "id\ttext\n" + "".join(f"{index}\t{text}\n" for index, text in enumerate(texts))
    assert read_content(content, "a.tsv").texts.tolist() == texts


@pytest.mark.parametrize("columns", [["text"], ["text", "year"], ["year", "text"]])
def test_quoted_tsv_keeps_line_breaks_and_tabs(read_content, columns):
    frame = FRAME.assign(text=['"Tall" oaks', "cod\tand\neel", "fir\n\nand the yew"])[columns]
    corpus = read_content(frame.to_csv(sep="\t", index=False), "a.tsv")
    assert corpus.texts.tolist() == frame["text"].tolist()


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.txt"])
def test_unicode_line_separators_do_not_end_a_row(read_content, name):
    texts = ["oak\u2028elm\x85fir", "cod\u2029eel\x0c\x1eyew"]
    content = {
        "a.csv": "text\n" + "\n".join(texts),
        "a.jsonl": "\n".join(f'{{"text": "{text}"}}' for text in texts),
        "a.txt": "\n".join(texts),
    }[name]
    assert read_content(content, name).texts.tolist() == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'id,text,side\n1,"a\nb",x\n2,oak\nelm,y\n3,cod,z\n', "Line 4 has 2 cells, but"),
        ("a.csv", "id,text\n1,oak\n2,cod\nand eel\n", "Line 4 has 1 cell, but"),
        ("a.csv", "id,text\n1,oak, elm\n2,cod, eel\n", "Line 2 has 3 cells"),
        ("a.tsv", 'id\ttext\tside\n1\t"oak\tx\n2\telm\n3\tcod\tz\n', "Line 3 has 2 cells"),
        ("a.csv", "id,type,body\n1,text,oak\n2,text,elm\n", "columns are: id, type, body"),
        ("a.csv", "id,year,rating\n1,2001,5\n2,2002,4\n", "Name the column of text"),
        ("a.txt", "ham\toak elm\nspam\tcod eel\nham\tfir\n", "Name the column of text"),
        ("a.txt", "id\tside\tbody\nd1\tx\toak elm\nd2\tx\tcod eel\n", "are: id, side, body"),
        ("a.jsonl", "my export\n" + dump_lines(RECORDS), "not valid JSON or JSON Lines.*line 1"),
        ("a.json", json.dumps({"train": RECORDS, "test": RECORDS}), "records: train, test"),
        ("a.json", '{"posts": [{"body": "oak", "n": 1}]}', "columns are: body, n"),
        ("a.json", FRAME.to_json(orient="values"), "columns are: 0, 1"),
        ("a.txt", "% mine\n@article{a1,\n  title = {Oaks},\n}\n", "BibTeX export"),
        ("a.txt", "%0 Journal Article\n%T Oaks\n", "EndNote export"),
        ("a.txt", "Scopus\nEXPORT DATE: 1 May 2024\n\nOaks\n", "Scopus plain-text export"),
        ("a.txt", "TY  - JOUR\nAB  - oak\nER  - \nTY  - JOUR\nAB  - elm", "2 records but ends 1"),
        ("a.txt", '<?xml version="1.0"?>\n<a>oak</a>\n', "XML"),
        ("a.docx", "PK", r"\.docx format is not supported"),
        ("a.csv", ",oak,elm\na,0.5,0\nb,0,1\n", "integers"),
    ],
)
def test_ambiguous_layout_raises_input_error(read_content, name, content, message):
    with pytest.raises(zoo.InputError, match=message):
        read_content(content, name)


def test_nested_json_keys_become_dotted_columns(read_content):
    records = [{"post": {"body": text}, "user": {"stats": {"n": 4}}} for text in TEXTS]
    corpus = read_content(dump_lines(records), "a.jsonl", text="post.body")
    assert corpus.texts.tolist() == TEXTS
    assert corpus.meta["user.stats.n"].tolist() == [4, 4, 4]


def test_nested_replies_are_not_parsed_as_records(read_content):
    records = [{"text": "oak", "replies": RECORDS}, {"replies": RECORDS}]
    assert read_content(dump_lines(records), "a.jsonl").texts.tolist() == ["oak", ""]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", None])
def test_saved_pandas_index_gives_the_ids(read_content, orient):
    frame = FRAME.set_axis(["c", "a", "b"])
    content, name = (
        (frame.to_json(orient=orient), "a.json") if orient else (frame.to_csv(), "a.csv")
    )
    assert read_content(content, name).meta["year"].to_dict() == frame["year"].to_dict()


def test_metadata_is_joined_on_row_names_or_index(read_content, tmp_path):
    content = FRAME.set_axis(["c", "a", "b"]).to_csv()
    (tmp_path / "meta.csv").write_text(",y\na,1\nb,2\nc,3\n")
    assert read_content(content, meta=tmp_path / "meta.csv").meta["y"].tolist() == [3, 1, 2]
    metadata = pd.DataFrame({"y": [3, 1, 2]}, index=[2, 0, 1])
    assert zoo.read(FRAME, meta=metadata).meta["y"].tolist() == [1, 2, 3]
    assert zoo.read(FRAME[::-1], meta=metadata.sort_index()).meta["y"].tolist() == [3, 2, 1]
    with pytest.raises(zoo.InputError, match="no row for document a"):
        read_content(content, meta=metadata)


@pytest.mark.parametrize("separator", ["\t", " "])
def test_mallet_ids_and_labels_are_not_words(read_content, separator):
    rows = zip(["d1", "d2", "d10"], ["tree", "fish", "tree"], TEXTS, strict=True)
    corpus = read_content("".join(separator.join(row) + "\n" for row in rows), "a.txt")
    assert corpus.texts.tolist() == TEXTS
    assert corpus.meta["label"].to_dict() == {"d1": "tree", "d2": "fish", "d10": "tree"}


BIBLIOGRAPHIES = {
    "web_of_science": "\ufeffFN Clarivate Analytics Web of Science\nVR 1.0\nPT J\nAU Ash, A\n"
    "   Birch, B\nAB oak\n   elm\nER\n\nPT J\nAB cod eel\nER\n\nEF",
    "ris": "Provider: a library\n\nTY  - JOUR\nAU  - Ash, A\nAU  - Birch, B\nAB  - oak\n"
    "AB  - elm\nER  - \n\nTY  - BOOK\nN2  - cod\neel\nER  -",
    "medline": "PMID- 1\nAU  - Ash, A\nAB  - oak\n      elm\nAU  - Birch, B\n\n"
    "PMID- 2\nAB  - cod eel",
}


@pytest.mark.parametrize("format_name", BIBLIOGRAPHIES)
def test_tagged_export_has_one_document_per_reference(read_content, format_name):
    corpus = read_content(BIBLIOGRAPHIES[format_name], "savedrecs.txt")
    assert corpus.texts.tolist() == TEXTS[:2]
    assert corpus.meta["AU"][0] == "Ash, A; Birch, B"


def test_web_of_science_tab_delimited_export(read_content):
    content = 'PT\tTI\tAB\tPY\nJ\t"Oaks\toak elm\t2001\t\nJ\tCod"\tcod eel\t2002\t\n'
    corpus = read_content(content, "savedrecs.txt", text="AB")
    assert corpus.texts.tolist() == TEXTS[:2]
    assert corpus.meta["PY"].tolist() == YEARS[:2]
    with pytest.raises(zoo.InputError, match="PT, TI, AB, PY"):
        read_content(content, "savedrecs.txt")


DOCUMENT_TERM_FILES = {
    "write_csv.csv": '"","elm","text","oak"\n"x.txt",0,2,1\n"y.txt",3,0,0\n',
    "write_table.txt": '"elm" "text" "oak"\n"x.txt" 0 2 1\n"y.txt" 3 0 0\n',
    "unquoted.txt": "elm text oak\nx.txt 0 2 1\ny.txt 3 0 0\n",
    "write_table.tsv": "elm\ttext\toak\nx.txt\t0\t2\t1\ny.txt\t3\t0\t0\n",
    "quanteda.csv": "doc_id,elm,text,oak\nx.txt,0,2,1\ny.txt,3,0,0\n",
    "numbered.csv": '"","doc_id","elm","text","oak"\n"1","x.txt",0,2,1\n"2","y.txt",3,0,0\n',
    "pivot.csv": "doc;elm;text;oak\nx.txt;;2;1\ny.txt;3;0;\nTotal;3;2;1\n",
    "transposed.csv": ",x.txt,y.txt\nelm,0,3\ntext,2,0\noak,1,0\n",
}


@pytest.mark.parametrize("name", DOCUMENT_TERM_FILES)
def test_document_term_table_keeps_ids_and_vocabulary(read_content, tmp_path, name):
    corpus = read_content(DOCUMENT_TERM_FILES[name], name)
    assert zoo.stream(tmp_path / name).ids.equals(corpus.ids)
    assert corpus.ids.tolist() == ["x.txt", "y.txt"]
    assert corpus.vocab == ["elm", "text", "oak"]
    assert corpus.counts.toarray().tolist() == [[0, 2, 1], [3, 0, 0]]


def test_document_term_header_longer_than_the_sample(read_content):
    words = [f"{'w' * 200}{index}" for index in range(1200)]
    frame = pd.DataFrame(np.eye(3, 1200, dtype=int), ["a", "b", "c"], words)
    for corpus in (read_content(frame.to_csv(index_label=False)), zoo.read(frame)):
        assert corpus.vocab == words and corpus.ids.tolist() == ["a", "b", "c"]
        np.testing.assert_array_equal(corpus.counts.toarray(), frame)
