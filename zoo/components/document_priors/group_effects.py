"""Random effects of groups in a regression of topic proportions, under any likelihood."""

import numpy as np
from scipy.special import softmax

from zoo.core.arrays import Floats
from zoo.core.protocols import Estimates, StanData
from zoo.data.groups import Membership
from zoo.numerics.mixed_model import (
    SD_GRID,
    MixedDesign,
    MixedSystem,
    apply_centred_precision,
    centre_rows,
    compute_log_sd_prior,
    compute_sd_posterior,
)

GROUP_SD_SCALE = 1.0  # of the half-normal prior
INITIAL_GROUP_SD = 0.5
MAX_STEP = 1.0  # of a coefficient or an effect, in one update
# The relative weight of a document outside a replicate's half-sample. It hardly moves the shared
# parameters, and a group whose prior has the same weight keeps its own posterior mode.
HELD_OUT_WEIGHT = 1e-3
FROZEN_PRECISION = 1e9  # of a prior that holds a parameter fixed
# The error that the quadratic approximation leaves in log(sd), in simulations with uncertain topic
# assignments: for large groups, and for groups so small that the prior determines their effects.
LOG_SD_ERRORS = 0.05, 0.2


class GroupEffects:
    """Adds membership @ effects to a regression's (document, topic) linear predictor.

    A group's effects are u - mean(u), where u[k] ~ Normal(0, sd[k]) and sd is half-normal. The
    document prior that owns it supplies the derivatives of its log likelihood, and also updates
    its own coefficients, given `offsets`. `update_effects` and `draw_estimates` require
    `has_groups`, and the other methods do not.

    Parameters
    ----------
    membership : Membership

    Attributes
    ----------
    effects : (group, topic) array
    sd : (grouping, topic) array
    sd_probabilities : (grouping, grid, topic) array
        The posterior of `sd` on `SD_GRID`.
    offsets : (document, topic) array or 0
    offset_errors : (document, topic) array or 0
        One fixed draw of the posterior error of `offsets`. A dispersion that is fitted without it
        is too small, because the effects' mode overfits small groups.
    """

    def __init__(self, membership: Membership) -> None:
        self.membership, self.has_groups = membership, bool(membership.levels)
        self.groupings = membership.grouping_indices

    def initialize(self, x: Floats, prior_mean: Floats, prior_sd: Floats) -> None:
        """Set the effects to zero.

        Parameters
        ----------
        x : (document, term) array
            The standardised design matrix, with its intercept.
        prior_mean, prior_sd : (term, topic) arrays
            Of the normal prior of its coefficients.
        """
        self.x, self.prior_mean, self.prior_sd = x, prior_mean, prior_sd
        topic_count, matrix = prior_sd.shape[1], self.membership.matrix
        self.effects = np.zeros((len(self.groupings), topic_count))
        self.sd = np.full((len(self.membership.levels), topic_count), INITIAL_GROUP_SD)
        self.offsets: Floats | float = 0
        self.offset_errors: Floats | float = 0
        if not self.has_groups:
            return
        # The system's parameters are the coefficients and then the groups, the largest grouping's
        # last. `rows` has each group's index among them.
        is_largest = self.groupings == np.bincount(self.groupings).argmax()
        self.rows = x.shape[1] + np.argsort(np.argsort(is_largest, kind="stable"))
        dense = np.hstack([x, matrix[:, ~is_largest].toarray()])
        is_effect = np.arange(dense.shape[1]) >= x.shape[1]
        self.design = MixedDesign(dense, matrix[:, is_largest], is_effect)
        self.dispersion, self.residual_fractions = np.ones((2, topic_count))
        prior = softmax(compute_log_sd_prior(GROUP_SD_SCALE))
        self.sd_probabilities = np.tile(prior[:, None], (len(self.sd), 1, topic_count))
        self.log_sd_error = 0.0

    def update_effects(
        self, weights: Floats, gradient: Floats, curvature: Floats, row_weights: Floats
    ) -> Floats:
        """Take a joint Newton step, and return the part that the caller must add to `weights`.

        Parameters
        ----------
        weights : (term, topic) array
            The coefficients of `x`. Only their contrasts between topics are updated.
        gradient, curvature : (document, topic) arrays
            The first and minus the second derivative of each document's log likelihood in its
            predictor. They are unweighted and cover every document. `curvature` is nonnegative,
            and a multiple of the true one only slows convergence.
        row_weights : (document,) array
            `ExpectedCounts.row_weights`.
        """
        self.gradient, self.curvature = gradient, curvature
        self._set_weights(row_weights)
        precision = self._build_precision(self.sd) * self.prior_weights
        prior_gradient = self._stack_parameters(
            (self.prior_mean - weights) / self.prior_sd**2,
            -apply_centred_precision(precision[self.rows], self.effects),
        )
        system = MixedSystem(self.design, self.row_weights * curvature, precision)
        step = system.solve_step(
            self.design.multiply_transposed(self.row_weights * gradient) + prior_gradient
        )
        step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / MAX_STEP, 1)
        self.effects = self.effects + step[self.rows]
        self.offsets = self.membership.matrix @ self.effects
        return step[: len(weights)]

    def update_scales(self) -> None:
        """Move `sd` to its posterior mean. A replicate keeps the full fit's posterior."""
        if not self.has_groups or np.ptp(self.row_weights):
            return
        self._update_dispersion()
        information, fractions = (
            values[self.rows] for values in self._build_system(self.sd).compute_information()
        )
        self.sd_probabilities = np.array(
            [
                compute_sd_posterior(
                    sd, self.effects[mask], information[mask], fractions[mask], GROUP_SD_SCALE
                )
                for index, sd in enumerate(self.sd)
                for mask in [self.groupings == index]
            ]
        )
        variances = 1 / (information + self.sd[self.groupings] ** -2.0)
        signs = np.random.default_rng(0).choice([-1.0, 1.0], self.gradient.shape)
        error_sd = np.sqrt(self.membership.matrix.power(2) @ variances)
        self.offset_errors = centre_rows(signs * error_sd)
        reliabilities = information * variances  # of the groups' unshrunk estimates
        self.log_sd_error = np.interp(1 - reliabilities.mean(), [0, 1], LOG_SD_ERRORS)
        document_count = np.count_nonzero(self.curvature.any(axis=1))
        fitted_counts = (fractions * reliabilities).sum(axis=0) + self.x.shape[1]
        self.residual_fractions = np.maximum(1 - fitted_counts / document_count, 0.1)
        # Centring shares each topic's variance with the others, so a full step would overshoot.
        damping = 1 - 1 / self.sd.shape[1]
        self.sd = self.sd + damping * (SD_GRID @ self.sd_probabilities - self.sd)

    def get_estimates(self) -> Estimates:
        """Return `group_effects` and `group_sd`."""
        return {"group_effects": self.effects, "group_sd": self.sd} if self.has_groups else {}

    def draw_estimates(self, rng: np.random.Generator) -> tuple[Estimates, Floats]:
        """Return `get_estimates` with the uncertainty that a replicate's half-sample omits.

        If the half-samples split a grouping, they omit the sampling of its groups, and the mode's
        response to a draw of their prior means supplies it. If they take its groups whole, they
        omit each group's own noise instead.

        Returns
        -------
        estimates : dict
        shift : (term, topic) array
            The change in the coefficients' contrasts between topics. It includes the response to
            a draw of their own prior mean.
        """
        sd, term_count = self._draw_sd(rng), len(self.prior_sd)
        old_precision, precision = map(self._build_precision, (self.sd, sd))
        is_whole = self.is_whole[:, None]
        means = sd[self.groupings] * rng.standard_normal(self.effects.shape)
        prior_noise = apply_centred_precision(precision[self.rows], means)
        rescaling = apply_centred_precision(old_precision[self.rows], self.effects)
        rescaling -= apply_centred_precision(precision[self.rows], self.effects)
        gradient = self._stack_parameters(
            rng.standard_normal(self.prior_sd.shape) / self.prior_sd,
            rescaling + ~is_whole * prior_noise,
        )
        step = self._build_system(sd).solve_step(self.prior_weights * gradient)
        if is_whole.any():
            is_free = self._stack_parameters(np.zeros((term_count, 1)), is_whole)
            information = self.dispersion * self.curvature
            noise = np.sqrt(information) * rng.standard_normal(information.shape)
            gradient = self.design.multiply_transposed(noise)
            gradient[self.rows] += prior_noise
            precision = np.where(is_free, precision, FROZEN_PRECISION)
            step += MixedSystem(self.design, information, precision).solve_step(gradient)
        estimates: Estimates = {"group_effects": self.effects + step[self.rows], "group_sd": sd}
        return estimates, step[:term_count]

    def build_stan_data(self) -> StanData:
        """Return the variables of stan/data/groups.stan, which are empty without groups."""
        matrix = self.membership.matrix
        information = np.ones_like(self.effects)
        group_design = np.empty((0, self.x.shape[1]))
        log_sd_scales, confounded_sd = np.ones_like(self.sd), np.zeros_like(self.prior_sd)
        if self.has_groups:
            system, curvature = self._build_system(self.sd), self.dispersion * self.curvature
            information = system.compute_information()[0][self.rows]
            totals = curvature.sum(axis=1, keepdims=True) + 1e-9
            group_design = matrix.T @ (totals * self.x) / (matrix.T @ totals)
            log_sd_scales = self._compute_log_sd_scales()
            conditional_sd = (np.square(self.x).T @ curvature + self.prior_sd**-2.0) ** -0.5
            marginal_sd = np.sqrt(system.compute_variances()[: len(self.prior_sd)])
            confounded_sd = np.maximum(marginal_sd - conditional_sd, 0)
        variances = self.sd[self.groupings] ** 2
        scores = apply_centred_precision(1 / variances, self.effects)
        return {
            "G": len(self.effects),
            "GroupingCount": len(self.sd),
            "Grouping": self.groupings + 1,
            "MemberCount": matrix.nnz,
            "MemberWeight": matrix.data,
            "MemberGroup": matrix.indices + 1,
            "MemberStart": matrix.indptr + 1,
            "group_sd_scale": GROUP_SD_SCALE,
            "group_sd_start": self.sd,
            "group_sd_start_sd": log_sd_scales,
            "group_information": information,
            "group_estimate": scores * (variances + 1 / information),
            "GroupDesign": group_design,
            "weights_confounded_sd": confounded_sd,
        }

    def _set_weights(self, row_weights: Floats) -> None:
        """Weight the documents, and the priors of groups that are resampled whole."""
        row_weights = np.maximum(row_weights, HELD_OUT_WEIGHT * row_weights.max())
        members = self.membership.matrix.T
        totals = members.sum(axis=1)
        means, squares = (members @ row_weights**power / totals for power in (1, 2))
        is_split = squares > (1 + 1e-9) * means**2
        self.is_whole = (np.bincount(self.groupings, is_split) == 0)[self.groupings]
        self.row_weights = row_weights[:, None]
        self.prior_weights = self._stack_parameters(
            np.ones((len(self.prior_sd), 1)), np.where(self.is_whole, means, 1)[:, None]
        )

    def _update_dispersion(self) -> None:
        """Scale each topic's curvature to the variance of the documents' gradients.

        They differ because topic assignments are uncertain, and the likelihood is approximate.
        """
        curvature = self.curvature + 1e-12
        variances = curvature * (1 - curvature / curvature.sum(axis=1, keepdims=True))
        squares = np.square(centre_rows(self.gradient)).sum(axis=0) + 1e-12
        self.dispersion = squares / (self.residual_fractions * variances.sum(axis=0))

    def _build_system(self, sd: Floats) -> MixedSystem:
        """Return the weighted system, with the calibrated curvature."""
        curvature = self.row_weights * self.dispersion * self.curvature
        return MixedSystem(self.design, curvature, self._build_precision(sd) * self.prior_weights)

    def _build_precision(self, sd: Floats) -> Floats:
        return self._stack_parameters(self.prior_sd, sd[self.groupings]) ** -2.0

    def _stack_parameters(self, coefficients: Floats, effects: Floats) -> Floats:
        """Return values for the coefficients and for the groups in the order of the system."""
        stacked = np.vstack([coefficients, effects], dtype=float)
        stacked[self.rows] = effects
        return stacked

    def _draw_sd(self, rng: np.random.Generator) -> Floats:
        shape = self.sd.shape
        is_below = self.sd_probabilities.cumsum(axis=1)[:, :-1] < rng.random(shape)[:, None]
        return SD_GRID[is_below.sum(axis=1)] * np.exp(rng.normal(0, self.log_sd_error, shape))

    def _compute_log_sd_scales(self) -> Floats:
        """Return the (grouping, topic) posterior standard deviations of log(sd)."""
        means, squares = (np.log(SD_GRID) ** power @ self.sd_probabilities for power in (1, 2))
        return np.sqrt(squares - means**2 + self.log_sd_error**2)
