"""Reference log densities for the Stan programs, by enumeration and finite differences."""

from itertools import product

import numpy as np
from cmdstanpy import CmdStanModel
from scipy import stats
from scipy.special import expit

from zoo.inference.stan import programs


def compute_stan_log_density(model, data, parameters):
    """Return the program's `lp__` and gradient at `parameters`, with the Jacobian."""
    program = CmdStanModel(exe_file=programs.get_executable(model.select_program()))
    return program.log_prob(parameters, data, jacobian=True, sig_figs=16).iloc[0]


def assert_same_density(model, data, shapes, compute_expected, tolerance=1e-5):
    """Assert that Stan's log density equals `compute_expected`'s up to a constant.

    Directional derivatives are compared too, because `--O1` can give a correct density with an
    incorrect gradient.

    Parameters
    ----------
    model : Model
    data : dict
        The program's data.
    shapes : dict
        The shape of each raw parameter, which is drawn from Normal(0, 1) at five points.
    compute_expected : callable
        Takes the raw parameters as keywords, and returns their log density.
    tolerance : float
        Absolute, for differences of log densities.
    """
    rng = np.random.default_rng(0)
    points = [{name: rng.normal(size=shape) for name, shape in shapes.items()} for _ in range(5)]
    rows = [compute_stan_log_density(model, data, point) for point in points]
    actual = np.array([row["lp__"] for row in rows])
    expected = np.array([compute_expected(**point) for point in points])
    assert np.ptp(expected) > 0.5
    np.testing.assert_allclose(actual - actual[0], expected - expected[0], atol=tolerance)
    for name, value in points[0].items():
        step = 1e-3 * rng.normal(size=value.shape)
        up, down = (
            compute_expected(**points[0] | {name: value + offset}) for offset in (step, -step)
        )
        gradient = rows[0].filter(regex=rf"^g_{name}\b").to_numpy()
        derivative = gradient @ step.ravel(order="F")
        np.testing.assert_allclose(2e3 * derivative, 1e3 * (up - down), 0.01, 0.01, err_msg=name)


def transform_dirichlet_rows(data, name, raw, concentration):
    """Return the simplex rows and the log density of `raw`, with a finite-difference Jacobian."""
    start, start_sd, shape, rate, compression = (
        data[f"{name}_{suffix}"]
        for suffix in ("start", "start_sd", "total_shape", "total_rate", "tail_compression")
    )

    def compute_log_weights(flat):
        u = start + start_sd * flat.reshape(raw.shape)
        cells = np.logaddexp(0, u) ** 2 * expit(u) ** (compression / concentration)
        if f"{name}_column_totals" in data:
            totals = data[f"{name}_column_offset"] + cells.sum(axis=0)
            cells *= (data[f"{name}_column_totals"] / totals) ** data[f"{name}_column_shrinkage"]
        return np.log(cells).ravel()

    flat, perturbations = raw.ravel(), 1e-5 * np.eye(raw.size)
    jacobian = [
        (compute_log_weights(flat + h) - compute_log_weights(flat - h)) / 2e-5
        for h in perturbations
    ]
    weights = np.exp(compute_log_weights(flat)).reshape(raw.shape)
    totals = weights.sum(axis=1)
    rows = weights / totals[:, None]
    prior = np.broadcast_to(concentration, raw.shape)
    density = sum(
        stats.dirichlet.logpdf(row, alpha) for row, alpha in zip(rows, prior, strict=True)
    )
    density += stats.gamma.logpdf(totals, shape, scale=1 / rate).sum()
    # The Jacobian of weights -> (proportions, total).
    density -= (raw.shape[1] - 1) * np.log(totals).sum()
    return rows, density + np.log(weights).sum() + np.linalg.slogdet(jacobian)[1]


def transform_positive(data, name, raw, median, log_sd=1):
    """Return fixed or learned positive values, and their log-normal prior as a density of `raw`."""
    start = data[f"{name}_start"]
    if not raw.size:
        return start, 0
    values = start * np.exp(data[f"{name}_start_sd"] * raw.reshape(np.shape(start)))
    return values, (stats.lognorm.logpdf(values, log_sd, scale=median) + np.log(values)).sum()


def get_lda_shapes(data):
    """Return the shapes of lda.stan's raw parameters."""
    return {
        "alpha_raw": data["learn_alpha"] * data["K"],
        "beta_raw": data["learn_beta"],
        "theta_raw": (data["D"], data["K"]),
        "phi_raw": (data["K"], data["V"]),
    }


def transform_topics(data, beta_raw, phi_raw):
    """Return phi, and the log prior density of `beta_raw` and `phi_raw`."""
    beta, beta_density = transform_positive(data, "beta", beta_raw, 0.1)
    phi, phi_density = transform_dirichlet_rows(data, "phi", phi_raw, beta)
    return phi, beta_density + phi_density


def transform_proportions(data, alpha_raw, theta_raw):
    """Return theta, and the log prior density of `alpha_raw` and `theta_raw`."""
    alpha, alpha_density = transform_positive(data, "alpha", alpha_raw, 0.3)
    theta, theta_density = transform_dirichlet_rows(data, "theta", theta_raw, alpha)
    return theta, alpha_density + theta_density


def enumerate_assignments(counts, theta, phi):
    """Return one document's zbar as (assignment, topic), and p(assignment, words)."""
    words = np.repeat(np.arange(len(counts)), counts)
    assignments = np.array(list(product(range(len(theta)), repeat=len(words))), int)
    shares = np.eye(len(theta))[assignments].sum(axis=1) / max(len(words), 1)
    return shares, (theta[assignments] * phi[assignments, words]).prod(axis=1)


def compute_word_log_likelihood(counts, theta, phi):
    """Return log p(words | theta, phi), summed over every topic assignment."""
    return sum(
        np.log(enumerate_assignments(*row, phi)[1].sum()) for row in zip(counts, theta, strict=True)
    )


def transform_lda_parameters(data, alpha_raw, beta_raw, theta_raw, phi_raw):
    """Return theta, phi, and the log prior density of their raw parameters."""
    theta, theta_density = transform_proportions(data, alpha_raw, theta_raw)
    phi, phi_density = transform_topics(data, beta_raw, phi_raw)
    return theta, phi, theta_density + phi_density
