"""Labels that depend on the classes of a document's instances, for stan/dba.stan."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from zoo.components.base import InitialState, Observation
from zoo.components.mode import Mode
from zoo.components.observations.labels import MAX_RARE_LABEL_COUNT, stratify_by_rare_labels
from zoo.core.arrays import Floats, Ints
from zoo.core.hyperpriors import SLOPE_PRIOR
from zoo.core.protocols import Estimates, Record, StanData
from zoo.data.corpus import Corpus
from zoo.data.instances import Instances
from zoo.numerics import kernels

INTERCEPT_MEAN, INTERCEPT_SD = -3.0, 1.0  # of its normal prior
# The normal prior of (intercept, log slope).
LABEL_PRIOR_MEAN = np.array([INTERCEPT_MEAN, np.log(SLOPE_PRIOR.median)])
LABEL_PRIOR_SD = np.array([INTERCEPT_SD, SLOPE_PRIOR.log_sd])
# A document's class counts are marginalised exactly if it is within both limits.
MAX_COUNT_VECTORS, MAX_EXACT_INSTANCES = 60, 30
FOLD_IN_SWEEPS = 20


@dataclass(frozen=True)
class InstanceCounts:
    """The word counts of the non-empty instances.

    Attributes
    ----------
    counts : (instance, word) CSR matrix
    ends : (document + 1,) array
        Document d has the rows ends[d]:ends[d + 1].
    """

    counts: sparse.csr_matrix
    ends: Ints

    @property
    def sizes(self) -> Ints:
        """The (document,) numbers of instances."""
        return np.diff(self.ends)

    def mask_documents(self, is_included: NDArray[np.bool_]) -> InstanceCounts:
        """Return the same documents, with no instances outside the (document,) `is_included`."""
        ends = np.append(0, np.cumsum(self.sizes * is_included))
        return InstanceCounts(self.counts[np.repeat(is_included, self.sizes)], ends)

    def sum_by_document(self, values: Floats) -> Floats:
        """Return the (document, class) sums of non-negative (instance, class) `values`."""
        cumulative = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
        return np.maximum(np.diff(cumulative[self.ends], axis=0), 0)


@dataclass(frozen=True)
class InstanceSolution:
    """The result of instance-level EM.

    Attributes
    ----------
    mode : Mode
        Its `document_topic_counts` count instances, not tokens.
    responsibilities : (instance, class) array
    label : (2, class) array
        The intercepts and the log slopes of the label regression.
    factors : (class, 2, 2) array
        The Cholesky factors of their posterior covariances.
    weight : float
        The power of the label likelihood.
    loss : float
        The negative log likelihood of the labels, given the words.
    """

    mode: Mode
    responsibilities: Floats
    label: Floats
    factors: Floats
    weight: float
    loss: float


class InstanceLabelObservation(Observation):
    """label[d, k] ~ Bernoulli(inv_logit(intercept[k] + slope[k] * zbar[d, k])) (Yang et al. 2009).

    Each instance has one class, and zbar holds a document's shares of instances. The token-level
    EM does not apply: `zoo.inference.em.instances` fits the model and sets `solution`.

    Parameters
    ----------
    signs : (document, class) array
        1 for a label, -1 for its absence, and 0 for an unlabelled document.
    weight : float or None
        The power of this likelihood. With None it is selected from the data.
    """

    solution: InstanceSolution

    def __init__(self, signs: Floats, weight: float | None) -> None:
        self.signs, self.weight = signs, weight

    def initialize(self, state: InitialState) -> None:
        super().initialize(state)
        self.corpus = state.corpus

    def get_estimates(self) -> Estimates:
        intercept, slope = to_natural_parameters(self.solution.label)
        return {"intercept": intercept, "slope": slope}

    def get_strata(self) -> Ints:
        return stratify_by_rare_labels(self.signs > 0)

    def get_resolved_settings(self) -> dict[str, Any]:
        return {"weight": self.solution.weight}

    def build_record(self) -> Record:
        if (weight := self.solution.weight) == 1:
            return {}
        caveat = f"The labels count {weight:g} times, so intervals are for that weighted fit only."
        return {"caveat": ((), caveat)}

    def build_stan_data(self) -> StanData:
        """Return the Stan data, whose (instance, word) counts replace the documents' counts."""
        instances = count_instances(self.corpus)[1]
        counts = instances.counts
        return build_label_data(instances, self.signs) | {
            "I": counts.shape[0],
            "N": counts.nnz,
            "Word": counts.indices + 1,
            "Freq": counts.data,
            "First": counts.indptr[:-1] + 1,
            "Last": counts.indptr[1:],
            "InstanceDoc": np.repeat(np.arange(len(self.corpus)), instances.sizes) + 1,
            "weight": self.solution.weight,
            "intercept_mean": INTERCEPT_MEAN,
            "intercept_sd": INTERCEPT_SD,
            **SLOPE_PRIOR.build_stan_data(),
            "label_start": self.solution.label,
            "label_start_factor": self.solution.factors,
        }


def count_instances(corpus: Corpus) -> tuple[Instances, InstanceCounts, np.ndarray]:
    """Return all instances of a split corpus, those that have words, and a mask of the latter."""
    assert corpus.instances is not None  # see Model.prepare_corpus
    counts = corpus.instances.scale_counts_to(corpus.counts)
    has_words = np.diff(counts.indptr) > 0
    ends = np.append(0, np.cumsum(has_words))[corpus.instances.ends]
    return corpus.instances, InstanceCounts(counts[has_words], ends), has_words


def to_natural_parameters(label: Floats) -> Floats:
    """Return (2, class) intercepts and slopes, from intercepts and log slopes."""
    return np.array([label[0], np.exp(label[1])])


def draw_label_coefficients(
    label: Floats, factors: Floats, signs: Floats, rng: np.random.Generator
) -> Estimates:
    """Return a replicate's intercepts and slopes, with the variance that half-samples omit.

    For the posterior covariance C and the prior precision P, the prior contributes C P C. As in a
    case-control sample, stratifying by a rare label of n documents removes about 1 / n from the
    variance of its intercept.

    Parameters
    ----------
    label, factors
        As in `InstanceSolution`.
    signs : (document, class) array
    rng : Generator
    """
    prior_scores = rng.standard_normal((len(factors), 2)) / LABEL_PRIOR_SD
    label = label + np.matvec(factors @ factors.mT, prior_scores).T
    label_counts = (signs > 0).sum(axis=0)
    label[0] += rng.normal(0, (label_counts <= MAX_RARE_LABEL_COUNT) / np.sqrt(label_counts + 1))
    return dict(zip(("intercept", "slope"), to_natural_parameters(label), strict=True))


def infer_instance_classes(instances: InstanceCounts, phi: Floats, alpha: Floats) -> Floats:
    """Return the (instance, class) posterior probabilities of new documents, without labels.

    Parameters
    ----------
    instances : InstanceCounts
    phi : (class, word) array
    alpha : (class,) array
    """
    log_likelihoods = instances.counts @ np.log(phi.T + 1e-300)
    probabilities, no_labels = (
        softmax(log_likelihoods, axis=1),
        np.zeros((len(instances.sizes), len(phi))),
    )
    for _ in range(FOLD_IN_SWEEPS):
        kernels.instances.sweep_instances(
            instances.ends,
            log_likelihoods,
            alpha,
            no_labels,
            np.zeros((2, len(phi))),
            probabilities,
        )
    return probabilities


def build_label_data(instances: InstanceCounts, signs: Floats) -> StanData:
    """Return the data of stan/functions/labels.stanfunctions.

    A labelled document with n instances has comb(n + K - 1, n) possible vectors of class counts.
    They are marginalised exactly for the documents with a small n, and by a Gaussian
    approximation for the others.

    Parameters
    ----------
    instances : InstanceCounts
    signs : (document, class) array
        As for `InstanceLabelObservation`.
    """
    k, sizes = signs.shape[1], instances.sizes
    max_exact_size = max(
        n for n in range(MAX_EXACT_INSTANCES + 1) if comb(n + k - 1, n) <= MAX_COUNT_VECTORS
    )
    labelled_rows = np.flatnonzero(signs.any(axis=1) & (sizes > 0))
    exact_rows, approximate_rows = (
        labelled_rows[sizes[labelled_rows] <= max_exact_size],
        labelled_rows[sizes[labelled_rows] > max_exact_size],
    )
    exact_rows, max_size = (
        exact_rows[np.argsort(-sizes[exact_rows], kind="stable")],
        int(sizes[exact_rows].max(initial=0)),
    )
    # A count vector is stored as the sorted classes of its instances. levels[n] has n instances.
    levels = [list(combinations_with_replacement(range(k), n)) for n in range(max_size + 1)]
    # Stan's indices within a level start at 2, and 1 means that there is no such vector.
    indices = {vector: index for level in levels for index, vector in enumerate(level, 2)}
    vectors = [vector for level in levels[1:] for vector in level]
    predecessors = [
        [indices[v[: v.index(c)] + v[v.index(c) + 1 :]] if c in v else 1 for v in vectors]
        for c in range(k)
    ]
    shares = [np.bincount(v, minlength=k) / len(v) for v in vectors]
    return {
        "ExactCount": len(exact_rows),
        "ApproximateCount": len(approximate_rows),
        "MaxInstances": max_size,
        "CountVectors": len(vectors),
        "ExactLabels": (signs[exact_rows].T > 0).astype(int),
        "ActiveCounts": (sizes[exact_rows] > np.arange(max_size + 1)[:, None]).sum(axis=1),
        "RowOffsets": np.cumsum([0, *map(len, levels[1:])]),
        "InstanceIndices": instances.ends[exact_rows] + np.arange(1, max_size + 1)[:, None],
        "ZbarValues": np.array(shares).reshape(-1, k),
        "Predecessors": np.array(predecessors, int),
        "ApproximateLabels": (signs[approximate_rows].T > 0).astype(int),
        "FirstInstance": instances.ends[approximate_rows] + 1,
        "LastInstance": instances.ends[approximate_rows + 1],
    }
