"""Mean topic shares at chosen covariates, corrected as in `zoo.results.mean_shares`."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.components.document_priors.linear_predictor import list_weight_names
from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.data.covariates import Covariates
from zoo.models._regression_groups import draw_new_offsets
from zoo.results.fit import Fit
from zoo.results.mean_shares import MAX_DRAWS, Sampling, regress_on_design
from zoo.results.share_draws import MIN_INTERVAL_VALUES, ShareDraws
from zoo.results.survey_weights import get_survey_weights

MAX_SAMPLED_ROWS = 2000  # of the covariates over which a share is averaged
MAX_BATCH_ROWS = 200_000  # of one design matrix for several cases
SHARE_QUANTITIES = "intercept", "coefficients", "theta"  # on which the mean shares depend

# From a (row, topic) linear predictor and a draw's index to the (row, topic) prior mean of theta.
type PriorMeanFunction = Callable[[Floats, int], Floats]


class ShareEstimator:
    """Estimates E[theta | x] = prior_mean(x @ weights) + x @ corrections, draw by draw.

    The effects of any groups are added to x @ weights.

    Parameters
    ----------
    fit : Fit
        Of a `RegressionModel`.
    covariates : Covariates
        Of the fitted documents.
    prior_mean : callable
        From `RegressionModel.build_prior_mean_function`.
    is_new_group : bool
        Whether the shares are those of one new group. Otherwise each document keeps its groups.

    Attributes
    ----------
    weights : (draw, term, topic) array
        The intercepts, followed by the coefficients and any group effects.
    corrections : ShareDraws
        The (draw, term, topic) least-squares coefficients of theta minus its prior mean.
    new_offsets : (draw, repeat, topic) array
        The effects of new groups, or else zeros.
    """

    def __init__(
        self,
        fit: Fit,
        covariates: Covariates,
        prior_mean: PriorMeanFunction,
        is_new_group: bool = False,
    ) -> None:
        source, design = fit.unmerged, covariates.design
        intercept, *coefficients = (
            source.select_draws(name, MAX_DRAWS) for name in list_weight_names(source)
        )
        theta = fit.select_draws("theta", MAX_DRAWS)
        self.fit, self.design, self.prior_mean = fit, design, prior_mean
        self.weights = np.concatenate([intercept[:, None], *coefficients], axis=1, dtype=float)
        self.membership = covariates.membership.matrix
        if covariates.membership.levels:
            effects = source.select_draws("group_effects", MAX_DRAWS)
            self.weights = np.concatenate([self.weights, effects], axis=1)
            # The bootstrap widened these draws for its few clusters, which `ShareDraws` does again.
            means = self.weights.mean(axis=0)
            self.weights = means + (self.weights - means) / fit.run.get("widening", 1)
        matrix = sparse.hstack([sparse.csr_array(design.fitted), self.membership], format="csr")
        if "has_words" in fit.record:
            has_words = fit.record["has_words"].values
        else:  # format 1: by EM, an empty document's theta equals its prior mean
            prior_means = self._compute_prior_means(matrix, 0)
            has_words = np.abs(theta[0] - prior_means).max(axis=1) > 1e-9
        residuals = (
            proportions - self._compute_prior_means(matrix, draw_index)
            for draw_index, proportions in enumerate(theta)
        )
        self.corrections = regress_on_design(
            residuals, design.fitted, has_words, Sampling.from_fit(fit)
        )
        self.new_offsets: Floats = np.zeros((len(theta), 1, 1))
        if is_new_group:
            self.membership = sparse.csr_array(self.membership.shape)
            self.new_offsets = draw_new_offsets(
                np.random.default_rng([fit.run["seed"], 2]),
                source.select_draws("group_sd", MAX_DRAWS),
                -(-MIN_INTERVAL_VALUES // len(theta)),
            )

    def estimate_shares(self, cases: pd.DataFrame) -> ShareDraws:
        """Return (draw, case, topic) mean shares.

        Parameters
        ----------
        cases : DataFrame
            A row of values for each case, and a column for each covariate that is set. The shares
            are averaged over the fitted documents' values of the other covariates.
        """
        other_covariates = self.design.table.drop(columns=cases.columns)
        rows, row_weights = _sample_rows(
            other_covariates, self.membership, get_survey_weights(self.fit)
        )
        batch_size, implied_means, mean_rows = MAX_BATCH_ROWS // len(rows), [], []
        for start in range(0, len(cases), batch_size):
            batch = cases.iloc[start : start + batch_size]
            indices = np.tile(rows, len(batch))
            table = other_covariates.iloc[indices]
            for name, cells in batch.items():
                table[name] = cells.array.repeat(len(rows))
            matrix = self.design.build_matrix(table)  # (case * row, term)
            average = sparse.kron(sparse.eye_array(len(batch)), row_weights[None], format="csr")
            with_groups = sparse.hstack([matrix, self.membership[indices]], format="csr")
            implied_means.append(
                [
                    average @ self._compute_prior_means(with_groups, draw_index, offset)
                    for draw_index, offsets in enumerate(self.new_offsets)
                    for offset in offsets
                ]
            )
            mean_rows.append(average @ matrix)
        mean_design = sparse.vstack(mean_rows, format="csr")  # (case, term)
        corrections = self.corrections.predict_rows(mean_design)
        implied = np.concatenate(implied_means, axis=1)
        if len(self.weights) == 1:  # a point estimate has no interval
            implied = implied.mean(axis=0, keepdims=True)
        return corrections.correct_shares(implied)

    def _compute_prior_means(
        self, matrix: sparse.csr_array, draw_index: int, offset: Floats | float = 0
    ) -> Floats:
        """Return the (row, topic) prior means of theta for the rows of a design matrix."""
        predictor = matrix @ self.weights[draw_index] + offset
        return self.fit.sum_merged_topics(self.prior_mean(predictor, draw_index))


def build_share_table(
    fit: Fit, shares: ShareDraws, axes: list[pd.Index], level: float
) -> pd.DataFrame:
    """Return the table of `expected_shares`. The last of `axes` is the topics'."""
    table = shares.build_table(fit, SHARE_QUANTITIES, axes, level)
    overall_shares = np.average(fit.mean("theta"), axis=0, weights=get_survey_weights(fit))
    return _extend_to_new_documents(fit, table, np.resize(overall_shares, (len(table), 1)))


def build_effect_table(
    fit: Fit, differences: ShareDraws, axes: list[pd.Index], level: float
) -> pd.DataFrame:
    """Return the table of differences, with `sign_agreement` if the fit has restarts."""
    table = _extend_to_new_documents(
        fit, differences.build_table(fit, SHARE_QUANTITIES, axes, level), 0
    )
    if "restart_coefficients" not in fit.record or fit.weight_column:  # restarts are unweighted
        return table
    coefficients = fit.record["restart_coefficients"].values  # (restart, term, topic)
    contrasts = sparse.csr_array(differences.contrasts)  # so that 0 * NaN is 0
    effects = np.array([(contrasts @ restart).ravel() for restart in coefficients])
    signs = np.sign(table["mean"].to_numpy())
    is_identified = ~np.isnan(effects) & (signs != 0)
    agreement = pd.DataFrame(np.sign(effects) == signs, dtype=float).where(is_identified).mean()
    return table.assign(sign_agreement=agreement)


def _extend_to_new_documents(
    fit: Fit, table: pd.DataFrame, centres: Floats | float
) -> pd.DataFrame:
    """Extend each interval to include its image, contracted towards its row of `centres`.

    Topics separate the documents that they were fitted to more sharply than new ones. The
    bootstrap's restarts measure that contraction. The image of an interval that excludes its
    centre excludes it too.
    """
    if "held_out_ratio" not in fit.record:
        return table
    ratio = min(float(np.exp(np.log(fit.record["held_out_ratio"].values).mean())), 1)
    lower, upper = (centres + ratio * (table[["lower", "upper"]].to_numpy() - centres)).T
    return table.assign(
        lower=np.minimum(table["lower"], lower), upper=np.maximum(table["upper"], upper)
    )


def _sample_rows(
    table: pd.DataFrame, membership: sparse.csr_array, survey_weights: Floats
) -> tuple[Ints, Floats]:
    """Return the distinct rows' indices and weighted frequencies, or a systematic sample."""
    # A random projection is equal for documents with the same groups, and differs otherwise.
    projections = membership @ np.random.default_rng(0).random(membership.shape[1])
    groups = table.groupby([*table.columns, projections], observed=True).ngroup().to_numpy()
    indices = np.argsort(groups, kind="stable")
    weights = survey_weights[indices]
    if groups.max() >= MAX_SAMPLED_ROWS:  # with probability proportional to weight
        positions = (np.arange(MAX_SAMPLED_ROWS) + 0.5) * weights.sum() / MAX_SAMPLED_ROWS
        indices = indices[np.cumsum(weights).searchsorted(positions, "right")]
        weights = np.ones(MAX_SAMPLED_ROWS)
    _, first_indices, inverse = np.unique(groups[indices], return_index=True, return_inverse=True)
    return indices[first_indices], normalise_rows(np.bincount(inverse, weights))
