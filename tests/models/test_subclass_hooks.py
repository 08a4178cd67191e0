"""A user's subclass of a built-in model can override each hook in docs/own-model.md."""

import numpy as np
import pytest

import simulate
import zoo
from zoo import kit, models

WRAPPER = """
from dataclasses import dataclass

import numpy as np

import zoo
from zoo import kit


@dataclass(frozen=True)
class Custom(zoo.{parent}):
    narrow = ("theta",)
    optimised = True  # so that the parent's cached executable is reused

    def extend_start(self, corpus, mode, start, seed):
        start = super().extend_start(corpus, mode, start, seed)
        return start.with_data(dict(mode_topic_count=len(mode.phi), start_seed=seed))

    def warm_start(self, corpus, search):
        return super().warm_start(corpus, search).with_data(dict(document_count=len(corpus)))

    def axes(self, corpus):
        axes = super().axes(corpus)
        return axes | dict(topic=np.array([f"t{{label}}" for label in axes["topic"]], object))

    def prior_means(self, corpus):
        return super().prior_means(corpus) | dict(theta=2.0)

    def fold_in(self, fit, corpus):
        theta = super().fold_in(fit, corpus)
        return np.eye(theta.shape[1])[theta.argmax(axis=1)]
"""


def write_subclass(name, directory):
    """Return a subclass of the model `name`, with a copy of its program, and a small sample."""
    parent, simulator = models.find_model_class(name), simulate.find_simulator(name)
    (directory / f"{name}.py").write_text(WRAPPER.format(parent=parent.__name__))
    (directory / f"{name}.stan").write_text(kit.source(parent.program()), "utf-8")
    sample = simulator.simulate(1, **simulator.PRESETS["small"])
    return models.find_model_class(directory / f"{name}.py"), sample


@pytest.mark.slow
@pytest.mark.parametrize("name", models.list_model_names())
def test_start_hooks_extend_the_parents_stan_data(name, tmp_path):
    model_class, sample = write_subclass(name, tmp_path)
    corpus = zoo.corpus_of(sample)
    parent_data = models.find_model_class(name)(**sample.settings).stan_data(corpus, seed=7)
    added_data = {
        "mode_topic_count": parent_data["K"],
        "start_seed": 7,
        "document_count": len(corpus),
    }
    data = model_class(**sample.settings).stan_data(corpus, seed=7)
    np.testing.assert_equal(data, parent_data | added_data)


@pytest.mark.stan
@pytest.mark.filterwarnings("ignore::zoo.ZooWarning")  # 100 iterations do not converge
@pytest.mark.parametrize("name", models.list_model_names())
def test_fit_uses_overridden_axes_narrow_fold_in_and_prior_means(name, tmp_path):
    model_class, sample = write_subclass(name, tmp_path)
    corpus = zoo.corpus_of(sample)
    options = {"iterations": 100, "draws": 20, "starts": 1, "refine": False, "verbose": False}
    model_class(**sample.settings).fit(corpus, "advi", **options).save(tmp_path / "fit.nc")
    fit = zoo.load(tmp_path / "fit.nc", model=model_class)
    assert fit.topics.index.str.startswith("t").all()
    assert fit.summary("theta")["lower"].isna().all()
    assert np.unique(fit.transform(corpus)).tolist() == [0, 1]
    assert fit.model.prior_means(corpus)["theta"] == 2
    assert len(fit.predict(corpus)) >= len(corpus)
