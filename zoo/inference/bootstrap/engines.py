"""Which Refitter serves a model."""

from zoo.components.document_priors.dirichlet import MixturePrior
from zoo.components.document_priors.hierarchical import HierarchicalPrior
from zoo.components.document_priors.restricted import RestrictedDirichletPrior
from zoo.components.observations.instance_labels import InstanceLabelObservation
from zoo.components.observations.labels import ClassObservation, WeakLabelObservation
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.content import ContentTopics
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Ints
from zoo.data.corpus import Corpus
from zoo.inference.bootstrap.admixture import AdmixtureRefitter
from zoo.inference.bootstrap.content import ContentRefitter
from zoo.inference.bootstrap.hierarchical import HierarchicalRefitter
from zoo.inference.bootstrap.instances import InstanceRefitter
from zoo.inference.bootstrap.mixture import LatentMixtureRefitter, ObservedMixtureRefitter
from zoo.inference.bootstrap.refitter import Refitter
from zoo.inference.bootstrap.restricted import RestrictedRefitter
from zoo.inference.bootstrap.weak_labels import WeakLabelRefitter


def create_refitter(spec: ModelSpec, corpus: Corpus, clusters: Ints) -> Refitter:
    """Return the Refitter for the unit that has a topic in `spec`: token, instance or document.

    Parameters
    ----------
    spec : ModelSpec
    corpus : Corpus
    clusters : (document,) array
        The index of each document's resampling unit.
    """
    if spec.find_observation(InstanceLabelObservation):
        return InstanceRefitter(spec, corpus)
    if spec.find_observation(ClassObservation):
        return ObservedMixtureRefitter(spec, corpus, clusters)
    if isinstance(spec.document_prior, MixturePrior):
        return LatentMixtureRefitter(spec, corpus, clusters)
    if isinstance(spec.document_prior, RestrictedDirichletPrior):
        return RestrictedRefitter(spec, corpus)
    if isinstance(spec.document_prior, HierarchicalPrior):
        return HierarchicalRefitter(spec, corpus)
    if isinstance(spec.topic_prior, ContentTopics):
        return ContentRefitter(spec, corpus)
    labels = spec.find_observation(WeakLabelObservation)
    if labels and labels.weight != 0 and isinstance(spec.topic_prior, DirichletTopics):
        return WeakLabelRefitter(spec, corpus)
    return AdmixtureRefitter(spec, corpus)
