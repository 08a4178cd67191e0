"""The dynamic correlated topic model."""

from typing import Any

import numpy as np

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, KnownValues
from simulate._logits import (
    SCALE_PRIORS,
    add_kernel_settings,
    apply_known_covariance,
    apply_known_paths,
    assign_periods,
    build_dynamic_sample,
    compute_covariance_quantities,
    sample_gaussian_process,
    sample_gaussian_process_paths,
)
from simulate._options import add_dependence_options
from simulate._sample import Sample

_SMALL = {"k": 3, "docs": 120, "words": 24, "length": 60, "periods": 4}
_SCALES_FROM_PRIOR = dict.fromkeys([*SCALE_PRIORS, "lengthscale"])
PRESETS: dict[str, dict[str, Any]] = {
    "small": _SMALL | {"lengthscale": 0.6, "spread": 2.8, "share_drift": 1.8},
    "prior": {"k": 3, "docs": 18, "words": 8, "length": 30, "periods": 3, "kernel": "ou"}
    | _SCALES_FROM_PRIOR,
}


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 3,
    docs: int = 360,
    words: int = 80,
    length: float = 120.0,
    periods: int = 6,
    kernel: str = "se",
    cycle: float = 4.0,
    lengthscale: float | None = 1.1,
    drift: float | None = 0.4,
    share_drift: float | None = 1.3,
    spread: float | None = 1.1,
    contrast: float | None = 1.5,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus from the dynamic correlated topic model.

        b[k, v] ~ GP(0, contrast^2 + drift^2 K), over periods
        phi[t, k] = softmax(background + b[k, :, t])
        eta[k] ~ GP(0, 1 + share_drift^2 K)
        L[k, j] ~ GP(0, spread^2 (1 + K) / (2 J)), for J = topic count + 1 factors
        theta[d] = softmax(MultivariateNormal(eta[:, t[d]], L[:, :, t[d]] L[:, :, t[d]]'))
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[t[d], z[d, n]])

    The background logits are Normal(0, 2). A fixed `share_drift` makes them Normal(0, 1), and
    centres each topic's eta over time. The `simulate` package describes the shared parameters.

    Parameters
    ----------
    periods : int
        The number of periods, which have nearly equal numbers of documents.
    kernel : str
        The kernel K: ou, se, cauchy or periodic.
    cycle : float
        The period of the periodic kernel.
    lengthscale : float or None
        The kernel's lengthscale. None samples it from its log-normal prior.
    drift, share_drift, spread, contrast : float or None
        Standard deviations. None samples one from its log-normal prior.
    """
    rng, period_indices = np.random.default_rng(seed), assign_periods(docs, periods)
    fixed_scales = {
        "drift": drift,
        "share_drift": share_drift,
        "spread": spread,
        "contrast": contrast,
    }
    fixed_scales["lengthscale"] = lengthscale
    if k < 2 or kernel == "wiener":
        raise ValueError("k must be at least 2, and the kernel cannot be wiener.")
    phi, share_logits, kernel_matrix, scales = sample_gaussian_process_paths(
        rng, (periods, k, words), kernel, cycle, fixed_scales, known
    )
    phi, share_logits = apply_known_paths(known, phi, share_logits)
    covariance_root = (
        sample_gaussian_process(rng, (1 + kernel_matrix) / 2, k, k + 1)
        * scales["spread"]
        / np.sqrt(k + 1)
    )
    covariance_root = apply_known_covariance(known, covariance_root)
    noise = np.einsum(
        "dkn,dn->dk", covariance_root[period_indices], dependence.sample_normal(rng, docs, k + 1)
    )
    truth = {**scales, **compute_covariance_quantities(covariance_root)}
    sample = build_dynamic_sample(
        rng, dependence, length, phi, share_logits, share_logits[period_indices] + noise, truth
    )
    return add_kernel_settings(sample, kernel, cycle)
