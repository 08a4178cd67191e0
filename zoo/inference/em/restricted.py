"""CVB0 for a `RestrictedDirichletPrior`. Its cost follows the permitted (pair, topic) entries."""

from collections.abc import Callable
from copy import copy

import numpy as np
from numpy.typing import NDArray

from zoo.components.document_priors.restricted import RestrictedDirichletPrior
from zoo.components.mode import Mode
from zoo.components.spec import ModelSpec
from zoo.core.arrays import Floats, Ints
from zoo.core.hyperpriors import ALPHA_PRIOR, BETA_PRIOR
from zoo.core.progress import create_progress_bar
from zoo.data.corpus import Corpus
from zoo.inference.em.loop import EMResult
from zoo.inference.initialization import initialize_components
from zoo.inference.search import Search
from zoo.numerics.dirichlet_multinomial import update_topic_concentration
from zoo.numerics.expected_counts import ExpectedCounts

# Over-relaxation saves sweeps. It can oscillate in short documents, so it decays while the number
# of tokens that change topic does not fall.
MAX_RELAXATION, MIN_RELAXATION, RELAXATION_DECAY, MIN_PROGRESS = 1.5, 0.8, 0.9, 0.1
UPDATE_INTERVAL = 4  # sweeps between updates of the concentrations
FOLD_IN_SWEEPS = 4
TOKEN_TOLERANCE = 1e-3  # of the fraction of tokens that changes topic in one sweep
CONCENTRATION_TOLERANCE = 0.01  # of the mean change in the logarithms, in one update


class RestrictedState:
    """The responsibilities of every pair's permitted topics, and the concentrations.

    Parameters
    ----------
    prior : RestrictedDirichletPrior
    beta : float or None
        None means learned.
    corpus : Corpus
    rng : Generator
        Orders the documents.

    Attributes
    ----------
    alpha : (topic,) array
    beta : float
    order : (row,) array
        Of the rows of `PermittedCells` in a sweep. An argument `rows` is a subsequence of it.
    cell_counts, word_counts : ExpectedCounts
        For each cell and each (word, topic), over the documents of the last `count_tokens`.
    """

    def __init__(
        self,
        prior: RestrictedDirichletPrior,
        beta: float | None,
        corpus: Corpus,
        rng: np.random.Generator,
    ) -> None:
        self.cells = prior.cells
        counts = corpus.counts[self.cells.documents]
        self.lengths = corpus.lengths[self.cells.documents]
        self.learns_alpha, self.learns_beta = prior.alpha is None, beta is None
        self.alpha: Floats = np.full(self.cells.shape[1], prior.alpha or ALPHA_PRIOR.median, float)
        self.beta, self.vocabulary_size = float(beta or BETA_PRIOR.median), counts.shape[1]
        self.order = rng.permutation(len(self.lengths))
        self._pair_counts = np.diff(counts.indptr).astype(np.int64)
        entry_counts = self._pair_counts * self.cells.sizes
        self._structure = (
            counts.indptr.astype(np.uint64),
            counts.indices.astype(np.uint32),
            counts.data.astype(np.float32),
            self.cells.offsets.astype(np.uint64),
            self.cells.topics.astype(np.uint32),
            (np.cumsum(entry_counts) - entry_counts).astype(np.uint64),
        )
        self._set_responsibilities(np.ones(len(self.cells.topics)))

    def copy_state(self) -> RestrictedState:
        """Return a state that can be updated without changing this one."""
        state = copy(self)
        state.responsibilities = self.responsibilities.copy()
        return state

    def randomise_responsibilities(self, rng: np.random.Generator) -> None:
        """Give all pairs of a document the same responsibilities, from a uniform Dirichlet."""
        self._set_responsibilities(rng.standard_exponential(len(self.cells.topics)))

    def select_rows(self, is_included: NDArray[np.bool_]) -> Ints:
        """Return the rows whose documents are in the mask `is_included`, in `order`."""
        return self.order[is_included[self.cells.documents[self.order]]]

    def count_tokens(self, rows: Ints) -> None:
        """Set `cell_counts` and `word_counts` from the responsibilities of `rows`."""
        from zoo.numerics.kernels.restricted import accumulate_moments

        cell_moments = np.zeros((2, len(self.cells.topics)))
        self._word_moments = np.zeros((len(self.alpha), self.vocabulary_size, 2), np.float32)
        accumulate_moments(
            rows, *self._structure, self.responsibilities, cell_moments, self._word_moments
        )
        self.cell_counts = ExpectedCounts(*cell_moments)
        self.word_counts = ExpectedCounts(*self._word_moments.T)

    def fold_in_rows(self, rows: Ints) -> None:
        """Update `rows`, which `word_counts` excludes, under fixed topics."""
        self._run_sweeps(rows, FOLD_IN_SWEEPS, 1, False)

    def continue_fit(
        self,
        rows: Ints,
        max_sweeps: int,
        on_sweeps: Callable[[int], object] = lambda sweep_count: None,
    ) -> EMResult:
        """Alternate sweeps over `rows` with updates of the concentrations."""
        completed, relaxation, previous_change = 0, MAX_RELAXATION, np.inf
        self.count_tokens(rows)
        while completed < max_sweeps:
            sweep_count = min(UPDATE_INTERVAL, max_sweeps - completed)
            change = self._run_sweeps(rows, sweep_count, relaxation, True)
            completed += sweep_count
            on_sweeps(sweep_count)
            self.count_tokens(rows)
            if self._update_concentrations() < CONCENTRATION_TOLERANCE and change < TOKEN_TOLERANCE:
                return EMResult(completed, True)
            if change > (1 - MIN_PROGRESS) * previous_change:
                relaxation = max(RELAXATION_DECAY * relaxation, MIN_RELAXATION)
            previous_change = change
        return EMResult(completed, False)

    def build_mode(self) -> Mode:
        """Return the current counts and concentrations."""
        counts = self.cells.scatter_values(self.cell_counts.counts)
        word_counts = self.word_counts.counts.T.astype(float)
        return Mode(
            counts, word_counts, self.alpha, self.beta, certainty=self.cell_counts.certainty
        )

    def _run_sweeps(
        self, rows: Ints, sweep_count: int, relaxation: float, is_in_topics: bool
    ) -> float:
        """Return the fraction of the tokens of `rows` that changed topic in the last sweep."""
        from zoo.numerics.kernels.restricted import run_sweep

        concentrations = self.alpha[self.cells.topics].astype(np.float32)
        totals = self.word_counts.counts.sum(axis=0)
        topics = self._word_moments, totals, np.float32(self.beta)
        for _ in range(sweep_count):
            change = run_sweep(
                rows,
                *self._structure,
                self.responsibilities,
                concentrations,
                *topics,
                np.float32(relaxation),
                is_in_topics,
            )
        return float(change / max(self.lengths[rows].sum(), 1))

    def _set_responsibilities(self, cell_weights: Floats) -> None:
        shares = self.cells.normalise_rows(cell_weights).astype(np.float32)
        self.responsibilities: Floats = np.repeat(shares, self._pair_counts[self.cells.rows])

    def _update_concentrations(self) -> float:
        """Return the change in log(beta) and the mean change in log(alpha), whichever is larger."""
        alpha, beta = self.alpha, self.beta
        if self.learns_alpha:
            self.alpha, self.precision = self.cells.update_alpha(alpha, self.cell_counts)
        if self.learns_beta:
            self.beta = update_topic_concentration(beta, self.word_counts)[0]
        return float(max(np.abs(np.log(self.alpha / alpha)).mean(), abs(np.log(self.beta / beta))))


def fit_restricted(
    spec: ModelSpec, corpus: Corpus, search: Search, max_iterations: int
) -> tuple[RestrictedState, Mode, EMResult]:
    """Fit all labelled documents, and leave the components of `spec` fitted.

    The start treats a document's topics alike, so labels that always occur together get equal
    topics, as in the posterior mean.
    """
    prior, rng = spec.document_prior, np.random.default_rng(search.seed)
    assert isinstance(prior, RestrictedDirichletPrior)
    state = RestrictedState(prior, spec.topic_prior.beta, corpus, rng)
    with create_progress_bar("EM", None, search.verbose, unit=" passes") as bar:
        result = state.continue_fit(state.order, max_iterations, bar.update)
    initialize_components(spec, corpus, mode := state.build_mode(), search)
    word_moments = np.array([state.word_counts.counts, state.word_counts.squares], float)
    spec.m_step(state.cell_counts, ExpectedCounts(*word_moments), 1)
    return state, mode, result
