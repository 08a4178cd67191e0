"""Draws from Dirichlet distributions, and the statistics that their concentrations depend on.

In the Chinese restaurant process with concentration a, token j = 0, 1, ... of a count opens a
table with probability a / (a + j). Given the table counts, the likelihood of a has a simple form.
"""

import numpy as np

from zoo.core.arrays import Floats, Ints
from zoo.numerics.kernels.lanes import inlined, kernel

MIN_APPROXIMATED_COUNT = 0.03  # below this, the table count is nearly the token count
MIN_LOG_DRAW = -60.0  # so that a draw is positive in single precision


@inlined
def _draw_log_gamma(rng: np.random.Generator, shape: float) -> float:
    """Return the logarithm of a Gamma(shape) draw, without underflow at a small `shape`."""
    return float(np.log(rng.standard_gamma(shape + 1.0)) - rng.standard_exponential() / shape)


@kernel
def draw_rows(rng: np.random.Generator, shapes: Floats) -> Floats:
    """Return one draw from Dirichlet(row) for each row of the (row, column) `shapes`."""
    rows = np.empty(shapes.shape)
    for row_index, row in enumerate(rows):
        for column in range(len(row)):
            row[column] = _draw_log_gamma(rng, shapes[row_index, column])
        largest, mass = row.max(), 0.0
        for column in range(len(row)):
            row[column] = np.exp(max(row[column] - largest, -700.0))
            mass += row[column]
        for column in range(len(row)):
            row[column] /= mass
    return rows


@kernel
def draw_scaled_gammas(rng: np.random.Generator, shapes: Floats, means: Floats) -> Floats:
    """Return normalised rows of gamma draws with these (row, column) `shapes` and `means`.

    The method is that of Marsaglia and Tsang (2000). A shape a below 1 is raised by 1, and its draw
    multiplied by U**(1 / a).
    """
    rows = np.empty(shapes.shape, np.float32)
    for row in range(len(rows)):
        total = 0.0
        for column in range(rows.shape[1]):
            shape, scale = shapes[row, column], means[row, column] / shapes[row, column]
            if shape < 1:
                scale *= np.exp(max(-rng.standard_exponential() / shape, MIN_LOG_DRAW))
                shape += 1
            mode = shape - 1 / 3
            while True:
                normal = rng.standard_normal()
                cube, uniform = (1 + normal / np.sqrt(9 * mode)) ** 3, rng.random()
                if cube > 0 and (
                    uniform < 1 - 0.0331 * normal**4
                    or np.log(uniform) < normal**2 / 2 + mode * (1 - cube + np.log(cube))
                ):
                    break
            rows[row, column] = scale * mode * cube
            total += rows[row, column]
        for column in range(rows.shape[1]):
            rows[row, column] /= total
    return rows


@inlined
def _approximate_tables(mean: float, squares: float, concentration: float) -> tuple[float, float]:
    """Return the expected sums of a random count's table probabilities, and of their squares.

    The first is the expected table count (Teh, Kurihara and Welling 2008). Tokens share their
    proportions, so their assignments are correlated. Linear response gives their covariances,
    without which a concentration is overestimated by 20% to 100%. The count is approximated as
    binomial or negative binomial, which is exact for one token and for many improbable ones.
    """
    if mean < MIN_APPROXIMATED_COUNT:
        return mean, mean
    certainty = min(squares / mean, 1 - 1e-6)
    feedback = (1 - certainty) * max(mean - certainty, 0.0) / (squares + concentration)
    dispersion = (1 - certainty) * (1 + feedback)  # the variance over the mean
    log_zero_rate = np.log(dispersion) / (dispersion - 1) if abs(dispersion - 1) > 1e-4 else 1.0
    nonzero_probability = 1 - np.exp(-mean * log_zero_rate)
    size = max(mean / nonzero_probability, 1.0)  # given that the count is not zero
    variance = max(mean * (dispersion + mean) / nonzero_probability - size**2, 0.0)
    lower_limit, upper_limit = concentration + 0.5, size + concentration - 0.5
    # The logarithm of the geometric mean of upper_limit, if that were log-normal.
    harmonic_sum = np.log(upper_limit**2 / (lower_limit * np.sqrt(upper_limit**2 + variance)))
    harmonic_sum += (upper_limit**-2 - lower_limit**-2) / (24 + 5 / lower_limit**2)
    return (
        nonzero_probability * (1 + concentration * max(harmonic_sum, 0.0)),
        nonzero_probability * (1 + concentration**2 * (1 / lower_limit - 1 / upper_limit)),
    )


@kernel
def sum_expected_tables(means: Floats, squares: Floats, concentration: Floats) -> Floats:
    """Return the expected table counts, summed over the rows.

    Parameters
    ----------
    means, squares : (row, column) arrays
        Sums of responsibilities, and of their squares.
    concentration : (column,) array
    """
    tables = np.zeros(len(concentration))
    for row in range(len(means)):
        for column in range(len(concentration)):
            tables[column] += _approximate_tables(
                means[row, column], squares[row, column], concentration[column]
            )[0]
    return tables


@kernel
def compute_table_moments(
    means: Floats, squares: Floats, concentration: Floats, row_weights: Floats
) -> Floats:
    """Return the weighted sums of table probabilities, and of their squares.

    Parameters
    ----------
    means, squares : (row, column) arrays
        Sums of responsibilities, and of their squares.
    concentration : (row, column) or (1, column) array
        With one row, the results are summed over the rows of `means`.
    row_weights : (row,) array

    Returns
    -------
    (2, *concentration.shape) array
    """
    moments = np.zeros((2, *concentration.shape))
    for row in np.flatnonzero(row_weights):
        index = row % len(concentration)
        for column in range(means.shape[1]):
            tables, information = _approximate_tables(
                means[row, column], squares[row, column], concentration[index, column]
            )
            moments[0, index, column] += row_weights[row] * tables
            moments[1, index, column] += row_weights[row] * information
    return moments


@kernel
def resample_concentration(
    rng: np.random.Generator,
    counts: Floats,
    concentration: Floats,
    median: float,
    log_sd: float,
    by_column: bool,
) -> Floats:
    """Resample concentrations by auxiliary variables (Escobar and West 1995) and Metropolis.

    Given the table counts and one Beta draw for each Dirichlet, a concentration a has the
    likelihood a**tables * exp(-a * exposure).

    Parameters
    ----------
    rng : Generator
    counts : (row, column) array
    concentration : (column,) array, or (1,) with `by_column`
        The current values.
    median, log_sd : float
        Of the log-normal prior.
    by_column : bool
        If true, each column holds the counts of one symmetric Dirichlet. Otherwise each row holds
        those of an asymmetric one.
    """
    tables = np.zeros(len(concentration))
    for row in range(len(counts)):
        for column in range(counts.shape[1]):
            if counts[row, column] > 0:
                index = 0 if by_column else column
                tables[index] += 1
                for token_index in range(1, int(counts[row, column])):
                    tables[index] += (
                        rng.random() * (concentration[index] + token_index) < concentration[index]
                    )
    cell_count = len(counts) if by_column else 1
    mass, exposure = cell_count * concentration.sum(), 0.0
    for size in counts.sum(axis=0 if by_column else 1):
        if size > 0:  # minus the logarithm of a Beta(mass, size) draw
            exposure += cell_count * np.logaddexp(
                0.0, _draw_log_gamma(rng, size) - _draw_log_gamma(rng, mass)
            )
    log_values = np.log(concentration)
    for index in range(len(concentration)):
        for _ in range(10):  # Metropolis steps on the logarithm
            current = log_values[index]
            proposal = current + 2 * rng.standard_normal() / np.sqrt(tables[index] + 1)
            log_ratio = tables[index] * (proposal - current) - exposure * (
                np.exp(proposal) - np.exp(current)
            )
            log_ratio -= ((proposal - np.log(median)) ** 2 - (current - np.log(median)) ** 2) / (
                2 * log_sd**2
            )
            if rng.standard_exponential() > -log_ratio:
                log_values[index] = proposal
    return np.exp(log_values)


@kernel
def sample_tag_sources(
    rng: np.random.Generator,
    documents: Ints,
    tags: Ints,
    sources: Ints,
    shares: Floats,
    tag_count: int,
    gamma: float,
    relevance: float,
    relevance_prior: tuple[float, float],
    sweep_count: int,
    averaged_count: int,
) -> Floats:
    """Resample `sources` in place, and return the (tag, source) expected counts.

    Parameters
    ----------
    rng : Generator
    documents, tags, sources : (use,) arrays
    shares : (document, topic) array
    tag_count : int
    gamma : float
        The Dirichlet concentration of each source.
    relevance : float
        The probability that a source is a topic. 0 marginalises it.
    relevance_prior : (float, float)
        The shapes of its beta prior.
    sweep_count, averaged_count : int
        The result is the mean over the last `averaged_count` of `sweep_count` sweeps.
    """
    background, (a, b) = shares.shape[1], relevance_prior
    other_count = len(tags) - 1
    counts, means = np.zeros((tag_count, background + 1)), np.zeros((tag_count, background + 1))
    totals, weights = np.zeros(background + 1), np.empty(background + 1)
    for use in range(len(tags)):
        counts[tags[use], sources[use]] += 1
        totals[sources[use]] += 1
    reciprocals = 1 / (totals + tag_count * gamma)
    for sweep in range(sweep_count):
        for use in range(len(tags)):
            document, tag, source = documents[use], tags[use], sources[use]
            counts[tag, source] -= 1
            totals[source] -= 1
            reciprocals[source] = 1 / (totals[source] + tag_count * gamma)
            probability = relevance or (other_count - totals[background] + a) / (
                other_count + a + b
            )
            total = (1 / probability - 1) * (counts[tag, background] + gamma)
            total = weights[background] = total * reciprocals[background]
            for k in range(background):
                weights[k] = shares[document, k] * (counts[tag, k] + gamma) * reciprocals[k]
                total += weights[k]
            if sweep >= sweep_count - averaged_count:
                for k in range(background + 1):
                    means[tag, k] += weights[k] / total
            source, remainder = 0, rng.random() * total - weights[0]
            while remainder > 0 and source < background:
                source += 1
                remainder -= weights[source]
            sources[use] = source
            counts[tag, source] += 1
            totals[source] += 1
            reciprocals[source] = 1 / (totals[source] + tag_count * gamma)
    return means / averaged_count
