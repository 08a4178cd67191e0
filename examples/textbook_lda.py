"""The wrapper of textbook_lda.stan: a model of your own, with no warm start."""

from dataclasses import dataclass

from zoo import kit


@dataclass(frozen=True)
class TextbookLDA(kit.Admixture):
    """LDA as it is usually first written in Stan."""

    alpha: float = kit.positive_setting("concentration of each document's proportions", 0.8)
    beta: float = kit.positive_setting("concentration of each topic's words", 0.2)

    quantities = kit.PHI, kit.THETA
    likelihood_cost = 50

    def warm_start(self, corpus, search):
        data = corpus.tokens() | {"K": self.k, "alpha": self.alpha, "beta": self.beta}
        return kit.Start(data)
