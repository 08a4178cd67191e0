"""A Dirichlet prior over each document's permitted topics, with values only for those cells."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from zoo.core.arrays import Floats, Ints
from zoo.core.hyperpriors import ALPHA_PRIOR
from zoo.numerics.dirichlet_multinomial import (
    MAX_LOG_STEP,
    MIN_SCALE_CURVATURE,
    compute_score,
    draw_approximation_error,
    draw_proportions,
)
from zoo.numerics.expected_counts import ExpectedCounts


class PermittedCells:
    """The cells of theta[d] ~ Dirichlet(alpha * y[d]) at which the indicator y is 1.

    A row is a document with at least one cell. An `ExpectedCounts` argument has (cell,) arrays.

    Parameters
    ----------
    is_permitted : (document, topic) boolean CSR matrix
        With sorted indices.

    Attributes
    ----------
    shape : (int, int)
        The numbers of documents and topics.
    documents : (row,) array
        The index of each row's document.
    sizes : (row,) array
        The number of cells of each row.
    offsets : (row + 1,) array
    rows, topics : (cell,) arrays
    """

    def __init__(self, is_permitted: sparse.csr_matrix) -> None:
        self.shape, self.topics = is_permitted.shape, is_permitted.indices
        self.documents = np.flatnonzero(sizes := is_permitted.getnnz(axis=1))
        self.sizes = sizes[self.documents]
        self.offsets = np.append(0, np.cumsum(self.sizes))
        self.rows = np.repeat(np.arange(len(self.sizes)), self.sizes)
        # Rows of equal size form a dense block of cell indices. A single cell's theta is constant.
        self._blocks = [
            self.offsets[:-1][self.sizes == size, None] + np.arange(size)
            for size in np.unique(self.sizes[self.sizes > 1])
        ]

    def sum_rows(self, values: Floats) -> Floats:
        """Return the (row,) sums of (cell,) `values`."""
        return np.add.reduceat(values, self.offsets[:-1])

    def normalise_rows(self, values: Floats) -> Floats:
        """Scale (cell,) `values` to sum to one in each row."""
        return values / self.sum_rows(values)[self.rows]

    def scatter_values(self, values: Floats) -> Floats:
        """Return (cell,) `values` as a (document, topic) array, which is 0 elsewhere."""
        dense = np.zeros(self.shape, values.dtype)
        dense[self.documents[self.rows], self.topics] = values
        return dense

    def update_alpha(self, alpha: Floats, expected: ExpectedCounts) -> tuple[Floats, Floats]:
        """Take a Newton step for each log(alpha[k]) given the others, under `ALPHA_PRIOR`.

        Returns
        -------
        alpha : (topic,) array
        precision : (topic,) array
            The curvature of the log posterior in each log(alpha[k]).
        """
        concentrations = alpha[self.topics]
        shares, derivatives = self.normalise_rows(concentrations), np.zeros((3, len(self.topics)))
        for cells, block in self._iterate_blocks(expected):
            score = compute_score(block, concentrations[cells])
            coupling = score.diagonal.sum(axis=1) - score.scale_curvature
            own_coupling = coupling[:, None] * shares[cells] ** 2
            derivatives[:, cells] = score.gradient, score.diagonal, own_coupling
        gradient, diagonal, coupling = (
            np.bincount(self.topics, values, len(alpha)) for values in derivatives
        )
        prior_precision = ALPHA_PRIOR.log_sd**-2
        gradient -= prior_precision * np.log(alpha / ALPHA_PRIOR.median)
        precision = np.maximum(diagonal - coupling, MIN_SCALE_CURVATURE * diagonal)
        precision += prior_precision
        return alpha * np.exp(np.clip(gradient / precision, -MAX_LOG_STEP, MAX_LOG_STEP)), precision

    def draw_theta(
        self, rng: np.random.Generator, expected: ExpectedCounts, alpha: Floats
    ) -> Floats:
        """Return `draw_proportions` over the permitted topics, as a (document, topic) array.

        Each topic has one approximation error in all documents, so a mean over them retains it.
        """
        concentrations, certainty = alpha[self.topics], expected.certainty
        factors = np.exp([draw_approximation_error(rng, certainty) for _ in alpha])
        means = (expected.counts + concentrations) * factors[self.topics]
        theta = np.ones(len(self.topics), np.float32)
        for cells, block in self._iterate_blocks(expected):
            theta[cells] = draw_proportions(rng, block, concentrations[cells], means[cells])
        return self.scatter_values(theta)

    def _iterate_blocks(self, expected: ExpectedCounts) -> Iterator[tuple[Ints, ExpectedCounts]]:
        """Yield each block's cell indices and expected counts."""
        for cells in self._blocks:
            yield cells, ExpectedCounts(expected.counts[cells], expected.squares[cells])
