"""Document labels: an observed class, or weak supervision of the tokens' topics."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from zoo.components.base import InitialState, Observation
from zoo.core.arrays import Floats, Ints
from zoo.core.protocols import Estimates, Record, StanData
from zoo.data import columns
from zoo.data.corpus import Corpus
from zoo.numerics.assignments import count_topic_words

DEFAULT_NATS_PER_TOKEN = 3  # in a document of median length
MAX_NATS_PER_TOKEN = 25  # a larger tilt changes only the rounding
SEED_NOISE_DIVISOR = 10
MAX_RARE_LABEL_COUNT = 10  # a random half lacks a more frequent label with probability below 0.1%


class ClassObservation(Observation):
    """Each document's only topic is observed. It requires a `MixturePrior`.

    Parameters
    ----------
    name : str
        The metadata column.
    labels : Column
        That column, parsed as a category with no missing value.
    """

    def __init__(self, name: str, labels: columns.Column) -> None:
        self.name, self.format = name, labels.format
        self.classes = labels.values.codes.astype(np.int64)  # (document,)

    def count_classes(self, corpus: Corpus) -> tuple[Floats, Floats]:
        """Return the one-hot (document, class) labels, and the (class, word) counts."""
        class_count = len(self.format.levels)
        self.class_word_counts = count_topic_words(corpus.counts, self.classes, class_count)
        indicators = sparse.identity(class_count, format="csr")[self.classes].toarray()
        return indicators, self.class_word_counts

    def get_estimates(self) -> Estimates:
        return {}

    def get_strata(self) -> Ints:
        return self.classes

    def build_stan_data(self) -> StanData:
        return {"Label": self.classes + 1}

    def build_record(self) -> Record:
        return {
            "class_words": (("topic", "word"), self.class_word_counts.astype(np.int64)),
            "class_size": ("topic", np.bincount(self.classes)),
            **columns.build_formats_record("class", {self.name: self.format}),
        }


class WeakLabelObservation(Observation):
    """A label multiplies each token's probability of its class by exp(weight / length).

    Parameters
    ----------
    indicators : (document, topic) array
        1 where a document has the topic's label, and otherwise 0.
    weight : float or None
        By default `DEFAULT_NATS_PER_TOKEN` times the median document length.
    """

    def __init__(self, indicators: Floats, weight: float | None) -> None:
        self.indicators, self.weight = indicators, weight

    def build_seed_counts(self, corpus: Corpus, seed: int) -> Floats | None:
        """Divide each labelled document's words among its classes, and add a little noise."""
        if self.weight == 0:
            return None
        label_counts = np.maximum(self.indicators.sum(axis=1), 1)[:, None]
        counts = (corpus.counts.T @ (self.indicators / label_counts)).T
        noise = np.random.default_rng(seed).random(counts.shape) * corpus.word_counts
        counts += noise * counts.sum() / corpus.lengths.sum() / len(counts) / SEED_NOISE_DIVISOR
        return counts

    def initialize(self, state: InitialState) -> None:
        super().initialize(state)
        lengths, weight = state.corpus.lengths, self.weight
        if weight is None:
            weight = DEFAULT_NATS_PER_TOKEN * float(np.median(lengths[lengths > 0]))
        nats = np.minimum(weight / np.maximum(lengths, 1)[:, None], MAX_NATS_PER_TOKEN)
        log_tilt = nats * self.indicators
        self.tilt = np.exp(log_tilt - log_tilt.max(axis=1, keepdims=True))

    def get_estimates(self) -> Estimates:
        return {}

    def get_strata(self) -> Ints | None:
        return None if self.weight == 0 else stratify_by_rare_labels(self.indicators > 0)

    def build_stan_data(self) -> StanData:
        return {"Tilt": self.tilt}


def stratify_by_rare_labels(has_label: NDArray[np.bool_]) -> Ints:
    """Return (document,) strata: one for each rare label, rarest first, and one for the rest.

    A document belongs to its rarest label. Frequent labels are not stratified, because that would
    remove the sampling variance of their prevalence from the half-samples.

    Parameters
    ----------
    has_label : (document, class) mask
    """
    label_counts = has_label.sum(axis=0)
    order = np.argsort(label_counts, kind="stable")
    rare_classes = order[label_counts[order] <= MAX_RARE_LABEL_COUNT]
    return np.column_stack([has_label[:, rare_classes], np.ones(len(has_label), bool)]).argmax(
        axis=1
    )
