"""Compositions that no engine can fit raise InputError."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pytest

import zoo
from zoo import kit
from zoo.components.document_priors.dirichlet import DirichletPrior, GammaPrior, MixturePrior
from zoo.components.document_priors.regression import RegressionPrior
from zoo.components.gaussian.random_walk import RandomWalk
from zoo.components.gaussian.scales import ScaleParameters
from zoo.components.observations.instance_labels import InstanceLabelObservation
from zoo.components.observations.links import LinkObservation
from zoo.components.observations.response import ResponseObservation
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.components.topic_priors.embedding import EmbeddedTopics
from zoo.models._composed import ComposedModel


@dataclass(frozen=True)
class CustomModel(ComposedModel):
    """A two-topic model whose components a test supplies."""

    build_components: Callable = dict

    methods = ("em",)
    quantities = kit.PHI, kit.THETA

    def build_spec(self, corpus):
        return build_spec(**self.build_components())

    def prior_means(self, corpus):
        return {}

    def fold_in(self, fit, corpus):
        raise NotImplementedError


def build_spec(**components):
    defaults = {"topic_prior": DirichletTopics(0.1), "document_prior": DirichletPrior(0.5)}
    return ModelSpec(topics=2, **defaults | components)


@pytest.fixture
def corpus():
    rng = np.random.default_rng(1)
    meta = {"x": rng.normal(size=20), "y": rng.normal(size=20), "label": ["a", "b"] * 10}
    return zoo.Corpus.from_counts(rng.poisson(2, (20, 12)), meta=meta)


@pytest.fixture
def components(corpus):
    return {
        "embedding": EmbeddedTopics(RandomWalk(ScaleParameters({}, {}), 1), None, 4),
        "mixture": MixturePrior(1),
        "gamma": GammaPrior(1, 1),
        "regression": RegressionPrior(corpus, "x"),
        "response": ResponseObservation(corpus, "y"),
        "class": zoo.NB(label="label").build_spec(corpus).observations[0],
        "instances": InstanceLabelObservation(np.ones((20, 2)), 1),
        "more_instances": InstanceLabelObservation(np.ones((20, 2)), 1),
    }


@pytest.mark.parametrize(
    ("priors", "observations", "expected"),
    [
        ({"document_prior": "mixture"}, ["response"], "MixturePrior .* ResponseObservation"),
        ({"document_prior": "mixture", "topic_prior": "embedding"}, [], "Mixture.* EmbeddedTopics"),
        ({}, ["class"], "ClassObservation .* DirichletPrior"),
        ({}, ["response", "instances"], "InstanceLabel.* ResponseObservation"),
        ({}, ["instances", "more_instances"], "InstanceLabel.* InstanceLabelObservation"),
        ({"document_prior": "gamma"}, ["instances"], "InstanceLabel.* GammaPrior"),
        ({"document_prior": "regression"}, ["instances"], "InstanceLabel.* RegressionPrior"),
        ({"topic_prior": "embedding"}, ["instances"], "InstanceLabel.* EmbeddedTopics"),
    ],
)
def test_incompatible_components_are_rejected(components, priors, observations, expected):
    with pytest.raises(zoo.InputError, match=expected):
        build_spec(
            observations=tuple(components[name] for name in observations),
            **{role: components[name] for role, name in priors.items()},
        )


def test_static_topics_with_periods_are_rejected():
    corpus = zoo.Corpus.from_counts([[1, 2], [3, 0]], meta={"year": [1, 2]})
    periods = zoo.DTM(k=2, time="year").build_spec(corpus).periods
    with pytest.raises(zoo.InputError, match="DirichletTopics has no time axis"):
        build_spec(periods=periods)


def test_a_component_cannot_overwrite_the_record_of_the_periods():
    corpus = zoo.Corpus.from_counts([[1, 2], [3, 0]], meta={"year": [1, 2], "x": [0.5, 2.0]})
    spec = zoo.DTM(k=2, time="year").build_spec(corpus)
    with pytest.raises(zoo.InputError, match="`periods` and a component both define"):
        replace(spec, document_prior=RegressionPrior(corpus, "x")).build_record()


def test_token_level_em_rejects_a_mixture_prior(corpus):
    model = CustomModel(lambda: {"document_prior": MixturePrior(1)})
    with pytest.raises(zoo.InputError, match="MixturePrior has one topic for each document"):
        model.fit(corpus, "em", starts=1, verbose=False)


def test_two_estimates_of_one_quantity_are_rejected(corpus):
    def build_components():
        links = LinkObservation(corpus.ids, [corpus.ids[:2].tolist()], [], 5, 0, 1)
        return {"document_prior": RegressionPrior(corpus, "x"), "observations": (links,)}

    expected = "RegressionPrior and LinkObservation both define the quantity 'intercept'"
    with pytest.raises(zoo.InputError, match=expected):
        CustomModel(build_components).fit(corpus, "em", starts=1, iterations=2, verbose=False)
