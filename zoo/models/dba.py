"""Dirichlet-Bernoulli alignment."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from zoo.components.document_priors.dirichlet import DirichletPrior
from zoo.components.observations.instance_labels import (
    INTERCEPT_MEAN,
    InstanceLabelObservation,
    count_instances,
    infer_instance_classes,
)
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.errors import InputError
from zoo.core.hyperpriors import SLOPE_PRIOR
from zoo.core.protocols import Estimates
from zoo.core.quantity import ALPHA, BETA, THETA, Quantity
from zoo.core.settings import choice_setting, number_setting
from zoo.data.corpus import Corpus
from zoo.data.instances import INSTANCE_BOUNDARIES
from zoo.models._labelled import NAMED_PHI, LabelledModel
from zoo.numerics import kernels
from zoo.results.fit import Fit

MAX_WEIGHT_WITH_INTERVALS = 10  # above it, the labels concentrate phi and theta too


@dataclass(frozen=True, kw_only=True)
class DBA(LabelledModel):
    """Dirichlet-Bernoulli alignment: a document's labels follow the classes of its sentences.

    The generative model is::

        phi[k]        ~ Dirichlet(beta)
        theta[d]      ~ Dirichlet(alpha)
        z[d, i]       ~ Categorical(theta[d])
        word[d, i, n] ~ Categorical(phi[z[d, i]])
        y[d, k]       ~ Bernoulli(inv_logit(intercept[k] + slope[k] * zbar[d, k]))

    i indexes the instances of document d, and zbar[d] is the proportion of them in each class. The
    log likelihood of the labels y is multiplied by `weight`.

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
    instances : {"sentence", "paragraph", "line"}, default "sentence"
        The unit into which raw text is split, if the corpus has no instances.
    weight : float, optional
        By default 1, 10 or 100: the smallest whose log loss on the labels is near the best.

    References
    ----------
    Yang, Zha and Hu (2009). Dirichlet-Bernoulli alignment: a generative model for multi-class
    multi-label multi-instance corpora.
    """

    instances: str = choice_setting(
        "unit into which raw text is split", tuple(INSTANCE_BOUNDARIES), "sentence"
    )
    weight: float | None = number_setting(
        "multiplier of the label log likelihood (default: 1, 10 or 100, as needed)", None, 1e-3, 1e3
    )

    likelihood_cost = 3
    extras = ("classify_instances",)
    quantities = (
        NAMED_PHI,
        THETA,
        ALPHA,
        BETA,
        Quantity("intercept", ("topic",), "labels' intercepts"),
        Quantity("slope", ("topic",), "labels' slopes"),
    )

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        signs, names = self.encode_labels(corpus)
        if len(names) < 2:
            raise InputError(f"DBA needs at least two classes, and '{self.labels}' has one.")
        return ModelSpec(
            topics=np.array(names, object),
            topic_prior=DirichletTopics(self.beta),
            document_prior=DirichletPrior(self.alpha),
            observations=(InstanceLabelObservation(signs, self.weight),),
        )

    def prepare_corpus(self, corpus: Corpus) -> Corpus:
        return corpus.split(self.instances) if corpus.instances is None else corpus

    def find_undercovered_quantities(self, run: Mapping[str, Any]) -> set[str]:
        names, weight = super().find_undercovered_quantities(run), self.weight or 1
        if run["method"] == "bootstrap":
            # The regressions' predictors exclude the labels, and phi's interval is for the
            # weighted estimator's own target.
            return names
        if weight > MAX_WEIGHT_WITH_INTERVALS:
            return {quantity.name for quantity in self.quantities}
        return names | {"intercept", "slope"} if weight > 1 else names

    def prior_means(self, corpus: Corpus) -> Estimates:
        return {
            "theta": 1 / len(self.encode_labels(corpus)[1]),
            "intercept": INTERCEPT_MEAN,
            "slope": SLOPE_PRIOR.mean,
        }

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        instance_counts, alpha = count_instances(corpus)[1], fit.mean("alpha")
        return normalise_rows(
            instance_counts.sum_by_document(
                infer_instance_classes(instance_counts, fit.mean("phi"), alpha)
            )
            + alpha
        )

    def predict(self, fit: Fit, corpus: Corpus) -> pd.DataFrame:
        """Return the (document, class) probability of each label, from the words alone."""
        instance_counts, alpha = count_instances(corpus)[1], fit.mean("alpha")
        probabilities = infer_instance_classes(instance_counts, fit.mean("phi"), alpha)
        # A document without words counts as one instance, with the prior's class probabilities.
        is_empty = instance_counts.sizes == 0
        probabilities = np.insert(
            probabilities, instance_counts.ends[:-1][is_empty], normalise_rows(alpha), axis=0
        )
        ends = np.append(0, np.cumsum(instance_counts.sizes + is_empty))
        coefficients = np.array([fit.mean("intercept"), fit.mean("slope")])
        return pd.DataFrame(
            kernels.instances.compute_label_probabilities(ends, probabilities, coefficients),
            corpus.ids,
            fit.labels("topic"),
        )

    def classify_instances(self, fit: Fit, documents: Corpus | list[str]) -> pd.DataFrame:
        """Return each instance's most probable class.

        An instance without a known word gets its document's proportions.

        Parameters
        ----------
        fit : Fit
        documents : Corpus or list of str

        Returns
        -------
        DataFrame
            Columns `id`, `instance` (its index in the document), `label`, `probability`, and
            `text` if the instances have text.
        """
        corpus = fit.encode_documents(documents)
        (instances, instance_counts, has_words), alpha = count_instances(corpus), fit.mean("alpha")
        inferred = infer_instance_classes(instance_counts, fit.mean("phi"), alpha)
        probabilities = normalise_rows(instance_counts.sum_by_document(inferred) + alpha)[
            instances.owners
        ]
        probabilities[has_words] = inferred
        table = {
            "id": corpus.ids[instances.owners],
            "instance": np.arange(len(instances)) - instances.ends[instances.owners],
            "label": fit.labels("topic")[probabilities.argmax(axis=1)],
            "probability": probabilities.max(axis=1),
        }
        texts = instances.corpus.texts
        return pd.DataFrame(table if texts is None else table | {"text": texts})
