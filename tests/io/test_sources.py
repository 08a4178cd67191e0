"""Workbooks, Parquet, directories, lines, and other libraries' objects."""

from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

import zoo

TEXTS = ["oak elm oak", "", "cod eel"]
IDS, DATES = ["007", "008", "010"], [date(2001, 2, 3), None, date(2003, 1, 1)]
FRAME = pd.DataFrame({"id": IDS, "date": DATES, "year": [2001, None, 2003], "text": TEXTS})


def assert_sample_counts(corpus):
    assert corpus.in_vocabulary(["cod", "eel", "elm", "oak"]).counts.toarray().tolist() == [
        [0, 0, 1, 2],
        [0, 0, 0, 0],
        [1, 1, 0, 0],
    ]
    assert len(corpus.vocab) == 4


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.json", "a.tsv"])
def test_table_format_matches_csv(tmp_path, name):
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    FRAME.to_excel(tmp_path / "a.xlsx", index=False)
    FRAME.set_index("id").to_parquet(tmp_path / "a.parquet")
    FRAME.assign(date=["2001-02-03", None, "2003-01-01"]).to_json(
        tmp_path / "a.json", orient="records"
    )
    FRAME.to_csv(tmp_path / "a.tsv", sep="\t", index=False)
    corpus = zoo.read(tmp_path / name, id="id")
    assert_sample_counts(corpus)
    assert corpus.ids.tolist() == IDS
    pd.testing.assert_frame_equal(corpus.meta, zoo.read(tmp_path / "a.csv", id="id").meta)


def test_workbook_with_title_offset_and_zero_padded_ids(tmp_path):
    rows = [
        ["My articles"],
        [],
        [None, "ID", "Body"],
        *([None, int(id), text] for id, text in zip(IDS, TEXTS, strict=True)),
    ]
    workbook = openpyxl.load_workbook(
        write_workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=rows)
    )
    for cell in workbook["data"]["B"]:
        cell.number_format = "000"
    workbook.save(tmp_path / "a.xlsx")
    corpus = zoo.read(tmp_path / "a.xlsx", text="body", id="id")
    assert_sample_counts(corpus)
    assert corpus.ids.tolist() == IDS and corpus.meta.shape == (3, 0)


def test_two_sheets_of_text_are_ambiguous(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", old=[["text"], ["oak"]], new=[["text"], ["cod"]])
    with pytest.raises(zoo.InputError, match="old, new.*--sheet"):
        zoo.read(path)
    assert zoo.read(path, sheet="New").vocab == ["cod"]


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.ods", "a.dta", "a.sav", "a.parquet"])
def test_corrupt_binary_file_error_names_path(tmp_path, name):
    (tmp_path / name).write_text("text\noak\n")
    with pytest.raises(zoo.InputError, match=name):
        zoo.read(tmp_path / name)


def test_file_above_size_limit_raises(tmp_path):
    with open(tmp_path / "a.csv", "wb") as file:
        file.truncate(2_000_000_001)
    with pytest.raises(zoo.InputError, match="limit of 2 GB"):
        zoo.read(tmp_path / "a.csv")


def test_directory_uses_paths_as_ids_and_reports_skipped_files(tmp_path):
    (directory := tmp_path / "texts" / "sea").mkdir(parents=True)
    for name, text in zip(["../007.txt", "../8.TXT", "1.md"], TEXTS, strict=True):
        (directory / name).write_text(text, "utf-8-sig")
    (directory / "a.pdf").touch()
    (directory / ".hidden").write_text("yak")
    (meta := tmp_path / "meta.csv").write_text("File,y\nsea/1.md,3\n007.txt,1\n8.TXT,2\n")
    corpus = zoo.read(directory.parent, meta=meta)
    assert_sample_counts(corpus)
    assert corpus.meta["y"].to_dict() == {"007.txt": 1, "8.TXT": 2, "sea/1.md": 3}
    assert "sea/a.pdf" in corpus.dropped
    meta.write_text("y\n3\n1\n2\n")
    with pytest.raises(zoo.InputError, match="no column 'file'"):
        zoo.read(directory.parent, meta=meta)


def test_txt_file_is_read_as_lines_unless_delimited(tmp_path):
    (path := tmp_path / "a.txt").write_text('oak, "elm\r\n\r\nfir, text, cod\r\neel\r\n')
    assert zoo.read(path).lengths.tolist() == [2, 3, 1]
    path.write_text("oak,elm\ncod,eel\n")
    with pytest.raises(zoo.InputError, match="--text.*--lines"):
        zoo.read(path)
    assert zoo.read(path, lines=True).lengths.tolist() == [2, 2]


def test_dataframe_keeps_index_and_dtypes_without_mutation():
    frame = FRAME.assign(text=["oak elm oak", None, "cod eel"]).set_index("id")
    corpus = zoo.read(frame)
    assert_sample_counts(corpus)
    pd.testing.assert_frame_equal(corpus.meta, frame.drop(columns="text"))
    assert zoo.read(FRAME, id="id").ids.tolist() == IDS


def test_any_index_gives_ids_that_can_be_saved(tmp_path):
    corpus = zoo.read(FRAME.set_index(["id", "year"]))
    zoo.LDA(k=2).fit(corpus, "cvb0", verbose=False).save(tmp_path / "fit.nc")
    assert zoo.load(tmp_path / "fit.nc").proportions.index[0] == "('007', 2001.0)"
    assert zoo.read(pd.concat([FRAME, FRAME])).ids.tolist() == list(range(6))


def test_token_gensim_and_sklearn_inputs_give_same_counts(tmp_path):
    token_lists, vectorizer = [text.split() for text in TEXTS], CountVectorizer()
    dictionary = {0: "elm", 1: "oak", 2: "cod", 3: "eel"}
    bags = [[(0, 1), (1, 2)], [], [(2, 1), (3, 1)]]
    assert_sample_counts(zoo.Corpus.from_tokens(token_lists))
    assert_sample_counts(zoo.Corpus.from_gensim(bags, dictionary))
    assert_sample_counts(
        zoo.Corpus.from_counts(vectorizer.fit_transform(TEXTS), vectorizer.vocabulary_)
    )
    (tmp_path / "a.mm").write_text(  # gensim pads the line of sizes, which it writes last
        f"%%MatrixMarket matrix coordinate real general\n{'3 4 4':<50}\n"
        "1 1 1\n1 2 2\n3 3 1\n3 4 1\n"
    )
    (tmp_path / "vocab").write_text("\n".join(dictionary[column] for column in range(4)))
    assert_sample_counts(zoo.read(tmp_path / "a.mm", vocab=tmp_path / "vocab"))


def test_term_document_matrix_is_transposed_to_match_vocabulary(tmp_path):
    (tmp_path / "a.mtx").write_text("%%MatrixMarket matrix array integer general\n2 1\n4\n5\n")
    (tmp_path / "vocab").write_text("oak\nelm")
    corpus = zoo.read(tmp_path / "a.mtx", vocab=tmp_path / "vocab")
    np.testing.assert_array_equal(corpus.counts.toarray(), [[4, 5]])
