"""Adapters for the peer libraries: tomotopy, topica, gensim and scikit-learn.

A curve yields (seconds, phi) after increasing numbers of passes. Its seconds are for training
alone, without converting the corpus or reading the topics.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import lazy_loader
import numpy as np
from scipy import sparse

from benchmarks.shared import time_call
from zoo.core.arrays import Floats, normalise_rows
from zoo.data.corpus import Corpus

# Loaded at first use, so that a benchmark runs without the peers that it does not measure.
tomotopy: Any = lazy_loader.load("tomotopy")
topica: Any = lazy_loader.load("topica")

Curve = Iterator[tuple[float, Floats]]
ALPHA, BETA = 0.1, 0.05
BATCH_SIZE = 256
TOMOTOPY_SWEEPS = 10, 20, 30, 45, 60, 80, 100, 130, 160, 200, 250, 320, 400, 500, 630, 800, 1000
GENSIM_WORKER = Path(__file__).with_name("gensim_worker.py")


def build_token_lists(counts: sparse.csr_matrix) -> list[list[str]]:
    """Return each document's tokens. A token is its word's column index, as a string."""
    return [np.repeat(row.indices, row.data).astype(str).tolist() for row in counts]


def restore_word_order(peer_vocab: Iterable[str], phi: Any, word_count: int) -> Floats:
    """Return a peer's (..., word) probabilities in the column order of `build_token_lists`."""
    phi = np.asarray(phi, float)
    reordered = np.full((*phi.shape[:-1], word_count), 1e-12)
    reordered[..., np.array(list(peer_vocab), int)] = phi
    return normalise_rows(reordered)


def add_tomotopy_documents(peer: Any, counts: sparse.csr_matrix, **columns: Any) -> None:
    """Add the non-empty documents to `peer`, each with its value of every keyword in `columns`."""
    for row, tokens in enumerate(build_token_lists(counts)):
        if tokens:
            peer.add_doc(tokens, **{name: values[row] for name, values in columns.items()})


def train_tomotopy(peer: Any, counts: sparse.csr_matrix, **columns: Any) -> float:
    """Add the documents to `peer`, and return the seconds for 1,000 sweeps on one thread."""
    add_tomotopy_documents(peer, counts, **columns)
    return time_call(lambda: peer.train(1000, workers=1))[1]


def get_tomotopy_topics(peer: Any, k: int, word_count: int, **options: int) -> Floats:
    """Return the (topic, word) phi of `peer`. `options` are passed to get_topic_word_dist."""
    phi = [peer.get_topic_word_dist(topic, **options) for topic in range(k)]
    return restore_word_order(peer.used_vocabs, phi, word_count)


def create_tomotopy_lda(
    k: int, alpha: float = ALPHA, beta: float = BETA, learn_alpha: bool = False
) -> Any:
    """Return a seeded tomotopy LDAModel without documents."""
    peer = tomotopy.LDAModel(k=k, alpha=alpha, eta=beta, seed=1)
    peer.optim_interval = 10 if learn_alpha else 0
    return peer


def fit_tomotopy_lda(
    counts: sparse.csr_matrix, k: int, alpha: float, beta: float, learn_alpha: bool
) -> tuple[Floats, Floats, float]:
    """Return phi, alpha and the seconds for 1,000 sweeps."""
    peer = create_tomotopy_lda(k, alpha, beta, learn_alpha)
    seconds = train_tomotopy(peer, counts)
    return get_tomotopy_topics(peer, k, counts.shape[1]), np.asarray(peer.alpha, float), seconds


def fit_topica(
    peer: Any, train: Corpus, *args: Any, phi_attribute: str = "topic_word", **options: Any
) -> tuple[str, float, Floats]:
    """Fit a topica model with `args` and `options`, and return its name, seconds and phi."""
    documents = build_token_lists(train.counts)
    _, seconds = time_call(lambda: peer.fit(documents, *args, progress=False, **options))
    phi = getattr(peer, phi_attribute)
    phi = list(map(phi, range(peer.num_times))) if callable(phi) else phi
    name = f"topica {type(peer).__name__}"
    return name, seconds, restore_word_order(peer.vocabulary, phi, len(train.vocab))


def add_gensim_option(parser: argparse.ArgumentParser) -> None:
    """Add the option --gensim-python."""
    parser.add_argument(
        "--gensim-python",
        metavar="PATH",
        help="the interpreter of an environment that has gensim (default: omit gensim's rows)",
    )


def run_gensim(
    interpreter: str, job: str, counts: sparse.csr_matrix, **inputs: Any
) -> Generator[dict[str, np.ndarray]]:
    """Yield the results of a gensim job, each computed on demand in one subprocess.

    Parameters
    ----------
    interpreter : str
        The Python of an environment that has gensim.
    job : str
        A key of `gensim_worker.JOBS`.
    counts : (document, word) CSR matrix
    **inputs : numbers or arrays
        The job's other inputs.
    """
    inputs |= {"indptr": counts.indptr, "indices": counts.indices, "data": counts.data}
    with tempfile.TemporaryDirectory() as directory:
        input_path, output_path = Path(directory, "input.npz"), Path(directory, "output.npz")
        np.savez(input_path, allow_pickle=False, word_count=counts.shape[1], **inputs)
        command = [interpreter, "-P", *map(str, (GENSIM_WORKER, job, input_path, output_path))]
        with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
            assert worker.stdin and worker.stdout
            while True:
                worker.stdin.write(b"\n")
                if not worker.stdout.readline():
                    raise subprocess.CalledProcessError(worker.wait(), command)
                with np.load(output_path) as archive:
                    result = dict(archive)
                yield result


def iterate_tomotopy_curve(counts: sparse.csr_matrix, k: int, threads: int) -> Curve:
    """Yield a point after each total in `TOMOTOPY_SWEEPS`."""
    peer, seconds = create_tomotopy_lda(k), 0.0
    add_tomotopy_documents(peer, counts)
    for sweep_count in np.diff([0, *TOMOTOPY_SWEEPS]):
        seconds += time_call(partial(peer.train, int(sweep_count), workers=threads))[1]
        yield seconds, get_tomotopy_topics(peer, k, counts.shape[1])


def iterate_topica_curve(sampler: str, counts: sparse.csr_matrix, k: int, threads: int) -> Curve:
    """Yield new fits of 2, 4, 8, ... iterations, since topica cannot resume a fit."""
    corpus = topica.Corpus.from_documents(list(filter(None, build_token_lists(counts))))
    settings = {"alpha_sum": k * ALPHA, "beta": BETA, "optimize_interval": 0, "sampler": sampler}
    options = {"num_samples": 1, "sample_interval": 1, "keep_theta_draws": False, "progress": False}
    for exponent in count(1):
        peer = topica.LDA(k, num_threads=threads, **settings)
        fit = partial(peer.fit, corpus, iters=2**exponent, check_every=0, **options)
        _, seconds = time_call(fit)
        yield seconds, restore_word_order(peer.vocabulary, peer.topic_word, counts.shape[1])


def iterate_gensim_curve(
    interpreter: str, counts: sparse.csr_matrix, k: int, threads: int
) -> Curve:
    """Yield a point after each pass of LdaModel, which has no setting for `threads`."""
    settings = {"k": k, "alpha": ALPHA, "beta": BETA, "batch_size": BATCH_SIZE}
    for result in run_gensim(interpreter, "lda", counts, **settings):
        yield float(result["seconds"]), normalise_rows(result["phi"])


def iterate_scikit_learn_curve(counts: sparse.csr_matrix, k: int, threads: int) -> Curve:
    """Yield a point after each pass of online variational Bayes."""
    from sklearn.decomposition import LatentDirichletAllocation

    priors = {"doc_topic_prior": ALPHA, "topic_word_prior": BETA}
    options = {"batch_size": BATCH_SIZE, "total_samples": counts.shape[0], "n_jobs": threads}
    peer, seconds = LatentDirichletAllocation(k, random_state=1, **priors, **options), 0.0
    shuffled = counts[np.random.default_rng(1).permutation(counts.shape[0])]
    while True:
        seconds += time_call(partial(peer.partial_fit, shuffled))[1]
        yield seconds, normalise_rows(peer.components_)


def get_other_curves(
    gensim_python: str | None,
) -> dict[str, Callable[[sparse.csr_matrix, int, int], Curve]]:
    """Return the curves of the peers other than tomotopy, by name."""
    samplers = "sparse", "warp", "cvb0"
    return {
        **{f"topica {name}": partial(iterate_topica_curve, name) for name in samplers},
        **({"gensim": partial(iterate_gensim_curve, gensim_python)} if gensim_python else {}),
        "scikit-learn": iterate_scikit_learn_curve,
    }
