"""Dirichlet-multinomial regression."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from zoo.components.document_priors.regression import (
    RegressionPrior,
    exponentiate_predictor,
    infer_regression_proportions,
)
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.keywords import build_empty_keyword_data
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.hyperpriors import ALPHA_PRIOR
from zoo.core.protocols import Estimates
from zoo.core.quantity import BETA, PHI, THETA
from zoo.core.settings import (
    create_concentration_setting,
    create_date_order_setting,
    number_setting,
    setting,
    topics_setting,
)
from zoo.data.corpus import Corpus
from zoo.data.formulas import parse_formula
from zoo.models._composed import EM_METHODS
from zoo.models._declarations import SettingDependent
from zoo.models._keywords import KeywordModel, create_keywords_setting
from zoo.models._regression import COEFFICIENTS, INTERCEPT, RegressionModel
from zoo.models._regression_groups import (
    GROUP_PRIOR_MEANS,
    build_simulation_inputs,
    create_between_scale_setting,
)
from zoo.models._regression_shares import PriorMeanFunction
from zoo.results.fit import Fit


@dataclass(frozen=True)
class DMR(KeywordModel, RegressionModel):
    """Dirichlet-multinomial regression: a document's covariates set its topic prior.

    The generative model is::

        phi[k]     ~ Dirichlet(beta)
        theta[d]   ~ Dirichlet(exp(intercept + x[d] @ coefficients))
        z[d, n]    ~ Categorical(theta[d])
        word[d, n] ~ Categorical(phi[z[d, n]])

    x[d] is document d's row of the design matrix. On the scale of whitened covariates, the
    coefficients are Normal(0, effect_scale) and the intercepts Normal(log(0.3), 1).

    A term `(1 | author)` adds the author's `group_effects` to the exponent. They are u - mean(u),
    where u[k] ~ Normal(0, group_sd[k]) and group_sd is half-normal(0, 1).

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    covariates : str
        The right-hand side of a formula over the metadata columns, such as "party + age" or
        "party + (1 | author)".
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.
    effect_scale : float, default 1
        The prior standard deviation of a standardised coefficient.
    date_order : {"dmy", "mdy", "ymd"}, optional
        For dates such as 03/04/2001. By default it is inferred.
    between_scale : float, default 5
        Replaces `effect_scale` for a term that varies almost only between the formula's groups.
    keywords : mapping, DataFrame, str or Path, optional
        Keywords by topic name, as for `LDA`.

    References
    ----------
    Mimno and McCallum (2008). Topic models conditioned on arbitrary features with Dirichlet-
    multinomial regression.
    """

    k: int = topics_setting()
    covariates: str = setting(
        "a formula over the columns, such as 'party + age'",
        str,
        check=lambda _, formula: parse_formula(formula),
    )
    beta: float | None = create_concentration_setting("each topic's words")
    effect_scale: float = number_setting(
        "prior standard deviation of a standardised effect", 1.0, 1e-3, 5
    )
    date_order: str | None = create_date_order_setting()
    between_scale: float = create_between_scale_setting()
    keywords: Any = create_keywords_setting()

    methods = EM_METHODS
    has_em_warm_start = True
    narrow = "phi", "theta", "intercept", "coefficients", "group_effects", "group_sd"
    quantities = SettingDependent(
        (PHI, THETA, INTERCEPT, COEFFICIENTS, BETA),
        lambda model: (PHI, THETA, *model.regression_quantities, BETA),
    )

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        return ModelSpec(
            topics=self.build_topic_labels(),
            topic_prior=self.build_topic_prior(corpus),
            document_prior=RegressionPrior(
                corpus, self.covariates, self.effect_scale, self.date_order, self.between_scale
            ),
            stan_constants={} if self.keywords else build_empty_keyword_data(),
        )

    def prior_means(self, corpus: Corpus) -> Estimates:
        means = {"theta": 1 / self.k, "intercept": np.log(ALPHA_PRIOR.median), "coefficients": 0}
        return GROUP_PRIOR_MEANS | means

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        return infer_regression_proportions(fit, corpus, self.covariates, self.date_order)

    def get_simulation_inputs(self, fit: Fit) -> dict[str, Any]:
        inputs = build_simulation_inputs(self._load_covariates(fit))
        return super().get_simulation_inputs(fit) | inputs

    def build_prior_mean_function(self, fit: Fit) -> PriorMeanFunction:
        return lambda predictor, draw_index: normalise_rows(exponentiate_predictor(predictor))
