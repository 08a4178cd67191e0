"""Labeled LDA."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from simulate._flags import parse_boolean
from zoo.components.document_priors.restricted import (
    RestrictedDirichletPrior,
    find_inseparable_labels,
    infer_unrestricted_proportions,
    list_label_documents,
)
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.errors import InputError, require_integer
from zoo.core.protocols import Estimates
from zoo.core.quantity import ALPHA, BETA, THETA
from zoo.core.settings import setting
from zoo.data import columns
from zoo.data.cells import fold_label, reject_cells
from zoo.data.corpus import Corpus
from zoo.models._labelled import NAMED_PHI, LabelledModel
from zoo.results.fit import Fit, build_summary_table

BACKGROUND_NAME = "(background)"


@dataclass(frozen=True, kw_only=True)
class LLDA(LabelledModel):
    """Labeled LDA: one topic for each label, and a document uses only its labels' topics.

    The generative model is::

        phi[k]     ~ Dirichlet(beta)
        theta[d]   ~ Dirichlet(alpha * y[d])
        z[d, n]    ~ Categorical(theta[d])
        word[d, n] ~ Categorical(phi[z[d, n]])

    y[d, k] is 1 if document d has label k or k is the background topic. Otherwise it is 0, and so
    is theta[d, k]. Only labelled documents determine the topics. In an unlabelled or new document,
    y is the labels' relative frequencies.

    Parameters
    ----------
    labels : str
        The metadata column of each document's labels. A blank cell is unlabelled.
    classes : str or sequence of str, optional
        The labels to use. By default, all.
    separator : str, optional
        Between the labels in a cell. By default, the first of | ; , that occurs.
    alpha : float, optional
        The Dirichlet concentration of theta. By default one is learned for each topic.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.
    background : bool, default True
        Whether to add a last topic, "(background)", that every document can use.

    References
    ----------
    Ramage, Hall, Nallapati and Manning (2009). Labeled LDA: a supervised topic model for credit
    attribution in multi-labeled corpora.
    """

    background: bool = setting(
        "yes or no: whether to add a topic that every document can use", parse_boolean, True
    )

    quantities = NAMED_PHI, THETA, ALPHA, BETA
    extras = tables = ("label_shares",)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.background, bool | np.bool_):
            raise InputError(f"background must be True or False, not {self.background!r}.")
        object.__setattr__(self, "background", bool(self.background))

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        prior = self._build_prior(corpus)
        return ModelSpec(
            topics=np.array(prior.names, object),
            topic_prior=DirichletTopics(self.beta),
            document_prior=prior,
        )

    def prior_means(self, corpus: Corpus) -> Estimates:
        prior = self._build_prior(corpus)
        weights = np.where(prior.is_labelled[:, None], prior.has_label.toarray(), prior.frequencies)
        return {"theta": normalise_rows(weights)}

    def get_simulation_inputs(self, fit: Fit) -> dict[str, Any]:
        frequencies = _get_label_frequencies(fit)[: self._count_labels(fit)]
        return {"background": self.background, "label_frequencies": frequencies}

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        """Return (document, topic) proportions over all topics. The labels are not read."""
        return infer_unrestricted_proportions(
            corpus.counts, fit.mean("phi"), fit.mean("alpha"), _get_label_frequencies(fit)
        )

    def predict(self, fit: Fit, corpus: Corpus, n: int = 5) -> pd.DataFrame:
        """Rank the labels of each new document, from its words alone.

        Parameters
        ----------
        fit : Fit
        corpus : Corpus
        n : int
            The maximum number of labels for each document.

        Returns
        -------
        DataFrame
            Columns `rank`, `label` and `share`, indexed by document id. A document's shares sum to
            one over all labels, without the background.
        """
        require_integer("n", n)
        source = fit.unmerged
        is_label = np.arange(len(source.labels("topic"))) < self._count_labels(source)
        has_label = fit.sum_merged_topics(is_label.astype(float)) > 0
        shares = fit.sum_merged_topics(self.fold_in(source, corpus) * is_label)
        shares = normalise_rows(shares[:, has_label])
        order = np.argsort(-shares, axis=1, kind="stable")[:, :n]
        table = {
            "rank": np.tile(np.arange(1, order.shape[1] + 1), len(order)),
            "label": fit.labels("topic")[has_label][order.ravel()],
            "share": np.take_along_axis(shares, order, axis=1).ravel(),
        }
        return pd.DataFrame(table, corpus.ids.repeat(order.shape[1]))

    def label_shares(self, fit: Fit, level: float = 0.9) -> pd.DataFrame:
        """Summarise each topic's mean proportion in the fitted documents that have its label.

        Parameters
        ----------
        fit : Fit
        level : float
            The probability of the central intervals.

        Returns
        -------
        DataFrame
            Columns `topic`, `documents`, `mean`, `lower`, `upper` and `always_with`, which names
            the topics of exactly the same documents. Unlabelled and empty documents are excluded.
            A fit by ADVI has no intervals.
        """
        weights, indices = fit.record["alpha_weight"].values, fit.record["prior_index"].values
        rows = np.flatnonzero((indices >= 0) & fit.record["has_words"].values)
        has_label, topics = sparse.csr_matrix(weights)[indices[rows]], fit.labels("topic")
        theta = fit.posterior["theta"].values
        draws = np.full((*theta.shape[:2], len(topics)), np.nan)
        for topic, documents in enumerate(list_label_documents(has_label)):
            if len(documents):
                draws[..., topic] = theta[:, :, rows[documents], topic].mean(axis=2, dtype=float)
        if fit.method == "advi":  # its independent draws underestimate the variance of a mean
            draws = draws.mean(axis=(0, 1), keepdims=True)
        table = build_summary_table(fit.mask_withheld_draws(draws, "theta"), [topics], level)
        table.insert(1, "documents", has_label.getnnz(axis=0))
        table["always_with"] = ""
        for group in find_inseparable_labels(has_label):
            for topic in group:
                table.loc[topic, "always_with"] = " | ".join(topics[group].drop(topics[topic]))
        return table

    def _build_prior(self, corpus: Corpus) -> RestrictedDirichletPrior:
        has_label, is_labelled, names = self.parse_labels(corpus)
        if not corpus.lengths[is_labelled].any():
            raise InputError(f"No document that has words has a label in column '{self.labels}'.")
        if self.background:
            has_label = sparse.hstack([has_label, sparse.csr_matrix(is_labelled[:, None])], "csr")
            names = [*names, _choose_background_name(names)]
        reject_cells(
            columns.get_column(corpus, self.labels),
            is_labelled & (has_label.getnnz(axis=1) == 0),
            "a label" if self.classes is None else "a label among the classes",
            "With background=False it would have no topic. Remove it, or keep the background.",
        )
        return RestrictedDirichletPrior(self.alpha, has_label, corpus.lengths > 0, names)

    def _count_labels(self, fit: Fit) -> int:
        return len(fit.labels("topic")) - self.background


def _get_label_frequencies(fit: Fit) -> Floats:
    return np.asarray(fit.record["alpha_weight"].values[-1])


def _choose_background_name(labels: list[str]) -> str:
    """Return `BACKGROUND_NAME`, in further parentheses while a label has that spelling."""
    name, keys = BACKGROUND_NAME, set(map(fold_label, labels))
    while name in keys:
        name = f"({name})"
    return name
