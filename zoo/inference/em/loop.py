"""Variational EM over a ModelSpec: alternate the E-step with every component's M-step."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from zoo.components.document_priors.logistic_normal import GaussianLogitPrior
from zoo.components.mode import Mode
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.columns import WordColumns
from zoo.core.arrays import Floats
from zoo.inference.variational.state import compute_unigram_log_likelihood
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights, compute_expected_counts

CHECK_INTERVAL = 4  # iterations between convergence checks, and between hyperparameter updates
FIRST_M_STEPS = 6  # in the first iteration, since the components start far from their optimum
MIN_ITERATIONS = 16
# Logistic-normal models trade the topics' contrast against the documents' spread along a ridge, on
# which the likelihood is nearly flat and EM is slow. They extrapolate the counts (Nesterov 1983).
MOMENTUM, MIN_EXTRAPOLATION_RATIO = 0.8, 0.5
MIN_ACCELERATED_ITERATIONS, MIN_LOGISTIC_NORMAL_ITERATIONS = 24, 36
TOLERANCE = 2e-3  # of the log likelihood's gain over a unigram model, in one interval


@dataclass(frozen=True)
class EMResult:
    """The outcome of a run of EM.

    Attributes
    ----------
    iteration_count : int
        The number of passes over the corpus.
    converged : bool
        Whether the stopping rule was met.
    score : float
        The leave-one-token-out log likelihood at the last convergence check.
    """

    iteration_count: int
    converged: bool
    score: float = -np.inf


def run_em(
    spec: ModelSpec,
    counts: sparse.csr_matrix,
    mode: Mode,
    max_iterations: int,
    on_iteration: Callable[[], object],
    accelerate: bool = False,
) -> EMResult:
    """Run EM until the relative gain in log likelihood is below `TOLERANCE`.

    Parameters
    ----------
    spec : ModelSpec
        Initialised from `mode`. Its components are updated in place.
    counts : (document, word) CSR matrix
    mode : Mode
        Gives the weights of the first E-step.
    max_iterations : int
    on_iteration : callable
        Called after each pass over the corpus.
    accelerate : bool
        Whether to extrapolate the counts under any document prior. The stopping rule does not see
        the slow drift of the concentrations, which intervals need to have ended.
    """
    columns = WordColumns(counts, spec.partition)
    word_totals = np.bincount(counts.indices, counts.data).astype(int)
    counts = columns.counts
    baseline = compute_unigram_log_likelihood(word_totals)
    document_leverage = 1 / (mode.document_topic_counts + mode.alpha)
    document_weights = TopicWeights(mode.theta, document_leverage, float(mode.alpha.min()))
    word_leverage = 1 / (mode.topic_word_counts + mode.beta)
    words = columns.word_indices
    word_weights = TopicWeights(mode.phi.T[words], word_leverage.T[words], mode.beta)
    min_iterations = MIN_ACCELERATED_ITERATIONS if accelerate else MIN_ITERATIONS
    tolerance = TOLERANCE
    if isinstance(spec.document_prior, GaussianLogitPrior):
        tolerance /= 1 - MOMENTUM  # the factor by which extrapolation lengthens a step
        accelerate, min_iterations = True, MIN_LOGISTIC_NORMAL_ITERATIONS
    score, converged = -np.inf, False
    previous_counts: tuple[ExpectedCounts, ...] = ()
    for iteration in range(1, max_iterations + 1):
        document_counts, word_counts, probabilities = compute_expected_counts(
            counts, document_weights, word_weights, counts.shape[1]
        )
        current_counts = document_counts, word_counts
        if accelerate and iteration > 2:
            document_counts, word_counts = map(
                _extrapolate_counts, current_counts, previous_counts, strict=True
            )
        previous_counts = current_counts
        spec.m_step(document_counts, word_counts, FIRST_M_STEPS if iteration == 1 else 1)
        on_iteration()
        if iteration % CHECK_INTERVAL == 0:
            previous, score = score, float((np.log(probabilities) * counts.data).sum())
            is_flat = score - previous <= tolerance * abs(score - baseline)
            converged = iteration >= min_iterations and bool(is_flat)
        if converged or iteration == max_iterations:
            break
        if iteration % CHECK_INTERVAL == 1:
            spec.update_hyperparameters()
        document_weights = spec.get_document_weights()
        word_weights = spec.topic_prior.get_weights()
    return EMResult(iteration, converged, score)


def compute_extrapolation_ratios(current: Floats, previous: Floats, momentum: float) -> Floats:
    """Return (current + momentum * (current - previous)) / current for counts, bounded below."""
    ratios = current + 1e-30  # updated in place, since there can be millions
    np.divide(previous, ratios, out=ratios)
    ratios *= -momentum
    ratios += 1 + momentum
    return np.maximum(ratios, MIN_EXTRAPOLATION_RATIO, out=ratios)


def _extrapolate_counts(current: ExpectedCounts, previous: ExpectedCounts) -> ExpectedCounts:
    ratios = compute_extrapolation_ratios(current.counts, previous.counts, MOMENTUM)
    return ExpectedCounts(ratios * current.counts, ratios * current.squares)
