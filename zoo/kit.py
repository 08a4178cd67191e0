"""The public interface for user-defined models. docs/own-model.md has a worked example."""

from simulate._draw import admixture, document_lengths, mixture, word_counts
from simulate._sample import Sample
from zoo.components.stan_data import positive_data, simplex_data
from zoo.core.quantity import ALPHA, BETA, PHI, THETA, Quantity
from zoo.core.settings import (
    choice_setting,
    number_setting,
    positive_setting,
    setting,
    topics_setting,
)
from zoo.inference.result import Start
from zoo.inference.stan.sources import source
from zoo.models._admixture import Admixture
from zoo.models._base import Model

__all__ = [
    "ALPHA",
    "BETA",
    "PHI",
    "THETA",
    "Admixture",
    "Model",
    "Quantity",
    "Sample",
    "Start",
    "admixture",
    "choice_setting",
    "simplex_data",
    "document_lengths",
    "mixture",
    "number_setting",
    "positive_data",
    "positive_setting",
    "setting",
    "source",
    "topics_setting",
    "word_counts",
]
