"""The part of a regression's document prior that does not depend on its likelihood."""

import numpy as np
from numpy.typing import NDArray

from zoo.components.base import DocumentPrior
from zoo.components.document_priors.group_effects import GroupEffects
from zoo.components.mode import Mode
from zoo.core.arrays import Floats, Ints
from zoo.core.errors import InputError
from zoo.core.protocols import AxisLabels, Estimates, Record, StanData
from zoo.data.corpus import Corpus
from zoo.data.covariates import Covariates
from zoo.data.groups import Membership
from zoo.numerics.least_squares import regress_proportions
from zoo.results.fit import Fit

BETWEEN_SCALE, MIN_BETWEEN_FRACTION = 5.0, 0.9


class LinearPredictorPrior(DocumentPrior):
    """A prior of theta[d] that depends on x[d] @ weights, plus the effects of any groups.

    Parameters
    ----------
    corpus : Corpus
    formula : str or None
        Of the corpus's metadata columns. None gives only an intercept.
    effect_scale : float
        The prior standard deviation of a standardised coefficient.
    date_order : str, optional
        The order of day, month and year in date columns.
    between_scale : float
        Replaces `effect_scale` for a term that varies almost only between groups. A few groups
        give little information about it, so a narrow prior would move its effect into theirs.

    Attributes
    ----------
    x : (document, 1 + term) array
        The standardised design matrix, whose first column is the intercept's.
    weights, prior_mean, prior_sd : (1 + term, topic) arrays
        The coefficients of `x`, and the parameters of their normal prior.
    precisions : (topic, 1 + term, 1 + term) array
        The curvature of the log posterior in each topic's weights.
    groups : GroupEffects
    """

    def __init__(
        self,
        corpus: Corpus,
        formula: str | None,
        effect_scale: float = 1,
        date_order: str | None = None,
        between_scale: float = BETWEEN_SCALE,
    ) -> None:
        self.effect_scale, self.between_scale = effect_scale, between_scale
        self.has_words = corpus.lengths > 0
        self.covariates: Covariates | None = None
        self.design: Floats = np.ones((len(corpus), 1))
        membership = Membership.from_corpus(corpus, ())
        if formula is not None:
            self.covariates = Covariates.from_corpus(corpus, formula, date_order)
            self.covariates.design.require_full_rank()
            self.design, membership = self.covariates.design.fitted, self.covariates.membership
        self.groups = GroupEffects(membership)

    def get_axes(self, topic_count: int) -> AxisLabels:
        if self.groups.has_groups and topic_count < 2:
            raise InputError("A term (1 | column) needs k of at least 2, and k is 1.")
        axes = self.covariates.get_axes() if self.covariates else {}
        return super().get_axes(topic_count) | axes

    def get_strata(self) -> Ints | None:
        return self.covariates.find_strata() if self.covariates else None

    def build_record(self) -> Record:
        record = self.covariates.build_record() if self.covariates else {}
        return record | {"has_words": ("row", self.has_words)}

    def summarise_restart(self, rows: Ints, mode: Mode) -> dict[str, Floats]:
        return _regress_restart(self.covariates, rows, mode) if self.covariates else {}

    def initialize_weights(self, intercepts: Floats, prior_mean: float, prior_sd: float) -> None:
        """Start from the (topic,) `intercepts`, whose prior is Normal(prior_mean, prior_sd)."""
        self.x, self.to_design_scale = standardise_design(self.design)
        self.weights: Floats = np.zeros((self.x.shape[1], len(intercepts)))
        self.prior_mean = self.weights.copy()
        self.prior_sd = self.weights + self.effect_scale
        fractions = self.groups.membership.compute_between_fractions(self.design[:, 1:])
        self.prior_sd[1:][fractions > MIN_BETWEEN_FRACTION] = self.between_scale
        self.weights[0], self.prior_mean[0], self.prior_sd[0] = intercepts, prior_mean, prior_sd
        self.groups.initialize(self.x, self.prior_mean, self.prior_sd)
        self.is_curvature_reusable = False

    def compute_predictor(self) -> Floats:
        """Return the (document, topic) linear predictor."""
        return self.x @ self.weights + self.groups.offsets

    def compute_prior_gradient(self) -> Floats:
        """Return the gradient of the log prior of `weights`."""
        return (self.prior_mean - self.weights) / self.prior_sd**2

    def update_precisions(self, curvature: Floats, rows: NDArray[np.bool_]) -> None:
        """Set `precisions`, from the (document, topic) weighted `curvature` of the mask `rows`."""
        x, prior = np.asfortranarray(self.x[rows], np.float32), np.diag(self.prior_sd[:, 0] ** -2.0)
        diagonals = np.ascontiguousarray(curvature[rows].T, np.float32)
        self.precisions = np.array([(x.T * diagonal) @ x for diagonal in diagonals]) + prior

    def solve_newton(self, gradient: Floats) -> Floats:
        """Multiply a (1 + term, topic) gradient by the approximate inverse of the curvature."""
        return np.linalg.solve(self.precisions, gradient.T[..., None])[..., 0].T

    def draw_weight_shift(self, rng: np.random.Generator) -> Floats:
        """Return the mode's response to a draw of the prior's mean, which resampling omits."""
        return self.solve_newton(rng.standard_normal(self.weights.shape) / self.prior_sd)

    def unscale_weights(self, weights: Floats) -> Estimates:
        """Return `intercept` and `coefficients`, in the covariates' units."""
        coefficients = self.to_design_scale @ weights
        return {"intercept": coefficients[0], "coefficients": coefficients[1:]}

    def build_regression_data(self, information: Floats) -> StanData:
        """Return the regression's Stan data, given the likelihood's `information` on `weights`."""
        return self.groups.build_stan_data() | {
            "P": len(self.weights),
            "X": self.x,
            "ToDesignScale": self.to_design_scale,
            "weights_mean": self.prior_mean,
            "weights_sd": self.prior_sd,
            "weights_start": self.weights,
            "weights_start_sd": (information + self.prior_sd**-2.0) ** -0.5,
        }


def compute_linear_predictor(
    fit: Fit, corpus: Corpus, formula: str, date_order: str | None = None
) -> Floats:
    """Return the (document, topic) posterior mean of new documents' linear predictor.

    A group that the fit lacks has the prior mean of the effects, which is 0.

    Parameters
    ----------
    fit : Fit
        Of a model with a `LinearPredictorPrior`.
    corpus : Corpus
    formula, date_order : str
        As for `LinearPredictorPrior`.
    """
    covariates = Covariates.from_record(fit.record, formula)
    design = covariates.design.build_matrix(covariates.parse_documents(corpus, date_order))
    predictor: Floats = design @ get_mean_weights(fit)
    if covariates.membership.levels:
        predictor += covariates.membership.match_documents(corpus) @ fit.mean("group_effects")
    return predictor


def get_mean_weights(fit: Fit) -> Floats:
    """Return the (1 + term, topic) posterior means of the intercepts and any coefficients."""
    return np.vstack([fit.mean(name) for name in list_weight_names(fit)])


def list_weight_names(fit: Fit) -> list[str]:
    """Return "intercept", and "coefficients" unless the formula has only groups."""
    return [name for name in ("intercept", "coefficients") if name in fit.stored]


def standardise_design(design: Floats) -> tuple[Floats, Floats]:
    """Orthogonalise the columns in order, and scale each like a balanced indicator (Gelman 2008).

    Parameters
    ----------
    design : (document, column) array
        Its first column is the intercept's.

    Returns
    -------
    standardised : (document, column) array
    to_design_scale : (column, column) array
        Maps coefficients of `standardised` to coefficients of `design`.
    """
    q, r = np.linalg.qr(design)
    # Without the bound on the extremes, a rare level's coefficient would have a very wide prior.
    column_scales = np.maximum(2 * q.std(axis=0), np.abs(q).max(axis=0) / 2) * np.sign(np.diag(r))
    column_scales[0] = q[0, 0]
    return q / column_scales, np.linalg.inv(r) / column_scales


def _regress_restart(covariates: Covariates, rows: Ints, mode: Mode) -> dict[str, Floats]:
    """Return `summarise_restart`: the regression of a restart's proportions, given any groups."""
    design = covariates.design.fitted.copy(order="K")
    design[rows], theta = (
        covariates.membership.subtract_group_means(values[rows], rows)
        for values in (design, mode.theta)
    )
    return {"restart_coefficients": regress_proportions(design, rows, theta)}
