"""One bootstrap fit: the restarts, the full fit from their consensus, and the replicates.

A restart fits a half-sample from a fresh start. It shows which topics replicate, and how their
words vary between modes. A replicate continues the full fit on the same half-sample, so its
effects and shares are those of the fitted topics.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from zoo.core.arrays import Floats, Ints, allocate_draws
from zoo.core.errors import InputError
from zoo.core.progress import create_progress_bar
from zoo.core.protocols import Draws, Record
from zoo.data.clusters import parse_clusters
from zoo.data.corpus import Corpus
from zoo.inference.bootstrap import consensus, halves, topics
from zoo.inference.bootstrap.content import LEVEL_RATIOS
from zoo.inference.bootstrap.engines import create_refitter
from zoo.inference.bootstrap.posterior import RawDraws, build_posterior
from zoo.inference.bootstrap.refitter import Refitter, Replicate
from zoo.inference.method import Task
from zoo.inference.planning import Plan, Workload
from zoo.inference.result import Posterior, RunSummary, Start
from zoo.inference.search import Search
from zoo.inference.variational.state import InitialCounts
from zoo.inference.workers import TaskMapper, create_task_mapper
from zoo.numerics.attenuation import estimate_held_out_ratio

MIN_CLUSTERS = 4
WORKER_MEMORY_BUDGET = 4e9  # bytes, for all the half-samples that are fitted at once


@dataclass(frozen=True)
class _Restart:
    topic_word_counts: Floats  # (topic, word)
    topic_statistics: dict[str, Floats]  # from `DocumentPrior.summarise_restart`
    held_out_ratio: float  # from `estimate_held_out_ratio`, if there are statistics


def count_workers(plan: Plan, workload: Workload) -> int:
    """Return how many half-samples are fitted at once, within `WORKER_MEMORY_BUDGET`."""
    return max(
        min(plan.threads, plan.draws, int(WORKER_MEMORY_BUDGET / workload.replicate_bytes)), 1
    )


def find_clusters(corpus: Corpus, cluster_by: str | None) -> Ints:
    """Return each document's cluster index, or raise InputError if there are too few clusters."""
    if cluster_by is None:
        return np.arange(len(corpus))
    clusters = parse_clusters(corpus, cluster_by)
    if (cluster_count := len(np.unique(clusters[corpus.lengths > 0]))) < MIN_CLUSTERS:
        raise InputError(
            f"cluster_by needs at least {MIN_CLUSTERS} clusters with words, and column "
            f"'{cluster_by}' has {cluster_count}. Use a column of smaller groups."
        )
    return clusters


def run_bootstrap(task: Task) -> tuple[Start, Posterior]:
    """Fit `task`, and return one draw for each half-sample."""
    bootstrap, plan = _Bootstrap(task), task.plan
    fit_count = len(bootstrap.restart_counts) + 1 + plan.draws
    with (
        create_task_mapper(count_workers(plan, task.workload), task.search.cluster) as map_tasks,
        create_progress_bar("Bootstrap", fit_count, plan.verbose, " fits") as bar,
    ):
        return bootstrap.run_stages(map_tasks, bar.update)


class _Bootstrap:
    """The half-samples of one fit, and the arrays that its stages fill."""

    def __init__(self, task: Task) -> None:
        self.task, self.spec, corpus = task, task.build_spec(), task.corpus
        self.clusters = find_clusters(corpus, task.plan.cluster_by)
        for observation in self.spec.observations:
            observation.check_clusters(self.clusters)
        self.refitter = create_refitter(self.spec, corpus, self.clusters)
        self.rng, draw_count = np.random.default_rng([task.plan.seed, 3]), task.plan.draws
        # Empty documents come last, so that every half-sample has words.
        strata = np.where(corpus.lengths > 0, self.spec.get_strata(len(corpus)), np.iinfo(int).max)
        masks = halves.draw_half_samples(self.clusters, strata, -(-draw_count // 2), self.rng)
        self.masks = masks[:draw_count]
        self.held_out_ratios: list[float] = []
        self.widening = halves.compute_widening_factor(self.clusters, corpus.lengths)
        self.word_indices = consensus.select_matched_words(corpus.word_counts)
        self.quantities = {quantity.name: quantity for quantity in task.model.quantities}
        self.named_count = self.quantities["phi"].named_count
        shape = self.spec.topic_count, len(corpus.vocab)
        restart_count = task.plan.starts * self.refitter.has_restarts
        self.restart_counts: Floats = np.empty((restart_count, *shape), np.float32)

    def run_stages(
        self, map_tasks: TaskMapper, on_fit: Callable[[], object]
    ) -> tuple[Start, Posterior]:
        """Run the three stages, calling `on_fit` after each fit."""
        initial = self.task.search.initial_counts  # of an update, which keeps its topics
        search = Search(self.task.plan.seed, 1, max_iterations=self.task.plan.iterations)
        is_named = self.quantities["phi"].identifies is None
        if is_named or initial or not self.refitter.has_consensus:
            full_fit = self.refitter.fit_corpus(replace(search, initial_counts=initial), False)
            self.restart_counts = self.restart_counts[:, : len(full_fit.topic_word_counts)]
            statistics = self._run_restarts(map_tasks, on_fit)
        else:
            reference = self.refitter.fit_reference()
            statistics = self._run_restarts(map_tasks, on_fit)
            counts = consensus.find_consensus(
                self.restart_counts, reference, self.word_indices, self.named_count
            )
            search = replace(search, initial_counts=InitialCounts(counts, is_frozen=False))
            full_fit = self.refitter.fit_corpus(search, sort_topics=not self.named_count)
        initial_roots = fitted_roots = self._compute_roots(full_fit.topic_word_counts)
        if full_fit.initial_counts is not None and not is_named:
            initial_roots = self._compute_roots(full_fit.initial_counts)
        if not is_named:
            self._match_restarts(initial_roots, statistics)
        on_fit()
        draws, stability = self._run_replicates(map_tasks, on_fit, initial_roots - fitted_roots)
        record: Record = {
            name: (("restart", "design_term", "topic"), values)
            for name, values in statistics.items()
        }
        if statistics:
            record["held_out_ratio"] = "restart", np.array(self.held_out_ratios)
        summary = RunSummary(
            passes=full_fit.result.iteration_count, settled=full_fit.result.converged
        )
        if self.task.plan.cluster_by is not None:
            record["cluster_index"] = "row", self.clusters
            summary["clusters"] = len(np.unique(self.clusters[self.task.corpus.lengths > 0]))
            summary["widening"] = self.widening
        start = Start.from_spec(self.spec, None, stability)
        posterior = build_posterior(
            draws, full_fit, self.spec, self.quantities, self.widening, self.task.plan.threads
        )
        return replace(start, record=start.record | record), replace(posterior, summary=summary)

    def _run_restarts(self, map_tasks: TaskMapper, on_fit: Callable[[], object]) -> Draws:
        """Fill `restart_counts` with the restarts' counts, and return their statistics."""
        masks, statistics = self.masks[: len(self.restart_counts)], []
        seeds = self.rng.integers(2**32, size=len(masks)).tolist()
        for index, restart in enumerate(map_tasks(_run_restart, self.refitter, masks, seeds)):
            self.restart_counts[index] = self.refitter.collect_restart(restart.topic_word_counts)
            statistics.append(restart.topic_statistics)
            self.held_out_ratios.append(restart.held_out_ratio)
            on_fit()
        names = statistics[0] if statistics else ()
        return {name: np.array([values[name] for values in statistics]) for name in names}

    def _compute_roots(self, counts: Floats) -> Floats:
        return consensus.compute_roots(counts, self.word_indices)

    def _match_restarts(self, reference: Floats, statistics: Draws) -> None:
        roots = self._compute_roots(self.restart_counts)
        for index, order in enumerate(consensus.match_restarts(reference, roots, self.named_count)):
            self.restart_counts[index] = self.restart_counts[index, order]
            for values in statistics.values():
                values[index] = values[index][..., order]

    def _run_replicates(
        self, map_tasks: TaskMapper, on_fit: Callable[[], object], offset: Floats
    ) -> tuple[RawDraws, Floats | None]:
        """Return the replicates' draws, and each topic's replication rate."""
        prior, draw_count = self.spec.topic_prior, len(self.masks)
        half_sample_topics = np.empty((draw_count, *self.restart_counts.shape[1:]), np.float32)
        partition = self.spec.partition
        periods: Ints = np.arange(1 if partition is None else len(partition.labels))
        if self.spec.periods is not None:  # unlike levels, neighbouring periods are similar
            periods = topics.select_periods(len(periods), half_sample_topics.size)
        replicates = map_tasks(
            _run_replicate, self.refitter, self.masks, self.rng.spawn(draw_count)
        )
        draws: Draws = {}
        is_replicated, shifts = [], []
        for index, replicate in enumerate(replicates):
            if not index:  # while the workers fit the next replicates
                topic_ratios = prior.draw_topic_ratios(self.rng, draw_count, periods)
            if LEVEL_RATIOS in replicate.draws:
                topic_ratios[index] *= replicate.draws[LEVEL_RATIOS] ** self.widening
            counts = replicate.topic_word_counts
            if index < len(self.restart_counts):
                restart = self.restart_counts[index]
                is_replicated.append(
                    consensus.find_replicated_topics(restart, counts, self.word_indices, offset)
                )
                shifts.append(topics.compute_restart_shift(counts, restart))
            # The replicates beyond the restarts reuse their shifts.
            shift = shifts[index % len(shifts)] if shifts else 0
            half_sample_topics[index] = topics.shift_topics(prior, counts, shift)
            values = self.spec.scales.values | prior.draw_estimates(self.rng) | replicate.draws
            for name in (name for name in values if name in self.quantities and name != "phi"):
                value = self.quantities[name].drop_period_axis(values[name])
                if not index:
                    draws[name] = allocate_draws(1, draw_count, value.shape)[0]
                draws[name][index] = value
            on_fit()
        stability = None
        if is_replicated:
            stability = np.mean(is_replicated, axis=0)
            topics.replace_outlying_draws(half_sample_topics, np.array(is_replicated))
        widening = self._compute_topic_widening()
        return RawDraws(draws, half_sample_topics, periods, topic_ratios, widening), stability

    def _compute_topic_widening(self) -> Floats:
        """Return each topic's factor. A rare label's topic has few degrees of freedom."""
        factors, lengths = np.full(self.spec.topic_count, self.widening), self.task.corpus.lengths
        for topic, rows in enumerate(self.spec.document_prior.list_topic_documents() or ()):
            if lengths[rows].any():
                factors[topic] = halves.compute_widening_factor(self.clusters[rows], lengths[rows])
        return factors


def _run_restart(refitter: Refitter, is_included: NDArray[np.bool_], seed: int) -> _Restart:
    mode = refitter.run_restart(is_included, seed)
    rows = np.flatnonzero(is_included & (refitter.corpus.lengths > 0))
    statistics = refitter.spec.document_prior.summarise_restart(rows, mode)
    ratio = 1.0
    if statistics:
        ratio = estimate_held_out_ratio(refitter.corpus.counts, is_included, mode.phi, mode.alpha)
    return _Restart(mode.topic_word_counts.astype(np.float32), statistics, ratio)


def _run_replicate(
    refitter: Refitter, is_included: NDArray[np.bool_], rng: np.random.Generator
) -> Replicate:
    weights = halves.compute_resampling_weights(is_included, refitter.corpus.lengths)
    return refitter.run_replicate(weights, rng)
