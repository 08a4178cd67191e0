"""The columns of the count matrix on which EM's E-step runs."""

import numpy as np
from scipy import sparse

from zoo.components.levels import DocumentLevels
from zoo.components.periods import DocumentPeriods
from zoo.core.arrays import Floats
from zoo.core.protocols import Estimates
from zoo.numerics.expected_counts import ExpectedCounts, expand_by_period

SCALE_ERROR = 0.3  # in `perturb_scales`; measured on simulated corpora


class WordColumns:
    """One column for each word or, with periods, for each (period, word) pair that has tokens.

    A topic prior's weights and expected counts have one row for each of these columns.

    Parameters
    ----------
    counts : (document, word) CSR matrix
    periods : DocumentPeriods, DocumentLevels or None
        The levels of a content covariate are treated as periods.

    Attributes
    ----------
    counts : (document, column) CSR matrix
    period_indices, word_indices : (column,) arrays
        Sorted by period, and then by word.
    """

    def __init__(
        self, counts: sparse.csr_matrix, periods: DocumentPeriods | DocumentLevels | None
    ) -> None:
        document_count, self.word_count = counts.shape
        self.counts, self.period_count, columns = counts, 1, np.arange(self.word_count)
        if periods is not None:
            self.period_count = len(periods.labels)
            expanded = expand_by_period(counts, periods.indices, self.period_count)
            columns, indices = np.unique(expanded.indices, return_inverse=True)
            self.counts = sparse.csr_matrix(
                (counts.data, indices, counts.indptr), (document_count, len(columns))
            )
        self.period_indices, self.word_indices = np.divmod(columns, self.word_count)
        entries = np.ones(len(columns)), self.word_indices, np.arange(len(columns) + 1)
        self._words = sparse.csc_array(entries, (self.word_count, len(columns)))

    def gather_values(self, values: Floats) -> Floats:
        """Return the (column, topic) elements of (period, topic, word) `values`."""
        return values[self.period_indices, :, self.word_indices]

    def scatter_values(self, values: Floats, output: Floats) -> None:
        """Write (column, topic) `values` to their elements of (period, topic, word) `output`."""
        output[self.period_indices, :, self.word_indices] = values

    def sum_over_periods(self, expected: ExpectedCounts) -> ExpectedCounts:
        """Return the (topic, word) sums of (column, topic) `expected` counts."""
        return ExpectedCounts(
            *((self._words @ sums).T for sums in (expected.counts, expected.squares))
        )


def compute_joint_certainties(pooled: ExpectedCounts) -> Floats:
    """Return (topic, word) certainties that allow for the uncertainty of the other topics.

    The certainty c is the information about one topic's logit, given the other topics'. If the
    topic has the share s of the word's tokens, this is c - s (1 - c). For topics that documents do
    not separate, c = s, and random walks then have their joint posterior's effective dimension.
    """
    certainties = pooled.compute_certainties()
    shares = pooled.counts / (pooled.counts.sum(axis=0) + 1e-9)
    return certainties - np.minimum(shares, certainties) * (1 - certainties)


def perturb_scales(scales: Estimates, certainty: float, rng: np.random.Generator) -> Estimates:
    """Add the error of approximating the evidence, which grows with 1 - `certainty`."""
    log_sd = SCALE_ERROR * (1 - certainty)
    return {name: value * rng.lognormal(0, log_sd) for name, value in scales.items()}
