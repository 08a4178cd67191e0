"""Scoring a fit against true values, which may be of another model or number of topics."""

from typing import Any

import numpy as np

from simulate._sample import Sample
from zoo.core.arrays import (
    Floats,
    Ints,
    compute_hellinger_distance,
    compute_interval,
    normalise_rows,
)
from zoo.core.quantity import Quantity
from zoo.data.corpus import Corpus
from zoo.evaluation.recovery import (
    INTERVAL_LEVEL,
    TruthComparison,
    compare_with_truth,
    compute_baselines,
    compute_quantity_interval,
)
from zoo.inference.alignment import match_topics
from zoo.results.fit import Fit

# theta @ phi needs no matching of topics, so it compares any two models.
WORDS = Quantity("words", ("document", "word"), "documents' word probabilities", simplex=True)
SOURCE_QUANTITIES = {"words": ["theta", "phi"]}  # from which a derived quantity is computed
MAX_WORD_DRAWS, MAX_WORD_CELLS = 200, 50_000  # on which WORDS is scored
MAX_POOLED_DRAWS = 4000  # of phi's mean over periods


def score_fit(
    fit: Fit, sample: Sample, corpus: Corpus, is_same_model: bool
) -> list[dict[str, Any]]:
    """Return a row of scores for each quantity that has a true value and is not fixed.

    Parameters
    ----------
    fit : Fit
    sample : Sample
    corpus : Corpus
        Of `sample`.
    is_same_model : bool
        Whether `sample` was simulated from the fitted model.
    """
    truth, baselines = sample.truth, compute_baselines(fit, corpus)
    if is_same_model and truth["phi"].shape == fit.mean("phi").shape:
        comparisons = compare_with_truth(
            fit, {name: truth[name] for name in find_free_quantities(fit, sample)}
        )
    else:
        comparisons = _compare_across_models(fit, sample)
    if "theta" in truth:
        comparisons["words"], baselines["words"] = (
            _compare_word_probabilities(fit, sample, corpus),
            baselines["phi"],
        )
    return [
        _build_score_row(quantity, comparisons[quantity.name], baselines.get(quantity.name))
        | {"withheld": fit.withholds(*SOURCE_QUANTITIES.get(quantity.name, [quantity.name]))}
        for quantity in (*fit.model.quantities, WORDS)
        if quantity.name in comparisons
    ]


def find_free_quantities(fit: Fit, sample: Sample) -> dict[str, Quantity]:
    """Return the quantities that are estimated and have a true value of the same shape."""
    return {
        quantity.name: quantity
        for quantity in fit.model.quantities
        if quantity.name in sample.truth
        and np.shape(sample.truth[quantity.name]) == fit.mean(quantity.name).shape
        and not fit.model.is_fixed(quantity.name)
    }


def compute_word_probabilities(theta: Floats, phi: Floats, period: Ints) -> Floats:
    """Return the (document, word) probabilities theta @ phi.

    Parameters
    ----------
    theta : (document, topic) array
    phi : ([period,] topic, word) array
    period : (document,) array
    """
    if phi.ndim == 2:
        return theta @ phi
    return np.array([row @ phi[index] for row, index in zip(theta, period, strict=True)])


def _get_true_periods(sample: Sample, document_count: int) -> Ints:
    if sample.truth["phi"].ndim == 2:
        return np.zeros(document_count, int)
    column = sample.settings.get("time") or sample.settings["content"]
    return np.unique(sample.meta[column], return_inverse=True)[1]


def _build_score_row(
    quantity: Quantity, comparison: TruthComparison, baseline_estimate: Floats | float | None
) -> dict[str, Any]:
    error, has_width = (
        comparison.compute_error(comparison.mean, quantity.simplex),
        comparison.has_width,
    )
    baseline = (
        np.nan
        if baseline_estimate is None
        else comparison.compute_error(baseline_estimate, quantity.simplex)
    )
    # A distribution's errors sum to zero, so the bias weights each cell by its true probability.
    weights = comparison.truth if quantity.simplex else None
    widths = np.ravel(comparison.upper - comparison.lower)  # 0 for a structural constant
    return {
        "quantity": quantity.name,
        "error": error,
        "baseline": baseline,
        "recovered": np.nan
        if baseline_estimate is None or baseline == 0
        else float(error <= quantity.max_error_ratio * baseline),
        "bias": float(np.average(comparison.mean - comparison.truth, weights=weights)),
        "intervals": int(np.sum(has_width)),
        "covered": int(np.sum(comparison.covered & has_width)),
        "width": float(np.mean(widths[widths != 0] if widths.any() else widths)),
    }


def _compare_across_models(fit: Fit, sample: Sample) -> dict[str, TruthComparison]:
    """Pair each true topic with its match, or with its nearest if the fit has fewer topics."""
    true_phi = sample.truth["phi"]
    pooled, topics = true_phi.reshape(-1, *true_phi.shape[-2:]).mean(axis=0), fit.topics.to_numpy()
    if len(topics) >= len(pooled):
        order = match_topics(pooled, topics, simplex=True)
    else:
        order = np.array([compute_hellinger_distance(topics, topic).argmin() for topic in pooled])
    estimates = [fit.mean("phi"), *compute_quantity_interval(fit, "phi")]
    if true_phi.ndim == estimates[0].ndim == 3 and len(true_phi) != len(
        estimates[0]
    ):  # different periods
        draws = [phi.mean(axis=0) for phi in fit.iterate_draws("phi", MAX_POOLED_DRAWS)]
        true_phi, estimates = pooled, [topics, *compute_interval(np.array([draws]), INTERVAL_LEVEL)]
    parts = np.broadcast_arrays(true_phi, *(estimate[..., order, :] for estimate in estimates))
    comparisons = {"phi": TruthComparison(*parts)}
    if "theta" in sample.truth and len(topics) == len(pooled):
        theta = [fit.mean("theta"), *compute_quantity_interval(fit, "theta")]
        comparisons["theta"] = TruthComparison(
            sample.truth["theta"], *(estimate[:, order] for estimate in theta)
        )
    return comparisons


def _compare_word_probabilities(fit: Fit, sample: Sample, corpus: Corpus) -> TruthComparison:
    row_count = min(max(MAX_WORD_CELLS // len(corpus.vocab), 10), len(corpus))
    rows = np.linspace(0, len(corpus) - 1, row_count).astype(int)
    true_period, period = (
        _get_true_periods(sample, len(corpus)),
        fit.model.get_period_indices(fit, corpus),
    )
    truth = compute_word_probabilities(
        sample.truth["theta"][rows], sample.truth["phi"], true_period[rows]
    )
    pairs = (
        fit.select_draws("theta", MAX_WORD_DRAWS, document=rows),
        fit.iterate_draws("phi", MAX_WORD_DRAWS),
    )
    draws = np.array(
        [compute_word_probabilities(*pair, period[rows]) for pair in zip(*pairs, strict=True)]
    )
    return TruthComparison(
        truth,
        normalise_rows(draws.mean(axis=0, dtype=float)),
        *compute_interval(draws[None], INTERVAL_LEVEL),
    )
