"""Plots. Each function returns a matplotlib Figure, and does not use pyplot's global state."""

from zoo.plots.checks import diagnostics
from zoo.plots.content import content_words
from zoo.plots.covariates import expected_shares
from zoo.plots.groups import group_effects
from zoo.plots.keyword_topics import keywords
from zoo.plots.labels import label_shares
from zoo.plots.occupied_topics import occupancy
from zoo.plots.pairs import correlations
from zoo.plots.parameter_recovery import recovery
from zoo.plots.parameters import coefficients, effects, hierarchy, tags
from zoo.plots.scores import coherence_exclusivity, comparison
from zoo.plots.studies import predictive, ranks, study
from zoo.plots.time_series import densities, shares, word_trajectories
from zoo.plots.topics import top_words, topic_map

__all__ = [
    "coefficients",
    "coherence_exclusivity",
    "comparison",
    "content_words",
    "correlations",
    "densities",
    "diagnostics",
    "effects",
    "expected_shares",
    "group_effects",
    "hierarchy",
    "keywords",
    "label_shares",
    "occupancy",
    "predictive",
    "ranks",
    "recovery",
    "shares",
    "study",
    "tags",
    "top_words",
    "topic_map",
    "word_trajectories",
]
