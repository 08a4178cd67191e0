"""The generalised dynamic topic model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from zoo.components.document_priors.logistic_normal import LogisticNormalPrior
from zoo.components.gaussian.process import KERNELS, GaussianProcess, TimeKernel
from zoo.components.gaussian.proportions import IndependentLogits
from zoo.components.gaussian.scales import RANDOM_WALK_PRIORS, ScaleParameters
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.logistic_normal import LogisticNormalTopics
from zoo.core.arrays import Floats, Ints
from zoo.core.errors import InputError, require_integer
from zoo.core.quantity import Quantity
from zoo.core.settings import choice_setting, number_setting, setting
from zoo.data.corpus import Corpus
from zoo.data.periods import Periods
from zoo.models._dynamic import DynamicModel
from zoo.models._forecasts import ForecastInput, extend_gaussian_processes, find_same_phase_periods
from zoo.results.fit import Fit

# The median and log standard deviation of the drifts, for every kernel but "wiener".
STATIONARY_PRIORS = {"drift": (0.5, 0.75), "share_drift": (0.5, 0.75)}
MAX_INDUCING_PERIODS = 100


@dataclass(frozen=True, kw_only=True)
class GDTM(DynamicModel):
    """Generalised dynamic topic model: words and shares follow Gaussian processes over time.

    The generative model is::

        logits(background) ~ Normal(0, 2)
        logits(phi[:, k])  ~ GP(logits(background), contrast^2 + drift^2 * kernel)
        logits(shares)     ~ GP(0, 1 + share_drift^2 * kernel)
        logits(theta[d])   ~ Normal(logits(shares[period[d]]), spread)
        z[d, n]            ~ Categorical(theta[d])
        word[d, n]         ~ Categorical(phi[period[d], z[d, n]])

    logits(p) is a vector whose softmax is p. Each logit is an independent Gaussian process (GP)
    over time. With the Wiener kernel and every period inducing, the model is DTM.

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    time : str
        The metadata column of numbers or dates.
    period : float, str or sequence, optional
        A length; "day", "week", "month", "quarter", "year" or a span such as "5 years"; or the
        edges of the periods. By default it is chosen from the times.
    date_order : {"dmy", "mdy", "ymd"}, optional
        For dates such as 03/04/2001. By default it is inferred.
    drift : float, optional
        The standard deviation of the time-varying part of a word's logit. By default it is learned.
    share_drift : float, optional
        The standard deviation of the time-varying part of a share's logit. By default it is
        learned.
    spread : float, optional
        The standard deviation of a document's logits around those of `shares`. By default it is
        learned.
    contrast : float, optional
        The standard deviation of a topic's logits around the background's. By default it is
        learned.
    kernel : {"wiener", "ou", "se", "cauchy", "periodic"}, default "ou"
        The covariance function over time.
    lengthscale : float, optional
        Of the kernel, in periods. By default it is learned.
    cycle : float, optional
        The number of periods in a cycle. The periodic kernel requires it, and no other accepts it.
    inducing : int, default 16
        The maximum number of inducing periods. Between them a process equals its conditional mean.

    References
    ----------
    Jähnichen, Wenzel, Kloft and Mandt (2018). Scalable generalized dynamic topic models.
    """

    kernel: str = choice_setting("covariance function over time", KERNELS, "ou")
    lengthscale: float | None = number_setting(
        "of the kernel, in periods (default: learned)", None, 1e-2, 1e4
    )
    cycle: float | None = number_setting(
        "periods in a cycle, for the periodic kernel", None, 2, 1e4
    )
    inducing: int = setting(
        "maximum number of inducing periods of each Gaussian process",
        int,
        16,
        check=partial(require_integer, minimum=2, maximum=MAX_INDUCING_PERIODS),
    )

    undercovered: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "bootstrap": ("contrast", "drift", "spread")
    }
    narrow = *DynamicModel.narrow, "trend"
    quantities: ClassVar[tuple[Quantity, ...]] = (
        *DynamicModel.quantities,
        Quantity("background", ("word",), "common word frequencies", simplex=True),
        Quantity("lengthscale", (), "length scale"),
    )

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        periods = self.assign_periods(corpus)
        scales, kernel = self.build_process_scales(periods.grid), self.build_kernel(periods.grid)
        word_logits = GaussianProcess(scales, kernel, "contrast", "drift", learns_lengthscale=True)
        share_logits = GaussianProcess(scales, kernel, 1, "share_drift")
        noise = IndependentLogits(scales, "spread")
        return ModelSpec(
            topics=self.k,
            topic_prior=LogisticNormalTopics(word_logits, periods),
            document_prior=LogisticNormalPrior(noise, share_logits, periods),
            scales=scales,
            periods=periods,
            stan_constants=kernel.build_stan_data(),
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.kernel == "periodic") != (self.cycle is not None):
            raise InputError("kernel='periodic' needs a cycle, and no other kernel accepts one.")
        if self.kernel == "wiener" and self.lengthscale is not None:
            raise InputError("kernel='wiener' has no lengthscale.")

    def count_hidden_parameters(self, corpus: Corpus) -> int:
        inducing_count = min(self.inducing, len(self.assign_periods(corpus).grid))
        return self.k * len(corpus.vocab) * inducing_count

    def build_process_scales(self, grid: Periods) -> ScaleParameters:
        """Return the standard deviations and the length scale, with their priors for `grid`."""
        duration = float(grid.elapsed.sum())
        lengthscale_median = 1.0 if self.kernel in ("wiener", "periodic") else max(duration / 3, 1)
        priors = RANDOM_WALK_PRIORS | (STATIONARY_PRIORS if self.kernel != "wiener" else {})
        fixed_values = {name: getattr(self, name) for name in priors}
        fixed_values["lengthscale"] = 1 if self.kernel == "wiener" else self.lengthscale
        return ScaleParameters(priors | {"lengthscale": (lengthscale_median, 0.5)}, fixed_values)

    def build_kernel(self, grid: Periods) -> TimeKernel:
        """Return the kernel over `grid`, with evenly spaced inducing periods."""
        times, inducing_count = np.append(0, np.cumsum(grid.elapsed)), min(self.inducing, len(grid))
        indices = np.linspace(0, len(grid) - 1, inducing_count).round().astype(int)
        if self.cycle and inducing_count < len(
            grid
        ):  # spaced by phase, or all could have one phase
            indices = np.sort(np.argsort(times % self.cycle, kind="stable")[indices])
        return TimeKernel(self.kernel, times, indices, self.cycle or 1)

    def find_reference_periods(self, inputs: ForecastInput) -> Ints:
        if self.cycle is None:
            return super().find_reference_periods(inputs)
        times = self.build_kernel(inputs.fitted_periods).times
        return find_same_phase_periods(times, inputs.gaps, self.cycle)

    def draw_future_logits(self, fit: Fit, inputs: ForecastInput) -> Iterator[Floats]:
        return extend_gaussian_processes(fit, inputs, self.build_kernel(inputs.fitted_periods))
