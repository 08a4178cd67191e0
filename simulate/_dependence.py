"""Two departures from every model's independence assumptions: bursty words and nested documents.

Neither changes the marginal distribution of a token or of a document's proportions, so the true
values keep their meaning.
"""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

MIN_GAMMA_QUANTILE = 1e-100  # below it, the leading term of the series replaces `gammaincinv`


@dataclass(frozen=True)
class Dependence:
    """The options that every built-in simulator accepts. The `simulate` package documents them.

    Authors act through a Gaussian copula. Each random number behind a document's proportions is a
    quantile of its usual distribution, at a standard normal score of which the author supplies the
    fraction `author_strength` of the variance.
    """

    burstiness: float = 0.0
    authors: int = 0
    author_strength: float = 0.3

    def __post_init__(self) -> None:
        for name in ("burstiness", "author_strength"):
            if not (isinstance(value := getattr(self, name), Real) and 0 <= float(value) < 1):
                raise ValueError(f"{name} must be at least 0 and below 1, not {value!r}.")
        if not isinstance(self.authors, Integral) or self.authors < 0 or self.authors == 1:
            raise ValueError(
                f"authors must be an integer of at least 2, or 0 for none, not {self.authors!r}."
            )

    def assign_authors(self, docs: int) -> NDArray[np.int64]:
        """Return the (document,) author indices, which cycle, so that authors span all periods."""
        if self.authors > docs:
            raise ValueError(f"authors must be at most docs ({docs}), not {self.authors}.")
        return np.arange(docs) % self.authors

    def sample_normal(self, rng: np.random.Generator, docs: int, k: int) -> NDArray[np.float64]:
        """Sample (document, k) standard normal scores, correlated within each author."""
        scores = rng.normal(size=(docs, k))
        if not self.authors:
            return scores
        author_indices = self.assign_authors(docs)
        shared_scores = rng.normal(size=(self.authors, k))[author_indices]
        strength = self.author_strength
        return np.sqrt(strength) * shared_scores + np.sqrt(1 - strength) * scores

    def sample_gamma(
        self, rng: np.random.Generator, shape: Any, docs: int, k: int
    ) -> NDArray[np.float64]:
        """Sample (document, k) values from Gamma(`shape`, 1). `shape` is a scalar or (k,)."""
        if not self.authors:
            return rng.standard_gamma(shape, (docs, k))
        return np.exp(_compute_log_gamma_quantiles(shape, self.sample_normal(rng, docs, k)))

    def sample_dirichlet(
        self, rng: np.random.Generator, alpha: NDArray[Any], docs: int
    ) -> NDArray[np.float64]:
        """Sample (document, k) proportions, for concentrations `alpha` of (k,) or (document, k)."""
        if self.authors:
            scores = self.sample_normal(rng, docs, np.shape(alpha)[-1])
            return special.softmax(_compute_log_gamma_quantiles(alpha, scores), axis=1)
        if np.ndim(alpha) == 1:
            return rng.dirichlet(alpha, docs)
        return np.array([rng.dirichlet(row) for row in alpha])

    def sample_categories(
        self, rng: np.random.Generator, probabilities: NDArray[Any], docs: int
    ) -> NDArray[np.int64]:
        """Sample a (document,) index from the (k,) `probabilities`."""
        if not self.authors:
            return rng.choice(len(probabilities), docs, p=probabilities)
        # The smallest of independent exponential variables is the i-th with probability ~ rate[i].
        exponentials = -special.log_ndtr(self.sample_normal(rng, docs, len(probabilities)))
        return np.argmax(probabilities / exponentials, axis=1)


INDEPENDENT = Dependence()


def sample_urn_sources(
    rng: np.random.Generator, group_indices: NDArray[np.int64], burstiness: float
) -> NDArray[np.int64]:
    """Run a Polya urn in each group, and return the index of the token that each token repeats.

    After i tokens of its group, a token is its own source with probability c / (c + i), for
    c = 1 / burstiness - 1, and otherwise repeats a uniformly chosen earlier one. If the sources'
    words are independent draws from p, a group's words are Dirichlet-multinomial(c p).

    Parameters
    ----------
    rng : Generator
    group_indices : (token,) array
        In ascending order.
    burstiness : float
        Above 0 and below 1.
    """
    indices = np.arange(len(group_indices))
    is_first = np.diff(group_indices, prepend=-1) != 0
    starts = np.maximum.accumulate(indices * is_first)
    positions = indices - starts
    offsets = rng.random(len(indices)) * (positions + min(1 / burstiness - 1, 1e300))
    sources = starts + np.minimum(offsets, positions).astype(np.int64)
    while ((ancestors := sources[sources]) != sources).any():  # halves a depth of O(log(tokens))
        sources = ancestors
    return sources


def _compute_log_gamma_quantiles(shape: Any, scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the log of Gamma(`shape`, 1)'s quantiles at normal `scores`, without underflow."""
    quantiles = special.gammaincinv(shape, special.ndtr(scores.clip(max=8)))
    leading_term = (special.log_ndtr(scores) + special.gammaln(np.add(shape, 1))) / shape
    return np.log(quantiles, out=leading_term, where=quantiles > MIN_GAMMA_QUANTILE)
