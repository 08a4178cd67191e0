"""sLDA's posterior predictive distribution of a response, given a document's words."""

import numpy as np
import pandas as pd
from scipy import special

from zoo.core.arrays import Floats, compute_reported_interval, normalise_rows
from zoo.data.corpus import Corpus
from zoo.numerics import kernels
from zoo.results.fit import Fit

MAX_PREDICTION_DRAWS = 200
SWEEPS_PER_DRAW = 2  # of Gibbs sampling over a document's topic assignments
NOISE_DRAW_COUNT = 20  # of the response, for each posterior draw
POISSON_NOISE_DRAW_COUNT = 2  # its quantile function is slow
BATCH_SIZE = 500  # in documents


def predict_responses(fit: Fit, corpus: Corpus, family: str, level: float) -> pd.DataFrame:
    """Sample each document's zbar under each posterior draw, then y ~ GLM(eta . zbar).

    Parameters
    ----------
    fit : Fit
        Of sLDA.
    corpus : Corpus
        In the fit's vocabulary.
    family : {"gaussian", "bernoulli", "poisson"}
    level : float
        The probability of the central intervals.

    Returns
    -------
    DataFrame
        The table of `SLDA.predict`.
    """
    phi = fit.select_draws("phi", MAX_PREDICTION_DRAWS).transpose(0, 2, 1)  # (draw, word, topic)
    phi, is_point_estimate = np.ascontiguousarray(phi, np.float32), len(phi) == 1
    # zbar and the response are random in each repeat of a draw.
    has_few_draws = is_point_estimate or fit.method == "bootstrap"
    repeat_count = -(-MAX_PREDICTION_DRAWS // len(phi)) if has_few_draws else 1

    def select_draws(name: str) -> Floats:
        # The kernel cycles through phi's draws in this order.
        return np.concatenate([fit.select_draws(name, MAX_PREDICTION_DRAWS)] * repeat_count)

    alpha, eta = select_draws("alpha").astype(float), select_draws("eta")
    uniforms = _draw_stratified_uniforms(len(alpha))
    batches = [np.empty((0, 3))]
    for start in range(0, len(corpus), BATCH_SIZE):
        tokens = corpus.select(slice(start, start + BATCH_SIZE)).tokens()
        zbar = kernels.documents.draw_token_shares(
            np.append(0, tokens["Last"]), tokens["Word"] - 1, phi, alpha, SWEEPS_PER_DRAW, 0
        )
        predictors = np.einsum("sdk,sk->sd", normalise_rows(zbar.astype(float)), eta)
        # means: (draw, document); outcomes: (noise draw, draw, document)
        if family == "gaussian":
            means = predictors
            outcomes = predictors + select_draws("sigma")[:, None] * special.ndtri(uniforms)
        elif family == "poisson":
            means = np.exp(predictors)
            outcomes = np.ceil(special.pdtrik(uniforms[:POISSON_NOISE_DRAW_COUNT], means))
        else:
            means = special.expit(predictors)
            outcomes = means[None]
        bounds = compute_reported_interval(outcomes, level)
        batches.append(np.column_stack([means.mean(axis=0), *bounds]))
    table = pd.DataFrame(np.vstack(batches), corpus.ids, ["mean", "lower", "upper"])
    # A probability's interval has no response noise, so most of its width is eta's uncertainty.
    if family == "bernoulli" and (is_point_estimate or fit.withholds("eta")):
        table[["lower", "upper"]] = np.nan
    return table


def _draw_stratified_uniforms(draw_count: int) -> Floats:
    """Return (noise draw, draw, 1) uniforms. All documents share them, whatever their batch."""
    ranks = np.random.default_rng(0).permutation(NOISE_DRAW_COUNT * draw_count)
    return (ranks.reshape(NOISE_DRAW_COUNT, draw_count, 1) + 0.5) / ranks.size
