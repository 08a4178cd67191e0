"""Ranks of the true values among a fit's draws, for statistics invariant to the topics' order.

If the true values are drawn from the prior and the draws from the posterior, every rank is uniform
(Talts et al. 2018). The log likelihood is included because it depends on the data, and so detects
a fit that ignores them (Modrak et al. 2023).
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from simulate._sample import Sample
from zoo.core.arrays import Floats, Ints
from zoo.core.errors import InputError
from zoo.core.quantity import Quantity
from zoo.data.corpus import Corpus
from zoo.results.fit import Fit
from zoo.studies.scores import compute_word_probabilities, find_free_quantities

MAX_DRAWS = 100  # evenly spaced, so that they are nearly independent
TIE_TOLERANCE = 1e-6  # relative, because Stan writes eight digits
# Smaller probabilities tie: a sparse Dirichlet's underflow differently in each sampler.
MIN_PROBABILITY = 1e-12


def compute_ranks(fit: Fit, sample: Sample, corpus: Corpus) -> dict[str, float]:
    """Return the fraction of draws below the true value, by statistic.

    Ties are broken at random, and ranks are jittered to be continuous on (0, 1). A constant
    statistic is omitted.
    """
    if "phi" not in (quantities := find_free_quantities(fit, sample)):
        raise InputError("Calibration needs the model and the simulator to have the same k.")
    period = fit.model.get_period_indices(fit, corpus)
    truth = _compute_statistics(quantities, sample.truth, corpus, period)
    draws = zip(*(fit.select_draws(name, MAX_DRAWS) for name in quantities), strict=True)
    draw_statistics = [
        _compute_statistics(quantities, dict(zip(quantities, draw, strict=True)), corpus, period)
        for draw in draws
    ]
    rng, ranks = np.random.default_rng([fit.run["seed"], 2]), {}
    for name, true_value in truth.items():
        differences, margin = (
            np.array([draw[name] for draw in draw_statistics]) - true_value,
            TIE_TOLERANCE * abs(true_value),
        )
        below_count, tie_count = (
            np.sum(differences < -margin),
            np.sum(np.abs(differences) <= margin),
        )
        if tie_count < len(differences):  # otherwise the statistic is constant
            ranks[name] = float(
                (below_count + rng.random() * (tie_count + 1)) / (len(differences) + 1)
            )
    return ranks


def _compute_statistics(
    quantities: Mapping[str, Quantity], values: Mapping[str, Floats], corpus: Corpus, period: Ints
) -> dict[str, float]:
    statistics: dict[str, Any] = {}
    values = {
        name: np.maximum(
            values[name], MIN_PROBABILITY if quantity.simplex else -np.inf, dtype=float
        )
        for name, quantity in quantities.items()
    }
    for name, quantity in quantities.items():
        cells = values[name]
        if quantity.simplex:
            statistics[f"{name}: evenness"] = np.sqrt(cells).mean()
        elif not cells.ndim:
            statistics[name] = cells
        else:
            statistics[f"{name}: largest"] = cells.max()
            statistics[f"{name}: smallest"] = cells.min()
            statistics[f"{name}: deviation"] = cells.std()
    statistics["first word's mean probability"] = np.mean(values["phi"][..., 0])
    if "theta" in quantities:
        probabilities = compute_word_probabilities(values["theta"], values["phi"], period)
        statistics["first word in first document"] = probabilities[0, 0]
        log_likelihood = corpus.counts.multiply(np.log(probabilities)).sum()
        # A monotone transform, under which the relative tolerance also holds near 0.
        statistics["log likelihood"] = np.exp(log_likelihood / corpus.lengths.sum())
    return {name: float(value) for name, value in statistics.items()}
