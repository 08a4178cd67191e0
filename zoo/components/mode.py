"""A mode of the LDA posterior, from which every component is initialised."""

from dataclasses import dataclass, replace

import numpy as np

from zoo.core.arrays import Floats, Ints, normalise_rows


@dataclass(frozen=True)
class Mode:
    """The expected counts and concentrations at the end of one optimisation run.

    Attributes
    ----------
    document_topic_counts : (document, topic) array
    topic_word_counts : (topic, word) array
    alpha : (topic,) array
    beta : float
    score : float
        The objective by which runs are ranked. Higher is better.
    certainty : float
        The probability that two independent draws of a token's topic are equal.
    iteration_count : int
    converged : bool
        Whether the stopping rule was met.
    """

    document_topic_counts: Floats
    topic_word_counts: Floats
    alpha: Floats
    beta: float
    score: float = 0
    certainty: float = 1
    iteration_count: int = 0
    converged: bool = True

    @property
    def theta(self) -> Floats:
        """The (document, topic) posterior mean proportions, given the counts."""
        return normalise_rows(self.document_topic_counts + self.alpha)

    @property
    def phi(self) -> Floats:
        """The (topic, word) posterior mean probabilities, given the counts."""
        return normalise_rows(self.topic_word_counts + self.beta)

    def sort_topics(self, leading_indices: Ints | None = None) -> Mode:
        """Return this mode with the topics `leading_indices`, then the rest by decreasing size."""
        order = np.argsort(-self.topic_word_counts.sum(axis=1), kind="stable")
        if leading_indices is not None:
            order = np.append(leading_indices, order[~np.isin(order, leading_indices)])
        return replace(
            self,
            document_topic_counts=self.document_topic_counts[:, order],
            topic_word_counts=self.topic_word_counts[order],
            alpha=self.alpha[order],
        )


def compute_token_shares(document_topic_counts: Floats, alpha: Floats) -> Floats:
    """Return the (document, topic) E[zbar]. For an empty document it is alpha / sum(alpha)."""
    has_tokens = document_topic_counts.sum(axis=1, keepdims=True) > 0
    return normalise_rows(np.where(has_tokens, document_topic_counts, alpha))
