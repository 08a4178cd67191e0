"""The base class of the models whose topics have a time axis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from zoo.components.document_priors.logistic_normal import infer_logistic_normal_proportions
from zoo.components.gaussian.logits import LogitPrior
from zoo.components.gaussian.proportions import IndependentLogits
from zoo.components.gaussian.scales import ScaleParameters
from zoo.components.periods import DocumentPeriods
from zoo.core.arrays import Floats, Ints
from zoo.core.protocols import Estimates
from zoo.core.quantity import CONTRAST, PHI, SHARES, SPREAD, THETA, Quantity
from zoo.core.settings import (
    create_date_order_setting,
    create_scale_setting,
    setting,
    topics_setting,
)
from zoo.data import columns, periods
from zoo.data.corpus import Corpus
from zoo.models._composed import EM_METHODS, ComposedModel
from zoo.models._forecasts import (
    ForecastInput,
    extend_random_walks,
    load_periods,
    summarise_forecast,
)
from zoo.models._trajectories import summarise_trajectories
from zoo.results.fit import Fit

DYNAMIC_PHI = replace(PHI, axes=("time", "topic", "word"), stored=("topic", "word", "time"))
DYNAMIC_QUANTITIES = (
    THETA,
    replace(SHARES, axes=("time", "topic"), stored=("topic", "time")),
    Quantity("trend", ("topic", "word"), "change from first to last period", derived=True),
    Quantity("drift", (), "drift of words"),
    Quantity("share_drift", (), "drift of shares"),
    SPREAD,
    CONTRAST,
)


@dataclass(frozen=True)
class DynamicModel(ComposedModel):
    """A logistic-normal topic model over periods. Its subclasses document the settings.

    By default the logits of `phi` and `shares` are
    random walks, and the documents' logits have the covariance spread^2 * I.
    """

    k: int = topics_setting()
    time: str = setting("the column of numbers or dates", str)
    period: Any = setting(
        "a number; day, week, month, quarter, year or a span such as '5 years'; or a list of edges",
        str,
        None,
    )
    date_order: str | None = create_date_order_setting()
    drift: float | None = create_scale_setting("a word's change over time")
    share_drift: float | None = create_scale_setting("a topic's share's change over time")
    spread: float | None = create_scale_setting("documents around their period's shares")
    contrast: float | None = create_scale_setting("topics around the common word frequencies")

    methods = EM_METHODS
    has_em_warm_start = True
    narrow: ClassVar[tuple[str, ...]] = (
        "phi",
        "theta",
        "shares",
        "drift",
        "share_drift",
        "spread",
        "contrast",
    )
    extras: ClassVar[tuple[str, ...]] = "trajectories", "forecast"
    quantities: ClassVar[tuple[Quantity, ...]] = (
        replace(DYNAMIC_PHI, derived=True),
        *DYNAMIC_QUANTITIES,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.ndim(self.period):  # as strings, which are serialisable
            object.__setattr__(self, "period", [str(edge) for edge in self.period])

    def assign_periods(self, corpus: Corpus) -> DocumentPeriods:
        """Parse the column `time`, and group its values into periods."""
        cells = columns.get_column(corpus, self.time)
        times = periods.parse_times(cells, self.period, self.date_order)
        grid, indices = periods.group_times(times, self.period)
        record = columns.build_formats_record("period", {self.time: times.format}) | {
            "period_edge": ("edge", grid.edges),
            "dated": ((), grid.is_dated),
            "period_index": ("row", indices),
            "has_words": ("row", corpus.lengths > 0),
        }
        return DocumentPeriods(grid, indices, record)

    def prior_means(self, corpus: Corpus) -> Estimates:
        scale_means = self.build_spec(corpus).scales.compute_prior_means()
        return {"theta": 1 / self.k, "shares": 1 / self.k, "trend": 0, **scale_means}

    def get_period_indices(self, fit: Fit, corpus: Corpus) -> Ints:
        """Return each document's period, or the nearest one if it is outside the fitted range."""
        grid, cells = load_periods(fit), columns.get_column(corpus, self.time)
        default_format = columns.ColumnFormat("date" if grid.is_dated else "number")  # for format 1
        time_format = columns.load_formats(fit.record).get(self.time, default_format)
        times = columns.parse_column(cells, like=time_format, date_order=self.date_order)
        return grid.find_indices(times.require_complete("a time").values)

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        period_indices = self.get_period_indices(fit, corpus)
        prior = self.build_logit_prior(fit, period_indices)
        return infer_logistic_normal_proportions(
            corpus.counts, period_indices, fit.mean("phi"), fit.mean("shares"), prior
        )

    def trajectories(
        self, fit: Fit, words: Sequence[str] | None = None, level: float = 0.9
    ) -> pd.DataFrame:
        """Estimate each topic's mean share, or the probability of `words` in it, by period.

        Parameters
        ----------
        fit : Fit
        words : sequence of str, optional
            In the fit's vocabulary. By default the table is of the shares.
        level : float, default 0.9
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            Columns `time`, `topic`, `word` if `words` is given, `mean`, `lower` and `upper`.
        """
        return summarise_trajectories(self, fit, words, level)

    def forecast(
        self, fit: Fit, ahead: int = 1, words: Sequence[str] | None = None, level: float = 0.9
    ) -> pd.DataFrame:
        """Extend `trajectories` beyond the last period, draw by draw.

        Parameters
        ----------
        fit : Fit
        ahead : int, default 1
            The number of future periods.
        words, level
            As for `trajectories`.

        Returns
        -------
        DataFrame
            The columns of `trajectories`.

        Raises
        ------
        InputError
            If `fit` is a point estimate.
        """
        return summarise_forecast(self, fit, ahead, words, level)

    def build_logit_prior(self, fit: Fit, period_indices: Ints) -> LogitPrior:
        """Return the fitted prior of documents' logits around their periods' shares."""
        return IndependentLogits(ScaleParameters({}, {}), float(fit.mean("spread")))

    def compute_covariance_roots(
        self, fit: Fit, period_indices: Ints, max_draws: int
    ) -> Iterator[Floats]:
        """Yield each draw's square root of the covariance of documents' logits in those periods.

        The shape is (topic, topic), or (period, topic, topic) if it depends on the period.
        """
        return (spread * np.eye(self.k) for spread in fit.select_draws("spread", max_draws))

    def draw_future_logits(self, fit: Fit, inputs: ForecastInput) -> Iterator[Floats]:
        """Yield each draw's (future period, ...) logits of `inputs.quantity`."""
        return extend_random_walks(inputs)

    def find_reference_periods(self, inputs: ForecastInput) -> Ints:
        """Return the fitted period whose correction and covariance each future period uses."""
        return np.full(len(inputs.gaps), len(inputs.fitted_periods) - 1)
