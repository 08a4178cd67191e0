"""Multinomial naive Bayes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln, softmax

from zoo.components.document_priors.dirichlet import MixturePrior
from zoo.components.observations.labels import ClassObservation
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats
from zoo.core.errors import require_integer
from zoo.core.protocols import Estimates
from zoo.core.quantity import BETA, Quantity
from zoo.core.settings import MAX_TOPICS, create_concentration_setting, setting
from zoo.data import columns
from zoo.data.corpus import Corpus
from zoo.models._base import STAN_METHODS
from zoo.models._composed import ComposedModel
from zoo.results.fit import Fit


@dataclass(frozen=True, kw_only=True)
class NB(ComposedModel):
    """Naive Bayes: each document has one known class, and each class its own words.

    The generative model is::

        pi         ~ Dirichlet(alpha)
        phi[k]     ~ Dirichlet(beta)
        label[d]   ~ Categorical(pi)
        word[d, n] ~ Categorical(phi[label[d]])

    Parameters
    ----------
    label : str
        The metadata column of each document's class.
    alpha : float, default 1
        The Dirichlet concentration of pi.
    beta : float, optional
        The Dirichlet concentration of phi. By default it is learned.

    References
    ----------
    McCallum and Nigam (1998). A comparison of event models for naive Bayes text classification.
    """

    label: str = setting("the column that holds each document's class", str)
    alpha: float = create_concentration_setting("the classes' shares", 1.0)
    beta: float | None = create_concentration_setting("each class's words")

    methods = *STAN_METHODS, "gibbs", "bootstrap"
    likelihood_cost = 0
    is_single_topic = True
    quantities = (
        Quantity("phi", ("topic", "word"), "topics", simplex=True),  # in the order of the labels
        Quantity("theta", ("document", "topic"), "classes", simplex=True),
        Quantity("pi", ("topic",), "class shares", simplex=True),
        BETA,
    )

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        cells = columns.get_column(corpus, self.label)
        labels = columns.parse_column(cells, "category").require_complete("a label")
        classes = columns.restore_integers(labels).to_numpy()
        require_integer(
            f"The number of classes in '{self.label}'", len(classes), maximum=MAX_TOPICS
        )
        return ModelSpec(
            topics=classes,
            topic_prior=DirichletTopics(self.beta),
            document_prior=MixturePrior(self.alpha),
            observations=(ClassObservation(self.label, labels),),
        )

    def prior_means(self, corpus: Corpus) -> Estimates:
        return {"pi": 1 / len(self.axes(corpus)["topic"])}

    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        """Return (document, class) probabilities.

        Given beta, the posterior of phi is Dirichlet, so a document's likelihood under each class
        is exactly Dirichlet-multinomial and needs no draws.
        """
        counts = corpus.counts
        log_joint = np.tile(np.log(fit.record["class_size"].values + self.alpha), (len(corpus), 1))
        for topic, concentrations in enumerate(fit.record["class_words"].values + fit.mean("beta")):
            terms = counts.astype(float)
            terms.data = (
                gammaln(concentrations[counts.indices] + counts.data)
                - gammaln(concentrations)[counts.indices]
            )
            log_joint[:, topic] += np.asarray(terms.sum(axis=1)).ravel()
            log_joint[:, topic] += gammaln(concentrations.sum()) - gammaln(
                concentrations.sum() + corpus.lengths
            )
        return softmax(log_joint, axis=1)

    def predict(self, fit: Fit, corpus: Corpus) -> pd.DataFrame:
        """Return each new document's most probable class, as `label` and `probability`."""
        return super().predict(fit, corpus).set_axis(["label", "probability"], axis=1)
