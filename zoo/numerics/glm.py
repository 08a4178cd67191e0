"""Bayesian generalised linear models, for EM's coefficients and for Stan's centring and scaling."""

import numpy as np
from scipy.special import expit, kl_div, wrightomega

from zoo.core.arrays import Floats

MAX_ITERATIONS, MAX_STEP_HALVINGS = 100, 60
TOLERANCE = 1e-8  # of a Newton step's squared length, in posterior standard deviations
MIN_NOISE_VARIANCE, MIN_RATE = 1e-12, 1e-200


def compute_moments(predictor: Floats, family: str) -> tuple[Floats, Floats, Floats]:
    """Return the log partition function A of an exponential family, and its two derivatives.

    Parameters
    ----------
    predictor : (row,) array
        The natural parameter.
    family : {"bernoulli", "poisson", "gaussian"}
        The Gaussian has a standard deviation of 1.

    Returns
    -------
    log_partition, mean, variance : (row,) arrays
    """
    if family == "gaussian":
        return predictor**2 / 2, predictor, np.ones(len(predictor))
    if family == "poisson":
        rate = np.exp(np.minimum(predictor, 50))
        return rate, rate, rate
    probability = expit(predictor)
    return np.logaddexp(0, predictor), probability, probability * (1 - probability)


def compute_latent_rates(predictor: Floats, response: Floats, variances: Floats) -> Floats:
    """Return exp(u) at the mode of u ~ Normal(predictor, variances), response ~ Poisson(exp(u)).

    The mode solves u + variances * exp(u) = predictor + variances * response.
    """
    variances = np.maximum(variances, MIN_NOISE_VARIANCE)
    rates = wrightomega(np.log(variances) + predictor + variances * response) / variances
    return np.maximum(rates, MIN_RATE)


def fit_glm(
    design: Floats,
    response: Floats,
    family: str,
    mean: Floats,
    scale: Floats,
    offset: Floats | float = 0,
    start: Floats | None = None,
    weights: Floats | float = 1,
    noise_variances: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Return the Laplace approximation of a GLM's posterior, under independent normal priors.

    With eta = design @ b + offset, and A from `compute_moments`, the mode minimises

        weights . (A(eta) - response * eta) + |(b - mean) / scale|**2 / 2

    Parameters
    ----------
    design : (row, coefficient) array
    response : (row,) array
    family : str
        As for `compute_moments`.
    mean, scale : (coefficient,) arrays
        The priors' means and standard deviations.
    offset : (row,) array or float
    start : (coefficient,) array, optional
        The optimiser's initial value. By default `mean`.
    weights : (row,) array or float
    noise_variances : (row,) array, optional
        For "poisson": of a normal error in each row's eta, which is profiled out. A row's precision
        is then below 1 / noise_variances, however large its count.

    Returns
    -------
    mode : (coefficient,) array
    precision : (coefficient, coefficient) array
    """

    def evaluate_rows(coefficients: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each row's loss, expected response and curvature."""
        predictor = design @ coefficients + offset
        if noise_variances is None:
            log_partition, expected, variances = compute_moments(predictor, family)
            return log_partition - response * predictor, expected, variances
        rates = compute_latent_rates(predictor, response, noise_variances)
        losses = kl_div(response, rates) + noise_variances * (response - rates) ** 2 / 2
        return losses, rates, rates / (1 + noise_variances * rates)

    def compute_loss(coefficients: Floats) -> float:
        losses, z_scores = weights * evaluate_rows(coefficients)[0], (coefficients - mean) / scale
        return float(losses.sum() + z_scores @ z_scores / 2)

    mode = mean if start is None else start
    loss = compute_loss(mode)
    for _ in range(MAX_ITERATIONS):  # Newton's method, with backtracking
        _, expected, variances = evaluate_rows(mode)
        gradient = (weights * (expected - response)) @ design + (mode - mean) / scale**2
        precision = (design.T * (weights * variances)) @ design + np.diag(scale**-2.0)
        step = np.linalg.lstsq(precision, gradient)[0]
        if step @ gradient < TOLERANCE:
            break
        for _ in range(MAX_STEP_HALVINGS):
            if (next_loss := compute_loss(mode - step)) < loss:
                break
            step /= 2
        else:
            break
        mode, loss = mode - step, next_loss
    return mode, precision


def draw_prior_shift(rng: np.random.Generator, precision: Floats, scale: Floats | float) -> Floats:
    """Return the change in a posterior mode when its normal prior's mean is drawn from that prior.

    With the prior precision P and the posterior precision H, the variance is P / H**2. The mode's
    sampling variance, which half-samples measure, is the remainder of 1 / H.

    Parameters
    ----------
    rng : Generator
    precision : (..., coefficient, coefficient) array
    scale : (coefficient,) array or float
        The prior's standard deviations.
    """
    gradient = rng.standard_normal(precision.shape[:-1]) / scale
    return np.linalg.solve(precision, gradient[..., None])[..., 0]
