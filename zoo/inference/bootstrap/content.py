"""The bootstrap's fits for topics whose wording differs between the levels of a covariate."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
from scipy import sparse

from zoo.components.topic_priors.content import ContentTopics
from zoo.core.arrays import Floats
from zoo.inference.bootstrap.admixture import AdmixtureRefitter
from zoo.inference.bootstrap.refitter import FullFit, Replicate
from zoo.inference.search import Search
from zoo.numerics.expected_counts import TopicWeights

LEVEL_RATIOS = "level_ratios"  # the key in `Replicate.draws` of a factor that multiplies phi


class ContentRefitter(AdmixtureRefitter):
    """A replicate refits the deviations, so that bursts and clusters widen their intervals."""

    @property
    def topic_prior(self) -> ContentTopics:
        """The topic prior of `spec`."""
        assert isinstance(self.spec.topic_prior, ContentTopics)  # see create_refitter
        return self.spec.topic_prior

    def get_column_counts(self) -> sparse.csr_matrix:
        return self.topic_prior.columns.counts

    def fit_corpus(self, search: Search, sort_topics: bool) -> FullFit:
        full_fit = super().fit_corpus(search, sort_topics)
        counts = self.topic_prior.expand_counts(full_fit.topic_word_counts.T)
        return replace(full_fit, topic_word_counts=counts.sum(axis=0))

    def run_replicate(self, weights: Floats, rng: np.random.Generator) -> Replicate:
        prior = self.topic_prior
        deviations = deepcopy(prior.deviations)

        def update_topics(column_counts: Floats) -> TopicWeights:
            deviations.update_deviations(prior.expand_counts(column_counts.T))
            pooled = prior.compute_pooled_weights(deviations.totals)
            return prior.combine_weights(pooled, deviations)

        replicate = self.continue_fit(weights, rng, update_topics)
        deviations.update_deviations(prior.expand_counts(replicate.topic_word_counts.T))
        level_ratios = prior.compute_level_ratios(deviations.split)
        return Replicate(replicate.draws | {LEVEL_RATIOS: level_ratios}, deviations.totals)
