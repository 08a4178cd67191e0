"""The gensim half of the benchmarks, which `peers.run_gensim` runs in gensim's own environment.

Usage: python gensim_worker.py JOB INPUT.npz OUTPUT.npz

For each line on standard input, it writes the job's next result to OUTPUT.npz and prints a line.
It must not import zoo, and must run on Python 3.13, the last version for which gensim has a build.
"""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

Arrays = dict[str, Any]


def time_call(function: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[Any, float]:
    """Return the result of the call, and its wall time in seconds."""
    start_time = time.perf_counter()
    return function(*args, **kwargs), time.perf_counter() - start_time


def build_documents(inputs: Arrays) -> list[list[tuple[int, int]]]:
    """Return gensim's (word index, count) lists, from the three arrays of a CSR matrix."""
    pairs = list(zip(inputs["indices"].tolist(), inputs["data"].tolist(), strict=True))
    return [pairs[start:end] for start, end in pairwise(inputs["indptr"])]


def run_lda(inputs: Arrays) -> Iterator[Arrays]:
    """Yield the cumulative training seconds and the (topic, word) phi after each pass.

    LdaModel's only threads are those of BLAS. LdaMulticore would reserve one core for itself.
    """
    from gensim.models import LdaModel

    documents, seconds = build_documents(inputs), 0.0
    model = LdaModel(
        num_topics=int(inputs["k"]),
        id2word={index: str(index) for index in range(inputs["word_count"])},
        chunksize=int(inputs["batch_size"]),
        alpha=float(inputs["alpha"]),
        eta=float(inputs["beta"]),
        random_state=1,
        eval_every=0,
    )
    while True:
        seconds += time_call(model.update, documents)[1]
        yield {"seconds": seconds, "phi": model.get_topics().astype(float)}


def run_ldaseq(inputs: Arrays) -> Iterator[Arrays]:
    """Yield the seconds and the (period, topic, word) log phi, or no arrays after a timeout."""
    from gensim.models import LdaSeqModel

    def raise_timeout(*_: object) -> NoReturn:
        raise TimeoutError

    documents, period_sizes = build_documents(inputs), inputs["period_sizes"].tolist()
    words = {index: str(index) for index in range(inputs["word_count"])}
    signal.signal(signal.SIGALRM, raise_timeout)
    signal.alarm(int(inputs["timeout_seconds"]))
    try:
        model, seconds = time_call(
            LdaSeqModel, documents, period_sizes, words, num_topics=int(inputs["k"])
        )
    except TimeoutError:
        yield {}
        return
    signal.alarm(0)
    log_phi = np.array([chain.e_log_prob for chain in model.topic_chains])  # (topic, word, period)
    yield {"seconds": seconds, "log_phi": log_phi.transpose(2, 0, 1)}


def run_coherence(inputs: Arrays) -> Iterator[Arrays]:
    """Yield the minimum seconds for each measure, without those for building the dictionary."""
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    vocab = inputs["vocab"].tolist()
    texts = [
        [vocab[index] for index, count in document for _ in range(count)]
        for document in build_documents(inputs)
        if document
    ]
    dictionary, topics = Dictionary(texts), inputs["top_words"].tolist()
    options: dict[str, Arrays] = {
        "c_npmi": {"texts": texts, "window_size": max(map(len, texts)), "processes": 1},
        "u_mass": {"corpus": [dictionary.doc2bow(text) for text in texts]},
    }

    def compute_coherence(measure: str) -> None:
        CoherenceModel(
            topics=topics, dictionary=dictionary, coherence=measure, **options[measure]
        ).get_coherence()

    repeats = range(inputs["repeat_count"])
    yield {name: min(time_call(compute_coherence, name)[1] for _ in repeats) for name in options}


JOBS = {"lda": run_lda, "ldaseq": run_ldaseq, "coherence": run_coherence}

if __name__ == "__main__":
    job, input_path, output_path = sys.argv[1:]
    reply_stream, sys.stdout = sys.stdout, sys.stderr  # gensim's output must not be read as a reply
    results = JOBS[job](dict(np.load(input_path)))
    for _ in sys.stdin:
        np.savez(output_path, allow_pickle=False, **next(results))
        print(file=reply_stream, flush=True)
