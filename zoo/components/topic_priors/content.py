"""Topics whose wording differs between the levels of a content covariate."""

from copy import deepcopy

import numpy as np

from zoo.components.base import InitialState, TopicPrior
from zoo.components.gaussian.deviations import CONTENT_PRIORS, SCALE_NAMES, LevelDeviations
from zoo.components.gaussian.scales import ScaleParameters
from zoo.components.levels import DocumentLevels
from zoo.components.topic_priors.columns import (
    WordColumns,
    perturb_scales,
)
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.core.protocols import AxisLabels, Draws, Estimates, Record, Shapes, StanData
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights


class ContentTopics(TopicPrior):
    """phi[a, k] = normalise(base[k] * exp(deviation[a, k])), for the levels a of a covariate.

    EM fits `base` to the counts of all levels, and `deviations` to their split among the levels.

    Parameters
    ----------
    base : TopicPrior
        Of topics that have no time axis.
    levels : DocumentLevels
    scales : ScaleParameters
        Must include `level_sd` and `interaction_sd`.
    """

    def __init__(self, base: TopicPrior, levels: DocumentLevels, scales: ScaleParameters) -> None:
        self.base, self.levels, self.scales, self.beta = base, levels, scales, base.beta
        self.keyword_mask = base.keyword_mask

    def get_axes(self, topic_count: int) -> AxisLabels:
        return self.base.get_axes(topic_count)

    def build_record(self) -> Record:
        return self.base.build_record()

    def add_derived_draws(self, draws: Draws) -> None:
        self.base.add_derived_draws(draws)

    def initialize(self, state: InitialState) -> None:
        self.base.initialize(state)
        self.columns = WordColumns(state.corpus.counts, self.levels)
        topic_count, word_count = state.mode.topic_word_counts.shape
        self.shape = len(self.levels.labels), topic_count, word_count
        self.deviations = LevelDeviations(self.scales, self.shape)

    def m_step(self, expected: ExpectedCounts) -> None:
        sums = self.columns.sum_over_periods(expected)
        self.pooled = ExpectedCounts(sums.counts.T, sums.squares.T)  # (word, topic)
        self.certainty = sums.compute_certainties().astype(np.float32, order="C")
        self.base.m_step(self.pooled)
        self.deviations.update_deviations(self.expand_counts(expected.counts))

    def update_hyperparameters(self) -> None:
        self.base.update_hyperparameters()
        self.deviations.update_scales(
            self.pooled.compute_contrast_certainties().T.astype(np.float32)
        )

    def expand_counts(self, column_counts: Floats) -> Floats:
        """Return (column, topic) `column_counts` as a (level, topic, word) array."""
        counts = np.zeros(self.shape, np.float32)
        self.columns.scatter_values(column_counts, counts)
        return counts

    def get_weights(self) -> TopicWeights:
        return self.combine_weights(self.base.get_weights(), self.deviations)

    def combine_weights(self, pooled: TopicWeights, deviations: LevelDeviations) -> TopicWeights:
        """Return (column, topic) weights from the base's (word, topic) weights, `pooled`."""
        phi = _split_topics(pooled.probabilities.T, deviations.split)
        leverage = self.columns.gather_values(deviations.compute_leverage(self.certainty))
        pooled = pooled.select_rows(self.columns.word_indices)
        return TopicWeights(
            self.columns.gather_values(phi), pooled.leverage + leverage, pooled.min_pseudo_count
        )

    def compute_pooled_weights(self, topic_word_counts: Floats) -> TopicWeights:
        return self.base.compute_pooled_weights(topic_word_counts)

    def compute_level_ratios(self, split: Floats) -> Floats:
        """Return the (level, topic, word) factor by which phi changes if q becomes `split`."""
        pooled, fitted = self.deviations.totals + 1e-9, self.deviations.split
        totals = np.vecdot(split, pooled) / np.vecdot(fitted, pooled)
        return split / fitted / totals[..., None]

    def draw_topic_ratios(self, rng: np.random.Generator, draw_count: int, periods: Ints) -> Floats:
        """Draw the base's ratios, times the part of the deviations' noise that is the prior's."""
        ratios = self.base.draw_topic_ratios(rng, draw_count, periods[:1]).repeat(len(periods), 1)
        for draw in ratios:
            draw *= self.compute_level_ratios(self.deviations.draw_prior_split(self.certainty, rng))
        return ratios

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        values: Estimates = {}
        for name in SCALE_NAMES:  # which are estimated separately
            values |= self.scales.draw_scales((name,), rng)
        return self.base.draw_estimates(rng) | perturb_scales(values, self.pooled.certainty, rng)

    def get_estimates(self) -> Estimates:
        estimates = self.base.get_estimates()
        pooled = np.asarray(estimates["phi"], float)
        return estimates | {"phi": _split_topics(pooled, self.deviations.split)}

    def build_stan_data(self) -> StanData:
        # Stan's base is the pooled topic, divided by each word's mean of exp(deviation).
        base, exposures = deepcopy(self.base), self.deviations.compute_exposures().T
        base.m_step(ExpectedCounts(self.pooled.counts / exposures, self.pooled.squares / exposures))
        levels = {"A": len(self.levels.labels), "Level": self.levels.indices + 1}
        return base.build_stan_data() | levels | self.deviations.build_stan_data(self.certainty)

    def get_factor_shapes(self) -> Shapes:
        level_count, topic_count, word_count = self.shape
        return {"level_phi": (topic_count, word_count, level_count)}

    def compute_phi(self, *factors: Floats) -> Floats:
        return factors[0].transpose(2, 0, 1)


def build_single_level_data(document_count: int, topic_count: int) -> StanData:
    """Return the variables of stan/data/content.stan for topics without a content covariate."""
    data: StanData = {"A": 1, "Level": np.ones(document_count, int)}
    data["LevelContrasts"] = np.empty((1, 0))
    for name, row_count in ("level_effects", 1), ("deviations", topic_count):
        data |= dict.fromkeys(
            (f"{name}_precision", f"{name}_information"), np.empty((row_count, 0))
        )
    unused = ScaleParameters(CONTENT_PRIORS, dict.fromkeys(SCALE_NAMES, 1.0))
    return data | unused.build_stan_data(0, *SCALE_NAMES)


def _split_topics(pooled: Floats, split: Floats) -> Floats:
    """Return (level, topic, word) phi, from the (topic, word) topics of all levels and their q."""
    return normalise_rows(pooled * split)
