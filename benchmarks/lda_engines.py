"""LDA's native engines compared with one another and with NUTS, and their scaling."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os import environ
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from arviz_stats.base import array_stats
from numba import njit

import zoo
from benchmarks import shared
from benchmarks.peers import ALPHA, BETA
from benchmarks.shared import Row, print_table, time_call
from simulate import lda
from zoo.core.arrays import Floats, Ints
from zoo.inference.alignment import match_topics
from zoo.inference.mcmc import chains
from zoo.inference.search import Search
from zoo.models.lda import VARIATIONAL_METHODS


def compare_priors(data_directory: Path) -> None:
    """Print perplexity and seconds on AP at K = 20, with fixed and with learned priors."""
    train, test = shared.split_documents(shared.read_ldac_corpus(data_directory, "ap"))
    rows = []
    for method in (*VARIATIONAL_METHODS, "gibbs"):
        zoo.LDA(k=20).fit(test, method, iterations=16, verbose=False)
        row: Row = {"method": method}
        for name, concentrations in (("fixed", (ALPHA, BETA)), ("learned", ())):
            fit, seconds = time_call(
                partial(zoo.LDA(20, *concentrations).fit, train, method, verbose=False)
            )
            score = shared.compute_completion_perplexity(
                test.counts, fit.mean("phi"), fit.mean("alpha")
            )
            row |= {name: score, f"{name} seconds": seconds}
        rows.append(row | {"alpha": fit.mean("alpha").mean(), "beta": float(fit.mean("beta"))})
    print_table(rows)


@njit(fastmath=True)
def run_textbook_sweep(
    ends: Ints,
    words: Ints,
    assignments: Ints,
    document_topic_counts: Floats,
    word_topic_counts: Floats,
) -> None:
    """Run one sweep of textbook collapsed Gibbs sampling (Griffiths and Steyvers 2004)."""
    topic_totals, cumulative = (
        document_topic_counts.sum(axis=0),
        np.empty(document_topic_counts.shape[1]),
    )
    for document in range(len(document_topic_counts)):
        for token in range(ends[document], ends[document + 1]):
            word, topic, total = words[token], assignments[token], 0.0
            document_topic_counts[document, topic] -= 1
            word_topic_counts[word, topic] -= 1
            topic_totals[topic] -= 1
            for t in range(len(cumulative)):
                weight = (document_topic_counts[document, t] + ALPHA) * (
                    word_topic_counts[word, t] + BETA
                )
                total += weight / (topic_totals[t] + BETA * len(word_topic_counts))
                cumulative[t] = total
            assignments[token] = topic = np.searchsorted(cumulative, total * np.random.random())
            document_topic_counts[document, topic] += 1
            word_topic_counts[word, topic] += 1
            topic_totals[topic] += 1


def compare_samplers(data_directory: Path) -> None:
    """Print the nanoseconds per token on AP, for the textbook sampler and for each of ours."""
    corpus = shared.read_ldac_corpus(data_directory, "ap")
    tokens, default_threshold, rows = (
        chains.expand_tokens(corpus.counts),
        chains.MIN_SPARSE_TOPICS,
        [],
    )
    for k in (100, 500, 1000):
        mode, _ = Search(starts=1, max_iterations=12).fit_lda(corpus, k, ALPHA, BETA)
        sweeps: dict[str, Callable[[], object]] = {}
        for name, threshold in (("dense", k + 1), ("sparse", 0), ("chosen", default_threshold)):
            chains.MIN_SPARSE_TOPICS = threshold
            chain = chains.AdmixtureChain(
                tokens, mode, (False, False), None, np.random.default_rng(1)
            )
            sweeps[name] = chain.run_sweep
        counts = chain.document_topic_counts[:, :k].copy(), chain.word_topic_counts[:, :k].copy()
        sweeps["plain"] = partial(run_textbook_sweep, *tokens, chain.assignments.copy(), *counts)
        del sweeps["chosen"]
        row: Row = {"k": k, "chosen": "sparse" if chain.sparse_counts else "dense"}
        for name, sweep in sweeps.items():
            seconds = [time_call(sweep)[1] for _ in range(4 if name == "plain" else 20)]
            row[name] = np.median(seconds[len(seconds) // 2 :]) / len(tokens[1]) * 1e9
        rows.append(row | {"ratio": row["plain"] / row[row["chosen"]]})
    print_table(rows)


def compare_gibbs_with_nuts(_: Path) -> None:
    """Print Gibbs minus NUTS in Monte Carlo standard errors. Agreement gives an RMS of 1."""
    sample = lda.simulate(1)
    model, corpus = zoo.LDA(**sample.priors), zoo.Corpus.from_counts(sample.counts)
    nuts, gibbs = (model.fit(corpus, method, verbose=False) for method in ("nuts", "gibbs"))
    aligned = gibbs.posterior.isel(
        topic=match_topics(nuts.mean("phi"), gibbs.mean("phi"), simplex=True)
    )
    rows = []
    for name in ("phi", "theta"):
        samples = [posterior[name].values.astype(float) for posterior in (nuts.posterior, aligned)]
        errors = [array_stats.mcse(draws, chain_axis=0, draw_axis=1) for draws in samples]
        z = (samples[1].mean(axis=(0, 1)) - samples[0].mean(axis=(0, 1))) / np.hypot(*errors)
        sd_ratio = np.median(samples[1].std(axis=(0, 1)) / samples[0].std(axis=(0, 1)))
        scores = {"root mean square": np.sqrt(np.mean(z**2)), "largest": np.abs(z).max()}
        rows.append({"quantity": name, "cells": z.size, **scores, "ratio of SDs": sd_ratio})
    print_table(rows)
    print(
        *(f"{fit.method}: {fit.run['seconds']:.1f} s. {fit.diagnostics}" for fit in (nuts, gibbs)),
        sep="\n",
    )


def measure_scaling(_: Path) -> None:
    """Print the seconds of default fits of 2,000 and 20,000 documents. Gibbs runs 100 sweeps."""
    sizes: dict[str, Any] = {"k": 20, "words": 5000, "length": 150, "alpha": ALPHA, "beta": BETA}
    large_corpus = zoo.Corpus.from_counts(lda.simulate(1, docs=20_000, **sizes).counts)
    small_corpus, rows = large_corpus.select(slice(2000)), []
    for method in (*VARIATIONAL_METHODS, "gibbs"):
        options: dict[str, Any] = {"iterations": 100, "draws": 10} if method == "gibbs" else {}
        fit: Callable[..., object] = partial(
            zoo.LDA(k=20).fit, method=method, verbose=False, **options
        )
        fit(small_corpus.select(slice(50)))
        small_seconds, large_seconds = (
            time_call(partial(fit, corpus))[1] for corpus in (small_corpus, large_corpus)
        )
        rows.append(
            {
                "method": method,
                "2,000": small_seconds,
                "20,000": large_seconds,
                "ratio": large_seconds / small_seconds,
            }
        )
    print_table(rows)


def measure_memory(data_directory: Path) -> None:
    """Print the command's peak memory, for streams and for 20 Newsgroups at K = 100."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "corpus.ldac")

        def print_peak_memory(label: str, *flags: object) -> None:
            peak, seconds = time_call(partial(_run_fit_command, "--data", path, *flags))
            print(f"{label}: {seconds:.0f} s, {peak:.2f} GB", flush=True)

        sample = lda.simulate(1, k=20, docs=10_000, words=10_000, length=480, alpha=0.1)
        sample.write(path.parent)
        corpus_text = path.read_text()
        for copy_count in (1, 10):
            with open(path, "w") as file:
                file.writelines([corpus_text] * copy_count)
            print_peak_memory(
                f"Stream of {copy_count * sample.counts.sum():,} tokens", "--stream", "-k", 20
            )
        replace(
            sample, counts=shared.read_ldac_corpus(data_directory, "newsgroups20").counts
        ).write(path.parent)
        print_peak_memory("20 Newsgroups by the default method", "-k", 100)


def measure_first_call(_: Path) -> None:
    """Print the command's seconds with an empty Numba cache, and then with a full one."""
    rows = []
    for method in ("cvb0", "online", "gibbs"):
        with tempfile.TemporaryDirectory() as cache:
            run = partial(
                _run_fit_command, f"--{method}", "--preset", "small", NUMBA_CACHE_DIR=cache
            )
            rows.append({"method": method, "first": time_call(run)[1], "second": time_call(run)[1]})
    print_table(rows)


def _run_fit_command(*flags: object, **variables: str) -> float:
    """Run `python -m zoo.fit lda`, and return its peak memory in GB, sampled at 100 Hz."""
    command = [sys.executable, "-m", "zoo.fit", "lda", *map(str, flags)]
    peak, env = 0, environ | variables
    with psutil.Popen(
        command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e9


if __name__ == "__main__":
    cases = {
        "priors": compare_priors,
        "samplers": compare_samplers,
        "agreement": compare_gibbs_with_nuts,
        "growth": measure_scaling,
        "memory": measure_memory,
        "first_call": measure_first_call,
    }
    parser = shared.create_data_parser(__doc__)
    parser.add_argument("case", choices=cases)
    flags = parser.parse_args()
    cases[flags.case](flags.data)
