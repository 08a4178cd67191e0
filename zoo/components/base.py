"""The interfaces of the three kinds of component."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from zoo.components.mode import Mode, compute_token_shares
from zoo.core.arrays import Floats, Ints
from zoo.core.errors import InputError
from zoo.core.protocols import AxisLabels, Draws, Estimates, Record, Shapes, StanData
from zoo.data.corpus import Corpus
from zoo.numerics.expected_counts import ExpectedCounts, TopicWeights

MIN_TOKEN_SHARE = 1e-12


class LDAFitter(Protocol):
    """Fits LDA with the seed and threads of the current run, and returns the best mode."""

    def __call__(
        self, corpus: Corpus, k: int, alpha: float, beta: float, starts: int | None = None
    ) -> Mode: ...


@dataclass(frozen=True)
class InitialState:
    """The input of `Component.initialize`.

    Attributes
    ----------
    corpus : Corpus
    mode : Mode
        The best of several fits of LDA, or of the model's own simpler form.
    seed : int
    fit_lda : LDAFitter
        For a component whose initial value needs another LDA fit.
    """

    corpus: Corpus
    mode: Mode
    seed: int
    fit_lda: LDAFitter


class Component(ABC):
    """One factor of a model's joint density.

    The constructor takes settings and parsed metadata, and is cheap. `initialize` creates the
    state, which EM then updates in place.
    """

    @abstractmethod
    def initialize(self, state: InitialState) -> None:
        """Set the parameters from an initial mode."""

    @abstractmethod
    def m_step(self, expected: ExpectedCounts) -> None:
        """Update the parameters from the expected counts of one E-step."""

    def update_hyperparameters(self) -> None:  # noqa: B027
        """Update the parameters that are too costly to update in every `m_step`."""

    @abstractmethod
    def get_estimates(self) -> Estimates:
        """Return the current point estimates, by the names of the model's quantities."""

    def draw_estimates(self, rng: np.random.Generator) -> Estimates:
        """Return `get_estimates` with the uncertainty that resampling documents does not show.

        That is the noise of a document's own tokens, and the prior's variance where there are few
        data. The bootstrap calls it once for each replicate, and then centres the draws on the
        full fit's estimates. A topic prior is not refitted, so it draws its hyperparameters from
        the full fit, and may omit phi.
        """
        return self.get_estimates()

    @abstractmethod
    def build_stan_data(self) -> StanData:
        """Return this component's Stan data, with parameters centred on their current values."""

    def get_strata(self) -> Ints | None:
        """Return (document,) groups that every half-sample must represent, such as classes."""
        return None

    def check_clusters(self, clusters: Ints) -> None:  # noqa: B027
        """Raise InputError if halves of the (document,) `clusters` cannot estimate its error."""

    def get_axes(self, topic_count: int) -> AxisLabels:
        """Return the labels of the axes that this component adds. Valid before `initialize`."""
        return {}

    def build_record(self) -> Record:
        """Return the arrays, other than quantities, that a fit must store."""
        return {}

    def get_resolved_settings(self) -> dict[str, Any]:
        """Return the settings whose values were determined during the fit."""
        return {}

    def add_derived_draws(self, draws: Draws) -> None:  # noqa: B027
        """Add to `draws` the quantities that are functions of the others."""


class TopicPrior(Component):
    """A prior on phi. Its `m_step` receives (column, topic) counts, as in `WordColumns`.

    Attributes
    ----------
    beta : float or None
        The topic concentration of the initial LDA fit. None means learned.
    keyword_mask : (named topic, word) boolean array or None
        The keywords of the leading topics, which initialise them and fix their indices.
    """

    beta: float | None = None
    keyword_mask: NDArray[np.bool_] | None = None

    @abstractmethod
    def get_weights(self) -> TopicWeights:
        """Return the (column, topic) weights for the next E-step."""

    def compute_pooled_weights(self, topic_word_counts: Floats) -> TopicWeights:
        """Return the (word, topic) weights of a bootstrap replicate, pooled over any periods.

        The fitted prior is unchanged, and may be called from several threads. The replicate's
        phi[t] is the fitted phi[t], times the ratio of this result to that for the fitted counts.

        Parameters
        ----------
        topic_word_counts : (topic, word) array
            The replicate's weighted counts, summed over the periods.
        """
        raise InputError(f"The method bootstrap cannot fit a {type(self).__name__}.")

    def draw_topic_ratios(self, rng: np.random.Generator, draw_count: int, periods: Ints) -> Floats:
        """Return draws of phi / E[phi] from an approximate posterior, given the fitted counts.

        The result is a float32 (draw, period, topic, word) array, whose rows need no normalisation.

        Parameters
        ----------
        rng : Generator
        draw_count : int
        periods : array
            Increasing indices on phi's time axis. It is [0] for a static model.
        """
        raise InputError(f"The method bootstrap cannot fit a {type(self).__name__}.")

    def get_factor_shapes(self) -> Shapes:
        """Return the Stan variables that are written in place of a large phi, if any."""
        return {}

    def compute_phi(self, *factors: Floats) -> Floats:
        """Return phi from one draw of each variable in `get_factor_shapes`."""
        raise NotImplementedError(f"{type(self).__name__} has no factors.")


class DocumentPrior(Component):
    """A prior on theta. Its `m_step` receives (document, topic) counts.

    Attributes
    ----------
    alpha : float, (topic,) array or None
        The document concentration of the initial LDA fit. None means learned.
    """

    alpha: Floats | float | None = None

    @abstractmethod
    def get_weights(self) -> TopicWeights:
        """Return the (document, topic) weights for the next E-step."""

    def list_topic_documents(self) -> list[Ints] | None:
        """Return the indices of the documents that inform each topic, or None if all do."""
        return None

    def summarise_restart(self, rows: Ints, mode: Mode) -> dict[str, Floats]:
        """Return (design term, topic) statistics of a bootstrap restart, for `Fit.record`.

        Parameters
        ----------
        rows : array
            The indices of the documents that the restart fitted.
        mode : Mode
            With a row for every document of the corpus.
        """
        return {}


class Observation(Component):
    """A likelihood of document metadata given the topic assignments, under any document prior.

    Attributes
    ----------
    counts : (document, topic) array
        The expected counts of the last E-step.
    tilt : (document, topic) array or 1
        The factor by which this likelihood multiplies each token's topic probabilities.
    """

    tilt: Floats | float = 1

    def initialize(self, state: InitialState) -> None:
        self.counts, self._initial_alpha = state.mode.document_topic_counts, state.mode.alpha

    def m_step(self, expected: ExpectedCounts) -> None:
        self.counts = expected.counts

    @property
    def shares(self) -> Floats:
        """zbar: the (document, topic) expected shares of tokens, all strictly positive."""
        return compute_token_shares(self.counts, self._initial_alpha) + MIN_TOKEN_SHARE

    def build_seed_counts(self, corpus: Corpus, seed: int) -> Floats | None:
        """Return (topic, word) counts that anchor the initial LDA fit's topics, if any."""
        return None


def compute_selection_tilt(counts: Floats, shares: Floats, responsibilities: Floats) -> Floats:
    """Return the tilt of observations that each take the topic of one random token.

    A token is selected with probability m / N, for m observations and N tokens, so to first order
    tilt[d, k] = 1 + (responsibilities[d, k] / shares[d, k] - m[d]) / N[d].

    Parameters
    ----------
    counts, shares : (document, topic) arrays
        Expected token counts, and their row shares.
    responsibilities : (document, topic) array
        The expected number of observations that each topic generated.
    """
    lengths = counts.sum(axis=1, keepdims=True)
    totals = responsibilities.sum(axis=1, keepdims=True)
    ratios = (responsibilities / shares).clip(max=1e3)
    return 1 + (ratios - totals) / np.maximum(lengths, totals + 1)
