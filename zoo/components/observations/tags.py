"""Tags that come from a document's topics or from a background (Iwata, Yamada and Ueda 2009)."""

import math

import numpy as np

from zoo.components.base import InitialState, compute_selection_tilt
from zoo.components.observations.cavity import CavityObservation
from zoo.components.stan_data import simplex_data
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.errors import InputError
from zoo.core.protocols import AxisLabels, Estimates, Record, StanData
from zoo.data import columns
from zoo.data.labels import count_labels
from zoo.numerics import kernels
from zoo.numerics.expected_counts import TopicWeights, compute_expected_counts

RELEVANCE_A, RELEVANCE_B = 1.0, 1.0  # of its beta prior
# Gibbs sweeps over the tags in each update, and the fraction of them that is averaged. A tag can
# move from all topics to the background at equal likelihood. A replicate's short average keeps
# the posterior's variance in that slow direction, in which half-samples would not differ.
FULL_SCHEDULE, REPLICATE_SCHEDULE = (1000, 0.8), (200, 0.05)
MIN_SWEEPS, MAX_SWEPT_USES = 20, 3000  # with more uses of tags, there are fewer sweeps


class TagObservation(CavityObservation):
    """p(tag | d) = relevance * zbar[d] . psi[:, tag] + (1 - relevance) * background[tag].

    A tag's sources are the topics and, last, the background. Each is Dirichlet(gamma). They are
    weakly identified, so they are estimated by Gibbs sampling given the shares.

    Parameters
    ----------
    name : str
        The metadata column.
    tags : Column
        That column, parsed as lists of labels.
    gamma : float
    relevance : float or None
        None means learned, under a uniform prior.
    """

    def __init__(
        self, name: str, tags: columns.Column, gamma: float, relevance: float | None
    ) -> None:
        self.tag_counts, self.tag_names = count_labels(tags.values)  # (document, tag)
        if not self.tag_counts.nnz:
            raise InputError(f"Column '{name}' gives no document a tag.")
        self.format_record = columns.build_formats_record("tags", {name: tags.format})
        self.gamma, self.fixed_relevance = gamma, relevance

    @property
    def tag_totals(self) -> Floats:
        """The (tag,) numbers of uses."""
        return np.asarray(self.tag_counts.sum(axis=0)).ravel()

    def get_axes(self, topic_count: int) -> AxisLabels:
        return {"tag": np.array(self.tag_names, object)}

    def initialize(self, state: InitialState) -> None:
        super().initialize(state)
        cells, topic_count = self.tag_counts.tocoo(), self.counts.shape[1]
        self.use_documents, self.use_tags = np.repeat(cells.coords, cells.data.astype(int), axis=1)
        self.topic_tag_totals = np.asarray(self.tag_counts.sum(axis=1)).ravel() @ self.shares
        self.rng = np.random.default_rng([state.seed, 2])
        self.use_sources = self.rng.integers(topic_count, size=len(self.use_tags))
        self.certainty = 1.0
        self._sample_sources(1.0, REPLICATE_SCHEDULE)
        if self.fixed_relevance != 1:
            # Only the sparse prior moves tags that all topics share into the background, and it
            # does so slowly. So the background starts at the topics' median.
            psi = normalise_rows(self.source_counts.T[:-1] + 1e-9).T
            shared = np.quantile(psi, 0.5, axis=1, method="lower")[self.use_tags]
            thresholds = self.rng.random(len(shared)) * psi[self.use_tags, self.use_sources]
            self.use_sources[thresholds < shared] = topic_count

    def update_hyperparameters(self) -> None:
        is_replicate = self.expected.resampling_weights is not None
        self._sample_sources(
            self.fixed_relevance, REPLICATE_SCHEDULE if is_replicate else FULL_SCHEDULE
        )
        shares = self.cavity.shares
        background = np.full(len(shares), 1 - self.relevance)
        source_weights = TopicWeights(np.column_stack([self.relevance * shares, background]))
        shapes = self.source_counts + self.gamma
        tag_weights = TopicWeights(shapes / shapes.sum(axis=0))
        uses = compute_expected_counts(self.tag_counts, source_weights, tag_weights, 0)[0]
        self.certainty = uses.certainty
        self.tilt = compute_selection_tilt(self.counts, shares, uses.counts[:, :-1])

    def get_estimates(self) -> Estimates:
        sources = normalise_rows(self.source_counts.T + self.gamma)
        return {"psi": sources[:-1], "background": sources[-1], "relevance": self.relevance}

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        # Resampling and the chain's state vary the counts. A gamma draw gives the pseudo-count its
        # variance, and also each cell's first tag, whose own variation is too coarse.
        counts, weights = np.zeros(self.source_counts.shape), self.expected.row_weights
        np.add.at(counts, (self.use_tags, self.use_sources), weights[self.use_documents])
        first_tags = np.minimum(counts, 1)
        draws = rng.standard_gamma(self.gamma + first_tags) + (counts - first_tags)
        sources = normalise_rows(draws.T + 1e-30)
        return {"psi": sources[:-1], "background": sources[-1], "relevance": self.relevance}

    def build_record(self) -> Record:
        return self.format_record | {
            "tag_count": ("tag", self.tag_totals),
            "tagged_size": ("topic", self.topic_tag_totals),
        }

    def build_stan_data(self) -> StanData:
        cells = self.tag_counts.tocoo()
        information = self.certainty * cells.sum() * self.relevance * (1 - self.relevance)
        start = simplex_data(
            "sources", self.source_counts.T, self.gamma, False, self.certainty, shrink_columns=True
        )
        return start | {
            "G": cells.shape[1],
            "M": cells.nnz,
            "TagDoc": cells.row + 1,
            "Tag": cells.col + 1,
            "TagFreq": cells.data,
            "gamma": self.gamma,
            "learn_relevance": int(self.fixed_relevance is None),
            "relevance_a": RELEVANCE_A,
            "relevance_b": RELEVANCE_B,
            "relevance_start": self.relevance,
            "relevance_start_sd": 1 / np.sqrt(information + 0.5),
        }

    def _sample_sources(self, relevance: float | None, schedule: tuple[int, float]) -> None:
        """Continue the chain on the resampled documents, and set the weighted `source_counts`."""
        weights = self.expected.row_weights
        is_included = weights[self.use_documents] > 0
        sources = self.use_sources[is_included]
        sweep_count = int(max(schedule[0] * min(MAX_SWEPT_USES / len(is_included), 1), MIN_SWEEPS))
        self.source_counts: Floats = weights.max() * kernels.dirichlet.sample_tag_sources(
            self.rng,
            self.use_documents[is_included],
            self.use_tags[is_included],
            sources,
            self.cavity.shares,
            len(self.tag_names),
            float(self.gamma),
            float(relevance or 0),
            (RELEVANCE_A, RELEVANCE_B),
            sweep_count,
            math.ceil(schedule[1] * sweep_count),
        )
        self.use_sources[is_included], counts = sources, self.source_counts
        posterior_mean = (counts[:, :-1].sum() + RELEVANCE_A) / (
            counts.sum() + RELEVANCE_A + RELEVANCE_B
        )
        self.relevance = relevance or float(posterior_mean)
