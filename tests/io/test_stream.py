"""Streamed corpora, and fits on a Dask cluster."""

import gc
import os
import signal
import tracemalloc

import numpy as np
import pytest
from distributed import Client, LocalCluster

import zoo
from simulate import lda
from tests.corpora import FISH, TREES, run_command
from zoo.inference.variational import shards

SAMPLE = lda.simulate(1, k=4, docs=400, words=200, length=60, alpha=0.2, beta=0.1)


@pytest.mark.parametrize("method", ["vb", "online"])
def test_stream_fit_matches_in_memory_fit(tmp_path, monkeypatch, method):
    monkeypatch.setattr("zoo.io.stream.CHUNK_CHARACTERS", 5000)
    SAMPLE.write(tmp_path)
    path = tmp_path / "corpus.ldac"
    path.write_text(f"0\n{path.read_text()}0\n")
    streamed, in_memory = (
        zoo.LDA(k=4).fit(source(path), method, verbose=False) for source in (zoo.stream, zoo.read)
    )
    assert streamed.stored.identical(in_memory.stored) and streamed.record.identical(
        in_memory.record
    )


@pytest.mark.slow
def test_vocabulary_filter_counts_over_all_files_in_directory(tmp_path):
    (tmp_path / "a.csv").write_text(f"key,text\nx,{TREES} the yak\ny,{FISH} gnu")
    (tmp_path / "b.csv").write_text(f"Text;key\n{FISH} yak;z\n{TREES};007")
    stream = zoo.stream(tmp_path, id="key", min_docs=2)
    assert stream.vocab == ["cod", "eel", "elm", "fir", "oak", "ray", "yak"]
    assert stream.ids.tolist() == ["x", "y", "z", "007"]
    assert stream.get_rows(2, 3).toarray().tolist() == [[2, 2, 0, 0, 0, 2, 1]]
    result = run_command("lda", "--data", tmp_path, "--stream", "-k", 2)
    assert "LDA by ONLINE" in result.stdout and "Stream of 4 documents" in result.stdout


@pytest.mark.filterwarnings("ignore:Unreliable")
@pytest.mark.slow
def test_peak_memory_is_independent_of_token_count(monkeypatch):
    monkeypatch.setattr(shards, "MAX_SHARD_PAIRS", shards.MIN_SHARD_PAIRS)
    chunk = zoo.Corpus.from_counts(lda.simulate(1, docs=50, words=2000, length=2000).counts)
    peak_bytes = []
    for chunk_count in (2, 2, 20):  # the first run loads the kernels
        tracemalloc.start()
        zoo.LDA(k=2).fit(zoo.stream([chunk] * chunk_count), threads=1, iterations=2, verbose=False)
        peak_bytes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peak_bytes[2] < 1.5 * peak_bytes[1]


def test_invalid_stream_raises_and_removes_temporary_files(tmp_path, monkeypatch):
    monkeypatch.setattr("zoo.io.stream.CHUNK_CHARACTERS", 50)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (path := tmp_path / "c.ldac").write_text("1 0:1\n" * 40 + "2 0:1\n")
    with pytest.raises(zoo.InputError, match="c.ldac: Line 41 declares 2 words"):
        zoo.stream(path)
    with pytest.raises(zoo.InputError, match="no documents"):
        zoo.stream([])
    for model, method in ((zoo.LDA(), "gibbs"), (zoo.UM(), None)):
        with pytest.raises(zoo.InputError, match="A stream needs LDA with the method online or vb"):
            model.fit(zoo.stream(zoo.Corpus.from_counts(SAMPLE.counts)), method)
    gc.collect()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.slow
def test_cluster_fit_matches_local_fit_after_worker_is_killed(monkeypatch):
    corpus, model = zoo.Corpus.from_counts(SAMPLE.counts), zoo.LDA(k=4)
    local = model.fit(corpus, "online", verbose=False)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        worker_pids, generate_jobs, steps = (
            list(client.run(os.getpid).values()),
            shards._read_shards,
            [],
        )

        def kill_worker_during_third_step(*arguments):
            steps.append(None)
            for job_index, job in enumerate(generate_jobs(*arguments)):
                if len(steps) == 3 and job_index == 8:
                    os.kill(worker_pids.pop(), signal.SIGKILL)
                yield job

        monkeypatch.setattr(shards, "_read_shards", kill_worker_during_third_step)
        remote = model.fit(corpus, "online", cluster=cluster.scheduler_address, verbose=False)
        assert len(worker_pids) == 1
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 16
    np.testing.assert_array_equal(remote.topics, local.topics)
