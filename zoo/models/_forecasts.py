"""A dynamic model's topics and mean shares after its last period, simulated draw by draw."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy.special import softmax

from zoo.components.gaussian.process import JITTER, TimeKernel
from zoo.core.arrays import Floats, Ints
from zoo.core.errors import InputError, require_integer
from zoo.data.periods import MAX_PERIODS, Periods
from zoo.models._trajectories import (
    MIN_PROBABILITY,
    SHARE_QUANTITIES,
    TrajectoryModel,
    compute_implied_means,
    estimate_corrections,
    find_word_indices,
)
from zoo.results.fit import Fit
from zoo.results.merging import refuse_merged
from zoo.results.share_draws import ShareDraws, count_repeats

MAX_FORECAST_DRAWS = 200


@dataclass(frozen=True)
class ForecastInput:
    """The posterior draws of one quantity, and the future periods to which they are extended.

    Attributes
    ----------
    quantity : {"phi", "shares"}
    select_periods : callable
        Returns the quantity's (draw, period, ...) probabilities at a list of period indices.
    drifts : (draw,) array
        Its `drift` or `share_drift`.
    fitted_periods : Periods
    gaps : (future period,) array
        The time since the previous period, in fitted periods of mean length.
    repeat_count : int
        The futures of each draw.
    rng : numpy.random.Generator
    """

    quantity: str
    select_periods: Callable[[Any], Floats]
    drifts: Floats
    fitted_periods: Periods
    gaps: Floats
    repeat_count: int
    rng: np.random.Generator


class ForecastModel(TrajectoryModel, Protocol):
    """What forecasts read from a model. `DynamicModel` documents each member."""

    def draw_future_logits(self, fit: Fit, inputs: ForecastInput) -> Iterator[Floats]: ...
    def find_reference_periods(self, inputs: ForecastInput) -> Ints: ...


def summarise_forecast(
    model: ForecastModel, fit: Fit, ahead: int, words: Sequence[str] | None, level: float
) -> pd.DataFrame:
    """Return the table of `DynamicModel.forecast`, which documents the parameters."""
    require_integer("ahead", ahead, maximum=MAX_PERIODS)
    source = fit.unmerged
    if words is not None and source is not fit:
        refuse_merged("A forecast of words")
    quantity, drift_name = ("shares", "share_drift") if words is None else ("phi", "drift")
    drifts = fit.select_draws(drift_name, MAX_FORECAST_DRAWS)
    if len(drifts) == 1:
        raise InputError('A forecast needs draws, and EM has none. Use method="bootstrap".')
    fitted = load_periods(fit)
    extended = fitted.append_periods(ahead)
    gaps = extended.elapsed[-ahead:] * np.diff(extended.edges).mean() / np.diff(fitted.edges).mean()
    rng = np.random.default_rng(fit.run["seed"])
    repeat_count = count_repeats(fit)

    def select_periods(indices: Any) -> Floats:
        return source.select_draws(quantity, MAX_FORECAST_DRAWS, time=indices)

    inputs = ForecastInput(quantity, select_periods, drifts, fitted, gaps, repeat_count, rng)
    probabilities = (softmax(draw, axis=-1) for draw in model.draw_future_logits(source, inputs))
    axes = [pd.Index(extended.labels[-ahead:], name="time"), fit.labels("topic")]
    if words is not None:
        indices = find_word_indices(fit, words)
        draws = np.array([draw[..., indices] for draw in probabilities])
        axes.append(fit.labels("word")[indices])
        return ShareDraws(draws, draws).build_table(fit, ("phi", drift_name), axes, level)
    reference_periods = model.find_reference_periods(inputs)
    roots = model.compute_covariance_roots(source, reference_periods, MAX_FORECAST_DRAWS)
    repeated_roots = (root for root in roots for _ in range(repeat_count))
    implied_means = fit.sum_merged_topics(
        compute_implied_means(probabilities, repeated_roots, model.k)
    )
    _, corrections = estimate_corrections(model, fit, MAX_FORECAST_DRAWS)
    shares = corrections[reference_periods].correct_shares(implied_means)
    return shares.build_table(fit, (*SHARE_QUANTITIES, drift_name), axes, level)


def extend_random_walks(inputs: ForecastInput, vectors: Floats | None = None) -> Iterator[Floats]:
    """Continue each draw's random walk: logits[t] ~ Normal(logits[t - 1], drift * sqrt(gap[t])).

    Parameters
    ----------
    inputs : ForecastInput
    vectors : (dimension, word) array, optional
        If given, the increments are drawn in the embedding space and multiplied by these vectors.

    Yields
    ------
    (future period, ...) array
        The logits of each repeat of each draw.
    """
    gaps, rng = inputs.gaps, inputs.rng
    for (last,), drift in zip(inputs.select_periods([-1]), inputs.drifts, strict=True):
        logits, shape = _compute_logits(last), (len(gaps), *last.shape)
        for _ in range(inputs.repeat_count):
            if vectors is None:
                increments = rng.standard_normal(shape)
            else:
                increments = rng.standard_normal((*shape[:-1], len(vectors))) @ vectors
            yield logits + drift * np.cumsum(increments.T * np.sqrt(gaps), axis=-1).T


def extend_gaussian_processes(
    fit: Fit, inputs: ForecastInput, kernel: TimeKernel
) -> Iterator[Floats]:
    """Sample each draw's Gaussian process, conditional on its values at the inducing periods.

    With L L' = contrast^2 + drift^2 * kernel over the inducing and then the future times, the
    known logits determine the first rows of z in logits = mean + L z. The others are Normal(0, 1).
    For `shares` the mean is 0 and the contrast is 1.

    Parameters
    ----------
    fit : Fit
    inputs : ForecastInput
    kernel : TimeKernel
        Of the fitted periods.

    Yields
    ------
    (future period, ...) array
        The logits of each repeat of each draw.
    """
    inducing_count, future_count = len(kernel.inducing), len(inputs.gaps)
    times = np.append(kernel.times[kernel.inducing], kernel.times[-1] + np.cumsum(inputs.gaps))
    contrasts: Floats = np.ones(len(inputs.drifts))
    means = 0 * contrasts
    if inputs.quantity == "phi":
        contrasts = fit.select_draws("contrast", MAX_FORECAST_DRAWS)
        means = _compute_logits(fit.select_draws("background", MAX_FORECAST_DRAWS))
    lengthscales = fit.select_draws("lengthscale", MAX_FORECAST_DRAWS)
    paths = inputs.select_periods(kernel.inducing)
    draws = zip(paths, inputs.drifts, contrasts, means, lengthscales, strict=True)
    for path, drift, contrast, mean, lengthscale in draws:
        gram = kernel.compute_covariance(times, times, lengthscale) + JITTER * np.eye(len(times))
        cholesky = np.linalg.cholesky(contrast**2 + drift**2 * gram)
        residuals = _compute_logits(path) - mean
        residuals -= residuals.mean(axis=-1, keepdims=True)
        z = np.linalg.solve(
            cholesky[:inducing_count, :inducing_count], residuals.reshape(inducing_count, -1)
        )
        conditional_means = cholesky[inducing_count:, :inducing_count] @ z
        for _ in range(inputs.repeat_count):
            noise = inputs.rng.standard_normal(conditional_means.shape)
            logits = conditional_means + cholesky[inducing_count:, inducing_count:] @ noise
            yield mean + logits.reshape(future_count, *residuals.shape[1:])


def find_same_phase_periods(times: Floats, gaps: Floats, cycle: float) -> Ints:
    """Return, for each future period, the period of the last fitted cycle nearest to it in phase.

    Parameters
    ----------
    times : (period,) array
        Of the fitted periods.
    gaps : (future period,) array
        As in `ForecastInput`.
    cycle : float
        The length of a cycle, in the same units.
    """
    last_cycle = np.flatnonzero(times > times[-1] - cycle)
    lags = (times[-1] + np.cumsum(gaps))[:, None] - times[last_cycle]
    return last_cycle[np.cos(2 * np.pi * lags / cycle).argmax(axis=1)]


def load_periods(fit: Fit) -> Periods:
    """Return the periods of a dynamic model's fit."""
    return Periods(fit.record["period_edge"].values, bool(fit.record["dated"]))


def _compute_logits(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, MIN_PROBABILITY), dtype=float)
