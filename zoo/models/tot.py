"""Topics over Time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from zoo.components.document_priors.dirichlet import DirichletPrior
from zoo.components.observations.timestamps import TimestampObservation
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats
from zoo.core.errors import InputError, require_integer
from zoo.core.protocols import Estimates
from zoo.core.quantity import Quantity
from zoo.core.settings import choice_setting, create_date_order_setting, positive_setting, setting
from zoo.data import columns
from zoo.data.corpus import Corpus
from zoo.data.timeline import Timeline, parse_continuous_times
from zoo.models._admixture import Admixture
from zoo.models._composed import EM_METHODS
from zoo.models._time_densities import TimeDensities
from zoo.numerics.densities import DensityFamily
from zoo.results.fit import Fit

MAX_WAVES = 500  # harmonics * cycles in the span
MAX_HARMONICS = 50


@dataclass(frozen=True, kw_only=True)
class TOT(Admixture):
    """Topics over Time: each topic keeps its words, and has a density over continuous time.

    The generative model is::

        phi[k]     ~ Dirichlet(beta)
        theta[d]   ~ Dirichlet(alpha)
        z[d, n]    ~ Categorical(theta[d])
        word[d, n] ~ Categorical(phi[z[d, n]])
        source[d]  ~ Categorical(zbar[d])
        time[d]    ~ density(shape[:, source[d]])

    zbar[d] is the proportion of document d's tokens that z assigns to each topic. Times are
    rescaled to (0, 1). Each density is Beta(a, b), or the normalised exponential of a Fourier
    series. `shape` holds log(a) and log(b), or the coefficients of the series.

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    alpha : float, optional
        The Dirichlet concentration of theta. By default one is learned for each topic.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.
    time : str
        The metadata column of numbers or dates.
    date_order : {"dmy", "mdy", "ymd"}, optional
        For dates such as 03/04/2001. By default it is inferred.
    span : str or pair, optional
        The start and end of the time range. By default, half a mean gap beyond the extreme times.
    density : {"beta", "fourier"}, default "beta"
        A Beta density has one peak, and a Fourier density any number.
    harmonics : int, default 4
        The number of harmonics in the Fourier series.
    cycle : float, optional
        The period of a Fourier density, in days for dates. By default it is not periodic.

    References
    ----------
    Wang and McCallum (2006). Topics over time: a non-Markov continuous-time model of topical
    trends.
    """

    time: str = setting("the column of numbers or dates", str)
    date_order: str | None = create_date_order_setting()
    span: Any = setting("START,END of time (default: just beyond the first and last)", str, None)
    density: str = choice_setting("family of the densities over time", ("beta", "fourier"), "beta")
    harmonics: int = setting(
        "number of harmonics in the Fourier series",
        int,
        4,
        check=partial(require_integer, maximum=MAX_HARMONICS),
    )
    cycle: float | None = positive_setting(
        "after which a Fourier density repeats, in days for dates (default: it does not)"
    )

    methods = EM_METHODS
    has_em_warm_start = True
    likelihood_cost = 2
    extras = "densities", "histogram"
    tables = ("densities",)
    quantities = *Admixture.quantities, Quantity("shape", ("term", "topic"), "shapes of densities")

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        column = self._parse_times(corpus)
        timeline, times = Timeline.from_times(column, self.span)
        record = columns.build_formats_record("timestamp", {self.time: column.format}) | {
            "span": ("end", timeline.ends),
            "dated": ((), timeline.is_dated),
            "stamp": ("row", times),
        }
        return ModelSpec(
            topics=self.k,
            topic_prior=DirichletTopics(self.beta),
            document_prior=DirichletPrior(self.alpha),
            observations=(TimestampObservation(times, self._build_family(timeline), record),),
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.ndim(self.span):  # as strings, which are serialisable
            object.__setattr__(self, "span", [str(edge) for edge in self.span])
        if self.cycle and self.density != "fourier":
            raise InputError("cycle needs the density 'fourier', not 'beta'.")

    def prior_means(self, corpus: Corpus) -> Estimates:
        timeline, _ = Timeline.from_times(self._parse_times(corpus), self.span)
        return super().prior_means(corpus) | {"shape": self._build_family(timeline).prior_mean}

    def get_simulation_inputs(self, fit: Fit) -> dict[str, Any]:
        if self.cycle:
            raise InputError("TOT's simulator has no cycle, so it cannot simulate from this fit.")
        return {}

    def densities(self, fit: Fit, level: float = 0.9) -> pd.DataFrame:
        """Estimate each topic's density on a grid of times. For dates it is per day.

        Parameters
        ----------
        fit : Fit
        level : float, default 0.9
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            Columns `time`, `topic`, `mean`, `lower` and `upper`.
        """
        return self._load_densities(fit).summarise_densities(level)

    def histogram(self, fit: Fit, bins: int = 30) -> pd.DataFrame:
        """Bin the fitted times, weighted by the probability that each topic generated them.

        Parameters
        ----------
        fit : Fit
        bins : int, default 30
            Reduced to the number of distinct times, if that is smaller.

        Returns
        -------
        DataFrame
            Columns `topic`, `start`, `end` and `density`.
        """
        return self._load_densities(fit).build_histogram(bins)

    def predict(self, fit: Fit, corpus: Corpus, level: float = 0.9) -> pd.DataFrame:
        """Predict each new document's time from its words alone.

        Parameters
        ----------
        fit : Fit
        corpus : Corpus
            In the fit's vocabulary.
        level : float, default 0.9
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            Columns `time` (the median), `lower`, `upper` and `likeliest` (the mode). An
            interval of zero width is NaN, or for dates is widened to the start and end of its
            day.
        """
        return self._load_densities(fit).predict_times(corpus, level)

    def compute_time_probabilities(
        self, fit: Fit, corpus: Corpus, bin_count: int
    ) -> Iterator[Floats]:
        """Yield batches of (document, bin) predictive probabilities, for equal bins of the span."""
        return self._load_densities(fit).compute_bin_probabilities(corpus, bin_count)

    def _parse_times(self, corpus: Corpus) -> columns.Column:
        return parse_continuous_times(columns.get_column(corpus, self.time), self.date_order)

    def _build_family(self, timeline: Timeline) -> DensityFamily:
        cycle_count = timeline.length / self.cycle if self.cycle else None
        if cycle_count and cycle_count * self.harmonics > MAX_WAVES:
            raise InputError(
                f"harmonics={self.harmonics} times the {cycle_count:,.0f} cycles in the span "
                f"exceeds the limit of {MAX_WAVES}. Use a longer cycle, or fewer harmonics."
            )
        return DensityFamily(self.harmonics * (self.density == "fourier"), cycle_count)

    def _load_densities(self, fit: Fit) -> TimeDensities:
        timeline = Timeline(fit.record["span"].values, bool(fit.record["dated"]))
        return TimeDensities(fit, timeline, self._build_family(timeline))
