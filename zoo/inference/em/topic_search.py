"""Learning the number of topics, by splits and merges that improve a penalised score.

The score is the leave-one-token-out log likelihood, minus `PENALTY` for each effective parameter.
Real words come in bursts, which reward a topic for memorising a few documents, so the penalty is
multiplied by their overdispersion, as in quasi-likelihood information criteria.

The search grows from a few topics. With far too many, that likelihood has spurious optima, and
small true topics are lost among the fragments of large ones.
"""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from zoo.components.document_priors.hierarchical import HierarchicalPrior
from zoo.components.mode import Mode
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats
from zoo.core.errors import InputError
from zoo.data.corpus import Corpus
from zoo.inference.em.loop import run_em
from zoo.inference.em.topic_moves import SplitProposals, merge_nearest_topics, merge_small_topics
from zoo.inference.initialization import initialize_components
from zoo.inference.search import Search
from zoo.inference.variational.state import RunControl
from zoo.numerics import kernels

PENALTY = 2.0  # nats
# The first fit is LDA, with one topic for this many tokens, within these bounds and `max_topics`.
TOKENS_PER_INITIAL_TOPIC, MIN_INITIAL_TOPICS, MAX_INITIAL_TOPICS = 12_000, 8, 32
INITIAL_ALPHA, INITIAL_BETA, INITIAL_SWEEPS = 0.1, 0.05, 20
BATCH_DIVISOR = 4  # of the number of topics, and of the size of a batch of moves that failed
SINGLE_SPLIT_TRIALS = 3
BATCH_RESOLUTION = 1 / 6  # the smallest batch's fraction of the topics, at infinite overdispersion
# A move is refitted briefly, and to convergence only if it is then nearly an improvement.
SCREENING_ITERATIONS, SCREENING_TOLERANCE = 4, 0.5
MAX_ROUNDS = 4  # of merges followed by splits


def search_topics(
    spec: ModelSpec, corpus: Corpus, search: Search, max_iterations: int
) -> tuple[Mode, Floats | None]:
    """Select the number of topics and fit them. Leave `spec` initialised from the result.

    Parameters
    ----------
    spec : ModelSpec
        With a `HierarchicalPrior`.
    corpus : Corpus
    search : Search
    max_iterations : int
        The limit for each run of EM.

    Returns
    -------
    mode, stability
        As for `Search.find_best_mode`. The mode's iteration count is that of its last run of EM.
    """
    if spec.observations or type(spec.topic_prior) is not DirichletTopics:
        raise InputError("HierarchicalPrior supports only DirichletTopics, without observations.")
    mode, stability = search.find_best_mode(
        lambda control: _TopicSearch(spec, corpus, max_iterations, control).find_mode()
    )
    initialize_components(spec, corpus, mode, search)
    return mode, stability


@dataclass(frozen=True)
class _Candidate:
    """A mode, whose score is not penalised, and its effective number of parameters."""

    mode: Mode
    parameter_count: float


class _TopicSearch:
    """One start, with its current candidate and the overdispersion of the words around it."""

    def __init__(
        self, spec: ModelSpec, corpus: Corpus, max_iterations: int, control: RunControl
    ) -> None:
        assert isinstance(spec.document_prior, HierarchicalPrior)
        self.prior, self.fixed_beta = spec.document_prior, spec.topic_prior.beta
        self.corpus, self.max_iterations, self.control = corpus, max_iterations, control

    def find_mode(self) -> Mode:
        """Return the best mode, with a penalised score that is comparable between starts."""
        self._double_topics()
        self._accept_candidate(self._run_em(self.current.mode, self.max_iterations))
        for _ in range(MAX_ROUNDS):
            self._merge_topics()
            if not self._split_topics():
                break
        penalty = self._compute_penalty(self.current.parameter_count, self._topic_count)
        return replace(self.current.mode, score=self.current.mode.score - penalty)

    @property
    def _topic_count(self) -> int:
        return len(self.current.mode.alpha)

    @property
    def _burst_fraction(self) -> float:
        """The fraction of a word count's variance that is due to bursts."""
        return 1 - 1 / self.dispersion

    @property
    def _min_batch_size(self) -> int:
        """1 without overdispersion. With it, the score is too flat to judge a single move."""
        return max(int(self._topic_count * self._burst_fraction * BATCH_RESOLUTION), 1)

    def _double_topics(self) -> None:
        """Fit LDA from fresh starts with twice as many topics, while the score improves."""
        topic_count = int(self.corpus.lengths.sum()) // TOKENS_PER_INITIAL_TOPIC
        topic_count = min(max(topic_count, MIN_INITIAL_TOPICS), MAX_INITIAL_TOPICS)
        self._accept_candidate(self._fit_lda(topic_count))
        while topic_count < self.prior.max_topics:
            topic_count *= 2
            gain, penalty_change = self._compare_scores(candidate := self._fit_lda(topic_count))
            # A fresh start is much faster than the splits that would replace it.
            if gain + SCREENING_TOLERANCE * self._burst_fraction * penalty_change <= 0:
                break
            self._accept_candidate(candidate)

    def _fit_lda(self, topic_count: int) -> _Candidate:
        search = Search(int(self.control.rng.integers(2**32)), 1, max_iterations=INITIAL_SWEEPS)
        topic_count = min(topic_count, self.prior.max_topics)
        mode, _ = search.fit_lda(self.corpus, topic_count, INITIAL_ALPHA, INITIAL_BETA)
        return self._run_em(replace(mode, beta=self.fixed_beta or mode.beta), SCREENING_ITERATIONS)

    def _merge_topics(self) -> None:
        """Try ever smaller batches of merges."""
        batch_size = self._topic_count
        while self._topic_count > 1 and batch_size >= self._min_batch_size:
            batch_size = max(min(batch_size, self._topic_count // BATCH_DIVISOR), 1)
            mode = self.current.mode
            # Two halves of a large topic can cost more to merge than a small, distinct topic.
            weightings = (True, False) if batch_size == 1 else (True,)
            proposals = (merge_nearest_topics(mode, batch_size, value) for value in weightings)
            if not any(map(self._try_move, proposals)):
                batch_size = _reduce_batch_size(batch_size)

    def _split_topics(self) -> bool:
        """Try ever smaller batches of splits, and return whether any was accepted."""
        initial_count = batch_size = self._topic_count
        while True:
            free_count = self.prior.max_topics - self._topic_count
            batch_size = min(batch_size, max(self._topic_count // BATCH_DIVISOR, 1), free_count)
            if batch_size < self._min_batch_size:
                return self._topic_count > initial_count
            splits = SplitProposals(self.current.mode, self.corpus.counts, self.control.rng)
            batches = splits.ranking[None, :batch_size]
            if batch_size == 1:
                batches = splits.ranking[:SINGLE_SPLIT_TRIALS, None]
            if not any(map(self._try_move, map(splits.split_topics, batches))):
                batch_size = _reduce_batch_size(batch_size)

    def _try_move(self, proposal: Mode) -> bool:
        """Refit `proposal`, and return whether it replaced the current candidate."""
        candidate = self._run_em(proposal, SCREENING_ITERATIONS)
        gain, penalty_change = self._compare_scores(candidate)
        # An unconverged score has an error of the order of the root of the token count.
        noise = np.sqrt(self.corpus.lengths.sum())
        if gain + SCREENING_TOLERANCE * (abs(penalty_change) + noise) <= 0:
            return False
        candidate = self._run_em(candidate.mode, self.max_iterations)
        # `min_share` can undo a split.
        direction = len(proposal.alpha) - self._topic_count
        has_moved = direction * (len(candidate.mode.alpha) - self._topic_count) > 0
        if is_accepted := has_moved and self._compare_scores(candidate)[0] > 0:
            self._accept_candidate(candidate)
        return is_accepted

    def _compare_scores(self, candidate: _Candidate) -> tuple[float, float]:
        """Return the changes in the penalised score and in the penalty, from the current ones."""
        topic_change = len(candidate.mode.alpha) - self._topic_count
        parameter_change = candidate.parameter_count - self.current.parameter_count
        if topic_change * parameter_change < 0:  # duplicates dilute a rare word's leverage
            parameter_change = 0
        change = self.dispersion * self._compute_penalty(parameter_change, topic_change)
        return candidate.mode.score - self.current.mode.score - change, change

    def _compute_penalty(self, parameter_count: float, topic_count: int) -> float:
        """Return the penalty without overdispersion. Its second term rejects exact duplicates."""
        return float(PENALTY * parameter_count + topic_count * np.log1p(self.corpus.lengths.sum()))

    def _accept_candidate(self, candidate: _Candidate) -> None:
        self.current, self.dispersion = candidate, estimate_dispersion(candidate.mode, self.corpus)

    def _run_em(self, mode: Mode, max_iterations: int) -> _Candidate:
        """Run EM from `mode`, and again after merging any topics below `min_share`."""
        if self.control.stop.is_set():
            raise InterruptedError
        topics, documents = DirichletTopics(self.fixed_beta), deepcopy(self.prior)
        spec = ModelSpec(topics=len(mode.alpha), topic_prior=topics, document_prior=documents)
        initialize_components(spec, self.corpus, mode, Search())
        result = run_em(spec, self.corpus.counts, mode, max_iterations, self.control.on_iteration)
        mode = replace(
            documents.mode,
            topic_word_counts=topics.mode.topic_word_counts,
            beta=topics.mode.beta,
            score=result.score,
            iteration_count=result.iteration_count,
            converged=result.converged,
        )
        if (merged := merge_small_topics(mode, self.prior.min_share)) is not mode:
            return self._run_em(merged, max_iterations)
        # The effective number of parameters is the sum of the tokens' leverages.
        factors = (topics.expected, mode.beta), (documents.expected, mode.alpha)
        return _Candidate(
            mode, sum((item.squares / (item.counts + prior)).sum() for item, prior in factors)
        )


def estimate_dispersion(mode: Mode, corpus: Corpus) -> float:
    """Return 1 plus a token's mean number of repeats in its document beyond those `mode` expects.

    That is the design effect of bursts on a word's count. It is at least 1.
    """
    counts = corpus.counts
    probabilities = kernels.documents.compute_pair_probabilities(
        counts.indptr, counts.indices, mode.theta, np.ascontiguousarray(mode.phi.T)
    )
    expected_repeats = probabilities * np.repeat(corpus.lengths - 1, np.diff(counts.indptr))
    return max(float(np.average(counts.data - expected_repeats, weights=counts.data)), 1.0)


def _reduce_batch_size(batch_size: int) -> int:
    """Return the next size after a rejected batch. Only a single move is followed by 0."""
    return max(batch_size // BATCH_DIVISOR, int(batch_size > 1))
