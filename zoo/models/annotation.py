"""The model of content-relevant annotations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from zoo.components.document_priors.dirichlet import DirichletPrior, infer_token_shares
from zoo.components.observations.tags import TagObservation
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.errors import require_integer
from zoo.core.protocols import Estimates
from zoo.core.quantity import Quantity
from zoo.core.settings import (
    create_concentration_setting,
    create_separator_setting,
    number_setting,
    setting,
)
from zoo.data import columns
from zoo.data.column_types import Column, ColumnFormat
from zoo.data.corpus import Corpus
from zoo.data.labels import count_labels
from zoo.models._admixture import Admixture
from zoo.models._composed import EM_METHODS
from zoo.results.fit import Fit, build_summary_table

MAX_TAG_DRAWS = 200
MAX_BATCH_CELLS = 5_000_000  # of one (document, tag) array
TAG_QUANTITIES = "relevance", "psi", "background"


@dataclass(frozen=True, kw_only=True)
class Annotation(Admixture):
    """Content-relevant annotations: each tag comes from the document's topics or a background.

    The generative model is::

        phi[k]     ~ Dirichlet(beta)
        theta[d]   ~ Dirichlet(alpha)
        z[d, n]    ~ Categorical(theta[d])
        word[d, n] ~ Categorical(phi[z[d, n]])
        psi[k]     ~ Dirichlet(gamma)
        background ~ Dirichlet(gamma)
        relevance  ~ Uniform(0, 1)
        tag[d, m]  ~ Categorical(relevance * zbar[d] @ psi + (1 - relevance) * background)

    zbar[d] is the proportion of document d's tokens that z assigns to each topic.

    Parameters
    ----------
    k : int, default 10
        The number of topics.
    alpha : float, optional
        The Dirichlet concentration of theta. By default one is learned for each topic.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.
    tags : str
        The metadata column of each document's tags. A cell may be blank.
    separator : str, optional
        Between the labels in a cell. By default, the first of | ; , that occurs.
    gamma : float, default 0.1
        The Dirichlet concentration of psi and of the background.
    relevance : float, optional
        The probability that a tag comes from a topic. 1 gives Corr-LDA. By default it is learned.

    References
    ----------
    Iwata, Yamada and Ueda (2009). Modeling social annotation data with content relevance using a
    topic model.
    """

    tags: str = setting("the column of each document's tags; a blank is allowed", str)
    separator: str | None = create_separator_setting()
    gamma: float = create_concentration_setting("the tags of each topic and of the background", 0.1)
    relevance: float | None = number_setting(
        "share of tags that concern the content; 1 is Corr-LDA (default: learned)", None, 1e-3, 1
    )

    methods = EM_METHODS
    has_em_warm_start = True
    likelihood_cost = 2
    narrow = "background", "relevance"
    extras = "tag_relevance", "tag_scores"
    tables = ("tag_relevance",)
    quantities = (
        *Admixture.quantities,
        Quantity("psi", ("topic", "tag"), "topics' tags", simplex=True),
        Quantity("background", ("tag",), "background tags", simplex=True),
        Quantity("relevance", (), "share of relevant tags"),
    )

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        tags = TagObservation(self.tags, self._parse_tags(corpus), self.gamma, self.relevance)
        return ModelSpec(
            topics=self.k,
            topic_prior=DirichletTopics(self.beta),
            document_prior=DirichletPrior(self.alpha),
            observations=(tags,),
        )

    def prior_means(self, corpus: Corpus) -> Estimates:
        """Return the baselines. That of psi is the tag frequencies, not its uniform prior mean."""
        document_tag_counts = count_labels(self._parse_tags(corpus).values)[0]
        tag_counts = np.asarray(document_tag_counts.sum(axis=0)).ravel()
        means = {"psi": tag_counts / tag_counts.sum(), "background": 1 / len(tag_counts)}
        return super().prior_means(corpus) | means | ({} if self.relevance else {"relevance": 0.5})

    def tag_relevance(self, fit: Fit, level: float = 0.9) -> pd.DataFrame:
        """Estimate, for each tag, the probability that an occurrence comes from a topic.

        Parameters
        ----------
        fit : Fit
        level : float, default 0.9
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            Columns `tag`, `mean`, `lower`, `upper` and `uses`, the tag's count in the fitted
            corpus.
        """
        sizes = fit.record["tagged_size"].values
        relevance, psi, background = _select_tag_draws(fit)
        content = relevance[:, None] * np.einsum("k,skg->sg", sizes / sizes.sum(), psi)
        draws = content / (content + (1 - relevance[:, None]) * background + 1e-300)  # (draw, tag)
        table = build_summary_table(
            fit.mask_withheld_draws(draws[None], *TAG_QUANTITIES), [fit.labels("tag")], level
        )
        return table.assign(uses=fit.record["tag_count"].values)

    def tag_scores(self, fit: Fit, documents: Corpus) -> pd.DataFrame:
        """Score each occurrence of a fitted tag in `documents`.

        Parameters
        ----------
        fit : Fit
        documents : Corpus
            With the column `tags`.

        Returns
        -------
        DataFrame
            Columns `id`, `tag`, `probability` (of the tag, given the document's words) and
            `relevant` (the probability that it comes from a topic).
        """
        corpus = fit.encode_documents(documents)
        column = self._parse_tags(corpus, columns.load_formats(fit.record).get(self.tags))
        counts = count_labels(column.values, list(fit.labels("tag")))[0].tocoo()
        rows, tags = np.repeat(counts.row, counts.data), np.repeat(counts.col, counts.data)
        topic_weights, background_weights = _compute_tag_weights(fit)
        zbar = infer_token_shares(fit, corpus)
        content = np.einsum("mk,km->m", zbar[rows], topic_weights[:, tags])
        total = content + background_weights[tags] + 1e-300
        table = {"id": corpus.ids[rows], "tag": fit.labels("tag")[tags], "probability": total}
        return pd.DataFrame(table | {"relevant": content / total})

    def predict(self, fit: Fit, corpus: Corpus, n: int = 5) -> pd.DataFrame:
        """Return each new document's most probable tags, excluding the background distribution.

        Parameters
        ----------
        fit : Fit
        corpus : Corpus
            In the fit's vocabulary.
        n : int, default 5
            The number of tags for each document.

        Returns
        -------
        DataFrame
            Columns `rank`, `tag` and `probability`, indexed by document id.
        """
        require_integer("n", n)
        psi, zbar = normalise_rows(_compute_tag_weights(fit)[0]), infer_token_shares(fit, corpus)
        index_batches, probability_batches = [], []
        for batch in np.array_split(zbar, 1 + len(zbar) * psi.shape[1] // MAX_BATCH_CELLS):
            probabilities = np.einsum("dk,kg->dg", batch, psi)
            indices = np.argsort(-probabilities, axis=1, kind="stable")[:, :n].copy()
            index_batches.append(indices)
            probability_batches.append(np.take_along_axis(probabilities, indices, axis=1))
        tag_indices = np.vstack(index_batches)  # (document, rank)
        rank_count = tag_indices.shape[1]
        table = {
            "rank": np.tile(np.arange(rank_count) + 1, len(tag_indices)),
            "tag": fit.labels("tag")[tag_indices.ravel()],
            "probability": np.vstack(probability_batches).ravel(),
        }
        return pd.DataFrame(table, corpus.ids.repeat(rank_count))

    def _parse_tags(self, corpus: Corpus, column_format: ColumnFormat | None = None) -> Column:
        cells = columns.get_column(corpus, self.tags)
        return columns.parse_column(cells, "labels", like=column_format, separator=self.separator)


def _select_tag_draws(fit: Fit) -> list[Floats]:
    """Return the (draw, ...) values of each of `TAG_QUANTITIES`."""
    return [fit.select_draws(name, MAX_TAG_DRAWS) for name in TAG_QUANTITIES]


def _compute_tag_weights(fit: Fit) -> tuple[Floats, Floats]:
    """Return E[relevance * psi] as (topic, tag), and E[(1 - relevance) * background] as (tag,)."""
    relevance, psi, background = _select_tag_draws(fit)
    return np.tensordot(relevance, psi, 1) / len(psi), (1 - relevance) @ background / len(psi)
