"""How many topics HDP's EM finds in simulated corpora, with the default max_topics of 100."""

import argparse
import time
from typing import Any

import zoo
from benchmarks.shared import print_table
from simulate.hdp import simulate

FIRST_SEED = 100
CASES: dict[str, dict[str, Any]] = {
    "5 topics": {"k": 5},
    "10 topics": {"k": 10},
    "20 topics": {"k": 20, "docs": 500, "words": 500},
    "10, the smallest 50 times rarer": {"k": 10, "docs": 1000, "words": 1000, "share_ratio": 50},
    "8, in documents of 15 tokens": {"k": 8, "docs": 1000, "words": 500, "length": 15},
    "10, with bursty words": {"k": 10, "burstiness": 0.02},
    "10, evenly mixed": {"k": 10, "concentration": 8, "share_ratio": 1},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=int, default=10)
    rows, corpus_count = [], parser.parse_args().corpora
    for name, sizes in CASES.items():
        topic_counts, pass_count, start_time = [], 0, time.process_time()
        for seed in range(FIRST_SEED, FIRST_SEED + corpus_count):
            corpus = zoo.corpus_of(sample := simulate(seed, **sizes))
            fit = zoo.HDP().fit(corpus, "em", seed=seed, threads=1, verbose=False)
            topic_counts.append(len(fit.topics))
            pass_count += zoo.check_recovery(fit, corpus, sample.truth).passed
        seconds = (time.process_time() - start_time) / corpus_count
        found = " ".join(map(str, sorted(topic_counts)))
        rows.append({"case": name, "found": found, "recovered": pass_count, "seconds": seconds})
    print_table(rows)
