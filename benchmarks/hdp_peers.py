"""Held-out perplexity against CPU time for our HDP, tomotopy's and topica's, on one core.

The tools find different numbers of topics, so each has several rows. All get one scorer: document
completion under a Dirichlet prior whose mean is the tool's topic shares, at the best of
`CONCENTRATIONS`. Peers run at their defaults. Set RAYON_NUM_THREADS=1 to limit topica to one core.
"""

import time
from collections.abc import Iterator

import numpy as np

import zoo
from benchmarks import shared
from benchmarks.peers import (
    add_tomotopy_documents,
    build_token_lists,
    get_tomotopy_topics,
    restore_word_order,
    tomotopy,
    topica,
)
from zoo.core.arrays import Floats, normalise_rows
from zoo.data.corpus import Corpus

Runs = Iterator[tuple[str, float, Floats, Floats]]  # the tool, its seconds, phi and topic sizes
CONCENTRATIONS = 1, 3, 10
TRUNCATIONS = 3, 8, 25, 100
TOMOTOPY_SWEEPS = 30, 100, 300, 1000
TOMOTOPY_TIMEOUT_SECONDS = 30


def run_ours(train: Corpus) -> Runs:
    """Fit by EM at each of `TRUNCATIONS`. The first fit of each loads Numba's cache."""
    for max_topics in TRUNCATIONS:
        for _ in range(2):
            start_time = time.process_time()
            fit = zoo.HDP(max_topics).fit(train, "em", threads=1, verbose=False)
        seconds = time.process_time() - start_time
        yield f"ours, max_topics={max_topics}", seconds, fit.mean("phi"), fit.shares.to_numpy()


def run_tomotopy(train: Corpus) -> Runs:
    """Yield one chain at each of `TOMOTOPY_SWEEPS`, until `TOMOTOPY_TIMEOUT_SECONDS`."""
    peer, seconds = tomotopy.HDPModel(seed=1), 0.0
    add_tomotopy_documents(peer, train.counts)
    while seconds < TOMOTOPY_TIMEOUT_SECONDS and peer.global_step < TOMOTOPY_SWEEPS[-1]:
        start_time = time.process_time()
        peer.train(10, workers=1)
        seconds += time.process_time() - start_time
        if peer.global_step in TOMOTOPY_SWEEPS or seconds >= TOMOTOPY_TIMEOUT_SECONDS:
            is_live = np.array([peer.is_live_topic(topic) for topic in range(peer.k)])
            phi = get_tomotopy_topics(peer, peer.k, len(train.vocab))[is_live]
            sizes = np.asarray(peer.get_count_by_topics(), float)[is_live]
            yield f"tomotopy HDPModel, {peer.global_step} sweeps", seconds, phi, sizes


def run_topica(train: Corpus) -> Runs:
    """Fit with the default of 150 sweeps."""
    peer, documents = topica.HDP(), build_token_lists(train.counts)
    start_time = time.process_time()
    peer.fit(documents, keep_theta_draws=False)
    seconds = time.process_time() - start_time
    phi = restore_word_order(peer.vocabulary, peer.topic_word, len(train.vocab))
    yield "topica HDP", seconds, phi, np.asarray(train.lengths @ peer.doc_topic, float)


if __name__ == "__main__":
    runners = {"ours": run_ours, "tomotopy": run_tomotopy, "topica": run_topica}
    parser = shared.create_data_parser(__doc__)
    parser.add_argument("corpus", choices=["ap", "poliblog5k"])
    parser.add_argument("--tools", nargs="+", choices=runners, default=list(runners))
    flags = parser.parse_args()
    corpus = shared.read_ldac_corpus(flags.data, flags.corpus)
    train, test = shared.split_documents(corpus.select(corpus.lengths > 0))
    for tool in flags.tools:
        rows = []
        for name, seconds, phi, sizes in runners[tool](train):
            perplexity = min(
                shared.compute_completion_perplexity(
                    test.counts, phi, concentration * normalise_rows(sizes)
                )
                for concentration in CONCENTRATIONS
            )
            rows.append(
                {"tool": name, "topics": len(phi), "seconds": seconds, "perplexity": perplexity}
            )
        shared.print_table(rows)
