"""A fit's effects and trajectories, beside what its topics measure on documents it has not seen.

Independent fits have different topics, so their effects are different quantities. The measurement
instead infers the other documents' proportions under this fit's topics.
"""

import numpy as np
import pandas as pd

from zoo.components.document_priors.linear_predictor import (
    compute_linear_predictor,
    get_mean_weights,
)
from zoo.core.arrays import Floats, Ints
from zoo.data.corpus import Corpus
from zoo.data.covariates import Covariates
from zoo.evaluation.replication.agreement import ESTIMATE_COLUMNS, OTHER_COLUMNS, add_agreement
from zoo.models._dynamic import DynamicModel
from zoo.models._regression import RegressionModel
from zoo.numerics.least_squares import compute_row_basis
from zoo.numerics.sandwich import ClusterSandwich
from zoo.results.fit import Fit
from zoo.results.trends import trends

MAX_AVERAGED_ROWS = 2000  # of the other covariates, over which an effect is averaged


def compare_trajectories(
    model: DynamicModel, fit: Fit, other: Corpus, cluster_by: str | None, level: float
) -> pd.DataFrame:
    """Return `fit.trajectories` beside `trends` of the documents `other`, with `agrees`."""
    measured = trends(fit, other, model.time, model.period, level=level, cluster_by=cluster_by)
    table = model.trajectories(fit, level=level)
    table[OTHER_COLUMNS] = measured[ESTIMATE_COLUMNS].to_numpy()
    return add_agreement(table)


def compare_effects(
    model: RegressionModel, fit: Fit, corpus: Corpus, other: Corpus, clusters: Ints, level: float
) -> pd.DataFrame:
    """Return `fit.effects` beside the same contrasts in the documents `other`, with `agrees`.

    As in `fit.effects`, a contrast is that of the prior means, plus that of a linear regression of
    the proportions' residuals. Its interval is from that regression's cluster-robust variance.

    Parameters
    ----------
    model : RegressionModel
    fit : Fit
        Of the documents of `corpus` that are not in `other`.
    corpus, other : Corpus
    clusters : (document,) array
        Of `corpus`.
    level : float
    """
    table = model.effects(fit, level)
    table["excludes_zero"] = (table["lower"] > 0) | (table["upper"] < 0)
    table[OTHER_COLUMNS] = np.nan
    rows = _find_supported_rows(model, corpus, corpus.ids.isin(other.ids))
    if len(rows):
        measured = _measure_effects(model, fit, corpus.select(rows), clusters[rows], level)
        table[OTHER_COLUMNS] = measured.reshape(3, -1).T
    return add_agreement(table)


def _find_supported_rows(model: RegressionModel, corpus: Corpus, is_other: np.ndarray) -> Ints:
    """Return the other documents that have words, and no level or value beyond the fitted ones."""
    design = Covariates.from_corpus(corpus, model.covariates or "", model.date_order).design
    is_supported = is_other & (corpus.lengths > 0)
    for name, cells in design.table.items():
        fitted = cells[~is_other]
        is_level = name in design.levels
        is_within = cells.isin(fitted) if is_level else cells.between(fitted.min(), fitted.max())
        is_supported &= is_within.to_numpy()
    return np.flatnonzero(is_supported)


def _measure_effects(
    model: RegressionModel, fit: Fit, corpus: Corpus, clusters: Ints, level: float
) -> Floats:
    """Return the (3, contrast, topic) estimates and bounds, in the order of `fit.effects`."""
    covariates = Covariates.from_record(fit.record, model.covariates or "")
    table = covariates.parse_documents(corpus, model.date_order)
    coefficients = get_mean_weights(fit)
    rows = np.linspace(0, len(table) - 1, min(len(table), MAX_AVERAGED_ROWS)).astype(int)
    sampled, design = table.iloc[rows], covariates.design.build_matrix(table).toarray()
    predictor = compute_linear_predictor(fit, corpus, model.covariates or "", model.date_order)
    group_offsets = (predictor - design @ coefficients)[rows]

    prior_mean = model.build_prior_mean_function(fit)

    def compute_prior_means(predictor: Floats) -> Floats:
        return prior_mean(predictor, 0)  # the regression of the residuals corrects any one draw

    implied, contrasts = [], []
    for name in map(str, covariates.design.table):
        cases = covariates.get_default_cases(name)[0][name].array
        means, mean_rows = [], []
        for index in range(len(cases)):
            cells = cases.take(np.full(len(sampled), index))
            matrix = covariates.design.build_matrix(sampled.assign(**{name: cells}))
            means.append(compute_prior_means(matrix @ coefficients + group_offsets).mean(axis=0))
            mean_rows.append(matrix.mean(axis=0))
        implied.append(np.array(means[1:]) - means[0])
        contrasts.append(np.array(mean_rows[1:]) - mean_rows[0])
    residuals = model.fold_in(fit, fit.in_vocabulary(corpus)) - compute_prior_means(predictor)
    # The fitted rows give the matrix full rank, even if these documents lack a level.
    basis = compute_row_basis(np.vstack([design, covariates.design.fitted]), np.arange(len(design)))
    scores, weights = basis.vectors.T @ residuals, np.vstack(contrasts)  # (contrast, term)
    estimates = np.vstack(implied) + weights @ basis.to_terms @ scores
    sandwich = ClusterSandwich(
        basis.vectors, basis.to_terms, clusters, residuals - basis.vectors @ scores
    )
    half_widths = sandwich.compute_half_widths(weights, level)
    is_identified = np.isclose(weights[:, ~basis.is_identified], 0).all(axis=1)
    half_widths[~is_identified | (len(design) == len(scores))] = np.nan
    return np.array([estimates, estimates - half_widths, estimates + half_widths])
