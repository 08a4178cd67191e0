"""A model that is declared as a composition of components."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from zoo.components.gaussian.scales import ScaleParameters, ScalePriors
from zoo.components.mode import Mode
from zoo.components.spec import ModelSpec
from zoo.core.protocols import AxisLabels
from zoo.data.corpus import Corpus
from zoo.inference.result import Start
from zoo.inference.search import Search
from zoo.inference.stan.warm_start import build_warm_start
from zoo.models._base import STAN_METHODS, Model

EM_METHODS = *STAN_METHODS, "em", "bootstrap"


@dataclass(frozen=True, kw_only=True)
class ComposedModel(Model):
    """A model whose axes, Stan data and native methods all follow from `build_spec`.

    Attributes
    ----------
    has_em_warm_start : bool
        Whether Stan's warm start continues from the initial mode by EM.
    """

    has_em_warm_start: ClassVar[bool] = False

    @abstractmethod
    def build_spec(self, corpus: Corpus) -> ModelSpec:
        """Return new components for `corpus`, or raise InputError if its metadata are invalid."""

    def axes(self, corpus: Corpus) -> AxisLabels:
        return self.build_spec(corpus).get_axes()

    def warm_start(self, corpus: Corpus, search: Search) -> Start:
        spec = self.build_spec(corpus)
        start, mode = build_warm_start(spec, corpus, search, self.has_em_warm_start)
        return self.extend_start(corpus, mode, start, search.seed)

    def extend_start(self, corpus: Corpus, mode: Mode, start: Start, seed: int) -> Start:
        """Return `start` with any data that a subclass's Stan program adds.

        Parameters
        ----------
        corpus : Corpus
        mode : Mode
            The best initial fit.
        start : Start
            Use its `with_data`.
        seed : int
        """
        return start

    def build_scales(self, priors: ScalePriors) -> ScaleParameters:
        """Return the scale parameters in `priors`, each fixed by any setting of its name."""
        return ScaleParameters(priors, {name: getattr(self, name) for name in priors})
