"""LDA for badly scanned text: the wrapper of noisy.stan, and its simulator."""

from dataclasses import dataclass

import numpy as np

from zoo import kit

PRESETS = {"tiny": {"k": 2, "docs": 8, "words": 6, "length": 6, "noise": None}}


@dataclass(frozen=True)
class Noisy(kit.Admixture):
    """LDA in which some tokens are misread."""

    expected: float = kit.number_setting("prior mean of the noise", 0.2, 0.01, 0.9)

    quantities = *kit.Admixture.quantities, kit.Quantity("noise", (), "share of misread tokens")
    narrow = ("noise",)

    def extend_start(self, corpus, mode, start, seed):
        return start.with_data({"expected": self.expected})

    def prior_means(self, corpus):
        return super().prior_means(corpus) | {"noise": self.expected}


def simulate(
    seed=1, *, k=3, docs=60, words=40, length=60.0, alpha=0.3, beta=0.1, noise=0.4, known=None
):
    """If `noise` is None, it is drawn from its prior."""
    rng, known = np.random.default_rng(seed), known or {}
    noise = rng.beta(2, 8) if noise is None else noise
    phi = known.get("phi", rng.dirichlet(np.full(words, beta), k))
    theta = rng.dirichlet(known.get("alpha", np.full(k, alpha)), docs)
    tokens = rng.multinomial(kit.document_lengths(rng, docs, length), theta)
    counts = kit.word_counts(rng, tokens, (1 - noise) * phi + noise / words)
    truth = {"phi": phi, "theta": theta, "noise": np.array(noise)}
    return kit.Sample(counts, truth, {"k": k}, {"alpha": alpha, "beta": beta, "expected": 0.2})
