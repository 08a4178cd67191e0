"""The bootstrap's fits for a model that learns its number of topics."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from zoo.components.mode import Mode
from zoo.components.spec import ModelSpec
from zoo.core.arrays import Floats, normalise_rows
from zoo.data.corpus import Corpus
from zoo.inference.alignment import match_topics
from zoo.inference.bootstrap.admixture import AdmixtureRefitter
from zoo.inference.bootstrap.refitter import FullFit, Replicate, mask_rows
from zoo.inference.em.loop import run_em
from zoo.inference.em.topic_search import search_topics
from zoo.inference.search import Search

FULL_FIT_SEED = 0  # so that the reported topics do not depend on the user's seed
RESTART_ITERATIONS = 16  # of each run of EM


class HierarchicalRefitter(AdmixtureRefitter):
    """The full fit and each restart select their own number of topics.

    A replicate keeps the full fit's topics, and takes its `topic_count` from a random restart.
    Half of a corpus supports fewer topics, so those counts are scaled to the full fit's.
    """

    has_consensus = False

    def __init__(self, spec: ModelSpec, corpus: Corpus) -> None:
        super().__init__(spec, corpus)
        self.unfitted_spec = deepcopy(spec)
        self.restart_topic_counts: list[int] = []

    def fit_corpus(self, search: Search, sort_topics: bool) -> FullFit:
        spec, corpus, max_iterations = self.spec, self.corpus, search.max_iterations
        mode, _ = search_topics(spec, corpus, replace(search, seed=FULL_FIT_SEED), max_iterations)
        result = run_em(spec, corpus.counts, mode, max_iterations, lambda: None, accelerate=True)
        estimates = spec.get_estimates()
        self.unfitted_spec.topic_prior.beta = float(estimates["beta"])  # to speed up the restarts
        del estimates["topic_count"]  # its draws are integers, and are centred here
        self._pool_topics(np.asarray(estimates["phi"]))
        return FullFit(estimates, self.topic_word_counts, result)

    def run_restart(self, is_included: NDArray[np.bool_], seed: int) -> Mode:
        half = self.corpus.with_counts(mask_rows(self.corpus.counts, is_included))
        spec = deepcopy(self.unfitted_spec)
        return search_topics(spec, half, Search(seed, starts=1), RESTART_ITERATIONS)[0]

    def collect_restart(self, topic_word_counts: Floats) -> Floats:
        self.restart_topic_counts.append(len(topic_word_counts))
        fitted, found = (
            normalise_rows(counts + 1e-9) for counts in (self.topic_word_counts, topic_word_counts)
        )
        return topic_word_counts[match_topics(fitted, found, simplex=True)]

    def run_replicate(self, weights: Floats, rng: np.random.Generator) -> Replicate:
        replicate, counts = super().run_replicate(weights, rng), self.restart_topic_counts
        scaled_count = rng.choice(counts) * len(self.topic_word_counts) / np.median(counts)
        topic_count = np.clip(round(scaled_count), 1, self.spec.topic_count)
        return replace(replicate, draws=replicate.draws | {"topic_count": float(topic_count)})
