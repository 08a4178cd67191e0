"""Parameter recovery: a fit's errors against the true values of a simulated corpus."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulate._sample import Sample
from zoo.core.arrays import Floats, compute_hellinger_distance, compute_interval, normalise_rows
from zoo.core.errors import InputError
from zoo.core.quantity import Quantity
from zoo.data.corpus import Corpus
from zoo.inference.alignment import match_topics, permute_labels
from zoo.inference.topic_selection import take_topics
from zoo.results import compact
from zoo.results.fit import Fit

INTERVAL_LEVEL = 0.9
MIN_TOKENS_PER_PARAMETER = 2  # of phi and theta, below which `thin_data` is true
MIN_COVERAGE = 0.8


@dataclass(frozen=True)
class Score:
    """The recovery of one quantity.

    Attributes
    ----------
    meaning : str
    error : float
        The mean Hellinger distance for distributions, and otherwise the root mean square error.
    baseline : float
        The error of the word frequencies for phi, and otherwise of the prior mean.
    limit : float
        The largest error that passes.
    coverage : float or None
        The fraction of central 90% intervals that contain the truth, if there are any.
    intervals : int
        Their number.
    passed : bool
    withheld : bool
        Whether the fit's tables omit these intervals.
    """

    meaning: str
    error: float
    baseline: float
    limit: float
    coverage: float | None
    intervals: int
    passed: bool
    withheld: bool

    @property
    def coverage_text(self) -> str:
        """The coverage and the number of intervals, as text."""
        return f"{self.coverage:4.0%} of {self.intervals:,}" if self.intervals else "no intervals"


@dataclass(frozen=True)
class TruthComparison:
    """A quantity's true values, estimate and 90% interval, as aligned arrays."""

    truth: Floats
    mean: Floats
    lower: Floats
    upper: Floats

    @property
    def covered(self) -> NDArray[np.bool_]:
        """A mask of the elements whose interval contains the true value."""
        # Large quantities are stored in single precision.
        margin = 1e-6 * np.abs(self.truth) + 1e-37
        return (self.lower - margin <= self.truth) & (self.truth <= self.upper + margin)

    @property
    def has_width(self) -> NDArray[np.bool_]:
        """A mask of the elements whose interval exists and is wider than rounding error."""
        width = self.upper - self.lower
        return (width > 1e-4 * np.abs(self.upper)) & (width > 1e-30)

    def compute_error(self, estimate: Floats | float, simplex: bool) -> float:
        """Return `Score.error` for `estimate`. `simplex` says whether rows are distributions."""
        estimate = np.broadcast_to(estimate, self.truth.shape)
        if simplex:
            return float(compute_hellinger_distance(estimate, self.truth).mean())
        return float(np.sqrt(np.mean(np.square(estimate - self.truth))))


@dataclass(frozen=True, repr=False)
class Recovery:
    """The result of `check_recovery`.

    Attributes
    ----------
    passed : bool
        Whether every error is within its limit.
    thin_data : bool
        Whether a failure is due to insufficient data.
    verdict : str
    scores : dict of Score
        By quantity name.
    comparisons : dict of TruthComparison
        By quantity name.
    """

    passed: bool
    thin_data: bool
    verdict: str
    scores: dict[str, Score]
    comparisons: dict[str, TruthComparison]

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes other than `comparisons`, as JSON-serialisable values."""
        scores = {name: asdict(score) for name, score in self.scores.items()}
        summary = {"passed": self.passed, "thin_data": self.thin_data, "verdict": self.verdict}
        return summary | {"scores": scores}

    def __repr__(self) -> str:
        return f"{self.format_table()}\n\n{self.verdict}"

    def format_table(self) -> str:
        """Format the scores as text."""
        labels = {name: f"{score.meaning} ({name})" for name, score in self.scores.items()}
        width = max(map(len, labels.values()))
        rows = [f"{'':{width}}   error  baseline   limit  90% intervals cover"]
        rows += [
            f"{labels[name]:{width}}  {score.error:6.3f}  {score.baseline:8.3f}  "
            f"{score.limit:6.3f}  {score.coverage_text:19}  {'pass' if score.passed else 'FAIL'}"
            f"{'  (withheld)' * score.withheld}"
            for name, score in self.scores.items()
        ]
        return "\n".join(rows)


def corpus_of(sample: Sample) -> Corpus:
    """Return a simulator's `sample` as a Corpus, with its metadata."""
    corpus = Corpus.from_counts(sample.counts, sample.vocab, sample.meta or None)
    return corpus.grouped(sample.group) if sample.group else corpus


def compare_with_truth(fit: Fit, truth: Mapping[str, Any]) -> dict[str, TruthComparison]:
    """Align the true values' topics with the fit's, and pair them with the estimates.

    Parameters
    ----------
    fit : Fit
    truth : mapping
        True values by quantity name, which must include "phi".

    Returns
    -------
    dict of TruthComparison
        For each of the model's quantities that `truth` has. If the model learns its number of
        topics, each true topic is paired with its match, and other fitted topics are omitted.
    """
    quantities = [quantity for quantity in fit.model.quantities if quantity.name in truth]
    means = {quantity.name: fit.mean(quantity.name) for quantity in quantities}
    matched = {name: np.array(truth[name], float)[None] for name in means}
    if "phi" not in means:
        raise InputError("truth must include 'phi', by which the topics are matched.")
    if _learns_topic_count(fit):
        order = match_topics(matched["phi"][0], means["phi"], simplex=True)
        return {
            item.name: TruthComparison(
                matched[item.name][0],
                take_topics(means[item.name], item, order),
                *take_topics(_compute_bounds(fit, item.name), item, order),
            )
            for item in quantities
        }
    for name, mean in means.items():
        if matched[name].shape[1:] != mean.shape:
            true_shape = matched[name].shape[1:]
            raise InputError(f"The true {name} has shape {true_shape}, the fitted {mean.shape}.")
    permute_labels(matched, means, quantities)
    bounds = {name: _compute_bounds(fit, name) for name in means}
    return {
        name: TruthComparison(matched[name][0], mean, *bounds[name]) for name, mean in means.items()
    }


def compute_quantity_interval(fit: Fit, name: str) -> Floats:
    """Return the (2, ...) bounds of a quantity's central intervals, withheld or not."""

    def compute_bounds(**indexers: Any) -> Floats:
        draws = compact.select_draws(fit.stored, name, fit.run["seed"], **indexers)
        return compute_interval(draws.values, INTERVAL_LEVEL)

    if name == "phi" and fit.is_dynamic:  # all periods' draws may not fit in memory
        periods = range(fit.stored.sizes["time"])
        return np.concatenate([compute_bounds(time=[index]) for index in periods], axis=1)
    return compute_bounds()


def _compute_bounds(fit: Fit, name: str) -> Floats:
    """Return `compute_quantity_interval`, or NaN for a repeated point estimate."""
    bounds = compute_quantity_interval(fit, name)
    return bounds if np.any(bounds[0] < bounds[1]) else np.full_like(bounds, np.nan)


def compute_baselines(fit: Fit, corpus: Corpus) -> dict[str, Floats | float]:
    """Return each scored quantity's baseline estimate, which a fit must improve on."""
    return {"phi": normalise_rows(fit.record["word_count"].values)} | fit.model.prior_means(corpus)


def check_recovery(fit: Fit, corpus: Corpus, truth: Mapping[str, Any]) -> Recovery:
    """Score a fit against the true values from which its corpus was simulated.

    Parameters
    ----------
    fit : Fit
    corpus : Corpus
        The fitted documents.
    truth : mapping
        True values by quantity name, such as `Sample.truth`.

    Returns
    -------
    Recovery
    """
    comparisons = compare_with_truth(fit, truth)
    baselines = compute_baselines(fit, corpus)
    scores = {
        quantity.name: _score_quantity(
            fit, quantity, comparisons[quantity.name], baselines[quantity.name]
        )
        for quantity in fit.model.quantities
        if quantity.name in baselines and quantity.name in truth
    }
    if _learns_topic_count(fit) and (count := _count_missed_topics(comparisons["phi"], baselines)):
        verdict = (
            f"FAIL: the fit did not recover {count} of the {len(truth['phi'])} true topics. "
            f"It has {fit.stored.sizes['topic']}."
        )
        return Recovery(False, False, verdict, scores, comparisons)
    if not (failed := [score for score in scores.values() if not score.passed]):
        return Recovery(True, False, "PASS: the fit recovered the truth.", scores, comparisons)

    meanings = " or the ".join(score.meaning for score in failed)
    verdict = f"FAIL: the fit did not recover the {meanings}. "
    sizes = fit.stored.sizes
    parameter_count = sizes["topic"] * (sizes["word"] - 1) + sizes["document"] * (
        sizes["topic"] - 1
    )
    token_count = int(corpus.counts.sum())
    is_thin = token_count < MIN_TOKENS_PER_PARAMETER * parameter_count
    if is_thin:
        verdict += (
            f"The data are too thin: {token_count:,} tokens for {parameter_count:,} free "
            "parameters. Use longer documents, more of them, or fewer topics."
        )
    elif not fit.diagnostics.reliable:
        verdict += "The method did not converge; see its diagnostics."
    elif is_thin := all((score.coverage or 0) >= MIN_COVERAGE for score in failed):
        verdict += "The intervals cover the truth but are wide: the data are too thin."
    else:
        verdict += "The method converged, so the data are inconsistent with the true values."
    return Recovery(False, is_thin, verdict, scores, comparisons)


def _learns_topic_count(fit: Fit) -> bool:
    return "topic_count" in fit.stored


def _count_missed_topics(phi: TruthComparison, baselines: Mapping[str, Floats | float]) -> int:
    """Count the true topics whose match is nearer to another, or no nearer than the baseline."""
    affinities = np.sqrt(phi.mean) @ np.sqrt(phi.truth).T  # (match, true topic)
    is_missed = affinities.argmax(axis=1) != np.arange(len(affinities))
    if len(affinities) > 1:  # a single topic equals the baseline
        is_missed |= affinities.diagonal() <= np.sqrt(phi.truth) @ np.sqrt(baselines["phi"])
    return int(is_missed.sum())


def _score_quantity(
    fit: Fit, quantity: Quantity, comparison: TruthComparison, baseline_estimate: Floats | float
) -> Score:
    error = comparison.compute_error(comparison.mean, quantity.simplex)
    baseline = comparison.compute_error(baseline_estimate, quantity.simplex)
    limit = baseline * quantity.max_error_ratio
    has_interval = comparison.lower < comparison.upper  # not NaN, and not a structural constant
    intervals = int(has_interval.sum())
    coverage = float(comparison.covered[has_interval].mean()) if intervals else None
    withheld = bool(intervals) and fit.withholds(quantity.name)
    passed = error <= limit or baseline == 0  # no estimate can improve on an exact baseline
    return Score(quantity.meaning, error, baseline, limit, coverage, intervals, passed, withheld)
