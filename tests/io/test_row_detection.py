"""Detection of headers, units, footers and MALLET's layout must not drop or invent documents."""

import json

import pytest

import zoo

UNPUNCTUATED_LINES = [f"tide report {'x' * length}" for length in range(1, 29)]


@pytest.mark.parametrize(
    "lines",
    [
        ["oak &amp; elm", "cod &gt; eel"],
        ["oak&amp;elm", "cod&gt;eel"],
        ["Well, oak", "Yes, cod are late", "No, fir is cut"],
        [*UNPUNCTUATED_LINES, "some 1,000 oaks", "or 2,000 elms", "a,b,c"],
        ["Post", "Radio", "Text", "A visit would be better", "oak"],
        ["Post", "Text", "oak"],
        ["We sell maps, text, and film", "cod are late", "fir is cut"],
        ["R1 The oak fell", "R2 The cod swam", "R3 Eels hide"],
        ["R1 I like oak", "R2 I like cod", "R3 I like fir"],
        ["r1 the oak fell", "r2 the cod swam", "r3 eels hide", "r4 firs grow"],
    ],
)
def test_prose_has_one_document_per_line(read_content, lines):
    assert read_content("\n".join(lines), "a.txt").texts.tolist() == lines


def test_entities_and_urls_in_prose_are_stripped(read_content):
    content = "oak &amp; elm https://example.org/Qx7\ncod &lt; eel http://example.org/a?b=c\n"
    assert read_content(content, "a.txt").vocab == ["cod", "eel", "elm", "oak"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "user,via,body\nann,post,oak\nbob,text,elm\ncid,fax,cod\n", "are: user, via"),
        (
            "a.csv",
            "at,type,body\n2020-01-01T10:00Z,text,oak\n2020-01-02T10:00Z,link,elm",
            "are: at",
        ),
        ("a.csv", "channel\npost\ntext\nfax\n", "are: channel"),
        ("a.txt", "id, body\n1, oak\n2, elm\n", "are: id, body"),
        ("a.txt", "1\tTall oak\tThe oak fell\n2\tOld cod\tThe cod swam\n", "Name the column"),
        ("a.csv", "text,year\noak,1\nelm,2\nfir,3\n\ncod is late\neel hides\n", "Line 6 has 1"),
        ("a.csv", "text,y\noak,1\nelm,2\nNote: cod are late\n", "Line 4 has 1"),
        ("a.csv", "text,party\n# 1 is oak\nelm,a\nfir,b\n", "Line 2 has 1"),
        ("a.csv", "id,age,score,pets\n1,31,4,0\n2,42,5,2\n3,53,1,1\n", "Name the column"),
        ("a.csv", "text,text\noak,elm\n", "Two columns are named 'text'"),
    ],
)
def test_ambiguous_rows_raise_input_error(read_content, name, content, message):
    with pytest.raises(zoo.InputError, match=message):
        read_content(content, name)


@pytest.mark.parametrize(
    "content",
    [
        "title,text\nOak up,oak\nElm down,elm\n\nFir is steady,\n",
        "firm,text,year\nEsso,oak,2001\nAral,elm,2002\nTotal,,2003\n",
        "text,likes,party\noak,1,a\nelm,2,b\nTotal,7,\n",
        "text,y\noak,1\nelm,2\nAverage,3\n",
        *(
            f"text,score\n{row}\noak,30\nelm,40\n"
            for row in ["[removed],None", "[deleted],unknown", ",-", ",refused", "(sigh),#N/A"]
        ),
        "text,score\n[News] fir fell [video],None\noak,30\nelm,40\n",
    ],
)
def test_data_row_is_not_skipped(read_content, content):
    assert len(read_content(content)) == 3


@pytest.mark.parametrize(
    "content",
    [
        "StartDate,EndDate,text\nBeginn,Ende,Warum?\n2024-03-01,2024-03-01,oak\n"
        "2024-03-02,2024-03-02,elm\n",
        "Duration,text,Q2\nDuration,Why?,Your age\n30,oak,40\n35,elm,41\n",
        "Respondent ID,Collector ID,text\n,,Offene Antwort\n1,2,oak\n3,2,elm\n",
        "id,text\n--,----\n1,oak\n2,elm\n",
        "| id | text |\n|---|:---|\n| 1 | oak |\n| 2 | elm |\n",
        " id | text\n----+------\n  1 | oak\n  2 | elm\n(2 rows)\n",
        "side;text;n\na;oak;3,5\nb;elm;1.000,5\nGesamtergebnis;;1.004\n",
        "side,text,n\na,oak,3\nb,elm,4\nQuelle: Amt,,\n",
        "text,y\noak,1\nelm,2\n\nMean,1.5\n",
        "text,y\noak,1\nelm,2\nAverage,1.5\n",
        "text,mass\n(text),kg\noak,1\nelm,2\n",
        'id, text, party\n1, "oak", "a, b"\n2, "elm", "c"\n',
        "text\tyear\na\toak\t2001\nb\telm\t2002\n",
        "text,Other,Other\noak,a,b\nelm,c,d\n",
        "Author,Ann\nid,text\n1,oak\n2,elm\n",
        "Survey, first wave\nside,text\na,oak\nb,elm\n",
    ],
)
def test_only_data_rows_become_documents(read_content, content):
    assert [text.strip() for text in read_content(content).texts] == ["oak", "elm"]


def test_title_is_reported(read_content):
    assert "skipped: 1, such as 'My trees'" in read_content("My trees\nid,text\n1,oak\n").dropped


def test_json_paragraphs_are_joined_in_named_text_column(read_content):
    content = json.dumps([{"body": ["oak\nelm", "\tcod"]}, {"body": ["fir"]}])
    assert read_content(content, "a.json", text="body").vocab == ["cod", "elm", "fir", "oak"]


def test_json_wrapper_with_text_key_gives_nested_records(read_content):
    content = json.dumps({"text": "my export", "messages": [{"text": "oak"}, {"text": "elm"}]})
    corpus = read_content(content, "a.json")
    assert corpus.texts.tolist() == ["oak", "elm"]
    assert "'messages'" in corpus.dropped
