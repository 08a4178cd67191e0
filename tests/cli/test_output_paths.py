"""Outputs whose path is an edited export, a saved fit, a missing directory or invalid."""

import argparse
import csv
import io

import pandas as pd
import pytest

import zoo
from tests.cli.test_outputs import CORPUS, TEXTS, get_fit
from tests.corpora import BIRDS
from zoo.cli.output_checks import check_outputs
from zoo.fit import main


@pytest.mark.parametrize(
    "options", [{}, {"quoting": csv.QUOTE_NONNUMERIC}, {"lineterminator": "\r"}], ids=str
)
def test_resaved_tables_are_replaced_or_deleted(tmp_path, options):
    zoo.export(get_fit("dmr"), CORPUS, tmp_path)
    for path in tmp_path.iterdir():
        pd.read_csv(path).to_csv(path, index=False, **options)
    zoo.export(get_fit().named({0: "Trade"}), CORPUS, tmp_path)
    assert not (tmp_path / "effects.csv").exists()
    assert pd.read_csv(tmp_path / "topics.csv")["name"][0] == "Trade"


def test_table_with_an_additional_column_is_not_replaced(tmp_path):
    zoo.export(get_fit(), CORPUS, tmp_path)
    pd.read_csv(path := tmp_path / "topics.csv").assign(comment="x").to_csv(path, index=False)
    with pytest.raises(zoo.InputError, match="not an earlier output"):
        zoo.export(get_fit(), CORPUS, tmp_path)


@pytest.mark.slow
def test_html_output_does_not_replace_a_saved_fit(tmp_path):
    get_fit().save(path := tmp_path / "fit.nc")
    expected_bytes = path.read_bytes()
    for write in (
        lambda: zoo.write_report(zoo.load(path), CORPUS, path),
        lambda: zoo.write_ldavis(get_fit(), path),
        lambda: check_outputs(argparse.Namespace(report=str(path))),
    ):
        with pytest.raises(zoo.InputError, match="it is a saved fit"):
            write()
    assert path.read_bytes() == expected_bytes


@pytest.mark.parametrize("export_directory", ["run", "run/tables"])
def test_out_can_be_in_a_directory_that_export_creates(tmp_path, export_directory):
    (data := tmp_path / "data.csv").write_text("\n".join(["text", *TEXTS]))
    outputs = ["--out", tmp_path / "run/fit.nc", "--export", tmp_path / export_directory]
    assert main(["lda", "-k", "2", "--cvb0", "--quiet", *map(str, ["--data", data, *outputs])]) == 0
    assert len(zoo.load(tmp_path / "run/fit.nc").proportions) == len(TEXTS)
    assert (tmp_path / export_directory / "topics.csv").is_file()


@pytest.mark.filterwarnings("ignore:The reference documents lack")
def test_export_after_update_uses_the_ids_of_the_updated_fit(tmp_path):
    get_fit().save(path := tmp_path / "fit.nc")
    (data := tmp_path / "new.csv").write_text(f"text\n{BIRDS} oak\n{BIRDS} cod\n")
    flags = ["--update", path, "--data", data, "--out", path, "--export", tmp_path / "tables"]
    assert main(["lda", "--quiet", *map(str, flags)]) == 0
    table = pd.read_csv(tmp_path / "tables/proportions.csv")
    actual = table.pivot(index="id", columns="topic", values="proportion")
    assert actual.index.tolist() == [len(TEXTS), len(TEXTS) + 1]
    assert actual.to_numpy() == pytest.approx(zoo.load(path).proportions.to_numpy()[-2:])


def test_directory_name_that_is_too_long_raises_zoo_error(tmp_path):
    with pytest.raises(zoo.ZooError, match="too long"):
        zoo.export(get_fit(), CORPUS, tmp_path / ("x" * 300))


def test_save_rejects_a_directory_path_and_a_file_object(tmp_path):
    with pytest.raises(zoo.InputError, match="directory"):
        get_fit().save(f"{tmp_path}/new/")
    with pytest.raises(zoo.InputError, match="BytesIO"):
        get_fit().save(io.BytesIO())
    assert not list(tmp_path.iterdir())
