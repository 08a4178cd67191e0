"""The mode from which every method starts a composed model."""

from dataclasses import replace
from functools import partial

import numpy as np

from zoo.components.base import InitialState
from zoo.components.document_priors.dirichlet import DirichletPrior, MixturePrior
from zoo.components.mode import Mode
from zoo.components.observations.labels import ClassObservation
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats
from zoo.core.errors import InputError
from zoo.data.corpus import Corpus
from zoo.inference.search import Search
from zoo.inference.variational.mixture import run_mixture_cvb0
from zoo.inference.variational.state import InitialCounts
from zoo.numerics.concentration import compute_beta_quantiles


def find_initial_mode(
    spec: ModelSpec, corpus: Corpus, search: Search
) -> tuple[Mode, Floats | None]:
    """Fit the simplest model that has the same topic assignments as `spec`.

    That is naive Bayes if the classes are observed, the mixture of unigrams if each document has
    one topic, and otherwise LDA, from any keywords or any observation model's seed counts.

    Returns
    -------
    mode : Mode
    stability : (topic,) array or None
        The fraction of the other starts that found each topic. None after a single start.
    """
    topic_count, prior, beta = spec.topic_count, spec.document_prior, spec.topic_prior.beta
    if isinstance(prior, MixturePrior):
        if classes := spec.find_observation(ClassObservation):
            indicators, counts = classes.count_classes(corpus)
            beta = beta or float(compute_beta_quantiles(counts, 0.5))
            return Mode(indicators, counts, np.full(topic_count, prior.alpha), beta), None
        return search.find_best_mode(
            partial(run_mixture_cvb0, corpus.counts, topic_count, prior.alpha, beta)
        )
    for observation in spec.observations:
        if (seed_counts := observation.build_seed_counts(corpus, search.seed)) is not None:
            anchor = InitialCounts(seed_counts, is_frozen=True)
            search = replace(search, starts=1, initial_counts=anchor)
    search = replace(search, keyword_mask=spec.topic_prior.keyword_mask)
    return search.fit_lda(corpus, topic_count, prior.alpha, beta)


def require_conjugate_spec(spec: ModelSpec, method_name: str, allow_classes: bool = False) -> None:
    """Raise InputError unless `spec` is LDA or a mixture, which is all that the method models.

    Parameters
    ----------
    spec : ModelSpec
    method_name : str
    allow_classes : bool
        Whether the method also handles a `ClassObservation`.
    """
    supported = {DirichletTopics, DirichletPrior, MixturePrior, *[ClassObservation] * allow_classes}
    for component in spec.components:
        if type(component) not in supported:
            raise InputError(f"The method {method_name} cannot fit a {type(component).__name__}.")


def initialize_components(spec: ModelSpec, corpus: Corpus, mode: Mode, search: Search) -> None:
    """Initialise every component of `spec` from `mode`."""

    def fit_lda(
        corpus: Corpus, k: int, alpha: float, beta: float, starts: int | None = None
    ) -> Mode:
        fresh_search = replace(search, starts=starts or search.starts, initial_counts=None)
        return fresh_search.fit_lda(corpus, k, alpha, beta)[0]

    spec.initialize(InitialState(corpus, mode, search.seed, fit_lda))
