"""The bootstrap's fits for models in which each document has one topic."""

from dataclasses import replace
from functools import partial

import numpy as np

from zoo.components.document_priors.dirichlet import MixturePrior
from zoo.components.mode import Mode
from zoo.components.spec import ModelSpec
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.data.corpus import Corpus
from zoo.inference.bootstrap import halves
from zoo.inference.bootstrap.refitter import FullFit, Refitter, Replicate
from zoo.inference.em.loop import EMResult
from zoo.inference.initialization import (
    find_initial_mode,
    initialize_components,
    require_conjugate_spec,
)
from zoo.inference.search import Search
from zoo.inference.variational.mixture import (
    compute_cluster_probabilities,
    optimise_clusters,
    run_mixture_cvb0,
)
from zoo.inference.variational.state import RunControl
from zoo.numerics.assignments import (
    compute_word_moments,
    count_topic_words,
    draw_assignments,
    draw_beta,
)
from zoo.numerics.concentration import compute_beta_quantiles
from zoo.numerics.expected_counts import ExpectedCounts

REPLICATE_ITERATIONS = 10
BAGGING_PAIRS = 8  # of complementary half-samples


class _MixtureRefitter(Refitter):
    """The steps that do not depend on whether the documents' topics are observed.

    Parameters
    ----------
    spec, corpus, clusters
        As for `create_refitter`.
    """

    def __init__(self, spec: ModelSpec, corpus: Corpus, clusters: Ints) -> None:
        super().__init__(spec, corpus)
        self.clusters = clusters

    def _set_mode(self, mode: Mode, search: Search) -> FullFit:
        """Initialise `spec` from the full fit's `mode`, and return its estimates of phi and pi."""
        require_conjugate_spec(self.spec, "bootstrap", allow_classes=True)
        initialize_components(self.spec, self.corpus, mode, search)
        moments = compute_word_moments(self.corpus.counts, mode.document_topic_counts)
        self.spec.topic_prior.m_step(ExpectedCounts(*moments))
        self.mode = mode
        pi = normalise_rows(mode.document_topic_counts.sum(axis=0) + mode.alpha)
        result = EMResult(mode.iteration_count, mode.converged)
        return FullFit({"phi": mode.phi, "pi": pi}, mode.topic_word_counts, result)

    def _draw_pi(self, assignments: Ints, rng: np.random.Generator) -> Floats:
        """Draw pi given the (document,) topics, with an exponential weight for each cluster.

        For independent documents that is the Dirichlet posterior. Halves that are stratified by
        class would show none of this variance.
        """
        weights = rng.standard_exponential(int(self.clusters.max()) + 1)[self.clusters]
        sizes = np.bincount(assignments, weights, self.spec.topic_count)
        return normalise_rows(sizes + rng.standard_gamma(self.mode.alpha))


class ObservedMixtureRefitter(_MixtureRefitter):
    """Naive Bayes, in which every fit is a count of each class's words."""

    has_restarts = False

    def fit_corpus(self, search: Search, sort_topics: bool) -> FullFit:
        mode, _ = find_initial_mode(self.spec, self.corpus, search)
        full_fit = self._set_mode(mode, search)
        estimates = full_fit.estimates | {"theta": mode.document_topic_counts}
        return replace(full_fit, estimates=estimates, constants=("theta",))

    def run_replicate(self, weights: Floats, rng: np.random.Generator) -> Replicate:
        mode, is_included = self.mode, weights > 0
        classes = mode.document_topic_counts.argmax(axis=1)
        counts = count_topic_words(
            self.corpus.counts[is_included], classes[is_included], self.spec.topic_count
        )
        beta = self.spec.topic_prior.beta or float(
            compute_beta_quantiles(mode.topic_word_counts, rng.random())
        )
        return Replicate({"pi": self._draw_pi(classes, rng), "beta": beta}, weights.max() * counts)


class LatentMixtureRefitter(_MixtureRefitter):
    """The mixture of unigrams, by CVB0 and bagging (Breiman 1996).

    At a mode, every long document's topic is certain. The estimates use its mean assignment over
    half-samples instead, which predicts new documents better.
    """

    def fit_corpus(self, search: Search, sort_topics: bool) -> FullFit:
        spec, corpus, rng = self.spec, self.corpus, np.random.default_rng(search.seed)
        assert isinstance(spec.document_prior, MixturePrior)  # see create_refitter
        run_start = partial(
            run_mixture_cvb0,
            corpus.counts,
            spec.topic_count,
            spec.document_prior.alpha,
            spec.topic_prior.beta,
            initial_counts=search.initial_counts,
        )
        self.optimum = search.find_best_mode(run_start)[0]
        masks = halves.draw_half_samples(self.clusters, corpus.lengths == 0, BAGGING_PAIRS, rng)
        responsibilities = np.zeros_like(self.optimum.document_topic_counts)
        for is_included in masks:
            weights = halves.compute_resampling_weights(is_included, corpus.lengths)
            responsibilities += self._refit_half(weights, rng)[0] / len(masks)
        order = np.argsort(-responsibilities.sum(axis=0), kind="stable")
        self.optimum, mode = (
            replace(
                self.optimum,
                document_topic_counts=rows,
                topic_word_counts=(corpus.counts.T @ rows).T,
            )
            for rows in (self.optimum.document_topic_counts[:, order], responsibilities[:, order])
        )
        return self._set_mode(mode, search)

    def run_replicate(self, weights: Floats, rng: np.random.Generator) -> Replicate:
        """Draw every document's topic from the half's fit, and the other quantities given those."""
        counts, (responsibilities, half_counts) = self.corpus.counts, self._refit_half(weights, rng)
        assignments = draw_assignments(responsibilities, rng)
        word_counts = count_topic_words(counts, assignments, self.spec.topic_count)
        beta = self.spec.topic_prior.beta or draw_beta(
            counts, self.optimum.document_topic_counts, rng
        )
        phi = normalise_rows(rng.standard_gamma(word_counts + beta) + 1e-300)
        pi = self._draw_pi(assignments, rng)
        theta = compute_cluster_probabilities(counts, phi, pi)
        return Replicate({"theta": theta, "pi": pi, "beta": beta}, half_counts)

    def _refit_half(self, weights: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Return all (document, topic) responsibilities, and the weighted (topic, word) counts."""
        mode, counts = self.optimum, self.corpus.counts
        weight, is_included = float(weights.max()), weights > 0
        half = counts[is_included]
        # Dividing the concentrations by the weight is equivalent to multiplying the counts by it.
        fitted = optimise_clusters(
            half,
            mode.alpha[0] / weight,
            mode.beta / weight,
            RunControl(rng, REPLICATE_ITERATIONS),
            mode.document_topic_counts[is_included],
        ).responsibilities.clip(0)
        half_counts = weight * (half.T @ fitted).T
        responsibilities = np.empty_like(mode.document_topic_counts)
        responsibilities[is_included] = fitted
        responsibilities[~is_included] = compute_cluster_probabilities(
            counts[~is_included],
            normalise_rows(half_counts + mode.beta),
            weight * fitted.sum(axis=0) + mode.alpha,
        )
        return responsibilities, half_counts
