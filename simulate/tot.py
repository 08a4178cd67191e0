"""Topics over Time."""

from typing import Any

import numpy as np
from scipy.special import softmax

from simulate._dependence import Dependence
from simulate._draw import NO_KNOWN_VALUES, KnownValues, admixture
from simulate._options import add_dependence_options
from simulate._sample import Sample

_SMALL = {"k": 3, "docs": 80, "words": 24, "length": 30}
_PRIOR = _SMALL | {"docs": 32, "words": 16, "sharpness": None}
PRESETS: dict[str, dict[str, Any]] = {
    "small": _SMALL,
    "prior": _PRIOR,
    "prior-fourier": _PRIOR | {"density": "fourier", "harmonics": 1},
}
FIRST_YEAR, LAST_YEAR = 2000, 2020
GRID_SIZE = 10_000  # the number of points at which a Fourier density is discretised


@add_dependence_options
def simulate(
    seed: int = 1,
    *,
    k: int = 4,
    docs: int = 400,
    words: int = 144,
    length: float = 50.0,
    alpha: float = 0.3,
    beta: float = 0.2,
    density: str = "beta",
    harmonics: int = 4,
    sharpness: float | None = 2.0,
    known: KnownValues = NO_KNOWN_VALUES,
    dependence: Dependence,
) -> Sample:
    """Sample a corpus and its timestamps from Topics over Time.

        phi[k] ~ Dirichlet(beta)
        theta[d] ~ Dirichlet(alpha)
        z[d, n] ~ Categorical(theta[d])
        w[d, n] ~ Categorical(phi[z[d, n]])
        c[d] ~ Categorical(zbar[d])
        beta:    u[d] ~ Beta(exp(shape[0, c[d]]), exp(shape[1, c[d]]))
        fourier: p(u[d]) is proportional to exp(sum_j shape[j, c[d]] cos(pi (j + 1) u[d]))
        time[d] = FIRST_YEAR + (LAST_YEAR - FIRST_YEAR) u[d]

    The `simulate` package describes the shared parameters.

    Parameters
    ----------
    density : {"beta", "fourier"}
    harmonics : int
        Half the number of cosine terms of a Fourier density.
    sharpness : float or None
        The concentration of each topic in time. Beta densities have evenly spaced modes, and
        Fourier densities one frequency per topic. None samples shape from its prior:
        Normal(log 3, 1) for beta, and Normal(0, 1) for fourier.
    """
    if density not in ("beta", "fourier"):
        raise ValueError(f"density must be beta or fourier, not {density!r}.")
    rng = np.random.default_rng(seed)
    counts, truth, shares = admixture(rng, k, docs, words, length, alpha, beta, known, dependence)
    shares = np.where(shares.any(axis=1, keepdims=True), shares, truth["theta"])
    topic = rng.multinomial(1, shares).argmax(axis=1)
    if density == "beta":
        shape, modes = rng.normal(np.log(3), 1, (2, k)), (np.arange(k) + 0.5) / k
        if sharpness:
            shape = np.log(1 + 5 * sharpness**2 * np.array([modes, 1 - modes]))
        shape = known.get("shape", shape)
        unit_times = rng.beta(*np.exp(shape[:, topic]))
    else:
        shape = rng.normal(size=(2 * harmonics, k))
        if sharpness:
            shape = sharpness * np.eye(len(shape))[:, (np.arange(k) + 1) % len(shape)]
        shape = known.get("shape", shape)
        grid = (np.arange(GRID_SIZE) + 0.5) / GRID_SIZE
        probabilities = softmax(
            np.cos(np.pi * np.outer(grid, 1 + np.arange(len(shape)))) @ shape, axis=0
        )
        unit_times = np.array([rng.choice(grid, docs, p=p) for p in probabilities.T])[
            topic, np.arange(docs)
        ]
    times = FIRST_YEAR + (LAST_YEAR - FIRST_YEAR) * np.clip(unit_times, 1e-9, 1 - 1e-9)
    settings = {"k": k, "time": "time", "span": f"{FIRST_YEAR},{LAST_YEAR}"}
    settings |= {"density": density, "harmonics": harmonics}
    priors = {"alpha": alpha, "beta": beta}
    return Sample(counts, truth | {"shape": shape}, settings, priors, {"time": times})
