"""Reading English against scikit-learn's CountVectorizer, and coherence against gensim."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

import zoo
from benchmarks.peers import add_gensim_option, run_gensim
from benchmarks.shared import Row, create_data_parser, print_table, time_call
from zoo.data.corpus import Corpus

REPEAT_COUNT = 3


def measure_min_seconds(function: Callable[[], object]) -> float:
    """Return the minimum wall time of `REPEAT_COUNT` calls."""
    return min(time_call(function)[1] for _ in range(REPEAT_COUNT))


def build_row(job: str, seconds: float, peer_seconds: float) -> Row:
    """Return one row of the comparison."""
    return {
        "job": job,
        "ours": seconds,
        "peer": peer_seconds,
        "times faster": peer_seconds / seconds,
    }


def compare_reading(path: Path, row_count: int | None = None) -> Row:
    """Time the conversion of a CSV file, or of its first `row_count` rows, to word counts."""

    def read_with_zoo() -> object:
        return zoo.read(pd.read_csv(path, nrows=row_count) if row_count else path)

    def read_with_scikit_learn() -> object:
        texts = pd.read_csv(path, nrows=row_count)["text"].fillna("")
        return CountVectorizer(stop_words="english", min_df=5, max_df=0.5).fit_transform(texts)

    job = f"read {path.parent.name}, {row_count or 'all'} rows"
    return build_row(job, *map(measure_min_seconds, (read_with_zoo, read_with_scikit_learn)))


def compare_coherence(corpus: Corpus, gensim_python: str) -> list[Row]:
    """Time `zoo.coherence`, which computes both measures, against each of gensim's."""
    fit = zoo.LDA(k=20).fit(corpus, "cvb0", verbose=False)
    top_words = fit.top_words(10).groupby("topic").word.agg(list).tolist()
    inputs = {"vocab": corpus.vocab, "top_words": top_words, "repeat_count": REPEAT_COUNT}
    peer_timings = next(run_gensim(gensim_python, "coherence", corpus.counts, **inputs))
    seconds = measure_min_seconds(lambda: zoo.coherence(fit, corpus))
    return [
        build_row(f"coherence, beside {measure}", seconds, float(peer_seconds))
        for measure, peer_seconds in peer_timings.items()
    ]


if __name__ == "__main__":
    parser = create_data_parser(__doc__)
    add_gensim_option(parser)
    flags = parser.parse_args()
    sotu, reuters = (
        next((flags.data / name).glob("*.csv.gz")) for name in ("sotu", "reuters21578")
    )
    rows = [compare_reading(sotu, 200), compare_reading(sotu), compare_reading(reuters)]
    if flags.gensim_python:
        rows += compare_coherence(zoo.read(sotu), flags.gensim_python)
    print_table(rows)
