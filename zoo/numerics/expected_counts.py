"""The E-step: expected topic counts of tokens, given document and word weights."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from zoo.core.arrays import Floats, Ints
from zoo.numerics import kernels
from zoo.numerics.kernels.padding import allocate_padded, get_block_marker


@dataclass(frozen=True)
class TopicWeights:
    """The documents' or the words' factor of the tokens' responsibilities.

    Attributes
    ----------
    probabilities : (row, topic) array
        theta, or the transpose of phi.
    leverage : (row, topic) array or float
        The fraction of each probability that one token contributes. For a Dirichlet posterior it
        is 1 / (count + concentration). 0 disables the leave-one-out correction.
    min_pseudo_count : float or (row, topic) array
        The correction leaves at least the contribution of this many tokens. Words take a float.
    """

    probabilities: Floats
    leverage: Floats | float = 0
    min_pseudo_count: Floats | float = 0
    _packed: dict[int, Floats] = field(default_factory=dict, init=False, repr=False, compare=False)

    def select_rows(self, rows: Ints) -> TopicWeights:
        """Return the weights of the given row indices."""
        leverage, floor = (
            value[rows] if isinstance(value, np.ndarray) else value
            for value in (self.leverage, self.min_pseudo_count)
        )
        return TopicWeights(self.probabilities[rows], leverage, floor)

    def pack_rows(self, lane_count: int) -> Floats:
        """Return the probabilities and the leverage as a cached (row, 2, padded topic) array."""
        if lane_count not in self._packed:
            row_count, topic_count = self.probabilities.shape
            packed = allocate_padded(row_count, 2, topic_count, lane_count=lane_count)
            leverage = np.broadcast_to(self.leverage, self.probabilities.shape)
            kernels.expected.pack_weights(self.probabilities, leverage, packed)
            self._packed[lane_count] = packed
        return self._packed[lane_count]


@dataclass(frozen=True)
class ExpectedCounts:
    """Sums over tokens of their responsibilities r.

    Attributes
    ----------
    counts : (row, topic) array
        The sums of r.
    squares : (row, topic) array
        The sums of r**2. A count's variance is `counts - squares`.
    resampling_weights : (document,) array, optional
        In a bootstrap replicate: about 2 for each document of its half-sample, and 0 for the
        others. They multiply a document's contribution to the parameters that documents share.
        `counts` and `squares` are unweighted, and cover every document.
    """

    counts: Floats
    squares: Floats
    resampling_weights: Floats | None = None

    @property
    def row_weights(self) -> Floats:
        """The (row,) `resampling_weights`, or ones outside a bootstrap replicate."""
        weights = self.resampling_weights
        return np.ones(len(self.counts)) if weights is None else weights

    @property
    def certainty(self) -> float:
        """The probability that two independent draws of a token's topic are equal."""
        return min(float((self.squares.sum() + 1e-9) / (self.counts.sum() + 1e-9)), 1.0)

    def compute_certainties(self) -> Floats:
        """Return `certainty` for each (row, topic).

        It is the fraction of the complete-data information that remains with latent assignments.
        """
        return np.minimum((self.squares + 1e-9) / (self.counts + 1e-8), 1)

    def compute_contrast_certainties(self) -> Floats:
        """Return that fraction for the logit of each topic against the others in its row.

        For n tokens in a topic of share s, with certainty c, that logit's information is n (c - s),
        where observed assignments would give n (1 - s).
        """
        shares = self.counts / (self.counts.sum(axis=1, keepdims=True) + 1e-6)
        return ((self.compute_certainties() - shares) / (1 - shares + 1e-6)).clip(0, 1)


def expand_by_period(
    counts: sparse.csr_matrix, period_indices: Ints, period_count: int
) -> sparse.csr_matrix:
    """Return a (document, period * word) matrix, in which each period has its own columns.

    Parameters
    ----------
    counts : (document, word) CSR matrix
    period_indices : (document,) array
    period_count : int
    """
    document_count, word_count = counts.shape
    columns = counts.indices + word_count * np.repeat(period_indices, np.diff(counts.indptr))
    return sparse.csr_matrix(
        (counts.data, columns, counts.indptr), (document_count, word_count * period_count)
    )


def flatten_periods(phi: Floats) -> Floats:
    """Reshape (period, topic, word) to (period * word, topic), to match `expand_by_period`."""
    return phi.transpose(0, 2, 1).reshape(-1, phi.shape[1])


def compute_expected_counts(
    counts: sparse.csr_matrix,
    document_weights: TopicWeights,
    word_weights: TopicWeights,
    column_count: int,
    pair_factors: Floats | None = None,
) -> tuple[ExpectedCounts, ExpectedCounts, Floats]:
    """Run the E-step that `zoo.numerics.kernels.expected` states.

    Parameters
    ----------
    counts : (document, column) CSR matrix
    document_weights, word_weights : TopicWeights
        With one row for each document, and for each column.
    column_count : int
        The number of columns, or 0 to skip their expected counts.
    pair_factors : (pair, padded topic) array, optional
        Multiplies the word weights of each nonzero cell.

    Returns
    -------
    document_counts, word_counts : ExpectedCounts
    normalisers : (pair,) array
        The leave-one-out probability of each nonzero cell's word.
    """
    document_moments, word_moments, normalisers = compute_moments(
        counts, document_weights, word_weights, 2 if column_count else 0, pair_factors
    )
    if not column_count:
        word_moments = np.empty((2, 0, document_moments.shape[2]))
    return (
        ExpectedCounts(*document_moments.astype(float)),
        ExpectedCounts(*word_moments.astype(float)),
        normalisers,
    )


def compute_moments(
    counts: sparse.csr_matrix,
    document_weights: TopicWeights,
    word_weights: TopicWeights,
    word_moment_count: int,
    pair_factors: Floats | None = None,
) -> tuple[Floats, Floats, Floats]:
    """Run `compute_expected_counts`'s E-step, and return float32 views without copying them.

    Parameters
    ----------
    counts, document_weights, word_weights, pair_factors
        As for `compute_expected_counts`.
    word_moment_count : int
        2 for the words' counts and squares, 1 for their counts, or 0 for neither.

    Returns
    -------
    document_moments : (2, document, topic) array
    word_moments : (word_moment_count, column, topic) array
    normalisers : (pair,) array
    """
    document_count, topic_count = document_weights.probabilities.shape
    lane_count = kernels.lanes.NATIVE_LANE_COUNT
    document_moments, word_moments = (
        allocate_padded(*shape, topic_count, lane_count=lane_count)
        for shape in ((2, document_count), (word_moment_count, len(word_weights.probabilities)))
    )
    document_floors = allocate_padded(document_count, topic_count, lane_count=lane_count)
    document_floors[:, :topic_count] = document_weights.min_pseudo_count
    normalisers = np.empty(counts.nnz, np.float32)
    kernels.expected.accumulate_expected_counts(
        counts.indptr,
        counts.indices,
        np.ascontiguousarray(counts.data, np.float32),
        document_weights.pack_rows(lane_count),
        word_weights.pack_rows(lane_count),
        allocate_padded(0, topic_count) if pair_factors is None else pair_factors,
        document_floors,
        np.float32(word_weights.min_pseudo_count),
        document_moments,
        word_moments,
        normalisers,
        (0,) * lane_count,
        get_block_marker(topic_count, lane_count),
    )
    return document_moments[..., :topic_count], word_moments[..., :topic_count], normalisers
