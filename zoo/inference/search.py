"""Multi-start optimisation: the best mode is kept, and the others measure its stability."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zoo.components.mode import Mode
from zoo.core.arrays import Floats, compute_hellinger_distance, normalise_rows
from zoo.core.progress import create_progress_bar
from zoo.data.corpus import Corpus
from zoo.data.documents import Documents
from zoo.inference.alignment import match_topics
from zoo.inference.keyword_start import name_topics, run_anchored_start
from zoo.inference.planning import MAX_ITERATIONS, is_within_cvb0_budget
from zoo.inference.variational import cvb0, repair, shards
from zoo.inference.variational.state import Algorithm, InitialCounts, RunControl
from zoo.inference.workers import create_executor

# Another start has found a topic if its match is within this fraction of the Hellinger distance
# from the topic to the average topic.
MAX_RELATIVE_DISTANCE = 0.5


@dataclass(frozen=True)
class Search:
    """The settings of a multi-start optimisation.

    Attributes
    ----------
    seed, starts, threads, verbose
        As for `Model.fit`.
    algorithm : Algorithm, optional
        Given if the search is the whole fit. A warm start uses CVB0, or its stochastic form above
        the memory budget.
    max_iterations : int
    cluster : Dask client, cluster or address, optional
    initial_counts : InitialCounts, optional
        From which every start begins, in place of random counts.
    keyword_mask : (named topic, word) boolean array, optional
        For `fit_lda`: the leading topics start from these keywords, and keep their indices.
    """

    seed: int = 1
    starts: int = 8
    threads: int = 1
    verbose: bool = False
    algorithm: Algorithm | None = None
    max_iterations: int = MAX_ITERATIONS
    cluster: Any = None
    initial_counts: InitialCounts | None = None
    keyword_mask: NDArray[np.bool_] | None = None

    @property
    def named_count(self) -> int:
        """The number of leading topics that have keywords."""
        return 0 if self.keyword_mask is None else len(self.keyword_mask)

    def fit_lda(
        self, corpus: Documents, topic_count: int, alpha: Floats | float | None, beta: float | None
    ) -> tuple[Mode, Floats | None]:
        """Return `find_best_mode` for LDA. A concentration that is None is learned."""
        fits_in_memory = is_within_cvb0_budget(corpus.ends[-1], topic_count)
        algorithm = self.algorithm or (Algorithm.CVB0 if fits_in_memory else Algorithm.ONLINE)
        if not algorithm.is_sharded and isinstance(corpus, Corpus):
            second_order = algorithm is Algorithm.CVB
            run = partial(
                cvb0.run_cvb, corpus.counts, topic_count, alpha, beta, second_order=second_order
            )
            run_start = partial(self._run_lda_start, run, corpus, topic_count)
            if self.initial_counts:  # a repair would renumber the topics
                return self.find_best_mode(run_start)
            run_repairs = partial(repair.run_with_repairs, named_count=self.named_count)
            return self.find_best_mode(partial(run_repairs, run_start, corpus.counts))
        with create_executor(self.threads, self.cluster) as executor:
            run = partial(shards.run_sharded, corpus, topic_count, alpha, beta, executor=executor)
            run = partial(run, algorithm=algorithm)
            return self.find_best_mode(partial(self._run_lda_start, run, corpus, topic_count))

    def find_best_mode(self, run_start: Callable[[RunControl], Mode]) -> tuple[Mode, Floats | None]:
        """Call `run_start` once for each start, in parallel.

        Returns
        -------
        mode : Mode
            The one with the highest score.
        stability : (topic,) array or None
            The fraction of the other starts that found each topic. None after a single start.
        """
        stop = Event()
        # A warm start uses one thread, so that the draws after it do not depend on `threads`.
        threads_per_start = max(self.threads // self.starts, 1) if self.algorithm else 1
        label = self.algorithm.name if self.algorithm else "Warm start"
        with (
            ThreadPoolExecutor(self.threads) as pool,
            create_progress_bar(label, None, self.verbose, unit=" passes") as bar,
        ):
            try:
                controls = (
                    RunControl(rng, self.max_iterations, threads_per_start, stop, bar.update)
                    for rng in np.random.default_rng(self.seed).spawn(self.starts)
                )
                modes = list(pool.map(run_start, controls))
            finally:
                stop.set()
                pool.shutdown(cancel_futures=True)
        if self.keyword_mask is not None:
            modes = [name_topics(mode, self.keyword_mask) for mode in modes]
        best, *others = sorted(modes, key=lambda mode: -mode.score)
        return best, _compute_stability(best, others, self.named_count) if others else None

    def _run_lda_start(
        self,
        run: Callable[[RunControl, InitialCounts | None], Mode],
        corpus: Documents,
        topic_count: int,
        control: RunControl,
        initial_counts: InitialCounts | None = None,
    ) -> Mode:
        """Call `run` from `initial_counts` or else the search's, with any keywords' anchors."""
        initial_counts = initial_counts or self.initial_counts
        if self.keyword_mask is None:
            return run(control, initial_counts)
        assert isinstance(corpus, Corpus)  # no method that accepts a Stream has keywords
        return run_anchored_start(
            run, corpus, topic_count, self.keyword_mask, control, initial_counts
        )


def _compute_stability(best: Mode, others: list[Mode], named_count: int) -> Floats:
    phi = best.phi
    average_topic = normalise_rows((best.topic_word_counts + best.beta).sum(axis=0))
    radii = MAX_RELATIVE_DISTANCE * compute_hellinger_distance(phi, average_topic) + 1e-3
    matches = (other.phi[match_topics(phi, other.phi, True, named_count)] for other in others)
    return np.mean([compute_hellinger_distance(phi, match) <= radii for match in matches], axis=0)
