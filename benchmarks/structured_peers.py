"""DMR, CTM and STM on poliblog5k (K = 20), and TOT, ETM, DTM and DETM on sotu, against peers.

One core. Every tool's topics get one scorer: document completion with alpha 0.1, and NPMI.
Peers run at their defaults, and the embedded models all get the same word vectors.
Set RAYON_NUM_THREADS=1 to limit topica to one core.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import zoo
from benchmarks import shared
from benchmarks.over_time import DYNAMIC_SETTINGS, K, read_speeches
from benchmarks.peers import (
    add_gensim_option,
    add_tomotopy_documents,
    fit_topica,
    get_tomotopy_topics,
    restore_word_order,
    run_gensim,
    tomotopy,
    topica,
    train_tomotopy,
)
from benchmarks.shared import split_documents, time_call, time_fit
from zoo.components.topic_priors.embedding import EmbeddedTopics
from zoo.core.arrays import Floats, find_largest_indices, normalise_rows
from zoo.data.corpus import Corpus
from zoo.data.covariates import Covariates
from zoo.evaluation.quality import compute_word_coherence
from zoo.inference.initialization import find_initial_mode, initialize_components
from zoo.inference.search import Search
from zoo.numerics.expected_counts import expand_by_period

Runs = Iterator[tuple[str, float, Any]]  # the tool, its seconds, and its topics
BLOG_K, PREVALENCE = 20, "rating + bs(day, df=10)"
CTM_TIMEOUT_SECONDS = 90  # stops tomotopy's CTM before its 1,000 sweeps
DETM_EPOCHS = 20  # for topica, whose default is 100
GENSIM_TIMEOUT_SECONDS = 150  # for LdaSeqModel


def read_blogs(data_directory: Path) -> tuple[Corpus, Corpus]:
    """Return the training and test documents of poliblog5k."""
    directory = data_directory / "poliblog5k"
    files: dict[str, Any] = {"vocab": directory / "vocab.txt", "meta": directory / "meta.csv"}
    return split_documents(zoo.read(directory / "poliblog5k.ldac.gz", **files))


def run_model(model: Any, train: Corpus) -> Runs:
    """Fit one of our models by its fastest method."""
    fit, row = time_fit(model, train)
    yield row["tool"], row["seconds"], fit.mean("phi")


def run_dmr(train: Corpus) -> Runs:
    """Fit each DMR, with the covariate `rating`."""
    yield from run_model(zoo.DMR(k=BLOG_K, covariates="rating"), train)
    peer = tomotopy.DMRModel(k=BLOG_K, eta=0.05, seed=1)
    seconds = train_tomotopy(peer, train.counts, metadata=train.meta["rating"].tolist())
    yield "tomotopy DMRModel", seconds, get_tomotopy_topics(peer, peer.k, len(train.vocab))
    is_liberal = (train.meta[["rating"]] == "Liberal").to_numpy(float)
    yield fit_topica(topica.DMR(BLOG_K), train, is_liberal, keep_theta_draws=False)


def run_ctm(train: Corpus) -> Runs:
    """Fit each CTM. tomotopy's stops after `CTM_TIMEOUT_SECONDS`."""
    yield from run_model(zoo.CTM(k=BLOG_K), train)
    peer, seconds = tomotopy.CTModel(k=BLOG_K, eta=0.05, seed=1), 0.0
    add_tomotopy_documents(peer, train.counts)
    while seconds < CTM_TIMEOUT_SECONDS and peer.global_step < 1000:
        seconds += time_call(lambda: peer.train(10, workers=1))[1]
    yield (
        f"tomotopy CTModel, {peer.global_step} sweeps",
        seconds,
        get_tomotopy_topics(peer, peer.k, len(train.vocab)),
    )
    yield fit_topica(topica.CTM(BLOG_K), train, num_threads=1)


def run_stm(train: Corpus, content: str | None) -> Runs:
    """Fit each STM, with the prevalence formula of R's vignette. tomotopy has none."""
    yield from run_model(zoo.STM(k=BLOG_K, covariates=PREVALENCE, content=content), train)
    design = Covariates.from_corpus(train, PREVALENCE, None).design.fitted[:, 1:]
    peer, levels = topica.STM(BLOG_K), train.meta[content].tolist() if content else None
    name, seconds, phi = fit_topica(peer, train, design, content=levels, num_threads=1)
    if content:  # (topic, level, word), with sorted levels
        phi = restore_word_order(peer.vocabulary, peer.topic_word_by_group, len(train.vocab))
        phi = phi.transpose(1, 0, 2)
    yield name, seconds, phi


def run_tot(train: Corpus) -> Runs:
    """Fit each model of topics over time."""
    yield from run_model(zoo.TOT(k=K, time="year"), train)
    yield fit_topica(topica.TopicsOverTime(K), train, train.meta["year"].tolist())


def estimate_word_vectors(train: Corpus) -> tuple[Floats, list[str]]:
    """Return ETM's (word, dimension) vectors for `train`, and the peers' tokens for its words."""
    spec, search = zoo.ETM(k=K).build_spec(train), Search()
    initialize_components(spec, train, find_initial_mode(spec, train, search)[0], search)
    assert isinstance(spec.topic_prior, EmbeddedTopics)
    vectors = spec.topic_prior.vectors.T
    return vectors, list(map(str, range(len(vectors))))


def run_etm(train: Corpus) -> Runs:
    """Fit each ETM, with the same word vectors."""
    vectors, words = estimate_word_vectors(train)
    yield from run_model(zoo.ETM(k=K, vectors=dict(zip(train.vocab, vectors, strict=True))), train)
    yield fit_topica(topica.ETM(K), train, vectors, words)


def run_dtm(train: Corpus) -> Runs:
    """Fit each DTM."""
    yield from run_model(zoo.DTM(**DYNAMIC_SETTINGS), train)
    peer = tomotopy.DTModel(k=K, t=12, seed=1)
    seconds = train_tomotopy(peer, train.counts, timepoint=train.meta["period"].tolist())
    yield (
        "tomotopy DTModel",
        seconds,
        [get_tomotopy_topics(peer, peer.k, len(train.vocab), timepoint=t) for t in range(12)],
    )
    yield fit_topica(topica.DTM(K), train, train.meta["period"].tolist())


def run_ldaseq(train: Corpus, gensim_python: str | None) -> Runs:
    """Fit our DTM and gensim's, which gives no topics if it times out."""
    yield from run_model(zoo.DTM(**DYNAMIC_SETTINGS), train)
    if gensim_python is None:
        return
    counts = train.counts[np.argsort(train.meta["period"].to_numpy(), kind="stable")]
    period_sizes = np.bincount(train.meta["period"])
    inputs = {"k": K, "period_sizes": period_sizes, "timeout_seconds": GENSIM_TIMEOUT_SECONDS}
    if result := next(run_gensim(gensim_python, "ldaseq", counts, **inputs)):
        phi = normalise_rows(np.exp(result["log_phi"]))
        yield "gensim LdaSeqModel", float(result["seconds"]), phi
    else:
        print(f"gensim: unfinished at {GENSIM_TIMEOUT_SECONDS} s")


def run_detm(train: Corpus) -> Runs:
    """Fit each DETM, with the same word vectors."""
    vectors, words = estimate_word_vectors(train)
    yield from run_model(
        zoo.DETM(vectors=dict(zip(train.vocab, vectors, strict=True)), **DYNAMIC_SETTINGS), train
    )
    times = train.meta["period"].tolist()
    yield fit_topica(
        topica.DETM(K),
        train,
        vectors,
        words,
        times=times,
        iters=DETM_EPOCHS,
        phi_attribute="beta_over_time",
    )


def _get_partition(corpus: Corpus) -> np.ndarray:
    """Return each document's index on phi's first axis: its period, or its blog's rating."""
    meta = corpus.meta
    return (meta["period"] if "period" in meta else meta["rating"] == "Liberal").to_numpy(int)


def score_topics(phi: Any, train: Corpus, test: Corpus) -> dict[str, float]:
    """Return the completion perplexity and mean NPMI of a (topic, word) phi, or one per period."""
    phi = np.reshape(phi, (-1, *np.shape(phi)[-2:]))
    train_periods, test_periods = (
        _get_partition(corpus) if len(phi) > 1 else np.zeros(len(corpus), int)
        for corpus in (train, test)
    )
    period_counts = expand_by_period(test.counts, test_periods, len(phi))
    npmi = [
        compute_word_coherence(
            train.counts[train_periods == t],
            np.array([find_largest_indices(row, 10) for row in topics]),
        )[0]
        for t, topics in enumerate(phi)
    ]
    score = shared.compute_completion_perplexity(
        period_counts, np.hstack(list(phi)), np.full(phi.shape[1], 0.1)
    )
    return {"perplexity": score, "npmi": float(np.mean(npmi))}


if __name__ == "__main__":
    cases: dict[str, Callable[..., Runs]] = {
        "dmr": run_dmr,
        "ctm": run_ctm,
        "stm": partial(run_stm, content=None),
        "stm-content": partial(run_stm, content="rating"),
        "tot": run_tot,
        "etm": run_etm,
        "dtm": run_dtm,
        "ldaseq": run_ldaseq,
        "detm": run_detm,
    }
    parser = shared.create_data_parser(__doc__)
    parser.add_argument("model", choices=cases)
    add_gensim_option(parser)
    flags = parser.parse_args()
    cases["ldaseq"] = partial(run_ldaseq, gensim_python=flags.gensim_python)
    train, test = (read_blogs if flags.model[:3] in ("dmr", "ctm", "stm") else read_speeches)(
        flags.data
    )
    train = train.select(train.lengths > 0)
    for tool, seconds, phi in cases[flags.model](train):
        shared.print_table([{"tool": tool, "seconds": seconds} | score_topics(phi, train, test)])
