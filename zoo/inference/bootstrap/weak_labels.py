"""The bootstrap's fits for topics that weak labels name."""

from copy import deepcopy

import numpy as np
from numpy.typing import NDArray

from zoo.components.mode import Mode
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.inference.bootstrap.admixture import AdmixtureRefitter
from zoo.inference.bootstrap.refitter import mask_rows
from zoo.inference.em.fitting import fit_components
from zoo.inference.search import Search

RESTART_ITERATIONS = 60


class WeakLabelRefitter(AdmixtureRefitter):
    """A restart continues from LDA by EM, because the labels move the topics far from LDA's."""

    def run_restart(self, is_included: NDArray[np.bool_], seed: int) -> Mode:
        spec = deepcopy(self.spec)
        half = self.corpus.with_counts(mask_rows(self.corpus.counts, is_included))
        fit_components(spec, half, Search(seed, starts=1), RESTART_ITERATIONS)
        assert isinstance(spec.topic_prior, DirichletTopics)  # see create_refitter
        return spec.topic_prior.mode
