"""Sampling functions shared by the logistic-normal simulators.

Under the prior, a topic often has a negligible share, or one word dominates every topic. With a
fixed `share_drift` a sample is balanced: its share logits are centred over time, and its
background word logits have standard deviation 1 instead of 2.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from simulate._dependence import Dependence
from simulate._draw import Floats, Ints, KnownValues, document_lengths, word_counts
from simulate._sample import Sample

FIRST_TIME = 2001
# The median and the log-scale standard deviation of each scale's log-normal prior.
SCALE_PRIORS = {
    "drift": (0.1, 0.75),
    "share_drift": (0.2, 0.75),
    "spread": (1.5, 0.5),
    "contrast": (2, 0.5),
}
KERNELS = "wiener", "ou", "se", "cauchy", "periodic"


def sample_scales(
    rng: np.random.Generator,
    priors: Mapping[str, tuple[float, float]],
    known: KnownValues,
    **fixed_scales: float | None,
) -> dict[str, float]:
    """Return `fixed_scales`, with each None replaced by its `known` value or a prior draw."""
    return {
        name: scale or known.get(name, rng.lognormal(np.log(priors[name][0]), priors[name][1]))
        for name, scale in fixed_scales.items()
    }


def assign_periods(docs: int, periods: int) -> Ints:
    """Return the (document,) period indices, in consecutive blocks of nearly equal size."""
    if not periods <= min(docs, 1000):
        raise ValueError(f"periods must be at most 1,000 and at most docs ({docs}), not {periods}.")
    return np.arange(docs) * periods // docs


def sample_random_walk(
    rng: np.random.Generator, periods: int, initial_sd: float, step_sd: float, *shape: int
) -> Floats:
    """Sample (period, *shape) paths: x[0] ~ N(0, initial_sd), x[t] ~ N(x[t - 1], step_sd)."""
    steps = [rng.normal(0, step_sd if t else initial_sd, shape) for t in range(periods)]
    return np.cumsum(steps, axis=0)


def compute_kernel_matrix(kernel: str, periods: int, lengthscale: float, cycle: float) -> Floats:
    """Return the (period, period) matrix of `kernel` at unit amplitude.

    `cycle` is the period of the periodic kernel. See Rasmussen and Williams (2006), chapter 4.
    """
    if kernel not in KERNELS:
        raise ValueError(f"kernel must be one of {', '.join(KERNELS)}, not {kernel!r}.")
    times = np.arange(periods, dtype=float)
    lags = np.abs(times[:, None] - times)
    return {
        "wiener": np.minimum.outer(times, times),
        "ou": np.exp(-lags / lengthscale),
        "se": np.exp(-0.5 * (lags / lengthscale) ** 2),
        "cauchy": 1 / (1 + (lags / lengthscale) ** 2),
        "periodic": np.exp(-2 * np.sin(np.pi * lags / cycle) ** 2 / lengthscale**2),
    }[kernel]


def sample_gaussian_process(rng: np.random.Generator, covariance: Floats, *shape: int) -> Floats:
    """Sample (period, *shape) independent zero-mean paths with a (period, period) `covariance`."""
    paths = rng.multivariate_normal(np.zeros(len(covariance)), covariance, shape, method="eigh")
    return np.moveaxis(paths, -1, 0)


def sample_gaussian_process_paths(
    rng: np.random.Generator,
    shape: tuple[int, int, int],
    kernel: str,
    cycle: float,
    fixed_scales: dict[str, float | None],
    known: KnownValues,
) -> tuple[Floats, Floats, Floats, dict[str, float]]:
    """Sample the topics and share logits of the generalised DTM, as `simulate.gdtm` states it.

    Parameters
    ----------
    rng : Generator
    shape : tuple of int
        The numbers of periods, topics and words.
    kernel : str
    cycle : float
    fixed_scales : dict
        The scales and the lengthscale. Those that are None are sampled from their priors.
    known : mapping
        Values that replace the sampled scales.

    Returns
    -------
    phi : (period, topic, word) array
    share_logits : (period, topic) array
    kernel_matrix : (period, period) array
    scales : dict of str to float
    """
    (periods, k, words), is_balanced = shape, fixed_scales["share_drift"] is not None
    priors = SCALE_PRIORS | {
        "lengthscale": (1 if kernel == "periodic" else max((periods - 1) / 3, 1), 0.5)
    }
    if kernel != "wiener":
        priors |= {"drift": (0.5, 0.75), "share_drift": (0.5, 0.75)}
    scales = sample_scales(rng, priors, known, **fixed_scales)
    kernel_matrix = compute_kernel_matrix(kernel, periods, scales["lengthscale"], cycle)
    if kernel == "wiener":
        del scales["lengthscale"]
    background = rng.normal(0, 1 if is_balanced else 2, words)
    paths = sample_gaussian_process(
        rng, scales["contrast"] ** 2 + scales["drift"] ** 2 * kernel_matrix, k, words
    )
    share_logits = sample_gaussian_process(rng, 1 + scales["share_drift"] ** 2 * kernel_matrix, k)
    share_logits -= is_balanced * share_logits.mean(axis=0)
    return softmax(background + paths, axis=-1), share_logits, kernel_matrix, scales


def sample_covariance_root(rng: np.random.Generator, k: int, is_random: bool) -> Floats:
    """Return the (topic, factor) matrix L that `simulate.ctm` describes, for a spread of 1."""
    root, angles = rng.normal(size=(k, k + 1)) / np.sqrt(k + 1), 2 * np.pi * np.arange(k) / k
    return root if is_random else 0.7 * np.column_stack([np.eye(k), np.cos(angles), np.sin(angles)])


def apply_known_paths(
    known: KnownValues, phi: Floats, share_logits: Floats
) -> tuple[Floats, Floats]:
    """Return `phi` and `share_logits`, replaced by "phi" and log "shares" if in `known`."""
    logits = np.log(known["shares"] + 1e-300) if "shares" in known else share_logits
    return known.get("phi", phi), logits


def apply_known_covariance(known: KnownValues, covariance_root: Floats) -> Floats:
    """Return `covariance_root`, or a square root of known["covariance"] with the same shape."""
    if "covariance" not in known:
        return covariance_root
    eigenvalues, eigenvectors = np.linalg.eigh(known["covariance"])
    return (
        eigenvectors
        * np.sqrt(eigenvalues.clip(0))[..., None, :]
        @ np.eye(*covariance_root.shape[-2:])
    )


def add_kernel_settings(sample: Sample, kernel: str, cycle: float) -> Sample:
    """Return `sample` with the settings `kernel` and, for the periodic kernel, `cycle`."""
    kernel_settings = {"kernel": kernel} | ({"cycle": cycle} if kernel == "periodic" else {})
    return replace(sample, settings=sample.settings | kernel_settings)


def compute_covariance_quantities(covariance_root: Floats) -> dict[str, Floats]:
    """Return the covariance and correlation of the centred logits, each (..., topic, topic).

    `covariance_root` is a (..., topic, factor) square root of the uncentred covariance.
    """
    centred = covariance_root - covariance_root.mean(axis=-2, keepdims=True)
    covariance = centred @ np.swapaxes(centred, -1, -2)
    standard_deviations = np.sqrt(np.einsum("...kk->...k", covariance))
    correlation = covariance / (standard_deviations[..., None] * standard_deviations[..., None, :])
    return {"covariance": covariance, "correlation": correlation}


def sample_word_vectors(rng: np.random.Generator, words: int, dimensions: int) -> Floats:
    """Sample (dimension, word) vectors: centred, uncorrelated, and of mean squared norm 1."""
    if dimensions >= words:
        raise ValueError(f"dimensions must be fewer than words ({words}), not {dimensions}.")
    noise = rng.normal(size=(words, dimensions))
    return np.linalg.qr(noise - noise.mean(axis=0))[0].T * np.sqrt(words / dimensions)


def build_static_sample(
    rng: np.random.Generator,
    dependence: Dependence,
    length: float,
    phi: Floats,
    logits: Floats,
    truth: dict[str, Any],
) -> Sample:
    """Sample a corpus from (topic, word) `phi` and theta = softmax((document, topic) `logits`)."""
    theta = softmax(logits, axis=-1)
    counts = word_counts(
        rng,
        rng.multinomial(document_lengths(rng, len(theta), length), theta),
        phi,
        dependence.burstiness,
    )
    truth = {name: np.array(value) for name, value in truth.items()}
    return Sample(counts, {"phi": phi, "theta": theta} | truth, {"k": len(phi)}, {})


def build_dynamic_sample(
    rng: np.random.Generator,
    dependence: Dependence,
    length: float,
    phi: Floats,
    share_logits: Floats,
    logits: Floats,
    truth: Mapping[str, Any],
) -> Sample:
    """Sample a corpus in which each document uses the topics of its period.

    Parameters
    ----------
    rng : Generator
    dependence : Dependence
    length : float
        The median token count of a document.
    phi : (period, topic, word) array
    share_logits : (period, topic) array
    logits : (document, topic) array
        theta is their softmax.
    truth : mapping
        Further true values, by quantity name.
    """
    theta, period_indices = softmax(logits, axis=-1), assign_periods(len(logits), len(phi))
    topic_counts = rng.multinomial(document_lengths(rng, len(theta), length), theta)
    blocks = [
        word_counts(rng, topic_counts[period_indices == t], topics, dependence.burstiness)
        for t, topics in enumerate(phi)
    ]
    quantities = {"phi": phi, "theta": theta, "shares": softmax(share_logits, axis=-1)}
    quantities |= {"trend": phi[-1] - phi[0]} | {
        name: np.array(value) for name, value in truth.items()
    }
    counts, settings = sparse.csr_matrix(sparse.vstack(blocks)), {"k": phi.shape[1], "time": "time"}
    return Sample(counts, quantities, settings, {}, {"time": FIRST_TIME + period_indices})
