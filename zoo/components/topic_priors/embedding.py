"""Topics as points in a word embedding space, for stan/functions/embedding.stanfunctions."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from zoo.components.base import InitialState, TopicPrior
from zoo.components.gaussian.logits import GaussianApproximation
from zoo.components.gaussian.random_walk import RandomWalk
from zoo.components.periods import DocumentPeriods
from zoo.components.topic_priors.columns import (
    WordColumns,
    compute_joint_certainties,
    perturb_scales,
)
from zoo.components.topic_priors.word_vectors import load_word_vectors, require_vector_file
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.core.protocols import Estimates, Record, Shapes, StanData
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights

MAX_LINE_SEARCH_STEPS = 8
MIN_WEIGHT = 1e-30  # so that ratios are finite in single precision
LINE_SEARCH_TOLERANCE = 1e-6  # per token, for the rounding error of single precision


class EmbeddedTopics(TopicPrior):
    """phi[t, k] = softmax(embedding[t, k] @ vectors) (Dieng, Ruiz and Blei 2020).

    Parameters
    ----------
    prior : RandomWalk
        Of the (period, topic, dimension) embeddings.
    vectors : path, table, mapping or None
        The word vectors. With None they are estimated from the corpus.
    dimensions : int
        Of estimated vectors.
    periods : DocumentPeriods, optional
        Given if phi has a time axis.

    Attributes
    ----------
    vectors : (dimension, word) array
        Whitened.
    embedding : (period, topic, dimension) array
    phi : (period, topic, word) array
        In single precision.
    rotations : (topic, dimension, dimension) array
        Orthogonal matrices, whose rows approximately decorrelate each topic's posterior.
    """

    def __init__(
        self,
        prior: RandomWalk,
        vectors: Any,
        dimensions: int,
        periods: DocumentPeriods | None = None,
    ) -> None:
        require_vector_file(vectors)
        self.prior, self.source, self.dimensions = prior, vectors, dimensions
        self.periods, self.dynamic = periods, periods is not None

    def initialize(self, state: InitialState) -> None:
        self.vectors, self.settings = load_word_vectors(self.source, self.dimensions, state)
        self.columns = WordColumns(state.corpus.counts, self.periods)
        self._single_vectors = self.vectors.astype(np.float32)
        shape = self.columns.period_count, len(state.mode.alpha)
        self.embedding = np.zeros((*shape, len(self.vectors)))
        word_count = self.columns.word_count
        self.phi = np.full((*shape, word_count), 1 / word_count, np.float32)
        self._log_normalisers = np.full(shape, np.log(word_count))

    def get_resolved_settings(self) -> dict[str, Any]:
        return self.settings

    def build_record(self) -> Record:
        """Return the word vectors of a dynamic model, which forecasts require."""
        return {"vector": (("dimension", "word"), self.vectors)} if self.dynamic else {}

    def get_factor_shapes(self) -> Shapes:
        period_count, topic_count, dimension_count = self.embedding.shape
        return {"embedding": (topic_count, dimension_count, period_count)} if self.dynamic else {}

    def m_step(self, expected: ExpectedCounts) -> None:
        """Take one Newton step for each topic, with a backtracking line search."""
        self.expected = expected
        self._set_statistics(expected.counts)
        self._expand_likelihood()
        rotated, _ = self.prior.compute_posterior(
            self._build_approximation(1), np.zeros(self.embedding.shape[1:])
        )
        steps = np.einsum("tke,kef->ktf", rotated, self.rotations) - self.embedding.swapaxes(0, 1)
        for topic, step in enumerate(steps):
            self._search_line(topic, step)

    def update_hyperparameters(self) -> None:
        self._expand_likelihood()
        self.prior.update_hyperparameters(
            self._build_approximation(self._compute_certainty()), np.zeros(self.embedding.shape[1:])
        )

    def get_weights(self) -> TopicWeights:
        return TopicWeights(self.columns.gather_values(self.phi))

    def compute_pooled_weights(self, topic_word_counts: Floats) -> TopicWeights:
        """Take one Newton step from the pooled topics, in a shift that all periods share."""
        totals = topic_word_counts.sum(axis=1, keepdims=True)
        residuals = (topic_word_counts - totals * self._pooled_phi).astype(np.float32)
        gradient = np.matvec(self.rotations, residuals @ self._single_vectors.T)
        precision = (
            self._precision.sum(axis=0) * totals / (self._totals.sum(axis=0)[:, None] + 1e-9)
        )
        step = np.vecmat(gradient / (precision + 1 / self.prior.step_variances[0]), self.rotations)
        ratios = softmax(step.astype(np.float32) @ self._single_vectors, axis=-1)
        return TopicWeights(normalise_rows(self._pooled_phi * ratios + MIN_WEIGHT).T)

    def draw_topic_ratios(self, rng: np.random.Generator, draw_count: int, periods: Ints) -> Floats:
        shifts = np.zeros((draw_count, *self.embedding.shape[1:]), np.float32)
        rotated = self.prior.draw_deviations(
            self._compute_certainty() * self._precision, shifts, periods, rng
        )
        ratios = np.empty((draw_count, len(periods), *self.phi.shape[1:]), np.float32)
        for topic, rotation in enumerate(self.rotations.astype(np.float32)):
            logits = rotated[:, :, topic] @ (rotation @ self._single_vectors)
            block = np.exp(logits - logits.max(axis=-1, keepdims=True)) + np.float32(MIN_WEIGHT)
            block /= np.vecdot(block, self.phi[periods, topic])[..., None]
            np.divide(block, block.mean(axis=0), out=ratios[:, :, topic])
        return ratios

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        return perturb_scales(self.prior.draw_estimates(rng), self.expected.certainty, rng)

    def get_estimates(self) -> Estimates:
        return {"phi": self.phi}

    def build_stan_data(self) -> StanData:
        self._expand_likelihood()
        data = self.prior.build_stan_data(
            "embedding", self._build_approximation(self.expected.certainty), self.embedding[0]
        )
        dimension_count, word_count = self.vectors.shape
        return data | {
            "K": len(self.rotations),
            "W": word_count,
            "E": dimension_count,
            "Vectors": self.vectors,
            "embedding_rotations": self.rotations,
        }

    def compute_phi(self, *factors: Floats) -> Floats:
        return softmax(np.einsum("ket->tke", *factors) @ self.vectors, axis=-1)

    def _set_statistics(self, counts: Floats) -> None:
        """Set each (period, topic) token count, and the sum of those tokens' vectors."""
        columns, word_vectors = self.columns, np.ascontiguousarray(self.vectors.T)
        offsets = np.searchsorted(columns.period_indices, np.arange(columns.period_count + 1))
        shape = columns.period_count, columns.word_count
        matrices = [
            sparse.csr_array((row, columns.word_indices, offsets), shape)
            for row in np.ascontiguousarray(counts.T)
        ]
        self._totals = np.stack([matrix.sum(axis=1) for matrix in matrices], axis=1)
        self._vector_sums = np.stack([matrix @ word_vectors for matrix in matrices], axis=1)

    def _search_line(self, topic: int, step: Floats) -> None:
        """Add to a topic's embeddings the first of step / 2^i that keeps their log posterior."""
        totals, start = self._totals[:, topic], self.embedding[:, topic]

        def compute_log_posterior(embedding: Floats, log_normalisers: Floats) -> float:
            squared_steps = np.square(np.diff(embedding, axis=0, prepend=0)).sum(axis=-1)
            likelihood = np.vdot(self._vector_sums[:, topic], embedding) - totals @ log_normalisers
            return float(likelihood - 0.5 / self.prior.step_variances @ squared_steps)

        threshold = compute_log_posterior(start, self._log_normalisers[:, topic])
        threshold -= LINE_SEARCH_TOLERANCE * (totals.sum() + 1)
        for halving_count in range(MAX_LINE_SEARCH_STEPS):
            proposal = start + step / 2**halving_count
            weights = proposal.astype(np.float32) @ self._single_vectors
            maxima = weights.max(axis=-1, keepdims=True)
            weights -= maxima
            sums = np.exp(weights, out=weights).sum(axis=-1, keepdims=True)
            log_normalisers = (maxima + np.log(sums, dtype=float))[:, 0]
            if compute_log_posterior(proposal, log_normalisers) >= threshold:
                self.embedding[:, topic] = proposal
                self._log_normalisers[:, topic] = log_normalisers
                np.divide(weights, sums, out=self.phi[:, topic])
                return

    def _expand_likelihood(self) -> None:
        """Set `rotations`, and the likelihood's curvature and gradient in those axes.

        The negative Hessian for a topic in one period is its token count times the covariance of
        the word vectors under phi. The axes are the eigenvectors of its sum over the periods.
        """
        vectors, (_, topic_count, dimension_count) = self._single_vectors, self.embedding.shape
        self.rotations = np.empty((topic_count, dimension_count, dimension_count))
        self._precision, self._gradient, self._rotated = np.empty((3, *self.embedding.shape))
        self._pooled_phi = np.empty(self.phi.shape[1:], np.float32)
        for topic, phi in enumerate(self.phi.swapaxes(0, 1)):
            totals = self._totals[:, topic, None] + 1e-9
            self._pooled_phi[topic] = pooled = (totals.T / totals.sum()).astype(np.float32) @ phi
            centre = vectors @ pooled.T  # subtracting it avoids cancellation in the covariances
            centred = vectors - centre
            means, scaled = (phi @ centred.T).astype(float), centred * np.sqrt(pooled)
            eigenvalues, axes = np.linalg.eigh(
                totals.sum() * (scaled @ scaled.T) - means.T @ (totals * means)
            )
            if self.dynamic:
                squares = phi @ np.square(centred.T @ axes.astype(np.float32))
                eigenvalues = totals * (squares - np.square(means @ axes))
            self.rotations[topic], self._precision[:, topic] = axes.T, eigenvalues.clip(0)
            gradient = self._vector_sums[:, topic] - totals * (means + centre.T)
            self._gradient[:, topic] = gradient @ axes
            self._rotated[:, topic] = self.embedding[:, topic] @ axes

    def _compute_certainty(self) -> Floats:
        """Return each topic's mean of `compute_joint_certainties` over its tokens, as a column."""
        pooled = self.columns.sum_over_periods(self.expected)
        information = np.vecdot(compute_joint_certainties(pooled), pooled.counts)
        return (information / (pooled.counts.sum(axis=1) + 1e-9))[:, None]

    def _build_approximation(self, certainty: Floats | float) -> GaussianApproximation:
        """Return the last expansion of the likelihood, with its curvature times `certainty`."""
        precision = certainty * self._precision
        information = precision * self._rotated + self._gradient
        return GaussianApproximation(precision, information, self._rotated)
