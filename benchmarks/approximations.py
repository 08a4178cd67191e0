"""The error of sLDA's and RTM's approximate likelihoods, by document length.

Three topics, with the range of coefficients of the simulators. The exact value sums
over every possible count of tokens in each topic. Errors are in nats, for one document or pair.
"""

from collections import defaultdict

import numpy as np
from scipy import stats
from scipy.special import expit

from benchmarks.shared import Row, print_table
from zoo.core.arrays import Floats, normalise_rows

K, VOCABULARY_SIZE, REPLICATE_COUNT = 3, 144, 200
rng = np.random.default_rng(1)


def enumerate_shares(length: int) -> tuple[Floats, Floats]:
    """Return a new document's every possible zbar and its probability given theta and words."""
    phi, theta = rng.dirichlet(np.full(VOCABULARY_SIZE, 0.2), K), rng.dirichlet(np.full(K, 0.5))
    words = rng.choice(VOCABULARY_SIZE, length, p=theta @ phi)
    probabilities: dict[tuple[int, ...], float] = {(0,) * K: 1.0}
    for responsibilities in normalise_rows(theta * phi.T[words]):
        previous, probabilities = probabilities, defaultdict(float)
        for counts, probability in previous.items():
            for k in range(K):
                probabilities[(*counts[:k], counts[k] + 1, *counts[k + 1 :])] += (
                    probability * responsibilities[k]
                )
    return np.array(list(probabilities)) / length, normalise_rows(
        np.array(list(probabilities.values()))
    )


def compute_slda_error(length: int, family: str) -> float:
    """Return log(approximate / exact) for the likelihood of one simulated response."""
    shares, probabilities = enumerate_shares(length)
    eta = np.linspace(-1.5, 1.5, K) * {"gaussian": 2, "bernoulli": 3, "poisson": 1}[family]
    predictors = shares @ eta + 1.5 * (family == "poisson")
    true_predictor = rng.choice(predictors, p=probabilities)
    mean = probabilities @ predictors
    nodes = np.linspace(-8, 8, 801)
    quadrature_points = mean + np.sqrt(probabilities @ (predictors - mean) ** 2) * nodes
    all_predictors = np.concatenate([predictors, quadrature_points])
    if family == "gaussian":
        likelihood = stats.norm.pdf(rng.normal(true_predictor, 0.3), all_predictors, 0.3)
    elif family == "bernoulli":
        likelihood = stats.bernoulli.pmf(
            rng.binomial(1, expit(true_predictor)), expit(all_predictors)
        )
    else:
        likelihood = stats.poisson.pmf(rng.poisson(np.exp(true_predictor)), np.exp(all_predictors))
    exact, approximate = np.split(likelihood, [len(predictors)])
    return float(
        np.log(normalise_rows(stats.norm.pdf(nodes)) @ approximate / (probabilities @ exact))
    )


def compute_rtm_error(length: int) -> float:
    """Return log(approximate / exact) for a link, which is rarer and less exact than a non-link."""
    (left, left_probabilities), (right, right_probabilities) = (
        enumerate_shares(length),
        enumerate_shares(length),
    )
    eta, intercept = np.linspace(1, 8, K), np.log(0.02)
    exact = left_probabilities @ expit(intercept + (left * eta) @ right.T) @ right_probabilities
    return float(
        np.log(
            expit(intercept + (left_probabilities @ left * eta) @ (right_probabilities @ right))
            / exact
        )
    )


if __name__ == "__main__":
    rows = []
    for length in (2, 5, 20, 50):
        row: Row = {"tokens": length}
        for family in ("gaussian", "bernoulli", "poisson"):
            row[f"sLDA {family}"] = np.mean(
                [abs(compute_slda_error(length, family)) for _ in range(REPLICATE_COUNT)]
            )
        rows.append(
            row
            | {
                "RTM link": np.mean(
                    [abs(compute_rtm_error(length)) for _ in range(REPLICATE_COUNT)]
                )
            }
        )
    print("Mean absolute error of the log likelihood")
    print_table(rows)
