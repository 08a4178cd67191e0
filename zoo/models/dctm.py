"""The dynamic correlated topic model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from zoo.components.document_priors.logistic_normal import LogisticNormalPrior
from zoo.components.gaussian.covariance import KnownCovariance, WishartCovariance
from zoo.components.gaussian.logits import LogitPrior
from zoo.components.gaussian.process import KERNELS, GaussianProcess
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.logistic_normal import LogisticNormalTopics
from zoo.core.arrays import Floats, Ints
from zoo.core.protocols import Estimates
from zoo.core.settings import choice_setting
from zoo.data.corpus import Corpus
from zoo.models import _correlated
from zoo.models._correlated import CORRELATION, COVARIANCE, PAIR_AXES
from zoo.models.gdtm import GDTM
from zoo.results.fit import Fit

FACTOR_SD = 0.5**0.5  # of the constant part of U, and of its time-varying part


@dataclass(frozen=True, kw_only=True)
class DCTM(GDTM):
    """Dynamic correlated topic model: which topics occur together changes over time as well.

    The generative model is::

        logits(background) ~ Normal(0, 2)
        logits(phi[:, k])  ~ GP(logits(background), contrast^2 + drift^2 * kernel)
        logits(shares)     ~ GP(0, 1 + share_drift^2 * kernel)
        U[:, i, j]         ~ GP(0, (1 + kernel) / 2)
        covariance[t]      = spread^2 * U[t] @ U[t]' / (K + 1), centred
        logits(theta[d])   ~ MultivariateNormal(logits(shares[period[d]]), covariance[period[d]])
        z[d, n]            ~ Categorical(theta[d])
        word[d, n]         ~ Categorical(phi[period[d], z[d, n]])

    logits(p) is a vector whose softmax is p. GP is a Gaussian process over time. U[t] is (K, K +
    1), so the covariance is a generalised Wishart process.

    Parameters
    ----------
    k : int, default 10
        The number of topics, from 2 to 300.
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
    kernel : {"ou", "se", "cauchy", "periodic"}, default "ou"
        The covariance function over time.
    lengthscale : float, optional
        Of the kernel, in periods. By default it is learned.
    cycle : float, optional
        The number of periods in a cycle. The periodic kernel requires it, and no other accepts it.
    inducing : int, default 16
        The maximum number of inducing periods. Between them a process equals its conditional mean.

    References
    ----------
    Tomasi et al. (2020). Stochastic variational inference for dynamic correlated topic models.
    """

    kernel: str = choice_setting("covariance function over time", KERNELS[1:], "ou")

    narrow = *GDTM.narrow, "covariance", "correlation"
    undercovered = {"bootstrap": ("contrast", "drift", "share_drift")}
    extras = *GDTM.extras, "correlations"
    tables = ("correlations",)
    quantities = (
        *GDTM.quantities,
        replace(COVARIANCE, axes=("time", *PAIR_AXES), stored=(*PAIR_AXES, "time")),
        replace(CORRELATION, axes=("time", *PAIR_AXES)),
    )

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        periods = self.assign_periods(corpus)
        scales, kernel = self.build_process_scales(periods.grid), self.build_kernel(periods.grid)
        word_logits = GaussianProcess(scales, kernel, "contrast", "drift", learns_lengthscale=True)
        share_logits = GaussianProcess(scales, kernel, 1, "share_drift")
        factors = GaussianProcess(scales, kernel, FACTOR_SD, FACTOR_SD)
        noise = WishartCovariance(scales, self.k, periods.indices, factors)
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
        _correlated.validate_topic_count(self.k)

    def count_hidden_parameters(self, corpus: Corpus) -> int:
        return super().count_hidden_parameters(corpus) + len(corpus) * self.k**2 // 20

    def build_logit_prior(self, fit: Fit, period_indices: Ints) -> LogitPrior:
        return KnownCovariance(fit.mean("covariance"), period_indices)

    def compute_covariance_roots(
        self, fit: Fit, period_indices: Ints, max_draws: int
    ) -> Iterator[Floats]:
        for covariance in fit.select_draws("covariance", max_draws):
            eigenvalues, eigenvectors = np.linalg.eigh(
                covariance[period_indices].astype(float)
            )  # rank k - 1
            yield (eigenvectors * np.sqrt(eigenvalues.clip(0))[:, None]) @ eigenvectors.mT

    def prior_means(self, corpus: Corpus) -> Estimates:
        return super().prior_means(corpus) | {
            "correlation": _correlated.compute_neutral_correlation(self.k)
        }

    def correlations(self, fit: Fit, level: float = 0.9) -> pd.DataFrame:
        """Estimate the correlation of each pair of topics' centred logits, by period.

        Parameters
        ----------
        fit : Fit
        level : float, default 0.9
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            The column `time`, and those of `CTM.correlations`.
        """
        return _correlated.summarise_correlations(fit, level)
