"""Dirichlet priors for topics that weak labels name.

The labels' factor is not a likelihood. It distorts the expected counts, from which EM would learn
too small an alpha and too large a beta, so both keep the initial LDA fit's estimates.
"""

from dataclasses import replace

from zoo.components.document_priors.dirichlet import DirichletPrior
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights


class WeakLabelPrior(DirichletPrior):
    """Only a bootstrap replicate updates alpha, to measure its sampling variance."""

    def m_step(self, expected: ExpectedCounts) -> None:
        alpha = self.mode.alpha
        super().m_step(expected)
        if expected.resampling_weights is None:
            self.mode = replace(self.mode, alpha=alpha)

    def get_weights(self) -> TopicWeights:
        """Return CVB0's weights. The Onsager correction assumes that only words inform a token."""
        mode = self.mode
        leverage = 1 / (mode.document_topic_counts + mode.alpha)
        return TopicWeights(mode.theta, leverage, float(mode.alpha.min()))


class WeakLabelTopics(DirichletTopics):
    """`m_step` updates the counts alone."""

    def m_step(self, expected: ExpectedCounts) -> None:
        beta = self.mode.beta
        super().m_step(expected)
        self.mode = replace(self.mode, beta=beta)
