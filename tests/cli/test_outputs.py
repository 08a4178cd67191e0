"""No write loses data or precision."""

import argparse
import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simulate
import zoo
from tests.corpora import BIRDS, FISH, ROOT, TREES, run_command
from zoo.cli.output_checks import check_outputs
from zoo.core import files
from zoo.inference.selection import select_fastest_method
from zoo.io.spreadsheets import convert_to_records, format_csv, write_csv
from zoo.reporting.content import ReportContent
from zoo.reporting.figures import write_figures

TEXTS = [TREES, FISH, f"{TREES} cod", f"{FISH} oak"] * 2
CORPUS = zoo.Corpus.from_texts(TEXTS, {"x": [0.0, 1, 2, 3] * 2})
TABLE = pd.DataFrame({"value": [1]})


@cache
def get_fit(name="lda"):
    model = zoo.LDA(k=2) if name == "lda" else zoo.DMR(k=2, covariates="x")
    return model.fit(CORPUS, select_fastest_method(model).name, threads=1, verbose=False)


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.slow
def test_concurrent_update_commands_keep_both_batches(tmp_path):
    get_fit().save(path := tmp_path / "fit.nc")

    def run_update(word):
        (data := tmp_path / f"{word}.csv").write_text(f"text\n{BIRDS} {word}\n")
        return run_command("lda", "--data", data, "--update", path, "--out", path)

    with ThreadPoolExecutor(2) as pool:
        assert [result.returncode for result in pool.map(run_update, ["gnu", "yak"])] == [0, 0]
    assert len(zoo.load(path).proportions) == 10 and {"gnu", "yak"} <= set(zoo.load(path).vocab)


def test_saving_refuses_to_discard_another_update(tmp_path):
    get_fit().save(path := tmp_path / "fit.nc")
    loaded = zoo.load(path)
    first, second = (loaded.update([text], verbose=False) for text in ("gnu oak", "yak cod"))
    first.save(path)
    first.named({0: "renamed"}).save(path)
    for outdated in (second, loaded):
        with pytest.raises(zoo.InputError, match="would be lost"):
            outdated.save(path)
    assert "gnu" in zoo.load(path).vocab


@pytest.mark.parametrize("flag", ["out", "report", "export"])
@pytest.mark.parametrize("name", ["data/a.txt", "data/new", "alias/new", "hard", "soft", "linked"])
def test_an_output_inside_the_data_directory_is_refused(tmp_path, flag, name):
    (data := tmp_path / "data").mkdir()
    for path in (data / "a.txt", tmp_path / "linked"):
        path.write_text(TREES)
    (tmp_path / "alias").symlink_to(data)
    (tmp_path / "soft").symlink_to(data / "a.txt")
    (tmp_path / "hard").hardlink_to(data / "a.txt")
    (data / "b.txt").symlink_to(tmp_path / "linked")
    with pytest.raises(zoo.InputError, match="inside the --data directory|is a file"):
        check_outputs(argparse.Namespace(data=str(data), **{flag: str(tmp_path / name)}))


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_to_an_input_is_refused(tmp_path, link):
    (data := tmp_path / "a.csv").write_text(f"text\n{TREES}\n")
    link(alias := tmp_path / "alias", data)
    with pytest.raises(zoo.InputError, match="another option names that file"):
        check_outputs(argparse.Namespace(meta=str(data), out=str(alias)))
    files.protect_inputs(data)
    with pytest.raises(zoo.InputError, match="documents were read from"):
        get_fit().save(alias)


def test_read_only_files_and_directories_are_refused(tmp_path):
    (path := tmp_path / "words.csv").write_text("mine")
    path.chmod(0o444)
    (directory := tmp_path / "locked").mkdir(0o555)
    for write in (
        lambda: get_fit().save(path),
        lambda: get_fit().save(directory / "fit.nc"),
        lambda: zoo.export(get_fit(), CORPUS, tmp_path),
        lambda: zoo.export(get_fit(), CORPUS, directory / "tables"),
    ):
        with pytest.raises(zoo.InputError, match="read-only"):
            write()
    assert path.read_text() == "mine" and not list(directory.iterdir())


def test_a_fifo_is_written_to_or_refused_without_a_reader(tmp_path, monkeypatch):
    os.mkfifo(fifo := tmp_path / "fifo")
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(fifo.read_bytes)
        get_fit().save(fifo)
    (tmp_path / "fit.nc").write_bytes(received.result())
    assert zoo.load(tmp_path / "fit.nc").topics.equals(get_fit().topics)
    monkeypatch.setattr(files, "FIFO_TIMEOUT_SECONDS", 0.1)
    with pytest.raises(zoo.InputError, match="no process is reading"):
        write_csv(TABLE, fifo)
    assert fifo.is_fifo()


def test_a_terminal_device_is_written_to():
    controller, terminal = os.openpty()
    with open(controller, "rb", 0) as reader, open(terminal, "wb"):
        write_csv(TABLE, name := os.ttyname(terminal))
        assert b"value" in reader.read(100) and stat.S_ISCHR(os.stat(name).st_mode)


def test_redirected_standard_output_is_appended_to(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    code = (
        "import sys\nfrom zoo.core.files import replace_atomically\n"
        "with replace_atomically(sys.argv[1]) as path: path.write_text('table')\nprint('later')"
    )
    with log.open("a") as file:
        subprocess.run([sys.executable, "-c", code, log], stdout=file, cwd=ROOT, check=True)
    assert log.read_text() == "earlier\ntablelater\n"


def test_an_export_replaces_only_an_earlier_export(tmp_path):
    zoo.export(get_fit("dmr"), CORPUS, tmp_path)
    assert (tmp_path / "effects.csv").exists()
    unrelated_files = {"notes.txt": b"mine", "trends.csv": b"year,sales\n2001,3\n"}
    for name, content in unrelated_files.items():
        (tmp_path / name).write_bytes(content)
    zoo.export(get_fit(), CORPUS, tmp_path)
    remaining = read_directory(tmp_path)
    assert "effects.csv" not in remaining and unrelated_files.items() <= remaining.items()
    (tmp_path / "effects.csv").write_text("drug,effect\n")
    with pytest.raises(zoo.InputError, match="effects.csv: .* not an earlier output"):
        zoo.export(get_fit("dmr"), CORPUS, tmp_path)
    assert read_directory(tmp_path) == remaining | {"effects.csv": b"drug,effect\n"}


@pytest.mark.parametrize("method", ["write_bytes", "replace"])
def test_an_export_that_fails_midway_changes_nothing(tmp_path, monkeypatch, method):
    zoo.export(get_fit("dmr"), CORPUS, tmp_path)
    expected_files, original, calls = read_directory(tmp_path), getattr(Path, method), []

    def fail_on_fourth_call(*arguments):
        calls.append(arguments)
        if len(calls) == 4:
            raise OSError(28, "No space left on device")
        return original(*arguments)

    monkeypatch.setattr(Path, method, fail_on_fourth_call)
    with pytest.raises(zoo.ZooError, match="No space"):
        zoo.export(get_fit(), CORPUS, tmp_path)
    assert read_directory(tmp_path) == expected_files


@pytest.mark.slow
def test_figures_replace_only_earlier_figures(tmp_path):
    write_figures(ReportContent(get_fit("dmr"), CORPUS), tmp_path)
    assert (tmp_path / "effects.png").exists()
    zoo.plots.top_words(get_fit()).savefig(tmp_path / "shares.png")
    write_figures(ReportContent(get_fit(), CORPUS), tmp_path)
    assert set(read_directory(tmp_path)) == {"words.png", "map.png", "shares.png"}


def test_a_simulated_sample_replaces_only_an_earlier_sample(tmp_path):
    dmr, lda = (simulate.find_simulator(name).simulate(1, docs=20) for name in ("dmr", "lda"))
    dmr.write(tmp_path)
    (tmp_path / "links.csv").write_text("mine")
    lda.write(tmp_path)
    assert set(expected_files := read_directory(tmp_path)) == {*lda.list_file_names(), "links.csv"}
    (tmp_path / "vocab.txt").chmod(0o444)
    with pytest.raises(ValueError, match="read-only"):
        dmr.write(tmp_path)
    assert read_directory(tmp_path) == expected_files


def test_csv_and_json_keep_full_precision():
    values = {"time": 1612345678.25, "share": 1 / 3e15, "id": 2**62 + 1}
    table = pd.DataFrame([values] * 2).assign(key=np.array([2**62 + 1, np.nan], object))
    row = format_csv(table).splitlines()[1]
    assert row == ",".join(map(repr, [*values.values(), 2**62 + 1]))
    assert json.loads(json.dumps(convert_to_records(table)))[1] == values | {"key": None}


def test_vectors_keep_full_precision(tmp_path):
    table = pd.DataFrame(np.random.default_rng(1).random((2, 3)), ["oak", "cod"])
    zoo.WordVectors(table).save(tmp_path / "vectors.txt")
    np.testing.assert_array_equal(zoo.WordVectors.load(tmp_path / "vectors.txt").table, table)


@pytest.mark.parametrize("first_id", [2**53 + 1, 2**63 + 1, 10**25])
@pytest.mark.filterwarnings("ignore:The reference documents lack")
def test_long_ids_are_preserved_by_saving_updating_and_export(tmp_path, first_id):
    ids = [first_id + offset for offset in range(8)]
    corpus = zoo.Corpus.from_texts(TEXTS, ids=ids)
    zoo.LDA(k=2).fit(corpus, "cvb0", verbose=False).save(tmp_path / "fit.nc")
    fit = zoo.load(tmp_path / "fit.nc").update([BIRDS], verbose=False)
    assert fit.proportions.index.astype(str).tolist()[:8] == list(map(str, ids))
    zoo.export(fit, corpus, tmp_path)
    exported = pd.read_csv(tmp_path / "proportions.csv", dtype=str)
    assert exported.id.unique().tolist() == list(map(str, ids))


def test_json_refuses_a_repeated_column_name():
    with pytest.raises(zoo.InputError, match="'id' occurs twice"):
        convert_to_records(pd.DataFrame([["a", 0.5]], columns=["id", "id"]))
