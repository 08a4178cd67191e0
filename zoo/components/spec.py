"""A model on one corpus, as a composition of components."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from zoo.components.base import Component, DocumentPrior, InitialState, Observation, TopicPrior
from zoo.components.gaussian.scales import ScaleParameters
from zoo.components.levels import DocumentLevels
from zoo.components.periods import DocumentPeriods
from zoo.components.validation import validate_composition
from zoo.core.arrays import Ints
from zoo.core.errors import InputError
from zoo.core.protocols import AxisLabels, Draws, Estimates, Record, StanData
from zoo.data.corpus import Corpus
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights, expand_by_period


@dataclass(frozen=True, kw_only=True)
class ModelSpec:
    """One topic prior, one document prior and any number of observation models.

    Components are stateful, so a spec serves one fit.

    Attributes
    ----------
    topics : int or array
        The number of topics, or their labels.
    topic_prior : TopicPrior
    document_prior : DocumentPrior
    observations : tuple of Observation
    scales : ScaleParameters
        The standard deviations and length scales that the components share.
    periods : DocumentPeriods, optional
        Given if the topics have a time axis.
    levels : DocumentLevels, optional
        Given if the topics have an axis of content levels.
    stan_constants : dict
        Stan data that belong to no single component.

    Raises
    ------
    InputError
        If no engine can fit the components together. The methods that collect the components'
        axes, estimates, records or Stan data raise it if two components define the same name.
    """

    topics: int | np.ndarray
    topic_prior: TopicPrior
    document_prior: DocumentPrior
    observations: tuple[Observation, ...] = ()
    scales: ScaleParameters = field(default_factory=lambda: ScaleParameters({}, {}))
    periods: DocumentPeriods | None = None
    levels: DocumentLevels | None = None
    stan_constants: StanData = field(default_factory=dict)

    def __post_init__(self) -> None:
        validate_composition(
            self.topic_prior, self.document_prior, self.observations, self.periods is not None
        )

    @cached_property
    def topic_labels(self) -> np.ndarray:
        """The labels of the topic axis."""
        return self.topics if isinstance(self.topics, np.ndarray) else np.arange(self.topics)

    @property
    def topic_count(self) -> int:
        """The number of topics."""
        return len(self.topic_labels)

    @property
    def partition(self) -> DocumentPeriods | DocumentLevels | None:
        """The sets of documents that have their own topics, which are phi's first axis, if any."""
        return self.periods or self.levels

    @property
    def components(self) -> tuple[Component, ...]:
        """All components, in the order in which they are updated."""
        return self.topic_prior, self.document_prior, *self.observations

    @property
    def document_components(self) -> tuple[Component, ...]:
        """The components whose `m_step` receives (document, topic) counts."""
        return self.document_prior, *self.observations

    def get_strata(self, document_count: int) -> Ints:
        """Return the (document,) groups within which half-samples are drawn, such as periods."""
        if self.partition is not None:
            return self.partition.indices
        strata = (component.get_strata() for component in self.components)
        return next((item for item in strata if item is not None), np.zeros(document_count, int))

    def find_observation[Kind: Observation](self, kind: type[Kind]) -> Kind | None:
        """Return the first observation model of the class `kind`, or None."""
        return next((item for item in self.observations if isinstance(item, kind)), None)

    def get_axes(self) -> AxisLabels:
        """Return the labels of every axis except `document` and `word`."""
        axes: AxisLabels = {"topic": self.topic_labels}
        if self.partition is not None:
            axes[self.partition.axis] = self.partition.labels
        axes |= self._collect_values("axis", lambda item: item.get_axes(self.topic_count))
        return axes | ({"other_topic": self.topic_labels} if "other_topic" in axes else {})

    def build_counts(self, corpus: Corpus) -> sparse.csr_matrix:
        """Return the (document, period * word) counts. A static model has one period."""
        if self.periods is None:
            return corpus.counts
        return expand_by_period(corpus.counts, self.periods.indices, len(self.periods.grid))

    def initialize(self, state: InitialState) -> None:
        """Initialise every component from one mode."""
        for component in self.components:
            component.initialize(state)

    def m_step(
        self, document_counts: ExpectedCounts, word_counts: ExpectedCounts, repeats: int
    ) -> None:
        """Run each component's M-step `repeats` times on the counts of one E-step."""
        for component in self.components:
            for _ in range(repeats):
                component.m_step(word_counts if component is self.topic_prior else document_counts)

    def update_hyperparameters(self) -> None:
        """Update every component's hyperparameters."""
        for component in self.components:
            component.update_hyperparameters()

    def get_document_weights(self) -> TopicWeights:
        """Return the document prior's weights, multiplied by every observation's tilt."""
        weights = self.document_prior.get_weights()
        for observation in self.observations:
            weights = replace(weights, probabilities=weights.probabilities * observation.tilt)
        return weights

    def get_estimates(self) -> Estimates:
        """Return all current point estimates, by quantity."""
        return (
            self._collect_values("quantity", lambda item: item.get_estimates()) | self.scales.values
        )

    def build_stan_data(self, corpus: Corpus) -> StanData:
        """Return all data of the model's Stan program, centred on the current estimates."""
        data = corpus.counted() | self.stan_constants | {"K": self.topic_count}
        if self.periods is not None:
            counts = self.build_counts(corpus)
            data |= {"W": len(corpus.vocab), "V": counts.shape[1], "Word": counts.indices + 1}
            data |= self.periods.build_stan_data()
        scale_names = self.scales.build_stan_data(0, *self.scales.priors)
        return data | self._collect_values(
            "Stan variable", lambda item: item.build_stan_data(), scale_names
        )

    def build_record(self) -> Record:
        """Return the arrays, other than quantities, that a fit must store."""
        periods = {} if self.partition is None else self.partition.record
        record = self._collect_values("record variable", lambda item: item.build_record())
        if duplicates := sorted(record.keys() & periods.keys()):
            raise InputError(
                f"`periods` and a component both define the record variable '{duplicates[0]}', so "
                "they cannot be in one ModelSpec."
            )
        return periods | record

    def get_resolved_settings(self) -> dict[str, Any]:
        """Return the settings whose values were determined during the fit."""
        return self._collect_values("setting", lambda item: item.get_resolved_settings())

    def add_derived_draws(self, draws: Draws) -> None:
        """Add to `draws` the quantities that are functions of the others."""
        if self.partition is not None:
            draws[self.partition.difference_name] = draws["phi"][:, :, -1] - draws["phi"][:, :, 0]
        for component in self.components:
            component.add_derived_draws(draws)

    def _collect_values[Value](
        self,
        description: str,
        get_values: Callable[[Component], Mapping[str, Value]],
        shared_names: Collection[str] = (),
    ) -> dict[str, Value]:
        """Merge the components' mappings, in which only `shared_names` may occur twice."""
        values: dict[str, Value] = {}
        owners: dict[str, str] = {}
        for component in self.components:
            for name, value in get_values(component).items():
                if name in owners and name not in shared_names:
                    raise InputError(
                        f"{owners[name]} and {type(component).__name__} both define the "
                        f"{description} '{name}', so they cannot be in one ModelSpec."
                    )
                values[name], owners[name] = value, type(component).__name__
        return values
