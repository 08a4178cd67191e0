"""Count formats, delimited tables, metadata joins and invalid input."""

import gzip
import json

import pytest

import zoo

COUNTS = [[2, 0, 1], [0, 0, 0], [0, 1, 0]]
STAN_DATA = {
    "K": 2,
    "V": 3,
    "M": 3,
    "N": 4,
    "w": [1, 1, 3, 2],
    "doc": [1, 1, 1, 3],
    "beta": [1, 1, 1],
}
MATRIX_MARKET_HEADER = "%%MatrixMarket matrix coordinate real general\n% a comment\n"
COUNT_FILES = {
    "matrix market": f"{MATRIX_MARKET_HEADER}3 3 3\n1 1 2\n1 3 1\n3 2 1\n",
    "ldac": "2 0:2 2:1\n0\n1 1:1\n",
    "ldac with blank lines": "\r\n2 0:2 2:1\r\n0\r\n\r\n1 1:1\r\n\r\n",
    "uci": "3\n3\n3\n1 1 2\n1 3 1\n3 2 1\n",
    "json": json.dumps(STAN_DATA),
    "tokens": "Doc,Word\n1,1\n1,1\n1,3\n3,2\n",
    "counted": "doc\tword\tfreq\n1\t1\t2\n1\t3\t1\n3\t2\t1\n",
    "from zero": "doc,word,count\n0,0,2\n0,2,1\n2,1,1\n",
    "spelt words": "DOC;WORD;FREQ\n1;elm;2\n1;oak;1\n3;null;1\n",
}
REFERENCE_CSV = 'id,year,text\n007,2001,"oak, elm"\n008,,\n009,2003,"cod\neel"\n'
TABLE_VARIANTS = {
    "semicolons": 'id;year;text\n007;2001;oak, elm\n008;;\n009;2003;"cod\neel"\n',
    "tabs": "id\tyear\ttext\n007\t2001\toak, elm\n008\t\t\n009\t2003\tcod eel\n",
    "mark and CRLF": "\ufeff" + REFERENCE_CSV.replace("\n", "\r\n"),
    "blank rows": "\n" + REFERENCE_CSV.replace("\n008", "\n\n,,\n008") + ",,\n",
    "title": "My speeches\n\n" + REFERENCE_CSV,
    "joined files": REFERENCE_CSV.replace("\n008", "\nid,year,text\n008"),
    "padded title": "Text,,\n,,\n" + REFERENCE_CSV,
    "header case": REFERENCE_CSV.replace("id,year,text", "ID,year, Text "),
    "json lines": '{"id": "007", "year": 2001, "Text": "oak, elm"}\n\n{"id": "008", "Text": null}\n'
    '{"id": "009", "year": 2003, "Text": "cod eel \\ud83d"}\n',
    "trailing separators": "id,year,text,\n007,2001,oak elm,\n008,,,\n009,2003,cod eel,\n",
}


@pytest.fixture
def write_file(tmp_path):
    def write_file(content, name="data.txt"):
        encoded = content if isinstance(content, bytes) else content.encode()
        (tmp_path / name).write_bytes(gzip.compress(encoded) if name.endswith(".gz") else encoded)
        return tmp_path / name

    return write_file


@pytest.mark.parametrize("name", ["data", "data.gz"])
@pytest.mark.parametrize("variant", COUNT_FILES)
def test_every_count_format_gives_the_same_corpus(write_file, variant, name):
    corpus = zoo.read(
        write_file(COUNT_FILES[variant], name), vocab=write_file("elm\nnull\noak\n", "vocab")
    )
    assert corpus.counts.toarray().tolist() == COUNTS
    assert corpus.vocab == ["elm", "null", "oak"]
    assert corpus.meta.shape == (3, 0)


@pytest.mark.parametrize("variant", TABLE_VARIANTS)
def test_table_variant_matches_reference_csv(write_file, variant):
    corpus = zoo.read(write_file(TABLE_VARIANTS[variant]), text="text", id="id")
    expected = zoo.read(write_file(REFERENCE_CSV), text="text", id="id")
    assert expected.ids.tolist() == ["007", "008", "009"]
    assert expected.meta["year"].dropna().tolist() == [2001, 2003]
    assert corpus.vocab == expected.vocab == ["cod", "eel", "elm", "oak"]
    assert (corpus.counts != expected.counts).nnz == 0
    assert corpus.meta.equals(expected.meta)


def test_single_column_csv_skips_title(write_file):
    corpus = zoo.read(write_file('Notes\ntext\n"oak, elm"\ncod; eel\n', "data.csv"))
    assert corpus.lengths.tolist() == [2, 2]


@pytest.mark.parametrize("keys", [(2, 0, 1), (3, 1, 2)])
def test_metadata_is_joined_on_its_doc_column(write_file, keys):
    meta = write_file("Ratings\nDoc;y;name\n{};30;c\n{};10;a\n{};20;b\n".format(*keys), "meta.csv")
    corpus = zoo.read(write_file(COUNT_FILES["ldac"]), meta=meta, id="name")
    assert corpus.meta["y"].to_dict() == {"a": 10, "b": 20, "c": 30}


def test_metadata_is_joined_to_text_by_id(write_file):
    meta = write_file("id,y\n009,3\n007,1\n008,2\n", "meta.csv")
    assert zoo.read(write_file(REFERENCE_CSV), meta=meta, id="id").meta["y"].tolist() == [1, 2, 3]


def test_non_utf8_file_requires_encoding(write_file):
    path = write_file("text\ncafé\n".encode("cp1252"))
    with pytest.raises(zoo.InputError, match="--encoding"):
        zoo.read(path)
    assert zoo.read(path, encoding="cp1252").vocab == ["café"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("2 0:1\n", {}, "Line 1 declares 2 words but lists 1"),
        ("1 0:1\noops\n", {}, "Line 2 is not LDA-C"),
        ("1 0:0.5\n", {}, "holds 0.5"),
        ("1 999999999999:1\n", {}, "more than the limit"),
        ("2\n1000000000\n1\n1 1 1\n", {}, "more than the limit"),
        ("2\n2\n2\n1 1 1\n", {}, "declares 2 rows"),
        ("2\n2\n1\n1 3 1\n", {}, "Word number 3 is not one of the 2"),
        ('{"w": [1]}', {}, "needs the lists"),
        ('{"w": [1], ', {}, "line 1"),
        ('{"text": "oak"}\n{"text": elm}\n', {}, "line 2"),
        ('{"text": "oak"}\n7\n', {}, "Record 2"),
        (f"{MATRIX_MARKET_HEADER}2 1000000000 1\n1 1 1\n", {}, "more than the limit"),
        (f"{MATRIX_MARKET_HEADER}2 2 1000000000\n1 1 1\n", {}, "far fewer follow"),
        (f"{MATRIX_MARKET_HEADER}2 2 2\n1 1 1\n", {}, "Truncated"),
        (f"{MATRIX_MARKET_HEADER}2 2 1\n1 2 0.37\n", {}, "row 0, column 1 .* 0.37"),
        ("1 0:1\n", {"phrases": True}, "phrases applies to raw text"),
        ("text\noak\n", {"phrase": True}, "no option 'phrase'"),
        ("text\noak\n".encode("utf-16-le"), {}, "--encoding"),
        ("doc,word,freq\n1,a,many\n", {}, "'many' in data row 1"),
        ("doc,word,weight\n1,a,2\n", {}, "whether column 'weight'"),
        ("id,body\n1,oak\n", {}, "--text .* id, body"),
        ("id,body\n1,oak\n", {"text": "txt"}, "no column 'txt'"),
        ("id,text\n", {}, "no rows"),
        ("id,text\n1,oak, elm\n2,cod\n3,eel\n", {}, "Line 2 has 3 cells"),
        ('id,text\n1,"oak\n2,cod\n', {}, "quotes in the row from line 2"),
        ("id,text\n1,oak\n1,cod\n", {"id": "id"}, "'1' twice"),
    ],
)
def test_invalid_file_raises_input_error(write_file, content, options, message):
    with pytest.raises(zoo.InputError, match=message):
        zoo.read(write_file(content), **options)


def test_metadata_with_missing_id_raises(write_file):
    with pytest.raises(zoo.InputError, match="no row for document 2"):
        zoo.read(
            write_file(COUNT_FILES["ldac"]), meta=write_file("doc,y\n0,1\n1,1\n5,1\n", "meta.csv")
        )
