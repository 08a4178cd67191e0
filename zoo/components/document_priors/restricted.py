"""A Dirichlet prior that restricts each document to the topics of its labels."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from zoo.components.base import DocumentPrior, InitialState
from zoo.components.observations.labels import stratify_by_rare_labels
from zoo.components.stan_data import positive_data, simplex_data
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.core.errors import InputError
from zoo.core.hyperpriors import ALPHA_PRIOR
from zoo.core.protocols import Draws, Estimates, Record, StanData
from zoo.numerics import kernels
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights
from zoo.numerics.fold_in import infer_document_counts
from zoo.numerics.permitted_cells import PermittedCells

GIBBS_SWEEPS = 3  # over an unlabelled document, for each draw
MAX_LISTED_GROUPS, MAX_LISTED_LABELS = 10, 6  # of inseparable labels, in the verdict


class RestrictedDirichletPrior(DocumentPrior):
    """theta[d] ~ Dirichlet(alpha * y[d]), which is 0 where the label indicator y is 0.

    `m_step` receives one count for each permitted cell, from `zoo.inference.em.restricted`.

    Unlabelled documents do not inform phi or alpha: on real text they would give the topics of rare
    labels to other subjects. Their theta is inferred afterwards, with y replaced by its
    expectation, the labels' relative frequencies.

    Parameters
    ----------
    alpha : float or None
        None means learned.
    has_label : (document, topic) boolean CSR matrix
        An empty row is unlabelled.
    has_words : (document,) mask
        Only these documents' labels are counted. A comparison holds documents out by emptying them.
    names : list of str
        Of the topics.

    Attributes
    ----------
    is_labelled : (document,) mask
    frequencies : (topic,) array
        With add-one smoothing.
    cells : PermittedCells
    """

    alpha: float | None

    def __init__(
        self,
        alpha: float | None,
        has_label: sparse.csr_matrix,
        has_words: NDArray[np.bool_],
        names: list[str],
    ) -> None:
        self.alpha, self.has_label, self.has_words, self.names = alpha, has_label, has_words, names
        self.is_labelled = has_label.getnnz(axis=1) > 0
        counted = has_label[self.is_labelled & has_words]
        self.frequencies = (counted.getnnz(axis=0) + 1) / (counted.shape[0] + 1)
        self.cells = PermittedCells(has_label.sorted_indices())

    def initialize(self, state: InitialState) -> None:
        self.mode, self.seed = state.mode, state.seed
        self.unlabelled_counts = state.corpus.counts[~self.is_labelled]

    def m_step(self, expected: ExpectedCounts) -> None:
        self.expected = expected
        alpha, self.precision = self.cells.update_alpha(self.mode.alpha, expected)
        if self.alpha is None:
            self.mode = replace(self.mode, alpha=alpha)

    def get_weights(self) -> TopicWeights:
        raise InputError(
            "RestrictedDirichletPrior has no dense weights. Fit it with has_em_warm_start = True."
        )

    def get_estimates(self) -> Estimates:
        cells, alpha = self.cells, self.mode.alpha
        shapes = self.expected.counts + alpha[cells.topics]
        theta = cells.scatter_values(cells.normalise_rows(shapes))
        theta[~self.is_labelled] = infer_unrestricted_proportions(
            self.unlabelled_counts, self.mode.phi, alpha, self.frequencies
        )
        return {"theta": theta, "alpha": alpha}

    def add_derived_draws(self, draws: Draws) -> None:
        """Draw the unlabelled documents' theta, by Gibbs sampling given each phi and alpha."""
        counts, rng = self.unlabelled_counts, np.random.default_rng([self.seed, 6])
        if not counts.shape[0] or draws["theta"].shape[1] == 1:  # one draw is a point estimate
            return
        documents = np.flatnonzero(~self.is_labelled)
        for theta, phi, alpha in zip(draws["theta"], draws["phi"], draws["alpha"], strict=True):
            word_weights, concentrations = np.ascontiguousarray(phi.mT), alpha * self.frequencies
            # One call for all documents would give them the same random numbers.
            for document, row in zip(documents, counts, strict=True):
                tokens, seed = np.repeat(row.indices, row.data), rng.integers(2**31)
                offsets = np.array([0, len(tokens)])
                shares = kernels.documents.draw_token_shares(
                    offsets, tokens, word_weights, concentrations, GIBBS_SWEEPS, seed
                )
                shapes = len(tokens) * shares[:, 0] + concentrations
                theta[:, document] = kernels.dirichlet.draw_rows(rng, shapes)

    def list_topic_documents(self) -> list[Ints]:
        return list_label_documents(self.has_label)

    def get_strata(self) -> Ints:
        strata = stratify_by_rare_labels(self.has_label.toarray() & self.has_words[:, None])
        return np.where(self.is_labelled, strata, strata.max() + 1)

    def build_stan_data(self) -> StanData:
        cells, alpha = self.cells, self.mode.alpha
        counts, concentrations = self.expected.counts, alpha[cells.topics]
        # Each cell is passed as a row, so the gamma densities of the totals are combined here.
        data = simplex_data(
            "theta", counts[:, None], concentrations[:, None], True, self.expected.certainty
        )
        total_shape = cells.sum_rows(data["theta_total_shape"])
        total_mean = cells.sum_rows(data["theta_total_shape"] / data["theta_total_rate"])
        return {
            **data,
            **positive_data("alpha", self.alpha, alpha, len(counts)),
            **ALPHA_PRIOR.build_stan_data(),
            "theta_total_shape": total_shape,
            "theta_total_rate": total_shape / total_mean,
            "alpha_start_sd": self.precision**-0.5,
            "L": len(cells.documents),
            "Labelled": cells.documents + 1,
            "C": len(counts),
            "CellOffset": cells.offsets + 1,
            "CellRow": cells.rows + 1,
            "CellTopic": cells.topics + 1,
        }

    def build_record(self) -> Record:
        """Store y as `alpha_weight[prior_index]`. An unlabelled document has the index -1."""
        has_label = self.has_label[self.is_labelled].toarray()
        packed = np.packbits(has_label, axis=1)
        _, first_rows, indices = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        prior_indices = np.full(len(self.is_labelled), -1)
        prior_indices[self.is_labelled] = indices
        weights = np.vstack([has_label[first_rows], self.frequencies])
        return {
            "alpha_weight": (("prior", "topic"), weights),
            "prior_index": ("row", prior_indices),
            "has_words": ("row", self.has_words),
            "caveat": ((), f"{self._describe_unlabelled()} {self._describe_inseparable()}".strip()),
        }

    def _describe_unlabelled(self) -> str:
        if not (count := np.count_nonzero(self.has_words & ~self.is_labelled)):
            return ""
        return (
            f"The topics were estimated without the unlabelled documents ({count:,} of "
            f"{self.has_words.sum():,}), whose proportions were then inferred over all topics."
        )

    def _describe_inseparable(self) -> str:
        if not (groups := find_inseparable_labels(self.has_label[self.has_words])):
            return ""
        descriptions = [
            " + ".join(self.names[topic] for topic in group[:MAX_LISTED_LABELS])
            + " + ..." * (len(group) > MAX_LISTED_LABELS)
            for group in groups[:MAX_LISTED_GROUPS]
        ]
        return (
            "These topics are permitted in exactly the same documents, so the data cannot separate "
            f"them: {'; '.join(descriptions)}{'; ...' * (len(groups) > MAX_LISTED_GROUPS)}. "
            "Combine each group with merge_topics."
        )


def infer_unrestricted_proportions(
    counts: sparse.csr_matrix, phi: Floats, alpha: Floats, frequencies: Floats
) -> Floats:
    """Return the expected (document, topic) proportions of documents whose labels are unknown.

    Parameters
    ----------
    counts : (document, word) CSR matrix
    phi : (topic, word) array
    alpha, frequencies : (topic,) arrays
        Their product is the concentration of the prior.
    """
    concentrations = alpha * frequencies
    return normalise_rows(infer_document_counts(counts, phi, concentrations) + concentrations)


def list_label_documents(has_label: sparse.csr_matrix) -> list[Ints]:
    """Return the ascending row indices of each column of a (document, label) matrix."""
    columns = has_label.tocsc()
    return np.split(columns.indices, columns.indptr[1:-1])


def find_inseparable_labels(has_label: sparse.csr_matrix) -> list[list[int]]:
    """Return each group of two or more equal, nonzero columns of a (document, label) matrix."""
    groups: dict[bytes, list[int]] = {}
    for label, documents in enumerate(list_label_documents(has_label)):
        groups.setdefault(documents.tobytes(), []).append(label)
    return [labels for documents, labels in groups.items() if documents and len(labels) > 1]
