"""The combinations of components that no inference engine can fit."""

from collections.abc import Sequence

from zoo.components.base import Component, DocumentPrior, Observation, TopicPrior
from zoo.components.document_priors.dirichlet import DirichletPrior, MixturePrior
from zoo.components.document_priors.restricted import RestrictedDirichletPrior
from zoo.components.observations.instance_labels import InstanceLabelObservation
from zoo.components.observations.labels import ClassObservation
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.errors import InputError

# The engines for one topic per document, per instance, and for permitted cells would ignore every
# component but these. The classes must match exactly, since a subclass changes the model.
COMPATIBLE_CLASSES: dict[type[Component], set[type[Component]]] = {
    MixturePrior: {DirichletTopics, ClassObservation},
    ClassObservation: {DirichletTopics, MixturePrior},
    InstanceLabelObservation: {DirichletTopics, DirichletPrior},
    RestrictedDirichletPrior: {DirichletTopics},
}


def validate_composition(
    topic_prior: TopicPrior,
    document_prior: DocumentPrior,
    observations: Sequence[Observation],
    has_periods: bool,
) -> None:
    """Raise InputError if the components, which are those of a `ModelSpec`, are incompatible."""
    components = topic_prior, document_prior, *observations
    for component_class, compatible in COMPATIBLE_CLASSES.items():
        component = next((item for item in components if isinstance(item, component_class)), None)
        if component is None:
            continue
        for other in components:
            if other is not component and type(other) not in compatible:
                names = " and ".join(sorted(item.__name__ for item in compatible))
                raise InputError(
                    f"{type(component).__name__} cannot be combined with {type(other).__name__}. "
                    f"It supports only {names}."
                )
    if has_periods and isinstance(topic_prior, DirichletTopics):
        raise InputError("DirichletTopics has no time axis, so `periods` must be None.")
