"""Topics whose logits change over time around a common background."""

import numpy as np
from scipy.special import softmax

from zoo.components.base import InitialState, TopicPrior
from zoo.components.gaussian.hierarchy import LogitHierarchy
from zoo.components.gaussian.logits import (
    MIN_CERTAINTY,
    MIN_PSEUDO_COUNT,
    LogitPosterior,
    compute_leverage,
)
from zoo.components.gaussian.process import GaussianProcess
from zoo.components.gaussian.random_walk import RandomWalk
from zoo.components.periods import DocumentPeriods
from zoo.components.topic_priors.columns import (
    WordColumns,
    compute_joint_certainties,
    perturb_scales,
)
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.core.protocols import Estimates, Shapes, StanData
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights

BACKGROUND_SD = 2.0
MAX_PRECISION_PER_DOCUMENT = 0.3  # of a logit, in the warm start of Stan
# A logit's variance is conditional on the background and on the other topics. The leverage exceeds
# it by this fraction, which minimises the bias of the scales over the simulators' corpora. With
# less than about one token per logit the excess must vanish, or the topics converge to each other.
MAX_EXCESS_LEVERAGE = 0.7
# Limits on the sample of words from which the evidence is estimated.
MAX_EVIDENCE_PATHS, MAX_EVIDENCE_LOGITS, MIN_EVIDENCE_WORDS = 4000, 250_000, 100


class LogisticNormalTopics(TopicPrior):
    """phi[t, k] = softmax(log(background) + path[t, k]), with a Gaussian prior on each path.

    Parameters
    ----------
    prior : RandomWalk or GaussianProcess
        The prior of each word's path over the periods.
    periods : DocumentPeriods
    """

    def __init__(self, prior: RandomWalk | GaussianProcess, periods: DocumentPeriods) -> None:
        self.prior, self.periods, self.period_count = prior, periods, len(periods.grid)

    def initialize(self, state: InitialState) -> None:
        log_phi = np.log(state.mode.phi)
        self.columns = WordColumns(state.corpus.counts, self.periods)
        self.counts = np.zeros((self.period_count, *log_phi.shape), np.float32)
        self.logits = LogitPosterior(
            self.prior, np.broadcast_to(log_phi.astype(np.float32), self.counts.shape)
        )
        self.hierarchy = LogitHierarchy(
            ("phi", "background"),
            self.logits,
            RandomWalk(self.prior.scales, BACKGROUND_SD),
            log_phi.mean(axis=0)[None, None],
            np.zeros(len(log_phi), int),
        )
        tokens_per_logit = float(state.corpus.word_counts.sum()) / self.counts.size
        excess_fraction = tokens_per_logit**2 / (1 + tokens_per_logit**2)
        self.leverage_factor = 1 + MAX_EXCESS_LEVERAGE * excess_fraction
        path_count = min(MAX_EVIDENCE_PATHS, MAX_EVIDENCE_LOGITS // self.period_count)
        self.evidence_sample = _sample_words(
            state.corpus.word_counts, max(path_count // len(log_phi), MIN_EVIDENCE_WORDS)
        )

    def m_step(self, expected: ExpectedCounts) -> None:
        self._pooled = self.columns.sum_over_periods(expected)
        self.logits.certainty = self._pooled.compute_certainties()
        self.columns.scatter_values(expected.counts, self.counts)
        self.hierarchy.update_logits(self.counts, np.ones(self.counts.shape[1]))

    def update_hyperparameters(self) -> None:
        self.hierarchy.update_row_prior(
            compute_joint_certainties(self._pooled), *self.evidence_sample
        )

    def get_weights(self) -> TopicWeights:
        variance = self.columns.gather_values(self.logits.variance)
        return TopicWeights(
            self.columns.gather_values(self.logits.probabilities),
            compute_leverage(self.leverage_factor * variance),
            MIN_PSEUDO_COUNT,
        )

    def compute_pooled_weights(self, topic_word_counts: Floats) -> TopicWeights:
        # A logit responds to a token by 1 / (count + prior precision).
        pseudo_count = max(self.prior.scales["contrast"] ** -2, MIN_PSEUDO_COUNT)
        counts = topic_word_counts + pseudo_count
        return TopicWeights(normalise_rows(counts).T, 1 / counts.T, pseudo_count)

    def draw_topic_ratios(self, rng: np.random.Generator, draw_count: int, periods: Ints) -> Floats:
        certainty, shape = compute_joint_certainties(self._pooled), self.counts.shape[1:]
        ratios = np.empty((draw_count, len(periods), *shape), np.float32)
        background = self._draw_background_deviations(rng, draw_count).astype(np.float32)
        for rows in self.logits.split_rows():
            precision = self.logits.build_approximation(certainty, rows).precision
            shifts = np.broadcast_to(background[:, None], (draw_count, *precision.shape[1:]))
            block = np.exp(self.prior.draw_deviations(precision, shifts, periods, rng))
            np.divide(block, block.mean(axis=0), out=ratios[:, :, rows])
        return ratios

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        logits = self.hierarchy.parent_logits[0, 0] + self._draw_background_deviations(rng, 1)[0]
        scales = perturb_scales(self.prior.draw_estimates(rng), self._pooled.certainty, rng)
        return {"background": softmax(logits), **scales}

    def get_estimates(self) -> Estimates:
        background = self.hierarchy.parent_probabilities[0]
        return {"phi": self.logits.probabilities, "background": background}

    def build_stan_data(self) -> StanData:
        counts = self.counts.sum(axis=0, dtype=float)  # (topic, word)
        certainty = np.maximum(self.logits.certainty, MIN_CERTAINTY)
        # Topics can mix with each other while theta compensates. Only the documents' prior limits
        # that, so their number bounds a logit's precision.
        max_precision = MAX_PRECISION_PER_DOCUMENT * len(self.periods.indices)
        certainty /= 1 + certainty * counts / max_precision
        # A word's total over the topics has the information of observed counts. Its shrinkage
        # offsets the ratio of that total's standard deviation to the one that `certainty` implies.
        prior = len(counts) / self.prior.scales["contrast"] ** 2
        variance_ratio = ((certainty * counts).sum(axis=0) + prior) / (counts.sum(axis=0) + prior)
        mean_phi = softmax(self.logits.mean.mean(axis=0, dtype=float), axis=-1)
        return self.hierarchy.build_stan_data(certainty, is_conservative=True) | {
            "word_totals": counts.sum(axis=1) @ mean_phi,
            "word_shrinkage": 1 - np.sqrt(variance_ratio),
        }

    def get_factor_shapes(self) -> Shapes:
        if not isinstance(self.prior, GaussianProcess):
            return {}
        _, topic_count, word_count = self.logits.mean.shape
        inducing_count = len(self.prior.kernel.inducing)
        return {
            "log_background": (word_count,),
            "phi_paths": (topic_count * word_count, inducing_count),
            "phi_interpolation": (inducing_count, self.period_count),
        }

    def compute_phi(self, *factors: Floats) -> Floats:
        log_background, paths, interpolation = factors
        deviations = (paths @ interpolation).T.reshape(self.logits.mean.shape)
        return softmax(log_background + deviations, axis=-1)

    def _draw_background_deviations(self, rng: np.random.Generator, draw_count: int) -> Floats:
        """Return (draw, word) posterior draws of the background's logits, minus their mean."""
        sds = np.sqrt(self.hierarchy.parent_variance[0, 0])
        return sds * rng.standard_normal((draw_count, len(sds)))


def _sample_words(word_counts: Ints, sample_size: int) -> tuple[Ints, Floats]:
    """Return the indices of about `sample_size` words, and their weights in the log evidence.

    The sample is systematic, with probability proportional to sqrt(count). The weights are the
    inverse probabilities, scaled to the effective sample size (Kish 1965), so that the evidence's
    curvature allows for the sampling error.
    """
    if len(word_counts) <= sample_size:
        return np.arange(len(word_counts)), np.ones(len(word_counts))
    order = np.argsort(word_counts, kind="stable")
    priorities = np.sqrt(word_counts[order])
    probabilities = np.minimum(sample_size * priorities / priorities.sum(), 1)
    is_sampled = np.diff(np.floor(np.cumsum(probabilities) + 0.5), prepend=0) > 0
    weights = 1 / probabilities[is_sampled]
    return order[is_sampled], weights * weights.sum() / np.square(weights).sum()
