"""What several benchmarks use: corpora, timing, held-out scoring and table output."""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import zoo
from zoo.core.arrays import Floats, compute_hellinger_distance, normalise_rows
from zoo.data.corpus import Corpus
from zoo.inference.alignment import match_topics
from zoo.inference.selection import select_fastest_method
from zoo.numerics.fold_in import infer_document_counts
from zoo.numerics.words import compute_log_likelihoods
from zoo.results.fit import Fit

Row = dict[str, Any]  # of a printed table, by column name

warnings.simplefilter("ignore", zoo.ZooWarning)


def create_data_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the required option --data."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the directory of real corpora")
    return parser


def read_ldac_corpus(data_directory: Path, name: str) -> Corpus:
    """Return the documents of all LDA-C files in the subdirectory `name`."""
    directory = data_directory / name
    paths = sorted(directory.glob("*.gz"))
    parts = [zoo.read(path, vocab=directory / "vocab.txt") for path in paths]
    return Corpus.from_counts(sparse.vstack([part.counts for part in parts]), parts[0].vocab)


def select_frequent_words(corpus: Corpus, word_count: int, skip_count: int = 0) -> Corpus:
    """Keep the `word_count` words of highest document frequency, after the first `skip_count`."""
    order = np.argsort(-corpus.counts.getnnz(axis=0), kind="stable")[skip_count:][:word_count]
    return corpus.in_vocabulary([corpus.vocab[column] for column in order])


def time_call[Result](function: Callable[[], Result]) -> tuple[Result, float]:
    """Return the result of `function`, and its wall time in seconds."""
    start_time = time.perf_counter()
    return function(), time.perf_counter() - start_time


def time_fit(
    model: Any, corpus: Corpus, method: str | None = None, seed: int = 1
) -> tuple[Fit, Row]:
    """Fit on one thread, and return the fit and a row with `tool` and `seconds`.

    `method` is by default the fastest. Only point estimates are scored, so ADVI is not refined.
    """
    method = method or select_fastest_method(model).name
    options = {"seed": seed, "threads": 1, "refine": False, "verbose": False}
    if method not in ("nuts", "advi"):  # loads Numba's cache
        model.fit(corpus, method, iterations=8, draws=4, starts=1, **options)
    fit, seconds = time_call(lambda: model.fit(corpus, method, **options))
    note = "" if fit.diagnostics.reliable else " (not converged)"
    return fit, {"tool": f"ours, {type(model).__name__} by {method}{note}", "seconds": seconds}


def warm_up_model(model: Any, corpus: Corpus) -> None:
    """Compile the Stan program and import the libraries, so that no timing includes either."""
    model.fit(corpus, "advi", iterations=1, draws=4, starts=1, verbose=False)


def print_table(rows: list[Row]) -> None:
    """Print `rows` as aligned columns, with four significant digits."""
    table = pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format, na_rep="")
    print(table, flush=True)


def compute_topic_error(phi: Floats, true_phi: Floats) -> float:
    """Return the mean Hellinger distance between matched rows of two (topic, word) arrays."""
    order = match_topics(true_phi, phi, simplex=True)
    return float(compute_hellinger_distance(phi[order], true_phi).mean())


def split_documents(corpus: Corpus, test_fraction: float = 0.1) -> tuple[Corpus, Corpus]:
    """Return random training and test documents, in the vocabulary of the training documents."""
    is_test = np.random.default_rng(0).permutation(len(corpus)) < test_fraction * len(corpus)
    is_training_word = corpus.counts[~is_test].getnnz(axis=0) > 0
    corpus = corpus.in_vocabulary(np.array(corpus.vocab)[is_training_word].tolist())
    return corpus.select(~is_test), corpus.select(is_test)


def split_tokens(
    counts: sparse.csr_matrix, seed: int = 1, observed_fraction: float = 0.5
) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Assign each token at random, and return the observed and the held-out counts."""
    observed = counts.copy()
    observed.data = np.random.default_rng(seed).binomial(counts.data, observed_fraction)
    held_out = counts - observed
    observed.eliminate_zeros()
    return observed, held_out


def compute_perplexity(held_out: sparse.csr_matrix, theta: Floats, phi: Floats) -> float:
    """Return exp(-log likelihood / token count) of (document, word) counts under theta @ phi."""
    return float(np.exp(-compute_log_likelihoods(held_out, theta, phi).sum() / held_out.sum()))


def compute_completion_perplexity(counts: sparse.csr_matrix, phi: Floats, alpha: Floats) -> float:
    """Return the document-completion perplexity, by which every library's topics are scored."""
    observed, held_out = split_tokens(counts)
    theta = normalise_rows(infer_document_counts(observed, phi, alpha) + alpha)
    return compute_perplexity(held_out, theta, phi)
