"""The base class of every model. `zoo.inference.fitting` fits what a model declares."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

import numpy as np
import pandas as pd

from zoo.components.spec import ModelSpec
from zoo.core.arrays import Floats, Ints
from zoo.core.errors import InputError
from zoo.core.files import STAN_DIRECTORY
from zoo.core.protocols import AxisLabels, Draws, Estimates, StanData
from zoo.core.quantity import Quantity
from zoo.data.corpus import Corpus
from zoo.data.documents import Documents
from zoo.inference.diagnostics import diagnose_fit
from zoo.inference.fitting import build_axis_labels, fit_model, require_documents
from zoo.inference.planning import FitOptions, Options
from zoo.inference.registry import METHODS
from zoo.inference.result import Start
from zoo.inference.search import Search
from zoo.models._arviz import build_arviz_groups
from zoo.results.diagnostics import Diagnostics
from zoo.results.fit import Fit

if TYPE_CHECKING:
    import xarray as xr

STAN_METHODS = "nuts", "advi"


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """The base of every model. A subclass is a frozen dataclass whose fields are its settings.

    Attributes
    ----------
    quantities : tuple of Quantity
        The unknowns, which include phi and theta.
    methods : tuple of str
        The names of the inference methods that can fit it.
    narrow : tuple of str
        Quantities whose 90% intervals from unrefined ADVI can cover under 80%. A fit refines its
        draws, or else withholds these intervals.
    undercovered : mapping
        By method name, further quantities whose intervals are always withheld.
    likelihood_cost : float
        Relative to LDA's, for the estimate of time.
    is_multimodal : bool
        Whether every method needs several starts.
    optimised : bool
        Whether to compile with stanc's --O1 and without range checks.
    is_single_topic : bool
        Whether theta holds the probabilities of each document's only topic.
    extras : tuple of str
        Methods whose first argument is a Fit, and which the Fit offers too.
    tables : tuple of str
        The extras whose tables are printed and exported.
    """

    quantities: ClassVar[tuple[Quantity, ...]]
    methods: ClassVar[tuple[str, ...]] = STAN_METHODS
    narrow: ClassVar[tuple[str, ...]] = ()
    undercovered: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    likelihood_cost: ClassVar[float] = 1
    is_multimodal: ClassVar[bool] = False
    optimised: ClassVar[bool] = True
    is_single_topic: ClassVar[bool] = False
    extras: ClassVar[tuple[str, ...]] = ()
    tables: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        if not cls.is_built_in():  # the parent's native methods would ignore the new program
            cls.methods = vars(cls).get("methods", STAN_METHODS)
            cls.optimised = vars(cls).get("optimised", False)

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if "check" in field.metadata and not (value is None and field.default is None):
                field.metadata["check"](field.name, value)

    def fit(
        self,
        corpus: Documents,
        method: str | None = None,
        *,
        cluster: Any = None,
        **options: Unpack[FitOptions],
    ) -> Fit:
        """Fit the model, and warn if the method did not converge.

        Parameters
        ----------
        corpus : Corpus or Stream
        method : str, optional
            One of `methods`. By default "bootstrap", or exact MCMC for a small corpus.
        cluster : Dask client, cluster or address, optional
            For "bootstrap", "vb" and "online".
        seed : int, default 1
            The same seed and threads give the same result.
        threads : int, optional
            By default all cores.
        starts : int, optional
            The number of initial fits that are compared, or of the bootstrap's fresh starts.
        replicates : int, default 32
            The number of the bootstrap's half-samples, each of which gives one draw.
        cluster_by : str, optional
            A column, such as the author, whose groups of documents the bootstrap resamples whole.
        chains : int, default 4
            For NUTS and Gibbs.
        draws : int, optional
            Stored from each chain. By default 1,000 (approximate methods: 200), or fewer if large.
        iterations : int, optional
            ADVI's steps, or a native method's limit on passes over the corpus.
        warmup : int, default 150
            For NUTS.
        adapt_delta : float, default 0.7
            For NUTS. It is raised after a divergence, within `time_budget`.
        time_budget : float, optional
            Seconds within which NUTS extends its chains until they converge. By default 120, or 4
            times the first round if that is longer; with `draws`, 0, which never extends them.
        refine : bool, optional
            Whether a short run of NUTS follows ADVI. By default, if it is needed and quick.
        verbose : bool, default True
            Whether to report progress on standard error.

        Returns
        -------
        Fit
        """
        return fit_model(self, corpus, method, Options(**options), cluster).warn_if_unreliable()

    def stan_data(self, corpus: Corpus, seed: int = 1) -> StanData:
        """Return the data that the Stan program receives, including the warm start.

        Parameters
        ----------
        corpus : Corpus
        seed : int
        """
        require_documents(corpus)
        if not isinstance(corpus, Corpus):
            raise InputError("stan_data needs a Corpus, not a Stream.")
        build_axis_labels(self, corpus := self.prepare_corpus(corpus))
        return self.warm_start(corpus, Search(seed)).data

    @abstractmethod
    def axes(self, corpus: Corpus) -> AxisLabels:
        """Return the labels of each axis other than document and word."""

    @abstractmethod
    def warm_start(self, corpus: Corpus, search: Search) -> Start:
        """Return all data of the Stan program, as `Start.data`."""

    @abstractmethod
    def prior_means(self, corpus: Corpus) -> Estimates:
        """Return the baseline estimate of each quantity, other than phi, that recovery scores."""

    @abstractmethod
    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats:
        """Return (document, topic) proportions for new documents in the fit's vocabulary."""

    def build_spec(self, corpus: Corpus) -> ModelSpec:
        """Return the components that the native methods fit. A Stan-only model has none."""
        raise InputError(f"{type(self).__name__} must define build_spec for a native method.")

    def predict(self, fit: Fit, corpus: Corpus) -> pd.DataFrame:
        """Return each new document's largest topic.

        Parameters
        ----------
        fit : Fit
        corpus : Corpus
            In the fit's vocabulary.

        Returns
        -------
        DataFrame
            Columns `topic` and `share`, indexed by document id.
        """
        theta = self.fold_in(fit, corpus)
        topics = fit.labels("topic")[theta.argmax(axis=1)]
        return pd.DataFrame({"topic": topics, "share": theta.max(axis=1)}, corpus.ids)

    def prepare_corpus(self, corpus: Corpus) -> Corpus:
        """Return `corpus` with any structure, such as instances, derived from its raw text."""
        return corpus

    def select_topics(self, corpus: Corpus, start: Start, draws: Draws) -> Ints | None:
        """Return the indices of the topics to report, if the model learns their number.

        `axes` then gives their upper limit. `draws` are (chain, draw, ...) values by quantity.
        """
        return None

    def count_hidden_parameters(self, corpus: Corpus) -> int:
        """Return the number of parameters that no quantity holds, for the estimate of time."""
        return 0

    def get_period_indices(self, fit: Fit, corpus: Corpus) -> Ints:
        """Return each document's index on phi's axis of periods or levels, or else 0."""
        return np.zeros(len(corpus), int)

    def get_simulation_inputs(self, fit: Fit) -> dict[str, Any]:
        """Return the simulator's inputs, other than quantities, for corpora like `fit`'s."""
        return {}

    def is_fixed(self, name: str) -> bool:
        """Return whether a setting gives the value of the quantity `name`."""
        return getattr(self, name, None) is not None

    def find_undercovered_quantities(self, run: Mapping[str, Any]) -> set[str]:
        """Return the quantities whose 90% intervals can cover under 80%, given `Fit.run`."""
        return METHODS[run["method"]].find_undercovered_quantities(self, run)

    def diagnose_fit(self, fit: Fit) -> Diagnostics:
        """Return `Fit.diagnostics`, by the checks of the method that made `fit`."""
        return diagnose_fit(fit)

    def build_arviz_groups(
        self, fit: Fit, corpus: Corpus | None, **requests: bool | None
    ) -> dict[str, xr.Dataset]:
        """Return the groups of `Fit.to_arviz` that depend on the fitted documents, `corpus`."""
        return build_arviz_groups(fit, corpus, **requests)

    def select_program(self) -> Path:
        """Return the Stan file that fits these settings. By default it is `program`."""
        return self.program()

    @property
    def name(self) -> str:
        """The class's name in lower case, as on the command line."""
        return type(self).__name__.lower()

    @classmethod
    def is_built_in(cls) -> bool:
        """Return whether this library defines the class."""
        return cls.__module__.startswith("zoo.")

    @classmethod
    def wrapper(cls) -> Path:
        """Return the Python file that defines the class."""
        file = getattr(sys.modules.get(cls.__module__), "__file__", None)
        if file is None:
            raise InputError(f"Define {cls.__name__} in a file NAME.py, beside its NAME.stan.")
        return Path(file).resolve()

    @classmethod
    def program(cls) -> Path:
        """Return the model's Stan file."""
        path = cls.wrapper().with_suffix(".stan")
        return STAN_DIRECTORY / path.name if cls.is_built_in() else path
