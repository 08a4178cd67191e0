"""Latent Dirichlet allocation."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zoo.components.document_priors.dirichlet import DirichletPrior
from zoo.components.spec import ModelSpec
from zoo.data.corpus import Corpus
from zoo.models._admixture import Admixture
from zoo.models._base import STAN_METHODS
from zoo.models._composed import EM_METHODS
from zoo.models._keywords import KeywordModel, create_keywords_setting
from zoo.models._update import update_fit
from zoo.results.fit import Fit

VARIATIONAL_METHODS = "cvb0", "cvb", "vb", "online"


@dataclass(frozen=True)
class LDA(KeywordModel, Admixture):
    """Latent Dirichlet allocation: each document mixes topics in its own proportions.

    The generative model is::

        phi[k]     ~ Dirichlet(beta)
        theta[d]   ~ Dirichlet(alpha)
        z[d, n]    ~ Categorical(theta[d])
        word[d, n] ~ Categorical(phi[z[d, n]])

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    alpha : float, optional
        The Dirichlet concentration of theta. By default one is learned for each topic.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.
    keywords : mapping, DataFrame, str or Path, optional
        Keywords or glob patterns by topic name, such as ``{"economy": ["tax", "job*"]}``, or a file
        of them. They name the first topics, and the rest of the `k` are free. The methods are then
        `em`, `bootstrap`, `nuts` and `advi`.

    References
    ----------
    Blei, Ng and Jordan (2003). Latent Dirichlet allocation.

    Eshima, Imai and Sasaki (2024). Keyword-assisted topic models.
    """

    keywords: Any = create_keywords_setting()

    methods = *STAN_METHODS, "gibbs", "bootstrap", "em", *VARIATIONAL_METHODS
    # The variational methods treat their expected counts as known.
    undercovered = dict.fromkeys(VARIATIONAL_METHODS, ("phi", "theta", "alpha", "beta"))
    extras = ("update",)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.keywords is not None:  # the collapsed and the sharded engines have no keywords
            methods = tuple(name for name in self.methods if name in EM_METHODS)
            vars(self).update(methods=methods, has_em_warm_start=True)

    def select_program(self) -> Path:
        has_variant = self.keywords is not None and self.is_built_in()
        return self.program().with_stem("lda_keywords") if has_variant else self.program()

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        return ModelSpec(
            topics=self.build_topic_labels(),
            topic_prior=self.build_topic_prior(corpus),
            document_prior=DirichletPrior(self.alpha),
        )

    def find_undercovered_quantities(self, run: Mapping[str, Any]) -> set[str]:
        names = super().find_undercovered_quantities(run)
        # A joint update treats alpha, beta and the old tokens' assignments as known.
        return names | {"phi", "alpha", "beta"} if run.get("update") == "joint" else names

    def update(
        self, fit: Fit, documents: Any, how: str = "joint", old: Any = None, **options: Any
    ) -> Fit:
        """Return a new fit of the fitted documents and `documents`.

        Parameters
        ----------
        fit : Fit
        documents : Corpus or list of str
        how : {"joint", "all", "alone"}, default "joint"
            "joint" fixes the old tokens' topic assignments and fits the new documents together. It
            withholds phi's intervals. "all" refits every document, starting from the fitted topics.
            "alone" fixes the topics, and infers each new document independently.
        old : Corpus or list of str, optional
            The fitted documents, which "all" requires.
        allow_duplicates : bool, default False
            Whether to add documents whose content the fit already has.
        seed, threads, iterations, verbose
            As for `fit`.

        Returns
        -------
        Fit
        """
        return update_fit(self, fit, documents, how, old, options).warn_if_unreliable()
