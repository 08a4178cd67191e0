"""Weakly supervised LDA."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from zoo.components.document_priors.dirichlet import DirichletPrior, infer_dirichlet_proportions
from zoo.components.observations.labels import WeakLabelObservation
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.components.weak_label_priors import WeakLabelPrior, WeakLabelTopics
from zoo.core.arrays import Floats
from zoo.core.errors import require_integer
from zoo.core.protocols import Estimates
from zoo.core.quantity import ALPHA, BETA, THETA, Quantity
from zoo.core.settings import number_setting, setting
from zoo.data.corpus import Corpus
from zoo.models._admixture import Admixture
from zoo.models._labelled import MAX_CLASSES, NAMED_PHI, LabelledModel
from zoo.results.fit import Fit


@dataclass(frozen=True, kw_only=True)
class WSLDA(LabelledModel):
    """Weakly supervised LDA: some documents' labels align the topics with named classes.

    The words follow LDA::

        phi[k]     ~ Dirichlet(beta)
        theta[d]   ~ Dirichlet(alpha)
        z[d, n]    ~ Categorical(theta[d])
        word[d, n] ~ Categorical(phi[z[d, n]])

    zbar[d] is the proportion of document d's tokens that z assigns to each topic. The first topics
    are the classes, and a document's binary labels y[d] multiply its likelihood by exp(weight *
    y[d] . zbar[d]). That factor is not a normalised distribution, so `weight` cannot be learned.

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
    weight : float, optional
        The paper's lambda. 0 gives LDA. By default, 3 times the median document length.
    extra : int, default 0
        The number of topics in addition to the classes.

    References
    ----------
    Guo, Xu, Cheng and Li (2009). Named entity recognition in query.
    """

    weight: float | None = number_setting(
        "lambda, the weight of the labels; 0 is LDA (default: 3 times the median length)", None, 0
    )
    extra: int = setting(
        "number of topics in addition to the classes",
        int,
        0,
        check=partial(require_integer, minimum=0, maximum=MAX_CLASSES),
    )

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        signs, names = self.encode_labels(corpus)
        names = [*names, *(f"(other {index + 1})" for index in range(self.extra))]
        indicators = np.pad(signs.clip(0), ((0, 0), (0, self.extra)))
        is_lda = self.weight == 0  # then the topics are exchangeable, so they are numbered
        return ModelSpec(
            topics=len(names) if is_lda else np.array(names, object),
            topic_prior=(DirichletTopics if is_lda else WeakLabelTopics)(self.beta),
            document_prior=(DirichletPrior if is_lda else WeakLabelPrior)(self.alpha),
            observations=(WeakLabelObservation(indicators, self.weight),),
        )

    @property
    def quantities(self) -> tuple[Quantity, ...]:  # type: ignore[override]
        """LDA's quantities. Unless `weight` is 0, the labels fix the order of the topics."""
        return Admixture.quantities if self.weight == 0 else (NAMED_PHI, THETA, ALPHA, BETA)

    def find_undercovered_quantities(self, run: Mapping[str, Any]) -> set[str]:
        names = super().find_undercovered_quantities(run)
        if self.weight == 0:
            return names
        # The labels bias phi. The bootstrap's interval is for the estimator's target.
        return names if run["method"] == "bootstrap" else names | {"phi"}

    def prior_means(self, corpus: Corpus) -> Estimates:
        return {"theta": 1 / len(self.axes(corpus)["topic"])}

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        return infer_dirichlet_proportions(fit, corpus, self.alpha)

    def predict(self, fit: Fit, corpus: Corpus) -> pd.DataFrame:
        """Return each new document's largest class, as `label` and `share`, from its words."""
        class_shares = self.fold_in(fit, corpus)[:, : len(fit.labels("topic")) - self.extra]
        labels = fit.labels("topic")[class_shares.argmax(axis=1)]
        return pd.DataFrame({"label": labels, "share": class_shares.max(axis=1)}, corpus.ids)
