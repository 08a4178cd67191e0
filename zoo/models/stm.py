"""The structural topic model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from zoo.components.base import TopicPrior
from zoo.components.document_priors.correlated_regression import CorrelatedRegressionPrior
from zoo.components.document_priors.linear_predictor import compute_linear_predictor
from zoo.components.document_priors.logistic_normal import infer_proportions_around
from zoo.components.gaussian.covariance import KnownCovariance, WishartCovariance
from zoo.components.gaussian.deviations import CONTENT_PRIORS
from zoo.components.gaussian.scales import SPREAD_PRIOR
from zoo.components.levels import DocumentLevels, parse_level_indices
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.content import ContentTopics, build_single_level_data
from zoo.components.topic_priors.keywords import build_empty_keyword_data
from zoo.core.arrays import Floats, Ints
from zoo.core.errors import require_in_range
from zoo.core.protocols import Estimates
from zoo.core.quantity import BETA, PHI, SPREAD, THETA, Quantity
from zoo.core.settings import (
    create_concentration_setting,
    create_date_order_setting,
    create_scale_setting,
    number_setting,
    setting,
    topics_setting,
)
from zoo.data.corpus import Corpus
from zoo.data.formulas import parse_formula
from zoo.models import _correlated
from zoo.models._composed import EM_METHODS
from zoo.models._content_words import build_content_table
from zoo.models._correlated import CORRELATION, COVARIANCE
from zoo.models._declarations import SettingDependent
from zoo.models._keywords import KeywordModel, create_keywords_setting
from zoo.models._regression import INTERCEPT, RegressionModel
from zoo.models._regression_groups import (
    GROUP_PRIOR_MEANS,
    build_simulation_inputs,
    create_between_scale_setting,
)
from zoo.models._regression_shares import PriorMeanFunction
from zoo.numerics.logistic_normal import compute_mean_proportions
from zoo.results.fit import Fit
from zoo.results.mean_shares import MAX_DRAWS

SHARED_QUANTITIES = THETA, COVARIANCE, CORRELATION, SPREAD, BETA
CONTENT_PHI = replace(PHI, axes=("level", "topic", "word"), derived=True)
CONTENT_QUANTITIES = (
    Quantity(
        "level_difference",
        ("topic", "word"),
        "difference between the last and first levels",
        derived=True,
        max_error_ratio=0.85,
    ),
    Quantity("level_sd", (), "deviation of a level's words in all topics"),
    Quantity("interaction_sd", (), "deviation of a level's words in one topic"),
)


@dataclass(frozen=True)
class STM(KeywordModel, RegressionModel):
    """Structural topic model: covariates shift correlated proportions, and the topics' wording.

    The generative model is::

        base[k]           ~ Dirichlet(beta)
        level[a]          ~ Normal(0, level_sd), centred over the levels a of `content`
        interaction[a, k] ~ Normal(0, interaction_sd), centred likewise
        phi[a, k]         = normalise(base[k] * exp(level[a] + interaction[a, k]))
        logits(theta[d])  ~ MultivariateNormal(intercept + x[d] @ coefficients, covariance)
        z[d, n]           ~ Categorical(theta[d])
        word[d, n]        ~ Categorical(phi[level of d, z[d, n]])

    x[d] is document d's row of the design matrix. On the scale of whitened covariates, the
    coefficients are Normal(0, effect_scale) and the intercepts Normal(0, 1), both centred over the
    topics. The covariance has `CTM`'s prior. A term `(1 | author)` adds `DMR`'s random effects
    to the mean. Without `content`, phi is base.

    Parameters
    ----------
    k : int, default 10
        The number of topics, from 2 to 300.
    covariates : str, optional
        The prevalence formula over the metadata columns, such as "party + bs(year, df=5)".
    content : str, optional
        A column with 2 to 50 levels, between which the wording of each topic differs.
    beta : float, optional
        The Dirichlet concentration of the base topics. By default it is learned.
    effect_scale : float, default 1
        The prior standard deviation of a standardised coefficient.
    spread, level_sd : float, optional
        The standard deviations of a typical topic's logit across documents, and of a level's
        deviations in all topics. By default they are learned.
    interaction_sd : float or None, default 0.15
        That of a level's deviations in one topic. None learns it, which on real text lets a topic
        take a different subject in each level.
    date_order : {"dmy", "mdy", "ymd"}, optional
        For dates such as 03/04/2001. By default it is inferred.
    between_scale : float, default 5
        Replaces `effect_scale` for a term that varies almost only between the formula's groups.
    keywords : mapping, DataFrame, str or Path, optional
        Keywords by topic name, as for `LDA`.

    References
    ----------
    Roberts, Stewart and Airoldi (2016). A model of text for experimentation in the social sciences.
    """

    k: int = topics_setting()
    covariates: str | None = setting(
        "a formula over the columns, such as 'party + age'",
        str,
        None,
        check=lambda _, formula: parse_formula(formula),
    )
    content: str | None = setting("the column by whose levels the wording differs", str, None)
    beta: float | None = create_concentration_setting("each topic's words")
    effect_scale: float = number_setting(
        "prior standard deviation of a standardised effect", 1.0, 1e-3, 5
    )
    spread: float | None = create_scale_setting("a typical topic across documents")
    level_sd: float | None = create_scale_setting("a level's words in all topics")
    interaction_sd: float | None = setting(
        "prior deviation, in logits, of a level's words in one topic",
        float,
        0.15,
        check=lambda name, sd: None if sd is None else require_in_range(name, sd, 1e-4, 10),
    )
    date_order: str | None = create_date_order_setting()
    between_scale: float = create_between_scale_setting()
    keywords: Any = create_keywords_setting()

    methods = EM_METHODS
    has_em_warm_start = True
    narrow = (
        *("phi", "theta", "intercept", "coefficients", "covariance", "correlation", "spread"),
        *("group_effects", "group_sd"),
        *(quantity.name for quantity in CONTENT_QUANTITIES),
    )
    undercovered = {"bootstrap": ("covariance",)}

    def __post_init__(self) -> None:
        super().__post_init__()
        _correlated.validate_topic_count(self.k)

    def _list_quantities(self) -> tuple[Quantity, ...]:
        phi, *content = (PHI,) if self.content is None else (CONTENT_PHI, *CONTENT_QUANTITIES)
        return phi, *SHARED_QUANTITIES, *self.regression_quantities, *content

    def _list_tables(self) -> tuple[str, ...]:
        content = ("content_words",) * (self.content is not None)
        return *super()._list_tables(), "correlations", *content

    quantities = SettingDependent((PHI, *SHARED_QUANTITIES, INTERCEPT), _list_quantities)
    tables = SettingDependent(("correlations",), _list_tables)

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        scales = self.build_scales(SPREAD_PRIOR | (CONTENT_PRIORS if self.content else {}))
        noise = WishartCovariance(scales, self.k, np.zeros(len(corpus), int))
        topic_prior: TopicPrior = self.build_topic_prior(corpus)
        levels, stan_constants = None, build_single_level_data(len(corpus), self.k)
        if self.content is not None:
            levels, stan_constants = DocumentLevels.from_corpus(corpus, self.content), {}
            topic_prior = ContentTopics(topic_prior, levels, scales)
        return ModelSpec(
            topics=self.build_topic_labels(),
            topic_prior=topic_prior,
            document_prior=CorrelatedRegressionPrior(
                noise,
                corpus,
                self.covariates,
                self.effect_scale,
                self.date_order,
                self.between_scale,
            ),
            scales=scales,
            levels=levels,
            stan_constants=stan_constants | ({} if self.keywords else build_empty_keyword_data()),
        )

    def count_hidden_parameters(self, corpus: Corpus) -> int:
        return len(corpus) * self.k**2 // 20

    def prior_means(self, corpus: Corpus) -> Estimates:
        neutral = _correlated.compute_neutral_correlation(self.k)
        zeros = dict.fromkeys(("coefficients", "level_difference"), 0)
        return {"theta": 1 / self.k, "correlation": neutral, **zeros, **GROUP_PRIOR_MEANS}

    def get_simulation_inputs(self, fit: Fit) -> dict[str, Any]:
        row_count = fit.stored.sizes["document"]
        inputs = {"design": np.empty((row_count, 0)), "level_indices": np.zeros(row_count, int)}
        if self.covariates is not None:
            inputs |= build_simulation_inputs(self._load_covariates(fit))
        if self.content is not None:
            inputs["level_indices"] = fit.record["level_index"].values
        return super().get_simulation_inputs(fit) | inputs

    def get_period_indices(self, fit: Fit, corpus: Corpus) -> Ints:
        if self.content is None:
            return super().get_period_indices(fit, corpus)
        return parse_level_indices(fit.record, corpus, self.content)

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        origin = np.tile(fit.mean("intercept"), (len(corpus), 1))
        if self.covariates is not None:
            origin = compute_linear_predictor(fit, corpus, self.covariates, self.date_order)
        noise = KnownCovariance(fit.mean("covariance")[None], np.zeros(len(corpus), int))
        level_indices = self.get_period_indices(fit, corpus)
        return infer_proportions_around(
            origin, noise, corpus.counts, level_indices, fit.topics_by_period
        )

    def build_prior_mean_function(self, fit: Fit) -> PriorMeanFunction:
        covariances = fit.select_draws("covariance", MAX_DRAWS)
        return lambda predictor, index: compute_mean_proportions(predictor, covariances[index])

    def correlations(self, fit: Fit, level: float = 0.9) -> pd.DataFrame:
        """Estimate the correlation of each pair of topics' centred logits, given the covariates.

        Parameters
        ----------
        fit : Fit
        level : float, default 0.9
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            As for `CTM.correlations`.
        """
        return _correlated.summarise_correlations(fit, level)

    def content_words(self, fit: Fit, n: int = 10, level: float = 0.9) -> pd.DataFrame:
        """List the words that each level of `content` favours within each topic.

        The candidates are the topic's 100 most probable words in the level, or `n` if that is more.
        A word's score is the square root of its probability, times its log ratio less two standard
        errors. Words without a positive score follow, ranked without that deduction.

        Parameters
        ----------
        fit : Fit
        n : int, default 10
            The maximum number of words for each topic and level.
        level : float, default 0.9
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            Columns `topic`, `level`, `rank`, `word`, its `probability` in that topic and level, and
            `mean`, `lower` and `upper` of the log ratio of that probability to its geometric mean
            in the other levels, weighted by their numbers of documents.
        """
        return build_content_table(fit, n, level)
