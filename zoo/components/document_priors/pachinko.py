"""The document prior of four-level pachinko allocation, for stan/pam.stan."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from zoo.components.base import DocumentPrior, InitialState
from zoo.components.stan_data import positive_data, simplex_data
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.hyperpriors import HIERARCHY_PRIOR
from zoo.core.protocols import AxisLabels, Estimates, StanData
from zoo.data.corpus import Corpus
from zoo.numerics.dirichlet_multinomial import (
    build_document_weights,
    draw_prior_factors,
    draw_proportions,
    update_concentrations,
)
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights
from zoo.numerics.fold_in import infer_document_counts

INITIAL_ITERATIONS = 60
FOLD_IN_ITERATIONS, FOLD_IN_SPLIT_ITERATIONS = 3, 10
# Chosen by measurement, for stan/transformed_parameters/pachinko.stan. After shrinkage, a document
# has about BASE_TOKENS tokens of information on its base theta. Counts below OFFSET_TOKENS are
# not shrunk. A shrinkage near 1 would map values far from the warm start to extreme raw values.
BASE_TOKENS, OFFSET_TOKENS, MAX_SHRINKAGE = 5.0, 2.0, 0.7
BRANCH_TAIL_COMPRESSION, BRANCH_TOTAL_RATE = 1.2, 0.5
TOTAL_COUNT_FRACTION = 0.3  # of the base tokens, which a redundant total's gamma shape includes


class PachinkoPrior(DocumentPrior):
    """theta[d] = supertheta[d] @ branches[d] (Li and McCallum 2006).

    supertheta[d] ~ Dirichlet(alpha), and branches[d, s] ~ Dirichlet(hierarchy[s]).

    Parameters
    ----------
    alpha : float
        The concentration of supertheta.
    supertopic_count : int

    Attributes
    ----------
    hierarchy : (supertopic, topic) array
    split : (document, supertopic, topic) array
        The fraction of each topic's count that each super-topic generated.
    """

    def __init__(self, alpha: float, supertopic_count: int) -> None:
        self.supertopic_alpha, self.supertopic_count = alpha, supertopic_count

    def get_axes(self, topic_count: int) -> AxisLabels:
        return {"supertopic": np.arange(self.supertopic_count)}

    def initialize(self, state: InitialState) -> None:
        mode = state.mode
        # LDA on the topic counts, with topics in place of words, initialises the super-topics.
        counts = mode.document_topic_counts
        self.expected = ExpectedCounts(counts, mode.certainty * counts)
        topic_corpus = Corpus.from_counts(np.ceil(counts - 0.5 * (counts.max() > 0.5)))
        supertopic_mode = state.fit_lda(
            topic_corpus, self.supertopic_count, self.supertopic_alpha, 1.0
        )
        self.hierarchy = supertopic_mode.phi * mode.alpha.sum()
        self.split: Floats = supertopic_mode.theta[:, :, None] * supertopic_mode.phi
        self.split /= self.split.sum(axis=1, keepdims=True)
        for _ in range(INITIAL_ITERATIONS):
            self.m_step(self.expected)

    @property
    def counts(self) -> Floats:
        """The (document, supertopic, topic) expected token counts."""
        return self.expected.counts[:, None] * self.split

    def m_step(self, expected: ExpectedCounts) -> None:
        self.expected = expected
        self.split = _compute_split(
            expected.counts, self.split, self.supertopic_alpha, self.hierarchy
        )
        self.precisions = np.empty(self.hierarchy.shape)
        for s, split in enumerate(self.split.transpose(1, 0, 2)):
            branch = replace(
                expected, counts=expected.counts * split, squares=expected.squares * split**2
            )
            self.hierarchy[s], self.precisions[s] = update_concentrations(self.hierarchy[s], branch)

    def get_weights(self) -> TopicWeights:
        theta, prior = _compute_theta_and_prior(self.counts, self.supertopic_alpha, self.hierarchy)
        return build_document_weights(theta, self.expected, prior)

    def get_estimates(self) -> Estimates:
        supertheta = normalise_rows(self.counts.sum(axis=2) + self.supertopic_alpha)
        return {
            "theta": self.get_weights().probabilities,
            "hierarchy": self.hierarchy,
            "supertheta": supertheta,
        }

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        counts, alpha = self.counts, np.full(self.supertopic_count, self.supertopic_alpha)
        theta, prior = _compute_theta_and_prior(counts, alpha, self.hierarchy)
        squares = np.einsum("dk,dsk->ds", self.expected.squares, self.split**2)
        return {
            "theta": draw_proportions(rng, self.expected, prior, theta),
            "hierarchy": self.hierarchy * draw_prior_factors(rng, self.precisions),
            "supertheta": draw_proportions(rng, ExpectedCounts(counts.sum(axis=2), squares), alpha),
        }

    def build_stan_data(self) -> StanData:
        document_count, supertopic_count, _ = self.split.shape
        data = positive_data(
            "hierarchy", None, self.hierarchy.ravel(), document_count // supertopic_count
        )
        del data["learn_hierarchy"]
        data |= {"S": supertopic_count, "alpha": self.supertopic_alpha}
        return data | HIERARCHY_PRIOR.build_stan_data() | self._build_transform_data()

    def _build_transform_data(self) -> StanData:
        """Return the warm start of supertheta and branch, as in stan/data/pachinko.stan."""
        counts, certainty = self.counts, self.expected.certainty
        lengths = counts.sum(axis=(1, 2))[:, None] + 1  # (document, 1)
        shrinkage = (1 - np.sqrt(BASE_TOKENS / (certainty * lengths))).clip(0, MAX_SHRINKAGE)
        base_fraction = TOTAL_COUNT_FRACTION * certainty * (1 - shrinkage) ** 2
        base_counts = counts * base_fraction[:, None]
        # Every branch of a document has the same total, so that its super-topic can change.
        # Rounding to powers of 2 leaves few gamma normalisers to compute.
        total_counts = np.exp2(np.round(np.log2(base_fraction * lengths)))
        unique_counts, levels = np.unique(total_counts.ravel(), return_inverse=True)
        total_shapes = total_counts + self.hierarchy.sum(axis=1)
        weights = normalise_rows(base_counts + self.hierarchy) * total_shapes[:, :, None]
        start = (np.sqrt(weights) - np.sqrt(self.hierarchy)) / np.sqrt(BRANCH_TOTAL_RATE)
        theta = _compute_theta_and_prior(counts, self.supertopic_alpha, self.hierarchy)[0]
        offset = np.broadcast_to(OFFSET_TOKENS / lengths, theta.shape)
        return simplex_data("supertheta", base_counts.sum(axis=2), self.supertopic_alpha, True) | {
            "branch_start": start.reshape(len(counts), -1),
            "branch_blocks": np.eye(self.supertopic_count).repeat(theta.shape[1], axis=0),
            "L": len(unique_counts),
            "branch_total_counts": np.tile(unique_counts[:, None], self.supertopic_count),
            "branch_total_level": levels + 1,
            "branch_total_rate": BRANCH_TOTAL_RATE,
            "branch_tail_compression": BRANCH_TAIL_COMPRESSION,
            "theta_start": theta + offset,
            "theta_offset": offset,
            "theta_shrinkage": shrinkage.ravel(),
        }


def infer_pachinko_proportions(
    counts: sparse.csr_matrix, phi: Floats, alpha: Floats | float, hierarchy: Floats
) -> Floats:
    """Return the expected (document, topic) proportions of new documents.

    Alternates between the topic counts given the super-topics, and the reverse.

    Parameters
    ----------
    counts : (document, word) CSR matrix
    phi : (topic, word) array
    alpha : float or (supertopic,) array
    hierarchy : (supertopic, topic) array
    """
    split: Floats = np.tile(hierarchy / hierarchy.sum(axis=0), (counts.shape[0], 1, 1))
    prior = hierarchy.mean(axis=0)
    for _ in range(FOLD_IN_ITERATIONS):
        document_topic_counts = infer_document_counts(counts, phi, prior)
        for _ in range(FOLD_IN_SPLIT_ITERATIONS):
            split = _compute_split(document_topic_counts, split, alpha, hierarchy)
        theta, prior = _compute_theta_and_prior(
            document_topic_counts[:, None] * split, alpha, hierarchy
        )
    return theta


def _compute_theta_and_prior(
    counts: Floats, alpha: Floats | float, hierarchy: Floats
) -> tuple[Floats, Floats]:
    """Return theta, and the Dirichlet concentrations under which LDA would approximate it.

    Both are (document, topic), and `counts` is (document, supertopic, topic).
    """
    totals = counts.sum(axis=2)
    weights = (totals + alpha) / (totals + hierarchy.sum(axis=1))
    prior = weights @ hierarchy / (weights * normalise_rows(totals + alpha)).sum(axis=1)[:, None]
    return normalise_rows(np.einsum("ds,dsk->dk", weights, counts + hierarchy)), prior


def _compute_split(
    document_topic_counts: Floats, split: Floats, alpha: Floats | float, hierarchy: Floats
) -> Floats:
    """Return `split` after one CVB0 update (Asuncion et al. 2009).

    split[d, s, k] is proportional to (n[d, s] + alpha[s]) * (n[d, s, k] + hierarchy[s, k]) /
    (n[d, s] + sum(hierarchy[s])), where the counts n leave out one token of topic k.
    """
    counts = document_topic_counts[:, None] * split  # (document, supertopic, topic)
    token_counts = np.minimum(document_topic_counts, 1)[:, None] * split
    remaining_totals = counts.sum(axis=2, keepdims=True) - token_counts
    weights = (remaining_totals + np.reshape(alpha, (-1, 1))) * (counts - token_counts + hierarchy)
    weights /= remaining_totals + hierarchy.sum(axis=1, keepdims=True)
    return weights / weights.sum(axis=1, keepdims=True)
