"""The bootstrap on real text: agreement between halves and between seeds, and time.

`models` fits each model to its whole corpus on all cores, and `halves` runs the split-half check.
`seeds` and `peers` are for LDA and DMR.
"""

import itertools
import resource
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import zoo
from benchmarks import shared
from benchmarks.labels import read_reuters, select_largest_classes
from benchmarks.over_time import DYNAMIC_SETTINGS
from benchmarks.peers import add_tomotopy_documents, build_token_lists, tomotopy, topica
from benchmarks.real_text import read_newsgroups
from benchmarks.shared import Row, time_call
from zoo.data.corpus import Corpus

FORMULA = "rating + bs(day, df=10)"
LDA_CORPORA = "poliblog5k", "ap", "sotu"
SEEDS = 1, 2, 3


@cache
def read_corpus(data_directory: Path, name: str) -> Corpus:
    """Return a whole corpus with its metadata. Of newsgroups20, `posts` is the training part."""
    directory = data_directory / name
    match name:
        case "poliblog" | "poliblog5k":
            path = next(directory.glob(f"{name}.ldac*"))
            return zoo.read(path, vocab=directory / "vocab.txt", meta=directory / "meta.csv")
        case "sotu":
            return zoo.read(directory / "paragraphs.csv.gz", text="text")
        case "cora":
            return zoo.read(directory / "cora.ldac")
        case "posts":
            return read_newsgroups(data_directory, "train")
        case "reuters":
            return read_reuters(data_directory)[0]
        case "reuters10":
            return select_largest_classes(data_directory)[0]
    return shared.read_ldac_corpus(data_directory, name)


def list_cases(data_directory: Path) -> dict[str, tuple[str, Callable[[], Any]]]:
    """Return each case's corpus name, and a function that creates its model."""

    def create_labelled(model_class: Any) -> Any:
        return model_class(labels="topics", classes=select_largest_classes(data_directory)[2])

    def create_rtm() -> Any:
        return zoo.RTM(k=10, links=pd.read_csv(data_directory / "cora" / "links.csv").to_numpy())

    return {
        **{f"lda-{name}": (name, partial(zoo.LDA, k=20)) for name in LDA_CORPORA},
        "nb": ("posts", partial(zoo.NB, label="label")),
        "um": ("ap", partial(zoo.UM, k=20)),
        "pam": ("ap", partial(zoo.PAM, k=20)),
        "gap": ("ap", partial(zoo.GaP, k=20)),
        "slda": ("poliblog", partial(zoo.SLDA, k=10, response="rating")),
        "rtm": ("cora", create_rtm),
        "dmr": ("poliblog5k", partial(zoo.DMR, k=15, covariates=FORMULA)),
        "ctm": ("poliblog5k", partial(zoo.CTM, k=20)),
        "tot": ("sotu", partial(zoo.TOT, k=10, time="year")),
        "etm": ("sotu", partial(zoo.ETM, k=10)),
        **{
            model_class.__name__.lower(): ("sotu", partial(model_class, **DYNAMIC_SETTINGS))
            for model_class in (zoo.DTM, zoo.GDTM, zoo.DCTM, zoo.DETM)
        },
        "annotation": ("reuters", partial(zoo.Annotation, k=30, tags="topics")),
        "wslda": ("reuters10", partial(create_labelled, zoo.WSLDA)),
        "dba": ("reuters10", partial(create_labelled, zoo.DBA)),
        "dtm-yearly": ("sotu", partial(zoo.DTM, k=10, time="year")),
    }


def time_model(model: Any, corpus: Corpus, flags: Any) -> Row:
    """Time the default fit. The memory is this process's peak, so it is right for a single case."""
    fit, seconds = time_call(lambda: model.fit(corpus, threads=flags.threads, verbose=False))
    return {
        "method": fit.method,
        "seconds": seconds,
        "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
        "reliable": fit.diagnostics.reliable,
        "replication": float(fit.record["stability"].mean()),
    }


def check_halves(model: Any, corpus: Corpus, flags: Any) -> Row:
    """Return the summary of the split-half check."""
    options = {"splits": flags.splits, "threads": flags.threads, "verbose": False}
    return zoo.check_replication(model, corpus, flags.method, **options).summary


def compare_seeds(model: Any, corpus: Corpus, flags: Any) -> Row:
    """Return the mean distance between the topics of two seeds, and the mean perplexity."""
    (train, test), row = shared.split_documents(corpus), {}
    for method in ("cvb0", "bootstrap"):
        fits = [
            model.fit(train, method, seed=seed, threads=flags.threads, verbose=False)
            for seed in SEEDS
        ]
        pairs = itertools.combinations([fit.mean("phi") for fit in fits], 2)
        row[f"{method} distance"] = np.mean([shared.compute_topic_error(*pair) for pair in pairs])
        row[f"{method} perplexity"] = np.mean([zoo.perplexity(fit, test).value for fit in fits])
    return row


def compare_peers(data_directory: Path, names: list[str], threads: int) -> Iterator[Row]:
    """Time LDA beside tomotopy's 1,000 sweeps, and DMR's effects beside topica's STM."""
    zoo.LDA(k=20).fit(read_corpus(data_directory, "ap").select(slice(200)), verbose=False)
    for name in names or ("poliblog5k", "newsgroups20", "effects"):
        corpus = read_corpus(data_directory, "poliblog5k" if name == "effects" else name)
        seconds, peer_seconds = (time_effects if name == "effects" else time_lda)(corpus, threads)
        yield {"case": name, "ours": seconds, "peer": peer_seconds, "ratio": peer_seconds / seconds}


def time_lda(corpus: Corpus, threads: int) -> tuple[float, float]:
    """Return the seconds of our default fit and of tomotopy's, at K = 20."""
    _, seconds = time_call(lambda: zoo.LDA(k=20).fit(corpus, threads=threads, verbose=False))
    add_tomotopy_documents(peer := tomotopy.LDAModel(k=20, seed=1), corpus.counts)
    return seconds, time_call(lambda: peer.train(1000, workers=threads))[1]


def time_effects(corpus: Corpus, threads: int) -> tuple[float, float]:
    """Return the seconds of our fit with its effects, and of topica's, at K = 20."""
    model, documents = zoo.DMR(k=20, covariates=FORMULA), build_token_lists(corpus.counts)
    _, seconds = time_call(lambda: model.fit(corpus, threads=threads, verbose=False).effects())
    design = model.build_spec(corpus).document_prior.covariates.design.fitted[:, 1:]  # type: ignore[attr-defined]

    def run_peer() -> None:
        peer = topica.STM(20)
        peer.fit(documents, design, num_threads=threads, progress=False)
        topica.estimate_effect(peer, design, nsims=25)

    return seconds, time_call(run_peer)[1]


if __name__ == "__main__":
    measurements = {"models": time_model, "halves": check_halves, "seeds": compare_seeds}
    parser = shared.create_data_parser(__doc__)
    parser.add_argument("measurement", choices=[*measurements, "peers"])
    parser.add_argument("cases", nargs="*", help="by default all")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--method", help="for halves")
    flags = parser.parse_args()
    if flags.measurement == "peers":
        for row in compare_peers(flags.data, flags.cases, flags.threads):
            shared.print_table([row])
        parser.exit()
    cases = list_cases(flags.data)
    default_cases = [name for name in cases if flags.measurement != "seeds" or "lda-" in name]
    for name in flags.cases or default_cases:
        corpus_name, create_model = cases[name]
        inputs = create_model(), read_corpus(flags.data, corpus_name), flags
        shared.print_table([{"case": name} | measurements[flags.measurement](*inputs)])
